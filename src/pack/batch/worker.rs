//! One thread's work on a batch: from the chunks of a tile to rows of the result.

use std::ops::Range;

use super::Value;
use crate::error::Result;
use crate::pack::cells::Cells;
use crate::pack::cursor::Cursor;
use crate::pack::{Column, ColumnInfo, Strands, TILE_BINS};

/// Columns that are decoded together, so that a row of the result is written whole cache lines at a time.
const GROUP: usize = 32;
/// The rows that are unpacked at a time, which keeps a group's counts in the first-level cache.
const STRIP: usize = 256;

/// The rows of the result that one region has in one tile.
pub struct Share<'a, T> {
    pub tile: usize,
    pub window: Range<usize>,
    pub rows: &'a mut [T],
}

/// One column's strands in a tile. A strand that is not wanted is empty.
struct Decoded<'a> {
    info: &'a ColumnInfo,
    cells: [Cells; 2],
}

pub struct Worker<'a> {
    columns: &'a [Column],
    strands: Strands,
    cursor: Cursor<'a>,
    group: Vec<Decoded<'a>>,
}

impl<'a> Worker<'a> {
    pub fn new(columns: &'a [Column], strands: Strands) -> Self {
        let blank = |column: &'a Column| Decoded { info: column.info(), cells: Default::default() };
        let group = columns.iter().take(GROUP).map(blank).collect();
        // Unmapping pages and faulting them in again would cost more than decoding a column does.
        Self { columns, strands, cursor: Cursor::with_allowance(columns, u64::MAX), group }
    }

    /// Fills the shares of one tile.
    pub fn fill<T: Value>(&mut self, shares: &mut [Share<'_, T>]) -> Result<()> {
        let Some(tile) = shares.first().map(|share| share.tile) else { return Ok(()) };
        let widen = |hull: Range<usize>, share: &Share<'_, T>| {
            hull.start.min(share.window.start)..hull.end.max(share.window.end)
        };
        let hull = shares.iter().fold(Range { start: TILE_BINS, end: 0 }, widen);
        let width = self.columns.len();

        for (first, columns) in (0..).step_by(GROUP).zip(self.columns.chunks(GROUP)) {
            let group = &mut self.group[..columns.len()];
            for ((index, column), Decoded { info, cells }) in (first..).zip(columns).zip(&mut *group) {
                *info = column.info();
                let strands = self.strands.of(info);
                cells[strands.len()..].iter_mut().for_each(Cells::clear);
                for (&strand, cells) in strands.iter().zip(cells) {
                    self.cursor.decode_window(tile, index, strand, hull.clone(), cells)?;
                }
            }
            for Share { window, rows, .. } in &mut *shares {
                for strip in strips(window.clone()) {
                    let out = &mut rows[(strip.start - window.start) * width + first..];
                    match strip.len() {
                        STRIP => copy_by_column(group, strip, out, width),
                        _ => copy_by_row(group, strip, out, width),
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

/// Unpacks a whole strip of each column at once. The rows of `out` are `width` apart.
fn copy_by_column<T: Value>(group: &[Decoded<'_>], strip: Range<usize>, out: &mut [T], width: usize) {
    let mut counts = [[0; STRIP]; 2];
    for (index, Decoded { info, cells }) in group.iter().enumerate() {
        for (cells, counts) in cells.iter().zip(&mut counts) {
            if cells.is_empty() { counts.fill(0) } else { cells.copy_to(strip.clone(), counts) }
        }
        let values = counts[0].iter().zip(&counts[1]).map(|(&first, &second)| T::of(info, first, second));
        // Only a loop without a stride is vectorised.
        if width == 1 {
            out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
        } else {
            out.chunks_mut(width).zip(values).for_each(|(row, value)| row[index] = value);
        }
    }
}

/// Picks single cells, whose place in a chunk is found once for all the columns.
fn copy_by_row<T: Value>(group: &[Decoded<'_>], strip: Range<usize>, out: &mut [T], width: usize) {
    for (cell, row) in strip.zip(out.chunks_mut(width)) {
        for (out, Decoded { info, cells: [first, second] }) in row.iter_mut().zip(group) {
            *out = T::of(info, first.count(cell), if second.is_empty() { 0 } else { second.count(cell) });
        }
    }
}
