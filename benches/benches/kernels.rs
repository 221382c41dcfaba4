//! Our own kernels under criterion, to compare one commit with another.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use half::{bf16, f16};
use reduce_benches::data::{Array, Element, L2};
use reduce_benches::expect::Expect;
use reduce_benches::kernels::{self, TAPS, double, single};
use reduce_benches::peers::loops;
use reduce_runtime::Batch;

const LENGTHS: [usize; 4] = [100, 768, 4096, L2];

fn normal<T: Element>(len: usize, seed: u64) -> Array<T> {
    Array::normal(len, seed).expect("the input fits in memory")
}

/// Checks and times `call` on two inputs, at each length.
fn bench<T: Element, R: Into<f64>>(
    criterion: &mut Criterion,
    (group, name): (&str, &str),
    expect: fn(&[T], &[T]) -> Expect,
    call: impl Fn(&[T], &[T]) -> R,
) {
    let mut group = criterion.benchmark_group(group);
    for len in LENGTHS {
        let (a, b) = (&*normal(len, 0), &*normal(len, 1));
        expect(a, b).check(&[call(a, b).into()]).expect(name);
        group.throughput(Throughput::Elements(len as u64));
        group.bench_function(BenchmarkId::new(name, len), |bencher| {
            bencher.iter(|| call(black_box(a), black_box(b)));
        });
    }
}

fn sum<T: Element>(criterion: &mut Criterion, name: &str, call: impl Fn(&[T]) -> T) {
    bench(criterion, ("sum", name), |xs, _| Expect::sum(xs), |xs, _| call(xs));
}

fn sums(criterion: &mut Criterion) {
    sum(criterion, "f32", single::sum);
    sum(criterion, "f64", double::sum);
    sum(criterion, "torch-2.16", kernels::torch_2_16_sum);
    sum(criterion, "numpy-2.3", kernels::numpy_2_3_sum);
    sum(criterion, "wide", kernels::wide_sum);
    sum(criterion, "compensated", kernels::compensated_sum);
    sum(criterion, "exact f32", single::exact_sum);
    sum(criterion, "exact f64", double::exact_sum);
}

fn dots(criterion: &mut Criterion) {
    bench(criterion, ("dot", "f32"), Expect::dot, single::dot);
    bench(criterion, ("dot", "f64"), Expect::dot, double::dot);
    bench(criterion, ("dot", "f16"), Expect::dot::<f16>, kernels::f16_dot);
    bench(criterion, ("dot", "bf16"), Expect::dot::<bf16>, kernels::bf16_dot);
}

/// `lanes = 8, fold = "left", tail = "fma"` beside the safe loop that has its bits.
fn eight_lanes(criterion: &mut Criterion) {
    let bits = |xs: &[f32], _: &[f32]| Expect::bits([loops::eight_lane_norm(xs).into()]);
    let near = |xs: &[f32], _: &[f32]| Expect::dot(xs, xs).sqrt();
    bench(criterion, ("8-lane norm", "kernel"), bits, |xs, _| kernels::eight_lane_norm(xs));
    bench(criterion, ("8-lane norm", "safe loop"), near, |xs, _| loops::eight_lane_norm(xs));
}

fn batches(criterion: &mut Criterion) {
    let xs = &*normal::<f32>(L2, 0);
    let mut group = criterion.benchmark_group("batch");
    group.throughput(Throughput::Elements(L2 as u64));
    let mut bench = |name: &str, expected: Vec<f32>, call: &dyn Fn(&mut [f32])| {
        let mut out = vec![f32::NAN; expected.len()];
        call(&mut out);
        let answers: Vec<_> = out.iter().copied().map(f64::from).collect();
        Expect::bits(expected.into_iter().map(f64::from)).check(&answers).expect(name);
        group.bench_function(name, |bencher| bencher.iter(|| call(black_box(&mut out))));
    };
    for width in [16, 256, 4096] {
        let expected = xs.chunks(width).map(kernels::torch_2_11_norm).collect();
        bench(&format!("row norms/{width}"), expected, &|out| {
            kernels::torch_2_11_norm::each(Batch::rows(xs, width), out);
        });
    }
    let mut expected = vec![0.0; xs.windows(TAPS.len()).len()];
    loops::convolve(xs, 1, &TAPS, &mut expected);
    bench("convolution", expected, &|out| {
        kernels::filter::each(Batch::windows(xs, TAPS.len()), &TAPS[..], out);
    });
}

criterion_group!(benches, sums, dots, eight_lanes, batches);
criterion_main!(benches);
