//! Finds the mistakes in an item. Those in the bodies of functions are found as they are lowered.

use syn::{Error, ImplItem};

use super::parse::{CoreImpl, DeviceItem};
use crate::spelling::traits::is_refused;
use crate::syntax::last_segment;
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
        DeviceItem::CoreImpl(implementation) => core_impl(implementation),
        _ => Ok(()),
    }
}

fn core_impl(CoreImpl { block, path, role }: &CoreImpl) -> syn::Result<()> {
    let name = &last_segment(path).ident;
    let Some(role) = role else {
        let message = format!(
            "a device cannot use `{name}`; remove `#[device]` from this `impl`, which then serves the host only"
        );
        return if is_refused(name) { Err(Error::new_spanned(path, message)) } else { Ok(()) };
    };
    let basis = role.method;
    block.items.iter().filter(|_| role.provides_methods()).try_for_each(|item| match item {
        // A hint has no bearing on an iterator's items, and a device never asks for it.
        ImplItem::Fn(method) if method.sig.ident != basis && method.sig.ident != "size_hint" => {
            let message = format!("a device derives this from `{basis}`, so it could differ from the host; remove it");
            Err(Error::new_spanned(&method.sig.ident, message))
        }
        ImplItem::Macro(call) => {
            Err(Error::new_spanned(call, "a device cannot see which methods this macro overrides; write its items out"))
        }
        _ => Ok(()),
    })
}
