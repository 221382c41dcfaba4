//! The parameters of a function, as batches and streams see them.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, FnArg, Lifetime, ParenthesizedGenericArguments as Arguments, Pat, Signature, Type,
};

use crate::emit::code::public;
use crate::syntax::{has_word, is_among};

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
        let variable = match &**pattern {
            Pat::Ident(name) if name.subpat.is_none() && name.by_ref.is_none() => Some(&name.ident),
            _ => None,
        };
        let own = variable.filter(|name| !name.to_string().starts_with('_'));
        let name = own.cloned().unwrap_or_else(|| public(&format!("argument{index}")));
        let slice = slice(ty, index, name.clone());
        parameters.push(Parameter { index, pattern, ty, variable, name, slice });
    }
    parameters
}

impl Parameter<'_> {
    pub fn declaration(&self) -> TokenStream {
        let Self { name, ty, .. } = self;
        quote!(#name: #ty)
    }

    pub fn is_mutable_reference(&self) -> bool {
        matches!(bare(self.ty), Type::Reference(reference) if reference.mutability.is_some())
    }
}

fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Paren(inner) => bare(&inner.elem),
        Type::Group(inner) => bare(&inner.elem),
        ty => ty,
    }
}

fn slice(ty: &Type, index: usize, name: Ident) -> Option<Slice<'_>> {
    let Type::Reference(reference) = bare(ty) else { return None };
    let is_static = reference.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static");
    let (element, array_len) = match bare(&reference.elem) {
        Type::Slice(slice) => (&*slice.elem, None),
        Type::Array(array) => (&*array.elem, Some(&array.len)),
        _ => return None,
    };
    let is_nameable = !has_word(element, "impl") && !Borrows::of(element).hidden;
    let can_vary = reference.mutability.is_none() && !is_static && is_nameable;
    can_vary.then_some(Slice { index, name, element, array_len })
}

/// Whether a type borrows, or has no name.
pub fn is_transient(ty: &Type) -> bool {
    let borrows = Borrows::of(ty);
    borrows.visible || borrows.hidden || has_word(ty, "impl")
}

#[derive(Default)]
struct Borrows {
    visible: bool,
    /// By its name, it has a lifetime that is not written, as in `ArrayView1<f32>`.
    hidden: bool,
}

impl Borrows {
    fn of(ty: &Type) -> Self {
        let mut borrows = Self::default();
        borrows.visit_type(ty);
        borrows
    }
}

impl Visit<'_> for Borrows {
    fn visit_type_reference(&mut self, reference: &syn::TypeReference) {
        self.visible |= reference.lifetime.is_none();
        visit::visit_type_reference(self, reference);
    }

    fn visit_lifetime(&mut self, lifetime: &Lifetime) {
        self.visible |= lifetime.ident != "static";
    }

    fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
        let name = segment.ident.to_string();
        let is_borrower = name.starts_with("ArrayView") || is_among("Batch Cow Iter Ref", &name);
        let has_lifetime = matches!(&segment.arguments, syn::PathArguments::AngleBracketed(arguments)
            if matches!(arguments.args.first(), Some(syn::GenericArgument::Lifetime(_))));
        self.hidden |= is_borrower && !has_lifetime;
        visit::visit_path_segment(self, segment);
    }

    fn visit_type_bare_fn(&mut self, _: &syn::TypeBareFn) {}
    fn visit_parenthesized_generic_arguments(&mut self, _: &Arguments) {}
}

/// `ty` with `lifetime` in place of each elided one.
pub fn with_lifetime(ty: &Type, lifetime: &Lifetime) -> Type {
    struct Name<'a>(&'a Lifetime);
    impl VisitMut for Name<'_> {
        fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
            reference.lifetime.get_or_insert_with(|| self.0.clone());
            visit_mut::visit_type_reference_mut(self, reference);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime = self.0.clone();
            }
        }

        fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}
        fn visit_parenthesized_generic_arguments_mut(&mut self, _: &mut Arguments) {}
    }
    let mut ty = ty.clone();
    Name(lifetime).visit_type_mut(&mut ty);
    ty
}
