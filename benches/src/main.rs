//! The command line of the benchmarks.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use reduce_benches::{accuracy, build_cost, compare, roofline};

/// Measures the kernels, and prints Markdown for the docs.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Also replace the tables and the chart in docs/
    #[arg(long, global = true)]
    write: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Race each kernel against its peers, and judge the targets
    Compare {
        /// Run only the races whose name, such as "f32 dot/768", contains one of these
        filters: Vec<String>,
        /// An interpreter with NumPy, or with PyTorch too; give one for each release
        #[arg(long, value_name = "PATH")]
        python: Vec<PathBuf>,
        /// Only check the answers, on short inputs
        #[arg(long)]
        check: bool,
    },
    /// Measure the read rate of each cache level, and the kernels' share of it
    Roofline,
    /// Measure the error and the speed of five ways to sum
    Accuracy,
    /// Measure build time, code size and debug run time
    BuildCost,
}

fn main() -> Result<()> {
    let Arguments { command, write } = Arguments::parse();
    let report = match command {
        Command::Compare { filters, python, check } => {
            ensure!(!write, "`compare` has no table in the docs to replace");
            println!("{}", compare::run(&filters, &python, check)?);
            return Ok(());
        }
        Command::Roofline => roofline::run()?,
        Command::Accuracy => accuracy::run()?,
        Command::BuildCost => build_cost::run()?,
    };
    report.print();
    if write { report.write() } else { Ok(()) }
}
