//! Merges neighbouring accesses to device memory into aligned ones of 8 or 16 bytes.

use super::neighbours::{Neighbours, merge_all};
use crate::ir::{Kind, Load, Module, Store};

pub fn run(module: &mut Module) {
    merge_all(module, |module, block, position| {
        let find = |width| Neighbours::find(module, block, position, width, |first| first.bytes >= 4);
        let Some(found) = [16, 8].into_iter().find_map(find) else { return false };
        let Neighbours { address, bytes, values, .. } = &found;
        let kind = if found.is_store {
            Kind::Store(Store { values: values.clone(), address: address.clone(), bytes: *bytes })
        } else {
            Kind::Load(Load { results: values.clone(), address: address.clone(), bytes: *bytes })
        };
        found.replace(block, vec![kind]);
        true
    });
}
