//! The launches of a pass, and the tables that tell their groups what to do.
//!
//! Each launch serves all segments that have work at its stage. `source/tables.h` has the same
//! records, and every place is an index of a word in scratch memory.

use std::collections::{BTreeMap, BTreeSet};

use reduce_contract::{Merge, Order};

use crate::driver::{Entry, Launch};
use crate::exact::MAX_PART;
use crate::geometry::Geometry;
use crate::segment::Segment;

/// What a schedule must know of a kernel.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// None for exact sums.
    pub order: Option<&'a Order>,
    pub geometry: &'a Geometry,
    /// The words of one result's captures.
    pub captures: u64,
    /// The words of what a group leaves to the host: a node of a tree, or the rows of exact sums.
    /// Between launches, a tree's node has one more, which says whether it is present.
    pub node: u64,
    /// The words of the running values of all lanes of all accumulators.
    pub entry: u64,
}

/// A pass over some segments. Scratch memory holds the outputs, what lies between the launches, and
/// then the tables.
pub struct Schedule {
    /// The nodes that each result of each segment leaves to the host.
    pub nodes: Vec<u64>,
    /// The words of all those.
    pub outputs: u64,
    /// The place of `tables`.
    pub start: u64,
    pub tables: Vec<u64>,
    pub launches: Vec<Launch>,
}

/// One segment's part of one launch.
#[derive(Clone, Copy, Default)]
struct Share {
    segment: usize,
    groups: u64,
    /// What merges into one node each: results, or their chunks if the host merges those.
    trees: u64,
    /// The items of a tree: runs, slots, parts or nodes.
    count: u64,
    /// The neighbours that a group merges: blocks, nodes, or the threads of an exact sum.
    span: u64,
    /// The places of the nodes that it reads and writes.
    from: u64,
    to: u64,
    /// The words of each node that it writes.
    words: u64,
}

/// How an input is cut. Each of its chunks has `2^depth` slots, of which some hold a block.
#[derive(Default)]
struct Cuts {
    chunks: u64,
    depth: u64,
    /// For each level of the cascade from the second, the most entries that a block has there.
    rooms: Vec<u64>,
    /// The terms in a part of an exact sum.
    part: u64,
}

impl Cuts {
    fn of_tree(order: &Order, len: u64) -> Self {
        let size = order.chunk.unwrap_or(u64::MAX);
        let chunks = len.div_ceil(size).max(1);
        // Halving leaves only a few different lengths at each depth.
        let mut lens = BTreeSet::from([len.min(size), len - (chunks - 1) * size]);
        let (mut blocks, mut depth, lanes) = (Vec::new(), 0, order.lanes as u64);
        loop {
            let is_cut = |len: &u64| order.split.is_some_and(|split| *len > split);
            blocks.extend(lens.iter().copied().filter(|len| !is_cut(len)));
            let halves = |len: u64| [len / 2 / lanes * lanes, len - len / 2 / lanes * lanes];
            lens = lens.into_iter().filter(is_cut).flat_map(halves).collect();
            if lens.is_empty() {
                break;
            }
            depth += 1;
        }
        let entries = |len: u64, level: u32| {
            let rounds = len / (order.load_width() * order.unroll) as u64;
            let bits = (rounds.next_power_of_two().ilog2() / order.cascade as u32).max(4);
            rounds >> (level * bits)
        };
        let room = |level| blocks.iter().map(|&len| entries(len, level)).max().unwrap_or(0);
        Self { chunks, depth, rooms: (1..order.cascade as u32).map(room).collect(), part: 0 }
    }

    fn of_exact_sum(segment: &Segment) -> Self {
        // So many parts keep a large device busy to the end.
        let part =
            (segment.results * segment.len() / 4096).next_power_of_two().clamp(1 << 14, MAX_PART);
        Self { chunks: segment.len().div_ceil(part).max(1), part, ..Self::default() }
    }

    fn slots(&self) -> u64 {
        self.chunks << self.depth
    }
}

struct Scheduler<'a> {
    work: Work<'a>,
    /// The first free place.
    end: u64,
    /// The shares of each launch, by its entry and its level.
    stages: BTreeMap<(Entry, u64), Vec<Share>>,
}

impl Scheduler<'_> {
    fn reserve(&mut self, words: u64) -> u64 {
        let place = self.end;
        self.end = self.end.saturating_add(words);
        place
    }

    /// Adds the runs of a cascade, and returns the place of the entries of each level from the second.
    fn runs(&mut self, segment: usize, results: u64, cuts: &Cuts) -> Vec<u64> {
        let level = |(level, &room): (u64, &u64)| {
            let count = cuts.slots() * room;
            let groups = (results * count).div_ceil(self.work.geometry.teams() as u64);
            let share = Share { segment, groups, trees: results, count, ..Share::default() };
            if count > 0 {
                self.stages.entry((Entry::Runs, level)).or_default().push(share);
            }
            self.reserve(results * count * self.work.entry)
        };
        (0..).zip(&cuts.rooms).map(level).collect()
    }

    /// Adds the blocks of `trees` that each have `count` slots, and the merges of each into one node.
    fn blocks(&mut self, segment: usize, trees: u64, mut count: u64, output: u64) {
        let geometry = self.work.geometry;
        let (mut stage, mut items, mut from) = ((Entry::Blocks, 0), geometry.teams() as u64, 0);
        loop {
            let span = count.next_power_of_two().min(items);
            let left = count.div_ceil(span);
            let words = self.work.node + u64::from(left > 1);
            let to = if left == 1 { output } else { self.reserve(trees * left * words) };
            let groups = (trees * left * span).div_ceil(items);
            let share = Share { segment, groups, trees, count, span, from, to, words };
            self.stages.entry(stage).or_default().push(share);
            if left == 1 {
                return;
            }
            (stage, items) = ((Entry::Merges, stage.1 + 1), geometry.group as u64);
            (count, from) = (left, to);
        }
    }

    /// Adds the parts of an exact sum for each result, and their merge into two nodes if there are several.
    fn parts(&mut self, at: usize, segment: &Segment, cuts: &Cuts, output: u64) {
        let Work { node, geometry: &Geometry { group, width, loads, .. }, .. } = self.work;
        let (trees, count, group) = (segment.results, cuts.chunks, group as u64);
        let from = if count == 1 { output } else { self.reserve(trees * count * node) };
        let mut add = |entry, items: u64, threads: u64, to| {
            let span = threads.next_power_of_two().min(group);
            let groups = (items * span).div_ceil(group);
            let share = Share { segment: at, groups, trees, count, span, from, to, words: node };
            self.stages.entry((entry, 0)).or_default().push(share);
        };
        let len = segment.len().min(cuts.part);
        add(Entry::Parts, trees * count, len / (width * loads) as u64, from);
        if count > 1 {
            add(Entry::Merges, trees * node, count / 8, output);
        }
    }
}

impl Schedule {
    /// `memories` has those of all inputs, and `captures` those of each result.
    pub fn new(work: Work<'_>, segments: &[Segment], memories: &[usize], captures: &[u64]) -> Self {
        let cut = |segment: &Segment| match work.order {
            Some(order) => Cuts::of_tree(order, segment.len()),
            None => Cuts::of_exact_sum(segment),
        };
        let cuts: Vec<_> = segments.iter().map(cut).collect();
        let nodes = |cuts: &Cuts| match work.order.map(|order| order.merge) {
            Some(Merge::Pairwise) => 1,
            // That is serial, which the host does faster.
            Some(Merge::Left) => cuts.chunks,
            None => cuts.chunks.min(2),
        };
        let nodes: Vec<_> = cuts.iter().map(nodes).collect();

        let mut scheduler = Scheduler { work, end: 0, stages: BTreeMap::new() };
        let trees = segments.iter().zip(&nodes).map(|(segment, nodes)| segment.results * nodes);
        let places: Vec<_> =
            trees.map(|trees| (trees, scheduler.reserve(trees * work.node))).collect();
        let outputs = scheduler.end;
        let mut levels = Vec::new();
        for (at, (segment, (cuts, (trees, output)))) in
            segments.iter().zip(cuts.iter().zip(places)).enumerate()
        {
            levels.push(scheduler.runs(at, segment.results, cuts));
            match work.order {
                Some(_) => scheduler.blocks(at, trees, cuts.slots() / nodes[at], output),
                None => scheduler.parts(at, segment, cuts, output),
            }
        }

        let (start, tables) = (scheduler.end, captures.to_vec());
        let mut schedule = Self { nodes, outputs, start, tables, launches: Vec::new() };
        let (mut places, mut captures) = (Vec::new(), start);
        for (at, segment) in segments.iter().enumerate() {
            let Cuts { depth, part, ref rooms, .. } = cuts[at];
            places.push(schedule.end());
            schedule.tables.extend([segment.len(), schedule.nodes[at], depth, part, captures]);
            for (first, stride) in &segment.inputs {
                let memory = memories.iter().position(|&memory| memory == first.address.memory);
                schedule.tables.extend([
                    memory.expect("it is listed") as u64,
                    first.address.offset,
                    *stride,
                ]);
            }
            schedule
                .tables
                .extend(levels[at].iter().zip(rooms).flat_map(|(&place, &room)| [place, room]));
            captures += segment.results * work.captures;
        }
        for ((entry, level), shares) in scheduler.stages {
            let (arguments, mut groups) = ([schedule.end(), shares.len() as u64, level], 0);
            for share @ Share { trees, count, span, from, to, words, .. } in shares {
                schedule.tables.extend([
                    groups,
                    places[share.segment],
                    trees,
                    count,
                    span,
                    from,
                    to,
                    words,
                ]);
                groups += share.groups;
            }
            schedule.launches.push(Launch { entry, groups, arguments });
        }
        schedule
    }

    /// The words of scratch memory that it needs.
    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.tables.len() as u64)
    }
}
