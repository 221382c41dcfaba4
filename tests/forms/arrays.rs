//! An array's `sum()` has the terms of `iter()` in any layout, and its `fold` those that it visits.

use ndarray::{Array3, ArrayView1, ArrayViewD, Zip, arr0, aview1, s};
use reduce_contract::{Float, Reduction};
use reduce_runtime::{Backend, reduction};

use crate::support::{KINDS, expected, plan, rng, values};

macro_rules! sums {
    ($($name:ident $keys:tt)*) => {$(
        #[test]
        fn $name() {
            #[reduction $keys]
            fn sum(array: ArrayViewD<f32>) -> f32 {
                array.sum()
            }
            #[reduction $keys]
            fn folded(array: ArrayViewD<f32>) -> f32 {
                array.fold(0.0, |sum, x| sum + x * x)
            }
            for_each_layout(|array| {
                let mut visited = Vec::new();
                array.fold((), |(), &x| visited.push(x));
                let dot = plan(folded::CONTRACT, &Reduction::dot(Float::F32));
                let got = u64::from(folded(array.view()).to_bits());
                assert_eq!(got, expected(&dot, &visited, Some(&visited)), "{:?}", array.strides());

                let terms: Vec<f32> = array.iter().copied().collect();
                let want = expected(&plan(sum::CONTRACT, &Reduction::sum(Float::F32)), &terms, None);
                for backend in Backend::available() {
                    let got = u64::from(sum::on(backend, array.view()).to_bits());
                    assert_eq!(got, want, "{:?} by {:?} on {backend}", array.shape(), array.strides());
                }
            });
        }
    )*};
}

sums! {
    in_the_default_order()
    in_a_cascade(preset = "torch-2.16")
    in_halves(preset = "numpy-2.3")
}

fn for_each_layout(check: impl Fn(ArrayViewD<f32>)) {
    check(arr0(1.5).view().into_dyn());
    for width in [3, 16, 17, 100, 513, 1300] {
        let elements = values(KINDS[1], 3 * 5 * width, &mut rng(5));
        let array = Array3::from_shape_vec((3, 5, width), elements).unwrap();
        let parts = [
            s![.., .., 1..],
            s![..;-1, 1..;2, ..],
            s![.., .., ..;-1],
            s![.., .., ..;2],
            s![..1, ..1, 1..],
            s![.., ..0, 1..],
        ];
        check(array.view().into_dyn());
        check(array.t().into_dyn());
        parts.iter().for_each(|part| check(array.slice(part).into_dyn()));
        check(array.view().permuted_axes([1, 0, 2]).into_dyn());
        check(array.slice(s![0, 0, ..]).broadcast((4, width)).unwrap().into_dyn());
    }
}

#[test]
fn a_maximum_over_a_zip_of_one_array_is_under_the_contract() {
    #[reduction(nan = "propagate")]
    fn max(array: ArrayView1<f32>) -> f32 {
        Zip::from(array).fold(f32::MIN, |max, &x| max.max(x))
    }
    assert!(max(aview1(&[1.0, 0.0, f32::NAN, 0.0, 2.0]).slice(s![..;2])).is_nan());
}
