//! The samples' counts in the wide bins of a comparison.

use std::ops::Range;

use rayon::prelude::*;

use super::{fragments, saturation};
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Position, Region};
use crate::pack::{Column, Query, Role, Strands};

/// A sample was stripped of a contig if it has no read there, though the others would give it this many bins.
const MISSING_BINS: f64 = 50.0;

pub struct Counts {
    pub grid: Grid,
    /// Each sample's count in each bin, with strands summed. The treatments come first.
    pub samples: Vec<Vec<u32>>,
    pub treatments: usize,
    /// The contigs that some sample lacks, and that are emptied in all.
    pub stripped: Vec<usize>,
    /// The bases that were taken off each sample's fragments.
    pub excess_lengths: Vec<Position>,
    /// The distinct totals of a bin over all samples, ascending. Millions of bins have a few thousand.
    pub totals: Vec<f64>,
    levels: Vec<u32>,
}

impl Counts {
    pub fn read(columns: &[Column], treatments: usize, bin_size: Position) -> Result<Self> {
        for column in columns {
            if column.info().role == Role::Track {
                return Err(Error::request(format!(
                    "{} is a track; only counts can be compared",
                    column.id()
                )));
            } else if column.info().total() == 0 {
                return Err(Error::request(format!("{} has no reads to compare", column.id())));
            }
        }
        let fine = Column::common_grid(columns)?;
        let (contigs, factor) = (fine.contigs(), bin_size.div_ceil(fine.bin_size()));
        let width =
            factor.checked_mul(fine.bin_size()).ok_or_else(|| Error::request("the bins are too wide"))?;
        let phases = (0..contigs.len()).map(|contig| fine.phase(contig)).collect();
        let grid = Grid::with_phases(contigs.clone(), width, fine.anchor(), phases)?;
        let read = |column| {
            let mut query = Query::new(std::slice::from_ref(column), Strands::Both)?;
            let mut counts = Vec::with_capacity(grid.bins());
            for contig in 0..contigs.len() {
                let sums = query.coarse(Region::whole(contigs, contig), factor as usize)?;
                counts.extend(sums.column(0).iter().map(|&sum| sum as u32));
            }
            saturation::restore(column, columns, &grid, &mut counts)?;
            Ok(counts)
        };
        let mut samples: Vec<Vec<u32>> = columns.par_iter().map(read).collect::<Result<_>>()?;
        let excess_lengths = fragments::excess_lengths(columns, &grid, |bin| sum_at(&samples, bin))?;
        (columns, &excess_lengths, &mut samples)
            .into_par_iter()
            .try_for_each(|(column, &excess, counts)| fragments::shorten(column, excess, &grid, counts))?;
        let stripped = empty_stripped_contigs(&grid, columns, &mut samples)?;

        let total = |bin: Bin| sum_at(&samples, bin);
        let mut totals: Vec<u64> = (0..grid.bins()).map(total).collect();
        totals.sort_unstable();
        totals.dedup();
        let level = |bin| totals.binary_search(&total(bin)).unwrap_or_default() as u32;
        let levels = (0..grid.bins()).into_par_iter().map(level).collect();
        let totals = totals.iter().map(|&total| total as f64).collect();
        Ok(Self { grid, samples, treatments, stripped, excess_lengths, totals, levels })
    }

    /// The index of a bin's total among [`totals`](Self::totals).
    pub fn level(&self, bin: Bin) -> usize {
        self.levels[bin] as usize
    }

    /// The reads of all samples in a bin.
    pub fn total(&self, bin: Bin) -> f64 {
        self.totals[self.level(bin)]
    }

    /// The reads of the treatment samples in a bin.
    pub fn treated(&self, bin: Bin) -> f64 {
        self.samples[..self.treatments].iter().map(|counts| f64::from(counts[bin])).sum()
    }

    /// The bins that have reads. An empty bin is no evidence, and enters no fit and no score.
    pub fn occupied(&self) -> impl Iterator<Item = Bin> {
        (0..self.grid.bins()).filter(|&bin| self.total(bin) > 0.0)
    }

    /// Each sample's reads in a run of bins.
    pub fn sums(&self, bins: Range<Bin>) -> Vec<f64> {
        self.samples.iter().map(|counts| counts[bins.clone()].iter().copied().map(f64::from).sum()).collect()
    }

    /// Cuts one value for each sample into the treatments' and the controls'.
    pub fn conditions<'a, T>(&self, values: &'a [T]) -> [&'a [T]; 2] {
        values.split_at(self.treatments).into()
    }

    /// Adds up one value for each sample into the treatments' sum and the controls'.
    pub fn pool(&self, values: &[f64]) -> [f64; 2] {
        self.conditions(values).map(|values| values.iter().sum())
    }

    /// The degrees of freedom among replicates.
    pub fn replication(&self) -> usize {
        self.samples.len() - 2
    }
}

fn sum_at(samples: &[Vec<u32>], bin: Bin) -> u64 {
    samples.iter().map(|counts| u64::from(counts[bin])).sum()
}

/// Empties, in all samples, the contigs that any was stripped of, and lists them.
fn empty_stripped_contigs(grid: &Grid, columns: &[Column], samples: &mut [Vec<u32>]) -> Result<Vec<usize>> {
    let contigs = 0..grid.contigs().len();
    let stripped: Vec<usize> =
        contigs.filter(|&contig| is_stripped(grid.contig_bins(contig), columns, samples)).collect();
    for counts in samples {
        stripped.iter().for_each(|&contig| counts[grid.contig_bins(contig)].fill(0));
        if counts.iter().all(|&count| count == 0) {
            return Err(Error::request("the samples have reads on different contigs; use one assembly"));
        }
    }
    Ok(stripped)
}

fn is_stripped(bins: Range<Bin>, columns: &[Column], samples: &[Vec<u32>]) -> bool {
    let fill = |(column, counts): (&Column, &Vec<u32>)| {
        (column.info().total() as f64, counts[bins.clone()].iter().filter(|&&count| count > 0).count() as f64)
    };
    let filled: Vec<(f64, f64)> = columns.iter().zip(samples).map(fill).collect();
    let is_due = |own: f64| filled.iter().any(|(depth, bins)| bins * (own / depth).min(1.0) >= MISSING_BINS);
    filled.iter().any(|&(depth, bins)| bins == 0.0 && is_due(depth))
}
