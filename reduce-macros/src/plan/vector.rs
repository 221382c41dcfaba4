//! The vector route: a whole site as steps over slices.

use std::collections::HashSet;

use reduce_contract::Float;
use syn::Expr;

use super::captures::{Capture, Guard, Guards};
use super::cases::Planned;
use super::filters::Filter;
use super::lengths::Length;
use super::steps::{Lower, Lowered, Output, Step, StepId, Steps};
use super::terms::Terms;
use crate::ir::{Access, Input, Kind, NodeId, Op, Spelling, Ty};

/// The most slices in one pass.
const MAX_INPUTS: usize = 8;
/// The most nodes in the terms of one site. More would make a huge kernel.
const MAX_NODES: usize = 1500;

/// A site's vector route, for one guess at the float types that are not written.
#[derive(Default)]
pub struct Vector {
    pub steps: Vec<Step>,
    /// For each reduction, its type, its term, and the type that carries that.
    pub outputs: Vec<(Float, Output, Float)>,
    /// With filters, for each reduction the flag of the elements that pass. Such steps only fill the
    /// buffers of the general route.
    pub flags: Vec<StepId>,
    /// Each `count += 1`, with a reduction that takes a term as often.
    pub counts: Vec<(NodeId, usize)>,
    /// The element type of each input that is loaded.
    pub loads: Vec<Option<Ty>>,
    /// The elements that choose a preset's keys.
    pub element: Option<Float>,
    pub captures: Vec<Capture>,
    pub guards: Vec<Guard>,
    /// Whether it calls a method, which on a type parameter would be some trait's.
    pub has_methods: bool,
}

impl Vector {
    /// The inputs that are loaded, with their element types.
    pub fn loaded(&self) -> impl Iterator<Item = (usize, &Ty)> {
        self.loads.iter().enumerate().filter_map(|(input, ty)| Some((input, ty.as_ref()?)))
    }
}

/// Lowers a site whose unwritten floats are `assumed`.
pub fn lower(terms: &Terms<'_>, reductions: &[Planned<'_>], assumed: Float) -> Lowered<Vector> {
    let Terms { body, site, .. } = terms;
    let inputs = &site.chain.inputs;
    let first = first_slice(terms)?;
    let filters = |planned: &Planned<'_>| {
        let update = planned.reduction.updates.first().map_or(site.node, |own| own.node);
        terms.filters(update).ok_or(update)
    };
    let filters = reductions.iter().map(filters).collect::<Lowered<Vec<_>>>()?;
    site.chain.repeated().find(|&node| terms.is_doubtful_conversion(node)).map_or(Ok(()), Err)?;
    let mut lowerer = Lowerer {
        terms,
        assumed,
        steps: Steps::default(),
        guards: Guards { terms, list: Vec::new() },
        vector: Vector { loads: vec![None; inputs.len()], ..Vector::default() },
        done: HashSet::new(),
    };
    let mut indexed = inputs.iter().filter(|input| input.access == Access::Indexed);
    indexed.try_for_each(|input| lowerer.indices(input))?;
    reductions.iter().try_for_each(|planned| lowerer.reduction(planned))?;
    if filters.iter().any(|own| !own.is_empty()) {
        lowerer.filters(reductions, &filters)?;
    }
    site.chain.repeated().rev().try_for_each(|node| lowerer.unused(node))?;

    let Lowerer { steps, mut guards, mut vector, done, .. } = lowerer;
    // The first slice chooses a preset's keys, so its type must be known even if no term uses it.
    // If no kernel reads it, guards tell instead that it needs no keys of its own.
    let element = body[inputs[first].source].ty.element();
    let element = if element.is_unwritten() { Ty::Float(assumed) } else { element };
    if element.is_loadable() && inputs[first].access != Access::Keys {
        vector.loads[first].get_or_insert(element);
    }
    vector.has_methods |= body.kinds(done).any(|kind| kind.receiver().is_some());
    for guard in guards.list.clone().into_iter().filter(|_| vector.has_methods) {
        if let Guard::Operand(node, _) = guard {
            guards.add(Guard::Primitive(node));
        }
    }
    let is_wrapped = site.reductions.iter().any(|own| own.may_be_wrapped && !own.ty.is_open());
    // An index that is not read must still be in range.
    let is_unread =
        |(own, load): (&Input, &Option<Ty>)| own.access == Access::Indexed && load.is_none();
    if is_wrapped
        || vector.loaded().next().is_none()
        || inputs.iter().zip(&vector.loads).any(is_unread)
    {
        return Err(site.node);
    }
    let element = vector.loads[first].as_ref().and_then(Ty::float);
    Ok(Vector { steps: steps.list, guards: guards.list, element, ..vector })
}

/// The index of the first slice, if a kernel can read the site's inputs.
fn first_slice(terms: &Terms<'_>) -> Lowered<usize> {
    let (site, inputs) = (terms.site, &terms.site.chain.inputs);
    let slices = site.chain.slices().count();
    let counters = inputs.len() - slices;
    let has_range = inputs.iter().any(|input| input.access == Access::Counted);
    let is_unreadable = |input: &&Input| {
        terms.is_mutable(input) || (has_range && input.access.is_iterated())
            // No feed goes down with a stride.
            || (input.has_stride() && input.reversals() > 0)
    };
    let unreadable = inputs.iter().find(is_unreadable).map(|input| input.source);
    site.chain.irregular.or(unreadable).map_or(Ok(()), Err)?;
    let fits = slices <= MAX_INPUTS && counters <= 1 && site.chain.repeated().count() <= MAX_NODES;
    inputs.iter().position(|input| fits && !input.access.is_counter()).ok_or(site.node)
}

struct Lowerer<'a> {
    terms: &'a Terms<'a>,
    assumed: Float,
    steps: Steps,
    guards: Guards<'a>,
    vector: Vector,
    /// The nodes that are lowered or captured.
    done: HashSet<NodeId>,
}

/// What an operand comes down to.
#[derive(PartialEq)]
enum Origin {
    Element(usize),
    /// An expression that means the same ahead of the site.
    Outside(NodeId),
    Inside(NodeId),
}

impl<'a> Lower<'a> for Lowerer<'a> {
    fn terms(&self) -> &'a Terms<'a> {
        self.terms
    }

    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn number(&mut self, node: NodeId, float: Float) -> Lowered<StepId> {
        let body = self.terms.body;
        let ty = &body[node].ty;
        // A literal shows that an assumed type is wrong.
        let is_too_large = |value: f64| float == Float::F32 && (value as f32).is_infinite();
        let is_other = match ty {
            Ty::Literal => float.is_half() || body.constant(node).is_some_and(is_too_large),
            _ => ty.is_certain_float() && ty.float() != Some(float),
        };
        if !ty.may_be_float() || is_other || self.terms.is_aliased_literal(node) {
            return Err(node);
        }
        let own = match self.origin(node) {
            Origin::Element(input) => self.element(node, input, Ty::Float(float))?,
            Origin::Outside(node) if body[node].kind == Kind::Literal => {
                self.steps.add(Step::Literal(node, float))
            }
            Origin::Outside(node) => self.capture(node, Ty::Float(float))?,
            Origin::Inside(node) if self.terms.varies(node) => return self.computed(node, float),
            Origin::Inside(node) if float.is_half() => return Err(node),
            Origin::Inside(node) => {
                let widened = self.steps.widened.take();
                let step = self.computed(node, float)?;
                self.steps.widened = widened;
                step
            }
        };
        Ok(self.steps.cast(own, float.widened(), self.steps.real(float)))
    }
}

impl Lowerer<'_> {
    fn reduction(&mut self, planned: &Planned<'_>) -> Lowered<()> {
        let (body, reduction) = (self.terms.body, planned.reduction);
        let [term] = reduction.terms[..] else { return Err(reduction.terms[1].node) };
        let float = reduction.ty.float().unwrap_or(self.assumed);
        if planned.widens_only_single() && float == Float::F64 {
            return Err(term.node);
        }
        self.steps.widened = planned.widened();
        let mut output = self.term(term, float)?;
        if term.is_negated {
            let mut negate = |step| self.steps.add(Step::Apply(Op::Neg, vec![step]));
            output.value = negate(output.value);
            output.factors = output.factors.map(|[a, b]| [negate(a), b]);
        }
        self.vector.outputs.push((float, output, self.steps.real(float)));

        // A pick's second copy of its term is as pure as the first, which `unused` must still check.
        let picked = reduction.updates.iter().filter_map(|update| update.picked);
        let copies = picked.map(|node| self.terms.resolve(node));
        let copies = copies.filter(|&node| node != self.terms.resolve(term.node));
        self.done.extend(copies.flat_map(|node| body.code(node)));
        for &node in reduction.updates.iter().flat_map(|own| own.joints.iter().chain(&own.places)) {
            self.done.extend(body.place(node).map_or(node..node + 1, |_| body.code(node)));
            if let Kind::Operation(_, Spelling::Path(owner), _) = body[node].kind {
                // A path is tried on the float, which must be the type that it takes.
                if owner.is_none() && !reduction.ty.is_certain_float() {
                    return Err(node);
                }
                self.vector.has_methods = true;
                self.guards.add(Guard::Function(node, float));
            } else if body.has_borrowed_receiver(node) {
                self.guards.operation(node, Some(float))?;
            }
        }
        Ok(())
    }

    /// Lowers the `filters` of each of the `reductions`, and finds what counts their terms.
    fn filters(&mut self, reductions: &[Planned<'_>], filters: &[Vec<Filter>]) -> Lowered<()> {
        let Terms { body, site, .. } = self.terms;
        // The optimiser moves any other test out of the user's loop.
        filters.iter().flatten().find(|own| self.terms.varies(own.0)).ok_or(site.node)?;
        for (at, (planned, filters)) in reductions.iter().zip(filters).enumerate() {
            // The general route widens no filter, and writes a fixed loop out.
            if planned.widened().is_some() || planned.length != Length::Any || site.has_pick() {
                return Err(site.node);
            }
            let (.., real) = self.vector.outputs[at];
            let [mut flag, zero] = [1, 0].map(|x| self.steps.add(Step::Constant(x, real)));
            for &(test, outcome) in filters {
                let mask = self.mask(test, real)?;
                let [yes, no] = if outcome { [flag, zero] } else { [zero, flag] };
                flag = self.steps.add(Step::Select([mask, yes, no]));
                self.done.extend(body[test].parent);
            }
            self.vector.flags.push(flag);
        }
        self.done.extend(self.terms.skips().flat_map(|(skip, test)| test + 1..skip));
        for count in site.chain.repeated().filter(|&node| self.terms.is_count(node)) {
            let own = self.terms.filters(count);
            let at = filters.iter().position(|filters| Some(filters) == own.as_ref());
            self.vector.counts.push((count, at.ok_or(count)?));
            self.done.extend(body.code(count));
        }
        Ok(())
    }

    /// Checks that the slice of an indexed `input`, and its shifts, can be computed ahead of the pass.
    fn indices(&mut self, input: &Input) -> Lowered<()> {
        let Terms { body, site, .. } = self.terms;
        let shifts = |&item: &NodeId| body.shifts(site, item).unwrap_or_default();
        self.done.extend(input.items.iter().flat_map(shifts).flat_map(|own| body.code(own.node)));
        if !body.is_repeatable(input.source) {
            self.guards.place(input.source)?;
        }
        input.shifts.iter().try_for_each(|shift| {
            // It may overflow for the elements that its branch leaves out.
            if self.terms.is_in_branch(shift.node) {
                return Err(shift.node);
            }
            self.guards.operand(shift.offset, false)
        })
    }

    fn origin(&mut self, node: NodeId) -> Origin {
        let Terms { body, site, .. } = self.terms;
        self.done.insert(node);
        if let Some(input) = site.chain.inputs.iter().position(|own| own.items.contains(&node)) {
            self.done.extend(body.code(node));
            return Origin::Element(input);
        }
        match body.forward_past_filters(site, node) {
            _ if body.is_invariant(site, node) && body[node].expr.is_some() => {
                Origin::Outside(node)
            }
            Some(next) => self.origin(next),
            None => Origin::Inside(node),
        }
    }

    fn element(&mut self, node: NodeId, index: usize, ty: Ty) -> Lowered<StepId> {
        let input = &self.terms.site.chain.inputs[index];
        let written = self.terms.body[input.source].ty.element();
        let fits = !input.access.is_counter()
            && (written == ty || written.is_unwritten())
            && *self.vector.loads[index].get_or_insert(ty.clone()) == ty;
        if fits { Ok(self.steps.add(Step::Element(index))) } else { Err(node) }
    }

    fn capture(&mut self, node: NodeId, ty: Ty) -> Lowered<StepId> {
        let (body, own) = (self.terms.body, &self.terms.body[node]);
        self.guards.capture(node, ty.float().is_some())?;
        self.done.extend(body.code(node));
        // Literals, and `into`, take their type from the term.
        let has_type = |own: NodeId| {
            matches!(body[own].kind, Kind::Variable(_) | Kind::Global) || body[own].ty.is_named()
        };
        let is_typed = !body.is_inferred(node) && body.code(node).any(has_type);
        if is_typed && *own.ty.bare() != ty {
            self.guards.add(Guard::Operand(node, ty.clone()));
        }
        let (capture, captures) = (Capture { node, ty }, &mut self.vector.captures);
        let index = captures.iter().position(|other| *other == capture).unwrap_or_else(|| {
            captures.push(capture);
            captures.len() - 1
        });
        Ok(self.steps.add(Step::Capture(index)))
    }

    /// The float that `nodes` have, by their written types or else by assumption.
    fn float_of(&self, nodes: &[NodeId]) -> Lowered<Float> {
        let ty = self.terms.body.common_type(nodes.iter().copied());
        // Nothing here decides the type of literals alone.
        if !ty.may_be_float()
            || nodes.iter().all(|&node| *self.terms.body[node].ty.bare() == Ty::Literal)
        {
            return Err(nodes[0]);
        }
        Ok(ty.float().unwrap_or(self.assumed))
    }

    fn computed(&mut self, node: NodeId, float: Float) -> Lowered<StepId> {
        let real = self.steps.real(float);
        match self.terms.body[node].kind {
            Kind::Select(..) if real != float && self.terms.lends_temporary(node) => Err(node),
            Kind::Select(Some(condition), ref arms) if arms.len() == 2 => {
                self.once((node, Some(float), real), |this| {
                    let mask = this.mask(condition, real)?;
                    let then = this.number(arms[0], float)?;
                    let otherwise = this.number(arms[1], float)?;
                    Ok(this.steps.add(Step::Select([mask, then, otherwise])))
                })
            }
            Kind::Convert(_) | Kind::Operation(Op::ToF32 | Op::ToF64, ..) if !float.is_half() => {
                self.converted(node, float)
            }
            Kind::Operation(op, ..) if op.is_test() || op.is_logic() || op == Op::Other => {
                Err(node)
            }
            Kind::Operation(op, spelling, ref operands) => {
                if (real != float && (!op.widens() || spelling == Spelling::Math))
                    || self.terms.keeps_own_bits(node, float)
                {
                    return Err(node);
                } else if op == Op::Clamp {
                    self.check_bounds(node, [operands[1], operands[2]], float)?;
                } else if op == Op::Powi {
                    self.done.insert(operands[1]);
                }
                self.guards.operation(node, Some(float))?;
                self.operation(node, op, float)
            }
            _ => Err(node),
        }
    }

    /// Lowers the conversion `node`, to `float`.
    fn converted(&mut self, node: NodeId, float: Float) -> Lowered<StepId> {
        let own = &self.terms.body[node];
        match own.expr {
            _ if own.ty.is_certain_float() || own.ty == Ty::Unknown => {}
            // An alias may be any number.
            Some(Expr::Cast(_)) if self.steps.widened.is_none() => {
                self.guards.add(Guard::Target(node, float));
            }
            _ => return Err(node),
        }
        let operand = own.kind.operands()[0];
        let from = self.terms.body[operand].ty.bare();
        match own.kind {
            Kind::Operation(..) if from.is_half() => self.guards.operation(node, from.float())?,
            Kind::Operation(..) => return Err(node),
            _ if from.is_small_int_or_bool() => {
                return self.integer(operand, from, self.steps.real(float));
            }
            _ => {}
        }
        self.conversion(operand, self.float_of(&[operand])?, float)
    }

    /// Checks that the `clamp` at `node` has the same `bounds` for all elements, and in order.
    fn check_bounds(&mut self, node: NodeId, bounds: [NodeId; 2], float: Float) -> Lowered<()> {
        if bounds.iter().any(|&bound| self.origin(bound) != Origin::Outside(bound)) {
            return Err(node);
        }
        match bounds.map(|bound| self.terms.body.constant(bound)) {
            [Some(low), Some(high)] if low <= high => {}
            // Literals that are out of order panic as written.
            [Some(_), Some(_)] => return Err(node),
            _ => self.guards.add(Guard::Ordered(node, float)),
        }
        Ok(())
    }

    /// Lowers a small integer or a `bool` to its value in vectors of `real`.
    fn integer(&mut self, node: NodeId, ty: &Ty, real: Float) -> Lowered<StepId> {
        let body = self.terms.body;
        let narrow = match self.origin(node) {
            Origin::Element(input) => self.element(node, input, ty.clone())?,
            Origin::Outside(node) => self.capture(node, ty.clone())?,
            Origin::Inside(node) => match body[node].kind {
                // A `bool` goes through an integer on its way to a float.
                Kind::Convert(inner) if *body[inner].ty.bare() == Ty::Bool => {
                    return self.integer(inner, &Ty::Bool, real);
                }
                _ if *ty == Ty::Bool => {
                    let mask = self.mask(node, Float::F32)?;
                    let [one, zero] = [1, 0].map(|x| self.steps.add(Step::Constant(x, Float::F32)));
                    self.steps.add(Step::Select([mask, one, zero]))
                }
                _ => return Err(node),
            },
        };
        Ok(self.steps.cast(narrow, Float::F32, real))
    }

    /// Lowers a condition to a mask for vectors of `real`.
    fn mask(&mut self, node: NodeId, real: Float) -> Lowered<StepId> {
        if let Origin::Inside(node) = self.origin(node) {
            return self.once((node, None, real), |this| this.test(node, real));
        }
        let value = self.integer(node, &Ty::Bool, real)?;
        let zero = self.steps.add(Step::Constant(0, real));
        Ok(self.steps.add(Step::Apply(Op::Ne, vec![value, zero])))
    }

    /// Lowers the operation `node` to such a mask.
    fn test(&mut self, node: NodeId, real: Float) -> Lowered<StepId> {
        let body = self.terms.body;
        let Kind::Operation(op, _, ref operands) = body[node].kind else { return Err(node) };
        let mut types = operands.iter().map(|&own| body[own].ty.bare());
        let integer = types.find(|ty| ty.is_small_int_or_bool());
        let operands: Lowered<_> = match integer {
            _ if op.is_logic() => operands.iter().map(|&own| self.mask(own, real)).collect(),
            // Small integers are exact in either type, and convert more cheaply than a mask.
            Some(ty) if op.is_comparison() => {
                operands.iter().map(|&own| self.integer(own, ty, real)).collect()
            }
            _ if op.is_test() && self.terms.varies(node) => {
                let float = self.float_of(operands)?;
                self.guards.operation(node, Some(float))?;
                let mask = self.operation(node, op, float)?;
                let fits = self.steps.real(float) == real;
                return Ok(if fits { mask } else { self.steps.add(Step::CastMask(mask, real)) });
            }
            _ => Err(node),
        };
        Ok(self.steps.add(Step::Apply(op, operands?)))
    }

    /// Checks that code which no term needs has no effect either.
    fn unused(&mut self, node: NodeId) -> Lowered<()> {
        let Terms { body, site, .. } = self.terms;
        let only_names = match body[node].kind {
            _ if matches!(body[body.resolve_past_filters(site, node)].kind, Kind::Tuple(_)) => true,
            Kind::Variable(variable) => self.terms.is_own(variable),
            // A pattern runs none of the user's code.
            Kind::Deref(_) | Kind::Field(..) => {
                body[node].expr.is_none() && body.forward_past_filters(site, node).is_some()
            }
            ref kind => matches!(kind, Kind::Block(_)),
        };
        match body[node].ty.bare() {
            _ if only_names || self.done.contains(&node) => Ok(()),
            ty if ty.is_small_int_or_bool() => self.integer(node, ty, Float::F32).map(drop),
            _ => self.number(node, self.float_of(&[node])?).map(drop),
        }
    }
}
