//! What does not compile, and what the compiler then says. The files in `tests/ui` are the list of
//! illegal contracts, bodies and calls, and of what stays outside the contract with a warning.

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
fn calls_that_are_ruled_out_and_warnings() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("tests/ui/calls/*.rs");
    cases.compile_fail("tests/ui/warnings/*.rs");
}
