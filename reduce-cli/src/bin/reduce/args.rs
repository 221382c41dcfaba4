//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use reduce_cli::{Contract, Distribution, Float, Kind};

use crate::read::Layout;

/// See the order of a floating-point reduction, compare two, or recover one from a black box.
///
/// A CONTRACT is the text inside #[reduction(...)], the whole attribute, the name of a preset, or
/// `exact`. The exit status is 1 if `compare` finds a difference or `infer` declines, and 2 on an
/// error.
#[derive(Parser)]
#[command(name = "reduce", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the answer, or the error, as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Describe and draw the order of a contract
    Explain(Explain),
    /// Tell whether two contracts have the same bits, and how far apart they are if not
    Compare(Compare),
    /// Reduce the numbers in a .npy or text file
    Eval(Eval),
    /// Recover the contract of a Python expression or of a program
    Infer(Infer),
}

#[derive(Args)]
pub struct Reduction {
    /// What to reduce [default: sum, or dot if there is a second array]
    #[arg(long, value_name = "KIND")]
    of: Option<Kind>,
    /// The type of the elements: f32, f64, f16 or bf16 [default: f32, or that of a .npy file]
    #[arg(long = "type", value_name = "TYPE", value_parser = float)]
    pub float: Option<Float>,
}

impl Reduction {
    pub fn kind(&self, has_y: bool) -> Kind {
        self.of.unwrap_or(if has_y { Kind::Dot } else { Kind::Sum })
    }

    pub fn float(&self) -> Float {
        self.float.unwrap_or(Float::F32)
    }
}

#[derive(Args)]
pub struct Explain {
    /// Keys such as 'lanes = 8, fold = "pairwise"', or a preset such as numpy-2.3
    pub contract: String,
    /// The number of elements, up to 16777216 [default: 20, or the number of values]
    #[arg(long, value_name = "N")]
    pub len: Option<usize>,
    /// Show each rounding on these elements, up to 1024 of them
    #[arg(long, value_name = "X,X,...", allow_hyphen_values = true)]
    pub values: Option<String>,
    /// The second factors of a dot product
    #[arg(long, value_name = "Y,Y,...", allow_hyphen_values = true, requires = "values")]
    pub weights: Option<String>,
    /// Print the tree as SVG, for up to 1024 elements
    #[arg(long, conflicts_with = "json")]
    pub svg: bool,
    #[command(flatten)]
    pub reduction: Reduction,
}

#[derive(Args)]
pub struct Compare {
    /// The first contract
    pub a: String,
    /// The second contract
    pub b: String,
    /// The number of elements, up to 16777216 [default: 1000, or the number of weights]
    #[arg(long, value_name = "N")]
    pub len: Option<usize>,
    /// Fixed second factors of a dot product, such as the taps of a filter
    #[arg(long, value_name = "Y,Y,...", allow_hyphen_values = true)]
    pub weights: Option<String>,
    /// Where elements come from: normal, uniform:LOW,HIGH or wide:EXPONENT
    #[arg(long, default_value = "normal")]
    pub distribution: Distribution,
    /// The number of random inputs [default: up to 100000, fewer for long ones]
    #[arg(long, value_name = "N")]
    pub trials: Option<usize>,
    /// The seed of the random inputs
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub reduction: Reduction,
}

#[derive(Args)]
pub struct Eval {
    /// Keys such as 'lanes = 8, fold = "pairwise"', or a preset such as numpy-2.3
    pub contract: String,
    /// A .npy or text file of up to 256 MiB, or - for standard input. With `--of dot`, it may hold
    /// x and y as two columns
    pub file: PathBuf,
    /// The second factors of a dot product
    pub y_file: Option<PathBuf>,
    #[command(flatten)]
    pub reduction: Reduction,
    #[command(flatten)]
    pub layout: Layout,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("box").required(true))]
pub struct Infer {
    /// An expression over the NumPy array x, and y for a dot product. Its modules are imported
    #[arg(long, value_name = "EXPR", group = "box")]
    pub python: Option<String>,
    /// A program and its arguments. It reads a line with n and then n little-endian floats, prints
    /// its result on a line, and repeats
    #[arg(long, group = "box")]
    pub command: Option<String>,
    /// Send the program n floats of y after those of x
    #[arg(long, conflicts_with = "python")]
    pub dot: bool,
    /// The type of the elements: f32 or f64
    #[arg(long = "type", value_name = "TYPE", value_parser = float, default_value = "f32")]
    pub float: Float,
    /// The longest input, up to 16777216 [default: 1048576]
    #[arg(long, value_name = "N")]
    pub max_len: Option<usize>,
    /// How long to wait for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    pub timeout: u64,
    /// The seed of the random inputs
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

fn float(text: &str) -> Result<Float, &'static str> {
    let floats = [Float::F32, Float::F64, Float::F16, Float::Bf16];
    floats
        .into_iter()
        .find(|float| float.to_string() == text)
        .ok_or("expected f32, f64, f16 or bf16")
}

/// Reads the text inside an attribute, a whole attribute, the name of a preset, or `exact`.
pub fn contract(text: &str) -> Result<Contract, reduce_contract::ParseError> {
    let text = text.trim();
    let attribute = text.strip_prefix("#[").and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    let (path, arguments) = attribute.split_at(attribute.find('(').unwrap_or(attribute.len()));
    if path.trim().rsplit("::").next() == Some("reduction") {
        let arguments = arguments.trim_end();
        let inner = arguments.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
        let is_option = |entry: &str| {
            entry
                .split_once('=')
                .is_some_and(|(key, _)| reduce_contract::OPTIONS.contains(&key.trim()))
        };
        let entries = inner.unwrap_or(arguments).split(',').filter(|entry| !is_option(entry));
        return entries.collect::<Vec<_>>().join(",").parse();
    }
    if text.is_empty() || text.contains('=') {
        return text.parse();
    }
    let name = text.trim_matches('"');
    let key = if name == "exact" { "summation" } else { "preset" };
    format!("{key} = \"{name}\"").parse()
}
