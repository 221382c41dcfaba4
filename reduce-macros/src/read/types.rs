//! The types that are written in a function.

use syn::{GenericArgument, Ident, Lit, Path, PathArguments, PathSegment, Type, TypeParamBound};

use crate::ir::Ty;
use crate::syntax::{is_among, names_complex, peel_type};

/// `generics` are the type parameters that the macro can see.
pub fn written(ty: &Type, generics: &[Ident]) -> Ty {
    let boxed = |inner: &Type| Box::new(written(inner, generics));
    match peel_type(ty) {
        Type::Reference(inner) if inner.mutability.is_some() => Ty::Mut(boxed(&inner.elem)),
        Type::Reference(inner) => Ty::Ref(boxed(&inner.elem)),
        Type::Ptr(_) => Ty::Pointer,
        Type::Slice(inner) => Ty::Slice(boxed(&inner.elem)),
        Type::Array(inner) => Ty::Slice(boxed(&inner.elem)),
        Type::Tuple(tuple) => {
            Ty::Tuple(tuple.elems.iter().map(|ty| written(ty, generics)).collect())
        }
        Type::ImplTrait(bounds) => iterator(bounds.bounds.iter(), generics),
        Type::TraitObject(bounds) => iterator(bounds.bounds.iter(), generics),
        Type::Infer(_) => Ty::Unknown,
        Type::Path(path) => {
            let segments = &path.path.segments;
            let Some(last) = segments.last() else { return Ty::Unknown };
            let name = last.ident.to_string();
            match (name.as_str(), first_type(&last.arguments)) {
                _ if generics.contains(&segments[0].ident) => Ty::Generic,
                _ if path.qself.is_some() => Ty::Named,
                ("String", None) => Ty::Text,
                ("Vec", Some(element)) if is_standard_vec(&path.path) => Ty::Slice(boxed(element)),
                ("Vec", Some(element)) => Ty::Boxed(Ty::Slice(boxed(element)).into()),
                ("Box" | "Rc" | "Arc" | "Cow", Some(inner)) => Ty::Boxed(boxed(inner)),
                ("Range" | "RangeInclusive", Some(index)) if boxed(index).is_integer() => {
                    Ty::Iterator(boxed(index))
                }
                ("Option" | "Result", Some(inner)) => Ty::Wrapped(boxed(inner)),
                (name, Some(element)) if is_array(name) => Ty::Array(boxed(element)),
                (_, part)
                    if names_complex(&last.ident)
                        && !part.is_some_and(|own| boxed(own).is_integer()) =>
                {
                    Ty::Complex
                }
                // The parameters of an `impl` are out of sight from an attribute on its method.
                _ if is_letter(&segments[0].ident) => Ty::Generic,
                (name, _) => Ty::primitive(name).unwrap_or(Ty::Named),
            }
        }
        _ => Ty::Named,
    }
}

/// Other crates have a `Vec` too, which leads to a slice but has an iterator of its own.
fn is_standard_vec(path: &Path) -> bool {
    let has_one = |own: &PathSegment| matches!(&own.arguments, PathArguments::AngleBracketed(all) if all.args.len() == 1);
    is_among("Vec vec std alloc", &path.segments[0].ident.to_string())
        && path.segments.last().is_some_and(has_one)
}

pub fn is_letter(name: &Ident) -> bool {
    matches!(name.to_string().as_bytes(), [b'A'..=b'Z'])
}

fn is_array(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'D');
    ["ArrayView", "ArrayViewMut", "ArrayRef"].contains(&stem) || (stem == "Array" && stem != name)
}

fn iterator<'a>(mut bounds: impl Iterator<Item = &'a TypeParamBound>, generics: &[Ident]) -> Ty {
    let of_bound = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let last = bound.path.segments.last()?;
        let item = Box::new(first_type(&last.arguments).map(|ty| written(ty, generics))?);
        match last.ident.to_string().as_str() {
            "Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" => Some(Ty::Iterator(item)),
            "ParallelIterator" | "IndexedParallelIterator" => Some(Ty::Parallel(item)),
            _ => None,
        }
    };
    bounds.find_map(of_bound).unwrap_or(Ty::Named)
}

/// The first type among generic arguments.
pub fn first_type(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = arguments else { return None };
    arguments.args.iter().find_map(as_type)
}

pub fn as_type(argument: &GenericArgument) -> Option<&Type> {
    match argument {
        GenericArgument::Type(ty) => Some(ty),
        GenericArgument::AssocType(binding) => Some(&binding.ty),
        _ => None,
    }
}

pub fn of_literal(literal: &Lit) -> Ty {
    match literal {
        Lit::Float(number) => Ty::primitive(number.suffix()).unwrap_or(Ty::Literal),
        Lit::Int(number) => Ty::primitive(number.suffix()).unwrap_or(Ty::Int),
        Lit::Byte(_) => Ty::SmallInt("u8"),
        Lit::Bool(_) => Ty::Bool,
        _ => Ty::Text,
    }
}

/// The type of a constant such as `f32::MAX` or `core::f64::consts::PI`.
pub fn of_constant(path: &syn::Path) -> Ty {
    const OF_OWN_TYPE: &str =
        "EPSILON INFINITY MAX MIN MIN_POSITIVE NAN NEG_INFINITY NEG_ZERO ONE ZERO";
    let names: Vec<_> = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
    let owner = match names.as_slice() {
        [.., owner, module, _] if module == "consts" => owner,
        [.., owner, name] if is_among(OF_OWN_TYPE, name) => owner,
        _ => return Ty::Unknown,
    };
    Ty::primitive(owner).unwrap_or_default()
}
