//! Bumps of open chromatin that the IP's cells have and no control shares.
//!
//! A site raises one window, and a bump raises that window's flanks too. So the null is a mixture: mostly no
//! bump, and otherwise one of a few heights. The flanks say how probable each is at a given place.

use super::null::Law;
use crate::stats::tail::{self, LogProb};

/// The heights that a bump may have, and the share of bumps that have each.
const HEIGHTS: [(f64, f64); 3] = [(2.0, 0.55), (3.2, 0.33), (5.0, 0.12)];
/// The range of the share of windows that lie on a bump.
const SHARES: (f64, f64) = (5e-4, 0.1);
/// The most dispersion that is left once a bump's height is given.
const ON_A_BUMP: f64 = 0.04;
/// About how many bases a bump covers.
const WIDTH: f64 = 1200.0;
/// The share of a bump's rise that is left at its flanks.
const AT_FLANKS: f64 = 0.75;
/// A wide site has this many reads in a window and its flanks, and the tallest bump has this chance of as many.
const WIDE_SITE: (usize, f64) = (40, 0.05);
/// Windows this many apart can share a bump but not a site, and windows this many apart only slower drift.
const LAGS: (usize, usize) = (3, 15);

/// The reads in one window, and its expected reads.
#[derive(Clone, Copy)]
pub struct Reading {
    pub count: usize,
    pub mean: f64,
}

impl Reading {
    /// How far it stands out, cut off so that true sites do not dominate.
    fn prominence(self) -> f64 {
        ((self.count as f64 - self.mean - self.mean.sqrt()) / self.mean).clamp(0.0, 3.0)
    }
}

/// The share of windows that lie on a bump.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bumps(pub f64);

impl Bumps {
    /// From how often two windows of a tiling stand out together.
    pub fn estimate(windows: &[Reading]) -> Self {
        let total = windows.len().max(1) as f64;
        let prominences: Vec<f64> = windows.iter().map(|window| window.prominence()).collect();
        let centre = prominences.iter().sum::<f64>() / total;
        let covariance = |lag: usize| {
            prominences
                .iter()
                .zip(prominences.iter().skip(lag))
                .map(|(a, b)| (a - centre) * (b - centre))
                .sum::<f64>()
                / total
        };

        let mean = (windows.iter().map(|window| window.mean).sum::<f64>() / total).max(1e-6);
        let usual_prominence = |height: f64| {
            let step = |count: usize| {
                Reading { count, mean }.prominence() - Reading { count: count - 1, mean }.prominence()
            };
            (mean as usize + 1..(5.0 * mean) as usize + 3)
                .map(|count| step(count) * tail::poisson(count as u64, mean * height).probability())
                .sum::<f64>()
        };
        let of_one_bump: f64 = HEIGHTS
            .iter()
            .map(|&(height, share)| {
                share * (usual_prominence(at_flanks(height)) - usual_prominence(1.0)).powi(2)
            })
            .sum();
        // One standard error is added, since too low an estimate costs more than too high a one.
        let shared = covariance(LAGS.0) - covariance(LAGS.1) + covariance(0) / total.sqrt();
        Self((shared / of_one_bump).clamp(SHARES.0, SHARES.1))
    }

    /// The tail of a window's count given its flanks, and the count that they lead one to expect.
    pub fn judge(self, count: usize, law: Law, [left, right]: [Reading; 2]) -> (LogProb, f64) {
        // Both flanks must be raised, so that a second site on one side does not hide this one.
        let (expected, weaker) =
            (left.mean + right.mean, (left.count as f64 / left.mean).min(right.count as f64 / right.mean));
        let observed = ((left.count + right.count) as f64).min(2.0 * weaker * expected + 4.0);
        let tempering = 1.0 + law.dispersion * expected / 2.0;
        let evidence = |height: f64| {
            (observed * at_flanks(height).ln() - (at_flanks(height) - 1.0) * expected) / tempering
        };

        let (p, mean) = self.mix(count, law, evidence, 1.0);
        let on_a_bump = mean > HEIGHTS[0].0 * law.mean;
        let with_flanks = Law { mean: law.mean + expected, ..law };
        match on_a_bump.then(|| self.judge_wide(count + observed as usize, with_flanks)).flatten() {
            Some(wide) if wide < p => (wide, law.mean),
            _ => (p, mean),
        }
    }

    /// A wide site raises its flanks as a bump does. This is the tail of the count of all three windows, if
    /// they are too full for any bump.
    fn judge_wide(self, count: usize, law: Law) -> Option<LogProb> {
        let tallest = Law { mean: law.mean * HEIGHTS[2].0, dispersion: law.dispersion.min(ON_A_BUMP) };
        (count >= WIDE_SITE.0 && tallest.tail(count) < LogProb::of(WIDE_SITE.1))
            .then(|| self.mix(count, law, |_| 0.0, 1.0).0)
    }

    /// The tail of the count of a whole domain, which may be a bump and little else.
    pub fn judge_domain(self, count: usize, law: Law, bases: f64) -> LogProb {
        self.mix(count, law, |_| 0.0, (WIDTH / bases).min(1.0)).0
    }

    /// `evidence` is the log-likelihood ratio for a bump of some height, which would cover a share of the count.
    fn mix(self, count: usize, law: Law, evidence: impl Fn(f64) -> f64, covered: f64) -> (LogProb, f64) {
        let [low, middle, high] = HEIGHTS.map(|(height, share)| {
            (1.0 + covered * (height - 1.0), (self.0 * share).ln() + evidence(height))
        });
        let cases = [(1.0, (1.0 - self.0).ln()), low, middle, high];
        let all = ln_sum(cases.map(|(_, weight)| weight));
        // Bumps are much of what makes a law disperse, so that must not be counted again on top of one.
        let raised = |rise: f64| Law {
            mean: law.mean * rise,
            dispersion: if rise > 1.0 { law.dispersion.min(ON_A_BUMP) } else { law.dispersion },
        };
        let tails = cases.map(|(rise, weight)| weight - all + raised(rise).tail(count).0);
        (
            LogProb(ln_sum(tails).min(0.0)),
            cases.iter().map(|(rise, weight)| (weight - all).exp() * rise * law.mean).sum(),
        )
    }
}

fn at_flanks(height: f64) -> f64 {
    1.0 + AT_FLANKS * (height - 1.0)
}

/// The logarithm of the sum of some numbers, given their logarithms, of which one is finite.
fn ln_sum(logarithms: [f64; 4]) -> f64 {
    let largest = logarithms.into_iter().fold(f64::NEG_INFINITY, f64::max);
    largest + logarithms.iter().map(|logarithm| (logarithm - largest).exp()).sum::<f64>().ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_raised_flanks_explain_a_count_and_one_does_not() {
        let score = |flanks: [usize; 2]| {
            let flanks = flanks.map(|count| Reading { count, mean: 2.0 });
            Bumps(0.005).judge(14, Law { mean: 2.0, dispersion: 0.0 }, flanks).0.score()
        };
        assert!(score([1, 2]) > 5.5 && score([0, 40]) > 5.0 && score([8, 9]) < 2.0);
    }

    #[test]
    fn flanks_too_full_for_a_bump_make_a_wide_site() {
        let flanks = [20, 21].map(|count| Reading { count, mean: 2.0 });
        let (p, expected) = Bumps(0.005).judge(20, Law { mean: 2.0, dispersion: 0.0 }, flanks);
        assert!(p.score() > 5.5 && expected == 2.0, "{p:?}");
    }
}
