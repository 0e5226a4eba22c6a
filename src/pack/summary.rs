//! What a pack stores about its counts: totals, digests and YᵀY. The writer and `verify` both work them out here.

use sha2::{Digest as _, Sha256};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::cells::Cells;
use super::codec::{Decoder, Fault};
use super::gram::GramSums;
use super::{ColumnInfo, Digest, Role, tile};
use crate::genome::Strand;

/// The sum of a chunk's cells, and a hash of them that does not depend on their encoding.
#[derive(Clone, Copy, Default)]
pub struct ChunkSummary {
    total: u64,
    fingerprint: u64,
}

impl ChunkSummary {
    fn of(cells: &Cells) -> Self {
        let mut overflow = Vec::new();
        for (cell, rest) in &cells.overflow {
            overflow.extend(cell.to_le_bytes());
            overflow.extend(rest.to_le_bytes());
        }
        Self { total: cells.total(), fingerprint: xxh3_64_with_seed(&overflow, xxh3_64(cells.bytes())) }
    }
}

/// One column's summary, from its tiles in order.
#[derive(Clone, Default)]
pub struct ColumnSummary {
    totals: [u64; 2],
    hash: Sha256,
}

impl ColumnSummary {
    /// Adds a tile's forward and reverse chunk.
    pub fn add(&mut self, tile: usize, chunks: &[ChunkSummary]) {
        for (strand, chunk) in chunks.iter().enumerate().filter(|(_, chunk)| chunk.total > 0) {
            self.totals[strand] += chunk.total;
            self.hash.update(((2 * tile + strand) as u32).to_le_bytes());
            self.hash.update(chunk.fingerprint.to_le_bytes());
        }
    }

    pub fn finish(self) -> ([u64; 2], Digest) {
        (self.totals, Digest(self.hash.finalize().into()))
    }
}

/// One thread's share of the work.
pub struct Summariser<'a> {
    columns: &'a [ColumnInfo],
    decoder: Decoder,
    /// One for each control if YᵀY is wanted, and then a spare for all other columns.
    cells: Vec<Cells>,
    pub gram: Option<GramSums>,
}

impl<'a> Summariser<'a> {
    /// With `groups`, one for each control, it sums YᵀY too.
    pub fn new(columns: &'a [ColumnInfo], groups: Option<&[Option<usize>]>) -> Self {
        let cells = vec![Cells::default(); groups.map_or(0, <[_]>::len) + 1];
        Self { columns, decoder: Decoder::default(), cells, gram: groups.map(GramSums::new) }
    }

    /// Summarises each slot of a tile with `bins` bins, or names a slot that breaks the format.
    pub fn add(&mut self, bins: usize, chunks: &[Vec<u8>]) -> Result<Vec<ChunkSummary>, (usize, Fault)> {
        let mut summaries = vec![ChunkSummary::default(); chunks.len()];
        let spare = self.cells.len() - 1;
        for strand in Strand::BOTH {
            let mut controls = 0..spare;
            for (column, info) in self.columns.iter().enumerate() {
                let slot = tile::slot(column, strand);
                let place = if info.role == Role::Control { controls.next() } else { None };
                let cells = &mut self.cells[place.unwrap_or(spare)];
                self.decoder.decode(&chunks[slot], bins, 0..bins, cells).map_err(|fault| (slot, fault))?;
                if !chunks[slot].is_empty() && !info.strands().contains(&strand) {
                    return Err((slot, "an unstranded column has a reverse chunk"));
                } else if !cells.is_empty() {
                    summaries[slot] = ChunkSummary::of(cells);
                }
            }
            if let Some(gram) = &mut self.gram {
                gram.add(strand, self.cells[..spare].iter(), [bins.div_ceil(2), bins / 2]);
            }
        }
        Ok(summaries)
    }
}
