//! What a function's rustdoc says of its contract.

use quote::ToTokens;
use reduce_contract::{Contract, Operation, Plan};
use syn::{Attribute, parse_quote};

use crate::plan::Layout;
use crate::plan::route::Route;

pub fn of(contract: &Contract, layout: &Layout<'_, '_>) -> Vec<Attribute> {
    let keys = contract.to_string();
    let attribute = if keys.is_empty() {
        "`#[reduction]`".to_owned()
    } else {
        format!("`#[reduction({keys})]`")
    };
    let mut paragraphs = vec!["# Reduction contract".to_owned(), attribute];
    let usual = layout.reductions().flat_map(|planned| {
        planned.kernels().filter(|&(at, _)| planned.cases[at].element.is_none())
    });
    for description in usual.map(|(_, kernel)| Plan::describe(&kernel.plan)) {
        if !paragraphs.contains(&description) {
            paragraphs.push(description);
        }
    }
    let mut lines: Vec<_> = paragraphs
        .into_iter()
        .flat_map(|paragraph| [String::new(), format!(" {paragraph}")])
        .collect();
    lines.push(String::new());
    lines.extend(layout.routes.iter().flat_map(routes).map(|route| format!(" - {route}")));
    lines.iter().map(|line| parse_quote!(#[doc = #line])).collect()
}

/// For each reduction, the fastest route that its spelling allows.
fn routes<'r>(route: &'r Route<'_, '_>) -> impl Iterator<Item = String> + 'r {
    route.site.reductions.iter().map(move |reduction| {
        let kind = match reduction.operation {
            Operation::Sum => "sum",
            Operation::Product => "product",
            Operation::Min => "minimum",
            Operation::Max => "maximum",
        };
        let running = reduction.running.map(|place| {
            route.terms.body[place].expr.to_token_stream().to_string().replace(' ', "")
        });
        let subject = running.map_or(format!("A {kind}"), |name| format!("The {kind} in `{name}`"));
        format!(
            "{subject} takes the {} route.",
            if route.vectors.is_empty() { "general" } else { "vector" }
        )
    })
}
