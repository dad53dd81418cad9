//! The `impl` of a trait without `#[device]` cannot hold twins. So its methods get *mirrors*, which are `impl`s of
//! hidden traits that lead to their twins.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{GenericArgument, Ident, ImplItemFn, ItemImpl, PathArguments, ReturnType, Type, parse_quote};

use super::detach::{Detach, Qualify};
use super::host_default::is_device_code;
use super::parse::{ForeignImpl, Role};
use super::{registration, shadowing};
use crate::generated::{allow_all, conditions, name_key};
use crate::lower::Context;
use crate::spelling::traits::OperatorTrait;
use crate::syntax::{generic_names, has_impl_trait, is_unsized, last_segment, methods};
use crate::{sized, twin};

/// The mirrors of an `impl`, each in a block of its own.
pub fn of(implementation: &ForeignImpl, context: Context<'_>) -> TokenStream {
    let ItemImpl { generics, self_ty, .. } = &implementation.block;
    let is_checked = generics.params.is_empty() && !context.library && shadowing::is_nameable(self_ty);
    let all = || methods(&implementation.block).filter(|method| !is_for_host(method));
    let names: Vec<Ident> = all().map(|method| method.sig.ident.clone()).collect();
    let (mirrors, check): (Vec<TokenStream>, _) = match implementation.role {
        Role::Operator(role) => {
            let required = all().filter(|method| method.sig.ident == role.method && is_device_code(method));
            let mirrors = required.map(|method| of_operator(implementation, role, method, context)).collect();
            (mirrors, shadowing::of_core_trait(&format_ident!("{}", role.name), self_ty))
        }
        Role::Methods => (of_methods(implementation, context), shadowing::of_methods(&names, self_ty)),
        Role::Unknown => (
            all().filter_map(|method| by_name(implementation, method, context)).collect(),
            shadowing::of_methods(&names, self_ty),
        ),
        Role::HostOnly => return TokenStream::new(),
    };
    let check = is_checked.then_some(check);
    let allow = allow_all();
    quote!(#(#allow const _: () = { use ::ka::__private as __ka; #mirrors };)* #check)
}

/// Whether a method has `#[device(host)]`.
pub fn is_for_host(method: &ImplItemFn) -> bool {
    method.attrs.iter().any(is_host_attribute)
}

pub fn is_host_attribute(attr: &syn::Attribute) -> bool {
    last_segment(attr.path()).ident == "device" && attr.parse_args::<Ident>().is_ok_and(|option| option == "host")
}

fn first_argument(path: &syn::Path) -> Option<Type> {
    match &last_segment(path).arguments {
        PathArguments::AngleBracketed(list) if let Some(GenericArgument::Type(ty)) = list.args.first() => {
            Some(ty.clone())
        }
        _ => None,
    }
}

fn qualified(block: &ItemImpl, source: &syn::Path, method: &ImplItemFn) -> ImplItemFn {
    let mut method = method.clone();
    Qualify { block, source }.visit_impl_item_fn_mut(&mut method);
    method
}

/// An expression that gives a method's `Callee`, in an `impl` for the same type.
fn callee(method: &ImplItemFn, context: Context<'_>) -> TokenStream {
    let types = twin::parameter_types(&method.sig);
    let body = twin::body(&method.sig, &method.block, &quote!(::ka::__private::tag::<(#(#types,)*)>()), context);
    quote!(::ka::__private::callee_of(#body))
}

/// A trait whose one function gives the `Callee` for any generic arguments of the method, and the path of that function.
fn holder(block: &ItemImpl, method: &ImplItemFn, context: Context<'_>) -> (TokenStream, TokenStream) {
    let mut outer = block.generics.clone();
    let mut own = sized::for_sized_types(&method.sig).generics;
    [&mut outer, &mut own].into_iter().for_each(|generics| Detach(block).visit_generics_mut(generics));
    let (parameters, arguments, where_clause) = outer.split_for_impl();
    let own_clause = &own.where_clause;
    let signature = quote!(fn callee #own () -> __ka::tree::Callee #own_clause);
    let self_ty = &block.self_ty;
    let callee = callee(method, context);
    let definition = quote! {
        trait __Holder #outer #where_clause { #signature; }
        impl #parameters __Holder #arguments for #self_ty #where_clause { #[inline] #signature { #callee } }
    };
    (definition, quote!(<#self_ty as __Holder #arguments>::callee))
}

/// What one `impl` of `Overloaded` is made from.
struct Overload<'a> {
    operator: TokenStream,
    right: Type,
    method: ImplItemFn,
    /// The trait that the user's path must mean.
    known: TokenStream,
    /// What a generic method is instantiated with. Staging goes by values, so one type serves for all.
    erased: TokenStream,
    implementation: &'a ForeignImpl,
}

impl Overload<'_> {
    fn mirror(&self, context: Context<'_>) -> TokenStream {
        let Self { operator, right, method, known, erased, implementation: ForeignImpl { block, path, .. } } = self;
        let ItemImpl { generics, self_ty, .. } = block;
        let name = &method.sig.ident;
        let is_generic = method.sig.generics.type_params().next().is_some();
        let turbofish = is_generic.then(|| quote!(::<#erased>));
        let (holder, callee) = match is_generic.then(|| holder(block, method, context)) {
            Some((definition, function)) => (definition, quote!(#function #turbofish())),
            None => (TokenStream::new(), callee(method, context)),
        };
        // This also proves that the right operand is the one that rustc reads from the header.
        let proof = quote_spanned!(path.span()=> __ka::same_function((<Self as #path>::#name #turbofish, <Self as #known>::#name #turbofish)););
        let proof = (!context.library).then_some(proof);
        let where_clause = &generics.where_clause;
        quote! {
            #holder
            impl #generics __ka::Overloaded<#operator, #right> for #self_ty #where_clause {
                #[inline]
                fn callee() -> __ka::tree::Callee { #proof #callee }
            }
        }
    }
}

fn operator_number(operator: &Ident) -> TokenStream {
    quote!({ ::ka::__private::tree::Operator::#operator as u8 })
}

fn of_operator(
    implementation: &ForeignImpl,
    role: OperatorTrait,
    method: &ImplItemFn,
    context: Context<'_>,
) -> TokenStream {
    let ForeignImpl { block, path, .. } = implementation;
    let right = first_argument(path).unwrap_or_else(|| parse_quote!(Self));
    let overload = Overload {
        operator: operator_number(&role.operator()),
        method: qualified(block, &role.supertrait(&right).unwrap_or_else(|| path.clone()), method),
        known: role.path(&right),
        erased: if role.name == "Hash" { quote!(__ka::AnyHasher) } else { quote!(__ka::AnyItems<#right>) },
        right,
        implementation,
    };
    let mirror = overload.mirror(context);
    let entry = (!context.library).then(|| registration::of(block, &overload.operator, &overload.right)).flatten();
    let conditions = conditions(&method.attrs);
    quote!(#conditions const _: () = { #mirror #entry };)
}

/// A mirror for each method, and one for the trait that lists them.
fn of_methods(implementation: &ForeignImpl, context: Context<'_>) -> Vec<TokenStream> {
    let ForeignImpl { block, path, .. } = implementation;
    let name = &last_segment(path).ident;
    let argument = first_argument(path);
    let known = argument.as_ref().map_or(quote!(__ka::known::#name), |argument| quote!(__ka::known::#name<#argument>));
    let argument = argument.unwrap_or_else(|| parse_quote!(()));
    let named = |text: String| -> Type { parse_quote!(__ka::Named<{ __ka::key(#text) }, #argument>) };
    let operator = operator_number(&format_ident!("Method"));
    let overloads: Vec<Overload<'_>> = methods(block)
        .map(|method| Overload {
            operator: operator.clone(),
            right: named(format!("{name}::{}", method.sig.ident)),
            method: qualified(block, path, method),
            known: known.clone(),
            erased: quote!(__ka::AnyNumber),
            implementation,
        })
        .collect();
    let whole = named(name.to_string());
    let rights = overloads.iter().map(|overload| &overload.right);
    let entry = registration::of(block, &operator, &whole);
    let ItemImpl { generics, self_ty, .. } = block;
    let where_clause = &generics.where_clause;
    let list = quote! {
        impl #generics __ka::Overloaded<#operator, #whole> for #self_ty #where_clause {
            fn all() -> __ka::Overloads {
                ::std::vec![#(__ka::overload::<#operator, Self, #rights>()),*]
            }
        }
        #entry
    };
    overloads.iter().map(|overload| overload.mirror(context)).chain([list]).collect()
}

/// The mirrors through which a call by a method's name or by its path finds it.
fn by_name(implementation: &ForeignImpl, method: &ImplItemFn, context: Context<'_>) -> Option<TokenStream> {
    let ForeignImpl { block, path, .. } = implementation;
    let method = qualified(block, path, method);
    if has_impl_trait(&method.sig) {
        return None;
    }
    let name = &method.sig.ident;
    let original = quote!(<Self as #path>::#name);
    let (holder, callee) = holder(block, &method, Context { original: Some(&original), ..context });
    let mut signature = sized::for_sized_types(&method.sig);
    Detach(block).visit_signature_mut(&mut signature);
    let mut generics = block.generics.clone();
    Detach(block).visit_generics_mut(&mut generics);
    generics.params.extend(signature.generics.params.iter().cloned());
    generics
        .make_where_clause()
        .predicates
        .extend(signature.generics.where_clause.iter().flat_map(|own| own.predicates.clone()));
    let (generics, _, where_clause) = generics.split_for_impl();

    let key = name_key(&name.unraw().to_string());
    let own: Vec<&Ident> = generic_names(&signature.generics).collect();
    let given = signature.generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(__ka::Tag<#ident>)),
        syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!([(); #ident])),
        syn::GenericParam::Lifetime(_) => None,
    });
    let given = quote!((#(#given,)*));
    let output = if let ReturnType::Type(_, ty) = &signature.output { quote!(#ty) } else { quote!(()) };
    let types: Vec<&Type> = twin::parameter_types(&signature).collect();
    let link = |implementor: TokenStream, has_receiver: bool| {
        let args = &types[usize::from(has_receiver)..];
        quote! {
            impl #generics __ka::Callable<__Holds, __ka::Form<#key, #has_receiver, #given, (#(#args,)*), #output>> for #implementor #where_clause {
                #[inline]
                fn callee() -> __ka::tree::Callee { #callee::<#(#own),*>() }
            }
        }
    };
    let self_ty = &block.self_ty;
    let receivers = match types.first().filter(|_| signature.receiver().is_some()) {
        None => Vec::new(),
        // A `#[device]` trait's own twin would be found first, and it needs a sized type.
        Some(_) if is_unsized(self_ty) => {
            [quote!(), quote!(&), quote!(&mut)].map(|lent| quote!(__ka::Receiver<#lent #self_ty>)).into()
        }
        Some(receiver) => vec![quote!(#receiver)],
    };
    let by_method = receivers.into_iter().map(|receiver| link(receiver, true));
    let by_path = link(quote!(#self_ty), false);
    let conditions = conditions(&method.attrs);
    Some(quote!(#conditions const _: () = { pub enum __Holds {} #holder #by_path #(#by_method)* };))
}
