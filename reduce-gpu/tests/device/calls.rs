//! Bodies, batches and bad arguments.

use std::cell::RefCell;
use std::sync::{Mutex, MutexGuard};

use reduce_gpu::{Batch, Error, Gpu};
use reduce_runtime::{math, reduction};

use crate::devices::{devices, fresh_devices};
use crate::support::{Values, is_slow, samples};

#[reduction]
mod functions {
    use super::*;

    pub fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    pub fn log_sum_exp(xs: &[f32]) -> f32 {
        let shift = xs.iter().copied().fold(f32::MIN, f32::max).min(f32::MAX);
        shift + math::ln(xs.iter().map(|x| (x - shift).exp()).sum::<f32>())
    }

    /// Two sums in one pass, whose terms use an earlier result and a parameter.
    pub fn moments(xs: &[f32], ws: &[f32], unit: f32, log: &RefCell<Vec<f32>>) -> Option<[f32; 2]> {
        let mean = xs.iter().sum::<f32>() / xs.len() as f32;
        let weighted: f32 = xs.iter().zip(ws).map(|(x, w)| (x - mean) * w).sum();
        let squares: f32 = xs.iter().map(|x| (x - mean) * (x - mean) * unit).sum();
        log.borrow_mut().push(mean);
        (mean > 0.0).then_some([weighted, squares])
    }

    /// A row with a negative sum has bounds out of order, which it never uses.
    pub fn clamped(xs: &[f32]) -> f32 {
        let limit: f32 = xs.iter().sum();
        if limit < 0.0 {
            return limit;
        }
        xs.iter().map(|x| x.clamp(0.0, limit)).sum()
    }

    /// Each result makes its own number of passes.
    pub fn shrink(xs: &[f32], steps: &RefCell<Vec<u32>>) -> Option<(f32, usize)> {
        let mut scale = *[1.0].first().filter(|_| !xs.is_empty())?;
        loop {
            let mut size = 0f32;
            for x in xs {
                size += (x * scale).abs();
            }
            steps.borrow_mut().push(size.to_bits());
            if size < 1.0 {
                return Some((size, xs.len()));
            }
            #[reduction(skip)]
            {
                scale /= 4.0;
            }
        }
    }

    /// The same with no code that could share state, so that the bodies take turns.
    pub fn halvings(xs: &[f32]) -> u32 {
        let (mut scale, mut steps) = (1f32, 0u32);
        while xs.iter().map(|x| x * x * scale).sum::<f32>() > xs.len() as f32 {
            #[reduction(skip)]
            {
                scale /= 4.0;
            }
            steps += 1;
        }
        steps
    }

    pub fn locked(xs: &[f32], log: &Mutex<Vec<f32>>) -> usize {
        let mut log = log.try_lock().unwrap();
        log.push(xs.iter().sum());
        log.len()
    }

    /// `weights` stays on the host.
    pub fn indexed(a: &[f32], b: &[f32], weights: &[f32], first: usize, end: usize) -> [f32; 2] {
        let (mut sum, mut top, weight) = (0.0, f32::NEG_INFINITY, weights[1]);
        for i in first..end {
            sum += a[i] * b[i] * weight;
            top = top.max(a[i]);
        }
        [sum, top]
    }

    pub fn shorter(a: &[f32], b: &[f32], total: &mut f32) {
        for (a, b) in a.iter().zip(b) {
            *total += a * b;
        }
    }

    pub fn generic<T: Copy + for<'a> std::iter::Sum<&'a T>>(xs: &[T]) -> T {
        xs.iter().sum()
    }

    pub fn largest(xs: &[f32; 3]) -> Option<f32> {
        xs.iter().copied().reduce(f32::max)
    }

    pub fn smallest(xs: &[f32]) -> Option<f32> {
        xs.iter().copied().reduce(f32::min)
    }
}
use functions::*;

fn ordinary(seed: u64, len: usize) -> Vec<f32> {
    samples(seed, Values::Ordinary, len)
}

fn bits(values: impl IntoIterator<Item = f32>) -> Vec<u32> {
    values.into_iter().map(f32::to_bits).collect()
}

#[test]
fn rows_share_a_query_and_have_their_own_passes() {
    for gpu in devices() {
        let height = if is_slow(gpu) { 20 } else { 70_000 };
        let (table, query) = (ordinary(1, height * 12), ordinary(2, 12));
        let (on_table, on_query) = (gpu.upload(&table).unwrap(), gpu.upload(&query).unwrap());
        let mut out = vec![0.0; height];
        dot::gpu_each(gpu, on_table.rows(12), &on_query, &mut out).unwrap();
        assert_eq!(bits(out.clone()), bits(table.chunks(12).map(|row| dot(row, &query))));
        log_sum_exp::gpu_each(gpu, on_table.rows(12), &mut out).unwrap();
        assert_eq!(bits(out), bits(table.chunks(12).map(log_sum_exp)));
    }
}

#[test]
fn rows_run_side_by_side_and_then_the_body_once_for_each() {
    for gpu in devices() {
        let height = if is_slow(gpu) { 20 } else { 70_000 };
        let (table, ws) = (ordinary(1, height * 5), ordinary(2, 5));
        let (on_table, on_ws) = (gpu.upload(&table).unwrap(), gpu.upload(&ws).unwrap());
        let (found, expected, mut out) =
            (RefCell::default(), RefCell::default(), vec![None; height]);
        moments::gpu_each(gpu, on_table.rows(5), &on_ws, 0.3, &found, &mut out).unwrap();
        let plain = table.chunks(5).map(|row| moments(row, &ws, 0.3, &expected).map(bits));
        assert!(out.into_iter().map(|own| own.map(bits)).eq(plain));
        assert_eq!(found, expected);

        let mut out = vec![0.0; height];
        clamped::gpu_each(gpu, on_table.rows(5), &mut out).unwrap();
        assert_eq!(bits(out), bits(table.chunks(5).map(clamped)));
    }
}

#[test]
fn more_buffers_than_a_kernel_has_parameters() {
    for gpu in devices() {
        let all: Vec<_> = (0..70).map(|len| ordinary(len, 3 * len as usize)).collect();
        let buffers: Vec<_> = all.iter().map(|xs| gpu.upload(xs).unwrap()).collect();
        let mut out = [0.0; 70];
        dot::gpu_each(gpu, Batch::buffers(&buffers), Batch::buffers(&buffers), &mut out).unwrap();
        assert_eq!(bits(out), bits(all.iter().map(|xs| dot(xs, xs))));
    }
}

#[test]
fn the_body_runs_once_for_each_result_with_its_branches_and_loops() {
    for gpu in devices() {
        let xs = ordinary(1, 200);
        let (buffer, lens) = (gpu.upload(&xs).unwrap(), [200, 0, 1, 30]);
        let (mut found, expected) = (RefCell::default(), RefCell::default());
        let mut out = [None; 4];
        let batch = Batch::buffers(lens.map(|len| buffer.slice(..len)));
        shrink::gpu_each(gpu, batch, &found, &mut out).unwrap();
        assert_eq!(out, lens.map(|len| shrink(&xs[..len], &expected)));
        assert_eq!(found, expected);
        assert!(found.get_mut().len() > 6);

        let mut out = [0; 50];
        halvings::gpu_each(gpu, buffer.rows(4), &mut out).unwrap();
        assert!(
            out.into_iter().eq(xs.chunks(4).map(halvings)) && out.contains(&0) && out.contains(&2)
        );

        let mut out = [0; 2];
        locked::gpu_each(gpu, buffer.rows(100), &Mutex::default(), &mut out).unwrap();
        assert_eq!(out, [1, 2]);
    }
}

#[test]
#[ignore = "slow"]
fn loops_generics_arrays_and_options_have_the_plain_bits() {
    for gpu in devices() {
        let (a, b, wide) =
            (ordinary(1, 300), ordinary(2, 200), samples::<f64>(3, Values::Ordinary, 99));
        let (on_a, on_b) = (gpu.upload(&a).unwrap(), gpu.upload(&b).unwrap());
        for (first, end) in [(0, 200), (3, 150), (500, 400)] {
            let found = indexed::gpu(gpu, &on_a, &on_b, &[1.0, 0.7], first, end).unwrap();
            assert_eq!(bits(found), bits(indexed(&a, &b, &[1.0, 0.7], first, end)));
        }
        let past = indexed::gpu(gpu, &on_a, &on_b, &[1.0, 0.7], 0, 201).unwrap_err();
        assert_eq!(past.to_string(), "a loop counts up to 201, but an input has 200 elements");

        let mut total = 0.0;
        shorter::gpu(gpu, &on_a, &on_b, &mut total).unwrap();
        assert_eq!(total.to_bits(), dot(&a[..200], &b).to_bits());
        assert_eq!(shorter::gpu(gpu, &on_a, &on_b, &mut total), Err(Error::GeneralRoute));
        assert_eq!(total.to_bits(), dot(&a[..200], &b).to_bits());

        assert_eq!(generic::gpu(gpu, &on_a).map(f32::to_bits), Ok(generic(&a).to_bits()));
        let found = generic::gpu(gpu, &gpu.upload(&wide).unwrap());
        assert_eq!(found.map(f64::to_bits), Ok(generic(&wide).to_bits()));

        assert_eq!(largest::gpu(gpu, on_a.slice(..3)), Ok(largest(&[a[0], a[1], a[2]])));
        let short = largest::gpu(gpu, on_a.slice(..2)).unwrap_err();
        assert_eq!(short.to_string(), "an array of 3 is given 2 elements");
        assert_eq!(smallest::gpu(gpu, &on_a), Ok(smallest(&a)));
        assert_eq!(smallest::gpu(gpu, on_a.slice(..0)), Ok(None));
    }
}

#[test]
fn other_parameters_stay_on_the_host_until_the_body_ends() {
    static LOCK: Mutex<()> = Mutex::new(());
    #[reduction]
    fn mean(
        xs: &[f32],
        names: &[&str],
        (ref mut extra, _): (f32, u8),
        _: MutexGuard<'_, ()>,
    ) -> (f32, bool) {
        *extra += 1.0;
        (xs.iter().sum::<f32>() / names.len() as f32 + *extra, LOCK.try_lock().is_err())
    }
    for gpu in devices() {
        let xs = gpu.upload(&[1.0, 2.0]).unwrap();
        assert_eq!(
            mean::gpu(gpu, &xs, &["a", "b"], (1.0, 0), LOCK.lock().unwrap()),
            Ok((3.5, true))
        );
    }
}

#[test]
fn bad_arguments_name_their_cause_and_write_nothing() {
    #[reduction(max_len = 5)]
    fn few(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }
    for gpu in devices() {
        let (six, mut out) = (gpu.upload(&[1f32; 6]).unwrap(), [7.0; 2]);
        let mut each = |a: Batch<'_, f32>, b: Batch<'_, f32>| {
            dot::gpu_each(gpu, a, b, &mut out).unwrap_err().to_string()
        };
        let ragged = Batch::buffers([six.slice(..3), six.slice(..2)]);
        assert_eq!(each(six.rows(3), ragged), "zipped inputs have different lengths: 3 and 2");
        assert_eq!(
            each(six.rows(3), (&six).into()),
            "zipped inputs have different lengths: 3 and 6"
        );
        assert_eq!(each(six.rows(4), six.rows(3)), "6 elements are no whole rows of 4");
        assert_eq!(each(six.rows(0), six.rows(3)), "6 elements are no whole rows of 0");
        assert_eq!(
            each(six.rows(3), six.rows(2)),
            "a batch has 3 results, but the output has room for 2"
        );
        assert!(each((&six).into(), (&six).into()).starts_with("every argument is a plain buffer"));
        assert_eq!(out, [7.0; 2]);

        let long = few::gpu(gpu, &six).unwrap_err();
        assert_eq!(long.to_string(), "the input has 6 elements, but the contract has max_len = 5");
        assert_eq!(few::gpu_each(gpu, six.rows(6), &mut out[..1]), Err(long));
        assert_eq!(few::gpu(&Gpu::new().unwrap(), &six), Err(Error::OtherDevice));
    }
}

#[test]
fn kernels_are_kept_and_buffers_can_be_copied() {
    for gpu in fresh_devices().take(devices().len()) {
        let (mut a, b) = (gpu.upload(&[1f32; 4]).unwrap(), gpu.upload(&[2f32; 8]).unwrap());
        assert_eq!(dot::gpu(&gpu, &a, &a), Ok(4.0));
        a.copy_from(b.slice(4..)).unwrap();
        assert_eq!((dot::gpu(&gpu, &a, &a), dot::gpu(&gpu, &b, &b)), (Ok(16.0), Ok(32.0)));
        assert_eq!(a.copy_from(&b), Err(Error::Size("8 elements cannot replace 4".to_owned())));
        assert_eq!(gpu.sources().len(), 1);
    }
}

#[test]
#[ignore = "needs 9 GB"]
fn lengths_pass_32_bits() {
    #[reduction(acc = f64)]
    fn total(xs: &[u8]) -> f64 {
        xs.iter().map(|&x| f64::from(x)).sum()
    }
    for gpu in devices().iter().filter(|gpu| !is_slow(gpu)) {
        let mut xs = vec![0u8; (1 << 32) + 5000];
        (xs[7], xs[(1 << 31) + 1], xs[(1 << 32) + 9], xs[(1 << 32) + 4999]) = (1, 2, 4, 8);
        assert_eq!(total::gpu(gpu, &gpu.upload(&xs).unwrap()), Ok(15.0));
    }
}

#[test]
#[cfg(feature = "cudarc-0_19")]
fn a_slice_of_cudarc_is_used_in_place_on_its_stream() {
    for (ordinal, other) in
        devices().iter().filter(|gpu| gpu.name().ends_with("(CUDA)")).enumerate()
    {
        let context = reduce_gpu::cudarc::driver::CudaContext::new(ordinal).unwrap();
        let (stream, xs) = (context.new_stream().unwrap(), ordinary(1, 1000));
        let (slice, own) = (stream.clone_htod(&xs).unwrap(), Gpu::on_stream(stream).unwrap());
        for gpu in [&own, other] {
            let view = gpu.view(&slice).unwrap().slice(8..);
            assert_eq!(
                dot::gpu(gpu, view, view).map(f32::to_bits),
                Ok(dot(&xs[8..], &xs[8..]).to_bits())
            );
        }
    }
}

/// The copy of a body for a device must not break a function that never runs on one.
#[test]
fn other_functions_compile_as_they_did() {
    #[reduction]
    mod unusual {
        pub fn shared_len(xs: &[f32], #[allow(unused_variables)] unused: u8) -> f32 {
            let len = std::thread::scope(|scope| scope.spawn(|| xs.len()).join().unwrap());
            xs.iter().sum::<f32>() / len as f32
        }

        pub fn opaque(xs: &[f32]) -> impl std::fmt::Display {
            xs.iter().sum::<f32>()
        }

        pub fn diverging(xs: &[f32]) -> ! {
            panic!("{}", xs.iter().sum::<f32>())
        }
    }
    assert_eq!(unusual::shared_len(&[1.0, 3.0], 0), 2.0);
    assert_eq!(unusual::opaque(&[1.0, 3.0]).to_string(), "4");
    assert!(std::panic::catch_unwind(|| unusual::diverging(&[1.0])).is_err());
}
