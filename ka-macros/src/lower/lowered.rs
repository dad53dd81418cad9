//! What lowering makes of a piece of syntax.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// A piece of syntax in both forms.
pub struct Lowered {
    /// An expression that builds the node. `__E`, `__P` and `__T` name the tree's types.
    pub tree: TokenStream,
    /// Rust that types as the original does. An expression needs no parentheses around it.
    pub shadow: TokenStream,
}

/// `Some(tree)` or `None`.
pub fn optional(tree: Option<impl ToTokens>) -> TokenStream {
    tree.map_or_else(|| quote!(None), |tree| quote!(Some(#tree)))
}

/// The tree is `Some(&tree)` or `None`, and the shadow is empty for `None`.
pub fn optional_node(lowered: Option<Lowered>) -> Lowered {
    match lowered {
        Some(Lowered { tree, shadow }) => Lowered { tree: quote!(Some(&#tree)), shadow },
        None => Lowered { tree: quote!(None), shadow: TokenStream::new() },
    }
}
