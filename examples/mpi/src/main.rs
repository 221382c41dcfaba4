//! Sums the same numbers over any number of MPI ranks, exactly and with `MPI_SUM`, and prints the
//! bits of both. Only the exact sum is the same at every rank count.
//!
//! ```sh
//! cargo build && mpirun -n 4 target/debug/reduce-mpi-example
//! ```

#![forbid(unsafe_code)]

use mpi::collective::{SystemOperation, UserOperation};
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reduce_runtime::{Stream, reduction};

#[reduction(summation = "exact")]
fn sum(xs: &[f64]) -> f64 {
    xs.iter().sum()
}

/// The bytes of a `Stream<sum>`, whose number depends only on the function. They are one MPI
/// element, since MPI may cut a buffer between any two elements.
#[derive(Clone, Equivalence)]
struct State([u8; 283]);

impl State {
    fn of(stream: &Stream<sum>) -> Self {
        Self(stream.to_bytes().try_into().expect("one sum of `f64` takes 283 bytes"))
    }

    fn stream(&self) -> Stream<sum> {
        Stream::<sum>::from_bytes(&self.0).expect("every rank runs the same function")
    }
}

/// The exact sum of the shards of all ranks.
fn exact_sum(world: &impl Communicator, shard: &[f64]) -> f64 {
    let merge = UserOperation::commutative(|from, into| {
        let from = from.downcast::<State>().expect("only states are reduced");
        let into = into.downcast::<State>().expect("only states are reduced");
        for (from, into) in from.iter().zip(into) {
            let mut stream = into.stream();
            stream.merge(&from.stream());
            *into = State::of(&stream);
        }
    });

    let mut stream = sum::stream();
    stream.push(shard);
    let mine = State::of(&stream);
    let mut all = mine.clone();
    world.all_reduce_into(&mine, &mut all, &merge);
    all.stream().finish()
}

/// MPI's own sum. Each shard's total is as good as it can be, and still depends on the cut.
fn mpi_sum(world: &impl Communicator, shard: &[f64]) -> f64 {
    let mut total = 0.0;
    world.all_reduce_into(&sum(shard), &mut total, SystemOperation::sum());
    total
}

/// Forces of many sizes that nearly cancel, as in a simulation near equilibrium.
fn forces() -> Vec<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let force = |_| rng.random_range(-1.0..1.0) * f64::from(1 << rng.random_range(0..30));
    let actions: Vec<f64> = (0..50_000).map(force).collect();
    let reactions = actions.iter().map(|action| rng.random_range(-1.0..1.0) - action);
    actions.iter().copied().chain(reactions).collect()
}

fn main() {
    let universe = mpi::initialize().expect("MPI is initialised only here");
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);

    // Later ranks get longer shards.
    let forces = forces();
    let cut = |rank: usize| forces.len() * rank * rank / (ranks * ranks);
    let shard = &forces[cut(rank)..cut(rank + 1)];

    let (exact, own) = (exact_sum(&world, shard), mpi_sum(&world, shard));
    assert_eq!(exact.to_bits(), sum(&forces).to_bits(), "rank {rank} differs from the plain call");
    if rank == 0 {
        println!("ranks {ranks}  exact {:016x}  MPI_SUM {:016x}", exact.to_bits(), own.to_bits());
    }
}
