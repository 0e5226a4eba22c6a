//! Local quadratic regression with tricube weights (Cleveland 1979), without robustness iterations.

use rayon::prelude::*;

/// With fewer distinct x than this in a window, a quadratic would only join the dots.
const LEAST_DISTINCT: usize = 4;

/// Observations that share one x.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ties {
    /// Their x.
    pub x: f64,
    /// How many they are.
    pub count: f64,
    /// The sum of their y.
    pub sum: f64,
}

impl From<(f64, f64)> for Ties {
    fn from((x, y): (f64, f64)) -> Self {
        Self { x, count: 1.0, sum: y }
    }
}

/// The fit at each distinct x, in ascending order. It equals R's `loess(surface = "direct")`.
///
/// The window at x reaches to the ⌊`span` · n⌋-th nearest observation. Where it holds fewer than four
/// distinct x, the fit is the mean at x, so it is finite where R's is not. Ties are collapsed, which is
/// exact: the cost is O(u²) for u distinct x, after sorting.
pub fn fit(observations: impl IntoIterator<Item = impl Into<Ties>>, span: f64) -> Vec<(f64, f64)> {
    let mut ties: Vec<Ties> = observations.into_iter().map(Into::into).filter(|t| t.count > 0.0).collect();
    ties.sort_by(|a, b| a.x.total_cmp(&b.x));
    ties.dedup_by(|next, kept| {
        if next.x == kept.x {
            (kept.count, kept.sum) = (kept.count + next.count, kept.sum + next.sum);
        }
        next.x == kept.x
    });
    // The nudge keeps a product such as 0.29 × 100 from rounding down to 28.
    let neighbours = (span * ties.iter().map(|t| t.count).sum::<f64>() + 1e-5).floor();
    (0..ties.len()).into_par_iter().map(|at| (ties[at].x, fit_at(&ties, at, neighbours))).collect()
}

/// The height at `x` of the line through `points`, which ascend in x. It is level beyond their ends.
pub fn interpolate(points: &[(f64, f64)], x: f64) -> Option<f64> {
    let after = points.partition_point(|point| point.0 < x);
    match (points[..after].last(), points.get(after)) {
        (Some(&(x0, y0)), Some(&(x1, y1))) => Some(y1 + (y0 - y1) * (x1 - x) / (x1 - x0)),
        (before, after) => before.or(after).map(|point| point.1),
    }
}

fn fit_at(ties: &[Ties], at: usize, neighbours: f64) -> f64 {
    let Ties { x, count, sum } = ties[at];
    let (mut window, mut held, mut reach) = (at..at + 1, count, 0.0);
    while held < neighbours && window.len() < ties.len() {
        let left = ties[..window.start].last().map_or(f64::INFINITY, |t| x - t.x);
        let right = ties.get(window.end).map_or(f64::INFINITY, |t| t.x - x);
        reach = left.min(right);
        if window.end == ties.len() || (window.start > 0 && left <= right) {
            window.start -= 1;
            held += ties[window.start].count;
        } else {
            held += ties[window.end].count;
            window.end += 1;
        }
    }
    let fitted = (window.len() >= LEAST_DISTINCT).then(|| quadratic(&ties[window], x, reach));
    fitted.flatten().unwrap_or(sum / count)
}

/// The weighted quadratic's value at `x`; `None` if the weighted points do not determine one.
fn quadratic(window: &[Ties], x: f64, reach: f64) -> Option<f64> {
    let (mut m, mut y, per_reach) = ([0.0; 5], [0.0; 3], reach.recip());
    for ties in window {
        let u = (ties.x - x) * per_reach;
        let weight = (1.0 - u.abs().powi(3)).powi(3);
        let powers = [weight, weight * u, weight * u * u, weight * u.powi(3), weight * u.powi(4)];
        m = std::array::from_fn(|k| m[k] + ties.count * powers[k]);
        y = std::array::from_fn(|k| y[k] + ties.sum * powers[k]);
    }
    // Only the intercept is wanted, which is one row of the inverse of the 3 × 3 normal equations.
    let row = [m[2] * m[4] - m[3] * m[3], m[2] * m[3] - m[1] * m[4], m[1] * m[3] - m[2] * m[2]];
    let dot = |with: &[f64]| row.iter().zip(with).map(|(a, b)| a * b).sum::<f64>();
    (dot(&m) > 1e-12 * m[0] * m[2] * m[4]).then(|| dot(&y) / dot(&m))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::reference;

    #[test]
    fn the_fit_equals_that_of_r() {
        // i <- 0:199; x <- (i * 7) %% 23; y <- (i * i) %% 17 + x; loess(y ~ x, span = 0.4, surface = "direct")
        let points = (0..200).map(|i| (f64::from(i * 7 % 23), f64::from(i * i % 17 + i * 7 % 23)));
        let fitted = fit(points, 0.4);
        for (x, expected) in [(0, 6.9140236647), (9, 17.3128937238), (22, 31.6995911116)] {
            assert!((fitted[x].1 - expected).abs() < 1e-8, "{x}: {}", fitted[x].1);
        }
    }

    #[test]
    fn a_window_without_width_gives_the_mean() {
        let points = (0..100).map(|i| (f64::from(i / 90 * i), f64::from(i % 2)));
        assert_eq!(fit(points, 0.1)[0], (0.0, 0.5));
    }

    /// The paper's two steps on a table of counts: each row's mean, spread and normalised difference.
    fn two_steps(table: &reference::Table) -> [Vec<f64>; 3] {
        let pairs = table.numbers("control").into_iter().zip(table.numbers("treatment"));
        let (a, m): (Vec<f64>, Vec<f64>) = pairs.map(|(x1, x2)| ((x1 + x2) / 2.0, x2 - x1)).unzip();
        let smooth = |y: Vec<f64>, span| -> Vec<f64> {
            let fitted = fit(a.iter().copied().zip(y), span);
            a.iter().map(|&a| interpolate(&fitted, a).unwrap()).collect()
        };
        let mean = smooth(m.clone(), 0.6);
        let centred = || m.iter().zip(&mean).map(|(m, mean)| m - mean);
        let spread = smooth(centred().map(f64::abs).collect(), 0.1);
        let normalised = centred().zip(&spread).map(|(d, spread)| d / spread).collect();
        [mean, spread, normalised]
    }

    #[test]
    #[ignore = "needs the reference data"]
    fn two_steps_equal_the_direct_surface_of_r_and_stay_finite_on_sparse_counts() {
        let dense = reference::Table::read("loess.dense");
        for (name, found) in ["mean", "mad", "norm"].into_iter().zip(two_steps(&dense)) {
            let expected = dense.numbers(&format!("{name}_direct_deg2"));
            let worst = found.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            println!("{name}: the largest difference is {worst:e}");
            assert!(worst < 1e-6);
        }
        assert!(two_steps(&reference::Table::read("loess.sparse")).concat().iter().all(|v| v.is_finite()));
    }
}
