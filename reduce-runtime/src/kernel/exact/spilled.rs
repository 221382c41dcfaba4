//! Slabs that no draft can sum. Their terms are in memory by now, so this code depends on no
//! user's term and is compiled once.

use super::accumulator::Accumulator;
use super::kind::Kind;
use super::span::{self, LEVEL_BITS, MAX_TOP, PLAIN_BITS, Span};
use crate::simd::array::{Aligned, count};
use crate::simd::backend::{Backend, Task, dispatch};
use crate::simd::isa::{Isa, MAX_WIDTH, Vector};

/// The terms that one step takes: at least two vectors, to hide the latency of an addition.
pub const ROUND: usize = 2 * MAX_WIDTH;
/// The fewest terms for which [`add_scattered`] is faster than adding each alone.
const SCATTER_LEN: usize = 48;

/// The widest span for which a pass per level is faster than [`add_scattered`].
const fn levels_bits<I: Isa>() -> i32 {
    (if I::REGISTER < 64 { 6 } else { 11 }) * LEVEL_BITS + PLAIN_BITS
}

/// Adds the first `len` terms in `parts`, and overwrites them. Each part is a whole number of
/// rounds long. Returns the span of the terms, if a draft could use it.
pub fn add(
    backend: Backend,
    sum: &mut Accumulator,
    kind: Kind,
    parts: &mut [f64],
    len: usize,
) -> Option<Span> {
    let (first, second) = parts.split_at_mut(parts.len() / kind.parts());
    first[len..].fill(-0.0);
    if kind != Kind::F64Product {
        return dispatch(backend, Terms { sum, terms: first, precision: kind.precision() });
    }
    second[len..].fill(0.0);
    if dispatch(backend, Multiply(first, second)) {
        for terms in [first, second] {
            dispatch(backend, Terms { sum, terms, precision: kind.precision() });
        }
    } else {
        first.iter().zip(second).take(len).for_each(|(a, b)| sum.add_product(*a, *b));
    }
    None
}

/// Replaces factors by their rounded products and the errors of those, if both are exact.
struct Multiply<'a>(&'a mut [f64], &'a mut [f64]);

impl Task for Multiply<'_> {
    type Output = bool;

    fn run<I: Isa>(self, isa: I) -> bool {
        let Self(first, second) = self;
        I::FMA
            && isa.enter(
                #[inline(always)]
                move || {
                    let (Some(a), Some(b)) = (measure(isa, first, 53), measure(isa, second, 53))
                    else {
                        return false;
                    };
                    if a.top + b.top >= f64::MAX_EXP || a.unit + b.unit < -1074 {
                        return false;
                    }
                    for (first, second) in vectors::<I>(first).zip(vectors::<I>(second)) {
                        let (a, b) = (isa.load_f64(first), isa.load_f64(second));
                        let product = a.mul(b);
                        product.store(first);
                        // This way round, an error of zero is -0, which changes no sum.
                        a.neg().mul_add(b, product).neg().store(second);
                    }
                    true
                },
            )
    }
}

/// Adds `terms`, which have up to `precision` significant bits, and returns their span.
struct Terms<'a> {
    sum: &'a mut Accumulator,
    terms: &'a mut [f64],
    precision: i32,
}

impl Task for Terms<'_> {
    type Output = Option<Span>;

    fn run<I: Isa>(self, isa: I) -> Option<Span> {
        let Self { sum, terms, precision } = self;
        isa.enter(
            #[inline(always)]
            move || {
                let span = measure(isa, terms, precision);
                match span {
                    // Beside an infinity or NaN, finite terms no longer matter.
                    None => terms.iter().filter(|x| !x.is_finite()).for_each(|&x| sum.add(x)),
                    Some(span) if span.bits() <= levels_bits::<I>() && span.top <= MAX_TOP => {
                        add_levels(isa, sum, terms, span);
                    }
                    Some(span) if terms.len() >= SCATTER_LEN => {
                        add_scattered(isa, sum, terms, span)
                    }
                    Some(_) => terms.iter().for_each(|&x| sum.add(x)),
                }
                span
            },
        )
    }
}

#[inline(always)]
fn vectors<I: Isa>(terms: &mut [f64]) -> impl Iterator<Item = &mut [f64]> {
    terms.chunks_exact_mut(I::WIDTH)
}

#[inline(always)]
fn measure<I: Isa>(isa: I, terms: &[f64], precision: i32) -> Option<Span> {
    let (largest, smallest) = span::no_extremes();
    let mut extremes = (isa.splat_f64(largest), isa.splat_f64(smallest));
    for terms in terms.chunks_exact(I::WIDTH) {
        span::track(&mut extremes, isa.load_f64(terms));
    }
    Span::of_f64(span::lane_extremes(extremes), precision)
}

/// Extracts one level per pass, until plain additions can take the rest.
#[inline(always)]
fn add_levels<I: Isa>(isa: I, sum: &mut Accumulator, terms: &mut [f64], mut span: Span) {
    while span.bits() > PLAIN_BITS {
        let offset = isa.splat_f64(span::offset(span.top));
        let mut levels = [offset; 2];
        for round in terms.chunks_exact_mut(2 * I::WIDTH) {
            count!(i in 0..2 => {
                let terms = &mut round[i * I::WIDTH..];
                span::extract(&mut levels[i], isa.load_f64(terms)).store(terms);
            });
        }
        sum.add(span::lane_sum(levels[0].sub(offset).add(levels[1].sub(offset))));
        span.top -= LEVEL_BITS;
    }
    let mut sums = [isa.splat_f64(-0.0); 2];
    for round in terms.chunks_exact(2 * I::WIDTH) {
        count!(i in 0..2 => sums[i] = sums[i].add(isa.load_f64(&round[i * I::WIDTH..])));
    }
    sum.add(span::lane_sum(sums[0].add(sums[1])));
}

/// Adds each term to one of 64 bins, chosen by the upper six bits of its exponent.
///
/// Scaled by its bin, a term is a multiple of 2^-52 below 2^32. Vectors cut that into two integers
/// of 42 bits, which leaves only their additions to scalar code.
#[inline(always)]
fn add_scattered<I: Isa>(isa: I, sum: &mut Accumulator, terms: &[f64], span: Span) {
    const BIN_BITS: f64 = f64::from_bits(63 << 57);
    const TWO_TO_1023: f64 = f64::from_bits(2046 << 52);
    // Adding one of these leaves a count of 2^-10, or of 2^-52, in the low bits.
    let (high_rounder, low_rounder) =
        (isa.splat_f64(1.5 * (1u64 << 42) as f64), isa.splat_f64(1.5));

    // Neighbours go to different banks, so that like terms do not wait for each other.
    let Aligned(banks) = &mut Aligned([[[0i64; 2]; 64]; 2]);
    // Loading the integers from here is faster than taking them out of wide vectors.
    let Aligned([highs, lows]) = &mut Aligned([[0.0; 4 * ROUND]; 2]);
    for terms in terms.chunks(highs.len()) {
        for (vector, terms) in terms.chunks_exact(I::WIDTH).enumerate() {
            let (terms, at) = (isa.load_f64(terms), vector * I::WIDTH);
            let scale = isa.splat_f64(TWO_TO_1023).sub_bits(terms.and(isa.splat_f64(BIN_BITS)));
            let mut high = high_rounder;
            let rest = span::extract(&mut high, terms.mul(scale));
            high.sub_bits(high_rounder).store(&mut highs[at..]);
            rest.add(low_rounder).sub_bits(low_rounder).store(&mut lows[at..]);
        }
        count!(pair in 0..terms.len() / 2 => count!(bank in 0..2 => {
            let i = 2 * pair + bank;
            let [high, low] = &mut banks[bank][(terms[i].to_bits() >> 57) as usize % 64];
            *high += highs[i].to_bits() as i64;
            *low += lows[i].to_bits() as i64;
        }));
    }
    // The total of two bins still fits 126 bits.
    let pair_of = |exponent: i32| (exponent + 1023) as usize / 64 % 32;
    for pair in pair_of(span.unit.max(-1023))..pair_of(span.top - 1) + 1 {
        let total = |bin: usize| {
            let both = |half: usize| i128::from(banks[0][bin][half] + banks[1][bin][half]);
            (both(0) << 42) + both(1)
        };
        sum.add_wide(total(2 * pair) + (total(2 * pair + 1) << 32), 64 * pair as i32 - 1023 - 52);
    }
}
