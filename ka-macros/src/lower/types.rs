//! Refuses the types that no device has.

use quote::quote_spanned;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, ReturnType, Signature, Type};

use super::lowering::Lowering;
use crate::spelling::paths::may_need_heap;
use crate::syntax::has_impl_trait;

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
            _ => return visit_mut::visit_type_mut(self, ty),
        };
        self.0.refuse(&*ty, problem);
    }
}

impl Lowering<'_> {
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
