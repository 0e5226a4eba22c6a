//! Least squares in stages, each with one predictor more than the last.

use super::least_squares::Solver;
use super::moments::Moments;
use crate::error::Result;

/// A predictor is redundant if earlier ones leave less than this share of its variance.
const REDUNDANT: f64 = 1e-10;

/// What one predictor adds to those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stage {
    /// The percentage of the response's variance that it explains and they do not.
    pub pov: f64,
    /// Its coefficient in the last stage's model.
    pub coefficient: f64,
    /// Whether it is constant, or a linear function of them. Its POV and coefficient are then 0.
    pub redundant: bool,
}

/// Ordinary least squares with an intercept, on the first predictor, the first two, and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct Regression {
    /// The intercept of the last stage's model.
    pub intercept: f64,
    /// One for each predictor, in order.
    pub stages: Vec<Stage>,
}

impl Regression {
    /// Fits one of the variables of `moments` to others, in O(p⁴) for p predictors.
    pub(crate) fn fit(moments: &Moments, predictors: &[usize], response: usize) -> Result<Self> {
        let mut stages = vec![Stage { redundant: true, ..Stage::default() }; predictors.len()];
        let (mut used, mut explained) = (Vec::new(), 0.0);
        for (stage, &predictor) in predictors.iter().enumerate() {
            if !moments.varies(predictor) || project(moments, &used, predictor)?.1 > 1.0 - REDUNDANT {
                continue;
            }
            used.push(predictor);
            let (coefficients, share) = project(moments, &used, response)?;
            stages[stage] = Stage { pov: 100.0 * (share - explained).max(0.0), ..Stage::default() };
            let entered = stages.iter_mut().filter(|stage| !stage.redundant);
            entered.zip(coefficients).for_each(|(stage, coefficient)| stage.coefficient = coefficient);
            explained = share;
        }
        let mut regression = Self { intercept: 0.0, stages };
        let means = predictors.iter().map(|&predictor| moments.mean(predictor));
        regression.intercept = moments.mean(response) - regression.predict(0.0, means);
        Ok(regression)
    }

    /// The percentage of the response's variance that all predictors explain.
    pub fn pov(&self) -> f64 {
        self.stages.iter().map(|stage| stage.pov).sum()
    }

    /// The sum of the predictions for some number of `rows`, given each predictor's sum over them.
    pub fn predict(&self, rows: f64, sums: impl IntoIterator<Item = f64>) -> f64 {
        let terms = self.stages.iter().zip(sums).map(|(stage, sum)| stage.coefficient * sum);
        self.intercept * rows + terms.sum::<f64>()
    }
}

/// The coefficients of `predictors` for `target`, and the share of its variance that they explain.
fn project(moments: &Moments, predictors: &[usize], target: usize) -> Result<(Vec<f64>, f64)> {
    if predictors.is_empty() || !moments.varies(target) {
        return Ok((vec![0.0; predictors.len()], 0.0));
    }
    let solver = Solver::new(predictors.len(), 0.0, |a, b| moments.product(predictors[a], predictors[b]))?;
    let products: Vec<f64> = predictors.iter().map(|&predictor| moments.product(predictor, target)).collect();
    let coefficients = solver.solve(&products);
    let explained: f64 = coefficients.iter().zip(products).map(|(a, b)| a * b).sum();
    Ok((coefficients, explained / moments.product(target, target)))
}
