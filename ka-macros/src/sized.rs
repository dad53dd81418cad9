//! The type parameters that are `?Sized` in an original and cannot be in its twin.

use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{GenericParam, Generics, Ident, Signature, Token, TypeParamBound, WherePredicate};

use crate::spelling::traits::is_of_core;
use crate::syntax::{last_segment, type_name};

/// Visits the bounds of each type parameter, wherever they are written.
fn bounds_of(
    generics: &mut Generics,
) -> impl Iterator<Item = (Option<Ident>, &mut Punctuated<TypeParamBound, Token![+]>)> {
    let inline = generics.params.iter_mut().filter_map(|param| match param {
        GenericParam::Type(param) => Some((Some(param.ident.clone()), &mut param.bounds)),
        _ => None,
    });
    let clauses = generics.where_clause.iter_mut().flat_map(|clause| &mut clause.predicates).filter_map(|predicate| {
        match predicate {
            WherePredicate::Type(bounded) => {
                Some((type_name(&bounded.bounded_ty).map(|last| last.ident.clone()), &mut bounded.bounds))
            }
            _ => None,
        }
    });
    inline.chain(clauses)
}

fn is_maybe_sized(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound) if matches!(bound.modifier, syn::TraitBoundModifier::Maybe(_)))
}

fn may_be_device_trait(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound) if !is_of_core(&last_segment(&bound.path).ident))
}

/// The parameters that are `?Sized` and may be bounded by a `#[device]` trait.
pub fn unsized_parameters(generics: &Generics) -> Vec<Ident> {
    let with = |test: fn(&TypeParamBound) -> bool| {
        Vec::from_iter(
            bounds_of(&mut generics.clone()).filter(|(_, bounds)| bounds.iter().any(test)).filter_map(|(name, _)| name),
        )
    };
    let bounded = with(may_be_device_trait);
    with(is_maybe_sized).into_iter().filter(|name| bounded.contains(name)).collect()
}

struct SizedArguments;

impl VisitMut for SizedArguments {
    fn visit_type_impl_trait_mut(&mut self, ty: &mut syn::TypeImplTrait) {
        if ty.bounds.iter().any(may_be_device_trait) {
            ty.bounds = std::mem::take(&mut ty.bounds).into_iter().filter(|bound| !is_maybe_sized(bound)).collect();
        }
    }
}

/// The signature with those parameters sized. The twins of a trait need that, or it would lose its `dyn` form.
pub fn for_sized_types(original: &Signature) -> Signature {
    let names = unsized_parameters(&original.generics);
    let mut signature = original.clone();
    for (_, bounds) in
        bounds_of(&mut signature.generics).filter(|(name, _)| name.as_ref().is_some_and(|name| names.contains(name)))
    {
        *bounds = std::mem::take(bounds).into_iter().filter(|bound| !is_maybe_sized(bound)).collect();
    }
    signature.inputs.iter_mut().for_each(|input| SizedArguments.visit_fn_arg_mut(input));
    signature
}
