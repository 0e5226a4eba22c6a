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

/// Each has room for a word that starts on its last byte, rounded up to keep them aligned.
type Planes = [[u8; BITMAP_BYTES + 64]; 4];

#[inline(always)]
pub fn unnest<I: Isa>(isa: I, nest: Nest<'_>, [a, b]: &mut Scratch, blocks: &mut [[Lanes; 4]]) {
    let (mut inner, mut outer) = (planes(a), planes(b));
    // Counts up to `depth` need so many planes, and one more may be needed after adding 1.
    for (depth, &slice) in nest.inner.iter().rev().enumerate() {
        match depth {
            0 => widen::<I, 0, 1, true>(isa, nest, slice, inner, outer),
            1 => widen::<I, 1, 2, true>(isa, nest, slice, inner, outer),
            2 => widen::<I, 2, 2, true>(isa, nest, slice, inner, outer),
            3 => widen::<I, 2, 3, true>(isa, nest, slice, inner, outer),
            4..=6 => widen::<I, 3, 3, true>(isa, nest, slice, inner, outer),
            7 => widen::<I, 3, 4, true>(isa, nest, slice, inner, outer),
            _ => widen::<I, 4, 4, true>(isa, nest, slice, inner, outer),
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

/// Undoes the outermost bitmap. It is most of the work, so its 1s are added in vectors.
///
/// Each nibble position of the four summed planes is then a 4 × 4 bit matrix, which two rounds of swaps transpose.
#[inline(always)]
fn finish<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    nest: Nest<'_>,
    inner: &Planes,
    outer: &mut Planes,
    blocks: &mut [[Lanes; 4]],
) {
    widen::<I, IN, IN, false>(isa, nest, nest.outer, inner, outer);
    let bitmap = &nest.body[nest.outer.start..][..BITMAP_BYTES];
    for (index, block) in (0..BITMAP_BYTES / I::WIDTH).zip(blocks) {
        let (mut rows, mut carry) = ([isa.splat(0); 4], isa.load(bitmap, index));
        for plane in 0..OUT {
            let bits = if plane < IN { isa.load(&outer[plane], index) } else { isa.splat(0) };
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
}

/// Spreads `IN` planes to the ones of a bitmap and, with `ADD`, adds 1 there, which gives `OUT` planes.
#[inline(always)]
fn widen<I: Isa, const IN: usize, const OUT: usize, const ADD: bool>(
    isa: I,
    nest: Nest<'_>,
    slice: Slice,
    inner: &Planes,
    outer: &mut Planes,
) {
    let (bitmap, _) = nest.body[slice.start..][..BITMAP_BYTES].as_chunks::<8>();
    let (words, mut bit) = (slice.bytes.div_ceil(8), slice.skip);
    // Only the outermost bitmap is long enough for unrolling to pay. It is needed in whole blocks anyway.
    let unrolled = if ADD { 1 } else { 4 };
    for round in 0..words.div_ceil(unrolled).min(bitmap.len() / unrolled) {
        if !ADD {
            isa.prefetch(nest.upcoming.wrapping_add(64 * round));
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

/// Exchanges the bits of `b` under `mask` with the bits of `a` that lie `SHIFT` places above them.
#[inline(always)]
fn swap<I: Isa, const SHIFT: i32>(isa: I, a: I::Vector, b: I::Vector, mask: u32) -> (I::Vector, I::Vector) {
    let differing = isa.and(isa.xor(isa.shr16::<SHIFT>(a), b), isa.splat(mask));
    (isa.xor(a, isa.shl16::<SHIFT>(differing)), isa.xor(b, differing))
}
