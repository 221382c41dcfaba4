//! Emits the code that runs each pass for all results of a tile at once, and then the body on the
//! results. It serves `each` and `gpu_each`.

use proc_macro2::{Ident, TokenStream};
use reduce_contract::Summation;

use super::{Function, copies};
use crate::emit::code::{self, nest, numbered};
use crate::emit::{Mode, definitions};
use crate::plan::passes::{self, Member, Pass};
use crate::plan::stages::{Needs, Simple};

/// The code that fills a tile side by side, and the scratch memory of each of its passes.
#[derive(Default)]
pub struct SideBySide {
    pub scratch: Vec<Ident>,
    pub code: TokenStream,
}

/// One pass of a tile.
struct Stage<'s, 'a> {
    pass: &'s [Member<'a>],
    index: usize,
    /// The parameters and statements that its terms use.
    needs: Needs,
    /// The closure from a slot to its captures.
    captures: TokenStream,
}

impl<'a> Function<'a> {
    /// For `each`, if the body allows it.
    pub(super) fn side_by_side(&self) -> Option<SideBySide> {
        let mut scratch = Vec::new();
        let run = |simple: &Simple<'_>, stage: Stage<'_, '_>| {
            scratch.push(numbered("scratch", stage.index));
            self.on_cpu(simple, &stage, &scratch[stage.index])
        };
        let result = |at, count| {
            let part = code::part_of_nest(at, count);
            quote!(get(__slot) #part)
        };
        let lens = self.for_slices("parameter").map(|batch| quote!(__reduce::common_len(#batch)));
        let finish = |call| quote!(__tile.finish(|__slot, __index| #call); continue '__tiles;);
        let code = self.in_stages(lens, run, result, finish)?;
        Some(SideBySide { scratch, code })
    }

    /// For `gpu_each`. Every slice must be a buffer, and [`Self::side_by_side`] must have found their
    /// types written.
    pub(super) fn side_by_side_on_device(&self) -> Option<TokenStream> {
        let run = |simple: &Simple<'_>, Stage { pass, captures, .. }: Stage<'_, '_>| {
            let position = |index| self.slices().position(|slice| slice.index == index);
            let inputs = pass[0].route.site.chain.inputs.iter();
            let inputs: Vec<_> =
                inputs.map(|input| position(simple.parameter(input)?)).collect::<Option<_>>()?;
            let reductions = pass.iter().map(|member| member.planned().index);
            let formula = definitions::formula(pass);
            Some(quote!(__tile.pass::<#formula>(&[#(#inputs),*], &[#(#reductions),*], #captures)?))
        };
        let result = |at, count| quote!(get::<#count, #at>(__slot));
        let lens = (0..self.slices().count()).map(|input| quote!(__tile.common_len(#input)));
        self.in_stages(lens, run, result, |call| quote!(__tile.finish(|__slot| #call);))
    }

    /// `run` gives the outputs of a pass, and `result` the method that reads one of so many from those.
    fn in_stages(
        &self,
        lens: impl Iterator<Item = TokenStream>,
        mut run: impl FnMut(&Simple<'a>, Stage<'_, 'a>) -> Option<TokenStream>,
        result: impl Fn(usize, usize) -> TokenStream,
        finish: impl Fn(TokenStream) -> TokenStream,
    ) -> Option<TokenStream> {
        let simple = self.simple.as_ref().filter(|_| self.no_batch().is_none())?;
        let mut results = vec![quote!(0.0); self.layout.reductions().count()];
        let caller = |results: &[_]| copies::finishing(results, &quote!(__lens));
        let (items, give_up) = (copies::items(simple), quote!(else { break '__side_by_side }));
        let mut code = TokenStream::new();
        for (index, pass) in self.tile_passes(simple)?.iter().enumerate() {
            let outputs = numbered("outputs", index);
            let run = run(simple, self.stage(simple, pass, index, &caller(&results))?)?;
            code.extend(quote!(let __reduce::Some(#outputs) = ({ #items #run }) #give_up;));
            for (at, member) in pass.iter().enumerate() {
                let result = result(at, pass.len());
                results[member.planned().index] = quote!(__reduce::Number::widen(#outputs.#result));
            }
        }
        let names: Vec<_> = self.for_slices("len").collect();
        let finish = finish(self.call_for_result(&caller(&results), false));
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
    fn tile_passes(&self, simple: &Simple<'a>) -> Option<Vec<Pass<'a>>> {
        let mut all: Vec<Pass<'a>> = Vec::new();
        for &route in &simple.direct {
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

    /// `caller` has the results of the passes before `pass`.
    fn stage<'s>(
        &self,
        simple: &Simple<'_>,
        pass: &'s [Member<'a>],
        index: usize,
        caller: &TokenStream,
    ) -> Option<Stage<'s, 'a>> {
        let emitter = self.emitter.copy(Mode::Finished);
        let mut needs = Needs::default();
        for member in pass {
            let own = simple.detach(member.route)?;
            needs.parameters.extend(own.parameters);
            needs.statements.extend(own.statements);
        }
        let declarations = self.declarations(&needs, &emitter);
        let (guards, captures) = (emitter.term_guards(pass), emitter.captures(pass));
        let captures = code::attempt(&quote!(__reduce::Best), guards, &quote!(), &captures);
        let captures = quote!(|__slot: ::core::primitive::usize| {
            let __caller = #caller;
            #declarations
            #captures.get()
        });
        Some(Stage { pass, index, needs, captures })
    }

    /// The statements that run `stage` on batches, and its outputs.
    fn on_cpu(
        &self,
        simple: &Simple<'_>,
        Stage { pass, needs, captures, .. }: &Stage<'_, '_>,
        scratch: &Ident,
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
        Some(quote! {
            #(#scalars)*
            #(#fixed)*
            let __captures = #captures;
            __tile.pass::<#formula, _>(&mut #scratch, #batches, __captures)
        })
    }
}
