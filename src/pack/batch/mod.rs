//! Many regions, or long ones, read in one parallel call.

mod value;
mod worker;

use std::ops::Range;

use rayon::prelude::*;

pub use self::value::Value;
use self::worker::{Share, Worker};
use super::pool::Pool;
use super::{Column, Query, Strands, windows};
use crate::error::{Error, Result};
use crate::genome::{Bin, Region};

/// Regions × columns, read by all threads at once.
///
/// The rows are the bins of each region in turn. Regions may overlap and come in any order; each chunk is
/// decoded once however many of them touch it. The pages that it reads stay mapped, which makes the
/// next batch quicker. For one region after another, see [`Query`].
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    columns: &'a [Column],
    strands: Strands,
    regions: &'a [Region],
    runs: Vec<Range<Bin>>,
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
