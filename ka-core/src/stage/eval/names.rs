//! Proves that the code which a call has found is the code that rustc chose.

use super::evaluator::Evaluator;
use crate::stage::machine::Control;
use crate::stage::stop::Flow;
use crate::syntax::{At, SiteIndex};
use crate::types::{Callee, Form, Instance, Item, Site, is_mutable_primitive};

/// Whether an instance is the twin of this function. The twin of an inherent function of another
/// crate cannot name its original, but nothing can hide such a function.
fn is_twin_of(instance: &Instance, item: Item) -> bool {
    let original = instance.sites.iter().find_map(|site| if let Site::Original(id) = site { Some(*id) } else { None });
    let is_of_core = instance.sites.iter().any(|site| matches!(site, Site::OfCore));
    if is_of_core && item.is_of_core() {
        return true;
    }
    original.map_or(instance.function.checks.is_none() && !is_of_core, |id| id == item.id)
}

impl Evaluator {
    /// The code of the function that a path names.
    pub(super) fn named_function(&mut self, site: SiteIndex) -> Flow<Callee> {
        let item = match *self.stack.top().site(site) {
            Site::Callee(callee) => return Ok(callee),
            Site::Item(item) => item,
            _ => return self.emitter().bug("a function"),
        };
        match item.callee {
            Callee::Function(twin) if is_twin_of(&self.instances.get(twin), item) => Ok(item.callee),
            _ => self.emitter().refuse(format!(
                "this names `{}`, which cannot run on a device; put `#[device]` on it, or on its `impl`",
                item.name
            )),
        }
    }

    /// Refuses a trait's method where rustc calls an inherent one that has no twin.
    pub(super) fn refuse_hidden(&mut self, site: SiteIndex, at: At) -> Flow<()> {
        let Site::Direct(Callee::Function(twin), receiver) = *self.stack.top().site(site) else { return Ok(()) };
        let instance = self.instances.get(twin);
        // Behind a `&mut`, such a twin is met before a method of another trait that takes the value.
        let is_late = instance.sites.iter().any(|site| matches!(site, Site::Late));
        if is_late
            && is_mutable_primitive(receiver)
            && !matches!(self.receiver_form(twin)?, Form::Reference { mutable: true, .. })
        {
            self.at(at);
            let name = instance.function.name;
            return self
                .emitter()
                .refuse(format!("a device cannot tell which trait's `{name}` this is; write `(*x).{name}(..)`"));
        }
        if !instance.sites.iter().any(|site| matches!(site, Site::Hidden)) {
            return Ok(());
        }
        if self.receiver_type(twin)?.precedes_inherent_methods(receiver) {
            return Ok(());
        }
        self.at(at);
        self.emitter().refuse(format!(
            "this calls the type's inherent method `{0}`, which a device lacks; to call the trait's, write `Trait::{0}(..)`",
            instance.function.name
        ))
    }
}
