//! Which variable a name means, and what closures capture.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Expr, Ident};

use super::{Lowered, Lowering};
use crate::names::{hidden, is_capitalized};

/// How an `op!` or a loop body uses something that it captures.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// A variable or field of the host that an `op!` uses.
pub struct Capture {
    /// The place on the host.
    pub place: TokenStream,
    /// The variable that stands for it.
    pub name: Ident,
    pub local: u16,
    pub access: Access,
    /// The expressions to replace by `name`, if it is not their own.
    pub uses: Vec<*const Expr>,
    key: (String, String),
}

struct Variable {
    name: String,
    hygiene: String,
    local: u16,
}

#[derive(Default)]
pub struct Scope {
    variables: Vec<Variable>,
    count: u16,
    /// For each open closure: its first own local, and the outer ones that it uses.
    closures: Vec<(u16, Vec<u16>)>,
    /// `Some` in an `op!`, where free variables are the host's.
    captures: Option<Vec<Capture>>,
    /// The parameters that must not be written.
    constants: Vec<u16>,
    /// How many macro calls enclose this point. Their tokens cannot be rewritten.
    pub macro_depth: usize,
}

/// The expansion that an identifier comes from. `macro_rules` keeps equal names from different
/// ones apart, and a span's debug text is the only stable way to see which it is.
fn hygiene(ident: &Ident) -> String {
    format!("{:?}", ident.span()).split(' ').next().unwrap_or_default().into()
}

/// `self` cannot be rebound, so the shadow renames it.
pub fn shadow_name(ident: &Ident) -> Ident {
    if ident == "self" { hidden("self", 0) } else { ident.clone() }
}

/// The variable at the root of a chain of fields, and with `through_index` of indices too.
fn root(expr: &Expr, through_index: bool) -> Option<&Ident> {
    match expr {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident(),
        Expr::Field(field) => root(&field.base, through_index),
        Expr::Group(group) => root(&group.expr, through_index),
        Expr::Paren(paren) => root(&paren.expr, through_index),
        Expr::Index(index) if through_index => root(&index.expr, true),
        _ => None,
    }
}

/// The array that a place like `a.b[i].c[j]` is an element of: `a.b`.
fn indexed(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Index(index) => indexed(&index.expr).or(Some(&index.expr)),
        Expr::Field(field) => indexed(&field.base),
        Expr::Group(group) => indexed(&group.expr),
        Expr::Paren(paren) => indexed(&paren.expr),
        _ => None,
    }
}

impl Scope {
    pub fn count(&self) -> u16 {
        self.count
    }

    pub fn enter(&self) -> usize {
        self.variables.len()
    }

    pub fn leave(&mut self, depth: usize) {
        self.variables.truncate(depth);
    }

    pub fn fresh(&mut self) -> u16 {
        self.count += 1;
        self.count - 1
    }

    pub fn declare(&mut self, ident: &Ident, local: u16) {
        self.variables.push(Variable { name: ident.unraw().to_string(), hygiene: hygiene(ident), local });
    }

    pub fn find(&self, ident: &Ident) -> Option<u16> {
        let (name, hygiene) = (ident.unraw().to_string(), hygiene(ident));
        let mut named = self.variables.iter().rev().filter(|variable| variable.name == name);
        let exact = named.clone().find(|variable| variable.hygiene == hygiene);
        exact.or_else(|| named.next().filter(|_| self.captures.is_none())).map(|variable| variable.local)
    }

    fn note_use(&mut self, local: u16, always_outer: bool) {
        for (first, used) in &mut self.closures {
            if (always_outer || local < *first) && !used.contains(&local) {
                used.push(local);
            }
        }
    }

    pub fn open_closure(&mut self) {
        self.closures.push((self.count, Vec::new()));
    }

    pub fn close_closure(&mut self) -> Vec<u16> {
        self.closures.pop().map_or(Vec::new(), |closure| closure.1)
    }

    pub fn is_op(&self) -> bool {
        self.captures.is_some()
    }
}

impl Lowering<'_> {
    /// From here on, free variables are captured from the host.
    pub fn start_capturing(&mut self) {
        self.scope.captures = Some(Vec::new());
    }

    pub fn take_captures(&mut self) -> Vec<Capture> {
        self.scope.captures.take().unwrap_or_default()
    }

    /// Marks parameters that are already declared as `#[constant]`.
    pub fn set_constants(&mut self, names: &[&Ident]) {
        self.scope.constants = names.iter().filter_map(|name| self.scope.find(name)).collect();
    }

    /// A local, or in an `op!` a variable or field of the host.
    pub(super) fn variable(&mut self, expr: &Expr) -> Option<Lowered> {
        let ident = root(expr, false)?;
        let is_name = matches!(expr, Expr::Path(_));
        let (local, name) = match self.scope.find(ident) {
            Some(local) if is_name => {
                self.scope.note_use(local, false);
                (local, shadow_name(ident))
            }
            None if self.scope.is_op()
                && !is_capitalized(ident)
                && (is_name || (matches!(expr, Expr::Field(_)) && self.scope.macro_depth == 0)) =>
            {
                self.capture(expr, ident, is_name && ident != "self")
            }
            _ => return None,
        };
        Some(Lowered { tree: quote!(__E::Local(#local)), shadow: name.to_token_stream() })
    }

    fn capture(&mut self, expr: &Expr, root: &Ident, keeps_name: bool) -> (u16, Ident) {
        let key = (expr.to_token_stream().to_string(), hygiene(root));
        let local = self.scope.fresh();
        let captures = self.scope.captures.get_or_insert_default();
        let position = captures.iter().position(|capture| capture.key == key).unwrap_or_else(|| {
            let name = if keeps_name { root.clone() } else { hidden("capture", captures.len()) };
            captures.push(Capture {
                place: expr.to_token_stream(),
                name,
                local,
                access: Access::Read,
                uses: Vec::new(),
                key,
            });
            captures.len() - 1
        });
        let capture = &mut captures[position];
        capture.uses.extend((!keeps_name).then_some(std::ptr::from_ref(expr)));
        let found = (capture.local, capture.name.clone());
        self.scope.note_use(found.0, true);
        found
    }

    /// Notes that an element is written, once its expression has been lowered.
    pub(super) fn note_access(&mut self, place: &Expr, access: Access) {
        let Some((array, root)) = indexed(place).zip(root(place, true)) else { return };
        if access == Access::Write && self.scope.find(root).is_some_and(|local| self.scope.constants.contains(&local)) {
            self.refuse(root, format!("`{root}` is `#[constant]`, so the kernel cannot write to it; remove `#[constant]` and take it as `&mut`"));
        }
        let key = (array.to_token_stream().to_string(), hygiene(root));
        if self.scope.find(root).is_none() {
            let captures = self.scope.captures.iter_mut().flatten();
            captures
                .filter(|capture| capture.key == key)
                .for_each(|capture| capture.access = capture.access.max(access));
        }
    }
}
