//! The decoder: from a chunk's bytes to [`Cells`], for all of a tile or a window of it.
//!
//! Bitmaps are undone from the innermost out, as binary bit planes, 64 cells at a step: depositing the planes
//! of one level at the ones of the level above, and adding 1 there, gives that level's planes. No step
//! handles a single cell.

// As in the kernels, counted loops unroll into registers.
#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use super::{MAX_LEVELS, PACKED, varint};
use crate::pack::TILE_BINS;
use crate::pack::cells::{BLOCK_CELLS, Cells};
use crate::pack::kernel::transpose::transpose;
use crate::pack::simd::{Isa, Kernel, Lanes, Level};

const BITMAP_BYTES: usize = TILE_BINS / 8;
/// Room for a word that starts on a bitmap's last byte, rounded up to keep the planes aligned.
const SLACK: usize = 64;
/// The bits that one unaligned word holds from any bit offset.
const SURE_BITS: usize = 57;
/// The longest chunk that is not a list: 32 bits a cell.
const MAX_BODY_BYTES: usize = 4 * TILE_BINS;

type Planes = [[u8; BITMAP_BYTES + SLACK]; 4];

/// How a chunk breaks the format.
pub type Fault = &'static str;

/// Decodes chunks, keeping its buffers between them.
pub struct Decoder {
    level: Level,
    buffers: Box<Buffers>,
}

#[repr(C, align(64))]
struct Buffers {
    planes: [Planes; 2],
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
        let planes = [[[0; BITMAP_BYTES + SLACK]; 4]; 2];
        Self { level, buffers: Box::new(Buffers { planes, body: [0; MAX_BODY_BYTES + SLACK] }) }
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

/// The part of one bitmap that a window needs.
#[derive(Clone, Copy)]
struct Slice {
    /// Where it starts in the chunk's body, and its length, in bytes.
    start: usize,
    bytes: usize,
    /// The bit of the next bitmap's slice that belongs to this slice's first one.
    skip: usize,
    /// Where the chunk to be decoded next probably lies.
    upcoming: *const u8,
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
            (0, _) => self.add_list(0),
            (..=MAX_LEVELS, _) => {
                let list_start = self.nested(isa, levels)?;
                self.add_list(list_start)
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
        let Buffers { planes: [inner, outer], body } = &mut *self.buffers;
        let (mut inner, mut outer) = (inner, outer);
        let blocks = self.window.start / BLOCK_CELLS..self.window.end.div_ceil(BLOCK_CELLS);

        // A scan takes one strand of each column in turn, and both strands of a column are about equally long.
        let upcoming = self.body.as_ptr().wrapping_add(2 * self.body.len());
        let mut slices = [Slice { start: 0, bytes: 0, skip: 0, upcoming }; MAX_LEVELS];
        let (mut start, mut bits) = (0, self.bins);
        let mut needed = blocks.start * BLOCK_CELLS / 8..self.window.end.div_ceil(8);
        for slice in &mut slices[..levels] {
            let bytes = bits.div_ceil(8);
            if start + bytes > self.body.len() {
                return Err("a bitmap runs past its end");
            } else if !bits.is_multiple_of(8) && body[start + bytes - 1] >> (bits % 8) != 0 {
                return Err("a bitmap's padding is not zero");
            }
            let within = ones(&body[start + needed.start..], needed.len());
            let (before, after) = match needed.len() == bytes {
                true => (0, 0),
                false => (
                    ones(&body[start..], needed.start),
                    ones(&body[start + needed.end..], bytes - needed.end),
                ),
            };
            bits = before + within + after;
            *slice = Slice { start: start + needed.start, bytes: needed.len(), skip: before % 8, upcoming };
            needed = before / 8..(before + within).div_ceil(8);
            start += bytes;
        }

        // Counts up to `depth` need so many planes, and one more may be needed after adding 1.
        for (depth, &slice) in slices[1..levels].iter().rev().enumerate() {
            match depth {
                0 => widen::<I, 0, 1, true>(isa, body, slice, inner, outer),
                1 => widen::<I, 1, 2, true>(isa, body, slice, inner, outer),
                2 => widen::<I, 2, 2, true>(isa, body, slice, inner, outer),
                3 => widen::<I, 2, 3, true>(isa, body, slice, inner, outer),
                4..=6 => widen::<I, 3, 3, true>(isa, body, slice, inner, outer),
                7 => widen::<I, 3, 4, true>(isa, body, slice, inner, outer),
                _ => widen::<I, 4, 4, true>(isa, body, slice, inner, outer),
            }
            std::mem::swap(&mut inner, &mut outer);
        }
        let nibbles = &mut self.out.nibbles[blocks];
        match levels - 1 {
            0 => finish::<I, 0, 1>(isa, body, slices[0], inner, outer, nibbles),
            1 => finish::<I, 1, 2>(isa, body, slices[0], inner, outer, nibbles),
            2 => finish::<I, 2, 2>(isa, body, slices[0], inner, outer, nibbles),
            3 => finish::<I, 2, 3>(isa, body, slices[0], inner, outer, nibbles),
            4..=6 => finish::<I, 3, 3>(isa, body, slices[0], inner, outer, nibbles),
            7 => finish::<I, 3, 4>(isa, body, slices[0], inner, outer, nibbles),
            _ => finish::<I, 4, 4>(isa, body, slices[0], inner, outer, nibbles),
        }
        // The last block ran on into the next bitmap, which would show as counts past a short tile's end.
        (self.bins..self.bins.next_multiple_of(BLOCK_CELLS)).for_each(|cell| self.out.erase(cell));
        self.out.overflow.clear();
        self.out.empty = false;
        Ok(start)
    }

    #[inline(always)]
    fn add_list(&mut self, start: usize) -> Result<(), Fault> {
        const CUT: Fault = "a number in its list is cut short or too long";
        let mut list = &self.body[start..];
        let (mut cell, Range { start: first, end }) = (0, self.window.clone());
        while !list.is_empty() {
            let token = varint::read::<2>(&mut list).ok_or(CUT)? as usize;
            let rest = if token & 1 == 0 { 1 } else { 2 + varint::read::<5>(&mut list).ok_or(CUT)? as u64 };
            cell += token >> 1;
            if cell >= end {
                return if cell < self.bins { Ok(()) } else { Err("its list runs past the tile's last bin") };
            } else if cell >= first {
                if rest > 1 && rest + u64::from(self.out.nibble(cell)) > u64::from(u32::MAX) {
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

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u64 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 8])
}

/// The ones in the first `length` bytes. Eight more must be readable.
#[inline(always)]
fn ones(bytes: &[u8], length: usize) -> usize {
    let (words, tail) = (length / 8, length % 8);
    let mut total = (word(bytes, words * 8) & ((1 << (8 * tail)) - 1)).count_ones() as usize;
    for whole in &bytes.as_chunks::<8>().0[..words] {
        total += u64::from_le_bytes(*whole).count_ones() as usize;
    }
    total
}

/// Undoes the outermost bitmap. It is most of the work, so its 1s are added in vectors, while transposing.
#[inline(always)]
fn finish<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    body: &[u8],
    slice: Slice,
    inner: &Planes,
    outer: &mut Planes,
    nibbles: &mut [[Lanes; 4]],
) {
    widen::<I, IN, IN, false>(isa, body, slice, inner, outer);
    transpose::<I, IN, OUT>(isa, &body[slice.start..], [&outer[0], &outer[1], &outer[2], &outer[3]], nibbles);
}

/// Spreads `IN` planes to the ones of a bitmap and, with `ADD`, adds 1 there, which gives `OUT` planes.
#[inline(always)]
fn widen<I: Isa, const IN: usize, const OUT: usize, const ADD: bool>(
    isa: I,
    body: &[u8],
    slice: Slice,
    inner: &Planes,
    outer: &mut Planes,
) {
    let (bitmap, _) = body[slice.start..][..BITMAP_BYTES].as_chunks::<8>();
    let (words, mut bit) = (slice.bytes.div_ceil(8), slice.skip);
    // Only the outermost bitmap is long enough for unrolling to pay. It is needed in whole blocks anyway.
    let unrolled = if ADD { 1 } else { BLOCK_CELLS / 64 };
    for round in 0..words.div_ceil(unrolled).min(bitmap.len() / unrolled) {
        if !ADD {
            isa.prefetch(slice.upcoming.wrapping_add(64 * round));
        }
        for step in round * unrolled..(round + 1) * unrolled {
            let mask = u64::from_le_bytes(bitmap[step]);
            // The remainder changes no offset that matters, and spares a bounds check.
            let (byte, shift, taken) = (bit / 8 % BITMAP_BYTES, bit % 8, mask.count_ones() as usize);
            let mut sources = [0; IN];
            for plane in 0..IN {
                sources[plane] = word(&inner[plane], byte) >> shift;
            }
            if taken > SURE_BITS {
                std::hint::cold_path();
                for plane in 0..IN {
                    sources[plane] |= word(&inner[plane], byte + 1) << (8 - shift);
                }
            }
            let mut carry = if ADD { mask } else { 0 };
            for plane in 0..OUT {
                let spread = if plane < IN { isa.deposit(sources[plane], mask) } else { 0 };
                outer[plane][8 * step..][..8].copy_from_slice(&(spread ^ carry).to_le_bytes());
                carry &= spread;
            }
            bit += taken;
        }
    }
}
