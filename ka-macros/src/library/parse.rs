//! Sorts the library's items into kinds, by their options, and holds them to the rules of `#[device]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{DeriveInput, Error, Ident, ImplItem, ItemFn, ItemImpl, Token};

use crate::device::parse::{DeviceItem, ForeignImpl};
use crate::device::{self, validate};

pub enum LibraryItem {
    /// An item that stays, as with `#[device]`.
    Device(DeviceItem),
    /// A function of which only the twin is wanted.
    Function {
        function: ItemFn,
        exact: bool,
    },
    /// An `impl` of which only the mirror is wanted.
    Operator(ForeignImpl),
    Extension(Extension),
    /// A type of another crate, and a struct with the same fields.
    Foreign {
        mirror: DeriveInput,
        path: syn::Path,
    },
}

/// Twins for the methods of a type that we cannot add methods to.
pub struct Extension {
    /// The trait that holds the twins.
    pub name: Ident,
    /// For a family of numbers, the trait that its members and the references to them have.
    pub receiver: Option<Ident>,
    /// Whether the prelude lacks the trait that it stands for.
    pub is_late: bool,
    pub block: ItemImpl,
}

pub fn attribute(options: TokenStream, item: TokenStream) -> syn::Result<LibraryItem> {
    if let Ok(syn::MetaNameValue { value: syn::Expr::Path(foreign), .. }) = syn::parse2(options.clone()) {
        return Ok(LibraryItem::Foreign { mirror: syn::parse2(item)?, path: foreign.path });
    }
    let names = Vec::from_iter(Punctuated::<Ident, Token![,]>::parse_terminated.parse2(options.clone())?);
    let item = match device::parse::item(syn::parse2(item)?)? {
        // With `twins` there is no `impl` on the host, and the trait need not be in scope.
        DeviceItem::Unsorted(implementation) if !names.is_empty() => DeviceItem::ForeignImpl(implementation),
        other => other,
    };
    validate::item(&item)?;
    match (&names[..], item) {
        ([], item) => Ok(LibraryItem::Device(item)),
        ([name], DeviceItem::Function { function, .. }) if name == "twins" || name == "exact" => {
            Ok(LibraryItem::Function { function, exact: name == "exact" })
        }
        ([name], DeviceItem::ForeignImpl(implementation)) if name == "twins" => {
            Ok(LibraryItem::Operator(implementation))
        }
        ([name, rest @ ..], DeviceItem::Impl(block)) if block.trait_.is_none() && rest.len() <= 1 => {
            if let Some(other) = block.items.iter().find(|item| !matches!(item, ImplItem::Fn(_))) {
                return Err(Error::new_spanned(other, "only functions have twins"));
            }
            let is_late = rest.first().is_some_and(|option| option == "late");
            let receiver = rest.first().filter(|_| !is_late).cloned();
            Ok(LibraryItem::Extension(Extension { name: name.clone(), receiver, is_late, block }))
        }
        _ => Err(Error::new_spanned(options, "these options do not fit this item")),
    }
}

/// The path in `#[twin_of(path)]`.
pub fn twin_of(attrs: &[syn::Attribute]) -> syn::Result<Option<TokenStream>> {
    attrs.iter().find(|attr| attr.path().is_ident("twin_of")).map(syn::Attribute::parse_args).transpose()
}
