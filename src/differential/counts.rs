//! The samples' counts in the wide bins of a comparison.

use std::ops::Range;

use rayon::prelude::*;

use super::saturation;
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Position, Region};
use crate::pack::{Column, Query, Role, Strands};

pub struct Counts {
    pub grid: Grid,
    /// Each sample's count in each bin, with strands summed. The treatments come first.
    pub samples: Vec<Vec<u32>>,
    pub treatments: usize,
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
        let samples: Vec<Vec<u32>> = columns.par_iter().map(read).collect::<Result<_>>()?;

        let total = |bin: Bin| samples.iter().map(|counts| u64::from(counts[bin])).sum::<u64>();
        let mut totals: Vec<u64> = (0..grid.bins()).map(total).collect();
        totals.sort_unstable();
        totals.dedup();
        let level = |bin| totals.binary_search(&total(bin)).unwrap_or_default() as u32;
        let levels = (0..grid.bins()).into_par_iter().map(level).collect();
        let totals = totals.iter().map(|&total| total as f64).collect();
        Ok(Self { grid, samples, treatments, totals, levels })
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
