//! Differential binding between two conditions.
//!
//! The LOESS, the mixture and the patterns follow Taslim et al. (2009). Regions, replicates and global
//! changes go beyond that paper. [`compare`] is the whole method.

mod bias;
mod change;
mod counts;
mod enriched;
mod expectation;
mod fragments;
mod genes;
mod options;
mod output;
mod patterns;
mod regions;
mod saturation;
mod scaling;
mod tally;
mod two_step;

pub use change::{Call, Change};
pub use expectation::Difference;
pub use genes::{GeneChange, Genes};
pub use options::{GeneScore, Normalization, Options};
pub use patterns::{PROFILE_POINTS, Pattern, Profile};
pub use regions::RegionChange;
pub use scaling::{Sample, Scaling};

use self::counts::Counts;
use self::expectation::Expectation;
use self::tally::Tester;
use crate::error::Result;
use crate::genome::{Contigs, Grid, Position, Region};
use crate::io::annotation::Gene;
use crate::pack::Column;

/// What differs between two conditions.
pub struct Comparison {
    /// The samples' scales, the global shift, and the normalisation that was used.
    pub scaling: Scaling,
    /// Every enriched region, called or not, in genome order.
    pub regions: Vec<RegionChange>,
    /// Every gene that was given.
    pub genes: Genes,
    /// The contigs under the names that are written. They start as the grid's, and may be replaced by aliases.
    pub names: Contigs,
    counts: Counts,
    expectation: Expectation,
}

/// Compares the `treatment` samples with the `control` samples, in enriched regions and in any `genes`.
///
/// All columns must hold counts on one grid. Time and memory are linear in bins × samples.
///
/// ```
/// use std::sync::Arc;
/// use ctrlpack::differential::{Call, Options, compare};
/// use ctrlpack::genome::{Contig, Contigs, Grid};
/// use ctrlpack::pack::{Column, ColumnInfo};
///
/// // Twenty sites over a flat background. The treatment loses the first.
/// let grid = Arc::new(Grid::new(Contigs::new(vec![Contig::new("chr1", 2_000_000)])?, 1000)?);
/// let sample = |id, first_site| {
///     Column::from_fn(&grid, ColumnInfo::sample(id), |_strand, _bins, cells| {
///         cells.fill(3);
///         cells.iter_mut().step_by(100).skip(first_site).for_each(|cell| *cell = 60);
///     })
/// };
/// let found = compare(&[sample("drug", 1)?], &[sample("vehicle", 0)?], &[], &Options::default())?;
/// let calls: Vec<_> = found.called_regions().map(|site| (site.region.start, site.change.call)).collect();
/// assert_eq!(calls, [(0, Call::Down)]);
/// # Ok::<(), ctrlpack::Error>(())
/// ```
pub fn compare(
    treatment: &[Column],
    control: &[Column],
    genes: &[Gene],
    options: &Options,
) -> Result<Comparison> {
    options.check(treatment.len(), control.len())?;
    let columns = [treatment, control].concat();
    let counts = Counts::read(&columns, treatment.len(), options.bin_size)?;
    let enriched = enriched::stretches(&counts);
    let scaling = Scaling::new(&columns, &counts, &enriched, &options.normalization)?;
    let expectation = match scaling.normalization {
        Normalization::Loess => two_step::fit(&counts, &enriched),
        _ => Expectation::proportional(&counts, &scaling),
    };
    let tester = Tester { counts: &counts, scaling: &scaling, expectation: &expectation, options };
    let regions = regions::test(&tester, &enriched)?;
    let mut genes = genes::test(&tester, genes)?;
    patterns::describe(&mut genes.changes, &columns, treatment.len())?;
    Ok(Comparison { scaling, regions, genes, names: counts.grid.contigs().clone(), counts, expectation })
}

impl Comparison {
    /// The bins in which the samples were compared.
    pub fn grid(&self) -> &Grid {
        &self.counts.grid
    }

    /// The contigs that were left out because some sample has no read on them.
    pub fn stripped_contigs(&self) -> Vec<&str> {
        self.counts.stripped.iter().map(|&contig| &*self.names[contig].name).collect()
    }

    /// For each sample, the bases by which its fragments were shortened to match the others'.
    pub fn excess_lengths(&self) -> &[Position] {
        &self.counts.excess_lengths
    }

    /// The regions that gained or lost binding.
    pub fn called_regions(&self) -> impl Iterator<Item = &RegionChange> {
        self.regions.iter().filter(|region| region.change.call != Call::None)
    }

    /// The normalised difference in each bin that has reads, in genome order.
    pub fn track(&self) -> impl Iterator<Item = (Region, f32)> {
        let normalised = |bin| self.expectation.difference(&self.counts, bin).normalised as f32;
        self.counts.occupied().map(move |bin| (self.grid().span(bin..bin + 1), normalised(bin)))
    }

    /// The differences in enough bins to draw them all: at most 500 for each total count.
    pub fn differences(&self) -> impl Iterator<Item = Difference> {
        let mut seen = vec![0; self.counts.totals.len()];
        let wanted = self.counts.occupied().filter(move |&bin| {
            seen[self.counts.level(bin)] += 1;
            seen[self.counts.level(bin)] <= 500
        });
        wanted.map(|bin| self.expectation.difference(&self.counts, bin))
    }
}

#[cfg(test)]
mod tests;
