//! Undoing nested bitmaps as binary bit planes, 64 cells at a step, for vectors of 256 bits.
//!
//! From the innermost bitmap out, depositing the planes of one level at the ones of the level above, and adding
//! 1 there, gives that level's planes. No step handles a single cell.

// As in the kernels, counted loops unroll into registers.
#![allow(clippy::needless_range_loop)]

use super::{Isa, Lanes, Nest, Scratch, Slice, word};
use crate::pack::TILE_BINS;

const BITMAP_BYTES: usize = TILE_BINS / 8;
/// The bits that one unaligned word holds from any bit offset.
const SURE_BITS: usize = 57;
/// By how many blocks transposing trails depositing. A vector cannot be read quickly from words just written.
const LAG: usize = 4;

/// Each has room for a word that starts on its last byte, rounded up to keep them aligned.
type Planes = [[u8; BITMAP_BYTES + 64]; 4];

#[inline(always)]
pub fn unnest<I: Isa>(isa: I, nest: Nest<'_>, [a, b]: &mut Scratch, blocks: &mut [[Lanes; 4]]) {
    let (mut inner, mut outer) = (planes(a), planes(b));
    // Counts up to `depth` need so many planes, and one more may be needed after adding 1.
    for (depth, &slice) in nest.inner.iter().rev().enumerate() {
        match depth {
            0 => widen::<I, 0, 1>(isa, nest, slice, inner, outer),
            1 => widen::<I, 1, 2>(isa, nest, slice, inner, outer),
            2 => widen::<I, 2, 2>(isa, nest, slice, inner, outer),
            3 => widen::<I, 2, 3>(isa, nest, slice, inner, outer),
            4..=6 => widen::<I, 3, 3>(isa, nest, slice, inner, outer),
            7 => widen::<I, 3, 4>(isa, nest, slice, inner, outer),
            _ => widen::<I, 4, 4>(isa, nest, slice, inner, outer),
        }
        std::mem::swap(&mut inner, &mut outer);
    }
    match nest.inner.len() {
        0 => finish::<I, 0, 1>(isa, nest, inner, outer, blocks),
        1 => finish::<I, 1, 2>(isa, nest, inner, outer, blocks),
        2 => finish::<I, 2, 2>(isa, nest, inner, outer, blocks),
        3 => finish::<I, 2, 3>(isa, nest, inner, outer, blocks),
        4..=6 => finish::<I, 3, 3>(isa, nest, inner, outer, blocks),
        7 => finish::<I, 3, 4>(isa, nest, inner, outer, blocks),
        _ => finish::<I, 4, 4>(isa, nest, inner, outer, blocks),
    }
}

#[inline(always)]
fn planes(buffer: &mut [u8]) -> &mut Planes {
    buffer.as_chunks_mut().0.first_chunk_mut().expect("four bits a cell take less room than eight")
}

/// Undoes the outermost bitmap. Depositing and transposing use different units, so they share one loop.
#[inline(always)]
fn finish<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    nest: Nest<'_>,
    inner: &Planes,
    outer: &mut Planes,
    blocks: &mut [[Lanes; 4]],
) {
    let (bitmap, _) = nest.body[nest.outer.start..][..BITMAP_BYTES].as_chunks::<32>();
    let (count, mut bit) = (blocks.len().min(bitmap.len()), nest.outer.skip);
    for index in 0..LAG.min(count) {
        isa.prefetch(nest.upcoming.wrapping_add(64 * index));
        bit = spread::<I, IN, IN, false>(isa, &bitmap[index], index, bit, inner, outer);
    }
    for index in LAG..count {
        isa.prefetch(nest.upcoming.wrapping_add(64 * index));
        bit = spread::<I, IN, IN, false>(isa, &bitmap[index], index, bit, inner, outer);
        transpose::<I, IN, OUT>(isa, &bitmap[index - LAG], index - LAG, outer, &mut blocks[index - LAG]);
    }
    for index in count.saturating_sub(LAG)..count {
        transpose::<I, IN, OUT>(isa, &bitmap[index], index, outer, &mut blocks[index]);
    }
}

/// Adds the outermost bitmap's `ones` to one block of the planes, and turns the sum into nibbles.
///
/// Each nibble position of the four summed planes is a 4 × 4 bit matrix, which two rounds of swaps transpose.
#[inline(always)]
fn transpose<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    ones: &Lanes,
    index: usize,
    planes: &Planes,
    block: &mut [Lanes; 4],
) {
    let (mut rows, mut carry) = ([isa.splat(0); 4], isa.load(ones, 0));
    for plane in 0..OUT {
        let bits = if plane < IN { isa.load(&planes[plane], index) } else { isa.splat(0) };
        (rows[plane], carry) = (isa.xor(bits, carry), isa.and(bits, carry));
    }
    let (a, b) = swap::<I, 1>(isa, rows[0], rows[1], 0x5555_5555);
    let (c, d) = swap::<I, 1>(isa, rows[2], rows[3], 0x5555_5555);
    let (a, c) = swap::<I, 2>(isa, a, c, 0x3333_3333);
    let (b, d) = swap::<I, 2>(isa, b, d, 0x3333_3333);
    for (lanes, vector) in block.iter_mut().zip([a, b, c, d]) {
        isa.store(vector, lanes, 0);
    }
}

/// Undoes an inner bitmap, which turns `IN` planes into `OUT`.
#[inline(always)]
fn widen<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    nest: Nest<'_>,
    slice: Slice,
    inner: &Planes,
    outer: &mut Planes,
) {
    let (bitmap, _) = nest.body[slice.start..][..BITMAP_BYTES].as_chunks::<32>();
    let mut bit = slice.skip;
    for index in 0..slice.bytes.div_ceil(32).min(bitmap.len()) {
        bit = spread::<I, IN, OUT, true>(isa, &bitmap[index], index, bit, inner, outer);
    }
}

/// Spreads the planes from `bit` on to the ones of a bitmap's `index`th block and, with `ADD`, adds 1 there.
///
/// It returns the first bit that is left.
#[inline(always)]
fn spread<I: Isa, const IN: usize, const OUT: usize, const ADD: bool>(
    isa: I,
    masks: &Lanes,
    index: usize,
    mut bit: usize,
    inner: &Planes,
    outer: &mut Planes,
) -> usize {
    for step in 0..4 {
        let mask = word(masks, 8 * step);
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
            outer[plane][32 * index + 8 * step..][..8].copy_from_slice(&(spread ^ carry).to_le_bytes());
            carry &= spread;
        }
        bit += taken;
    }
    bit
}

/// Exchanges the bits of `b` under `mask` with the bits of `a` that lie `SHIFT` places above them.
#[inline(always)]
fn swap<I: Isa, const SHIFT: i32>(isa: I, a: I::Vector, b: I::Vector, mask: u32) -> (I::Vector, I::Vector) {
    let differing = isa.and(isa.xor(isa.shr16::<SHIFT>(a), b), isa.splat(mask));
    (isa.xor(a, isa.shl16::<SHIFT>(differing)), isa.xor(b, differing))
}
