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
        "add `chunk`, `split` or `cascade` to the contract, or use `par_each` over many inputs";
    OrderWithoutLength:
        "`{Self}` cannot stream without a length: `split` and `cascade` shape the tree by it",
        "call `stream_of(total_len)`";
    TermWithoutLength:
        "`{Self}` cannot stream without a length: a term depends on `len()`",
        "call `stream_of(total_len)`";
    OnePass:
        "`{Self}` cannot stream: one of its reductions needs the result of another",
        "write a function for each pass, and give the first result to the second as a parameter";
    SimpleBody:
        "`{Self}` cannot stream: its body is not simple",
        "keep each reduction out of branches, loops and closures, let it run over `&[T]` parameters, and use those only in chains, `len()` and `is_empty()`";
    OwnedParameters:
        "`{Self}` cannot stream: a stream cannot hold its borrowed or generic parameters",
        "take slices as `&[T]` of a concrete type, and other parameters by value";
    SharedParameters:
        "`{Self}` has no batch calls: a parameter is `&mut`",
        "take that parameter by `&` or by value, or call the function in a loop";
    SliceParameter:
        "`{Self}` has no batch calls: no parameter is a slice",
        "take the input as `&[T]`";
    OwnedResult:
        "`{Self}` has no batch calls: its result borrows or is an `impl Trait`",
        "return a named type that borrows from no parameter";
}

/// Implemented by the executor of `par` when the feature is on.
#[diagnostic::on_unimplemented(
    message = "`par` and `par_each` need the feature `rayon`",
    label = "ruled out",
    note = "add `features = [\"rayon\"]` to the dependency on reduce-runtime"
)]
pub trait Rayon: crate::calls::pass::Executor {}

#[cfg(feature = "rayon")]
impl Rayon for crate::calls::pass::Pool {}

/// Implemented by nothing that the macro would have reduced, had it seen the type.
#[diagnostic::on_unimplemented(
    message = "this reduction of `{Self}` would stay serial, as the macro cannot see its type",
    label = "a float behind an alias",
    note = "name the type itself, as in `.sum::<{Self}>()`"
)]
pub trait NoFloat {}

/// Implemented by no float that a loop adds to.
#[diagnostic::on_unimplemented(
    message = "this loop adds to an outer `{Self}`, which would stay serial",
    label = "a sum outside the contract",
    note = "write it as `xs.iter().map(|x| term).sum::<{Self}>()`, or move the loop to a function without the attribute"
)]
pub trait NoAccumulator {}

/// Implemented by no iterator that is reduced to a float.
#[diagnostic::on_unimplemented(
    message = "this reduction would stay serial, as its chain does not start at a slice",
    label = "an iterator that the macro cannot see into",
    note = "write the chain whole, as in `xs.iter().map(|x| x * x).sum::<f32>()`"
)]
pub trait NoIterator {}
