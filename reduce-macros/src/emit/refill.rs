//! Writes a loop that offers terms as two: one that fills the buffers, and one that empties them.
//!
//! The optimiser then sees that no offer in the inner loop calls a kernel, and can vectorise it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, ExprForLoop, ExprWhile, Lifetime};

use super::Emitter;
use super::general::{accumulator_in, held_value};
use crate::ir::{Kind, NodeId, Update};
use crate::plan::cases::Planned;
use crate::plan::lengths::seems_fixed;
use crate::plan::route::Route;
use crate::syntax::peel;

impl Emitter<'_> {
    /// `code`, which is that of `node`, in two loops if it is one that offers terms.
    pub(super) fn refilling(&self, node: NodeId, code: Expr) -> TokenStream {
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
        let (mut accumulators, mut starts) = (Vec::new(), Vec::new());
        for route in &self.layout.routes {
            let is_filled =
                |updates: &[Update]| updates.iter().any(|own| filler(route, own) == Some(node));
            for planned in route.accumulated().filter(|own| is_filled(&own.reduction.updates)) {
                let accumulator = accumulator_in(route, planned);
                let running = self.early_start(route, planned);
                starts.extend(running.map(|running| quote!(#accumulator.start(&#running);)));
                accumulators.push(accumulator);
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
                    #(#starts)*
                    #(#accumulators.make_room();)*
                    #label loop {
                        #(if #accumulators.is_full() { continue #refill; })*
                        #round
                    }
                    break;
                },
            };
        })
    }

    /// The running value, if it may be a term and can be read ahead of its update. The inner loop
    /// then has no start to take. Only before an exit can another borrow of it still be alive.
    fn early_start(&self, route: &Route<'_>, planned: &Planned<'_>) -> Option<TokenStream> {
        let place = planned.reduction.running.filter(|_| !planned.reduction.has_neutral_start)?;
        let may_leave =
            |kind: &Kind<'_>| matches!(kind, Kind::Exit(_) | Kind::Macro | Kind::Assertion);
        let is_free = !self.body.kinds(route.site.chain.repeated()).any(may_leave);
        held_value(route, planned).or_else(|| is_free.then(|| self.node(place)))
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
