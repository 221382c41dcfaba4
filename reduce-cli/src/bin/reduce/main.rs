//! The `reduce` command.

mod args;
mod progress;
mod read;

use std::env;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::{self, ExitCode};
use std::time::Duration;

use clap::Parser;
use reduce_cli::{BlackBox, CompareOptions, Error, InferOptions, Input, Kind};
use serde::Serialize;
use serde_json::json;

use self::args::{Cli, Command};
use self::progress::{Progress, tell};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a command prints, in both forms, and whether its answer is yes.
struct Report {
    text: String,
    json: serde_json::Value,
    success: bool,
}

impl Report {
    fn new(answer: &(impl Display + Serialize), success: bool) -> Self {
        Self { text: answer.to_string(), json: json!(answer), success }
    }
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && env::args_os().any(|word| word == "--json") => {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next();
            return answer(&json!({ "error": cause }).to_string(), 2);
        }
        Err(error) => error.exit(),
    };
    let report = match cli.command {
        Command::Explain(args) => explain(&args),
        Command::Compare(args) => compare(&args),
        Command::Eval(args) => eval(&args),
        Command::Infer(args) => infer(&args),
    };
    let (output, status) = match report {
        Ok(Report { json, success, .. }) if cli.json => (json.to_string(), u8::from(!success)),
        Ok(Report { text, success, .. }) => (text, u8::from(!success)),
        Err(error) => {
            let declined =
                error.downcast_ref().filter(|error| matches!(error, Error::Declined { .. }));
            let status = if declined.is_some() { 1 } else { 2 };
            if !cli.json {
                tell(format_args!("error: {error}\n"));
                return ExitCode::from(status);
            }
            let json = declined.map_or_else(|| json!({ "error": error.to_string() }), |e| json!(e));
            (json.to_string(), status)
        }
    };
    answer(&output, status)
}

fn answer(output: &str, status: u8) -> ExitCode {
    match writeln!(io::stdout(), "{}", output.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            tell(format_args!("error: cannot write the answer: {error}\n"));
            ExitCode::from(2)
        }
        _ => ExitCode::from(status),
    }
}

fn explain(args: &args::Explain) -> Result<Report> {
    let contract = args::contract(&args.contract)?;
    let (kind, float) = (args.reduction.kind(args.weights.is_some()), args.reduction.float());
    let explanation = match read::list("--values", args.values.as_deref(), float)? {
        None => reduce_cli::explain(&contract, kind, float, args.len.unwrap_or(20))?,
        Some(x) if args.len.is_some_and(|len| len != x.len()) => {
            return Err(format!("--len differs from the number of --values, {}", x.len()).into());
        }
        Some(x) => {
            let y = read::list("--weights", args.weights.as_deref(), float)?;
            reduce_cli::explain_values(&contract, kind, &Input { float, x, y })?
        }
    };
    Ok(if args.svg {
        Report::new(&explanation.svg()?, true)
    } else {
        Report::new(&explanation, true)
    })
}

fn compare(args: &args::Compare) -> Result<Report> {
    let a = args::contract(&args.a).map_err(|error| format!("in contract A: {error}"))?;
    let b = args::contract(&args.b).map_err(|error| format!("in contract B: {error}"))?;
    let (kind, float) = (args.reduction.kind(args.weights.is_some()), args.reduction.float());
    let weights = read::list("--weights", args.weights.as_deref(), float)?;
    let len = args.len.or(weights.as_ref().map(Vec::len)).unwrap_or(1000);

    let progress = Progress::new();
    let show = |line: &str| progress.show(line);
    let mut options = CompareOptions::new(kind, float, len).distribution(args.distribution);
    if let Some(weights) = &weights {
        options = options.weights(weights);
    }
    if let Some(trials) = args.trials {
        options = options.trials(trials);
    }
    let comparison = reduce_cli::compare(&a, &b, &options.seed(args.seed).progress(&show))?;
    Ok(Report::new(&comparison, comparison.difference.is_none()))
}

fn eval(args: &args::Eval) -> Result<Report> {
    let contract = args::contract(&args.contract)?;
    let kind = args.reduction.kind(args.y_file.is_some());
    if args.file == Path::new(read::STDIN) && args.y_file.as_ref() == Some(&args.file) {
        return Err("standard input can be only one of the two files".into());
    }
    let is_numpy = contract.keys().preset.is_some_and(|preset| preset.name().starts_with("numpy"));
    let mut notes = Vec::new();
    let mut read = |path| -> Result<_> {
        let table = read::file(path, args.reduction.float, &args.layout)?;
        let numpy_order = table.numpy_order.filter(|_| is_numpy);
        for note in table.notes.iter().map(String::as_str).chain(numpy_order) {
            let note = read::about(path, note);
            tell(format_args!("note: {note}\n"));
            notes.push(note);
        }
        Ok(table)
    };
    let table = read(&args.file)?;
    let (float, columns) = (table.float, table.columns);
    let input = match &args.y_file {
        Some(path) => {
            let y = read(path)?;
            if y.float != float {
                return Err(
                    format!("x is {float} and y is {}; choose one with --type", y.float).into()
                );
            }
            Input { float, x: table.values, y: Some(y.values) }
        }
        None if kind == Kind::Dot && columns == 2 => {
            let (x, y) = table.values.chunks_exact(2).map(|row| (row[0], row[1])).unzip();
            Input { float, x, y: Some(y) }
        }
        None if kind == Kind::Dot => {
            return Err("a dot product needs two files, or one file of two columns".into());
        }
        None => Input { float, x: table.values, y: None },
    };
    let (result, len) = (reduce_cli::evaluate(&contract, kind, &input)?, input.x.len());
    let is_table = 1 < columns && columns < len && kind != Kind::Dot;
    let shape = if is_table { format!(" in rows of {columns}") } else { String::new() };
    Ok(Report {
        text: format!("{kind} of {len} {float} elements{shape}: {result}"),
        json: json!({ "kind": kind, "len": len, "result": result, "notes": notes }),
        success: true,
    })
}

fn infer(args: &args::Infer) -> Result<Report> {
    let timeout = Duration::from_secs(args.timeout);
    let black_box = if let Some(expression) = &args.python {
        BlackBox::python(expression, args.float, timeout)?
    } else {
        let words = args.command.as_deref().and_then(shlex::split).unwrap_or_default();
        let (program, arguments) =
            words.split_first().ok_or("--command is empty, or has a quote that is not closed")?;
        let mut command = process::Command::new(program);
        command.args(arguments);
        BlackBox::command(command, args.float, args.dot, timeout)?
    };
    let progress = Progress::new();
    let show = |line: &str| progress.show(line);
    let mut options = InferOptions::new().seed(args.seed).progress(&show);
    if let Some(max_len) = args.max_len {
        options = options.max_len(max_len);
    }
    Ok(Report::new(&reduce_cli::infer(black_box, &options)?, true))
}
