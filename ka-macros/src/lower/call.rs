//! Paths and calls. Each call names the callee's twin, so rustc's own lookup finds it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, PathArguments};

use super::expr::{bare, member_name};
use super::scope::Access;
use super::{Lowered, Lowering, split};
use crate::names::{
    CORE_FUNCTIONS, CORE_TRAITS, WRITING_METHODS, hidden, is_capitalized, is_primitive, is_type_name, last_segment,
    number_trait, twin_name,
};

/// The arguments that the stand-ins for functions without `#[device]` go up to.
const MAX_ARGUMENTS: usize = 12;

fn last(path: &syn::Path) -> &syn::PathSegment {
    &path.segments[path.segments.len() - 1]
}

/// Whether a path is `Type::name` or `<Type>::name`, as opposed to an item of a module.
pub fn is_associated(qself: Option<&syn::QSelf>, path: &syn::Path) -> bool {
    qself.is_some() || path.segments.iter().rev().nth(1).is_some_and(|segment| is_type_name(&segment.ident))
}

impl Lowering<'_> {
    /// A path that is not a variable.
    pub(super) fn path(&mut self, path: &ExprPath) -> Lowered {
        let name = &last(&path.path).ident;
        if !is_capitalized(name) {
            return self.function_value(path);
        }
        let Lowered { tree, shadow } = self.constant(path, &name.unraw().to_string());
        let is_single = path.path.get_ident().is_some_and(|name| !name.to_string().contains(char::is_lowercase));
        // A variable of the host with a constant's name would be read once and never again.
        let verify = (is_single && self.scope.is_op()).then(|| quote!(let _ = || const { let _ = &#path; };));
        Lowered { tree, shadow: if verify.is_some() { quote!(({ #verify #shadow })) } else { shadow } }
    }

    /// The primitive that an associated function's path starts with.
    fn primitive_of(&self, path: &ExprPath) -> Option<Ident> {
        let name = match &path.qself {
            Some(qself) if qself.position == 0 => &last_segment(&qself.ty)?.ident,
            Some(_) => return None,
            None => &path.path.segments.iter().rev().nth(1)?.ident,
        };
        let name = if name == "Self" { &last_segment(self.context.self_ty?)?.ident } else { name };
        is_primitive(&name.to_string()).then(|| name.clone())
    }

    fn associated_twin(&mut self, path: &ExprPath) -> TokenStream {
        let segment = last(&path.path);
        let (name, arguments) = (twin_name(&segment.ident), &segment.arguments);
        self.methods.entry(name.to_string()).or_insert(false);
        if let Some(primitive) = self.primitive_of(path)
            && let Some(twins) = number_trait(&primitive.to_string(), &segment.ident.to_string())
        {
            let twins = format_ident!("{twins}");
            return quote!(<#primitive as __ka::twins::#twins<_>>::#name #arguments);
        }
        let owner =
            path.path.segments.iter().rev().nth(1).filter(|owner| CORE_TRAITS.iter().any(|name| owner.ident == name));
        if owner.is_some_and(|owner| path.qself.is_none() && (owner.ident == "Default" || owner.ident == "From")) {
            return quote!(<__ka::Receiver<_> as __ka::twins::InferredTwins<_>>::#name);
        }
        if let Some(owner) = owner {
            let (ty, twins) = (
                path.qself.as_ref().map_or(quote!(_), |qself| qself.ty.to_token_stream()),
                format_ident!("{}Twins", owner.ident),
            );
            return quote!(<#ty as __ka::twins::#twins<_>>::#name #arguments);
        }
        let mut twin = path.clone();
        if let Some(segment) = twin.path.segments.last_mut() {
            segment.ident = name;
        }
        twin.to_token_stream()
    }

    /// Makes `use_twin(path of the twin)` for a function with this many parameters.
    ///
    /// A free function's twin hangs on an enum of the same name, which follows it through `use`.
    /// Where there is no such enum, the import leaves the type namespace to the outer stand-in.
    fn with_twin(
        &mut self,
        path: &ExprPath,
        arity: usize,
        use_twin: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        if is_associated(path.qself.as_ref(), &path.path) {
            return use_twin(self.associated_twin(path));
        }
        let mut import = path.path.clone();
        let Some(segment) = import.segments.last_mut() else { return TokenStream::new() };
        let (name, arguments) = (segment.ident.clone(), std::mem::replace(&mut segment.arguments, PathArguments::None));
        let stand_in = if is_core_function(path) {
            quote!(core_functions::#name)
        } else {
            format_ident!("Plain{}", arity.min(MAX_ARGUMENTS)).to_token_stream()
        };
        let alias = format_ident!("__ka_function{}", self.tags.len(), span = name.span());
        let body = use_twin(quote_spanned!(name.span()=> #alias::__ka_twin #arguments));
        quote!(({ use ::ka::__private::#stand_in as #alias; { use #import as #alias; #body } }))
    }

    /// A function as a value. One that only has the name of a function of `core` must not get its twin.
    fn function_value(&mut self, path: &ExprPath) -> Lowered {
        let (function, twin, span) = (self.tag(), self.tag(), path.span());
        let of_core = is_core_function(path);
        let site = self.site(quote_spanned!(span=> __ka::function_site(#function, #twin, #of_core)));
        let shadow =
            self.with_twin(path, 1, |name| quote_spanned!(span=> __ka::function(#function, #twin, #path, #name)));
        let at = self.at(span);
        Lowered { tree: quote!(__E::Function(#site, #at)), shadow }
    }

    /// The site of a call, and its tag.
    fn callee_site(&mut self, span: Span) -> (u16, Ident) {
        let tag = self.tag();
        (self.site(quote_spanned!(span=> __ka::callee_site(#tag))), tag)
    }

    /// Lets the compiler see the result type of a call to `core` that is generic over it alone.
    fn describe_result(&mut self, name: &Ident, source: Option<Ident>, shadow: TokenStream) -> TokenStream {
        if !["default", "unwrap_or_default", "from", "into"].iter().any(|generic| name == generic) {
            return shadow;
        }
        let result = self.tag();
        let (no_heap, receiver) = (
            Ident::new("__ka_needs_no_heap", name.span()),
            Ident::new(&result.to_string(), result.span().located_at(name.span())),
        );
        self.site(quote!({ #receiver.#no_heap(); __ka::described_site(#result, #result.__ka_nominal(), #result.__ka_layout()) }));
        if let Some(source) = source {
            self.operator_site("From", &result, &source);
        }
        quote!(__ka::see(#result, #shadow))
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) -> Lowered {
        let (span, at) = (call.func.span(), self.at(call.span()));
        let path = match bare(&call.func) {
            // A name alone may be a function. In parentheses, it is an operator that this one captures.
            _ if self.scope.is_op() && matches!(*call.func, Expr::Paren(_)) => None,
            Expr::Path(path) if path.path.get_ident().is_none_or(|name| self.scope.find(name).is_none()) => Some(path),
            _ => None,
        };
        let function = match path {
            Some(path) if is_capitalized(&last(&path.path).ident) => {
                let (trees, shadows) = self.all(&call.args);
                let fields = (0..).zip(trees).map(|(index, tree): (usize, _)| (index.to_string(), tree)).collect();
                return self.construct(
                    path.qself.as_ref(),
                    &path.path,
                    fields,
                    None,
                    quote_spanned!(span=> #path(#(#shadows),*)),
                );
            }
            Some(path)
                if call.args.is_empty()
                    && ["size_of", "align_of"].iter().any(|name| last(&path.path).ident == name) =>
            {
                return self.constant(call, "");
            }
            Some(path) if is_core_function(path) => self.function_value(path),
            Some(path) => return self.call_path(call, path),
            None => self.expr(&call.func),
        };
        let (Lowered { tree, shadow }, (trees, shadows)) = (function, self.all(&call.args));
        Lowered {
            tree: quote!(__E::Invoke(&#tree, &[#(#trees),*], #at)),
            shadow: quote_spanned!(span=> (#shadow)(#(#shadows),*)),
        }
    }

    fn call_path(&mut self, call: &syn::ExprCall, path: &ExprPath) -> Lowered {
        let (name, at) = (&last(&path.path).ident, self.at(call.span()));
        let ((trees, mut shadows), (site, tag)) = (self.all(&call.args), self.callee_site(name.span()));
        let source = (name == "from" && shadows.len() == 1).then(|| self.tag());
        if let Some(source) = &source {
            shadows = vec![quote!(__ka::see(#source, #(#shadows)*))];
        }
        let shadow = self.with_twin(
            path,
            shadows.len(),
            |twin| quote_spanned!(name.span()=> __ka::call(#tag, #twin(#(#shadows),*))),
        );
        Lowered {
            tree: quote!(__E::Call(#site, &[#(#trees),*], #at)),
            shadow: self.describe_result(name, source, shadow),
        }
    }

    pub(super) fn method(&mut self, call: &syn::ExprMethodCall) -> Lowered {
        let (name, twin, turbofish) = (&call.method, twin_name(&call.method), &call.turbofish);
        let (Lowered { tree, shadow: receiver }, (trees, shadows)) = (self.expr(&call.receiver), self.all(&call.args));
        let text = name.to_string();
        if text.starts_with("fetch_") || text.starts_with("compare_exchange") || text == "store" {
            self.note_access(&call.receiver, Access::Atomic);
        } else if text.ends_with("_mut") || WRITING_METHODS.contains(&text.as_str()) {
            self.note_access(&call.receiver, Access::Write);
        }
        let ((site, tag), at, source) =
            (self.callee_site(name.span()), self.at(name.span()), (name == "into").then(|| self.tag()));
        let receiver = source.as_ref().map_or(quote!(&#receiver), |source| quote!(__ka::see_ref(#source, &#receiver)));
        self.methods.insert(twin.to_string(), true);
        let shadow =
            quote_spanned!(name.span()=> __ka::call(#tag, __ka::receiver(#receiver).#twin #turbofish(#(#shadows),*)));
        Lowered {
            tree: quote!(__E::Method(#site, &#tree, &[#(#trees),*], #at)),
            shadow: self.describe_result(name, source, shadow),
        }
    }

    pub(super) fn struct_literal(&mut self, literal: &syn::ExprStruct) -> Lowered {
        let (trees, shadows) = self.all(literal.fields.iter().map(|field| &field.expr));
        let base = literal.rest.as_ref().map(|base| self.expr(base));
        let (members, rest) = (
            literal.fields.iter().map(|field| &field.member),
            base.as_ref().map(|Lowered { shadow, .. }| quote!(..#shadow)),
        );
        let path = ExprPath { attrs: Vec::new(), qself: literal.qself.clone(), path: literal.path.clone() };
        let shadow = quote_spanned!(literal.span()=> #path { #(#members: #shadows,)* #rest });
        self.construct(
            literal.qself.as_ref(),
            &literal.path,
            literal.fields.iter().map(|field| member_name(&field.member)).zip(trees).collect(),
            base,
            shadow,
        )
    }

    fn construct(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        fields: Vec<(String, TokenStream)>,
        base: Option<Lowered>,
        shadow: TokenStream,
    ) -> Lowered {
        let (tag, at, (base, _)) = (self.tag(), self.at(path.span()), split(base));
        let site = self.site(quote!(__ka::described_site(#tag, #tag.__ka_nominal(), #tag.__ka_layout())));
        let (variant, identify) = self.variant_name(qself, path, &tag);
        let (names, trees): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let identify = identify.unwrap_or_else(|| tag.to_token_stream());
        Lowered {
            tree: quote!(__E::Construct(#site, #variant, &[#((#names, #trees)),*], #base, #at)),
            shadow: quote_spanned!(path.span()=> __ka::construct(#shadow, #identify)),
        }
    }

    /// Which variant a path names. Where `use .. as` could have renamed it, sample values of the
    /// type in `tag` tell, through the returned shadow, which gives that tag back.
    pub(super) fn variant_name(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        tag: &Ident,
    ) -> (TokenStream, Option<TokenStream>) {
        let name = last(path).ident.unraw().to_string();
        if !may_be_renamed(qself, path) {
            return (quote!(__T::VariantName { name: #name, site: None }), None);
        }
        let (test, value) = (self.tag(), hidden("value", 0));
        let site = self.site(quote!(#tag.__ka_variant(#test)));
        let shadow = quote!(__ka::variant(#tag, #test, |#value| match *#value { #path { .. } => true, _ => false }));
        (quote!(__T::VariantName { name: #name, site: Some(#site) }), Some(shadow))
    }
}

pub fn may_be_renamed(qself: Option<&syn::QSelf>, path: &syn::Path) -> bool {
    !is_associated(qself, path) && !["Some", "None", "Ok", "Err", "Self"].iter().any(|name| last(path).ident == name)
}

fn is_core_function(path: &ExprPath) -> bool {
    let segment = last(&path.path);
    let module = path.path.segments.iter().rev().nth(1);
    path.qself.is_none()
        && CORE_FUNCTIONS.iter().any(|name| segment.ident == name)
        && module
            .is_none_or(|module| ["mem", "cmp", "array", "convert", "iter"].iter().any(|name| module.ident == name))
}
