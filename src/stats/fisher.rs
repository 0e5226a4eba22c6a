//! Fisher's exact test of a 2 × 2 table.

use statrs::function::factorial::ln_binomial;

use super::tail::LogProb;

/// Tables whose log-probabilities differ by less than this are equally likely.
const TIE: f64 = 1e-7;
const MAX_STEPS: usize = 100;

/// The two-sided p-value and the log odds ratio, when `draws` of `size` items hold `hits` of the `marked`.
///
/// The odds ratio is the conditional maximum-likelihood one. Where that would be zero or infinite, up to
/// half a hit is added or taken away. O(`draws`).
pub fn exact_test(hits: u64, draws: u64, marked: u64, size: u64) -> (LogProb, f64) {
    let (fewest, most) = (draws.saturating_sub(size - marked), draws.min(marked));
    if fewest == most {
        return (LogProb::CERTAIN, 0.0);
    }
    let first =
        ln_binomial(marked, fewest) + ln_binomial(size - marked, draws - fewest) - ln_binomial(size, draws);
    let ratio =
        |k: u64| ((marked - k) * (draws - k)) as f64 / ((k + 1) * (size - marked + k + 1 - draws)) as f64;
    let mut masses = vec![first];
    (fewest..most).for_each(|k| masses.push(masses[masses.len() - 1] + ratio(k).ln()));
    let observed = masses[(hits - fewest) as usize];
    let as_rare: f64 =
        masses.iter().filter(|&&mass| mass <= observed + TIE).map(|mass| (mass - observed).exp()).sum();
    // Half a hit, or half the way to the expected number if that is less, so that the sign stays right.
    let (expected, top) = ((draws * marked) as f64 / size as f64 - fewest as f64, (most - fewest) as f64);
    let target =
        ((hits - fewest) as f64).clamp(expected.min(1.0) / 2.0, top - (top - expected).min(1.0) / 2.0);
    (LogProb((observed + as_rare.ln()).min(0.0)), tilt_to(target, &masses))
}

/// The t at which a distribution on 0, 1, ..., with its log-masses raised by t · k, has the mean `target`.
fn tilt_to(target: f64, masses: &[f64]) -> f64 {
    // At this tilt the mode is next to the target.
    let mut tilt = masses[target as usize] - masses[target as usize + 1];
    for _ in 0..MAX_STEPS {
        let mut moments = [0.0; 3];
        for (k, mass) in masses.iter().enumerate() {
            let offset = k as f64 - target;
            let weight = (mass - masses[target as usize] + tilt * offset).exp();
            moments =
                [moments[0] + weight, moments[1] + weight * offset, moments[2] + weight * offset * offset];
        }
        let mean = moments[1] / moments[0];
        let step = (mean / (moments[2] / moments[0] - mean * mean)).clamp(-1.0, 1.0);
        tilt -= step;
        if step.abs() < 1e-9 {
            break;
        }
    }
    tilt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_equal_those_of_r() {
        // fisher.test(matrix(c(12, 8, 88, 892), 2)), and c(1, 29, 399, 571).
        for ((hits, draws, marked), p, odds) in
            [((12, 20, 100), 3.40596e-08, 15.1132), ((1, 30, 400), 4.61641e-06, 0.0494255)]
        {
            let (found, ln_odds) = exact_test(hits, draws, marked, 1000);
            assert!(
                (found.probability() / p - 1.0).abs() < 1e-5 && (ln_odds.exp() / odds - 1.0).abs() < 1e-3
            );
        }
    }

    #[test]
    fn extreme_tables_have_finite_odds() {
        assert!(exact_test(0, 20, 500, 1000).1 < -3.0 && exact_test(20, 20, 500, 1000).1.exp() < 50.0);
        assert_eq!(exact_test(20, 20, 1000, 1000), (LogProb::CERTAIN, 0.0));
    }
}
