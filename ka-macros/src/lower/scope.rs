//! The variables and the blocks' items that are in scope, and the variables that closures use.

use proc_macro2::TokenStream;
use syn::Ident;
use syn::ext::IdentExt;

use super::items::{ItemKind, Items};
use crate::name::{Expansion, Name, is_written, proof};
use crate::spelling::paths::is_capitalized;

struct Variable {
    ident: Ident,
    name: Name,
    local: u16,
}

struct OpenClosure {
    /// The locals from this one on are its own.
    first_local: u16,
    /// The outer locals that it uses.
    used: Vec<u16>,
}

struct OpenBlock {
    /// How many variables were in scope at its start.
    outer_variables: usize,
    items: Items,
}

/// A point to which [`Scope::leave`] returns.
pub struct Depth(usize);

pub struct Scope {
    variables: Vec<Variable>,
    count: u16,
    closures: Vec<OpenClosure>,
    blocks: Vec<OpenBlock>,
    /// Whether the host's variables are in scope around these.
    is_open: bool,
    tells_expansions_apart: bool,
}

impl Scope {
    pub fn new(is_open: bool) -> Self {
        let tells_expansions_apart = Expansion::is_reliable();
        Self {
            variables: Vec::new(),
            count: 0,
            closures: Vec::new(),
            blocks: Vec::new(),
            is_open,
            tells_expansions_apart,
        }
    }

    /// How many locals have been numbered.
    pub fn count(&self) -> u16 {
        self.count
    }

    pub fn enter(&self) -> Depth {
        Depth(self.variables.len())
    }

    pub fn leave(&mut self, depth: Depth) {
        self.variables.truncate(depth.0);
    }

    pub fn open_block(&mut self, items: Items) {
        self.blocks.push(OpenBlock { outer_variables: self.variables.len(), items });
    }

    /// Ends the scope of the block's variables, and returns what stands between the braces of its shadow.
    pub fn close_block(&mut self, statements: TokenStream) -> TokenStream {
        let Some(block) = self.blocks.pop() else { return statements };
        self.leave(Depth(block.outer_variables));
        let may_be_the_hosts = |ident: &Ident| self.is_open && !is_capitalized(ident);
        block.items.around(statements, |ident| may_be_the_hosts(ident) || !self.candidates(&Name::of(ident)).is_empty())
    }

    /// The innermost item of a block that has this name, and how many variables it hides.
    fn hiding_item(&self, name: &str) -> Option<(ItemKind, usize)> {
        self.blocks.iter().rev().find_map(|block| Some((block.items.find(name)?, block.outer_variables)))
    }

    /// The item of a block that a name means, if it means no variable.
    pub fn item(&self, ident: &Ident) -> Option<ItemKind> {
        self.hiding_item(&ident.unraw().to_string()).map(|(kind, _)| kind)
    }

    /// Notes that a name means this local or a capture, in each block that does not declare it.
    pub fn note_passage(&mut self, ident: &Ident, local: u16) {
        let position = self.variables.iter().rposition(|variable| variable.local == local);
        for block in &mut self.blocks {
            if ident != "self" && position.is_none_or(|position| position < block.outer_variables) {
                block.items.note_passage(ident);
            }
        }
    }

    /// Numbers a new local.
    pub fn fresh(&mut self) -> u16 {
        self.count = self.count.saturating_add(1);
        self.count - 1
    }

    pub fn declare(&mut self, ident: &Ident, local: u16) {
        self.variables.push(Variable { ident: ident.clone(), name: Name::of(ident), local });
    }

    /// The variables that are spelled like `name` and that no item hides, outermost first.
    fn candidates(&self, name: &Name) -> Vec<&Variable> {
        let hidden = self.hiding_item(&name.text).map_or(0, |(_, count)| count);
        self.variables[hidden..].iter().filter(|variable| variable.name.text == name.text).collect()
    }

    /// Prefers the innermost candidate from the same expansion. Procedural macros make expansions
    /// that share their variables, so one of theirs will do if the name cannot be the host's.
    fn choose(&self, ident: &Ident, name: &Name, candidates: &[&Variable]) -> Option<usize> {
        let exact = candidates.iter().rposition(|variable| variable.name == *name);
        let may_be_shared = |variable: &&Variable| !(self.is_open || is_written(ident) && is_written(&variable.ident));
        exact.or_else(|| candidates.iter().rposition(may_be_shared))
    }

    /// The local that a name means.
    pub fn find(&self, ident: &Ident) -> Option<u16> {
        let name = Name::of(ident);
        let candidates = self.candidates(&name);
        // A function has one `self`, whichever expansion its tokens come from.
        if ident == "self" && !self.is_open {
            return candidates.last().map(|variable| variable.local);
        }
        self.choose(ident, &name, &candidates).map(|position| candidates[position].local)
    }

    /// An item by which rustc confirms what [`find`](Self::find) says. None is needed if the
    /// innermost variable of that spelling is from the same expansion, as in code without macros.
    pub fn proof(&self, ident: &Ident) -> Option<TokenStream> {
        let name = Name::of(ident);
        let candidates = self.candidates(&name);
        let is_certain = self.tells_expansions_apart && candidates.last()?.name == name;
        // A function has one `self`, and a `let` cannot declare it.
        if is_certain || candidates.is_empty() || ident == "self" {
            return None;
        }
        let idents: Vec<&Ident> = candidates.iter().map(|variable| &variable.ident).collect();
        Some(proof(ident, &idents, self.choose(ident, &name, &candidates)))
    }

    /// Notes the use of a local in each open closure that does not declare it.
    pub fn note_use(&mut self, local: u16) {
        self.note_in_closures(local, |closure| local < closure.first_local);
    }

    /// Notes the use of a capture, which is outside every closure though it is numbered late.
    pub fn note_capture(&mut self, local: u16) {
        self.note_in_closures(local, |_| true);
    }

    fn note_in_closures(&mut self, local: u16, is_outer: impl Fn(&OpenClosure) -> bool) {
        for closure in &mut self.closures {
            if is_outer(closure) && !closure.used.contains(&local) {
                closure.used.push(local);
            }
        }
    }

    pub fn open_closure(&mut self) {
        self.closures.push(OpenClosure { first_local: self.count, used: Vec::new() });
    }

    /// Returns the outer locals that the closure uses.
    pub fn close_closure(&mut self) -> Vec<u16> {
        self.closures.pop().map_or(Vec::new(), |closure| closure.used)
    }
}
