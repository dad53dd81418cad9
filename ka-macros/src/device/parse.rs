//! Sorts the items that `#[device]` goes on into kinds.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, Ident, Item, ItemFn, ItemImpl, ItemTrait, Token};

use crate::errors::unreadable;
use crate::spelling::traits::{OperatorTrait, has_method_twins, has_no_code};
use crate::syntax::{implemented_trait, last_segment, methods};

const USAGE: &str =
    "`#[device]` goes on a free function, a struct, an enum, a trait, a whole `impl` or a `macro_rules!`";
const OPTIONS: &str =
    "the options are `unchecked`, on a free function, and `fast_math`, on a free function, an `impl` or a trait";

pub enum DeviceItem {
    Function {
        function: ItemFn,
        unchecked: bool,
    },
    /// A struct or an enum.
    Data(DeriveInput),
    /// An inherent `impl`, or one of a `#[device]` trait.
    Impl(ItemImpl),
    ForeignImpl(ForeignImpl),
    /// An `impl` of a trait, until rustc has said whether the trait has `#[device]`.
    Unsorted(ForeignImpl),
    Trait(ItemTrait),
    Macro(syn::ItemMacro),
}

/// An `impl` of a trait that has no room for twins.
pub struct ForeignImpl {
    pub block: ItemImpl,
    /// The trait, as it is written.
    pub path: syn::Path,
    pub role: Role,
}

/// How a device finds the methods of such an `impl`.
#[derive(Clone, Copy)]
pub enum Role {
    /// As an operator, by the types of its operands.
    Operator(OperatorTrait),
    /// Through the library's twins of the trait's methods.
    Methods,
    /// By name, where a call shows the type.
    Unknown,
    /// It runs none.
    HostOnly,
}

/// The item, and whether it has the option `fast_math`.
pub fn attribute(options: TokenStream, tokens: TokenStream) -> syn::Result<(DeviceItem, bool)> {
    let misuse = || Error::new_spanned(&options, OPTIONS);
    let names = Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options.clone()).map_err(|_| misuse())?;
    let mut item = item(syn::parse2(tokens).map_err(unreadable)?)?;
    let mut fast_math = false;
    for name in names {
        match &mut item {
            DeviceItem::Data(_) | DeviceItem::Macro(_) => return Err(misuse()),
            DeviceItem::Function { unchecked, .. } if name == "unchecked" => *unchecked = true,
            _ if name == "fast_math" => fast_math = true,
            _ => return Err(misuse()),
        }
    }
    Ok((item, fast_math))
}

pub fn item(item: Item) -> syn::Result<DeviceItem> {
    match item {
        Item::Fn(function) => Ok(DeviceItem::Function { function, unchecked: false }),
        Item::Struct(definition) => Ok(DeviceItem::Data(definition.into())),
        Item::Enum(definition) => Ok(DeviceItem::Data(definition.into())),
        Item::Impl(block) => Ok(implementation(block)),
        Item::Trait(definition) => Ok(DeviceItem::Trait(definition)),
        Item::Macro(definition) if definition.ident.is_some() => Ok(DeviceItem::Macro(definition)),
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
    let Some(path) = implemented_trait(&block).cloned() else { return DeviceItem::Impl(block) };
    let name = &last_segment(&path).ident;
    let names: Vec<&Ident> = methods(&block).map(|method| &method.sig.ident).collect();
    let has_types = block.items.iter().any(|item| matches!(item, syn::ImplItem::Type(_)));
    let role = match OperatorTrait::named(name) {
        Some(known) => Role::Operator(known),
        None if has_method_twins(name) => Role::Methods,
        None if has_no_code(name) => Role::HostOnly,
        None => OperatorTrait::with_items(&names, has_types).map_or(Role::Unknown, Role::Operator),
    };
    DeviceItem::Unsorted(ForeignImpl { block, path, role })
}

/// The input of `sorted_impl!`: `@device` if the trait has that attribute, and otherwise `@impl`. Then
/// whether the `impl` has the option `fast_math`, and the `impl`.
pub fn sorted(input: ParseStream<'_>) -> syn::Result<(DeviceItem, bool)> {
    input.parse::<Token![@]>()?;
    let has_attribute = Ident::parse_any(input)? == "device";
    let fast_math = input.parse::<syn::LitBool>()?.value;
    let item = match implementation(input.parse()?) {
        DeviceItem::Unsorted(unsorted) if has_attribute => DeviceItem::Impl(unsorted.block),
        DeviceItem::Unsorted(unsorted) => DeviceItem::ForeignImpl(unsorted),
        other => other,
    };
    Ok((item, fast_math))
}
