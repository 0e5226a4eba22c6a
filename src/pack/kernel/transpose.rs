//! From bit planes to nibbles.

use crate::pack::simd::{Isa, Lanes};

/// Fills `blocks` with the sums of a bitmap and the first `IN` planes, least significant first. They fit `OUT` bits.
///
/// Each nibble position of the four summed planes is a 4 × 4 bit matrix, which two rounds of swaps transpose.
#[inline(always)]
pub fn transpose<I: Isa, const IN: usize, const OUT: usize>(
    isa: I,
    bitmap: &[u8],
    planes: [&[u8]; 4],
    blocks: &mut [[Lanes; 4]],
) {
    let (bitmap, planes) = (
        lanes(bitmap, blocks.len()),
        [
            lanes(planes[0], blocks.len()),
            lanes(planes[1], blocks.len()),
            lanes(planes[2], blocks.len()),
            lanes(planes[3], blocks.len()),
        ],
    );
    for (index, block) in blocks.iter_mut().enumerate() {
        let (mut rows, mut carry) = ([isa.splat(0); 4], isa.load(&bitmap[index]));
        for plane in 0..OUT {
            let bits = if plane < IN { isa.load(&planes[plane][index]) } else { isa.splat(0) };
            (rows[plane], carry) = (isa.xor(bits, carry), isa.and(bits, carry));
        }
        let (a, b) = swap::<I, 1>(isa, rows[0], rows[1], 0x5555_5555);
        let (c, d) = swap::<I, 1>(isa, rows[2], rows[3], 0x5555_5555);
        let (a, c) = swap::<I, 2>(isa, a, c, 0x3333_3333);
        let (b, d) = swap::<I, 2>(isa, b, d, 0x3333_3333);
        *block = [isa.store(a), isa.store(b), isa.store(c), isa.store(d)];
    }
}

#[inline(always)]
fn lanes(bits: &[u8], vectors: usize) -> &[Lanes] {
    &bits.as_chunks().0[..vectors]
}

/// Exchanges the bits of `b` under `mask` with the bits of `a` that lie `SHIFT` places above them.
#[inline(always)]
fn swap<I: Isa, const SHIFT: i32>(isa: I, a: I::Vector, b: I::Vector, mask: u32) -> (I::Vector, I::Vector) {
    let differing = isa.and(isa.xor(isa.shr16::<SHIFT>(a), b), isa.splat(mask));
    (isa.xor(a, isa.shl16::<SHIFT>(differing)), isa.xor(b, differing))
}
