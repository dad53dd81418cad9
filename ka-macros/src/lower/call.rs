//! Calls, and functions as values. The shadow names the callee's twin, so rustc's own lookup finds it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, PathArguments};

use super::captures::Access;
use super::fallbacks::Call;
use super::items::ItemKind;
use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::generated::{hidden, twin_name};
use crate::spans::FirstSpan;
use crate::spelling::functions::{self, core_function};
use crate::spelling::paths::{
    is_among, is_associated, is_built_in_type, is_capitalized, is_name_of_a_type, is_number, is_primitive,
};
use crate::spelling::traits;
use crate::syntax::{bare_expr, last_segment, owner, type_name, without_arguments};

/// The arguments that the stand-ins for functions without `#[device]` go up to.
const MAX_ARGUMENTS: usize = 12;

/// `path` in a block where `fallback` and `preferred` give its first name a meaning. The second wins
/// wherever it has one.
fn scoped(fallback: TokenStream, preferred: TokenStream, path: TokenStream) -> TokenStream {
    quote!(({ #fallback { #preferred #path } }))
}

/// The shadow of a call by path, and its tags.
struct PathCall {
    shadow: TokenStream,
    /// Makes the site of the callee.
    site: TokenStream,
}

impl Lowering<'_> {
    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Lowered {
        if let Some(path) = self.called_item(&call.func) {
            if let Some(name) = path.path.get_ident() {
                self.proofs.extend(self.scope.proof(name));
            }
            return self.item_call(call, path);
        }
        let Lowered { tree, shadow } = self.expr(&call.func);
        let (trees, shadows) = self.all_coerced(&call.args);
        let at = self.at(call.first_span());
        Lowered {
            tree: quote!(__E::Invoke(&#tree, &[#(#trees),*], #at)),
            shadow: quote_spanned!(call.func.span()=> (#shadow)(#(#shadows),*)),
        }
    }

    /// The path of the item that is called, unless a value is.
    fn called_item<'e>(&self, callee: &'e Expr) -> Option<&'e ExprPath> {
        match bare_expr(callee) {
            // A name alone may be a function. In parentheses, it is an operator that this one captures.
            _ if self.context.captures_host && matches!(callee, Expr::Paren(_)) => None,
            Expr::Path(path) if path.path.get_ident().is_none_or(|name| self.scope.find(name).is_none()) => Some(path),
            _ => None,
        }
    }

    fn item_call(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let syn::PathSegment { ident: name, arguments } = last_segment(&path.path);
        let is_associated = is_associated(path.qself.as_ref(), &path.path);
        let is_known_constructor = self.context.library || is_among(name, &["Some", "Ok", "Err", "Self"]);
        if is_name_of_a_type(name) && !is_associated && !is_known_constructor {
            self.constructor_or_function_call(call, path)
        } else if !is_capitalized(name)
            || owner(&path.path).is_some_and(is_primitive)
            || (call.args.is_empty() && functions::is_float_constant(name))
        {
            self.function_call(call, path)
        } else if is_associated && arguments.is_none() && !self.context.library {
            self.variant_or_function_call(call, path)
        } else {
            self.constructor_call(call, path)
        }
    }

    /// `Name(..)`. A function with such a name has registered its twin.
    fn constructor_or_function_call(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let (trees, shadows) = self.all_coerced(&call.args);
        let tag = self.sites.tag();
        let shadow = quote_spanned!(path.span()=> __ka::see(#tag, #path)(#(#shadows),*));
        self.construction(path, &trees, PathCall { shadow, site: quote!(__ka::registered_site(#tag)) })
    }

    fn function_call(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let name = &last_segment(&path.path).ident;
        let (trees, mut shadows) = self.call_arguments(&call.args);
        let source = (functions::converts_argument(name) && shadows.len() == 1).then(|| self.sites.tag());
        if let Some(source) = &source {
            shadows = vec![quote!(__ka::see(#source, #(#shadows)*))];
        }
        let twin = self.twin_path(path, shadows.len());
        let PathCall { shadow, site } = self.path_call(path, &twin, &shadows);
        let site = self.sites.add(site);
        let at = self.at(call.first_span());
        Lowered {
            tree: quote!(__E::Call(#site, &[#(#trees),*], #at)),
            shadow: self.describe_result(name, source, shadow),
        }
    }

    /// `Type::Name(..)`. A variant has no twin, so a trait lends it one, which a function's own hides.
    fn variant_or_function_call(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let name = &last_segment(&path.path).ident;
        let (trees, shadows) = self.all_coerced(&call.args);
        let twin = twin_name(name);
        let types: Vec<Ident> = (0..shadows.len()).map(|index| format_ident!("__A{index}")).collect();
        let fallback = quote! {
            trait __Variant: ::core::marker::Sized {
                fn #twin<#(#types),*>(#(_: #types),*) -> __ka::Stub<Self> where Self: __ka::Described { __ka::stub() }
            }
            impl<T> __Variant for T {}
        };
        let twin = scoped(fallback, TokenStream::new(), associated_twin(path, twin));
        let call = self.path_call(path, &twin, &shadows);
        self.construction(path, &trees, call)
    }

    /// A call that builds a value if its path turns out to be a constructor's.
    fn construction(
        &mut self,
        path: &ExprPath,
        trees: &[TokenStream],
        PathCall { shadow, site: item }: PathCall,
    ) -> Lowered {
        let name = &last_segment(&path.path).ident;
        let result = self.sites.tag();
        let ty = self.sites.add(quote!(__ka::described_site(#result, #result.__ka_nominal(), #result.__ka_layout())));
        let variant = self.sites.add(quote!(__ka::variant_or_item(#item, #result.__ka_constructors())));
        let name = name.unraw().to_string();
        let fields = (0..trees.len()).map(|index| index.to_string());
        let at = self.at(path.span());
        let variant = quote!(__T::VariantName { name: #name, site: Some(#variant) });
        Lowered {
            tree: quote!(__E::Construct(#ty, #variant, &[#((#fields, #trees)),*], None, #at)),
            shadow: quote_spanned!(path.span()=> __ka::see(#result, #shadow)),
        }
    }

    /// Calls `twin`, and records which function `path` names. The library's own calls need no proof.
    fn path_call(&mut self, path: &ExprPath, twin: &TokenStream, args: &[TokenStream]) -> PathCall {
        let span = last_segment(&path.path).ident.span();
        let twin_tag = self.sites.tag();
        if self.context.library {
            return PathCall {
                shadow: quote_spanned!(span=> __ka::call(#twin_tag, #twin(#(#args),*))),
                site: quote_spanned!(span=> __ka::callee_site(#twin_tag)),
            };
        }
        let tag = self.sites.tag();
        let at_name = |name| Ident::new(name, Span::mixed_site().located_at(span));
        let function = at_name("__ka_function");
        let callee = at_name("__ka_callee");
        // Calls with the same operands give both the same generic arguments, whatever the function's ABI.
        let operands: Vec<Ident> = (0..args.len()).map(|index| hidden("operand", index)).collect();
        let original = quote_spanned!(span=> #function(#(#operands),*));
        let original = quote!(unsafe { #original });
        PathCall {
            shadow: quote_spanned!(span=> ({
                let #function = __ka::see(#tag, #path);
                let #callee = #twin;
                let (#(#operands,)*) = __ka::get(__ka::tag());
                __ka::results(#original, #callee(#(#operands),*)).__ka_unify();
                __ka::call(#twin_tag, #callee(#(#args),*))
            })),
            site: quote_spanned!(span=> __ka::item_site(#tag, #twin_tag)),
        }
    }

    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall) -> Lowered {
        let syn::ExprMethodCall { method: name, turbofish, .. } = call;
        let Lowered { tree, shadow: receiver } = self.expr(&call.receiver);
        let (trees, shadows) = self.call_arguments(&call.args);
        if functions::updates_atomically(name) {
            self.note_access(&call.receiver, Access::Atomic);
        } else if functions::writes(name) {
            self.note_access(&call.receiver, Access::Write);
        }
        let converts = functions::converts_receiver(name);
        let is_numeric = functions::is_numeric(name);
        let receiver_tag = (converts || !self.context.library).then(|| self.sites.tag());
        let (tag, site) = match &receiver_tag {
            Some(receiver) if !self.context.library => {
                let tag = self.sites.tag();
                let mut site = quote_spanned!(name.span()=> __ka::method_site(#tag, #receiver.__ka_direct()));
                if is_numeric {
                    let name = name.unraw().to_string();
                    site = quote!(#receiver.__ka_unless_skipped(#name, #site));
                }
                (tag, self.sites.add(site))
            }
            _ => self.sites.of_callee(name.span()),
        };
        let receiver = self.reference_to(&call.receiver, &receiver);
        let receiver = match &receiver_tag {
            Some(tag) => quote!(__ka::see_ref(#tag, #receiver)),
            None => receiver,
        };
        let source = receiver_tag.filter(|_| converts);
        let twin = twin_name(name);
        self.note_call(
            name,
            Call {
                has_receiver: true,
                generics: turbofish.as_ref().map_or(0, |list| list.args.len()),
                args: call.args.len(),
            },
        );
        let route = is_numeric.then(|| quote!(.__ka_numeric()));
        let shadow = quote_spanned!(name.span()=> __ka::call(#tag, __ka::receiver(#receiver) #route .#twin #turbofish(#(#shadows),*)));
        let at = self.at(name.span());
        Lowered {
            tree: quote!(__E::Method(#site, &#tree, &[#(#trees),*], #at)),
            shadow: self.describe_result(name, source, shadow),
        }
    }

    /// A function as a value.
    pub(super) fn function_value(&mut self, path: &ExprPath) -> Lowered {
        let span = path.span();
        let function_tag = self.sites.tag();
        let twin_tag = self.sites.tag();
        let site = self.sites.add(if self.context.library {
            quote_spanned!(span=> __ka::callee_site(#twin_tag))
        } else {
            quote_spanned!(span=> __ka::item_site(#function_tag, #twin_tag))
        });
        let twin = self.twin_path(path, 1);
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Function(#site, #at)),
            shadow: quote_spanned!(span=> __ka::function(#function_tag, #twin_tag, #path, #twin)),
        }
    }

    /// Lets the compiler see the result type of a call to `core` that is generic over it alone, and
    /// the `impl From` for a conversion from the type in `source`. Those sites follow the callee's.
    fn describe_result(&mut self, name: &Ident, source: Option<Ident>, shadow: TokenStream) -> TokenStream {
        if !functions::needs_result_type(name) {
            return shadow;
        }
        let result = self.sites.tag();
        if functions::may_give_uninitialized(name) {
            self.sites.add(quote!(#result.__ka_register_uninitialized()));
        }
        let no_heap = Ident::new("__ka_needs_no_heap", name.span());
        let receiver = Ident::new(&result.to_string(), result.span().located_at(name.span()));
        self.sites.add(quote!({
            #receiver.#no_heap();
            __ka::described_site(#result, #result.__ka_nominal(), #result.__ka_layout())
        }));
        if let Some(source) = source {
            self.sites.of_operator(&format_ident!("From"), &result, &source);
        }
        quote!(__ka::see(#result, #shadow))
    }

    /// The twin of a function with this many parameters.
    fn twin_path(&mut self, path: &ExprPath, arity: usize) -> TokenStream {
        let is_in_module = core_function(path).is_some() && path.path.segments.len() > 2;
        if is_in_module || !is_associated(path.qself.as_ref(), &path.path) {
            return self.free_twin(path, arity);
        }
        let segment = last_segment(&path.path);
        let name = twin_name(&segment.ident);
        let generics = if let PathArguments::AngleBracketed(list) = &segment.arguments { list.args.len() } else { 0 };
        self.note_call(&segment.ident, Call { has_receiver: false, generics, args: arity });
        let by_path = quote!(::ka::__private::by_path);
        match (self.number_of(path), owner(&path.path)) {
            (Some(number), _) => {
                let twin = number_twin(number, &name, &segment.arguments);
                let imported = if self.context.library {
                    quote!(from::FromTwins as _)
                } else {
                    quote!({ of_numbers::*, from::AnyFrom as _ })
                };
                let constructor = numeric_constructor(&segment.ident, |name| self.scope.item(name).is_some())
                    .filter(|_| !self.context.library);
                quote!(({ use #by_path::#imported; #constructor #twin }))
            }
            (_, Some(owner)) if traits::is_outside_prelude(owner) => trait_twin(path, owner, name),
            _ => {
                let twin = associated_twin(path, name);
                let from = if self.context.library { quote!(FromTwins) } else { quote!(AnyFrom) };
                quote!(({ use #by_path::{of_any_type::*, from::#from as _}; #twin }))
            }
        }
    }

    fn note_call(&mut self, name: &Ident, call: Call) {
        if !self.context.library {
            self.fallbacks.note(name, call);
        }
    }

    /// A free function's twin hangs on an enum of the same name, which follows it through `use`.
    /// Where there is no such enum, the import leaves the type namespace to the outer stand-in.
    fn free_twin(&self, path: &ExprPath, arity: usize) -> TokenStream {
        let syn::PathSegment { ident: name, arguments } = last_segment(&path.path);
        // rustc finds an import ambiguous if a macro has written the item, and that hides another.
        let inside = is_built_in_type(name).then(|| quote!(::Carrier));
        if self.block_item(path) == Some(ItemKind::DeviceFunction)
            || (inside.is_some() && path.path.segments.len() == 1)
        {
            return quote_spanned!(name.span()=> #name #inside::__ka_twin #arguments);
        }
        let mut import = path.path.clone();
        if let Some(segment) = import.segments.last_mut() {
            segment.arguments = PathArguments::None;
        }
        let stand_in = match core_function(path) {
            Some(function) => quote!(core_functions::#function),
            None if functions::is_of_glam(name) => quote!(glam_functions::#name),
            None => format_ident!("Plain{}", arity.min(MAX_ARGUMENTS)).to_token_stream(),
        };
        let alias = format_ident!("__ka_carrier", span = name.span());
        scoped(
            quote!(use ::ka::__private::#stand_in as #alias;),
            quote!(use #import as #alias;),
            quote_spanned!(name.span()=> #alias #inside::__ka_twin #arguments),
        )
    }

    /// The number type that an associated function's path starts with.
    fn number_of<'p>(&'p self, path: &'p ExprPath) -> Option<&'p Ident> {
        let name = match &path.qself {
            Some(qself) if qself.position == 0 => &type_name(&qself.ty)?.ident,
            Some(_) => return None,
            None => owner(&path.path)?,
        };
        let name = if name == "Self" { &type_name(self.context.self_ty?)?.ident } else { name };
        is_number(name).then_some(name)
    }
}

/// On the host, `f32::sqrt` is the inherent function even if a trait has a `sqrt`. The library
/// exports a type with the name of each inherent function's twin, and that hides the alias of the
/// number itself, through which the twins of traits are found.
fn number_twin(number: &Ident, name: &Ident, arguments: &PathArguments) -> TokenStream {
    scoped(
        quote!(type #name<T> = T;),
        quote!(use ::ka::__private::numbers::#number::*;),
        quote_spanned!(name.span()=> <#name<#number>>::#name #arguments),
    )
}

/// Gives numbers the twin of `zero` or the like, if the module or the body has imported its trait from num-traits. A user's own
/// `Zero` may be implemented for numbers, but hardly for `Wrapping`.
fn numeric_constructor(name: &Ident, is_in_body: impl Fn(&Ident) -> bool) -> Option<TokenStream> {
    let (owner, source) = functions::numeric_constructor(name)?;
    let owner = format_ident!("{owner}");
    let twin = twin_name(name);
    let output = if source.is_some() { quote!(::core::option::Option<Self>) } else { quote!(Self) };
    let argument = source.as_ref().map(|_| quote!(__ka::get(__ka::tag())));
    let source = source.into_iter();
    let mut implementation = quote! {
        impl<__T: ::ka::__private::known::#owner> __Constructor for __T where for<'__ka> ::core::num::Wrapping<::core::primitive::u8>: #owner {}
    };
    if !is_in_body(&owner) {
        implementation = quote!({ use __ka::by_path::numeric::not_imported::#owner; { use self::*; #implementation } });
    }
    Some(quote! {
        trait __Constructor: __ka::known::#owner + ::core::marker::Sized {
            fn #twin(#(_: ::core::primitive::#source)*) -> impl __ka::Twin<Output = #output> {
                <Self as __ka::by_path::named::#owner<Self>>::#twin(#argument)
            }
        }
        #implementation
    })
}

/// The twin of `Add::add` and the like. The name may also be that of the user's own trait, which then has a
/// macro that hides the library's, or of a type, whose functions the library's macro does not know.
fn trait_twin(path: &ExprPath, owner: &Ident, name: Ident) -> TokenStream {
    let syn::PathSegment { ident: function, arguments } = last_segment(&path.path);
    let library = quote!(::ka::__private::by_path::named::#owner);
    let functions = format_ident!("{owner}Functions");
    let of_library = quote_spanned!(name.span()=> ::ka::__private::by_path::named::#functions::#name #arguments);
    let own = associated_twin(path, name);
    let mut import = without_arguments(&path.path);
    import.segments.pop();
    import.segments.pop_punct();
    // The derive would pass for a trait's macro.
    let preferred = (owner != "Hash").then(|| quote!(use #import as __ka_pick;));
    scoped(
        quote!(use #library as __ka_pick;),
        quote!(#preferred),
        quote!({ __ka_pick!(@pick #function { #own } { #of_library }) }),
    )
}

/// The twin of `Type::function` or `Trait::function` is its sibling, except in the traits of `core`.
fn associated_twin(path: &ExprPath, name: Ident) -> TokenStream {
    if let Some(owner) = owner(&path.path)
        && let Some(twins) = traits::twins_of(owner)
    {
        let arguments = &last_segment(&path.path).arguments;
        return match &path.qself {
            Some(syn::QSelf { ty, .. }) if owner == "From" => {
                quote!(<#ty as __ka::by_path::from::#twins<_>>::#name #arguments)
            }
            Some(syn::QSelf { ty, .. }) => quote!(<#ty as __ka::twins::#twins<_>>::#name #arguments),
            None if traits::infers_self_from_result(owner) => {
                quote!(<__ka::Receiver<_> as __ka::twins::InferredTwins<_>>::#name)
            }
            None => quote!(<_ as __ka::twins::#twins<_>>::#name #arguments),
        };
    }
    let mut twin = path.clone();
    if let Some(segment) = twin.path.segments.last_mut() {
        segment.ident = name;
    }
    twin.to_token_stream()
}
