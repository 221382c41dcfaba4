//! Writes random text from the rules of `grammar.txt`, whose head describes the notation.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

type Text = &'static str;

/// The ways to write each rule, with their weights.
pub struct Grammar(BTreeMap<Text, Vec<(u32, Text)>>);

impl Grammar {
    pub fn new() -> Self {
        let (mut rules, mut name) = (BTreeMap::<_, Vec<_>>::new(), "");
        let is_rule = |line: &Text| !line.is_empty() && !line.starts_with('#');
        for line in include_str!("grammar.txt").lines().filter(is_rule) {
            let Some(way) = line.strip_prefix("    ") else {
                name = line;
                assert!(rules.insert(name, Vec::new()).is_none(), "two rules are named `{name}`");
                continue;
            };
            let weighted =
                way.split_once("* ").and_then(|(weight, text)| Some((weight.parse().ok()?, text)));
            rules.entry(name).or_default().push(weighted.unwrap_or((1, way)));
        }
        Self(rules)
    }

    /// The items of a module, on one line: a type `Element` and a function `f`.
    pub fn module(&self, seed: u64) -> String {
        Writer { grammar: self, rng: ChaCha8Rng::seed_from_u64(seed), replaced: Vec::new() }
            .rule("module")
    }
}

struct Writer<'a> {
    grammar: &'a Grammar,
    rng: ChaCha8Rng,
    /// The rules that are replaced here, innermost last.
    replaced: Vec<(Text, Text)>,
}

impl Writer<'_> {
    fn rule(&mut self, name: Text) -> String {
        let text = match self.replaced.iter().rfind(|(own, _)| *own == name) {
            Some(&(_, text)) => text,
            None => {
                let ways = self.grammar.0.get(name).unwrap_or_else(|| panic!("no rule `{name}`"));
                ways.choose_weighted(&mut self.rng, |way| way.0).map_or("", |way| way.1)
            }
        };
        let written = self.text(text);
        if name == "body" { self.declarations(&written) + &written } else { written }
    }

    fn text(&mut self, mut text: Text) -> String {
        let mut written = String::new();
        while let Some((before, rest)) = text.split_once('@') {
            let (name, rest) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
            let replacements;
            (replacements, text) =
                rest.strip_prefix('{').and_then(|rest| rest.split_once('}')).unwrap_or(("", rest));
            let outer = self.replaced.len();
            self.replaced.extend(replacements.split("; ").filter_map(|pair| pair.split_once('=')));
            written =
                written + before + &if name.is_empty() { "@".into() } else { self.rule(name) };
            self.replaced.truncate(outer);
        }
        written + text
    }

    /// Declares only what `body` names, as an idle call could keep it off the faster routes.
    fn declarations(&mut self, body: &str) -> String {
        let is_named = |rule: &&Text| rule.strip_prefix("let_").is_some_and(|v| names(body, v));
        self.grammar.0.keys().filter(is_named).map(|rule| self.rule(rule) + " ").collect()
    }
}

/// Whether `code` has the word `name`.
pub fn names(code: &str, name: &str) -> bool {
    code.split(is_separator).any(|word| word == name)
}

fn is_separator(c: char) -> bool {
    !c.is_alphanumeric() && c != '_'
}
