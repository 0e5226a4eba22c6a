//! The operations in ordinary arithmetic: their definition, and the fall-back for any processor.

use std::array::from_fn;

use bytemuck::cast;

use super::{Isa, Kernel, word};

#[cfg(target_endian = "big")]
compile_error!("the kernels view bytes as little-endian lanes");

/// `DEPOSITS[mask][bits]` is the deposit of one byte.
static DEPOSITS: [[u8; 256]; 256] = {
    let mut table = [[0; 256]; 256];
    let mut index = 256;
    while index < 256 * 256 {
        let (mask, bits) = (index / 256, index % 256);
        let lowest = mask & usize::wrapping_neg(mask);
        table[mask][bits] = table[mask - lowest][bits >> 1] | (lowest * (bits & 1)) as u8;
        index += 1;
    }
    table
};

#[inline(always)]
pub fn deposit(bits: u64, mask: u64) -> u64 {
    // Byte i of `used` is the number of ones in the mask's bytes below i.
    let pairs = mask - (mask >> 1 & 0x5555_5555_5555_5555);
    let nibbles = (pairs & 0x3333_3333_3333_3333) + (pairs >> 2 & 0x3333_3333_3333_3333);
    let used = ((nibbles + (nibbles >> 4)) & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul(0x0101_0101_0101_0100);
    let mut deposited = 0;
    for byte in 0..8 {
        let shift = 8 * byte;
        let source = bits >> (used >> shift & 63);
        deposited |=
            u64::from(DEPOSITS[usize::from((mask >> shift) as u8)][usize::from(source as u8)]) << shift;
    }
    deposited
}

#[inline(always)]
pub fn ones(bytes: &[u8], length: usize) -> usize {
    let (words, tail) = (length / 8, length % 8);
    let mut total = (word(bytes, words * 8) & ((1 << (8 * tail)) - 1)).count_ones() as usize;
    for whole in &bytes.as_chunks::<8>().0[..words] {
        total += u64::from_le_bytes(*whole).count_ones() as usize;
    }
    total
}

#[inline(never)]
pub fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run(Plain)
}

#[derive(Clone, Copy)]
struct Plain;

impl Isa for Plain {
    type Vector = [u16; 16];

    #[inline]
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        from_fn(|i| a[i] & b[i])
    }

    #[inline]
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        from_fn(|i| a[i] ^ b[i])
    }

    #[inline]
    fn shl16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector {
        from_fn(|i| a[i] << BITS)
    }

    #[inline]
    fn shr16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector {
        from_fn(|i| a[i] >> BITS)
    }

    #[inline]
    fn add16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        from_fn(|i| a[i].wrapping_add(b[i]))
    }

    #[inline]
    fn add32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let (a, b): ([u32; 8], [u32; 8]) = (cast(a), cast(b));
        cast::<[u32; 8], _>(from_fn(|i| a[i].wrapping_add(b[i])))
    }

    #[inline]
    fn madd8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        from_fn(|i| (a[i] & 255) * (b[i] & 255) + (a[i] >> 8) * (b[i] >> 8))
    }

    #[inline]
    fn madd16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let product = |i: usize| i32::from(a[i] as i16) * i32::from(b[i] as i16);
        cast::<[i32; 8], _>(from_fn(|i| product(2 * i).wrapping_add(product(2 * i + 1))))
    }

    #[inline]
    fn zip16(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [0, 4].map(|first| from_fn(|i| [a, b][i % 2][first + i / 8 * 8 + i % 8 / 2]))
    }
}
