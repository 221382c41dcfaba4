//! With the attribute, a function is the same program. Each test is a kind of code whose spelling
//! misleads. Inputs are small whole numbers, whose sums are exact in any order.

const X: [f32; 5] = [1.0, -2.0, 3.0, -4.0, 5.0];

/// The plain call, a batch and a stream of `$f(&X, $k)`.
macro_rules! all_calls {
    ($f:ident, $k:expr) => {{
        let (mut out, mut stream) = ([Default::default()], $f::stream_of(X.len(), $k));
        $f::each(reduce_runtime::Batch::rows(&X, X.len()), $k, &mut out);
        X.chunks(2).for_each(|piece| stream.push(piece));
        [$f(&X, $k), out[0], stream.finish()]
    }};
}

mod borrows;
mod copies;
mod fields;
mod filters;
mod indices;
mod namesakes;
mod order;
mod sizes;
mod steps;
mod syntax;
mod types;
