//! Computes the row norms in three orders, and prints how many have PyTorch's bits.

use std::hint::black_box;
use std::time::{Duration, Instant};

use reduce_runtime::{Backend, Batch, reduction};

use crate::matrix::Matrix;

fn plain_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// The order that PyTorch's source code suggests.
#[reduction(lanes = 8, fold = "left", tail = "fma", acc = f32)]
fn source_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// The order that its compiler made of that, which fuses only the last `len % 4` steps.
#[reduction(lanes = 8, fold = "left", tail = "fma(4)", acc = f32)]
fn torch_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// Widths that leave a tail of 4 and of 5 elements after the last whole vector.
const NARROWER: [usize; 2] = [100, 13];

pub fn report(matrix: &Matrix) -> Result<(), String> {
    let Matrix { name, values, width: stride, torch_norms } = matrix;
    let height = values.len() / stride;
    println!("L2 norms of {height} rows of {name}, on {}\n", Backend::best());
    println!("columns  order                        rows with torch's bits  ns per row  speed");

    let mut is_checked = true;
    for width in [*stride].into_iter().chain(NARROWER.into_iter().filter(|width| width < stride)) {
        let rows = Batch::rows(values, width).stride(*stride);
        let plain = timed(height, |norms| {
            for (norm, row) in norms.iter_mut().zip(values.chunks(*stride)) {
                *norm = plain_norm(&row[..width]);
            }
        });
        let source = timed(height, |norms| source_norm::each(rows, norms));
        let torch = timed(height, |norms| torch_norm::each(rows, norms));

        let recorded = torch_norms.get(&width);
        is_checked &= recorded.is_some();
        let expected = recorded.unwrap_or(&torch.norms);
        println!("{}", "-".repeat(79));
        for (label, order, run) in [
            (width.to_string(), "a plain loop", &plain),
            (String::new(), r#"lanes = 8, tail = "fma""#, &source),
            (String::new(), r#"lanes = 8, tail = "fma(4)""#, &torch),
        ] {
            let share = run.matches(expected) as f64 / height as f64;
            let bar = "#".repeat((15.0 * share) as usize);
            // Rounding must not make 100% of anything less.
            let share = 100.0 * if share < 1.0 { share.min(0.999) } else { share };
            let time = run.time.as_secs_f64() * 1e9 / height as f64;
            let speed = plain.time.div_duration_f64(run.time);
            println!("{label:>7}  {order:<29}{bar:<15} {share:>5.1}%  {time:>10.1}  {speed:>4.1}x");
        }
        if torch.matches(expected) < height {
            return Err(format!("some norms of {width} columns are not those in the file"));
        }
    }

    if is_checked {
        println!("\nWith \"fma(4)\", every norm has the bits that PyTorch 2.11 gave.");
    } else {
        println!("\nThe file holds no norms from PyTorch, so \"fma(4)\" stands in for it.");
    }
    Ok(())
}

struct Run {
    norms: Vec<f32>,
    time: Duration,
}

impl Run {
    fn matches(&self, expected: &[f32]) -> usize {
        let same = |(a, b): &(&f32, &f32)| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        self.norms.iter().zip(expected).filter(same).count()
    }
}

/// The fastest of as many runs as fit in a moment.
fn timed(rows: usize, compute: impl Fn(&mut [f32])) -> Run {
    let mut run = Run { norms: vec![0.0; rows], time: Duration::MAX };
    let first = Instant::now();
    loop {
        let start = Instant::now();
        compute(black_box(&mut run.norms));
        run.time = run.time.min(start.elapsed());
        if first.elapsed() > Duration::from_millis(100) {
            return run;
        }
    }
}
