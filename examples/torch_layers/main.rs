//! Takes a sentence through layer norm, softmax and pooling, and gets PyTorch's bits at every step.
//!
//! ```python
//! hidden = F.layer_norm(x, [384], weight, bias, 1e-12)
//! attention = ((hidden[:, None] * hidden).sum(-1) / 64).softmax(-1)
//! context = (attention[:, :, None] * hidden).sum(1)
//! embedding = F.normalize(context.mean(0), dim=0)
//! ```
//!
//! The products are spelt out, as `@` runs in MKL and cannot be matched. `sentence.safetensors`
//! holds the token embeddings and the first layer norm of sentence-transformers/all-MiniLM-L6-v2
//! (Apache-2.0), and what PyTorch 2.11 made of them. `scripts/record.py excerpt` writes that file.

use reduce_runtime::compat::Torch;
use safetensors::SafeTensors;

const WIDTH: usize = 384;
const TORCH: Torch = Torch::V2_11;

fn recorded(name: &str) -> Vec<f32> {
    let file = SafeTensors::deserialize(include_bytes!("sentence.safetensors")).unwrap();
    let tensor = file.tensor(name).unwrap();
    tensor.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

/// Prints how many of `ours` have the bits of the tensor `name`, and returns whether all do.
fn matches(name: &str, how: &str, ours: &[f32]) -> bool {
    let theirs = recorded(name);
    let equal = ours.iter().zip(&theirs).filter(|(a, b)| a.to_bits() == b.to_bits()).count();
    println!("{name:<10} {how:<12} {equal:>4} of {:>4} values have PyTorch's bits", theirs.len());
    equal == theirs.len()
}

fn main() {
    let (x, weight, bias) = (recorded("x"), recorded("weight"), recorded("bias"));
    let tokens = x.len() / WIDTH;

    let mut hidden = vec![0.0; x.len()];
    TORCH.layer_norm(&x, WIDTH, Some(&weight), Some(&bias), 1e-12, &mut hidden);
    assert!(matches("hidden", "compat", &hidden));

    let mut products = Vec::new();
    for query in hidden.chunks(WIDTH) {
        products.extend(query.iter().cycle().zip(&hidden).map(|(query, key)| query * key));
    }
    let mut scores = vec![0.0; tokens * tokens];
    TORCH.sum_axis(&products, [tokens * tokens, WIDTH, 1], &mut scores);
    scores.iter_mut().for_each(|score| *score /= 64.0);
    let mut attention = vec![0.0; scores.len()];
    TORCH.softmax(&scores, tokens, &mut attention);
    assert!(matches("attention", "compat", &attention));
    matches(
        "attention",
        "a plain loop",
        &scores.chunks(tokens).flat_map(softmax).collect::<Vec<_>>(),
    );

    products.clear();
    for (share, value) in attention.iter().zip(hidden.chunks(WIDTH).cycle()) {
        products.extend(value.iter().map(|value| share * value));
    }
    let (mut context, mut mean) = (vec![0.0; x.len()], [0.0; WIDTH]);
    TORCH.sum_axis(&products, [tokens, tokens, WIDTH], &mut context);
    TORCH.mean_axis(&context, [1, tokens, WIDTH], &mut mean);
    let norm = TORCH.norm(&mean);
    assert!(matches("embedding", "compat", &mean.map(|x| x / norm)));
}

/// The same mathematics, with the platform's `exp` and the order of `Iterator::sum`.
fn softmax(scores: &[f32]) -> impl Iterator<Item = f32> {
    let max = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let exponentials = scores.iter().map(move |score| (score - max).exp());
    let sum: f32 = exponentials.clone().sum();
    exponentials.map(move |exponential| exponential / sum)
}
