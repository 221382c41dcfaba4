//! Calls that cannot keep the bits of the plain call. Each is bounded by one of these traits,
//! which nothing implements, so that `cargo check` shows the reason and the fix.

macro_rules! reasons {
    ($($name:ident: $message:literal, $fix:literal;)*) => {$(
        #[doc = $message]
        #[diagnostic::on_unimplemented(message = $message, label = "ruled out", note = $fix)]
        pub trait $name {}
    )*};
}

reasons! {
    IndependentParts:
        "`{Self}` cannot use threads: each addition in its tree waits for the one before",
        "add `chunk`, `split` or a `cascade` of 2 or more to the contract, or use `par_each` over many inputs";
    TermsInAnyOrder:
        "`{Self}` cannot use threads: a term may have state, so its calls must stay in order",
        "write each term as a closure that changes no variable outside itself";
    TermWithoutState:
        "`{Self}` cannot stream: a term may have state, which would start anew at each push",
        "write each term as a closure that changes nothing outside itself, and shares no local but numbers with later code";
    OrderWithoutLength:
        "`{Self}` cannot stream without a length: `split` and `cascade` shape the tree by it",
        "call `stream_of(total_len)`";
    TermWithoutLength:
        "`{Self}` cannot stream without a length: a term, or a statement before it, depends on `len()`",
        "call `stream_of(total_len)`";
    OnePass:
        "`{Self}` cannot stream: one of its reductions needs the result of another",
        "that is so too if it follows a use of that result which cannot wait for `finish`; give each reduction its own `let`, or write a function for each pass and give the first result to the second as a parameter";
    SimpleBody:
        "`{Self}` cannot stream: its body is not simple",
        "keep each reduction out of branches, loops, closures and macros, give it one term for each element of its `&[T]` parameters, use those only in reductions, `len()` and `is_empty()`, and write `max` or `min` for a comparison";
    NeutralStart:
        "`{Self}` cannot stream: a reduction has a start value, or may have no result",
        "start a sum at zero and add the value to its result; write `fold(f32::NEG_INFINITY, f32::max)` for `reduce(f32::max)`";
    OwnedParameters:
        "`{Self}` cannot stream: a stream cannot hold its borrowed or `impl Trait` parameters",
        "take slices as `&[T]`, and other parameters by value";
    SharedParameters:
        "`{Self}` has no batch calls: a parameter is `&mut`",
        "take that parameter by `&` or by value, or call the function in a loop";
    SliceParameter:
        "`{Self}` has no batch calls: no parameter is a slice that may have any lifetime",
        "take the input as `&[T]`, and write a bound on its references with `for<'a>`";
    OwnedResult:
        "`{Self}` has no batch or GPU calls: its result borrows or is an `impl Trait`",
        "return a named type that borrows from no parameter";
    VectorRoute:
        "`{Self}` cannot run on a GPU: one of its reductions takes the general route, which runs your own code",
        "state `route = \"vector\"` to see the cause, start each sum at zero, and write `max` or `min` for a comparison in its loop";
    PartsForDevice:
        "`{Self}` cannot spread one input over a GPU: each addition in its tree waits for the one before",
        "add `chunk`, `split` or a `cascade` of 2 or more to the contract, or use `gpu_each` over many inputs";
    WholeParameters:
        "`{Self}` cannot run on a GPU: a reduction does not read `&[T]` parameters element by element",
        "take each input as `&[T]` and read it by `iter`, `zip` or a plain `[i]`, pass single elements as scalars, write `max` or `min` for a comparison, and move sums of other values to a function of their own";
    SlicesOnDevice:
        "`{Self}` cannot run on a GPU: code on the host names a slice that a reduction reads",
        "use that slice only in reductions, `len()` and `is_empty()`, write `max` or `min` for a comparison, and give its length a `let` before a macro uses it";
    PausableBody:
        "`{Self}` cannot run on a GPU: a reduction is inside a closure, or the body has a `static` or an `impl`",
        "write a loop in place of the closure, and move such items out of the function";
}

/// Implemented by the caller of `par` when the feature is on.
#[diagnostic::on_unimplemented(
    message = "`par` and `par_each` need the feature `rayon`",
    label = "ruled out",
    note = "add `features = [\"rayon\"]` to the dependency on reduce-runtime"
)]
pub trait Rayon: crate::calls::caller::Caller + Send + Sync {}

#[cfg(feature = "rayon")]
impl Rayon for crate::calls::caller::Pool {}

/// Implemented by the plain call when the feature is on.
#[diagnostic::on_unimplemented(
    message = "`split` and `cascade` need the number of terms, which this iterator or loop cannot tell",
    label = "its terms must be collected first",
    note = "turn on the feature `std` of reduce-runtime, or reduce a slice"
)]
pub trait Std {}

#[cfg(feature = "std")]
impl Std for crate::calls::caller::Best {}

/// Compiles only with the feature `std`.
#[inline(always)]
pub fn collects(_: impl Std) {}
