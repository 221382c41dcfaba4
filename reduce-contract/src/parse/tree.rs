//! Reads a fold that is written out, such as `(0+2)+(1+3)`.

use super::spelling::excerpt;
use crate::Tree;

/// The deepest tree of 256 leaves needs less.
const MAX_NESTING: usize = 256;

/// The tree in `text`, whose leaves are distinct. The rules check them against the lane count.
pub(super) fn parse(text: &str) -> Result<Tree, String> {
    let mut parser = Parser { rest: text, seen: [false; 256], steps: Vec::new() };
    let root = parser.sum(0)?;
    if !parser.rest.trim().is_empty() {
        return Err(parser.expected("`+`"));
    }
    if parser.steps.is_empty() && root != 0 {
        return Err(format!("has a tree of the one index {root}; write each index from 0 once"));
    }
    Ok(Tree::from_steps(&parser.steps))
}

struct Parser<'a> {
    rest: &'a str,
    seen: [bool; 256],
    steps: Vec<(u8, u8)>,
}

impl Parser<'_> {
    /// Reads `operand + operand + ...` and returns the index that holds its value.
    fn sum(&mut self, nesting: usize) -> Result<u8, String> {
        let total = self.operand(nesting)?;
        while self.eat('+') {
            let next = self.operand(nesting)?;
            self.steps.push((total, next));
        }
        Ok(total)
    }

    fn operand(&mut self, nesting: usize) -> Result<u8, String> {
        if !self.eat('(') {
            return self.leaf();
        }
        if nesting == MAX_NESTING {
            return Err(format!(
                "has a tree nested past the limit of {MAX_NESTING}; drop the spare parentheses"
            ));
        }
        let total = self.sum(nesting + 1)?;
        if self.eat(')') { Ok(total) } else { Err(self.expected("`+` or `)`")) }
    }

    fn leaf(&mut self) -> Result<u8, String> {
        let end = self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len());
        let (digits, rest) = self.rest.split_at(end);
        if digits.is_empty() {
            return Err(self.expected("an index or `(`"));
        }
        let index: u8 = digits.parse().map_err(|_| {
            format!("has a tree with the index {}, past the limit of 255", excerpt(digits))
        })?;
        if std::mem::replace(&mut self.seen[usize::from(index)], true) {
            return Err(format!(
                "has a tree that repeats {index}, which would count twice; write each index once"
            ));
        }
        self.rest = rest;
        Ok(index)
    }

    fn eat(&mut self, token: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        let place = match self.rest.trim() {
            "" => "at its end".to_owned(),
            rest => format!("before `{}`", excerpt(rest)),
        };
        format!("has a tree that needs {what} {place}; write it like `\"(0+2)+(1+3)\"`")
    }
}
