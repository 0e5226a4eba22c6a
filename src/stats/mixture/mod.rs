//! The Exponential-Normalᴷ mixture of Taslim et al. (2009).
//!
//! K normals describe the unchanged scores, and an exponential on each side describes the losses and the
//! gains. A score's local false discovery rate is the normals' share of the density there.

mod em;

use std::f64::consts::TAU;

use serde::Serialize;

pub use em::{Null, fit};

/// One of the normals that describe unchanged scores.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Normal {
    /// Its share of all scores.
    pub weight: f64,
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
}

/// The exponential on one side of zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Tail {
    /// Its share of all scores.
    pub weight: f64,
    /// How far from zero it begins: the paper's ξ.
    pub offset: f64,
    /// Its mean beyond the offset: the paper's β.
    pub scale: f64,
}

/// A fitted mixture.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mixture {
    /// The unchanged scores.
    pub normals: Vec<Normal>,
    /// The losses, then the gains.
    pub tails: [Tail; 2],
}

impl Mixture {
    /// The densities of unchanged and of changed scores at `x`, which add up to the mixture's.
    pub fn densities(&self, x: f64) -> [f64; 2] {
        let density = self.log_density(x).exp();
        [self.local_fdr(x), 1.0 - self.local_fdr(x)].map(|share| share * density)
    }

    /// The probability that a score of `x` is an unchanged one.
    pub fn local_fdr(&self, x: f64) -> f64 {
        let mut shares = Vec::new();
        self.apportion(x, &mut shares);
        shares[1..].iter().sum::<f64>().min(1.0)
    }

    /// The log-likelihood of `scores`.
    pub fn log_likelihood(&self, scores: &[f64]) -> f64 {
        scores.iter().map(|&x| self.log_density(x)).sum()
    }

    fn log_density(&self, x: f64) -> f64 {
        self.apportion(x, &mut Vec::new())
    }

    /// Sets `shares` to those of the tail on the side of `x` and of each normal, and returns the log density.
    fn apportion(&self, x: f64, shares: &mut Vec<f64>) -> f64 {
        let Tail { weight, offset, scale } = self.tails[usize::from(x > 0.0)];
        let within_tail = x != 0.0 && x.abs() >= offset;
        let tail = if within_tail { (offset - x.abs()) / scale } else { f64::NEG_INFINITY };
        shares.clear();
        shares.push(tail);
        shares.extend(self.normals.iter().map(|n| -0.5 * ((x - n.mean) / n.deviation).powi(2)));
        // Taking out the largest exponent keeps a far score from underflowing in every component.
        let largest = shares.iter().fold(f64::MIN, |a, &b| a.max(b));
        let heights = self.normals.iter().map(|normal| normal.weight / normal.deviation / TAU.sqrt());
        for (share, height) in shares.iter_mut().zip([weight / scale].into_iter().chain(heights)) {
            *share = height * (*share - largest).exp();
        }
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        largest + total.ln()
    }
}

#[cfg(test)]
mod tests;
