//! Reads the machine code of some kernels. A body that misses inlining still gives the right bits,
//! dozens of times slower, so only this test can see it.
//!
//! It prints the instructions per element of each hot loop.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::hint::black_box;
use std::process::Command;

use half::{bf16, f16};
use reduce_runtime::reduction;

#[reduction(lanes = 8, fold = "left", tail = "fma", acc = f32)]
#[inline(never)]
fn base_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[reduction(preset = "torch-2.16")]
#[inline(never)]
fn torch_sum(xs: &[f32]) -> f32 {
    xs.iter().sum()
}

#[reduction]
mod default {
    use half::{bf16, f16};

    #[inline(never)]
    pub fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    #[inline(never)]
    pub fn dot_f64(a: &[f64], b: &[f64]) -> f64 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    #[inline(never)]
    pub fn dot_f16(a: &[f16], b: &[f16]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum()
    }

    #[inline(never)]
    pub fn dot_bf16(a: &[bf16], b: &[bf16]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum()
    }

    #[inline(never)]
    pub fn masked(xs: &[f32], mask: &[u8]) -> f32 {
        xs.iter().zip(mask).map(|(&x, &keep)| if keep != 0 { x.abs() } else { 0.0 }).sum()
    }
}

#[reduction]
#[inline(never)]
fn with_a_call(a: &[f32], b: &[f32]) -> f32 {
    fn squared(x: f32) -> f32 {
        x * x
    }
    a.iter().zip(b).map(|(a, b)| squared(a - b)).sum()
}

#[reduction]
#[inline(never)]
fn in_windows(xs: &[f32]) -> f32 {
    xs.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum()
}

#[reduction]
#[inline(never)]
fn in_a_fold(points: &[[f32; 2]]) -> (f32, f32) {
    let points = points.iter();
    points.fold((0.0, f32::MIN), |(sum, max), &[x, y]| (sum + x * y, max.max(x * x)))
}

#[reduction]
#[inline(never)]
fn stencil(image: &[f32; 256], weights: &[f32; 7]) -> f32 {
    let (mut square, mut row) = (0.0, 0.0);
    for y in 0..5 {
        for x in 0..5 {
            square += image[16 * y + x];
        }
    }
    for (x, weight) in weights.iter().enumerate() {
        row += weight * image[2 * x];
    }
    square * row
}

const ARM: bool = cfg!(target_arch = "aarch64");
const BACKENDS: &[&str] = if ARM { &["neon"] } else { &["avx2", "avx512"] };

struct Instruction<'a> {
    address: u64,
    name: &'a str,
    operands: &'a str,
}

impl Instruction<'_> {
    /// The address in `1f40 <symbol+0x10>`.
    fn target(&self) -> Option<u64> {
        let (before, _) =
            self.operands.split_once(" <").filter(|_| !self.operands.contains("rip"))?;
        u64::from_str_radix(before.rsplit(' ').next()?, 16).ok()
    }

    fn is_call(&self) -> bool {
        ["call", "bl", "blr"].contains(&self.name)
    }

    fn loads_a_vector(&self) -> bool {
        let on_arm = self.name.starts_with("ld") && self.operands.starts_with('q');
        let on_x86 = ["),%ymm", "),%zmm"].iter().any(|to| self.operands.contains(to))
            && !self.operands.contains("rip");
        (on_arm || on_x86) && !self.touches_the_stack()
    }

    /// The lanes that it adds, if it is a vector addition.
    fn lanes_added(&self) -> usize {
        match self.name {
            "vaddps" if self.operands.contains("zmm") => 16,
            "vaddpd" if self.operands.contains("zmm") => 8,
            "vaddps" if self.operands.contains("ymm") => 8,
            "vaddpd" if self.operands.contains("ymm") => 4,
            "fadd" if self.operands.contains(".4s") => 4,
            "fadd" if self.operands.contains(".2d") => 2,
            _ => 0,
        }
    }

    fn is_scalar_arithmetic(&self) -> bool {
        let on_arm = ["fadd", "fmul"].contains(&self.name) && !self.operands.starts_with('v');
        on_arm
            || self.name.ends_with("ss") && !self.name.contains("broadcast")
            || self.name == "vaddsd"
    }

    fn touches_the_stack(&self) -> bool {
        self.operands.contains("(%rsp") || self.operands.contains("[sp")
    }
}

fn function<'a>(listing: &'a str, is_wanted: impl Fn(&str) -> bool) -> Vec<Instruction<'a>> {
    let text =
        listing.split("\n\n").find(|text| text.lines().next().is_some_and(&is_wanted)).unwrap();
    let parse = |line: &'a str| {
        let (address, rest) = line.split_once(":\t")?;
        let (name, operands) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        Some(Instruction {
            address: u64::from_str_radix(address.trim(), 16).ok()?,
            name,
            operands: operands.trim(),
        })
    };
    text.lines().filter_map(parse).collect()
}

fn listing() -> String {
    let objdump = std::env::var("OBJDUMP").unwrap_or("objdump".into());
    let output = Command::new(objdump)
        .args(["-dC", "--no-show-raw-insn"])
        .arg(std::env::current_exe().unwrap())
        .output();
    String::from_utf8(output.expect("objdump, from binutils").stdout).unwrap()
}

/// The first kernel on `backend` that the function `name` calls.
fn kernel<'a>(listing: &'a str, name: &str, backend: &str) -> Vec<Instruction<'a>> {
    let entry = function(listing, |title| title.ends_with(&format!("<disassembly::{name}>:")));
    let call = entry.iter().find(|i| i.operands.contains(&format!("{backend}_kernel")));
    let address = call.and_then(Instruction::target).unwrap();
    function(listing, |title| title.starts_with(&format!("{address:016x} ")))
}

/// The loop with the largest share of whole-vector loads.
fn hot_loop<'a, 'b>(code: &'b [Instruction<'a>]) -> &'b [Instruction<'a>] {
    let start = |at: usize| {
        code[..at].iter().position(|earlier| Some(earlier.address) == code[at].target())
    };
    let loops = (0..code.len()).filter_map(|end| Some(&code[start(end)?..=end]));
    // A jump back into shared code near the end is no loop.
    let loops = loops.filter(|body| {
        body.iter().all(|i| {
            !["ret", "jmp", "b"].contains(&i.name) || std::ptr::eq(i, &body[body.len() - 1])
        })
    });
    let share = |body: &&[Instruction]| {
        1000 * body.iter().filter(|i| i.loads_a_vector()).count() / body.len()
    };
    loops.max_by_key(share).expect("a loop")
}

fn lanes_added(code: &[Instruction]) -> usize {
    code.iter().map(Instruction::lanes_added).sum()
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release, and objdump")]
fn hot_loops_are_vector_instructions_with_no_calls_or_spills() {
    let (xs, halves, brains) =
        (black_box(&[1.0][..]), black_box(&[f16::ONE][..]), black_box(&[bf16::ONE][..]));
    let kernels = [
        ("base_norm", base_norm(xs)),
        ("torch_sum", torch_sum(xs)),
        ("default::sum", default::sum(xs)),
        ("default::dot_f64", default::dot_f64(black_box(&[1.0]), black_box(&[1.0])) as f32),
        ("default::dot_f16", default::dot_f16(halves, halves)),
        ("default::dot_bf16", default::dot_bf16(brains, brains)),
        ("default::masked", default::masked(xs, black_box(&[1]))),
    ];
    let listing = listing();

    for (backend, (name, result)) in
        BACKENDS.iter().flat_map(|&b| kernels.map(|kernel| (b, kernel)))
    {
        assert_eq!(result, 1.0);
        // A contract of eight lanes stays on AVX2.
        if backend == "avx512" && !name.starts_with("default") {
            continue;
        }
        let code = kernel(&listing, name, backend);
        assert!(
            !code.iter().any(|i| i.operands.contains("core_arch")),
            "{name} calls an intrinsic"
        );

        let hot = hot_loop(&code);
        let elements = lanes_added(hot);
        println!("{name} on {backend}: {} instructions for {elements} elements", hot.len());
        assert!(elements >= 8, "{name} adds no whole vector");
        for i in hot {
            assert!(
                !i.is_call() && !i.is_scalar_arithmetic() && !i.touches_the_stack(),
                "{name}: {} {}",
                i.name,
                i.operands
            );
        }
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release, and objdump")]
fn the_optimiser_vectorises_a_term_on_the_general_route() {
    let listing = listing();
    let [a, b]: [&[f32]; 2] = black_box([&[3.0, 7.0], &[1.0, 7.0]]);
    assert_eq!([with_a_call(a, b), in_windows(a)], [4.0; 2]);
    for name in ["with_a_call", "in_windows"] {
        for backend in BACKENDS {
            let code = kernel(&listing, name, backend);
            let hot = hot_loop(&code);
            assert!(
                hot.iter().any(Instruction::loads_a_vector),
                "{name} on {backend} has no vector"
            );
            assert!(!hot.iter().any(Instruction::is_scalar_arithmetic), "{name} on {backend}");
        }
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release, and objdump")]
fn the_optimiser_vectorises_a_fold() {
    assert_eq!(in_a_fold(black_box(&[[3.0, 2.0]; 100])), (600.0, 9.0));
    let listing = listing();
    let code = function(&listing, |title| title.ends_with("<disassembly::in_a_fold>:"));
    let multiplies_vectors =
        |i: &Instruction| i.name == "mulps" || (i.name == "fmul" && i.operands.contains(".4s"));
    assert!(code.iter().any(multiplies_vectors));
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs --release, and objdump")]
fn a_constant_number_of_terms_needs_no_kernel() {
    assert_eq!(stencil(black_box(&[1.0; 256]), black_box(&[1.0; 7])), 175.0);
    let listing = listing();
    for i in function(&listing, |title| title.ends_with("<disassembly::stencil>:")) {
        assert!(!i.is_call(), "{} {}", i.name, i.operands);
    }
}
