//! Least squares from the normal equations.

use faer::{Col, Mat, Side};

use crate::error::{Error, Result};

/// A factorisation of XᵀX + λI, which solves for any number of responses.
///
/// It is the eigendecomposition of the matrix scaled to a unit diagonal, O(n³). Directions that rounding
/// cannot tell from zero are left out, so duplicate predictors share their weight and empty ones get none.
pub struct Solver {
    scales: Vec<f64>,
    vectors: Mat<f64>,
    inverse_values: Vec<f64>,
}

impl Solver {
    /// Factorises the `size` × `size` matrix whose entries `gram` gives, with `ridge` added to its diagonal.
    pub fn new(size: usize, ridge: f64, gram: impl Fn(usize, usize) -> f64) -> Result<Self> {
        let entry = |i, j| gram(i, j) + if i == j { ridge } else { 0.0 };
        let scales: Vec<f64> =
            (0..size).map(|i| entry(i, i)).map(|d| if d > 0.0 { d.sqrt().recip() } else { 0.0 }).collect();
        let eigen = Mat::from_fn(size, size, |i, j| entry(i, j) * scales[i] * scales[j])
            .self_adjoint_eigen(Side::Lower)
            .map_err(|_| Error::request("a least-squares fit met numbers that are not finite"))?;
        let values = eigen.S().column_vector();
        let floor = values.iter().fold(0.0, |a: f64, &b| a.max(b)) * f64::EPSILON * 8.0 * size as f64;
        let inverse_values =
            values.iter().map(|&value| if value > floor { value.recip() } else { 0.0 }).collect();
        Ok(Self { scales, vectors: eigen.U().to_owned(), inverse_values })
    }

    /// The coefficients for a response, given its products Xᵀy.
    pub fn solve(&self, products: &[f64]) -> Vec<f64> {
        let size = self.scales.len();
        let rotated = self.vectors.transpose() * Col::from_fn(size, |i| products[i] * self.scales[i]);
        let solution = &self.vectors * Col::from_fn(size, |i| rotated[i] * self.inverse_values[i]);
        solution.iter().zip(&self.scales).map(|(value, scale)| value * scale).collect()
    }

    /// One entry on the diagonal of the inverse.
    pub fn inverse_diagonal(&self, index: usize) -> f64 {
        let parts =
            self.vectors.row(index).iter().zip(&self.inverse_values).map(|(v, inverse)| v * v * inverse);
        parts.sum::<f64>() * self.scales[index].powi(2)
    }

    /// The logarithm of the determinant, without the directions that were left out.
    pub fn ln_determinant(&self) -> f64 {
        let ln_product = |values: &[f64]| values.iter().filter(|&&v| v > 0.0).map(|v| v.ln()).sum::<f64>();
        -ln_product(&self.inverse_values) - 2.0 * ln_product(&self.scales)
    }
}

/// Least squares with no negative coefficient, for a handful of predictors: it tries all 2ⁿ supports.
pub fn solve_non_negative(gram: impl Fn(usize, usize) -> f64, products: &[f64]) -> Result<Vec<f64>> {
    let size = products.len();
    let mut best = (0.0, vec![0.0; size]);
    for support in 1..1usize << size {
        let used = |i: usize| support >> i & 1 == 1;
        let solver = Solver::new(size, 0.0, |i, j| if used(i) && used(j) { gram(i, j) } else { 0.0 })?;
        let coefficients = solver.solve(products);
        let explained: f64 = coefficients.iter().zip(products).map(|(a, b)| a * b).sum();
        if coefficients.iter().all(|&a| a >= 0.0) && explained > best.0 {
            best = (explained, coefficients);
        }
    }
    Ok(best.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(found: &[f64], expected: &[f64]) {
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?}");
    }

    #[test]
    fn duplicates_share_a_weight_and_an_empty_predictor_gets_none() {
        let gram = [[4e14, 4e14, 0.0], [4e14, 4e14, 0.0], [0.0; 3]];
        for ridge in [0.0, 1e-5] {
            let solver = Solver::new(3, ridge, |i, j| gram[i][j]).unwrap();
            assert_close(&solver.solve(&[12e14, 12e14, 0.0]), &[1.5, 1.5, 0.0]);
        }
    }

    #[test]
    fn a_coefficient_that_would_be_negative_is_zero() {
        let gram = [[2.0, 1.0], [1.0, 2.0]];
        assert_close(&Solver::new(2, 0.0, |i, j| gram[i][j]).unwrap().solve(&[3.0, 0.0]), &[2.0, -1.0]);
        assert_close(&solve_non_negative(|i, j| gram[i][j], &[3.0, 0.0]).unwrap(), &[1.5, 0.0]);
    }
}
