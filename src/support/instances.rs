//! Gets the tags out of a shadow, and collects the sites that are made of them.
//!
//! Each instantiation of each device function has a call here for each of its sites, and these
//! make up most of the code that LLVM gets from a user's crate. So that it stays small, nothing
//! here is inlined, and nothing needs dropping if a site panics.

use std::mem::ManuallyDrop;

use ka_core::tree::{Function, Instance, Site};

use super::shadow::{Tag, tag};

/// A tuple of tags, with `()` as its last field.
pub trait Bundle {
    const TAGS: Self;
}

macro_rules! bundles {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: ?Sized, $($rest: ?Sized),*> Bundle for (Tag<$first>, $(Tag<$rest>,)* ()) {
            const TAGS: Self = (tag(), $(tag::<$rest>(),)* ());
        }
        bundles!($($rest)*);
    };
}

bundles!(A B C D E F G H I J K L M N O P);

pub fn as_tag<T: ?Sized>(tag: Tag<T>) -> Tag<T> {
    tag
}

/// The sites of an instance, in the order of their indices.
pub struct Sites(ManuallyDrop<Vec<Site>>);

impl Sites {
    #[inline(never)]
    pub fn with_capacity(count: usize) -> Self {
        Self(ManuallyDrop::new(Vec::with_capacity(count)))
    }

    #[inline(never)]
    pub fn push(&mut self, site: Site) {
        self.0.push(site);
    }

    /// Takes some of a long body's sites in a function of their own, since the time that rustc and
    /// LLVM spend on one function grows faster than its length.
    #[inline(never)]
    pub fn batch(&mut self, push: &dyn Fn(&mut Self)) {
        push(self);
    }

    #[inline(never)]
    pub fn finish(self, function: &'static Function) -> Instance {
        Instance { function, sites: ManuallyDrop::into_inner(self.0) }
    }
}
