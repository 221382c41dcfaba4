//! Iterators: their inputs, their adaptors, and the ends that reduce them.

use reduce_contract::Operation;
use syn::{Expr, ExprMethodCall, ExprRange, Ident};

use super::control::Argument;
use super::{Read, Reader, types};
use crate::ir::{
    Access, Chain, Form, Input, Kind, NodeId, Reduction, Site, Term, Ty, Variable, VariableId,
};
use crate::syntax::{is_among, peel};

/// Adaptors that yield some of their receiver's items, in some order.
const KEEPING: &str = "by_ref chain cycle enumerate filter fuse inspect into_par_iter par_bridge \
    peekable rev skip skip_while step_by take take_while with_max_len with_min_len";
/// Adaptors that yield other items.
const CHANGING: &str = "filter_map flat_map flatten map_while par_bytes par_chars \
    par_chunks_exact_mut par_chunks_mut par_drain par_iter_mut par_lines par_split_whitespace scan";
/// rayon's further adaptors, whose names other types have too.
const PARALLEL: &str = "flat_map_iter flatten_iter interleave interleave_shortest intersperse \
    map_init map_with panic_fuse positions skip_any skip_any_while take_any take_any_while update \
    while_some zip_eq";
/// Sources that yield parts of a slice.
const SLICING: &str = "chunks chunks_exact par_chunks par_chunks_exact par_rchunks par_split \
    par_windows windows";
/// Adaptors after which a counted loop is still one.
const COUNTED: &str = "enumerate inspect rev skip step_by take";
/// Methods that call their closure for each item, and are then done with it.
const CONSUMING: &str = "all any apply collect count find find_map fold_while for_each last map_inplace \
    mapv_inplace max_by min_by partition position try_fold try_for_each unzip zip_mut_with";

impl<'a> Reader<'a> {
    /// Reads `call` if it starts, adapts or ends an iterator.
    pub(super) fn chain_call(
        &mut self,
        call: &'a ExprMethodCall,
        receiver: NodeId,
        expected: &Ty,
    ) -> Option<Read<'a>> {
        let name = call.method.to_string();
        let own = self.ty(receiver);
        let is_iterator = own.yielded().is_some();
        let is_adaptor = [KEEPING, CHANGING, SLICING].iter().any(|all| is_among(all, &name))
            || (matches!(own, Ty::Parallel(_)) && is_among(PARALLEL, &name));
        // The node of a call that starts an iterator follows that of its item.
        let start = self.next() + 1;
        let mut chain = match (name.as_str(), &call.args.iter().collect::<Vec<_>>()[..]) {
            _ if matches!(own.bare(), Ty::Wrapped(_)) => return None,
            ("sum" | "product", []) => {
                let mut turbofish = call.turbofish.iter().flat_map(|all| &all.args);
                let ty = turbofish.find_map(types::as_type).map(|ty| self.written(ty));
                let ty = ty.unwrap_or_default().or(expected.clone());
                return Some(self.end(receiver, &call.method, ty));
            }
            ("fold" | "rfold", [_, _]) => return Some(self.fold(call, receiver, expected)),
            ("reduce" | "reduce_with", [.., _]) => return Some(self.reduce(call, receiver)),
            (name, _) if is_among(CONSUMING, name) => return Some(self.consumer(call, receiver)),
            ("and", [source]) if self.chains.get(&receiver)?.array_zip.is_some() => {
                let source = self.value(source);
                return Some(self.zip_array(Some(receiver), source));
            }
            ("into_iter", []) if is_iterator => self.chain(receiver),
            ("into_iter", []) => self.input(receiver, Access::Owned(Some(start)), own.item()),
            ("iter" | "iter_mut", []) => {
                let refer = if name == "iter" { Ty::Ref } else { Ty::Mut };
                self.input(receiver, Access::Borrowed(start), refer(own.element().into()))
            }
            ("par_iter", []) => self.input(receiver, Access::Viewed, own.element().reference()),
            ("into_par_iter", []) if !is_iterator => {
                self.input(receiver, Access::Viewed, own.item())
            }
            ("copied" | "cloned", []) => {
                let mut chain = self.chain(receiver);
                chain.item = self.add_implied(Kind::Copy(chain.item), self.ty(chain.item).target());
                chain.repeated.push(chain.item..chain.item + 1);
                chain
            }
            ("map", [function]) if !matches!(own.bare(), Ty::Slice(_)) => {
                self.map(receiver, function)
            }
            ("zip", [other]) => {
                let own = self.chain(receiver);
                let other = self.value(other);
                let other = self.iterate(other, own.is_parallel);
                self.zip(own, other)
            }
            ("enumerate", _) => self.enumerate(call, receiver),
            ("filter", [test]) => self.filter(receiver, test),
            _ if is_adaptor => self.adaptor(call, receiver),
            _ => return None,
        };
        chain.is_parallel |= name.contains("par_");
        if name != "map" {
            chain.last_maps = None;
        } else if !chain.is_parallel {
            chain.maps.push(self.next()..NodeId::MAX);
        }
        // Other types have a `map` or a `take` too.
        let is_source = is_among("iter iter_mut into_iter windows chunks_exact", &name)
            || (is_among(SLICING, &name) && own.slice_element().is_some());
        let ty = match self.ty(chain.item).into() {
            item if chain.is_parallel => Ty::Parallel(item),
            item if is_iterator || is_source => Ty::Iterator(item),
            _ => Ty::Unknown,
        };
        Some(self.yield_chain(chain, ty))
    }

    /// Makes `chain` the value of the next node, of the type `ty`.
    fn yield_chain(&mut self, chain: Chain, ty: Ty) -> Read<'a> {
        self.chains.insert(self.next(), chain);
        (Kind::Opaque, ty)
    }

    /// Makes the next node the end of `chain`, and so the owner of its closures.
    pub(super) fn consume(&mut self, chain: Chain, ty: Ty) -> Read<'a> {
        for &frame in &chain.closures {
            self.body.frames[frame].owner = Some(self.next());
        }
        self.body.consumed.insert(self.next(), chain);
        (Kind::Opaque, ty)
    }

    fn input(&mut self, source: NodeId, access: Access, item: Ty) -> Chain {
        let item = self.add_implied(Kind::Item, item);
        let input = Input { source, access, items: vec![item], shifts: Vec::new() };
        Chain { inputs: vec![input], ..Chain::new(item) }
    }

    /// The receiver of an end that may be an array's own.
    pub(super) fn receiver_input(&mut self, receiver: NodeId, item: Ty) -> Chain {
        Chain { is_counted: false, ..self.input(receiver, Access::Receiver, item) }
    }

    /// The input whose current element is `item`.
    pub(super) fn input_of(&self, item: NodeId) -> Option<&Input> {
        let chains = self.chains.values().chain(self.body.consumed.values());
        chains.flat_map(|chain| &chain.inputs).find(|own| own.items.contains(&item))
    }

    fn is_chain(&self, node: NodeId) -> bool {
        self.chains.contains_key(&node) || self.ty(node).yielded().is_some()
    }

    /// The iterator that `node` is.
    pub(super) fn chain(&mut self, node: NodeId) -> Chain {
        let own = self.ty(node);
        let is_iterator = matches!(own, Ty::Iterator(_));
        let chain = self.chains.get(&node).cloned().unwrap_or_else(|| {
            let item = self.add_implied(Kind::Item, own.yielded().cloned().unwrap_or_default());
            let is_parallel = matches!(own, Ty::Parallel(_));
            let held = self.chains.get(&self.body.resolve(node, 0));
            let is_counted = is_iterator && held.is_some_and(|own| own.is_counted);
            Chain { irregular: Some(node), is_counted, is_parallel, ..Chain::new(item) }
        });
        Chain { is_iterator, ..chain }
    }

    /// The iterator over `node`, for a `for` loop or a `zip`.
    pub(super) fn iterate(&mut self, node: NodeId, is_parallel: bool) -> Chain {
        if self.is_chain(node) {
            return self.chain(node);
        }
        let access = if is_parallel { Access::Viewed } else { Access::Owned(None) };
        self.input(node, access, self.ty(node).item())
    }

    pub(super) fn range(&mut self, range: &'a ExprRange) -> Read<'a> {
        let ends = [&range.start, &range.end].into_iter().flatten();
        let ends = ends.map(|end| self.value(end)).count();
        let mut chain = self.input(self.next() + 1, Access::Counted, Ty::Int);
        self.counters.push(chain.item);
        if ends < 2 {
            chain = Chain { irregular: Some(self.next()), ..Chain::new(chain.item) };
        }
        self.yield_chain(chain, Ty::Iterator(Ty::Int.into()))
    }

    /// Reads a function that `chain` calls for each item. Returns the result, if it is a closure.
    pub(super) fn apply(
        &mut self,
        chain: &mut Chain,
        function: &'a Expr,
        arguments: &[Argument],
    ) -> Option<NodeId> {
        let mut result = None;
        self.add(Some(peel(function)), |this| {
            let Expr::Closure(closure) = peel(function) else {
                return this.read(peel(function), &Ty::Unknown);
            };
            let (frame, value) = this.closure(closure, arguments);
            chain.add_frame(frame, &this.body.frames[frame]);
            result = Some(value);
            (Kind::Opaque, Ty::Closure)
        });
        result
    }

    /// The arguments that a closure of `chain` gets for an item. ndarray's `Zip` spreads them.
    pub(super) fn item_arguments(&self, chain: &Chain) -> Vec<Argument> {
        let items = if chain.array_zip.is_some() { chain.roots.clone() } else { vec![chain.item] };
        items.into_iter().map(|item| (Some(item), self.ty(item))).collect()
    }

    fn map(&mut self, receiver: NodeId, function: &'a Expr) -> Chain {
        let mut chain = self.chain(receiver);
        let arguments = self.item_arguments(&chain);
        chain.item = self.apply(&mut chain, function, &arguments).unwrap_or_else(|| {
            let function = self.next() - 1;
            chain.has_state |= match self.body.variable(function) {
                Some(variable) => variable.ty == Ty::Closure && self.has_state(variable),
                None => self.body[function].kind != Kind::Global,
            };
            let item = self.add_implied(Kind::Call(vec![function, chain.item]), Ty::Unknown);
            chain.repeated.push(self.body[function].first..item + 1);
            item
        });
        chain.last_maps.get_or_insert(receiver);
        chain
    }

    /// Whether the closure in `variable` may change what it captures. To be moved, it needs no `mut`.
    fn has_state(&self, variable: &Variable<'_>) -> bool {
        let body = &self.body;
        let code = variable.origin.map_or(0..0, |own| body.code(body.resolve(own, 0)));
        let is_changed = |(node, id): (NodeId, VariableId)| {
            body.variables[id].declared <= code.start
                && (body.is_changed(node) || body.is_lent(node, id))
        };
        variable.is_mutable || body.uses(code.clone()).any(is_changed)
    }

    fn zip(&mut self, mut chain: Chain, other: Chain) -> Chain {
        chain.item = self.add(None, |this| this.tuple(vec![chain.item, other.item]));
        // On threads, no spy sees what is computed ahead of a `zip`, so its items are new ones.
        if chain.is_parallel && !(chain.closures.is_empty() && other.closures.is_empty()) {
            chain.item = self.add_implied(Kind::Item, self.ty(chain.item));
            chain.roots.push(chain.item);
            chain.irregular.get_or_insert(chain.item);
        }
        chain.inputs.extend(other.inputs);
        chain.roots.extend(other.roots);
        chain.repeated.extend(other.repeated);
        chain.closures.extend(other.closures);
        chain.zips.extend(other.zips);
        chain.maps.extend(other.maps);
        let filter = chain.filters.iter().chain(&other.filters).next().copied();
        chain.irregular = chain.irregular.or(other.irregular).or(filter);
        chain.is_counted &= other.is_counted;
        chain.has_state |= other.has_state;
        chain.last_maps = None;
        chain
    }

    pub(super) fn zip_function(&mut self, a: NodeId, b: NodeId) -> Read<'a> {
        let [a, b] = [a, b].map(|operand| self.iterate(operand, false));
        let mut chain = self.zip(a, b);
        chain.zips.push(self.next());
        let ty = Ty::Iterator(self.ty(chain.item).into());
        self.yield_chain(chain, ty)
    }

    /// `Zip::from(source)`, or `earlier.and(source)`.
    pub(super) fn zip_array(&mut self, earlier: Option<NodeId>, source: NodeId) -> Read<'a> {
        let mut chain = self.input(source, Access::Viewed, self.ty(source).item());
        if let Some(earlier) = earlier {
            chain = self.zip(self.chains[&earlier].clone(), chain);
        }
        self.yield_chain(Chain { array_zip: Some(self.next()), ..chain }, Ty::Named)
    }

    /// Reads the arguments of an adaptor or a consumer of `chain`.
    fn arguments(&mut self, chain: &mut Chain, call: &'a ExprMethodCall) -> Vec<NodeId> {
        let item = self.ty(chain.item);
        let arguments = match call.method.to_string().as_str() {
            "for_each" => self.item_arguments(chain),
            "find" | "inspect" | "skip_while" | "take_while" => {
                vec![(None, item.reference())]
            }
            "all" | "any" | "filter_map" | "flat_map" | "map_while" | "try_for_each" => {
                vec![(None, item)]
            }
            "fold_while" | "scan" | "try_fold" => vec![(None, Ty::Unknown), (None, item)],
            _ => Vec::new(),
        };
        let mut operands = Vec::new();
        for argument in &call.args {
            self.apply(chain, argument, &arguments);
            operands.push(self.next() - 1);
        }
        self.warn_of_state(&call.method, call.args.last());
        operands
    }

    /// A call that runs through an iterator, and reduces nothing by itself.
    fn consumer(&mut self, call: &'a ExprMethodCall, receiver: NodeId) -> Read<'a> {
        let mut chain = self.chain(receiver);
        let operands = [vec![receiver], self.arguments(&mut chain, call)].concat();
        if call.method != "for_each" {
            chain.irregular.get_or_insert(self.next());
        }
        self.consume(chain, Ty::Unknown);
        (Kind::Call(operands), if call.method == "count" { Ty::Int } else { Ty::Unknown })
    }

    /// An adaptor that is not one item in, one item out, or a source that is no plain slice.
    fn adaptor(&mut self, call: &'a ExprMethodCall, receiver: NodeId) -> Chain {
        let name = call.method.to_string();
        let mut chain = self.chain(receiver);
        self.arguments(&mut chain, call);
        let ty = match self.body[receiver].ty.slice_element().cloned() {
            Some(element) if is_among(SLICING, &name) => Ty::Slice(element.into()).reference(),
            _ if is_among(KEEPING, &name) => self.ty(chain.item),
            _ => Ty::Unknown,
        };
        self.renew_item(&mut chain, &name, ty);
        chain.irregular.get_or_insert(self.next());
        chain
    }

    /// Over plain elements, the counter is an input. After a `map` it is an adaptor like any other,
    /// or a product in that `map` would count as the term.
    fn enumerate(&mut self, call: &'a ExprMethodCall, receiver: NodeId) -> Chain {
        let is_plain = |chain: &Chain| {
            chain.is_elementwise() && chain.last_maps.is_none() && chain.closures.is_empty()
        };
        let is_input = call.args.is_empty() && self.chains.get(&receiver).is_some_and(is_plain);
        let mut chain = if is_input { self.chain(receiver) } else { self.adaptor(call, receiver) };
        let counter = self.input(self.next(), Access::Enumerated, Ty::Int);
        self.counters.push(counter.item);
        chain.item = self.add(None, |this| this.tuple(vec![counter.item, chain.item]));
        chain.roots.push(counter.item);
        if is_input {
            chain.inputs.extend(counter.inputs);
        }
        chain
    }

    fn filter(&mut self, receiver: NodeId, test: &'a Expr) -> Chain {
        let mut chain = self.chain(receiver);
        let ty = self.ty(chain.item);
        self.renew_item(&mut chain, "filter", ty.clone());
        let item = self.add_implied(Kind::Reference(chain.item), ty.reference());
        match self.apply(&mut chain, test, &[(Some(item), self.ty(item))]) {
            Some(test) if !chain.is_parallel => chain.filters.push(test),
            _ => _ = chain.irregular.get_or_insert(self.next()),
        }
        chain
    }

    /// Gives `chain` the item that its `adaptor` yields, of the type `ty`.
    fn renew_item(&mut self, chain: &mut Chain, adaptor: &str, ty: Ty) {
        chain.is_counted &= is_among(COUNTED, adaptor);
        chain.is_counted |= is_among("windows chunks_exact", adaptor);
        chain.maps.iter_mut().for_each(|map| map.end = map.end.min(self.next()));
        // A counter stays one where no item comes twice.
        let keeps = is_among(KEEPING, adaptor) && !is_among("chain cycle enumerate", adaptor);
        let counts = |item: NodeId| keeps && self.counters.contains(&item);
        let is_counter = counts(chain.item);
        let mut renew = |this: &mut Self, old, ty, is_counter: bool| {
            let kind = if adaptor == "filter" { Kind::Filtered(old) } else { Kind::Item };
            let item = this.add_implied(kind, ty);
            this.counters.extend(is_counter.then_some(item));
            chain.roots.push(item);
            item
        };
        chain.item = match (&self.body[chain.item].kind, &ty) {
            (Kind::Tuple(parts), Ty::Tuple(_)) if parts.len() == 2 && counts(parts[0]) => {
                let (index, value) = (parts[0], parts[1]);
                let parts =
                    vec![renew(self, index, Ty::Int, true), renew(self, value, ty.part(1), false)];
                self.add(None, |this| this.tuple(parts))
            }
            _ => renew(self, chain.item, ty, is_counter),
        };
    }

    /// The end `sum` or `product`, whose result is written as `ty`.
    pub(super) fn end(&mut self, receiver: NodeId, name: &'a Ident, ty: Ty) -> Read<'a> {
        let chain = if self.is_chain(receiver) {
            self.chain(receiver)
        } else {
            self.receiver_input(receiver, self.ty(receiver).element())
        };
        let term = self.ty(chain.item);
        let computed = self.body.resolve(chain.item, self.body[receiver].first);
        let is_number = matches!(self.body[computed].kind, Kind::Operation(..))
            || self.body.is_inferred(computed);
        if let Ty::Wrapped(inner) = ty.clone().or(term.clone())
            && matches!(*inner, Ty::Wrapped(_))
            && inner.contents().may_be_float()
        {
            let message = "floats within two `Option`s or `Result`s are reduced outside the \
                contract; write a `for` loop with `?`";
            self.warn(self.next(), name, inner.contents(), message);
        }
        let (ty, may_be_wrapped) = match (ty, term.bare(), term.float()) {
            (Ty::Wrapped(inner), ..) => (*inner, true),
            (ty, Ty::Wrapped(_), _) => (ty, true),
            (ty, _, Some(float)) if ty.is_open() => (Ty::Likely(float), false),
            (Ty::Unknown, term, _) if !term.may_be_float() || *term == Ty::Generic => {
                (term.clone(), false)
            }
            (ty, ..) => (ty.clone(), ty.is_open() && term.is_open() && !is_number),
        };
        let result = if may_be_wrapped { Ty::Unknown } else { ty.clone() };
        if ty.may_be_float() && !(term.is_integer() && ty.is_open()) {
            let operation = if name == "sum" { Operation::Sum } else { Operation::Product };
            let mut reduction = Reduction::new(operation, ty, vec![Term::new(chain.item)]);
            reduction.may_be_wrapped = may_be_wrapped;
            self.add_end(Form::End { receiver, is_nonempty: false }, &chain, vec![reduction]);
        }
        self.consume(Chain { irregular: Some(self.next()), ..chain }, result)
    }

    /// Makes a site of the next node, which ends `chain`.
    pub(super) fn add_end(&mut self, form: Form, chain: &Chain, reductions: Vec<Reduction>) {
        if let Some(receiver) = form.receiver().filter(|_| !self.context.is_skipped) {
            let (first, node) = (self.body[receiver].first, self.next());
            self.add_site(Site { node, first, form, chain: chain.clone(), reductions });
        }
    }

    pub(super) fn add_site(&mut self, mut site: Site) {
        self.add_indexed_inputs(&mut site);
        site.chain.irregular = site.chain.irregular.or_else(|| self.overtaker(&site));
        if !site.reductions.is_empty() {
            self.body.sites.push(site);
        }
    }

    /// A part of a chain that may change what an earlier part has read. A kernel would read it later.
    fn overtaker(&self, site: &Site) -> Option<NodeId> {
        let (body, chain) = (&self.body, &site.chain);
        // No call changes what a closure borrows, or an iterator that is taken ahead of it.
        let is_safe = |used: NodeId| {
            let takes = |own: &Input| own.can_take() && body.code(own.source).contains(&used);
            !body.is_in_move_closure(used, site.first)
                && (chain.repeats(used) || chain.inputs.iter().any(takes))
        };
        body.uses(site.first..site.node).find_map(|(node, id)| {
            let node = body.whole_place(node);
            let is_changed = body.is_changed(node);
            let is_outside = !chain.repeats(node) && body.variables[id].declared <= site.first;
            let may_change = is_changed || body.is_lent(node, id);
            let place = body.place(node).filter(|_| is_outside && may_change)?;
            let earlier = self.uses_of(&place, site.first..body[node].first);
            earlier.into_iter().any(|used| is_changed || !is_safe(used)).then_some(node)
        })
    }
}
