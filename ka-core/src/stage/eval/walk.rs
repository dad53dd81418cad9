//! Looks through syntax without running it.

use crate::syntax::{Binding, Expr, Local, Pattern, Statement};

type Node = &'static Expr;

/// The expressions directly inside one. The body of a closure is other code, and is left out.
pub fn children(expr: Node) -> Vec<Node> {
    match *expr {
        Expr::Literal(..)
        | Expr::Bool(_)
        | Expr::Text(_)
        | Expr::Local(_)
        | Expr::Constant(..)
        | Expr::Function(..)
        | Expr::Closure(..)
        | Expr::Continue(_) => Vec::new(),
        Expr::Repeat(inner, ..)
        | Expr::Field(inner, ..)
        | Expr::Deref(inner, _)
        | Expr::Borrow(inner, _)
        | Expr::Coerce(inner, _)
        | Expr::Unary(_, inner, ..)
        | Expr::Cast(inner, ..)
        | Expr::Let(_, inner, _)
        | Expr::Labelled(_, inner)
        | Expr::Loop(_, inner, _)
        | Expr::Try(inner, ..) => vec![inner],
        Expr::Index(a, b, ..)
        | Expr::Binary(_, a, b, ..)
        | Expr::Compare(_, a, b, ..)
        | Expr::And(a, b)
        | Expr::Or(a, b)
        | Expr::Assign(a, b, _)
        | Expr::Update(_, _, a, b, ..)
        | Expr::For(_, _, a, b, ..) => vec![a, b],
        Expr::Tuple(items) | Expr::Array(items) | Expr::Call(_, items, _) => items.iter().collect(),
        Expr::Method(_, first, args, _) | Expr::Invoke(first, args, _) => [first].into_iter().chain(args).collect(),
        Expr::Construct(_, _, fields, base, _) => fields.iter().map(|(_, value)| value).chain(base).collect(),
        Expr::Range(start, end, _) => start.into_iter().chain(end).collect(),
        Expr::Break(_, value) | Expr::Return(value) => Vec::from_iter(value),
        Expr::If(condition, then, otherwise, _) => [condition, then].into_iter().chain(otherwise).collect(),
        Expr::Match(scrutinee, arms, _) => {
            [scrutinee].into_iter().chain(arms.iter().flat_map(|arm| arm.guard.iter().chain([&arm.body]))).collect()
        }
        Expr::Block(statements, tail) => {
            let parts = statements.iter().flat_map(|statement| match statement {
                Statement::Let(_, value, otherwise, _) => [value.as_ref(), otherwise.as_ref()],
                Statement::Expr(expr) => [Some(expr), None],
            });
            parts.flatten().chain(tail).collect()
        }
        Expr::Panic(ref format, _) | Expr::Print(ref format, ..) => format.args.iter().collect(),
    }
}

/// A variable, or a chain of fields that starts at one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldPath {
    pub local: Local,
    pub fields: Vec<&'static str>,
}

impl FieldPath {
    pub fn of(expr: &Expr) -> Option<Self> {
        match *expr {
            Expr::Local(local) => Some(Self { local, fields: Vec::new() }),
            Expr::Field(base, name, _) => {
                let mut path = Self::of(base)?;
                path.fields.push(name);
                Some(path)
            }
            _ => None,
        }
    }
}

/// The patterns directly inside one, the ends of a range aside.
pub fn subpatterns(pattern: &'static Pattern) -> impl Iterator<Item = &'static Pattern> {
    let items = match *pattern {
        Pattern::Rest(Some(inner))
        | Pattern::Bind(_, _, Some(inner))
        | Pattern::Typed(inner, _)
        | Pattern::Deref(inner, _) => std::slice::from_ref(inner),
        Pattern::Tuple(_, items) | Pattern::Slice(items) | Pattern::Or(items) => items,
        _ => &[],
    };
    let fields = if let Pattern::Struct(_, fields) = *pattern { fields } else { &[] };
    items.iter().chain(fields.iter().map(|(_, field)| field))
}

/// Whether a pattern declares a variable.
pub fn binds(pattern: &'static Pattern) -> bool {
    matches!(pattern, Pattern::Bind(..)) || subpatterns(pattern).any(binds)
}

/// Whether a pattern has a `ref mut`, which makes its scrutinee a mutable place.
pub fn borrows_mutably(pattern: &'static Pattern) -> bool {
    matches!(pattern, Pattern::Bind(_, Binding::RefMut, _)) || subpatterns(pattern).any(borrows_mutably)
}

/// Whether a pattern has an or-pattern in it.
pub fn has_choice(pattern: &'static Pattern) -> bool {
    matches!(pattern, Pattern::Or(_)) || subpatterns(pattern).any(has_choice)
}
