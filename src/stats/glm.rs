//! Logistic and negative-binomial regression, with a ridge penalty, by Newton's method.

use faer::{Col, ColRef, Mat};
use statrs::function::gamma::{digamma, ln_gamma};

use super::condense::{Weighted, condense};
use super::least_squares::Solver;
use crate::error::Result;

/// A fit stops when a step would add less than this to the log-likelihood.
const TOLERANCE: f64 = 1e-7;
/// Penalised fits go further, because the choice of a penalty rests on small differences between them.
const PENALISED_TOLERANCE: f64 = 1e-11;
/// A step that promises less is taken on trust, since rounding could hide its gain.
const TRUSTED: f64 = 1e-6;
const MAX_STEPS: usize = 100;
const MAX_HALVINGS: i32 = 30;
/// The most that one step moves ln θ, whose likelihood is far from quadratic.
const MAX_SIZE_STEP: f64 = 2.0;
/// Past the upper limit, counts are Poisson and the gamma terms only add rounding error.
const SIZE_LIMITS: (f64, f64) = (1e-4, 1e5);
/// Cells for each unit of ln y, when responses are condensed.
const RESPONSE_CELLS: f64 = 8.0;

/// The distribution of a response, with its link.
#[derive(Clone, Debug)]
pub enum Family {
    /// Between 0 and 1, with a logit link.
    Binary,
    /// Negative binomial with a log link and variance μ + μ²/θ. It holds a digest of the responses.
    Count(Vec<Weighted<1>>),
}

impl Family {
    /// The negative binomial for these responses, which need not be whole numbers.
    pub fn count(responses: impl IntoIterator<Item = f64>) -> Self {
        let positive = responses.into_iter().filter(|&y| y > 0.0);
        Self::Count(condense(positive.map(|y| ([(y.ln() * RESPONSE_CELLS).floor() as i32], ([y], 1.0)))))
    }

    /// The mean response at a value of the linear predictor.
    pub fn mean(&self, predictor: f64) -> f64 {
        match self {
            Self::Binary => 1.0 / (1.0 + (-predictor).exp()),
            Self::Count(_) => predictor.exp(),
        }
    }
}

/// Observations, pooled: a row stands for any number of them that share their predictors.
///
/// The likelihood is linear in `counts` and `totals`, so a negative row takes observations away again.
#[derive(Clone, Debug)]
pub struct Rows {
    /// The predictors, with a column for each coefficient.
    pub design: Mat<f64>,
    /// How many observations each row stands for.
    pub counts: Vec<f64>,
    /// The sum of their responses.
    pub totals: Vec<f64>,
}

impl Rows {
    /// From each row's predictors, count and total.
    pub fn new<P: AsRef<[f64]>>(rows: &[(P, f64, f64)]) -> Self {
        let width = rows.first().map_or(0, |row| row.0.as_ref().len());
        Self {
            design: Mat::from_fn(rows.len(), width, |i, j| rows[i].0.as_ref()[j]),
            counts: rows.iter().map(|row| row.1).collect(),
            totals: rows.iter().map(|row| row.2).collect(),
        }
    }
}

/// What a fit estimates.
#[derive(Clone, Debug)]
pub struct Parameters {
    /// One for each column of the design.
    pub coefficients: Vec<f64>,
    /// The negative binomial's θ.
    pub size: f64,
}

impl Parameters {
    /// A start with the given intercept, which comes first among `width` coefficients.
    pub fn flat(intercept: f64, width: usize) -> Self {
        Self { coefficients: (0..width).map(|j| if j == 0 { intercept } else { 0.0 }).collect(), size: 1.0 }
    }
}

/// A fitted model.
pub struct Fit {
    /// The estimates.
    pub parameters: Parameters,
    /// The log-likelihood, without the penalty or the terms that hold no parameter.
    pub ln_likelihood: f64,
    /// The ridge on each coefficient.
    pub ridge: Vec<f64>,
    /// What that takes from the log-likelihood.
    pub penalty: f64,
    /// How far the penalised log-likelihood rose from the start.
    pub gain: f64,
    /// The penalised information, whose inverse is the coefficients' covariance.
    pub information: Solver,
}

/// Maximises the log-likelihood less ½ Σ `ridge` · coefficient², over the coefficients and θ.
///
/// Each step is O(rows · columns²). Coefficients that should be infinite stop where the likelihood is flat.
pub fn fit(rows: &Rows, family: &Family, ridge: &[f64], start: &Parameters) -> Result<Fit> {
    let width = ridge.len();
    let tolerance = if ridge.iter().any(|&r| r > 0.0) { PENALISED_TOLERANCE } else { TOLERANCE };
    let mut here = Trial::new(rows, family, ridge, start.clone());
    let first = here.objective();
    let (mut steps, mut weighted) = (0, Mat::zeros(rows.counts.len(), width));
    loop {
        for j in 0..width {
            let column = rows.design.col_as_slice(j).iter().zip(&here.weights);
            weighted.col_as_slice_mut(j).iter_mut().zip(column).for_each(|(out, (x, w))| *out = x * w);
        }
        let gram = rows.design.transpose() * &weighted;
        let information = Solver::new(width, 0.0, |i, j| gram[(i, j)] + if i == j { ridge[i] } else { 0.0 })?;
        let Parameters { coefficients, size } = &here.parameters;
        let pull = rows.design.transpose() * &here.residuals;
        let score: Vec<f64> = (0..width).map(|j| pull[j] - ridge[j] * coefficients[j]).collect();
        let step = information.solve(&score);
        // θ is orthogonal to the coefficients, so it takes a Newton step of its own.
        let [slope, curvature] = here.size_derivatives;
        let size_step = (slope / curvature.abs().max(f64::MIN_POSITIVE)).clamp(-MAX_SIZE_STEP, MAX_SIZE_STEP);
        let size_step = size_step.clamp((SIZE_LIMITS.0 / size).ln(), (SIZE_LIMITS.1 / size).ln());
        let promise = (step.iter().zip(&score).map(|(a, b)| a * b).sum::<f64>() + slope * size_step) / 2.0;
        let attempt = |halvings: i32| {
            let part = 0.5f64.powi(halvings);
            let coefficients = coefficients.iter().zip(&step).map(|(b, step)| b + part * step).collect();
            Trial::new(
                rows,
                family,
                ridge,
                Parameters { coefficients, size: size * (part * size_step).exp() },
            )
        };
        let floor = here.objective() - if promise < TRUSTED { TRUSTED } else { 0.0 };
        steps += 1;
        let tries = if promise > tolerance && steps < MAX_STEPS { MAX_HALVINGS } else { 0 };
        match (0..tries).map(attempt).find(|next| next.objective() > floor) {
            Some(next) => here = next,
            None => {
                let gain = (here.objective() - first).max(0.0);
                let Trial { parameters, ln_likelihood, penalty, .. } = here;
                return Ok(Fit {
                    parameters,
                    ln_likelihood,
                    ridge: ridge.to_vec(),
                    penalty,
                    gain,
                    information,
                });
            }
        }
    }
}

/// The log-likelihood of some parameters, as in a [`Fit`].
pub fn ln_likelihood(rows: &Rows, family: &Family, parameters: &Parameters) -> f64 {
    Trial::new(rows, family, &[], parameters.clone()).ln_likelihood
}

/// The likelihood and its derivatives at one value of the parameters.
struct Trial {
    parameters: Parameters,
    ln_likelihood: f64,
    penalty: f64,
    /// For each row, the first derivative in its linear predictor.
    residuals: Col<f64>,
    /// And minus the second.
    weights: Vec<f64>,
    /// The first two derivatives in ln θ.
    size_derivatives: [f64; 2],
}

impl Trial {
    /// A negative binomial is a logistic model of y successes in y + θ trials at log-odds η − ln θ, times a
    /// factor in θ alone, so one loop serves both families.
    fn new(rows: &Rows, family: &Family, ridge: &[f64], parameters: Parameters) -> Self {
        let (size, is_count) = (parameters.size, matches!(family, Family::Count(_)));
        let offset = if is_count { size.ln() } else { 0.0 };
        let mut residuals = &rows.design * ColRef::from_slice(&parameters.coefficients);
        let mut weights = vec![0.0; rows.counts.len()];
        let (mut ln_likelihood, mut slope, mut curvature) = (0.0, 0.0, 0.0);
        for (i, (&count, &total)) in rows.counts.iter().zip(&rows.totals).enumerate() {
            let log_odds = residuals[i] - offset;
            let small = (-log_odds.abs()).exp();
            let chance = if log_odds > 0.0 { 1.0 } else { small } / (1.0 + small);
            let softplus = log_odds.max(0.0) + small.ln_1p();
            let trials = if is_count { count * size + total } else { count };
            ln_likelihood += total * log_odds - trials * softplus;
            residuals[i] = total - trials * chance;
            weights[i] = trials * small / ((1.0 + small) * (1.0 + small));
            slope -= residuals[i] + count * size * softplus;
            curvature += count * size * (2.0 * chance - softplus) - weights[i];
        }
        let mut size_derivatives = [0.0; 2];
        if let Family::Count(responses) = family {
            let at_zero = gamma_terms(size);
            for &([y], count) in responses {
                let terms = gamma_terms(y + size);
                let [value, first, second] = [0, 1, 2].map(|k| count * (terms[k] - at_zero[k]));
                ln_likelihood += value;
                slope += size * first;
                curvature += size * (first + size * second);
            }
            size_derivatives = [slope, curvature];
        }
        let penalty = ridge.iter().zip(&parameters.coefficients).map(|(r, b)| r * b * b / 2.0).sum();
        Self { parameters, ln_likelihood, penalty, residuals, weights, size_derivatives }
    }

    fn objective(&self) -> f64 {
        self.ln_likelihood - self.penalty
    }
}

/// ln Γ(x) and its first two derivatives. The second is by recurrence and then its asymptotic series.
fn gamma_terms(x: f64) -> [f64; 3] {
    let r = (x + 4.0).recip();
    let trigamma = (0..4).map(|k| (x + f64::from(k)).powi(-2)).sum::<f64>() + r + r * r * (0.5 + r / 6.0);
    [ln_gamma(x), digamma(x), trigamma]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fitted(responses: &[f64], family: &Family) -> Fit {
        let rows: Vec<_> = responses.iter().zip(0..).map(|(&y, x)| ([1.0, f64::from(x)], 1.0, y)).collect();
        fit(&Rows::new(&rows), family, &[0.0; 2], &Parameters::flat(0.0, 2)).unwrap()
    }

    #[test]
    fn a_logistic_fit_equals_that_of_glm_in_r() {
        let fit = fitted(&[0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], &Family::Binary);
        assert!((fit.parameters.coefficients[1] - 0.443871).abs() < 1e-3);
        assert!((fit.information.inverse_diagonal(1).sqrt() - 0.298085).abs() < 1e-3);
    }

    #[test]
    fn a_count_fit_equals_that_of_optim_in_r() {
        let responses = [0.0, 3.0, 0.0, 1.0, 9.0, 0.0, 2.0, 25.0, 4.0, 11.0];
        let Parameters { coefficients, size } = fitted(&responses, &Family::count(responses)).parameters;
        assert!((coefficients[1] - 0.330675).abs() < 1e-3 && (size - 0.861034).abs() < 1e-3);
    }

    #[test]
    fn counts_with_no_spread_give_the_poisson_fit() {
        let Parameters { coefficients, size } = fitted(&[3.0; 9], &Family::count([3.0; 9])).parameters;
        assert!((coefficients[0] - 3f64.ln()).abs() < 1e-3 && size > 1e4);
    }
}
