//! Inputs on which orders disagree, and the comparison with the plain call.

use std::any::type_name;

use half::{bf16, f16};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_contract::{Float, Reduction};
use reduce_gpu::{Batch, Element, Error, Gpu, View};
use reduce_runtime::Contract;

use crate::devices::devices;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Values {
    /// Of both signs and sixteen binades.
    Ordinary,
    /// Near 1, so that a product stays in range.
    NearOne,
    /// Subnormals, and zeros of both signs.
    Tiny,
    /// Any finite bits.
    Wide,
    /// Ordinary, with a few infinities and NaN.
    Special,
}

pub trait Sample: Element + Copy {
    const FLOAT: Float = Float::F32;
    fn sample(rng: &mut ChaCha8Rng, values: Values) -> Self;
}

macro_rules! floats {
    ($($ty:ty: $float:ident, $from:expr;)*) => {$(
        impl Sample for $ty {
            const FLOAT: Float = Float::$float;

            fn sample(rng: &mut ChaCha8Rng, values: Values) -> Self {
                let unit = rng.random_range(-1.0..1.0);
                $from(match values {
                    Values::NearOne => 1.0 + unit / 64.0,
                    Values::Tiny if rng.random_ratio(1, 4) => 0.0 * unit,
                    Values::Tiny => unit * f64::from(Self::MIN_POSITIVE),
                    Values::Wide => {
                        let any = Self::from_bits(rng.random());
                        return if any.is_finite() { any } else { Self::MAX };
                    }
                    Values::Special if rng.random_ratio(1, 150) => {
                        [f64::INFINITY, f64::NEG_INFINITY, f64::NAN][rng.random_range(0..3)]
                    }
                    _ => unit * f64::from(1 << rng.random_range(0..16)) / 4096.0,
                })
            }
        }
    )*};
}

floats! {
    f32: F32, |x| x as f32;
    f64: F64, std::convert::identity;
    f16: F16, f16::from_f64;
    bf16: Bf16, bf16::from_f64;
}

macro_rules! whole {
    ($($ty:ty),*) => {$(
        impl Sample for $ty {
            fn sample(rng: &mut ChaCha8Rng, _: Values) -> Self {
                rng.random()
            }
        }
    )*};
}

whole!(u8, i8, u16, i16, bool);

pub fn samples<T: Sample>(seed: u64, values: Values, len: usize) -> Vec<T> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..len).map(|_| T::sample(&mut rng, values)).collect()
}

/// Oclgrind interprets each instruction, so it gets short inputs.
pub fn is_slow(gpu: &Gpu) -> bool {
    gpu.name().contains("Oclgrind")
}

/// The lengths on and beside each boundary of a tree, and of the groups that merge its blocks.
fn lengths(contract: &Contract, float: Float, longest: usize) -> Vec<usize> {
    let order = contract.plan(&Reduction::sum(float.widened())).unwrap().order;
    let round = order.load_width() * order.unroll;
    let mut steps = vec![1, 4, order.lanes, order.load_width(), round, 1 << 14];
    if order.cascade > 1 {
        steps.extend([16, 256, 1024, 4096].map(|rounds| rounds * round));
    }
    for block in [order.chunk, order.split].into_iter().flatten() {
        steps.extend([1, 16, 256, 4096].map(|blocks| blocks * block as usize));
    }
    let beside = |step| [step - 1, step, step + 1, 2 * step + 3, 3 * step - 1];
    let mut lengths: Vec<_> =
        steps.into_iter().flat_map(beside).filter(|&len| len <= longest).collect();
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

type Pair = [f64; 2];
type Each<X, Y> = fn(&Gpu, Batch<'_, X>, Batch<'_, Y>, &mut [Pair]) -> Result<(), Error>;
type One<X, Y> = fn(&Gpu, View<'_, X>, View<'_, Y>) -> Result<Pair, Error>;

/// The calls of a function of two slices with two results.
pub struct Function<X, Y> {
    pub contract: Contract,
    pub plain: fn(&[X], &[Y]) -> Pair,
    pub each: Each<X, Y>,
    /// If its tree has independent parts.
    pub one: Option<One<X, Y>>,
}

macro_rules! function {
    ($name:ident, $one:expr) => {
        $crate::support::Function {
            contract: $name::CONTRACT,
            plain: $name,
            each: |gpu, xs, ys, out| $name::gpu_each(gpu, xs, ys, out),
            one: $one,
        }
    };
    (serial $name:ident) => {
        $crate::support::function!($name, None)
    };
    ($name:ident) => {
        $crate::support::function!($name, Some(|gpu, xs, ys| $name::gpu(gpu, xs, ys)))
    };
}
pub(crate) use function;

impl<X: Sample, Y: Sample> Function<X, Y> {
    /// Compares on each device: with wide loads in groups of 256, and with narrow ones in groups of 32.
    pub fn check(&self) {
        for device in devices() {
            for (threads, step) in [(256, 16), (32, 3)] {
                let gpu = device.with_group_size(threads);
                let (long, short) = if is_slow(&gpu) { (700, 70) } else { (150_000, 600) };
                self.compare(&gpu, Values::Ordinary, long, step);
                for values in [Values::NearOne, Values::Tiny, Values::Wide, Values::Special] {
                    self.compare(&gpu, values, short, step);
                }
            }
            #[cfg(feature = "cuda")]
            crate::ptx::check(device);
        }
    }

    /// Inputs start at multiples of `step`.
    fn compare(&self, gpu: &Gpu, values: Values, longest: usize, step: usize) {
        let lengths = lengths(&self.contract, X::FLOAT, longest);
        let ragged: Vec<_> =
            (1..).zip(&lengths).map(|(at, len)| at * step..at * step + len).collect();
        let width = 5 * step;
        let rows = (0..9).map(|row| row * width..(row + 1) * width);
        let ranges: Vec<_> = ragged.iter().cloned().chain(rows).collect();
        let len = ranges.iter().map(|range| range.end).max().unwrap();
        let (xs, ys) = (samples::<X>(1, values, len), samples::<Y>(2, values, len));
        let (on_x, on_y) = (gpu.upload(&xs).unwrap(), gpu.upload(&ys).unwrap());

        let mut out = vec![[0.0; 2]; ranges.len()];
        let all_x = Batch::buffers(ranges.iter().map(|range| on_x.slice(range.clone())));
        let all_y = Batch::buffers(ranges.iter().map(|range| on_y.slice(range.clone())));
        (self.each)(gpu, all_x, all_y, &mut out).unwrap();
        for (at, (range, found)) in ranges.into_iter().zip(out).enumerate() {
            let expected = (self.plain)(&xs[range.clone()], &ys[range.clone()]);
            let alone = self.one.filter(|_| at % 8 == 0 || at + 1 == ragged.len());
            let alone =
                alone.map(|one| one(gpu, on_x.slice(range.clone()), on_y.slice(range.clone())));
            for found in [found].into_iter().chain(alone.map(Result::unwrap)) {
                assert_eq!(
                    found.map(f64::to_bits),
                    expected.map(f64::to_bits),
                    "{found:?} for {expected:?}: {} on {values:?} {} in {range:?}, {gpu:?}",
                    self.contract,
                    type_name::<X>(),
                );
            }
        }
    }
}
