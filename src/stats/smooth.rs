//! Penalised regression that chooses its own smoothness (Wood 2017, Generalized Additive Models, section 6.2).

use std::ops::Range;

use super::glm::{self, Family, Fit, Parameters, Rows};
use crate::error::Result;

/// The step in ln λ from which derivatives are taken.
const PROBE: f64 = 0.1;
/// The longest Newton step in ln λ, and the step that is tried beside it.
const MAX_STEP: f64 = 5.0;
const STRIDE: f64 = 2.0;
const MAX_STEPS: usize = 20;
const MAX_HALVINGS: i32 = 6;
/// The search ends when the score's slope and its last fall, for each observation, are below these. The score
/// is often nearly flat, so they are set to stop where mgcv does.
const FLAT_SLOPE: f64 = 5e-6;
const FLAT_FALL: f64 = 1e-6;
/// With several terms, how often each λ is revisited.
const ROUNDS: usize = 2;

/// Fits with one ridge λ for each of `terms`, the curved columns of a [`Basis`](super::spline::Basis).
///
/// λ is the nearest minimum of UBRE for a binary response, and of REML for counts.
pub fn fit(rows: &Rows, family: &Family, terms: &[Range<usize>], start: &Parameters) -> Result<Fit> {
    let mut ridge = vec![0.0; start.coefficients.len()];
    terms.iter().for_each(|term| ridge[term.clone()].fill(1.0));
    let mut best = Candidate::new(rows, family, &ridge, start)?;
    for _ in 0..if terms.len() > 1 { ROUNDS } else { 1 } {
        for term in terms.iter().filter(|term| !term.is_empty()) {
            best = best.descend(rows, family, term)?;
        }
    }
    Ok(best.fit)
}

struct Candidate {
    fit: Fit,
    score: f64,
}

impl Candidate {
    fn new(rows: &Rows, family: &Family, ridge: &[f64], start: &Parameters) -> Result<Self> {
        let fit = glm::fit(rows, family, ridge, start)?;
        let penalised = ridge.iter().enumerate().filter(|(_, lambda)| **lambda > 0.0);
        // Both leave out what does not depend on λ: for UBRE, the freedom of the unpenalised model.
        let complexity = match family {
            Family::Binary => -penalised.map(|(j, l)| l * fit.information.inverse_diagonal(j)).sum::<f64>(),
            Family::Count(_) => {
                let prior: f64 = penalised.map(|(_, lambda)| lambda.ln()).sum();
                fit.penalty + (fit.information.ln_determinant() - prior) / 2.0
            }
        };
        Ok(Self { score: complexity - fit.ln_likelihood, fit })
    }

    /// Newton's method on one term's ln λ.
    fn descend(mut self, rows: &Rows, family: &Family, term: &Range<usize>) -> Result<Self> {
        let observations: f64 = rows.counts.iter().sum();
        let mut fall = f64::INFINITY;
        for _ in 0..MAX_STEPS {
            let moved = |step: f64| {
                let mut ridge = self.fit.ridge.clone();
                ridge[term.clone()].iter_mut().for_each(|lambda| *lambda *= step.exp());
                Self::new(rows, family, &ridge, &self.fit.parameters)
            };
            let (below, above) = (moved(-PROBE)?.score, moved(PROBE)?.score);
            let slope = (above - below) / (2.0 * PROBE);
            let curvature = (above - 2.0 * self.score + below) / (PROBE * PROBE);
            if slope.abs() < FLAT_SLOPE * observations && fall < FLAT_FALL * observations {
                break;
            }
            let downhill = |length: f64| {
                let mut tries = (0..MAX_HALVINGS).map(|k| moved(-length.copysign(slope) * 0.5f64.powi(k)));
                tries.find(|next| !next.as_ref().is_ok_and(|next| next.score >= self.score)).transpose()
            };
            // Where the score is concave Newton's step aims at nothing, so a plain stride competes with it.
            let newton = downhill((slope / curvature).abs().min(MAX_STEP))?;
            let stride = if curvature < 0.0 { downhill(STRIDE)? } else { None };
            let Some(next) = newton.into_iter().chain(stride).min_by(|a, b| a.score.total_cmp(&b.score))
            else {
                break;
            };
            fall = if curvature < 0.0 { f64::INFINITY } else { self.score - next.score };
            self = next;
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::spline::Basis;

    /// The linear predictor at 0.1, 0.5 and 0.9, for responses at x = 0, 1/200, ..., 199/200.
    fn curve(responses: &[f64], family: &Family) -> [f64; 3] {
        let x = |i: usize| i as f64 / 200.0;
        let basis = Basis::new(&(0..200).map(x).collect::<Vec<_>>()).unwrap();
        let row = |x: f64| [1.0].into_iter().chain(basis.at(x)).collect::<Vec<_>>();
        let rows: Vec<_> = responses.iter().enumerate().map(|(i, &y)| (row(x(i)), 1.0, y)).collect();
        let curved = 2..10;
        let fit = fit(&Rows::new(&rows), family, &[curved], &Parameters::flat(0.0, 10)).unwrap();
        [0.1, 0.5, 0.9].map(|x| row(x).iter().zip(&fit.parameters.coefficients).map(|(a, b)| a * b).sum())
    }

    #[test]
    fn curves_equal_those_of_mgcv() {
        // gam(y ~ s(x, bs = "cr"), family = nb()), and family = binomial for y > 2.
        let count =
            |i: u32| (f64::from(i * 37 % 11).powi(2) / 12.0 * (f64::from(i) / 30.0).sin().exp()).floor();
        let counts: Vec<f64> = (0..200).map(count).collect();
        let binary: Vec<f64> = counts.iter().map(|&y| f64::from(y > 2.0)).collect();
        for (found, expected) in [
            (curve(&counts, &Family::count(counts.clone())), [1.581, 0.7172, 0.5077]),
            (curve(&binary, &Family::Binary), [0.1957, -0.7364, -1.0211]),
        ] {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}");
        }
    }
}
