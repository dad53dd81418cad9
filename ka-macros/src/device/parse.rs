//! Sorts the items that `#[device]` goes on into kinds.

use proc_macro2::{Span, TokenStream};
use syn::{DeriveInput, Error, Ident, Item, ItemFn, ItemImpl, ItemTrait};

use crate::spelling::traits::CoreTrait;
use crate::syntax::{implemented_trait, last_segment};

const USAGE: &str = "`#[device]` goes on a free function, a struct, an enum, a trait or a whole `impl`";

pub enum DeviceItem {
    Function {
        function: ItemFn,
        unchecked: bool,
    },
    /// A struct or an enum.
    Data(DeriveInput),
    /// An inherent `impl`, or one of a `#[device]` trait.
    Impl(ItemImpl),
    CoreImpl(CoreImpl),
    Trait(ItemTrait),
}

/// An `impl` of a trait of `core`.
pub struct CoreImpl {
    pub block: ItemImpl,
    /// The trait, as it is written.
    pub path: syn::Path,
    pub role: CoreTrait,
}

pub fn attribute(options: TokenStream, tokens: TokenStream) -> syn::Result<DeviceItem> {
    let unchecked = syn::parse2::<Ident>(options.clone()).is_ok_and(|option| option == "unchecked");
    match syn::parse2(tokens) {
        Ok(Item::Fn(function)) if unchecked && function.sig.receiver().is_none() => {
            Ok(DeviceItem::Function { function, unchecked })
        }
        _ if !options.is_empty() => {
            Err(Error::new_spanned(options, "the only option is `unchecked`, on a free function"))
        }
        Ok(parsed) => item(parsed),
        Err(_) => Err(Error::new(Span::call_site(), USAGE)),
    }
}

pub fn item(item: Item) -> syn::Result<DeviceItem> {
    match item {
        Item::Fn(function) => Ok(DeviceItem::Function { function, unchecked: false }),
        Item::Struct(definition) => Ok(DeviceItem::Data(definition.into())),
        Item::Enum(definition) => Ok(DeviceItem::Data(definition.into())),
        Item::Impl(block) => Ok(implementation(block)),
        Item::Trait(definition) => Ok(DeviceItem::Trait(definition)),
        Item::Union(union) => {
            Err(Error::new_spanned(union.union_token, "a union cannot be a device type; use an enum"))
        }
        Item::Const(_) | Item::Static(_) => {
            Err(Error::new(Span::call_site(), "constants work on a device as they are; remove `#[device]`"))
        }
        _ => Err(Error::new(Span::call_site(), USAGE)),
    }
}

fn implementation(block: ItemImpl) -> DeviceItem {
    if let Some(path) = implemented_trait(&block).cloned()
        && let Some(role) = CoreTrait::named(&last_segment(&path).ident)
    {
        DeviceItem::CoreImpl(CoreImpl { block, path, role })
    } else {
        DeviceItem::Impl(block)
    }
}

impl CoreImpl {
    /// The functions that a device would run. It never asks an iterator for its `size_hint`.
    pub fn methods(&self) -> impl Iterator<Item = &syn::ImplItemFn> {
        crate::syntax::methods(&self.block).filter(|method| method.sig.ident != "size_hint")
    }
}
