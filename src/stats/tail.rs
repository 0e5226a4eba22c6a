//! Upper tails of count distributions, in log space so that 1e-2000 still ranks.

use std::f64::consts::{LN_10, PI, SQRT_2};

use statrs::function::erf::erfc;
use statrs::function::gamma::ln_gamma;

/// Below this dispersion the negative binomial's gamma terms cancel badly, and it is Poisson anyway.
const POISSON_DISPERSION: f64 = 1e-8;

/// Up to this count a product of ratios is quicker than gamma functions, and cannot overflow.
const FEW: f64 = 32.0;

/// The natural logarithm of a probability.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct LogProb(pub f64);

impl LogProb {
    /// Probability 1.
    pub const CERTAIN: Self = Self(0.0);

    /// The logarithm of `probability`.
    pub fn of(probability: f64) -> Self {
        Self(probability.ln())
    }

    /// The probability itself, which is 0 below about 1e-308.
    pub fn probability(self) -> f64 {
        self.0.exp()
    }

    /// −log10 of the probability, and never a negative zero.
    pub fn score(self) -> f64 {
        if self.0 < 0.0 { -self.0 / LN_10 } else { 0.0 }
    }
}

/// P(X ≥ `count`) for a Poisson variable with a positive `mean`.
pub fn poisson(count: u64, mean: f64) -> LogProb {
    negative_binomial(count, mean, 0.0)
}

/// P(X ≥ `count`) for a variable with a positive `mean` and variance `mean + dispersion · mean²`.
///
/// It sums the mass function away from the mean, in a number of steps of the order of the standard deviation.
pub fn negative_binomial(count: u64, mean: f64, dispersion: f64) -> LogProb {
    if count == 0 {
        return LogProb::CERTAIN;
    }
    // The mass at k + 1 over the mass at k.
    let ratio = |k: f64| mean * (1.0 + k * dispersion) / ((k + 1.0) * (1.0 + mean * dispersion));
    let ln_mass = |k: f64| {
        let (poisson, size) = (dispersion < POISSON_DISPERSION, dispersion.recip());
        let at_zero = if poisson { -mean } else { -size * (mean * dispersion).ln_1p() };
        if k <= FEW && (1e-6..1e6).contains(&mean) {
            return at_zero + (0..k as u32).map(|j| ratio(j.into())).product::<f64>().ln();
        }
        let shape = if poisson { 0.0 } else { ln_gamma(k + size) - ln_gamma(size) - k * (size + mean).ln() };
        at_zero + shape + k * mean.ln() - ln_gamma(k + 1.0)
    };
    let k = count as f64;
    if k > mean {
        LogProb((ln_mass(k) + series((count..).map(|j| ratio(j as f64))).ln()).min(0.0))
    } else {
        let below = ln_mass(k - 1.0).exp() * series((0..count - 1).rev().map(|j| ratio(j as f64).recip()));
        LogProb((-below).ln_1p())
    }
}

/// P(|Z| ≥ |`z`|) for a standard normal variable.
pub fn normal_two_sided(z: f64) -> LogProb {
    let x = z.abs() / SQRT_2;
    // The asymptotic series takes over before the function itself underflows.
    LogProb(if x < 25.0 { erfc(x).ln().min(0.0) } else { -x * x - (x * PI.sqrt()).ln() - 0.5 / (x * x) })
}

/// The smallest count whose [`negative_binomial`] tail is below `level`, which is above 0.
pub fn negative_binomial_quantile(level: f64, mean: f64, dispersion: f64) -> u64 {
    let is_rare = |count: u64| negative_binomial(count, mean, dispersion) < LogProb::of(level);
    let (mut common, mut rare) = (0, mean as u64 + 1);
    while !is_rare(rare) && rare < u64::MAX / 2 {
        (common, rare) = (rare, 2 * rare);
    }
    while rare - common > 1 {
        let middle = common.midpoint(rare);
        *(if is_rare(middle) { &mut rare } else { &mut common }) = middle;
    }
    rare
}

/// 1 + r₀ + r₀r₁ + …, until the terms no longer matter.
fn series(ratios: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut term) = (1.0, 1.0);
    for ratio in ratios {
        term *= ratio;
        sum += term;
        if term < sum * 1e-12 || !sum.is_finite() {
            break;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_equal_those_of_r() {
        // ppois(k - 1, mean, lower.tail = FALSE, log.p = TRUE), and pnbinom with size = 1 / dispersion.
        let cases = [
            (5, 1.0, 0.00, -5.6103339829),
            (1000, 1.5, 0.00, -5508.16157076),
            (90, 100.0, 0.00, -0.158229524163),
            (1, 1.0, 0.00, -0.458675145387),
            (30, 4.0, 0.20, -15.8289385443),
            (3, 9.0, 2.00, -0.536655825162),
            (20000, 3.0, 0.05, -40591.4580034),
        ];
        for (count, mean, dispersion, expected) in cases {
            let found = negative_binomial(count, mean, dispersion).0;
            assert!((found / expected - 1.0).abs() < 1e-9, "{count} {mean} {dispersion}: {found}");
        }
    }

    #[test]
    fn normal_tails_equal_those_of_r() {
        for (z, expected) in [(1.96, -2.99581647117), (-30.0, -453.628096776), (200.0, -20005.5241337)] {
            assert!((normal_two_sided(z).0 - expected).abs() < 1e-6, "{z}");
        }
    }
}
