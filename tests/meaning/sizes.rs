//! Long terms, many inputs and deep recursion still run.

use reduce_runtime::reduction;

use crate::X;

#[test]
fn what_is_too_large_for_a_kernel_takes_the_general_route() {
    macro_rules! doubled {
        ($x:ident, $term:tt) => {
            #[reduction(companion = false)]
            fn long_term(xs: &[f32]) -> f32 {
                xs.iter().map(|&$x| $term).sum()
            }
        };
        ($x:ident, $term:tt again $($rest:tt)*) => {
            doubled!($x, ($term + $term) $($rest)*);
        };
    }
    doubled!(x, x again again again again again again again again again again);
    #[reduction]
    fn nine_inputs(xs: &[f32]) -> f32 {
        xs.iter()
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .zip(xs)
            .map(|all| all.1)
            .sum()
    }
    assert_eq!([long_term(&X), nine_inputs(&X)], [3072.0, 3.0]);
}

#[test]
fn a_function_that_calls_itself_is_easy_on_the_stack() {
    struct Tree(f64, Vec<Tree>);
    #[reduction]
    impl Tree {
        fn looped(&self) -> f64 {
            let mut total = self.0;
            for child in &self.1 {
                total += child.looped();
            }
            total
        }

        fn chained(&self) -> f64 {
            self.0 + self.1.iter().map(Self::chained).sum::<f64>()
        }
    }
    let deep = (0..150).fold(Tree(1.0, Vec::new()), |child, _| Tree(1.0, vec![child]));
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    let totals = thread.spawn(move || [deep.looped(), deep.chained()]).unwrap().join().unwrap();
    assert_eq!(totals, [151.0; 2]);

    #[reduction]
    fn flat(xs: &[f64]) -> f64 {
        xs.iter().sum()
    }
    let values: Vec<_> = (0..5000).map(|at| f64::from(at).sin() * f64::from(at)).collect();
    let wide = Tree(0.0, values.iter().map(|&value| Tree(value, Vec::new())).collect());
    assert_eq!([wide.looped(), wide.chained()], [flat(&values); 2]);
    assert_ne!(flat(&values), values.iter().sum());
}
