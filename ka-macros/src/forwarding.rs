//! Declares the methods of arrays in `Readable` and `Writable`, with bodies that call those of a `Lazy` or a `ViewMut`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{FnArg, Ident, ImplItemFn, Visibility, parse_quote};

use crate::syntax::mentions;

/// The input is `read` or `write`, the trait's name, and the methods.
pub fn run(input: TokenStream) -> syn::Result<TokenStream> {
    let parser = |input: ParseStream<'_>| {
        let writes = input.parse::<Ident>()? == "write";
        let is_writable = input.parse::<Ident>()? == "Writable";
        let mut output = TokenStream::new();
        while !input.is_empty() {
            let method: ImplItemFn = input.parse()?;
            if matches!(method.vis, Visibility::Public(_)) {
                output.extend(forward(method.sig, is_writable, writes));
            }
        }
        Ok(output)
    };
    parser.parse2(input)
}

fn forward(mut signature: syn::Signature, is_writable: bool, writes: bool) -> TokenStream {
    let name = signature.ident.clone();
    let borrow = signature.receiver().and_then(|receiver| receiver.lifetime().cloned());
    let operands: Vec<syn::PatType> = signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed.clone()) } else { None })
        .collect();
    let names = operands.iter().map(|operand| &operand.pat);
    let input = quote!(<Self as Readable<T, N>>::__input(self));
    let body = match () {
        () if name == "device" => quote!(<Self as Readable<T, N>>::__device(self)),
        () if writes => {
            let overlaps = operands.iter().filter_map(overlap);
            quote! {
                let output = #input;
                let may_overlap = false #(|| #overlaps.reads(&output))*;
                write::<T, N>(output, may_overlap, |array| ViewMut::#name(array, #(#names),*))
            }
        }
        () => quote!(Lazy::<T, N>::#name(&Lazy::new(#input), #(#names),*)),
    };
    // What a method gives may last as long as the caller's reference, if that is a shared one.
    let borrow = borrow.or_else(|| (name == "device").then(|| parse_quote!('s)));
    if name == "device" {
        signature.generics.params.push(parse_quote!('s));
        signature.output = parse_quote!(-> &'s Device);
    }
    signature.inputs[0] =
        if is_writable { parse_quote!(self: &#borrow &mut Self) } else { parse_quote!(self: & &#borrow Self) };
    let predicates = &mut signature.generics.make_where_clause().predicates;
    predicates.push(parse_quote!(Self: Readable<T, N> + Sized));
    predicates.push(parse_quote!(T: DeviceType));
    quote!(#signature { #body })
}

/// What an operand reads from the device, if anything.
fn overlap(syn::PatType { pat, ty, .. }: &syn::PatType) -> Option<TokenStream> {
    let has = |name: &str| mentions(ty, |own| own == name);
    match () {
        () if has("Readable") => Some(quote!(#pat.__input())),
        () if has("Op") => Some(quote!(#pat.operation)),
        () if has("SortOptions") => Some(quote!(#pat.compare.operation)),
        () => None,
    }
}
