//! The ways in which one tree can round.

use reduce_contract::{Contraction, Keys, Load, Preset, Spare, Summation, Tail, Widen};

use super::Search;
use crate::kernel::Kernel;
use crate::{Float, Kind};

/// Every group size up to this is tried, and powers of two above it.
const SMALL_GROUPS: usize = 16;

impl Search<'_, '_> {
    /// The tree of `order` with each choice of fusion and of width.
    pub(super) fn arithmetics(&self, order: &Kernel) -> Vec<Kernel> {
        let keys = *order.contract.keys();
        let widened = |keys: Keys, widen| Keys { acc: Some(Float::F64), widen, ..keys };
        let mut all = if self.kind == Kind::Sum { vec![keys] } else { fusions(order) };
        if self.wide_squares {
            all = vec![widened(keys, None), widened(keys, Some(Widen::Input))];
        } else if self.float == Float::F32 && !self.kind.squares() {
            // No one question probes squares both within narrow blocks and above them, so they
            // never get `widen = "block"`.
            if keys.chunk.is_some() || keys.split.is_some() {
                all.extend(all.clone().into_iter().map(|keys| widened(keys, Some(Widen::Block))));
            }
            all.push(widened(keys, None));
            all.extend((self.kind == Kind::Dot).then_some(widened(keys, Some(Widen::Input))));
        }
        all.into_iter().filter_map(|keys| self.kernel(keys)).collect()
    }
}

fn fusions(kernel: &Kernel) -> Vec<Keys> {
    let (keys, order) = (*kernel.contract.keys(), &kernel.plan.order);
    let mut all = vec![keys];
    let tail_len = order.load_width() * if order.spare == Spare::Tail { order.unroll } else { 1 };
    if order.tail != Tail::Lanes && tail_len > 1 {
        let groups =
            (2..tail_len).filter(|group| *group <= SMALL_GROUPS || group.is_power_of_two());
        let tails = groups.map(Tail::FmaAfterGroups).chain([Tail::Fma]);
        all.extend(tails.map(|tail| Keys { tail: Some(tail), ..keys }));
    }
    if order.unroll > 1 && order.spare == Spare::Serial && order.load != Load::PairSum {
        all.extend(all.clone().into_iter().map(|keys| Keys { spare: Some(Spare::Fma), ..keys }));
    }
    let fused = |keys| Keys { contraction: Some(Contraction::Fma), ..keys };
    let fused: Vec<_> = all.iter().copied().map(fused).collect();
    if order.cascade == 1 {
        // A level that stays empty is in no tree, but its +0 changes a fused sum of -0.
        all.extend(fused.iter().map(|&keys| Keys { cascade: Some(2), ..keys }));
    }
    [all, fused].concat()
}

/// The usual sums that absorb no term. Their trees cannot be probed, so no others are tried.
pub(super) fn accurate(base: Keys) -> impl Iterator<Item = Keys> {
    let compensated = Keys { summation: Some(Summation::Compensated), ..base };
    let sums = [
        Keys { summation: Some(Summation::Exact), ..base },
        Keys { lanes: Some(1), ..compensated },
        Keys { preset: Some(Preset::Default), ..compensated },
    ];
    sums.into_iter().flat_map(|keys| [keys, Keys { contraction: Some(Contraction::Fma), ..keys }])
}
