//! Bad sizes get a message that names them, before anything is written.

use std::panic::{AssertUnwindSafe, catch_unwind};

use reduce_runtime::{Batch, reduction};

#[reduction(lanes = 4, max_len = 20, max_error = 1e-3)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

const ONES: [f32; 30] = [1.0; 30];

fn message(call: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(call)).unwrap_err().downcast().unwrap()
}

#[track_caller]
fn refused(results: usize, call: impl FnOnce(&mut [f32]), expected: &str) {
    let mut out = vec![-1.0; results];
    assert_eq!(message(|| call(&mut out)), expected);
    assert_eq!(out, vec![-1.0; results]);
}

#[test]
fn batches() {
    let rows = |len, width| Batch::rows(&ONES[..len], width);
    refused(
        2,
        |out| dot::each(rows(7, 3), &ONES[..3], out),
        "a matrix of 7 elements is no whole number of rows of width 3 and stride 3",
    );
    refused(
        3,
        |out| dot::each(Batch::columns(&ONES[..7], 3).stride(5), &ONES[..2], out),
        "a matrix of 7 elements is no whole number of rows of width 3 and stride 5",
    );
    refused(
        2,
        |out| dot::each(rows(6, 0), &ONES[..0], out),
        "a matrix of 6 elements cannot have a width of 0",
    );
    refused(
        2,
        |out| dot::each(Batch::windows(&ONES, 0), &ONES[..0], out),
        "a signal of 30 elements cannot have windows of length 0",
    );
    refused(
        2,
        |out| dot::each(rows(6, 3).stride(2), &ONES[..3], out),
        "a stride of 2 is less than the width of 3",
    );
    refused(
        2,
        |out| dot::each(Batch::windows(&ONES, 3).stride(4), &ONES[..3], out),
        "a stride of 4 applies only to `Batch::rows` and `Batch::columns`",
    );
    refused(
        3,
        |out| dot::par_each(rows(6, 3), &ONES[..3], out),
        "the batch has 2 results, but the output has room for 3",
    );
    refused(
        2,
        |out| dot::each(rows(6, 3), rows(9, 3), out),
        "one batch has 2 results and another has 3",
    );
    refused(
        2,
        |out| dot::each(rows(6, 3), &ONES[..4], out),
        "zipped inputs have different lengths: 3 and 4",
    );
    refused(
        2,
        |out| dot::each(Batch::slices(&[&ONES[..4], &ONES[..5]]), &ONES[..4], out),
        "zipped inputs have different lengths: 5 and 4",
    );
    refused(
        1,
        |out| dot::each(rows(30, 30), &ONES, out),
        "the input has 30 elements, but the contract has max_len = 20",
    );
    refused(
        2,
        |out| dot::each(&ONES, &ONES, out),
        "every argument is a plain slice, so nothing varies over the 2 results: pass a `Batch`",
    );
}

#[test]
fn a_stream_survives_a_refused_piece() {
    let mut stream = dot::stream_of(5);
    stream.push(&ONES[..3], &ONES[..3]);
    assert_eq!(
        message(|| stream.push(&ONES[..3], &ONES[..3])),
        "the stream announced 5 elements, but got 6"
    );
    assert_eq!(
        message(|| stream.push(&ONES[..1], &ONES[..2])),
        "zipped inputs have different lengths: 1 and 2"
    );
    assert_eq!(
        message(|| _ = stream.clone().finish()),
        "the stream announced 5 elements, but got 3"
    );
    stream.push(&ONES[..2], &ONES[..2]);
    assert_eq!(stream.finish(), 5.0);
}

#[test]
fn a_stream_keeps_to_max_len() {
    let expected = "the input has 30 elements, but the contract has max_len = 20";
    assert_eq!(message(|| _ = dot::stream_of(30)), expected);
    assert_eq!(message(|| dot::stream().push(&ONES, &ONES)), expected);
}
