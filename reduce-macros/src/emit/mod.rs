//! Writes the expansion. The user's tokens reach it as they came, but for the nodes that the plan
//! replaces or wraps.

pub mod code;
pub mod companion;
mod definitions;
mod device;
pub mod docs;
mod general;
mod guards;
mod site;
mod splice;
mod steps;
mod vector;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Block, Expr};

use crate::ir::{Body, Form, Kind, NodeId, When};
use crate::options::Options;
use crate::plan::Layout;
use crate::plan::shadows::Wrapper;
use crate::plan::stages::Lack;

/// Which copy of the user's code is being written.
#[derive(Clone, PartialEq)]
pub enum Mode {
    /// The body of a function with no companion.
    Plain,
    /// The body of a companion, under `__caller`. With `may_finish`, that may have all results.
    Body { may_finish: bool },
    /// Code that feeds this route to a stream, with the expressions that wait for `finish`.
    Feed { route: usize, deferred: Option<Vec<(NodeId, Lack)>> },
    /// Statements that take the results of their sites from `__caller`.
    Finished,
    /// A future that waits for a device, on which these parameters are.
    Device { buffers: Vec<usize> },
}

#[derive(Clone)]
pub struct Emitter<'e> {
    layout: &'e Layout<'e, 'e>,
    body: &'e Body<'e>,
    options: &'e Options,
    mode: Mode,
    nodes: Rc<HashMap<*const Expr, NodeId>>,
    /// The nodes that are not written as they came.
    rewritten: Rc<HashSet<NodeId>>,
    /// The nodes that a generated variable stands for.
    substitutions: HashMap<NodeId, TokenStream>,
    /// False in a capture, which runs where there are no spies.
    has_spies: bool,
    /// False in a second copy of some code.
    has_warnings: bool,
}

impl<'e> Emitter<'e> {
    pub fn new(layout: &'e Layout<'e, 'e>, options: &'e Options, mode: Mode) -> Self {
        let body = layout.body;
        let nodes = body
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(node, own)| Some((std::ptr::from_ref(own.expr?), node)));
        let mut rewritten: HashSet<_> = layout
            .warnings
            .iter()
            .filter(|warning| warning.when != When::Always)
            .map(|warning| warning.node)
            .collect();
        for route in &layout.routes {
            let is_portable = |&node: &NodeId| matches!(body[node].kind, Kind::Operation(op, ..) if op.has_portable_version());
            rewritten.extend(route.terms.code.iter().copied().filter(is_portable));
            rewritten
                .extend(route.site.updates().map(|update| update.node).chain([route.site.node]));
            rewritten.extend(route.shadows.wrappers.iter().map(|(node, _)| *node));
        }
        Self {
            layout,
            body,
            options,
            has_warnings: matches!(mode, Mode::Plain | Mode::Body { .. }),
            mode,
            nodes: Rc::new(nodes.collect()),
            rewritten: Rc::new(rewritten),
            substitutions: HashMap::new(),
            has_spies: true,
        }
    }

    /// An emitter of a further copy.
    pub fn copy(&self, mode: Mode) -> Self {
        Self { mode, has_warnings: false, ..self.clone() }
    }

    /// The items that generated code refers to.
    pub fn prelude(&self) -> TokenStream {
        let (runtime, definitions) = (&self.options.runtime, definitions::all(self.layout));
        quote! {
            use #runtime::expansion as __reduce;
            use __reduce::{Fallback as _, Guard as _, OtherEnds as _, OtherTypes as _, TakeIterator as _, TakeOther as _};
            #definitions
        }
    }

    /// The function's own block.
    pub fn block(&self, block: &Block) -> TokenStream {
        let notices = self.has_warnings.then(|| self.notices());
        let stmts = self.spliced_block(block).stmts;
        quote!(#notices { #(#stmts)* })
    }

    /// The statements of a body that the plan leaves as it is.
    pub fn unchanged(&self, block: &Block) -> Block {
        self.spliced_block(block)
    }

    fn substituting(&self, node: NodeId, tokens: TokenStream) -> Self {
        let mut emitter = self.clone();
        emitter.substitutions.insert(node, tokens);
        emitter
    }

    fn deferral(&self, node: NodeId) -> Option<Lack> {
        let Mode::Feed { deferred: Some(deferred), .. } = &self.mode else { return None };
        deferred.iter().find(|(own, _)| *own == node).map(|(_, lack)| *lack)
    }

    fn is_rewritten(&self, node: NodeId) -> bool {
        self.rewritten.contains(&node)
            || self.substitutions.contains_key(&node)
            || self.deferral(node).is_some()
    }

    /// The code of `node`.
    fn node(&self, node: NodeId) -> TokenStream {
        if let Some(tokens) = self.substitutions.get(&node) {
            return tokens.clone();
        }
        let routes = &self.layout.routes;
        let wrappers = routes.iter().flat_map(|route| &route.shadows.wrappers);
        let wrappers: Vec<&Wrapper> = wrappers
            .filter(|(own, _)| *own == node && self.has_spies)
            .map(|(_, wrapper)| wrapper)
            .collect();
        let has_updates = |route: &&crate::plan::route::Route<'_, '_>| {
            !matches!(route.site.form, Form::End { .. })
        };
        let update = routes.iter().filter(has_updates).find_map(|route| self.update(route, node));
        let mut tokens = match routes.iter().rposition(|route| route.site.node == node) {
            Some(route) => self.site(route),
            None => update
                .or_else(|| self.portable(node, &wrappers))
                .unwrap_or_else(|| self.written(node)),
        };
        for wrapper in wrappers {
            tokens = self.wrapped(node, wrapper, tokens);
        }
        tokens = self.warned(node, tokens);
        match self.deferral(node) {
            Some(lack) => self.deferred(node, lack, tokens),
            None => tokens,
        }
    }
}
