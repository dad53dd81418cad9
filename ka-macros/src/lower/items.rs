//! The items that a block declares. Throughout the block, they hide the variables around it.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Block, Fields, ForeignItem, Ident, Item, ItemUse, Stmt, UseTree};

use crate::syntax::{is_punct, last_segment};

/// What a name that an item declares is a name of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    DeviceFunction,
    /// A `const`, a `static` or a unit struct.
    Constant,
    Other,
}

/// A `use` that is taken to hide no variable, which rustc must confirm.
struct Import {
    item: TokenStream,
    /// The variables from outside the block that are used in it.
    passed: Vec<Ident>,
}

#[derive(Default)]
pub struct Items {
    names: Vec<(Ident, ItemKind)>,
    imports: Vec<Import>,
}

impl Items {
    pub fn of(block: &Block) -> Self {
        let mut items = Self::default();
        for statement in &block.stmts {
            let Stmt::Item(item) = statement else { continue };
            match item {
                Item::Fn(function) => {
                    let is_device = function.attrs.iter().any(|attr| last_segment(attr.path()).ident == "device");
                    items.add(&function.sig.ident, if is_device { ItemKind::DeviceFunction } else { ItemKind::Other });
                }
                Item::Const(syn::ItemConst { ident, .. })
                | Item::Static(syn::ItemStatic { ident, .. })
                | Item::Struct(syn::ItemStruct { ident, fields: Fields::Unit, .. }) => {
                    items.add(ident, ItemKind::Constant);
                }
                Item::Struct(syn::ItemStruct { ident, fields: Fields::Unnamed(_), .. }) => {
                    items.add(ident, ItemKind::Other);
                }
                Item::ForeignMod(foreign) => foreign.items.iter().for_each(|item| match item {
                    ForeignItem::Fn(function) => items.add(&function.sig.ident, ItemKind::Other),
                    ForeignItem::Static(global) => items.add(&global.ident, ItemKind::Other),
                    _ => {}
                }),
                Item::Use(import) => items.add_import(import, block),
                _ => {}
            }
        }
        items
    }

    fn add(&mut self, name: &Ident, kind: ItemKind) {
        self.names.push((name.clone(), kind));
    }

    /// A module or a macro can share a variable's name, and the block shows which names are those.
    fn add_import(&mut self, import: &ItemUse, block: &Block) {
        let mut names = Vec::new();
        let mut is_certain = imported_names(&import.tree, &mut names);
        let is_other =
            |statement: &&Stmt| !matches!(statement, Stmt::Item(Item::Use(own)) if std::ptr::eq(own, import));
        let others = block.stmts.iter().filter(is_other);
        let code = quote!(#(#others)*);
        for name in names {
            if is_module_or_macro(name, code.clone()) {
                is_certain = false;
            } else {
                self.add(name, ItemKind::Other);
            }
        }
        if !is_certain {
            self.imports.push(Import { item: import.to_token_stream(), passed: Vec::new() });
        }
    }

    /// The item with this name, if there is one.
    pub fn find(&self, name: &str) -> Option<ItemKind> {
        self.names.iter().find(|(known, _)| known.unraw() == name).map(|&(_, kind)| kind)
    }

    /// Notes that a name in the block is taken for a variable from outside it.
    pub fn note_passage(&mut self, name: &Ident) {
        for import in &mut self.imports {
            if !import.passed.iter().any(|known| known.unraw() == name.unraw()) {
                import.passed.push(name.clone());
            }
        }
    }

    /// The inside of the block's shadow, given its statements. `is_variable` says whether a name may be one outside it.
    pub fn around(&self, statements: TokenStream, is_variable: impl Fn(&Ident) -> bool) -> TokenStream {
        let proofs = self.proofs();
        // A call imports its function, which rustc forbids if a variable is next in line for the name.
        let hiding =
            self.names.iter().filter(|(name, kind)| *kind == ItemKind::Other && name != "_" && is_variable(name));
        let names: Vec<&Ident> = hiding.map(|(name, _)| name).collect();
        if names.is_empty() { quote!(#proofs #statements) } else { quote!(#(fn #names() {})* { #proofs #statements }) }
    }

    /// Statements that compile only if no import hides a variable that the block is taken to use.
    fn proofs(&self) -> TokenStream {
        let proof = |Import { item, passed }: &Import| {
            // The functions let a `let` declare a name that is also a constant's.
            quote!({
                #(fn #passed() {} let #passed = __ka::Variable;)*
                { #item #(__ka::not_hidden(#passed);)* }
            })
        };
        self.imports.iter().filter(|import| !import.passed.is_empty()).map(proof).collect()
    }
}

/// Collects the names that an import spells out, and says whether those are all.
fn imported_names<'t>(tree: &'t UseTree, names: &mut Vec<&'t Ident>) -> bool {
    match tree {
        UseTree::Path(path) => return imported_names(&path.tree, names),
        UseTree::Group(group) => return group.items.iter().filter(|tree| !imported_names(tree, names)).count() == 0,
        UseTree::Glob(_) => return false,
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) if ident == "self" => {}
        UseTree::Name(syn::UseName { ident: name }) | UseTree::Rename(syn::UseRename { rename: name, .. }) => {
            names.push(name);
        }
    }
    true
}

/// Whether some code has `name::item` or `name!(..)`.
fn is_module_or_macro(name: &Ident, code: TokenStream) -> bool {
    let tokens = Vec::from_iter(code);
    (0..tokens.len()).any(|index| match &tokens[index..] {
        [TokenTree::Group(group), ..] => is_module_or_macro(name, group.stream()),
        [TokenTree::Ident(ident), bang, TokenTree::Group(_), ..] if ident == name => is_punct(bang, '!'),
        [TokenTree::Ident(ident), TokenTree::Punct(colon), _, next, ..] if ident == name => {
            colon.as_char() == ':' && colon.spacing() == Spacing::Joint && !is_punct(next, '<')
        }
        _ => false,
    })
}
