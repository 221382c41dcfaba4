//! The code that ours is timed against.

pub(crate) mod algebraic;
pub(crate) mod intrinsics;
pub mod loops;
pub(crate) mod openblas;
pub(crate) mod python;

use std::path::PathBuf;

use anyhow::Result;

use self::algebraic::Algebraic;
use self::openblas::OpenBlas;
use self::python::{Library, Python};
use crate::{machine, report};

pub(crate) const ITERATOR: &str = "iterator";
pub(crate) const LANE_LOOP: &str = "8-lane loop";
pub(crate) const INTRINSICS: &str = "intrinsics";
pub(crate) const NDARRAY: &str = "ndarray";
pub(crate) const FAER: &str = "faer";
pub(crate) const SIMSIMD: &str = "simsimd";
pub(crate) const NUMKONG: &str = "numkong";
pub(crate) const OPENBLAS: &str = "OpenBLAS";
pub(crate) const ALGEBRAIC: &str = "algebraic_add";
pub(crate) const BITREP: &str = "bitrep";
pub(crate) const XSUM: &str = "xsum";
pub(crate) const ACCURATE: &str = "accurate";

/// The peers that are found at run time, or the reason why not.
pub(crate) struct Peers {
    pub openblas: Result<OpenBlas>,
    pub algebraic: Result<Algebraic>,
    pythons: Vec<Python>,
}

impl Peers {
    pub fn find(interpreters: &[PathBuf]) -> Result<Self> {
        machine::require_avx2()?;
        Ok(Self {
            openblas: OpenBlas::load(),
            algebraic: Algebraic::build(),
            pythons: interpreters.iter().map(|path| Python::start(path)).collect::<Result<_>>()?,
        })
    }

    /// The interpreter with the newest release of `library` that `admit` accepts.
    pub fn python(&self, library: Library, admit: fn([u32; 2]) -> bool) -> Option<&Python> {
        let admitted =
            self.pythons.iter().filter(|python| python.release(library).is_some_and(admit));
        admitted.max_by_key(|python| python.release(library))
    }

    /// A table of each peer's version and instructions.
    pub fn describe(&self) -> Result<String> {
        let row = |name: &str, text: String| vec![name.to_owned(), text];
        let missing = |error: &anyhow::Error| {
            format!("missing: {}", error.to_string().lines().next().unwrap_or_default())
        };
        let optional = |name, built: bool, note: &str| {
            let off = || format!("missing: the feature `{name}` is off");
            row(name, if built { format!("{}; {note}", locked_version(name)) } else { off() })
        };
        let widest = if machine::has_avx512() { "may use AVX-512" } else { "AVX2" };
        let mut rows = vec![
            row(ITERATOR, "the body without the attribute".into()),
            row(LANE_LOOP, "safe indexed Rust with eight running sums; SSE2".into()),
            row(INTRINSICS, "the default order written by hand, with our bits; AVX2".into()),
            row(NDARRAY, format!("{}; SSE2", locked_version(NDARRAY))),
            optional(FAER, cfg!(feature = "faer"), "AVX2 and FMA"),
            optional(SIMSIMD, cfg!(feature = "simsimd"), widest),
            optional(NUMKONG, cfg!(feature = "numkong"), &format!("{widest}; adds f32 in f64")),
            row(OPENBLAS, self.openblas.as_ref().map_or_else(missing, OpenBlas::describe)),
            row(ALGEBRAIC, self.algebraic.as_ref().map_or_else(missing, Algebraic::describe)),
        ];
        rows.extend([BITREP, ACCURATE].map(|name| row(name, locked_version(name))));
        let wrong = "some of its sums are wrong, and it is timed all the same";
        rows.push(row(XSUM, format!("{}; {wrong}", locked_version(XSUM))));
        for library in [Library::Torch, Library::Numpy] {
            let mut found = Vec::new();
            for python in &self.pythons {
                found.extend(python.describe(library)?);
            }
            if found.is_empty() {
                found.push("missing: no interpreter given with `--python` has it".into());
            }
            rows.push(row(library.name(), found.join("<br>")));
        }
        Ok(report::table(&["Peer", "Version and instructions"], 2, rows))
    }
}

fn locked_version(name: &str) -> String {
    let entry = format!("name = \"{name}\"\nversion = \"");
    let after = include_str!("../../Cargo.lock").split_once(&entry).map_or("", |(_, after)| after);
    after.split('"').next().unwrap_or_default().to_owned()
}
