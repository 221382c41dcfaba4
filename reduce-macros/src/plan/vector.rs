//! The vector route: a whole site as steps over slices.

use std::collections::HashSet;

use reduce_contract::Float;
use syn::Expr;

use super::captures::{Capture, Guard, Guards};
use super::steps::{Lower, Lowered, Output, Step, StepId, Steps};
use super::terms::Terms;
use crate::ir::{Access, Input, Kind, NodeId, Op, Spelling, Ty};

/// The most slices in one pass.
const MAX_INPUTS: usize = 8;
/// The most nodes in the terms of one site. More would make a huge kernel.
const MAX_NODES: usize = 1500;

/// A site's vector route, for one guess at the float types that are not written.
pub struct Vector {
    pub steps: Vec<Step>,
    /// For each reduction, its type, its term, and the type that carries that.
    pub outputs: Vec<(Float, Output, Float)>,
    /// The element type of each input that is loaded.
    pub loads: Vec<Option<Ty>>,
    pub captures: Vec<Capture>,
    pub guards: Vec<Guard>,
    /// Whether it calls a method, which on a type parameter would be some trait's.
    pub has_methods: bool,
}

/// Whether `input` is a slice of primitives by its written type, and a plain iterator reads it.
pub fn is_proven(terms: &Terms<'_, '_>, input: &Input) -> bool {
    let ty = &terms.body[input.source].ty;
    let is_plain = match input.access {
        Access::Borrowed(_) => true,
        Access::Owned(_) => {
            matches!(ty, Ty::Slice(_))
                || matches!(ty.target(), Ty::Slice(_)) && matches!(ty, Ty::Ref(_))
        }
        _ => false,
    };
    is_plain && ty.slice_element().is_some_and(is_loadable)
}

fn is_loadable(element: &Ty) -> bool {
    matches!(element, Ty::Float(_) | Ty::SmallInt(_) | Ty::Bool)
}

/// Lowers a site whose unwritten floats are `assumed`. `widened` has an entry for each reduction.
pub fn lower(terms: &Terms<'_, '_>, assumed: Float, widened: &[Option<Float>]) -> Lowered<Vector> {
    let (body, site, chain) = (terms.body, terms.site, &terms.site.chain);
    let counts = chain.inputs.iter().any(|input| input.access == Access::Counted);
    let is_readable = |input: &Input| {
        let is_mutable = input.items.iter().any(|&item| matches!(body[item].ty, Ty::Mut(_)));
        !is_mutable
            && !input.items.is_empty()
            && counts == matches!(input.access, Access::Counted | Access::Indexed)
    };
    if let Some(node) = chain.irregular.or(chain
        .inputs
        .iter()
        .find(|input| !is_readable(input))
        .map(|input| input.source))
    {
        return Err(node);
    }
    let counters = chain.inputs.iter().filter(|input| input.access == Access::Counted).count();
    if chain.inputs.len() > MAX_INPUTS + counters
        || counters > 1
        || chain.repeated().count() > MAX_NODES
    {
        return Err(site.node);
    }

    let loads = vec![None; chain.inputs.len()];
    let mut lowerer = Lowerer {
        terms,
        assumed,
        steps: Steps::default(),
        loads,
        captures: Vec::new(),
        guards: Guards::default(),
        done: HashSet::new(),
        has_methods: false,
    };
    let first =
        chain.inputs.iter().position(|input| input.access != Access::Counted).ok_or(site.node)?;
    // The first slice chooses a preset's keys, so its type must be known even if no term uses it.
    match body[chain.inputs[first].source].ty.element() {
        element if is_loadable(&element) => lowerer.loads[first] = Some(element),
        Ty::Generic | Ty::Named | Ty::Unknown | Ty::Literal | Ty::Likely(_) => {
            lowerer.loads[first] = Some(Ty::Float(assumed))
        }
        _ => {}
    }

    let mut outputs = Vec::new();
    for (reduction, &widened) in site.reductions.iter().zip(widened) {
        let [term] = reduction.terms[..] else { return Err(reduction.terms[1].node) };
        let float = reduction.ty.float().unwrap_or(assumed);
        lowerer.steps.widened = widened;
        let mut output = lowerer.term(term, float)?;
        if term.is_negated {
            let mut negate = |step| lowerer.steps.add(Step::Apply(Op::Neg, vec![step]));
            output = Output {
                value: negate(output.value),
                factors: output.factors.map(|[a, b]| [negate(a), b]),
            };
        }
        outputs.push((float, output, lowerer.steps.real(float)));
        for update in &reduction.updates {
            lowerer.done.extend(update.joints.iter().chain(&update.places).flat_map(|&node| {
                if body.place(node).is_some() { body.code(node) } else { node..node + 1 }
            }));
            for &joint in &update.joints {
                if let Kind::Operation(_, spelling @ (Spelling::Method | Spelling::Path(_)), _) =
                    body[joint].kind
                {
                    // A path is tried on the float, which must be the type that it takes.
                    if spelling == Spelling::Path(None) && !reduction.ty.is_certain_float() {
                        return Err(joint);
                    }
                    lowerer.has_methods = true;
                    lowerer.guards.0.extend(
                        (spelling != Spelling::Method).then_some(Guard::Function(joint, float)),
                    );
                }
            }
        }
    }
    chain.repeated().rev().try_for_each(|node| lowerer.unused(node))?;

    let Lowerer { steps, loads, captures, mut guards, has_methods, .. } = lowerer;
    for guard in guards.0.clone() {
        if let (Guard::Operand(node, _), true) = (guard, has_methods) {
            guards.add(Guard::Primitive(node));
        }
    }
    if loads.iter().all(Option::is_none)
        || site.reductions.iter().any(|reduction| {
            reduction.may_be_wrapped
                && reduction.ty != Ty::Named
                && reduction.ty != Ty::Generic
                && reduction.ty != Ty::Unknown
        })
    {
        return Err(site.node);
    }
    Ok(Vector { steps: steps.list, outputs, loads, captures, guards: guards.0, has_methods })
}

struct Lowerer<'b, 'a> {
    terms: &'b Terms<'b, 'a>,
    assumed: Float,
    steps: Steps,
    loads: Vec<Option<Ty>>,
    captures: Vec<Capture>,
    guards: Guards,
    /// The nodes that are lowered or captured.
    done: HashSet<NodeId>,
    has_methods: bool,
}

/// What an operand comes down to.
enum Operand {
    Element(usize),
    /// An expression that means the same ahead of the site.
    Outside(NodeId),
    Inside(NodeId),
}

impl<'b, 'a: 'b> Lower<'b, 'a> for Lowerer<'b, 'a> {
    fn terms(&self) -> &'b Terms<'b, 'a> {
        self.terms
    }

    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn number(&mut self, node: NodeId, float: Float) -> Lowered<StepId> {
        let ty = &self.terms.body[node].ty;
        if !ty.may_be_float() || (ty.is_certain_float() && ty.float() != Some(float)) {
            return Err(node);
        }
        let own = match self.operand(node) {
            Operand::Element(input) => self.element(node, input, Ty::Float(float))?,
            Operand::Outside(node)
                if self.terms.body[node].kind == Kind::Literal && !float.is_half() =>
            {
                self.steps.add(Step::Literal(node, float))
            }
            Operand::Outside(node) => self.capture(node, Ty::Float(float))?,
            Operand::Inside(node) if self.terms.varies(node) => return self.computed(node, float),
            Operand::Inside(node) if float.is_half() => return Err(node),
            Operand::Inside(node) => {
                let widened = self.steps.widened.take();
                let step = self.computed(node, float);
                self.steps.widened = widened;
                step?
            }
        };
        Ok(self.steps.cast(own, float.widened(), self.steps.real(float)))
    }
}

impl Lowerer<'_, '_> {
    fn operand(&mut self, mut node: NodeId) -> Operand {
        let Terms { body, site, .. } = self.terms;
        loop {
            self.done.insert(node);
            if let Some(input) =
                site.chain.inputs.iter().position(|input| input.items.contains(&node))
            {
                self.done.extend(body.code(node));
                return Operand::Element(input);
            }
            if body[node].expr.is_some()
                && !body.uses(body.code(node)).any(|(_, used)| self.terms.is_own(used))
            {
                return Operand::Outside(node);
            }
            match body.forward(node, site.first) {
                Some(next) => node = next,
                None => return Operand::Inside(node),
            }
        }
    }

    fn element(&mut self, node: NodeId, index: usize, ty: Ty) -> Lowered<StepId> {
        let input = &self.terms.site.chain.inputs[index];
        let written = self.terms.body[input.source].ty.element();
        let may_be = written == ty
            || matches!(
                written,
                Ty::Generic | Ty::Named | Ty::Unknown | Ty::Literal | Ty::Likely(_)
            );
        if input.access == Access::Counted
            || !may_be
            || *self.loads[index].get_or_insert(ty.clone()) != ty
        {
            return Err(node);
        }
        Ok(self.steps.add(Step::Element(index)))
    }

    fn capture(&mut self, node: NodeId, ty: Ty) -> Lowered<StepId> {
        let body = self.terms.body;
        self.guards.capture(self.terms, node, ty.float().is_some())?;
        self.done.extend(body.code(node));
        self.has_methods |= body
            .code(node)
            .any(|node| matches!(body[node].kind, Kind::Operation(_, Spelling::Method, _)));
        // Literals, and `into`, take their type from the term.
        let is_typed =
            body.code(node).any(|node| matches!(body[node].kind, Kind::Variable(_) | Kind::Global));
        if *body[node].ty.bare() != ty
            && is_typed
            && !matches!((&body[node].kind, &body[node].ty), (Kind::Convert(_), Ty::Unknown))
        {
            self.guards.add(Guard::Operand(node, ty.clone()));
        }
        let capture = Capture { node, ty };
        let index = self.captures.iter().position(|other| *other == capture).unwrap_or_else(|| {
            self.captures.push(capture);
            self.captures.len() - 1
        });
        Ok(self.steps.add(Step::Capture(index)))
    }

    /// The float that `nodes` have, by their written types or else by assumption.
    fn float_of(&self, nodes: &[NodeId]) -> Lowered<Float> {
        let ty = nodes
            .iter()
            .fold(Ty::Unknown, |ty, &node| ty.or(self.terms.body[node].ty.bare().clone()));
        let is_literal = |&node: &NodeId| self.terms.body[node].ty == Ty::Literal;
        // Nothing here decides the type of literals alone.
        if !ty.may_be_float() || nodes.iter().all(is_literal) {
            return Err(nodes[0]);
        }
        Ok(ty.float().unwrap_or(self.assumed))
    }

    fn computed(&mut self, node: NodeId, float: Float) -> Lowered<StepId> {
        let own = &self.terms.body[node];
        match &own.kind {
            Kind::Select(Some(condition), arms) if arms.len() == 2 => {
                let key = (node, [float, self.steps.real(float)].map(Float::precision));
                if let Some(&step) = self.steps.known.get(&key) {
                    return Ok(step);
                }
                let mask = self.mask(*condition, self.steps.real(float))?;
                let step = Step::Select([
                    mask,
                    self.number(arms[0], float)?,
                    self.number(arms[1], float)?,
                ]);
                let step = self.steps.add(step);
                self.steps.known.insert(key, step);
                Ok(step)
            }
            Kind::Convert(_) | Kind::Operation(Op::ToF32 | Op::ToF64, ..) if !float.is_half() => {
                let operand = own.kind.operands()[0];
                match own.expr {
                    _ if own.ty.is_certain_float() || own.ty == Ty::Unknown => {}
                    // An alias may be any number.
                    Some(Expr::Cast(_)) if self.steps.widened.is_none() => {
                        self.guards.add(Guard::Target(node, float))
                    }
                    _ => return Err(node),
                }
                let from = self.terms.body[operand].ty.bare();
                if let Kind::Operation(..) = own.kind {
                    self.assume_operation(
                        node,
                        from.float().filter(|from| from.is_half()).ok_or(node)?,
                    )?;
                } else if matches!(from, Ty::SmallInt(_) | Ty::Bool) {
                    let whole = self.whole(operand, from)?;
                    return Ok(self.steps.cast(whole, Float::F32, self.steps.real(float)));
                }
                self.conversion(operand, self.float_of(&[operand])?, float)
            }
            &Kind::Operation(op, spelling, ref operands)
                if !op.is_test() && !op.is_logic() && op != Op::Other =>
            {
                if self.steps.real(float) != float && (!op.widens() || spelling == Spelling::Math) {
                    return Err(node);
                }
                if op == Op::Clamp {
                    let bounds =
                        [operands[1], operands[2]].map(|bound| self.terms.body.constant(bound));
                    if !operands[1..].iter().all(|&bound| matches!(self.operand(bound), Operand::Outside(own) if own == bound)) {
                        return Err(node);
                    } else if !matches!(bounds, [Some(low), Some(high)] if low <= high) {
                        // Literals that are out of order panic as written.
                        bounds.contains(&None).then_some(()).ok_or(node)?;
                        self.guards.add(Guard::Ordered(node, float));
                    }
                }
                self.done.extend(operands.get(1).filter(|_| op == Op::Powi));
                self.assume_operation(node, float)?;
                self.operation(node, op, float)
            }
            _ => Err(node),
        }
    }

    fn assume_operation(&mut self, node: NodeId, float: Float) -> Lowered<()> {
        self.has_methods |=
            matches!(self.terms.body[node].kind, Kind::Operation(_, Spelling::Method, _));
        self.guards.operation(self.terms, node, Some(float))
    }

    /// Lowers a small integer or a `bool` to the `f32` of its value.
    fn whole(&mut self, node: NodeId, ty: &Ty) -> Lowered<StepId> {
        let body = self.terms.body;
        match self.operand(node) {
            Operand::Element(input) => self.element(node, input, ty.clone()),
            Operand::Outside(node) => self.capture(node, ty.clone()),
            Operand::Inside(node) => match body[node].kind {
                // A `bool` goes through an integer on its way to a float.
                Kind::Convert(inner) if *body[inner].ty.bare() == Ty::Bool => {
                    self.whole(inner, &Ty::Bool)
                }
                _ if *ty == Ty::Bool => {
                    let mask = self.mask(node, Float::F32)?;
                    let [one, zero] =
                        [1, 0].map(|value| self.steps.add(Step::Constant(value, Float::F32)));
                    Ok(self.steps.add(Step::Select([mask, one, zero])))
                }
                _ => Err(node),
            },
        }
    }

    /// Lowers a condition to a mask for vectors of `real`.
    fn mask(&mut self, node: NodeId, real: Float) -> Lowered<StepId> {
        let body = self.terms.body;
        let Operand::Inside(node) = self.operand(node) else {
            let value = self.whole(node, &Ty::Bool)?;
            let operands = vec![
                self.steps.cast(value, Float::F32, real),
                self.steps.add(Step::Constant(0, real)),
            ];
            return Ok(self.steps.add(Step::Apply(Op::Ne, operands)));
        };
        let key = (node, [0, real.precision()]);
        let (Kind::Operation(op, _, operands), known) =
            (&body[node].kind, self.steps.known.get(&key))
        else {
            return Err(node);
        };
        let whole = operands
            .iter()
            .map(|&operand| body[operand].ty.bare())
            .find(|ty| matches!(ty, Ty::SmallInt(_) | Ty::Bool));
        let step = match (known, whole) {
            (Some(&step), _) => step,
            _ if op.is_logic() => {
                let masks = operands
                    .iter()
                    .map(|&operand| self.mask(operand, real))
                    .collect::<Lowered<_>>()?;
                self.steps.add(Step::Apply(*op, masks))
            }
            // Whole numbers are exact in either type, and convert more cheaply than a mask.
            (_, Some(ty)) if op.is_comparison() => {
                let mut convert = |operand| {
                    self.whole(operand, ty).map(|whole| self.steps.cast(whole, Float::F32, real))
                };
                let operands = vec![convert(operands[0])?, convert(operands[1])?];
                self.steps.add(Step::Apply(*op, operands))
            }
            _ if op.is_test() && self.terms.varies(node) => {
                let float = self.float_of(operands)?;
                self.assume_operation(node, float)?;
                let mask = self.operation(node, *op, float)?;
                if self.steps.real(float) == real {
                    mask
                } else {
                    self.steps.add(Step::CastMask(mask, real))
                }
            }
            _ => return Err(node),
        };
        self.steps.known.insert(key, step);
        Ok(step)
    }

    /// Checks that code which no term needs has no effect either.
    fn unused(&mut self, node: NodeId) -> Lowered<()> {
        let body = self.terms.body;
        let resolved = self.terms.resolve(node);
        let only_names = match body[node].kind {
            Kind::Variable(variable) => self.terms.is_own(variable),
            // A pattern runs none of the user's code.
            Kind::Deref(_) | Kind::Field(..) => {
                body[node].expr.is_none() && body.forward(node, self.terms.site.first).is_some()
            }
            Kind::Block(_) => true,
            _ => false,
        };
        if self.done.contains(&node) || only_names || matches!(body[resolved].kind, Kind::Tuple(_))
        {
            return Ok(());
        }
        match body[node].ty.bare() {
            ty @ (Ty::SmallInt(_) | Ty::Bool) => self.whole(node, ty).map(drop),
            _ => self.number(node, self.float_of(&[node])?).map(drop),
        }
    }
}
