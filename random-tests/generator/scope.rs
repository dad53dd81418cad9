//! The variables in scope and what borrows them.
//!
//! A loan lasts until the expression or block that took it ends. That is stricter than rustc's borrow checker, so
//! whatever passes here passes there.

use crate::types::{Access, Ty};

pub struct Variable {
    pub name: &'static str,
    pub ty: Ty,
    pub is_mutable: bool,
    /// For a reference, another place that it may be made to point at. The loan for it is taken in advance.
    pub spare: Option<Spare>,
}

#[derive(Clone)]
pub struct Spare {
    pub borrow: String,
    pub variable: usize,
}

/// A use of part of a variable.
#[derive(Clone)]
pub struct Use {
    /// An index into [`Scope::variables`].
    pub variable: usize,
    /// The fields that lead to the part, up to the first index.
    pub fields: Vec<&'static str>,
    pub access: Access,
    /// Whether the part lies behind a shared reference. Borrowing it then leaves the variable free.
    pub is_behind_shared: bool,
}

impl Use {
    pub fn whole(variable: usize, access: Access) -> Self {
        Self { variable, fields: Vec::new(), access, is_behind_shared: false }
    }

    pub fn with(&self, access: Access) -> Self {
        Self { access, ..self.clone() }
    }

    fn conflicts_with(&self, other: &Use) -> bool {
        self.variable == other.variable
            && self.fields.iter().zip(&other.fields).all(|(own, other)| own == other)
            && (self.access == Access::Mutable || other.access == Access::Mutable)
    }
}

/// The lengths of a scope's lists at some point.
#[derive(Clone, Copy)]
pub struct Mark {
    pub variables: usize,
    loans: usize,
    uses: usize,
}

#[derive(Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    /// The variables before this index belong to code outside the innermost closure.
    pub closure_start: usize,
    loans: Vec<Use>,
    /// Every use so far. A closure captures those that its body adds.
    uses: Vec<Use>,
}

impl Scope {
    pub fn mark(&self) -> Mark {
        Mark { variables: self.variables.len(), loans: self.loans.len(), uses: self.uses.len() }
    }

    /// Ends the variables and loans that came after the mark.
    pub fn leave(&mut self, mark: Mark) {
        self.variables.truncate(mark.variables);
        self.end_loans(mark);
        let mut uses = self.uses.split_off(mark.uses);
        uses.retain(|used| used.variable < mark.variables);
        self.uses.extend(uses);
    }

    pub fn end_loans(&mut self, mark: Mark) {
        self.loans.truncate(mark.loans);
    }

    pub fn declare(&mut self, name: &'static str, ty: Ty, is_mutable: bool) {
        self.variables.push(Variable { name, ty, is_mutable, spare: None });
    }

    pub fn is_visible(&self, variable: usize) -> bool {
        self.variables[variable + 1..].iter().all(|later| later.name != self.variables[variable].name)
    }

    /// The variables that no later one shadows, oldest first.
    pub fn visible(&self) -> Vec<usize> {
        (0..self.variables.len()).filter(|&variable| self.is_visible(variable)).collect()
    }

    /// Whether some variable may hold a closure.
    pub fn has_captures(&self) -> bool {
        self.variables.iter().any(|variable| matches!(variable.ty, Ty::Closure(_) | Ty::Iter(_)))
    }

    pub fn allows(&self, wanted: &Use) -> bool {
        !self.loans.iter().any(|loan| loan.conflicts_with(wanted))
    }

    pub fn record(&mut self, used: Use) {
        self.uses.push(used);
    }

    pub fn uses_since(&self, mark: Mark) -> Vec<Use> {
        self.uses[mark.uses..].to_vec()
    }

    /// Forbids conflicting uses, even of a shared reference that the part lies behind.
    pub fn lock(&mut self, used: Use) {
        self.loans.push(used);
    }

    /// Forbids writing to any of these.
    pub fn freeze(&mut self, uses: &[Use]) {
        self.loans.extend(uses.iter().map(|used| used.with(Access::Shared)));
    }

    pub fn borrow(&mut self, used: Use) {
        if !used.is_behind_shared {
            self.lock(used);
        }
    }

    /// Accounts for a closure whose body began at the mark, and has been left.
    pub fn capture(&mut self, mark: Mark, is_move: bool) {
        let uses = self.uses.split_off(mark.uses);
        for used in &uses {
            if is_move {
                self.record(Use::whole(used.variable, Access::Shared));
            } else {
                // Places that overlap are captured as one, which is mutable if any of them is.
                let is_written = uses.iter().any(|other| other.conflicts_with(used));
                let used = used.with(if is_written { Access::Mutable } else { Access::Shared });
                self.borrow(used.clone());
                self.record(used);
            }
        }
    }
}
