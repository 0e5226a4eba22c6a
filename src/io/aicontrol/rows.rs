//! Which row of a matrix each bin of the pack comes from.

use std::ops::Range;
use std::sync::Arc;

use super::hg38;
use crate::error::Result;
use crate::genome::{Anchor, Bin, Contig, Contigs, Grid, Position};

const BIN_SIZE: u64 = 100;
/// Trailing zeros are not stored, so a cut file looks whole. But hg38 has reads this near to its last bin.
const HG38_SLACK_ROWS: u64 = 3000;

/// The grid of an imported pack, and where its bins lie among the matrices' rows.
///
/// AIControl joins contigs with no padding, so a row can straddle two. It goes to the contig that holds its
/// first base, and the next contig's bins start at a phase.
#[derive(Clone, Debug)]
pub struct Rows {
    grid: Arc<Grid>,
    /// The row of each contig's first bin.
    firsts: Vec<u64>,
    total: u64,
    hg38: bool,
}

impl Rows {
    /// The rows of matrices that were binned on `genome`'s contigs, in that order.
    ///
    /// With no genome, or with hg38 in any order but the published panel's, they are the published panel's
    /// rows, and the grid has its 25 main chromosomes.
    pub fn new(genome: Option<Contigs>) -> Result<Self> {
        match genome.map(|contigs| (hg38::is_exact_list(&contigs), contigs)) {
            Some((exact, contigs)) if exact || !hg38::is_same_assembly(&contigs) => {
                let mut bases = 0;
                let offset = |contig: &Contig| {
                    bases += u64::from(contig.length);
                    bases - u64::from(contig.length)
                };
                let offsets: Vec<u64> = contigs.iter().map(offset).collect();
                Self::at_offsets(contigs, &offsets, bases, exact)
            }
            _ => {
                let contigs = hg38::CHROMOSOMES.map(|(name, length, _)| Contig::new(name, length));
                let offsets = hg38::CHROMOSOMES.map(|(_, _, offset)| offset);
                Self::at_offsets(Contigs::new(contigs.to_vec())?, &offsets, hg38::BASES, true)
            }
        }
    }

    fn at_offsets(contigs: Contigs, offsets: &[u64], bases: u64, hg38: bool) -> Result<Self> {
        let phases = offsets.iter().map(|offset| (offset.next_multiple_of(BIN_SIZE) - offset) as Position);
        let grid = Grid::with_phases(contigs, BIN_SIZE as Position, Anchor::Leftmost, phases.collect())?;
        let firsts = offsets.iter().map(|offset| offset.div_ceil(BIN_SIZE)).collect();
        Ok(Self { grid: Arc::new(grid), firsts, total: bases.div_ceil(BIN_SIZE), hg38 })
    }

    /// The pack's grid, which counts a read at its leftmost base, as AIControl does.
    pub fn grid(&self) -> &Arc<Grid> {
        &self.grid
    }

    /// Whether these are the published panel's rows.
    pub fn is_hg38(&self) -> bool {
        self.hg38
    }

    /// Whether every row has a bin.
    pub fn is_whole(&self) -> bool {
        self.grid.bins() as u64 == self.total
    }

    pub(super) fn total(&self) -> u64 {
        self.total
    }

    /// The fewest rows that a file can store without having been cut short.
    pub(super) fn least(&self) -> u64 {
        if self.hg38 { self.total - HG38_SLACK_ROWS } else { 0 }
    }

    /// The runs of rows that some bins come from, in order.
    pub(super) fn of_bins(&self, bins: Range<Bin>) -> Vec<Range<u64>> {
        let run = |contig: usize| {
            let own = self.grid.contig_bins(contig);
            let row = |bin: Bin| self.firsts[contig] + (bin.clamp(own.start, own.end) - own.start) as u64;
            row(bins.start)..row(bins.end)
        };
        (self.grid.contig_of(bins.start)..=self.grid.contig_of(bins.end - 1)).map(run).collect()
    }
}
