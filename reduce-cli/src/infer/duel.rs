//! Plays candidates off against each other, on inputs built to tell two of them apart.

use std::iter::successors;

use reduce_contract::Keys;

use super::Search;
use super::cuts::Cuts;
use crate::kernel::Kernel;
use crate::separate::{contrast, separate};
use crate::tree::{Parting, Tree};
use crate::{Contract, Error, Kind};

enum Outcome {
    HolderWins,
    HolderLoses,
    Draw,
}

impl Search<'_, '_> {
    /// The orders whose shape the box does not rule out in favour of another.
    pub(super) fn best_shapes(
        &mut self,
        orders: Vec<Keys>,
        cuts: &Cuts,
    ) -> Result<Vec<Kernel>, Error> {
        let as_sum = |keys| Kernel::new(&Contract::from_keys(keys), Kind::Sum, self.float).ok();
        let orders = orders.into_iter().filter_map(as_sum).collect();
        self.tournament(orders, cuts.block_len, |search, _, tree, rival| {
            Ok(match tree.parting(&Tree::new(rival, tree.len())) {
                _ if !search.can_probe(tree.len()) => Outcome::Draw,
                Some(Parting::Shape(triplet)) if search.meet_first(tree.len(), triplet)? => {
                    Outcome::HolderWins
                }
                Some(Parting::Shape(_)) => Outcome::HolderLoses,
                _ => Outcome::Draw,
            })
        })
    }

    /// The kernels whose bits the box does not rule out in favour of another.
    pub(super) fn best_kernels(
        &mut self,
        kernels: Vec<Kernel>,
        cuts: &Cuts,
    ) -> Result<Vec<Kernel>, Error> {
        // The width of the sums above a block shows from three blocks on.
        let max_len = self.options.max_len.min(4 * cuts.block_len + 4);
        self.tournament(kernels, max_len, |search, holder, tree, rival| {
            let input = contrast(holder, tree, rival).and_then(|contrast| {
                separate([holder, rival], &contrast, tree.len(), None, &mut search.rng)
            });
            Ok(match input {
                Some(input) if search.call(&input)? == holder.run(&input) => Outcome::HolderWins,
                Some(_) => Outcome::HolderLoses,
                None => Outcome::Draw,
            })
        })
    }

    /// At each length the holder meets every rival, and falls together with those that drew with it.
    fn tournament(
        &mut self,
        mut kernels: Vec<Kernel>,
        max_len: usize,
        duel: impl Fn(&mut Self, &Kernel, &Tree, &Kernel) -> Result<Outcome, Error>,
    ) -> Result<Vec<Kernel>, Error> {
        // Lengths with whole rounds and leftovers thin the field the fastest, so they come first.
        // What the rest miss is left to verification.
        let ascending = successors(Some(3), |&len| (len < max_len).then(|| next_len(len)));
        for len in [1023, 61].into_iter().chain(ascending).map(|len| max_len.min(len)) {
            if kernels.len() < 2 {
                break;
            }
            (self.options.progress)(&format!("{} candidates left at length {len}", kernels.len()));
            let mut rivals = std::mem::take(&mut kernels).into_iter();
            kernels.extend(rivals.next());
            let mut tree = Tree::new(&kernels[0], len);
            for rival in rivals {
                match duel(self, &kernels[0], &tree, &rival)? {
                    Outcome::HolderWins => {}
                    Outcome::Draw => kernels.push(rival),
                    Outcome::HolderLoses => (tree, kernels) = (Tree::new(&rival, len), vec![rival]),
                }
            }
        }
        Ok(kernels)
    }
}

/// Short lengths show the tail and are cheap. Long ones differ only in their cascades.
fn next_len(len: usize) -> usize {
    len + 1 + len / if len < 600 { 16 } else { 2 }
}
