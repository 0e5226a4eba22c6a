//! How a variance grows with a count.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::least_squares::solve_non_negative;
use crate::error::{Error, Result};

/// The share of honest variances that lies below the cut for outliers.
const KEPT: f64 = 0.99;
const ROUNDS: usize = 20;

/// The line `base + slope · count`, for variances in units of the counting noise. It is at least 1.
///
/// The base is noise that grows as the counts' own does; the slope is noise in proportion to the signal.
#[derive(Clone, Copy, Debug)]
pub struct VarianceTrend {
    base: f64,
    slope: f64,
    outlier_ratio: f64,
}

impl VarianceTrend {
    /// Fits `(count, variance)` points, each variance having `freedom` degrees of freedom.
    ///
    /// It is a gamma regression that rises from counting noise alone and leaves out outliers on the way, so
    /// a minority of large variances does not move it.
    pub fn fit(points: &[(f64, f64)], freedom: usize) -> Result<Self> {
        let chi_squared = |freedom: usize| ChiSquared::new(freedom as f64).map_err(Error::request);
        let cut = chi_squared(freedom)?.inverse_cdf(KEPT);
        // The mean of the variances below the cut, over the mean of all.
        let shortfall = chi_squared(freedom + 2)?.cdf(cut) / KEPT;
        let mut trend = Self { base: 1.0, slope: 0.0, outlier_ratio: cut / freedom as f64 };
        for _ in 0..ROUNDS {
            let (mut moments, mut products) = ([0.0; 3], [0.0; 2]);
            for &(count, variance) in points.iter().filter(|point| !trend.is_outlier(point.0, point.1)) {
                let weights = [1.0, count, count * count].map(|power| power / trend.at(count).powi(2));
                moments = std::array::from_fn(|k| moments[k] + weights[k]);
                products = std::array::from_fn(|k| products[k] + weights[k] * variance / shortfall);
            }
            let line = solve_non_negative(|i, j| moments[i + j], &products)?;
            (trend.base, trend.slope) = (line[0], line[1]);
        }
        Ok(trend)
    }

    /// The variance that is usual at this count.
    pub fn at(&self, count: f64) -> f64 {
        (self.base + self.slope * count).max(1.0)
    }

    /// Whether a variance is too large to be a chance departure from the trend.
    pub fn is_outlier(&self, count: f64, variance: f64) -> bool {
        variance > self.outlier_ratio * self.at(count)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_line_is_recovered_despite_outliers() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let point = |i: u32| {
            let (count, z) = (f64::from(i % 997), random.sample::<f64, _>(StandardNormal));
            (count, (2.0 + 0.05 * count) * if i.is_multiple_of(10) { 50.0 } else { z * z })
        };
        let trend = VarianceTrend::fit(&(0..20_000).map(point).collect::<Vec<_>>(), 1).unwrap();
        assert!((trend.base - 2.0).abs() < 0.5 && (trend.slope - 0.05).abs() < 0.004, "{trend:?}");
    }
}
