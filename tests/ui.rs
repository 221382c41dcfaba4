//! What does not compile, and what the compiler then says. The files in `tests/ui` are the list of
//! illegal contracts, bodies and calls.

#[test]
fn illegal_contracts_and_bodies() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/contracts/*.rs");
    cases.compile_fail("tests/ui/bodies/*.rs");
}

#[rustversion::attr(
    not(stable(1.95)),
    ignore = "the compiler words these errors, and changes them"
)]
#[test]
fn calls_and_types_that_are_ruled_out() {
    trybuild::TestCases::new().compile_fail("tests/ui/calls/*.rs");
}
