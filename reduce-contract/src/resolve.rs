//! Applies a contract to one reduction.

use crate::value::Word;
use crate::{
    Cause, Conflict, Contract, Contraction, Float, Fold, Init, Keys, Load, Merge, Mode, Nan,
    Operation, Order, Plan, Preset, Reduction, Short, Spare, Summation, Tail, TailAt, Widen, rules,
};

/// The float method of this name, if the platform's maths library or the optimiser decides its bits.
#[doc(hidden)]
pub fn platform_function(name: &str) -> Option<&'static str> {
    const NAMES: &str = "acos acosh algebraic_add algebraic_div algebraic_mul algebraic_rem \
        algebraic_sub asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp2 exp_m1 gamma hypot \
        ln_1p ln_gamma log log10 log2 powf sin sin_cos sinh tan tanh";
    NAMES.split(' ').find(|&function| function == name)
}

impl Contract {
    /// What this contract means for `reduction`.
    ///
    /// # Errors
    ///
    /// Every independent conflict between the two.
    #[doc(hidden)]
    pub fn plan(&self, reduction: &Reduction) -> Result<Plan, Vec<Conflict>> {
        let plan = self.plan_unbounded(reduction)?;
        self.unmet_demand(reduction, &plan).map_or(Ok(plan), |conflict| Err(vec![conflict]))
    }

    /// Whether the contract promises the same bits everywhere.
    #[doc(hidden)]
    pub fn is_bit_exact(&self) -> bool {
        self.keys.mode != Some(Mode::Relaxed)
    }

    /// The plan, with no regard for `max_error`.
    pub(crate) fn plan_unbounded(&self, reduction: &Reduction) -> Result<Plan, Vec<Conflict>> {
        let plan = self.keys.resolve(reduction);
        let conflicts: Vec<_> = [
            self.platform_bits(reduction),
            self.half_input(reduction, &plan),
            self.altered_preset(reduction),
            self.narrow_acc(reduction),
            self.rounded_and_fused(reduction, &plan),
            self.summed_product(reduction),
        ]
        .into_iter()
        .flatten()
        .collect();
        if conflicts.is_empty() { Ok(plan) } else { Err(conflicts) }
    }

    /// The same contract for input of one type, with the keys of its preset in place of the name.
    #[doc(hidden)]
    #[must_use]
    pub fn expanded(&self, input: Float) -> Self {
        let keys = &self.keys;
        let has_order = keys.summation != Some(Summation::Exact) && keys.reassociate != Some(true);
        let Some(preset) = keys.effective_preset().filter(|_| has_order) else { return *self };
        let widen = keys.widen.or(input.is_half().then_some(Widen::Input));
        Self::from_keys(Keys { preset: None, widen, ..keys.or(&preset.keys(input)) })
    }

    pub(crate) fn conflict(&self, keys: &[&str], cause: Cause, message: String) -> Conflict {
        let is_stated = |key: &&str| self.keys.stated().any(|(stated, _)| stated == *key);
        let stated: Vec<_> = keys.iter().copied().filter(is_stated).collect();
        Conflict::new(&stated, message).caused_by(cause)
    }

    fn platform_bits(&self, reduction: &Reduction) -> Option<Conflict> {
        let name = reduction.platform_function.filter(|_| self.is_bit_exact())?;
        let (decider, fix) = if name.starts_with("algebraic") {
            ("the optimiser", "write the plain operator")
        } else {
            ("the platform's maths library", "call the `libm` crate")
        };
        let message = format!(
            "`{name}` in a term conflicts with `mode = \"bit_exact\"`: {decider} decides its \
             bits; {fix}, or state `mode = \"relaxed\"`"
        );
        Some(self.conflict(&["mode"], Cause::PlatformFunction, message))
    }

    fn half_input(&self, reduction: &Reduction, plan: &Plan) -> Option<Conflict> {
        let input = reduction.input();
        if let Some(preset) = self.keys.preset.filter(|p| input.is_half() && !p.takes_half()) {
            let message = format!(
                "`preset = {}` has no order for {input} input, which that library does not widen \
                 first; to add in f32, write `{}, widen = \"input\"`",
                preset.spelling(),
                preset.keys(Float::F32),
            );
            return Some(self.conflict(&["preset"], Cause::Reduction, message));
        }
        (reduction.half_arithmetic && plan.widen != Widen::Input).then(|| {
            let message = "arithmetic on 16-bit values needs `widen = \"input\"`: without it, it \
                is unclear where rounding happens; state that key, or convert with `to_f32()` first";
            self.conflict(&["widen"], Cause::HalfArithmetic, message.to_owned())
        })
    }

    /// `acc` and `widen` change another library's bits on some reductions only.
    fn altered_preset(&self, reduction: &Reduction) -> Option<Conflict> {
        let preset = self.keys.preset.filter(|&preset| preset != Preset::Default)?;
        let input = reduction.input();
        if input.is_half() && !preset.takes_half() {
            return None;
        }
        let own = Keys { preset: Some(preset), ..Keys::NONE }.resolve(reduction);
        let mut changes = Vec::new();
        if self.keys.acc.is_some_and(|acc| acc.precision() > own.acc.precision()) {
            changes.push("acc");
        }
        if self.keys.widen.is_some_and(|widen| widen != own.widen) && input != own.acc {
            changes.push("widen");
        }
        (!changes.is_empty())
            .then(|| rules::altered_preset(preset, input, &changes).caused_by(Cause::Reduction))
    }

    fn narrow_acc(&self, reduction: &Reduction) -> Option<Conflict> {
        let term = reduction.term;
        let acc = self.keys.acc.filter(|acc| acc.precision() < term.precision())?;
        let message = format!(
            "`acc = {acc}` is narrower than the {term} term: each term would lose bits and the sum \
             would stall early; write `acc = {term}`"
        );
        Some(self.conflict(&["acc"], Cause::Reduction, message))
    }

    fn rounded_and_fused(&self, reduction: &Reduction, plan: &Plan) -> Option<Conflict> {
        let fusing = [
            ("contraction", plan.contraction == Contraction::Fma),
            ("tail", matches!(self.keys.tail, Some(Tail::Fma | Tail::FmaAfterGroups(_)))),
            ("spare", self.keys.spare == Some(Spare::Fma)),
        ];
        let mut keys: Vec<_> = fusing.iter().filter(|key| key.1).map(|key| key.0).collect();
        let foreign = self.keys.preset.is_some_and(|preset| preset != Preset::Default);
        let is_fused_sum = reduction.product && plan.operation == Operation::Sum;
        if !is_fused_sum || foreign || !widens_terms(reduction, plan.widen, plan.acc) {
            return None;
        }
        let message = format!(
            "`{}` fuses a product that `widen = \"term\"` rounds to {} before it becomes \
             `acc = {}`: a product cannot be both rounded and fused; state `widen = \"input\"`",
            keys.first()?,
            reduction.term,
            plan.acc,
        );
        keys.extend(["acc", "widen"]);
        Some(self.conflict(&keys, Cause::Reduction, message))
    }

    fn summed_product(&self, reduction: &Reduction) -> Option<Conflict> {
        let summation = self.keys.summation.filter(|&summation| summation != Summation::Plain)?;
        (reduction.operation == Operation::Product).then(|| {
            let message = format!(
                "`summation = {}` cannot apply to a product, which has no additions; give the \
                 product a function of its own",
                summation.spelling()
            );
            self.conflict(&["summation"], Cause::Reduction, message)
        })
    }
}

/// Whether each term is rounded to its own type and then widened.
fn widens_terms(reduction: &Reduction, widen: Widen, acc: Float) -> bool {
    widen == Widen::Term && acc.precision() > reduction.term.widened().precision()
}

impl Keys {
    fn effective_preset(&self) -> Option<Preset> {
        self.preset.or(self.lanes.is_none().then_some(Preset::Default))
    }

    /// Expands the preset and fills in the defaults, with no regard for conflicts.
    pub(crate) fn resolve(&self, reduction: &Reduction) -> Plan {
        let input = reduction.input();
        let preset = self.effective_preset();
        let keys = preset.map_or(*self, |preset| self.or(&preset.keys(input)));
        let is_sum = reduction.operation == Operation::Sum;

        let has_half = input.is_half() || reduction.half_arithmetic;
        let widens_first = has_half && preset.is_some_and(Preset::takes_half);
        let widen = keys.widen.unwrap_or(if widens_first { Widen::Input } else { Widen::Term });
        let acc = keys.acc.unwrap_or(reduction.term.widened());
        let summation = keys.summation.filter(|_| is_sum).unwrap_or(Summation::Plain);
        // A permission is dropped where using it would need a meaning that the contract lacks.
        let may_fuse = summation == Summation::Plain && !widens_terms(reduction, widen, acc);
        let contraction =
            keys.contraction.filter(|&c| is_sum && (c != Contraction::Any || may_fuse));
        Plan {
            operation: reduction.operation,
            order: keys.order(),
            contraction: contraction.unwrap_or(Contraction::None),
            summation,
            widen,
            block: if widen == Widen::Block { reduction.term.widened() } else { acc },
            acc,
            result: reduction.term,
            negative_init: keys.init == Some(Init::NegativeZero),
            nan: keys.nan.unwrap_or(Nan::Skip),
            max_len: keys.max_len,
        }
    }

    fn order(&self) -> Order {
        Order {
            lanes: self.lanes.unwrap_or(1),
            fold: self.fold.unwrap_or(Fold::Left),
            tail: self.tail.unwrap_or(Tail::Serial),
            tail_at: self.tail_at.unwrap_or(TailAt::After),
            unroll: self.unroll.unwrap_or(1),
            combine: self.combine.unwrap_or(Fold::Left),
            spare: self.spare.unwrap_or(Spare::Serial),
            load: self.load.unwrap_or(Load::Single),
            short: self.short.unwrap_or(Short::Tail),
            cascade: self.cascade.unwrap_or(1),
            split: self.split,
            chunk: self.chunk,
            merge: self.merge.unwrap_or(Merge::Left),
        }
    }
}

impl Plan {
    /// Checks that threads can share the work without changing the bits.
    ///
    /// # Errors
    ///
    /// A message that says which key to add.
    pub fn check_par(&self) -> Result<(), String> {
        let Order { chunk, split, cascade, .. } = self.order;
        if !self.has_order() || chunk.is_some() || split.is_some() || cascade > 1 {
            return Ok(());
        }
        Err("each lane of this order is one chain of additions, which threads cannot share without \
             changing the bits; add `chunk = 4096` (or `split` or `cascade`) beside `lanes`"
            .to_owned())
    }

    /// Checks that input can be taken in pieces without knowing its total length.
    ///
    /// # Errors
    ///
    /// A message that names the key that depends on the length, and the way out.
    pub fn check_stream(&self) -> Result<(), String> {
        let key = match self.order {
            _ if !self.has_order() => return Ok(()),
            Order { split: Some(_), .. } => "split",
            Order { cascade: 2.., .. } => "cascade",
            _ => return Ok(()),
        };
        Err(format!(
            "`{key}` makes this order depend on the total length; give it with \
             `stream_of(total_len)`"
        ))
    }
}
