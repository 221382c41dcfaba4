//! Calls a black box in another process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use super::group::Group;
use crate::{Error, Fault, Float, Input};

const MAX_ANSWER_BYTES: u64 = 1024;

pub(super) struct Process {
    child: Child,
    _group: Group,
    timeout: Duration,
    requests: Sender<Vec<u8>>,
    answers: Receiver<String>,
}

impl Process {
    pub fn start(mut command: Command, timeout: Duration) -> Result<Self, Error> {
        let group = Group::around(&mut command).map_err(|error| {
            Error::invalid(format!("cannot start `/bin/sh` to watch over the box: {error}"))
        })?;
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|error| {
                Error::invalid(format!(
                    "cannot start `{}`: {error}",
                    command.get_program().display()
                ))
            })?;
        let mut stdin = child.stdin.take().expect("stdin is piped");
        let mut stdout = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let ((requests, to_write), (read, answers)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        // A pipe has no timeout, so the blocking calls get a thread of their own.
        thread::spawn(move || -> io::Result<()> {
            for request in to_write {
                // A box that has quit may still have said why.
                let _ = stdin.write_all(&request);
                let mut line = Vec::new();
                stdout.by_ref().take(MAX_ANSWER_BYTES).read_until(b'\n', &mut line)?;
                if line.is_empty() || read.send(String::from_utf8_lossy(&line).into()).is_err() {
                    break;
                }
            }
            Ok(())
        });
        Ok(Self { child, _group: group, timeout, requests, answers })
    }

    pub fn call(&mut self, input: &Input) -> Result<f64, (Fault, String)> {
        let mut request = format!("{}\n", input.len()).into_bytes();
        for &value in input.x.iter().chain(input.y.iter().flatten()) {
            match input.float {
                Float::F64 => request.extend(value.to_le_bytes()),
                _ => request.extend((value as f32).to_le_bytes()),
            }
        }
        // If the thread has ended, the other channel says so.
        let _ = self.requests.send(request);
        match self.answers.recv_timeout(self.timeout) {
            Ok(line) => line.trim().parse().map_err(|_| {
                (Fault::Failed, format!("the box answered with no number: {:?}", line.trim()))
            }),
            Err(mpsc::RecvTimeoutError::Timeout) => {
                Err((Fault::Hung, format!("the box gave no answer within {:?}", self.timeout)))
            }
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                Err((Fault::Failed, format!("the box ended without an answer ({})", self.ending())))
            }
        }
    }

    /// How the process ended. Its output closes a moment before it does.
    fn ending(&mut self) -> String {
        for _ in 0..100 {
            if let Ok(Some(status)) = self.child.try_wait() {
                return status.to_string();
            }
            thread::sleep(Duration::from_millis(10));
        }
        "it closed its output".to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Neither call can fail in a way that leaves anything to do.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
