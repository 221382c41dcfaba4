//! Each backend's operations against plain Rust.

use super::backend::{Backend, Task, dispatch};
use super::isa::{Isa, Real, Vector};

struct Roundings<R>(R);

impl<R: Real> Task for Roundings<R> {
    type Output = [R; 4];

    fn run<I: Isa>(self, isa: I) -> [R; 4] {
        let x = self.0.splat(isa);
        [x.floor(), x.ceil(), x.trunc(), x.round_ties_even()].map(|x| x.lane(I::WIDTH - 1))
    }
}

#[test]
fn rounding_to_whole_numbers_matches_the_standard_library() {
    macro_rules! check {
        ($real:ident) => {
            let whole = 1.0 / $real::EPSILON;
            let centres = [0.0, 0.5, 1.0, 1.5, 2.5, whole - 0.5, whole, 2.0 * whole, $real::MAX];
            let near = centres.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
            for x in near.flat_map(|x| [x, -x]) {
                let expected = [x.floor(), x.ceil(), x.trunc(), x.round_ties_even()];
                for backend in Backend::available() {
                    let got = dispatch(backend, Roundings(x));
                    assert_eq!(got.map($real::to_bits), expected.map($real::to_bits), "{x:e}");
                    assert!(dispatch(backend, Roundings($real::NAN)).iter().all(|x| x.is_nan()));
                }
            }
        };
    }
    check!(f32);
    check!(f64);
}
