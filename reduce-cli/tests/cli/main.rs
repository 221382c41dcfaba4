//! Tests of the command and its library, in one binary to keep the build short.

mod commands;
mod files;
mod infer;
mod live;
mod random;
mod tables;

use std::process::{Command, Stdio};

/// What one run of `reduce` did.
#[derive(Debug)]
struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

fn reduce(args: &[&str]) -> Run {
    reduce_from(Stdio::null(), args)
}

fn reduce_from(stdin: impl Into<Stdio>, args: &[&str]) -> Run {
    let output =
        Command::new(env!("CARGO_BIN_EXE_reduce")).args(args).stdin(stdin).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Run { status: output.status.code().unwrap(), stdout, stderr }
}

impl Run {
    /// Asserts the exit status, and that the output has these words.
    #[track_caller]
    fn expect(&self, status: i32, words: &str) -> &Self {
        assert_eq!(self.status, status, "{self:#?}");
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "{words}: {self:#?}");
        self
    }

    #[track_caller]
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}
