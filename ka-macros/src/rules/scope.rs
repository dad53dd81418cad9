//! The variables, labels and macros that are in scope at a point of a body.

use std::rc::Rc;

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::{Ident, Path, UseTree};

use super::definition::{Rule, rules};
use super::marks::{base, last_mark, marked, respelt, unmarked};
use crate::name::Name;
use crate::syntax::mentions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Namespace {
    Variables,
    Labels,
}

enum Entry {
    /// With the name that it has in the expanded code.
    Declared(Namespace, Name, Ident),
    Macro {
        name: Ident,
        tokens: TokenStream,
        rules: Rc<[Rule]>,
    },
    Import(Ident, Path),
    /// A function or a constant of a block. It hides the variables around the block, whatever their marks.
    Item(String),
}

#[derive(Default)]
pub struct Scope {
    entries: Vec<Entry>,
    /// For each mark, how many entries were in scope where its macro was defined.
    marks: Vec<usize>,
}

impl Scope {
    pub fn depth(&self) -> usize {
        self.entries.len()
    }

    pub fn leave(&mut self, depth: usize) {
        self.entries.truncate(depth);
    }

    /// A new mark, for a macro that sees this many entries.
    pub fn mark(&mut self, depth: usize) -> usize {
        self.marks.push(depth);
        self.marks.len() - 1
    }

    /// Declares a name, and gives what to write for it. It must not hide what an earlier macro means
    /// by that name, so it may need another. The cases of an or-pattern share one `mark` for that.
    pub fn declare(&mut self, namespace: Namespace, ident: &Ident, mark: usize) -> Ident {
        let is_in = |entry: &Entry| matches!(entry, Entry::Macro { tokens, .. } if mentions(tokens, |own| own.unraw() == ident.unraw()) || tokens.to_string().contains(&format!("{{{ident}")));
        let hides = self.entries.iter().any(is_in);
        let given = if hides { respelt(ident, &marked(&ident.unraw().to_string(), mark)) } else { ident.clone() };
        self.entries.push(Entry::Declared(namespace, Name::of(ident), given.clone()));
        given
    }

    /// What to write for a use of a name. One that its own expansion does not declare is looked up where
    /// the macro was defined.
    pub fn resolve(&self, namespace: Namespace, ident: &Ident) -> Ident {
        let mut name = Name::of(ident);
        let mut visible = &self.entries[..];
        loop {
            let found = visible.iter().rev().find_map(|entry| match entry {
                Entry::Declared(own, declared, given) if *own == namespace && *declared == name => Some(given.clone()),
                Entry::Item(item) if namespace == Namespace::Variables && item == base(&name.text) => {
                    Some(unmarked(ident))
                }
                _ => None,
            });
            match (found, last_mark(&name.text)) {
                (Some(given), _) => return respelt(ident, &given.unraw().to_string()),
                (None, Some((before, mark))) if let Some(&depth) = self.marks.get(mark) => {
                    visible = &visible[..depth.min(visible.len())];
                    name.text = before.into();
                }
                _ => return unmarked(ident),
            }
        }
    }

    pub fn declare_item(&mut self, name: &Ident) {
        self.entries.push(Entry::Item(unmarked(name).unraw().to_string()));
    }

    pub fn define(&mut self, name: &Ident, tokens: &TokenStream) {
        self.entries.push(Entry::Macro {
            name: unmarked(name),
            tokens: tokens.clone(),
            rules: rules(tokens.clone()).into(),
        });
    }

    /// The rules of a macro that the body defines, and the depth of its definition.
    pub fn local_macro(&self, wanted: &Ident) -> Option<(Rc<[Rule]>, usize)> {
        self.entries.iter().enumerate().rev().find_map(|(depth, entry)| match entry {
            Entry::Macro { name, rules, .. } if name == wanted => Some((rules.clone(), depth)),
            _ => None,
        })
    }

    /// Notes the names that a `use` in the body brings in. `before` is the path so far.
    pub fn import(&mut self, mut before: Path, tree: &UseTree) {
        let (original, name) = match tree {
            UseTree::Path(step) => {
                before.segments.push(unmarked(&step.ident).into());
                return self.import(before, &step.tree);
            }
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(before.clone(), tree)),
            UseTree::Glob(_) => return,
            UseTree::Name(leaf) => (&leaf.ident, &leaf.ident),
            UseTree::Rename(leaf) => (&leaf.ident, &leaf.rename),
        };
        before.segments.push(unmarked(original).into());
        self.entries.push(Entry::Import(unmarked(name), before));
    }

    /// A macro's path as it would be written outside the body.
    pub fn outer_path(&self, path: &Path) -> Path {
        let imported = self.entries.iter().rev().find_map(|entry| match entry {
            Entry::Import(name, source) if path.leading_colon.is_none() && *name == path.segments[0].ident => {
                Some(source)
            }
            _ => None,
        });
        let Some(mut full) = imported.cloned() else { return path.clone() };
        full.segments.extend(path.segments.iter().skip(1).cloned());
        full
    }
}
