//! How the threads of a group share the work of a kernel. Nothing here can change a bit.

use reduce_contract::{Fold, Keys, Order};
use reduce_runtime::expansion::device::{Algorithm, Opcode, Primitive, Recording, Routine, Tree};

use crate::buffer::Encoding;
use crate::driver::Properties;
use crate::error::Error;
use crate::exact::Bins;

/// The bytes in the widest load.
pub const WIDEST_LOAD: usize = 16;
/// The bytes of running values that a thread may keep in registers.
const REGISTER_BYTES: usize = 64;
/// The bytes of terms that it may hold there before it takes them in.
const TERM_BYTES: usize = 256;
/// The instructions of terms in one round of an unrolled loop.
const LOOP_INSTRUCTIONS: usize = 1024;

pub struct Geometry {
    /// The threads in a group: a power of two.
    pub group: usize,
    /// The adjacent elements that a thread loads at once.
    pub width: usize,
    /// The loads that a thread starts before it uses the first.
    pub loads: usize,
    /// The threads that share a block of a tree. An exact sum has teams of any size.
    pub team: usize,
}

impl Geometry {
    pub fn new(
        recording: &Recording,
        inputs: &[Encoding],
        device: &Properties,
        group_size: usize,
    ) -> Result<Self, Error> {
        check_arithmetic(recording, device)?;
        let instructions = recording.term.instructions.len();
        let widest = inputs.iter().map(|input| input.size).fold(2, usize::max);
        let mut width = WIDEST_LOAD / widest;
        let (team, shared_bytes) = match &recording.algorithm {
            Algorithm::Tree(tree) => {
                assert!(is_valid(&tree.order), "no contract has this order");
                let running = bytes(&tree.start);
                width = width.min(tree.order.lanes).min(floor_power(REGISTER_BYTES / running));
                let node = size_of::<u64>() + bytes(&tree.merge);
                (tree.order.lanes / width * tree.order.unroll, width * running + node)
            }
            Algorithm::Exact(sums) => (1, Bins::rows_of(sums, &recording.term) * size_of::<i64>()),
        };

        // A group of one thread could merge nothing.
        let least = team.next_power_of_two().max(2);
        let most = floor_power(device.max_group.min(device.shared_bytes / shared_bytes));
        if least > most {
            let bytes = least * shared_bytes;
            return Err(lacks(
                device,
                &format!("groups of {least} threads that share {bytes} bytes"),
            ));
        }
        let group = floor_power(group_size).clamp(least, most);
        let terms = (LOOP_INSTRUCTIONS / instructions).min(TERM_BYTES / bytes(&recording.term));
        let loads = floor_power(terms / width).min(8);
        Ok(Self { group, width, loads, team })
    }

    /// The teams in a group: a power of two.
    pub fn teams(&self) -> usize {
        floor_power(self.group / self.team)
    }
}

/// The largest power of two up to `count`, and at least one.
fn floor_power(count: usize) -> usize {
    1 << count.max(1).ilog2()
}

/// At least the size of a struct of the results of `routine`.
pub fn bytes(routine: &Routine) -> usize {
    let is_wide = routine.results.iter().any(|&at| routine.instructions[at].ty == Primitive::F64);
    routine.results.len() * if is_wide { size_of::<f64>() } else { size_of::<f32>() }
}

pub fn routines(recording: &Recording) -> Vec<&Routine> {
    let mut routines = vec![&recording.term];
    if let Algorithm::Tree(tree) = &recording.algorithm {
        let Tree { start, lift, join, steps, merge, .. } = &**tree;
        routines.extend([start, lift, join, merge].into_iter().chain(steps));
    }
    routines
}

fn check_arithmetic(recording: &Recording, device: &Properties) -> Result<(), Error> {
    for instruction in routines(recording).into_iter().flat_map(|routine| &routine.instructions) {
        let divides = matches!(instruction.opcode, Opcode::Div | Opcode::Sqrt);
        let lack = match instruction.ty {
            Primitive::F64 if !device.has_f64 => "f64",
            Primitive::F32 if !device.has_subnormals => "f32 subnormals",
            Primitive::F32 if divides && !device.has_rounded_division => {
                "correctly rounded f32 division and square root"
            }
            _ => continue,
        };
        return Err(lacks(device, lack));
    }
    Ok(())
}

fn lacks(device: &Properties, what: &str) -> Error {
    Error::Unsupported(format!("{} lacks {what}, which this kernel needs", device.name))
}

/// Whether kernels stay within their arrays. The attribute refuses any other order, but safe code
/// can write a recording by hand.
fn is_valid(order: &Order) -> bool {
    let fits = |fold: &Fold, len: usize| match fold {
        Fold::Tree(tree) => tree.steps().iter().all(|&(a, b)| usize::from(a.max(b)) < len),
        Fold::Halves => len.is_power_of_two(),
        Fold::Left | Fold::Pairwise => true,
    };
    order.lanes.is_power_of_two()
        && (1..=256).contains(&order.lanes.saturating_mul(order.unroll))
        && (1..=Keys::MAX_CASCADE).contains(&order.cascade)
        && order.chunk != Some(0)
        && order.split.is_none_or(|split| split >= 2 * order.lanes as u64)
        && fits(&order.fold, order.lanes)
        && fits(&order.combine, order.unroll)
}
