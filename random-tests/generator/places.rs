//! Places: a variable, and the fields, elements and referents that it leads to.

use crate::scope::Use;
use crate::state::Generator;
use crate::types::Access::{self, Mutable, Shared};
use crate::types::Ty::{self, *};

#[derive(Clone, Copy)]
enum Step {
    Field(&'static str),
    Deref,
    /// Indexes a value of this type.
    Index(Ty),
}

/// A place whose indices are yet to be written.
#[derive(Clone)]
struct Path {
    steps: Vec<Step>,
    ty: Ty,
    used: Use,
    is_writable: bool,
}

pub struct Place {
    pub text: String,
    pub ty: Ty,
    pub used: Use,
}

impl Path {
    fn then(&self, step: Step, ty: Ty) -> Path {
        Path { steps: [&self.steps[..], &[step]].concat(), ty, ..self.clone() }
    }

    /// Adds this path and all that continue it.
    fn collect(self, paths: &mut Vec<Path>) {
        for (name, ty) in self.ty.fields() {
            let mut field = self.then(Step::Field(name), ty);
            if !self.steps.iter().any(|step| matches!(step, Step::Index(_))) {
                field.used.fields.push(name);
            }
            field.collect(paths);
        }
        match self.ty {
            Array(element, _) | Slice(element) => self.then(Step::Index(self.ty), *element).collect(paths),
            Grid => self.then(Step::Index(Grid), U32).collect(paths),
            Ref(access, inner) => {
                let mut referent = self.then(Step::Deref, *inner);
                referent.used.is_behind_shared |= access == Shared;
                referent.is_writable = !referent.used.is_behind_shared;
                referent.collect(paths);
            }
            _ => {}
        }
        paths.push(self);
    }
}

impl Generator {
    /// A place of a type that `accepts`, if one may be used in this way.
    pub fn place(&mut self, access: Access, accepts: impl Fn(Ty) -> bool) -> Option<Place> {
        let path = self.path(access, accepts)?;
        Some(self.write_place(path))
    }

    /// The type of some plain place in scope.
    pub fn type_in_scope(&mut self, access: Access) -> Ty {
        self.path(access, Ty::is_plain).map_or(U32, |path| path.ty)
    }

    fn path(&mut self, access: Access, accepts: impl Fn(Ty) -> bool) -> Option<Path> {
        let mut by_variable = Vec::new();
        for index in self.scope.visible() {
            let variable = &self.scope.variables[index];
            let used = Use::whole(index, access);
            let mut paths = Vec::new();
            Path { steps: Vec::new(), ty: variable.ty, used, is_writable: variable.is_mutable }.collect(&mut paths);
            paths.retain(|path| {
                accepts(path.ty) && (path.is_writable || access == Shared) && self.scope.allows(&path.used)
            });
            if !paths.is_empty() {
                by_variable.push(paths);
            }
        }
        let paths = self.pick_recent(&by_variable)?;
        Some(self.pick(&paths))
    }

    fn write_place(&mut self, path: Path) -> Place {
        let mut text = self.scope.variables[path.used.variable].name.to_owned();
        for (position, step) in path.steps.iter().enumerate() {
            let is_projected = path.steps[position..].iter().any(|step| !matches!(step, Step::Deref));
            text = match *step {
                Step::Field(name) => format!("{text}.{name}"),
                // Rust dereferences by itself before a field or an index.
                Step::Deref if is_projected && !self.one_in(6) => text,
                Step::Deref => format!("(*{text})"),
                Step::Index(container) => format!("{text}[{}]", self.index(container, &path.used)),
            };
        }
        self.scope.record(path.used.clone());
        Place { text, ty: path.ty, used: path.used }
    }

    /// An index, which is mostly in bounds. It may have side effects, but not on the place that it indexes.
    fn index(&mut self, container: Ty, indexed: &Use) -> String {
        self.scoped(|this| {
            let is_builtin = container != Grid;
            this.scope.lock(if is_builtin { indexed.with(Shared) } else { indexed.clone() });
            // The base of an index expression must not be assigned while the index is evaluated.
            this.scope.lock(Use::whole(indexed.variable, Shared));
            let len = match container {
                Array(_, len) => len,
                _ => 2,
            };
            let bound = if this.one_in(30) { len + 2 } else { len };
            if container == Slice(&U32) && this.one_in(12) {
                this.scope.lock(indexed.with(Mutable));
                return format!("Id({})", this.rng.u32(..9));
            }
            this.size_below(bound)
        })
    }

    /// A `usize` below the bound.
    pub fn size_below(&mut self, bound: usize) -> String {
        match self.rng.u32(..6) {
            0 | 1 => format!("{} as usize % {bound}", self.deeper(|this| this.value(U32))),
            2 if !self.is_spent() => format!("t.tick() as usize % {bound}"),
            _ => self.rng.usize(..bound).to_string(),
        }
    }

    /// An array, a slice or part of one. It stays borrowed.
    pub fn sequence(&mut self, access: Access, accepts: impl Fn(Ty) -> bool) -> Option<Place> {
        let mut place =
            self.place(access, |ty| matches!(ty, Array(element, _) | Slice(element) if accepts(*element)))?;
        let (Array(element, _) | Slice(element)) = place.ty else { unreachable!("it is an array or a slice") };
        if self.one_in(3) {
            let bound = self.scoped(|this| {
                this.scope.lock(place.used.clone());
                this.scope.lock(Use::whole(place.used.variable, Shared));
                this.size_below(3)
            });
            let range = self.pick(&["$..", "..$", "..=$", "1..1 + $"]).replace('$', &bound);
            place.text = format!("{}[{range}]", place.text);
            place.ty = Slice(element);
        }
        self.scope.borrow(place.used.clone());
        Some(place)
    }
}
