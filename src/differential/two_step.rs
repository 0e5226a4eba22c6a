//! The two-step LOESS: first the trend of the difference against the mean, then the trend of its size.
//!
//! At a given total the difference is linear in the treatments' reads, and a local quadratic passes a line
//! through unchanged. So fitting those reads against the total is the paper's fit of M against A, at any
//! scaling for depth, and it keeps the ties that make an exact fit fast.

use std::ops::Range;

use super::counts::Counts;
use super::expectation::{Expectation, Level, counting_spread};
use crate::genome::Bin;
use crate::stats::loess::{self, Ties};
use crate::stats::median::median;

const MEAN_SPAN: f64 = 0.6;
const SPREAD_SPAN: f64 = 0.1;
/// The most times that the trend is fitted while the set of plainly changed stretches settles.
const ROUNDS: usize = 5;
/// A stretch is plainly changed when it is off the trend by this ratio, and by this many standard errors.
const PLAIN_RATIO: f64 = 1.3;
const PLAIN_ERRORS: f64 = 3.0;
/// Bounds that keep the fit sane where it rests on a few bins: on a share, and on the spread over counting's.
const LEAST_SHARE: f64 = 1e-4;
const LEAST_SPREAD: f64 = 0.7;

pub fn fit(counts: &Counts, enriched: &[Range<Bin>]) -> Expectation {
    let bins = unchanged_bins(counts, enriched);
    let share_of =
        |sample: &Vec<u32>| smooth(counts, &bins, MEAN_SPAN, |bin| f64::from(sample[bin]), |total| total);
    let shares: Vec<_> = counts.samples.iter().map(share_of).collect();
    let mut expectation = Expectation::new(counts, |total| {
        let shares: Vec<f64> = shares.iter().map(|curve| share_at(curve, total)).collect();
        let per_share = total / shares.iter().sum::<f64>();
        Level { reads: shares.iter().map(|share| share * per_share).collect(), spread: 0.0 }
    });

    let treated: Vec<f64> = expectation.levels.iter().map(|level| counts.pool(&level.reads)[0]).collect();
    let departure = |bin| (counts.treated(bin) - treated[counts.level(bin)]).abs();
    let spreads = smooth(counts, &bins, SPREAD_SPAN, departure, f64::sqrt);
    for ((level, &total), treated) in expectation.levels.iter_mut().zip(&counts.totals).zip(treated) {
        let fitted = loess::interpolate(&spreads, total).unwrap_or(0.0) * total.sqrt();
        level.spread = fitted.max(LEAST_SPREAD * counting_spread(treated, total));
    }
    expectation
}

/// The LOESS of `value` on the total over `bins`, in the `unit` in which it is level beyond those bins.
fn smooth(
    counts: &Counts,
    bins: &[Bin],
    span: f64,
    value: impl Fn(Bin) -> f64,
    unit: fn(f64) -> f64,
) -> Vec<(f64, f64)> {
    let mut ties: Vec<Ties> = counts.totals.iter().map(|&x| Ties { x, count: 0.0, sum: 0.0 }).collect();
    for &bin in bins {
        let ties = &mut ties[counts.level(bin)];
        (ties.count, ties.sum) = (ties.count + 1.0, ties.sum + value(bin));
    }
    loess::fit(ties, span).into_iter().map(|(total, fitted)| (total, fitted / unit(total))).collect()
}

fn share_at(curve: &[(f64, f64)], total: f64) -> f64 {
    loess::interpolate(curve, total).unwrap_or(0.5).clamp(LEAST_SHARE, 1.0 - LEAST_SHARE)
}

/// The bins with reads, less those of plainly changed stretches.
///
/// Gains crowd the highest totals, where a fit to all bins would bend to them, miss them, and call their
/// unchanged neighbours losses. The trend starts level, at the median stretch, and then follows the
/// stretches that lie near it.
fn unchanged_bins(counts: &Counts, enriched: &[Range<Bin>]) -> Vec<Bin> {
    let reads: Vec<[f64; 2]> = enriched.iter().map(|bins| counts.pool(&counts.sums(bins.clone()))).collect();
    let usual = median(reads.iter().map(|[treated, control]| (treated + 0.5) / (treated + control + 1.0)));
    let mut curve = vec![(0.0, usual.unwrap_or(0.5))];
    let mut bins = Vec::new();
    for _ in 0..ROUNDS {
        let mut changed = vec![false; counts.grid.bins()];
        for (stretch, &[treated, control]) in enriched.iter().zip(&reads) {
            let totals = stretch.clone().map(|bin| counts.total(bin));
            let expected: f64 = totals.map(|total| total * share_at(&curve, total)).sum();
            let others = treated + control - expected;
            let log_ratio = ((treated + 0.5) / (control + 0.5) * others / expected).ln();
            let errors = (treated - expected) * (expected.recip() + others.recip()).sqrt();
            changed[stretch.clone()].fill(log_ratio.abs() > PLAIN_RATIO.ln() && errors.abs() > PLAIN_ERRORS);
        }
        let kept: Vec<Bin> = counts.occupied().filter(|&bin| !changed[bin]).collect();
        if kept == bins {
            break;
        }
        bins = kept;
        curve = smooth(counts, &bins, MEAN_SPAN, |bin| counts.treated(bin), |total| total);
    }
    bins
}
