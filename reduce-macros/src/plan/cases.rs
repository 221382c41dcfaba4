//! Applies the contract to one reduction, for each type that it may turn out to have.

use reduce_contract::{
    Conflict, Contract, Contraction, Float, Operation, Plan, Spare, Summation, Tail, Widen,
};

use super::terms::Terms;
use crate::ir::{Access, Reduction, Ty};

/// What a reduction does for one pair of types.
#[derive(Clone)]
pub struct Case {
    /// The elements that it is for, or none for all others.
    pub element: Option<Float>,
    pub result: Float,
    pub kernel: Result<Kernel, Refusal>,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub plan: Plan,
    /// Whether it takes each term as two factors.
    pub takes_factors: bool,
    /// The type that `widen = "input"` computes in, where that changes anything.
    pub widened: Option<Float>,
}

#[derive(Clone, PartialEq)]
pub enum Refusal {
    Conflicts(Vec<Conflict>),
    /// A `mul_add` into the running value, which the contract would not fuse.
    Unfused,
    /// Elements of an unwritten type would widen the term.
    HiddenHalves,
}

impl Refusal {
    pub fn message(&self) -> String {
        match self {
            Self::Conflicts(conflicts) => conflicts[0].to_string(),
            Self::Unfused => "`mul_add` into the running sum conflicts with `contraction = \"none\"`: \
                the contract would round a product that this fuses; state `contraction = \"fma\"`, or \
                write `+= a * b`"
                .to_owned(),
            Self::HiddenHalves => "16-bit elements widen this term, but the attribute cannot see their \
                type; name it first, as in `let xs: &[f16] = &self.data;`, or state `widen`"
                .to_owned(),
        }
    }
}

impl Kernel {
    /// Whether both give the same bits.
    fn is_like(&self, other: &Self) -> bool {
        let order = if self.plan.has_order() { other.plan.order } else { self.plan.order };
        Plan { widen: self.plan.widen, order, ..other.plan } == self.plan
            && (self.takes_factors, self.widened) == (other.takes_factors, other.widened)
    }
}

/// The element type that chooses a preset's keys, or `Err` if only the compiler can tell.
pub fn written_element(terms: &Terms<'_, '_>) -> Result<Option<Float>, ()> {
    let first = terms.site.chain.first_slice().filter(|input| input.access != Access::Whole);
    let Some(first) = first else { return Ok(None) };
    match terms.body[first.source].ty.slice_element() {
        Some(&Ty::Float(float)) => Ok(Some(float)),
        Some(Ty::Generic | Ty::Named | Ty::Unknown | Ty::Literal | Ty::Likely(_)) | None => Err(()),
        Some(_) => Ok(None),
    }
}

/// The cases of `reduction`. The first that fits applies.
pub fn cases(contract: &Contract, terms: &Terms<'_, '_>, reduction: &Reduction) -> Vec<Case> {
    let results = reduction.ty.float().map_or(vec![Float::F32, Float::F64], |float| vec![float]);
    let written = written_element(terms);
    let mut cases = Vec::new();
    for result in results {
        let usual = kernel(contract, terms, reduction, written.unwrap_or(None), result);
        let others = [Float::F64, Float::F32, Float::F16, Float::Bf16];
        for element in others.into_iter().filter(|_| written.is_err()) {
            let kernel = match (kernel(contract, terms, reduction, Some(element), result), &usual) {
                (Ok(own), Ok(usual)) if own.is_like(usual) => continue,
                // A sum of `f64` has no narrower arithmetic, but for what the user has converted.
                (Ok(own), Ok(usual)) if own.widened != usual.widened && result != Float::F64 => {
                    Err(Refusal::HiddenHalves)
                }
                (Ok(own), Ok(usual)) => Ok(Kernel { widened: usual.widened, ..own }),
                (Err(_), Err(_)) => continue,
                (own, _) => own,
            };
            if !matches!((&kernel, &usual), (Ok(own), Ok(usual)) if own.is_like(usual)) {
                cases.push(Case { element: Some(element), result, kernel });
            }
        }
        cases.push(Case { element: None, result, kernel: usual });
    }
    cases
}

/// What the contract must know of `reduction`.
pub fn described(
    terms: &Terms<'_, '_>,
    reduction: &Reduction,
    element: Option<Float>,
    result: Float,
) -> reduce_contract::Reduction {
    reduce_contract::Reduction {
        operation: reduction.operation,
        element,
        term: result,
        product: reduction.terms.iter().any(|&term| terms.factors(term).is_some()),
        half_arithmetic: terms.half_arithmetic(result).is_some(),
        platform_function: None,
    }
}

fn kernel(
    contract: &Contract,
    terms: &Terms<'_, '_>,
    reduction: &Reduction,
    element: Option<Float>,
    result: Float,
) -> Result<Kernel, Refusal> {
    let described = described(terms, reduction, element, result);
    let plan = contract.plan(&described).map_err(Refusal::Conflicts)?;
    if plan.contraction == Contraction::None
        && reduction.terms.iter().any(|term| term.factor.is_some())
    {
        return Err(Refusal::Unfused);
    }
    let widens =
        plan.widen == Widen::Input && (plan.acc == Float::F64 || described.half_arithmetic);
    let fuses_ends = matches!(plan.order.tail, Tail::Fma | Tail::FmaAfterGroups(_))
        || plan.order.spare == Spare::Fma;
    let fuses = match plan.summation {
        Summation::Exact => plan.contraction == Contraction::Fma,
        _ => plan.contraction != Contraction::None || fuses_ends,
    };
    let takes_factors = described.product
        && fuses
        && plan.operation == Operation::Sum
        && plan.block == plan.term().widened();
    Ok(Kernel { plan, takes_factors, widened: widens.then_some(plan.acc) })
}
