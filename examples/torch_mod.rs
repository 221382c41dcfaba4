//! One attribute on one `mod` gives both PyTorch's sum and its norm.

use reduce_runtime::reduction;

#[reduction(preset = "torch-2.16")]
mod torch {
    pub fn sum(xs: &[f32]) -> f32 {
        xs.iter().sum()
    }

    pub fn norm(xs: &[f32]) -> f32 {
        xs.iter().map(|x| x * x).sum::<f32>().sqrt()
    }
}

/// The length, then the bits of `x.sum()` and `x.norm()` in PyTorch 2.16.0 on one thread, for
/// `x = 1 / torch.arange(1, length + 1, dtype=torch.float32)`.
const RECORDED: [(u32, u32, u32); 4] = [
    (100, 0x40a5_ff00, 0x3fa3_ab4b),
    (1_000, 0x40ef_88fa, 0x3fa4_1dd3),
    (10_000, 0x411c_9a09, 0x3fa4_294f),
    (100_000, 0x4141_713c, 0x3fa4_2a76),
];

fn main() {
    println!("length  call  PyTorch   preset    plain loop");
    for (len, sum, norm) in RECORDED {
        let xs: Vec<f32> = (1..=len).map(|i| 1.0 / i as f32).collect();
        for (call, recorded, preset, plain) in [
            ("sum", sum, torch::sum(&xs), xs.iter().sum()),
            ("norm", norm, torch::norm(&xs), xs.iter().map(|x| x * x).sum::<f32>().sqrt()),
        ] {
            let (preset, plain) = (preset.to_bits(), f32::to_bits(plain));
            let ulps = plain.abs_diff(recorded);
            println!(
                "{len:>6}  {call:<4}  {recorded:08x}  {preset:08x}  {plain:08x}, {ulps} ULP off"
            );
            assert_eq!(preset, recorded, "the preset should have PyTorch's bits");
        }
    }
}
