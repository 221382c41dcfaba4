//! Emits one pass: the reductions that read their inputs together.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{quote, quote_spanned};
use reduce_contract::{Contraction, Float, Load, Nan, Operation, Plan, Summation};
use syn::Expr;

use crate::chain::{Input, item_name};
use crate::code::{self, blaming, nest, numbered};
use crate::term::{Capture, loaded_float};
use crate::ty::Ty;

/// One chain, checked against the contract.
#[derive(Clone)]
pub struct Reduction {
    /// Grows with its place in the body.
    pub place: usize,
    /// The variable that stands for its result.
    pub result: Ident,
    pub plan: Plan,
    pub inputs: Vec<Input>,
    /// Whether the term yields the two factors of a product.
    pub factors: bool,
    pub term: Term,
}

#[derive(Clone)]
pub enum Term {
    Vector {
        code: TokenStream,
        captures: Vec<Capture>,
    },
    /// `borrowed` lists the variables that `code` reaches through references. With none, it is an
    /// ordinary closure, which threads cannot share.
    LaneByLane {
        code: Expr,
        borrowed: Option<Vec<(Ident, Expr)>>,
    },
}

impl Reduction {
    pub fn captures(&self) -> &[Capture] {
        if let Term::Vector { captures, .. } = &self.term { captures } else { &[] }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.term, Term::Vector { .. })
    }

    pub fn is_exact(&self) -> bool {
        self.plan.summation == Summation::Exact
    }

    fn term_type(&self) -> TokenStream {
        let real = code::float(self.plan.block);
        if self.factors { quote!((#real, #real)) } else { real }
    }

    fn operation_type(&self) -> TokenStream {
        let plan = &self.plan;
        let (term, acc, result) =
            (self.term_type(), code::float(plan.acc), code::float(plan.result));
        let negative = plan.negative_init;
        let (fuse, may_fuse) =
            (plan.contraction == Contraction::Fma, plan.contraction == Contraction::Any);
        let keys = quote!(__reduce::SumOptions<#negative, #fuse, #may_fuse>);
        let combine = match (plan.operation, plan.summation) {
            (_, Summation::Exact) => return quote!(__reduce::ExactTotal<#term, #result, #negative>),
            (_, Summation::Compensated) => {
                return quote!(__reduce::Compensated<#keys, #term, #acc, #result>);
            }
            (Operation::Sum, _) => quote!(__reduce::Sum<#keys>),
            (Operation::Product, _) => quote!(__reduce::Product),
            (Operation::Min | Operation::Max, _) => extreme_type(plan),
        };
        quote!(__reduce::Uncompensated<#combine, #term, #acc, #result>)
    }
}

pub fn extreme_type(plan: &Plan) -> TokenStream {
    let (max, propagate) = (plan.operation == Operation::Max, plan.nan == Nan::Propagate);
    quote!(__reduce::Extreme<#max, #propagate>)
}

#[derive(Clone)]
pub struct Pass {
    /// The marker type that carries the tree and the terms.
    pub name: Ident,
    /// The first one reads every input of the pass, and only it can be lane by lane.
    pub reductions: Vec<Reduction>,
}

impl Pass {
    pub fn lead(&self) -> &Reduction {
        &self.reductions[0]
    }

    pub fn inputs(&self) -> &[Input] {
        &self.lead().inputs
    }

    /// The pattern that binds the result of each reduction.
    pub fn results(&self) -> TokenStream {
        nest(self.reductions.iter().map(|reduction| &reduction.result))
    }

    pub fn captures(&self) -> impl Iterator<Item = &Capture> {
        self.reductions.iter().flat_map(Reduction::captures)
    }

    /// The expression that computes all captures.
    pub fn capture_values(&self) -> TokenStream {
        let own =
            |reduction: &Reduction| nest(reduction.captures().iter().map(|capture| &capture.value));
        nest(self.reductions.iter().map(own))
    }

    /// Code that mentions every variable that the terms use.
    pub fn user_code(&self) -> TokenStream {
        match &self.lead().term {
            Term::Vector { .. } => self.capture_values(),
            Term::LaneByLane { borrowed: Some(borrowed), .. } => {
                nest(borrowed.iter().map(|(name, _)| name))
            }
            Term::LaneByLane { code, .. } => quote!(#code),
        }
    }

    /// The marker type and its implementations.
    pub fn definition(&self) -> TokenStream {
        let (name, plan) = (&self.name, &self.lead().plan);
        let operations = nest(self.reductions.iter().map(Reduction::operation_type));
        let (reducer, shape) = if self.lead().is_exact() {
            (quote!(__reduce::Exact<#operations>), None)
        } else {
            (quote!(__reduce::Ordered<Self, #operations>), Some(self.shape()))
        };
        let max_len = match plan.max_len {
            Some(max_len) => quote!(Some(#max_len)),
            None => quote!(None),
        };
        let formula = self.lead().is_vector().then(|| self.formula());
        quote! {
            pub enum #name {}
            impl __reduce::Pass for #name {
                type Reducer = #reducer;
                const MAX_LEN: ::core::option::Option<::core::primitive::u64> = ::core::option::Option::#max_len;
            }
            #shape
            #formula
        }
    }

    fn shape(&self) -> TokenStream {
        let (name, order) = (&self.name, &self.lead().plan.order);
        let constant = code::from_contract(|path| order.to_rust(path));
        let load = order.lanes * if order.load == Load::Single { 1 } else { 2 };
        let [lanes, unroll, cascade, round] =
            [order.lanes, order.unroll, order.cascade, load * order.unroll]
                .map(Literal::usize_unsuffixed);
        quote! {
            impl __reduce::Shape for #name {
                const ORDER: __reduce::contract::Order = #constant;
                type Lanes = __reduce::Len<#lanes>;
                type Unroll = __reduce::Len<#unroll>;
                type Cascade = __reduce::Len<#cascade>;
                type Round = __reduce::Len<#round>;
            }
        }
    }

    fn formula(&self) -> TokenStream {
        let (name, lead) = (&self.name, self.lead());
        let loaded = |input: &Input| {
            loaded_float(&input.element, lead.plan.result).map_or(Float::F32, Float::widened)
        };
        let elements = nest(self.inputs().iter().map(loaded).map(code::float));
        let vectors = nest((0..self.inputs().len()).map(|index| numbered("vector", index)));
        let capture_types =
            |r: &Reduction| nest(r.captures().iter().map(|capture| code::float(capture.real)));
        let captures = nest(self.reductions.iter().map(capture_types));
        let capture_sets =
            nest((0..self.reductions.len()).map(|index| numbered("captures", index)));
        let term_types = nest(self.reductions.iter().map(Reduction::term_type));
        let terms = nest(self.reductions.iter().enumerate().map(|(index, reduction)| {
            let Term::Vector { code, captures } = &reduction.term else { return quote!() };
            let items = (0..reduction.inputs.len()).map(item_name);
            let sources = reduction.inputs.iter().enumerate().map(|(own, input)| {
                let shared = self.inputs().iter().position(|other| other.key == input.key);
                numbered("vector", shared.filter(|_| index > 0).unwrap_or(own))
            });
            let (names, set) =
                (nest(captures.iter().map(|capture| &capture.name)), numbered("captures", index));
            quote!({ #(let #items = #sources;)* let #names = #set; #code })
        }));
        quote! {
            impl __reduce::Formula for #name {
                type Elements = #elements;
                type Captures = #captures;
                type Term = #term_types;

                #[inline(always)]
                fn terms<__I: __reduce::Isa>(
                    __isa: __I,
                    #vectors: __reduce::Vectors<Self::Elements, __I>,
                    #capture_sets: __reduce::Vectors<Self::Captures, __I>,
                ) -> __reduce::Vectors<Self::Term, __I> {
                    #terms
                }
            }
        }
    }

    /// The pass in place, run by `__executor`.
    pub fn run(&self) -> TokenStream {
        let name = &self.name;
        let iterator = |input: &Input| match &input.source {
            // A shared pass may move ahead of other uses of a `Vec` that the chain consumes.
            source if input.is_slice && self.reductions.len() > 1 => quote!((#source).iter()),
            _ => input.iterator(),
        };
        let iterators: Vec<_> = self.inputs().iter().map(iterator).collect();
        self.with_job(
            &iterators,
            |job| quote!(__reduce::Executor::run::<#name, _>(__executor, #job)),
        )
    }

    /// The elements of an input, with their type checked. `iterator` is a variable.
    pub fn slice(&self, input: &Input, iterator: &Ident) -> TokenStream {
        let span = blaming(&input.source);
        let mut iterator = iterator.clone();
        iterator.set_span(span);
        let elements = quote_spanned!(span=> __reduce::Contiguous::elements(&#iterator));
        let ty = match &input.element {
            _ if !self.lead().is_vector() => return elements,
            Ty::SmallInt(name) => code::primitive(name),
            Ty::Bool => code::primitive("bool"),
            element => {
                code::float(loaded_float(element, self.lead().plan.result).unwrap_or(Float::F32))
            }
        };
        quote_spanned!(span=> __reduce::assume::<#ty, _>(#elements))
    }

    /// An expression that evaluates `iterators`, and hands the job over them to `consume`.
    pub fn with_job(
        &self,
        iterators: &[TokenStream],
        consume: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let held: Vec<_> = (0..iterators.len()).map(|index| numbered("iterator", index)).collect();
        let names: Vec<_> = (0..iterators.len()).map(|index| numbered("slice", index)).collect();
        let slices =
            self.inputs().iter().zip(&held).map(|(input, iterator)| self.slice(input, iterator));
        let job = match &self.lead().term {
            Term::Vector { .. } => {
                let (name, inputs, captures) = (&self.name, nest(&names), self.capture_values());
                // Without elements no term runs, so a capture such as `xs[0]` must not either.
                let captures = if self.captures().next().is_none() {
                    captures
                } else {
                    quote!(if __len == 0 { ::core::default::Default::default() } else { #captures })
                };
                quote!(__reduce::Shared(__reduce::Vectorised::<#name, _>::new(#inputs, #captures)))
            }
            Term::LaneByLane { code, borrowed } => {
                self.lane_by_lane_job(&held, code, borrowed.as_deref())
            }
        };
        let consumed = consume(job);
        // Unlike `let`, `match` keeps the temporaries of the iterators alive.
        quote! {
            (match (#(#iterators,)*) {
                (#(#held,)*) => {
                    #(let #names = #slices;)*
                    let __len = __reduce::same_len([#(#names.len()),*]);
                    #consumed
                }
            })
        }
    }

    fn lane_by_lane_job(
        &self,
        held: &[Ident],
        code: &Expr,
        borrowed: Option<&[(Ident, Expr)]>,
    ) -> TokenStream {
        let items = (0..held.len()).map(item_name);
        let (names, places): (Vec<_>, Vec<_>) = borrowed.into_iter().flatten().cloned().unzip();
        let scope = quote!((__executor, #(&#held,)* #(&#places,)*));
        let term_type = self.lead().term_type();
        let term = quote! {
            |(__executor, #(#held,)* #(#names,)*), __index| -> #term_type {
                let __isa = __reduce::Scalar;
                #(let #items = __reduce::Contiguous::item(#held, __index);)*
                #code
            }
        };
        let first = &self.inputs()[0];
        let check = matches!(first.element, Ty::Named | Ty::Unknown).then(|| {
            let result = code::float(self.lead().plan.result);
            quote_spanned!(blaming(&first.source)=> __reduce::Probe(__slice0).no_float_but::<#result>();)
        });
        match borrowed {
            Some(_) => quote!({ #check __reduce::Probe(#scope).lane_by_lane(__len, #term) }),
            None => {
                quote!({ #check __reduce::Local(__reduce::LaneByLane::new(__len, #scope, #term)) })
            }
        }
    }
}
