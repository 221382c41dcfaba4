//! From text to a checked contract.

mod spelling;
mod tree;

use std::str::FromStr;

use self::spelling::{among_releases, excerpt, nearest};
use crate::value::Word;
use crate::{Conflict, Contract, Fold, Keys, ParseError, Tail, rules};

/// Options of the attribute that are no part of the contract.
pub const OPTIONS: [&str; 3] = ["companion", "crate", "route"];
const MAX_PAIRS: usize = 64;
const MAX_VALUE_BYTES: usize = 4096;

impl Contract {
    /// Reads keys with their values, each value as Rust source text, and reports every error and
    /// conflict that depends on no reduction.
    #[doc(hidden)]
    pub fn from_pairs(pairs: &[(&str, &str)]) -> Result<Self, Vec<Conflict>> {
        if pairs.len() > MAX_PAIRS {
            let message =
                format!("a contract has at most {MAX_PAIRS} entries; state each key once");
            return Err(vec![Conflict::new(&[], message)]);
        }
        let mut keys = Keys::NONE;
        let mut conflicts = Vec::new();
        let mut unread = Vec::new();
        for (index, &(key, text)) in pairs.iter().enumerate() {
            let earlier = pairs[..index].iter().filter(|(other, _)| *other == key).count();
            if earlier == 1 && Keys::NAMES.contains(&key) {
                let message = format!("`{key}` is stated more than once; keep one");
                conflicts.push(Conflict::new(&[key], message));
            }
            if earlier > 0 {
                continue;
            }
            let message = match keys.set(key, text.trim()) {
                Some(Ok(())) => continue,
                Some(Err(reason)) => {
                    unread.push(key);
                    format!("`{key}` {reason}")
                }
                None if OPTIONS.contains(&key) => {
                    format!("`{key}` is an option of the attribute, not of a contract; remove it")
                }
                None => {
                    let meant = nearest(key, Keys::NAMES.iter().copied().chain(OPTIONS));
                    unread.push(meant);
                    format!("unknown key `{}`; the nearest is `{meant}`", excerpt(key))
                }
            };
            conflicts.push(Conflict::new(&[key], message));
        }
        conflicts.extend(rules::check(&keys, &unread));
        if conflicts.is_empty() { Ok(Self { keys }) } else { Err(conflicts) }
    }
}

impl FromStr for Contract {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let mut in_string = false;
        let entries = text.split(|c| {
            in_string ^= c == '"';
            c == ',' && !in_string
        });
        let mut entries: Vec<_> = entries.take(MAX_PAIRS + 2).map(str::trim).collect();
        entries.pop_if(|last| last.is_empty());
        let pairs = entries.iter().map(|entry| match entry.split_once('=') {
            Some((key, value)) => Ok((key.trim(), value)),
            None if Keys::NAMES.contains(entry) => Ok((*entry, "")),
            None => {
                let message = format!("expected `key = value`, found `{}`", excerpt(entry));
                Err(vec![Conflict::new(&[], message)])
            }
        });
        let pairs = pairs.collect::<Result<Vec<_>, _>>().map_err(ParseError)?;
        Self::from_pairs(&pairs).map_err(ParseError)
    }
}

/// A value that can be read from Rust source text. An error continues a sentence whose subject is
/// the key.
pub(crate) trait Parse: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

impl<W: Word> Parse for W {
    fn parse(text: &str) -> Result<Self, String> {
        // A token stream may print a space after the sign of `-0.0`.
        let text = text.replacen("- ", "-", 1);
        pick(&text, W::SPELLINGS, "")
    }
}

impl Parse for bool {
    fn parse(text: &str) -> Result<Self, String> {
        pick(text, &[("false", false), ("true", true)], "")
    }
}

impl Parse for u64 {
    fn parse(text: &str) -> Result<Self, String> {
        let digits = text.replace('_', "");
        if !text.starts_with(|c: char| c.is_ascii_digit())
            || !digits.bytes().all(|byte| byte.is_ascii_digit())
        {
            return Err(format!("takes a count in decimal digits, such as `8`{}", found(text)));
        }
        digits.parse().map_err(|_| format!("takes a count below 2^64{}", found(text)))
    }
}

impl Parse for usize {
    fn parse(text: &str) -> Result<Self, String> {
        // A count that does not fit is past every limit, and the rules say so.
        Ok(u64::parse(text)?.try_into().unwrap_or(usize::MAX))
    }
}

impl Parse for f64 {
    fn parse(text: &str) -> Result<Self, String> {
        match text.replace('_', "").parse() {
            Ok(number @ 0.0..=f64::MAX) if text.starts_with(|c: char| c.is_ascii_digit()) => {
                Ok(number)
            }
            _ => Err(format!("takes a finite number with no sign, such as `1e-6`{}", found(text))),
        }
    }
}

impl Parse for Fold {
    fn parse(text: &str) -> Result<Self, String> {
        let is_tree =
            |inner: &&str| inner.trim_start().starts_with(|c: char| c == '(' || c.is_ascii_digit());
        if let Some(inner) = between("\"", text, "\"").filter(is_tree) {
            if inner.len() > MAX_VALUE_BYTES {
                return Err(format!(
                    "has a tree longer than the limit of {MAX_VALUE_BYTES} bytes; write each \
                     index once"
                ));
            }
            return tree::parse(inner).map(Self::Tree);
        }
        let words = [
            ("\"left\"", Self::Left),
            ("\"pairwise\"", Self::Pairwise),
            ("\"halves\"", Self::Halves),
        ];
        pick(text, &words, ", or a tree such as `\"(0+2)+(1+3)\"`")
    }
}

impl Parse for Tail {
    fn parse(text: &str) -> Result<Self, String> {
        if let Some(Ok(group)) = between("\"fma(", text, ")\"").map(usize::parse) {
            return Ok(Self::FmaAfterGroups(group));
        }
        let words =
            [("\"serial\"", Self::Serial), ("\"fma\"", Self::Fma), ("\"lanes\"", Self::Lanes)];
        pick(text, &words, ", or a group size as in `\"fma(4)\"`")
    }
}

/// The word spelled `text`. `more` names the forms that the key takes besides `words`.
fn pick<T: Copy>(text: &str, words: &[(&str, T)], more: &str) -> Result<T, String> {
    if let Some(&(_, word)) = words.iter().find(|(spelling, _)| *spelling == text) {
        return Ok(word);
    }
    let spellings = || words.iter().map(|&(spelling, _)| spelling);
    if let Some(message) = among_releases(text, spellings()) {
        return Err(message);
    }
    let meant = nearest(text, spellings());
    let all = spellings().collect::<Vec<_>>().join("`, `");
    if text.is_empty() {
        return Err(format!("has no value; write one of `{all}`{more}"));
    }
    Err(format!("has no value `{}`; the nearest is `{meant}`, of `{all}`{more}", excerpt(text)))
}

fn between<'a>(prefix: &str, text: &'a str, suffix: &str) -> Option<&'a str> {
    text.strip_prefix(prefix)?.strip_suffix(suffix)
}

fn found(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(", not `{}`", excerpt(text)) }
}
