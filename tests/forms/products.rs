//! Forms whose terms are the products `a[i] * b[i]`.

macro_rules! products {
    ($keys:tt) => {
        forms! { products $keys, rounded: false;
            fn chain(a, b) { a.iter().zip(b).map(|(a, b)| a * b).sum() }
            fn calls(a, b) { a.iter().zip(b).map(|(a, b)| identity(a) * b).sum() }
            fn tuple_and_map(a, b) {
                a.iter().zip(b).map(|(a, b)| (identity(a) * b, 0)).map(|(product, _)| product).sum()
            }
            fn enumerate(a, b) { a.iter().enumerate().map(|(i, a)| a * b[i]).sum() }
            fn enumerate_and_call(a, b) { a.iter().enumerate().map(|(i, a)| identity(a) * b[i]).sum() }
            fn range(a, b) { (0..a.len()).map(|i| a[i] * b[i]).sum() }
            fn filter(a, b) {
                let gaps = a.iter().zip(b).flat_map(|pair| [None, Some(pair)]);
                gaps.filter(Option::is_some).flatten().map(|(a, b)| a * b).sum()
            }
            fn two_parts(a, b) {
                let half = a.len() / 2;
                a[..half].iter().zip(b).chain(a[half..].iter().zip(&b[half..])).map(|(a, b)| a * b).sum()
            }
            fn beside_a_macro(a, b) { a.iter().zip(b).map(|(a, b)| { _ = line!(); a * b }).sum() }
            fn logged_in_a_block(a, b) {
                macro_rules! log { ($value:expr) => { _ = $value }; }
                let mut sum = 0.0;
                for (a, b) in a.iter().zip(b) {
                    let product = a * b;
                    { log!(product); }
                    sum += product;
                }
                sum
            }
            fn folded_beside_a_macro(a, b) { a.iter().zip(b).fold(0.0, |sum, (a, b)| { _ = line!(); sum + a * b }) }
            fn unseen_iterator(a, b) { identity(a.iter().zip(b)).map(|(a, b)| a * b).sum() }
            fn reduce(a, b) {
                let total: Option<f32> = a.iter().zip(b).map(|(a, b)| a * b).reduce(|x, y| x + y);
                total.unwrap_or(0.0)
            }
            fn tuple_fold(a, b) {
                a.iter().zip(b).fold((0, 0.0), |(count, sum), (a, b)| (count + 1, sum + a * b)).1
            }
            fn two_sums_in_a_fold(a, b) {
                let step = |(a, b): (&f32, &f32)| (*a, *b);
                a.iter().zip(b).map(step).fold((0.0, 0.0), |(sum, other): (f32, f32), (a, b)| (sum + a * b, other + a + b)).0
            }
            fn for_each_in_a_loop(a, b) {
                let mut sum = 0.0;
                for (a, b) in a.chunks(1100).zip(b.chunks(1100)) {
                    a.iter().zip(b).for_each(|(a, b)| sum += identity(a) * b);
                }
                sum
            }
            fn for_zip(a, b) {
                let mut sum = 0.0;
                for (a, b) in a.iter().zip(b) {
                    sum += a * b;
                }
                sum
            }
            fn for_index_subtracting(a, b) {
                let mut sum = 0.0;
                for i in 0..a.len() {
                    let negated = -a[i];
                    sum -= negated * b[i];
                }
                sum
            }
            fn nested_loops(a, b) {
                let mut sum = 0.0;
                for (a, b) in a.chunks(7).zip(b.chunks(7)) {
                    for i in 0..7 {
                        if i >= a.len() {
                            continue;
                        }
                        let product = a[i] * b[i];
                        sum = sum + product;
                    }
                }
                sum
            }
            fn items_of_an_inner_loop(a, b) {
                let mut sum = 0.0;
                for (a, b) in a.chunks(7).zip(b.chunks(7)) {
                    for (a, b) in a.iter().zip(b) {
                        sum += a * b;
                    }
                }
                sum
            }
            fn loop_in_a_fold(a, b) {
                a.chunks(7).zip(b.chunks(7)).fold(0.0, |mut sum, (a, b)| {
                    a.iter().zip(b).for_each(|(a, b)| sum += a * b);
                    sum
                })
            }
            fn taken_from_a_variable(a, b) {
                let (mut firsts, mut seconds) = (a.iter(), b.iter());
                (0..a.len()).map(|_| firsts.next().unwrap() * seconds.next().unwrap()).sum()
            }
            fn taken_from_calls(a, b) {
                let (pairs, mut sum) = (std::cell::RefCell::new(a.iter().zip(b)), 0.0);
                while let Some((a, b)) = pairs.borrow_mut().next() {
                    sum += a * b;
                }
                sum
            }
            fn loop_behind_a_reference(a, b) {
                let mut total = 0.0;
                let mut add = |sum: &mut f32| {
                    let mut i = 0;
                    loop {
                        let Some(a) = a.get(i) else { return };
                        *sum += a * b[i];
                        i += 1;
                    }
                };
                identity(&mut add)(&mut total);
                total
            }
            fn strided_view(a, b) {
                let spaced = Array1::from_iter(a.iter().flat_map(|&a| [a, 1.0]));
                spaced.slice(s![..;2]).iter().zip(aview1(b)).map(|(a, b)| a * b).sum()
            }
            fn array_zip(a, b) { Zip::from(aview1(a)).and(aview1(b)).fold(0.0, |sum, a, b| sum + a * b) }
            fn threads(a, b) { a.par_iter().zip(b).map(|(a, b)| identity(a) * b).sum() }
        }

        #[reduce_runtime::reduction $keys]
        fn generic<T: Float>(a: &[T], b: &[T]) -> T {
            let mut sum = T::zero();
            for (&a, &b) in a.iter().zip(b) {
                sum = sum + a * b;
            }
            sum
        }

        #[test]
        fn a_generic_function_has_the_bits_of_the_evaluator() {
            crate::check(generic::CONTRACT, false, &[("generic", generic::on)]);
        }
    };
}
