//! Reads the types that rustc has put in tags.
//!
//! A *probe* is an inherent method with a bound, and a method of [`Probes`] with the same name and
//! none. Method lookup takes the first where the bound holds, and otherwise the second.

use std::any::type_name;
use std::mem::MaybeUninit;

use ka_core::tree::{Site, TypeSite};
use ka_core::types::{Kind, Nominal, Type, register};

use super::shadow::conjure;
use super::{Data, Described, Tag, Twin, UserType, nominal};

pub(crate) fn describe<T: ?Sized>(nominal: Option<Nominal>, layout: Option<Type>) -> TypeSite {
    TypeSite { id: typeid::of::<T>(), name: type_name::<T>(), nominal, layout, needs_drop: std::mem::needs_drop::<T>() }
}

#[inline(never)]
pub fn type_site<T: ?Sized>(_: Tag<T>) -> Site {
    Site::Type(describe::<T>(None, None))
}

pub fn described_site<T>(_: Tag<T>, nominal: Option<Nominal>, layout: Option<Type>) -> Site {
    Site::Type(describe::<T>(nominal, layout))
}

pub fn length_site<const N: usize>(_: Tag<[(); N]>) -> Site {
    Site::Number(N)
}

pub fn callee_site<M: Twin>(_: Tag<M>) -> Site {
    Site::Callee(M::callee())
}

/// A name that no inherent item has.
pub struct Absent;
pub struct Inherent;

#[diagnostic::on_unimplemented(
    message = "`{Type}` has an inherent method `{Method}` without `#[device]`, which hides the trait's method of that name",
    label = "the host would call the inherent method, and a device the trait's",
    note = "put `#[device]` on the inherent `impl`, or rename its method"
)]
pub trait SameOnDevice<Type, Method> {}

impl<T, M> SameOnDevice<T, M> for (Absent, Absent) {}
impl<T, M> SameOnDevice<T, M> for (Inherent, Inherent) {}

#[diagnostic::on_unimplemented(
    message = "a device has no heap, so it cannot use `{Heap}`",
    label = "this needs the heap",
    note = "use a fixed-size array or a slice, and pass data in an `Array`"
)]
pub trait NeedsNoHeap<Heap: ?Sized> {}

pub trait Heap {}

impl<T> Heap for Vec<T> {}
impl<T: ?Sized> Heap for Box<T> {}
impl Heap for String {}

pub trait Probes: Sized {
    fn __ka_nominal(self) -> Option<Nominal> {
        None
    }

    fn __ka_layout(self) -> Option<Type> {
        None
    }

    fn __ka_register_uninitialized(self) -> Site {
        Site::Unknown
    }

    fn __ka_variant<G>(self, _: Tag<G>) -> Site {
        Site::Unknown
    }

    fn __ka_overload(self) -> Site {
        Site::Unknown
    }

    fn __ka_found(self) -> Inherent {
        Inherent
    }

    fn __ka_differs(self) -> Inherent {
        Inherent
    }

    /// Whether another crate's type has an inherent method that hides the trait's.
    fn __ka_agree<Method, Found: 'static>(self, _: Found) -> bool {
        typeid::of::<Found>() == typeid::of::<(Inherent, Absent)>()
    }

    fn __ka_needs_no_heap(self) {}

    /// The type of a field, which must be a device type unless it is made of parts.
    fn __ka_field<T: Data>(self, _: Tag<T>) {}

    /// The literal by which a value of the tag's type is shifted.
    fn __ka_amount<Literal>(self, amount: Literal) -> Literal {
        amount
    }
}

impl<T: ?Sized> Probes for Tag<T> {}

impl<T: Described> Tag<T> {
    pub fn __ka_nominal(self) -> Option<Nominal> {
        Some(nominal::<T>())
    }
}

impl<T: Data> Tag<T> {
    pub fn __ka_layout(self) -> Option<Type> {
        Some(T::__ty())
    }

    /// Tries the test on a sample of each variant.
    pub fn __ka_variant<G: Fn(&T) -> bool + Copy>(self, _: Tag<G>) -> Site {
        find_variant(T::__ty(), |ty, bytes| conjure::<G>()(&T::__decode(ty, bytes)))
    }
}

impl<T: Matchable> Tag<T> {
    pub fn __ka_field(self, _: Self) {}
}

impl<T> Tag<MaybeUninit<T>> {
    pub fn __ka_field(self, _: Self) {}
}

/// A device holds a `MaybeUninit` as the value itself, so these only make its layout known.
impl<T: Data> Tag<MaybeUninit<T>> {
    pub fn __ka_register_uninitialized(self) -> Site {
        register(typeid::of::<MaybeUninit<T>>(), T::__layout, |_, _| ());
        Site::Unknown
    }
}

impl<T: Data, const N: usize> Tag<MaybeUninit<[MaybeUninit<T>; N]>> {
    pub fn __ka_register_uninitialized(self) -> Site {
        register(typeid::of::<MaybeUninit<[MaybeUninit<T>; N]>>(), <[T; N]>::__layout, |_, _| ());
        Site::Unknown
    }
}

/// The first variant whose sample passes the test. It is not generic, since each pattern calls it.
fn find_variant(ty: Type, test: fn(Type, &[u8]) -> bool) -> Site {
    let Kind::Enum { variants, .. } = &ty.kind else { return Site::Unknown };
    let mut bytes = vec![0; ty.size as usize];
    let matches = |variant: &usize| {
        ty.write_tag(*variant, &mut bytes);
        test(ty, &bytes)
    };
    (0..variants.len()).find(matches).map_or(Site::Unknown, Site::Number)
}

impl Tag<Absent> {
    pub fn __ka_found(self) -> Absent {
        Absent
    }
}

impl<F> Tag<(F, F)> {
    pub fn __ka_differs(self) -> Absent {
        Absent
    }
}

impl<T: UserType> Tag<T> {
    pub fn __ka_agree<Method, Found: SameOnDevice<T, Method>>(self, _: Found) -> bool {
        false
    }
}

impl<T: Heap> Tag<T> {
    pub fn __ka_needs_no_heap(self)
    where
        (): NeedsNoHeap<T>,
    {
    }
}

/// The types that any integer can shift, so that a literal falls back on `i32`.
pub trait Shifted {}

macro_rules! shifted {
    ($($ty:ty)*) => {$(
        impl Shifted for $ty {}
        impl Shifted for &$ty {}
    )*};
}

shifted!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl<T: Shifted> Tag<T> {
    pub fn __ka_amount(self, amount: i32) -> i32 {
        amount
    }
}

/// The types that a constant or variant in a pattern can have, behind any references.
pub trait Matchable: Sized {
    fn __ka_type(&self, _: Tag<Self>) {}
}

macro_rules! matchable {
    ($($ty:ty),*) => {$(impl Matchable for $ty {})*};
}

matchable!(bool, char, f32, f64, u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
impl<T: Described> Matchable for T {}
impl<T, const N: usize> Matchable for [T; N] {}
impl<T> Matchable for &[T] {}
impl<A, B> Matchable for (A, B) {}
impl<A, B, C> Matchable for (A, B, C) {}
impl<A, B, C, D> Matchable for (A, B, C, D) {}
