//! The decoder: from a chunk's bytes to [`Cells`], for all of a tile or a window of it.

use std::ops::Range;

use super::{MAX_LEVELS, PACKED, varint};
use crate::pack::TILE_BINS;
use crate::pack::cells::{BLOCK_CELLS, Cells};
use crate::pack::simd::{Isa, Kernel, Level, Nest, SLACK, Scratch, Slice, word};

/// The longest chunk that is not a list: 32 bits a cell.
const MAX_BODY_BYTES: usize = 4 * TILE_BINS;

/// How a chunk breaks the format.
pub type Fault = &'static str;

/// Decodes chunks, keeping its buffers between them.
pub struct Decoder {
    level: Level,
    buffers: Box<Buffers>,
}

#[repr(C, align(64))]
struct Buffers {
    scratch: Scratch,
    /// A copy of the chunk, so that words can be read past its end.
    body: [u8; MAX_BODY_BYTES + SLACK],
}

impl Default for Decoder {
    fn default() -> Self {
        Self::at(Level::best())
    }
}

impl Decoder {
    pub fn at(level: Level) -> Self {
        let scratch = [[0; TILE_BINS + SLACK]; 2];
        Self { level, buffers: Box::new(Buffers { scratch, body: [0; MAX_BODY_BYTES + SLACK] }) }
    }

    /// Decodes a chunk of a tile with `bins` bins. Cells outside `window` are left with any value, unless
    /// the window is the whole tile.
    pub fn decode(
        &mut self,
        chunk: &[u8],
        bins: usize,
        window: Range<usize>,
        out: &mut Cells,
    ) -> Result<(), Fault> {
        let Some((&tag, body)) = chunk.split_first() else {
            out.clear();
            return Ok(());
        };
        self.level.run(Decode { tag, body, bins, window, buffers: &mut self.buffers, out })
    }
}

struct Decode<'a> {
    tag: u8,
    body: &'a [u8],
    bins: usize,
    window: Range<usize>,
    buffers: &'a mut Buffers,
    out: &'a mut Cells,
}

impl Kernel for Decode<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<I: Isa>(mut self, isa: I) -> Self::Output {
        let copied = self.body.len().min(MAX_BODY_BYTES);
        self.buffers.body[..copied].copy_from_slice(&self.body[..copied]);
        let levels = usize::from(self.tag);
        if levels == 0 || levels > MAX_LEVELS || self.bins < TILE_BINS {
            self.out.clear();
        }
        match (levels, usize::from(self.tag.wrapping_sub(PACKED))) {
            (0, _) => self.add_list(0, 0),
            (..=MAX_LEVELS, _) => {
                let list_start = self.nested(isa, levels)?;
                self.add_list(list_start, levels)
            }
            (_, width @ 1..=32) => self.packed(width),
            _ => Err("its tag names no encoding"),
        }
    }
}

impl Decode<'_> {
    /// Decodes the bitmaps, and returns their length in bytes.
    #[inline(always)]
    fn nested<I: Isa>(&mut self, isa: I, levels: usize) -> Result<usize, Fault> {
        let Buffers { scratch, body } = &mut *self.buffers;
        let blocks = self.window.start / BLOCK_CELLS..self.window.end.div_ceil(BLOCK_CELLS);

        let mut slices = [Slice::default(); MAX_LEVELS];
        let (mut start, mut bits) = (0, self.bins);
        let mut needed = blocks.start * BLOCK_CELLS / 8..self.window.end.div_ceil(8);
        for slice in &mut slices[..levels] {
            let bytes = bits.div_ceil(8);
            if start + bytes > self.body.len() {
                return Err("a bitmap runs past its end");
            } else if !bits.is_multiple_of(8) && body[start + bytes - 1] >> (bits % 8) != 0 {
                return Err("a bitmap's padding is not zero");
            }
            let within = isa.ones(&body[start + needed.start..], needed.len());
            let (before, after) = match needed.len() == bytes {
                true => (0, 0),
                false => (
                    isa.ones(&body[start..], needed.start),
                    isa.ones(&body[start + needed.end..], bytes - needed.end),
                ),
            };
            bits = before + within + after;
            *slice = Slice { start: start + needed.start, bytes: needed.len(), skip: before % 8 };
            needed = before / 8..(before + within).div_ceil(8);
            start += bytes;
        }

        // A scan takes the chunks in order, and memory needs about as long to answer as two take to decode.
        let upcoming = self.body.as_ptr().wrapping_add(2 * self.body.len());
        // Undoing a block fetches a line of that chunk, which leaves most of it to be fetched for a short window.
        (blocks.len()..self.body.len().div_ceil(64).min(32))
            .for_each(|line| isa.prefetch(upcoming.wrapping_add(64 * line)));
        let nest = Nest { body, outer: slices[0], inner: &slices[1..levels], upcoming };
        isa.unnest(nest, scratch, &mut self.out.nibbles[blocks]);
        // The last block ran on into the next bitmap, which would show as counts past a short tile's end.
        (self.bins..self.bins.next_multiple_of(BLOCK_CELLS)).for_each(|cell| self.out.erase(cell));
        self.out.overflow.clear();
        self.out.empty = false;
        Ok(start)
    }

    /// Adds the list to cells that hold at most `levels`.
    #[inline(always)]
    fn add_list(&mut self, start: usize, levels: usize) -> Result<(), Fault> {
        const CUT: Fault = "a number in its list is cut short or too long";
        let mut list = &self.body[start..];
        let (mut cell, end) = (0, self.window.end);
        self.out.empty &= list.is_empty();
        while let Some((&token, after)) = list.split_first() {
            // Most entries of a thin chunk are one even byte: a short run, and then 1 more.
            let next = cell + usize::from(token >> 1);
            if token & 0x81 == 0 && next < end && levels < MAX_LEVELS {
                self.out.raise(next);
                (list, cell) = (after, next + 1);
                continue;
            }
            let token = varint::read::<2>(&mut list).ok_or(CUT)? as usize;
            let rest = if token & 1 == 0 { 1 } else { 2 + varint::read::<5>(&mut list).ok_or(CUT)? as u64 };
            cell += token >> 1;
            if cell >= end {
                return if cell < self.bins { Ok(()) } else { Err("its list runs past the tile's last bin") };
            } else if cell >= self.window.start {
                if rest + u64::from(self.out.nibble(cell)) > u64::from(u32::MAX) {
                    return Err("a count is above 2^32 - 1");
                }
                self.out.put(cell, rest as u32);
            }
            cell += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn packed(&mut self, width: usize) -> Result<(), Fault> {
        let bits = self.bins * width;
        if self.body.len() != bits.div_ceil(8) {
            return Err("its length does not fit its bit width");
        } else if !bits.is_multiple_of(8) && self.body[bits / 8] >> (bits % 8) != 0 {
            return Err("its padding is not zero");
        }
        for cell in self.window.clone() {
            let bit = cell * width;
            self.out.put(cell, (word(&self.buffers.body, bit / 8) >> (bit % 8) & ((1 << width) - 1)) as u32);
        }
        Ok(())
    }
}
