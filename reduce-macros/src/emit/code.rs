//! Small pieces of generated code.
//!
//! Generated tokens keep the macro's span, so lints never take them for the user's. `__reduce` is
//! the runtime's hidden module, and every generated name starts with two underscores.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote_spanned};
use reduce_contract::Float;
use syn::spanned::Spanned;

use crate::ir::{Op, Ty};

/// In generated code, an operation is its name.
impl ToTokens for Op {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        format_ident!("{}", self.name()).to_tokens(tokens);
    }
}

pub fn float(float: Float) -> TokenStream {
    match float {
        Float::F16 => quote!(__reduce::f16),
        Float::Bf16 => quote!(__reduce::bf16),
        Float::F32 => quote!(::core::primitive::f32),
        Float::F64 => quote!(::core::primitive::f64),
    }
}

/// The same as the key of a case, which exists without the feature `half` too.
pub fn key(ty: Float) -> TokenStream {
    match ty {
        Float::F16 => quote!(__reduce::halves::F16),
        Float::Bf16 => quote!(__reduce::halves::Bf16),
        _ => float(ty),
    }
}

/// The floats of a value or a tuple, with all other types left to the compiler.
pub fn floats(ty: &Ty) -> TokenStream {
    match ty {
        &(Ty::Float(own) | Ty::Likely(own)) => float(own),
        Ty::Tuple(parts) => {
            let parts = parts.iter().map(floats);
            quote!((#(#parts,)*))
        }
        _ => quote!(_),
    }
}

/// The name of a variable, which no variable of the user's clashes with.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub fn numbered(stem: &str, number: usize) -> Ident {
    local(&format!("__{stem}{number}"))
}

/// The macro's own span, moved so that a type error underlines the user's `syntax`.
pub fn blaming(syntax: &(impl ToTokens + ?Sized)) -> Span {
    Span::mixed_site().located_at(syntax.span())
}

/// `(a, (b, c))`, as a type, a value or a pattern.
pub fn nest(parts: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let parts: Vec<_> = parts.into_iter().map(ToTokens::into_token_stream).collect();
    parts.into_iter().rev().reduce(|rest, first| quote!((#first, #rest))).unwrap_or(quote!(()))
}

/// The part `index` of a [`nest`] of `count` parts, as fields to append.
pub fn part_of_nest(index: usize, count: usize) -> TokenStream {
    let fields = std::iter::repeat_n(1, index).chain((index + 1 < count).then_some(0));
    let fields = fields.map(syn::Index::from);
    quote!(#(.#fields)*)
}

/// A pattern, and the value that it is matched against.
pub type Binding = (TokenStream, TokenStream);

/// `code` under `bindings`. Unlike `let`, `match` keeps temporaries as long as the user's code did.
/// A tuple of the values would keep their borrows that long too.
pub fn bound(bindings: impl IntoIterator<Item = Binding>, code: TokenStream) -> TokenStream {
    let bindings: Vec<_> = bindings.into_iter().collect();
    let bind = |code, (pattern, value)| quote!(match (#value) { #pattern => #code });
    bindings.into_iter().rfold(code, bind)
}

/// `expr` for the end of a block, where `if a { b } else { c } * d` would be two statements.
pub fn as_value(expr: impl ToTokens) -> TokenStream {
    quote!((#expr))
}

/// The type of `expr`, as a value. It is not evaluated.
pub fn type_of(expr: impl ToTokens) -> TokenStream {
    quote!((if false { __reduce::type_of(&(#expr)) } else { __reduce::PhantomData }))
}

/// The answer to a `question` of `Probe`'s about the type `ty`, which is such a value.
pub fn ask(ty: impl ToTokens, question: impl ToTokens) -> TokenStream {
    quote!(__reduce::Probe(#ty).#question())
}

/// The guards that elements of the type `actual` are `expected`, and have its methods if need be.
pub fn element_guards(
    actual: &TokenStream,
    expected: &TokenStream,
    has_methods: bool,
) -> Vec<TokenStream> {
    let methods = has_methods.then(|| ask(actual, quote!(is_primitive)));
    [ask(actual, quote!(is::<#expected, 0>))].into_iter().chain(methods).collect()
}

/// An attempt at `value`, after `statements`. It runs if `guards` hold, and may give up with `?`.
pub fn attempt(
    caller: &TokenStream,
    guards: Vec<TokenStream>,
    statements: &TokenStream,
    value: &TokenStream,
) -> TokenStream {
    let guards = if guards.is_empty() { quote!(__reduce::Yes) } else { nest(guards) };
    quote! {
        __reduce::attempt(#caller, #guards, || {
            #statements
            let __value = #value;
            __reduce::Some(__value)
        })
    }
}

/// A float, a small integer or `bool`.
pub fn primitive(ty: &Ty) -> TokenStream {
    let name = match *ty {
        Ty::Float(own) => return float(own),
        Ty::SmallInt(name) => format_ident!("{name}"),
        _ => format_ident!("bool"),
    };
    quote!(::core::primitive::#name)
}

/// The type of the lanes that hold a [`primitive`].
pub fn lanes(ty: &Ty) -> TokenStream {
    float(ty.float().map_or(Float::F32, Float::widened))
}

/// Source text from `reduce-contract`, which writes its constants as Rust.
pub fn from_contract(write: impl FnOnce(&str) -> String) -> TokenStream {
    write("__reduce::contract").parse().unwrap_or_default()
}

/// `function` with `code` between its own braces, which keep its span the user's.
pub fn with_body(mut function: syn::ItemFn, code: TokenStream) -> TokenStream {
    function.block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(code), None)];
    function.into_token_stream()
}

/// A block in the edition of the user's `span`, which decides when its last temporaries are dropped,
/// and what a closure captures. The empty statement keeps lints from calling its braces unused.
pub fn in_edition(span: Span, code: &TokenStream) -> TokenStream {
    let code = quote!(; #code);
    quote_spanned!(span=> { #code })
}
