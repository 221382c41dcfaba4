//! A crate in which generated functions are built and run.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// A compile error.
pub struct Error {
    /// The index of the line of `main.rs` that caused it.
    pub line: usize,
    pub text: String,
}

pub struct Scratch {
    folder: PathBuf,
    target: PathBuf,
    name: String,
}

impl Scratch {
    /// A crate that depends on the `reduce-runtime` at `runtime`. All share one target folder.
    pub fn new(name: String, runtime: &Path, edition: u32) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generator");
        let scratch = Self { folder: root.join(&name), target: root.join("target"), name };
        fs::create_dir_all(scratch.folder.join("src")).unwrap();
        let manifest = format!(
            "package = {{ name = {:?}, edition = '{edition}' }}\n\
             dependencies.reduce-runtime = {{ path = {runtime:?}, features = ['rayon'] }}\n\
             dependencies.rayon = '1'\n\
             profile.dev = {{ debug = false, incremental = false }}\n\
             [workspace]\n",
            scratch.name,
        );
        scratch.write("Cargo.toml", &manifest);
        // The workspace's versions need no download.
        scratch.write("Cargo.lock", include_str!("../../Cargo.lock"));
        scratch.write("src/compare.rs", include_str!("program/compare.rs"));
        scratch.write("src/vocabulary.rs", include_str!("program/vocabulary.rs"));
        scratch
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.folder.join(path), text).unwrap();
    }

    /// Runs `cargo check` or `cargo build` on this `main.rs`.
    pub fn compile(&self, command: &str, main: &str) -> Vec<Error> {
        self.write("src/main.rs", main);
        let output = Command::new(env!("CARGO"))
            .args([command, "--offline", "--message-format=json", "--target-dir"])
            .arg(&self.target)
            .current_dir(&self.folder)
            .output()
            .unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        let messages = stdout.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let errors: Vec<_> = messages.filter_map(|message| error(&message["message"])).collect();
        assert!(
            output.status.success() || !errors.is_empty(),
            "no generated line is to blame in {}:\n{}",
            self.folder.display(),
            String::from_utf8_lossy(&output.stderr),
        );
        errors
    }

    pub fn run(&self, seed: u64) -> Output {
        let program = self.target.join("debug").join(&self.name);
        Command::new(program).arg(seed.to_string()).output().unwrap()
    }
}

/// Blames the first line of `main.rs` that the compiler mentions, be it only in a closure's type.
fn error(message: &Value) -> Option<Error> {
    let rendered = message["rendered"].as_str().filter(|_| message["level"] == "error")?;
    let line: usize = rendered.split_once("main.rs:")?.1.split_once(':')?.0.parse().ok()?;
    let labels = message["spans"].as_array()?.iter().filter_map(|span| span["label"].as_str());
    let text: Vec<_> = message["message"].as_str().into_iter().chain(labels).collect();
    Some(Error { line: line - 1, text: text.join(": ") })
}
