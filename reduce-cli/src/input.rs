//! Inputs and results of any float type, held as `f64`.

use std::fmt;

use half::{bf16, f16};
use reduce_contract::Float;
use serde::ser::{Serialize, SerializeMap, Serializer};

/// The arguments of a reduction.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Input {
    /// The type of the elements. Each must be exact in it.
    #[serde(rename = "type", serialize_with = "crate::as_text")]
    pub float: Float,
    /// The elements.
    pub x: Vec<f64>,
    /// The second factors of a dot product.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y: Option<Vec<f64>>,
}

impl Input {
    pub(crate) fn len(&self) -> usize {
        self.x.len()
    }

    /// Zeroes as many elements as it can, in at most `budget` tries, while `still_shows` holds.
    pub(crate) fn shrink<E>(
        &mut self,
        mut budget: usize,
        mut still_shows: impl FnMut(&Self) -> Result<bool, E>,
    ) -> Result<(), E> {
        let mut size = self.len();
        while size > 1 {
            let live: Vec<_> = (0..self.len()).filter(|&index| self.x[index] != 0.0).collect();
            size = (size.min(live.len()) / 2).max(1);
            for part in live.chunks(size).take(budget) {
                budget -= 1;
                let mut smaller = self.clone();
                part.iter().for_each(|&index| smaller.x[index] = 0.0);
                if still_shows(&smaller)? {
                    *self = smaller;
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let text = |value| Number { float: self.float, value }.decimal();
        if self.len() <= SHOWN {
            let list = |values: &[f64]| values.iter().map(|&v| text(v)).collect::<Vec<_>>();
            write!(f, "x = [{}]", list(&self.x).join(", "))?;
            return self.y.iter().try_for_each(|y| write!(f, ", y = [{}]", list(y).join(", ")));
        }
        let mut live = (0..self.len()).filter(|&index| self.x[index].to_bits() != 0);
        write!(f, "{} elements: ", self.len())?;
        for index in live.by_ref().take(SHOWN) {
            write!(f, "x[{index}] = {}, ", text(self.x[index]))?;
            self.y.iter().try_for_each(|y| write!(f, "y[{index}] = {}, ", text(y[index])))?;
        }
        match live.count() {
            0 => f.write_str("and x is 0 elsewhere"),
            more => write!(f, "and {more} more that are not 0 (the JSON output has them all)"),
        }
    }
}

/// A value of some float type. It prints in decimal and in bits, and is equal to another if their
/// bits are.
#[derive(Clone, Copy, Debug)]
pub struct Number {
    /// The type.
    pub float: Float,
    /// The value, which is exact in that type.
    pub value: f64,
}

impl Number {
    /// The bits in the value's own type. Every NaN counts as the positive quiet one.
    pub fn bits(self) -> u64 {
        let value = if self.value.is_nan() { f64::NAN } else { self.value };
        match self.float {
            Float::F16 => f16::from_f64(value).to_bits().into(),
            Float::Bf16 => bf16::from_f64(value).to_bits().into(),
            Float::F32 => (value as f32).to_bits().into(),
            Float::F64 => value.to_bits(),
        }
    }

    fn width(self) -> usize {
        match self.float {
            Float::F16 | Float::Bf16 => 16,
            Float::F32 => 32,
            Float::F64 => 64,
        }
    }

    /// The shortest decimal that reads back as this value.
    pub(crate) fn decimal(self) -> String {
        match self.float {
            Float::F64 => format!("{:?}", self.value),
            _ => format!("{:?}", self.value as f32),
        }
    }

    fn hex(self) -> String {
        format!("0x{:01$x}", self.bits(), self.width() / 4)
    }

    /// The number of steps from this value of the type to `other`.
    pub(crate) fn ulps_to(self, other: Self) -> u64 {
        let sign = 1 << (self.width() - 1);
        let rank = |bits: u64| if bits < sign { bits as i64 } else { -((bits - sign) as i64) };
        rank(self.bits()).abs_diff(rank(other.bits()))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        (self.float, self.bits()) == (other.float, other.bits())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.decimal(), self.hex())
    }
}

/// Both forms are strings, because JSON has no infinity and its readers round large integers.
impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("type", &self.float.to_string())?;
        map.serialize_entry("decimal", &self.decimal())?;
        map.serialize_entry("bits", &self.hex())?;
        map.end()
    }
}
