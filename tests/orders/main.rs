//! Every backend has the evaluator's bits, for contracts that cover each value of each key.

#[path = "../support/mod.rs"]
mod support;

mod cases;
mod filters;
mod indices;
mod pending;
mod ranks;
mod starts;
mod terms;
#[cfg(not(debug_assertions))]
mod zeros;

use std::collections::BTreeSet;

use half::{bf16, f16};
use reduce_contract::{Contract, Operation, Order, Reduction};
use reduce_runtime::{Backend, reduction};
use support::{KINDS, Kind, Number, expected, plan, rng, values};

/// 0 to 300, and around each place where the tree changes its shape.
fn lengths(order: &Order) -> BTreeSet<usize> {
    let round = order.lanes * order.unroll;
    let mut edges = vec![round, 2 * round, 4 * round];
    if order.cascade > 1 {
        edges.extend([16, 32, 256, 512].map(|rounds| rounds * round));
    }
    for size in order.split.into_iter().chain(order.chunk) {
        edges.extend([1, 2, 3, 4, 5, 8].map(|count| count * size as usize));
    }
    // Kernels take up to 64 blocks of a split at once, and those may differ by a round.
    if let Some(split) = order.split {
        let blocks = [8, 16, 32, 64, 128].into_iter().zip([7, 10, 21, 39, 77]);
        edges.extend(
            blocks.map(|(count, odd)| (count * (split as usize / round * 3 / 4) + odd) * round),
        );
    }
    // Kernels take chunks in sets of 64.
    if let Some(chunk @ ..50) = order.chunk {
        edges.extend([64, 71, 128, 192].map(|count| count * chunk as usize));
    }
    (0..=300).chain(edges.into_iter().flat_map(|edge| edge - 1..=edge + 1)).collect()
}

/// `kernel` gets two inputs, and uses the second if `reduction` is a product.
fn check<T: Number>(
    contract: Contract,
    reduction: Reduction,
    kernel: fn(Backend, &[T], &[T]) -> T,
) {
    let plan = plan(contract, &reduction);
    let mut rng = rng(1);
    let offsets = 64 / size_of::<T>();
    for (case, len) in lengths(&plan.order).into_iter().enumerate() {
        // Eleven turns share no factor with the sixteen offsets or with any lane count.
        let two_kinds = [Kind::Mild, KINDS[(case % 11).clamp(1, 9)]];
        // Each of the shortest lengths has code of its own.
        for &kind in if len <= 9 { &KINDS[..] } else { &two_kinds } {
            let offset = (case + case / offsets) % offsets;
            let (mut a, b) =
                (values::<T>(kind, offset + len, &mut rng), values::<T>(kind, len, &mut rng));
            if let (Operation::Product, Kind::Mild) = (plan.operation, kind) {
                a.iter_mut().for_each(|x| *x = T::from_f64(1.0 + x.to_f64() / 16.0));
            }
            let want = expected(&plan, &a[offset..], reduction.product.then_some(&b));
            for backend in Backend::available() {
                let got = kernel(backend, &a[offset..], &b).bits();
                assert_eq!(
                    got, want,
                    "{contract}: {backend}, {len} {kind:?} elements at offset {offset}"
                );
            }
        }
    }
}

macro_rules! kernel {
    (dot, $ty:ident, $($keys:tt)*) => {{
        #[reduction($($keys)*)]
        fn kernel(a: &[$ty], b: &[$ty]) -> $ty {
            a.iter().zip(b).map(|(a, b)| a * b).sum()
        }
        check(kernel::CONTRACT, Reduction::dot(<$ty>::FLOAT), kernel::on);
    }};
    (sum, $($rest:tt)*) => { kernel!(Sum => (sum()), $($rest)*) };
    (product, $($rest:tt)*) => { kernel!(Product => (product()), $($rest)*) };
    (min, $ty:ident, $($rest:tt)*) => { kernel!(Min => (fold($ty::INFINITY, $ty::min)), $ty, $($rest)*) };
    (max, $ty:ident, $($rest:tt)*) => { kernel!(Max => (fold($ty::NEG_INFINITY, $ty::max)), $ty, $($rest)*) };
    ($operation:ident => ($($end:tt)*), $ty:ident, $($keys:tt)*) => {{
        #[reduction($($keys)*)]
        fn kernel(a: &[$ty], _: &[$ty]) -> $ty {
            a.iter().copied().$($end)*
        }
        let reduction = Reduction { operation: Operation::$operation, ..Reduction::sum(<$ty>::FLOAT) };
        check(kernel::CONTRACT, reduction, kernel::on);
    }};
}

macro_rules! contracts {
    ($($name:ident: $kernel:ident $ty:ident [$($keys:tt)*];)*) => {
        $(#[test]
        fn $name() {
            kernel!($kernel, $ty, $($keys)*);
        })*
    };
}

contracts! {
    default_f32: dot f32 [];
    default_f64: sum f64 [preset = "default", init = -0.0];
    default_fused: dot f32 [contraction = "fma"];
    relaxed_alone: dot f32 [mode = "relaxed", reassociate = false, lanes = 2, tail = "serial"];
    base: dot f32 [mode = "bit_exact", lanes = 8, fold = "left", tail = "fma", acc = f32];
    one_lane: dot f64 [lanes = 1, contraction = "fma"];
    two_lanes: dot f32 [lanes = 2, tail = "lanes", contraction = "fma", init = -0.0];
    pairwise: dot f32 [lanes = 32, fold = "pairwise", tail = "fma(4)"];
    pairwise_narrow: sum f64 [lanes = 4, fold = "pairwise", tail = "lanes"];
    halves: dot f64 [lanes = 16, fold = "halves", tail = "fma(3)", tail_at = "before"];
    widest: sum f32 [lanes = 256, fold = "left", tail = "lanes"];
    tree: sum f32 [lanes = 16, fold = "(15+3)+((1+8)+(0+9+10))+(7+(6+5))+((4+14)+(13+2))+(12+11)", tail_at = "after"];
    spare_serial: dot f32 [lanes = 8, unroll = 3, combine = "left", spare = "serial", contraction = "fma"];
    spare_fused: dot f64 [lanes = 2, unroll = 5, combine = "pairwise", spare = "fma"];
    spare_tail: dot f32 [lanes = 4, unroll = 4, combine = "halves", spare = "tail", tail = "fma(4)"];
    spare_into_lanes: dot f32 [lanes = 16, unroll = 3, combine = "2+(1+0)", spare = "tail", tail = "lanes"];
    pair: dot f32 [lanes = 8, load = "pair", unroll = 2, spare = "fma", tail = "lanes", short = "tail"];
    pair_sum: dot f32 [lanes = 16, load = "pair_sum", unroll = 2, contraction = "fma", short = "scalar"];
    pair_sum_unfused: dot f64 [lanes = 1, load = "pair_sum", contraction = "none"];
    short_into_lanes: dot f32 [lanes = 64, load = "single", unroll = 2, cascade = 2, short = "scalar", spare = "tail", tail = "lanes", contraction = "fma"];
    cascade: dot f32 [lanes = 2, cascade = 2, contraction = "fma"];
    cascade_deep: sum f64 [lanes = 1, unroll = 2, cascade = 8, init = -0.0];
    split: dot f32 [lanes = 4, split = 9, tail = "fma"];
    split_one_lane: sum f64 [lanes = 1, split = 3, init = -0.0];
    split_into_lanes: dot f32 [lanes = 16, fold = "halves", tail = "lanes", split = 40, contraction = "fma"];
    split_chunks: dot f32 [lanes = 2, split = 7, chunk = 101, tail_at = "before", short = "scalar", summation = "compensated"];
    chunk_left: dot f64 [lanes = 4, chunk = 3, merge = "left"];
    chunk_pairwise: sum f32 [lanes = 8, chunk = 21, merge = "pairwise"];
    wide_chunk_left: sum f32 [lanes = 32, chunk = 40, merge = "left"];
    wide_chunk_pairwise: sum f32 [lanes = 32, chunk = 40, merge = "pairwise"];
    chunk_split_cascade: sum f32 [lanes = 1, chunk = 200, split = 70, cascade = 2, merge = "pairwise"];
    widen_term: dot f32 [lanes = 8, acc = f64, widen = "term"];
    widen_input: dot f32 [lanes = 4, acc = f64, widen = "input", tail = "fma"];
    widen_block: dot f32 [lanes = 4, acc = f64, widen = "block", chunk = 10, contraction = "fma"];
    compensated: dot f32 [summation = "compensated"];
    compensated_fused: dot f64 [summation = "compensated", contraction = "fma", lanes = 4, load = "pair_sum", unroll = 2, short = "scalar", split = 64];
    compensated_fused_tail: dot f32 [summation = "compensated", lanes = 8, tail = "fma", tail_at = "before", cascade = 2];
    compensated_blocks: sum f32 [summation = "compensated", lanes = 2, chunk = 16, acc = f64, widen = "block"];
    exact: dot f32 [summation = "exact", contraction = "fma"];
    torch_2_11_sum: sum f32 [preset = "torch-2.11/sum"];
    torch_2_11_norm: dot f64 [preset = "torch-2.11/norm"];
    torch_2_16: dot f32 [preset = "torch-2.16"];
    torch_2_16_bf16: dot bf16 [preset = "torch-2.16"];
    numpy_1_26: sum f64 [preset = "numpy-1.26"];
    numpy_2_3: sum f32 [preset = "numpy-2.3"];
    ndarray: dot f32 [preset = "ndarray-0.17"];
    rust: sum f32 [preset = "rust", summation = "plain"];
    python: sum f64 [preset = "python-3.12"];
    default_f16: dot f16 [];
    default_bf16: sum bf16 [];
    f16_in_f64: dot f16 [lanes = 4, acc = f64, widen = "input"];
    product: product f32 [lanes = 8, unroll = 2, cascade = 2, tail = "lanes", init = -0.0];
    product_wide: product f32 [lanes = 4, acc = f64, chunk = 50, tail_at = "before"];
    min_skip: min f32 [nan = "skip"];
    min_propagate: min f64 [nan = "propagate", lanes = 4];
    max_skip: max bf16 [];
    max_propagate: max f32 [nan = "propagate"];
}

/// A long block of the default order starts its loads at an aligned address, with rotated lanes.
#[test]
fn a_long_input_has_the_same_bits_at_every_offset() {
    #[reduction(contraction = "fma", init = -0.0)]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    #[reduction(summation = "compensated")]
    fn sum(xs: &[f64], _: &[f64]) -> f64 {
        xs.iter().sum()
    }
    fn sweep<T: Number>(
        contract: Contract,
        reduction: Reduction,
        kernel: fn(Backend, &[T], &[T]) -> T,
    ) {
        for (len, kind) in [2047, 2048, 2051, 5400].into_iter().cycle().zip(KINDS) {
            let [a, b] = [1, 2].map(|seed| values::<T>(kind, len, &mut rng(seed)));
            let want = expected(&plan(contract, &reduction), &a, reduction.product.then_some(&b));
            let mut buffer = vec![T::default(); len + 16];
            for offset in 0..16 {
                buffer[offset..][..len].copy_from_slice(&a);
                let got = kernel(Backend::best(), &buffer[offset..][..len], &b);
                assert_eq!(got.bits(), want, "{len} {kind:?} elements at offset {offset}");
            }
        }
    }
    sweep(dot::CONTRACT, Reduction::dot(f32::FLOAT), dot::on);
    sweep(sum::CONTRACT, Reduction::sum(f64::FLOAT), sum::on);
}

/// If a kernel took a neighbouring order by mistake, the inputs above would show it.
#[test]
fn the_inputs_tell_neighbouring_orders_apart() {
    let neighbours = [
        ("lanes = 8", "lanes = 16"),
        ("lanes = 8", r#"lanes = 8, fold = "pairwise""#),
        (r#"lanes = 8, fold = "halves""#, r#"lanes = 8, fold = "((0+4)+(1+5))+((2+6)+(3+7))""#),
        ("lanes = 8", r#"lanes = 8, tail = "fma""#),
        (r#"lanes = 8, tail = "fma(4)""#, r#"lanes = 8, tail = "fma""#),
        ("lanes = 8", r#"lanes = 8, tail = "lanes""#),
        ("lanes = 8", r#"lanes = 8, tail_at = "before""#),
        ("lanes = 8", r#"lanes = 8, contraction = "fma""#),
        ("lanes = 8", r#"lanes = 8, short = "scalar", unroll = 2"#),
        ("lanes = 8, unroll = 4", r#"lanes = 8, unroll = 4, combine = "halves""#),
        ("lanes = 8, unroll = 4", r#"lanes = 8, unroll = 4, spare = "fma""#),
        ("lanes = 8, unroll = 4", r#"lanes = 8, unroll = 4, spare = "tail""#),
        (r#"lanes = 8, load = "pair""#, r#"lanes = 8, load = "pair_sum""#),
        ("lanes = 2", "lanes = 2, cascade = 2"),
        ("lanes = 4, split = 64", "lanes = 4, chunk = 64"),
        ("lanes = 4, chunk = 16", r#"lanes = 4, chunk = 16, merge = "pairwise""#),
        ("lanes = 8, acc = f64", r#"lanes = 8, acc = f64, widen = "input""#),
        ("lanes = 8", r#"lanes = 8, summation = "compensated""#),
    ];
    let mut rng = rng(1);
    let inputs: Vec<[Vec<f32>; 2]> =
        (0..=300).map(|len| [(); 2].map(|()| values(Kind::Mild, len, &mut rng))).collect();
    for (one, other) in neighbours {
        let [a, b] =
            [one, other].map(|keys| plan(keys.parse().unwrap(), &Reduction::dot(f32::FLOAT)));
        let differing = inputs
            .iter()
            .filter(|[x, y]| expected(&a, x, Some(y)) != expected(&b, x, Some(y)))
            .count();
        assert!(differing >= 10, "only {differing} inputs tell `{one}` from `{other}`");
    }
}

#[test]
fn permissions_give_one_of_the_orders_that_they_admit() {
    #[reduction(mode = "relaxed", reassociate = true, contraction = "any")]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }
    let [a, b] = [1, 2].map(|seed| values::<f32>(Kind::Mild, 1000, &mut rng(seed)));
    let admitted = ["", r#"contraction = "fma""#].map(|keys| {
        expected(&plan(keys.parse().unwrap(), &Reduction::dot(f32::FLOAT)), &a, Some(&b))
    });
    for backend in Backend::available() {
        assert!(admitted.contains(&dot::on(backend, &a, &b).bits()));
    }
}

/// CI names the backends that its CPU must run, so that a skipped one fails.
#[test]
fn the_expected_backends_run() {
    let names: Vec<_> = Backend::available().map(Backend::name).collect();
    assert_eq!(names[0], "scalar");
    if let Ok(expected) = std::env::var("EXPECT_BACKENDS") {
        assert_eq!(names.join(","), expected);
    }
    let requested = std::env::var("REDUCE_BACKEND").ok();
    assert_eq!(Backend::best().name(), requested.as_deref().unwrap_or(names[names.len() - 1]));
}
