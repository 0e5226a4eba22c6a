//! A few weighted points that stand for many in any smooth sum.

use std::collections::BTreeMap;

/// A place in `D` dimensions, and its weight.
pub type Weighted<const D: usize> = ([f64; D], f64);

/// A spread this small beside a coordinate's size is rounding error.
const NEGLIGIBLE_VARIANCE: f64 = 1e-14;

/// Replaces the points of each cell by at most `2 D` with the same total weight, mean and covariance.
///
/// `points` gives each one's cell first. Σ weight · f(point) then keeps its value for any quadratic f, and its
/// error is otherwise of third order in the cells' width. No weight is negative, so a concave sum stays
/// concave. These are the sigma points of the unscented transform. O(n log cells).
pub fn condense<const D: usize>(
    points: impl IntoIterator<Item = ([i32; D], Weighted<D>)>,
) -> Vec<Weighted<D>> {
    let mut cells: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cell, point) in points.into_iter().filter(|(_, (_, weight))| *weight > 0.0) {
        cells.entry(cell).or_default().push(point);
    }
    let shorter =
        |cell: Vec<_>| Some(sigma_points(&cell)).filter(|few| few.len() < cell.len()).unwrap_or(cell);
    cells.into_values().flat_map(shorter).collect()
}

fn sigma_points<const D: usize>(points: &[Weighted<D>]) -> Vec<Weighted<D>> {
    let total: f64 = points.iter().map(|(_, weight)| weight).sum();
    let average = |f: &dyn Fn(&[f64; D]) -> f64| points.iter().map(|(x, w)| w * f(x)).sum::<f64>() / total;
    let mean: [f64; D] = std::array::from_fn(|i| average(&|x| x[i]));
    // The columns of the covariance's Cholesky factor, without those along which nothing varies.
    let mut axes: Vec<[f64; D]> = Vec::new();
    for j in 0..D {
        let left: [f64; D] = std::array::from_fn(|i| {
            let covariance = average(&|x| (x[i] - mean[i]) * (x[j] - mean[j]));
            covariance - axes.iter().map(|axis| axis[i] * axis[j]).sum::<f64>()
        });
        if left[j] > NEGLIGIBLE_VARIANCE * average(&|x| x[j] * x[j]) {
            axes.push(left.map(|covariance| covariance / left[j].sqrt()));
        }
    }
    if axes.is_empty() {
        return vec![(mean, total)];
    }
    let rank = axes.len() as f64;
    let along = |axis: [f64; D], sign: f64| {
        (std::array::from_fn(|i| mean[i] + sign * rank.sqrt() * axis[i]), total / (2.0 * rank))
    };
    axes.into_iter().flat_map(|axis| [along(axis, -1.0), along(axis, 1.0)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_smooth_sum_survives_a_hundredfold_cut() {
        let point = |i: i32| ([(f64::from(i) * 0.37).sin(), (f64::from(i) * 0.011).cos()], f64::from(i % 3));
        let points: Vec<_> = (0..60_000).map(point).collect();
        let few = condense(points.iter().map(|&point| (point.0.map(|x| (x * 5.0).floor() as i32), point)));
        let sum = |points: &[Weighted<2>]| points.iter().map(|([x, y], w)| w * (x - y).exp()).sum::<f64>();
        assert!(
            few.len() <= 410 && (sum(&few) / sum(&points) - 1.0).abs() < 1e-4,
            "{} {}",
            few.len(),
            sum(&few) / sum(&points)
        );
    }
}
