//! What becomes of one site.

use std::ops::Range;

use reduce_contract::Plan;

use super::cases::Planned;
use super::folds::Folded;
use super::shadows::{self, Shadows};
use super::terms::Terms;
use super::vector::{self, Vector};
use crate::ir::{Access, Body, Input, Kind, NodeId, Site, VariableId, possible};

pub struct Route<'a> {
    /// Its index in the body.
    pub index: usize,
    pub body: &'a Body<'a>,
    pub site: &'a Site,
    pub terms: Terms<'a>,
    pub reductions: Vec<Planned<'a>>,
    /// The vector route, or what fills the buffers past filters, for each float that unwritten types
    /// may be.
    pub vectors: Vec<Vector>,
    /// What keeps the site from the vector route.
    pub obstacle: Option<NodeId>,
    pub shadows: Shadows,
    /// How its fold runs as a sum, if it does.
    pub folded: Option<Folded>,
}

impl<'a> Route<'a> {
    pub fn new(index: usize, terms: Terms<'a>, reductions: Vec<Planned<'a>>) -> Self {
        let Terms { body, site, .. } = terms;
        let floats: Option<Vec<_>> = site.reductions.iter().map(|own| own.ty.float()).collect();
        let (mut vectors, mut obstacle) = (Vec::new(), None);
        for assumed in possible(floats.map(|floats| floats[0])) {
            match vector::lower(&terms, &reductions, assumed) {
                Ok(vector) => vectors.push(vector),
                Err(node) => obstacle = Some(node),
            }
        }
        vectors.retain(|vector| {
            let mut outputs = reductions.iter().zip(&vector.outputs);
            outputs.all(|(planned, output)| planned.kernel(vector.element, output.0).is_some())
        });
        let (shadows, folded) = Default::default();
        let mut route =
            Self { index, body, site, terms, reductions, vectors, obstacle, shadows, folded };
        let is_likely_vector = route.is_likely_vector();
        if !is_likely_vector && !route.has_filters() {
            route.reductions.iter_mut().for_each(|planned| planned.find_pending(&route.terms));
        }
        route.shadows = shadows::of(&route.terms, &route.reductions);
        // Where the general route seldom runs, offers are quicker to build than a `map`.
        route.folded = Folded::of(&route.terms, !route.shadows.wrappers.is_empty())
            .filter(|&own| own == Folded::Items || !is_likely_vector);
        route
    }

    /// Whether the plan of some case passes `test`.
    pub fn has_plan(&self, test: impl Fn(&Plan) -> bool) -> bool {
        self.reductions.iter().flat_map(Planned::kernels).any(|kernel| test(&kernel.plan))
    }

    /// Whether its tree has no parts for threads.
    pub fn is_serial(&self) -> bool {
        self.has_plan(|plan| plan.check_par().is_err())
    }

    /// Whether its tree depends on the number of terms.
    pub fn needs_len(&self) -> bool {
        self.has_plan(|plan| plan.check_stream().is_err())
    }

    /// Whether it may take the vector route.
    pub fn has_vector(&self) -> bool {
        !self.vectors.is_empty() && !self.has_filters()
    }

    /// Whether the guards of that route are likely to hold. They seldom do if a term converts elements
    /// of unwritten type, or a call yields the iterator. This guess chooses only the speed.
    pub fn is_likely_vector(&self) -> bool {
        let Self { body, site, terms, .. } = self;
        let is_unwritten = |node: NodeId| body[node].ty.is_open() && terms.varies(node);
        let converts = |kind: &Kind<'_>| matches!(*kind, Kind::Convert(own) if is_unwritten(own));
        let is_called = |own: &Input| {
            let source = &body[own.source];
            own.access == Access::Owned(None)
                && source.ty.is_open()
                && matches!(source.kind, Kind::Call(_))
        };
        self.has_vector()
            && !body.kinds(terms.code.iter().copied()).any(converts)
            && !site.chain.inputs.iter().any(is_called)
    }

    /// Whether vector instructions may do the work of its filters.
    pub fn has_filters(&self) -> bool {
        self.vectors.iter().any(|vector| !vector.flags.is_empty())
    }

    /// Whether it has a vector route, and the types of the inputs and the results are all written.
    pub fn has_typed_vector(&self) -> bool {
        let has_slices = self.site.chain.inputs.iter().all(|input| self.terms.is_slice(input));
        self.has_vector() && has_slices && self.site.has_plain_results()
    }

    /// Whether the vector route needs no guard, and so no general route behind it.
    pub fn is_proven(&self) -> bool {
        self.has_typed_vector() && self.vectors[0].guards.is_empty()
    }

    /// Whether a statement of the function's own block is sure to evaluate it once.
    pub fn is_direct(&self) -> bool {
        let statement = self.body[self.site.node].context.statement;
        statement.is_some_and(|at| self.body.statements[at].block == 0)
    }

    /// Whether its slices must be equally long. A pick keeps all that the plain code does.
    pub fn checks_lengths(&self) -> bool {
        self.site.chain.is_elementwise() && !self.site.is_loop() && !self.site.has_pick()
    }

    /// The reductions whose terms the general route leads into a tree. A pick runs as written.
    pub fn accumulated(&self) -> impl Iterator<Item = &Planned<'a>> {
        self.reductions.iter().filter(|planned| !planned.reduction.is_pick())
    }

    /// Whether each reduction takes exactly one term for each element into a tree.
    pub fn is_regular(&self) -> bool {
        let Self { body, site, .. } = self;
        let frame = site.chain.closures.last().copied();
        let may_leave = frame.is_some_and(|frame| body.may_exit(body.frames[frame].nodes.clone()));
        site.chain.is_elementwise()
            && !site.has_pick()
            && site.reductions.iter().all(|reduction| reduction.terms.len() == 1)
            && (site.is_end()
                || (!may_leave && site.updates().all(|own| self.terms.always_runs(own.node))))
    }

    /// The code of its start value, if it is a fold.
    pub fn start_code(&self) -> Range<NodeId> {
        self.site.start().map_or(0..0, |start| self.body.code(start))
    }

    /// The last expression of a fold's closure, if a macro there may return a new start instead.
    pub fn doubtful_step(&self) -> Option<NodeId> {
        let frame = self.site.start().and(self.site.chain.closures.last())?;
        self.body.frames[*frame].doubtful_result
    }

    /// Whether its updates offer their terms to accumulators. If not, the items are the terms.
    pub fn has_offers(&self) -> bool {
        !self.site.is_end() && self.folded.is_none()
    }

    /// Each use, for an element, of a variable from outside that is no running value.
    pub fn outer_uses(&self) -> impl Iterator<Item = (NodeId, VariableId)> {
        self.body.uses(self.site.chain.repeated()).filter(|&(node, variable)| {
            let place = self.body.whole_place(node);
            !self.terms.is_own(variable)
                && !self.site.updates().any(|own| own.places.contains(&place))
        })
    }

    /// Whether its terms are seen to have state: a function's own, or a variable that they change.
    pub fn has_state(&self) -> bool {
        self.site.chain.has_state || self.outer_uses().any(|(node, _)| self.body.is_changed(node))
    }

    /// Whether its terms could have state, for all that is known.
    pub fn may_have_state(&self) -> bool {
        self.has_state()
            || (!self.has_vector() && self.outer_uses().any(|own| self.body.may_change(own)))
    }
}
