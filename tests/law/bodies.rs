//! Batches and streams run a body in stages. None of that may show.

use std::cell::Cell;
use std::hint::black_box;
use std::sync::Mutex;
use std::thread;

use reduce_runtime::{Batch, reduction};

use crate::{LONG, POOLS};

const MATRIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

#[test]
fn an_effect_happens_once_per_result() {
    #[reduction]
    fn counted(xs: &[f32], calls: &Cell<u8>) -> f32 {
        calls.set(calls.get() + 1);
        let mean = xs.iter().sum::<f32>() / xs.len() as f32;
        xs.iter().map(|x| x - mean + 1.0).sum()
    }
    #[reduction]
    fn numbered(xs: &[f32], calls: &Cell<u8>) -> f32 {
        let number = f32::from(calls.replace(calls.get() + 1));
        xs.iter().map(|x| x * number).sum::<f32>() / number
    }
    let (calls, mut out) = (Cell::new(0), [0.0; 3]);
    counted::each(Batch::columns(&MATRIX, 3), &calls, &mut out);
    assert_eq!((calls.get(), out), (3, [2.0; 3]));
    numbered::each(Batch::rows(&MATRIX, 2), &calls, &mut out);
    assert_eq!((calls.get(), out), (6, [3.0, 7.0, 11.0]));
}

#[test]
fn scalars_reach_the_terms_through_statements_and_guards() {
    #[reduction]
    fn scaled(xs: &[f32], parts: u32, text: String) -> Result<f32, String> {
        if parts == 0 {
            return Err("no parts".into());
        }
        let mut scale = (12 / parts) as f32;
        scale += text.parse::<f32>().map_err(|error| error.to_string())?;
        assert!(!xs.is_empty());
        Ok(xs.iter().map(|x| x * scale).sum::<f32>())
    }
    for (parts, text) in [(4, "0.5"), (0, "1"), (2, "x")] {
        let mut out = [Ok(0.0), Ok(0.0)];
        scaled::each(Batch::rows(&MATRIX, 3), parts, text.to_owned(), &mut out);
        assert_eq!(out, [0, 3].map(|at| scaled(&MATRIX[at..][..3], parts, text.to_owned())));
        let mut stream = scaled::stream(parts, text.to_owned());
        MATRIX.chunks(4).for_each(|piece| stream.push(piece));
        assert_eq!(stream.finish(), scaled(&MATRIX, parts, text.to_owned()));
    }
}

#[test]
#[expect(non_snake_case, reason = "ported mathematics has such names")]
fn a_scalar_may_change_through_an_alias_or_be_shadowed() {
    #[reduction]
    fn scaled(xs: &[f32], K: f32, weights: [f32; 2], at: usize) -> f32 {
        if xs.is_empty() || at >= 2 {
            return -1.0;
        }
        let K = K * 2.0;
        let mut scale = 1.0f32;
        let alias = &mut scale;
        *alias = K;
        xs.iter().map(|x| x * scale * weights[at]).sum()
    }
    for (at, expected) in [(1, 126.0), (2, -1.0)] {
        let mut out = [0.0];
        scaled::each(Batch::rows(&MATRIX, 6), 1.0, [2.0, 3.0], at, &mut out);
        let mut stream = scaled::stream_of(6, 1.0, [2.0, 3.0], at);
        stream.push(&MATRIX);
        assert_eq!([out[0], stream.finish(), scaled(&MATRIX, 1.0, [2.0, 3.0], at)], [expected; 3]);
    }
}

#[test]
fn a_body_may_handle_unequal_lengths_itself() {
    #[reduction]
    fn dot(a: &[f32], b: &[f32]) -> Option<f32> {
        if a.len() != b.len() {
            return None;
        }
        Some(a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>())
    }
    let mut out = [Some(0.0); 2];
    dot::each(Batch::rows(&MATRIX, 3), &[1.0], &mut out);
    assert_eq!(out, [None; 2]);
}

#[test]
fn constants_and_arrays_are_the_same_for_every_result() {
    #[reduction(lanes = 1)]
    fn filters(window: &[f32], taps: &[f32; 2]) -> [f32; 2] {
        const DIFFERENCE: [f32; 2] = [-1.0, 1.0];
        let smooth: f32 = window.iter().zip(taps).map(|(x, tap)| x * tap).sum();
        [smooth, window.iter().zip(&DIFFERENCE).map(|(x, tap)| x * tap).sum::<f32>()]
    }
    let mut out = [[0.0; 2]; 2];
    filters::each(Batch::windows(&[1.0, 3.0, 9.0], 2), &[0.5, 0.5], &mut out);
    assert_eq!(out, [[2.0, 2.0], [6.0, 6.0]]);
}

#[test]
fn empty_batches_and_slices_work() {
    #[reduction]
    fn offsets(xs: &[f32]) -> f32 {
        xs.iter().map(|x| x / (xs.len() - 1) as f32).sum()
    }
    offsets::each(Batch::slices(&[]), &mut []);
    offsets::par_each(Batch::windows(&MATRIX, 7), &mut []);
    let mut out = [1.0; 3];
    offsets::each(Batch::slices(&[&[], &MATRIX[..2], &MATRIX[..3]]), &mut out);
    assert_eq!(out, [0.0, 3.0, 3.0]);
    offsets::each(Batch::columns(&[], 3), &mut out);
    assert_eq!(out, [0.0; 3]);
}

#[test]
fn an_empty_piece_or_input_runs_nothing_that_a_check_would_have_stopped() {
    #[reduction]
    fn by_first(xs: &[f32], weights: Vec<f32>) -> f32 {
        if xs.is_empty() {
            return -1.0;
        }
        let first = weights[0];
        xs.iter().map(|x| x * first).sum()
    }
    #[reduction]
    fn relative(xs: &[f32], weights: &Vec<f32>) -> f32 {
        let mut sum = 0.0f32;
        for (x, weight) in xs.iter().zip(weights) {
            sum += x * weight / weights[0];
        }
        sum
    }
    let mut stream = by_first::stream(Vec::new());
    stream.push(&[]);
    assert_eq!(stream.finish(), -1.0);
    let mut out = [1.0; 2];
    relative::each(Batch::rows(&MATRIX, 3), &Vec::new(), &mut out);
    assert_eq!(out, [0.0; 2]);
}

#[test]
#[should_panic(expected = "min > max")]
fn the_bounds_of_a_clamp_are_checked_for_each_result() {
    #[reduction]
    fn clamped(xs: &[f32]) -> f32 {
        let sum: f32 = xs.iter().sum();
        xs.iter().map(|x| x.clamp(-sum, sum)).sum()
    }
    clamped::each(Batch::rows(&[1.0, 2.0, -1.0, -2.0], 2), &mut [0.0; 2]);
}

#[test]
#[expect(
    clippy::toplevel_ref_arg,
    clippy::needless_borrow,
    reason = "any pattern may name a slice"
)]
fn a_slice_keeps_its_length_under_any_pattern() {
    #[reduction]
    fn mean(xs: &[f32], ref ys: &[f32]) -> f32 {
        xs.iter().sum::<f32>() / ys.len() as f32
    }
    let mut out = [0.0; 2];
    mean::each(Batch::rows(&MATRIX, 3), &[0.0; 3], &mut out);
    assert_eq!(out, [2.0, 5.0]);
}

#[test]
fn a_scalar_has_the_type_that_later_code_gives_it() {
    #[reduction]
    fn renamed(xs: &[f64]) -> (f64, f32) {
        let k = 0.1;
        (xs.iter().map(|x| (x, k)).map(|(x, own)| x * own as f64).sum(), k)
    }
    #[reduction]
    fn shifted(xs: &[f32]) -> (f32, u32) {
        let k = [1 << 31, 1][0];
        (xs.iter().map(|x| x * k as f32).sum(), k)
    }
    let mut stream = renamed::stream();
    stream.push(&[1.0]);
    assert_eq!(stream.finish(), (0.1f32.into(), 0.1));
    let mut out = [(0.0, 0)];
    shifted::each(Batch::rows(&[1.0], 1), &mut out);
    assert_eq!(out, [(2f32.powi(31), 1 << 31)]);
}

#[test]
fn any_statement_may_ask_for_the_length() {
    #[reduction]
    fn signed(xs: &[f32]) -> f32 {
        let _ = u8::try_from(xs.len());
        let 1..=100 = xs.len() else { return 0.0 };
        let (sign, count);
        (sign, count) = if xs.len() > 3 { (-1.0, xs.len()) } else { (1.0, 1) };
        xs.iter().map(|&x| black_box(x)).sum::<f32>() * sign / count as f32
    }
    let mut stream = signed::stream_of(6);
    MATRIX.chunks(4).for_each(|piece| stream.push(piece));
    assert_eq!(stream.finish(), -3.5);
}

#[test]
fn sums_that_read_one_struct_are_independent() {
    #[derive(Clone)]
    struct Settings {
        scale: f32,
    }
    #[reduction]
    fn ratio(xs: &[f32], settings: Settings) -> f32 {
        let sum: f32 = xs.iter().map(|&x| black_box(x) * settings.scale).sum();
        let squares: f32 = xs.iter().map(|&x| black_box(x * x) * settings.scale).sum();
        squares - sum
    }
    let mut stream = ratio::stream(Settings { scale: 2.0 });
    MATRIX.chunks(4).for_each(|piece| stream.push(piece));
    assert_eq!(stream.finish(), 140.0);
}

#[test]
fn columns_of_structs_are_copied() {
    #[reduction]
    fn letters(words: &[String]) -> f64 {
        words.iter().map(|word| word.len() as f64).sum()
    }
    let mut out = [0.0; 2];
    letters::each(Batch::columns(&["a", "bb", "cccc", ""].map(String::from), 2), &mut out);
    assert_eq!(out, [5.0, 2.0]);
}

#[test]
fn only_a_large_input_leaves_the_calling_thread() {
    #[reduction]
    fn watched(xs: &[f32], seen: &Mutex<Vec<thread::ThreadId>>) -> f32 {
        xs.iter().map(|&x| note_thread(x, seen)).sum()
    }
    fn note_thread(x: f32, seen: &Mutex<Vec<thread::ThreadId>>) -> f32 {
        if x > 0.0 {
            seen.lock().unwrap().push(thread::current().id());
        }
        x
    }
    let threads = |len| {
        let (mut xs, seen) = (vec![0.0; len], Mutex::default());
        xs[len - 1] = 1.0;
        watched::par(&xs, &seen);
        seen.into_inner().unwrap()
    };
    assert_eq!(threads(1000), [thread::current().id()]);
    if rayon::current_num_threads() > 1 {
        assert_ne!(threads(100_000), [thread::current().id()]);
    }
}

#[test]
#[should_panic(expected = "a negative element")]
fn a_panic_in_a_term_reaches_the_caller() {
    #[reduction]
    fn checked(xs: &[f32]) -> f32 {
        xs.iter().map(|&x| if x < 0.0 { panic!("a negative element") } else { x }).sum()
    }
    let mut xs = vec![1.0; LONG / 8];
    xs[LONG / 9] = -1.0;
    POOLS[3].install(|| checked::par(&xs));
}

#[test]
fn a_pending_function_has_its_bits_on_threads_and_in_a_stream() {
    #[reduction]
    fn entropy(xs: &[f64]) -> f64 {
        xs.iter().map(|&x| magnitude(x)).map(|p| -p * p.ln()).sum()
    }
    #[reduction(route = "vector")]
    fn in_vectors(xs: &[f64]) -> f64 {
        xs.iter().map(|x| x.abs()).map(|p| -p * p.ln()).sum()
    }
    fn magnitude(x: f64) -> f64 {
        x.abs()
    }
    let xs = Vec::from_iter((0..70_000).map(|at| (f64::from(at) * 0.7 - 9000.1).recip()));
    let mut stream = entropy::stream();
    xs.chunks(1501).for_each(|chunk| stream.push(chunk));
    let got = [entropy(&xs), entropy::par(&xs), stream.finish()];
    assert_eq!(got.map(f64::to_bits), [in_vectors(&xs).to_bits(); 3]);
}
