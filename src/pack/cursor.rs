//! Reading any columns of one grid, tile by tile.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::cells::Cells;
use super::codec::Decoder;
use super::source::MAPPED_ALLOWANCE;
use super::tile::{self, TileReader};
use super::{Column, tile_bins};
use crate::error::Result;
use crate::genome::Strand;

/// One thread's way to the chunks of some columns, which may lie in different packs.
pub struct Cursor<'a> {
    columns: &'a [Column],
    readers: Vec<TileReader<'a>>,
    /// For each column, its reader and its index in that reader's pack.
    places: Vec<(usize, usize)>,
    /// The loaded tile, and its number of bins.
    tile: Option<(usize, usize)>,
    decoder: Decoder,
}

impl<'a> Cursor<'a> {
    pub fn new(columns: &'a [Column]) -> Self {
        Self::with_allowance(columns, MAPPED_ALLOWANCE)
    }

    /// A cursor that leaves up to `allowance` bytes of used tiles mapped.
    pub(super) fn with_allowance(columns: &'a [Column], allowance: u64) -> Self {
        let mut packs = Vec::new();
        let mut known = HashMap::new();
        let mut places = Vec::with_capacity(columns.len());
        for Column { pack, index } in columns {
            let reader = *known.entry(Arc::as_ptr(&pack.0)).or_insert_with(|| {
                packs.push((&*pack.0, Vec::new()));
                packs.len() - 1
            });
            packs[reader].1.extend(Strand::BOTH.map(|strand| tile::slot(*index, strand)));
            places.push((reader, *index));
        }
        let allowance = allowance / packs.len().max(1) as u64;
        let readers =
            packs.into_iter().map(|(store, slots)| TileReader::new(store, slots, allowance)).collect();
        Self { columns, readers, places, tile: None, decoder: Decoder::default() }
    }

    /// Moves to a tile, which costs nothing if the cursor is there already, and returns its number of bins.
    #[inline]
    pub fn seek(&mut self, tile: usize) -> Result<usize> {
        match self.tile {
            Some((loaded, bins)) if loaded == tile => Ok(bins),
            _ => self.load(tile),
        }
    }

    fn load(&mut self, tile: usize) -> Result<usize> {
        self.tile = None;
        self.readers.iter_mut().try_for_each(|reader| reader.load(tile))?;
        let bins = self.columns.first().map_or(0, |column| tile_bins(column.grid(), tile).len());
        self.tile = Some((tile, bins));
        Ok(bins)
    }

    /// The encoded counts of the cursor's `column`th column.
    pub(super) fn chunk(&mut self, tile: usize, column: usize, strand: Strand) -> Result<&[u8]> {
        self.seek(tile)?;
        let (reader, index) = self.places[column];
        self.readers[reader].chunk(tile::slot(index, strand))
    }

    /// Decodes a whole chunk.
    #[inline]
    pub fn decode(&mut self, tile: usize, column: usize, strand: Strand, out: &mut Cells) -> Result<()> {
        let bins = self.seek(tile)?;
        self.decode_window(tile, column, strand, 0..bins, out)
    }

    /// Decodes part of a chunk. Cells outside the window are left with any value.
    pub fn decode_window(
        &mut self,
        tile: usize,
        column: usize,
        strand: Strand,
        window: Range<usize>,
        out: &mut Cells,
    ) -> Result<()> {
        let (bins, (reader, index)) = (self.seek(tile)?, self.places[column]);
        let (reader, slot) = (&mut self.readers[reader], tile::slot(index, strand));
        self.decoder
            .decode(reader.chunk(slot)?, bins, window, out)
            .map_err(|fault| reader.damaged(Some(slot), fault))
    }
}
