//! How unusual the sum of a sample is, among draws without replacement.

use super::condense::condense;
use super::glm::{self, Family, Parameters, Rows};
use super::tail::{self, LogProb};
use crate::error::Result;

/// Cells for each standard deviation, when the population is condensed.
const CELLS: f64 = 16.0;
/// Nearer the mean than this, in standard deviations, the correction is 0/0 and matters little.
const CENTRE: f64 = 0.05;

/// Values to draw from.
#[derive(Clone, Debug)]
pub struct Population {
    /// Each row is an intercept and a standardised value, with its count and no response.
    rows: Vec<([f64; 2], f64, f64)>,
    size: f64,
    mean: f64,
    spread: f64,
}

impl Population {
    /// Prepares `values`, after which a test takes a time that does not grow with their number.
    pub fn new(values: &[f64]) -> Self {
        let size = values.len() as f64;
        let mean = values.iter().sum::<f64>() / size;
        let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / size;
        let spread = variance.sqrt().max(f64::MIN_POSITIVE);
        let standard = values.iter().map(|value| (value - mean) / spread);
        let points = condense(standard.map(|z| ([(z * CELLS).floor() as i32], ([z], 1.0))));
        Self {
            rows: points.into_iter().map(|([z], count)| ([1.0, z], count, 0.0)).collect(),
            size,
            mean,
            spread,
        }
    }

    /// The two-sided p-value of `sum` over `draws` values, which are neither none nor all of them.
    ///
    /// This is Skovgaard's (1987) double saddlepoint: draw each value independently, and condition on the
    /// number drawn, which corrects for the finite population. Its saddlepoint is the logistic regression of
    /// being drawn on the value.
    pub fn test(&self, draws: usize, sum: f64) -> Result<LogProb> {
        let draws = draws as f64;
        let mut rows = self.rows.clone();
        rows.push(([1.0, (sum / draws - self.mean) / self.spread], 0.0, draws));
        let null = Parameters::flat((draws / (self.size - draws)).ln(), 2);
        let fit = glm::fit(&Rows::new(&rows), &Family::Binary, &[0.0; 2], &null)?;
        // No sample is less likely than one of all the possible ones.
        let rarest = -statrs::function::factorial::ln_binomial(self.size as u64, draws as u64);
        let root = (2.0 * fit.gain).sqrt();
        let null_information = draws * (1.0 - draws / self.size);
        let wald = fit.parameters.coefficients[1].abs()
            * (fit.information.ln_determinant().exp() / null_information).sqrt();
        // When the sample is the very top or bottom of the population, the slope runs off and `wald` is void.
        let corrected = root + (wald / root).ln() / root;
        let z = if root > CENTRE && corrected > root / 2.0 { corrected } else { root };
        Ok(LogProb(tail::normal_two_sided(z).0.max(rarest)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_tails_of_a_skewed_population_match_a_count_of_all_samples() {
        let values: Vec<f64> = (0..24).map(|i| -((f64::from(i) + 0.5) / 24.0).ln()).collect();
        let sum = |mask: u32| (0..24).filter(|i| mask >> i & 1 == 1).map(|i| values[i]).sum::<f64>();
        let mut sums: Vec<f64> = (0..1u32 << 24).filter(|mask| mask.count_ones() == 7).map(sum).collect();
        sums.sort_unstable_by(f64::total_cmp);
        for quantile in [0.001, 0.025, 0.975, 0.999f64] {
            let p = Population::new(&values).test(7, sums[(quantile * sums.len() as f64) as usize]).unwrap();
            let ratio = p.probability() / (2.0 * quantile.min(1.0 - quantile));
            assert!((0.8..1.25).contains(&ratio), "{quantile}: {ratio}");
        }
    }
}
