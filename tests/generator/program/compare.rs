//! Compares the calls of an annotated function with plain Rust, and exits at the first difference.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::{env, process};

use reduce_runtime::{Backend, Batch};

use crate::vocabulary::Number;

/// Around the short path, a vector, a block and the buffer of the general route.
const LENGTHS: [usize; 8] = [0, 1, 2, 5, 9, 37, 130, 1100];
/// Enough for `par` to leave its thread.
const LONG: usize = 33_000;
const SCALARS: [i8; 4] = [-2, 0, 1, 2];
/// The results of a batch.
const COUNT: usize = 5;

/// Compares one call of `annotated::f` with `plain::f`.
macro_rules! compare {
    (call) => {
        compare!(with calls, |xs, ys, k| annotated::f(xs, ys, k).into())
    };
    (on) => {
        compare!(with backends, |backend, xs, ys, k| annotated::f::on(backend, xs, ys, k).into())
    };
    (par) => {
        compare!(with threads, |xs, ys, k| annotated::f::par(xs, ys, k).into())
    };
    (stream) => {
        compare!(stream |_, k| annotated::f::stream(k))
    };
    (stream_of) => {
        compare!(stream |len, k| annotated::f::stream_of(len, k))
    };
    ($each:ident) => {
        compare!(with batches, |xs, ys, k| {
            let mut out = Default::default();
            annotated::f::$each(xs, ys, k, crate::compare::slots(&mut out));
            out.map(Into::into)
        })
    };
    (stream |$len:pat_param, $k:ident| $open:expr) => {
        compare!(with streams, |piece, xs, ys, $k| {
            let $len = xs.len();
            let mut stream = $open;
            for (xs, ys) in xs.chunks(piece).zip(ys.chunks(piece)) {
                stream.push(xs, ys);
            }
            stream.finish().into()
        })
    };
    (with $comparison:ident, $call:expr) => {
        crate::compare::$comparison::<plain::Element>(|xs, ys, k| plain::f(xs, ys, k).into(), $call)
    };
}

/// Runs the comparison whose seed is the argument.
pub fn main(cases: &[(u64, fn())]) {
    panic::set_hook(Box::new(|_| {}));
    let seed = env::args().nth(1).unwrap();
    cases.iter().find(|case| case.0.to_string() == seed).unwrap().1();
}

thread_local! {
    static EFFECTS: RefCell<Vec<(&'static str, f64)>> = const { RefCell::new(Vec::new()) };
}

pub fn record(effect: &'static str, value: f64) {
    EFFECTS.with_borrow_mut(|effects| effects.push((effect, value)));
}

pub fn slots<R>(out: &mut [R; COUNT]) -> &mut [R] {
    out
}

type Function<T> = fn(&[T], &[T], T) -> Option<T>;

pub fn calls<T: Number>(plain: Function<T>, call: Function<T>) {
    for (xs, ys, k) in inputs(&LENGTHS) {
        let [(expected, due), (found, made)] = [plain, call].map(|f| {
            EFFECTS.take();
            (outcome(|| [f(&xs, &ys, k)]), EFFECTS.take())
        });
        let context = context("the plain call", &xs, k);
        require(&context, expected, found);
        for at in 0..due.len().max(made.len()) {
            require(format_args!("{context}, effect {at}"), due.get(at), made.get(at));
        }
    }
}

pub fn backends<T: Number>(plain: Function<T>, on: fn(Backend, &[T], &[T], T) -> Option<T>) {
    for backend in Backend::available() {
        values(backend.name(), &LENGTHS, plain, &|xs, ys, k| on(backend, xs, ys, k));
    }
}

pub fn threads<T: Number>(plain: Function<T>, par: Function<T>) {
    values("par", &[0, 9, 600, LONG], plain, &par);
}

pub fn streams<T: Number>(plain: Function<T>, stream: fn(usize, &[T], &[T], T) -> Option<T>) {
    for piece in [3, 77] {
        values("a stream", &LENGTHS, plain, &|xs, ys, k| stream(piece, xs, ys, k));
    }
}

pub fn batches<T: Number>(
    plain: Function<T>,
    each: fn(Batch<'_, T>, Batch<'_, T>, T) -> [Option<T>; COUNT],
) {
    for (xs, ys, k) in inputs(&[1, 5, 37].map(|len| len * COUNT)) {
        let len = xs.len() / COUNT;
        let mut rows = xs.chunks(len).zip(ys.chunks(len));
        let rows = [(); COUNT].map(|()| rows.next().unwrap());
        let expected = outcome(|| rows.map(|(xs, ys)| plain(xs, ys, k))).ok();

        let found = outcome(|| each(Batch::rows(&xs, len), Batch::rows(&ys, len), k));
        require(context("rows", &xs, k), &expected, &found.ok());

        let [xs, ys]: [Vec<_>; 2] =
            [&xs, &ys].map(|m| (0..m.len()).map(|at| m[at % COUNT * len + at / COUNT]).collect());
        let found = outcome(|| each(Batch::columns(&xs, COUNT), Batch::columns(&ys, COUNT), k));
        require(context("columns", &xs, k), &expected, &found.ok());
    }
}

/// Compares results, and whether there is a panic. Which panic comes first is not promised.
fn values<T: Number>(
    name: &str,
    lengths: &[usize],
    plain: Function<T>,
    call: &dyn Fn(&[T], &[T], T) -> Option<T>,
) {
    for (xs, ys, k) in inputs(lengths) {
        let (expected, found) = (outcome(|| [plain(&xs, &ys, k)]), outcome(|| [call(&xs, &ys, k)]));
        require(context(name, &xs, k), expected.ok(), found.ok());
    }
}

/// Two slices of each length, of -3 to 3, with each scalar.
fn inputs<T: Number>(lengths: &[usize]) -> Vec<(Vec<T>, Vec<T>, T)> {
    let mut state = 1_u32;
    let mut element = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        T::from(((state >> 16) % 7) as i8 - 3)
    };
    let mut slice = |len| (0..len).map(|_| element()).collect();
    let pairs = lengths.iter().flat_map(|&len| SCALARS.map(|k| (len, k)));
    pairs.map(|(len, k)| (slice(len), slice(len), T::from(k))).collect()
}

/// The results as text, in which NaNs are equal and so are zeros, or the message of a panic.
fn outcome<T: Number, const N: usize>(
    call: impl FnOnce() -> [Option<T>; N],
) -> Result<String, Option<String>> {
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(results) => Ok(format!("{:?}", results.map(|result| Some(result?.into() + 0.0)))),
        Err(payload) => {
            let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
            Err(literal.or(payload.downcast_ref().cloned()))
        }
    }
}

fn context<T: Number>(call: &str, xs: &[T], k: T) -> String {
    format!("{call} on {} elements with k = {}", xs.len(), k.into())
}

fn require<V: PartialEq + std::fmt::Debug>(context: impl std::fmt::Display, expected: V, found: V) {
    if expected != found {
        println!("{context}: plain Rust gives {expected:?}, and the attribute {found:?}");
        process::exit(1);
    }
}
