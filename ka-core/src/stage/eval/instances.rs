//! The functions that a kernel has reached, with what rustc inferred about each.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::stage::library::Overloads;
use crate::stage::value::InstanceId;
use crate::types::{Instance, Overload, Site};

/// Each function is instantiated once, and the operators that it names are known from then on.
#[derive(Default)]
pub struct Instances {
    known: FxHashMap<InstanceId, Rc<Instance>>,
    overloads: Overloads,
}

impl Instances {
    /// `library` holds the operators that are known from the start.
    pub fn new(library: &[Overload]) -> Self {
        let mut instances = Self::default();
        instances.overloads.extend(library.iter().copied());
        instances
    }

    pub fn get(&mut self, function: fn() -> Instance) -> Rc<Instance> {
        let instance = self.known.entry(InstanceId::of(function)).or_insert_with(|| {
            let instance = function();
            for site in &instance.sites {
                match site {
                    Site::Overload(overload) => self.overloads.extend([*overload]),
                    Site::Overloads(overloads) => self.overloads.extend(overloads.iter().copied()),
                    _ => {}
                }
            }
            Rc::new(instance)
        });
        instance.clone()
    }

    pub fn overloads(&self) -> &Overloads {
        &self.overloads
    }
}
