//! Checks the bits of each kernel on every device, and then sets its speed against the copy rate.
//!
//! ```text
//! cargo run --release -p reduce-gpu --example roofline [-- LARGEST_POWER_OF_TWO]
//! ```
//!
//! A time is the shortest of repeated whole calls, with their launches and transfers. The copy rate
//! counts the bytes read and the bytes written, of the largest input.

use std::error::Error;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use half::bf16;
use reduce_gpu::{Gpu, View};
use reduce_runtime::{Batch, reduction};

type Outcome<T> = Result<T, Box<dyn Error>>;
type OnDevice = fn(&Gpu, View<'_, f32>, View<'_, bf16>) -> Result<f32, reduce_gpu::Error>;

/// A sum of the first elements of the input.
struct Kernel {
    name: &'static str,
    element_bytes: usize,
    plain: fn(&Input, usize) -> f32,
    on_device: OnDevice,
}

macro_rules! sum {
    ($name:literal $(, $key:ident = $value:literal)*) => {{
        #[reduction($($key = $value),*)]
        fn sum(xs: &[f32]) -> f32 {
            xs.iter().sum()
        }
        Kernel {
            name: $name,
            element_bytes: size_of::<f32>(),
            plain: |input, len| sum(&input.wide[..len]),
            on_device: |gpu, wide, _| sum::gpu(gpu, wide),
        }
    }};
}

#[reduction]
fn narrow_sum(xs: &[bf16]) -> f32 {
    xs.iter().map(|x| x.to_f32()).sum()
}

#[reduction(preset = "torch-2.16")]
fn norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// The first and the last are the same sum of `f32` and of `bf16`.
const KERNELS: [Kernel; 6] = [
    sum!("default"),
    sum!("torch-2.16", preset = "torch-2.16"),
    sum!("numpy-2.3", preset = "numpy-2.3"),
    sum!("numpy-1.26", preset = "numpy-1.26"),
    sum!("exact", summation = "exact"),
    Kernel {
        name: "bf16",
        element_bytes: size_of::<bf16>(),
        plain: |input, len| narrow_sum(&input.narrow[..len]),
        on_device: |gpu, _, narrow| narrow_sum::gpu(gpu, narrow),
    },
];
const SMALLEST: u32 = 10;

struct Input {
    wide: Vec<f32>,
    narrow: Vec<bf16>,
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Outcome<()> {
    let largest = std::env::args().nth(1).map_or(Some(28), |power| power.parse().ok());
    let largest = largest.filter(|power| (SMALLEST..=32).contains(power));
    let largest = largest.ok_or("expected no argument, or a power of two from 10 to 32")?;
    Gpu::new()?;

    // Both signs and eight binades, so that orders disagree.
    let value = |index: u64| {
        let hash = (index ^ index >> 7).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash >> 32) as i32 as f32 / (1u64 << (28 + (hash >> 20) % 8)) as f32
    };
    let wide: Vec<_> = (0..1 << largest).map(value).collect();
    let input = Input { narrow: wide.iter().copied().map(bf16::from_f32).collect(), wide };
    Gpu::available().try_for_each(|gpu| report(&gpu, &input))
}

fn report(gpu: &Gpu, input: &Input) -> Outcome<()> {
    let (wide, narrow) = (gpu.upload(&input.wide)?, gpu.upload(&input.narrow)?);
    let on_device =
        |kernel: &Kernel, len| (kernel.on_device)(gpu, wide.slice(..len), narrow.slice(..len));
    let mut lens: Vec<usize> = (SMALLEST..=wide.len().ilog2()).map(|power| 1 << power).collect();
    // A power of two is the best case of NumPy's order.
    lens.push(wide.len() / 4 * 3 + 37);
    for kernel in &KERNELS {
        for len in lens.iter().flat_map(|&len| [len - 37, len]) {
            if on_device(kernel, len)?.to_bits() != (kernel.plain)(input, len).to_bits() {
                return Err(format!(
                    "{} has other bits for {len} elements on {gpu:?}",
                    kernel.name
                )
                .into());
            }
        }
    }
    println!("\n{}: every sum has the CPU's bits", gpu.name());

    let mut copy = gpu.upload(&input.wide)?;
    let copy_rate = 2.0 * size_of_val(&input.wide[..]) as f64 / seconds(|| copy.copy_from(&wide))?;
    println!(
        "The copy rate is {:.1} GB/s. Microseconds a call, and the share of that rate:\n",
        copy_rate / 1e9
    );
    println!(
        "    length{}  bf16 gains",
        KERNELS.map(|kernel| format!("{:>16}", kernel.name)).concat()
    );
    let mut defaults = Vec::new();
    for &len in &lens {
        let name =
            if len.is_power_of_two() { format!("2^{}", len.ilog2()) } else { len.to_string() };
        print!("{name:>10}");
        let mut times = Vec::new();
        for kernel in &KERNELS {
            let time = seconds(|| on_device(kernel, len))?;
            let share = (len * kernel.element_bytes) as f64 / time / copy_rate;
            print!("{:>11.0} {:>3.0}%", time * 1e6, share * 100.0);
            times.push(time);
        }
        println!("{:>11.2}x", times[0] / times[KERNELS.len() - 1]);
        defaults.push(times[0]);
    }
    let fixed = defaults.iter().take_while(|&&time| time < 2.0 * defaults[0]).count();
    println!("\nLaunches take over half of a call up to 2^{} elements.", lens[fixed - 1].ilog2());

    for width in [64, 1024, 16384].into_iter().filter(|&width| width <= wide.len()) {
        let (mut found, mut expected) =
            (vec![0.0; wide.len() / width], vec![0.0; wide.len() / width]);
        let device = seconds(|| norm::gpu_each(gpu, wide.rows(width), &mut found))?;
        let host = seconds(|| {
            norm::each(Batch::rows(&input.wide, width), &mut expected);
            Ok(())
        })?;
        if found.iter().zip(&expected).any(|(a, b)| a.to_bits() != b.to_bits()) {
            return Err(format!("row norms of width {width} have other bits on {gpu:?}").into());
        }
        let share = size_of_val(&input.wide[..]) as f64 / device / copy_rate * 100.0;
        let [device, host] = [device, host].map(|time| time * 1e9 / found.len() as f64);
        println!(
            "Row norms of width {width}: {device:.1} ns a row ({share:.0}%), and {host:.0} ns on one CPU thread."
        );
    }
    Ok(())
}

/// The shortest of at least three calls, and of as many as fit in a moment.
fn seconds<T>(mut call: impl FnMut() -> Result<T, reduce_gpu::Error>) -> Outcome<f64> {
    let (first, mut shortest, mut calls) = (Instant::now(), Duration::MAX, 0);
    while calls < 3 || first.elapsed() < Duration::from_millis(30) {
        let start = Instant::now();
        black_box(call()?);
        (shortest, calls) = (shortest.min(start.elapsed()), calls + 1);
    }
    Ok(shortest.as_secs_f64())
}
