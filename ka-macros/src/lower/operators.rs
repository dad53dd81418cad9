//! Operators and assignments.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Ident, UnOp, parse_quote_spanned};

use super::captures::{Access, FieldPath};
use super::lowered::Lowered;
use super::lowering::Lowering;
use crate::generated::hidden;
use crate::spans::FirstSpan;
use crate::syntax::bare_expr;

/// How many shifts by a literal without a suffix a shadow leaves as they are written.
const MAX_OPEN_SHIFTS: usize = 24;

/// The kinds of binary operator. Each name is that of a variant in the tree.
enum BinaryKind {
    /// `&&` or `||`, which no type can overload.
    Logical(Ident),
    Arithmetic(Ident),
    /// `+=` and the like, with the name of the operator that they apply.
    Update(Ident),
    Comparison {
        name: Ident,
        operator: Ident,
    },
}

impl BinaryKind {
    fn of(op: BinOp) -> Option<Self> {
        let named = |name: &str| format_ident!("{name}");
        let comparison = |name, operator| Self::Comparison { name: named(name), operator: named(operator) };
        Some(match op {
            BinOp::And(_) => Self::Logical(named("And")),
            BinOp::Or(_) => Self::Logical(named("Or")),
            BinOp::Add(_) => Self::Arithmetic(named("Add")),
            BinOp::Sub(_) => Self::Arithmetic(named("Sub")),
            BinOp::Mul(_) => Self::Arithmetic(named("Mul")),
            BinOp::Div(_) => Self::Arithmetic(named("Div")),
            BinOp::Rem(_) => Self::Arithmetic(named("Rem")),
            BinOp::BitAnd(_) => Self::Arithmetic(named("BitAnd")),
            BinOp::BitOr(_) => Self::Arithmetic(named("BitOr")),
            BinOp::BitXor(_) => Self::Arithmetic(named("BitXor")),
            BinOp::Shl(_) => Self::Arithmetic(named("Shl")),
            BinOp::Shr(_) => Self::Arithmetic(named("Shr")),
            BinOp::AddAssign(_) => Self::Update(named("Add")),
            BinOp::SubAssign(_) => Self::Update(named("Sub")),
            BinOp::MulAssign(_) => Self::Update(named("Mul")),
            BinOp::DivAssign(_) => Self::Update(named("Div")),
            BinOp::RemAssign(_) => Self::Update(named("Rem")),
            BinOp::BitAndAssign(_) => Self::Update(named("BitAnd")),
            BinOp::BitOrAssign(_) => Self::Update(named("BitOr")),
            BinOp::BitXorAssign(_) => Self::Update(named("BitXor")),
            BinOp::ShlAssign(_) => Self::Update(named("Shl")),
            BinOp::ShrAssign(_) => Self::Update(named("Shr")),
            BinOp::Eq(_) => comparison("Eq", "Eq"),
            BinOp::Ne(_) => comparison("Ne", "Eq"),
            BinOp::Lt(_) => comparison("Lt", "PartialCmp"),
            BinOp::Le(_) => comparison("Le", "PartialCmp"),
            BinOp::Gt(_) => comparison("Gt", "PartialCmp"),
            BinOp::Ge(_) => comparison("Ge", "PartialCmp"),
            _ => return None,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn unary(&mut self, unary: &syn::ExprUnary) -> Lowered {
        let op = unary.op;
        let span = unary.first_span();
        let Lowered { tree, shadow } = self.expr(&unary.expr);
        if let UnOp::Deref(_) = op {
            let (tag, site) = self.sites.of_type();
            return Lowered {
                tree: quote!(__E::Deref(&#tree, #site)),
                shadow: quote_spanned!(span=> (*__ka::see_ref(#tag, &#op #shadow))),
            };
        }
        let name = if let UnOp::Neg(_) = op { format_ident!("Neg") } else { format_ident!("Not") };
        let tag = self.sites.tag();
        let site = self.sites.of_operator(&name, &tag, &tag);
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Unary(__T::Operator::#name, &#tree, #site, #at)),
            // The tuple keeps rustc from expecting the result's type of the operand.
            shadow: quote_spanned!(span=> (#op (__ka::see(#tag, #shadow),).0)),
        }
    }

    /// Wraps an operand's shadow so that a new tag gets its type, and returns that tag.
    fn tag_value(&mut self, operand: &Expr, shadow: &mut TokenStream) -> Ident {
        let tag = self.sites.tag();
        *shadow = quote_spanned!(operand.first_span()=> __ka::see(#tag, #shadow));
        tag
    }

    /// The same for an operand that the operator borrows.
    fn tag_place(&mut self, operand: &Expr, shadow: &mut TokenStream) -> Ident {
        let tag = self.sites.tag();
        let reference = self.reference_to(operand, shadow);
        *shadow = quote_spanned!(operand.first_span()=> *__ka::see_ref(#tag, #reference));
        tag
    }

    /// rustc leaves the `3` of `x << 3` without a type until the body ends, and meanwhile looks at it
    /// after each expression. So past the first few, it gets its `i32` at once if `x` is an integer.
    /// That takes an `x` of a still unknown type for an integer, which is why short bodies do without.
    fn settle_amount(&mut self, operator: &Ident, left: &Ident, amount: &Expr, shadow: &mut TokenStream) {
        let is_open = matches!(bare_expr(amount), Expr::Lit(literal) if literal.lit.suffix().is_empty());
        if is_open && (operator == "Shl" || operator == "Shr") {
            self.open_shifts += 1;
            if self.open_shifts > MAX_OPEN_SHIFTS {
                *shadow = quote_spanned!(amount.first_span()=> #left.__ka_amount(#shadow));
            }
        }
    }

    /// A reference to a place that the original may only read or write. The field of a packed struct
    /// cannot be borrowed, but it can have a pointer, or be moved out of a temporary.
    pub(super) fn reference_to(&self, place: &Expr, shadow: &TokenStream) -> TokenStream {
        match bare_expr(place) {
            Expr::Field(field) if self.is_place(&field.base) => {
                quote_spanned!(place.span()=> __ka::refer(&raw const #shadow))
            }
            // A field that is captured from the host is a variable in the shadow.
            Expr::Field(_) if !self.context.captures_host || FieldPath::of(place).is_none() => {
                quote_spanned!(place.span()=> &({ #shadow }))
            }
            _ => quote_spanned!(place.span()=> &#shadow),
        }
    }

    /// Whether an expression's shadow is a place that is no part of a temporary.
    fn is_place(&self, expr: &Expr) -> bool {
        match bare_expr(expr) {
            Expr::Field(field) => self.is_place(&field.base),
            Expr::Index(_) | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => true,
            Expr::Path(path) => path.path.get_ident().is_some_and(|name| self.scope.find(name).is_some()),
            _ => false,
        }
    }

    pub(super) fn binary(&mut self, binary: &syn::ExprBinary) -> Lowered {
        let syn::ExprBinary { left, op, right, .. } = binary;
        let Some(kind) = BinaryKind::of(*op) else {
            return self.refuse(op, "this operator is not supported in device code");
        };
        let Lowered { tree: left_tree, shadow: mut left_shadow } = self.expr(left);
        let Lowered { tree: right_tree, shadow: mut right_shadow } = self.expr(right);
        let operands = quote!(&#left_tree, &#right_tree);
        let span = binary.first_span();
        let at = self.at(span);
        let tree = match kind {
            BinaryKind::Logical(name) => quote!(__E::#name(#operands)),
            BinaryKind::Arithmetic(name) => {
                let left_tag = self.tag_value(left, &mut left_shadow);
                self.settle_amount(&name, &left_tag, right, &mut right_shadow);
                let right_tag = self.tag_value(right, &mut right_shadow);
                let site = self.sites.of_operator(&name, &left_tag, &right_tag);
                quote!(__E::Binary(__T::Operator::#name, #operands, #site, #at))
            }
            BinaryKind::Update(name) => {
                self.note_access(left, Access::Write);
                let assigning = format_ident!("{name}Assign");
                let left_tag = self.tag_place(left, &mut left_shadow);
                self.settle_amount(&name, &left_tag, right, &mut right_shadow);
                let right_tag = self.tag_value(right, &mut right_shadow);
                let site = self.sites.of_operator(&assigning, &left_tag, &right_tag);
                quote!(__E::Update(__T::Operator::#assigning, __T::Operator::#name, #operands, #site, #at))
            }
            BinaryKind::Comparison { name, operator } => {
                let left_tag = self.tag_place(left, &mut left_shadow);
                let right_tag = self.tag_place(right, &mut right_shadow);
                let site = self.sites.of_operator(&operator, &left_tag, &right_tag);
                quote!(__E::Compare(__T::Comparison::#name, #operands, #site, #at))
            }
        };
        Lowered { tree, shadow: quote_spanned!(span=> (#left_shadow #op #right_shadow)) }
    }

    pub(super) fn assign(&mut self, assign: &syn::ExprAssign) -> Lowered {
        let syn::ExprAssign { left, right, .. } = assign;
        let span = assign.first_span();
        if let Expr::Tuple(_) | Expr::Array(_) | Expr::Struct(_) | Expr::Call(_) | Expr::Infer(_) = bare_expr(left) {
            let mut targets = Vec::new();
            let pattern = destructure(left, &mut targets);
            let names = (0..targets.len()).map(|index| hidden("part", index));
            let block = parse_quote_spanned!(span=> { let #pattern = #right; #(#targets = #names;)* });
            return self.in_copy(|lowering| lowering.expr(&block));
        }
        let Lowered { tree: target, shadow: target_shadow } = self.expr(left);
        let Lowered { tree: value, shadow: value_shadow } = self.coerced(right);
        self.note_access(left, Access::Write);
        let at = self.at(span);
        Lowered {
            tree: quote!(__E::Assign(&#target, &#value, #at)),
            shadow: quote_spanned!(span=> (#target_shadow = #value_shadow)),
        }
    }
}

/// The left side of a destructuring assignment as a pattern that binds one name for each target.
fn destructure<'e>(expr: &'e Expr, targets: &mut Vec<&'e Expr>) -> TokenStream {
    match bare_expr(expr) {
        Expr::Infer(_) | Expr::Range(_) => expr.to_token_stream(),
        Expr::Tuple(tuple) => {
            let items = tuple.elems.iter().map(|item| destructure(item, targets));
            quote!((#(#items,)*))
        }
        Expr::Array(array) => {
            let items = array.elems.iter().map(|item| destructure(item, targets));
            quote!([#(#items),*])
        }
        Expr::Call(syn::ExprCall { func, args, .. }) => {
            let items = args.iter().map(|item| destructure(item, targets));
            quote!(#func(#(#items),*))
        }
        Expr::Struct(syn::ExprStruct { path, fields, .. }) => {
            let members = fields.iter().map(|field| &field.member);
            let items = fields.iter().map(|field| destructure(&field.expr, targets));
            quote!(#path { #(#members: #items,)* .. })
        }
        target => {
            targets.push(target);
            hidden("part", targets.len() - 1).to_token_stream()
        }
    }
}
