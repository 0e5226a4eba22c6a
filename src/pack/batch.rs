//! Many regions, or long ones, read in one parallel call.

use std::ops::Range;

use rayon::prelude::*;

use super::cells::Cells;
use super::cursor::Cursor;
use super::pool::Pool;
use super::{Column, ColumnInfo, Query, Role, Strands, TILE_BINS, windows};
use crate::error::{Error, Result};
use crate::genome::{Bin, Region};

/// Columns that are decoded together, so that a row of the result is written a cache line at a time.
const GROUP: usize = 16;
/// The rows that are unpacked at a time, which keeps a group's counts in the first-level cache.
const STRIP: usize = 256;

/// A number type that a [`Batch`] can be read as: `u32`, `u64` or `f64`.
pub trait Value: Copy + Default + PartialEq + Send + Sync {
    /// Whether every value of a column fits, with its strands summed.
    fn holds(info: &ColumnInfo) -> bool;

    /// The value of a bin, from its cell on each of two strands.
    fn of(info: &ColumnInfo, first: u32, second: u32) -> Self;
}

impl Value for u32 {
    fn holds(info: &ColumnInfo) -> bool {
        info.role != Role::Track && info.total() <= u64::from(Self::MAX)
    }

    #[inline]
    fn of(_: &ColumnInfo, first: u32, second: u32) -> Self {
        first.wrapping_add(second)
    }
}

impl Value for u64 {
    fn holds(info: &ColumnInfo) -> bool {
        info.role != Role::Track
    }

    #[inline]
    fn of(_: &ColumnInfo, first: u32, second: u32) -> Self {
        Self::from(first) + Self::from(second)
    }
}

impl Value for f64 {
    fn holds(_: &ColumnInfo) -> bool {
        true
    }

    #[inline]
    fn of(info: &ColumnInfo, first: u32, second: u32) -> Self {
        info.value_of(first) + Self::from(second)
    }
}

/// Regions × columns, read by all threads at once.
///
/// The rows are the bins of each region in turn. Regions may overlap and come in any order; each chunk is
/// decoded once however many of them touch it. For one region after another, see [`Query`].
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    columns: &'a [Column],
    strands: Strands,
    regions: &'a [Region],
    runs: Vec<Range<Bin>>,
}

/// The rows of the result that one region has in one tile.
struct Share<'a, T> {
    tile: usize,
    window: Range<usize>,
    rows: &'a mut [T],
}

impl<'a> Batch<'a> {
    /// A batch of `columns`, which share a grid. It reads nothing yet.
    pub fn new(columns: &'a [Column], strands: Strands, regions: &'a [Region]) -> Result<Self> {
        let grid = strands.check(columns)?;
        let runs =
            regions.iter().map(|&region| super::query::bins_of(grid, region)).collect::<Result<_>>()?;
        Ok(Self { columns, strands, regions, runs })
    }

    /// The number of rows of each region.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().map(Range::len)
    }

    /// The number of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.lengths().sum(), self.columns.len())
    }

    /// Whether it can be read as `T`.
    pub fn fits<T: Value>(&self) -> bool {
        self.columns.iter().all(|column| T::holds(column.info()))
    }

    /// False if it lies in one tile, which [`read_into`](Self::read_into) reads on the calling thread.
    pub fn is_parallel(&self) -> bool {
        let mut tiles = self.runs.iter().cloned().flat_map(windows).map(|(tile, _)| tile);
        tiles.next().is_some_and(|first| tiles.any(|tile| tile != first))
    }

    /// All values, row after row.
    pub fn read<T: Value>(&self) -> Result<Vec<T>> {
        let (rows, columns) = self.shape();
        let mut values = vec![T::default(); rows * columns];
        self.read_into(&mut values)?;
        Ok(values)
    }

    /// As [`read`](Self::read), into the caller's buffer.
    pub fn read_into<T: Value>(&self, mut out: &mut [T]) -> Result<()> {
        let (rows, columns) = self.shape();
        if !self.fits::<T>() {
            return Err(Error::request(format!("these columns do not fit {}", std::any::type_name::<T>())));
        } else if out.len() != rows * columns {
            return Err(Error::request(format!("{} values do not fit {rows} rows of {columns}", out.len())));
        }
        let mut shares = Vec::new();
        for (tile, window) in self.runs.iter().cloned().flat_map(windows) {
            let rows = out.split_off_mut(..window.len() * columns).unwrap_or_default();
            shares.push(Share { tile, window, rows });
        }
        shares.sort_unstable_by_key(|share| share.tile);

        let workers = Pool::new(|| Worker::new(self.columns, self.strands));
        let fill = |shares: &mut [Share<'_, T>]| workers.with(|worker| worker.fill(shares));
        match self.is_parallel() {
            true => shares.par_chunk_by_mut(|a, b| a.tile == b.tile).try_for_each(fill),
            false => fill(&mut shares),
        }
    }

    /// For each column, the rows whose value is not zero, in order, and those values.
    pub fn non_zero<T: Value>(&self) -> Result<Vec<(Vec<usize>, Vec<T>)>> {
        let of_column = |column| {
            let values = Self { columns: std::slice::from_ref(column), ..self.clone() }.read::<T>()?;
            Ok(values.into_iter().enumerate().filter(|&(_, value)| value != T::default()).unzip())
        };
        self.columns.par_iter().map(of_column).collect()
    }

    /// A row for each region, as [`Query::sums`] gives it, row after row.
    pub fn sums(&self) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; self.regions.len() * self.columns.len()];
        let mut rows: Vec<_> = self.regions.iter().zip(sums.chunks_mut(self.columns.len())).collect();
        rows.sort_unstable_by_key(|&(region, _)| region);
        rows.par_chunks_mut(64).try_for_each(|rows| {
            let mut query = Query::new(self.columns, self.strands)?;
            rows.iter_mut()
                .try_for_each(|(region, row)| query.sums(**region).map(|sums| row.copy_from_slice(&sums)))
        })?;
        Ok(sums)
    }
}

struct Worker<'a> {
    columns: &'a [Column],
    strands: Strands,
    cursor: Cursor<'a>,
    /// Two strands of each column of a group.
    cells: Vec<[Cells; 2]>,
}

impl<'a> Worker<'a> {
    fn new(columns: &'a [Column], strands: Strands) -> Self {
        let cells = vec![Default::default(); GROUP.min(columns.len())];
        Self { columns, strands, cursor: Cursor::new(columns), cells }
    }

    /// Fills the shares of one tile.
    fn fill<T: Value>(&mut self, shares: &mut [Share<'_, T>]) -> Result<()> {
        let Some(tile) = shares.first().map(|share| share.tile) else { return Ok(()) };
        let widen = |(start, end): (usize, usize), share: &Share<'_, T>| {
            (start.min(share.window.start), end.max(share.window.end))
        };
        let (start, end) = shares.iter().fold((TILE_BINS, 0), widen);
        let (width, mut counts) = (self.columns.len(), [[0; STRIP]; 2]);

        for (first, group) in (0..).step_by(GROUP).zip(self.columns.chunks(GROUP)) {
            for ((index, column), cells) in (first..).zip(group).zip(&mut self.cells) {
                let strands = self.strands.of(column.info());
                cells[strands.len()..].iter_mut().for_each(Cells::clear);
                for (&strand, cells) in strands.iter().zip(cells) {
                    self.cursor.decode_window(tile, index, strand, start..end, cells)?;
                }
            }
            for Share { window, rows, .. } in &mut *shares {
                for strip in strips(window.clone()) {
                    let rows = &mut rows[(strip.start - window.start) * width..][..strip.len() * width];
                    for ((index, column), cells) in (first..).zip(group).zip(&self.cells) {
                        for (cells, counts) in cells.iter().zip(&mut counts) {
                            let counts = &mut counts[..strip.len()];
                            if cells.is_empty() {
                                counts.fill(0)
                            } else {
                                cells.copy_to(strip.clone(), counts)
                            }
                        }
                        let info = column.info();
                        let values = counts[0].iter().zip(&counts[1]).map(|(&a, &b)| T::of(info, a, b));
                        // Only a loop without a stride is vectorised.
                        if width == 1 {
                            rows.iter_mut().zip(values).for_each(|(out, value)| *out = value);
                        } else {
                            rows.chunks_exact_mut(width)
                                .zip(values)
                                .for_each(|(row, value)| row[index] = value);
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// Cuts a window at the multiples of [`STRIP`], where whole blocks of cells begin.
fn strips(window: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    (window.start / STRIP..window.end.div_ceil(STRIP))
        .map(move |strip| window.start.max(strip * STRIP)..window.end.min((strip + 1) * STRIP))
}
