//! Written by generate.rs.

#![allow(unused_parens, unused_variables, clippy::double_parens, clippy::eq_op)]

use half::{bf16, f16};
use reduce_runtime::reduction;

use crate::support::function;

#[test]
fn seed_0() {
    #[reduction(lanes = 8, fold = "left", unroll = 4, combine = "(((0+1)+2)+3)", spare = "tail", tail_at = "before", split = 136, chunk = 7, merge = "pairwise", contraction = "fma", summation = "plain")]
    fn both(xs: &[f16], ys: &[u16]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f32::from(x), f32::from(y)); x + y }).sum();
        let b: f32 = xs.iter().map(|&x| f32::from(x)).product();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
fn seed_1() {
    #[reduction(lanes = 16, fold = "((((9+5)+(13+3))+((15+10)+(((0+1)+6)+((((11+4)+7)+(14+2))+8))))+12)", load = "pair", tail = "fma(3)", cascade = 2, split = 272, chunk = 1000, merge = "pairwise", contraction = "fma", nan = "propagate", acc = f64, widen = "block", summation = "plain")]
    fn both(xs: &[f32], ys: &[bool]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(u8::from(y))); (y * k).round().powi(3) * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_2() {
    #[reduction(lanes = 2, fold = "pairwise", load = "pair", tail = "fma(3)", tail_at = "before", short = "scalar", chunk = 7, merge = "pairwise", init = -0.0, nan = "propagate", summation = "plain")]
    fn both(xs: &[bf16], ys: &[u8]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f32::from(x), f32::from(y)); x + x.powi(3) }).sum();
        let b: f32 = xs.iter().map(|&x| f32::from(x)).product();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_3() {
    #[reduction(contraction = "fma", init = -0.0, summation = "exact")]
    fn both(xs: &[f32], ys: &[i8]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(y)); x + (y * k).recip().clamp(-1.5, 2.0) }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_4() {
    #[reduction(lanes = 8, fold = "((((0+7)+3)+(5+1))+(4+(2+6)))", unroll = 4, combine = "((1+(2+3))+0)", tail_at = "before", short = "scalar", cascade = 4, chunk = 48, acc = f64, widen = "input", summation = "compensated")]
    fn both(xs: &[f16], ys: &[i8]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f64::from(x), f64::from(y)); x.mul_add(x, (y * k)).abs().sqrt() * x }).sum();
        let b: f64 = xs.iter().map(|&x| f64::from(x)).sum();
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_5() {
    #[reduction(lanes = 8, fold = "((7+0)+(((3+6)+1)+(5+(4+2))))", unroll = 4, combine = "pairwise", spare = "tail", load = "pair_sum", tail_at = "before", short = "scalar", cascade = 3, split = 24, init = -0.0, nan = "propagate", summation = "plain")]
    fn both(xs: &[f32], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, y); x.signum().clamp(-1.5, 2.0) * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).fold(f32::NEG_INFINITY, f32::max);
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_6() {
    #[reduction(lanes = 1, fold = "0", tail_at = "before", short = "scalar", split = 100, contraction = "fma", nan = "propagate", acc = f64, widen = "input", summation = "plain")]
    fn both(xs: &[f32], ys: &[u8]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(y)); x.mul_add((y * k), x).abs().sqrt() * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).product();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_7() {
    #[reduction(contraction = "fma", summation = "exact")]
    fn both(xs: &[f32], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, y); (y * k) * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_8() {
    #[reduction(lanes = 2, fold = "halves", tail = "fma", short = "scalar", split = 34, chunk = 48, merge = "pairwise", contraction = "fma", init = -0.0, nan = "propagate", summation = "compensated")]
    fn both(xs: &[f32], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, y); (y * k) * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).fold(f32::NEG_INFINITY, f32::max);
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_9() {
    #[reduction(contraction = "fma", summation = "exact")]
    fn both(xs: &[f32], ys: &[bool]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(u8::from(y))); x * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).fold(f32::NEG_INFINITY, f32::max);
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_10() {
    #[reduction(lanes = 4, fold = "(3+((2+0)+1))", unroll = 2, combine = "halves", load = "pair", tail_at = "before", cascade = 2, chunk = 4096, merge = "pairwise", contraction = "fma", nan = "propagate", summation = "plain")]
    fn both(xs: &[f32], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, y); (y * k) * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_11() {
    #[reduction(contraction = "fma", init = -0.0, summation = "exact")]
    fn both(xs: &[f32], ys: &[bool]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(u8::from(y))); x * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_12() {
    #[reduction(lanes = 8, fold = "halves", unroll = 1, combine = "pairwise", load = "pair", tail_at = "before", short = "scalar", cascade = 3, chunk = 4096, contraction = "fma", init = -0.0, acc = f64, widen = "input", summation = "compensated")]
    fn both(xs: &[f32], ys: &[bool]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(u8::from(y))); (-(-x.abs()).exp().abs()).exp() * x }).sum();
        let b: f32 = xs.iter().map(|&x| x).fold(f32::NEG_INFINITY, f32::max);
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_13() {
    #[reduction(lanes = 4, fold = "left", load = "pair", tail = "fma(3)", tail_at = "before", cascade = 4, split = 12, acc = f64, widen = "block", summation = "plain")]
    fn both(xs: &[f32], ys: &[u16]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(y)); x + x.round_ties_even().copysign(x) }).sum();
        let b: f32 = xs.iter().map(|&x| x).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_14() {
    #[reduction(lanes = 2, fold = "halves", unroll = 1, combine = "pairwise", tail_at = "before", short = "scalar", chunk = 4096, contraction = "fma", init = -0.0, summation = "plain")]
    fn both(xs: &[f16], ys: &[f16]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f64::from(x), f64::from(y)); y.to_radians().floor() * x }).sum();
        let b: f64 = xs.iter().map(|&x| (f64::from(x) - a / 64.0).powi(2)).sum();
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_15() {
    #[reduction(lanes = 1, fold = "0", unroll = 1, combine = "halves", tail_at = "before", chunk = 1000, acc = f64, widen = "block", summation = "compensated")]
    fn both(xs: &[f16], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f32::from(x), y); x * x }).sum();
        let b: f32 = xs.iter().map(|&x| f32::from(x)).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_16() {
    #[reduction(init = -0.0, nan = "propagate", summation = "exact")]
    fn both(xs: &[f64], ys: &[i8]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f64::from(y)); x + (-(x / (y * k)).abs()).exp() }).sum();
        let b: f64 = xs.iter().map(|&x| x).fold(f64::NEG_INFINITY, f64::max);
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_17() {
    #[reduction(contraction = "fma", init = -0.0, summation = "exact")]
    fn both(xs: &[f16], ys: &[f16]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f64::from(x), f64::from(y)); (y * k).trunc().floor() * x }).sum();
        let b: f64 = xs.iter().map(|&x| f64::from(x)).fold(f64::NEG_INFINITY, f64::max);
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_18() {
    #[reduction(lanes = 4, fold = "halves", unroll = 1, combine = "halves", tail_at = "before", short = "scalar", cascade = 8, chunk = 1000, merge = "pairwise", summation = "compensated")]
    fn both(xs: &[f32], ys: &[u16]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(y)); x + (-(y * k).floor().abs()).exp() }).sum();
        let b: f32 = xs.iter().map(|&x| (x - a / 64.0).powi(2)).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_19() {
    #[reduction(lanes = 2, fold = "halves", unroll = 4, combine = "(((3+1)+0)+2)", spare = "fma", tail_at = "before", short = "scalar", cascade = 2, nan = "propagate", summation = "plain")]
    fn both(xs: &[f32], ys: &[i16]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(y)); (-y.abs()).exp().floor() * x }).sum();
        let b: f32 = xs.iter().map(|&x| (x - a / 64.0).powi(2)).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_20() {
    #[reduction(lanes = 2, fold = "pairwise", unroll = 1, combine = "halves", spare = "fma", tail = "lanes", split = 6, contraction = "fma", summation = "plain")]
    fn both(xs: &[bf16], ys: &[i16]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f64::from(x), f64::from(y)); (x * x).mul_add((if !y.is_infinite() { y } else { x }), (y * k).round_ties_even()) * x }).sum();
        let b: f64 = xs.iter().map(|&x| f64::from(x)).product();
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_21() {
    #[reduction(contraction = "fma", summation = "exact")]
    fn both(xs: &[f32], ys: &[bool]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, f32::from(u8::from(y))); x + x.mul_add(x, x).powi(-2) }).sum();
        let b: f32 = xs.iter().map(|&x| x).fold(f32::NEG_INFINITY, f32::max);
        [a, b].map(f64::from)
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_22() {
    #[reduction(contraction = "fma", nan = "propagate", summation = "exact")]
    fn both(xs: &[f16], ys: &[u8]) -> [f64; 2] {
        let k: f64 = 0.3;
        let a: f64 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (f64::from(x), f64::from(y)); x.recip().round_ties_even() * x }).sum();
        let b: f64 = xs.iter().map(|&x| f64::from(x)).sum();
        [a, b]
    }
    function!(both).check();
}

#[test]
#[ignore = "slow"]
fn seed_23() {
    #[reduction(summation = "exact")]
    fn both(xs: &[f32], ys: &[f32]) -> [f64; 2] {
        let k: f32 = 0.3;
        let a: f32 = xs.iter().zip(ys).map(|(&x, &y)| { let (x, y) = (x, y); x + (y - (y * k)).max(y.max((y * k)).min((y * k))).min((y * k).abs().sqrt()) }).sum();
        let b: f32 = xs.iter().map(|&x| (x - a / 64.0).powi(2)).sum();
        [a, b].map(f64::from)
    }
    function!(both).check();
}
