//! Draws a tree as indented text. The lines under a sum are added from top to bottom.

use super::term_name;
use crate::Kind;
use crate::kernel::Kernel;
use crate::tree::Tree;

const MAX_LINES: usize = 40;
/// A longer run of terms or of lines has its middle left out.
const MAX_RUN: usize = 10;

pub(super) fn draw(kernel: &Kernel, tree: &Tree) -> String {
    let Some(root) = tree.root() else { return String::new() };
    let with_levels = |levels| {
        let mut drawing = Drawing { kernel, tree, lines: Vec::new() };
        drawing.node(root, levels, "", "");
        drawing.lines
    };
    let deeper = (2..MAX_RUN).map(with_levels).take_while(|lines| lines.len() <= MAX_LINES);
    let mut lines = deeper.last().unwrap_or_else(|| with_levels(1));
    if kernel.kind != Kind::Sum {
        lines.push("\nA product in brackets is rounded before it is added.".to_owned());
    }
    lines.join("\n")
}

struct Drawing<'a> {
    kernel: &'a Kernel,
    tree: &'a Tree,
    lines: Vec<String>,
}

impl Drawing<'_> {
    /// The operands of the chain of additions that ends at `node`. A left operand belongs to the
    /// chain if it is much the larger, so that a balanced tree keeps its shape.
    fn chain(&self, mut node: usize) -> Vec<usize> {
        let tree = self.tree;
        let float = |node| tree.join(node).map(|join| join.float);
        let mut chain = Vec::new();
        while let Some([left, right]) = tree.operands(node) {
            chain.push(right);
            let continues =
                2 * tree.size(left) >= 3 * tree.size(right) && float(left) == float(node);
            node = left;
            if !continues {
                break;
            }
        }
        chain.push(node);
        chain.reverse();
        chain
    }

    fn node(&mut self, node: usize, levels: usize, branch: &str, indent: &str) {
        let tree = self.tree;
        let chain = self.chain(node);
        let is_term = |node: &usize| *node < tree.len();
        let wide = tree.join(node).filter(|_| self.kernel.plan.block != self.kernel.plan.acc);
        let float = wide.map_or(String::new(), |join| format!(" in {}", join.float));
        if chain.iter().all(is_term) {
            return self.lines.push(format!("{branch}{}{float}", self.terms(&chain)));
        }
        let sum = format!("{branch}sum of {}{float}", tree.size(node));
        if levels == 0 {
            return self.lines.push(format!(
                "{sum} from x{}, depth {}",
                tree.first(node),
                tree.depth(node)
            ));
        }
        self.lines.push(sum);

        let parts: Vec<_> = chain.chunk_by(|a, b| is_term(a) && is_term(b)).collect();
        let hidden = if parts.len() > MAX_RUN { 3..parts.len() - 2 } else { 0..0 };
        for (index, part) in parts.iter().enumerate() {
            let (branch, bar) =
                if index + 1 == parts.len() { ("└─", "  ") } else { ("├─", "│ ") };
            let branch = format!("{indent}{branch} ");
            if hidden.contains(&index) {
                if index == hidden.start {
                    self.lines.push(format!("{indent}┆  {} more", hidden.len()));
                }
            } else if is_term(&part[0]) {
                // After the first line, each term is added to the running sum on its own.
                let terms = self.terms(part);
                let terms = if index == 0 { terms } else { terms.replace(" + ", ", then ") };
                self.lines.push(branch + &terms);
            } else {
                self.node(part[0], levels - 1, &branch, &format!("{indent}{bar} "));
            }
        }
    }

    fn terms(&self, terms: &[usize]) -> String {
        let name = |&index: &usize| term_name(self.kernel, self.tree, index);
        match terms {
            [first, second, .., last] if terms.len() > MAX_RUN => {
                format!(
                    "{} + {} + … + {} ({} terms)",
                    name(first),
                    name(second),
                    name(last),
                    terms.len()
                )
            }
            _ => terms.iter().map(name).collect::<Vec<_>>().join(" + "),
        }
    }
}
