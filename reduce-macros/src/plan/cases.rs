//! Applies the contract to one reduction, for each type that it may turn out to have.

use reduce_contract::{
    Conflict, Contract, Contraction, Float, Keys, Nan, Operation, Order, Plan, Spare, Summation,
    Tail, Widen,
};

use super::lengths::Length;
use super::pending::Pending;
use super::terms::Terms;
use crate::ir::{Access, Reduction, Ty, possible};

/// The contract of a pick's kernel, whose result must show whether any term was NaN.
const PICKING: Contract = Contract::from_keys(Keys { nan: Some(Nan::Propagate), ..Keys::NONE });

/// A reduction under the contract.
pub struct Planned<'a> {
    /// Its index in the body.
    pub index: usize,
    pub reduction: &'a Reduction,
    /// The first that fits applies.
    pub cases: Vec<Case>,
    pub length: Length,
    /// What its kernel is left to compute on the general route.
    pub pending: Option<Pending>,
}

/// What a reduction does for one pair of types.
pub struct Case {
    /// The elements that it is for, or none for all others.
    pub element: Option<Float>,
    pub result: Float,
    pub kernel: Result<Kernel, Refusal>,
}

#[derive(Clone, Copy)]
pub struct Kernel {
    /// The index of its case.
    pub case: usize,
    pub plan: Plan,
    /// Whether it takes each term as two factors.
    pub takes_factors: bool,
    /// The type that `widen = "input"` computes in, where that changes anything.
    pub widened: Option<Float>,
}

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
            Self::Unfused => String::from(
                "`mul_add` into the running sum conflicts with `contraction = \"none\"`: the \
                 contract would round a product that this fuses; state `contraction = \"fma\"`, or \
                 write `+= a * b`",
            ),
            Self::HiddenHalves => String::from(
                "16-bit elements widen this term, but the attribute cannot see their type; name it \
                 first, as in `let xs: &[f16] = &self.data;`, or state `widen`",
            ),
        }
    }
}

impl<'a> Planned<'a> {
    /// The reductions of a site, numbered from `first`.
    pub fn all(contract: &Contract, terms: &Terms<'a>, first: usize) -> Vec<Self> {
        let reductions = terms.site.reductions.iter().zip(first..);
        reductions.map(|(reduction, index)| Self::new(contract, terms, reduction, index)).collect()
    }

    fn new(contract: &Contract, terms: &Terms<'_>, reduction: &'a Reduction, index: usize) -> Self {
        let contract = if reduction.is_pick() { &PICKING } else { contract };
        let kernel = |element, result| kernel(contract, terms, reduction, element, result);
        let first = terms.site.chain.slices().next().filter(|own| own.access != Access::Receiver);
        let written =
            first.map(|first| terms.body[first.source].ty.slice_element().unwrap_or(&Ty::Unknown));
        // Where only the compiler can tell the elements, each float that matters has a case.
        let others = [Float::F64, Float::F32, Float::F16, Float::Bf16];
        let others = if written.is_some_and(Ty::is_unwritten) { &others[..] } else { &[] };
        let element = if let Some(&Ty::Float(float)) = written { Some(float) } else { None };

        let mut cases = Vec::new();
        for result in possible(reduction.ty.float()) {
            let usual = kernel(element, result);
            for &element in others {
                let kernel = difference(kernel(Some(element), result), &usual, result);
                cases.extend(kernel.map(|kernel| Case { element: Some(element), result, kernel }));
            }
            cases.push(Case { element: None, result, kernel: usual });
        }
        for (at, case) in cases.iter_mut().enumerate() {
            case.kernel.iter_mut().for_each(|kernel| kernel.case = at);
        }
        let length = Length::of(terms.body, terms.site, reduction);
        Self { index, reduction, cases, length, pending: None }
    }

    /// Leaves the function that ends its term to the kernels, if they round that as it is written.
    pub fn find_pending(&mut self, terms: &Terms<'_>) {
        let rounds_as_written = |Kernel { plan, takes_factors, widened, .. }: &Kernel| {
            plan.block == plan.result && widened.is_none() && !takes_factors
        };
        if self.length == Length::Any && self.kernels().all(rounds_as_written) {
            self.pending = Pending::of(terms, self.reduction);
        }
    }

    pub fn kernels(&self) -> impl Iterator<Item = &Kernel> {
        self.cases.iter().flat_map(|case| &case.kernel)
    }

    /// The cases for the written elements, or for those that no other case is for.
    pub fn usual(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().filter(|case| case.element.is_none())
    }

    /// The kernel for these types.
    pub fn kernel(&self, element: Option<Float>, result: Float) -> Option<&Kernel> {
        let mut cases = self.cases.iter().filter(|case| case.result == result);
        cases.find(|case| case.element.is_none() || case.element == element)?.kernel.as_ref().ok()
    }

    pub fn is_refused(&self) -> bool {
        self.usual().all(|case| case.kernel.is_err())
    }

    /// The type that its term is widened to. An unwritten type is taken for `f32`.
    pub fn widened(&self) -> Option<Float> {
        self.usual().flat_map(|case| &case.kernel).next()?.widened
    }

    /// Whether that is `f32`, although its type may turn out to be `f64`. Its term then runs as written.
    pub fn widens_only_single(&self) -> bool {
        self.reduction.ty.float().is_none() && self.widened() == Some(Float::F32)
    }
}

/// What some elements need a case of their own for, given their `own` kernel and the `usual` one.
fn difference(
    own: Result<Kernel, Refusal>,
    usual: &Result<Kernel, Refusal>,
    result: Float,
) -> Option<Result<Kernel, Refusal>> {
    match (own, usual) {
        // A sum of `f64` has no narrower arithmetic, but for what the user has converted.
        (Ok(own), Ok(usual)) if own.widened != usual.widened && result != Float::F64 => {
            Some(Err(Refusal::HiddenHalves))
        }
        (Ok(own), Ok(usual)) => {
            let order = if own.plan.has_order() { usual.plan.order } else { own.plan.order };
            let is_alike = own.plan == Plan { widen: own.plan.widen, order, ..usual.plan }
                && own.takes_factors == usual.takes_factors;
            (!is_alike).then_some(Ok(Kernel { widened: usual.widened, ..own }))
        }
        (Err(_), Err(_)) => None,
        (own, _) => Some(own),
    }
}

fn kernel(
    contract: &Contract,
    terms: &Terms<'_>,
    reduction: &Reduction,
    element: Option<Float>,
    result: Float,
) -> Result<Kernel, Refusal> {
    let described = reduce_contract::Reduction {
        operation: reduction.operation,
        element,
        term: result,
        product: reduction.terms.iter().any(|&term| terms.is_product(term)),
        half_arithmetic: terms.half_arithmetic(result).is_some(),
        platform_function: None,
    };
    let mut plan = contract.plan(&described).map_err(Refusal::Conflicts)?;
    // A maximum keeps the order of the sums that it may share a pass with, unless that is slow.
    if !plan.has_order() && plan.order.lanes * plan.order.unroll < 16 {
        plan.order = Order::default_with(if plan.block == Float::F64 { 32 } else { 64 });
    }
    let has_mul_add = reduction.terms.iter().any(|term| term.factor.is_some());
    if has_mul_add && plan.contraction == Contraction::None {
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
    Ok(Kernel { case: 0, plan, takes_factors, widened: widens.then_some(plan.acc) })
}
