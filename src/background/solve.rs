//! From products to weights.

use rayon::prelude::*;

use super::Response;
use crate::error::Result;
use crate::genome::Strand;
use crate::pack::{Column, Gram, Parity};
use crate::stats::least_squares::Solver;

/// The paper's penalty. Real panels are well conditioned, so it does little.
const RIDGE: f64 = 1e-5;

/// A control that alone leaves less than this share of the IP's counting noise must share its reads,
const SHARED_NOISE: f64 = 0.6;
/// if there are enough reads to tell.
const ENOUGH_READS: f64 = 1000.0;

/// The weights of the controls for one IP.
#[derive(Clone, Debug)]
pub struct Fit {
    controls: Vec<Column>,
    /// By strand, and by the parity of the bins that they were fitted on. The intercept is last.
    weights: [[Vec<f64>; 2]; 2],
    used: Vec<usize>,
    same_as_ip: Vec<usize>,
    /// Each control's mean count in a fitted bin of one strand.
    means: Vec<f64>,
    explained: f64,
    explained_beyond_noise: f64,
}

impl Fit {
    /// `gram` is that of the controls, the IP and the intercept.
    pub(super) fn solve(controls: &[Column], response: &Response, gram: &Gram) -> Result<Self> {
        let (ip, ones) = (controls.len(), controls.len() + 1);
        let allowed = (0..ip).filter(|control| !response.withheld.contains(control));
        let (same_as_ip, used): (Vec<_>, Vec<_>) =
            allowed.partition(|&control| is_the_ip(&controls[control], control, &response.column, gram));
        let predictors = [&used[..], &[ones]].concat();

        let halves = Strand::BOTH.map(|strand| Parity::BOTH.map(|parity| (strand, parity)));
        let solve = |&(strand, parity): &(Strand, Parity)| {
            let entry = |a: usize, b: usize| gram.get(strand, parity, a, b) as f64;
            let solver = Solver::new(predictors.len(), RIDGE, |a, b| entry(predictors[a], predictors[b]))?;
            Ok(solver.solve(&predictors.iter().map(|&predictor| entry(predictor, ip)).collect::<Vec<_>>()))
        };
        let solutions: Vec<Vec<f64>> = halves.as_flattened().par_iter().map(solve).collect::<Result<_>>()?;

        let mut weights = [0, 1].map(|_| [0, 1].map(|_| vec![0.0; ip + 1]));
        let mut residual = gram.total(ip, ip) as f64;
        for (&(strand, parity), solution) in halves.as_flattened().iter().zip(&solutions) {
            let other_half =
                |a: usize, b: usize| gram.get(strand, Parity::BOTH[1 - parity as usize], a, b) as f64;
            for (&a, &weight) in predictors.iter().zip(solution) {
                weights[strand as usize][parity as usize][a.min(ip)] = weight;
                let fitted: f64 =
                    predictors.iter().zip(solution).map(|(&b, other)| other * other_half(a, b)).sum();
                residual += weight * (fitted - 2.0 * other_half(a, ip));
            }
        }
        let (reads, cells) = (gram.total(ip, ones) as f64, (gram.total(ones, ones) as f64).max(1.0));
        let spread = gram.total(ip, ip) as f64 - reads * reads / cells;
        let share = |of: f64| if of > 0.0 { ((spread - residual) / of).clamp(0.0, 1.0) } else { 0.0 };
        Ok(Self {
            controls: controls.to_vec(),
            means: (0..ip).map(|control| gram.total(control, ones) as f64 / cells).collect(),
            explained: share(spread),
            explained_beyond_noise: share(spread - reads),
            weights,
            used,
            same_as_ip,
        })
    }

    /// The controls that were given, used or not.
    pub fn controls(&self) -> &[Column] {
        &self.controls
    }

    /// The indices of the controls that entered the fit. The others have weight 0.
    pub fn used(&self) -> &[usize] {
        &self.used
    }

    /// The controls that were left out because they hold the IP's own reads.
    pub fn same_as_ip(&self) -> impl Iterator<Item = &Column> {
        self.same_as_ip.iter().map(|&control| &self.controls[control])
    }

    /// A weight for each control and then the intercept, as fitted on the bins of one parity.
    pub fn weights(&self, strand: Strand, fitted_on: Parity) -> &[f64] {
        &self.weights[strand as usize][fitted_on as usize]
    }

    /// A control's weight or, one past the last, the intercept, averaged over strands and halves.
    pub fn mean_weight(&self, control: usize) -> f64 {
        self.weights.as_flattened().iter().map(|weights| weights[control]).sum::<f64>() / 4.0
    }

    /// The reads that a control adds to the background of an average bin of one strand.
    pub fn contribution(&self, control: usize) -> f64 {
        self.mean_weight(control) * self.means[control]
    }

    /// The share of the IP's variance over fitted bins that the background explains, out of sample.
    pub fn explained(&self) -> f64 {
        self.explained
    }

    /// The same, as a share of the variance that is not counting noise.
    pub fn explained_beyond_noise(&self) -> f64 {
        self.explained_beyond_noise
    }
}

/// Whether a control is the IP, perhaps under other filters. No independent library predicts counting noise.
fn is_the_ip(control: &Column, index: usize, ip: &Column, gram: &Gram) -> bool {
    let (own, ones) = (gram.size() - 2, gram.size() - 1);
    let sum = |a, b| gram.total(a, b) as f64;
    let residual = sum(own, own) - sum(own, index).powi(2) / sum(index, index).max(1.0);
    // One read for each position makes counts binomial, with less noise than Poisson's.
    let noise = sum(own, ones) - sum(own, own) / f64::from(ip.grid().bin_size());
    (ip.info().total() > 0 && control.info().digest == ip.info().digest)
        || (noise >= ENOUGH_READS && residual < SHARED_NOISE * noise)
}
