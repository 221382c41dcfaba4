//! The marker types that carry a function's trees and terms to the runtime.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident};
use reduce_contract::{Contraction, Nan, Operation, Order, Plan, Summation};

use super::code::{self, nest, numbered};
use super::steps;
use crate::ir::Op;
use crate::plan::Layout;
use crate::plan::cases::{Case, Kernel, Planned};
use crate::plan::lengths::Length;
use crate::plan::passes::{self, Member, Pass};
use crate::plan::pending::Pending;
use crate::plan::route::Route;
use crate::plan::steps::{Output, Step};

/// In generated code, a reduction is its marker type.
impl ToTokens for Planned<'_> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        numbered("Reduction", self.index).to_tokens(tokens);
    }
}

/// The pass of one reduction for one pair of types.
pub fn case(planned: &Planned<'_>, case: usize) -> Ident {
    format_ident!("__Case{}x{case}", planned.index)
}

/// A pass on the vector route, with its formula.
pub fn formula(pass: &[Member<'_>]) -> Ident {
    format_ident!("__Formula{}x{}x{}", pass[0].planned().index, pass[0].vector, pass.len())
}

/// The definitions of a body whose sites share the passes `shared`.
pub fn all<'a>(layout: &'a Layout<'a>, shared: &[Pass<'a>]) -> TokenStream {
    let (mut reductions, mut passes) = (Vec::new(), shared.to_vec());
    for route in &layout.routes {
        reductions.extend(route.reductions.iter().map(|planned| define_reduction(route, planned)));
        for vector in 0..route.vectors.len() {
            passes.extend(passes::within(route, vector).into_iter().filter(|pass| pass.len() > 1));
            // A stream feeds each reduction by itself.
            let alone = |reduction| vec![Member { route, vector, reduction }];
            passes.extend((0..route.reductions.len()).map(alone));
        }
    }
    let formulas = passes.iter().map(|pass| define_formula(pass));
    quote!(#(#reductions)* #(#formulas)*)
}

fn define_reduction(route: &Route<'_>, planned: &Planned<'_>) -> TokenStream {
    let Some(Kernel { plan, .. }) = planned.kernels().next() else { return quote!() };
    let ty = &planned.reduction.ty;
    let may_be_complex =
        !ty.is_certain_float() && !ty.is_half() && plan.operation == Operation::Sum;
    let entry = |(at, own): (usize, &Case)| {
        let elements = own.element.map(code::key).map(|float| quote!(__reduce::Only<#float>));
        let elements = elements.unwrap_or(quote!(__reduce::Any));
        let (result, name) = (code::key(own.result), case(planned, at));
        let results = if may_be_complex { quote!(Parts) } else { quote!(Only) };
        let kind = if own.kernel.is_ok() { quote!(When) } else { quote!(Unless) };
        quote!(__reduce::#kind<#elements, __reduce::#results<#result>, #name>)
    };
    let cases = nest(planned.cases.iter().enumerate().map(entry).chain([quote!(())]));
    let start = match plan.operation {
        Operation::Sum => quote!(__reduce::Adding),
        Operation::Product => quote!(__reduce::Multiplying),
        Operation::Min | Operation::Max => combine(plan),
    };
    let imaginary =
        if may_be_complex { quote!(__reduce::IfComplex<Self::Cases>) } else { quote!(()) };
    // A function that calls itself must spare the stack.
    let is_short = route.body.is_recursive || planned.length == Length::Few;
    let slots = if is_short { quote!(Short) } else { quote!(Long) };
    let (index, has_max_len) = (planned.index, plan.max_len.is_some());
    let has_neutral_start = planned.reduction.has_neutral_start && route.doubtful_step().is_none();
    let define = |(at, own)| define_case(&case(planned, at), own, planned);
    let definitions = planned.cases.iter().enumerate().map(define);
    quote! {
        pub enum #planned {}
        impl __reduce::Reduction for #planned {
            const INDEX: ::core::primitive::usize = #index;
            const HAS_MAX_LEN: ::core::primitive::bool = #has_max_len;
            const HAS_NEUTRAL_START: ::core::primitive::bool = #has_neutral_start;
            type Cases = #cases;
            type ImaginaryCases = #imaginary;
            type Start = #start;
            type Slots = __reduce::#slots;
        }
        #(#definitions)*
    }
}

fn define_case(name: &Ident, case: &Case, planned: &Planned<'_>) -> TokenStream {
    let kernel = match &case.kernel {
        Ok(kernel) => kernel,
        Err(refusal) => {
            let message = refusal.message();
            return quote! {
                pub enum #name {}
                impl __reduce::Conflict for #name {
                    const MESSAGE: &'static ::core::primitive::str = #message;
                }
            };
        }
    };
    let (order, needs_len) = (&kernel.plan.order, kernel.plan.check_stream().is_err());
    let shape = shared_shape(order).is_none().then(|| define_shape(name, order));
    let pass = define_pass(name, name, &[kernel], planned.length);
    let mut collected = term(kernel);
    if let Some(Pending { function, .. }) = planned.pending {
        let function = format_ident!("{function:?}");
        collected = quote!(__reduce::Pending<#collected, __reduce::#function>);
    }
    quote! {
        #pass
        impl __reduce::Case for #name {
            type Collected = #collected;
            const NEEDS_LEN: ::core::primitive::bool = #needs_len;
        }
        #shape
    }
}

/// The runtime's own type for `order`, if it has one.
fn shared_shape(order: &Order) -> Option<TokenStream> {
    let lanes = Literal::usize_unsuffixed(order.lanes);
    (*order == Order::default_with(order.lanes))
        .then(|| quote!(__reduce::DefaultOrder<__reduce::Len<#lanes>>))
}

fn define_shape(name: &Ident, order: &Order) -> TokenStream {
    let constant = code::from_contract(|path| order.to_rust(path));
    let counts = [order.lanes, order.unroll, order.cascade, order.load_width() * order.unroll];
    let [lanes, unroll, cascade, round] = counts.map(Literal::usize_unsuffixed);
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

/// `case` is the type that implements `Shape` for its order, unless the runtime has one.
fn define_pass(name: &Ident, case: &Ident, kernels: &[&Kernel], length: Length) -> TokenStream {
    let plan = &kernels[0].plan;
    let operations = nest(kernels.iter().map(|kernel| operation(kernel)));
    let reducer = if plan.summation == Summation::Exact {
        quote!(__reduce::Exact<#operations>)
    } else {
        let shape = shared_shape(&plan.order).unwrap_or_else(|| quote!(#case));
        quote!(__reduce::Ordered<#shape, #operations>)
    };
    let length = format_ident!("{length:?}");
    let max_len = plan.max_len.map_or(quote!(None), |max_len| quote!(Some(#max_len)));
    quote! {
        pub enum #name {}
        impl __reduce::Pass for #name {
            type Reducer = #reducer;
            const MAX_LEN: __reduce::Option<::core::primitive::u64> = __reduce::#max_len;
            const LENGTH: __reduce::Length = __reduce::Length::#length;
        }
    }
}

fn term(kernel: &Kernel) -> TokenStream {
    let real = code::float(kernel.plan.block);
    if kernel.takes_factors { quote!((#real, #real)) } else { real }
}

fn sum_options(plan: &Plan) -> TokenStream {
    let negative = plan.negative_init;
    let [fuses, may_fuse] = [Contraction::Fma, Contraction::Any].map(|own| plan.contraction == own);
    quote!(__reduce::SumOptions<#negative, #fuses, #may_fuse>)
}

fn combine(plan: &Plan) -> TokenStream {
    let options = sum_options(plan);
    let (is_max, propagates) = (plan.operation == Operation::Max, plan.nan == Nan::Propagate);
    match plan.operation {
        Operation::Sum => quote!(__reduce::Sum<#options>),
        Operation::Product => quote!(__reduce::Product),
        Operation::Min | Operation::Max => quote!(__reduce::Extreme<#is_max, #propagates>),
    }
}

fn operation(kernel: &Kernel) -> TokenStream {
    let plan = &kernel.plan;
    let [acc, result] = [plan.acc, plan.result].map(code::float);
    let (options, combine) = (sum_options(plan), combine(plan));
    let (term, negative) = (term(kernel), plan.negative_init);
    match plan.summation {
        Summation::Exact => quote!(__reduce::ExactTotal<#term, #result, #negative>),
        Summation::Compensated => quote!(__reduce::Compensated<#options, #term, #acc, #result>),
        Summation::Plain => quote!(__reduce::Uncompensated<#combine, #term, #acc, #result>),
    }
}

fn define_formula(pass: &[Member<'_>]) -> TokenStream {
    let name = formula(pass);
    let (lead, sites) = (pass[0], passes::sites(pass));
    let kernels: Vec<_> = pass.iter().map(|member| member.kernel()).collect();
    let lead_case = case(lead.planned(), lead.kernel().case);
    let definition = define_pass(&name, &lead_case, &kernels, lead.planned().length);
    let elements = nest(lead.vector().loaded().map(|(_, ty)| code::lanes(ty)));
    let vectors = nest(lead.vector().loaded().map(|(input, _)| numbered("vector", input)));
    let captured =
        |site: &Member<'_>| nest(site.vector().captures.iter().map(|own| code::lanes(&own.ty)));
    let captures = nest(sites.iter().map(captured));
    let capture_sets = nest(sites.iter().map(|site| numbered("captures", site.route.index)));
    let terms = nest(sites.iter().map(|&site| terms(pass, site)));
    let flag = lead.route.has_filters().then(|| code::float(lead.kernel().plan.block));
    let term_types = nest(kernels.into_iter().map(term).chain(flag));
    let is_costly = |step: &Step| matches!(step, Step::Apply(Op::Exp | Op::Ln | Op::MulAdd, _));
    let is_cheap = !sites.iter().flat_map(|site| &site.vector().steps).any(is_costly);
    quote! {
        #definition
        impl __reduce::Formula for #name {
            type Elements = #elements;
            type Captures = #captures;
            type Term = #term_types;
            const IS_CHEAP: ::core::primitive::bool = #is_cheap;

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

/// The block that computes the terms of one `site` of `pass`, from the vectors that its lead loads.
fn terms(pass: &[Member<'_>], site: Member<'_>) -> TokenStream {
    let (lead, route) = (pass[0].route, site.route);
    let vector = site.vector();
    let element = |input: usize| {
        let variable = route.terms.input_variables().nth(input);
        let shared = lead.terms.input_variables().position(|own| Some(own) == variable);
        numbered("vector", shared.filter(|_| route.index != lead.index).unwrap_or(input))
    };
    let in_block = |member: &Member<'_>, step| match vector.outputs[member.reduction] {
        (.., real) if real != member.kernel().plan.block => steps::cast(step, "widen"),
        _ => steps::name(step).into_token_stream(),
    };
    let output = |member: &Member<'_>| {
        let (_, Output { value, factors }, _) = vector.outputs[member.reduction];
        let factors = factors.filter(|_| member.kernel().takes_factors);
        let term = factors.map_or(in_block(member, value), |own| nest(own.map(steps::name)));
        let flag = vector.flags.get(member.reduction).map(|&flag| in_block(member, flag));
        nest([term].into_iter().chain(flag))
    };
    let names = nest((0..vector.captures.len()).map(|index| numbered("capture", index)));
    let captures = numbered("captures", route.index);
    let steps = steps::print(route.body, &vector.steps, element);
    let outputs = nest(pass.iter().filter(|member| member.route.index == route.index).map(output));
    quote!({ let #names = #captures; #steps #outputs })
}
