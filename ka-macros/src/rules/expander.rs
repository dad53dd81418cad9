//! Walks the bodies of an item. It replaces each call of a user's macro, and each marked name by what it means there.

use std::rc::Rc;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, Ident, ImplItem, Item, Macro, Pat, Path, Stmt, Token};

use super::definition::{Rule, rules};
use super::formats::name_arguments;
use super::fragments::untagged;
use super::marks::{Unmark, unmarked};
use super::scope::{Namespace, Scope};
use super::transcription::expansion;
use crate::conditions::is_kept;
use crate::errors::Errors;
use crate::generated::{is_written_form, written_form};
use crate::limits::{MAX_EXPANSION_DEPTH, MAX_EXPANSIONS};
use crate::spelling::macros::{StandardMacro, standard_macro};
use crate::spelling::paths::{is_among, is_capitalized};
use crate::syntax::{Matches, is_punct, last_segment, mentions};

/// The macros from outside the item whose definitions have arrived: a path, and its rules.
pub type Known = Vec<(Path, TokenStream)>;

pub enum Outcome {
    Unchanged,
    Expanded(TokenStream),
    /// This macro's definition is needed first.
    Needs(Path),
}

pub fn expand_item(tokens: &TokenStream, known: &Known) -> syn::Result<Outcome> {
    let Some(mut item) = has_call(tokens).then(|| syn::parse2::<Item>(tokens.clone()).ok()).flatten() else {
        return Ok(Outcome::Unchanged);
    };
    let mut expander = Expander::new(known);
    visit_mut::visit_item_mut(&mut expander, &mut item);
    expander.finish(item)
}

/// The same for the input of `op!` or of a loop, which ends in a closure.
pub fn expand_arguments(tokens: &TokenStream, known: &Known) -> syn::Result<Outcome> {
    let parse = || Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens.clone()).ok();
    let Some(mut list) = has_call(tokens).then(parse).flatten() else { return Ok(Outcome::Unchanged) };
    let mut expander = Expander::new(known);
    if let Some(closure @ Expr::Closure(_)) = list.last_mut() {
        expander.visit_expr_mut(closure);
    }
    expander.finish(list)
}

/// Whether anything looks like the call of a macro that is not the standard library's.
fn has_call(tokens: &TokenStream) -> bool {
    let trees = Vec::from_iter(tokens.clone());
    (0..trees.len()).any(|index| match &trees[index..] {
        [TokenTree::Group(group), ..] => has_call(&group.stream()),
        [TokenTree::Ident(name), bang, next, ..] if is_punct(bang, '!') && !is_punct(next, '=') => {
            standard_macro(name).is_none() && !is_among(name, &["if", "while"])
        }
        _ => false,
    })
}

/// `$crate` is spelt alike for all crates, but stands at one place of one definition.
fn key(path: &Path) -> String {
    let first = &path.segments[0].ident;
    let span = first.span().unwrap();
    let place = (first == "$crate").then(|| (span.file(), span.line(), span.column()));
    format!("{} {place:?}", path.to_token_stream())
}

struct Expander {
    known: Vec<(String, Rc<[Rule]>)>,
    scope: Scope,
    needed: Option<Path>,
    errors: Errors,
    /// How many calls have been expanded, and how many are open.
    count: usize,
    depth: usize,
    /// Of the pattern at hand: its mark, and whether a name with a capital is a variable in it.
    pattern: (usize, bool),
}

impl Expander {
    fn new(known: &Known) -> Self {
        let known = known.iter().map(|(path, tokens)| (key(path), rules(tokens.clone()).into())).collect();
        Self {
            known,
            scope: Scope::default(),
            needed: None,
            errors: Errors::default(),
            count: 0,
            depth: 0,
            pattern: (0, false),
        }
    }

    fn finish(self, output: impl ToTokens) -> syn::Result<Outcome> {
        if let Some(path) = self.needed {
            return Ok(Outcome::Needs(path));
        }
        self.errors.finish()?;
        Ok(if self.count == 0 { Outcome::Unchanged } else { Outcome::Expanded(output.into_token_stream()) })
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.scope.depth();
        visit(self);
        self.scope.leave(depth);
    }

    /// Parses and visits what a call expands to. A standard macro stays a call, and only its arguments are visited.
    fn expand<T>(
        &mut self,
        call: &mut Macro,
        parser: impl Parser<Output = T>,
        visit: impl FnOnce(&mut Self, &mut T),
    ) -> Option<T> {
        Unmark.visit_path_mut(&mut call.path);
        let (rules, depth) = self.rules_of(call)?;
        if self.count >= MAX_EXPANSIONS || self.depth == MAX_EXPANSION_DEPTH {
            let limits = format!("{MAX_EXPANSIONS} calls of macros in one item, nested {MAX_EXPANSION_DEPTH} deep");
            if self.errors.is_empty() {
                self.errors
                    .refuse(&call.path, format!("device code can have up to {limits}; use a loop or a function"));
            }
            self.count = MAX_EXPANSIONS;
            return None;
        }
        self.count += 1;
        let tokens = expansion(&rules, call.tokens.clone(), self.scope.mark(depth));
        let tokens = self.errors.record(tokens.map_err(|why| syn::Error::new_spanned(&call.path, why)))?;
        let mut parsed = self.errors.record(parser.parse2(untagged(tokens, false)))?;
        self.depth += 1;
        visit(self, &mut parsed);
        self.depth -= 1;
        Some(parsed)
    }

    fn rules_of(&mut self, call: &mut Macro) -> Option<(Rc<[Rule]>, usize)> {
        if let Some(local) = call.path.get_ident().and_then(|name| self.scope.local_macro(name)) {
            return Some(local);
        }
        if let Some(kind) = standard_macro(&last_segment(&call.path).ident) {
            self.visit_standard(call, kind);
            return None;
        }
        let path = self.scope.outer_path(&call.path);
        let wanted = key(&path);
        let found = self.known.iter().find(|(key, _)| *key == wanted).map(|(_, rules)| (rules.clone(), 0));
        if found.is_none() {
            self.needed.get_or_insert(path);
        }
        found
    }

    fn visit_standard(&mut self, call: &mut Macro, kind: StandardMacro) {
        let tokens = untagged(call.tokens.clone(), false);
        match kind {
            StandardMacro::Matches if let Ok(mut input) = syn::parse2::<Matches>(tokens.clone()) => {
                self.visit_expr_mut(&mut input.value);
                self.scoped(|expander| {
                    expander.bind(&mut input.pattern, false);
                    input.guard.iter_mut().for_each(|guard| expander.visit_expr_mut(guard));
                });
                call.tokens = input.into_token_stream();
            }
            StandardMacro::Expressions { format } if let Ok(mut args) = Punctuated::parse_terminated.parse2(tokens) => {
                let written = args.len();
                name_arguments(&mut args, format, &self.scope);
                for (position, arg) in args.iter_mut().enumerate().take(written) {
                    match arg {
                        Expr::Assign(named) if position > format => {
                            Unmark.visit_expr_mut(&mut named.left);
                            self.visit_expr_mut(&mut named.right);
                        }
                        other => self.visit_expr_mut(other),
                    }
                }
                call.tokens = args.into_token_stream();
            }
            _ => Unmark.visit_macro_mut(call),
        }
    }

    fn bind(&mut self, pattern: &mut Pat, is_irrefutable: bool) {
        self.pattern = (self.scope.mark(0), is_irrefutable);
        self.visit_pat_mut(pattern);
    }

    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        for statement in statements.iter().filter(|statement| is_kept(*statement)) {
            match statement {
                Stmt::Item(Item::Use(import)) => {
                    let root = Path { leading_colon: import.leading_colon, segments: Punctuated::new() };
                    self.scope.import(root, &import.tree);
                }
                Stmt::Item(
                    Item::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. })
                    | Item::Const(syn::ItemConst { ident, .. })
                    | Item::Static(syn::ItemStatic { ident, .. }),
                ) => self.scope.declare_item(ident),
                Stmt::Item(Item::Mod(module))
                    if module.attrs.iter().any(|attr| mentions(attr, |word| word == "macro_use")) =>
                {
                    self.errors.refuse(
                        &module.ident,
                        "device code cannot take macros from a module in its body; move the module out",
                    );
                }
                _ => {}
            }
        }
        for mut statement in std::mem::take(statements).into_iter().filter(is_kept) {
            let (call, end) = match &mut statement {
                Stmt::Macro(syn::StmtMacro { mac, semi_token, .. }) => (mac, *semi_token),
                Stmt::Expr(Expr::Macro(call), end) => (&mut call.mac, *end),
                other => {
                    self.visit_stmt_mut(other);
                    statements.push(statement);
                    continue;
                }
            };
            let Some(mut expanded) = self.expand(call, Block::parse_within, Self::statements) else {
                statements.push(statement);
                continue;
            };
            if let Some(Stmt::Expr(_, last) | Stmt::Macro(syn::StmtMacro { semi_token: last, .. })) =
                expanded.last_mut()
            {
                *last = last.or(end);
            }
            statements.append(&mut expanded);
        }
    }

    /// The body keeps a copy of itself as it was written, unless it has no such form.
    fn function(&mut self, signature: &mut syn::Signature, body: Option<&mut Block>) {
        self.scoped(|expander| {
            expander.visit_signature_mut(signature);
            let Some(body) = body.filter(|body| !body.stmts.first().is_some_and(is_written_form)) else { return };
            let written = written_form(body);
            let before = expander.count;
            expander.visit_block_mut(body);
            if expander.count > before && expander.depth == 0 {
                body.stmts.insert(0, written);
            }
        });
    }

    fn members(&mut self, members: &mut Vec<ImplItem>, is_of_trait: bool) {
        let parser =
            |input: ParseStream<'_>| std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect();
        for mut member in std::mem::take(members).into_iter().filter(is_kept) {
            match &mut member {
                // In an inherent `impl`, a macro may write methods that are only for the host.
                ImplItem::Macro(call) if is_of_trait => {
                    let expanded = self.expand(&mut call.mac, parser, |expander, inner| expander.members(inner, true));
                    members.extend(expanded.unwrap_or_else(|| vec![member]));
                    continue;
                }
                ImplItem::Fn(method) => {
                    method.attrs.iter_mut().for_each(|attr| Unmark.visit_attribute_mut(attr));
                    Unmark.visit_visibility_mut(&mut method.vis);
                    self.function(&mut method.sig, Some(&mut method.block));
                }
                other => Unmark.visit_impl_item_mut(other),
            }
            members.push(member);
        }
    }

    fn labelled(&mut self, label: &mut Option<syn::Label>, visit: impl FnOnce(&mut Self)) {
        self.scoped(|expander| {
            if let Some(label) = label {
                let mark = expander.scope.mark(0);
                label.name.ident = expander.scope.declare(Namespace::Labels, &label.name.ident, mark);
            }
            visit(expander);
        });
    }

    fn jump(&self, label: &mut Option<syn::Lifetime>) {
        label.iter_mut().for_each(|label| label.ident = self.scope.resolve(Namespace::Labels, &label.ident));
    }
}

/// These hold no device code, so rustc expands the macros in them.
macro_rules! only_unmark {
    ($($visit:ident($node:ident);)*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            Unmark.$visit(node);
        }
    )*};
}

impl VisitMut for Expander {
    only_unmark! {
        visit_attribute_mut(Attribute);
        visit_expr_const_mut(ExprConst);
        visit_generic_argument_mut(GenericArgument);
        visit_ident_mut(Ident);
        visit_lit_str_mut(LitStr);
        visit_trait_item_const_mut(TraitItemConst);
        visit_type_mut(Type);
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        if let Item::Macro(syn::ItemMacro { ident: Some(name), mac, attrs, .. }) = item {
            self.scope.define(name, &mac.tokens);
            attrs.push(syn::parse_quote!(#[allow(unused_macros, unused_macro_rules)]));
        }
        Unmark.visit_item_mut(item);
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.function(&mut function.sig, Some(&mut function.block));
    }

    fn visit_trait_item_fn_mut(&mut self, method: &mut syn::TraitItemFn) {
        self.function(&mut method.sig, method.default.as_mut());
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        self.members(&mut block.items, block.trait_.is_some());
    }

    fn visit_fn_arg_mut(&mut self, parameter: &mut syn::FnArg) {
        self.pattern = (self.scope.mark(0), true);
        visit_mut::visit_fn_arg_mut(self, parameter);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.scoped(|expander| expander.statements(&mut block.stmts));
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.attrs.iter_mut().for_each(|attr| Unmark.visit_attribute_mut(attr));
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        self.bind(&mut local.pat, local.init.as_ref().is_none_or(|init| init.diverge.is_none()));
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        arm.attrs.iter_mut().for_each(|attr| Unmark.visit_attribute_mut(attr));
        self.scoped(|expander| {
            expander.bind(&mut arm.pat, false);
            arm.guard.iter_mut().for_each(|(_, guard)| expander.visit_expr_mut(guard));
            expander.visit_expr_mut(&mut arm.body);
        });
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        let (mark, is_irrefutable) = self.pattern;
        match pattern {
            Pat::Macro(call) => {
                if let Some(inner) = self.expand(&mut call.mac, Pat::parse_multi_with_leading_vert, Self::visit_pat_mut)
                {
                    *pattern = Pat::Paren(syn::PatParen {
                        attrs: Vec::new(),
                        paren_token: Default::default(),
                        pat: Box::new(inner),
                    });
                }
            }
            Pat::Ident(binding) if is_irrefutable || !is_capitalized(&binding.ident) || binding.subpat.is_some() => {
                binding.ident = self.scope.declare(Namespace::Variables, &binding.ident, mark);
                binding.subpat.iter_mut().for_each(|(_, inner)| self.visit_pat_mut(inner));
            }
            other => visit_mut::visit_pat_mut(self, other),
        }
    }

    // The short form cannot stay where the variable has got another name than the field.
    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        visit_mut::visit_field_pat_mut(self, field);
        if !matches!((&field.member, &*field.pat), (syn::Member::Named(name), Pat::Ident(own)) if own.ident == *name) {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        visit_mut::visit_field_value_mut(self, field);
        if !matches!((&field.member, &field.expr), (syn::Member::Named(name), Expr::Path(own)) if own.path.is_ident(name))
        {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let expression = |input: ParseStream<'_>| {
            let expr: Expr = if input.is_empty() { syn::parse2(quote!(()))? } else { input.parse()? };
            input.parse::<Option<Token![;]>>().map(|_| expr)
        };
        match expr {
            Expr::Macro(call) => {
                if let Some(inner) = self.expand(&mut call.mac, expression, Self::visit_expr_mut) {
                    *expr = inner;
                }
            }
            Expr::Path(path)
                if path.qself.is_none()
                    && let Some(name) = path.path.get_ident() =>
            {
                let name: Ident =
                    if name == "self" { unmarked(name) } else { self.scope.resolve(Namespace::Variables, name) };
                path.path = name.into();
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.bind(&mut test.pat, false);
            }
            Expr::If(branch) => {
                self.scoped(|expander| {
                    expander.visit_expr_mut(&mut branch.cond);
                    expander.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            Expr::Closure(closure) => self.scoped(|expander| {
                closure.inputs.iter_mut().for_each(|input| expander.bind(input, true));
                Unmark.visit_return_type_mut(&mut closure.output);
                expander.visit_expr_mut(&mut closure.body);
            }),
            Expr::ForLoop(syn::ExprForLoop { attrs, label, pat, expr, body, .. }) => {
                attrs.iter_mut().for_each(|attr| Unmark.visit_attribute_mut(attr));
                self.visit_expr_mut(expr);
                self.labelled(label, |expander| {
                    expander.bind(pat, true);
                    expander.visit_block_mut(body);
                });
            }
            Expr::While(syn::ExprWhile { label, cond, body, .. }) => self.labelled(label, |expander| {
                expander.visit_expr_mut(cond);
                expander.visit_block_mut(body);
            }),
            Expr::Loop(syn::ExprLoop { label, body: block, .. }) | Expr::Block(syn::ExprBlock { label, block, .. }) => {
                self.labelled(label, |expander| expander.visit_block_mut(block));
            }
            Expr::Break(jump) => {
                self.jump(&mut jump.label);
                jump.expr.iter_mut().for_each(|value| self.visit_expr_mut(value));
            }
            Expr::Continue(jump) => self.jump(&mut jump.label),
            Expr::Repeat(repeat) => {
                self.visit_expr_mut(&mut repeat.expr);
                Unmark.visit_expr_mut(&mut repeat.len);
            }
            other => visit_mut::visit_expr_mut(self, other),
        }
    }
}
