//! The default order in AVX2 intrinsics, as one would write it without the attribute.

/// Moves a pointer on, unseen by the optimiser. That would use a base and an index instead, which
/// costs Intel's cores one more operation per load.
#[inline(always)]
pub fn advance<T>(pointer: *const T, count: usize) -> *const T {
    let mut pointer = pointer.wrapping_add(count);
    // SAFETY: there are no instructions.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) pointer, options(pure, readonly, nostack, preserves_flags));
    }
    pointer
}

macro_rules! default_order {
    (
        $module:ident, $ty:ident, $vector:ident, $integer:ident,
        $zero:ident, $load:ident, $masked_load:ident, $add:ident, $multiply:ident,
        |$register:ident| $fold:block
    ) => {
        pub mod $module {
            use std::arch::x86_64::*;
            use std::mem::MaybeUninit;

            const WIDTH: usize = size_of::<$vector>() / size_of::<$ty>();
            const REGISTERS: usize = 8;
            const ROUND: usize = REGISTERS * WIDTH;
            const CHUNK: usize = 4096;
            static MASKS: [[$integer; WIDTH]; 2] = [[-1; WIDTH], [0; WIDTH]];

            #[target_feature(enable = "avx2")]
            pub fn sum(xs: &[$ty]) -> $ty {
                reduce(xs, xs, |x, _| x)
            }

            #[target_feature(enable = "avx2")]
            pub fn dot(a: &[$ty], b: &[$ty]) -> $ty {
                assert_eq!(a.len(), b.len());
                reduce(a, b, |a, b| $multiply(a, b))
            }

            #[target_feature(enable = "avx2")]
            pub fn norm(xs: &[$ty]) -> $ty {
                reduce(xs, xs, |x, _| $multiply(x, x)).sqrt()
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            fn reduce(
                a: &[$ty],
                b: &[$ty],
                term: impl Fn($vector, $vector) -> $vector + Copy,
            ) -> $ty {
                if a.len() <= CHUNK { chunk(a, b, term) } else { chunks(a, b, term) }
            }

            /// Merges chunks pairwise, as a binary counter carries.
            #[inline(never)]
            #[target_feature(enable = "avx2")]
            fn chunks(
                a: &[$ty],
                b: &[$ty],
                term: impl Fn($vector, $vector) -> $vector + Copy,
            ) -> $ty {
                let mut pending = [MaybeUninit::<$ty>::uninit(); usize::BITS as usize];
                let mut depth = 0;
                let count = a.len().div_ceil(CHUNK);
                for (index, (a, b)) in a.chunks(CHUNK).zip(b.chunks(CHUNK)).enumerate() {
                    let mut sum = chunk(a, b, |a, b| term(a, b));
                    let carries =
                        if index + 1 == count { depth } else { index.trailing_ones() as usize };
                    for _ in 0..carries {
                        depth -= 1;
                        // SAFETY: every slot below the old depth has been written.
                        sum += unsafe { pending[depth].assume_init() };
                    }
                    pending[depth].write(sum);
                    depth += 1;
                }
                // SAFETY: `reduce` sends no empty input here, so the loop wrote the first slot.
                unsafe { pending[0].assume_init() }
            }

            /// The term of two zeros must be zero, as the last load is padded with them.
            #[inline]
            #[target_feature(enable = "avx2")]
            fn chunk(a: &[$ty], b: &[$ty], term: impl Fn($vector, $vector) -> $vector) -> $ty {
                let len = a.len().min(b.len());
                let (mut a, mut b) = (a.as_ptr(), b.as_ptr());
                let mut sums = [$zero(); REGISTERS];
                for _ in 0..len / ROUND {
                    for (register, sum) in sums.iter_mut().enumerate() {
                        let at = register * WIDTH;
                        // SAFETY: a whole round lies within both slices.
                        *sum = $add(*sum, unsafe { term($load(a.add(at)), $load(b.add(at))) });
                    }
                    (a, b) = (super::advance(a, ROUND), super::advance(b, ROUND));
                }
                let rest = len % ROUND;
                for (register, sum) in sums.iter_mut().enumerate() {
                    let at = register * WIDTH;
                    if at + WIDTH <= rest {
                        // SAFETY: a whole vector lies within both slices.
                        *sum = $add(*sum, unsafe { term($load(a.add(at)), $load(b.add(at))) });
                    } else if at < rest {
                        let mask = &MASKS.as_flattened()[WIDTH - rest % WIDTH..][..WIDTH];
                        // SAFETY: the mask is one vector long, and admits the last elements only.
                        let last = unsafe {
                            let mask = _mm256_loadu_si256(mask.as_ptr().cast());
                            term($masked_load(a.add(at), mask), $masked_load(b.add(at), mask))
                        };
                        *sum = $add(*sum, last);
                    }
                }
                let [s0, s1, s2, s3, s4, s5, s6, s7] = sums;
                let even = $add($add(s0, s4), $add(s2, s6));
                let $register = $add(even, $add($add(s1, s5), $add(s3, s7)));
                $fold
            }
        }
    };
}

default_order!(
    single,
    f32,
    __m256,
    i32,
    _mm256_setzero_ps,
    _mm256_loadu_ps,
    _mm256_maskload_ps,
    _mm256_add_ps,
    _mm256_mul_ps,
    |eight| {
        let four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps::<1>(eight));
        let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)))
    }
);

default_order!(
    double,
    f64,
    __m256d,
    i64,
    _mm256_setzero_pd,
    _mm256_loadu_pd,
    _mm256_maskload_pd,
    _mm256_add_pd,
    _mm256_mul_pd,
    |four| {
        let two = _mm_add_pd(_mm256_castpd256_pd128(four), _mm256_extractf128_pd::<1>(four));
        _mm_cvtsd_f64(_mm_add_sd(two, _mm_unpackhi_pd(two, two)))
    }
);
