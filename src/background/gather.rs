//! YᵀY over scattered bins, which are packed into whole tiles so that the same kernel serves.

use std::ops::Range;

use bitvec::slice::BitSlice;

use crate::genome::{Bin, Strand};
use crate::pack::TILE_BINS;
use crate::pack::scan::{Cells, GramSums, Moves};

/// The bins to gather for one IP: those that its fit leaves out or, if they are fewer, those that it keeps.
pub struct Rows<'a> {
    mask: &'a BitSlice,
    pub excluded: bool,
}

impl<'a> Rows<'a> {
    /// `None` if nothing is excluded.
    pub fn fewer_of(mask: &'a BitSlice) -> Option<Self> {
        let excluded = mask.count_ones();
        (excluded > 0).then_some(Self { mask, excluded: 2 * excluded <= mask.len() })
    }

    /// Their cells in a tile.
    pub fn within(&self, bins: Range<Bin>) -> Vec<usize> {
        if self.excluded {
            self.mask[bins].iter_ones().collect()
        } else {
            self.mask[bins].iter_zeros().collect()
        }
    }
}

pub struct Gather {
    /// For each strand, a tile of gathered rows for each column. Rows keep their parity.
    tiles: [Vec<Cells>; 2],
    /// The even and the odd rows in them.
    filled: [usize; 2],
    moves: Moves,
    sums: GramSums,
}

impl Gather {
    pub fn new(columns: usize) -> Self {
        let tiles = [0, 1].map(|_| vec![Cells::default(); columns]);
        Self { tiles, filled: [0; 2], moves: Moves::default(), sums: GramSums::new(&vec![None; columns]) }
    }

    /// Makes room for these cells of the next tile, and says whether there are any.
    pub fn begin_tile(&mut self, cells: Vec<usize>) -> bool {
        let odd = cells.iter().filter(|&cell| cell % 2 == 1).count();
        if (self.filled[0] + cells.len() - odd).max(self.filled[1] + odd) > TILE_BINS / 2 {
            self.flush();
        }
        self.moves.clear();
        for cell in cells {
            self.moves.push(cell, 2 * self.filled[cell % 2] + cell % 2);
            self.filled[cell % 2] += 1;
        }
        !self.moves.is_empty()
    }

    /// Takes those cells from one column's chunk.
    pub fn take(&mut self, strand: Strand, column: usize, cells: &Cells) {
        self.tiles[strand as usize][column].take_from(cells, &self.moves);
    }

    fn flush(&mut self) {
        for (strand, tiles) in Strand::BOTH.into_iter().zip(&mut self.tiles) {
            self.sums.add(strand, tiles.iter(), self.filled);
            tiles.iter_mut().for_each(Cells::clear);
        }
        self.filled = [0; 2];
    }

    pub fn finish(mut self) -> GramSums {
        self.flush();
        self.sums
    }
}
