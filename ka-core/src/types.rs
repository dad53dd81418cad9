//! Rust types as a device sees them, and their layout in its memory.

use std::any::TypeId;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::tree::{Callee, Operator};

macro_rules! primitives {
    ($($variant:ident $rust:ident $bytes:literal,)*) => {
        /// A primitive Rust type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Prim {
            $(#[doc = stringify!($rust)] $variant,)*
        }

        impl Prim {
            /// The primitive with this identity, if it is one.
            pub fn of(id: TypeId) -> Option<Self> {
                [$((TypeId::of::<$rust>(), Self::$variant)),*].iter().find(|p| p.0 == id).map(|p| p.1)
            }

            /// The identity of the Rust type.
            pub fn id(self) -> TypeId {
                match self { $(Self::$variant => TypeId::of::<$rust>(),)* }
            }

            /// The size in device memory.
            pub fn bytes(self) -> u32 {
                match self { $(Self::$variant => $bytes,)* }
            }
        }
    };
}

primitives! {
    Bool bool 1, Char char 4, F32 f32 4, F64 f64 8,
    U8 u8 1, U16 u16 2, U32 u32 4, U64 u64 8, Usize usize 8,
    I8 i8 1, I16 i16 2, I32 i32 4, I64 i64 8, Isize isize 8,
}

impl Prim {
    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::Isize)
    }

    /// Whether this is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is `usize` or `isize`, whose width in a kernel varies.
    pub fn is_size(self) -> bool {
        matches!(self, Self::Usize | Self::Isize)
    }
}

/// A struct or an enum: what is known of it without knowing the types of its fields.
#[derive(Debug)]
pub struct Adt {
    /// The name without a path or generic arguments.
    pub name: &'static str,
    /// A struct has one variant and no tag.
    pub is_enum: bool,
    /// In the order of declaration.
    pub variants: &'static [Variant],
    /// The operators that are derived, and so follow from the fields.
    pub derived: &'static [Operator],
    /// The operators that are written by hand, for code that is generic over this type.
    pub overloads: fn() -> Vec<Overload>,
}

/// One variant of an [`Adt`].
#[derive(Debug)]
pub struct Variant {
    /// As declared.
    pub name: &'static str,
    /// Names, or positions written out.
    pub fields: &'static [&'static str],
    /// What a cast to an integer gives. Derived comparisons order variants by it.
    pub discriminant: i128,
}

/// An implementation of an operator for one pair of operand types.
#[derive(Clone, Copy, Debug)]
pub struct Overload {
    /// Which [`Operator`], as a number, since const generics cannot be enums.
    pub operator: u8,
    /// The left and right operand types.
    pub operands: [TypeId; 2],
    /// The implementation.
    pub callee: Callee,
}

/// An [`Adt`] with the identity of one instantiation of it.
#[derive(Clone, Copy, Debug)]
pub struct Nominal {
    /// The declaration.
    pub adt: &'static Adt,
    /// Unknown for values that the compiler makes itself.
    pub id: Option<TypeId>,
}

/// A type that can be stored in device memory. Types live as long as the process.
pub type Type = &'static Layout;

/// The shape of a [`Type`] in memory.
#[derive(Debug)]
pub struct Layout {
    /// The parts.
    pub kind: Kind,
    /// A multiple of `align`.
    pub size: u32,
    /// The size of the largest scalar inside.
    pub align: u32,
    /// Whether an enum is anywhere inside. The rest is "plain data".
    pub tagged: bool,
    /// Whether a `usize` or `isize` is anywhere inside.
    pub has_size: bool,
    /// Whether the host has the same layout, with no padding and no invalid bit pattern.
    pub pod: bool,
}

/// The parts of a [`Layout`].
#[derive(Debug)]
pub enum Kind {
    /// A primitive.
    Scalar(Prim),
    /// An element type and a length.
    Array(Type, usize),
    /// A struct, or a tuple if it has no name.
    Record(Option<Nominal>, Vec<Field>),
    /// The variant's index comes first, in `tag` bytes. The payloads overlap.
    Enum {
        /// The declaration.
        nominal: Nominal,
        /// The size of the tag: 1, 2 or 4.
        tag: u32,
        /// The fields of each variant.
        variants: Vec<Vec<Field>>,
    },
}

/// A field of a struct, tuple or variant.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// In bytes from the start of the whole value.
    pub offset: u32,
    /// The field's type.
    pub ty: Type,
}

/// Where the host keeps the fields of a struct or tuple.
pub struct HostLayout<'a> {
    /// The size of the whole.
    pub size: usize,
    /// One offset a field.
    pub offsets: &'a [usize],
}

impl Layout {
    /// A primitive.
    pub fn scalar(prim: Prim) -> Self {
        let host_differs = prim.is_size() && size_of::<usize>() != 8;
        Self {
            kind: Kind::Scalar(prim),
            size: prim.bytes(),
            align: prim.bytes(),
            tagged: false,
            has_size: prim.is_size(),
            pod: !matches!(prim, Prim::Bool | Prim::Char) && !host_differs,
        }
    }

    /// An array. A size past `u32::MAX` saturates, and is refused where the type is used.
    pub fn array(element: Type, len: usize) -> Self {
        let size = u32::try_from((element.size as usize).saturating_mul(len)).unwrap_or(u32::MAX);
        Self { kind: Kind::Array(element, len), size, ..*element }
    }

    /// A struct or tuple. It keeps the host's layout where that lets it move by `memcpy`.
    pub fn record(nominal: Option<Nominal>, types: &[Type], host: Option<HostLayout<'_>>) -> Self {
        let (mut fields, end) = pack(types, 0);
        let mut layout = Self::around(types, end, 1);
        if let Some(host) = host {
            let aligned = |(ty, offset): (&Type, &usize)| offset.is_multiple_of(ty.align as usize);
            layout.pod = types.iter().all(|ty| ty.pod)
                && host.size == types.iter().map(|ty| ty.size as usize).sum::<usize>()
                && host.size == layout.size as usize
                && types.iter().zip(host.offsets).all(aligned);
            if layout.pod {
                fields.iter_mut().zip(host.offsets).for_each(|(field, &at)| field.offset = at as u32);
            }
        }
        Self { kind: Kind::Record(nominal, fields), ..layout }
    }

    /// An enum. All zero bytes are its first variant.
    pub fn tagged(nominal: Nominal, payloads: &[&[Type]]) -> Self {
        let all = payloads.concat();
        // A wider tag costs nothing where alignment would pad it, and spares sub-word accesses.
        let needed = if payloads.len() <= 256 { 1 } else { 4 };
        let tag = all.iter().map(|ty| ty.align.min(4)).fold(needed, u32::max);
        let (variants, ends): (Vec<_>, Vec<_>) = payloads.iter().map(|types| pack(types, tag)).unzip();
        let layout = Self::around(&all, ends.into_iter().fold(tag, u32::max), tag);
        Self { kind: Kind::Enum { nominal, tag, variants }, tagged: true, ..layout }
    }

    fn around(parts: &[Type], end: u32, align: u32) -> Self {
        let align = parts.iter().map(|ty| ty.align).fold(align, u32::max);
        Self {
            kind: Kind::Record(None, Vec::new()),
            size: end.checked_next_multiple_of(align).unwrap_or(u32::MAX),
            align,
            tagged: parts.iter().any(|ty| ty.tagged),
            has_size: parts.iter().any(|ty| ty.has_size),
            pod: false,
        }
    }

    /// The fields of a record, or of one variant of an enum.
    pub fn fields(&self, variant: usize) -> &[Field] {
        match &self.kind {
            Kind::Record(_, fields) => fields,
            Kind::Enum { variants, .. } => &variants[variant],
            Kind::Scalar(_) | Kind::Array(..) => &[],
        }
    }

    /// An element of an array, as if it were a field.
    pub fn element(&'static self, index: usize) -> Field {
        let ty = if let Kind::Array(element, _) = self.kind { element } else { self };
        Field { offset: index as u32 * ty.size, ty }
    }

    /// The variant that encoded bytes hold. Any tag names some variant.
    pub fn read_tag(&self, bytes: &[u8]) -> usize {
        let Kind::Enum { tag, variants, .. } = &self.kind else { return 0 };
        (read_bits(&bytes[..*tag as usize]) as usize).min(variants.len().saturating_sub(1))
    }

    /// Writes the tag of a variant.
    pub fn write_tag(&self, variant: usize, bytes: &mut [u8]) {
        if let Kind::Enum { tag, .. } = self.kind {
            bytes[..tag as usize].copy_from_slice(&variant.to_le_bytes()[..tag as usize]);
        }
    }

    /// The greatest magnitude of any `usize` or `isize` in an encoded value. An `isize` that needs
    /// over 32 bits counts as at least 2³².
    pub fn largest_size(&self, bytes: &[u8]) -> u64 {
        let part = |ty: Type, offset: usize| ty.largest_size(&bytes[offset..]);
        match self.kind {
            _ if !self.has_size => None,
            Kind::Scalar(Prim::Isize) => {
                let value = read_bits(&bytes[..8]) as i64;
                Some(value.unsigned_abs().max(if i32::try_from(value).is_ok() { 0 } else { 1 << 32 }))
            }
            Kind::Scalar(_) => Some(read_bits(&bytes[..8])),
            Kind::Array(element, len) => (0..len).map(|i| part(element, i * element.size as usize)).max(),
            _ => self.fields(self.read_tag(bytes)).iter().map(|f| part(f.ty, f.offset as usize)).max(),
        }
        .unwrap_or(0)
    }
}

/// Lays fields out after `start` bytes, most aligned first unless a tag leaves a gap to fill.
fn pack(types: &[Type], start: u32) -> (Vec<Field>, u32) {
    let mut order: Vec<usize> = (0..types.len()).collect();
    order.sort_by_key(|&i| if start == 0 { u32::MAX - types[i].align } else { types[i].align });
    let mut fields: Vec<Field> = types.iter().map(|&ty| Field { offset: 0, ty }).collect();
    let mut end = start;
    for i in order {
        fields[i].offset = end.checked_next_multiple_of(types[i].align).unwrap_or(u32::MAX);
        end = fields[i].offset.saturating_add(types[i].size);
    }
    (fields, end)
}

/// Up to eight little-endian bytes as a number.
pub fn read_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A Rust type with its layout and a way to encode its values.
#[derive(Clone, Copy, Debug)]
pub struct Registered {
    /// The layout.
    pub ty: Type,
    /// Encodes into zeroed bytes. The pointer must be to a valid value of the registered type.
    pub encode: unsafe fn(*const (), &mut [u8]),
}

static REGISTRY: RwLock<FxHashMap<TypeId, Registered>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// The entry of a type, if it has been registered.
pub fn registered(id: TypeId) -> Option<Registered> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied()
}

/// The layout of a type, computed on first use. Generic code that has no bound to reach a layout
/// through finds it here, by identity.
pub fn register(id: TypeId, layout: fn() -> Layout, encode: unsafe fn(*const (), &mut [u8])) -> Type {
    if let Some(known) = registered(id) {
        return known.ty;
    }
    let layout = layout();
    let mut registry = REGISTRY.write().unwrap_or_else(PoisonError::into_inner);
    registry.entry(id).or_insert_with(|| Registered { ty: Box::leak(Box::new(layout)), encode }).ty
}

/// The layout of a type that has no Rust identity at hand. Equal layouts share one allocation.
pub fn intern(layout: Layout) -> Type {
    static INTERNED: RwLock<FxHashMap<String, Type>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));
    let mut interned = INTERNED.write().unwrap_or_else(PoisonError::into_inner);
    interned.entry(format!("{layout:?}")).or_insert_with(|| Box::leak(Box::new(layout)))
}

macro_rules! core_adts {
    ($($constant:ident = $name:literal, $is_enum:literal, [$($variant:literal $fields:tt $discriminant:literal),*];)*) => {$(
        #[doc = concat!("`core`'s `", $name, "`.")]
        pub static $constant: Adt = Adt {
            name: $name,
            is_enum: $is_enum,
            variants: &[$(Variant { name: $variant, fields: &$fields, discriminant: $discriminant }),*],
            derived: &[Operator::Eq, Operator::PartialCmp, Operator::Cmp, Operator::Clone],
            overloads: Vec::new,
        };
    )*};
}

core_adts! {
    OPTION = "Option", true, ["None" [] 0, "Some" ["0"] 1];
    RESULT = "Result", true, ["Ok" ["0"] 0, "Err" ["0"] 1];
    ORDERING = "Ordering", true, ["Less" [] -1, "Equal" [] 0, "Greater" [] 1];
    MEMORY_ORDERING = "Ordering", true, ["Relaxed" [] 0, "Release" [] 1, "Acquire" [] 2, "AcqRel" [] 3, "SeqCst" [] 4];
    REVERSE = "Reverse", false, ["Reverse" ["0"] 0];
    RANGE = "Range", false, ["Range" ["start", "end"] 0];
    RANGE_INCLUSIVE = "RangeInclusive", false, ["RangeInclusive" ["start", "end", "exhausted"] 0];
    RANGE_FROM = "RangeFrom", false, ["RangeFrom" ["start"] 0];
    RANGE_TO = "RangeTo", false, ["RangeTo" ["end"] 0];
    RANGE_TO_INCLUSIVE = "RangeToInclusive", false, ["RangeToInclusive" ["end"] 0];
    RANGE_FULL = "RangeFull", false, ["RangeFull" [] 0];
}

impl Adt {
    /// This declaration, with no particular generic arguments.
    pub fn nominal(&'static self) -> Nominal {
        Nominal { adt: self, id: None }
    }
}

impl Nominal {
    /// Whether this is an instantiation of one of the `static` declarations above.
    pub fn is(self, adt: &'static Adt) -> bool {
        std::ptr::eq(self.adt, adt)
    }
}
