//! What the attribute costs a crate: the package `build-cost`, built with and without it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::expect::Expect;
use crate::machine::{self, output};
use crate::race::{OURS, Times};
use crate::report::{self, Report, Section, duration, figure};

const PACKAGE: &str = "build-cost";
const PLAIN: &str = "plain body";
const BUILDS: usize = 2;
const RUNS: usize = 3;

/// The program, built one way.
struct Build {
    seconds: f64,
    code_bytes: usize,
    program: PathBuf,
}

/// The program in one profile, with the attribute and without.
pub(crate) struct Profile {
    annotated: Build,
    plain: Build,
}

pub(crate) struct Cost {
    debug: Profile,
    pub release: Profile,
    /// For each function, the time of a call in the debug profile.
    pub debug_runs: Vec<(String, Times)>,
}

impl Profile {
    fn build(profile: &str, folder: &str) -> Result<Self> {
        let target = report::scratch()?;
        let cargo = |verb| {
            let mut command = Command::new(env!("CARGO"));
            command.args([verb, "--quiet", "--package", PACKAGE, "--profile", profile]);
            command.current_dir(report::package()).env("CARGO_TARGET_DIR", &target);
            command.env_remove("CARGO_BUILD_JOBS");
            command
        };
        let build = |features: &str| -> Result<Build> {
            // The first build is not timed, as it may include the dependencies.
            output(cargo("build").args(["--features", features]))?;
            let mut seconds = f64::INFINITY;
            for _ in 0..BUILDS {
                output(&mut cargo("clean"))?;
                let start = Instant::now();
                output(cargo("build").args(["--features", features]))?;
                seconds = seconds.min(start.elapsed().as_secs_f64());
            }
            let program = target.join(format!("{folder}-program-{features}"));
            std::fs::copy(target.join(folder).join(PACKAGE), &program)?;
            let sections = output(Command::new("size").arg("-A").arg(&program))?;
            let text = sections.split_whitespace().skip_while(|&word| word != ".text").nth(1);
            Ok(Build { seconds, code_bytes: text.context("no code section")?.parse()?, program })
        };
        Ok(Self { annotated: build("annotated")?, plain: build("")? })
    }

    pub fn times(&self) -> Times {
        Times(vec![(OURS.into(), self.annotated.seconds), (PLAIN.into(), self.plain.seconds)])
    }

    /// Runs the two programs in turn. Each prints a name, an answer and a time per function.
    fn run(&self) -> Result<Vec<(String, Times)>> {
        let lines = |build: &Build| -> Result<Vec<(String, f64, f64)>> {
            let text = output(&mut Command::new(&build.program))?;
            let words: Vec<_> = text.split_whitespace().collect();
            let parse = |[name, answer, time]: &[&str; 3]| {
                Ok((name.to_string(), answer.parse()?, time.parse()?))
            };
            words.as_chunks().0.iter().map(parse).collect()
        };
        let mut best: Vec<(String, [f64; 2])> = Vec::new();
        for _ in 0..RUNS {
            let pairs = lines(&self.annotated)?.into_iter().zip(lines(&self.plain)?);
            for (index, ((name, answer, ours), (_, expected, plain))) in pairs.enumerate() {
                let near = Expect::near(expected, 1e-4 * expected.abs());
                near.check(&[answer]).with_context(|| format!("wrong answer from {name}"))?;
                match best.get_mut(index) {
                    Some((_, times)) => *times = [times[0].min(ours), times[1].min(plain)],
                    None => best.push((name, [ours, plain])),
                }
            }
        }
        let times =
            |[ours, plain]: [f64; 2]| Times(vec![(OURS.into(), ours), (PLAIN.into(), plain)]);
        Ok(best.into_iter().map(|(name, pair)| (name, times(pair))).collect())
    }

    fn rows(&self, name: &str, functions: usize) -> [Vec<String>; 2] {
        let row = |what: &str, of: fn(&Build) -> f64, show: fn(f64) -> String| {
            let (plain, annotated) = (of(&self.plain), of(&self.annotated));
            let each = (annotated - plain) / functions as f64;
            vec![format!("{name} {what}"), show(plain), show(annotated), show(each)]
        };
        let kibibytes = |bytes: f64| format!("{} KiB", figure(bytes / 1024.0));
        [
            row("build time", |build| build.seconds, duration),
            row("code size", |build| build.code_bytes as f64, kibibytes),
        ]
    }
}

pub(crate) fn measure() -> Result<Cost> {
    let (debug, release) = (Profile::build("dev", "debug")?, Profile::build("release", "release")?);
    let debug_runs = debug.run()?;
    Ok(Cost { debug, release, debug_runs })
}

/// Measures build time, code size and debug run time.
pub fn run() -> Result<Report> {
    let Cost { debug, release, debug_runs } = measure()?;
    let functions = debug_runs.len();
    let builds = report::table(
        &["", "Plain", "Annotated", "More per function"],
        1,
        debug.rows("Debug", functions).into_iter().chain(release.rows("Release", functions)),
    );
    let ratio =
        |(name, times): &(String, Times)| Some((times.of(OURS)? / times.of(PLAIN)?, name.clone()));
    let mut ratios: Vec<_> = debug_runs.iter().filter_map(ratio).collect();
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [least, median, most] = [0, functions / 2, functions - 1].map(|at| &ratios[at]);
    let runs = format!(
        "In a debug build, a call on 4096 elements takes from {} times as long as the plain body (`{}`) to {} (`{}`). \
         The median is {}.",
        figure(least.0),
        least.1,
        figure(most.0),
        most.1,
        figure(median.0),
    );
    let text = format!("{builds}\n\n{runs}\n\n{}", machine::describe());
    Ok(Report {
        page: "speed.md",
        sections: vec![Section { name: "build-cost", text }],
        chart: None,
    })
}
