//! Draws a tree as SVG, with the terms down the left and the result on the right.

use super::term_name;
use crate::kernel::Kernel;
use crate::tree::Tree;

const ROW: usize = 18;
const COLUMN: usize = 24;
const LABELS: usize = 110;

pub(super) fn draw(kernel: &Kernel, tree: &Tree) -> String {
    let root = tree.root().unwrap_or(0);
    let mut points = vec![(0, 0); tree.len()];
    let mut shapes = Vec::new();
    for (row, index) in tree.elements(root).into_iter().enumerate() {
        points[index] = (LABELS, (row + 1) * ROW);
        let (x, y, name) = (LABELS - 6, (row + 1) * ROW + 4, term_name(kernel, tree, index));
        shapes.push(format!(r#"<text x="{x}" y="{y}">{name}</text>"#));
    }
    for node in tree.joins() {
        let (Some(operands), Some(join)) = (tree.operands(node), tree.join(node)) else { continue };
        let [(x1, y1), (x2, y2)] = operands.map(|operand| points[operand]);
        let (x, y) = (LABELS + tree.depth(node) * COLUMN, y1.midpoint(y2));
        let (float, size) = (join.float, tree.size(node));
        let colour = if float == kernel.plan.block { "#1f6feb" } else { "#d1550f" };
        shapes.push(format!(r##"<path d="M{x1} {y1}H{x}V{y2}H{x2}" fill="none" stroke="#888"/>"##));
        shapes.push(format!(
            r#"<circle cx="{x}" cy="{y}" r="4" fill="{colour}"><title>sum of {size} in {float}</title></circle>"#
        ));
        points.push((x, y));
    }
    let (width, height) = (LABELS + (tree.depth(root) + 1) * COLUMN, (tree.len() + 1) * ROW);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="monospace" font-size="12" text-anchor="end">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
        shapes.join("\n")
    )
}
