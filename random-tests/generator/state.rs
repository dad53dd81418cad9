//! The state that every part of the grammar shares, and its random choices.

use crate::scope::Scope;
use crate::types::Ty::{self, *};
use crate::types::{INTEGERS, keep, substitute};

/// Few names, so that variables often shadow each other. `len` and `next` are also methods.
const NAMES: [&str; 9] = ["a", "b", "c", "u", "v", "w", "x", "len", "next"];

/// What a `break` can leave.
#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Loop,
    /// A block with a value of this type.
    Block(Ty),
}

/// Where control may jump to, within the innermost function or closure.
#[derive(Default)]
pub struct Exits {
    /// Each is named by its index.
    pub labels: Vec<Label>,
    /// The result's type, if it is written out, as `return` and `?` need.
    pub result: Option<Ty>,
}

/// A rule of the grammar and its weight. The rule gives `None` where it does not apply.
pub type Rule<'a, T> = (u32, &'a dyn Fn(&mut Generator) -> Option<T>);

pub struct Generator {
    pub rng: fastrand::Rng,
    pub scope: Scope,
    pub exits: Exits,
    /// How many more rules the current statement may expand. This bounds rustc's work.
    pub fuel: u32,
    /// How many more levels the current expression may nest.
    pub depth: u32,
    /// Whether the program defines a `scale` of its own, beside the one that it imports.
    pub hides_scale: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(seed),
            scope: Scope::default(),
            exits: Exits::default(),
            fuel: 0,
            depth: 0,
            hides_scale: false,
        }
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    /// Favours the last choices, so that code uses the variables that it has just declared.
    pub fn pick_recent<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        let recent = choices.iter().rev().take(3).find(|_| self.one_in(2));
        recent.or_else(|| self.rng.choice(choices)).cloned()
    }

    /// Tries rules at random until one applies. At least one must be able to.
    pub fn choose<T>(&mut self, rules: &[Rule<'_, T>]) -> T {
        let weighted: Vec<_> = rules.iter().flat_map(|&(weight, rule)| vec![rule; weight as usize]).collect();
        loop {
            let mark = self.scope.mark();
            if let Some(result) = self.pick(&weighted)(self) {
                return result;
            }
            self.scope.leave(mark);
        }
    }

    /// Whether only the simplest rules may still be used.
    pub fn is_spent(&self) -> bool {
        self.fuel == 0 || self.depth == 0
    }

    /// Expands a rule one level further down.
    pub fn deeper<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth;
        self.depth = depth.saturating_sub(1);
        self.fuel = self.fuel.saturating_sub(1);
        let result = rule(self);
        self.depth = depth;
        result
    }

    /// Expands a rule whose variables and loans end with it.
    pub fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let result = rule(self);
        self.scope.leave(mark);
        result
    }

    /// A name that differs from those of the variables from index `first` on.
    pub fn name_unused_since(&mut self, first: usize) -> Option<&'static str> {
        let is_taken = |name| self.scope.variables[first..].iter().any(|variable| variable.name == name);
        let free: Vec<_> = NAMES.into_iter().filter(|&name| !is_taken(name)).collect();
        self.rng.choice(free)
    }

    pub fn name(&mut self) -> &'static str {
        self.pick(&NAMES)
    }

    pub fn integer_type(&mut self) -> Ty {
        if self.one_in(2) { U32 } else { self.pick(&INTEGERS) }
    }

    pub fn plain_type(&mut self) -> Ty {
        match self.rng.u32(..16) {
            0..6 => self.integer_type(),
            6..12 => self.pick(&[F32, F32, Bool, Point, Point, Shape, Id, Odd, Odd, Grid]),
            12 | 13 => self.element_type().maybe(),
            14 => Pair(keep(self.element_type()), keep(self.element_type())),
            _ => Array(keep(self.element_type()), self.rng.usize(2..4)),
        }
    }

    /// A type for the parts of a compound one.
    pub fn element_type(&mut self) -> Ty {
        self.pick(&[U32, U32, U32, U32, I32, U8, F32, Odd, Odd, Id, Shape, Maybe(&U32)])
    }

    pub fn literal(&mut self, ty: Ty) -> String {
        match ty {
            F32 => self.pick(&["0.0f32", "0.5f32", "1.0f32", "2.5f32", "(-3.75f32)", "0.1f32", "1e9f32"]).into(),
            Maybe(inner) if self.one_in(3) => format!("None::<{inner}>"),
            Usize => format!("{}usize", self.rng.u32(..4)),
            _ if ty.is_signed() && self.one_in(4) => format!("(-{}{ty})", self.rng.u32(1..9)),
            _ if ty.is_integer() && self.one_in(12) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            _ if ty.is_integer() => format!("{}{ty}", self.rng.u32(..9)),
            _ => self.construct(ty, Self::literal),
        }
    }

    /// Builds a struct, a variant, a tuple or an array from fields that `field` writes.
    pub fn construct(&mut self, ty: Ty, field: fn(&mut Self, Ty) -> String) -> String {
        let mut constructors = ty.constructors();
        // A bare `None` would leave its type to be inferred.
        constructors.retain(|constructor| !matches!(ty, Maybe(_)) || !constructor.fields.is_empty());
        let constructor = &constructors[self.rng.usize(..constructors.len())];
        let fields: Vec<_> = constructor.fields.iter().map(|&ty| field(self, ty)).collect();
        substitute(&constructor.template, &fields)
    }
}
