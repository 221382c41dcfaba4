//! Writes the source of a kernel: the keys as constants, the recorded routines as functions, and
//! around them the headers of this folder, which are the same for every contract.

mod routine;

use std::fmt::{Display, Write};

use reduce_contract::{Fold, Load, Short, Spare, Tail, TailAt};
use reduce_runtime::expansion::device::{Algorithm, ExactSum, Primitive, Recording, Routine, Tree};

use crate::buffer::Encoding;
use crate::exact::Bins;
use crate::geometry::{self, Geometry};
pub use routine::parameters;
use routine::{function, results};

pub fn of(
    recording: &Recording,
    inputs: &[Encoding],
    geometry: &Geometry,
    is_aligned: bool,
) -> String {
    let term = &recording.term;
    let mut instructions =
        geometry::routines(recording).into_iter().flat_map(|own| &own.instructions);
    let (captures, mut defines) = (parameters(term).count() - inputs.len(), Defines::default());
    defines.flag("HAS_F64", instructions.any(|own| own.ty == Primitive::F64));
    defines.value("GROUP", geometry.group);
    defines.value("WIDTH", geometry.width);
    defines.value("LOADS", geometry.loads);
    defines.value("INPUT_COUNT", inputs.len());
    defines.value("CAPTURE_COUNT", captures);
    defines.list("INPUTS", (0..).zip(inputs).map(|(at, input)| format!("{at}, {}", input.name)));
    defines.fields("ELEMENTS", parameters(term).take(inputs.len()));
    defines.fields("CAPTURES", parameters(term).skip(inputs.len()));
    defines.fields("TERM", results(term));

    let (code, chunk) = match &recording.algorithm {
        Algorithm::Tree(own) => (tree(own, term, geometry, &mut defines), own.order.chunk),
        Algorithm::Exact(sums) => (exact(sums, term, &mut defines), None),
    };
    let has_whole_vectors = chunk.is_none_or(|chunk| chunk % geometry.width as u64 == 0);
    defines.flag("IS_ALIGNED", is_aligned && has_whole_vectors);
    let term = routine::term(inputs.len(), captures, term);
    let [dialects, types, tables] =
        [include_str!("dialects.h"), include_str!("types.h"), include_str!("tables.h")];
    [&defines.0, dialects, types, &term, tables, &code].join("\n")
}

fn tree(tree: &Tree, term: &Routine, geometry: &Geometry, defines: &mut Defines) -> String {
    let order = &tree.order;
    defines.value("LANES", order.lanes);
    defines.value("UNROLL", order.unroll);
    defines.value("CASCADE", order.cascade);
    defines.value("CHUNK", order.chunk.unwrap_or(0));
    defines.value("SPLIT", order.split.unwrap_or(0));
    defines.flag("LOAD_SINGLE", order.load == Load::Single);
    defines.flag("LOAD_PAIR_SUM", order.load == Load::PairSum);
    defines.flag("SPARE_FMA", order.spare == Spare::Fma);
    defines.flag("SPARE_TAIL", order.spare == Spare::Tail);
    defines.flag("SHORT_SCALAR", order.short == Short::Scalar);
    defines.flag("TAIL_FMA", order.tail == Tail::Fma);
    defines.flag("TAIL_LANES", order.tail == Tail::Lanes);
    defines.flag("TAIL_BEFORE", order.tail_at == TailAt::Before);
    defines.value("TAIL_GROUP", if let Tail::FmaAfterGroups(size) = order.tail { size } else { 0 });
    defines.value("TEAM", geometry.team);
    defines.value("TEAMS", geometry.teams());
    defines.value("TOTAL_WORDS", tree.merge.results.len());
    defines.fields("RUNNING", results(&tree.start));
    defines.fields("TOTAL", results(&tree.merge));

    let running = ("Running", tree.start.results.len());
    let (term, total) = (("Term", term.results.len()), ("Total", tree.merge.results.len()));
    let [main, fused, unfused] = &tree.steps;
    let parts = [
        function("start", &[], "Running", &tree.start),
        function("lift", &[term], "Running", &tree.lift),
        function("join", &[running, running], "Running", &tree.join),
        function("step_main", &[running, term], "Running", main),
        function("step_fused", &[running, term], "Running", fused),
        function("step_unfused", &[running, term], "Running", unfused),
        function("merge", &[total, total], "Total", &tree.merge),
        fold("fold", &order.fold, order.lanes),
        fold("combine", &order.combine, order.unroll),
        include_str!("tree.h").to_owned(),
    ];
    parts.join("\n")
}

/// A function that folds `len` values, which lie `stride` apart.
fn fold(name: &str, fold: &Fold, len: usize) -> String {
    let mut code =
        format!("FUNCTION Running {name}(SHARED const Running *values, u32 stride) {{\n");
    let mut operands: Vec<_> = (0..len).map(|at| format!("values[{at} * stride]")).collect();
    let (mut step, mut root) = (0, 0);
    fold.for_each_step(len, |left, right| {
        _ = writeln!(code, "  Running v{step} = join({}, {});", operands[left], operands[right]);
        (operands[left], root) = (format!("v{step}"), left);
        step += 1;
    });
    code + &format!("  return {};\n}}\n", operands[root])
}

fn exact(sums: &[ExactSum], term: &Routine, defines: &mut Defines) -> String {
    let entry = |Bins { sum, float, field, first_row, count, .. }| {
        let (float, last) = (routine::name(float), field + usize::from(sum.factors > 1));
        let kind = if sum.factors == 1 { "value" } else { "product" };
        format!("{first_row}, {count}, {float}, {kind}, {field}, {last}")
    };
    defines.value("CASCADE", 1);
    defines.value("ROWS", Bins::rows_of(sums, term));
    defines.list("EXACT_SUMS", Bins::of(sums, term).into_iter().map(entry));
    include_str!("exact.h").to_owned()
}

/// The `#define`s that the headers read.
#[derive(Default)]
struct Defines(String);

impl Defines {
    fn value(&mut self, name: &str, value: impl Display) {
        _ = writeln!(self.0, "#define {name} {value}");
    }

    fn flag(&mut self, name: &str, is_set: bool) {
        self.value(name, u8::from(is_set));
    }

    /// A macro that applies its argument to each of `entries`.
    fn list(&mut self, name: &str, entries: impl Iterator<Item = String>) {
        let calls: Vec<_> = entries.map(|entry| format!("X({entry})")).collect();
        self.value(&format!("{name}(X)"), calls.join(" "));
    }

    fn fields(&mut self, name: &str, types: impl Iterator<Item = Primitive>) {
        self.list(name, (0..).zip(types).map(|(at, ty)| format!("{at}, {}", routine::name(ty))));
    }
}
