//! Types, as far as a macro can see them.

use reduce_contract::Float;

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
    /// A string or a character.
    Text,
    Ref(Box<Ty>),
    Mut(Box<Ty>),
    /// A raw pointer.
    Pointer,
    /// A `Box`, `Rc`, `Arc` or `Cow`.
    Boxed(Box<Ty>),
    /// A slice, array or `Vec`.
    Slice(Box<Ty>),
    /// By its name, an array of `ndarray`.
    Array(Box<Ty>),
    Iterator(Box<Ty>),
    /// An iterator of `rayon`.
    Parallel(Box<Ty>),
    /// An `Option` or a `Result`.
    Wrapped(Box<Ty>),
    Tuple(Vec<Ty>),
    Closure,
    /// By its spelling, a type parameter. This guess chooses only messages.
    Generic,
    /// By its name, a complex number of floats. This guess chooses only a message.
    Complex,
    /// Any other written type: a struct, or an alias.
    Named,
    #[default]
    Unknown,
}

/// The floats that a type may turn out to be: the `written` one, or else `f32` and `f64`.
pub fn possible(written: Option<Float>) -> Vec<Float> {
    written.map_or(vec![Float::F32, Float::F64], |float| vec![float])
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());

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

    pub fn reference(self) -> Self {
        Self::Ref(Box::new(self))
    }

    /// The type behind all references.
    pub fn bare(&self) -> &Self {
        match self {
            Self::Ref(inner) | Self::Mut(inner) => inner.bare(),
            ty => ty,
        }
    }

    /// The number of those references.
    pub fn references(&self) -> usize {
        if let Self::Ref(inner) | Self::Mut(inner) = self { inner.references() + 1 } else { 0 }
    }

    /// The float that this is or refers to, certainly or probably.
    pub fn float(&self) -> Option<Float> {
        match *self.bare() {
            Self::Float(float) | Self::Likely(float) => Some(float),
            _ => None,
        }
    }

    pub fn is_certain_float(&self) -> bool {
        matches!(self.bare(), Self::Float(_))
    }

    pub fn is_half(&self) -> bool {
        self.float().is_some_and(Float::is_half)
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.bare(), Self::SmallInt(_) | Self::Int)
    }

    /// Whether this is certainly a number or a `bool`, or refers to one.
    pub fn is_primitive(&self) -> bool {
        self.is_integer() || matches!(self.bare(), Self::Float(_) | Self::Literal | Self::Bool)
    }

    /// Whether this is an array of `ndarray` by its name, or refers to one.
    pub fn is_array(&self) -> bool {
        matches!(self.bare(), Self::Array(_))
    }

    /// Whether the spelling leaves open that this is a float.
    pub fn is_open(&self) -> bool {
        self.bare().is_named() || *self.bare() == Self::Unknown
    }

    /// Whether this is written as a name that tells the macro nothing.
    pub fn is_named(&self) -> bool {
        matches!(self, Self::Generic | Self::Complex | Self::Named)
    }

    /// Whether the spelling leaves open which number these elements are, if any.
    pub fn is_unwritten(&self) -> bool {
        self.references() == 0 && self.may_be_float() && !self.is_certain_float()
    }

    pub fn is_small_int_or_bool(&self) -> bool {
        matches!(self, Self::SmallInt(_) | Self::Bool)
    }

    /// Whether a kernel can load elements of this type.
    pub fn is_loadable(&self) -> bool {
        self.is_small_int_or_bool() || matches!(self, Self::Float(_))
    }

    pub fn may_be_float(&self) -> bool {
        self.is_open() || self.float().is_some() || *self.bare() == Self::Literal
    }

    /// Whether nothing can change what an immutable variable of this type holds.
    pub fn is_frozen(&self) -> bool {
        match self {
            Self::Mut(_) => false,
            Self::Ref(inner) | Self::Slice(inner) => inner.is_frozen(),
            Self::Tuple(parts) => parts.iter().all(Self::is_frozen),
            ty => ty.is_primitive(),
        }
    }

    /// The more telling of two views of one type.
    pub fn or(self, other: Self) -> Self {
        let rank = |ty: &Self| match ty {
            Self::Unknown => 0,
            _ if ty.is_named() => 1,
            Self::Literal | Self::Int => 2,
            Self::Likely(_) => 3,
            _ => 4,
        };
        match (self, other) {
            (Self::Tuple(a), Self::Tuple(b)) if a.len() == b.len() => {
                Self::Tuple(a.into_iter().zip(b).map(|(a, b)| a.or(b)).collect())
            }
            (own, other) if rank(&other) > rank(&own) => other,
            (own, _) => own,
        }
    }

    /// The type of arithmetic on two operands. One integer does not decide it: it may scale a duration.
    pub fn combined(&self, other: &Self) -> Self {
        let is_primitive = self.is_primitive() && other.is_primitive();
        match self.bare().clone().or(other.bare().clone()) {
            ty if is_primitive => ty,
            Self::Float(float) | Self::Likely(float) => Self::Likely(float),
            _ if [self.bare(), other.bare()].contains(&&Self::Generic) => Self::Generic,
            _ => Self::Unknown,
        }
    }

    /// The elements of a slice, behind references and boxes.
    pub fn slice_element(&self) -> Option<&Self> {
        match self.bare() {
            Self::Slice(element) => Some(element),
            Self::Boxed(inner) => inner.slice_element(),
            _ => None,
        }
    }

    /// The elements of a slice or of an `ndarray`.
    pub fn element(&self) -> Self {
        match self.bare() {
            Self::Array(element) => (**element).clone(),
            ty => ty.slice_element().cloned().unwrap_or_default(),
        }
    }

    /// The numbers within an `Option`, an array or a tuple, preferring what may be a float.
    pub fn contents(&self) -> &Self {
        match self.bare() {
            Self::Wrapped(inner) | Self::Slice(inner) | Self::Array(inner) => inner.contents(),
            Self::Tuple(parts) => {
                parts.iter().map(Self::contents).find(|own| own.may_be_float()).unwrap_or(self)
            }
            _ => self,
        }
    }

    /// The items of an iterator.
    pub fn yielded(&self) -> Option<&Self> {
        let (Self::Iterator(item) | Self::Parallel(item)) = self.bare() else { return None };
        Some(item)
    }

    /// What a `for` loop over it yields.
    pub fn item(&self) -> Self {
        match (self, self.yielded()) {
            (_, Some(item)) => item.clone(),
            (Self::Slice(_), _) => self.element(),
            (Self::Mut(_), _) => Self::Mut(self.element().into()),
            // The items may be values, but what is emitted for a reference works on a value too.
            _ if self.element() != Self::Unknown => self.element().reference(),
            _ => Self::Unknown,
        }
    }

    /// The type of `*self`.
    pub fn target(&self) -> Self {
        match self {
            Self::Ref(inner) | Self::Mut(inner) | Self::Boxed(inner) => (**inner).clone(),
            _ => Self::Unknown,
        }
    }

    /// The type of a tuple's field.
    pub fn part(&self, index: usize) -> Self {
        let Self::Tuple(parts) = self.bare() else { return Self::Unknown };
        parts.get(index).cloned().unwrap_or_default()
    }
}
