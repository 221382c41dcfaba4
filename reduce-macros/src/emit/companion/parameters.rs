//! The parameters of a function, as batches and streams see them.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, FnArg, Lifetime, ParenthesizedGenericArguments as Arguments, Pat, Signature, Type,
};

use crate::emit::code::local;
use crate::syntax::{has_tokens, has_word, is_among, peel_type, plain_name};

/// The standard types in which a lifetime cannot shorten.
const INVARIANT: &str = "Cell Mutex OnceCell OnceLock RefCell RwLock Scope Sender SyncSender";

pub struct Parameter<'a> {
    pub index: usize,
    pub pattern: &'a Pat,
    pub ty: &'a Type,
    /// The name that the body knows it by.
    pub variable: Option<&'a Ident>,
    /// Its name in generated signatures.
    pub name: Ident,
    pub slice: Option<Slice<'a>>,
}

/// A parameter of the type `&[T]` or `&[T; N]`, which a batch can vary.
pub struct Slice<'a> {
    pub index: usize,
    pub name: Ident,
    pub element: &'a Type,
    pub array_len: Option<&'a Expr>,
}

pub fn of(signature: &Signature) -> Vec<Parameter<'_>> {
    let mut parameters = Vec::new();
    for (index, input) in signature.inputs.iter().enumerate() {
        let FnArg::Typed(syn::PatType { pat: pattern, ty, .. }) = input else { continue };
        let variable = plain_name(pattern);
        let own = variable.filter(|name| !name.to_string().starts_with('_'));
        let name = own.cloned().unwrap_or_else(|| local(&format!("argument{index}")));
        let slice = slice(ty, index, name.clone()).filter(|_| !is_pinned(ty, signature));
        parameters.push(Parameter { index, pattern, ty, variable, name, slice });
    }
    parameters
}

impl Parameter<'_> {
    pub fn declaration(&self) -> TokenStream {
        let Self { name, ty, .. } = self;
        quote!(#name: #ty)
    }

    /// Whether its pattern is a plain name, or `_`.
    pub fn has_plain_pattern(&self) -> bool {
        self.variable.is_some() || matches!(self.pattern, Pat::Wild(_))
    }

    pub fn is_mutable_reference(&self) -> bool {
        matches!(peel_type(self.ty), Type::Reference(reference) if reference.mutability.is_some())
    }
}

fn slice(ty: &Type, index: usize, name: Ident) -> Option<Slice<'_>> {
    let Type::Reference(reference) = peel_type(ty) else { return None };
    let (element, array_len) = match peel_type(&reference.elem) {
        Type::Slice(slice) => (&*slice.elem, None),
        Type::Array(array) => (&*array.elem, Some(&array.len)),
        _ => return None,
    };
    let is_nameable = !has_word(element, "impl") && !Borrows::of(element).is_hidden;
    let can_vary = reference.mutability.is_none() && is_nameable;
    can_vary.then_some(Slice { index, name, element, array_len })
}

/// Whether the reference `ty` has a lifetime that a batch's copies cannot have: `'static`, or one
/// that a trait, a function type, a `&mut` or a cell depends on, as in `T: Sum<&'a T>`.
fn is_pinned(ty: &Type, signature: &Signature) -> bool {
    struct Search<'a>(&'a Ident, bool);

    impl Search<'_> {
        fn look_in(&mut self, syntax: impl ToTokens) {
            self.1 |= has_tokens(syntax, &|rest| {
                matches!(rest, [TokenTree::Punct(tick), TokenTree::Ident(name), ..]
                    if tick.as_char() == '\'' && name == self.0)
            });
        }
    }

    impl Visit<'_> for Search<'_> {
        fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
            self.look_in(bound);
        }

        fn visit_type_bare_fn(&mut self, function: &syn::TypeBareFn) {
            self.look_in(function);
        }

        fn visit_type_reference(&mut self, reference: &syn::TypeReference) {
            if reference.mutability.is_some() {
                self.look_in(&reference.elem);
            }
            visit::visit_type_reference(self, reference);
        }

        fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
            if is_among(INVARIANT, &segment.ident.to_string()) {
                self.look_in(segment);
            }
            visit::visit_path_segment(self, segment);
        }

        fn visit_predicate_type(&mut self, predicate: &syn::PredicateType) {
            self.look_in(&predicate.bounded_ty);
            visit::visit_predicate_type(self, predicate);
        }
    }

    let Type::Reference(syn::TypeReference { lifetime: Some(lifetime), .. }) = peel_type(ty) else {
        return false;
    };
    let mut search = Search(&lifetime.ident, lifetime.ident == "static");
    search.visit_signature(signature);
    search.1
}

/// Whether a type borrows, or has no name.
pub fn is_transient(ty: &Type) -> bool {
    let borrows = Borrows::of(ty);
    borrows.is_visible || borrows.is_hidden || has_word(ty, "impl")
}

/// `ty` with `lifetime` in place of each elided one.
pub fn with_lifetime(ty: &Type, lifetime: &Lifetime) -> Type {
    let mut ty = ty.clone();
    Borrows { name: Some(lifetime), ..Borrows::default() }.visit_type_mut(&mut ty);
    ty
}

/// Finds the lifetimes of a type, and gives the elided ones a `name` if it has one.
#[derive(Default)]
struct Borrows<'a> {
    name: Option<&'a Lifetime>,
    is_visible: bool,
    /// By its name, it has a lifetime that is not written, as in `ArrayView1<f32>`.
    is_hidden: bool,
}

impl Borrows<'_> {
    fn of(ty: &Type) -> Self {
        let mut borrows = Self::default();
        borrows.visit_type_mut(&mut ty.clone());
        borrows
    }
}

impl VisitMut for Borrows<'_> {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| syn::parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        self.is_visible |= lifetime.ident != "static";
        if let Some(name) = self.name.filter(|_| lifetime.ident == "_") {
            *lifetime = name.clone();
        }
    }

    fn visit_path_segment_mut(&mut self, segment: &mut syn::PathSegment) {
        let name = segment.ident.to_string();
        let is_borrower = name.starts_with("ArrayView") || is_among("Batch Cow Iter Ref", &name);
        let has_lifetime = matches!(&segment.arguments, syn::PathArguments::AngleBracketed(own)
            if matches!(own.args.first(), Some(syn::GenericArgument::Lifetime(_))));
        self.is_hidden |= is_borrower && !has_lifetime;
        visit_mut::visit_path_segment_mut(self, segment);
    }

    // The lifetimes in the type of a function are its own.
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}
    fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut Arguments) {}
}
