//! Finds the mistakes in an item. Those in the bodies of functions are found as they are lowered.

use syn::{Error, ImplItem};

use super::mirror::is_for_host;
use super::parse::{DeviceItem, ForeignImpl, Role};
use crate::syntax::{last_segment, methods};
use crate::twin::allow_unchecked;

pub fn item(item: &DeviceItem) -> syn::Result<()> {
    match item {
        DeviceItem::Function { function, .. } if function.sig.receiver().is_some() => {
            Err(Error::new_spanned(&function.sig.ident, "put `#[device]` on the whole `impl`, not on one method"))
        }
        DeviceItem::Function { function, unchecked: true } => allow_unchecked(&function.sig),
        DeviceItem::Data(input) if matches!(&input.data, syn::Data::Enum(data) if data.variants.is_empty()) => {
            let message = "an enum with no variants has no values, so it cannot be a device type";
            Err(Error::new_spanned(&input.ident, message))
        }
        DeviceItem::ForeignImpl(implementation) => foreign_impl(implementation),
        _ => Ok(()),
    }
}

fn foreign_impl(ForeignImpl { block, path, role }: &ForeignImpl) -> syn::Result<()> {
    if last_segment(path).ident == "Drop" {
        let message = "a device drops nothing; remove `#[device]` from this `impl`, and keep its type on the host";
        return Err(Error::new_spanned(path, message));
    }
    if let Some(method) = methods(block).find(|method| is_for_host(method)).filter(|_| !matches!(role, Role::Unknown)) {
        return Err(Error::new_spanned(
            &method.sig.ident,
            "a device may call this by itself, so it cannot be `#[device(host)]`",
        ));
    }
    let Role::Operator(role) = role else { return Ok(()) };
    let basis = role.method;
    block.items.iter().filter(|_| role.provides_methods()).try_for_each(|item| match item {
        // A hint has no bearing on an iterator's items, and a device never asks for it.
        ImplItem::Fn(method) if method.sig.ident != basis && method.sig.ident != "size_hint" => {
            let message = format!("a device derives this from `{basis}`, so it could differ from the host; remove it");
            Err(Error::new_spanned(&method.sig.ident, message))
        }
        _ => Ok(()),
    })
}
