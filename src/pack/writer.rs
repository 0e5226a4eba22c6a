//! Writing a pack, tile by tile.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::codec::Encoder;
use super::cursor::Cursor;
use super::format::{self, Section};
use super::gram::GramSums;
use super::pool::Pool;
use super::summary::{ColumnSummary, Summariser};
use super::{Column, ColumnInfo, Gram, Provenance, Role, tile, tile_bins, tile_count};
use crate::error::{AtPath, Error, Result};
use crate::genome::{Bin, Grid, Strand};
use crate::progress::Progress;
use crate::staging::Staging;

/// The chunks that each thread encodes between two writes, which bounds the memory in use.
const BATCH_CHUNKS: usize = 8192;

/// What a new pack says about itself, and its form.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// Its name, assembly, description and licence.
    pub provenance: Provenance,
    /// Whether to pass the chunks through zstd: smaller, and slower to read.
    pub compact: bool,
}

/// One tile of a new pack. Chunks that are not set stay empty.
pub struct Tile<'a> {
    index: usize,
    bins: Range<Bin>,
    chunks: Vec<Vec<u8>>,
    encoder: &'a mut Encoder,
}

impl Tile<'_> {
    /// Its index among the pack's tiles.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its bins.
    pub fn bins(&self) -> Range<Bin> {
        self.bins.clone()
    }

    /// Sets one strand of a column, with one cell for each of the tile's bins.
    pub fn set(&mut self, column: usize, strand: Strand, cells: &[u32]) -> Result<()> {
        let chunk =
            self.chunks.get_mut(tile::slot(column, strand)).filter(|_| cells.len() == self.bins.len());
        let misfit = || {
            Error::request(format!("{} cells of column {column} do not fit tile {}", cells.len(), self.index))
        };
        let chunk = chunk.ok_or_else(misfit)?;
        chunk.clear();
        self.encoder.encode(cells, chunk);
        Ok(())
    }
}

/// Streams a pack to a temporary file, in memory that does not grow with the genome.
///
/// The same counts give the same bytes with any number of threads. Nothing appears under the pack's name until
/// [`finish`](Self::finish).
pub struct Writer {
    path: PathBuf,
    staging: Staging,
    file: File,
    grid: Arc<Grid>,
    columns: Vec<ColumnInfo>,
    layout: Layout,
    /// Where each tile written so far starts, and where the next will.
    offsets: Vec<u64>,
    summaries: Vec<ColumnSummary>,
    /// YᵀY so far, and the stored controls, if any, whose products need not be summed again.
    gram: Gram,
    stored: Vec<Column>,
}

impl Writer {
    /// Starts a pack of these columns.
    pub fn create(
        path: impl AsRef<Path>,
        grid: &Arc<Grid>,
        columns: Vec<ColumnInfo>,
        layout: Layout,
    ) -> Result<Self> {
        ColumnInfo::check_all(&columns).map_err(Error::Request)?;
        let path = path.as_ref().to_owned();
        let mut staging = Staging::default();
        let mut file = staging.create(&path)?;
        file.write_all(&format::header(layout.compact)).at(&path)?;
        Ok(Self {
            gram: Gram::zeros(columns.iter().filter(|column| column.role == Role::Control).count()),
            summaries: vec![ColumnSummary::default(); columns.len()],
            offsets: vec![format::HEADER_BYTES],
            grid: Arc::clone(grid),
            stored: Vec::new(),
            path,
            staging,
            file,
            columns,
            layout,
        })
    }

    /// Writes a whole pack of existing columns, of any packs on one grid, without encoding them again.
    ///
    /// Their stored YᵀY is reused, and only the products between packs are computed.
    pub fn join(
        path: impl AsRef<Path>,
        columns: &[Column],
        layout: Layout,
        progress: &dyn Progress,
    ) -> Result<()> {
        let infos = columns.iter().map(|column| column.info().clone()).collect();
        let mut writer = Self::create(path, Column::common_grid(columns)?, infos, layout)?;
        writer.stored =
            columns.iter().filter(|column| column.info().role == Role::Control).cloned().collect();
        let cursors = Pool::new(|| Cursor::new(columns));
        progress.begin("Writing the pack", writer.tiles_left() as u64);
        writer.write_tiles(writer.tiles_left(), |tile| {
            progress.advance(1);
            cursors.with(|cursor| {
                for (slot, chunk) in tile.chunks.iter_mut().enumerate() {
                    chunk.extend(cursor.chunk(tile.index, slot / 2, Strand::BOTH[slot % 2])?);
                }
                Ok(())
            })
        })?;
        writer.finish()
    }

    /// How many tiles have yet to be written.
    pub fn tiles_left(&self) -> usize {
        tile_count(&self.grid) + 1 - self.offsets.len()
    }

    /// Writes the next `count` tiles, or as many as are left. `fill` is called on them in parallel.
    pub fn write_tiles(
        &mut self,
        count: usize,
        fill: impl Fn(&mut Tile<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let controls = self.gram.size() - 1;
        let mut groups = Gram::stored_groups(&self.stored);
        groups.resize(controls, None);
        let all_stored = controls > 0 && groups.iter().all(|group| group.is_some() && *group == groups[0]);
        let workers = Pool::new(|| {
            (Encoder::default(), Summariser::new(&self.columns, (!all_stored).then_some(&groups)))
        });
        let encode = |index: usize| {
            workers.with(|(encoder, summariser)| {
                let chunks = vec![Vec::new(); 2 * self.columns.len()];
                let mut tile = Tile { index, bins: tile_bins(&self.grid, index), chunks, encoder };
                fill(&mut tile)?;
                let summaries = summariser.add(tile.bins.len(), &tile.chunks).map_err(|(slot, fault)| {
                    Error::request(format!("column {}, tile {index}: {fault}", self.columns[slot / 2].id))
                })?;
                Ok((tile::assemble(index, &tile.chunks, self.layout.compact).at(&self.path)?, summaries))
            })
        };

        let tiles = self.offsets.len() - 1..self.offsets.len() - 1 + count.min(self.tiles_left());
        let batch_tiles =
            (BATCH_CHUNKS / (2 * self.columns.len())).clamp(1, 256) * rayon::current_num_threads();
        for first in tiles.clone().step_by(batch_tiles) {
            let batch: Vec<Result<_>> =
                (first..tiles.end.min(first + batch_tiles)).into_par_iter().map(encode).collect();
            for (index, encoded) in (first..).zip(batch) {
                let (bytes, summaries) = encoded?;
                self.file.write_all(&bytes).at(&self.path)?;
                self.offsets.push(self.offsets[index] + bytes.len() as u64);
                self.summaries
                    .iter_mut()
                    .zip(summaries.chunks(2))
                    .for_each(|(column, chunks)| column.add(index, chunks));
            }
        }
        let parts = workers.into_states().into_iter().filter_map(|(_, summariser)| summariser.gram);
        self.gram.combine(&GramSums::join(controls, parts), u128::wrapping_add);
        Ok(())
    }

    /// Leaves any remaining tiles empty, writes the sections, and gives the pack its name.
    pub fn finish(mut self) -> Result<()> {
        self.write_tiles(self.tiles_left(), |_| Ok(()))?;
        self.gram.fill_stored(&self.stored)?;
        for (info, summary) in self.columns.iter_mut().zip(self.summaries) {
            (info.totals, info.digest) = summary.finish();
        }
        let json = |bytes: serde_json::Result<Vec<u8>>| bytes.map_err(Error::request);
        let contents = [
            (format::GRAM, self.gram.encode()),
            (format::GRID, format::encode_grid(&self.grid)),
            (format::COLUMNS, json(serde_json::to_vec(&self.columns))?),
            (format::PROVENANCE, json(serde_json::to_vec(&self.layout.provenance))?),
            (format::TILE_INDEX, self.offsets.iter().flat_map(|offset| offset.to_le_bytes()).collect()),
        ];
        let (mut sections, mut start) = (Vec::new(), self.offsets[self.offsets.len() - 1]);
        for (tag, bytes) in contents {
            if bytes.len() as u64 > format::MAX_SECTION_BYTES {
                return Err(Error::input(
                    &self.path,
                    format!("section {} would be over 1 GiB", tag.escape_ascii()),
                ));
            }
            self.file.write_all(&bytes).at(&self.path)?;
            let end = start + bytes.len() as u64;
            sections.push(Section { tag, checksum: libdeflater::crc32(&bytes), bytes: start..end });
            start = end;
        }
        self.file
            .write_all(&format::trailer(&format::header(self.layout.compact), &sections))
            .at(&self.path)?;
        self.staging.commit()
    }
}
