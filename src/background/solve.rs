//! From products to weights.

use rayon::prelude::*;

use super::Response;
use crate::error::Result;
use crate::genome::{Position, Strand};
use crate::pack::{Column, Gram, Parity};
use crate::stats::least_squares::Solver;

/// The paper's penalty. Real panels are well conditioned, so it does little.
const RIDGE: f64 = 1e-5;

/// Independent libraries cannot predict an IP's counting noise, which shows shared reads even in deep libraries.
/// Controls that leave less than this share of it hold the IP's reads: the first at any depth, and the second
/// where removing duplicates has not lowered it.
const SHARED_NOISE: [f64; 2] = [0.6, 0.85];
/// With fewer reads, or fewer cells, the noise is not known that well.
const ENOUGH_READS: f64 = 1000.0;
const ENOUGH_CELLS: f64 = 5000.0;
/// A part of the IP, such as one of its lanes, gets a weight near 1.
const PART_WEIGHT: f64 = 0.7;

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
    /// `sharing` lists controls known to hold the IP's reads. `gram` is of all controls, the IP and the intercept.
    pub(super) fn solve(
        controls: &[Column],
        response: &Response,
        sharing: &[usize],
        gram: &Gram,
    ) -> Result<Self> {
        let ip = response.column.info();
        let is_copy = |control: usize| ip.total() > 0 && controls[control].info().digest == ip.digest;
        let (mut same_as_ip, mut used): (Vec<_>, Vec<_>) =
            response.allowed(controls).partition(|&control| sharing.contains(&control) || is_copy(control));
        let least = least_residual(gram, response.column.grid().bin_size());
        loop {
            let (fit, residual) = Self::on(controls, used, gram)?;
            let own_noise = |&control: &usize| fit.contribution(control) * fit.mean_weight(control);
            let suspect = fit.used.iter().copied().max_by(|a, b| own_noise(a).total_cmp(&own_noise(b)));
            let Some(suspect) = suspect.filter(|_| least.is_some_and(|least| residual < least)) else {
                same_as_ip.sort_unstable();
                return Ok(Self { same_as_ip, ..fit });
            };
            let parts: Vec<usize>;
            (parts, used) = fit
                .used
                .iter()
                .partition(|&&control| control == suspect || fit.mean_weight(control) > PART_WEIGHT);
            same_as_ip.extend(parts);
        }
    }

    /// The fit on the `used` controls, and its sum of squared residuals, out of sample.
    fn on(controls: &[Column], used: Vec<usize>, gram: &Gram) -> Result<(Self, f64)> {
        let (ip, ones) = (controls.len(), controls.len() + 1);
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
        let fit = Self {
            controls: controls.to_vec(),
            means: (0..ip).map(|control| gram.total(control, ones) as f64 / cells).collect(),
            explained: share(spread),
            explained_beyond_noise: share(spread - reads),
            weights,
            used,
            same_as_ip: Vec::new(),
        };
        Ok((fit, residual))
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

/// The smallest sum of squared residuals that controls without the IP's reads could leave, if that can be told.
fn least_residual(gram: &Gram, bin_size: Position) -> Option<f64> {
    let (own, ones) = (gram.size() - 2, gram.size() - 1);
    let [reads, squares, cells] =
        [(own, ones), (own, own), (ones, ones)].map(|(a, b)| gram.total(a, b) as f64);
    // One read for each position makes counts binomial, with less noise than Poisson's: by this much if a bin's
    // bases are alike, and by more if they are not.
    let spared = squares / f64::from(bin_size);
    let sharp = if cells < ENOUGH_CELLS { 0.0 } else { SHARED_NOISE[1] * (reads - 3.0 * spared) };
    (reads - spared >= ENOUGH_READS).then(|| sharp.max(SHARED_NOISE[0] * (reads - spared)))
}
