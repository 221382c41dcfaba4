//! One ULP changes what a program does.
//!
//! `torch.nn.Embedding(max_norm=m)` rescales, in place, each row whose norm is above `m`. PyTorch
//! 2.11 leaves this row alone. A port with a plain loop overwrites it. The row is from the tests of
//! ferrotorch.

use reduce_runtime::reduction;

const ROW: [f32; 6] = [3.6006885, 18.799816, 0.4159323, -2.6984854, -4.786058, 25.550726];
/// The norm of the row in PyTorch 2.11.0.
const MAX_NORM: f32 = f32::from_bits(0x4201_970d);

fn plain_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

#[reduction(preset = "torch-2.11/norm")]
fn torch_norm(xs: &[f32]) -> f32 {
    xs.iter().map(|x| x * x).sum::<f32>().sqrt()
}

/// The row after a lookup.
fn looked_up(norm: f32) -> [f32; 6] {
    let scale = (f64::from(MAX_NORM) / (f64::from(norm) + 1e-7)) as f32;
    if norm > MAX_NORM { ROW.map(|x| x * scale) } else { ROW }
}

fn main() {
    println!("max_norm    {MAX_NORM} ({:08x})", MAX_NORM.to_bits());
    println!("row         {ROW:?}");
    let (plain, preset) = (plain_norm(&ROW), torch_norm(&ROW));
    for (name, norm) in [("plain loop", plain), ("preset", preset)] {
        let verdict = if norm > MAX_NORM { "rescaled" } else { "left alone" };
        println!("\n{name:<10}  {norm} ({:08x}), so the row is {verdict}", norm.to_bits());
        println!("            {:?}", looked_up(norm));
    }
    assert_ne!(looked_up(plain), ROW, "the plain loop should change the row");
    assert_eq!(preset.to_bits(), MAX_NORM.to_bits(), "the preset should have PyTorch's bits");
}
