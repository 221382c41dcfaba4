//! Why a call has no answer.

use std::fmt;

use serde::Serialize;

use crate::Input;

/// Why a call has no answer.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be carried out: a conflict in a contract, or a size past a limit.
    Invalid {
        /// The cause and its fix.
        #[serde(rename = "error")]
        message: String,
    },
    /// [`infer`](crate::infer) has no contract for a black box.
    Declined {
        /// What is wrong with the box.
        fault: Fault,
        /// What the box did.
        #[serde(rename = "error")]
        message: String,
        /// The input on which it did that.
        input: Input,
    },
}

/// What is wrong with a black box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// No contract was found that has its bits.
    Inexpressible,
    /// It gave two results for one input.
    Varies,
    /// It crashed, or answered with no number.
    Failed,
    /// It did not answer in time.
    Hung,
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { message: message.into() }
    }

    pub(crate) fn declined(fault: Fault, message: impl Into<String>, input: &Input) -> Self {
        Self::Declined { fault, message: message.into(), input: input.clone() }
    }

    /// Refuses a `count` of `what` that is above `limit`.
    pub(crate) fn check_limit(what: &str, count: usize, limit: usize) -> Result<(), Self> {
        if count > limit {
            return Err(Self::invalid(format!("{what} is {count}, past the limit of {limit}")));
        }
        Ok(())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { message } => f.write_str(message),
            Self::Declined { message, input, .. } => write!(f, "{message}\ninput: {input}"),
        }
    }
}

impl std::error::Error for Error {}
