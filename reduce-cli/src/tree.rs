//! The tree of a kernel at one length, without the steps that cannot change a value.

use reduce_contract::{Contraction, Float, Steps, Summation};

use crate::Kind;
use crate::kernel::Kernel;

/// Nodes below `len` are the terms. Each later node is a [`Join`] of two earlier ones.
#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// The type that each term is rounded to before it is added, if it is.
    pub roundings: Vec<Option<Float>>,
    joins: Vec<Join>,
    parents: Vec<Option<u32>>,
}

/// An addition. As it commutes, the operand with the lowest element is put on the left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Join {
    left: u32,
    right: u32,
    first: u32,
    size: u32,
    depth: u32,
    pub float: Float,
}

/// Where two trees part.
pub(crate) enum Parting {
    /// In the first tree, and not in the second, the first two elements meet before the third.
    Shape([usize; 3]),
    /// Both trees have this node of the first, but it rounds differently.
    Rounding(usize),
}

impl Tree {
    pub fn new(kernel: &Kernel, len: usize) -> Self {
        let joins = Vec::with_capacity(len);
        let tree = Self { roundings: vec![None; len], joins, parents: vec![None; len] };
        let mut builder = Builder { kernel, tree };
        if kernel.plan.has_order() {
            kernel.plan.walk(len, &mut builder);
        } else {
            // No addition of an exact sum rounds, so any one tree can stand for it.
            (0..len).fold(None, |total, index| {
                let term = builder.term(index);
                builder.join(total, term, kernel.plan.result)
            });
        }
        builder.tree
    }

    pub fn len(&self) -> usize {
        self.roundings.len()
    }

    /// The additions, each after its operands.
    pub fn joins(&self) -> std::ops::Range<usize> {
        self.len()..self.parents.len()
    }

    pub fn root(&self) -> Option<usize> {
        self.parents.len().checked_sub(1)
    }

    pub fn join(&self, node: usize) -> Option<&Join> {
        self.joins.get(node.checked_sub(self.len())?)
    }

    pub fn operands(&self, node: usize) -> Option<[usize; 2]> {
        self.join(node).map(|join| [join.left as usize, join.right as usize])
    }

    /// The lowest element under `node`.
    pub fn first(&self, node: usize) -> usize {
        self.join(node).map_or(node, |join| join.first as usize)
    }

    /// The number of elements under `node`.
    pub fn size(&self, node: usize) -> usize {
        self.join(node).map_or(1, |join| join.size as usize)
    }

    /// The most additions between an element and `node`.
    pub fn depth(&self, node: usize) -> usize {
        self.join(node).map_or(0, |join| join.depth as usize)
    }

    /// The elements under `node`, from left to right.
    pub fn elements(&self, node: usize) -> Vec<usize> {
        let (mut elements, mut pending) = (Vec::new(), vec![node]);
        while let Some(node) = pending.pop() {
            match self.operands(node) {
                Some([left, right]) => pending.extend([right, left]),
                None => elements.push(node),
            }
        }
        elements
    }

    pub fn parent(&self, node: usize) -> Option<usize> {
        self.parents[node].map(|parent| parent as usize)
    }

    pub fn sibling(&self, node: usize) -> Option<usize> {
        let [left, right] = self.operands(self.parent(node)?)?;
        Some(if node == left { right } else { left })
    }

    /// Two elements that meet at `node`, and one that they meet next. The triplets of all its
    /// nodes determine a tree.
    pub fn triplet(&self, node: usize) -> Option<[usize; 3]> {
        let [left, right] = self.operands(node)?;
        Some([left, right, self.sibling(node)?].map(|node| self.first(node)))
    }

    /// The first difference from `other`, which has the same length. Shape comes before rounding.
    pub fn parting(&self, other: &Self) -> Option<Parting> {
        let mut twins: Vec<usize> = (0..self.len()).collect();
        let mut rounding = None;
        for (node, join) in self.joins().zip(&self.joins) {
            let operands = [join.left as usize, join.right as usize];
            let [left, right] = operands.map(|operand| twins[operand]);
            if other.sibling(left) != Some(right) {
                // Of two siblings that differ, the one that is added sooner holds neither operand.
                let sooner = if other.parent(left) < other.parent(right) { left } else { right };
                let triplet = [left, right, other.sibling(sooner)?];
                return Some(Parting::Shape(triplet.map(|node| other.first(node))));
            }
            let twin = other.parent(left)?;
            let term_differs =
                |term: &usize| self.roundings.get(*term) != other.roundings.get(*term);
            if other.join(twin)?.float != join.float || operands.iter().any(term_differs) {
                rounding.get_or_insert(Parting::Rounding(node));
            }
            twins.push(twin);
        }
        rounding
    }
}

struct Builder<'a> {
    kernel: &'a Kernel,
    tree: Tree,
}

impl Builder<'_> {
    /// `float`, if rounding a term to it can change the term.
    fn rounding(&self, float: Float) -> Option<Float> {
        let input = self.kernel.float;
        let holds_products = float.precision() >= 2 * input.precision()
            && float.max_exponent() > 4 * input.max_exponent();
        (self.kernel.kind != Kind::Sum && !holds_products).then_some(float)
    }
}

/// `None` is the starting zero.
impl Steps for Builder<'_> {
    type Value = Option<usize>;

    fn start(&mut self) -> Option<usize> {
        None
    }

    fn term(&mut self, index: usize) -> Option<usize> {
        let plan = &self.kernel.plan;
        if plan.summation == Summation::Plain || plan.contraction != Contraction::Fma {
            self.tree.roundings[index] = self.rounding(plan.term());
        }
        Some(index)
    }

    fn join(&mut self, a: Option<usize>, b: Option<usize>, float: Float) -> Option<usize> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let tree = &mut self.tree;
        let (left, right) = if tree.first(a) < tree.first(b) { (a, b) } else { (b, a) };
        let node = tree.parents.len();
        tree.joins.push(Join {
            left: left as u32,
            right: right as u32,
            first: tree.first(left) as u32,
            size: (tree.size(a) + tree.size(b)) as u32,
            depth: tree.depth(a).max(tree.depth(b)) as u32 + 1,
            float,
        });
        tree.parents.push(None);
        (tree.parents[a], tree.parents[b]) = (Some(node as u32), Some(node as u32));
        Some(node)
    }

    fn fuse(&mut self, total: Option<usize>, index: usize, float: Float) -> Option<usize> {
        if total.is_none() && self.kernel.plan.summation == Summation::Plain {
            self.tree.roundings[index] = self.rounding(float);
        }
        self.join(total, Some(index), float)
    }
}
