//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat, PatIdent};

use super::literal::{HostValue, SignedLiteral};
use super::lowered::{Lowered, optional};
use super::lowering::Lowering;
use super::variable::shadow_name;
use crate::generated::hidden;
use crate::spelling::paths::{is_capitalized, is_primitive, is_unit_variant, may_be_renamed};
use crate::syntax::{last_segment, member_name};

/// Whether a pattern may fail to match where it stands. If not, a lone name in it is a variable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refutability {
    Refutable,
    Irrefutable,
}

/// The state of lowering one whole pattern.
struct Walk<'p> {
    root: &'p Pat,
    refutability: Refutability,
    /// The tag of the scrutinee's type.
    scrutinee: &'p Ident,
    /// Each binding so far and its local. The cases of an or-pattern share their locals.
    bound: Vec<(Ident, u16)>,
}

fn single(tree: TokenStream, shadow: impl ToTokens) -> Lowered {
    Lowered { tree, shadow: shadow.to_token_stream() }
}

/// A `&` pattern with another inside. Where `&`, `ref` and `mut` may stand depends on the edition
/// of the pattern's tokens, so all of them are the user's.
fn reference(pattern: &syn::PatReference, inner: &TokenStream) -> TokenStream {
    let syn::PatReference { and_token, mutability, .. } = pattern;
    quote_spanned!(and_token.span=> #and_token #mutability (#inner))
}

/// The part of `pattern` that leads to `target`, with `end` in its place and nothing else bound.
fn spine(pattern: &Pat, target: &Pat, end: &TokenStream) -> Option<TokenStream> {
    let among = |items: &syn::punctuated::Punctuated<Pat, syn::Token![,]>| {
        let spines: Vec<_> = items.iter().map(|item| spine(item, target, end)).collect();
        spines.iter().any(Option::is_some).then(|| {
            let other = |item: &Pat| if is_rest(item) { quote!(..) } else { quote!(_) };
            let items = items.iter().zip(spines).map(|(item, spine)| spine.unwrap_or_else(|| other(item)));
            quote!(#(#items,)*)
        })
    };
    match pattern {
        _ if std::ptr::eq(pattern, target) => Some(end.clone()),
        Pat::Ident(binding) => spine(&binding.subpat.as_ref()?.1, target, end),
        Pat::Paren(paren) => spine(&paren.pat, target, end),
        Pat::Or(or) => or.cases.iter().find_map(|case| spine(case, target, end)),
        Pat::Reference(outer) => spine(&outer.pat, target, end).map(|inner| reference(outer, &inner)),
        Pat::Tuple(tuple) => among(&tuple.elems).map(|items| quote!((#items))),
        Pat::Slice(slice) => among(&slice.elems).map(|items| quote!([#items])),
        Pat::TupleStruct(syn::PatTupleStruct { path, elems, .. }) => among(elems).map(|items| quote!(#path(#items))),
        Pat::Struct(syn::PatStruct { path, fields, .. }) => {
            fields.iter().find_map(|syn::FieldPat { member, pat, .. }| {
                spine(pat, target, end).map(|inner| quote!(#path { #member: #inner, .. }))
            })
        }
        _ => None,
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        other => matches!(other, Pat::Rest(_)),
    }
}

impl Lowering<'_> {
    /// Lowers a pattern, and wraps the shadow of its value if the pattern needs that type.
    pub(super) fn matched(
        &mut self,
        pattern: &Pat,
        refutability: Refutability,
        value: TokenStream,
    ) -> (Lowered, TokenStream) {
        self.matched_place(pattern, refutability, None, value)
    }

    /// The same, where the value is the shadow of an expression, which may be the field of a packed struct.
    pub(super) fn matched_place(
        &mut self,
        pattern: &Pat,
        refutability: Refutability,
        source: Option<&syn::Expr>,
        value: TokenStream,
    ) -> (Lowered, TokenStream) {
        let sites = self.sites.count();
        let tag = hidden("scrutinee", sites);
        let lowered = self.pattern(pattern, refutability, &tag);
        if self.sites.count() == sites {
            return (lowered, value);
        }
        self.sites.declare(tag.clone());
        // A `let` may have no value.
        if value.is_empty() {
            return (lowered, quote!(*__ka::place(#tag)));
        }
        let reference = source.map_or_else(|| quote!(&#value), |source| self.reference_to(source, &value));
        (lowered, quote_spanned!(pattern.span()=> (*__ka::see_ref(#tag, #reference))))
    }

    /// Lowers a pattern and declares its variables.
    pub(super) fn pattern(&mut self, pattern: &Pat, refutability: Refutability, scrutinee: &Ident) -> Lowered {
        let mut walk = Walk { root: pattern, refutability, scrutinee, bound: Vec::new() };
        let lowered = self.walk(pattern, &mut walk);
        for (name, local) in &walk.bound {
            self.scope.declare(name, *local);
        }
        lowered
    }

    /// Gives `tag` the type that `pattern` is matched against, which fixes its generic arguments.
    fn infer(&mut self, walk: &Walk<'_>, pattern: &Pat, head: &TokenStream, tag: &Ident) {
        let part = hidden("part", 0);
        let scrutinee = walk.scrutinee;
        let spine = spine(walk.root, pattern, &quote!(#part @ #head));
        self.pending.push(quote_spanned!(pattern.span()=> match *__ka::place(#scrutinee) { #spine => #part.__ka_type(#tag), _ => {} }));
    }

    /// The site of the type that a `&` pattern looks at.
    fn target_type(&mut self, walk: &Walk<'_>, pattern: &Pat, outer: &syn::PatReference) -> u16 {
        let (tag, site) = self.sites.of_type();
        let part = hidden("part", 0);
        let scrutinee = walk.scrutinee;
        let spine = spine(walk.root, pattern, &reference(outer, &quote!(ref #part)));
        self.pending.push(quote!(match *__ka::place(#scrutinee) { #spine => { __ka::see_ref(#tag, #part); } _ => {} }));
        site
    }

    fn variant(&mut self, walk: &Walk<'_>, pattern: &Pat, qself: Option<&syn::QSelf>, path: &syn::Path) -> TokenStream {
        let tag = if may_be_renamed(qself, path) { self.sites.tag() } else { walk.scrutinee.clone() };
        let (name, identify) = self.variant_name(qself, path, &tag);
        if let Some(identify) = identify {
            self.infer(walk, pattern, &quote!(#path { .. }), &tag);
            self.pending.push(quote!(#identify;));
        }
        name
    }

    fn path_pattern(
        &mut self,
        walk: &Walk<'_>,
        pattern: &Pat,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Lowered {
        if is_unit_variant(qself, path) {
            let name = last_segment(path).ident.unraw().to_string();
            // The braces make rustc confirm that this is a variant and not a constant.
            return single(quote!(__P::Struct(__T::VariantName { name: #name, site: None }, &[])), quote!(#path {}));
        }
        let HostValue { site, tag, shadow } = self.host_value(pattern);
        if !path.segments.iter().any(|segment| is_primitive(&segment.ident)) {
            self.infer(walk, pattern, &pattern.to_token_stream(), &tag);
        }
        self.pending.push(quote!(#shadow;));
        single(quote!(__P::Constant(#site)), pattern)
    }

    /// A literal, or an end of a range.
    fn bound(&mut self, expr: &Expr) -> TokenStream {
        if let Some(literal) = SignedLiteral::of(expr).and_then(|literal| literal.tree()) {
            return quote!(__P::Literal(#literal));
        }
        let HostValue { site, shadow, .. } = self.host_value(expr);
        self.pending.push(quote!(#shadow;));
        quote!(__P::Constant(#site))
    }

    fn range_end(&mut self, end: Option<&Expr>) -> TokenStream {
        optional(end.map(|end| self.bound(end)).map(|end| quote!(&#end)))
    }

    fn binding(&mut self, binding: &PatIdent, walk: &mut Walk<'_>) -> Lowered {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let earlier = walk.bound.iter().find(|(name, _)| name == ident);
        let local = earlier.map_or_else(|| self.scope.fresh(), |&(_, local)| local);
        walk.bound.push((ident.clone(), local));
        let mode = match (by_ref, mutability) {
            (Some(_), Some(_)) => quote!(RefMut),
            (Some(_), None) => quote!(Ref),
            (None, Some(_)) => quote!(Mutable),
            (None, None) => quote!(Plain),
        };
        let name = shadow_name(ident);
        match subpat {
            Some((_, inner)) if is_rest(inner) => {
                single(quote!(__P::Rest(Some(&__P::Bind(#local, __T::Binding::#mode, None)))), binding)
            }
            Some((_, inner)) => {
                let Lowered { tree, shadow } = self.walk(inner, walk);
                Lowered {
                    tree: quote!(__P::Bind(#local, __T::Binding::#mode, Some(&#tree))),
                    shadow: quote_spanned!(ident.span()=> #by_ref #mutability #name @ #shadow),
                }
            }
            // `@ _` makes rustc confirm that this is a variable and not a constant.
            None => single(
                quote!(__P::Bind(#local, __T::Binding::#mode, None)),
                quote_spanned!(ident.span()=> #by_ref #mutability #name @ _),
            ),
        }
    }

    /// The trees and the shadows of the parts of a pattern.
    fn walk_all<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        walk: &mut Walk<'_>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        patterns.into_iter().map(|pattern| self.walk(pattern, walk)).map(|part| (part.tree, part.shadow)).unzip()
    }

    fn walk(&mut self, pattern: &Pat, walk: &mut Walk<'_>) -> Lowered {
        let span = pattern.span();
        let (tree, shadow) = match pattern {
            Pat::Wild(_) => return single(quote!(__P::Wild), pattern),
            Pat::Rest(_) => return single(quote!(__P::Rest(None)), pattern),
            Pat::Lit(lit) => return single(self.bound(&Expr::Lit(lit.clone())), pattern),
            Pat::Path(path) => return self.path_pattern(walk, pattern, path.qself.as_ref(), &path.path),
            Pat::Ident(PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. })
                if walk.refutability == Refutability::Refutable && is_capitalized(ident) =>
            {
                return self.path_pattern(walk, pattern, None, &ident.clone().into());
            }
            Pat::Ident(binding) => return self.binding(binding, walk),
            Pat::Range(range) => {
                let start = self.range_end(range.start.as_deref());
                let end = self.range_end(range.end.as_deref());
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                return single(quote!(__P::Range(#start, #end, #inclusive)), pattern);
            }
            Pat::Paren(paren) => {
                let Lowered { tree, shadow } = self.walk(&paren.pat, walk);
                (tree, quote_spanned!(span=> (#shadow)))
            }
            Pat::Reference(outer) => {
                let site = self.target_type(walk, pattern, outer);
                let Lowered { tree, shadow } = self.walk(&outer.pat, walk);
                (quote!(__P::Deref(&#tree, #site)), reference(outer, &shadow))
            }
            Pat::Or(or) => {
                let (trees, shadows) = self.walk_all(&or.cases, walk);
                (quote!(__P::Or(&[#(#trees),*])), quote_spanned!(span=> (#(#shadows)|*)))
            }
            Pat::Tuple(tuple) => {
                let (trees, shadows) = self.walk_all(&tuple.elems, walk);
                (quote!(__P::Tuple(None, &[#(#trees),*])), quote_spanned!(span=> (#(#shadows,)*)))
            }
            Pat::Slice(slice) => {
                let (trees, shadows) = self.walk_all(&slice.elems, walk);
                (quote!(__P::Slice(&[#(#trees),*])), quote_spanned!(span=> [#(#shadows),*]))
            }
            Pat::TupleStruct(syn::PatTupleStruct { qself, path, elems, .. }) => {
                let name = self.variant(walk, pattern, qself.as_ref(), path);
                let (trees, shadows) = self.walk_all(elems, walk);
                (quote!(__P::Tuple(Some(#name), &[#(#trees),*])), quote_spanned!(span=> #path(#(#shadows),*)))
            }
            Pat::Struct(syn::PatStruct { qself, path, fields, .. }) => {
                let name = self.variant(walk, pattern, qself.as_ref(), path);
                let members = fields.iter().map(|field| &field.member);
                let names: Vec<String> = members.clone().map(member_name).collect();
                let (trees, shadows) = self.walk_all(fields.iter().map(|field| &*field.pat), walk);
                (
                    quote!(__P::Struct(#name, &[#((#names, #trees)),*])),
                    quote_spanned!(span=> #path { #(#members: #shadows,)* .. }),
                )
            }
            _ => return self.refuse(pattern, "this kind of pattern is not supported in device code; write it out"),
        };
        Lowered { tree, shadow }
    }
}
