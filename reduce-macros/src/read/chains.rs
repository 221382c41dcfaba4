//! Iterators: their inputs, their adaptors, and the ends that reduce them.

use reduce_contract::Operation;
use syn::{Expr, ExprMethodCall, ExprRange, RangeLimits};

use super::calls::peel;
use super::{Reader, types};
use crate::ir::{Access, Chain, Form, Input, Kind, NodeId, Reduction, Site, Term, Ty};

/// Adaptors that yield some of their receiver's items, in some order.
const KEEPING: &str = "by_ref chain cycle filter fuse inspect peekable rev skip skip_while step_by \
    take take_while with_max_len with_min_len";
/// Adaptors that yield other items.
const CHANGING: &str = "enumerate filter_map flat_map flatten map_while scan";
/// Adaptors after which a counted loop is still one.
const COUNTED: &str = "enumerate inspect rev skip step_by take";
/// Sources of rayon's, besides `par_iter`.
const PARALLEL: &str = "into_par_iter par_bridge par_chunks par_chunks_exact par_chunks_mut \
    par_iter_mut par_windows";
/// Methods that call their closure for each item, and are then done with it.
const CONSUMING: &str = "all any apply collect count find find_map for_each last map_inplace \
    mapv_inplace max_by min_by partition position try_fold try_for_each unzip zip_mut_with";

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

impl<'a> Reader<'a> {
    /// Reads `call` if it starts, adapts or ends an iterator.
    pub(super) fn chain_call(
        &mut self,
        expr: &'a Expr,
        call: &'a ExprMethodCall,
        receiver: NodeId,
        expected: &Ty,
    ) -> Option<NodeId> {
        let (name, first, own) =
            (call.method.to_string(), self.body[receiver].first, self.ty(receiver));
        let is_iterator = matches!(own.bare(), Ty::Iterator(_) | Ty::Parallel(_));
        let arguments: Vec<_> = call.args.iter().collect();
        let mut chain = match (name.as_str(), &arguments[..]) {
            _ if matches!(own.bare(), Ty::Wrapped(_)) => return None,
            ("sum" | "product", []) => {
                let turbofish =
                    call.turbofish.iter().flat_map(|all| &all.args).find_map(types::as_type);
                let ty = turbofish.map_or(Ty::Unknown, |ty| self.written(ty)).or(expected.clone());
                let operation = if name == "sum" { Operation::Sum } else { Operation::Product };
                return Some(self.end(expr, first, receiver, operation, ty));
            }
            ("fold" | "rfold", [start, function]) => {
                return Some(self.fold(expr, call, receiver, [start, function], expected));
            }
            ("reduce" | "reduce_with", [.., _]) => return Some(self.reduce(expr, call, receiver)),
            ("into_iter", []) if is_iterator => self.take_chain(receiver),
            // The call's own node follows the item's.
            ("iter", []) => {
                self.input(receiver, Access::Borrowed(receiver + 2), own.element().reference())
            }
            ("iter_mut", []) => self.input(
                receiver,
                Access::Borrowed(receiver + 2),
                Ty::Mut(Box::new(own.element())),
            ),
            ("into_iter", []) => {
                self.input(receiver, Access::Owned(Some(receiver + 2)), own.item())
            }
            ("par_iter", []) => Chain {
                is_parallel: true,
                ..self.input(receiver, Access::Viewed, own.element().reference())
            },
            ("into_par_iter", []) if !is_iterator => {
                Chain { is_parallel: true, ..self.input(receiver, Access::Viewed, own.item()) }
            }
            ("and", [source]) if self.is_array_zip(receiver) => {
                let source = self.value(source);
                return Some(self.zip_array(expr, first, Some(receiver), source));
            }
            ("copied" | "cloned", []) => {
                let mut chain = self.take_chain(receiver);
                chain.item = self.add_implied(Kind::Copy(chain.item), self.ty(chain.item).target());
                chain.repeated.push(chain.item..chain.item + 1);
                chain
            }
            ("map", [function]) if !matches!(own.bare(), Ty::Slice(_)) => {
                self.map(receiver, function)
            }
            ("zip", [other]) => {
                let own = self.take_chain(receiver);
                let other = self.value(other);
                let other = self.iterate(other, own.is_parallel);
                self.zip(own, other)
            }
            (name, _) if is_among(CONSUMING, name) => {
                let mut chain = self.take_chain(receiver);
                let operands = self.arguments(&mut chain, call, receiver, name == "for_each");
                if name != "for_each" {
                    chain.irregular.get_or_insert(self.body.nodes.len());
                }
                let ty = if name == "count" { Ty::Int } else { Ty::Unknown };
                let node = self.add(Some(expr), first, (Kind::Call(operands.clone()), ty));
                self.warn_of_state(call, &operands);
                self.consume(node, chain);
                return Some(node);
            }
            (name, _) => self.adaptor(name, call, receiver)?,
        };
        let item = Box::new(self.ty(chain.item));
        // Other types have a `map` or a `take` too.
        let is_source = ["iter", "iter_mut", "into_iter", "windows", "chunks", "chunks_exact"]
            .contains(&name.as_str());
        let ty = match (chain.is_parallel, is_iterator || is_source) {
            (true, _) => Ty::Parallel(item),
            (_, true) => Ty::Iterator(item),
            _ => Ty::Unknown,
        };
        let node = self.add(Some(expr), first, (Kind::Opaque, ty));
        if name != "map" {
            chain.last_maps = None;
        } else if !is_iterator {
            chain.doubtful_maps.push(node);
        }
        self.chains.insert(node, chain);
        Some(node)
    }

    fn input(&mut self, source: NodeId, access: Access, item: Ty) -> Chain<'a> {
        let item = self.add_implied(Kind::Item, item);
        Chain { inputs: vec![Input { source, access, items: vec![item] }], ..Chain::new(item) }
    }

    /// The iterator that `node` is.
    pub(super) fn take_chain(&mut self, node: NodeId) -> Chain<'a> {
        self.chains.remove(&node).unwrap_or_else(|| {
            let own = self.ty(node);
            let item = match own.bare() {
                Ty::Iterator(item) | Ty::Parallel(item) => (**item).clone(),
                _ => Ty::Unknown,
            };
            let (item, is_parallel) =
                (self.add_implied(Kind::Item, item), matches!(own, Ty::Parallel(_)));
            Chain { irregular: Some(node), is_counted: false, is_parallel, ..Chain::new(item) }
        })
    }

    /// The iterator over `node`, for a `for` loop or a `zip`.
    pub(super) fn iterate(&mut self, node: NodeId, is_parallel: bool) -> Chain<'a> {
        let own = self.ty(node);
        if self.chains.contains_key(&node)
            || matches!(own.bare(), Ty::Iterator(_) | Ty::Parallel(_))
        {
            return self.take_chain(node);
        }
        self.input(node, if is_parallel { Access::Viewed } else { Access::Owned(None) }, own.item())
    }

    /// Makes `node` the owner of the closures of `chain`.
    pub(super) fn consume(&mut self, node: NodeId, chain: Chain<'a>) {
        chain.closures.iter().for_each(|&frame| self.body.frames[frame].owner = Some(node));
        self.chains.insert(node, chain);
    }

    pub(super) fn range(&mut self, expr: &'a Expr, range: &'a ExprRange) -> NodeId {
        let first = self.body.nodes.len();
        let ends: Vec<_> =
            [&range.start, &range.end].into_iter().flatten().map(|end| self.value(end)).collect();
        let node = self.body.nodes.len() + 1;
        let mut chain = self.input(node, Access::Counted, Ty::Int);
        self.counters.push(chain.item);
        if ends.len() < 2 || !matches!(range.limits, RangeLimits::HalfOpen(_)) {
            (chain.inputs, chain.irregular) = (Vec::new(), Some(node));
        }
        self.chains.insert(node, chain);
        self.add(Some(expr), first, (Kind::Opaque, Ty::Iterator(Box::new(Ty::Int))))
    }

    /// Reads a closure that `chain` calls for each item, and returns its result.
    pub(super) fn apply(
        &mut self,
        chain: &mut Chain<'a>,
        function: &'a Expr,
        arguments: &[(Option<NodeId>, Ty)],
        expected: &Ty,
    ) -> Option<NodeId> {
        let Expr::Closure(closure) = peel(function) else { return None };
        let first = self.body.nodes.len();
        let (frame, result) = self.closure(closure, arguments, expected);
        chain.closures.push(frame);
        chain.repeated.push(self.body.frames[frame].nodes.clone());
        self.add(Some(peel(function)), first, (Kind::Opaque, Ty::Closure));
        Some(result)
    }

    /// The arguments that a closure of `chain` gets for an item. ndarray's `Zip` spreads them.
    pub(super) fn item_arguments(&self, chain: &Chain<'a>) -> Vec<(Option<NodeId>, Ty)> {
        let items = if chain.array_zip.is_some() { chain.roots.clone() } else { vec![chain.item] };
        items.into_iter().map(|item| (Some(item), self.ty(item))).collect()
    }

    fn map(&mut self, receiver: NodeId, function: &'a Expr) -> Chain<'a> {
        let mut chain = self.take_chain(receiver);
        let arguments = self.item_arguments(&chain);
        chain.item =
            self.apply(&mut chain, function, &arguments, &Ty::Unknown).unwrap_or_else(|| {
                let function = self.value(function);
                let is_local_closure = self.ty(function) == Ty::Closure;
                chain.has_state |=
                    !matches!(self.body[function].kind, Kind::Global | Kind::Variable(_));
                chain.has_state |= is_local_closure
                    && self
                        .body
                        .place(function)
                        .is_some_and(|place| self.body.variables[place.variable].is_mutable);
                let item = self.add_implied(Kind::Call(vec![function, chain.item]), Ty::Unknown);
                chain.repeated.push(self.body[function].first..item + 1);
                item
            });
        chain.last_maps =
            Some((chain.last_maps.map_or(receiver, |(base, _)| base), peel(function)));
        chain
    }

    fn zip(&mut self, mut chain: Chain<'a>, other: Chain<'a>) -> Chain<'a> {
        let ty = Ty::Tuple(vec![self.ty(chain.item), self.ty(other.item)]);
        chain.item = self.add_implied(Kind::Tuple(vec![chain.item, other.item]), ty);
        chain.inputs.extend(other.inputs);
        chain.roots.extend(other.roots);
        chain.repeated.extend(other.repeated);
        chain.closures.extend(other.closures);
        chain.zips.extend(other.zips);
        chain.doubtful_maps.extend(other.doubtful_maps);
        chain.irregular = chain.irregular.or(other.irregular);
        chain.is_counted &= other.is_counted;
        chain.has_state |= other.has_state;
        chain.last_maps = None;
        chain
    }

    pub(super) fn zip_function(
        &mut self,
        expr: &'a Expr,
        first: NodeId,
        path: &'a Expr,
        operands: [NodeId; 2],
    ) -> NodeId {
        let [a, b] = operands.map(|operand| self.iterate(operand, false));
        let mut chain = self.zip(a, b);
        chain.zips.push(path);
        let node = self.add(
            Some(expr),
            first,
            (Kind::Opaque, Ty::Iterator(Box::new(self.ty(chain.item)))),
        );
        self.chains.insert(node, chain);
        node
    }

    fn is_array_zip(&self, node: NodeId) -> bool {
        self.chains.get(&node).is_some_and(|chain| chain.array_zip.is_some())
    }

    /// `Zip::from(source)`, or `earlier.and(source)`.
    pub(super) fn zip_array(
        &mut self,
        expr: &'a Expr,
        first: NodeId,
        earlier: Option<NodeId>,
        source: NodeId,
    ) -> NodeId {
        let own = self.input(source, Access::Viewed, self.ty(source).item());
        let mut chain = match earlier {
            Some(earlier) => {
                let earlier = self.take_chain(earlier);
                self.zip(earlier, own)
            }
            None => own,
        };
        let node = self.add(Some(expr), first, (Kind::Opaque, Ty::Named));
        chain.array_zip = Some(node);
        self.chains.insert(node, chain);
        node
    }

    /// Reads the arguments of `call`, and returns its operands. Its closures get the item itself
    /// if it `passes_item`, and else perhaps a reference to it.
    fn arguments(
        &mut self,
        chain: &mut Chain<'a>,
        call: &'a ExprMethodCall,
        receiver: NodeId,
        passes_item: bool,
    ) -> Vec<NodeId> {
        let name = call.method.to_string();
        let item = self.ty(chain.item);
        let arguments = match name.as_str() {
            _ if passes_item => self.item_arguments(chain),
            "filter" | "find" | "inspect" | "skip_while" | "take_while" => {
                vec![(None, item.reference())]
            }
            "all" | "any" | "filter_map" | "flat_map" | "map_while" | "try_for_each" => {
                vec![(None, item)]
            }
            "scan" | "try_fold" => vec![(None, Ty::Unknown), (None, item)],
            _ => Vec::new(),
        };
        let mut operands = vec![receiver];
        for argument in &call.args {
            if self.apply(chain, argument, &arguments, &Ty::Unknown).is_none() {
                self.value(argument);
            }
            operands.push(self.body.nodes.len() - 1);
        }
        operands
    }

    /// An adaptor that is not one item in, one item out, or a source that is no plain slice.
    fn adaptor(
        &mut self,
        name: &str,
        call: &'a ExprMethodCall,
        receiver: NodeId,
    ) -> Option<Chain<'a>> {
        let own = self.ty(receiver);
        let is_source =
            is_among(PARALLEL, name) || ["windows", "chunks", "chunks_exact"].contains(&name);
        if !is_source && !is_among(KEEPING, name) && !is_among(CHANGING, name) {
            return None;
        }
        let mut chain = self.take_chain(receiver);
        let operands = self.arguments(&mut chain, call, receiver, false);
        let item = self.ty(chain.item);
        let part = Ty::Slice(Box::new(own.element())).reference();
        chain.is_counted = (chain.is_counted && is_among(COUNTED, name))
            || ["windows", "chunks_exact"].contains(&name);
        chain.is_parallel |= is_among(PARALLEL, name);
        let ty = match name {
            "enumerate" => item,
            "into_par_iter" | "par_bridge" => item,
            "windows" | "chunks" | "chunks_exact" | "par_windows" | "par_chunks"
            | "par_chunks_exact"
                if own.slice_element().is_some() =>
            {
                part
            }
            _ if is_among(KEEPING, name) => item,
            _ => Ty::Unknown,
        };
        chain.item = self.add_implied(Kind::Item, ty.clone());
        chain.roots.push(chain.item);
        chain.doubtful_maps.clear();
        if name == "enumerate" {
            let counter = self.add_implied(Kind::Item, Ty::Int);
            self.counters.push(counter);
            chain.roots.push(counter);
            chain.item = self
                .add_implied(Kind::Tuple(vec![counter, chain.item]), Ty::Tuple(vec![Ty::Int, ty]));
        }
        chain.irregular.get_or_insert(self.body.nodes.len());
        if name == "scan" {
            self.warn_of_state(call, &operands);
        }
        Some(chain)
    }

    /// Warns of a `scan` or `try_fold` whose state is a float.
    fn warn_of_state(&mut self, call: &'a ExprMethodCall, operands: &[NodeId]) {
        let message = match call.method.to_string().as_str() {
            "scan" => {
                "a scan yields each running value, so it is no reduction and is outside the contract; \
                if only the last one matters, write `.sum()`"
            }
            "try_fold" => {
                "`try_fold` is outside the contract; write `.map(..).sum::<Result<_, _>>()`, or a \
                `for` loop with `?`"
            }
            _ => return,
        };
        if let &[_, start, function] = operands
            && self.body.code(function).any(|node| self.is_arithmetic(node))
            && self.ty(start).may_be_float()
        {
            self.warn(start, &call.method, &self.ty(start), message.to_owned());
        }
    }

    /// `.sum()` or `.product()`, whose result is written as `ty`.
    pub(super) fn end(
        &mut self,
        expr: &'a Expr,
        first: NodeId,
        receiver: NodeId,
        operation: Operation,
        ty: Ty,
    ) -> NodeId {
        let own = self.ty(receiver);
        let is_iterator = self.chains.contains_key(&receiver)
            || matches!(own.bare(), Ty::Iterator(_) | Ty::Parallel(_));
        let chain = if is_iterator {
            self.take_chain(receiver)
        } else {
            self.input(receiver, Access::Whole, own.element())
        };
        let chain = Chain { is_counted: chain.is_counted && is_iterator, ..chain };
        let term = self.ty(chain.item);
        let is_arithmetic =
            matches!(self.body[self.body.resolve(chain.item, first)].kind, Kind::Operation(..));
        let (ty, may_be_wrapped) = match (ty, term.bare()) {
            (Ty::Wrapped(inner), _) => (*inner, true),
            (ty, Ty::Wrapped(_)) => (ty, true),
            (ty, &(Ty::Float(float) | Ty::Likely(float))) if ty.is_open() => {
                (Ty::Likely(float), false)
            }
            (Ty::Unknown, term) if !term.may_be_float() || *term == Ty::Generic => {
                (term.clone(), false)
            }
            (ty, term) => (ty.clone(), ty.is_open() && term.is_open() && !is_arithmetic),
        };
        let result = if may_be_wrapped { Ty::Unknown } else { ty.clone() };
        let node = self.add(Some(expr), first, (Kind::Opaque, result));
        if ty.may_be_float() && !(term.is_integer() && ty.is_open()) {
            let reduction = Reduction {
                may_be_wrapped,
                terms: vec![Term::new(chain.item)],
                ..Reduction::new(operation, ty)
            };
            self.add_site(
                node,
                Form::End { receiver, is_nonempty: false },
                chain.clone(),
                vec![reduction],
            );
        }
        self.consume(node, Chain { irregular: Some(node), ..chain });
        node
    }

    pub(super) fn add_site(
        &mut self,
        node: NodeId,
        form: Form,
        mut chain: Chain<'a>,
        reductions: Vec<Reduction>,
    ) {
        let first = self.body[node].first;
        if self.body[node].context.is_skipped {
            return;
        }
        // A slice from outside is an input too if it is indexed: elementwise, if by the counter.
        let counter = chain
            .inputs
            .iter()
            .find(|input| input.access == Access::Counted)
            .map(|input| input.items[0]);
        for index in chain.repeated().collect::<Vec<_>>() {
            let Kind::Index(source, at) = self.body[index].kind else { continue };
            let place = self
                .body
                .place(source)
                .filter(|place| self.body.variables[place.variable].declared <= first);
            let is_elementwise = Some(self.body.resolve(at, first)) == counter;
            if (place.is_none() && self.body[source].kind != Kind::Global)
                || (!is_elementwise && chain.first_slice().is_some())
            {
                continue;
            }
            let items = if is_elementwise { vec![index] } else { Vec::new() };
            let is_same = |input: &&mut Input| {
                input.access == Access::Indexed
                    && place.is_some()
                    && self.body.place(input.source) == place
            };
            match chain.inputs.iter_mut().find(is_same) {
                Some(input) => input.items.extend(items),
                None => chain.inputs.push(Input { source, access: Access::Indexed, items }),
            }
        }
        self.body.sites.push(Site { node, first, form, chain, reductions });
    }
}
