//! What becomes of one site.

use reduce_contract::{Float, Operation, Plan, Summation};

use super::cases::{Case, Kernel};
use super::shadows::{Shadower, Shadows};
use super::terms::Terms;
use super::vector::{self, Vector};
use crate::ir::{Access, Form, Kind, NodeId, Reduction, Site, Ty};

pub struct Route<'b, 'a> {
    pub site: &'b Site<'a>,
    pub terms: Terms<'b, 'a>,
    pub reductions: Vec<Planned<'b>>,
    /// The vector route, for each float that unwritten types may be.
    pub vectors: Vec<Vector>,
    /// What keeps the site from the vector route.
    pub obstacle: Option<NodeId>,
    pub shadows: Shadows,
}

/// A reduction under the contract.
pub struct Planned<'b> {
    /// Its index in the body.
    pub index: usize,
    pub reduction: &'b Reduction,
    pub cases: Vec<Case>,
}

impl Planned<'_> {
    /// Each case that has a kernel, with its index.
    pub fn kernels(&self) -> impl Iterator<Item = (usize, &Kernel)> {
        self.cases
            .iter()
            .enumerate()
            .filter_map(|(at, case)| Some((at, case.kernel.as_ref().ok()?)))
    }

    /// The case for these types, with its index.
    pub fn kernel(&self, element: Option<Float>, result: Float) -> Option<(usize, &Kernel)> {
        let fits = |case: &Case| {
            case.result == result && case.element.is_none_or(|own| Some(own) == element)
        };
        let at = self.cases.iter().position(fits)?;
        Some((at, self.cases[at].kernel.as_ref().ok()?))
    }

    /// The type that its term is widened to. An unwritten type is taken for `f32`.
    fn widened(&self) -> Option<Float> {
        let usual = self.kernels().find(|&(at, _)| self.cases[at].element.is_none());
        usual.and_then(|(_, kernel)| kernel.widened)
    }
}

impl<'b, 'a> Route<'b, 'a> {
    pub fn new(terms: Terms<'b, 'a>, reductions: Vec<Planned<'b>>) -> Self {
        let site = terms.site;
        let widened: Vec<_> = reductions.iter().map(Planned::widened).collect();
        let floats: Option<Vec<_>> =
            site.reductions.iter().map(|reduction| reduction.ty.float()).collect();
        let assumed = floats.map_or(vec![Float::F32, Float::F64], |floats| vec![floats[0]]);
        let (mut vectors, mut obstacle) = (Vec::new(), None);
        for assumed in assumed {
            match vector::lower(&terms, assumed, &widened) {
                Ok(vector) => vectors.push(vector),
                Err(node) => obstacle = Some(node),
            }
        }

        let mut shadower = Shadower::new(&terms, !vectors.is_empty());
        for planned @ Planned { reduction, .. } in &reductions {
            let takes_factors = planned.kernels().any(|(_, kernel)| kernel.takes_factors);
            for &term in &reduction.terms {
                shadower.add(
                    term,
                    reduction.ty.float().unwrap_or(Float::F32),
                    planned.widened(),
                    takes_factors,
                );
            }
        }
        let shadows = shadower.finish(widened.into_iter().flatten().next());

        let mut route = Self { site, terms, reductions, vectors: Vec::new(), obstacle, shadows };
        vectors.retain(|vector| {
            (0..route.reductions.len()).all(|at| route.vector_kernel(vector, at).is_some())
        });
        route.vectors = vectors;
        route
    }

    /// The case that `vector` runs the reduction `at` by.
    pub fn vector_kernel(&self, vector: &Vector, at: usize) -> Option<(usize, &Kernel)> {
        let first =
            self.site.chain.inputs.iter().position(|input| input.access != Access::Counted)?;
        self.reductions[at]
            .kernel(vector.loads[first].as_ref().and_then(Ty::float), vector.outputs[at].0)
    }

    pub fn plans(&self) -> impl Iterator<Item = &Plan> {
        self.reductions.iter().flat_map(Planned::kernels).map(|(_, kernel)| &kernel.plan)
    }

    /// The vector route, if the types of the inputs and the results are all written.
    pub fn typed_vector(&self) -> Option<&Vector> {
        let is_written =
            |reduction: &Reduction| reduction.ty.is_certain_float() && reduction.has_neutral_start;
        let is_typed = self.site.reductions.iter().all(is_written)
            && self.site.chain.inputs.iter().all(|input| vector::is_proven(&self.terms, input));
        self.vectors.first().filter(|_| is_typed)
    }

    /// Whether the vector route needs no guard, and so no general route behind it.
    pub fn is_proven(&self) -> bool {
        self.typed_vector().is_some_and(|vector| vector.guards.is_empty())
    }

    /// Whether it reads plain iterators side by side, and maps each item.
    pub fn is_elementwise(&self) -> bool {
        let chain = &self.site.chain;
        let is_plain = |access| matches!(access, Access::Borrowed(_) | Access::Owned(_));
        chain.irregular.is_none()
            && !chain.has_state
            && !chain.inputs.is_empty()
            && chain.inputs.iter().all(|input| is_plain(input.access))
    }

    /// Whether each reduction has exactly one term for each element.
    pub fn is_regular(&self) -> bool {
        let Terms { body, site, .. } = &self.terms;
        let frame = site.chain.closures.last().copied();
        let is_sure = |node: NodeId| {
            let around = body.ancestors(node).take_while(|&node| node < site.node);
            body[node].context.frame == frame
                && around.skip(1).all(|node| {
                    matches!(body[node].kind, Kind::Block(_) | Kind::Tuple(_))
                        || body[node].ty == Ty::Closure
                })
        };
        let leaves = |node: NodeId| {
            matches!(body[node].kind, Kind::Exit(_) | Kind::Macro)
                && frame.is_some_and(|frame| body.frames[frame].nodes.contains(&node))
        };
        self.is_elementwise()
            && site.reductions.iter().all(|reduction| reduction.terms.len() == 1)
            && (matches!(site.form, Form::End { .. })
                || (site.updates().all(|update| is_sure(update.node))
                    && !site.chain.repeated().any(leaves)))
    }

    /// Whether its terms may change a variable outside the site, other than its running values.
    pub fn changes_outside(&self) -> bool {
        let Terms { body, site, .. } = &self.terms;
        let is_running = |node: NodeId| {
            site.updates().any(|update| update.places.contains(&body.whole_place(node)))
        };
        let changes = |(node, variable): (NodeId, usize)| {
            let is_step = |&node: &NodeId| {
                matches!(
                    body[node].kind,
                    Kind::Variable(_) | Kind::Deref(_) | Kind::Field(..) | Kind::Index(..)
                )
            };
            let path = body
                .ancestors(node)
                .take_while(is_step)
                .take_while(|&step| step == node || body[step].first == node);
            let whole = path.last().unwrap_or(node);
            let is_changed = body[whole].parent.is_some_and(|parent| match body[parent].kind {
                Kind::Assign(place, ..) => place == whole,
                Kind::Reference(_) => matches!(body[parent].ty, Ty::Mut(_)),
                _ => false,
            });
            is_changed && !self.terms.is_own(variable) && !is_running(node)
        };
        body.uses(site.chain.repeated()).any(changes)
    }

    /// Whether its terms use a variable through which they could have state, for all that is known.
    pub fn may_have_state(&self) -> bool {
        let Terms { body, site, .. } = &self.terms;
        let is_running = |node: NodeId| {
            site.updates().any(|update| update.places.contains(&body.whole_place(node)))
        };
        let may_change = |(node, id): (NodeId, usize)| {
            let variable = &body.variables[id];
            let is_read = body[node].expr.is_some()
                && (variable.ty.is_primitive()
                    || body[node].parent.is_some_and(|parent| {
                        matches!(
                            body[parent].kind,
                            Kind::Index(..) | Kind::Length(_) | Kind::Operation(..)
                        )
                    }));
            (variable.is_mutable || matches!(variable.ty, Ty::Mut(_)))
                && !is_read
                && !self.terms.is_own(id)
                && !is_running(node)
        };
        site.chain.has_state
            || self.changes_outside()
            || (self.vectors.is_empty() && body.uses(site.chain.repeated()).any(may_change))
    }
}

/// Whether two kernels can walk their inputs together.
pub fn can_share(a: &Plan, b: &Plan) -> bool {
    let is_exact =
        |plan: &Plan| plan.summation == Summation::Exact && plan.operation == Operation::Sum;
    is_exact(a) == is_exact(b) && a.order == b.order
}
