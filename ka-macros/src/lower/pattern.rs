//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, Pat, PatIdent, UnOp};

use super::call::{is_associated, may_be_renamed};
use super::expr::{bare, literal_tree, member_name};
use super::scope::shadow_name;
use super::{Lowered, Lowering, optional};
use crate::names::{hidden, is_capitalized, is_primitive};

/// A pattern's shadow, and its tree once for each choice among or-patterns that bind names.
struct Options {
    trees: Vec<TokenStream>,
    shadow: TokenStream,
}

struct Walk<'p> {
    root: &'p Pat,
    refutable: bool,
    /// The tag of the scrutinee's type.
    scrutinee: &'p Ident,
    bound: Vec<(Ident, u16)>,
    bindings: usize,
}

fn single(tree: TokenStream, shadow: impl ToTokens) -> Options {
    Options { trees: vec![tree], shadow: shadow.to_token_stream() }
}

/// Every way to pick one tree from each part.
fn combinations(parts: &[Options]) -> Vec<Vec<&TokenStream>> {
    parts.iter().fold(vec![Vec::new()], |chosen, part| {
        chosen.iter().flat_map(|before| part.trees.iter().map(move |tree| [&before[..], &[tree]].concat())).collect()
    })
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
        Pat::Reference(syn::PatReference { mutability, pat, .. }) => {
            spine(pat, target, end).map(|inner| quote!(&#mutability (#inner)))
        }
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
    pub(super) fn matched(&mut self, pattern: &Pat, refutable: bool, value: TokenStream) -> (Lowered, TokenStream) {
        let (tag, sites) = (hidden("scrutinee", self.sites.len()), self.sites.len());
        let lowered = self.pattern(pattern, refutable, &tag);
        if self.sites.len() == sites {
            return (lowered, value);
        }
        self.tags.push(tag.clone());
        (lowered, quote_spanned!(pattern.span()=> (*__ka::see_ref(#tag, &#value))))
    }

    /// Lowers a pattern and declares its variables.
    pub(super) fn pattern(&mut self, pattern: &Pat, refutable: bool, scrutinee: &Ident) -> Lowered {
        let mut walk = Walk { root: pattern, refutable, scrutinee, bound: Vec::new(), bindings: 0 };
        let Options { trees, shadow } = self.walk(pattern, &mut walk);
        walk.bound.iter().for_each(|(name, local)| self.scope.declare(name, *local));
        Lowered { tree: if trees.len() == 1 { quote!(#(#trees)*) } else { quote!(__P::Or(&[#(#trees),*])) }, shadow }
    }

    /// Gives `tag` the type that `pattern` is matched against, which fixes its generic arguments.
    fn infer(&mut self, walk: &Walk<'_>, pattern: &Pat, head: &TokenStream, tag: &Ident) {
        let (part, scrutinee) = (hidden("part", 0), walk.scrutinee);
        let spine = spine(walk.root, pattern, &quote!(#part @ #head));
        self.pattern_sites.push(quote_spanned!(pattern.span()=> match *__ka::place(#scrutinee) { #spine => #part.__ka_type(#tag), _ => {} }));
    }

    fn variant(&mut self, walk: &Walk<'_>, pattern: &Pat, qself: Option<&syn::QSelf>, path: &syn::Path) -> TokenStream {
        let tag = if may_be_renamed(qself, path) { self.tag() } else { walk.scrutinee.clone() };
        let (name, identify) = self.variant_name(qself, path, &tag);
        if let Some(identify) = identify {
            self.infer(walk, pattern, &quote!(#path { .. }), &tag);
            self.pattern_sites.push(quote!(#identify;));
        }
        name
    }

    fn path_pattern(
        &mut self,
        walk: &Walk<'_>,
        pattern: &Pat,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
    ) -> Options {
        let name = path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default();
        if name.contains(char::is_lowercase) && qself.is_none() && (is_associated(None, path) || name == "None") {
            // The braces make rustc confirm that this is a variant and not a constant.
            return single(quote!(__P::Struct(__T::VariantName { name: #name, site: None }, &[])), quote!(#path {}));
        }
        let (site, tag, constant) = self.constant_site(pattern);
        if !path.segments.iter().any(|segment| is_primitive(&segment.ident.to_string())) {
            self.infer(walk, pattern, &pattern.to_token_stream(), &tag);
        }
        self.pattern_sites.push(quote!(#constant;));
        single(quote!(__P::Constant(#site)), pattern)
    }

    /// A literal, or an end of a range.
    fn bound(&mut self, expr: &Expr) -> TokenStream {
        let literal = match bare(expr) {
            Expr::Lit(lit) => literal_tree(&lit.lit, false),
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) if let Expr::Lit(lit) = bare(expr) => {
                literal_tree(&lit.lit, true)
            }
            _ => None,
        };
        literal.map(|literal| quote!(__P::Literal(#literal))).unwrap_or_else(|| {
            let (site, _, constant) = self.constant_site(expr);
            self.pattern_sites.push(quote!(#constant;));
            quote!(__P::Constant(#site))
        })
    }

    fn binding(&mut self, binding: &PatIdent, walk: &mut Walk<'_>) -> Options {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let local = walk
            .bound
            .iter()
            .find(|bound| bound.0 == *ident)
            .map(|bound| bound.1)
            .unwrap_or_else(|| self.scope.fresh());
        walk.bound.push((ident.clone(), local));
        walk.bindings += 1;
        let mode = if by_ref.is_some() {
            quote!(Ref)
        } else if mutability.is_some() {
            quote!(Mutable)
        } else {
            quote!(Plain)
        };
        let name = shadow_name(ident);
        match subpat {
            Some((_, inner)) if is_rest(inner) => single(quote!(__P::Rest(Some(#local))), binding),
            Some((_, inner)) => {
                let Options { trees, shadow } = self.walk(inner, walk);
                let trees =
                    trees.iter().map(|tree| quote!(__P::Bind(#local, __T::Binding::#mode, Some(&#tree)))).collect();
                Options { trees, shadow: quote!(#by_ref #mutability #name @ #shadow) }
            }
            // `@ _` makes rustc confirm that this is a variable and not a constant.
            None => single(quote!(__P::Bind(#local, __T::Binding::#mode, None)), quote!(#by_ref #mutability #name @ _)),
        }
    }

    fn walk_all<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        walk: &mut Walk<'_>,
        node: impl Fn(&[&TokenStream]) -> TokenStream,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        let parts: Vec<Options> = patterns.into_iter().map(|pattern| self.walk(pattern, walk)).collect();
        (
            combinations(&parts).iter().map(|trees| node(trees)).collect(),
            parts.into_iter().map(|part| part.shadow).collect(),
        )
    }

    fn walk(&mut self, pattern: &Pat, walk: &mut Walk<'_>) -> Options {
        let span = pattern.span();
        let (trees, shadow) = match pattern {
            Pat::Wild(_) => return single(quote!(__P::Wild), pattern),
            Pat::Rest(_) => return single(quote!(__P::Rest(None)), pattern),
            Pat::Lit(lit) => return single(self.bound(&Expr::Lit(lit.clone())), pattern),
            Pat::Path(path) => return self.path_pattern(walk, pattern, path.qself.as_ref(), &path.path),
            Pat::Ident(PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. })
                if walk.refutable && is_capitalized(ident) =>
            {
                return self.path_pattern(walk, pattern, None, &ident.clone().into());
            }
            Pat::Ident(binding) => return self.binding(binding, walk),
            Pat::Range(range) => {
                let [start, end] = [&range.start, &range.end]
                    .map(|end| optional(end.as_ref().map(|end| self.bound(end)).map(|end| quote!(&#end))));
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                return single(quote!(__P::Range(#start, #end, #inclusive)), pattern);
            }
            Pat::Paren(paren) => {
                let Options { trees, shadow } = self.walk(&paren.pat, walk);
                (trees, quote_spanned!(span=> (#shadow)))
            }
            Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                let (trees, shadows) = self.walk_all([&**pat], walk, |trees| quote!(__P::Deref(&#(#trees)*)));
                (trees, quote!(#and_token #mutability (#(#shadows)*)))
            }
            Pat::Or(or) => {
                let before = walk.bindings;
                let (trees, shadows): (Vec<_>, Vec<_>) =
                    or.cases.iter().map(|case| self.walk(case, walk)).map(|case| (case.trees, case.shadow)).unzip();
                let trees = trees.concat();
                (
                    if walk.bindings > before { trees } else { vec![quote!(__P::Or(&[#(#trees),*]))] },
                    quote_spanned!(span=> (#(#shadows)|*)),
                )
            }
            Pat::Tuple(tuple) => {
                let (trees, shadows) =
                    self.walk_all(&tuple.elems, walk, |trees| quote!(__P::Tuple(None, &[#(#trees),*])));
                (trees, quote_spanned!(span=> (#(#shadows,)*)))
            }
            Pat::Slice(slice) => {
                let (trees, shadows) = self.walk_all(&slice.elems, walk, |trees| quote!(__P::Slice(&[#(#trees),*])));
                (trees, quote_spanned!(span=> [#(#shadows),*]))
            }
            Pat::TupleStruct(syn::PatTupleStruct { qself, path, elems, .. }) => {
                let name = self.variant(walk, pattern, qself.as_ref(), path);
                let (trees, shadows) =
                    self.walk_all(elems, walk, |trees| quote!(__P::Tuple(Some(#name), &[#(#trees),*])));
                (trees, quote_spanned!(span=> #path(#(#shadows),*)))
            }
            Pat::Struct(syn::PatStruct { qself, path, fields, .. }) => {
                let (name, members) =
                    (self.variant(walk, pattern, qself.as_ref(), path), fields.iter().map(|field| &field.member));
                let names: Vec<String> = members.clone().map(member_name).collect();
                let (trees, shadows) = self.walk_all(
                    fields.iter().map(|field| &*field.pat),
                    walk,
                    |trees| quote!(__P::Struct(#name, &[#((#names, #trees)),*])),
                );
                (trees, quote_spanned!(span=> #path { #(#members: #shadows,)* .. }))
            }
            _ => (
                Vec::new(),
                self.refuse(pattern, "this kind of pattern is not supported in device code; write it out").shadow,
            ),
        };
        Options { trees, shadow }
    }
}
