//! The operators and calls, as tables from the type of a result to the ways to compute one.

use crate::state::Generator;
use crate::types::Access::{self, Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::keep;

/// What stands for a `$` of a form.
#[derive(Clone)]
pub enum Hole {
    Value(Ty),
    /// A value that the operator or method borrows while the later operands are evaluated.
    Held(Ty),
    Borrow(Access, Ty),
    /// The receiver of a method that takes a reference.
    Receiver(Access, Ty),
    /// A `usize` below this bound.
    Size(usize),
    /// A closure with these parameters and this result.
    Function(Vec<Ty>, Ty),
}

use Hole::{Borrow, Function, Held, Receiver, Size, Value};

/// An expression with holes, which are evaluated in their order.
#[derive(Clone)]
pub struct Form {
    pub template: String,
    pub holes: Vec<Hole>,
}

pub fn form<const N: usize>(template: impl Into<String>, holes: [Hole; N]) -> Form {
    Form { template: template.into(), holes: holes.into() }
}

impl Generator {
    pub fn form_of(&mut self, ty: Ty) -> Form {
        let own = match ty {
            _ if ty.is_integer() => self.integer_forms(ty),
            F32 => self.float_forms(),
            Bool => self.bool_forms(),
            Maybe(inner) => self.option_forms(*inner),
            _ => self.other_forms(ty),
        };
        let forms = if own.is_empty() || (ty != Order && self.one_in(3)) { self.generic_forms(ty) } else { own };
        self.pick(&forms)
    }

    fn generic_forms(&mut self, ty: Ty) -> Vec<Form> {
        let other = self.element_type();
        let mut forms = vec![
            form("t.pass($)", [Value(ty)]),
            form("(*$)", [Borrow(Shared, ty)]),
            form("$.clone()", [Value(ty)]),
            form("Clone::clone($)", [Borrow(Shared, ty)]),
            form(format!("<{ty}>::default()"), []),
            form("std::mem::take($)", [Borrow(Mutable, ty)]),
            form("std::mem::replace($, $)", [Borrow(Mutable, ty), Value(ty)]),
            form("either($, $, $)", [Value(Bool), Value(ty), Value(ty)]),
            form("apply($, $)", [Function(vec![U32], ty), Value(U32)]),
            form("($)()", [Function(vec![], ty)]),
            form("$.unwrap_or($)", [Value(ty.maybe()), Value(ty)]),
            form("$.unwrap_or_default()", [Value(ty.maybe())]),
            form("$.unwrap_or_else($)", [Value(ty.maybe()), Function(vec![], ty)]),
            form("$.map_or($, $)", [Value(other.maybe()), Value(ty), Function(vec![other], ty)]),
            form("(*$.get_or_insert($))", [Receiver(Mutable, ty.maybe()), Value(ty)]),
            form("[$, $][$]", [Value(ty), Value(ty), Size(2)]),
            form("($, $).1", [Value(other), Value(ty)]),
            form("reordered!($, t.tick()).0", [Value(ty)]),
            form("(unsafe { MaybeUninit::new($).assume_init() })", [Value(ty)]),
            form(format!("[#[cfg({})] t.pass($), $][0]", self.pick(&["any()", "not(any())"])), [Value(ty), Value(ty)]),
        ];
        if ty.is_ord() {
            forms.extend([
                form(format!("$.{}($)", self.pick(&["min", "max"])), [Value(ty), Value(ty)]),
                form(self.pick(&["std::cmp::min($, $)", "larger($, $)"]), [Value(ty), Value(ty)]),
            ]);
        }
        forms
    }

    fn integer_forms(&mut self, ty: Ty) -> Vec<Form> {
        let both = || [Value(ty), Value(ty)];
        let other = self.integer_type();
        let source = self.pick(&[F32, F32, Bool, Usize, Usize]);
        let total = self.pick(&["wrapping_add", "wrapping_sub", "wrapping_mul", "saturating_add", "saturating_sub"]);
        let shift = self.pick(&["wrapping_shl", "wrapping_shr", "rotate_left"]);
        // rustc types such a literal by the cast, also through a block.
        let literal = match ty {
            U32 | U64 => "0xFFFF_FFFF",
            I64 => "0x8000_0000",
            _ => "100",
        };
        let mut forms = vec![
            form(format!("$.{total}($)"), both()),
            form(format!("$.{shift}($)"), [Value(ty), Value(U32)]),
            form(format!("($ {} $)", self.pick(&["&", "|", "^"])), both()),
            form(format!("($ {} $)", self.pick(&["+", "+", "+", "*", "-", "/", "%"])), both()),
            form(format!("($ {} 3)", self.pick(&["%", "/", ">>", "<<", "^"])), [Value(ty)]),
            form("($ ^ $)", [Borrow(Shared, ty), Value(ty)]),
            form("(!$)", [Value(ty)]),
            form(format!("($ as {ty})"), [Value(other)]),
            form(format!("($ as {ty})"), [Value(source)]),
            form(format!("({{ t.pass($); {literal} }} as {ty})"), [Value(other)]),
            form(format!("{ty}::from($)"), [Value(Bool)]),
        ];
        let foreign = self.foreign_forms(ty);
        forms.extend([self.pick(&foreign), self.pick(&foreign)]);
        if ty == U32 {
            let any = self.plain_type();
            let measured = self.pick(&[Point, Shape, Maybe(&Shape)]);
            forms.extend([
                form("t.tick()", []),
                form("$.digest()", [Value(any)]),
                form(self.pick(&["$.size()", "$.padded()", "Measure::padded(&$)"]), [Value(measured)]),
                form("$.count_ones()", [Value(other)]),
                form("$.unwrap()", [Value(Maybe(&U32))]),
                form("$[$]", [Value(Grid), Size(2)]),
            ]);
        }
        forms
    }

    /// The integer forms that other people's crates use.
    fn foreign_forms(&mut self, ty: Ty) -> Vec<Form> {
        let both = || [Value(ty), Value(ty)];
        let other = self.integer_type();
        let wide = self.pick(&["u128", "i128"]);
        let operation =
            self.pick(&["wrapping_mul", "wrapping_sub", "saturating_mul", "wrapping_div", "wrapping_rem", "min"]);
        let rare = self.pick(&["midpoint", "wrapping_div_euclid", "saturating_div", "strict_add"]);
        let mut forms = vec![
            form(
                format!("((($ as {wide}) << 40).{operation}($ as {wide}).rotate_right($) as {ty})"),
                [Value(ty), Value(other), Value(U32)],
            ),
            form(format!("(Wrapping($) {} Wrapping($)).0", self.pick(&["+", "*", "^"])), both()),
            form(format!("(Saturating($) {} Saturating($)).0", self.pick(&["+", "-", "*"])), both()),
            form("NonZero::new($).map_or(5, |value| value.get())", [Value(ty)]),
            form(format!("std::ops::{}($, $)", self.pick(&["Add::add", "BitXor::bitxor"])), both()),
            form(format!("$.{rare}($)"), both()),
            form("of_integers($, $)", both()),
        ];
        if ty == U32 {
            let two = || Value(Array(&U32, 2));
            let slice = || Receiver(Shared, Slice(&U32));
            forms.extend([
                form(
                    self.pick(&[
                        "Two($)[0]",
                        "Two($).iter().count().digest()",
                        "Two($).into_iter().sum::<Two>().0.digest()",
                    ]),
                    [two()],
                ),
                form("({ let mut two = Two($); two.swap(0, 1); two[0] })", [two()]),
                form("second($).unwrap_or_else(|error| error + 1)", [Value(U32)]),
                form("hashed(&($, $))", [Value(other), Value(Maybe(&U8))]),
                form("(unsafe { std::mem::transmute::<[u8; 4], u32>($) })", [Value(Array(&U8, 4))]),
                form("$.split_first_chunk::<2>().digest()", [slice()]),
                form("$.rchunks($ + 1).last().digest()", [slice(), Size(3)]),
                form("$.split(|item| item % 3 == 0).nth($).digest()", [slice(), Size(2)]),
            ]);
        }
        forms
    }

    /// Leaves out what the manual lets a device compute differently, and what would show the sign of a zero or NaN.
    fn float_forms(&mut self) -> Vec<Form> {
        let both = || [Value(F32), Value(F32)];
        vec![
            form(format!("($ {} $)", self.pick(&["+", "-"])), both()),
            form(format!("($ {} $)", self.pick(&["*", "*", "%"])), both()),
            form(self.pick(&["(-$)", "($ / 4.0)"]), [Value(F32)]),
            form(format!("$.{}($)", self.pick(&["min", "max"])), both()),
            form(format!("$.{}()", self.pick(&["abs", "floor", "ceil", "round", "trunc", "fract"])), [Value(F32)]),
            form("of_floats($, $)", both()),
            form("$.mul_add($, $)", [Value(F32), Value(F32), Value(F32)]),
            form("($ as f32)", [Value(self.integer_type())]),
            form("f32::from($)", [Value(self.pick(&[U8, I8, U16, Bool]))]),
        ]
    }

    fn bool_forms(&mut self) -> Vec<Form> {
        let operator = self.pick(&["==", "!=", "<", "<=", ">", ">="]);
        let method = self.pick(&["eq", "ne", "lt", "ge"]);
        let known = self.type_in_scope(Shared);
        let any = self.plain_type();
        let element = self.element_type();
        let compare = |left: Ty, right| {
            let left = if left.is_primitive() { Value(left) } else { Held(left) };
            form(format!("($ {operator} $)"), [left, Value(right)])
        };
        let (left, right) = self.pick(&[(Id, U32), (Id, Id), (any, any), (Slice(&U32), Slice(&U32))]);
        vec![
            compare(known, known),
            compare(known, known),
            compare(U32, U32),
            compare(any, any),
            compare(Id, U32),
            form("($ % 2 == 0)", [Value(U32)]),
            form("($ % 3 > 0)", [Value(U32)]),
            form(format!("($ {operator} $)"), [Borrow(Shared, left), Borrow(Shared, right)]),
            form(format!("$.{method}($)"), [Held(any), Borrow(Shared, any)]),
            form(format!("($ {} $)", self.pick(&["&&", "||", "&&", "||", "&", "^"])), [Value(Bool), Value(Bool)]),
            form(self.pick(&["$.is_some()", "$.is_none()"]), [Value(element.maybe())]),
            form("$.is_some_and($)", [Value(element.maybe()), Function(vec![element], Bool)]),
            form("$.contains($)", [Receiver(Shared, element.slice()), Borrow(Shared, element)]),
            form(self.pick(&["$.is_lt()", "$.is_ge()", "$.is_eq()"]), [Value(Order)]),
            form(format!("({:?} {operator} {:?})", self.pick(&["a", "ab", "b"]), self.pick(&["a", "ab", "b"])), []),
        ]
    }

    fn option_forms(&mut self, inner: Ty) -> Vec<Form> {
        let ty = inner.maybe();
        let other = self.element_type();
        let mut forms = vec![
            form("$.then_some($)", [Value(Bool), Value(inner)]),
            form("$.then_some($)", [Value(Bool), Value(inner)]),
            form("$.then($)", [Value(Bool), Function(vec![], inner)]),
            form("$.map($)", [Value(other.maybe()), Function(vec![other], inner)]),
            form("$.and_then($)", [Value(other.maybe()), Function(vec![other], ty)]),
            form("$.filter($)", [Value(ty), Function(vec![inner.borrowed(Shared)], Bool)]),
            form(format!("$.{}($)", self.pick(&["or", "xor", "and"])), [Value(ty), Value(ty)]),
            form("$.or_else($)", [Value(ty), Function(vec![], ty)]),
            form("$.ok_or($).map($).ok()", [Value(other.maybe()), Value(U8), Function(vec![other], inner)]),
            form("$.take()", [Receiver(Mutable, ty)]),
            form("$.replace($)", [Receiver(Mutable, ty), Value(inner)]),
            form(self.pick(&["$.get($).copied()", "$.get($).cloned()"]), [Receiver(Shared, inner.slice()), Size(4)]),
        ];
        if inner.is_integer() {
            let method = self.pick(&["checked_add", "checked_sub", "checked_mul", "checked_div", "checked_rem"]);
            forms.push(form(format!("$.{method}($)"), [Value(inner), Value(inner)]));
            forms.push(form(format!("{inner}::try_from($).ok()"), [Value(self.integer_type())]));
        }
        forms
    }

    fn other_forms(&mut self, ty: Ty) -> Vec<Form> {
        let element = self.element_type();
        let ordered = if element.is_ord() { element } else { Point };
        match ty {
            Usize => vec![
                form("$.len()", [Receiver(Shared, element.slice())]),
                form("($ as usize & !$)", [Value(U8), Value(Id)]),
                form("$.unwrap_or(9)", [Value(Maybe(&Usize))]),
            ],
            Order => vec![
                form("$.cmp($)", [Held(ordered), Borrow(Shared, ordered)]),
                form("$.partial_cmp($).unwrap_or(Ordering::Less)", [Held(element), Borrow(Shared, element)]),
                form("$.reverse().then_with($)", [Value(Order), Function(vec![], Order)]),
            ],
            Point => vec![
                form("($ + $)", [Value(Point), Value(self.pick(&[Point, U32]))]),
                form("($ + $)", [Value(Point), Borrow(Shared, Point)]),
                form("($ + $)", [Borrow(Shared, Point), Borrow(Shared, Point)]),
                form("($ * $)", [Value(U32), Value(Point)]),
                form(self.pick(&["(-$)", "(-&$)"]), [Value(Point)]),
                form("total($)", [Value(Array(&Point, 2))]),
                form(self.pick(&["Point::Diagonal($)", "Point::X($)"]), [Value(U32)]),
                form("Point::from($)", [Value(self.pick(&[U32, Pair(&U32, &I32), Array(&U32, 2)]))]),
                form("(Point { y: $, x: $ })", [Value(I32), Value(U32)]),
                form("(Point { y: $, ..$ })", [Value(I32), Value(Point)]),
            ],
            Shape => vec![
                form("Shape::Circle($)", [Value(U32)]),
                form("$.map_or(Shape::UNIT, Shape::Dot)", [Value(Maybe(&U32))]),
            ],
            Array(&inner, len) => vec![
                form(format!("[$; {len}]"), [Value(inner)]),
                form("$.map($)", [Value(Array(keep(element), len)), Function(vec![element], inner)]),
                form(format!("std::array::from_fn::<_, {len}, _>($)"), [Function(vec![Usize], inner)]),
            ],
            _ => Vec::new(),
        }
    }

    /// A call that is made for what it writes.
    pub fn effect_form(&mut self) -> Form {
        let ty = self.type_in_scope(Mutable);
        let element = self.pick(&[U32, U32, Odd]);
        let slice = || Receiver(Mutable, element.slice());
        let forms = [
            form("std::mem::swap($, $)", [Borrow(Mutable, ty), Borrow(Mutable, ty)]),
            form("$.fill($)", [slice(), Value(element)]),
            form("$.swap($, $)", [slice(), Size(2), Size(2)]),
            form(self.pick(&["$.reverse()", "$.sort()", "$.rotate_left(1)", "$.rotate_right(1)"]), [slice()]),
            form("$.sort_by_key(|item| item.digest() % 3)", [slice()]),
            form("$[..2].copy_from_slice(&$)", [slice(), Value(Array(keep(element), 2))]),
            form("add_at(t, $, $)", [Borrow(Mutable, Slice(&U32)), Value(U32)]),
            form("add_at(t, $, $)", [Borrow(Mutable, Slice(&Point)), Value(Point)]),
            form("$.shift($)", [Receiver(Mutable, Point), Value(U32)]),
        ];
        self.pick(&forms)
    }
}
