//! The host's variables and fields that an `op!` or a loop body uses.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, Ident, Member};

use crate::generated::hidden;
use crate::name::Name;
use crate::syntax::bare_expr;

/// How a capture is used. Each kind allows what those before it do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// A variable, or a chain of fields that starts at one.
pub struct FieldPath<'e> {
    pub root: &'e Ident,
    members: Vec<&'e Member>,
}

impl<'e> FieldPath<'e> {
    pub fn of(expr: &'e Expr) -> Option<Self> {
        match bare_expr(expr) {
            Expr::Path(path) if path.qself.is_none() => {
                Some(Self { root: path.path.get_ident()?, members: Vec::new() })
            }
            Expr::Field(field) => {
                let mut path = Self::of(&field.base)?;
                path.members.push(&field.member);
                Some(path)
            }
            _ => None,
        }
    }
}

/// A variable or field of the host.
pub struct Capture {
    /// The place on the host, as it is first written.
    pub place: TokenStream,
    /// The variable that stands for it.
    pub name: Ident,
    pub local: u16,
    pub access: Access,
    root: Name,
    members: Vec<Member>,
    /// The addresses of the expressions that mean it, if `name` is not how they are written.
    uses: Vec<*const Expr>,
}

impl Capture {
    /// Whether `name` must replace this expression of the original.
    pub fn replaces(&self, expr: &Expr) -> bool {
        self.uses.contains(&std::ptr::from_ref(expr))
    }
}

#[derive(Default)]
pub struct Captures(Vec<Capture>);

impl Captures {
    fn position(&self, path: &FieldPath<'_>) -> Option<usize> {
        let root = Name::of(path.root);
        self.0
            .iter()
            .position(|capture| capture.root == root && capture.members.iter().eq(path.members.iter().copied()))
    }

    /// The capture for `expr`, which is `path`. A new one gets the number `local`.
    pub fn add(&mut self, expr: &Expr, path: &FieldPath<'_>, local: u16) -> &Capture {
        let keeps_name = path.members.is_empty() && path.root != "self";
        let position = self.position(path).unwrap_or(self.0.len());
        if position == self.0.len() {
            self.0.push(Capture {
                place: expr.to_token_stream(),
                name: if keeps_name { path.root.clone() } else { hidden("capture", position) },
                local,
                access: Access::Read,
                root: Name::of(path.root),
                members: path.members.iter().copied().cloned().collect(),
                uses: Vec::new(),
            });
        }
        let capture = &mut self.0[position];
        if !keeps_name {
            capture.uses.push(std::ptr::from_ref(expr));
        }
        capture
    }

    /// Notes a use of `path`, if that is captured.
    pub fn require(&mut self, path: &FieldPath<'_>, access: Access) {
        if let Some(position) = self.position(path) {
            let capture = &mut self.0[position];
            capture.access = capture.access.max(access);
        }
    }

    pub fn into_vec(self) -> Vec<Capture> {
        self.0
    }
}
