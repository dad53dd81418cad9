//! The operations that the compiler implements, with their signatures.

use std::any::Any;
use std::cmp::Ordering;
use std::iter::{Product, Sum, empty};
use std::panic::catch_unwind;
use std::sync::atomic::Ordering as MemoryOrdering;

use ka_core::ir::{AtomicOp, BarrierScope, BinaryOp, Estimate, SubgroupOp, UnaryOp};
use ka_core::stage::{Adapter, Geometry, Intrinsic as I, MatrixIntrinsic as M, Order, RangePart};
use ka_core::tree::{Callee, Constant, Operator, Site};
use ka_core::types::{Layout, Prim, intern};

use super::SharedType;
use crate::element::{self, Data, Described, encode_all, nominal};
use crate::support::{Attempt, Twin, builtin, by_identity, described_site, diverge, operands_site, tag, type_site};

/// Declares each as a function, for originals to type, and its twin. The sites follow `with`.
macro_rules! intrinsics {
    ($($(#[$doc:meta])* fn $name:ident [$($generics:tt)*] ($($arg:ty),*) -> $output:ty = $intrinsic:expr $(, with $($site:expr),+)?;)*) => {$(
        $(#[$doc])*
        #[allow(dead_code, clippy::extra_unused_type_parameters, clippy::unused_unit, clippy::mut_from_ref)]
        pub fn $name<$($generics)*>($(_: $arg),*) -> $output {
            diverge()
        }

        #[allow(non_camel_case_types)]
        #[cfg_attr(not(feature = "num-traits"), allow(dead_code, reason = "only that feature uses some"))]
        pub enum $name {}

        #[cfg_attr(not(feature = "num-traits"), allow(dead_code, reason = "only that feature uses some"))]
        impl $name {
            pub fn __ka_twin<$($generics)*>($(_: $arg),*) -> impl Twin<Output = $output> {
                builtin(|| Callee::Intrinsic($intrinsic, || vec![$($($site),+)?]))
            }
        }
    )*};
}

fn of<T>() -> Site {
    type_site(tag::<T>())
}

fn stored<T: SharedType>() -> Site {
    described_site(tag::<T>(), None, Some(T::__shared_type()))
}

fn prim<T>() -> Option<Prim> {
    Prim::of(typeid::of::<T>())
}

fn constant<T>(value: &T) -> Site {
    Site::Constant(by_identity(value).unwrap_or(Constant::Opaque(std::any::type_name::<T>())))
}

/// The host's default or the text of its panic, computed each time that the compiler asks.
fn host_default<T: Default>() -> Site {
    let evaluate = || vec![catch_unwind(|| constant(&T::default())).unwrap_or_else(panic_text)];
    Site::Callee(Callee::Intrinsic(I::Constant, evaluate))
}

fn panic_text(payload: Box<dyn Any + Send>) -> Site {
    let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
    Site::Constant(Constant::Text(text.unwrap_or("`default` panicked").into()))
}

/// The sum or product of no items. Any `impl` but `core`'s for numbers is refused, since it could do anything.
fn number<T, Item>(value: impl FnOnce() -> T) -> Site {
    if prim::<T>().is_some() && [typeid::of::<T>(), typeid::of::<&T>()].contains(&typeid::of::<Item>()) {
        return constant(&value());
    }
    Site::Constant(Constant::Refused(
        "no device code is known for this `Sum` or `Product`; put `#[device]` on that `impl`, or use `fold`",
    ))
}

fn described<T: Described>() -> Site {
    described_site(tag::<T>(), Some(nominal::<T>()), None)
}

/// The classes of `char` that need tables, as a const argument.
pub mod class {
    pub const ALPHABETIC: usize = 0;
    pub const LOWERCASE: usize = 1;
    pub const UPPERCASE: usize = 2;
    pub const NUMERIC: usize = 3;
    pub const WHITESPACE: usize = 4;
}

/// The rising codes at which the host's answer for a class changes.
fn class_edges(class: usize) -> Site {
    let test =
        [char::is_alphabetic, char::is_lowercase, char::is_uppercase, char::is_numeric, char::is_whitespace][class];
    let mut is_inside = false;
    let changes = |code: &char| test(*code) != std::mem::replace(&mut is_inside, test(*code));
    let edges: Vec<char> = ('\0'..=char::MAX).filter(changes).collect();
    Site::Constant(Constant::Data(intern(Layout::array(char::__ty(), edges.len())), encode_all(&edges), 1))
}

/// `Geometry` as a const argument.
pub mod ask {
    pub const GLOBAL: usize = 0;
    pub const LOCAL: usize = 1;
    pub const GROUP: usize = 2;
    pub const GLOBAL_SIZE: usize = 3;
    pub const GROUP_SIZE: usize = 4;
    pub const GROUP_COUNT: usize = 5;
}

const QUESTIONS: [Geometry; 6] = [
    Geometry::Global,
    Geometry::Local,
    Geometry::Group,
    Geometry::GlobalSize,
    Geometry::GroupSize,
    Geometry::GroupCount,
];

/// A matrix that a matrix unit holds. It is no number, and only passes for one.
pub type Fragment = u32;
/// The number of the factors' type, the shape of the unit, and the number of a matrix's role.
pub type FragmentKind = (usize, [usize; 3], usize);

intrinsics! {
    fn linear[const WHAT: usize]() -> usize = I::Geometry(QUESTIONS[WHAT]);
    fn per_axis[const WHAT: usize, const N: usize]() -> [usize; N] = I::Geometry(QUESTIONS[WHAT]), with Site::Number(N);
    fn subgroup_size[]() -> usize = I::Geometry(Geometry::SubgroupSize);
    fn subgroup_index[]() -> usize = I::Geometry(Geometry::Subgroup);
    fn lane_index[]() -> usize = I::Geometry(Geometry::Lane);

    fn workgroup_barrier[]() -> () = I::Barrier(BarrierScope::Workgroup);
    fn subgroup_barrier[]() -> () = I::Barrier(BarrierScope::Subgroup);
    /// Refuses the kernel unless the whole subgroup gets here together.
    fn converged[]() -> () = I::Barrier(BarrierScope::Converged);
    fn fence[]() -> () = I::Barrier(BarrierScope::Fence);
    /// `R` is a reference to this many `T`.
    fn shared[T: SharedType, R, const ZEROED: bool](usize) -> R = I::Shared { zeroed: ZEROED }, with stored::<T>();

    fn ballot[](bool) -> [u32; 4] = I::Subgroup(SubgroupOp::Ballot);
    fn shuffle[T](T, usize) -> T = I::Subgroup(SubgroupOp::Shuffle);
    fn subgroup_sum[T](T) -> T = I::Subgroup(SubgroupOp::Sum);
    fn subgroup_inclusive_sum[T](T) -> T = I::Subgroup(SubgroupOp::InclusiveSum);

    /// Refuses the kernel unless the lanes of a subgroup agree on a value. They agree on the result too.
    fn agree[T](T) -> u32 = I::Matrix(M::Agree);
    /// So many parts of a matrix tile with this shape, each from its index.
    fn tile_parts[F, R]([usize; 3], usize, F) -> R = I::Matrix(M::Parts);
    /// One of them, by a constant index.
    fn tile_part[P, R](P, usize) -> R = I::Matrix(M::Part);
    /// The shape of the matrix unit for this type of factor and this shape of tile, or zeros. It is a constant.
    fn matrix_unit[](usize, [usize; 3]) -> [usize; 3] = I::Matrix(M::Unit);
    /// Whether the elements of a slice or an `NdSlice` follow each other where a unit can reach them. It is a constant.
    /// A local array is refused.
    fn is_dense[S: ?Sized](&S) -> bool = I::Matrix(M::IsDense);
    /// Whether a unit can load and store a tile of such memory, given its first element and its strides.
    fn matrix_reaches[T](FragmentKind, &T, [usize; 2]) -> bool = I::Matrix(M::Reaches);
    fn matrix_load[T](FragmentKind, &T, [usize; 2]) -> Fragment = I::Matrix(M::Load);
    fn matrix_store[T](Fragment, &T, [usize; 2]) -> () = I::Matrix(M::Store);
    /// Takes the bits of an element.
    fn matrix_fill[](FragmentKind, u32) -> Fragment = I::Matrix(M::Fill);
    /// Each element has its own position along this axis in its low byte.
    fn matrix_positions[](FragmentKind, usize) -> Fragment = I::Matrix(M::Positions);
    /// Takes the left factor, the right one and the sums.
    fn matrix_mul_add[](Fragment, Fragment, Fragment) -> Fragment = I::Matrix(M::MulAdd);
    /// How many elements each lane holds.
    fn matrix_len[](FragmentKind) -> u32 = I::Matrix(M::Len);
    /// The bits of one of those.
    fn matrix_get[](Fragment, u32) -> u32 = I::Matrix(M::Get);
    /// The fragment with other bits at this index.
    fn matrix_set[](Fragment, u32, u32) -> Fragment = I::Matrix(M::Set);

    fn atomic_load[A, T](&A, MemoryOrdering) -> T = I::Atomic(AtomicOp::Load);
    fn atomic_store[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::Store);
    fn atomic_swap[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::Swap);
    /// Takes the new value, then the expected one.
    fn atomic_exchange_if[A, T](&A, MemoryOrdering, T, T) -> T = I::Atomic(AtomicOp::CompareExchange);
    fn atomic_add[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::Add);
    fn atomic_and[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::And);
    fn atomic_or[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::Or);
    fn atomic_xor[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::Xor);
    fn atomic_min[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::UMin);
    fn atomic_max[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::UMax);
    fn atomic_float_add[A, T](&A, MemoryOrdering, T) -> T = I::Atomic(AtomicOp::FAdd);
    fn has_atomic_float_add[A](&A) -> bool = I::HasAtomicFloatAdd;

    /// Whether the caller keeps its checks. It is a constant.
    fn is_checked[]() -> bool = I::IsChecked;

    /// `as`, for generic code.
    fn cast[T, U](T) -> U = I::Cast, with of::<U>();
    fn bitcast[T, U](T) -> U = I::Unary(UnaryOp::Bitcast), with of::<U>();
    fn count_ones[](u32) -> u32 = I::Unary(UnaryOp::CountOnes);
    fn leading_zeros[](u32) -> u32 = I::Unary(UnaryOp::LeadingZeros);
    fn reverse_bits[](u32) -> u32 = I::Unary(UnaryOp::ReverseBits);
    fn multiply_high[](u32, u32) -> u32 = I::Binary(BinaryOp::MulHigh);
    /// The sum, which the caller promises does not overflow.
    fn exact_add[T](T, T) -> T = I::Binary(BinaryOp::Offset);
    /// The difference and product in the kernel's own width, likewise.
    fn exact_sub[T](T, T) -> T = I::Binary(BinaryOp::Sub);
    fn exact_mul[T](T, T) -> T = I::Binary(BinaryOp::Mul);
    fn overflowing_add[T](T, T) -> (T, bool) = I::Overflowing(Operator::Add);
    fn overflowing_sub[T](T, T) -> (T, bool) = I::Overflowing(Operator::Sub);
    fn overflowing_mul[T](T, T) -> (T, bool) = I::Overflowing(Operator::Mul);
    fn wrapping_shl[T](T, u32) -> T = I::WrappingShift { left: true };
    fn wrapping_shr[T](T, u32) -> T = I::WrappingShift { left: false };
    /// `+` and `*` for any type, wrapping for integers.
    fn wrapping_sum[T](T, T) -> T = I::WrappingOperator(Operator::Add);
    fn wrapping_product[T](T, T) -> T = I::WrappingOperator(Operator::Mul);
    fn abs[T](T) -> T = I::Unary(UnaryOp::Abs);
    fn floor[T](T) -> T = I::Unary(UnaryOp::Floor);
    fn sqrt[T](T) -> T = I::Unary(UnaryOp::Sqrt);
    fn fma[T](T, T, T) -> T = I::Fma;
    /// Whether `fma` rounds only once. It is a constant.
    fn fuses[]() -> bool = I::Fuses;
    /// Whether the device rounds quotients and roots correctly. It is a constant.
    fn divides_exactly[]() -> bool = I::DividesExactly;
    fn float_min[T](T, T) -> T = I::Binary(BinaryOp::FMin);
    fn float_max[T](T, T) -> T = I::Binary(BinaryOp::FMax);
    /// Whether `fast_math` asks for the estimates below, here and for the type of this value. It is a constant.
    fn approximates[T](T) -> bool = I::Approximates;
    /// Whether they are `Estimates::Tight`. It is a constant.
    fn has_tight_estimates[]() -> bool = I::HasTightEstimates;
    // The hardware's approximations, for `f32` only.
    fn estimate_reciprocal[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Reciprocal));
    fn estimate_inverse_sqrt[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::InverseSqrt));
    fn estimate_sqrt[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Sqrt));
    fn estimate_exp2[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Exp2));
    fn estimate_log2[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Log2));
    fn estimate_sin[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Sin));
    fn estimate_cos[T](T) -> T = I::Unary(UnaryOp::Estimate(Estimate::Cos));

    fn cmp[T: ?Sized](&T, &T) -> Ordering = I::Order(Order::Ord), with operands_site::<T, T>(true);
    fn partial_cmp[T: ?Sized, U: ?Sized](&T, &U) -> Option<Ordering> = I::Order(Order::PartialOrd), with operands_site::<T, U>(true);
    /// Refuses a type whose `impl Ord` has no device code.
    fn has_device_ord[T](&T) -> () = I::HasDeviceOrd, with of::<T>();
    /// The order of sorting, for any type that has one.
    fn total_cmp[T](&T, &T) -> Ordering = I::Order(Order::Total), with operands_site::<T, T>(true);
    /// The order of extrema, likewise.
    fn extrema_cmp[T](&T, &T) -> Option<Ordering> = I::Order(Order::Extrema), with operands_site::<T, T>(true);
    /// The order of `<`, also for a type whose device code has only `Ord`.
    fn natural_cmp[T](&T, &T) -> Option<Ordering> = I::Order(Order::Either), with operands_site::<T, T>(true);
    fn convert[T, U](T) -> U = I::Convert, with operands_site::<U, T>(true), of::<Option<T>>();
    /// `E` is the error.
    fn try_convert[T, U, E](T) -> Result<U, E> = I::TryConvert, with operands_site::<U, T>(true), of::<E>();
    /// `as`, and whether the type can hold the value, apart from rounding.
    fn checked_cast[T, U](T) -> (U, bool) = I::CheckedCast, with of::<U>();
    fn transmute[T, U](T) -> U = I::Transmute, with operands_site::<U, T>(true);
    fn as_ref['a, T: ?Sized, U: ?Sized + 'a](&'a T) -> &'a U = I::AsReference(Operator::AsRef), with operands_site::<T, U>(true);
    fn as_mut['a, T: ?Sized, U: ?Sized + 'a](&'a mut T) -> &'a mut U = I::AsReference(Operator::AsMut), with operands_site::<T, U>(true);
    /// Zero bytes. A value that is not `READ` may be any.
    fn zeroed[T, const READ: bool]() -> T = I::Zeroed { is_read: READ }, with of::<T>();
    /// The struct with this one field.
    fn wrap[T, R: Described](T) -> R = I::Construct, with described::<R>();
    /// What `?` takes this value out of.
    fn succeed[R: Attempt](R::Value) -> R = I::Construct, with described::<R>(), Site::Number(R::SUCCESS);
    /// Whether two types are one. It is a constant, as are the next seven.
    fn is[T, U]() -> bool = I::Constant, with constant(&(typeid::of::<T>() == typeid::of::<U>()));
    fn is_primitive_type[T]() -> bool = I::Constant, with constant(&prim::<T>().is_some());
    fn is_primitive[T: ?Sized](&T) -> bool = I::IsPrimitive;
    fn is_tuple[T: ?Sized](&T) -> bool = I::IsTuple;
    fn has_start[T: ?Sized](&T) -> bool = I::IsRangeWith(RangePart::Start);
    fn has_excluded_end[T: ?Sized](&T) -> bool = I::IsRangeWith(RangePart::ExcludedEnd);
    fn has_included_end[T: ?Sized](&T) -> bool = I::IsRangeWith(RangePart::IncludedEnd);
    fn is_full_range[T: ?Sized](&T) -> bool = I::IsRangeWith(RangePart::Nothing);
    fn class_table[const CLASS: usize]() -> &'static [char] = I::Constant, with class_edges(CLASS);

    /// Calls the method `Name` of a user's `impl` for `T`, with a tuple of arguments. An erased `T` is the type of the first.
    fn method[T, Name, Args, R](Args) -> R = I::Overloaded(Operator::Method), with operands_site::<T, Name>(true);
    /// Whether there is device code for that. It is a constant.
    fn has_method[T, Name, Args](Args) -> bool = I::HasOverload(Operator::Method), with operands_site::<T, Name>(true);
    // The same for `Sum`, `Product` and `ExactSizeIterator`.
    fn own_sum[S, T, Args](Args) -> S = I::Overloaded(Operator::Sum), with operands_site::<S, T>(true);
    fn has_own_sum[S, T](()) -> bool = I::HasOverload(Operator::Sum), with operands_site::<S, T>(true);
    fn own_product[S, T, Args](Args) -> S = I::Overloaded(Operator::Product), with operands_site::<S, T>(true);
    fn has_own_product[S, T](()) -> bool = I::HasOverload(Operator::Product), with operands_site::<S, T>(true);
    fn own_len[T, Args](Args) -> usize = I::Overloaded(Operator::Len), with operands_site::<T, T>(true);
    fn has_own_len[T, Args](Args) -> bool = I::HasOverload(Operator::Len), with operands_site::<T, T>(true);
    /// Feeds a value to a hasher, through a tuple of closures: one for each integer type, for a slice and for a string.
    fn hash[T, H, Writers](&T, &mut H, Writers) -> () = I::Hash;
    /// The size of the items if they are integers, and otherwise zero. It is a constant.
    fn integer_size[T](&[T]) -> usize = I::IntegerSize;
    /// The words of a type's device layout.
    fn word_count[T: Data]() -> usize = I::Constant, with constant(&element::word_count::<T>());
    /// A word of a value's device layout.
    fn word_of[T: SharedType](T, usize) -> u32 = I::WordOf, with stored::<T>();
    /// The value with these words, which `word_of` must have made in this launch.
    fn from_words[T: SharedType, const N: usize]([u32; N]) -> T = I::FromWords, with stored::<T>();
    /// Whether nobody could tell if this operator ran on other values too. It is a constant.
    fn is_harmless[T: SharedType, F: Fn(T, T) -> T](&F) -> bool = I::IsHarmless, with stored::<T>();
    fn clone[T](&T) -> T = I::Clone;
    fn default[T: Default]() -> T = I::Default, with of::<T>(), host_default::<T>();
    /// The same, where a value shows what the type is.
    fn default_like[T: Default](T) -> T = I::Default, with of::<T>(), host_default::<T>();
    /// Whether this is `u32` or `i32`.
    fn is_word[T]() -> bool = I::Constant, with constant(&matches!(prim::<T>(), Some(Prim::U32 | Prim::I32)));
    /// The sum of no numbers.
    fn empty_sum[S: Sum<T>, T]() -> S = I::Constant, with number::<S, T>(|| empty::<T>().sum::<S>());
    /// The product likewise.
    fn empty_product[P: Product<T>, T]() -> P = I::Constant, with number::<P, T>(|| empty::<T>().product::<P>());
    /// Gives a value another static type. Staging goes by the value, which stays as it is.
    fn pretend[T, U](T) -> U = I::Identity;

    fn len[T](&[T]) -> usize = I::Len;
    fn text_bytes[](&str) -> &[u8] = I::TextBytes;
    /// A slice of this length, whose elements are those that a `move` closure refers to for each index.
    fn computed[F, R](usize, F) -> R = I::Computed;
    fn shape[T, const N: usize](&T) -> [usize; N] = I::Shape;
    fn in_bounds[S: ?Sized, X](&S, X) -> bool = I::InBounds;
    /// Starts to bring an element, which must exist, into the cache.
    fn prefetch[T](&[T], usize) -> () = I::Prefetch;
    /// `R` is a reference to the element or range.
    fn index_unchecked[S: ?Sized, X, R](&S, X) -> R = I::IndexUnchecked;
    fn array_from_fn[T, F: FnMut(usize) -> T, const N: usize](F) -> [T; N] = I::ArrayFromFn, with Site::Number(N);

    fn into_iter[T: IntoIterator](T) -> T::IntoIter = I::IntoIterator, with of::<T>();
    /// The next item, from the back if the flag is set.
    fn next[T: Iterator](&mut T, bool) -> Option<T::Item> = I::Next;
    /// `next`, for the `skip` that stands for a call of `nth`.
    fn nth[T: Iterator](&mut T) -> Option<T::Item> = I::Nth;
    /// The iterator as `core`'s `fold` would run it.
    fn for_folding[T](T) -> T = I::ForFolding;
    /// Whether an iterator is `a..b` or `a..=b` itself, whose ends `core` finds without a loop.
    fn is_range[T](&T) -> bool = I::IsRange;
    fn remaining[T](&T) -> usize = I::Remaining;
    /// Whether `core` relies on an iterator's length, and then that length.
    fn trusted_len[T](&T) -> (bool, usize) = I::TrustedLen;
    // These take the fields that `Adapter` lists. `R` is the type that `core` would return.
    fn projected[T, F, R](T, F) -> R = I::Adapt(Adapter::Project);
    fn chunked[T, F, S, R](T, F, S) -> R = I::Adapt(Adapter::Project);
    fn mapped[T, F, R](T, F) -> R = I::Adapt(Adapter::Map);
    fn inspected[T, F, R](T, F) -> R = I::Adapt(Adapter::Inspect);
    fn filter_mapped[T, F, R](T, F) -> R = I::Adapt(Adapter::FilterMap);
    fn mapped_while[T, F, R](T, F) -> R = I::Adapt(Adapter::MapWhile);
    fn taken_while[T, F, R](T, F, bool) -> R = I::Adapt(Adapter::TakeWhile);
    fn zipped[A, B, R](A, B) -> R = I::Adapt(Adapter::Zip);
    fn chained[A, B, R](A, B, (bool, bool)) -> R = I::Adapt(Adapter::Chain);
    fn reversed[T, R](T) -> R = I::Adapt(Adapter::Rev);
    fn enumerated[T, R](T, usize) -> R = I::Adapt(Adapter::Enumerate);
    fn taken[T, R](T, usize) -> R = I::Adapt(Adapter::Take);
    fn skipped[T, R](T, usize) -> R = I::Adapt(Adapter::Skip);
    fn stepped[T, R](T, usize, usize) -> R = I::Adapt(Adapter::StepBy);
    fn fused[T, R](T, bool) -> R = I::Adapt(Adapter::Fuse);
    fn flattened[T, R](T, Option<()>, Option<()>) -> R = I::Adapt(Adapter::Flatten);
    fn peeking[T, R](T, Option<()>) -> R = I::Adapt(Adapter::Peekable);
}
