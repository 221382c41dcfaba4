//! Why a call has no result.

use std::fmt;

use reduce_runtime::expansion::device::Refusal;

/// Why a call has no result. No call falls back to the CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// There is no device, or a library is missing. The text says what was looked for.
    NoDevice(String),
    /// The device lacks something that the kernel needs for its bits, which the text names.
    Unsupported(String),
    /// The device has too little memory for so many more bytes.
    OutOfMemory(usize),
    /// The sizes of the arguments do not fit together, as the text says.
    Size(String),
    /// A buffer belongs to another [`Gpu`](crate::Gpu).
    OtherDevice,
    /// With these types or values, a reduction takes the general route.
    GeneralRoute,
    /// The driver failed, with this message.
    Driver(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDevice(reasons) => write!(f, "no GPU can be used: {reasons}"),
            Self::Unsupported(text) | Self::Size(text) => f.write_str(text),
            Self::OutOfMemory(bytes) => {
                write!(f, "the device has too little memory for {bytes} more bytes")
            }
            Self::OtherDevice => {
                f.write_str("a buffer belongs to another `Gpu`; upload it through this one")
            }
            Self::GeneralRoute => f.write_str(
                "a reduction takes the general route, which a GPU cannot run: its start value is a \
                 term, a type is no float, or the bounds of a `clamp` are out of order",
            ),
            Self::Driver(message) => write!(f, "the driver failed: {message}"),
        }
    }
}

impl std::error::Error for Error {}

impl Error {
    pub(crate) fn of(refusal: Refusal) -> Self {
        Self::Size(match refusal {
            Refusal::GeneralRoute => return Self::GeneralRoute,
            Refusal::Lengths(a, b) => format!("zipped inputs have different lengths: {a} and {b}"),
            Refusal::Index(end, len) => {
                format!("a loop counts up to {end}, but an input has {len} elements")
            }
            Refusal::MaxLen(len, max_len) => {
                format!("the input has {len} elements, but the contract has max_len = {max_len}")
            }
        })
    }
}
