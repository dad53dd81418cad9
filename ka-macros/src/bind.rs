//! `bind!`: builds a struct of arrays.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, Expr, Member};

use crate::syntax::{bare_expr, member_name};

pub fn run(input: TokenStream) -> syn::Result<TokenStream> {
    let literal: Expr = syn::parse2(input)?;
    let (path, fields): (&syn::Path, Vec<(Member, &Expr)>) = match bare_expr(&literal) {
        Expr::Struct(syn::ExprStruct { dot2_token: Some(rest), .. }) => {
            return Err(Error::new_spanned(rest, "`bind!` needs each field written out"));
        }
        Expr::Struct(named) => {
            (&named.path, named.fields.iter().map(|field| (field.member.clone(), &field.expr)).collect())
        }
        Expr::Call(call) if let Expr::Path(name) = bare_expr(&call.func) => {
            (&name.path, (0usize..).map(Member::from).zip(&call.args).collect())
        }
        other => {
            return Err(Error::new_spanned(other, "`bind!` takes a struct, as in `bind!(Name { field: &array })`"));
        }
    };
    let members = fields.iter().map(|(member, _)| member);
    let calls = fields.iter().map(|(member, value)| {
        let name = member_name(member);
        quote_spanned!(value.span()=> .field(#name, |__ka_fields| &__ka_fields.#member, #value))
    });
    Ok(
        quote!(::ka::__private::Binding::of(|| #path { #(#members: ::ka::__private::get(::ka::__private::tag())),* }) #(#calls)* .finish()),
    )
}
