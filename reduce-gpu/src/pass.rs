//! Runs one pass for many results, with the kernels and the scratch memory that a device keeps.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use reduce_runtime::expansion::device::{Algorithm, Recording, Request};

use crate::buffer::{Encoding, Span};
use crate::driver::{Address, Allocation, Driver, Job, Module, Readback};
use crate::error::Error;
use crate::exact::Bins;
use crate::geometry::{self, Geometry};
use crate::schedule::{Schedule, Work};
use crate::segment::Segment;
use crate::source;

const WORD: usize = size_of::<u64>();

#[derive(Default)]
pub struct Cache {
    kernels: BTreeMap<Key, Kernel>,
    scratch: Scratch,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    pass: TypeId,
    inputs: Vec<Encoding>,
    group_size: usize,
    is_aligned: bool,
}

struct Kernel {
    recording: Recording,
    geometry: Geometry,
    /// The floats that a result captures.
    captures: usize,
    source: String,
    module: Box<dyn Module>,
}

/// Grows to what the largest pass needs.
#[derive(Default)]
struct Scratch {
    on_device: Option<(Box<dyn Allocation>, usize)>,
    outputs: Option<Readback>,
}

impl Scratch {
    fn on_device(&mut self, driver: &dyn Driver, words: u64) -> Result<Address, Error> {
        let bytes = usize::try_from(words).unwrap_or(usize::MAX).saturating_mul(WORD);
        self.on_device.take_if(|(_, room)| *room < bytes);
        let (allocation, _) = match &mut self.on_device {
            Some(kept) => kept,
            none => none.insert((driver.allocate(bytes)?, bytes)),
        };
        Ok(allocation.address())
    }

    fn outputs(&mut self, driver: &dyn Driver, words: usize) -> Result<&mut [u64], Error> {
        self.outputs.take_if(|kept| kept.len() < words);
        let outputs = match &mut self.outputs {
            Some(kept) => kept,
            none => none.insert(driver.allocate_outputs(words.next_power_of_two())?),
        };
        Ok(&mut outputs[..words])
    }
}

impl Cache {
    pub fn sources(&self) -> Vec<String> {
        self.kernels.values().map(|kernel| kernel.source.clone()).collect()
    }

    /// For each result of `segments`, that of each reduction of `request`.
    pub fn run(
        &mut self,
        driver: &dyn Driver,
        group_size: usize,
        request: &Request,
        mut segments: &[Segment],
    ) -> Result<Vec<f64>, Error> {
        let key = Key {
            pass: request.id,
            inputs: segments[0].inputs.iter().map(|(span, _)| span.encoding).collect(),
            group_size,
            is_aligned: segments.iter().all(Segment::is_aligned),
        };
        let kernel = match self.kernels.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let kernel = Kernel::compile(driver, (request.record)(), new.key())?;
                new.insert(kernel)
            }
        };

        let count = |all: &[Segment]| all.iter().map(|own| own.results as usize).sum::<usize>();
        let mut results = Vec::with_capacity(count(segments) * request.reductions.len());
        let mut captures = &request.captures[..];
        while !segments.is_empty() {
            let (end, memories) = within_reach(segments, driver.properties().memories);
            let own = segments.split_off(..end).expect("they were counted");
            let words = count(own) * kernel.captures;
            let captures = captures.split_off(..words).expect("each result has its captures");
            kernel.run(driver, &mut self.scratch, own, &memories, captures, &mut results)?;
        }
        Ok(results)
    }
}

/// The number of leading segments that lie in at most `limit` memories, and those memories.
fn within_reach(segments: &[Segment], limit: usize) -> (usize, Vec<usize>) {
    let mut memories = Vec::new();
    for (count, segment) in segments.iter().enumerate() {
        let before = memories.len();
        for (Span { address, .. }, _) in &segment.inputs {
            if !memories.contains(&address.memory) {
                memories.push(address.memory);
            }
        }
        if memories.len() > limit {
            assert!(count > 0, "a pass has at most eight inputs");
            memories.truncate(before);
            return (count, memories);
        }
    }
    (segments.len(), memories)
}

impl Kernel {
    fn compile(driver: &dyn Driver, recording: Recording, key: &Key) -> Result<Self, Error> {
        let geometry = Geometry::new(&recording, &key.inputs, driver.properties(), key.group_size)?;
        let source = source::of(&recording, &key.inputs, &geometry, key.is_aligned);
        let captures = source::parameters(&recording.term).count() - key.inputs.len();
        Ok(Self { module: driver.compile(&source)?, recording, geometry, captures, source })
    }

    fn work(&self) -> Work<'_> {
        let (order, node, entry) = match &self.recording.algorithm {
            Algorithm::Tree(tree) => {
                let entry = tree.order.lanes * tree.order.unroll * geometry::bytes(&tree.start);
                (Some(&tree.order), tree.merge.results.len(), entry.div_ceil(WORD))
            }
            Algorithm::Exact(sums) => (None, Bins::rows_of(sums, &self.recording.term), 0),
        };
        let [captures, node, entry] = [self.captures, node, entry].map(|words| words as u64);
        Work { order, geometry: &self.geometry, captures, node, entry }
    }

    /// Appends the results of `segments`.
    fn run(
        &self,
        driver: &dyn Driver,
        scratch: &mut Scratch,
        segments: &[Segment],
        memories: &[usize],
        captures: &[u64],
        results: &mut Vec<f64>,
    ) -> Result<(), Error> {
        let work = self.work();
        let schedule = Schedule::new(work, segments, memories, captures);
        let job = Job {
            scratch: scratch.on_device(driver, schedule.end())?,
            start: schedule.start as usize * WORD,
            tables: &schedule.tables,
            launches: &schedule.launches,
            threads: self.geometry.group,
            memories,
        };
        let outputs = scratch.outputs(driver, schedule.outputs as usize)?;
        self.module.run(&job, outputs)?;

        let (mut outputs, node) = (&outputs[..], work.node as usize);
        let each = segments.iter().zip(schedule.nodes).map(|(segment, nodes)| {
            let words = outputs.split_off(..(segment.results * nodes) as usize * node);
            (words.expect("they were counted"), nodes as usize)
        });
        match &self.recording.algorithm {
            Algorithm::Tree(tree) => {
                each.for_each(|(words, nodes)| (tree.finish)(words, nodes, results))
            }
            Algorithm::Exact(sums) => {
                let sums = Bins::of(sums, &self.recording.term);
                for own in each.flat_map(|(words, nodes)| words.chunks(nodes * node)) {
                    results.extend(sums.iter().map(|sum| sum.finish(own.chunks(node))));
                }
            }
        }
        Ok(())
    }
}
