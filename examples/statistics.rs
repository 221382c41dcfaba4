//! Group totals that ignore the order of the rows, a rolling mean that forgets a spike, and a
//! variance that is stored and resumed. Each is shown beside the plain `f64` arithmetic.

use std::collections::BTreeMap;

use reduce_runtime::{ExactSum, FromBytesError, Moments};

fn group_totals() {
    let mut rows = [
        ("north", 0.1),
        ("south", 1e16),
        ("north", 0.2),
        ("south", 1.0),
        ("north", 0.3),
        ("south", -1e16),
    ];
    for order in ["as read", "by amount"] {
        let mut totals = BTreeMap::<&str, (f64, ExactSum<f64>)>::new();
        for (group, amount) in rows {
            let (plain, exact) = totals.entry(group).or_default();
            *plain += amount;
            exact.add(amount);
        }
        for (group, (plain, exact)) in &totals {
            println!("total of {group}, {order}: plain {plain}, exact {}", exact.sum());
        }
        assert_eq!([totals["north"].1.sum(), totals["south"].1.sum()], [0.6, 1.0]);
        rows.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    }
}

fn rolling_mean() {
    const WINDOW: usize = 2;
    let readings = [0.1, 1e18, 0.1, 0.1, f64::NAN, 0.1, 0.1];

    let (mut plain, mut exact) = (0.0, ExactSum::new());
    for (i, &reading) in readings.iter().enumerate() {
        plain += reading;
        exact.add(reading);
        if i >= WINDOW {
            plain -= readings[i - WINDOW];
            exact.remove(readings[i - WINDOW]);
            let plain = plain / WINDOW as f64;
            println!("mean up to reading {i}: plain {plain:?}, exact {:?}", exact.mean());
        }
    }
    assert_eq!(exact.mean(), 0.1);
}

fn resumed_variance() -> Result<(), FromBytesError> {
    let (monday, tuesday) = ([1e9 + 1.0, 1e9 + 2.0], [1e9 + 3.0]);

    let stored = monday.iter().collect::<Moments<f64>>().to_bytes();
    let mut moments = Moments::<f64>::from_bytes(&stored)?;
    moments.add_slice(&tuesday);

    // What is usually stored: the sums of the values and of their squares.
    let mean_of =
        |term: fn(&f64) -> f64| monday.iter().chain(&tuesday).map(term).sum::<f64>() / 3.0;
    let plain = mean_of(|x| x * x) - mean_of(|&x| x) * mean_of(|&x| x);
    println!("variance from {} bytes: plain {plain}, exact {}", stored.len(), moments.variance(0));
    assert_eq!(moments.variance(0), 2.0 / 3.0);
    Ok(())
}

fn main() -> Result<(), FromBytesError> {
    group_totals();
    rolling_mean();
    resumed_variance()
}
