//! Branches, loops and jumps.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{BinOp, Block, Expr};

use super::labels::LabelKind;
use super::lowered::{Lowered, optional, optional_node};
use super::lowering::Lowering;
use super::pattern::Refutability;
use crate::generated::hidden;
use crate::spans::FirstSpan;
use crate::syntax::{bare_expr, mentions};

impl Lowering<'_> {
    /// An expression whose shadow needs parentheses to be an operand.
    pub(super) fn control(&mut self, expr: &Expr) -> Lowered {
        let span = expr.first_span();
        let is_else = std::mem::take(&mut self.is_else);
        let Lowered { tree, shadow } = match expr {
            Expr::Block(syn::ExprBlock { label: Some(label), block, .. }) => {
                let number = self.labels.open(Some(label), LabelKind::Block);
                let Lowered { tree, shadow } = self.block(block);
                self.labels.close();
                Lowered { tree: quote!(__E::Labelled(#number, &#tree)), shadow: quote!(#label #shadow) }
            }
            Expr::Block(block) => self.block(&block.block),
            Expr::Unsafe(block) => {
                let was_unsafe = std::mem::replace(&mut self.is_unsafe, true);
                let Lowered { tree, shadow } = self.block(&block.block);
                self.is_unsafe = was_unsafe;
                Lowered { tree, shadow: quote!(unsafe #shadow) }
            }
            Expr::If(branch) => self.branch(branch),
            Expr::Match(choice) => self.choice(choice),
            Expr::Loop(syn::ExprLoop { label, body, .. }) => {
                let number = self.labels.open(label.as_ref(), LabelKind::Loop);
                let Lowered { tree, shadow } = self.block(body);
                self.labels.close();
                let at = self.at(span);
                Lowered { tree: quote!(__E::Loop(#number, &#tree, #at)), shadow: quote!(#label loop #shadow) }
            }
            Expr::While(repetition) => self.while_loop(repetition),
            Expr::ForLoop(repetition) => self.for_loop(repetition),
            Expr::Break(syn::ExprBreak { label, expr: value, .. }) => {
                let Lowered { tree, shadow } = self.optional_expr(value.as_deref());
                let number = self.labels.find(label.as_ref());
                Lowered {
                    tree: quote!(__E::Break(#number, #tree)),
                    shadow: quote_spanned!(span=> break #label #shadow),
                }
            }
            Expr::Continue(syn::ExprContinue { label, .. }) => {
                let number = self.labels.find(label.as_ref());
                Lowered { tree: quote!(__E::Continue(#number)), shadow: quote_spanned!(span=> continue #label) }
            }
            Expr::Return(jump) => {
                self.returns = true;
                let Lowered { tree, shadow } = optional_node(jump.expr.as_deref().map(|value| self.coerced(value)));
                Lowered { tree: quote!(__E::Return(#tree)), shadow: quote_spanned!(span=> return #shadow) }
            }
            Expr::Try(attempt) => self.attempt(attempt),
            Expr::Closure(closure) => self.closure(closure),
            _ => return self.refuse(expr, "this kind of expression is not supported in device code"),
        };
        let value = Lowered { tree, shadow: quote_spanned!(span=> (#shadow)) };
        // rustc coerces the branches to one type, also if staging finds that only one of them runs.
        let has_branches = match expr {
            Expr::If(branch) => branch.else_branch.is_some() && !is_else,
            Expr::Block(block) => block.label.is_some(),
            Expr::Loop(repetition) => mentions(repetition, |word| word == "break"),
            _ => matches!(expr, Expr::Match(_)),
        };
        if has_branches { self.with_expected_type(value, expr) } else { value }
    }

    /// A condition, whose `let`s stay in scope and cannot be put in parentheses. The statements that
    /// their patterns need go to `pending`.
    fn condition(&mut self, expr: &Expr, pending: &mut Vec<TokenStream>) -> Lowered {
        match expr {
            Expr::Let(syn::ExprLet { let_token, pat, expr: value, .. }) => {
                let source = Some(&**value);
                let Lowered { tree: value, shadow: scrutinee } = self.expr(value);
                let (Lowered { tree, shadow }, scrutinee) =
                    self.matched_place(pat, Refutability::Refutable, source, scrutinee);
                pending.append(&mut self.pending);
                let at = self.at(expr.first_span());
                Lowered {
                    tree: quote!(__E::Let(&#tree, &#value, #at)),
                    shadow: quote!(#let_token #shadow = #scrutinee),
                }
            }
            Expr::Binary(syn::ExprBinary { left, op: op @ BinOp::And(_), right, .. }) => {
                let Lowered { tree: left, shadow: left_shadow } = self.condition(left, pending);
                let Lowered { tree: right, shadow: right_shadow } = self.condition(right, pending);
                Lowered { tree: quote!(__E::And(&#left, &#right)), shadow: quote!(#left_shadow #op #right_shadow) }
            }
            other => self.expr(other),
        }
    }

    /// A condition and the block that it guards. The trees are two arguments of `If`.
    fn guarded(&mut self, condition: &Expr, block: &Block) -> Lowered {
        let depth = self.scope.enter();
        let mut pending = Vec::new();
        let Lowered { tree: condition, shadow: test } = self.condition(condition, &mut pending);
        self.pending = pending;
        let Lowered { tree, shadow } = self.block(block);
        self.scope.leave(depth);
        Lowered { tree: quote!(&#condition, &#tree), shadow: quote!(#test #shadow) }
    }

    fn branch(&mut self, branch: &syn::ExprIf) -> Lowered {
        let Lowered { tree, shadow } = self.guarded(&branch.cond, &branch.then_branch);
        let otherwise = branch.else_branch.as_ref().map(|(_, otherwise)| {
            self.is_else = true;
            self.as_block(otherwise)
        });
        let else_token = otherwise.is_some().then(|| quote!(else));
        let Lowered { tree: otherwise, shadow: rest } = optional_node(otherwise);
        let if_token = branch.if_token;
        let at = self.at(branch.cond.first_span());
        Lowered { tree: quote!(__E::If(#tree, #otherwise, #at)), shadow: quote!(#if_token #shadow #else_token #rest) }
    }

    fn choice(&mut self, choice: &syn::ExprMatch) -> Lowered {
        let Lowered { tree: value, shadow: scrutinee } = self.expr(&choice.expr);
        let scrutinee = self.reference_to(&choice.expr, &scrutinee);
        let tag = self.sites.tag();
        let mut trees = Vec::new();
        let mut shadows = Vec::new();
        for arm in &choice.arms {
            let depth = self.scope.enter();
            let Lowered { tree: pattern, shadow: binding } = self.pattern(&arm.pat, Refutability::Refutable, &tag);
            let mut pending = self.take_pending();
            let guard = arm.guard.as_ref().map(|(_, guard)| self.condition(guard, &mut pending));
            self.pending = pending;
            let Lowered { tree, shadow } = self.as_block(&arm.body);
            self.scope.leave(depth);
            let test = guard.as_ref().map(|Lowered { shadow, .. }| quote!(if #shadow));
            let guard = optional(guard.map(|guard| guard.tree));
            trees.push(quote!(__T::Arm { pattern: #pattern, guard: #guard, body: #tree }));
            shadows.push(quote!(#binding #test => #shadow,));
        }
        let span = choice.expr.first_span();
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Match(&#value, &[#(#trees),*], #at)),
            shadow: quote_spanned!(span=> match *__ka::see_ref(#tag, #scrutinee) { #(#shadows)* }),
        }
    }

    fn while_loop(&mut self, repetition: &syn::ExprWhile) -> Lowered {
        let syn::ExprWhile { label, while_token, cond, body, .. } = repetition;
        let number = self.labels.open(label.as_ref(), LabelKind::Loop);
        let Lowered { tree, shadow } = self.guarded(cond, body);
        self.labels.close();
        let at = self.at(repetition.first_span());
        Lowered {
            tree: quote!(__E::Loop(#number, &__E::If(#tree, Some(&__E::Break(#number, None)), #at), #at)),
            shadow: quote!(#label #while_token #shadow),
        }
    }

    fn for_loop(&mut self, repetition: &syn::ExprForLoop) -> Lowered {
        let syn::ExprForLoop { attrs, label, for_token, pat, expr, body, .. } = repetition;
        let Lowered { tree: mut items, shadow: mut iterable } = self.expr(expr);
        if !matches!(bare_expr(expr), Expr::Range(_)) {
            let (tag, site) = self.sites.of_type();
            items = quote!(__E::Coerce(&#items, #site));
            iterable = quote_spanned!(expr.first_span()=> __ka::see(#tag, #iterable));
        }
        let unroll = self.unroll(attrs);
        let item = hidden("item", 0);
        let depth = self.scope.enter();
        let (Lowered { tree: pattern, shadow: binding }, value) =
            self.matched(pat, Refutability::Irrefutable, item.to_token_stream());
        let number = self.labels.open(label.as_ref(), LabelKind::Loop);
        let Lowered { tree, shadow } = self.block(body);
        self.labels.close();
        self.scope.leave(depth);
        let at = self.at(for_token.span);
        Lowered {
            tree: quote!(__E::For(#number, &#pattern, &#items, &#tree, __T::Unroll::#unroll, #at)),
            shadow: quote!(#label for #item in #iterable { let #binding = #value; #shadow }),
        }
    }

    /// The variant of `Unroll` that a loop's attributes ask for.
    fn unroll(&mut self, attrs: &[syn::Attribute]) -> TokenStream {
        let Some(attr) = attrs.iter().find(|attr| attr.path().is_ident("unroll")) else { return quote!(Auto) };
        if let syn::Meta::Path(_) = attr.meta {
            return quote!(Full);
        }
        match attr.parse_args::<syn::LitInt>().and_then(|times| times.base10_parse::<u32>()) {
            Ok(times @ 1..=1024) => quote!(By(#times)),
            _ => self.refuse(attr, "write `#[unroll]`, or `#[unroll(4)]` with a number from 1 to 1024").tree,
        }
    }

    fn attempt(&mut self, attempt: &syn::ExprTry) -> Lowered {
        self.returns = true;
        let Lowered { tree, shadow } = self.expr(&attempt.expr);
        let at = self.at(attempt.question_token.span);
        let value = hidden("value", 0);
        let (site, failure) = if self.context.library {
            (quote!(None), quote!(__ka::leave(#value)))
        } else {
            let [to, from] = [(); 2].map(|()| self.sites.tag());
            let site = self.sites.of_operator(&format_ident!("From"), &to, &from);
            (quote!(Some(#site)), quote!(__ka::leave_converted(#to, #from, #value)))
        };
        Lowered {
            tree: quote!(__E::Try(&#tree, #site, #at)),
            shadow: quote_spanned! {attempt.first_span()=>
                match __ka::branch(#shadow) {
                    __ka::Branch::Value(#value) => #value,
                    __ka::Branch::Return(#value) => return #failure,
                }
            },
        }
    }
}
