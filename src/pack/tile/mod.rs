//! A tile's bytes: a directory, and then its chunks, singly or in zstd groups.
//!
//! Either way the payload is a run of *blocks*, and the directory gives each block's end and checksum.

mod read;
mod write;

pub use read::TileReader;
pub use write::assemble;

use crate::genome::Strand;

/// The chunks in one block of a compact tile. Fewer waste space on code tables, and more slow down queries.
const GROUP_CHUNKS: usize = 16;
/// A block's end and its checksum.
const ENTRY_BYTES: usize = 8;
const MAX_CHUNK_BYTES: usize = u16::MAX as usize;

/// The place of a column's chunk among those of a tile.
pub fn slot(column: usize, strand: Strand) -> usize {
    2 * column + strand as usize
}

/// The seed ties a block to its place, and is never zero, so that a zeroed directory cannot pass as empty.
#[inline]
fn checksum(tile: usize, block: usize, bytes: &[u8]) -> u32 {
    let mut crc = libdeflater::Crc::with_initial((tile as u32) << 16 | (block as u32 + 1));
    crc.update(bytes);
    crc.sum()
}
