//! Keeps layouts for as long as the process lives.

use std::any::TypeId;
use std::sync::{PoisonError, RwLock};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::facts::{Layout, Type};

/// A Rust type with its layout and a way to encode its values.
#[derive(Clone, Copy, Debug)]
pub struct Registered {
    /// The layout.
    pub ty: Type,
    /// Encodes into zeroed bytes. The pointer must be to a valid value of the registered type.
    pub encode: unsafe fn(*const (), &mut [u8]),
}

static REGISTRY: RwLock<FxHashMap<TypeId, Registered>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// The entry of a type, if it has been registered.
pub fn registered(id: TypeId) -> Option<Registered> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner).get(&id).copied()
}

/// The layout of a type, computed on first use. Generic code that has no bound to reach a layout
/// through finds it here, by identity.
pub fn register(id: TypeId, layout: fn() -> Layout, encode: unsafe fn(*const (), &mut [u8])) -> Type {
    if let Some(known) = registered(id) {
        return known.ty;
    }
    let layout = layout();
    let mut registry = REGISTRY.write().unwrap_or_else(PoisonError::into_inner);
    registry.entry(id).or_insert_with(|| Registered { ty: Box::leak(Box::new(layout)), encode }).ty
}

/// The layout of a type that has no Rust identity at hand. Equal layouts share one allocation.
pub fn intern(layout: Layout) -> Type {
    static INTERNED: RwLock<FxHashSet<Type>> = RwLock::new(FxHashSet::with_hasher(FxBuildHasher));
    if let Some(&known) = INTERNED.read().unwrap_or_else(PoisonError::into_inner).get(&layout) {
        return known;
    }
    let mut interned = INTERNED.write().unwrap_or_else(PoisonError::into_inner);
    // Another thread may have added it between the two locks.
    interned.get(&layout).copied().unwrap_or_else(|| {
        let ty: Type = Box::leak(Box::new(layout));
        interned.insert(ty);
        ty
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::primitive::Prim;
    use crate::types::{MEMORY_ORDERING, ORDERING};

    #[test]
    fn equal_layouts_share_an_allocation() {
        let array = |prim, len| intern(Layout::array(Box::leak(Box::new(Layout::scalar(prim))), len));
        assert!(std::ptr::eq(array(Prim::U32, 3), array(Prim::U32, 3)));
        assert!(!std::ptr::eq(array(Prim::U32, 3), array(Prim::F32, 3)));
        assert!(!std::ptr::eq(array(Prim::U32, 3), array(Prim::U32, 4)));
    }

    #[test]
    fn types_of_one_name_stay_apart() {
        let [a, b] = [&ORDERING, &MEMORY_ORDERING].map(|adt| intern(Layout::tagged(adt.nominal(), &[&[], &[]])));
        assert!(!std::ptr::eq(a, b));
    }
}
