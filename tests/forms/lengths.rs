//! Loops whose length is a constant, or seems to be, and iterators that misstate theirs.

use reduce_contract::{Contract, Float, Reduction};
use reduce_runtime::reduction;

use crate::support::{KINDS, expected, plan, rng, values};

/// Each input has a seed of its own, as two orders of a few terms often agree.
fn inputs() -> impl Iterator<Item = Vec<f32>> {
    let kinds = KINDS.into_iter().chain([KINDS[1]; 20]);
    kinds.zip(0..).map(|(kind, seed)| values(kind, 1100, &mut rng(seed)))
}

#[track_caller]
fn assert_sum(got: f32, terms: &[f32]) {
    let want = expected(&plan(Contract::default(), &Reduction::sum(Float::F32)), terms, None);
    assert_eq!(u64::from(got.to_bits()), want, "{} terms", terms.len());
}

#[test]
fn loops_between_literals_have_the_tree_of_their_terms() {
    macro_rules! check {
        ($($rows:literal by $width:literal),*) => {$({
            #[reduction(companion = false)]
            fn sums(xs: &[f32], start: f32) -> [f32; 3] {
                let (mut nested, mut started, mut twice) = (0.0, start, 0.0);
                for row in -1..=$rows {
                    for at in 100..$width {
                        let x = xs[(row + 1) as usize * ($width - 100) + at - 100];
                        nested += x;
                        started += x;
                        twice = twice + x + x;
                    }
                }
                [nested, started, twice]
            }
            for xs in inputs() {
                let terms = &xs[..($rows + 2) * ($width - 100)];
                let [nested, started, twice] = sums(&xs, 0.3);
                assert_sum(nested, terms);
                assert_sum(started, &[&[0.3], terms].concat());
                assert_sum(twice, &Vec::from_iter(terms.iter().flat_map(|&x| [x, x])));
            }
        })*};
    }
    // Around 12, 32 and 64 terms, where the last steps differ.
    check!(0 by 101, 1 by 103, 0 by 106, 0 by 108, 3 by 105, 0 by 116, 1 by 121, 0 by 132, 3 by 113);
}

#[test]
fn a_loop_may_fill_its_buffer_with_its_last_term() {
    #[reduction]
    fn from_a_start(xs: &[f32], mut sum: f32) -> f32 {
        for at in 100..163 {
            sum += xs[at - 100];
        }
        sum
    }
    for xs in inputs() {
        assert_sum(from_a_start(&xs, 0.3), &[&[0.3], &xs[..63]].concat());
    }
}

#[test]
fn a_constant_length_may_be_large() {
    #[reduction]
    fn sums<const N: usize>(xs: &[f32; N]) -> [f32; 3] {
        let (mut counted, mut listed) = (0.0, 0.0);
        for at in (0..N).rev() {
            counted += xs[N - 1 - at];
        }
        for (_, x) in xs.iter().enumerate().filter(|(at, _)| *at < N) {
            listed += x;
        }
        [counted, listed, (0..N).rev().map(|at| xs[N - 1 - at]).sum()]
    }
    fn check<const N: usize>() {
        for xs in inputs() {
            let terms = xs.first_chunk::<N>().unwrap();
            sums(terms).into_iter().for_each(|sum| assert_sum(sum, terms));
        }
    }
    check::<5>();
    check::<27>();
    check::<517>();
}

#[test]
fn an_iterator_may_yield_more_than_it_announces() {
    struct Modest<'a>(&'a [f32], usize);
    impl Modest<'_> {
        fn iter(&self) -> Self {
            Self(self.0, self.1)
        }
    }
    impl Iterator for Modest<'_> {
        type Item = f32;

        fn next(&mut self) -> Option<f32> {
            self.0.split_off_first().copied()
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (self.1, Some(self.1))
        }
    }
    #[reduction]
    fn sum(xs: &Modest<'_>) -> f32 {
        xs.iter().sum()
    }
    for xs in inputs() {
        [3, 40].into_iter().for_each(|announced| assert_sum(sum(&Modest(&xs, announced)), &xs));
    }
}

#[test]
#[allow(overflowing_literals, clippy::reversed_empty_ranges, reason = "the start wraps")]
fn a_literal_may_not_be_what_it_spells() {
    #[reduction]
    fn total() -> f32 {
        let mut sum = 0.0;
        for at in 0x80i8..0 {
            sum += f32::from(at);
        }
        sum
    }
    assert_eq!(total(), -8256.0);
}

#[test]
fn a_short_chain_fits_the_small_buffer_of_a_function_that_calls_itself() {
    #[reduction]
    fn deep(xs: &[f64], depth: u8) -> f64 {
        if depth > 0 { deep(xs, depth - 1) } else { xs[..9].iter().chain(&xs[9..]).sum() }
    }
    let plan = plan(Contract::default(), &Reduction::sum(Float::F64));
    for len in [9, 63, 64, 65, 128, 129] {
        let xs = values(KINDS[1], len, &mut rng(6));
        assert_eq!(deep(&xs, 1).to_bits(), expected(&plan, &xs, None), "{len}");
    }
}
