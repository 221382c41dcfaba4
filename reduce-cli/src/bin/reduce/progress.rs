//! Tells the user what long work is doing.

use std::cell::Cell;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

const CLEAR_LINE: &str = "\r\x1b[K";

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
        if self.terminal { eprint!("{CLEAR_LINE}{line}") } else { eprintln!("{line}") }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.terminal {
            eprint!("{CLEAR_LINE}");
        }
    }
}
