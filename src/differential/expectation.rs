//! What a normalisation expects of an unchanged bin, given its total.

use std::f64::consts::FRAC_2_PI;

use super::Scaling;
use super::counts::Counts;
use crate::genome::Bin;

/// One bin at each step of the normalisation.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// The mean of the two conditions' reads: the paper's A.
    pub mean: f64,
    /// Treatment less control, scaled for depth: the paper's M.
    pub raw: f64,
    /// The raw difference less its trend: the paper's D.
    pub centred: f64,
    /// The usual size of a centred difference at this mean.
    pub spread: f64,
    /// The centred difference over the spread: the paper's d.
    pub normalised: f64,
}

/// The expectation at one total.
pub struct Level {
    /// Each sample's expected reads.
    pub reads: Vec<f64>,
    /// The mean absolute departure of the treatments' reads from their expectation.
    pub spread: f64,
}

pub struct Expectation {
    /// One for each of the counts' totals.
    pub levels: Vec<Level>,
    /// The treatments' share of all reads.
    depth_share: f64,
}

/// The mean absolute departure that counting alone gives to `treated` expected reads of `total`.
pub fn counting_spread(treated: f64, total: f64) -> f64 {
    (FRAC_2_PI * treated * (1.0 - treated / total.max(1.0))).sqrt()
}

impl Expectation {
    pub fn new(counts: &Counts, level: impl Fn(f64) -> Level) -> Self {
        let [treated, control] = counts.pool(&counts.sums(0..counts.grid.bins()));
        Self {
            levels: counts.totals.iter().copied().map(level).collect(),
            depth_share: treated / (treated + control),
        }
    }

    /// The same shares at every total, and no noise but that of counting.
    pub fn proportional(counts: &Counts, scaling: &Scaling) -> Self {
        let shares = scaling.shares();
        Self::new(counts, |total| Level {
            reads: shares.iter().map(|share| share * total).collect(),
            spread: counting_spread(counts.pool(&shares)[0] * total, total),
        })
    }

    pub fn difference(&self, counts: &Counts, bin: Bin) -> Difference {
        let (Level { reads, spread }, total) = (&self.levels[counts.level(bin)], counts.total(bin));
        // With both conditions scaled to their mean depth, moving one read across moves M by this much.
        let per_read = 0.5 / (self.depth_share * (1.0 - self.depth_share));
        let excess = counts.treated(bin) - counts.pool(reads)[0];
        Difference {
            mean: total / 2.0,
            raw: per_read * (counts.treated(bin) - self.depth_share * total),
            centred: per_read * excess,
            spread: per_read * spread,
            normalised: if *spread > 0.0 { excess / spread } else { 0.0 },
        }
    }
}
