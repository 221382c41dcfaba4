//! `var`, `std` and `prod` of a whole tensor.

use super::Torch;
use crate::compat::element::Stored;
use crate::compat::torch::Element;
use crate::simd::isa::Real;

impl Torch {
    /// `x.var()`, which divides by one less than the length
    #[must_use]
    pub fn var<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(Real::from_f64(self.variance(xs)))
    }

    /// `x.std()`
    #[must_use]
    pub fn std<T: Element>(self, xs: &[T]) -> T {
        T::from_wide(Real::from_f64(self.variance(xs).sqrt()))
    }

    /// `x.prod()`
    #[must_use]
    pub fn prod<T: Element>(self, xs: &[T]) -> T {
        let slots = self.per_thread(xs, T::from_wide(Real::ONE), T::torch_product);
        T::torch_product(slots.as_deref().unwrap_or(xs))
    }

    fn variance<T: Element>(self, xs: &[T]) -> f64 {
        T::torch_squared_deviations(self, xs) / xs.len().saturating_sub(1) as f64
    }
}

/// The kernels of one element type. Their names keep clear of any that a caller may have in scope.
pub trait Statistics: Stored {
    /// The sum of the squared distances from the mean.
    fn torch_squared_deviations(torch: Torch, xs: &[Self]) -> f64;
    /// The product on one thread.
    fn torch_product(xs: &[Self]) -> Self;
}

// Every function is `#[inline]`, so only the programs that call one compile its kernels.
macro_rules! wide {
    (mod $module:ident: $float:ident, lanes = $lanes:tt) => {
        mod $module {
            use super::{Statistics, Torch};

            #[reduce_runtime::reduction(lanes = 1, companion = false)]
            #[inline]
            fn squares(xs: &[$float], mean: f64) -> f64 {
                xs.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum()
            }

            #[reduce_runtime::reduction(
                lanes = $lanes, unroll = 4, combine = "pairwise", spare = "tail", companion = false
            )]
            #[inline]
            fn product(xs: &[$float]) -> $float {
                xs.iter().product()
            }

            impl Statistics for $float {
                #[inline]
                fn torch_squared_deviations(torch: Torch, xs: &[Self]) -> f64 {
                    let mean = torch.mean(xs).into();
                    torch.left_to_right(xs, |xs| squares(xs, mean))
                }

                #[inline]
                fn torch_product(xs: &[Self]) -> Self {
                    product(xs)
                }
            }
        }
    };
}

wide!(mod of_f32: f32, lanes = 8);
wide!(mod of_f64: f64, lanes = 4);

#[cfg(feature = "half")]
mod sixteen_bits {
    use super::{Statistics, Stored, Torch};
    use crate::compat::stepwise::multiply_rows;

    /// Welford's running mean, and the squared distances from it.
    #[derive(Clone, Copy, Default)]
    struct Welford {
        count: f64,
        mean: f64,
        squares: f64,
    }

    impl Welford {
        fn of<T: Stored<Wide = f32>>(xs: &[T]) -> Self {
            xs.iter().fold(Self::default(), |old, x| {
                let (x, count) = (f64::from(x.to_wide()), old.count + 1.0);
                let mean = old.mean + (x - old.mean) / count;
                Self { count, mean, squares: old.squares + (x - old.mean) * (x - mean) }
            })
        }

        #[inline]
        fn merge(self, other: Self) -> Self {
            let (count, distance) = (self.count + other.count, other.mean - self.mean);
            let share = other.count / count;
            let squares = self.squares + other.squares + distance * distance * self.count * share;
            Self { count, mean: self.mean + distance * share, squares }
        }
    }

    fn squared_deviations<T: Stored<Wide = f32>>(torch: Torch, xs: &[T]) -> f64 {
        let shares = torch.per_thread(xs, None, |share| Some(Welford::of(share)));
        let merged = shares.into_iter().flatten().flatten().reduce(Welford::merge);
        merged.unwrap_or_else(|| Welford::of(xs)).squares
    }

    /// The order of the wide types' `product`, in 16 lanes.
    fn product<T: Stored<Wide = f32>>(xs: &[T]) -> T {
        const LANES: usize = 16;
        let times = |a: T, b: T| T::from_wide(a.to_wide() * b.to_wide());

        let (one, (rounds, tail)) = (T::from_wide(1.0), xs.as_chunks::<{ 4 * LANES }>());
        let mut products = [one; 4 * LANES];
        multiply_rows(rounds.as_flattened(), &mut products);
        let lanes = (0..LANES).map(|lane| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|accumulator| products[accumulator * LANES + lane]);
            times(times(a, b), times(c, d))
        });
        lanes.chain(tail.iter().copied()).fold(one, times)
    }

    macro_rules! statistics {
        ($($half:ty),*) => {$(
            impl Statistics for $half {
                #[inline]
                fn torch_squared_deviations(torch: Torch, xs: &[Self]) -> f64 {
                    squared_deviations(torch, xs)
                }

                #[inline]
                fn torch_product(xs: &[Self]) -> Self {
                    product(xs)
                }
            }
        )*};
    }

    statistics!(half::bf16, half::f16);
}
