//! The types of generated programs, and how their values are built and taken apart.

use std::fmt;

/// Whether a borrow or a use may write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Shared,
    Mutable,
}

impl Access {
    /// The operator that makes such a borrow.
    pub fn operator(self) -> &'static str {
        match self {
            Access::Shared => "&",
            Access::Mutable => "&mut ",
        }
    }
}

/// What an iterator yields, and which methods it has beside those of `Iterator`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stream {
    pub item: Ty,
    pub is_double_ended: bool,
    pub has_exact_size: bool,
    /// Only a variable's iterator is ever marked so.
    pub can_peek: bool,
}

/// A type. `Point` to `State` are defined in `src/items`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ty {
    U8,
    I8,
    U16,
    U32,
    I32,
    U64,
    I64,
    /// It has no arithmetic here, since a device may fault where that passes 32 bits.
    Usize,
    F32,
    Bool,
    Order,
    Point,
    Shape,
    Id,
    Odd,
    Grid,
    State,
    Maybe(&'static Ty),
    Pair(&'static Ty, &'static Ty),
    Array(&'static Ty, usize),
    Slice(&'static Ty),
    Ref(Access, &'static Ty),
    /// A closure from one `u32` to this type.
    Closure(&'static Ty),
    Iter(&'static Stream),
}

use Ty::*;

pub const INTEGERS: [Ty; 7] = [U8, I8, U16, U32, I32, U64, I64];

/// One way to build a value or to match it. Each `$` of the template stands for a field.
pub struct Constructor {
    pub template: String,
    pub fields: Vec<Ty>,
}

/// Keeps a value until the generator ends, so that [`Ty`] can be `Copy`.
pub fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

impl Ty {
    pub fn maybe(self) -> Ty {
        Maybe(keep(self))
    }

    pub fn slice(self) -> Ty {
        Slice(keep(self))
    }

    pub fn borrowed(self, access: Access) -> Ty {
        Ref(access, keep(self))
    }

    pub fn is_integer(self) -> bool {
        INTEGERS.contains(&self)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I32 | I64)
    }

    /// Whether its operators are built in, so that they borrow no operand.
    pub fn is_primitive(self) -> bool {
        self.is_integer() || matches!(self, Usize | F32 | Bool)
    }

    /// Whether `test` holds for this type and all that it is written with.
    fn is_all(self, test: fn(Ty) -> bool) -> bool {
        test(self)
            && match self {
                Maybe(inner) | Array(inner, _) | Slice(inner) | Ref(_, inner) => inner.is_all(test),
                Pair(first, second) => first.is_all(test) && second.is_all(test),
                _ => true,
            }
    }

    /// Whether it borrows nothing. Such a type is `Copy`, `Default` and `PartialOrd`, and any expression can have it.
    pub fn is_plain(self) -> bool {
        self.is_all(|ty| !matches!(ty, State | Slice(_) | Ref(..) | Closure(_) | Iter(_)))
    }

    pub fn is_copy(self) -> bool {
        self.is_all(|ty| !matches!(ty, Ref(Access::Mutable, _) | Closure(_) | Iter(_)))
    }

    pub fn is_ord(self) -> bool {
        self.is_all(|ty| ty != F32)
    }

    pub fn fields(self) -> Vec<(&'static str, Ty)> {
        match self {
            Point => vec![("x", U32), ("y", I32)],
            Id | Odd => vec![("0", U32)],
            Pair(first, second) => vec![("0", *first), ("1", *second)],
            State => vec![
                ("count", U32),
                ("byte", U8),
                ("wide", U64),
                ("real", F32),
                ("point", Point),
                ("shape", Shape),
                ("id", Id),
                ("grid", Grid),
                ("maybe", Maybe(&U32)),
                ("bins", Array(&U32, 4)),
                ("odds", Array(&Odd, 2)),
                ("rows", Array(&Array(&U32, 2), 2)),
            ],
            _ => Vec::new(),
        }
    }

    pub fn constructors(self) -> Vec<Constructor> {
        let of = |template: &str, fields: &[Ty]| Constructor { template: template.into(), fields: fields.into() };
        match self {
            Bool => vec![of("false", &[]), of("true", &[])],
            Order => vec![of("Ordering::Less", &[]), of("Ordering::Equal", &[]), of("Ordering::Greater", &[])],
            Point => vec![of("(Point { x: $, y: $ })", &[U32, I32])],
            Id => vec![of("Id($)", &[U32])],
            Odd => vec![of("Odd($)", &[U32])],
            Grid => vec![of("Grid($, $)", &[Array(&U32, 2), U8])],
            Shape => vec![
                of("Shape::Empty", &[]),
                of("Shape::Dot($)", &[U32]),
                of("Shape::Line($, $)", &[U32, U32]),
                of("(Shape::Square { side: $, corner: $ })", &[U8, Point]),
            ],
            Maybe(inner) => vec![of("None", &[]), of("Some($)", &[*inner])],
            Pair(first, second) => vec![of("($, $)", &[*first, *second])],
            Array(element, len) => vec![of(&format!("[{}]", vec!["$"; len].join(", ")), &vec![*element; len])],
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            U8 | I8 | U16 | U32 | I32 | U64 | I64 | Usize | F32 | Bool => {
                f.write_str(&format!("{self:?}").to_lowercase())
            }
            Point | Shape | Id | Odd | Grid | State => write!(f, "{self:?}"),
            Order => f.write_str("Ordering"),
            Maybe(inner) => write!(f, "Option<{inner}>"),
            Pair(first, second) => write!(f, "({first}, {second})"),
            Array(element, len) => write!(f, "[{element}; {len}]"),
            Slice(element) => write!(f, "[{element}]"),
            Ref(access, inner) => write!(f, "{}{inner}", access.operator()),
            Closure(_) | Iter(_) => f.write_str("_"),
        }
    }
}

/// Replaces each `$` of a template with the next part.
pub fn substitute(template: &str, parts: &[String]) -> String {
    assert_eq!(template.matches('$').count(), parts.len(), "the holes of `{template}`");
    let parts = parts.iter().map(String::as_str).chain([""]);
    template.split('$').zip(parts).flat_map(|(text, part)| [text, part]).collect()
}
