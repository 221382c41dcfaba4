//! A `min` or a `max` by comparison has the bits of the plain code, for NaN and zeros too.

use reduce_runtime::{Backend, Batch, reduction};

use crate::support::{KINDS, rng, values};

/// Builds each function with and without the attribute, with a test that they agree.
macro_rules! picks {
    ($module:ident $keys:tt $($name:ident($xs:ident, $start:ident) $body:block)*) => {
        #[allow(clippy::needless_range_loop, reason = "it is one of the forms")]
        mod $module {
            use super::*;

            $(#[test]
            fn $name() {
                #[reduction $keys]
                fn annotated($xs: &[f32], $start: f32) -> f32 $body
                fn plain($xs: &[f32], $start: f32) -> f32 $body

                for (xs, start) in inputs().iter().flat_map(|xs| STARTS.map(|start| (xs, start))) {
                    let mut got: Vec<_> = Backend::available().map(|on| annotated::on(on, xs, start)).collect();
                    got.extend([annotated::par(xs, start), 0.0]);
                    annotated::each(Batch::slices(&[xs]), start, got.last_chunk_mut::<1>().unwrap());
                    for got in got {
                        assert_eq!(got.to_bits(), plain(xs, start).to_bits(), "{start} {xs:?}");
                    }
                }
            })*
        }
    };
}

const STARTS: [f32; 7] = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

/// Every three values of which the order can matter, alone and after a kernel's worth of others.
fn inputs() -> Vec<Vec<f32>> {
    const ODD: [f32; 5] = [0.0, -0.0, 2.0, -2.0, f32::NAN];
    let triples = (0..125).map(|i| [i % 5, i / 5 % 5, i / 25].map(|at| ODD[at]));
    let heads = [vec![], vec![3.0; 70], vec![-3.0; 70]];
    let odd = triples.flat_map(|tail| heads.clone().map(|head| [head, tail.into()].concat()));
    let random =
        KINDS.into_iter().flat_map(|kind| [0, 1, 200].map(|len| values(kind, len, &mut rng(3))));
    odd.chain(random).collect()
}

picks! {
    vector(route = "vector")
    first_greatest(xs, start) {
        let mut max = start;
        for &x in xs { if x > max { max = x; } }
        max
    }
    last_least(xs, start) {
        let mut min = start;
        for i in 0..xs.len() { if min >= xs[i] { min = xs[i] } }
        min
    }
    of_a_term(xs, start) {
        let mut max = start;
        for x in xs { if max < -x * 0.5 { max = -x * 0.5; } }
        max
    }
    that_takes_a_nan(xs, start) { xs.iter().fold(start, |a, &b| if a > b { a } else { b }) }
    that_skips_a_nan(xs, start) { xs.iter().fold(start, |a, b| if *b < a { *b } else { a }) }
    assigned(xs, start) {
        let mut min = start;
        xs.iter().for_each(|x| { let x = x.abs(); min = if x > min { min } else { x } });
        min
    }
    both_ends(xs, start) {
        let step = |(low, high): (f32, f32)| f32::from_bits(low.to_bits() ^ high.to_bits().rotate_left(1));
        step(xs.iter().fold((start, start), |(low, high), &x| {
            (if x < low { x } else { low }, if x >= high { x } else { high })
        }))
    }
}

picks! {
    whatever_the_contract(acc = f64, widen = "input", nan = "propagate", lanes = 2, chunk = 64)
    unwidened(xs, start) {
        let mut max = start;
        for x in xs { if x * 0.1 + 0.3 > max { max = x * 0.1 + 0.3; } }
        max
    }
    over_unequal_lengths(xs, start) {
        xs.iter().zip(&[1.0f32; 9]).fold(start, |max, (&x, &y)| if x + y > max { x + y } else { max })
    }
}

/// No kernel could have the bits or the effects of these.
#[reduction]
#[allow(deprecated, reason = "the platform's maths stays as it is written")]
mod as_written {
    pub fn all(xs: &[f32]) -> [f32; 4] {
        let (mut sum, mut sine, mut power, mut max, mut changes) = (0.0, 0.0, 0.0, 0.0, 0.0);
        for &x in xs {
            sum += x;
            if x.sin() > sine {
                sine = x.sin();
            }
        }
        for &x in xs {
            if x.exp() > power {
                power = x.exp();
            }
        }
        for &x in xs {
            if x > max {
                max = {
                    changes = max;
                    x
                };
            }
        }
        [sum, sine, power, changes]
    }
}

#[test]
fn keeps_the_platforms_maths_and_the_effects_of_its_branch() {
    for x in values::<f32>(KINDS[1], 200, &mut rng(5)) {
        assert_eq!(as_written::all(&[x])[..3], [x, x.sin().max(0.0), x.exp()]);
    }
    assert_eq!(as_written::all(&[1.0, 2.0, 3.0])[3], 2.0);
}

#[test]
fn shares_a_loop_with_a_sum() {
    #[reduction(route = "vector")]
    fn both<T: num_traits::Float>(xs: &[T]) -> (T, T) {
        let (mut sum, mut max) = (T::zero(), T::neg_infinity());
        for &x in xs {
            sum = sum + x;
            if x > max {
                max = x;
            }
        }
        (sum, max)
    }
    #[reduction]
    fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    for xs in inputs() {
        let max = xs.iter().fold(f32::NEG_INFINITY, |max, &x| if x > max { x } else { max });
        assert_eq!(
            <[f32; 2]>::from(both(&xs)).map(f32::to_bits),
            [sum(&xs), max].map(f32::to_bits)
        );
    }
}

#[test]
fn takes_nothing_from_a_stream() {
    #[reduction]
    fn scaled(xs: &[f32], k: f32) -> f32 {
        let sum: f32 = xs.iter().sum();
        let mut max = 1.0;
        for own in [k, -k] {
            if own > max {
                max = own;
            }
        }
        sum / max
    }
    let mut stream = scaled::stream(-4.0);
    stream.push(&[6.0, 2.0]);
    assert_eq!(stream.finish(), 2.0);
}

#[test]
fn runs_an_effect_within_its_term() {
    #[reduction]
    fn spread(xs: &[f32], note: &mut impl FnMut(f32)) -> f32 {
        let (mut max, mut sum) = (0.0, 0.0);
        for &x in xs {
            let square = x * {
                note(x);
                x
            };
            if square > max {
                max = square;
            }
            sum += square;
        }
        sum - max
    }
    let mut seen = Vec::new();
    assert_eq!(spread(&[1.0, -3.0, 2.0], &mut |x| seen.push(x)), 5.0);
    assert_eq!(seen, [1.0, -3.0, 2.0]);
}

#[test]
fn leaves_other_types_as_written() {
    #[reduction]
    fn greatest<T: PartialOrd + Clone>(xs: &[T], start: T) -> T {
        xs.iter().fold(start, |max, x| if *x > max { x.clone() } else { max })
    }
    #[reduction]
    fn share(xs: &[f32]) -> f32 {
        let mut max = &xs[0];
        for x in xs {
            if x > max {
                max = x;
            }
        }
        max / xs.iter().sum::<f32>()
    }
    assert_eq!(greatest(&["b".to_owned(), "c".to_owned()], "a".to_owned()), "c");
    assert_eq!((greatest(&[3u32, 9, 4], 0), greatest(&[0.5; 99], 0.0)), (9, 0.5));
    assert_eq!(share(&[1.0, 3.0]), 0.75);
}
