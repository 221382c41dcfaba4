//! What a function's rustdoc says of its contract.

use reduce_contract::{Contract, Operation};
use syn::{Attribute, parse_quote};

use crate::ir::Reduction;
use crate::plan::Layout;
use crate::plan::route::Route;

pub fn of(contract: &Contract, layout: &Layout<'_>) -> Vec<Attribute> {
    if layout.routes.is_empty() {
        return Vec::new();
    }
    let keys = contract.to_string();
    let keys = if keys.is_empty() { keys } else { format!("({keys})") };
    let mut text = format!("\n # Reduction contract\n\n `#[reduction{keys}]`\n\n");
    let accumulated = layout.routes.iter().flat_map(Route::accumulated);
    for kernel in accumulated.flat_map(|own| own.usual()).flat_map(|case| &case.kernel) {
        let paragraph = format!("\n {}\n\n", kernel.plan.describe());
        if !text.contains(&paragraph) {
            text += &paragraph[1..];
        }
    }
    for route in &layout.routes {
        text.extend(route.site.reductions.iter().map(|reduction| entry(route, reduction)));
    }
    text.lines().map(|line| parse_quote!(#[doc = #line])).collect()
}

/// Names the fastest route that the spelling of `reduction` allows.
fn entry(route: &Route<'_>, reduction: &Reduction) -> String {
    let kind = match reduction.operation {
        Operation::Sum => "sum",
        Operation::Product => "product",
        Operation::Min => "minimum",
        Operation::Max => "maximum",
    };
    let running = reduction.running.map(|place| route.body.text(place));
    let subject = running.map_or(format!("A {kind}"), |name| format!("The {kind} in `{name}`"));
    let route = if route.has_vector() { "vector" } else { "general" };
    let bits = if reduction.is_pick() { ", and has the bits of its comparisons" } else { "" };
    let condition = if reduction.ty.is_open() { ", if it is of floats" } else { "" };
    format!(" - {subject} takes the {route} route{bits}{condition}.\n")
}
