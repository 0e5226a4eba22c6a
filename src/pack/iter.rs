//! Iterators over one strand of a column. They decode a tile at a time, into buffers that they keep.

use std::ops::Range;

use super::cells::Cells;
use super::cursor::Cursor;
use super::{Column, TILE_BINS, tile_bins};
use crate::error::Result;
use crate::genome::{Bin, Strand};

/// Every cell of one strand of a column. After an error it ends.
pub struct Dense<'a> {
    column: &'a Column,
    strand: Strand,
    cursor: Cursor<'a>,
    cells: Box<Cells>,
    counts: Vec<u32>,
    /// The bins that `counts` holds.
    loaded: Range<Bin>,
    next: Bin,
}

impl<'a> Dense<'a> {
    pub(super) fn new(column: &'a Column, strand: Strand) -> Self {
        let cursor = Cursor::new(std::slice::from_ref(column));
        Self {
            column,
            strand,
            cursor,
            cells: Box::default(),
            counts: vec![0; TILE_BINS],
            loaded: 0..0,
            next: 0,
        }
    }

    /// Makes `bin` the next one, forwards or backwards, without reading anything.
    pub fn seek(&mut self, bin: Bin) {
        self.next = bin;
    }

    /// The cells from the next bin to the end of its tile.
    #[inline]
    fn rest_of_tile(&mut self) -> Option<Result<&[u32]>> {
        if !self.loaded.contains(&self.next) {
            if self.next >= self.column.grid().bins() {
                return None;
            } else if let Err(error) = self.load() {
                self.next = Bin::MAX;
                return Some(Err(error));
            }
        }
        Some(Ok(&self.counts[self.next - self.loaded.start..self.loaded.len()]))
    }

    #[cold]
    fn load(&mut self) -> Result<()> {
        let tile = self.next / TILE_BINS;
        self.loaded = 0..0;
        self.cursor.decode(tile, 0, self.strand, &mut self.cells)?;
        self.cells.copy_to(0..TILE_BINS, &mut self.counts);
        self.loaded = tile_bins(self.column.grid(), tile);
        Ok(())
    }
}

impl Iterator for Dense<'_> {
    type Item = Result<u32>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let cell = self.rest_of_tile()?.map(|cells| cells[0]);
        self.next = self.next.saturating_add(1);
        Some(cell)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        self.seek(self.next.saturating_add(skipped));
        self.next()
    }
}

/// The cells of one strand of a column that are not zero, with their bins. After an error it ends.
pub struct NonZero<'a>(Dense<'a>);

impl<'a> NonZero<'a> {
    pub(super) fn new(column: &'a Column, strand: Strand) -> Self {
        Self(Dense::new(column, strand))
    }

    /// Goes on from `bin`, forwards or backwards, without reading anything.
    pub fn seek(&mut self, bin: Bin) {
        self.0.seek(bin);
    }
}

impl Iterator for NonZero<'_> {
    type Item = Result<(Bin, u32)>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let cells = match self.0.rest_of_tile()? {
                Ok(cells) => cells,
                Err(error) => return Some(Err(error)),
            };
            let Some((zeros, &cell)) = cells.iter().enumerate().find(|&(_, &cell)| cell != 0) else {
                self.0.next = self.0.loaded.end;
                continue;
            };
            self.0.next += zeros + 1;
            return Some(Ok((self.0.next - 1, cell)));
        }
    }
}
