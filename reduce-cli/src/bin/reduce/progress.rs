//! Tells the user what long work is doing.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const CLEAR_LINE: &str = "\r\x1b[K";

/// Writes to standard error. Unlike `eprint!`, it does not panic if that is closed or full.
pub fn tell(text: impl Display) {
    let _ = write!(io::stderr(), "{text}");
}

/// One line on a terminal that is rewritten, or a line every few seconds in a log. Quick work shows
/// nothing.
pub struct Progress {
    terminal: bool,
    last: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        Self { terminal: io::stderr().is_terminal(), last: Cell::new(Instant::now()) }
    }

    pub fn show(&self, line: &str) {
        if self.last.get().elapsed() < Duration::from_millis(if self.terminal { 250 } else { 5000 })
        {
            return;
        }
        self.last.set(Instant::now());
        if self.terminal {
            tell(format_args!("{CLEAR_LINE}{line}"));
        } else {
            tell(format_args!("{line}\n"));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.terminal {
            tell(CLEAR_LINE);
        }
    }
}
