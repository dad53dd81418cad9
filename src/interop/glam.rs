//! glam's vectors, matrices and quaternion. Each operation rounds where glam's does on x86-64.

use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, Mat2, Mat3, Mat4, Quat, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use ka_core::tree::Operator;
use ka_core::types::{Adt, Layout, Type, Variant};
use ka_macros::library;

use super::glam_functions::*;
use crate::support::{Data, Described, UserType, impls, nominal, record};

/// Some of these types keep their fields in a SIMD register, so `#[device]` could not mirror them.
macro_rules! elements {
    ($($name:ident: $part:ident [$($field:ident)*];)*) => {$(
        impl Described for $name {
            const ADT: &'static Adt = &Adt {
                name: stringify!($name),
                is_enum: false,
                variants: &[Variant { name: stringify!($name), fields: &[$(stringify!($field)),*], discriminant: 0 }],
                derived: &[Operator::Clone, Operator::Eq],
                impls: impls!($name),
            };

            fn variant(&self) -> usize {
                0
            }
        }

        impl UserType for $name {}

        // SAFETY: `record` compares the layout with the offsets that the fields have on the host.
        unsafe impl Data for $name {
            fn __layout() -> Layout {
                let value = Self::default();
                let offsets = [$(std::ptr::from_ref(&value.$field).addr() - std::ptr::from_ref(&value).addr()),*];
                record::<Self>(Some(nominal::<Self>()), &offsets.map(|_| $part::__ty()), &offsets)
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                [$(self.$field),*].iter().zip(ty.fields(0)).for_each(|(part, &field)| part.__encode_field(field, bytes));
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                let mut value = Self::default();
                [$(value.$field),*] = std::array::from_fn(|index| $part::__decode_field(ty.fields(0)[index], bytes));
                value
            }
        }
    )*};
}

/// The operators that work on each field, with another value of the type and with a number.
macro_rules! by_field {
    ($name:ident $make:ident $number:ident $fields:tt: $($trait:ident $method:ident $assign_trait:ident $assign:ident $op:tt)*) => {
        $(by_field!(@one $name $make $number $fields $trait $method $assign_trait $assign $op);)*
    };
    (@one $name:ident $make:ident $number:ident [$($field:ident)*] $trait:ident $method:ident $assign_trait:ident $assign:ident $op:tt) => {
        #[library(twins)]
        impl $trait for $name {
            fn $method(self, other: $name) -> $name { $make($(self.$field $op other.$field),*) }
        }

        #[library(twins)]
        impl $trait<$number> for $name {
            fn $method(self, number: $number) -> $name { $make($(self.$field $op number),*) }
        }

        #[library(twins)]
        impl $trait<$name> for $number {
            fn $method(self, vector: $name) -> $name { $make($(self $op vector.$field),*) }
        }

        #[library(twins)]
        impl $assign_trait for $name {
            fn $assign(&mut self, other: $name) { *self = *self $op other; }
        }

        #[library(twins)]
        impl $assign_trait<$number> for $name {
            fn $assign(&mut self, number: $number) { *self = *self $op number; }
        }
    };
}

/// Whether glam keeps the type in a SIMD register.
#[library(twins)]
fn is_simd<T>() -> bool {
    align_of::<T>() == 16
}

/// A vector that has been rounded to whole numbers. The SIMD types go through integers, which have no negative zero.
#[library(twins)]
fn whole<T: std::ops::Add<Output = T>>(rounded: T, zero: T) -> T {
    if is_simd::<T>() { rounded + zero } else { rounded }
}

/// Combines the fields from the left, or four of a SIMD type in pairs.
#[library(twins)]
fn fold<T: Copy, const N: usize>(fields: [T; N], is_simd: bool, combine: impl Fn(T, T) -> T) -> T {
    let first = combine(fields[0], fields[1]);
    match N {
        2 => first,
        3 => combine(first, fields[N - 1]),
        _ if is_simd => combine(first, combine(fields[N - 2], fields[N - 1])),
        _ => combine(combine(first, fields[N - 2]), fields[N - 1]),
    }
}

/// `$dot` adds the fields' products, which are named like them.
macro_rules! vectors {
    ($($name:ident $make:ident $twins:ident $number:ident $len:literal [$($field:ident)*] $dot:expr $(, $kind:ident $more:ident)*;)*) => {$(
        elements!($name: $number [$($field)*];);
        by_field!($name $make $number [$($field)*]:
            Add add AddAssign add_assign + Sub sub SubAssign sub_assign - Mul mul MulAssign mul_assign *
            Div div DivAssign div_assign / Rem rem RemAssign rem_assign %);

        #[library($twins)]
        impl $name {
            fn new($($field: $number),*) -> $name { $make($($field),*) }
            fn splat(number: $number) -> $name {
                let [$($field),*] = [number; $len];
                $make($($field),*)
            }
            fn from_array(array: [$number; $len]) -> $name {
                let [$($field),*] = array;
                $make($($field),*)
            }
            fn to_array(&self) -> [$number; $len] { [$(self.$field),*] }
            fn dot(self, other: $name) -> $number { $(let $field = self.$field * other.$field;)* $dot }
            fn length_squared(self) -> $number { self.dot(self) }
            fn min(self, other: $name) -> $name { $make($(if self.$field < other.$field { self.$field } else { other.$field }),*) }
            fn max(self, other: $name) -> $name { $make($(if self.$field > other.$field { self.$field } else { other.$field }),*) }
            fn clamp(self, least: $name, most: $name) -> $name { self.max(least).min(most) }
            fn map(self, mut change: impl FnMut($number) -> $number) -> $name { $make($(change(self.$field)),*) }
            fn min_element(self) -> $number { fold(self.to_array(), is_simd::<$name>(), |a, b| if a < b { a } else { b }) }
            fn max_element(self) -> $number { fold(self.to_array(), is_simd::<$name>(), |a, b| if a > b { a } else { b }) }
            fn element_sum(self) -> $number { fold(self.to_array(), is_simd::<$name>(), |a, b| a + b) }
            fn element_product(self) -> $number { fold(self.to_array(), is_simd::<$name>(), |a, b| a * b) }
        }

        #[library(twins)]
        impl Index<usize> for $name {
            fn index(&self, index: usize) -> &$number { [$(&self.$field),*][index] }
        }

        #[library(twins)]
        impl IndexMut<usize> for $name {
            fn index_mut(&mut self, index: usize) -> &mut $number { &mut *[$(&mut self.$field),*][index] }
        }

        #[library(twins)]
        impl From<[$number; $len]> for $name {
            fn from(array: [$number; $len]) -> $name { $name::from_array(array) }
        }

        vectors!(@more $name $make $number [$($field)*] $($kind $more)*);
    )*};
    (@more $name:ident $make:ident $number:ident $fields:tt $($kind:ident $twins:ident)*) => {
        $(vectors!(@$kind $twins $name $make $number $fields);)*
    };
    (@signed $twins:ident $name:ident $make:ident $number:ident [$($field:ident)*]) => {
        #[library(twins)]
        impl Neg for $name {
            fn neg(self) -> $name { $make($(-self.$field),*) }
        }

        #[library($twins)]
        impl $name {
            fn abs(self) -> $name { $make($(self.$field.abs()),*) }
            fn signum(self) -> $name { $make($(self.$field.signum()),*) }
            fn div_euclid(self, other: $name) -> $name { $make($(self.$field.div_euclid(other.$field)),*) }
            fn rem_euclid(self, other: $name) -> $name { $make($(self.$field.rem_euclid(other.$field)),*) }
            fn distance_squared(self, other: $name) -> $number { (self - other).length_squared() }
        }
    };
    (@float $twins:ident $name:ident $make:ident $number:ident [$($field:ident)*]) => {
        #[library($twins)]
        impl $name {
            fn length(self) -> $number { self.length_squared().sqrt() }
            fn length_recip(self) -> $number { 1.0 / self.length() }
            fn distance(self, other: $name) -> $number { (self - other).length() }
            fn normalize(self) -> $name {
                if is_simd::<$name>() { self / self.length() } else { self * self.length_recip() }
            }
            fn try_normalize(self) -> Option<$name> {
                let factor = self.length_recip();
                (factor > 0.0 && factor < $number::INFINITY).then(|| self * factor)
            }
            fn normalize_or(self, fallback: $name) -> $name { self.try_normalize().unwrap_or(fallback) }
            fn normalize_or_zero(self) -> $name { self.normalize_or($name::ZERO) }
            fn is_normalized(self) -> bool { (self.length_squared() - 1.0).abs() <= 2e-4 }
            fn clamp_length_min(self, least: $number) -> $name { if self.length_squared() < least * least { self / self.length() * least } else { self } }
            fn clamp_length_max(self, most: $number) -> $name { if self.length_squared() > most * most { self / self.length() * most } else { self } }
            fn clamp_length(self, least: $number, most: $number) -> $name {
                if self.length_squared() < least * least { self.clamp_length_min(least) } else { self.clamp_length_max(most) }
            }
            fn project_onto(self, other: $name) -> $name { other * (self.dot(other) / other.length_squared()) }
            fn reject_from(self, other: $name) -> $name { self - self.project_onto(other) }
            fn reflect(self, normal: $name) -> $name { self - normal * (self.dot(normal) * 2.0) }
            fn refract(self, normal: $name, ratio: $number) -> $name {
                let cosine = self.dot(normal);
                let square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
                if square >= 0.0 { self * ratio - normal * (ratio * cosine + square.sqrt()) } else { $name::ZERO }
            }
            fn midpoint(self, other: $name) -> $name { (self + other) * 0.5 }
            fn lerp(self, other: $name, share: $number) -> $name { self * (1.0 - share) + other * share }
            fn recip(self) -> $name { 1.0 / self }
            fn floor(self) -> $name { whole($make($(self.$field.floor()),*), $name::ZERO) }
            fn ceil(self) -> $name { whole($make($(self.$field.ceil()),*), $name::ZERO) }
            fn round(self) -> $name { whole($make($(self.$field.round()),*), $name::ZERO) }
            fn trunc(self) -> $name { whole($make($(self.$field.trunc()),*), $name::ZERO) }
            fn fract(self) -> $name { self - self.trunc() }
            fn fract_gl(self) -> $name { self - self.floor() }
            fn copysign(self, other: $name) -> $name { $make($(self.$field.copysign(other.$field)),*) }
            fn mul_add(self, factor: $name, addend: $name) -> $name { $make($(self.$field.mul_add(factor.$field, addend.$field)),*) }
            fn sqrt(self) -> $name { $make($(self.$field.sqrt()),*) }
            fn exp(self) -> $name { $make($(self.$field.exp()),*) }
            fn powf(self, exponent: $number) -> $name { $make($(self.$field.powf(exponent)),*) }
            fn abs_diff_eq(self, other: $name, most: $number) -> bool { true $(&& (self.$field - other.$field).abs() <= most)* }
            fn is_nan(self) -> bool { false $(|| self.$field.is_nan())* }
            fn is_finite(self) -> bool { true $(&& self.$field.is_finite())* }
        }
    };
    (@plane $twins:ident $name:ident $make:ident $number:ident $fields:tt) => {
        #[library($twins)]
        impl $name {
            fn perp(self) -> $name { $make(-self.y, self.x) }
            fn perp_dot(self, other: $name) -> $number { self.x * other.y - self.y * other.x }
            fn rotate(self, other: $name) -> $name { self * other.x + self.perp() * other.y }
            fn from_angle(angle: $number) -> $name { $make(angle.cos(), angle.sin()) }
            fn to_angle(self) -> $number { self.y.atan2(self.x) }
        }
    };
    (@cross $twins:ident $name:ident $make:ident $number:ident $fields:tt) => {
        #[library($twins)]
        impl $name {
            fn cross(self, other: $name) -> $name {
                $make(self.y, self.z, self.x) * $make(other.z, other.x, other.y)
                    - $make(self.z, self.x, self.y) * $make(other.y, other.z, other.x)
            }
        }
    };
}

vectors! {
    Vec2 vec2 Vec2Twins f32 2 [x y] x + y, signed Vec2Signed, float Vec2Float, plane Vec2Plane;
    Vec3 vec3 Vec3Twins f32 3 [x y z] x + y + z, signed Vec3Signed, float Vec3Float, cross Vec3Cross;
    Vec3A vec3a Vec3ATwins f32 3 [x y z] x + y + z, signed Vec3ASigned, float Vec3AFloat, cross Vec3ACross;
    Vec4 vec4 Vec4Twins f32 4 [x y z w] (x + z) + (y + w), signed Vec4Signed, float Vec4Float;
    DVec2 dvec2 DVec2Twins f64 2 [x y] x + y, signed DVec2Signed, float DVec2Float, plane DVec2Plane;
    DVec3 dvec3 DVec3Twins f64 3 [x y z] x + y + z, signed DVec3Signed, float DVec3Float, cross DVec3Cross;
    DVec4 dvec4 DVec4Twins f64 4 [x y z w] x + y + z + w, signed DVec4Signed, float DVec4Float;
    IVec2 ivec2 IVec2Twins i32 2 [x y] x + y, signed IVec2Signed;
    IVec3 ivec3 IVec3Twins i32 3 [x y z] x + y + z, signed IVec3Signed, cross IVec3Cross;
    IVec4 ivec4 IVec4Twins i32 4 [x y z w] x + y + z + w, signed IVec4Signed;
    UVec2 uvec2 UVec2Twins u32 2 [x y] x + y;
    UVec3 uvec3 UVec3Twins u32 3 [x y z] x + y + z;
    UVec4 uvec4 UVec4Twins u32 4 [x y z w] x + y + z + w;
}

/// The steps between the vectors of one number.
macro_rules! lengths {
    ($($number:ident: $two:ident $of_two:ident $three:ident $of_three:ident $four:ident $of_four:ident;)*) => {$(
        #[library($of_two)]
        impl $two {
            fn extend(self, z: $number) -> $three { $three::new(self.x, self.y, z) }
        }

        #[library($of_three)]
        impl $three {
            fn extend(self, w: $number) -> $four { $four::new(self.x, self.y, self.z, w) }
            fn truncate(self) -> $two { $two::new(self.x, self.y) }
        }

        #[library($of_four)]
        impl $four {
            fn truncate(self) -> $three { $three::new(self.x, self.y, self.z) }
        }
    )*};
}

lengths! {
    f32: Vec2 Vec2Lengths Vec3 Vec3Lengths Vec4 Vec4Lengths;
    f64: DVec2 DVec2Lengths DVec3 DVec3Lengths DVec4 DVec4Lengths;
    i32: IVec2 IVec2Lengths IVec3 IVec3Lengths IVec4 IVec4Lengths;
    u32: UVec2 UVec2Lengths UVec3 UVec3Lengths UVec4 UVec4Lengths;
}

/// The casts between the vectors of one length.
macro_rules! casts {
    (@from $name:ident $twins:ident [$($method:ident $target:ident $number:ident)*]) => {
        #[library($twins)]
        impl $name {
            $(fn $method(&self) -> $target { $target::from_array(self.to_array().map(|part| part as $number)) })*
        }
    };
    ($targets:tt $($name:ident $twins:ident)*) => {$(casts!(@from $name $twins $targets);)*};
}

casts!([as_vec2 Vec2 f32 as_dvec2 DVec2 f64 as_ivec2 IVec2 i32 as_uvec2 UVec2 u32]
    Vec2 Vec2Casts DVec2 DVec2Casts IVec2 IVec2Casts UVec2 UVec2Casts);
casts!([as_vec3 Vec3 f32 as_dvec3 DVec3 f64 as_ivec3 IVec3 i32 as_uvec3 UVec3 u32]
    Vec3 Vec3Casts DVec3 DVec3Casts IVec3 IVec3Casts UVec3 UVec3Casts);
casts!([as_vec4 Vec4 f32 as_dvec4 DVec4 f64 as_ivec4 IVec4 i32 as_uvec4 UVec4 u32]
    Vec4 Vec4Casts DVec4 DVec4Casts IVec4 IVec4Casts UVec4 UVec4Casts);

macro_rules! matrices {
    ($($name:ident $make:ident $twins:ident $vector:ident $times:ident [$first:ident $x:ident $($column:ident $field:ident)*];)*) => {$(
        elements!($name: $vector [$first $($column)*];);

        #[library($twins)]
        impl $name {
            fn from_cols($first: $vector, $($column: $vector),*) -> $name { $make($first, $($column),*) }
            fn $times(&self, vector: $vector) -> $vector { self.$first * vector.$x $(+ self.$column * vector.$field)* }
            fn transpose(&self) -> $name {
                let columns = [self.$first, $(self.$column),*];
                let [$first, $($column),*] = core::array::from_fn(|row| $vector::from_array(columns.map(|column| column[row])));
                $make($first, $($column),*)
            }
        }

        matrices!(@operator $name, Mul mul $vector: $vector, |matrix, vector| matrix.$times(vector));
        matrices!(@operator $name, Mul mul $name: $name, |a, b| $make(a * b.$first, $(a * b.$column),*));
        matrices!(@operator $name, Mul mul f32: $name, |a, number| $make(a.$first * number, $(a.$column * number),*));
        matrices!(@operator $name, Add add $name: $name, |a, b| $make(a.$first + b.$first, $(a.$column + b.$column),*));
        matrices!(@operator $name, Sub sub $name: $name, |a, b| $make(a.$first - b.$first, $(a.$column - b.$column),*));
    )*};
    (@operator $name:ident, $trait:ident $method:ident $right:ident: $output:ident, |$a:ident, $b:ident| $value:expr) => {
        #[library(twins)]
        impl $trait<$right> for $name {
            fn $method(self, $b: $right) -> $output { let $a = self; $value }
        }
    };
}

matrices! {
    Mat2 mat2 Mat2Twins Vec2 mul_vec2 [x_axis x y_axis y];
    Mat3 mat3 Mat3Twins Vec3 mul_vec3 [x_axis x y_axis y z_axis z];
    Mat4 mat4 Mat4Twins Vec4 mul_vec4 [x_axis x y_axis y z_axis z w_axis w];
}

#[library(InverseTwins)]
impl Mat3 {
    fn determinant(&self) -> f32 {
        self.x_axis.dot(self.y_axis.cross(self.z_axis))
    }
    fn inverse(&self) -> Mat3 {
        let cofactors =
            mat3(self.y_axis.cross(self.z_axis), self.z_axis.cross(self.x_axis), self.x_axis.cross(self.y_axis));
        (cofactors * (1.0 / self.determinant())).transpose()
    }
}

#[library(TransformTwins)]
impl Mat4 {
    fn transform_vector3(&self, vector: Vec3) -> Vec3 {
        let whole = self.x_axis * vector.x + self.y_axis * vector.y + self.z_axis * vector.z;
        vec3(whole.x, whole.y, whole.z)
    }
    fn transform_point3(&self, point: Vec3) -> Vec3 {
        self.transform_vector3(point) + vec3(self.w_axis.x, self.w_axis.y, self.w_axis.z)
    }
}

elements!(Quat: f32 [x y z w];);

#[library(QuatTwins)]
impl Quat {
    fn from_xyzw(x: f32, y: f32, z: f32, w: f32) -> Quat {
        quat(x, y, z, w)
    }
    fn from_axis_angle(axis: Vec3, angle: f32) -> Quat {
        let axis = axis * (angle * 0.5).sin();
        quat(axis.x, axis.y, axis.z, (angle * 0.5).cos())
    }
    fn mul_vec3(self, vector: Vec3) -> Vec3 {
        self * vector
    }
    fn inverse(self) -> Quat {
        self.conjugate()
    }
    fn conjugate(self) -> Quat {
        quat(-self.x, -self.y, -self.z, self.w)
    }
    fn normalize(self) -> Quat {
        let unit = vec4(self.x, self.y, self.z, self.w).normalize();
        quat(unit.x, unit.y, unit.z, unit.w)
    }
}

#[library(twins)]
impl Mul for Quat {
    fn mul(self, other: Quat) -> Quat {
        let x = other.x;
        let y = other.y;
        let z = other.z;
        let w = other.w;
        let product = (self.w * vec4(x, y, z, w) + self.x * vec4(w, -z, y, -x))
            + (self.y * vec4(z, w, -x, -y) + self.z * vec4(-y, x, w, -z));
        quat(product.x, product.y, product.z, product.w)
    }
}

#[library(twins)]
impl Mul<Vec3> for Quat {
    fn mul(self, vector: Vec3) -> Vec3 {
        let axis = vec3(self.x, self.y, self.z);
        vector * (self.w * self.w - axis.dot(axis))
            + axis * (vector.dot(axis) * 2.0)
            + axis.cross(vector) * (self.w * 2.0)
    }
}
