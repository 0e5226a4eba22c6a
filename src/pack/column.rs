//! One column, of a pack or freshly binned: the only way that analyses reach counts.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::codec::Encoder;
use super::pool::Pool;
use super::reader::{Bytes, Store};
use super::summary::{ColumnSummary, Summariser};
use super::{ColumnInfo, Dense, NonZero, Pack, Provenance, Role, TILE_RUN, tile, tile_bins, tile_count};
use crate::error::{AtPath, Error, Result};
use crate::genome::{Bin, Grid, Strand};

/// A cheap handle to one column. It keeps its pack open.
#[derive(Clone)]
pub struct Column {
    pub(super) pack: Pack,
    pub(super) index: usize,
}

impl Column {
    /// Makes a column in memory, compressed as it would be in a pack.
    ///
    /// `fill` is called in parallel for each strand and tile, with the tile's bins and their cells, all zero.
    /// An unstranded column has only the forward strand.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use ctrlpack::genome::{Contig, Contigs, Grid, Strand};
    /// use ctrlpack::pack::{Column, ColumnInfo};
    ///
    /// let grid = Arc::new(Grid::new(Contigs::new(vec![Contig::new("chr1", 300)])?, 100)?);
    /// let column = Column::from_fn(&grid, ColumnInfo::sample("ip"), |_strand, _bins, cells| cells[1] = 7)?;
    /// assert_eq!(column.non_zero(Strand::Forward).collect::<Result<Vec<_>, _>>()?, [(1, 7)]);
    /// # Ok::<(), ctrlpack::Error>(())
    /// ```
    pub fn from_fn(
        grid: &Arc<Grid>,
        mut info: ColumnInfo,
        fill: impl Fn(Strand, Range<Bin>, &mut [u32]) + Sync,
    ) -> Result<Self> {
        ColumnInfo::check_all(std::slice::from_ref(&info)).map_err(Error::Request)?;
        let workers = Pool::new(|| {
            (Encoder::default(), Vec::new(), Summariser::new(std::slice::from_ref(&info), None))
        });
        let encode = |index: usize| {
            workers.with(|(encoder, cells, summariser)| {
                let bins = tile_bins(grid, index);
                let mut chunks = [Vec::new(), Vec::new()];
                for &strand in info.strands() {
                    cells.clear();
                    cells.resize(bins.len(), 0);
                    fill(strand, bins.clone(), cells);
                    encoder.encode(cells, &mut chunks[strand as usize]);
                }
                let summary =
                    summariser.add(bins.len(), &chunks).map_err(|(_, fault)| Error::request(fault))?;
                Ok((tile::assemble(index, &chunks, false).at(info.id.as_ref())?, summary))
            })
        };
        let tiles: Vec<_> = (0..tile_count(grid))
            .into_par_iter()
            .with_max_len(TILE_RUN)
            .map(encode)
            .collect::<Result<_>>()?;
        drop(workers);

        let mut bytes = Vec::with_capacity(tiles.iter().map(|(tile, _)| tile.len()).sum());
        let (mut offsets, mut whole) = (vec![0], ColumnSummary::default());
        for (index, (tile, summary)) in tiles.into_iter().enumerate() {
            bytes.extend(tile);
            offsets.push(bytes.len() as u64);
            whole.add(index, &summary);
        }
        (info.totals, info.digest) = whole.finish();
        let bytes = Bytes { name: info.id.clone(), source: Box::new(bytes) };
        Ok(Self::alone(bytes, grid, info, offsets))
    }

    fn alone(bytes: Bytes, grid: &Arc<Grid>, info: ColumnInfo, offsets: Vec<u64>) -> Self {
        let (grid, provenance) = (Arc::clone(grid), Provenance::default());
        let store = Store {
            bytes,
            compact: false,
            grid,
            columns: vec![info],
            provenance,
            offsets,
            sections: Vec::new(),
        };
        Self { pack: Pack(Arc::new(store)), index: 0 }
    }

    /// Moves a column made by [`from_fn`](Self::from_fn) out of memory.
    #[cfg(feature = "analysis")]
    pub(crate) fn spill(self, spill: &super::source::Spill) -> Result<Self> {
        let store = &self.pack.0;
        let source = spill.keep(&store.bytes.read(0..self.pack.size())?)?;
        Ok(Self::alone(
            Bytes { name: store.bytes.name.clone(), source },
            &store.grid,
            self.info().clone(),
            store.offsets.clone(),
        ))
    }

    /// Its id.
    pub fn id(&self) -> &str {
        &self.info().id
    }

    /// Its role, metadata and totals.
    pub fn info(&self) -> &ColumnInfo {
        &self.pack.0.columns[self.index]
    }

    /// The bins that it counts in.
    pub fn grid(&self) -> &Arc<Grid> {
        self.pack.grid()
    }

    /// Every bin's cell on one strand, in order. [`ColumnInfo::value_of`] turns a track's cell into its value.
    pub fn dense(&self, strand: Strand) -> Dense<'_> {
        Dense::new(self, strand)
    }

    /// The bins whose cell on one strand is not zero, with their cells, in order.
    pub fn non_zero(&self, strand: Strand) -> NonZero<'_> {
        NonZero::new(self, strand)
    }

    /// False only if a tile holds no count. For a freshly binned column, exactly then. It reads nothing.
    #[cfg(feature = "analysis")]
    pub(crate) fn may_hold_counts(&self, tile: usize) -> bool {
        self.pack.0.offsets[tile] < self.pack.0.offsets[tile + 1]
    }

    /// The tiles that [may hold counts](Self::may_hold_counts).
    #[cfg(feature = "analysis")]
    pub(crate) fn occupied_tiles(&self) -> Vec<usize> {
        (0..tile_count(self.grid())).filter(|&tile| self.may_hold_counts(tile)).collect()
    }

    /// The pack whose stored YᵀY covers this column, and the column's index there.
    pub(super) fn gram_place(&self) -> Option<(&Pack, usize)> {
        let store = &self.pack.0;
        let before = store.columns[..self.index].iter().filter(|column| column.role == Role::Control).count();
        (self.info().role == Role::Control && !store.sections.is_empty()).then_some((&self.pack, before))
    }

    /// The grid that all these columns share. It is an error if there are none, or if grids differ.
    pub(crate) fn common_grid(columns: &[Self]) -> Result<&Arc<Grid>> {
        let first = columns.first().ok_or_else(|| Error::request("no columns were given"))?;
        for pair in columns.windows(2).filter(|pair| !Arc::ptr_eq(pair[0].grid(), pair[1].grid())) {
            if let Some(difference) = pair[0].grid().difference(pair[1].grid()) {
                let (a, b) = (pair[0].pack.location(), pair[1].pack.location());
                return Err(Error::request(format!("{a} and {b} are on different grids: {difference}")));
            }
        }
        Ok(first.grid())
    }
}

impl Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Column({}:{})", self.pack.location(), self.id())
    }
}
