//! Groups the reductions of a block into passes.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Stmt};

use crate::code;
use crate::pass::{Pass, Reduction};
use crate::scope::Scope;
use crate::syntax::{Effects, is_conditional, mentions, variable};

/// A statement, with a variable in place of each reduction that is sure to run.
pub struct Statement {
    pub stmt: Stmt,
    /// The variables before it.
    pub scope: Scope,
}

pub struct Staged {
    pub statements: Vec<Statement>,
    /// In order, each with the index of the first statement that needs it.
    pub passes: Vec<(usize, Pass)>,
}

/// Whether `cfg` may remove the statement.
pub fn may_be_removed(stmt: &Stmt) -> bool {
    let attributes = |input: ParseStream<'_>| {
        Ok((input.call(Attribute::parse_outer)?, input.parse::<TokenStream>()?).0)
    };
    attributes.parse2(stmt.to_token_stream()).is_ok_and(|attrs: Vec<_>| is_conditional(&attrs))
}

/// A reduction, with the index of its statement.
type Placed = (usize, Reduction);

pub fn stage(
    statements: Vec<(Statement, Vec<Reduction>)>,
    mut add_pass: impl FnMut(Vec<Reduction>) -> Pass,
) -> Staged {
    let (statements, reductions): (Vec<_>, Vec<_>) = statements.into_iter().unzip();
    let placed = reductions
        .into_iter()
        .enumerate()
        .flat_map(|(at, all)| all.into_iter().map(move |one| (at, one)));
    let mut placed: Vec<Placed> = placed.collect();
    // Only a zip shows that two inputs are equally long, so the widest ones lead their groups.
    placed.sort_by_key(|(_, reduction)| std::cmp::Reverse(reduction.inputs.len()));

    let mut groups: Vec<Vec<Placed>> = Vec::new();
    for candidate in placed {
        match groups.iter_mut().find(|group| can_join(&statements, group, &candidate)) {
            Some(group) => group.push(candidate),
            None => groups.push(vec![candidate]),
        }
    }
    groups.sort_by_key(|group| start(group));
    let pass = |group: Vec<Placed>| {
        (start(&group), add_pass(group.into_iter().map(|(_, one)| one).collect()))
    };
    Staged { passes: groups.into_iter().map(pass).collect(), statements }
}

fn start(group: &[Placed]) -> usize {
    group.iter().map(|(at, _)| *at).min().unwrap_or(0)
}

fn can_join(statements: &[Statement], group: &[Placed], candidate: &Placed) -> bool {
    let (lead, new) = (&group[0].1, &candidate.1);
    let start = start(group).min(candidate.0);
    lead.is_vector()
        && new.is_vector()
        && lead.is_exact() == new.is_exact()
        && lead.plan.order == new.plan.order
        && new.inputs.iter().all(|input| lead.inputs.iter().any(|other| other.key == input.key))
        && group
            .iter()
            .chain([candidate])
            .all(|(at, reduction)| can_move(reduction, &statements[start..=*at]))
}

/// Whether `reduction`, which is in the last of `statements`, can run before the first.
fn can_move(reduction: &Reduction, statements: &[Statement]) -> bool {
    let effects: Vec<_> =
        statements.iter().map(|statement| Effects::of_statement(&statement.stmt)).collect();
    let (before, own) = (&statements[0].scope, &statements[statements.len() - 1].scope);
    let nothing_changes = effects.iter().all(Effects::is_pure);
    let is_unchanged = |expr: &Expr| {
        mentions(expr).iter().filter_map(|mention| own.position(&mention.name)).all(|index| {
            index < before.variables.len() && (nothing_changes || own.variables[index].frozen)
        })
    };
    // A `let` in a condition declares variables within the statement.
    let declares_within = statements.last().is_some_and(|last| {
        matches!(&last.stmt, Stmt::Expr(Expr::If(branch), _) if crate::syntax::has_word(&branch.cond, "let"))
    });
    !declares_within
        && effects.iter().all(|effects| !effects.exits)
        && reduction
            .inputs
            .iter()
            .all(|input| Effects::of(&input.source).is_pure() && is_unchanged(&input.source))
        && reduction
            .captures()
            .iter()
            .all(|capture| capture.is_pure && is_unchanged(&capture.value))
}

impl Staged {
    /// The statements with each pass run in place, or just ahead if it is shared.
    pub fn in_place(&self) -> Vec<Stmt> {
        struct Substitute<'a>(&'a Pass);
        impl VisitMut for Substitute<'_> {
            fn visit_expr_mut(&mut self, expr: &mut Expr) {
                if matches!(expr, Expr::Path(_)) && variable(expr) == Some(&self.0.lead().result) {
                    *expr = code::expr(self.0.run());
                } else {
                    visit_mut::visit_expr_mut(self, expr);
                }
            }
        }

        let mut stmts = Vec::new();
        for (at, statement) in self.statements.iter().enumerate() {
            let mut stmt = statement.stmt.clone();
            for pass in self.passes_at(at) {
                if pass.reductions.len() == 1 {
                    Substitute(pass).visit_stmt_mut(&mut stmt);
                } else {
                    let (results, run) = (pass.results(), pass.run());
                    stmts.push(Stmt::Expr(Expr::Verbatim(quote!(let #results = #run;)), None));
                }
            }
            stmts.push(stmt);
        }
        stmts
    }

    /// The passes that statement `at` is the first to need.
    pub fn passes_at(&self, at: usize) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(move |(start, _)| *start == at).map(|(_, pass)| pass)
    }
}
