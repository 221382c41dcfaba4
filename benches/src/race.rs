//! Candidates take turns in short bursts, so that they meet the same noise. The minimum is kept.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::expect::Expect;

/// The name of the generated kernel in every race.
pub const OURS: &str = "ours";

const BURST: Duration = Duration::from_micros(400);
/// Bursts in one turn. The first may run at the clock rate that the previous candidate left.
const BURSTS: u32 = 3;
/// From this many seconds a call is taken to be bound by memory, and gets a longer race.
const LONG_CALL: f64 = 2e-3;

/// Whether races are timed, or end once the answers are checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Time,
    Check,
}

impl Mode {
    /// The length to run in place of `len`.
    pub fn len(self, len: usize) -> usize {
        match self {
            Self::Time => len,
            Self::Check => len.min(150_001),
        }
    }
}

/// Makes this many calls and returns the time that they took.
type Burst<'a> = Box<dyn FnMut(u32) -> Result<Duration> + 'a>;

struct Candidate<'a> {
    name: String,
    burst: Burst<'a>,
    calls: u32,
    best: f64,
}

/// Candidates for one job on one input.
#[derive(Default)]
pub struct Race<'a>(Vec<Candidate<'a>>);

impl<'a> Race<'a> {
    /// Checks and enters `call(input)`. Returns its answer, for candidates that claim its bits.
    pub fn add<I: Copy + 'a, R: Into<f64>>(
        &mut self,
        name: &str,
        expect: &Expect,
        input: I,
        call: impl Fn(I) -> R + 'a,
    ) -> Result<Expect> {
        let answer = call(input).into();
        self.add_burst(name, expect, vec![answer], move |calls| {
            Ok(time(calls, || _ = black_box(call(black_box(input)))))
        })
    }

    /// As [`Race::add`], for a call that writes `results` values.
    pub fn add_batch(
        &mut self,
        name: &str,
        expect: &Expect,
        results: usize,
        call: impl Fn(&mut [f32]) + 'a,
    ) -> Result<Expect> {
        let mut out = vec![f32::NAN; results];
        call(&mut out);
        let answers = out.iter().copied().map(f64::from).collect();
        self.add_burst(name, expect, answers, move |calls| {
            Ok(time(calls, || call(black_box(&mut out))))
        })
    }

    /// As [`Race::add`], for a candidate that times itself.
    pub fn add_burst(
        &mut self,
        name: &str,
        expect: &Expect,
        answers: Vec<f64>,
        burst: impl FnMut(u32) -> Result<Duration> + 'a,
    ) -> Result<Expect> {
        expect.check(&answers).with_context(|| format!("wrong answer from {name}"))?;
        let (name, burst) = (name.to_owned(), Box::new(burst));
        self.0.push(Candidate { name, burst, calls: 1, best: f64::INFINITY });
        Ok(Expect::bits(answers))
    }

    pub fn run(mut self, mode: Mode) -> Result<Times> {
        let start = Instant::now();
        for round in 0.. {
            let lead = self.0.iter().map(|candidate| candidate.best).fold(f64::INFINITY, f64::min);
            let (rounds, seconds) = match mode {
                Mode::Check => (1, 0.0),
                Mode::Time if lead < LONG_CALL => (5, 0.3),
                Mode::Time => (4, 1.2),
            };
            if round >= rounds && start.elapsed().as_secs_f64() >= seconds {
                break;
            }
            for candidate in &mut self.0 {
                // A slow call that is far behind would use up the time of the close ones.
                let behind = candidate.best > (50.0 * LONG_CALL).max(2.0 * lead);
                if round < 2 || !behind || candidate.name.starts_with(OURS) {
                    candidate.take_turn()?;
                }
            }
        }
        Ok(Times(self.0.into_iter().map(|candidate| (candidate.name, candidate.best)).collect()))
    }
}

impl Candidate<'_> {
    fn take_turn(&mut self) -> Result<()> {
        for _ in 0..BURSTS {
            let elapsed = (self.burst)(self.calls)?;
            self.best = self.best.min(elapsed.as_secs_f64() / f64::from(self.calls));
            self.calls = (BURST.as_secs_f64() / self.best).clamp(1.0, 1e6) as u32;
            if self.best > LONG_CALL {
                break;
            }
        }
        Ok(())
    }
}

/// The time that so many calls take.
pub fn time(calls: u32, mut call: impl FnMut()) -> Duration {
    let start = Instant::now();
    for _ in 0..calls {
        call();
    }
    start.elapsed()
}

/// Seconds per call of each candidate, in the order of entry.
#[derive(Clone, Default)]
pub struct Times(pub Vec<(String, f64)>);

impl Times {
    pub fn of(&self, name: &str) -> Option<f64> {
        self.fastest(|candidate| candidate == name).map(|(_, seconds)| seconds)
    }

    /// The fastest of the candidates that `admit` accepts.
    pub fn fastest(&self, admit: impl Fn(&str) -> bool) -> Option<(&str, f64)> {
        let admitted = self.0.iter().filter(|(name, _)| admit(name));
        admitted.map(|(name, seconds)| (&**name, *seconds)).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
