//! Writes a loop that offers terms as two: one that fills the buffers, and one that empties them.
//!
//! The optimiser then sees that no offer in the inner loop calls a kernel, and can vectorise it.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, ExprForLoop, ExprMethodCall, ExprWhile, Lifetime, Pat};

use super::Emitter;
use super::code::nest;
use super::general::{accumulator, accumulator_in, held_value};
use crate::ir::{Body, Kind, NodeId, Update};
use crate::plan::cases::Planned;
use crate::plan::lengths::seems_fixed;
use crate::plan::route::Route;
use crate::syntax::peel;

/// A reduction that a loop offers terms to.
type Filled<'a> = (&'a Route<'a>, &'a Planned<'a>);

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
            Expr::MethodCall(call) if call.method == "fold" || call.method == "for_each" => {
                return self.refilling_fold(node, call).unwrap_or_else(|| quote!(#code));
            }
            _ => return code.into_token_stream(),
        };
        let filled = self.filled_by(node);
        if filled.is_empty() {
            return code.into_token_stream();
        }
        let accumulators: Vec<_> =
            filled.iter().map(|(route, planned)| accumulator_in(route, planned)).collect();
        let starts = filled.iter().map(|own| self.early_start(own));
        let refill = Lifetime::new(&format!("'__refill{node}"), Span::mixed_site());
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

    /// The same for a `fold` or a `for_each`. The loops need the accumulators between two calls of
    /// the closure, so that gets them as a parameter.
    fn refilling_fold(&self, node: NodeId, call: &ExprMethodCall) -> Option<TokenStream> {
        let filled = self.filled_by(node);
        let Expr::Closure(closure) = peel(call.args.last()?) else { return None };
        if filled.is_empty() || closure.lifetimes.is_some() || call.turbofish.is_some() {
            return None;
        }
        let (mut step, mut start) = (closure.clone(), call.args[0].to_token_stream());
        if call.method == "for_each" {
            start = quote!(());
            step.inputs.insert(0, Pat::Verbatim(quote!(())));
        }
        let names: Vec<_> = filled.iter().map(|(_, planned)| accumulator(planned)).collect();
        step.inputs.insert(0, Pat::Verbatim(nest(&names)));
        let items = peel(&call.receiver);
        let lent = nest(names.iter().map(|name| quote!(&mut *#name)));
        let starts = filled.iter().map(|own| self.early_start(own));
        let accumulators = quote!({ #(#starts)* #lent });
        let inline = step.attrs.is_empty().then(|| quote!(#[inline(always)]));
        let arguments = quote!(#start, #accumulators, #inline #step);
        Some(quote!((#items).__take().stepping().refilling_fold(#arguments)))
    }

    fn filled_by(&self, node: NodeId) -> Vec<Filled<'_>> {
        let routes = self.layout.routes.iter();
        let all = routes.flat_map(|route| route.accumulated().map(move |planned| (route, planned)));
        let is_filled = |(route, planned): &Filled<'_>| {
            planned.reduction.updates.iter().any(|own| filler(route, own) == Some(node))
        };
        all.filter(is_filled).collect()
    }

    /// Takes the running value, if it may be a term and can be read ahead of its update. The inner
    /// loop then has no start to take. Another borrow of it can be alive only if the update ends the
    /// loop: before an exit, or in a branch with a call that never returns.
    fn early_start(&self, (route, planned): &Filled<'_>) -> Option<TokenStream> {
        let place = planned.reduction.running.filter(|_| !planned.reduction.has_neutral_start)?;
        let may_leave =
            |kind: &Kind<'_>| matches!(kind, Kind::Exit(_) | Kind::Macro | Kind::Assertion);
        let around = planned.reduction.updates.iter().flat_map(|own| self.body.ancestors(own.node));
        let mut around = self.body.kinds(around.filter(|&own| own < route.site.node));
        let is_free = !self.body.kinds(route.site.chain.repeated()).any(may_leave)
            && !around.any(|kind| matches!(kind, Kind::Select(..)));
        let running = held_value(route, planned).or_else(|| is_free.then(|| self.node(place)))?;
        let accumulator = accumulator_in(route, planned);
        Some(quote!(#accumulator.start(&#running);))
    }
}

/// The innermost loop around `update`. None counts where the general route seldom runs, or with a
/// constant length, which the optimiser unrolls only in one loop.
pub fn filler(route: &Route<'_>, update: &Update) -> Option<NodeId> {
    let (body, frame) = (route.body, route.body[update.node].context.frame?);
    let owner = body.frames[frame].owner?;
    let is_loop = !body.frames[frame].is_closure || is_step(body, owner, frame);
    (is_loop && route.has_offers() && !route.is_likely_vector() && !seems_fixed(body, owner))
        .then_some(owner)
}

/// Whether `frame` is the closure of `call`, which is an iterator's `fold` or `for_each`.
fn is_step(body: &Body<'_>, call: NodeId, frame: usize) -> bool {
    let chain = &body.consumed[&call];
    body.calls(call, "fold for_each") && chain.is_iterator && chain.closures.last() == Some(&frame)
}
