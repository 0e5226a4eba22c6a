//! Fitting the mixture by expectation-maximisation.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::{Mixture, Normal, Tail};
use crate::stats::median::median;

const MOST_NORMALS: usize = 4;
const STARTS: usize = 8;
/// Every start takes this many steps, and only the best goes on.
const TRIAL_STEPS: usize = 60;
const MOST_STEPS: usize = 2000;
/// The gain in log-likelihood below which a step is the last.
const TOLERANCE: f64 = 1e-6;
/// Scores this close, as a share of their spread or size, are fitted as one.
const RESOLUTION: f64 = 0.01;
/// The standard deviation of a normal over its median absolute deviation.
const MAD_TO_DEVIATION: f64 = 1.4826;
/// Keeps a component that nothing belongs to from dividing by zero.
const TRACE: f64 = 1e-12;

/// What the normals may describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Null {
    /// Anything, as in the paper. A wide or distant normal may then pass changed scores off as unchanged.
    Free,
    /// Only the central peak, which suits scores whose unchanged ones share one variance.
    Central,
}

/// Bounds on the parameters, from the robust centre and spread of the scores.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub centre: f64,
    pub spread: f64,
    pub null: Null,
}

impl Limits {
    fn hold(&self, mixture: &mut Mixture) {
        // In spreads: the farthest mean, the narrowest and widest normal, and the shortest tail.
        let [farthest, narrowest, widest, shortest] = match self.null {
            Null::Free => [f64::INFINITY, 0.1, f64::INFINITY, 0.1],
            Null::Central => [0.5, 0.5, 1.15, 2.0],
        }
        .map(|spreads| spreads * self.spread);
        for normal in &mut mixture.normals {
            normal.mean = normal.mean.clamp(self.centre - farthest, self.centre + farthest);
            normal.deviation = normal.deviation.clamp(narrowest, widest);
        }
        mixture.tails.iter_mut().for_each(|tail| tail.scale = tail.scale.max(shortest));
    }
}

/// Fits 1 to 4 normals, each from several starts drawn with `seed`, and keeps the fit with the best AIC.
///
/// There is none if a score is not finite or most are equal. After sorting, the cost does not grow with the
/// number of scores, because near ones are merged.
pub fn fit(scores: &[f64], null: Null, seed: u64) -> Option<Mixture> {
    let centre = median(scores.iter().copied())?;
    let spread = MAD_TO_DEVIATION * median(scores.iter().map(|x| (x - centre).abs()))?;
    if spread <= 0.0 || !scores.iter().all(|x| x.is_finite()) {
        return None;
    }
    let limits = Limits { centre, spread, null };
    let offsets = [-1.0, 1.0]
        .map(|side| scores.iter().map(|x| x * side).filter(|&x| x > 0.0).reduce(f64::min).unwrap_or(0.0));
    let points = merge_near(scores, spread);
    let better = |a: (f64, Mixture), b: (f64, Mixture)| if b.0 > a.0 { b } else { a };
    let fit_with = |normals: usize| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed.wrapping_add(normals as u64));
        let starts = (0..STARTS).map(|_| start(normals, offsets, limits, &mut random));
        let (_, best) = starts.map(|start| climb(start, &points, limits, TRIAL_STEPS)).reduce(better)?;
        let (likelihood, mixture) = climb(best, &points, limits, MOST_STEPS);
        Some((likelihood - 3.0 * normals as f64, mixture))
    };
    let fits: Vec<_> = (1..=MOST_NORMALS).into_par_iter().filter_map(fit_with).collect();
    fits.into_iter().reduce(better).map(|(_, mixture)| mixture)
}

/// The mean and the number of each run of near scores. No run crosses zero, where the density jumps.
fn merge_near(scores: &[f64], spread: f64) -> Vec<(f64, f64)> {
    let mut sorted = scores.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let cell = |x: f64| (x == 0.0, ((x / spread).asinh() / RESOLUTION).floor());
    let runs = sorted.chunk_by(|&a, &b| cell(a) == cell(b));
    runs.map(|run| (run.iter().sum::<f64>() / run.len() as f64, run.len() as f64)).collect()
}

/// Normals of rising width about the centre, and tails wider than any of them.
fn start(normals: usize, offsets: [f64; 2], limits: Limits, random: &mut impl RngExt) -> Mixture {
    let Limits { centre, spread, .. } = limits;
    let normal = |rank: usize| Normal {
        weight: 0.9 / normals as f64,
        mean: centre + spread * random.random_range(-0.3..0.3),
        deviation: spread * (rank + 1) as f64 * random.random_range(0.4..1.0),
    };
    let normals = (0..normals).map(normal).collect();
    let tail = |offset| Tail { weight: 0.05, offset, scale: spread * random.random_range(3.0..8.0) };
    let mut mixture = Mixture { normals, tails: offsets.map(tail) };
    limits.hold(&mut mixture);
    mixture
}

/// Takes up to `steps` steps over `(score, count)` points, and gives the log-likelihood before the last.
pub(super) fn climb(
    mut mixture: Mixture,
    points: &[(f64, f64)],
    limits: Limits,
    steps: usize,
) -> (f64, Mixture) {
    let mut likelihood = f64::NEG_INFINITY;
    for _ in 0..steps {
        let before = std::mem::replace(&mut likelihood, step(&mut mixture, points));
        limits.hold(&mut mixture);
        if (likelihood - before).abs() < TOLERANCE {
            break;
        }
    }
    (likelihood, mixture)
}

fn step(mixture: &mut Mixture, points: &[(f64, f64)]) -> f64 {
    let mut tails = [[TRACE, 0.0]; 2];
    let mut normals = vec![[TRACE, 0.0, 0.0]; mixture.normals.len()];
    let (mut shares, mut likelihood, mut total) = (Vec::new(), 0.0, 0.0);
    for &(x, count) in points {
        likelihood += count * mixture.apportion(x, &mut shares);
        total += count;
        let (side, mass) = (usize::from(x > 0.0), count * shares[0]);
        tails[side] = [tails[side][0] + mass, tails[side][1] + mass * (x.abs() - mixture.tails[side].offset)];
        for (sums, share) in normals.iter_mut().zip(&shares[1..]) {
            let mass = count * share;
            *sums = [sums[0] + mass, sums[1] + mass * x, sums[2] + mass * x * x];
        }
    }
    for (tail, [mass, sum]) in mixture.tails.iter_mut().zip(tails) {
        (tail.weight, tail.scale) = (mass / total, sum / mass);
    }
    for (normal, [mass, sum, squares]) in mixture.normals.iter_mut().zip(normals) {
        let mean = sum / mass;
        *normal =
            Normal { weight: mass / total, mean, deviation: (squares / mass - mean * mean).max(0.0).sqrt() };
    }
    likelihood
}
