//! Forms whose terms are the rounded values of `a[i] * b[i]`, as no product survives them.

macro_rules! values {
    ($keys:tt) => {
        forms! { values $keys, rounded: true;
            fn later_adaptor(a, b) { a.iter().zip(b).map(|(a, b)| a * b).fuse().sum() }
            fn boxed(a, b) {
                let terms: Box<dyn Iterator<Item = f32>> = Box::new(a.iter().zip(b).map(|(a, b)| a * b));
                terms.sum()
            }
            fn result(a, b) {
                a.iter().zip(b).map(|(a, b)| Ok::<_, ()>(identity(*a) * b)).collect::<Vec<_>>().into_iter().sum::<Result<f32, _>>().unwrap()
            }
            fn eager_map(a, b) { Array1::from_iter(0..a.len()).map(|&i| a[i] * b[i]).sum() }
            fn array_sum(a, b) { (&aview1(a) * &aview1(b)).sum() }
        }
    };
}
