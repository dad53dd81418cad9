//! glam's free functions. A SIMD type has no literal, so the twins of its methods build their results with these too.
#![allow(missing_docs, reason = "macro support")]

use ka_macros::library;

macro_rules! constructors {
    ($($function:ident $name:ident $part:ty: $($field:ident)*;)*) => {$(
        #[library(twins)]
        #[twin_of(glam::$function)]
        pub fn $function($($field: $part),*) -> glam::$name {
            let mut value = glam::$name::default();
            $(value.$field = $field;)*
            value
        }
    )*};
}

constructors! {
    vec2 Vec2 f32: x y;
    vec3 Vec3 f32: x y z;
    vec4 Vec4 f32: x y z w;
    dvec2 DVec2 f64: x y;
    dvec3 DVec3 f64: x y z;
    dvec4 DVec4 f64: x y z w;
    ivec2 IVec2 i32: x y;
    ivec3 IVec3 i32: x y z;
    ivec4 IVec4 i32: x y z w;
    uvec2 UVec2 u32: x y;
    uvec3 UVec3 u32: x y z;
    uvec4 UVec4 u32: x y z w;
    vec3a Vec3A f32: x y z;
    quat Quat f32: x y z w;
    mat2 Mat2 glam::Vec2: x_axis y_axis;
    mat3 Mat3 glam::Vec3: x_axis y_axis z_axis;
    mat4 Mat4 glam::Vec4: x_axis y_axis z_axis w_axis;
}
