//! Poisson counts, fast enough for the 28 billion cells of a full pack.

use std::sync::LazyLock;

use rand::{Rng as _, RngExt};
use rand_distr::Poisson;

use super::Rng;

/// Rates are rounded to 64 steps an octave, by dropping the low bits of their representation.
const DROPPED_BITS: u32 = 17;
const LOWEST: f32 = 1.0 / 4096.0;
const HIGHEST: f32 = 4.0;
const COUNTS: usize = 24;

/// For each rounded rate, P(X ≤ k) in 32-bit fixed point. The first row is for rate 0.
static CUMULATIVE: LazyLock<Vec<[u32; COUNTS]>> = LazyLock::new(|| {
    let row = |step: u32| {
        let rate = f64::from(f32::from_bits(step << DROPPED_BITS | 1 << (DROPPED_BITS - 1)));
        let (mut mass, mut sum) = ((-rate).exp(), 0.0);
        std::array::from_fn(|count| {
            sum += mass;
            mass *= rate / (count + 1) as f64;
            (sum * 2f64.powi(32)) as u32
        })
    };
    [[u32::MAX; COUNTS]].into_iter().chain((step_of(LOWEST) + 1..step_of(HIGHEST)).map(row)).collect()
});

fn step_of(rate: f32) -> u32 {
    rate.to_bits() >> DROPPED_BITS
}

/// One count for each rate, which is not negative.
pub fn sample(rates: &[f32], rng: &mut Rng, counts: &mut Vec<u32>) {
    let table = &CUMULATIVE[..];
    counts.clear();
    counts.extend(rates.iter().map(|&rate| {
        let Some(row) = table.get(step_of(rate).saturating_sub(step_of(LOWEST)) as usize) else {
            return one(rate, rng);
        };
        let uniform = rng.next_u32();
        let passed = |bounds: &[u32]| bounds.iter().map(|&bound| u32::from(uniform > bound)).sum::<u32>();
        if uniform > row[3] { passed(row) } else { passed(&row[..3]) }
    }));
}

/// One count.
pub fn one(rate: f32, rng: &mut Rng) -> u32 {
    Poisson::new(f64::from(rate)).map_or(0, |counts| rng.sample(counts) as u32)
}

#[cfg(test)]
mod tests {
    #[test]
    fn mean_and_variance_equal_the_rate() {
        let (mut rng, mut counts) = (crate::simulate::stream(1, "test", 0), Vec::new());
        for rate in [0.0, 0.02, 0.38, 3.99, 50.0] {
            super::sample(&vec![rate as f32; 500_000], &mut rng, &mut counts);
            let moment = |power| counts.iter().map(|&count| f64::from(count).powi(power)).sum::<f64>() / 5e5;
            assert!(
                [moment(1), moment(2) - moment(1).powi(2)]
                    .iter()
                    .all(|found| (found - rate).abs() <= 0.03 * rate),
                "{rate}"
            );
        }
    }
}
