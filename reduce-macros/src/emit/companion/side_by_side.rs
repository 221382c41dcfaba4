//! Emits the code that runs each pass for all results of a tile at once, and then the body on the
//! results. It serves `each` and `gpu_each`.

use proc_macro2::TokenStream;
use reduce_contract::Summation;

use super::{Function, copies};
use crate::emit::code::{self, nest, numbered};
use crate::emit::{Mode, definitions};
use crate::plan::passes::{self, Pass};
use crate::plan::stages::{Needs, Simple};

/// What runs the passes of a tile.
#[derive(Clone, Copy)]
pub enum Processor {
    Cpu,
    /// Every slice must be a buffer, and the body must run side by side on the CPU too.
    Device,
}

impl<'a> Function<'a> {
    /// The code that fills a tile side by side, if the body allows it.
    pub(super) fn side_by_side(&self, processor: Processor) -> Option<TokenStream> {
        let simple = self.simple.as_ref().filter(|_| self.no_batch().is_none())?;
        let mut results = vec![quote!(0.0); self.layout.reductions().count()];
        let caller = |results: &[_]| copies::finishing(results, &quote!(__lens));
        let (items, give_up) = (copies::items(simple), quote!(else { break '__side_by_side }));
        let mut code = TokenStream::new();
        for (index, pass) in self.tile_passes()?.iter().enumerate() {
            let mut needs = Needs::default();
            for member in pass {
                let Needs { parameters, statements } = simple.detach(member.route)?;
                needs.parameters.extend(parameters);
                needs.statements.extend(statements);
            }
            let captures = self.captures_by_slot(pass, &needs, &caller(&results));
            let run = match processor {
                Processor::Cpu => self.pass_on_cpu(simple, pass, index, &needs, &captures)?,
                Processor::Device => self.pass_on_device(simple, pass, &captures)?,
            };
            let (outputs, count) = (numbered("outputs", index), pass.len());
            code.extend(quote!(let __reduce::Some(#outputs) = ({ #items #run }) #give_up;));
            for (at, member) in pass.iter().enumerate() {
                let part = code::part_of_nest(at, count);
                let result = match processor {
                    Processor::Cpu => quote!(#outputs.get(__slot) #part),
                    Processor::Device => quote!(#outputs.get::<#count, #at>(__slot)),
                };
                results[member.planned().index] = quote!(__reduce::Number::widen(#result));
            }
        }
        let names: Vec<_> = self.for_slices("len").collect();
        let lens = self.for_slices("parameter").enumerate().map(|(at, batch)| match processor {
            Processor::Cpu => quote!(__reduce::common_len(#batch)),
            Processor::Device => quote!(__tile.common_len(#at)),
        });
        let call = self.call_for_result(&caller(&results), false);
        let finish = match processor {
            Processor::Cpu => quote!(__tile.finish(|__slot, __index| #call); continue '__tiles;),
            Processor::Device => quote!(__tile.finish(|__slot| #call);),
        };
        Some(quote! {
            '__side_by_side: {
                #(let __reduce::Some(#names) = #lens #give_up;)*
                let __lens = [#(#names),*];
                #code
                #finish
            }
        })
    }

    /// The passes of the body in order, if all have vectors, written types and a tree.
    pub(super) fn tile_passes(&self) -> Option<Vec<Pass<'a>>> {
        let mut all: Vec<Pass<'a>> = Vec::new();
        for &route in &self.simple.as_ref()?.direct {
            let is_plain = route.has_vector()
                && route.site.has_plain_results()
                && !route.has_plan(|plan| plan.summation == Summation::Exact)
                && !route.site.is_nonempty()
                && route.site.chain.is_elementwise();
            let has = |pass: &Pass<'_>| pass.iter().any(|member| member.route.index == route.index);
            match self.emitter.shared.iter().find(|pass| has(pass)) {
                _ if !is_plain => return None,
                _ if all.iter().any(has) => {}
                Some(shared) => all.push(shared.clone()),
                None => all.extend(passes::within(route, 0)),
            }
        }
        Some(all)
    }

    /// The closure from a slot to the captures of `pass`. `caller` has the results of earlier passes.
    fn captures_by_slot(
        &self,
        pass: &Pass<'_>,
        needs: &Needs,
        caller: &TokenStream,
    ) -> TokenStream {
        let emitter = self.emitter.copy(Mode::Finished);
        let declarations = self.declarations(needs, &emitter);
        let (guards, captures) = (emitter.term_guards(pass), emitter.captures(pass));
        let captures = code::attempt(&quote!(__reduce::Best), guards, &quote!(), &captures);
        quote!(|__slot: ::core::primitive::usize| {
            let __caller = #caller;
            #declarations
            #captures.get()
        })
    }

    /// The call that runs `pass` on buffers, and yields its outputs.
    fn pass_on_device(
        &self,
        simple: &Simple<'_>,
        pass: &Pass<'_>,
        captures: &TokenStream,
    ) -> Option<TokenStream> {
        let inputs = pass[0].route.site.chain.inputs.iter();
        let inputs: Vec<_> = inputs
            .map(|input| self.slice_position(simple.parameter(input)?))
            .collect::<Option<_>>()?;
        let reductions = pass.iter().map(|member| member.planned().index);
        let formula = definitions::formula(pass);
        Some(quote!(__tile.pass::<#formula>(&[#(#inputs),*], &[#(#reductions),*], #captures)?))
    }

    /// The statements that run `pass` on batches, with the scratch memory `index`, and its outputs.
    fn pass_on_cpu(
        &self,
        simple: &Simple<'_>,
        pass: &Pass<'_>,
        index: usize,
        needs: &Needs,
        captures: &TokenStream,
    ) -> Option<TokenStream> {
        let (emitter, lead) = (self.emitter.copy(Mode::Finished), pass[0].route);
        let (mut fixed, mut batches) = (Vec::new(), Vec::new());
        for (at, input) in lead.site.chain.inputs.iter().enumerate() {
            let ty = code::primitive(pass[0].vector().loads[at].as_ref()?);
            match simple.parameter(input) {
                Some(index) if lead.terms.is_slice(input) => {
                    batches.push(numbered("parameter", index))
                }
                // A constant, or a field of a parameter, is the same for every result.
                None if lead.body.is_repeatable(input.source) => {
                    let (batch, source) = (numbered("fixed", at), emitter.node(input.source));
                    fixed.push(quote! {
                        let __source = &(#source);
                        let __slice = __reduce::Probe(__source).view().plain::<#ty>();
                        let __reduce::Some(__slice) = __slice else { break '__side_by_side };
                        let #batch = &__reduce::Batch::from(__slice);
                    });
                    batches.push(batch);
                }
                _ => return None,
            }
        }
        let scalars =
            self.scalars().filter(|own| !fixed.is_empty() && needs.parameters.contains(&own.index));
        let scalars = scalars.map(|parameter| self.declare(parameter, &emitter));
        let (formula, batches) = (definitions::formula(pass), nest(batches));
        let scratch = numbered("scratch", index);
        Some(quote! {
            #(#scalars)*
            #(#fixed)*
            let __captures = #captures;
            __tile.pass::<#formula, _>(&mut #scratch, #batches, __captures)
        })
    }
}
