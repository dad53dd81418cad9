//! The syntax tree that the macros make of a function.
//!
//! It is static data that all instantiations of the function share. Whatever depends on types is a
//! [`Site`](crate::types::Site), which a node names by its index.

use crate::message::Shown;

/// An index into [`Instance::sites`](crate::types::Instance::sites).
pub type SiteIndex = u16;
/// A local variable, numbered within its function, closures included.
pub type Local = u16;
/// A line, a column, and a number that no other node of the function has. A macro can put many
/// nodes at one line and column.
pub type At = (u32, u32, u32);
type Node = &'static Expr;

/// The body of a `#[kernel]`, a `#[device]` function or an `op!`.
#[derive(Debug)]
pub struct Function {
    /// For messages.
    pub name: &'static str,
    /// As `file!()` gives it.
    pub file: &'static str,
    /// Where the name stands.
    pub at: At,
    /// `None` marks a function of this library, which inherits them from its caller, and reports
    /// faults at the caller's location.
    pub checks: Option<Checks>,
    /// How it computes with floats.
    pub math: Math,
    /// Whether it is the closure of an `op!` or of a loop.
    pub is_operator: bool,
    /// How many locals there are.
    pub locals: u16,
    /// Parameters and body.
    pub code: Code,
}

/// Which mistakes are faults in a function. Each level has those of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Checks {
    /// Only explicit panics.
    Unchecked,
    /// A bad index, a division by zero, and overflow of a narrow `usize`.
    Release,
    /// Any integer overflow.
    Debug,
}

/// How a function, its closures and all that they call compute with floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Math {
    /// As the caller does. A kernel starts out exact.
    Inherited,
    /// With fused operations and the hardware's approximations.
    Fast,
    /// Rounding each step as it is written, which the library's accurate functions depend on.
    Exact,
}

/// What functions and closures have in common.
#[derive(Debug)]
pub struct Code {
    /// One pattern a parameter.
    pub params: &'static [Pattern],
    /// The body.
    pub body: Node,
    /// Whether the body has a `return` or a `?`.
    pub returns: bool,
}

/// An operator, or a method of a trait of `core` that types can implement for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in `core`")]
#[rustfmt::skip]
pub enum Operator {
    Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr,
    AddAssign, SubAssign, MulAssign, DivAssign, RemAssign,
    BitAndAssign, BitOrAssign, BitXorAssign, ShlAssign, ShrAssign,
    Neg, Not, Index, IndexMut,
    Eq, PartialCmp, Cmp, Clone, Default, From, Next,
    NextBack, Len, IntoIter, Deref, DerefMut, Into, TryFrom, TryInto, AsRef, AsMut, Sum, Product, Hash,
    /// Any other method of a trait that the library knows. The right operand is a type that stands for its name.
    Method,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in `core`")]
#[rustfmt::skip]
pub enum Comparison { Eq, Ne, Lt, Le, Gt, Ge }

/// A literal. Its type comes from a site, or from the value that it is matched against.
#[derive(Clone, Copy, Debug)]
pub enum Literal {
    /// An integer, `bool`, `char` or byte.
    Int(i128),
    /// A float, rounded once to each width.
    Float(f32, f64),
    /// A string.
    Text(&'static str),
}

/// How a `for` loop is unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// Fully if it is short and its length is a constant.
    Auto,
    /// Fully, or it is an error.
    Full,
    /// This many passes of the source in each pass of the loop.
    By(u32),
}

/// An expression. `while`, `if let`, `matches!` and the assertions are written in terms of these.
#[derive(Debug)]
pub enum Expr {
    /// A literal and its type.
    Literal(Literal, SiteIndex),
    /// `true` or `false`.
    Bool(bool),
    /// A string literal.
    Text(&'static str),
    /// A local variable.
    Local(Local),
    /// A constant, a static, a unit variant or a constructor with this name.
    Constant(SiteIndex, &'static str, At),
    /// A function used as a value.
    Function(SiteIndex, At),
    /// `(a, b)`
    Tuple(&'static [Expr]),
    /// `[a, b]`
    Array(&'static [Expr]),
    /// `[a; N]`
    Repeat(Node, SiteIndex, At),
    /// A struct or variant: its type, which variant, the fields as written, and `..base`.
    Construct(SiteIndex, VariantName, &'static [(&'static str, Expr)], Option<Node>, At),
    /// A range: both ends, and whether it is inclusive.
    Range(Option<Node>, Option<Node>, bool),
    /// `a.name`
    /// The site tells whether rustc knows the type of the base.
    Field(Node, &'static str, Option<SiteIndex>),
    /// `a[i]`, with the site of `Index`, which that of `IndexMut` follows.
    Index(Node, Node, SiteIndex, At),
    /// `*a`, with the resulting type.
    Deref(Node, SiteIndex),
    /// `&a`, or `&mut a` if true.
    Borrow(Node, bool),
    /// A value where Rust may coerce it to the given type.
    Coerce(Node, SiteIndex),
    /// `-a`, `!a`
    Unary(Operator, Node, SiteIndex, At),
    /// `a + b` and the like.
    Binary(Operator, Node, Node, SiteIndex, At),
    /// `a < b` and the like.
    Compare(Comparison, Node, Node, SiteIndex, At),
    /// `a && b`
    And(Node, Node),
    /// `a || b`
    Or(Node, Node),
    /// `a as T`
    Cast(Node, SiteIndex, At),
    /// `a = b`
    Assign(Node, Node, At),
    /// `a += b`: the assigning operator, and the plain one.
    Update(Operator, Operator, Node, Node, SiteIndex, At),
    /// `f(a, b)`
    Call(SiteIndex, &'static [Expr], At),
    /// `a.f(b)`
    Method(SiteIndex, Node, &'static [Expr], At),
    /// A call of a closure or of a function value.
    Invoke(Node, &'static [Expr], At),
    /// A closure: its code, the locals that it captures, and whether it is `move`.
    Closure(&'static Code, &'static [Local], bool),
    /// Statements and a final value.
    Block(&'static [Statement], Option<Node>),
    /// `let pattern = value` as a condition.
    Let(&'static Pattern, Node, At),
    /// `if`
    If(Node, Node, Option<Node>, At),
    /// `match`
    Match(Node, &'static [Arm], At),
    /// A labelled block, with its label's number.
    Labelled(u16, Node),
    /// `loop`, with its label's number.
    Loop(u16, Node, At),
    /// `for`: label, pattern, iterable and body. An iterable that is a `Coerce` shows its type.
    For(u16, &'static Pattern, Node, Node, Unroll, At),
    /// `break`
    Break(u16, Option<Node>),
    /// `continue`
    Continue(u16),
    /// `return`
    Return(Option<Node>),
    /// `a?`, with the site of the `From` that may convert its error.
    Try(Node, Option<SiteIndex>, At),
    /// `panic!`
    Panic(Format, At),
    /// `print!`, or `eprint!` if true.
    Print(Format, bool, At),
}

/// Which variant a path names.
#[derive(Clone, Copy, Debug)]
pub struct VariantName {
    /// The last segment of the path.
    pub name: &'static str,
    /// The variant's index, where a `use .. as` may have renamed it.
    pub site: Option<SiteIndex>,
}

/// A format string with its arguments.
#[derive(Debug)]
pub struct Format {
    /// Calls `format!` on the host.
    pub render: fn(&[Shown]) -> String,
    /// In the order that `render` expects.
    pub args: &'static [Expr],
}

/// A statement.
#[derive(Debug)]
pub enum Statement {
    /// `let`: pattern, value and `else` block.
    Let(Pattern, Option<Expr>, Option<Expr>, At),
    /// An expression whose value is dropped.
    Expr(Expr),
}

/// An arm of a `match`.
#[derive(Debug)]
pub struct Arm {
    /// The pattern.
    pub pattern: Pattern,
    /// The guard.
    pub guard: Option<Expr>,
    /// The body.
    pub body: Expr,
}

/// How a pattern binds a name, as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `x`
    Plain,
    /// `mut x`
    Mutable,
    /// `ref x`
    Ref,
    /// `ref mut x`
    RefMut,
}

/// A pattern.
#[derive(Debug)]
pub enum Pattern {
    /// `_`
    Wild,
    /// `..` in a tuple or slice, and the binding that stands before it.
    Rest(Option<&'static Pattern>),
    /// `x` or `x @ pattern`
    Bind(Local, Binding, Option<&'static Pattern>),
    /// A pattern whose value Rust may coerce to the given type: a parameter.
    Typed(&'static Pattern, SiteIndex),
    /// A literal.
    Literal(Literal),
    /// A constant or unit variant.
    Constant(SiteIndex),
    /// A range: both ends, and whether it is inclusive.
    Range(Option<&'static Pattern>, Option<&'static Pattern>, bool),
    /// `&pattern`, with the type of the target.
    Deref(&'static Pattern, SiteIndex),
    /// A tuple, or with a name a tuple struct or variant.
    Tuple(Option<VariantName>, &'static [Pattern]),
    /// A struct or variant with named fields.
    Struct(VariantName, &'static [(&'static str, Pattern)]),
    /// An array or slice.
    Slice(&'static [Pattern]),
    /// `a | b`
    Or(&'static [Pattern]),
}
