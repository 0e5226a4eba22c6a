//! Broad-Enrich (Cavalcante et al. 2014): whether a gene is in a set, given its locus and the share covered.
//!
//! Only the members' mean row enters the likelihood beside the universe, which is condensed once.

use super::Test;
use super::regression::{Regression, wald};
use crate::enrichment::Gene;
use crate::error::Result;
use crate::stats::condense::condense;
use crate::stats::glm::{Family, Parameters, Rows};
use crate::stats::smooth;
use crate::stats::spline::Basis;

/// The model has an intercept, the share covered, the share that the controls predict, and the spline.
const SHARE: usize = 1;
const SPLINE: usize = 3;
/// How finely the universe is condensed along the two shares and length, without controls and with them.
const CELLS: [[f64; 3]; 2] = [[5.0, 0.0, 12.0], [4.0, 2.0, 8.0]];

pub struct Coverage {
    /// The model of the share itself.
    pub shares: Regression,
    presence: Regression,
    basis: Basis,
    /// Each gene's two shares, centred, and its log length.
    points: Vec<[f64; 3]>,
    /// The universe, and a last row for the members.
    rows: Rows,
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
        let mut few = condense(points.iter().enumerate().map(|(gene, &point)| (cell(gene), (point, 1.0))));
        few.push((points[0], 0.0));
        let rows: Vec<_> = few
            .into_iter()
            .map(|(point, count)| (predictors(&basis, point).collect::<Vec<_>>(), count, 0.0))
            .collect();
        Ok(Self { shares, presence: Regression::of_presence(genes)?, basis, points, rows: Rows::new(&rows) })
    }

    pub fn test(&self, members: &[usize]) -> Result<Test> {
        let [covered, size, all_covered, genes] = self.presence.tally(members);
        // With no peak in the set, or none outside it, the slope is infinite and its Wald p is near 1.
        if covered == 0.0 || covered == all_covered {
            return self.presence.test(members);
        }
        let mut rows = self.rows.clone();
        let (last, width) = (rows.totals.len() - 1, rows.design.ncols());
        rows.totals[last] = size;
        rows.design.row_mut(last).fill(0.0);
        for &member in members {
            let values = predictors(&self.basis, self.points[member]);
            values.enumerate().for_each(|(column, value)| rows.design[(last, column)] += value / size);
        }
        let curved = width.min(SPLINE + 1)..width;
        let start = Parameters::flat((size / (genes - size)).ln(), width);
        let fit = smooth::fit(&rows, &Family::Binary, &[curved], &start)?;
        Ok(Test::new(wald(&fit, SHARE), fit.parameters.coefficients[SHARE]))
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
