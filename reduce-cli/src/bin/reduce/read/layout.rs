//! The options that settle what a text file leaves open.

use clap::{Args, ValueEnum};

/// How to read a text file.
#[derive(Args)]
#[command(next_help_heading = "Text files")]
pub struct Layout {
    /// Read only this column, by its name or its number from 1. It may be repeated
    #[arg(long = "column", value_name = "COLUMN")]
    pub columns: Vec<String>,
    /// The first row holds names
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The first row holds data
    #[arg(long)]
    pub no_header: bool,
    /// What stands between cells [default: what splits the rows]
    #[arg(long)]
    pub separator: Option<Separator>,
    /// What a comma means, where the file leaves that open
    #[arg(long)]
    pub comma: Option<Comma>,
    /// What a # means, where the file leaves that open
    #[arg(long)]
    pub hash: Option<Hash>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Separator {
    #[value(alias = ",")]
    Comma,
    #[value(alias = ";")]
    Semicolon,
    Tab,
    /// Any run of spaces and tabs
    Space,
}

impl Separator {
    pub fn mark(self) -> char {
        match self {
            Self::Comma => ',',
            Self::Semicolon => ';',
            Self::Tab => '\t',
            Self::Space => ' ',
        }
    }

    pub fn option(self) -> String {
        let value = self.to_possible_value().expect("no value is skipped");
        format!("`--separator {}`", value.get_name())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Comma {
    /// 1,5 is two numbers
    Separator,
    /// 1,5 is one and a half
    Decimal,
    /// 1,500 is fifteen hundred
    Thousands,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Hash {
    /// Outside quotes, it begins a comment
    Comment,
    /// It is part of a cell, as in #12
    Data,
}
