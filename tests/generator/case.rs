//! One generated function, and what became of it.

use std::fmt;

use crate::grammar::names;

/// The calls that `program/compare.rs` compares with plain Rust, besides the plain call.
const CALLS: [&str; 6] = ["on", "par", "each", "par_each", "stream", "stream_of"];

/// What a line of the scratch crate is for.
#[derive(Clone, Copy)]
pub enum Part {
    Plain,
    Annotated,
    Call(&'static str),
}

#[derive(PartialEq)]
pub enum Verdict {
    /// The generator wrote something that is no Rust.
    Invalid(String),
    Refused(String),
    Differs(String),
}

pub struct Case {
    pub seed: u64,
    source: String,
    /// Those that are not ruled out.
    pub calls: Vec<&'static str>,
    /// None while nothing is amiss.
    pub verdict: Option<Verdict>,
}

impl Case {
    pub fn new(seed: u64, source: String) -> Self {
        let has_companion = source.contains("] pub fn f");
        let is_lawful = |call: &&str| !(call.starts_with("stream") && names(&source, "counter"));
        let calls = CALLS.into_iter().filter(|_| has_companion).filter(is_lawful).collect();
        Self { seed, source, calls, verdict: None }
    }

    /// A module whose `compare` compares the function with and without the attribute.
    pub fn lines(&self) -> Vec<(Part, String)> {
        let (seed, uses) = (self.seed, "use crate::vocabulary::*;");
        let (annotated, plain) = (&self.source, without_attributes(&self.source));
        let mut lines = vec![
            (Part::Plain, format!("mod case_{seed} {{ mod plain {{ {uses} {plain} }}")),
            (Part::Annotated, format!("mod annotated {{ {uses} {annotated} }}")),
            (Part::Annotated, "pub fn compare() { compare!(call);".to_owned()),
        ];
        lines
            .extend(self.calls.iter().map(|call| (Part::Call(call), format!("compare!({call});"))));
        lines.push((Part::Plain, "} }".to_owned()));
        lines
    }

    /// Takes note of a compile error in `part`.
    pub fn blame(&mut self, part: Part, error: String) {
        match part {
            Part::Plain => self.verdict = Some(Verdict::Invalid(error)),
            Part::Call(call) if error.contains("ruled out") => {
                self.calls.retain(|own| *own != call)
            }
            Part::Call(call) => {
                self.verdict.get_or_insert(Verdict::Refused(format!("{call}: {error}")));
            }
            Part::Annotated => {
                self.verdict.get_or_insert(Verdict::Refused(error));
            }
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verdict, reason) = match &self.verdict {
            None => ("agrees", ""),
            Some(Verdict::Invalid(error)) => ("is no Rust", error.as_str()),
            Some(Verdict::Refused(error)) => ("is refused", error.as_str()),
            Some(Verdict::Differs(report)) => ("differs", report.trim()),
        };
        writeln!(f, "seed {} {verdict}: {reason}\n    {}", self.seed, self.source)
    }
}

fn without_attributes(source: &str) -> String {
    let mut pieces = source.split("#[reduction");
    let first = pieces.next();
    first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once(']')?.1))).collect()
}
