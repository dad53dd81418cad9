//! Which loop or block a `break` or a `continue` leaves.

use syn::Ident;

/// What a label stands on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LabelKind {
    Loop,
    Block,
}

struct OpenLabel {
    name: Option<Ident>,
    number: u16,
    kind: LabelKind,
}

/// The loops and labelled blocks around a point. They are numbered from 1 within the function.
#[derive(Default)]
pub struct Labels {
    open: Vec<OpenLabel>,
    count: u16,
}

impl Labels {
    /// Returns the number of the new loop or block.
    pub fn open(&mut self, label: Option<&syn::Label>, kind: LabelKind) -> u16 {
        self.count += 1;
        self.open.push(OpenLabel { name: label.map(|label| label.name.ident.clone()), number: self.count, kind });
        self.count
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// The number of a jump's target. rustc reports one that does not exist or is outside a closure.
    pub fn find(&self, label: Option<&syn::Lifetime>) -> u16 {
        let is_target = |open: &&OpenLabel| match label {
            Some(label) => open.name.as_ref() == Some(&label.ident),
            None => open.kind == LabelKind::Loop,
        };
        self.open.iter().rfind(is_target).map_or(0, |open| open.number)
    }
}
