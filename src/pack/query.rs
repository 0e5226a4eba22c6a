//! Regions × columns, as numbers in the columns' own units.

use std::ops::Range;

use super::cells::Cells;
use super::cursor::Cursor;
use super::{Column, ColumnInfo, Role, TILE_BINS, windows};
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Region, Strand};

/// Which strands a query adds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strands {
    /// The sum of both.
    #[default]
    Both,
    /// One of them. A track has no strands, and gives its values for either.
    Only(Strand),
}

impl Strands {
    /// The grid that the columns share, if each can give these strands.
    pub(super) fn check(self, columns: &[Column]) -> Result<&Grid> {
        let grid = Column::common_grid(columns)?;
        let strandless = |column: &&Column| column.info().role == Role::Sample && !column.info().stranded;
        if let (Self::Only(_), Some(column)) = (self, columns.iter().find(strandless)) {
            return Err(Error::request(format!(
                "column {} has no strands; ask for both, or leave it out",
                column.id()
            )));
        }
        Ok(grid)
    }

    /// The stored strands that make up a column's values.
    pub(super) fn of(&self, info: &ColumnInfo) -> &[Strand] {
        match self {
            Self::Only(strand) if info.stranded => std::slice::from_ref(strand),
            _ => info.strands(),
        }
    }
}

impl std::str::FromStr for Strands {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "both" => Ok(Self::Both),
            "+" | "forward" => Ok(Self::Only(Strand::Forward)),
            "-" | "reverse" => Ok(Self::Only(Strand::Reverse)),
            _ => Err(Error::request(format!("the strand is both, + or -, not \"{text}\""))),
        }
    }
}

/// The result of a query: rows of bins by columns, stored column after column.
///
/// Counts are exact, since they stay far below 2⁵³.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    rows: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The values of one column.
    pub fn column(&self, column: usize) -> &[f64] {
        &self.values[column * self.rows..][..self.rows]
    }

    /// All values, column after column.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }
}

/// Reads regions of some columns, which may lie in different packs of one grid.
///
/// It keeps its last tile, so many regions are fastest in genome order. Use one for each thread, or
/// give all the regions to a [`Batch`](super::Batch).
pub struct Query<'a> {
    columns: &'a [Column],
    grid: &'a Grid,
    strands: Strands,
    cursor: Cursor<'a>,
    cells: Box<Cells>,
    counts: [Vec<u32>; 2],
}

impl<'a> Query<'a> {
    /// A query of `columns`. Asking for one strand of unstranded counts is an error.
    pub fn new(columns: &'a [Column], strands: Strands) -> Result<Self> {
        let grid = strands.check(columns)?;
        let counts = [0, 1].map(|_| Vec::with_capacity(TILE_BINS));
        Ok(Self { columns, grid, strands, cursor: Cursor::new(columns), cells: Box::default(), counts })
    }

    /// A row for each bin that overlaps a region.
    pub fn region(&mut self, region: Region) -> Result<Matrix> {
        self.bins(bins_of(self.grid, region)?)
    }

    /// A row for each of a run of bins, which may cross contigs.
    pub fn bins(&mut self, bins: Range<Bin>) -> Result<Matrix> {
        self.check(&bins)?;
        let mut values = vec![0.0; bins.len() * self.columns.len()];
        self.read_into(bins.clone(), &mut values, |value| value)?;
        Ok(Matrix { rows: bins.len(), values })
    }

    /// As [`bins`](Self::bins), into the caller's buffer and number type, column after column.
    pub fn read_into<T>(
        &mut self,
        bins: Range<Bin>,
        out: &mut [T],
        convert: impl Fn(f64) -> T,
    ) -> Result<()> {
        self.check(&bins)?;
        let rows = bins.len();
        if out.len() != rows * self.columns.len() {
            return Err(Error::request(format!(
                "{} values do not fit {rows} bins of each column",
                out.len()
            )));
        }
        self.scan(bins, |column, row, piece| {
            out[column * rows + row..]
                .iter_mut()
                .zip(piece.values())
                .for_each(|(out, value)| *out = convert(value));
        })
    }

    /// A row for each `factor` bins of a region, the last perhaps for fewer: counts summed, tracks averaged.
    pub fn coarse(&mut self, region: Region, factor: usize) -> Result<Matrix> {
        if factor == 0 {
            return Err(Error::request("a coarse bin is at least 1 bin wide"));
        }
        let bins = bins_of(self.grid, region)?;
        let rows = bins.len().div_ceil(factor);
        let mut values = vec![0.0; rows * self.columns.len()];
        self.scan(bins.clone(), |column, mut row, piece| {
            let (end, mut pending) = (row + piece.counts[0].len(), piece.values());
            while row < end {
                let taken = (factor - row % factor).min(end - row);
                values[column * rows + row / factor] += pending.by_ref().take(taken).sum::<f64>();
                row += taken;
            }
        })?;
        for (column, values) in self.columns.iter().zip(values.chunks_mut(rows.max(1))) {
            if column.info().role == Role::Track {
                (0..).zip(values).for_each(|(row, sum)| *sum /= factor.min(bins.len() - row * factor) as f64);
            }
        }
        Ok(Matrix { rows, values })
    }

    /// One value for each column over all bins that overlap a region: counts summed, tracks averaged.
    pub fn sums(&mut self, region: Region) -> Result<Vec<f64>> {
        let mut sums = self.coarse(region, usize::MAX)?.values;
        sums.resize(self.columns.len(), 0.0);
        Ok(sums)
    }

    fn check(&self, bins: &Range<Bin>) -> Result<()> {
        if bins.end > self.grid.bins() {
            return Err(Error::request(format!("bins {bins:?} run past the last of {}", self.grid.bins())));
        }
        Ok(())
    }

    /// Visits each column's share of each tile, with the row at which it starts.
    fn scan(&mut self, bins: Range<Bin>, mut visit: impl FnMut(usize, usize, Piece<'_>)) -> Result<()> {
        let mut row = 0;
        for (tile, window) in windows(bins) {
            for (index, column) in self.columns.iter().enumerate() {
                let strands = self.strands.of(column.info());
                self.counts[1].clear();
                self.counts.iter_mut().for_each(|counts| counts.resize(window.len(), 0));
                for (&strand, counts) in strands.iter().zip(&mut self.counts) {
                    self.cursor.decode_window(tile, index, strand, window.clone(), &mut self.cells)?;
                    self.cells.copy_to(window.clone(), counts);
                }
                visit(index, row, Piece { column, counts: &self.counts });
            }
            row += window.len();
        }
        Ok(())
    }
}

pub(super) fn bins_of(grid: &Grid, region: Region) -> Result<Range<Bin>> {
    if region.contig >= grid.contigs().len() {
        return Err(Error::request(format!("there is no contig with index {}", region.contig)));
    }
    Ok(grid.region_bins(region))
}

/// The cells of up to two strands of one column.
struct Piece<'a> {
    column: &'a Column,
    counts: &'a [Vec<u32>; 2],
}

impl Piece<'_> {
    fn values(&self) -> impl Iterator<Item = f64> {
        let info = self.column.info();
        self.counts[0]
            .iter()
            .zip(&self.counts[1])
            .map(move |(&first, &second)| info.value_of(first) + f64::from(second))
    }
}
