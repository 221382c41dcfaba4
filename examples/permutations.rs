//! Sums the 12 arrangements of 1e8, 1, -1e8, 1 under three contracts.
//!
//! The true sum is 2. But neighbouring `f32` values near 1e8 are 8 apart, so a 1 is lost whenever it
//! is added to a sum that still holds ±1e8. A fixed order repeats its answer for one arrangement;
//! only the exact sum has one answer for all of them.
//!
//! ```sh
//! cargo run --example permutations
//! ```

use reduce_runtime::reduction;

#[reduction(lanes = 1)]
fn serial(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(lanes = 4, fold = "pairwise")]
fn pairwise(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction(summation = "exact")]
fn exact(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

fn main() {
    println!("{:>5} {:>5} {:>5} {:>5}   ((a+b)+c)+d   (a+b)+(c+d)   exact", "a", "b", "c", "d");
    for plus in 0..4 {
        for minus in (0..4).filter(|&minus| minus != plus) {
            let mut xs = [1.0; 4];
            (xs[plus], xs[minus]) = (1e8, -1e8);
            let [a, b, c, d] = xs.map(|x| if x == 1.0 { "1".to_owned() } else { format!("{x:e}") });
            let sums = [serial(&xs), pairwise(&xs), exact(&xs)];
            println!(
                "{a:>5} {b:>5} {c:>5} {d:>5}   {:>11}   {:>11}   {:>5}",
                sums[0], sums[1], sums[2]
            );
        }
    }
    println!("\nTo see one row step by step: reduce explain 'lanes = 1' --values 1e8,1,-1e8,1");
}
