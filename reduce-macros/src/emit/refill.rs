//! Writes a loop that offers terms as two: one that fills the buffers, and one that empties them.
//!
//! The optimiser then sees that no offer in the inner loop calls a kernel, and can vectorise it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, ExprWhile, Lifetime};

use super::Emitter;
use super::general::{accumulator_in, held_value};
use crate::ir::{NodeId, Update};
use crate::plan::counts::seems_fixed;
use crate::plan::route::Route;
use crate::syntax::peel;

impl Emitter<'_> {
    /// `code`, which is that of `node`, in two loops if it is one that offers terms.
    pub(super) fn refilling(&self, node: NodeId, mut code: Expr) -> TokenStream {
        // The user's parentheses would draw a warning around a name that stands for the head.
        if let Expr::ForLoop(ExprForLoop { expr, .. }) = &mut code
            && let Expr::Paren(head) = &mut **expr
        {
            head.paren_token = Default::default();
        }
        let (iterator, label, round) = match &code {
            Expr::ForLoop(ExprForLoop { attrs, label, pat, expr, body, .. })
                if attrs.is_empty() =>
            {
                let (head, next) = (peel(expr), quote!(::core::iter::Iterator::next(&mut __items)));
                let round =
                    quote!(match #next { __reduce::Some(#pat) => #body __reduce::None => break });
                (quote!(::core::iter::IntoIterator::into_iter(#head)), label, round)
            }
            Expr::While(ExprWhile { attrs, label, cond, body, .. }) if attrs.is_empty() => {
                (quote!(()), label, quote!(if #cond #body else { break }))
            }
            _ => return code.into_token_stream(),
        };
        let (mut accumulators, mut running) = (Vec::new(), Vec::new());
        for route in &self.layout.routes {
            let is_filled =
                |updates: &[Update]| updates.iter().any(|own| filler(route, own) == Some(node));
            let filled = route.accumulated().filter(|own| is_filled(&own.reduction.updates));
            for planned in filled {
                accumulators.push(accumulator_in(route, planned));
                running.push(
                    held_value(route, planned)
                        .unwrap_or_else(|| self.running_value(planned, &quote!())),
                );
            }
        }
        if accumulators.is_empty() {
            return code.into_token_stream();
        }
        let refill = Lifetime::new(&format!("'__refill{node}"), Span::call_site());
        // The semicolon drops the temporaries of the iterator where a `for` does.
        quote!({
            match #iterator {
                mut __items => #refill: loop {
                    #(#accumulators.make_room(&#running);)*
                    #label loop {
                        #(if #accumulators.is_full() { continue #refill; })*
                        #round
                    }
                    break;
                },
            };
        })
    }
}

/// The innermost loop around `update`. None counts behind a vector route, where it seldom runs, or
/// with a constant length, which the optimiser unrolls only in one loop.
pub fn filler(route: &Route<'_>, update: &Update) -> Option<NodeId> {
    let frame = &route.body.frames[route.body[update.node].context.frame?];
    frame
        .owner
        .filter(|&own| !frame.is_closure && !route.has_vector() && !seems_fixed(route.body, own))
}
