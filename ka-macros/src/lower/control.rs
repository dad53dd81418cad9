//! Blocks, branches, loops and closures.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Block, Expr, Pat, Stmt, Type};

use super::{Lowered, Lowering, Param, optional, split};
use crate::names::{bare, hidden};

impl Lowering<'_> {
    fn refuse_cfg(&mut self, attrs: &[syn::Attribute]) {
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("cfg")) {
            self.refuse(
                attr,
                "`#[cfg]` is not supported inside device code; use `if cfg!(..)`, or put it on a whole function",
            );
        }
    }

    /// The shadow is a bare block.
    pub fn block(&mut self, block: &Block) -> Lowered {
        let depth = self.scope.enter();
        // Sites of the enclosing patterns, which could not be statements where they arose.
        let mut shadows = std::mem::take(&mut self.pattern_sites);
        let (mut trees, mut tail) = (Vec::new(), None);
        for (index, statement) in block.stmts.iter().enumerate() {
            let (lowered, terminated) = match statement {
                Stmt::Item(item) => {
                    shadows.push(item.to_token_stream());
                    continue;
                }
                Stmt::Local(local) => {
                    let Lowered { tree, shadow } = self.local(local);
                    trees.push(tree);
                    shadows.push(shadow);
                    continue;
                }
                Stmt::Expr(expr, semicolon) => {
                    // Attributes come first in any expression, so its tokens show them.
                    let attrs = syn::parse::Parser::parse2(
                        |input: syn::parse::ParseStream<'_>| {
                            Ok((syn::Attribute::parse_outer(input)?, input.parse::<TokenStream>()?).0)
                        },
                        expr.to_token_stream(),
                    );
                    self.refuse_cfg(&attrs.unwrap_or_default());
                    (self.expr(expr), semicolon.is_some())
                }
                Stmt::Macro(call) => {
                    self.refuse_cfg(&call.attrs);
                    (self.macro_call(&call.mac), call.semi_token.is_some())
                }
            };
            if terminated || index + 1 < block.stmts.len() {
                let Lowered { tree, shadow } = lowered;
                trees.push(quote!(__T::Statement::Expr(#tree)));
                shadows.push(quote!(#shadow;));
            } else {
                tail = Some(lowered);
            }
        }
        self.scope.leave(depth);
        let (tail, value) = split(tail);
        Lowered {
            tree: quote!(__E::Block(&[#(#trees),*], #tail)),
            shadow: quote_spanned!(block.span()=> { #(#shadows)* #value }),
        }
    }

    /// An expression as a block, which the sites of the last patterns start.
    fn body(&mut self, expr: &Expr) -> Lowered {
        let sites = std::mem::take(&mut self.pattern_sites);
        let Lowered { tree, shadow } = self.expr(expr);
        Lowered { tree, shadow: quote_spanned!(expr.span()=> { #(#sites)* #shadow }) }
    }

    fn local(&mut self, local: &syn::Local) -> Lowered {
        self.refuse_cfg(&local.attrs);
        let (pattern, ty) =
            if let Pat::Type(typed) = &local.pat { (&*typed.pat, Some(&*typed.ty)) } else { (&local.pat, None) };
        let (at, annotation) = (self.at(local.span()), ty.map(|ty| quote!(: #ty)));
        let mut value = local.init.as_ref().map(|init| self.expr(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref()).map(|(_, block)| self.body(block));
        if let Some(ty) = ty {
            self.check_type(ty);
            if let (Some(Lowered { tree, shadow }), Type::Reference(_)) = (&mut value, bare(ty)) {
                let ((tag, site), name) = (self.type_site(), hidden("value", 0));
                (*tree, *shadow) =
                    (quote!(__E::Coerce(&#tree, #site)), quote!(__ka::see(#tag, { let #name: #ty = #shadow; #name })));
            }
        }
        let (Lowered { tree, shadow }, init) = self.matched(
            pattern,
            otherwise.is_some(),
            value.as_ref().map_or(TokenStream::new(), |value| value.shadow.clone()),
        );
        let init = value.as_ref().map(|_| quote!(= #init));
        let (value, sites) = (optional(value.map(|value| value.tree)), std::mem::take(&mut self.pattern_sites));
        let (diverge, otherwise) = otherwise.map(|Lowered { tree, shadow }| (quote!(else #shadow), tree)).unzip();
        let otherwise = optional(otherwise);
        Lowered {
            tree: quote!(__T::Statement::Let(#tree, #value, #otherwise, #at)),
            shadow: quote!(let #shadow #annotation #init #diverge; #(#sites)*),
        }
    }

    /// A condition, whose `let`s stay in scope and cannot be put in parentheses.
    fn condition(&mut self, expr: &Expr, sites: &mut Vec<TokenStream>) -> Lowered {
        match expr {
            Expr::Let(binding) => {
                let (value, at, token) = (self.expr(&binding.expr), self.at(expr.span()), binding.let_token);
                let (Lowered { tree, shadow }, scrutinee) = self.matched(&binding.pat, true, value.shadow);
                let value = value.tree;
                sites.append(&mut self.pattern_sites);
                Lowered { tree: quote!(__E::Let(&#tree, &#value, #at)), shadow: quote!(#token #shadow = #scrutinee) }
            }
            Expr::Binary(syn::ExprBinary { left, op: op @ BinOp::And(_), right, .. }) => {
                let [(a, x), (b, y)] =
                    [left, right].map(|side| self.condition(side, sites)).map(|side| (side.tree, side.shadow));
                Lowered { tree: quote!(__E::And(&#a, &#b)), shadow: quote!(#x #op #y) }
            }
            other => self.expr(other),
        }
    }

    /// A condition and the block that it guards.
    fn guarded(&mut self, condition: &Expr, block: &Block) -> (Lowered, Lowered) {
        let (depth, mut sites) = (self.scope.enter(), Vec::new());
        let condition = self.condition(condition, &mut sites);
        self.pattern_sites = sites;
        let block = self.block(block);
        self.scope.leave(depth);
        (condition, block)
    }

    fn with_label<T>(
        &mut self,
        label: Option<&syn::Label>,
        is_loop: bool,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (u16, T) {
        self.label_count += 1;
        let number = self.label_count;
        self.labels.push((label.map(|label| label.name.ident.clone()), number, is_loop));
        let lowered = body(self);
        self.labels.pop();
        (number, lowered)
    }

    /// rustc reports a label that does not exist.
    fn find_label(&self, label: Option<&syn::Lifetime>) -> u16 {
        let found = self
            .labels
            .iter()
            .rfind(|(name, _, is_loop)| label.map_or(*is_loop, |label| name.as_ref() == Some(&label.ident)));
        found.map_or(0, |open| open.1)
    }

    fn unroll(&mut self, attrs: &[syn::Attribute]) -> TokenStream {
        let Some(attr) = attrs.iter().find(|attr| attr.path().is_ident("unroll")) else { return quote!(Auto) };
        match (&attr.meta, attr.parse_args::<syn::LitInt>().and_then(|times| times.base10_parse::<u32>())) {
            (syn::Meta::Path(_), _) => quote!(Full),
            (_, Ok(times @ 1..=1024)) => quote!(By(#times)),
            _ => self.refuse(attr, "write `#[unroll]`, or `#[unroll(4)]` with a number from 1 to 1024").tree,
        }
    }

    pub(super) fn control(&mut self, expr: &Expr) -> Lowered {
        let span = expr.span();
        let at = self.at(span);
        let (tree, shadow) = match expr {
            Expr::Block(syn::ExprBlock { label: label @ Some(_), block, .. }) => {
                let (number, Lowered { tree, shadow }) =
                    self.with_label(label.as_ref(), false, |lowering| lowering.block(block));
                (quote!(__E::Labelled(#number, &#tree)), quote!(#label #shadow))
            }
            Expr::Block(block) => {
                let Lowered { tree, shadow } = self.block(&block.block);
                (tree, shadow)
            }
            Expr::Unsafe(block) => {
                let Lowered { tree, shadow } = self.block(&block.block);
                (tree, quote!(unsafe #shadow))
            }
            Expr::If(branch) => {
                let (Lowered { tree: condition, shadow: test }, Lowered { tree, shadow }) =
                    self.guarded(&branch.cond, &branch.then_branch);
                let (otherwise, rest) = split(branch.else_branch.as_ref().map(|(_, otherwise)| self.body(otherwise)));
                let (rest, at, token) =
                    (rest.map(|rest| quote!(else #rest)), self.at(branch.cond.span()), branch.if_token);
                (quote!(__E::If(&#condition, &#tree, #otherwise, #at)), quote!(#token #test #shadow #rest))
            }
            Expr::Match(choice) => self.match_arms(choice),
            Expr::Loop(syn::ExprLoop { label, body, .. }) => {
                let (number, Lowered { tree, shadow }) =
                    self.with_label(label.as_ref(), true, |lowering| lowering.block(body));
                (quote!(__E::Loop(#number, &#tree, #at)), quote!(#label loop #shadow))
            }
            Expr::While(syn::ExprWhile { label, while_token, cond, body, .. }) => {
                let (number, (condition, body)) =
                    self.with_label(label.as_ref(), true, |lowering| lowering.guarded(cond, body));
                let ((test, tree), (shadow_test, shadow)) =
                    ((condition.tree, body.tree), (condition.shadow, body.shadow));
                (
                    quote!(__E::Loop(#number, &__E::If(&#test, &#tree, Some(&__E::Break(#number, None)), #at), #at)),
                    quote!(#label #while_token #shadow_test #shadow),
                )
            }
            Expr::ForLoop(syn::ExprForLoop { attrs, label, for_token, pat, expr: iterable, body, .. }) => {
                let (Lowered { tree: items, shadow: iterable }, unroll, item) =
                    (self.expr(iterable), self.unroll(attrs), hidden("item", 0));
                let (depth, at) = (self.scope.enter(), self.at(for_token.span));
                let (Lowered { tree: pattern, shadow: binding }, value) =
                    self.matched(pat, false, item.to_token_stream());
                let (number, Lowered { tree, shadow }) =
                    self.with_label(label.as_ref(), true, |lowering| lowering.block(body));
                self.scope.leave(depth);
                (
                    quote!(__E::For(#number, &#pattern, &#items, &#tree, __T::Unroll::#unroll, #at)),
                    quote!(#label for #item in #iterable { let #binding = #value; #shadow }),
                )
            }
            Expr::Break(jump) => {
                let ((value, shadow), number, label) = (
                    split(jump.expr.as_ref().map(|value| self.expr(value))),
                    self.find_label(jump.label.as_ref()),
                    &jump.label,
                );
                (quote!(__E::Break(#number, #value)), quote_spanned!(span=> break #label #shadow))
            }
            Expr::Continue(jump) => {
                let (number, label) = (self.find_label(jump.label.as_ref()), &jump.label);
                (quote!(__E::Continue(#number)), quote_spanned!(span=> continue #label))
            }
            Expr::Return(jump) => {
                self.returns = true;
                let (value, shadow) = split(jump.expr.as_ref().map(|value| self.expr(value)));
                (quote!(__E::Return(#value)), quote_spanned!(span=> return #shadow))
            }
            Expr::Try(attempt) => {
                self.returns = true;
                let (Lowered { tree, shadow }, at) = (self.expr(&attempt.expr), self.at(attempt.question_token.span));
                (
                    quote!(__E::Try(&#tree, #at)),
                    quote_spanned!(span=> match __ka::branch(#shadow) { __ka::Branch::Value(value) => value, __ka::Branch::Return(failure) => return __ka::leave(failure) }),
                )
            }
            Expr::Closure(closure) => self.closure(closure),
            _ => return self.refuse(expr, "this kind of expression is not supported in device code"),
        };
        Lowered { tree, shadow: quote_spanned!(span=> (#shadow)) }
    }

    fn match_arms(&mut self, choice: &syn::ExprMatch) -> (TokenStream, TokenStream) {
        let (Lowered { tree: value, shadow: scrutinee }, tag, at) =
            (self.expr(&choice.expr), self.tag(), self.at(choice.expr.span()));
        let (mut trees, mut shadows) = (Vec::new(), Vec::new());
        for arm in &choice.arms {
            self.refuse_cfg(&arm.attrs);
            let depth = self.scope.enter();
            let Lowered { tree: pattern, shadow: binding } = self.pattern(&arm.pat, true, &tag);
            let (guard, test) = arm
                .guard
                .as_ref()
                .map(|(_, guard)| self.body(guard))
                .map(|Lowered { tree, shadow }| (tree, quote!(if #shadow)))
                .unzip();
            let (Lowered { tree, shadow }, guard) = (self.body(&arm.body), optional(guard));
            self.scope.leave(depth);
            trees.push(quote!(__T::Arm { pattern: #pattern, guard: #guard, body: #tree }));
            shadows.push(quote!(#binding #test => #shadow,));
        }
        (
            quote!(__E::Match(&#value, &[#(#trees),*], #at)),
            quote_spanned!(choice.expr.span()=> match *__ka::see_ref(#tag, &#scrutinee) { #(#shadows)* }),
        )
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> (TokenStream, TokenStream) {
        if let Some(token) = closure.asyncness {
            self.refuse(token, "a device cannot run `async` code; write a plain closure");
        }
        let params: Vec<Param<'_>> = closure.inputs.iter().map(Param::from).collect();
        params.iter().filter_map(|param| param.ty).for_each(|ty| self.check_type(ty));
        let names: Vec<_> = (0..params.len()).map(|index| hidden("input", index)).collect();
        let types = params.iter().map(|param| param.ty.map(|ty| quote!(: #ty)));
        self.scope.open_closure();
        let Lowered { tree, shadow } =
            self.code(&params, &quote!((#(#names,)*)), |lowering| lowering.body(&closure.body)).assemble();
        let (captures, by_move, output) = (self.scope.close_closure(), closure.capture.is_some(), &closure.output);
        (
            quote!(__E::Closure(&#tree, &[#(#captures),*], #by_move)),
            quote_spanned!(closure.span()=> |#(#names #types),*| #output #shadow),
        )
    }
}
