//! What the IP says about expression that its biases do not.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::variables::Variables;
use crate::error::Result;
use crate::genome::Region;
use crate::stats::moments::Moments;
use crate::stats::staged::Regression;

const FOLDS: usize = 10;
/// The 97.5% point of Student's t, with one degree of freedom fewer than there are folds.
const T_QUANTILE: f64 = 2.262_157;
/// A correlation needs three windows in each fold.
pub const MIN_WINDOWS: usize = 3 * FOLDS;

/// A mean over the folds, and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    fn of(folds: impl Iterator<Item = f64>) -> Self {
        let moments = Moments::of(&mut [folds.collect()]);
        // The folds share their training data, for which the second term allows (Nadeau and Bengio, 2003).
        let (folds, variance) = (FOLDS as f64, moments.product(0, 0) / (FOLDS - 1) as f64);
        let margin = T_QUANTILE * (variance / folds + variance / (folds - 1.0)).sqrt();
        Self { value: moments.mean(0), low: moments.mean(0) - margin, high: moments.mean(0) + margin }
    }
}

/// Pearson correlations of expression with its linear prediction, in ten-fold cross-validation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expression {
    /// From the IP alone.
    pub ip: Estimate,
    /// From the predictors alone.
    pub predictors: Estimate,
    /// From both.
    pub both: Estimate,
    /// `both` less `predictors`, fold by fold: what the IP really adds.
    pub gain: Estimate,
}

impl Expression {
    /// The four estimates, each with its field's name.
    pub fn named(&self) -> [(&'static str, Estimate); 4] {
        [("ip", self.ip), ("predictors", self.predictors), ("both", self.both), ("gain", self.gain)]
    }
}

pub fn validate(variables: &Variables, windows: &[(Region, f64)]) -> Result<Expression> {
    // Sorting first makes the folds independent of the windows' order.
    let mut windows = windows.to_vec();
    windows.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    windows.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let sums = variables.sums(&windows.iter().map(|(region, _)| *region).collect::<Vec<_>>())?;

    let (ip, width, value) = (variables.ip(), variables.ip() + 1, variables.ip() + 2);
    let mut folds = vec![vec![Vec::new(); value + 1]; FOLDS];
    for (index, (sums, (_, expression))) in sums.into_iter().zip(windows).enumerate() {
        let row = sums.values.into_iter().chain([sums.bins, expression]);
        folds[index % FOLDS].iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
    }
    // This centres each fold, which its correlation does not notice.
    let moments: Vec<Moments> = folds.iter_mut().map(|fold| Moments::of(fold)).collect();

    let correlations = |inputs: &[usize]| -> Result<Vec<f64>> {
        let correlation = |(held_out, fold): (usize, &Vec<Vec<f64>>)| {
            let mut training = Moments::empty(value + 1);
            (0..FOLDS).filter(|&fold| fold != held_out).for_each(|fold| training.merge(&moments[fold]));
            let model = Regression::fit(&training, inputs, value)?;
            let predict = |row| model.predict(1.0, inputs.iter().map(|&input| fold[input][row]));
            let predicted = (0..fold[value].len()).map(predict).collect();
            Ok(Moments::of(&mut [predicted, fold[value].clone()]).correlation(0, 1))
        };
        folds.iter().enumerate().map(correlation).collect()
    };
    // Where windows differ in width, the IP must not be credited with knowing that.
    let predictors: Vec<usize> = (0..ip).chain([width]).collect();
    let (without, with) = (correlations(&predictors)?, correlations(&[&predictors[..], &[ip]].concat())?);
    Ok(Expression {
        ip: Estimate::of(correlations(&[ip])?.into_iter()),
        gain: Estimate::of(with.iter().zip(&without).map(|(with, without)| with - without)),
        predictors: Estimate::of(without.into_iter()),
        both: Estimate::of(with.into_iter()),
    })
}
