//! How counts scatter around their expectation, from the IP's own unenriched windows.
//!
//! Windows are sorted into strata by how far the controls raise them, since open chromatin and pile-ups
//! vary far more between libraries than ordinary sequence does. Each stratum gets a negative binomial by
//! maximum likelihood, truncated so that true sites do not count as noise (Efron's empirical null).

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::stats::tail;

/// The middle of stratum `s` is a relief of 2^((s − 2) / 2).
const STRATA: usize = 11;
/// Means are rounded to this many steps an octave, so that windows can be counted instead of listed.
const STEPS: f64 = 12.0;
/// The stratum of ordinary windows, whose relief is 1.
const ORDINARY: usize = 2;
/// How much more dispersion than ordinary windows each stratum is believed to have: open chromatin a little,
/// and pile-ups much.
const EXTRA: [f64; STRATA] = [0.02, 0.01, 0.0, 0.015, 0.03, 0.045, 0.05, 0.07, 0.15, 0.15, 0.15];
/// The standard deviations of the priors on the logarithms of the scale and the dispersion. True sites crowd
/// into open chromatin and would pass for noise there, so those strata need much evidence to move.
const LOOSE: [f64; 2] = [0.1, 1.0];
const TIGHT: [f64; 2] = [0.03, 0.25];
const OPEN: std::ops::Range<usize> = 3..8;
/// Counts with a tail below this are left out.
const TRUNCATION: f64 = 0.01;
/// Beyond this, what scatters is the IP's sites over next to no background, and the truncation follows them up.
const MOST_DISPERSION: f64 = 2.0;

/// Where a relief lies among the strata.
fn position(relief: f64) -> f64 {
    (2.0 * relief.log2() + 2.0).clamp(0.0, (STRATA - 1) as f64)
}

/// A factor on the mean, and the dispersion: the variance is mean + dispersion · mean².
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    pub scale: f64,
    pub dispersion: f64,
}

#[derive(Clone, Debug)]
pub struct Dispersion([Scatter; STRATA]);

impl Default for Dispersion {
    /// What is believed before any window is seen, and so what holds in strata that have few.
    fn default() -> Self {
        Self(EXTRA.map(|extra| Scatter { scale: 1.0, dispersion: 0.02 + extra }))
    }
}

/// The windows of one stratum: for each rounded mean, how many had each count.
#[derive(Clone, Default)]
pub struct Tally([BTreeMap<i32, Vec<u32>>; STRATA]);

impl Tally {
    pub fn add(&mut self, relief: f64, mean: f64, count: usize) {
        let counts = self.0[position(relief).round() as usize]
            .entry((mean.max(1e-6).log2() * STEPS).round() as i32)
            .or_default();
        counts.resize(counts.len().max(count + 1), 0);
        counts[count] += 1;
    }

    pub fn plus(mut self, other: Self) -> Self {
        for (ours, theirs) in self.0.iter_mut().zip(other.0) {
            for (mean, more) in theirs {
                let counts = ours.entry(mean).or_default();
                counts.resize(counts.len().max(more.len()), 0);
                counts.iter_mut().zip(more).for_each(|(windows, more)| *windows += more);
            }
        }
        self
    }
}

impl Dispersion {
    #[inline]
    pub fn at(&self, relief: f64) -> Scatter {
        let position = position(relief);
        let stratum = (position as usize).min(STRATA - 2);
        let (low, high, share) = (self.0[stratum], self.0[stratum + 1], position - stratum as f64);
        Scatter {
            scale: low.scale + share * (high.scale - low.scale),
            dispersion: low.dispersion + share * (high.dispersion - low.dispersion),
        }
    }

    /// Refits each stratum, truncating its counts where the present fit finds them improbable.
    pub fn refit(&mut self, tally: &Tally) {
        let refit = |stratum: usize, ordinary: f64| {
            let now = self.0[stratum];
            let truncate = |(&step, counts): (&i32, &Vec<u32>)| {
                let mean = 2f64.powf(f64::from(step) / STEPS);
                let limit =
                    tail::negative_binomial_quantile(TRUNCATION, mean * now.scale, now.dispersion).max(3);
                (
                    mean,
                    (0..limit as usize)
                        .map(|count| counts.get(count).map_or(0.0, |&windows| windows.into()))
                        .collect(),
                )
            };
            let groups: Vec<(f64, Vec<f64>)> = tally.0[stratum].iter().map(truncate).collect();
            let prior = Scatter { scale: 1.0, dispersion: ordinary + EXTRA[stratum] };
            most_probable(&groups, prior, if OPEN.contains(&stratum) { TIGHT } else { LOOSE }, now)
        };
        let ordinary = refit(ORDINARY, Self::default().0[ORDINARY].dispersion);
        let all: Vec<Scatter> = (0..STRATA)
            .into_par_iter()
            .map(|stratum| if stratum == ORDINARY { ordinary } else { refit(stratum, ordinary.dispersion) })
            .collect();
        self.0.copy_from_slice(&all);
    }
}

/// A pattern search over the logarithms of both parameters.
fn most_probable(groups: &[(f64, Vec<f64>)], prior: Scatter, spreads: [f64; 2], start: Scatter) -> Scatter {
    let logs = |scatter: Scatter| [scatter.scale.ln(), scatter.dispersion.ln()];
    let posterior = |point: [f64; 2]| {
        let likelihood: f64 = groups
            .iter()
            .map(|(mean, windows)| truncated_likelihood(windows, mean * point[0].exp(), point[1].exp()))
            .sum();
        likelihood
            - (0..2)
                .map(|axis| ((point[axis] - logs(prior)[axis]) / spreads[axis]).powi(2) / 2.0)
                .sum::<f64>()
    };
    let (mut point, mut steps) = (logs(start), [0.04, 0.5]);
    let mut best = posterior(point);
    while steps[0] > 0.004 {
        let moves = [[steps[0], 0.0], [-steps[0], 0.0], [0.0, steps[1]], [0.0, -steps[1]]];
        let better = moves
            .into_iter()
            .map(|step| [point[0] + step[0], point[1] + step[1]])
            .filter(|next| next[1] <= MOST_DISPERSION.ln())
            .map(|next| (posterior(next), next))
            .find(|&(value, _)| value > best + 1e-3);
        match better {
            Some(found) => (best, point) = found,
            None => steps = steps.map(|step| step / 2.0),
        }
    }
    Scatter { scale: point[0].exp(), dispersion: point[1].exp() }
}

/// The log-likelihood of `windows[k]` windows with count k, given that no count is larger.
fn truncated_likelihood(windows: &[f64], mean: f64, dispersion: f64) -> f64 {
    // Masses are relative to that of 0, which cancels.
    let ratio = |k: f64| mean * (1.0 + k * dispersion) / ((k + 1.0) * (1.0 + mean * dispersion));
    let (mut mass, mut ln_unit, mut total_mass) = (1.0f64, 0.0, 0.0);
    let (mut sum, mut seen) = (0.0, 0.0);
    for (k, &windows) in windows.iter().enumerate() {
        if windows > 0.0 {
            sum += windows * (mass.ln() + ln_unit);
            seen += windows;
        }
        total_mass += mass;
        mass *= ratio(k as f64);
        if mass > 1e100 {
            (total_mass, ln_unit, mass) = (total_mass / mass, ln_unit + mass.ln(), 1.0);
        }
    }
    sum - seen * (total_mass.ln() + ln_unit)
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Gamma, Poisson};

    use super::*;

    #[test]
    fn scale_and_dispersion_are_recovered_despite_true_sites() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
        let mut tally = Tally::default();
        for window in 0..40_000 {
            let rate =
                if window % 20 == 0 { 200.0 } else { 8.8 * rng.sample(Gamma::new(10.0, 0.1).unwrap()) };
            tally.add(1.0, 8.0, rng.sample(Poisson::new(rate).unwrap()) as usize);
        }
        let mut fit = Dispersion::default();
        (0..3).for_each(|_| fit.refit(&tally));
        let Scatter { scale, dispersion } = fit.at(1.0);
        assert!((scale - 1.1).abs() < 0.02 && (dispersion - 0.1).abs() < 0.015, "{scale} {dispersion}");
    }
}
