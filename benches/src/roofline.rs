//! The rate at which this machine reads each cache level, and how near the kernels come to it.

use anyhow::{Context, Result};
use half::bf16;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::chart::{Anchor, BLUE, Chart, GREEN, INK, ORANGE, PURPLE};
use crate::data::Array;
use crate::expect::Expect;
use crate::kernels::{self, double, single};
use crate::race::{Mode, Race, Times};
use crate::report::{self, Report, Section, figure};
use crate::{machine, read};

/// Inputs have 2^`SMALLEST` to 2^`LARGEST` bytes.
const SMALLEST: u32 = 12;
const LARGEST: u32 = 29;

const SUM: &str = "f32 sum";
const DOT: &str = "f32 dot";
const PAR: &str = "f32 sum, par";
const EXACT: &str = "f32 exact sum";
const ITERATOR: &str = "iter().sum()";
/// On as many elements as [`SUM`], and so on half the bytes.
const BF16_ELEMENTS: &str = "bf16 sum of as many elements";

type Sum = fn(&[f32]) -> f32;
const OTHER_SUMS: [(&str, Sum); 4] = [
    ("f32 sum, PyTorch 2.16's order", kernels::torch_2_16_sum),
    ("f32 sum, NumPy 2.3's order", kernels::numpy_2_3_sum),
    (EXACT, single::exact_sum),
    (ITERATOR, |xs| xs.iter().sum()),
];

/// One race on inputs of one size.
struct Sample {
    bytes: usize,
    times: Times,
}

impl Sample {
    fn measure(bytes: usize, pools: &[ThreadPool]) -> Result<Self> {
        let xs = &*Array::<f32>::normal(bytes / 4, 0)?;
        let doubles = &*Array::<f64>::normal(bytes / 8, 0)?;
        let halves = &*Array::<bf16>::normal(bytes / 2, 0)?;
        let (a, b) = crate::data::halves(xs);
        let near = Expect::sum(xs);

        let mut race = Race::default();
        let bits = race.add(SUM, &near, xs, single::sum)?;
        race.add(DOT, &Expect::dot(a, b), (a, b), |(a, b)| single::dot(a, b))?;
        race.add("f32 norm", &Expect::dot(xs, xs).sqrt(), xs, single::norm)?;
        for (name, sum) in OTHER_SUMS {
            race.add(name, &near, xs, sum)?;
        }
        race.add(PAR, &bits, xs, single::sum::par)?;
        for pool in pools {
            read::enter(&mut race, pool, xs)?;
        }
        race.add("f64 sum", &Expect::sum(doubles), doubles, double::sum)?;
        race.add("bf16 sum", &Expect::sum(halves), halves, kernels::bf16_sum)?;
        let as_many = &halves[..xs.len()];
        race.add(BF16_ELEMENTS, &Expect::sum(as_many), as_many, kernels::bf16_sum)?;
        Ok(Self { bytes, times: race.run(Mode::Time)? })
    }

    /// A kernel's GB/s.
    fn rate(&self, name: &str) -> f64 {
        self.bytes as f64 / 1e9 / self.times.of(name).expect("every sample has every kernel")
    }

    /// The best GB/s of any read with this many threads.
    fn ceiling(&self, threads: usize) -> f64 {
        self.bytes as f64 / 1e9 / read::best(&self.times, threads).expect("every pool has read")
    }
}

/// Measures every size, on one thread and on more.
pub fn run() -> Result<Report> {
    let all = rayon::current_num_threads();
    let mut counts: Vec<_> = (0..=all.ilog2()).map(|power| 1 << power).chain([all]).collect();
    counts.dedup();
    let pool = |&threads| ThreadPoolBuilder::new().num_threads(threads).build();
    let pools = counts.iter().map(pool).collect::<Result<Vec<_>, _>>()?;
    let sample = |power: u32| {
        eprintln!("{}", report::bytes(1 << power));
        Sample::measure(1 << power, &pools).with_context(|| report::bytes(1 << power))
    };
    let samples = (SMALLEST..=LARGEST).map(sample).collect::<Result<Vec<_>>>()?;

    let text =
        [machine::describe(), table(&samples, &counts), threads_pay(&samples, all)].join("\n\n");
    let sections = vec![Section { name: "roofline", text }];
    Ok(Report { page: "speed.md", sections, chart: Some(("roofline.svg", chart(&samples, all))) })
}

fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

/// For each cache level, a sample that fills at most a third of it; then the largest.
fn levels(samples: &[Sample]) -> Vec<(String, &Sample)> {
    let within = |(cache, level)| {
        Some((format!("L{level}"), samples.iter().rfind(|sample| 3 * sample.bytes <= cache)?))
    };
    let caches = machine::caches().into_iter().zip(1..).filter_map(within);
    caches.chain(samples.last().map(|sample| ("DRAM".to_owned(), sample))).collect()
}

fn table(samples: &[Sample], counts: &[usize]) -> String {
    let levels = levels(samples);
    let row = |name: &str, cell: &dyn Fn(&Sample) -> String| -> Vec<String> {
        [name.to_owned()].into_iter().chain(levels.iter().map(|(_, sample)| cell(sample))).collect()
    };
    let mut rows = Vec::new();
    for &count in counts {
        rows.push(row(&format!("**Read, {}**", threads(count)), &|sample| {
            figure(sample.ceiling(count))
        }));
    }
    let names = samples[0].times.0.iter().map(|(name, _)| name);
    for name in names.filter(|&name| !read::is_read(name) && name != BF16_ELEMENTS) {
        let count = if name == PAR { counts[counts.len() - 1] } else { 1 };
        rows.push(row(name, &|sample| {
            let rate = sample.rate(name);
            format!("{} ({:.0}%)", figure(rate), 100.0 * rate / sample.ceiling(count))
        }));
    }
    rows.push(row("Speed of a bf16 sum against as many f32", &|sample| {
        figure(sample.rate(BF16_ELEMENTS) / sample.rate(SUM)) + "×"
    }));
    let titles =
        levels.iter().map(|(level, sample)| format!("{level}, {}", report::bytes(sample.bytes)));
    let head: Vec<_> =
        ["GB/s (share of the read rate)".to_owned()].into_iter().chain(titles).collect();
    report::table(&head, 1, rows)
}

fn threads_pay(samples: &[Sample], count: usize) -> String {
    let paying =
        samples.iter().rev().take_while(|sample| sample.rate(PAR) >= 1.1 * sample.rate(SUM));
    let from = paying.last().map_or("at no length measured".to_owned(), |sample| {
        format!("from {} f32 elements", report::length(sample.bytes / 4))
    });
    format!("With {}, `par` is at least 10% faster than the plain call {from}.", threads(count))
}

fn chart(samples: &[Sample], count: usize) -> String {
    const LEFT: f64 = 50.0;
    const RIGHT: f64 = 640.0;
    const TOP: f64 = 84.0;
    const BOTTOM: f64 = 400.0;

    let rates = |rate: &dyn Fn(&Sample) -> f64| samples.iter().map(rate).collect::<Vec<_>>();
    let series = [
        (
            format!("read limit, {}", threads(count)),
            ORANGE,
            true,
            rates(&|sample| sample.ceiling(count)),
        ),
        (format!("sum, {}", threads(count)), ORANGE, false, rates(&|sample| sample.rate(PAR))),
        ("read limit, 1 thread".to_owned(), BLUE, true, rates(&|sample| sample.ceiling(1))),
        ("sum".to_owned(), BLUE, false, rates(&|sample| sample.rate(SUM))),
        ("dot product".to_owned(), GREEN, false, rates(&|sample| sample.rate(DOT))),
        ("exact sum".to_owned(), PURPLE, false, rates(&|sample| sample.rate(EXACT))),
        (ITERATOR.to_owned(), INK, false, rates(&|sample| sample.rate(ITERATOR))),
    ];
    let all = || series.iter().flat_map(|(.., rates)| rates).map(|rate| rate.log2());
    let (low, high) =
        (all().fold(f64::MAX, f64::min).floor(), all().fold(f64::MIN, f64::max).ceil());
    let y = |rate: f64| BOTTOM - (BOTTOM - TOP) * (rate.log2() - low) / (high - low);
    let x = |bytes: usize| {
        let share = ((bytes as f64).log2() - f64::from(SMALLEST)) / f64::from(LARGEST - SMALLEST);
        LEFT + (RIGHT - LEFT) * share.clamp(0.0, 1.0)
    };

    let title = "Reproducible f32 reductions against the rate at which memory can be read";
    let mut chart = Chart::new((840.0, 450.0), title, &machine::cpu());
    chart.text((LEFT - 8.0, TOP - 18.0), Anchor::End, INK, "GB/s");
    for rate in (low as i32..=high as i32).map(|power| 2f64.powi(power)) {
        chart.grid_line((LEFT, y(rate)), (RIGHT, y(rate)));
        chart.text((LEFT - 8.0, y(rate)), Anchor::End, INK, &rate.to_string());
    }
    for sample in samples.iter().step_by(2) {
        chart.text(
            (x(sample.bytes), BOTTOM + 14.0),
            Anchor::Middle,
            INK,
            &report::bytes(sample.bytes),
        );
    }
    chart.text(((LEFT + RIGHT) / 2.0, BOTTOM + 36.0), Anchor::Middle, INK, "Size of the input");
    let mut start = LEFT;
    for (cache, level) in machine::caches().into_iter().zip(1..) {
        chart.grid_line((x(cache), TOP - 24.0), (x(cache), BOTTOM));
        chart.bold(
            ((start + x(cache)) / 2.0, TOP - 14.0),
            Anchor::Middle,
            INK,
            &format!("L{level}"),
        );
        start = x(cache);
    }
    chart.bold(((start + RIGHT) / 2.0, TOP - 14.0), Anchor::Middle, INK, "DRAM");

    for ((name, colour, dashed, rates), index) in series.iter().zip(0..) {
        let points: Vec<_> =
            samples.iter().zip(rates).map(|(sample, &rate)| (x(sample.bytes), y(rate))).collect();
        chart.line(&points, colour, *dashed);
        let height = TOP + 70.0 + 26.0 * f64::from(index);
        chart.line(&[(RIGHT + 20.0, height), (RIGHT + 44.0, height)], colour, *dashed);
        chart.text((RIGHT + 52.0, height), Anchor::Start, colour, name);
    }
    chart.finish()
}
