//! Natural cubic regression splines (Wood 2017, Generalized Additive Models, section 5.3.1).

use faer::{Col, Mat, Side};

use super::least_squares::Solver;
use crate::error::{Error, Result};

const KNOTS: usize = 10;
/// The information in one binary observation before anything is fitted, taking its chance as ¼ or ¾.
const INFORMATION: f64 = 3.0 / 16.0;
/// The share of its freedom that a coefficient keeps under the balanced penalty.
const FREEDOM: f64 = 0.4;

/// A basis for the natural cubic splines on ten knots, less the constant.
///
/// Its first function is the straight line. The rest are turned and scaled so that the sum of their squared
/// coefficients is λ∫f″², for a λ that balances roughness against the data and is a good start for a search.
#[derive(Clone, Debug, Default)]
pub struct Basis {
    knots: Vec<f64>,
    /// For each function, its value and second derivative at each knot.
    functions: Vec<Vec<[f64; 2]>>,
}

impl Basis {
    /// Puts the knots at even quantiles of the distinct `values`. With under ten of those, each is a knot.
    pub fn new(values: &[f64]) -> Result<Self> {
        let knots = knots(values);
        let count = knots.len();
        if count < 2 {
            return Ok(Self::default());
        }
        let mut functions = vec![knots.iter().map(|knot| [knot - knots[count / 2], 0.0]).collect()];
        if count > 2 {
            let (bends, roughness) = curvature(&knots)?;
            let through = |heights: Col<f64>| {
                heights.iter().zip((&bends * &heights).iter()).map(|(&h, &b)| [h, b]).collect()
            };
            // Each of these is 1 at one knot and 0 at the others.
            let functions_of_knots =
                Mat::<f64>::identity(count, count).col_iter().map(|unit| through(unit.to_owned())).collect();
            let lambda =
                Self { knots: knots.clone(), functions: functions_of_knots }.balance(values, &roughness);
            let eigen = roughness
                .self_adjoint_eigen(Side::Lower)
                .map_err(|_| Error::request("a spline met numbers that are not finite"))?;
            // Eigenvalues ascend, and the first two are the zeros of the constant and the line.
            functions
                .extend((2..count).map(|j| through(eigen.U().col(j) / (lambda * eigen.S()[j].abs()).sqrt())));
        }
        Ok(Self { knots, functions })
    }

    /// The number of functions: nine, unless the values were too few.
    pub fn size(&self) -> usize {
        self.functions.len()
    }

    /// The value of each function at `x`, which should lie between the outer knots or close to them.
    pub fn at(&self, x: f64) -> impl Iterator<Item = f64> {
        let right =
            self.knots.partition_point(|&knot| knot < x).min(self.knots.len().saturating_sub(1)).max(1);
        self.functions.iter().map(move |function| {
            let gap = self.knots[right] - self.knots[right - 1];
            let share = (x - self.knots[right - 1]) / gap;
            let from = |[value, bend]: [f64; 2], near: f64| {
                near * (value + bend * (near * near - 1.0) * gap * gap / 6.0)
            };
            from(function[right - 1], 1.0 - share) + from(function[right], share)
        })
    }

    /// The λ at which the penalty's diagonal is on a par with the information's, among centred curves.
    ///
    /// UBRE often has two minima, so where a search starts decides its result. This is where mgcv's does.
    fn balance(&self, values: &[f64], roughness: &Mat<f64>) -> f64 {
        let count = self.size();
        let rows: Vec<f64> = values.iter().flat_map(|&x| self.at(x)).collect();
        let design = faer::MatRef::from_row_major_slice(&rows, values.len(), count);
        // A reflection turns the column sums onto the first axis, so its other columns are centred curves.
        let mut normal = Col::from_fn(count, |j| design.col(j).sum());
        normal[0] += normal.norm_l2().copysign(normal[0]);
        let scale = 2.0 / normal.squared_norm_l2();
        let centred =
            Mat::from_fn(count, count - 1, |i, j| f64::from(i == j + 1) - scale * normal[i] * normal[j + 1]);
        let diagonals = |curve: faer::ColRef<'_, f64>| {
            (INFORMATION * (design * curve).squared_norm_l2(), (roughness * curve).transpose() * curve)
        };
        let (information, penalty): (Vec<f64>, Vec<f64>) = centred.col_iter().map(diagonals).unzip();
        let par = information.iter().sum::<f64>() / penalty.iter().sum::<f64>();
        let freedom =
            |lambda: f64| information.iter().zip(&penalty).map(|(i, p)| i / (i + lambda * p)).sum::<f64>();
        let mut falling = (-20..20).rev().map(|power| par * 10f64.powi(power));
        falling.find(|&lambda| freedom(lambda) >= FREEDOM * (count - 1) as f64).unwrap_or(par)
    }
}

fn knots(values: &[f64]) -> Vec<f64> {
    let mut distinct = values.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup_by(|a, b| *a - *b < 1e-9);
    let count = distinct.len().min(KNOTS);
    let quantile = |knot: usize| {
        let rank = (knot * (distinct.len() - 1)) as f64 / (count - 1).max(1) as f64;
        let (below, above) = (distinct[rank as usize], distinct[rank.ceil() as usize]);
        below + rank.fract() * (above - below)
    };
    (0..count).map(quantile).collect()
}

/// The matrices that turn a spline's values f at the knots into its second derivatives there, and into ∫f″².
///
/// They are B⁻¹D and DᵀB⁻¹D, where Bf″ = Df says that the slope is continuous at the inner knots.
fn curvature(knots: &[f64]) -> Result<(Mat<f64>, Mat<f64>)> {
    let count = knots.len();
    let (gap, inner) = (|i: usize| knots[i + 1] - knots[i], |i: usize| (1..count - 1).contains(&i));
    let b = Solver::new(count, 0.0, |i, j| match i.abs_diff(j) {
        0 if inner(i) => (gap(i - 1) + gap(i)) / 3.0,
        1 if inner(i) && inner(j) => gap(i.min(j)) / 6.0,
        _ => 0.0,
    })?;
    let d = Mat::from_fn(count, count, |i, j| match i.abs_diff(j) {
        0 if inner(i) => -gap(i - 1).recip() - gap(i).recip(),
        1 if inner(i) => gap(i.min(j)).recip(),
        _ => 0.0,
    });
    let columns: Vec<_> = (0..count).map(|j| b.solve(d.col_as_slice(j))).collect();
    let bends = Mat::from_fn(count, count, |i, j| columns[j][i]);
    let roughness = d.transpose() * &bends;
    Ok((bends, roughness))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn roughness_by_finite_differences_is_in_proportion_to_the_squared_coefficients() {
        let basis = Basis::new(&(0..=100).map(|i| f64::from(i * i) / 1000.0).collect::<Vec<_>>()).unwrap();
        let roughness = |coefficients: [f64; 9]| {
            let f = |x: f64| basis.at(x).zip(coefficients).map(|(a, b)| a * b).sum::<f64>();
            let bend = |x: f64| (f(x - 1e-3) - 2.0 * f(x) + f(x + 1e-3)).powi(2);
            (1..10_000).map(|i| bend(f64::from(i) * 1e-3)).sum::<f64>()
        };
        let one = roughness([0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert!((roughness([5.0, 1.0, -2.0, 0.0, 0.5, 0.0, 0.0, 1.0, -1.0]) / one - 7.25).abs() < 0.01);
    }

    #[test]
    fn few_distinct_values_give_a_smaller_basis() {
        for (values, size) in [(&[3.0, 3.0][..], 0), (&[1.0, 2.0, 1.0], 1), (&[1.0, 2.0, 4.0], 2)] {
            let basis = Basis::new(values).unwrap();
            assert_eq!(basis.at(values[0]).filter(|value| value.is_finite()).count(), size);
        }
    }
}
