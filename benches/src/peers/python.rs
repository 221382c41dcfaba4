//! PyTorch and NumPy, on one thread, in a process that `peers/server.py` runs.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};

use crate::data::{Array, Element};
use crate::expect::Expect;
use crate::race::{Mode, Race};
use crate::report;

#[derive(Clone, Copy)]
pub enum Library {
    Torch,
    Numpy,
}

impl Library {
    pub const fn name(self) -> &'static str {
        ["PyTorch", "NumPy"][self as usize]
    }

    fn module(self) -> &'static str {
        ["torch", "numpy"][self as usize]
    }
}

/// A Python expression over the arrays `a` and `b`.
pub struct Call<'a, T> {
    pub library: Library,
    pub expression: &'a str,
    pub inputs: &'a [&'a Array<T>],
    /// Makes each input a matrix of this width.
    pub width: Option<usize>,
}

pub struct Python {
    process: RefCell<(Child, BufReader<ChildStdout>)>,
    /// Empty for a library that is missing.
    versions: [String; 2],
}

impl Python {
    pub fn start(interpreter: &Path) -> Result<Self> {
        let mut child = Command::new(interpreter)
            .arg(report::package().join("peers/server.py"))
            .envs(["OMP", "OPENBLAS", "MKL"].map(|name| (format!("{name}_NUM_THREADS"), "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {}", interpreter.display()))?;
        let replies = BufReader::new(child.stdout.take().expect("the output is piped"));
        let mut python = Self { process: RefCell::new((child, replies)), versions: <_>::default() };
        for library in [Library::Torch, Library::Numpy] {
            python.versions[library as usize] = python.text(&["version", library.module()])?;
        }
        Ok(python)
    }

    /// The major and minor version.
    pub fn release(&self, library: Library) -> Option<[u32; 2]> {
        let mut numbers = self.versions[library as usize].split('.').map(str::parse);
        Some([numbers.next()?.ok()?, numbers.next()?.ok()?])
    }

    pub fn describe(&self, library: Library) -> Result<Option<String>> {
        if self.release(library).is_none() {
            return Ok(None);
        }
        Ok(Some(format!(
            "{}; instructions up to `{}`; a call costs {}",
            self.versions[library as usize],
            self.text(&["instructions", library.module()])?,
            report::duration(self.overhead(library)?),
        )))
    }

    /// The seconds that `sum` takes on one element.
    pub fn overhead(&self, library: Library) -> Result<f64> {
        let one = Array::<f32>::normal(1, 0)?;
        let call = Call { library, expression: "a.sum()", inputs: &[&one], width: None };
        let mut race = Race::default();
        self.enter(&mut race, &Expect::bits([one[0].into()]), &call)?;
        race.run(Mode::Time)?.of(library.name()).context("the call was not timed")
    }

    /// Enters a call under its library's name. It replaces that library's previous call.
    pub fn enter<'a, T: Element>(
        &'a self,
        race: &mut Race<'a>,
        expect: &Expect,
        call: &Call<'_, T>,
    ) -> Result<Expect> {
        let module = call.library.module();
        let dtype = T::NAME.replace('f', "float");
        let width = call.width.map(|width| width.to_string()).unwrap_or_default();
        let inputs = call.inputs.iter().map(|input| input.address()).collect::<Vec<_>>().join("\t");
        let reply = self.request(&["prepare", module, call.expression, &dtype, &width, &inputs])?;
        let answers = reply.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        race.add_burst(call.library.name(), expect, answers, move |calls| {
            Ok(Duration::from_secs_f64(self.text(&["time", module, &calls.to_string()])?.parse()?))
        })
    }

    fn text(&self, fields: &[&str]) -> Result<String> {
        Ok(String::from_utf8(self.request(fields)?)?)
    }

    fn request(&self, fields: &[&str]) -> Result<Vec<u8>> {
        let (child, replies) = &mut *self.process.borrow_mut();
        let requests = child.stdin.as_mut().expect("the input is piped");
        requests
            .write_all(format!("{}\n", fields.join("\t")).as_bytes())
            .context("Python has ended")?;
        let mut size = String::new();
        replies.read_line(&mut size)?;
        let mut reply = vec![0; size.trim().parse().context("Python gave no answer")?];
        replies.read_exact(&mut reply)?;
        Ok(reply)
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // Waiting closes the input, which ends the server.
        _ = self.process.get_mut().0.wait();
    }
}
