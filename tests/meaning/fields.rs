//! A term may read one field while another is borrowed or gone.

use reduce_runtime::reduction;

use crate::X;

struct Layer {
    out: Vec<f32>,
    slope: f32,
}

fn layer() -> Layer {
    Layer { out: vec![1.0, -1.0], slope: 2.0 }
}

#[reduction]
impl Layer {
    fn in_a_loop(&mut self, xs: &[f32]) {
        for out in &mut self.out {
            *out = xs.iter().map(|&x| if x > 0.0 { x } else { self.slope * x }).sum();
        }
    }

    fn in_a_closure(&mut self, xs: &[f32]) {
        let total = || xs.iter().map(|&x| if x > 0.0 { x } else { self.slope * x }).sum::<f32>();
        self.out = vec![total(); 2];
        self.out[1] = total();
    }

    fn after_a_move(self, xs: &[f32]) -> (Vec<f32>, f32) {
        let out = self.out;
        (out, xs.iter().map(|&x| if x > 0.0 { x } else { self.slope * x }).sum())
    }

    #[reduction(route = "vector")]
    fn behind_a_pattern(&mut self, xs: &[f32]) {
        let Self { out, .. } = self;
        for out in out {
            *out = xs.iter().map(|&x| if x > 0.0 { x } else { self.slope * x }).sum();
        }
    }

    fn of_a_local(&mut self, xs: &[f32]) {
        let mut own = layer();
        let mut set = |sum: f32| own.out.fill(sum);
        set(xs.iter().map(|&x| if x > 0.0 { x } else { own.slope * x }).sum());
        *self = own;
    }

    #[reduction(route = "vector")]
    fn beside_reads(&mut self) {
        let count = self.out.len();
        let xs: &[f32] = &self.out;
        self.slope = xs.iter().map(|&x| if x > 0.0 { x } else { self.slope * x }).sum();
        self.out.resize(count + 1, 0.0);
    }
}

#[test]
fn a_field_in_a_branch_borrows_no_other() {
    for method in
        [Layer::in_a_loop, Layer::in_a_closure, Layer::behind_a_pattern, Layer::of_a_local]
    {
        let mut layer = layer();
        method(&mut layer, &X);
        assert_eq!(layer.out, [-3.0; 2]);
    }
    assert_eq!(layer().after_a_move(&X).1, -3.0);
    let mut layer = layer();
    layer.beside_reads();
    assert_eq!(layer.slope, -1.0);
}

#[test]
fn reading_a_field_splits_nothing() {
    #[derive(Default)]
    #[repr(C, packed)]
    struct Packed(u8, u32);
    #[reduction(route = "vector")]
    fn leaky(xs: &[f32], packed: &mut Packed) -> f32 {
        let own = layer();
        let slope = own.slope;
        assert!(own.out.len() == 2);
        while packed.1 < 9 {
            packed.1 += u32::from(packed.0) + 1;
        }
        slope * xs.iter().map(|&x| if x > 0.0 { x } else { own.slope * x }).sum::<f32>()
    }
    assert_eq!(leaky(&X, &mut Packed::default()), -6.0);
}

#[test]
fn the_copy_for_threads_borrows_no_other() {
    #[reduction]
    fn fill(layer: &mut Layer, xs: &[f32]) {
        for out in &mut layer.out {
            *out = xs.iter().map(|x| x * layer.slope).sum();
        }
    }
    #[reduction]
    fn total(layer: Layer) -> f32 {
        layer.out.into_iter().map(|x| x * layer.slope).sum()
    }
    #[reduction]
    fn unpacked(layer: Layer) -> f32 {
        let Layer { out, .. } = layer;
        out.iter().map(|x| x * layer.slope).sum()
    }
    #[reduction]
    fn dropped(xs: &[f32]) -> f32 {
        let own = layer();
        drop(own.out);
        xs.iter().map(|&x| if x > 0.0 { x } else { own.slope * x }).sum()
    }
    assert_eq!((unpacked(layer()), dropped(&X)), (0.0, -3.0));
    let mut layer = layer();
    fill::par(&mut layer, &X);
    assert_eq!(total(layer), 24.0);
}

#[test]
fn a_running_value_may_be_borrowed_until_its_only_update() {
    struct Stock(Vec<f32>, f32);
    impl Stock {
        fn items(&mut self) -> std::slice::IterMut<'_, f32> {
            self.0.iter_mut()
        }
    }
    #[reduction]
    fn take_first(stock: &mut Stock) {
        let items = stock.items();
        for item in items {
            if *item > 3.0 {
                let taken = std::mem::take(item);
                stock.1 += taken;
                break;
            }
        }
    }
    #[reduction]
    fn take_first_and_unwind(stock: &mut Stock) {
        let items = stock.items();
        for item in items {
            if *item < 0.0 {
                let taken = std::mem::take(item);
                stock.1 += taken;
                std::panic::resume_unwind(Box::new(()));
            }
        }
    }
    let mut stock = Stock(vec![1.0, 4.0], 1.0);
    take_first(&mut stock);
    take_first_and_unwind(&mut stock);
    assert_eq!(stock.1, 5.0);
}

#[test]
#[allow(deprecated, clippy::option_map_unit_fn, reason = "these run as written")]
fn no_update_is_lost_beside_a_loop_that_cannot_span_it() {
    struct Total(f32);
    #[reduction]
    fn sums(xs: &[f32], mut bias: Option<f32>) -> [f32; 3] {
        let (mut in_closure, mut in_head, mut under_cfg) = (0.0, 0.0, Total(0.0));
        for x in xs {
            in_closure += x;
            bias.take().map(|bias| in_closure += bias);
        }
        for x in {
            in_head += 100.0;
            xs
        } {
            in_head += x;
        }
        for row in [xs] {
            under_cfg.0 += 100.0;
            for x in row {
                #[cfg(test)]
                {
                    under_cfg.0 += x;
                }
            }
        }
        [in_closure, in_head, under_cfg.0]
    }
    assert_eq!(sums(&[1.0, 2.0], Some(100.0)), [103.0; 3]);
}

#[test]
fn a_field_of_a_call_is_borrowed_or_taken_as_written() {
    struct Both {
        array: ndarray::Array1<f32>,
        items: std::vec::IntoIter<f32>,
        vec: Vec<f32>,
    }
    fn both() -> Both {
        Both { array: X.into_iter().collect(), items: X.to_vec().into_iter(), vec: X.to_vec() }
    }
    #[reduction]
    fn sums(all: &[Both]) -> [f32; 5] {
        use rayon::prelude::*;
        [
            all.first().unwrap().vec.par_iter().sum(),
            all.first().unwrap().array.sum(),
            all.first().unwrap().array.fold(0.0, |sum, x| sum + x),
            both().items.sum(),
            X.iter().zip(both().vec).map(|(a, b)| a * b).sum(),
        ]
    }
    assert_eq!(sums(&[both()]), [3.0, 3.0, 3.0, 3.0, 55.0]);
}

#[test]
fn a_field_of_a_call_is_read_where_it_stands() {
    fn next(state: &mut ([f32; 2], u8)) -> &([f32; 2], u8) {
        state.0[0] += 1.0;
        state
    }
    #[reduction]
    fn dot(state: &mut ([f32; 2], u8)) -> f32 {
        std::iter::zip(next(state).0, next(state).0).map(|(a, b)| a * b).sum()
    }
    assert_eq!(dot(&mut ([1.0, 2.0], 0)), 10.0);
}
