//! Compares the lists of names with the library that they describe.

use std::collections::BTreeSet;
use std::path::Path;

use syn::{Ident, Item, ItemImpl};

use super::functions::{CORE_FUNCTIONS, WRITING_METHODS, writes};
use super::traits::TRAITS_WITH_TWINS;
use crate::syntax::{is_unsized, methods};

fn library_items(file: &str) -> Vec<Item> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/lang").join(file);
    let source = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    syn::parse_file(&source).unwrap().items
}

/// The `impl` in a file that has the attribute `#[library(name)]`.
fn extension(file: &str, name: &str) -> Option<ItemImpl> {
    let is_named = |attr: &syn::Attribute| attr.parse_args::<Ident>().is_ok_and(|option| option == name);
    library_items(file).into_iter().find_map(|item| match item {
        Item::Impl(block) if block.attrs.iter().any(is_named) => Some(block),
        _ => None,
    })
}

fn set_of(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn the_core_functions_are_those_of_the_library() {
    let defined: BTreeSet<String> = library_items("core_functions.rs")
        .iter()
        .filter_map(|item| if let Item::Fn(function) = item { Some(function.sig.ident.to_string()) } else { None })
        .collect();
    assert_eq!(set_of(CORE_FUNCTIONS), defined);
}

#[test]
fn each_listed_trait_has_twins_in_the_library() {
    for name in TRAITS_WITH_TWINS {
        let twins = format!("{name}Twins");
        let found =
            ["core_traits.rs", "by_path/from.rs", "iterator.rs"].iter().any(|file| extension(file, &twins).is_some());
        assert!(found, "the library has no `{twins}`");
    }
}

#[test]
fn the_writing_methods_are_those_that_borrow_a_slice_mutably() {
    let items = ["elements", "order", "parts"].map(|file| library_items(&format!("slice/{file}.rs"))).concat();
    let blocks = items.iter().filter_map(|item| if let Item::Impl(block) = item { Some(block) } else { None });
    let mut listed = BTreeSet::new();
    let mut unlisted = BTreeSet::new();
    for method in blocks.filter(|block| is_unsized(&block.self_ty)).flat_map(methods) {
        let name = &method.sig.ident;
        let is_mutable = method.sig.receiver().is_some_and(|receiver| receiver.mutability.is_some());
        assert!(is_mutable || !writes(name), "`{name}` does not write");
        if WRITING_METHODS.iter().any(|listed| name == listed) {
            listed.insert(name.to_string());
        } else if is_mutable && !writes(name) {
            unlisted.insert(name.to_string());
        }
    }
    assert_eq!(set_of(WRITING_METHODS), listed);
    // Integers, atomics and `Ordering` have methods of these names that take no `&mut self`.
    assert_eq!(unlisted, set_of(&["reverse", "rotate_left", "rotate_right", "swap"]));
}
