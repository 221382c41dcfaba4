//! The marker types that carry a function's trees and terms to the runtime.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use reduce_contract::{Contraction, Float, Load, Nan, Operation, Plan, Summation};

use super::code::{self, nest, numbered};
use super::steps;
use crate::ir::Op;
use crate::plan::Layout;
use crate::plan::cases::{Case, Kernel};
use crate::plan::passes::{self, Member, Pass};
use crate::plan::route::{Planned, Route};
use crate::plan::steps::{Output, Step};

pub fn reduction(planned: &Planned<'_>) -> Ident {
    numbered("Reduction", planned.index)
}

/// The pass of one reduction for one pair of types.
pub fn case(planned: &Planned<'_>, case: usize) -> Ident {
    format_ident!("__Case{}x{case}", planned.index)
}

/// A pass on the vector route, with its formula.
pub fn formula(layout: &Layout<'_, '_>, pass: &[Member]) -> Ident {
    let lead = &layout.routes[pass[0].route].reductions[pass[0].reduction];
    format_ident!("__Formula{}x{}x{}", lead.index, pass[0].vector, pass.len())
}

/// The routes of `pass`, each once.
pub fn sites_of(pass: &[Member]) -> Vec<Member> {
    let mut sites = pass.to_vec();
    sites.dedup_by_key(|member| member.route);
    sites
}

pub fn all(layout: &Layout<'_, '_>) -> TokenStream {
    let mut passes: Vec<Pass> = layout.shared.iter().map(|shared| shared.pass.clone()).collect();
    for (route, own) in layout.routes.iter().enumerate() {
        for vector in 0..own.vectors.len() {
            passes.extend(
                passes::within(&layout.routes, route, vector)
                    .into_iter()
                    .filter(|pass| pass.len() > 1),
            );
            passes.extend(
                (0..own.reductions.len())
                    .map(|reduction| vec![Member { route, vector, reduction }]),
            );
        }
    }
    let formulas = passes.iter().map(|pass| define_formula(layout, pass));
    layout.reductions().map(define_reduction).chain(formulas).collect()
}

fn define_reduction(planned: &Planned<'_>) -> TokenStream {
    let (name, index) = (reduction(planned), planned.index);
    let Some(plan) = planned.kernels().map(|(_, kernel)| kernel.plan).next() else {
        return quote!();
    };
    let may_be_complex = planned.reduction.ty.float().is_none() && plan.operation == Operation::Sum;
    let key = |float: Float| match float {
        Float::F16 => quote!(__reduce::halves::F16),
        Float::Bf16 => quote!(__reduce::halves::Bf16),
        float => code::float(float),
    };
    let entry = |(at, own): (usize, &Case)| {
        let elements = own
            .element
            .map(key)
            .map_or(quote!(__reduce::Any), |float| quote!(__reduce::Only<#float>));
        let (result, name) = (key(own.result), case(planned, at));
        let results = if may_be_complex { quote!(Parts) } else { quote!(Only) };
        let kind = if own.kernel.is_ok() { quote!(When) } else { quote!(Unless) };
        quote!(__reduce::#kind<#elements, __reduce::#results<#result>, #name>)
    };
    let cases = nest(planned.cases.iter().enumerate().map(entry).chain([quote!(())]));
    let start = match plan.operation {
        Operation::Sum => quote!(__reduce::Adding),
        Operation::Product => quote!(__reduce::Multiplying),
        Operation::Min | Operation::Max => combine(&plan),
    };
    let imaginary =
        if may_be_complex { quote!(__reduce::IfComplex<Self::Cases>) } else { quote!(()) };
    let has_max_len = plan.max_len.is_some();
    let definitions =
        planned.cases.iter().enumerate().map(|(at, own)| define_case(&case(planned, at), own));
    quote! {
        pub enum #name {}
        impl __reduce::Reduction for #name {
            const INDEX: ::core::primitive::usize = #index;
            const HAS_MAX_LEN: ::core::primitive::bool = #has_max_len;
            type Cases = #cases;
            type ImaginaryCases = #imaginary;
            type Start = #start;
        }
        #(#definitions)*
    }
}

fn define_case(name: &Ident, case: &Case) -> TokenStream {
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
    let constant = code::from_contract(|path| order.to_rust(path));
    let load = order.lanes * if order.load == Load::Single { 1 } else { 2 };
    let [lanes, unroll, cascade, round] =
        [order.lanes, order.unroll, order.cascade, load * order.unroll]
            .map(Literal::usize_unsuffixed);
    let pass = define_pass(name, name, &[kernel]);
    quote! {
        #pass
        impl __reduce::Case for #name {
            const NEEDS_LEN: ::core::primitive::bool = #needs_len;
        }
        impl __reduce::Shape for #name {
            const ORDER: __reduce::contract::Order = #constant;
            type Lanes = __reduce::Len<#lanes>;
            type Unroll = __reduce::Len<#unroll>;
            type Cascade = __reduce::Len<#cascade>;
            type Round = __reduce::Len<#round>;
        }
    }
}

fn define_pass(name: &Ident, shape: &Ident, kernels: &[&Kernel]) -> TokenStream {
    let (plan, operations) =
        (&kernels[0].plan, nest(kernels.iter().map(|kernel| operation(kernel))));
    let reducer = if plan.summation == Summation::Exact {
        quote!(__reduce::Exact<#operations>)
    } else {
        quote!(__reduce::Ordered<#shape, #operations>)
    };
    let max_len = plan.max_len.map_or(quote!(None), |max_len| quote!(Some(#max_len)));
    quote! {
        pub enum #name {}
        impl __reduce::Pass for #name {
            type Reducer = #reducer;
            const MAX_LEN: __reduce::Option<::core::primitive::u64> = __reduce::#max_len;
        }
    }
}

fn term(kernel: &Kernel) -> TokenStream {
    let real = code::float(kernel.plan.block);
    if kernel.takes_factors { quote!((#real, #real)) } else { real }
}

fn sum_options(plan: &Plan) -> TokenStream {
    let (negative, fuses, may_fuse) = (
        plan.negative_init,
        plan.contraction == Contraction::Fma,
        plan.contraction == Contraction::Any,
    );
    quote!(__reduce::SumOptions<#negative, #fuses, #may_fuse>)
}

fn combine(plan: &Plan) -> TokenStream {
    let (options, is_max, propagates) =
        (sum_options(plan), plan.operation == Operation::Max, plan.nan == Nan::Propagate);
    match plan.operation {
        Operation::Sum => quote!(__reduce::Sum<#options>),
        Operation::Product => quote!(__reduce::Product),
        Operation::Min | Operation::Max => quote!(__reduce::Extreme<#is_max, #propagates>),
    }
}

fn operation(kernel: &Kernel) -> TokenStream {
    let plan = &kernel.plan;
    let (term, acc, result) = (term(kernel), code::float(plan.acc), code::float(plan.result));
    let (negative, options, combine) = (plan.negative_init, sum_options(plan), combine(plan));
    match plan.summation {
        Summation::Exact => quote!(__reduce::ExactTotal<#term, #result, #negative>),
        Summation::Compensated => quote!(__reduce::Compensated<#options, #term, #acc, #result>),
        Summation::Plain => quote!(__reduce::Uncompensated<#combine, #term, #acc, #result>),
    }
}

fn define_formula(layout: &Layout<'_, '_>, pass: &[Member]) -> TokenStream {
    let vector_of = |member: &Member| &layout.routes[member.route].vectors[member.vector];
    let kernel_of = |member: &Member| {
        layout.routes[member.route].vector_kernel(vector_of(member), member.reduction)
    };
    let (cases, kernels): (Vec<_>, Vec<_>) = pass.iter().filter_map(kernel_of).unzip();
    let (name, lead) = (formula(layout, pass), &layout.routes[pass[0].route]);
    let definition =
        define_pass(&name, &case(&lead.reductions[pass[0].reduction], cases[0]), &kernels);

    let loads = || {
        vector_of(&pass[0])
            .loads
            .iter()
            .enumerate()
            .filter_map(|(input, ty)| Some((input, ty.as_ref()?)))
    };
    let (elements, vectors) = (
        nest(loads().map(|(_, ty)| code::lanes(ty))),
        nest(loads().map(|(input, _)| numbered("vector", input))),
    );
    let sites = sites_of(pass);
    let captures =
        nest(sites.iter().map(|site| {
            nest(vector_of(site).captures.iter().map(|capture| code::lanes(&capture.ty)))
        }));
    let capture_sets = nest(sites.iter().map(|site| numbered("captures", site.route)));

    let output =
        |member: &Member, kernel: &Kernel| match vector_of(member).outputs[member.reduction] {
            (_, Output { factors: Some(factors), .. }, _) if kernel.takes_factors => {
                nest(factors.map(steps::name))
            }
            (_, output, real) if real != kernel.plan.block => steps::cast(output.value, "widen"),
            (_, output, _) => nest([steps::name(output.value)]),
        };
    let terms = nest(sites.iter().map(|site| {
        let (route, vector) = (&layout.routes[site.route], vector_of(site));
        let variable = |route: &Route<'_, '_>, input: usize| {
            passes::variable_of(layout.body, &route.site.chain.inputs[input])
        };
        let shared = |input| {
            (0..lead.site.chain.inputs.len())
                .find(|&other| variable(lead, other) == variable(route, input))
        };
        let element = |input| {
            numbered(
                "vector",
                shared(input).filter(|_| site.route != pass[0].route).unwrap_or(input),
            )
        };
        let (names, set) = (
            nest((0..vector.captures.len()).map(|index| numbered("capture", index))),
            numbered("captures", site.route),
        );
        let steps = steps::print(layout.body, &vector.steps, element);
        let outputs = nest(
            pass.iter()
                .zip(&kernels)
                .filter(|(member, _)| member.route == site.route)
                .map(|(member, kernel)| output(member, kernel)),
        );
        quote!({ let #names = #set; #steps #outputs })
    }));
    let is_costly = |step: &Step| matches!(step, Step::Apply(Op::Exp | Op::Ln | Op::MulAdd, _));
    let is_cheap = !sites.iter().flat_map(|site| &vector_of(site).steps).any(is_costly);
    let term_types = nest(kernels.iter().map(|kernel| term(kernel)));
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
