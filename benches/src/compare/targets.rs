//! The speed that the project asks of itself, and whether a run shows it.

use super::exact::{AGAINST_CRATES, AGAINST_DEFAULT};
use super::libraries::{DISTANCE_JOBS, FLOAT_JOBS};
use super::{Outcome, forms, jobs, layers, shapes, statistics};
use crate::machine;
use crate::peers::{BITREP, INTRINSICS, ITERATOR, NUMKONG, OPENBLAS, SIMSIMD};
use crate::race::OURS;
use crate::report::{self, duration, figure};

pub const BUILD: &str = "build";
pub const DEBUG_RUN: &str = "debug run";

#[derive(Clone, Copy)]
enum Limit {
    /// The rival's time divided by ours is at least this.
    Speed(f64),
    /// As `Speed`, against rivals that gain more from AVX-512 than we do.
    SpeedByCpu { avx2: f64, avx512: f64 },
    /// Our time divided by the rival's is at most this.
    Time(f64),
    /// Our time less the rival's is at most this many seconds.
    Extra(f64),
}

struct Target {
    title: &'static str,
    jobs: &'static [&'static str],
    /// Empty for every case of the jobs.
    cases: &'static [&'static str],
    /// The fastest candidate that this accepts is the rival.
    rivals: fn(&str) -> bool,
    limit: Limit,
}

const ANY: fn(&str) -> bool = |_| true;
const LIBRARIES: fn(&str) -> bool = |name| name != INTRINSICS;
const SHORT: &[&str] = &["100", "768", "1001", "4096"];
const IN_L2: &[&str] = &["65536"];
const FROM_DRAM: &[&str] = &["2^26"];

const fn target(
    title: &'static str,
    jobs: &'static [&'static str],
    cases: &'static [&'static str],
    rivals: fn(&str) -> bool,
    limit: Limit,
) -> Target {
    Target { title, jobs, cases, rivals, limit }
}

#[rustfmt::skip]
const TARGETS: &[Target] = {
    use Limit::{Extra, Speed, SpeedByCpu, Time};
    &[
        target("Dot of up to 8 elements against the plain body", &[shapes::SHORT_DOT], &["2", "3", "4", "5", "7", "8"], ANY, Speed(0.8)),
        target("The same, of more", &[shapes::SHORT_DOT], &["9", "13", "16", "20", "32"], ANY, Speed(1.0)),
        target("`each` dot of short rows against the plain body", &[shapes::ROWS], &["20000×3", "8571×7", "5000×12", "3000×20"], |name| name == ITERATOR, Speed(1.5)),
        target("`each` dot in cache against `sgemv`", &[shapes::ROWS], &["20000×3", "5000×12", "1875×32", "1200×50", "600×100", "200×300"], |name| name == OPENBLAS, Speed(0.9)),
        target("The same from DRAM", &[shapes::ROWS], &["20000×768"], |name| name == OPENBLAS, Speed(1.0)),
        target("Column sums against adding row to row", &[shapes::COLUMNS], &[], ANY, Speed(0.9)),
        target("`sum_axis` against the library whose bits it has", &shapes::AXES, &[], ANY, Speed(1.0)),
        target("Exact sum of 10 against the plain body", &[shapes::SHORT_EXACT], &["10"], ANY, Speed(0.1)),
        target("The same of 100", &[shapes::SHORT_EXACT], &["100"], ANY, Speed(0.7)),
        target("A stream fed one value at a time against the plain body", &[shapes::SINGLE_VALUES], &[], ANY, Speed(0.4)),
        target("A term that calls an inlinable function against the plain body", &forms::CALLS, &["3000"], ANY, Speed(4.0)),
        target("`for i in 0..n` over slices against the plain body", &forms::INDEXED, &["3000"], ANY, Speed(10.0)),
        target("A generic function or a contiguous view against the plain body", &forms::UNWRITTEN, &["3000"], ANY, Speed(4.0)),
        target("A maximum by comparison against the plain body", &forms::PICKS, &["1000", "3000", "30000"], ANY, Speed(4.0)),
        target("Any other iterator or loop against the plain body", &forms::OTHERS, &["1000", "3000", "30000"], ANY, Speed(1.0)),
        target("The same of 20 elements", &forms::OTHERS, &["20"], ANY, Speed(0.4)),
        target("A loop of constant length within another, against the plain body", &forms::FIXED, &["1000", "3000", "30000"], ANY, Speed(0.6)),
        target("Default order against hand-written intrinsics", &FLOAT_JOBS, &["100", "768", "1001", "4096", "65536", "2^26"], |name| name == INTRINSICS, Time(1.05)),
        target("Dispatch: the plain call against `on`", &[jobs::DISPATCH], &[], ANY, Extra(1e-9)),
        target("Default order against the fastest peer", &FLOAT_JOBS, SHORT, LIBRARIES, Speed(1.0)),
        target("The same in L2", &FLOAT_JOBS, IN_L2, LIBRARIES, Speed(0.95)),
        target("The same from DRAM, sum and norm", &["f32 sum", "f32 norm", "f64 sum", "f64 norm"], FROM_DRAM, LIBRARIES, Speed(1.1)),
        target("The same from DRAM, dot", &["f32 dot", "f64 dot"], FROM_DRAM, LIBRARIES, Speed(0.97)),
        target("`par` on 512 MiB against the best read with as many threads", &[jobs::PAR], &[], ANY, Speed(0.9)),
        target("Distances against the faster of simsimd and numkong", &DISTANCE_JOBS, &["768", "1001", "4096"], |name| name == SIMSIMD || name == NUMKONG, SpeedByCpu { avx2: 2.0, avx512: 1.2 }),
        target("`lanes = 8, fold = \"left\"` against the safe 8-lane loop", &[jobs::EIGHT_LANES], &[], ANY, Speed(2.3)),
        target("Row norms with the bits of PyTorch 2.11 against it, in L2", &[jobs::ROW_NORMS[0]], &[], ANY, Speed(3.0)),
        target("The same from DRAM", &[jobs::ROW_NORMS[1]], &[], ANY, Speed(1.15)),
        target("PyTorch's sum order against it, less its call overhead, in L2", &jobs::TORCH_SUMS, &["50000", "65536"], ANY, Speed(1.0)),
        target("The same from DRAM", &jobs::TORCH_SUMS, &["50000000", "2^26"], ANY, Speed(1.1)),
        target("NumPy's sum order against it, in L2", &jobs::NUMPY_SUMS, &["50000", "65536"], ANY, Speed(4.0)),
        target("The same from DRAM", &jobs::NUMPY_SUMS, &["50000000", "2^26"], ANY, Speed(1.2)),
        target("11 taps over a 1080p plane with libvmaf's bits, against the scalar loop", &[jobs::CONVOLUTION], &[], ANY, Speed(4.0)),
        target("Exact sum of normal data against the default order, in L2", &AGAINST_DEFAULT, IN_L2, ANY, Time(3.0)),
        target("The same from DRAM", &AGAINST_DEFAULT, FROM_DRAM, ANY, Time(1.15)),
        target("Exact sum against the fastest of bitrep, xsum and accurate", &AGAINST_CRATES, &[], ANY, Speed(1.5)),
        target("Cosine in one pass against three calls, from DRAM", &[jobs::COSINE], &[], ANY, Speed(1.5)),
        target("f32 softmax denominator against the plain body", &[jobs::SOFTMAX], &[], ANY, Speed(3.0)),
        target("Softmax and layer norm against PyTorch, less its call overhead", &layers::JOBS, &[], ANY, Speed(1.0)),
        target("`ExactSum::add` over 100 groups against `+=`", &[statistics::GROUPS], &[], |name| name == statistics::PLAIN, Time(5.0)),
        target("The same against bitrep", &[statistics::GROUPS], &[], |name| name == BITREP, Speed(1.0)),
        target("`Moments::add_slice` against Welford's loop", &statistics::MOMENTS, &[], ANY, Speed(1.0)),
        target("A rolling mean against one over 10 values", &[statistics::ROLLING], &[], ANY, Time(1.15)),
        target("Time per element at ten times the size", &[jobs::SCALING], &[], ANY, Time(1.15)),
        target("Debug build against the plain body", &[DEBUG_RUN], &[], ANY, Time(4.0)),
        target("Building 20 annotated functions against plain ones", &[BUILD], &[], ANY, Extra(3.0)),
    ]
};

impl Limit {
    /// The figure to reach on this CPU.
    fn value(self) -> f64 {
        match self {
            Self::SpeedByCpu { avx512, .. } if machine::has_avx512() => avx512,
            Self::SpeedByCpu { avx2: value, .. }
            | Self::Speed(value)
            | Self::Time(value)
            | Self::Extra(value) => value,
        }
    }

    fn text(self) -> String {
        match self {
            Self::Speed(_) | Self::SpeedByCpu { .. } => format!("speed ≥ {}×", self.value()),
            Self::Time(ratio) => format!("time ≤ {ratio}×"),
            Self::Extra(seconds) => format!("≤ {} more", duration(seconds)),
        }
    }

    /// The figure that the limit is stated in.
    fn measure(self, ours: f64, rival: f64) -> f64 {
        match self {
            Self::Speed(_) | Self::SpeedByCpu { .. } => rival / ours,
            Self::Time(_) => ours / rival,
            Self::Extra(_) => ours - rival,
        }
    }

    fn holds(self, measured: f64) -> bool {
        match self {
            Self::Speed(_) | Self::SpeedByCpu { .. } => measured >= self.value(),
            Self::Time(limit) | Self::Extra(limit) => measured <= limit,
        }
    }

    /// A figure, in bold if it misses.
    fn show(self, measured: f64) -> String {
        let text = if let Self::Extra(_) = self { duration(measured) } else { figure(measured) };
        if self.holds(measured) { text } else { format!("**{text}**") }
    }
}

impl Target {
    /// The row of the table, unless none of the target's races ran.
    fn row(&self, outcomes: &[Outcome]) -> Option<Vec<String>> {
        /// With more cases than this, only the range of their figures is shown.
        const LISTED: usize = 6;

        let (mut cases, mut lines, mut figures) = (String::new(), Vec::new(), Vec::new());
        for job in self.jobs {
            let counts = |outcome: &&Outcome| {
                outcome.job == *job
                    && (self.cases.is_empty() || self.cases.contains(&&*outcome.case))
            };
            let (names, measured): (Vec<_>, Vec<_>) = outcomes
                .iter()
                .filter(counts)
                .map(|outcome| (&*outcome.case, self.measure(outcome)))
                .unzip();
            if names.is_empty() {
                continue;
            }
            let text = if names.len() > LISTED {
                cases = format!("{} cases", names.len());
                let ends =
                    [f64::min, f64::max].map(|end| measured.iter().flatten().copied().reduce(end));
                ends.map(|end| self.show(end)).join(" to ")
            } else {
                cases = names.join(", ");
                measured.iter().map(|&figure| self.show(figure)).collect::<Vec<_>>().join(", ")
            };
            lines.push(if self.jobs.len() == 1 { text } else { format!("{job}: {text}") });
            figures.extend(measured);
        }
        let verdict =
            match figures.iter().flatten().filter(|&&figure| !self.limit.holds(figure)).count() {
                0 if figures.contains(&None) => "peer missing".to_owned(),
                0 => "holds".to_owned(),
                _ if figures.len() == 1 => "**misses**".to_owned(),
                misses => format!("**misses** {misses} of {}", figures.len()),
            };
        (!lines.is_empty()).then(|| {
            vec![self.title.to_owned(), cases, self.limit.text(), lines.join("<br>"), verdict]
        })
    }

    fn measure(&self, Outcome { times, .. }: &Outcome) -> Option<f64> {
        let (_, rival) = times.fastest(|name| name != OURS && (self.rivals)(name))?;
        Some(self.limit.measure(times.of(OURS)?, rival))
    }

    fn show(&self, measured: Option<f64>) -> String {
        measured.map_or("missing".to_owned(), |measured| self.limit.show(measured))
    }
}

pub fn table(outcomes: &[Outcome]) -> String {
    let rows = TARGETS.iter().filter_map(|target| target.row(outcomes));
    report::table(&["Job", "Cases", "Target", "Measured", "Verdict"], 5, rows)
}
