//! The store: a genome × columns matrix of counts for each strand, in one immutable file.
//!
//! Open a [`Pack`], take its [`Column`]s, and read them through iterators, a [`Query`] or a [`Batch`].
//! A [`Writer`] makes a new one. `format-spec/` in the repository defines the file.

mod audit;
mod batch;
mod cells;
mod codec;
mod column;
mod cursor;
mod describe;
mod format;
mod gram;
mod iter;
mod kernel;
mod merge;
mod metadata;
mod pool;
mod query;
mod reader;
#[cfg(feature = "remote")]
mod remote;
mod select;
mod simd;
mod source;
mod subset;
mod summary;
mod tile;
mod verify;
mod writer;

pub use audit::Flag;
pub use batch::{Batch, Value};
pub use column::Column;
pub use format::VERSION as FORMAT_VERSION;
pub use gram::{Gram, Parity};
pub use iter::{Dense, NonZero};
pub use merge::{merge, merged_provenance};
pub use metadata::{ColumnInfo, Digest, Filters, KeepDup, Origin, Provenance, ReadTotals, Role};
pub use query::{Matrix, Query, Strands};
pub use reader::Pack;
pub use select::Selection;
pub use subset::Subset;
pub use writer::{Layout, Tile, Writer};

/// What the ridge needs to run its passes on decoded chunks.
#[cfg(feature = "analysis")]
pub(crate) mod scan {
    pub(crate) use super::TILE_RUN;
    pub use super::cells::{Cells, Moves};
    pub use super::cursor::Cursor;
    pub use super::gram::GramSums;
    pub use super::kernel::dot::Operand;
    pub use super::kernel::weigh::{WeightedSum, Weights};
    pub use super::pool::Pool;
    pub use super::source::Spill;
}

use std::ops::Range;

use crate::genome::{Bin, Grid};

/// The bins in a tile, the unit in which counts are stored, checked and shared among threads.
pub const TILE_BINS: usize = 8192;
/// The most columns that a pack may have.
pub const MAX_COLUMNS: usize = 30_000;
/// The most columns with the role of control. YᵀY grows with the square of their number.
pub const MAX_CONTROLS: usize = 4096;

/// The tiles that a thread takes at a time. Neighbours share mapped pages.
///
/// Left to itself, rayon deals out hundreds at once, and one thread then finishes a pass alone.
pub(crate) const TILE_RUN: usize = 8;

/// The number of tiles that cover a grid.
pub fn tile_count(grid: &Grid) -> usize {
    grid.bins().div_ceil(TILE_BINS)
}

/// The bins of one tile. Only the last tile can have fewer than [`TILE_BINS`].
pub fn tile_bins(grid: &Grid, tile: usize) -> Range<Bin> {
    tile * TILE_BINS..grid.bins().min((tile + 1) * TILE_BINS)
}

/// Cuts a run of bins at tile borders, into each tile and the cells wanted of it.
pub(crate) fn windows(bins: Range<Bin>) -> impl Iterator<Item = (usize, Range<usize>)> {
    let tiles = if bins.is_empty() { 0..0 } else { bins.start / TILE_BINS..bins.end.div_ceil(TILE_BINS) };
    tiles.map(move |tile| {
        let first = tile * TILE_BINS;
        (tile, bins.start.saturating_sub(first)..(bins.end - first).min(TILE_BINS))
    })
}
