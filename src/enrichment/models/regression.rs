//! ChIP-Enrich and Poly-Enrich (Lee et al. 2020): a gene's peaks, given its locus and whether it is in a set.
//!
//! A set's likelihood is that of the whole universe with no gene in the set, which is condensed once to a few
//! hundred rows, plus a correction for each member. So a test costs O(set), not O(universe).

use std::f64::consts::LN_2;

use super::Test;
use super::trend::{Covariate, Trend};
use crate::enrichment::Gene;
use crate::error::Result;
use crate::stats::condense::condense;
use crate::stats::glm::{self, Family, Fit, Parameters, Rows};
use crate::stats::smooth;
use crate::stats::spline::Basis;
use crate::stats::tail::{LogProb, normal_two_sided};

/// Cells for each unit of the linear predictor, when the universe is condensed.
const CELLS: f64 = 4.0;
/// The furthest that a smooth may stray from its centre; a chance of e⁻²⁰ is as good as none.
const REACH: f64 = 20.0;
/// If a smaller share of the genes has a peak, a set's few hits are far from normal and Wald's p is too small.
const SPARSE: f64 = 0.2;
/// A set's model has an intercept, membership, and the smooths of length and of the controls.
const WIDTH: usize = 4;
const MEMBERSHIP: usize = 1;

type Row = ([f64; WIDTH], f64, f64);

fn row(member: bool, [length, control]: [f64; 2], count: f64, total: f64) -> Row {
    ([1.0, f64::from(member), length, control], count, total)
}

pub struct Regression {
    family: Family,
    responses: Vec<f64>,
    total: f64,
    /// Each gene's centred value of the two smooths. Without controls, the second is 0.
    smooths: Vec<[f64; 2]>,
    /// The fit without a set.
    null: Parameters,
    condensed: Vec<Row>,
}

impl Regression {
    /// The model of whether a gene has a peak.
    pub fn of_presence(genes: &[&Gene]) -> Result<Self> {
        Self::fit(genes, Family::Binary, genes.iter().map(|gene| f64::from(gene.peaks > 0)).collect())
    }

    pub fn fit(genes: &[&Gene], family: Family, responses: Vec<f64>) -> Result<Self> {
        let (smooths, start) = fit_smooths(genes, &family, &responses)?;
        let pairs = || smooths.iter().copied().zip(responses.iter().copied());
        let rows: Vec<_> = pairs().map(|(smooth, y)| row(false, smooth, 1.0, y)).collect();
        let null = glm::fit(&Rows::new(&rows), &family, &[0.0; WIDTH], &start)?.parameters;
        let cell = |smooth: [f64; 2]| smooth.map(|value| (value * CELLS).floor() as i32);
        let counts = condense(pairs().map(|(smooth, _)| (cell(smooth), (smooth, 1.0))));
        let totals = condense(pairs().map(|(smooth, y)| (cell(smooth), (smooth, y))));
        let condensed = (counts.into_iter().map(|(smooth, count)| row(false, smooth, count, 0.0)))
            .chain(totals.into_iter().map(|(smooth, total)| row(false, smooth, 0.0, total)))
            .collect();
        Ok(Self { family, total: responses.iter().sum(), responses, smooths, null, condensed })
    }

    /// The set's summed response and its size, then the universe's.
    pub fn tally(&self, members: &[usize]) -> [f64; 4] {
        let sum = members.iter().map(|&gene| self.responses[gene]).sum();
        [sum, members.len() as f64, self.total, self.responses.len() as f64]
    }

    /// Whether too few genes have a peak for a Wald test of presence.
    pub fn is_sparse(&self) -> bool {
        self.total < SPARSE * self.responses.len() as f64
    }

    /// A likelihood ratio for counts and sparse presence, and otherwise a Wald test.
    pub fn test(&self, members: &[usize]) -> Result<Test> {
        let [sum, size, total, genes] = self.tally(members);
        let is_binary = matches!(self.family, Family::Binary);
        // Taking exact members from a condensed universe is sound only while most of the universe remains.
        let dominates =
            2.0 * size > genes || 2.0 * sum > total || (is_binary && 2.0 * (size - sum) > genes - total);
        let fit = self.fit_set(members, dominates)?;
        let is_uniform = |sum: f64, size: f64| sum <= total * 1e-12 || (is_binary && sum == size);
        let separated = is_uniform(sum, size) || is_uniform(total - sum, genes - size);
        let p = match (is_binary, separated) {
            (true, false) if !self.is_sparse() => wald(&fit, MEMBERSHIP),
            (false, _) | (true, false) => likelihood_ratio(fit.gain),
            // Wald's p is near 1 here. The likelihood ratio is now the chance of this most extreme outcome.
            (true, true) => LogProb((LN_2 - fit.gain).min(0.0)),
        };
        Ok(Test::new(
            p,
            if separated { self.finite_effect(members) } else { fit.parameters.coefficients[MEMBERSHIP] },
        ))
    }

    fn fit_set(&self, members: &[usize], exactly: bool) -> Result<Fit> {
        let gene = |gene: usize, member: bool, count: f64| {
            row(member, self.smooths[gene], count, count * self.responses[gene])
        };
        let mut rows: Vec<_>;
        if exactly {
            rows = (0..self.responses.len()).map(|index| gene(index, false, 1.0)).collect();
            members.iter().for_each(|&member| rows[member] = gene(member, true, 1.0));
        } else {
            rows = self.condensed.clone();
            rows.extend(
                members.iter().flat_map(|&member| [gene(member, false, -1.0), gene(member, true, 1.0)]),
            );
        }
        glm::fit(&Rows::new(&rows), &self.family, &[0.0; WIDTH], &self.null)
    }

    /// If the set or the rest has no peak, or only genes with one, the fitted effect is infinite. This one
    /// compares the observed with the expected, after adding a half to each.
    fn finite_effect(&self, members: &[usize]) -> f64 {
        let [sum, size, total, genes] = self.tally(members);
        let link = |sum: f64, size: f64| match self.family {
            Family::Binary => ((sum + 0.5) / (size - sum + 0.5)).ln(),
            Family::Count(_) => (sum + 0.5).ln(),
        };
        let contrast = |sum: f64| link(sum, size) - link((total - sum).max(0.0), genes - size);
        contrast(sum) - contrast(members.iter().map(|&gene| self.expected(gene)).sum())
    }

    fn expected(&self, gene: usize) -> f64 {
        let (b, [length, control]) = (&self.null.coefficients, self.smooths[gene]);
        self.family.mean(b[0] + b[2] * length + b[3] * control)
    }

    /// Each gene's expected response.
    pub fn fitted(&self) -> Vec<f64> {
        (0..self.responses.len()).map(|gene| self.expected(gene)).collect()
    }

    /// Each gene's share in the score of a count model.
    pub fn residuals(&self) -> Vec<f64> {
        self.responses
            .iter()
            .zip(self.fitted())
            .map(|(y, mean)| (y - mean) / (1.0 + mean / self.null.size))
            .collect()
    }

    /// The largest deviance residual of a count model.
    pub fn worst_misfit(&self) -> f64 {
        let size = self.null.size;
        let half_deviance = |(&y, mean): (&f64, f64)| {
            if y > mean { y * (y / mean).ln() - (y + size) * ((y + size) / (mean + size)).ln() } else { 0.0 }
        };
        (2.0 * self.responses.iter().zip(self.fitted()).map(half_deviance).fold(0.0, f64::max)).sqrt()
    }

    pub fn trends(&self, response: &'static str, genes: &[&Gene]) -> Vec<Trend> {
        let fitted = self.fitted();
        let trend = |covariate| Trend::new(response, covariate, genes, &self.responses, &fitted);
        Covariate::BOTH.into_iter().filter_map(trend).collect()
    }
}

/// The Wald test of one coefficient. One that the data say nothing of has p = 1.
pub fn wald(fit: &Fit, column: usize) -> LogProb {
    let z = fit.parameters.coefficients[column] / fit.information.inverse_diagonal(column).sqrt();
    if z.is_finite() { normal_two_sided(z) } else { LogProb::CERTAIN }
}

/// The test of one coefficient by what it adds to the log-likelihood.
pub fn likelihood_ratio(gain: f64) -> LogProb {
    normal_two_sided((2.0 * gain.max(0.0)).sqrt())
}

/// Fits a spline of each covariate, and gives each gene's value of the two, and a start for the null model.
fn fit_smooths(genes: &[&Gene], family: &Family, responses: &[f64]) -> Result<(Vec<[f64; 2]>, Parameters)> {
    let mut rows: Vec<_> = responses.iter().map(|&y| (vec![1.0], 1.0, y)).collect();
    let mut terms = [0..0, 0..0];
    for (covariate, term) in Covariate::BOTH.into_iter().zip(&mut terms) {
        let values: Vec<_> = genes.iter().map(|gene| covariate.of(gene).unwrap_or_default()).collect();
        let (basis, first) = (Basis::new(&values)?, rows[0].0.len());
        *term = first..first + basis.size();
        rows.iter_mut().zip(values).for_each(|(row, value)| row.0.extend(basis.at(value)));
    }
    let curved: Vec<_> =
        terms.iter().map(|term| term.start + 1..term.end).filter(|term| !term.is_empty()).collect();
    let mean = responses.iter().sum::<f64>() / rows.len() as f64;
    let start = Parameters::flat(mean.ln(), terms[1].end);
    let Parameters { coefficients, size } =
        smooth::fit(&Rows::new(&rows), family, &curved, &start)?.parameters;
    let smooth = |row: &[f64]| terms.clone().map(|term| term.map(|j| row[j] * coefficients[j]).sum::<f64>());
    let smooths: Vec<_> = rows.iter().map(|row| smooth(&row.0)).collect();

    // With very few peaks a spline can run off where there are none, so centre it on the genes that inform it.
    let information = |smooth: &[f64; 2]| {
        let mean = family.mean(coefficients[0] + smooth[0] + smooth[1]);
        f64::MIN_POSITIVE + if matches!(family, Family::Binary) { mean * (1.0 - mean) } else { mean }
    };
    let total: f64 = smooths.iter().map(information).sum();
    let centre =
        [0, 1].map(|k| smooths.iter().map(|smooth| smooth[k] * (information(smooth) / total)).sum::<f64>());
    let centred = |smooth: &[f64; 2]| [0, 1].map(|k| (smooth[k] - centre[k]).clamp(-REACH, REACH));
    let coefficients = vec![coefficients[0] + centre[0] + centre[1], 0.0, 1.0, 1.0];
    Ok((smooths.iter().map(centred).collect(), Parameters { coefficients, size }))
}
