//! What lowering needs to know of the code around a body.

use proc_macro2::TokenStream;
use syn::{ItemImpl, Type};

use crate::syntax::has_type_params;

/// Where a function stands.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The type of the enclosing `impl`.
    pub self_ty: Option<&'a Type>,
    /// Whether it is part of the kernel language's own library.
    pub library: bool,
    /// Whether type parameters may be in scope.
    pub generic: bool,
    /// Whether its attribute has the option `unchecked`.
    pub unchecked: bool,
    /// Whether it has the option `fast_math`.
    pub fast_math: bool,
    /// Whether it is a function of the library that its caller's `fast_math` must not reach.
    pub exact: bool,
    /// Whether it is the closure of an `op!` or a loop, whose free variables are the host's.
    pub captures_host: bool,
    /// The path of the function that the twin stands for, if a call by path can reach the twin.
    pub original: Option<&'a TokenStream>,
    /// For a method of a trait, `<Self as Trait>`.
    pub implementation: Option<&'a TokenStream>,
    /// Whether it is generic and its result is an `impl Trait`, which may hold its closures.
    pub has_generic_opaque_result: bool,
    /// Whether the original is one of `core`.
    pub is_of_core: bool,
    /// Whether it is the twin of a method whose trait the prelude lacks.
    pub is_late: bool,
    /// Whether it is a kernel or a free function.
    pub is_free: bool,
}

impl<'a> Context<'a> {
    /// The context of the methods of an `impl`.
    pub fn within(self, block: &'a ItemImpl) -> Self {
        Self { self_ty: Some(&block.self_ty), generic: has_type_params(&block.generics), ..self }
    }
}
