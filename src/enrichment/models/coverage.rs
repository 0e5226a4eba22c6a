//! Broad-Enrich (Cavalcante et al. 2014): whether a gene is in a set, given its locus and the share covered.
//!
//! Only the members' mean row enters the likelihood beside the universe, which is condensed once. That mean
//! can lie outside the condensed points, and the fit then runs off, so each fit is checked on the whole universe.

use super::Test;
use super::regression::{Regression, likelihood_ratio, wald};
use crate::enrichment::Gene;
use crate::error::Result;
use crate::stats::condense::condense;
use crate::stats::glm::{self, Family, Fit, Parameters, Rows};
use crate::stats::smooth;
use crate::stats::spline::Basis;

/// The model has an intercept, the share covered, the share that the controls predict, and the spline.
const SHARE: usize = 1;
const SPLINE: usize = 3;
/// How finely the universe is condensed along the two shares and length, without controls and with them.
const CELLS: [[f64; 3]; 2] = [[5.0, 0.0, 12.0], [4.0, 2.0, 8.0]];
/// How far the condensed universe may miss the log-likelihood of the whole, for each member of a set.
const TOLERANCE: f64 = 0.003;

pub struct Coverage {
    /// The model of the share itself.
    pub shares: Regression,
    presence: Regression,
    /// A row for each gene.
    whole: Rows,
    condensed: Rows,
}

impl Coverage {
    pub fn fit(genes: &[&Gene]) -> Result<Self> {
        let covered: Vec<_> = genes.iter().map(|gene| gene.coverage()).collect();
        let shares = Regression::fit(genes, Family::Binary, covered.clone())?;
        let has_controls = genes[0].control.is_some();
        let predicted = if has_controls { shares.fitted() } else { vec![0.0; genes.len()] };
        let lengths: Vec<_> = genes.iter().map(|gene| gene.effective_length().log10()).collect();
        let basis = Basis::new(&lengths)?;
        let axes = [centred(covered), centred(predicted), lengths];
        let points: Vec<_> = (0..genes.len()).map(|gene| axes.each_ref().map(|axis| axis[gene])).collect();
        let cells = [0, 1, 2].map(|axis| cells(&axes[axis], CELLS[usize::from(has_controls)][axis]));
        let cell = |gene: usize| cells.each_ref().map(|axis| axis[gene]);
        let few = condense(points.iter().enumerate().map(|(gene, &point)| (cell(gene), (point, 1.0))));
        let row = |(point, count)| (predictors(&basis, point).collect::<Vec<_>>(), count, 0.0);
        let whole = Rows::new(&points.into_iter().map(|point| row((point, 1.0))).collect::<Vec<_>>());
        let condensed = Rows::new(&few.into_iter().map(row).collect::<Vec<_>>());
        Ok(Self { shares, presence: Regression::of_presence(genes)?, whole, condensed })
    }

    pub fn test(&self, members: &[usize]) -> Result<Test> {
        let [covered, size, all_covered, _] = self.presence.tally(members);
        // With no peak in the set, or none outside it, the slope is infinite and its Wald p is near 1.
        if covered == 0.0 || covered == all_covered {
            return self.presence.test(members);
        }
        let (mut rows, mut fit) = self.fit_set(&self.condensed, members)?;
        let [rough, exact] = [&self.condensed, &self.whole]
            .map(|universe| glm::ln_likelihood(universe, &Family::Binary, &fit.parameters));
        if (rough - exact).abs() > TOLERANCE * size {
            (rows, fit) = self.fit_set(&self.whole, members)?;
        }
        let p = if self.presence.is_sparse() {
            rows.design.col_mut(SHARE).fill(0.0);
            let null = glm::fit(&rows, &Family::Binary, &fit.ridge, &self.start(members))?;
            likelihood_ratio(fit.ln_likelihood - fit.penalty - (null.ln_likelihood - null.penalty))
        } else {
            wald(&fit, SHARE)
        };
        Ok(Test::new(p, fit.parameters.coefficients[SHARE]))
    }

    /// Adds the members' mean row to a universe, and fits the two.
    fn fit_set(&self, universe: &Rows, members: &[usize]) -> Result<(Rows, Fit)> {
        let (mut rows, size, width) = (universe.clone(), members.len() as f64, universe.design.ncols());
        let mean = |column| members.iter().map(|&gene| self.whole.design[(gene, column)] / size).sum();
        rows.design.resize_with(rows.counts.len() + 1, width, |_, column| mean(column));
        rows.counts.push(0.0);
        rows.totals.push(size);
        let curved = width.min(SPLINE + 1)..width;
        let fit = smooth::fit(&rows, &Family::Binary, &[curved], &self.start(members))?;
        Ok((rows, fit))
    }

    fn start(&self, members: &[usize]) -> Parameters {
        let odds = members.len() as f64 / (self.whole.counts.len() - members.len()) as f64;
        Parameters::flat(odds.ln(), self.whole.design.ncols())
    }
}

fn predictors(basis: &Basis, [share, predicted, length]: [f64; 3]) -> impl Iterator<Item = f64> {
    [1.0, share, predicted].into_iter().chain(basis.at(length))
}

fn centred(values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.into_iter().map(|value| value - mean).collect()
}

/// Cuts an axis so that no cell has over one part in `parts` of the values, or of their range.
fn cells(values: &[f64], parts: f64) -> Vec<i32> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let range = (sorted[sorted.len() - 1] - sorted[0]).max(f64::MIN_POSITIVE);
    let rank = |value: f64| sorted.partition_point(|&other| other < value) as f64 / sorted.len() as f64;
    values.iter().map(|&value| (parts * (rank(value) + (value - sorted[0]) / range)) as i32).collect()
}
