//! Literals, and the constants that the host evaluates.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, ExprPath, Ident, Lit, UnOp};

use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::generated::hidden;
use crate::spelling::paths::{is_all_capitals, is_associated};
use crate::syntax::{bare_expr, last_segment};

/// A literal with its sign, which is part of it: `-128i8` has no positive form.
pub struct SignedLiteral<'e> {
    lit: &'e Lit,
    is_negated: bool,
}

impl<'e> SignedLiteral<'e> {
    pub fn of(expr: &'e Expr) -> Option<Self> {
        match bare_expr(expr) {
            Expr::Lit(lit) => Some(Self { lit: &lit.lit, is_negated: false }),
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) if let Expr::Lit(lit) = bare_expr(expr) => {
                Some(Self { lit: &lit.lit, is_negated: true })
            }
            _ => None,
        }
    }

    /// The tree's `Literal`, unless this is a byte string.
    pub fn tree(&self) -> Option<TokenStream> {
        let value: i128 = match self.lit {
            Lit::Float(lit) => return self.float(lit.base10_digits()),
            Lit::Int(lit) if lit.suffix().starts_with('f') => return self.float(lit.base10_digits()),
            Lit::Str(lit) => return Some(quote!(__T::Literal::Text(#lit))),
            // In a pattern, the digits include the sign.
            Lit::Int(lit) => lit.base10_parse().or_else(|_| lit.base10_parse().map(u128::cast_signed)).ok()?,
            Lit::Byte(lit) => lit.value().into(),
            Lit::Char(lit) => u32::from(lit.value()).into(),
            Lit::Bool(lit) => lit.value.into(),
            _ => return None,
        };
        let value = if self.is_negated { value.wrapping_neg() } else { value };
        Some(quote!(__T::Literal::Int(#value)))
    }

    /// The type is not known yet, and rounding twice could differ, so the digits are read as both.
    fn float(&self, digits: &str) -> Option<TokenStream> {
        let sign = if self.is_negated { -1.0 } else { 1.0 };
        let single = (digits.parse::<f32>().ok()? * sign).to_bits();
        let double = (digits.parse::<f64>().ok()? * f64::from(sign)).to_bits();
        Some(quote! {
            __T::Literal::Float(::core::primitive::f32::from_bits(#single), ::core::primitive::f64::from_bits(#double))
        })
    }
}

/// An expression that the host evaluates.
pub struct HostValue {
    pub site: u16,
    /// The tag of its type.
    pub tag: Ident,
    /// A shadow that has its type.
    pub shadow: TokenStream,
}

impl Lowering<'_> {
    pub(super) fn literal(&mut self, expr: &Expr, literal: &SignedLiteral<'_>) -> Lowered {
        let lit = literal.lit;
        match (lit, literal.tree()) {
            (Lit::Bool(_), _) => Lowered { tree: quote!(__E::Bool(#lit)), shadow: expr.to_token_stream() },
            (Lit::Str(_), _) => Lowered { tree: quote!(__E::Text(#lit)), shadow: expr.to_token_stream() },
            (_, None) => self.constant(expr),
            (_, Some(value)) => {
                let (tag, site) = self.sites.of_type();
                let expr = self.with_hint(lit, expr);
                Lowered {
                    tree: quote!(__E::Literal(#value, #site)),
                    shadow: quote_spanned!(lit.span()=> __ka::see(#tag, #expr)),
                }
            }
        }
    }

    pub(super) fn host_value(&mut self, expr: &impl ToTokens) -> HostValue {
        let span = expr.span();
        let tag = self.sites.tag();
        let getter = self.sites.tag();
        let last_resort = if self.context.generic { quote!(__ka::Generic) } else { quote!(__ka::Concrete) };
        let site =
            self.sites.add(quote_spanned!(span=> (&&&&&&&&__ka::Path(#tag, #getter, #last_resort)).__ka_constant()));
        let visit = hidden("visit", 0);
        let borrow = quote_spanned!(span=> &#expr);
        // The tuple keeps the type that is expected from hiding the one that the constant is coerced from.
        let shadow = quote!((__ka::constant(#tag, #getter, |#visit| {
            #[deny(static_mut_refs, reason = "a device cannot use a `static mut`; pass its value as an argument")]
            #visit(#borrow);
        }),).0);
        HostValue { site, tag, shadow }
    }

    fn named_constant(&mut self, expr: &impl ToTokens, name: &str) -> Lowered {
        let HostValue { site, shadow, .. } = self.host_value(expr);
        let at = self.at(expr.span());
        Lowered { tree: quote!(__E::Constant(#site, #name, #at)), shadow }
    }

    /// A constant expression that has no name.
    pub(super) fn constant(&mut self, expr: &impl ToTokens) -> Lowered {
        self.named_constant(expr, "")
    }

    /// The path of a constant, a static, a unit variant or a constructor.
    pub(super) fn constant_path(&mut self, path: &ExprPath) -> Lowered {
        let name = last_segment(&path.path).ident.unraw().to_string();
        let Lowered { tree, mut shadow } = self.named_constant(path, &name);
        // A variable of the host with a constant's name would be read once and never again.
        if self.context.captures_host && path.path.get_ident().is_some_and(is_all_capitals) {
            shadow = quote!(({ let _ = || const { let _ = &#path; }; #shadow }));
        }
        // A dependency's lints are off, so a `static mut` must also fail by being read at compile time.
        if (self.context.captures_host || self.is_unsafe) && !is_associated(path.qself.as_ref(), &path.path) {
            let getter = self.sites.tag();
            let read = quote_spanned!(path.span()=> __ka::a_device_cannot_use_a_static_mut(&#path));
            self.sites.add(quote!(__ka::instantiated(#getter)));
            shadow = quote!((__ka::see(__ka::see(#getter, || const { #read })(), #shadow),).0);
        }
        Lowered { tree, shadow }
    }
}
