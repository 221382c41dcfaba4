//! Calls the library beside it.

#![forbid(unsafe_code, clippy::pedantic)]
#![deny(warnings, clippy::nursery)]

use outside::{Sample, squares_f32, squares_f64, statistics};
use rr::{Backend, Batch};

#[rr::reduction(crate = rr, lanes = 8, fold = "left", tail = "fma", acc = f32)]
fn l2_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[cfg(feature = "gpu")]
fn on_a_device() -> Result<(), reduce_gpu::Error> {
    let gpu = reduce_gpu::Gpu::new()?;
    let rows =
        gpu.upload(&[0.60962, 2.0169, -3.36223, 4.05906, 2.73588, 0.0, 3.0, 0.0, 4.0, 0.0])?;
    let mut norms = [0.0; 2];
    l2_norm::gpu_each(&gpu, rows.rows(5), &mut norms)?;
    assert_eq!(norms.map(f32::to_bits), [0x40c9_a36e, 5f32.to_bits()]);
    assert_eq!(statistics::variance::gpu(&gpu, &gpu.upload(&[0.0, 4.0])?, 2)?, Some(4.0));
    Ok(())
}

/// The edition decides when the last temporary of a body is dropped, and what a closure captures.
fn drops_as_its_edition_does() {
    struct Noted<'a>(f32, &'a std::cell::RefCell<Vec<f32>>);
    impl Noted<'_> {
        const fn value(&self) -> f32 {
            self.0
        }
    }
    impl Drop for Noted<'_> {
        fn drop(&mut self) {
            self.1.borrow_mut().push(self.0);
        }
    }
    macro_rules! twice {
        ($($(#[$attr:meta])? $name:ident),*; $parameters:tt $body:tt) => {$($(#[$attr])? fn $name $parameters -> f32 $body)*};
    }
    twice!(plain, #[rr::reduction(crate = rr)] annotated; (xs: &[f32], pair: (Noted<'_>, Noted<'_>)) {
        let local = Noted(3.0, pair.0.1);
        let sum = xs.iter().fold(0.0, move |sum, x| sum + x.min(Noted::value(&pair.0)));
        let mut copy = xs.to_vec();
        sum + Noted(4.0, local.1).value() + copy.drain(1..).sum::<f32>()
    });
    let [expected, found] = [plain, annotated].map(|function| {
        let log = std::cell::RefCell::default();
        function(&[1.0], (Noted(1.0, &log), Noted(2.0, &log)));
        log.into_inner()
    });
    assert_eq!(found, expected);
}

fn main() {
    drops_as_its_edition_does();
    #[cfg(feature = "gpu")]
    on_a_device().unwrap();
    let row = [0.60962, 2.0169, -3.36223, 4.05906, 2.73588];
    for backend in Backend::available() {
        assert_eq!(l2_norm::on(backend, &row).to_bits(), 0x40c9_a36e);
    }
    let sample = Sample { value: 2.0, weight: 3.0 };
    let mut variances = [None; 2];
    statistics::variance::each(Batch::rows(&[1.0, 3.0, 0.0, 4.0], 2), 2, &mut variances);
    let mut stream = statistics::weighted::stream(0.0);
    stream.push(&[sample]);
    let results = (
        (squares_f32(&[3.0, 4.0]), squares_f64(&[]), sample.apply(&[1.0, 2.0])),
        (variances, stream.finish(), statistics::affine(&[2.0], &[3.0], 0.5)),
    );
    assert_eq!(
        format!("{results:?}"),
        "((25.0, -0.0, 9.0), ([Some(1.0), Some(4.0)], 6.0, (7.0, 2.0)))"
    );
}
