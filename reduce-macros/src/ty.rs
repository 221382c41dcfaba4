//! Types, as far as a macro can see them. References are dropped.

use reduce_contract::Float;
use syn::{GenericArgument, Ident, PathArguments, Type};

use crate::syntax::has_word;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    Float(Float),
    /// Arithmetic between this float and something unknown.
    Likely(Float),
    /// A float literal with no suffix.
    Literal,
    /// An integer that `f32` holds exactly.
    SmallInt(&'static str),
    Int,
    Bool,
    /// A slice, array or `Vec`.
    Slice(Box<Ty>),
    Iterator(Box<Ty>),
    Tuple(Vec<Ty>),
    Closure,
    /// An element that is a reference or a box, which vectors cannot load.
    Pointer,
    /// A type parameter of the function.
    Generic,
    /// Any other written type: a struct, or an alias.
    Named,
    #[default]
    Unknown,
}

impl Ty {
    pub fn of(ty: &Type, generics: &[Ident]) -> Self {
        let slice = |element: &Type| {
            let ty = Self::of(element, generics);
            let is_pointer = ty.is_primitive()
                && (matches!(element, Type::Reference(_))
                    || ["Box", "Rc", "Arc"].iter().any(|name| has_word(element, name)));
            Self::Slice(Box::new(if is_pointer { Self::Pointer } else { ty }))
        };
        match ty {
            Type::Reference(inner) => Self::of(&inner.elem, generics),
            Type::Paren(inner) => Self::of(&inner.elem, generics),
            Type::Group(inner) => Self::of(&inner.elem, generics),
            Type::Slice(inner) => slice(&inner.elem),
            Type::Array(inner) => slice(&inner.elem),
            Type::Tuple(tuple) => {
                Self::Tuple(tuple.elems.iter().map(|ty| Self::of(ty, generics)).collect())
            }
            Type::ImplTrait(bounds) if has_word(bounds, "Iterator") => {
                Self::Iterator(Box::default())
            }
            Type::ImplTrait(_) => Self::Generic,
            Type::Infer(_) => Self::Unknown,
            Type::Path(path) => {
                let Some(last) = path.path.segments.last() else { return Self::Unknown };
                let argument = first_type(&last.arguments);
                match (last.ident.to_string().as_str(), argument) {
                    _ if generics.contains(&last.ident) => Self::Generic,
                    ("Vec", Some(element)) => slice(element),
                    ("Box" | "Rc" | "Arc" | "Cow", Some(inner)) => Self::of(inner, generics),
                    (name, _) => Self::primitive(name).unwrap_or(Self::Named),
                }
            }
            _ => Self::Named,
        }
    }

    pub fn primitive(name: &str) -> Option<Self> {
        if let Some(small) = ["u8", "i8", "u16", "i16"].into_iter().find(|&small| small == name) {
            return Some(Self::SmallInt(small));
        }
        Some(match name {
            "f16" => Self::Float(Float::F16),
            "bf16" => Self::Float(Float::Bf16),
            "f32" => Self::Float(Float::F32),
            "f64" => Self::Float(Float::F64),
            "bool" => Self::Bool,
            "u32" | "u64" | "u128" | "usize" | "i32" | "i64" | "i128" | "isize" => Self::Int,
            _ => return None,
        })
    }

    pub fn float(&self) -> Option<Float> {
        match *self {
            Self::Float(float) | Self::Likely(float) => Some(float),
            _ => None,
        }
    }

    /// Whether this is certainly a float, or a tuple or array with one.
    pub fn has_float(&self) -> bool {
        match self {
            Self::Float(_) | Self::Literal => true,
            Self::Tuple(parts) => parts.iter().any(Self::has_float),
            Self::Slice(element) => element.has_float(),
            _ => false,
        }
    }

    pub fn is_primitive(&self) -> bool {
        self.float().is_some()
            || matches!(self, Self::Literal | Self::SmallInt(_) | Self::Int | Self::Bool)
    }

    /// The more telling of two views of one type.
    pub fn or(self, other: Self) -> Self {
        let rank = |ty: &Self| match ty {
            Self::Unknown => 0,
            Self::Literal | Self::Int => 1,
            Self::Likely(_) => 2,
            _ => 3,
        };
        if rank(&other) > rank(&self) { other } else { self }
    }

    /// What iterating yields.
    pub fn item(self) -> Self {
        match self {
            Self::Slice(item) | Self::Iterator(item) => *item,
            _ => Self::Unknown,
        }
    }
}

/// The first type among generic arguments.
pub fn first_type(arguments: &PathArguments) -> Option<&Type> {
    let PathArguments::AngleBracketed(arguments) = arguments else { return None };
    arguments.args.iter().find_map(as_type)
}

pub fn as_type(argument: &GenericArgument) -> Option<&Type> {
    if let GenericArgument::Type(ty) = argument { Some(ty) } else { None }
}
