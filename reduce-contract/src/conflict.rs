//! Why a contract is refused.

use std::error::Error;
use std::fmt;

/// One reason to refuse a contract. It prints as one line: the keys, the reason and a fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conflict {
    keys: Vec<String>,
    cause: Option<Cause>,
    message: String,
}

/// The part of a function's body that takes part in a [`Conflict`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The call of a function whose bits the platform decides.
    PlatformFunction,
    /// The arithmetic on 16-bit values.
    HalfArithmetic,
    /// The reduction as a whole.
    Reduction,
}

impl Conflict {
    pub(crate) fn new(keys: &[&str], message: impl Into<String>) -> Self {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Self { keys, cause: None, message: message.into() }
    }

    pub(crate) fn caused_by(self, cause: Cause) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// The stated keys that take part, as they were spelled.
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    /// The part of the body that takes part, if any.
    pub fn cause(&self) -> Option<Cause> {
        self.cause
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl Error for Conflict {}

/// Why a text is no contract. It prints one line per [`Conflict`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(pub(crate) Vec<Conflict>);

impl ParseError {
    /// Every independent conflict in the text: at least one.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.0
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.0.iter().map(|conflict| conflict.message.as_str()).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl Error for ParseError {}
