//! Writes the expansion. The user's tokens reach it as they came, but for the nodes that the plan
//! replaces or wraps.

/// As `quote::quote`, with variables and labels that the user's code cannot name.
macro_rules! quote {
    ($($tokens:tt)*) => { ::quote::quote_spanned!(::proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

pub mod code;
pub mod companion;
mod definitions;
mod device;
pub mod docs;
mod folds;
mod general;
mod guards;
mod indices;
mod refill;
mod site;
mod splice;
mod steps;
mod vector;
mod wrappers;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use proc_macro2::TokenStream;
use reduce_contract::Float;
use syn::{Block, Expr};

use crate::ir::{Body, Kind, NodeId};
use crate::options::Options;
use crate::plan::Layout;
use crate::plan::passes::{self, Pass};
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
    layout: &'e Layout<'e>,
    body: &'e Body<'e>,
    options: &'e Options,
    /// The passes that several sites share.
    shared: Rc<[Pass<'e>]>,
    mode: Mode,
    nodes: Rc<HashMap<*const Expr, NodeId>>,
    /// The nodes that are not written as they came.
    rewritten: Rc<HashSet<NodeId>>,
    /// The nodes that a generated variable stands for.
    substitutions: HashMap<NodeId, TokenStream>,
    /// The uses of variables for which this copy has a reference of the same name.
    borrowed: HashSet<NodeId>,
    /// The indices of the routes whose spies are out of reach: all in a capture, and one on threads.
    spyless: Range<usize>,
    /// The routes whose spies are declared ahead of their inputs.
    declared_spies: Vec<usize>,
    /// False in a second copy of some code.
    has_warnings: bool,
}

impl<'e> Emitter<'e> {
    pub fn new(body: &'e Body<'e>, layout: &'e Layout<'e>, options: &'e Options) -> Self {
        let address = |node: NodeId| Some((std::ptr::from_ref(body[node].expr?), node));
        let probed = layout.warnings.iter().filter(|warning| warning.when.is_by_type());
        let mut rewritten: HashSet<_> = probed.map(|warning| warning.node).collect();
        let is_portable = |&&node: &&NodeId| match body[node].kind {
            Kind::Operation(op, ..) => op.is_portable(Float::F32),
            _ => false,
        };
        for route in &layout.routes {
            rewritten.insert(route.site.node);
            rewritten.extend(route.terms.code.iter().filter(is_portable));
            rewritten.extend(route.site.updates().map(|update| update.node));
            rewritten.extend(route.site.updates().filter_map(|own| refill::filler(route, own)));
            rewritten.extend(route.shadows.wrappers.iter().map(|(node, _)| *node));
        }
        Self {
            layout,
            body,
            options,
            shared: passes::across(&layout.routes).into(),
            mode: Mode::Plain,
            nodes: Rc::new((0..body.nodes.len()).filter_map(address).collect()),
            rewritten: Rc::new(rewritten),
            substitutions: HashMap::new(),
            borrowed: HashSet::new(),
            spyless: 0..0,
            declared_spies: Vec::new(),
            has_warnings: true,
        }
    }

    /// An emitter of a further copy.
    pub fn copy(&self, mode: Mode) -> Self {
        Self { mode, has_warnings: false, ..self.clone() }
    }

    /// The items that generated code refers to.
    pub fn prelude(&self) -> TokenStream {
        let runtime = &self.options.runtime;
        let definitions = definitions::all(self.layout, &self.shared);
        quote! {
            use #runtime::expansion as __reduce;
            use __reduce::{
                Fallback as _, Guard as _, OtherEnds as _, OtherTypes as _, TakeIterator as _,
                TakeOther as _,
            };
            #definitions
        }
    }

    /// The function's own block.
    pub fn block(&self, block: &Block) -> TokenStream {
        let notices = self.has_warnings.then(|| self.notices());
        let stmts = self.spliced_block(block).stmts;
        let block = code::in_edition(block.brace_token.span.join(), &quote!(#(#stmts)*));
        quote!(#notices #block)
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
            || self.borrowed.contains(&node)
            || self.deferral(node).is_some()
    }

    /// The code of `node`.
    fn node(&self, node: NodeId) -> TokenStream {
        if let Some(tokens) = self.substitutions.get(&node) {
            return tokens.clone();
        }
        let site = self.layout.routes.iter().rfind(|route| route.site.node == node);
        let tokens = site.map(|route| self.site(route)).or_else(|| self.update(node));
        let tokens = tokens.or_else(|| self.portable(node)).unwrap_or_else(|| self.written(node));
        let tokens = self.warned(node, self.wrapped(node, tokens));
        match self.deferral(node) {
            Some(lack) => self.deferred(node, lack, tokens),
            None => tokens,
        }
    }
}
