//! What each way to sum f32 values gets right, and what it costs.

use anyhow::Result;
use fastrand::Rng;
use reduce_runtime::{Contract, Float};

use crate::chart::{Anchor, BLUE, Chart, INK, ORANGE};
use crate::data::{self, Array, DRAM, L2};
use crate::expect::Expect;
use crate::kernels::{compensated_sum, serial_sum, single, wide_sum};
use crate::machine;
use crate::race::{Mode, Race};
use crate::report::{self, Report, Section};

const LEN: usize = 1 << 20;
const TRIALS: usize = 31;
const ALL_BITS: f64 = f32::MANTISSA_DIGITS as f64;

struct Way {
    name: &'static str,
    contract: Contract,
    sum: fn(&[f32]) -> f32,
}

const WAYS: [Way; 5] = [
    Way { name: "Plain loop", contract: serial_sum::CONTRACT, sum: serial_sum },
    Way { name: "Default", contract: single::sum::CONTRACT, sum: single::sum },
    Way { name: "Wide", contract: wide_sum::CONTRACT, sum: wide_sum },
    Way { name: "Compensated", contract: compensated_sum::CONTRACT, sum: compensated_sum },
    Way { name: "Exact", contract: single::exact_sum::CONTRACT, sum: single::exact_sum },
];

/// One figure for each of [`WAYS`].
struct Column {
    title: &'static str,
    values: Vec<f64>,
}

fn positive(rng: &mut Rng) -> Vec<f32> {
    (0..LEN).map(|_| rng.f64() as f32).collect()
}

fn zero_mean(rng: &mut Rng) -> Vec<f32> {
    (0..LEN).map(|_| data::normal(rng) as f32).collect()
}

/// Half the values are 2^34 times larger than the rest, and cancel in pairs.
fn cancelling(rng: &mut Rng) -> Vec<f32> {
    let mut xs = zero_mean(rng);
    for pair in xs[..LEN / 2].as_chunks_mut().0 {
        let [large, _]: [f32; 2] = pair.map(|x| x * 2f32.powi(34));
        *pair = [large, -large];
    }
    rng.shuffle(&mut xs);
    xs
}

/// The median over the trials of -log2 of the relative error, within what an f32 holds.
fn correct_bits(title: &'static str, draw: fn(&mut Rng) -> Vec<f32>) -> Column {
    let mut rng = Rng::with_seed(0);
    let mut bits = WAYS.map(|_| Vec::new());
    for _ in 0..TRIALS {
        let xs = draw(&mut rng);
        let mut truth = bitrep::SumF64::new();
        xs.iter().for_each(|&x| truth.add(x.into()));
        for (way, bits) in WAYS.iter().zip(&mut bits) {
            let error = (f64::from((way.sum)(&xs)) / truth.value() - 1.0).abs();
            bits.push(if error < 1.0 { ALL_BITS.min(-error.log2()) } else { 0.0 });
        }
    }
    let median = |mut bits: Vec<f64>| *bits.select_nth_unstable_by(TRIALS / 2, f64::total_cmp).1;
    Column { title, values: bits.map(median).into() }
}

/// GB/s on normal values.
fn speed(title: &'static str, len: usize) -> Result<Column> {
    let xs = &*Array::normal(len, 0)?;
    let near = Expect::sum(xs);
    let mut race = Race::default();
    for way in &WAYS {
        race.add(way.name, &near, xs, way.sum)?;
    }
    let times = race.run(Mode::Time)?.0.into_iter();
    Ok(Column {
        title,
        values: times.map(|(_, time)| size_of_val(xs) as f64 / time / 1e9).collect(),
    })
}

/// Measures the error on three kinds of data, and the speed at two sizes.
pub fn run() -> Result<Report> {
    let errors = [
        correct_bits("Positive", positive),
        correct_bits("Zero mean", zero_mean),
        correct_bits("Cancelling", cancelling),
    ];
    let speeds = [speed("In L2", L2)?, speed("From DRAM", DRAM)?];

    let titles = errors.iter().map(|column| format!("{}, bits", column.title));
    let titles = titles.chain(speeds.iter().map(|column| format!("{}, GB/s", column.title)));
    let head: Vec<_> =
        ["Sum", "Proven bound"].map(str::to_owned).into_iter().chain(titles).collect();
    let row = |(index, way): (usize, &Way)| {
        let bound = way.contract.error_bound(Float::F32, LEN as u64).expect("each sums f32");
        let figures =
            errors.iter().chain(&speeds).map(|column| format!("{:.1}", column.values[index]));
        [way.name.to_owned(), format!("{bound:.1e}")].into_iter().chain(figures).collect()
    };
    let table = report::table(&head, 1, WAYS.iter().enumerate().map(row));
    let sections =
        vec![Section { name: "accuracy", text: format!("{table}\n\n{}", machine::describe()) }];
    Ok(Report {
        page: "accuracy.md",
        sections,
        chart: Some(("accuracy.svg", chart(&errors, &speeds))),
    })
}

fn chart(errors: &[Column], speeds: &[Column]) -> String {
    const PANEL: f64 = 144.0;
    const BAR: f64 = 98.0;
    let y = |index: usize| 126.0 + 30.0 * index as f64;

    let subtitle = format!("Longer is better. {}, one thread", machine::cpu());
    let mut chart =
        Chart::new((840.0, y(WAYS.len())), "Five reproducible ways to sum f32 values", &subtitle);
    for (index, way) in WAYS.iter().enumerate() {
        chart.bold((108.0, y(index)), Anchor::End, INK, way.name);
    }
    let accuracy = format!("Correct bits of 24, in a sum of {} values", report::length(LEN));
    let mut left = 120.0;
    for (title, colour, columns, full) in
        [(&*accuracy, BLUE, errors, Some(ALL_BITS)), ("Speed in GB/s", ORANGE, speeds, None)]
    {
        chart.bold((left, 74.0), Anchor::Start, colour, title);
        for Column { title, values } in columns {
            let full = full.unwrap_or_else(|| values.iter().copied().fold(0.0, f64::max));
            chart.text((left, 96.0), Anchor::Start, INK, title);
            chart.grid_line((left, y(0) - 16.0), (left, y(WAYS.len()) - 14.0));
            for (index, value) in values.iter().enumerate() {
                let width = BAR * value / full;
                chart.bar((left, y(index) - 9.0), (width, 18.0), colour);
                chart.text(
                    (left + width + 5.0, y(index)),
                    Anchor::Start,
                    INK,
                    &format!("{value:.1}"),
                );
            }
            left += PANEL;
        }
    }
    chart.finish()
}
