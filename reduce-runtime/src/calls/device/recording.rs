//! A pass as plain data, from which a device builds its kernels.

use reduce_contract::Order;

use crate::calls::pass::Pass;
use crate::kernel::bundle::{Bundle, Vectors};
use crate::kernel::exact::accumulator::Accumulator;
use crate::kernel::exact::{Exact, ExactTotal};
use crate::kernel::feed::Formula;
use crate::kernel::operation::{
    Addend, Combine, Compensated, Operation, Step, SumKeys, Uncompensated,
};
use crate::kernel::tree::ordered::Ordered;
use crate::kernel::tree::shape::Shape;
use crate::simd::isa::Real;
use crate::simd::number::Number;
use crate::simd::trace::{Opcode, Routine, Trace, Traced, word};

/// One pass.
pub struct Recording {
    /// From an element of each input, and then the captures, to the terms.
    pub term: Routine,
    /// What becomes of the terms.
    pub algorithm: Algorithm,
}

/// A recorded `Reducer`.
pub enum Algorithm {
    /// A tree.
    Tree(Box<Tree>),
    /// Exact sums, which take the floats of the terms in turn.
    Exact(Vec<ExactSum>),
}

/// An order with the routines of its `Operation`.
pub struct Tree {
    /// The order.
    pub order: Order,
    /// The running value of no terms.
    pub start: Routine,
    /// A term as a running value.
    pub lift: Routine,
    /// Combines two running values.
    pub join: Routine,
    /// Takes a term into a running value: as the main loop does, fused, and unfused.
    pub steps: [Routine; 3],
    /// Combines two totals. A total has the floats of a running value, each converted.
    pub merge: Routine,
    /// Merges each run of so many totals from the left, given the bits of their floats, and appends
    /// the results.
    pub finish: fn(&[u64], usize, &mut Vec<f64>),
}

/// One exact sum.
pub struct ExactSum {
    /// The floats of a term: one, or the two factors of an unrounded product.
    pub factors: usize,
    /// The zero that it starts from.
    pub init: f64,
    /// The result.
    pub round: fn(&Accumulator) -> f64,
}

/// A pass on the vector route.
pub trait Recordable: Pass + Formula<Captures: Floats> + 'static {
    /// Runs it on [`Trace`].
    fn record() -> Recording;
}

impl<P> Recordable for P
where
    P: Pass<Reducer: RecordableReducer> + 'static,
    P: Formula<Elements: Floats, Captures: Floats, Term: Floats>,
{
    fn record() -> Recording {
        let term = routine::<(P::Elements, P::Captures), P::Term>(|(elements, captures)| {
            P::terms(Trace, elements, captures)
        });
        Recording { term, algorithm: P::Reducer::record() }
    }
}

fn routine<A: Floats, R: Floats>(
    work: impl FnOnce(Vectors<A, Trace>) -> Vectors<R, Trace>,
) -> Routine {
    Routine::record(|| R::indices(work(A::parameters())))
}

/// A bundle as the list of its floats, from the left.
pub trait Floats: Bundle {
    /// Their number.
    const COUNT: usize;

    fn parameters() -> Vectors<Self, Trace>;
    fn indices(values: Vectors<Self, Trace>) -> Vec<usize>;
    fn append_bits(self, words: &mut Vec<u64>);
    fn from_bits(words: &[u64]) -> Self;
}

macro_rules! floats {
    ($($real:ident),*) => {$(
        impl Floats for $real {
            const COUNT: usize = 1;

            fn parameters() -> Traced<Self> {
                Traced::new(Opcode::Parameter, &[])
            }

            fn indices(value: Traced<Self>) -> Vec<usize> {
                vec![value.0]
            }

            #[inline]
            fn append_bits(self, words: &mut Vec<u64>) {
                words.push(word(self));
            }

            #[inline]
            fn from_bits(words: &[u64]) -> Self {
                $real::from_bits(words[0] as _)
            }
        }
    )*};
}

floats!(f32, f64);

impl<A: Floats, B: Floats> Floats for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;

    fn parameters() -> Vectors<Self, Trace> {
        (A::parameters(), B::parameters())
    }

    fn indices((a, b): Vectors<Self, Trace>) -> Vec<usize> {
        [A::indices(a), B::indices(b)].concat()
    }

    fn append_bits(self, words: &mut Vec<u64>) {
        self.0.append_bits(words);
        self.1.append_bits(words);
    }

    fn from_bits(words: &[u64]) -> Self {
        (A::from_bits(words), B::from_bits(&words[A::COUNT..]))
    }
}

impl Floats for () {
    const COUNT: usize = 0;

    fn parameters() {}
    fn append_bits(self, _: &mut Vec<u64>) {}
    fn from_bits(_: &[u64]) {}

    fn indices((): ()) -> Vec<usize> {
        Vec::new()
    }
}

pub trait RecordableReducer {
    fn record() -> Algorithm;
}

impl<K: Shape, O: RecordableOperation> RecordableReducer for Ordered<K, O> {
    fn record() -> Algorithm {
        let step = |step| {
            routine::<(O::Running, O::Term), O::Running>(|(running, term)| {
                O::step::<Trace>(running, term, step)
            })
        };
        Algorithm::Tree(Box::new(Tree {
            order: K::ORDER,
            start: routine::<(), O::Running>(|()| O::start().broadcast(Trace)),
            lift: routine::<O::Term, O::Running>(O::lift::<Trace>),
            join: join::<O>(),
            steps: [Step::Main, Step::Fused, Step::Unfused].map(step),
            merge: join::<O::Above>(),
            finish: |words, run, results| {
                for words in words.chunks_exact(run * O::Total::COUNT) {
                    let totals = words.chunks_exact(O::Total::COUNT).map(O::Total::from_bits);
                    let total = totals.reduce(O::merge).expect("an input has a block");
                    O::append_results(O::finish(total), results);
                }
            },
        }))
    }
}

fn join<O: Operation<Running: Floats>>() -> Routine {
    routine::<(O::Running, O::Running), O::Running>(|(a, b)| O::join::<Trace>(a, b))
}

pub trait RecordableOperation: Operation<Term: Floats, Running: Floats, Total: Floats> {
    /// The operation that joins as this one merges.
    type Above: Operation<Running: Floats>;

    fn append_results(output: Self::Output, results: &mut Vec<f64>);
}

impl<A: RecordableOperation, B: RecordableOperation> RecordableOperation for (A, B) {
    type Above = (A::Above, B::Above);

    fn append_results((a, b): Self::Output, results: &mut Vec<f64>) {
        A::append_results(a, results);
        B::append_results(b, results);
    }
}

macro_rules! operations {
    ($($name:ident<$keys:ident>),*) => {$(
        impl<K: $keys, T, Acc, N: Number> RecordableOperation for $name<K, T, Acc, N>
        where
            T: Addend<Real: Floats> + Floats,
            Acc: Real + Floats,
        {
            type Above = $name<K, Acc, Acc, N>;

            fn append_results(output: N, results: &mut Vec<f64>) {
                results.push(output.widen());
            }
        }
    )*};
}

operations!(Uncompensated<Combine>, Compensated<SumKeys>);

impl<L: RecordableSums> RecordableReducer for Exact<L> {
    fn record() -> Algorithm {
        Algorithm::Exact(L::record())
    }
}

pub trait RecordableSums {
    fn record() -> Vec<ExactSum>;
}

impl<T: Floats, N: Number, const NEGATIVE_INIT: bool> RecordableSums
    for ExactTotal<T, N, NEGATIVE_INIT>
{
    fn record() -> Vec<ExactSum> {
        let init = if NEGATIVE_INIT { -0.0 } else { 0.0 };
        vec![ExactSum { factors: T::COUNT, init, round: |sum| sum.round::<N>().widen() }]
    }
}

impl<A: RecordableSums, B: RecordableSums> RecordableSums for (A, B) {
    fn record() -> Vec<ExactSum> {
        A::record().into_iter().chain(B::record()).collect()
    }
}
