//! The manual. This module has no code, and exists only in the documentation.
//!
//! To begin, read [the attribute](attribute), [choosing a contract](accuracy) and
//! [the calls](calls). The other pages are for look-up.

// The files beside this one are symbolic links into `docs/`, and `cargo package` copies the pages.
//
// A page links to another as `[text][contract#order]`. Its head defines that label as a file, for
// readers of the repository, and ends with an HTML comment. Opening a comment before the page hides
// the head from rustdoc, which then takes the label for the path of a module here.
macro_rules! pages {
    ($($(#[$summary:meta])* $module:ident: $file:literal;)*) => {$(
        $(#[$summary])*
        #[doc = concat!("\n<!--\n", include_str!($file))]
        pub mod $module {}
    )*};
}

pages! {
    /// What a function under `#[reduction]` may contain, and what makes it fast.
    attribute: "attribute.md";
    /// Every key, value, preset and conflict of a contract.
    contract: "contract.md";
    /// Backends, batches, threads and streams.
    calls: "calls.md";
    /// How to get the bits of PyTorch, NumPy and other libraries.
    porting: "porting.md";
    /// Which contract to choose, with the error and the speed of each.
    accuracy: "accuracy.md";
    /// Exact sums, means and variances, and how to merge and store them.
    exact: "exact.md";
    /// The proven bound on the error of a sum.
    error_bound: "error-bound.md";
    /// The `reduce` command, which shows, compares and recovers orders.
    cli: "cli.md";
    /// What is tested on which target.
    platforms: "platforms.md";
}
