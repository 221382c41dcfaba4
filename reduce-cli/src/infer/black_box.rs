//! A function that can only be called.

use std::process::Command;
use std::time::Duration;

use super::process::Process;
use crate::{Error, Fault, Float, Input, Number};

type Call<'a> = dyn FnMut(&Input) -> Result<f64, (Fault, String)> + 'a;

/// A sum, sum of squares, norm or dot product whose order is unknown.
pub struct BlackBox<'a> {
    float: Float,
    takes_y: bool,
    call: Box<Call<'a>>,
}

impl<'a> BlackBox<'a> {
    /// A sum, sum of squares or norm in Rust.
    pub fn unary<T: Element>(mut function: impl FnMut(&[T]) -> T + 'a) -> Self {
        Self { takes_y: false, ..Self::binary(move |x, _| function(x)) }
    }

    /// A dot product in Rust.
    pub fn binary<T: Element>(mut function: impl FnMut(&[T], &[T]) -> T + 'a) -> Self {
        let mut offset = 0;
        let call = move |input: &Input| {
            // The address moves, so that an order which depends on it is seen to vary.
            offset = (offset + 1) % 16;
            let [x, y] = [&*input.x, input.y.as_deref().unwrap_or(&[])].map(|values| {
                let padded = std::iter::repeat_n(&0.0, offset).chain(values);
                padded.map(|&value| T::from_f64(value)).collect::<Vec<T>>()
            });
            Ok(function(&x[offset..], &y[offset..]).into())
        };
        Self { float: T::FLOAT, takes_y: true, call: Box::new(call) }
    }

    /// A program that answers one input after another. It reads a line with a length *n*, then *n*
    /// little-endian values of the type `float`, and *n* more if `dot` is set. It prints its result
    /// on one line, and flushes.
    ///
    /// It is stopped if one answer takes longer than `timeout`. On Unix it runs in a process group of
    /// its own, which is killed when the box is dropped.
    ///
    /// # Errors
    ///
    /// If `float` is 16 bits wide, or the program cannot be started.
    pub fn command(
        command: Command,
        float: Float,
        dot: bool,
        timeout: Duration,
    ) -> Result<Self, Error> {
        if float.is_half() {
            return Err(Error::invalid(format!(
                "an order can be inferred in f32 or f64, but {float} results hide it"
            )));
        }
        let mut process = Process::start(command, timeout)?;
        Ok(Self { float, takes_y: dot, call: Box::new(move |input| process.call(input)) })
    }

    /// A Python expression over the NumPy array `x`, and `y` if it names that, run by `python3`.
    ///
    /// # Errors
    ///
    /// As [`BlackBox::command`].
    pub fn python(expression: &str, float: Float, timeout: Duration) -> Result<Self, Error> {
        let driver = || {
            let mut command = Command::new("python3");
            command.args(["-c", include_str!("driver.py"), expression]);
            command
        };
        // Only Python can tell the array from a lambda's `y`. If it fails, it will say why below.
        let names = driver().output().map(|output| output.stdout).unwrap_or_default();
        let dot = String::from_utf8_lossy(&names).lines().any(|name| name == "y");
        let mut command = driver();
        command.arg(float.to_string());
        command.args(if dot { &["x", "y"][..] } else { &["x"] });
        // Many libraries have another order on more threads.
        for name in ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"] {
            command.env(name, std::env::var_os(name).unwrap_or_else(|| "1".into()));
        }
        Self::command(command, float, dot, timeout)
    }

    pub(super) fn float(&self) -> Float {
        self.float
    }

    pub(super) fn takes_y(&self) -> bool {
        self.takes_y
    }

    pub(super) fn call(&mut self, input: &Input) -> Result<Number, Error> {
        match (self.call)(input) {
            Ok(value) => Ok(Number { float: self.float, value: self.float.round(value) }),
            Err((fault, message)) => Err(Error::declined(fault, message, input)),
        }
    }
}

/// `f32` or `f64`.
pub trait Element: sealed::Element {}

impl Element for f32 {}
impl Element for f64 {}

mod sealed {
    use crate::Float;

    pub trait Element: Copy + Into<f64> + 'static {
        const FLOAT: Float;

        fn from_f64(value: f64) -> Self;
    }

    impl Element for f32 {
        const FLOAT: Float = Float::F32;

        fn from_f64(value: f64) -> Self {
            value as f32
        }
    }

    impl Element for f64 {
        const FLOAT: Float = Float::F64;

        fn from_f64(value: f64) -> Self {
            value
        }
    }
}
