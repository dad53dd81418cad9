//! Patterns. Writing one declares the variables that it binds.

use crate::state::Generator;
use crate::types::Access::{self, Mutable, Shared};
use crate::types::Ty::{self, *};
use crate::types::{Constructor, keep, substitute};

/// How a name in a pattern binds.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Value,
    /// By `ref` or `ref mut`.
    Keyword(Access),
    /// By reference, because the pattern has passed through one.
    Implicit(Access),
}

/// Which variables a pattern binds. The alternatives of an or-pattern must agree on that.
#[derive(Clone, Copy, PartialEq)]
enum Binds {
    /// Any whose names differ from those of the variables from this index on.
    Any(usize),
    Nothing,
    /// Only this name, to a `u32`. It is already declared.
    One(&'static str),
}

#[derive(Clone, Copy)]
struct Wanted {
    mode: Mode,
    binds: Binds,
    is_refutable: bool,
    depth: u32,
}

/// Whether some pattern for this type can bind a `u32`.
fn holds_u32(ty: Ty) -> bool {
    ty == U32 || ty.constructors().iter().any(|constructor| constructor.fields.iter().any(|&field| holds_u32(field)))
}

impl Generator {
    pub fn pattern(&mut self, ty: Ty, mode: Mode, is_refutable: bool) -> String {
        let wanted = Wanted { mode, binds: Binds::Any(self.scope.variables.len()), is_refutable, depth: 3 };
        if is_refutable { self.inner_pattern(ty, wanted) } else { self.any_pattern(ty, wanted) }
    }

    /// The pattern of one of a closure's parameters, whose variables start at index `first`.
    pub fn parameter_pattern(&mut self, ty: Ty, first: usize) -> String {
        self.any_pattern(ty, Wanted { mode: Mode::Value, binds: Binds::Any(first), is_refutable: false, depth: 2 })
    }

    fn any_pattern(&mut self, ty: Ty, wanted: Wanted) -> String {
        let is_leaf = wanted.depth == 0 || self.one_in(2);
        match wanted.binds {
            Binds::One(name) if ty == U32 => {
                let binding = format!("{}{name}", keyword(wanted.mode));
                if is_leaf { binding } else { format!("{binding} @ {}", self.integer_pattern(ty)) }
            }
            Binds::Any(first) if is_leaf => self.binding(ty, wanted.mode, first),
            Binds::Nothing if is_leaf => "_".into(),
            _ => self.inner_pattern(ty, wanted),
        }
    }

    fn binding(&mut self, ty: Ty, mode: Mode, first: usize) -> String {
        let Some(name) = self.name_unused_since(first) else { return "_".into() };
        let is_mutable = mode == Mode::Value && ty.is_plain() && self.one_in(3);
        self.scope.declare(name, bound_type(ty, mode), is_mutable);
        format!("{}{name}", if is_mutable { "mut " } else { keyword(mode) })
    }

    /// A pattern that looks into the value, where the type has one.
    fn inner_pattern(&mut self, ty: Ty, wanted: Wanted) -> String {
        let inner = Wanted { depth: wanted.depth.saturating_sub(1), ..wanted };
        let is_value = wanted.mode == Mode::Value;
        match ty {
            Ref(access, &referent) if is_value && referent.is_plain() && self.one_in(2) => {
                format!("{}({})", access.operator(), self.any_pattern(referent, wanted))
            }
            Ref(access, &referent) if is_value && (referent.is_plain() || matches!(referent, Slice(_))) => {
                self.inner_pattern(referent, Wanted { mode: Mode::Implicit(access), ..wanted })
            }
            _ if wanted.is_refutable && wanted.depth > 0 && ty.is_plain() && self.one_in(3) => {
                self.or_pattern(ty, inner)
            }
            U32 if matches!(wanted.binds, Binds::One(_)) => self.any_pattern(ty, wanted),
            _ if wanted.is_refutable && ty.is_integer() => self.integer_pattern(ty),
            F32 if wanted.is_refutable => self.pick(&["0.0", "(..0.0)", "0.5..=4.0", "(1.0..)"]).into(),
            Slice(element) if wanted.is_refutable => self.slice_pattern(*element, None, inner),
            Array(element, len) if self.one_in(2) && !matches!(wanted.binds, Binds::One(_)) => {
                self.slice_pattern(*element, Some(len), inner)
            }
            _ => {
                let mut constructors = ty.constructors();
                if constructors.is_empty() || (constructors.len() > 1 && !wanted.is_refutable) {
                    return self.any_pattern(ty, Wanted { depth: 0, ..wanted });
                }
                if let Binds::One(_) = wanted.binds {
                    constructors.retain(|constructor| constructor.fields.iter().any(|&field| holds_u32(field)));
                }
                let constructor = &constructors[self.rng.usize(..constructors.len())];
                self.constructor_pattern(constructor, inner)
            }
        }
    }

    fn constructor_pattern(&mut self, Constructor { template, fields }: &Constructor, wanted: Wanted) -> String {
        let holder = self.rng.choice((0..fields.len()).filter(|&index| holds_u32(fields[index])).collect::<Vec<_>>());
        let parts: Vec<_> = (0..fields.len())
            .map(|index| match wanted.binds {
                Binds::One(_) if holder != Some(index) => {
                    self.any_pattern(fields[index], Wanted { binds: Binds::Nothing, ..wanted })
                }
                _ => self.any_pattern(fields[index], wanted),
            })
            .collect();
        substitute(template, &parts)
    }

    fn or_pattern(&mut self, ty: Ty, wanted: Wanted) -> String {
        let binds = match wanted.binds {
            Binds::Any(first) => match self.name_unused_since(first) {
                Some(name) if holds_u32(ty) && !self.one_in(4) => {
                    self.scope.declare(name, bound_type(U32, wanted.mode), false);
                    Binds::One(name)
                }
                _ => Binds::Nothing,
            },
            binds => binds,
        };
        let first = self.inner_pattern(ty, Wanted { binds, ..wanted });
        let second = self.inner_pattern(ty, Wanted { binds, ..wanted });
        format!("({first} | {second})")
    }

    fn integer_pattern(&mut self, ty: Ty) -> String {
        let low = self.rng.i32(if ty.is_signed() { -3..4 } else { 1..5 });
        match self.rng.u32(..6) {
            0 => format!("{}", self.rng.u32(..4)),
            1 => format!("({low}..)"),
            2 => format!("(..{low})"),
            3 => format!("({low}..{})", low + 3),
            4 => format!("(0 | {low}..={})", low + 2),
            _ => format!("({low}..={ty}::MAX)"),
        }
    }

    /// A pattern with `..` for an array of this length, or any pattern for a slice.
    fn slice_pattern(&mut self, element: Ty, len: Option<usize>, wanted: Wanted) -> String {
        let count = self.rng.usize(1..=2);
        let mut parts: Vec<_> = (0..count).map(|_| self.any_pattern(element, wanted)).collect();
        let rest_type = len.map_or(element.slice(), |len| Array(keep(element), len - count));
        let rest = match wanted.binds {
            // The rest of the generator expects an array to have two elements or more.
            Binds::Any(first) if len.is_none_or(|len| len >= count + 2) && self.one_in(2) => {
                format!("{} @ ..", self.binding(rest_type, wanted.mode, first)).replace("_ @ ", "")
            }
            _ => "..".into(),
        };
        if len.is_some() || !self.one_in(4) {
            parts.insert(self.rng.usize(..=count), rest);
        } else if rest != ".." {
            parts.push(rest);
        }
        format!("[{}]", parts.join(", "))
    }
}

fn keyword(mode: Mode) -> &'static str {
    match mode {
        Mode::Keyword(Shared) => "ref ",
        Mode::Keyword(Mutable) => "ref mut ",
        Mode::Value | Mode::Implicit(_) => "",
    }
}

fn bound_type(ty: Ty, mode: Mode) -> Ty {
    match mode {
        Mode::Value => ty,
        Mode::Keyword(access) | Mode::Implicit(access) => ty.borrowed(access),
    }
}
