//! Literals, places and operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, Lit, Member, UnOp, parse_quote_spanned};

use super::scope::Access;
use super::{Lowered, Lowering, split};
use crate::names::hidden;

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

/// An expression without parentheses and invisible groups.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => bare(&group.expr),
        Expr::Paren(paren) => bare(&paren.expr),
        other => other,
    }
}

/// The tree of a literal that is not a byte string.
pub fn literal_tree(lit: &Lit, negated: bool) -> Option<TokenStream> {
    let float = |digits: &str| {
        let sign = if negated { -1.0 } else { 1.0 };
        let (single, double) =
            ((digits.parse::<f32>().ok()? * sign).to_bits(), (digits.parse::<f64>().ok()? * f64::from(sign)).to_bits());
        Some(
            quote!(__T::Literal::Float(::core::primitive::f32::from_bits(#single), ::core::primitive::f64::from_bits(#double))),
        )
    };
    let value: i128 = match lit {
        Lit::Float(lit) => return float(lit.base10_digits()),
        Lit::Int(lit) if lit.suffix().starts_with('f') => return float(lit.base10_digits()),
        Lit::Str(lit) => return Some(quote!(__T::Literal::Text(#lit))),
        Lit::Int(lit) => lit.base10_parse().ok()?,
        Lit::Byte(lit) => lit.value().into(),
        Lit::Char(lit) => u32::from(lit.value()).into(),
        Lit::Bool(lit) => lit.value.into(),
        _ => return None,
    };
    let value = if negated { -value } else { value };
    Some(quote!(__T::Literal::Int(#value)))
}

/// Whether a cast's target decides the type of this operand.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unary(unary) => is_literal(&unary.expr),
        Expr::Block(block) => matches!(&block.block.stmts[..], [syn::Stmt::Expr(only, None)] if is_literal(only)),
        other => matches!(other, Expr::Lit(_)),
    }
}

/// The operator's name, and whether it assigns.
fn operator_name(op: BinOp) -> Option<(&'static str, bool)> {
    let text = op.to_token_stream().to_string();
    let names = [
        ("+", "Add"),
        ("-", "Sub"),
        ("*", "Mul"),
        ("/", "Div"),
        ("%", "Rem"),
        ("&", "BitAnd"),
        ("|", "BitOr"),
        ("^", "BitXor"),
        ("<<", "Shl"),
        (">>", "Shr"),
    ];
    names
        .into_iter()
        .find(|(symbol, _)| text.strip_suffix('=').unwrap_or(&text) == *symbol)
        .map(|(_, name)| (name, text.ends_with('=')))
}

impl Lowering<'_> {
    pub(super) fn all<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> (Vec<TokenStream>, Vec<TokenStream>) {
        exprs.into_iter().map(|expr| self.expr(expr)).map(|lowered| (lowered.tree, lowered.shadow)).unzip()
    }

    /// The site of the user's implementation of an operator, if the operands have one.
    pub(super) fn operator_site(&mut self, operator: &str, left: &Ident, right: &Ident) -> u16 {
        let operator = format_ident!("{operator}");
        self.site(
            quote!(__ka::operands::<{ __ka::tree::Operator::#operator as u8 }, _, _>(#left, #right).__ka_overload()),
        )
    }

    /// The site of an expression that the host evaluates, its tag, and a shadow that has its type.
    pub(super) fn constant_site(&mut self, expr: &impl ToTokens) -> (u16, Ident, TokenStream) {
        let (value, getter, visit, span) = (self.tag(), self.tag(), hidden("visit", 0), expr.span());
        let last_resort = if self.context.generic { quote!(__ka::Generic) } else { quote!(__ka::Concrete) };
        let site = self.site(quote_spanned!(span=> (&&&&&&&__ka::Path(#value, #getter, #last_resort)).__ka_constant()));
        let borrow = quote_spanned!(span=> &#expr);
        let shadow = quote!(__ka::constant(#value, #getter, |#visit| {
            #[deny(static_mut_refs, reason = "a device cannot use a `static mut`; pass its value as an argument")]
            #visit(#borrow);
        }));
        (site, value, shadow)
    }

    pub(super) fn constant(&mut self, expr: &impl ToTokens, name: &str) -> Lowered {
        let ((site, _, shadow), at) = (self.constant_site(expr), self.at(expr.span()));
        Lowered { tree: quote!(__E::Constant(#site, #name, #at)), shadow }
    }

    fn literal(&mut self, expr: &Expr, lit: &Lit, negated: bool) -> Lowered {
        let tree = match (lit, literal_tree(lit, negated)) {
            (Lit::Bool(lit), _) => quote!(__E::Bool(#lit)),
            (Lit::Str(lit), _) => quote!(__E::Text(#lit)),
            (_, None) => return self.constant(expr, ""),
            _ if lit.suffix().ends_with("128") => {
                return self.refuse(lit, "a device has no 128-bit integers; use `u64` or `i64`");
            }
            (_, Some(value)) => {
                let (tag, site) = self.type_site();
                return Lowered {
                    tree: quote!(__E::Literal(#value, #site)),
                    shadow: quote_spanned!(lit.span()=> __ka::see(#tag, #expr)),
                };
            }
        };
        Lowered { tree, shadow: expr.to_token_stream() }
    }

    pub fn expr(&mut self, expr: &Expr) -> Lowered {
        if let Some(variable) = self.variable(expr) {
            return variable;
        }
        let span = expr.span();
        let at = self.at(span);
        let (tree, shadow) = match expr {
            Expr::Group(_) | Expr::Paren(_) => return self.expr(bare(expr)),
            Expr::Lit(lit) => return self.literal(expr, &lit.lit, false),
            Expr::Path(path) => return self.path(path),
            Expr::Const(_) => return self.constant(expr, ""),
            Expr::Call(call) => return self.call(call),
            Expr::MethodCall(call) => return self.method(call),
            Expr::Struct(literal) => return self.struct_literal(literal),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Unary(unary) => return self.unary(expr, unary),
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Assign(assign) => return self.assign(assign),
            Expr::Tuple(tuple) => {
                let (trees, shadows) = self.all(&tuple.elems);
                (quote!(__E::Tuple(&[#(#trees),*])), quote_spanned!(span=> (#(#shadows,)*)))
            }
            Expr::Array(array) => {
                let (trees, shadows) = self.all(&array.elems);
                (quote!(__E::Array(&[#(#trees),*])), quote_spanned!(span=> [#(#shadows),*]))
            }
            Expr::Repeat(repeat) => {
                let (Lowered { tree, shadow }, len, tag) = (self.expr(&repeat.expr), &repeat.len, self.tag());
                let site = self.site(quote!(__ka::length_site(#tag)));
                (
                    quote!(__E::Repeat(&#tree, #site, #at)),
                    quote_spanned!(span=> __ka::repeat(#tag, #shadow, [(); #len])),
                )
            }
            Expr::Range(range) => {
                let [(start, from), (end, to)] =
                    [&range.start, &range.end].map(|end| split(end.as_ref().map(|end| self.expr(end))));
                let (limits, inclusive) = (range.limits, matches!(range.limits, syn::RangeLimits::Closed(_)));
                (quote!(__E::Range(#start, #end, #inclusive)), quote_spanned!(span=> (#from #limits #to)))
            }
            Expr::Field(field) => {
                let (Lowered { tree, shadow }, member, name) =
                    (self.expr(&field.base), &field.member, member_name(&field.member));
                (quote!(__E::Field(&#tree, #name)), quote_spanned!(span=> (#shadow.#member)))
            }
            Expr::Index(index) => {
                let ((trees, shadows), left, right) = (self.all([&*index.expr, &*index.index]), self.tag(), self.tag());
                let (site, base, index) = (self.operator_site("Index", &left, &right), &shadows[0], &shadows[1]);
                self.operator_site("IndexMut", &left, &right);
                (
                    quote!(__E::Index(#(&#trees,)* #site, #at)),
                    quote_spanned!(span=> ((*__ka::see_ref(#left, &#base))[__ka::see(#right, #index)])),
                )
            }
            Expr::Reference(reference) => {
                let (Lowered { tree, shadow }, mutability) = (self.expr(&reference.expr), reference.mutability);
                let mutable = mutability.inspect(|_| self.note_access(&reference.expr, Access::Write)).is_some();
                (quote!(__E::Borrow(&#tree, #mutable)), quote_spanned!(span=> (&#mutability #shadow)))
            }
            Expr::Cast(cast) => {
                self.check_type(&cast.ty);
                if is_literal(&cast.expr) {
                    return self.constant(&quote_spanned!(span=> (#expr)), "");
                }
                let (Lowered { tree, shadow }, (tag, site), ty) = (self.expr(&cast.expr), self.type_site(), &cast.ty);
                (quote!(__E::Cast(&#tree, #site, #at)), quote_spanned!(span=> __ka::see(#tag, #shadow as #ty)))
            }
            Expr::RawAddr(_) => return self.refuse(expr, "a device has no raw pointers; use a reference or an index"),
            Expr::Async(syn::ExprAsync { async_token, .. }) => {
                return self.refuse(async_token, "a device cannot run `async` code; write this as a plain block");
            }
            Expr::Await(wait) => {
                return self.refuse(
                    wait.await_token,
                    "a device cannot run `async` code; await the value on the host and pass it in",
                );
            }
            _ => return self.control(expr),
        };
        Lowered { tree, shadow }
    }

    fn unary(&mut self, expr: &Expr, unary: &syn::ExprUnary) -> Lowered {
        let (op, span) = (unary.op, expr.span());
        if let (UnOp::Neg(_), Expr::Lit(lit)) = (op, bare(&unary.expr)) {
            return self.literal(expr, &lit.lit, true);
        }
        let Lowered { tree, shadow } = self.expr(&unary.expr);
        if let UnOp::Deref(_) = op {
            let (tag, site) = self.type_site();
            return Lowered {
                tree: quote!(__E::Deref(&#tree, #site)),
                shadow: quote_spanned!(span=> (*__ka::see_ref(#tag, &#op #shadow))),
            };
        }
        let (name, tag, at) = (if let UnOp::Neg(_) = op { "Neg" } else { "Not" }, self.tag(), self.at(span));
        // The tuple keeps rustc from expecting the result's type of the operand.
        let (site, name) = (self.operator_site(name, &tag, &tag), format_ident!("{name}"));
        Lowered {
            tree: quote!(__E::Unary(__T::Operator::#name, &#tree, #site, #at)),
            shadow: quote_spanned!(span=> (#op (__ka::see(#tag, #shadow),).0)),
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Lowered {
        let (op, span) = (binary.op, binary.span());
        let ((trees, shadows), at) = (self.all([&*binary.left, &*binary.right]), self.at(span));
        let (operands, a, b) = (quote!(#(&#trees),*), &shadows[0], &shadows[1]);
        if let BinOp::And(_) | BinOp::Or(_) = op {
            let name = if let BinOp::And(_) = op { quote!(And) } else { quote!(Or) };
            return Lowered { tree: quote!(__E::#name(#operands)), shadow: quote_spanned!(span=> (#a #op #b)) };
        }
        let (left, right) = (self.tag(), self.tag());
        let by_value = |tag: &Ident, operand, span: Span| quote_spanned!(span=> __ka::see(#tag, #operand));
        let by_place = |tag: &Ident, operand, span: Span| quote_spanned!(span=> *__ka::see_ref(#tag, &#operand));
        let (left_span, right_span) = (binary.left.span(), binary.right.span());
        let (tree, a, b) = match operator_name(op) {
            Some((name, false)) => {
                let (site, name) = (self.operator_site(name, &left, &right), format_ident!("{name}"));
                (
                    quote!(__E::Binary(__T::Operator::#name, #operands, #site, #at)),
                    by_value(&left, a, left_span),
                    by_value(&right, b, right_span),
                )
            }
            Some((name, true)) => {
                self.note_access(&binary.left, Access::Write);
                let site = self.operator_site(&format!("{name}Assign"), &left, &right);
                let (assigning, name) = (format_ident!("{name}Assign"), format_ident!("{name}"));
                (
                    quote!(__E::Update(__T::Operator::#assigning, __T::Operator::#name, #operands, #site, #at)),
                    by_place(&left, a, left_span),
                    by_value(&right, b, right_span),
                )
            }
            None => {
                let (name, operator) = match op {
                    BinOp::Eq(_) => (quote!(Eq), "Eq"),
                    BinOp::Ne(_) => (quote!(Ne), "Eq"),
                    BinOp::Lt(_) => (quote!(Lt), "PartialCmp"),
                    BinOp::Le(_) => (quote!(Le), "PartialCmp"),
                    BinOp::Gt(_) => (quote!(Gt), "PartialCmp"),
                    _ => (quote!(Ge), "PartialCmp"),
                };
                let site = self.operator_site(operator, &left, &right);
                (
                    quote!(__E::Compare(__T::Comparison::#name, #operands, #site, #at)),
                    by_place(&left, a, left_span),
                    by_place(&right, b, right_span),
                )
            }
        };
        Lowered { tree, shadow: quote_spanned!(span=> (#a #op #b)) }
    }

    fn assign(&mut self, assign: &syn::ExprAssign) -> Lowered {
        let (span, value) = (assign.span(), &assign.right);
        if matches!(
            bare(&assign.left),
            Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_)
        ) {
            let mut targets = Vec::new();
            let pattern = destructure(&assign.left, &mut targets);
            let names = (0..targets.len()).map(|index| hidden("part", index));
            return self.rewritten(&parse_quote_spanned!(span=> { let #pattern = #value; #(#targets = #names;)* }));
        }
        let ((trees, shadows), at) = (self.all([&*assign.left, &**value]), self.at(span));
        self.note_access(&assign.left, Access::Write);
        Lowered { tree: quote!(__E::Assign(#(&#trees,)* #at)), shadow: quote_spanned!(span=> (#(#shadows)=*)) }
    }

    /// Lowers syntax that stands for the user's but is not in the original.
    pub(super) fn rewritten(&mut self, expr: &Expr) -> Lowered {
        self.scope.macro_depth += 1;
        let lowered = self.expr(expr);
        self.scope.macro_depth -= 1;
        lowered
    }
}

/// The left side of a destructuring assignment as a pattern that binds one name for each target.
fn destructure<'e>(expr: &'e Expr, targets: &mut Vec<&'e Expr>) -> TokenStream {
    let mut all =
        |items: &mut dyn Iterator<Item = &'e Expr>| items.map(|item| destructure(item, targets)).collect::<Vec<_>>();
    match bare(expr) {
        Expr::Infer(_) | Expr::Range(_) => expr.to_token_stream(),
        Expr::Tuple(tuple) => {
            let items = all(&mut tuple.elems.iter());
            quote!((#(#items,)*))
        }
        Expr::Array(array) => {
            let items = all(&mut array.elems.iter());
            quote!([#(#items),*])
        }
        Expr::Call(call) => {
            let (path, items) = (&call.func, all(&mut call.args.iter()));
            quote!(#path(#(#items),*))
        }
        Expr::Struct(literal) => {
            let (path, members, items) = (
                &literal.path,
                literal.fields.iter().map(|field| &field.member),
                all(&mut literal.fields.iter().map(|field| &field.expr)),
            );
            quote!(#path { #(#members: #items,)* .. })
        }
        target => {
            targets.push(target);
            hidden("part", targets.len() - 1).to_token_stream()
        }
    }
}
