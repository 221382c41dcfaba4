//! Races each kernel against its peers, and judges the targets.

mod exact;
mod forms;
mod jobs;
mod layers;
mod libraries;
mod shapes;
mod statistics;
mod targets;

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::peers::Peers;
use crate::race::{Mode, OURS, Times};
use crate::report;
use crate::{build_cost, machine};

/// The times of one job on one input.
struct Outcome {
    job: String,
    case: String,
    times: Times,
}

/// One run of the comparison.
struct Comparison<'a> {
    mode: Mode,
    filters: &'a [String],
    peers: Peers,
    outcomes: RefCell<Vec<Outcome>>,
}

impl Comparison<'_> {
    fn selects(&self, job: &str, case: &str) -> bool {
        let name = format!("{job}/{case}");
        self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
    }

    /// Runs a race, if a filter selects it, and keeps its times.
    fn case(&self, job: &str, case: &str, race: impl FnOnce() -> Result<Times>) -> Result<()> {
        if self.selects(job, case) {
            let times = race().with_context(|| format!("{job}/{case}"))?;
            self.record(job, case, times);
        }
        Ok(())
    }

    fn record(&self, job: &str, case: &str, times: Times) {
        if let (Mode::Time, Some(ours)) = (self.mode, times.of(OURS)) {
            let others = times.0.iter().filter(|(name, _)| name != OURS);
            let ratios =
                others.map(|(name, time)| format!(", {name} {}×", report::figure(time / ours)));
            eprintln!("{job}/{case}: {}{}", report::duration(ours), ratios.collect::<String>());
        }
        self.outcomes.borrow_mut().push(Outcome { job: job.into(), case: case.into(), times });
    }
}

/// Runs the races whose `job/case` contains a filter, or all. Returns Markdown, which has no
/// times with `check`.
pub fn run(filters: &[String], interpreters: &[PathBuf], check: bool) -> Result<String> {
    let mode = if check { Mode::Check } else { Mode::Time };
    let peers = Peers::find(interpreters)?;
    let comparison = Comparison { mode, filters, peers, outcomes: RefCell::default() };
    shapes::run(&comparison)?;
    forms::run(&comparison)?;
    libraries::run(&comparison)?;
    jobs::run(&comparison)?;
    exact::run(&comparison)?;
    layers::run(&comparison)?;
    statistics::run(&comparison)?;
    if !check && comparison.selects(targets::BUILD, "") {
        let cost = build_cost::measure()?;
        comparison.record(targets::BUILD, "release", cost.release.times());
        for (function, times) in cost.debug_runs {
            comparison.record(targets::DEBUG_RUN, &function, times);
        }
    }

    let outcomes = comparison.outcomes.take();
    ensure!(!outcomes.is_empty(), "no benchmark's name contains any of {filters:?}");
    let mut parts = vec![comparison.peers.describe()?];
    if check {
        let answers: usize = outcomes.iter().map(|outcome| outcome.times.0.len()).sum();
        parts.push(format!("{answers} answers in {} races are right.", outcomes.len()));
    } else {
        parts.extend([libraries::table(&outcomes), machine::describe(), targets::table(&outcomes)]);
    }
    Ok(parts.join("\n\n"))
}
