//! Finds the mistakes in an item. Those in the bodies of functions are found as they are lowered.

use syn::Error;

use super::parse::{CoreImpl, DeviceItem};
use crate::spelling::traits::CoreTrait;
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

fn core_impl(implementation: &CoreImpl) -> syn::Result<()> {
    match implementation.role {
        CoreTrait::Refused => {
            let name = &last_segment(&implementation.path).ident;
            let message = format!(
                "a device cannot use `{name}`; remove `#[device]` from this `impl`, which then serves the host only"
            );
            Err(Error::new_spanned(&implementation.path, message))
        }
        CoreTrait::Operator { basis: Some(basis), .. }
            if let Some(other) = implementation.methods().find(|method| method.sig.ident != basis) =>
        {
            let message = format!("a device derives this from `{basis}`, so it could differ from the host; remove it");
            Err(Error::new_spanned(&other.sig.ident, message))
        }
        _ => Ok(()),
    }
}
