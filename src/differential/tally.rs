//! Testing the reads in runs of bins against a normalisation, with the variation between replicates.

use std::ops::Range;

use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::counts::Counts;
use super::expectation::{Expectation, counting_spread};
use super::{Call, Change, Normalization, Options, Scaling};
use crate::error::Result;
use crate::genome::Bin;
use crate::stats::tail::LogProb;
use crate::stats::variance_trend::VarianceTrend;

/// The weight of the trend in a run's own variance, in degrees of freedom.
const PRIOR_FREEDOM: f64 = 10.0;
/// At this many degrees of freedom, t is as good as normal.
const MOST_FREEDOM: f64 = 1e4;

/// The reads in one run of bins.
pub struct Tally {
    /// Of the treatments, and of the controls.
    reads: [f64; 2],
    expected: [f64; 2],
    /// Pearson's χ² of the replicates about their conditions.
    disagreement: f64,
    /// The variance that the normalisation expects of its bins, in units of the counting noise.
    bin_noise: f64,
}

impl Tally {
    pub fn total(&self) -> f64 {
        self.reads[0] + self.reads[1]
    }

    /// The signed root of the binomial deviance. Half a read's correction keeps it near the exact test.
    fn signed_root(&self) -> f64 {
        let excess = self.reads[0] - self.expected[0];
        let excess = (excess.abs() - 0.5).max(0.0).copysign(excess);
        if excess == 0.0 {
            return 0.0;
        }
        let term = |expected: f64, excess: f64| (expected + excess) * (excess / expected).ln_1p();
        let deviance = 2.0 * (term(self.expected[0], excess) + term(self.expected[1], -excess));
        deviance.max(0.0).sqrt().copysign(excess)
    }
}

/// The variance of a run's difference, in units of the counting noise.
#[derive(Clone, Copy)]
pub struct Noise {
    /// What is usual at its count.
    pub trend: f64,
    /// Its own, which is larger if its replicates disagree.
    pub own: f64,
}

pub struct Tester<'a> {
    pub counts: &'a Counts,
    pub scaling: &'a Scaling,
    pub expectation: &'a Expectation,
    pub options: &'a Options,
}

impl Tester<'_> {
    pub fn tally(&self, bins: Range<Bin>) -> Tally {
        let counts = self.counts;
        let observed = counts.sums(bins.clone());
        let mut expected = vec![0.0; observed.len()];
        let (mut fitted_squares, mut counting_squares) = (0.0, f64::MIN_POSITIVE);
        for bin in bins {
            let level = &self.expectation.levels[counts.level(bin)];
            expected.iter_mut().zip(&level.reads).for_each(|(sum, reads)| *sum += reads);
            fitted_squares += level.spread.powi(2);
            counting_squares += counting_spread(counts.pool(&level.reads)[0], counts.total(bin)).powi(2);
        }
        let bin_noise = fitted_squares / counting_squares;
        let mut tally = Tally {
            reads: counts.pool(&observed),
            expected: counts.pool(&expected),
            disagreement: 0.0,
            bin_noise,
        };
        for (sample, (observed, expected)) in observed.iter().zip(expected).enumerate() {
            let condition = usize::from(sample >= counts.treatments);
            let fitted = expected * tally.reads[condition] / tally.expected[condition];
            if fitted > 0.0 {
                tally.disagreement += (observed - fitted).powi(2) / fitted;
            }
        }
        tally
    }

    /// The sizes of a change that is not yet tested.
    pub fn change(&self, tally: &Tally) -> Change {
        // One read more, shared as expected, keeps a fold finite and pulls it toward no change.
        let fold = |expected: [f64; 2]| {
            let [treated, control] =
                [0, 1].map(|i| tally.reads[i] * (expected[0] + expected[1]) / expected[i] + 1.0);
            if tally.total() > 0.0 { (treated / control).log2() } else { 0.0 }
        };
        Change {
            reads: tally.reads.map(|reads| reads as u64),
            log2_fold: fold(self.counts.pool(&self.scaling.shares())),
            normalized_log2_fold: fold(tally.expected),
            statistic: 0.0,
            fdr: 1.0,
            call: Call::None,
        }
    }

    /// The noise that the replicates show in each tally; that of counting alone if there are none.
    ///
    /// A tally's own variance is shrunk toward the trend, unless it is an outlier: then one odd replicate
    /// brings as much noise as difference. It never falls below the trend, which a few replicates cannot show.
    pub fn replicate_noise(&self, tallies: &[Tally]) -> Result<Vec<Noise>> {
        if self.counts.replication() == 0 {
            return Ok(vec![Noise { trend: 1.0, own: 1.0 }; tallies.len()]);
        }
        let freedom = self.counts.replication() as f64;
        let points: Vec<_> =
            tallies.iter().map(|tally| (tally.total(), tally.disagreement / freedom)).collect();
        let fitted = VarianceTrend::fit(&points, self.counts.replication())?;
        let noise = |&(total, variance): &(f64, f64)| {
            let trend = fitted.at(total);
            let shrunk = (PRIOR_FREEDOM * trend + freedom * variance) / (PRIOR_FREEDOM + freedom);
            Noise {
                trend,
                own: if fitted.is_outlier(total, variance) { variance } else { shrunk.max(trend) },
            }
        };
        Ok(points.iter().map(noise).collect())
    }

    /// The statistic and two-sided p-value of a quasi-binomial test of each tally, all of which have reads.
    pub fn test(&self, tallies: &[Tally]) -> Result<(Vec<f64>, Vec<LogProb>)> {
        let roots: Vec<f64> = tallies.iter().map(Tally::signed_root).collect();
        let variances: Vec<f64> =
            if self.counts.replication() == 0 && self.scaling.normalization == Normalization::Loess {
                let totals: Vec<f64> = tallies.iter().map(Tally::total).collect();
                let trend = variances_if_mostly_unchanged(&totals, &roots)?;
                tallies.iter().zip(trend).map(|(tally, trend)| trend.max(tally.bin_noise)).collect()
            } else {
                self.replicate_noise(tallies)?.iter().map(|noise| noise.own).collect()
            };
        let test = |(root, variance): (&f64, &f64)| {
            // Only the variance beyond counting is estimated, so only it costs freedom (Satterthwaite).
            let freedom =
                (PRIOR_FREEDOM + self.counts.replication() as f64) / (1.0 - variance.recip()).powi(2);
            let statistic = root / variance.sqrt();
            let tail =
                StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).map_or(0.5, |t| t.sf(statistic.abs()));
            (statistic, LogProb::of((2.0 * tail).max(f64::MIN_POSITIVE)))
        };
        Ok(roots.par_iter().zip(&variances).map(test).unzip())
    }
}

/// The variance of each of `scores`, from their own trend against their `sizes`.
pub fn variances_if_mostly_unchanged(sizes: &[f64], scores: &[f64]) -> Result<Vec<f64>> {
    let points: Vec<_> = sizes.iter().zip(scores).map(|(&size, score)| (size, score * score)).collect();
    let trend = VarianceTrend::fit(&points, 1)?;
    Ok(sizes.iter().map(|&size| trend.at(size)).collect())
}
