//! The types that a function writes out. It refuses those that no device has, and looks up the operators of others.

use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, GenericArgument, PathArguments, PathSegment, ReturnType, Signature, Type};

use super::lowering::Lowering;
use crate::spelling::paths::{is_among, is_number, is_primitive, may_need_heap};
use crate::syntax::{has_borrow, has_impl_trait, mentions, type_name};

struct TypeChecker<'a, 'b>(&'a mut Lowering<'b>);

impl VisitMut for TypeChecker<'_, '_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let problem = match ty {
            Type::Ptr(_) => "a device has no raw pointers; use a reference or an index",
            Type::TraitObject(_) => "a device has no `dyn` dispatch; use a generic parameter or a `#[device]` enum",
            Type::BareFn(_) => "a device has no function pointers; take `impl Fn(..)`, or match on a `#[device]` enum",
            // The user may have a type of their own with one of these names, so rustc decides.
            _ if may_need_heap(ty) && !has_impl_trait(ty) => {
                self.0.pending.push(quote_spanned!(ty.span()=> __ka::tag::<#ty>().__ka_needs_no_heap();));
                return visit_mut::visit_type_mut(self, ty);
            }
            _ => {
                self.0.look_up_operators(ty, false);
                return visit_mut::visit_type_mut(self, ty);
            }
        };
        self.0.refuse(&*ty, problem);
    }
}

/// Whether generic code might not find the `impl`s of a type by itself. It finds those of one with numbers for arguments.
fn has_other_arguments(segment: &PathSegment) -> bool {
    let PathArguments::AngleBracketed(list) = &segment.arguments else { return false };
    let is_other = |ty: &Type| !type_name(ty).is_some_and(|argument| is_number(&argument.ident));
    !is_among(&segment.ident, &["Option", "Result", "NdSlice", "PhantomData", "Range", "RangeInclusive"])
        && list.args.iter().any(|argument| match argument {
            GenericArgument::Type(ty) => is_other(ty),
            other => matches!(other, GenericArgument::Const(_)),
        })
}

impl Lowering<'_> {
    /// Where a type is written, rustc knows which generic `impl`s hold for it, and code that has only a bound does not.
    /// An alias can stand for any type, so a kernel's parameters count `always`.
    pub fn look_up_operators(&mut self, ty: &Type, always: bool) {
        let Some(segment) = type_name(ty).filter(|segment| !is_primitive(&segment.ident)) else { return };
        let is_whole = !has_borrow(ty) && !mentions(ty, |word| word == "_" || word == "impl");
        let is_wanted = always || (has_other_arguments(segment) && (self.context.is_free || !self.context.generic));
        let text = ty.to_token_stream().to_string();
        if is_whole && is_wanted && !self.context.library && !self.probed.contains(&text) {
            self.probed.push(text);
            let getter = self.sites.tag();
            self.sites.add(quote!(__ka::overloads_site(#getter)));
            self.pending.push(quote!(__ka::see(#getter, || __ka::impls!(@overloads #ty));));
        }
    }

    pub(super) fn check_type(&mut self, ty: &Type) {
        TypeChecker(self).visit_type_mut(&mut ty.clone());
    }

    pub fn check_signature(&mut self, signature: &Signature) {
        if let Some(token) = signature.asyncness {
            self.refuse(
                token,
                "a device cannot run `async` code; remove `async`, since launches are already asynchronous",
            );
        }
        for input in &signature.inputs {
            if let FnArg::Typed(typed) = input {
                self.check_type(&typed.ty);
            }
        }
        if let ReturnType::Type(_, ty) = &signature.output {
            self.check_type(ty);
        }
    }
}
