//! Copies of parts of a body, for the reductions of a batch or a stream.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::ToTokens;

use super::Function;
use super::parameters::{Parameter, Slice};
use crate::emit::code::numbered;
use crate::emit::{Emitter, Mode};
use crate::ir::{Body, Ty, Variable};
use crate::plan::stages::{Needs, Simple};

impl Function<'_> {
    /// Gives each slice whose length the body asks for the length that `__caller` has.
    pub(super) fn measured(&self, simple: &Simple<'_>) -> TokenStream {
        let slices = self.slices().enumerate().filter(|(_, slice)| slice.array_len.is_none());
        let measured = slices.filter(|(_, slice)| simple.measured.contains(&slice.index));
        let measure = |(at, slice): (usize, &Slice<'_>)| {
            let name = self.parameters[slice.index].variable?;
            Some(quote!(let #name = __reduce::Measured::new(__caller, #at, #name);))
        };
        measured.filter_map(measure).collect()
    }

    /// Declares `parameter` in the copy that `emitter` writes. A slice is a stream's piece, or else
    /// has no more than a length.
    pub(super) fn declare(&self, parameter: &Parameter<'_>, emitter: &Emitter<'_>) -> TokenStream {
        let &Parameter { index, pattern, .. } = parameter;
        let [argument, piece] = ["parameter", "piece"].map(|stem| numbered(stem, index));
        let at = self.slice_position(index);
        let value = match (parameter.slice.as_ref().map(|slice| slice.element), &emitter.mode) {
            (None, _) => quote!(__reduce::Probe(#argument).clone_argument()),
            (_, Mode::Feed { .. }) => quote!(__reduce::Measured::new(__feeding, #at, #piece)),
            (element, _) => {
                let empty = quote!(<&[#element] as ::core::default::Default>::default());
                quote!(__reduce::Measured::new(__caller, #at, #empty))
            }
        };
        let uses = uses(emitter.body, index);
        quote!(let #pattern = #value; #uses)
    }

    /// Declares what a detached site `needs`.
    pub(super) fn declarations(&self, needs: &Needs, emitter: &Emitter<'_>) -> TokenStream {
        let parameters =
            needs.parameters.iter().map(|&at| self.declare(&self.parameters[at], emitter));
        let statements = needs.statements.iter().map(|&at| {
            let stmt = emitter.statement(emitter.body.statements[at].stmt);
            let uses = emitter.body.declared_by(at).map(|(_, variable)| touch(variable));
            quote!(#stmt #(#uses)*)
        });
        parameters.chain(statements).collect()
    }
}

/// The caller that has the `results` of the reductions, and the `lens` of the slices.
pub fn finishing(results: &[TokenStream], lens: &TokenStream) -> TokenStream {
    quote!(__reduce::Finishing { results: &[#(#results),*], lens: &#lens })
}

/// The constants, aliases and imports of the body.
pub fn items(simple: &Simple<'_>) -> TokenStream {
    simple.items().into_iter().flatten().map(|item| unlinted(item.to_token_stream())).collect()
}

/// Uses the variables of the parameter `index`.
pub fn uses(body: &Body<'_>, index: usize) -> TokenStream {
    body.variables.iter().filter(|own| own.parameter == Some(index)).flat_map(touch).collect()
}

/// Uses `variable`, as a copy may lack the code that does.
fn touch(variable: &Variable<'_>) -> Option<TokenStream> {
    let is_ref_mut = !variable.is_plain && matches!(variable.ty, Ty::Mut(_));
    let name = variable.name;
    let mutability = (variable.is_mutable && !is_ref_mut).then(|| quote!(mut));
    (!name.to_string().starts_with('_')).then(|| quote!(let _ = &#mutability #name;))
}

/// An item with the macro's span, as a copy may lack the code that uses it.
fn unlinted(tokens: TokenStream) -> TokenStream {
    let respan = |mut token: TokenTree| {
        match &token {
            TokenTree::Group(group) => {
                token = Group::new(group.delimiter(), unlinted(group.stream())).into()
            }
            TokenTree::Ident(name) if name == "$crate" => {}
            _ => token.set_span(Span::call_site().located_at(token.span())),
        }
        token
    };
    tokens.into_iter().map(respan).collect()
}
