//! x86-64 with AVX-512 and its byte instructions: Intel from Ice Lake on, and AMD from Zen 4.

use std::arch::asm;
use std::arch::x86_64::*;

use super::{Isa, Kernel, Lanes, Line, Nest, Scratch};
use crate::pack::TILE_BINS;

/// Proof of the features that [`detect`](Self::detect) lists.
#[derive(Clone, Copy, Debug)]
pub struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("avx512vl")
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("avx512vbmi2")
            && is_x86_feature_detected!("avx512vnni")
            && is_x86_feature_detected!("avx512vpopcntdq")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        present.then_some(Self(()))
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: `self` comes only from `detect`, which found these features.
        unsafe { self.run_with_features(kernel) }
    }

    #[target_feature(enable = "avx512bw,avx512vl,avx512vbmi,avx512vbmi2,avx512vnni,avx512vpopcntdq")]
    #[target_feature(enable = "bmi1,bmi2,popcnt")]
    fn run_with_features<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }

    /// 256 cells of one level: the next of the `deeper` counts at each 1 of `masks`, and `level` at each 0.
    #[inline(always)]
    fn expand(self, level: __m512i, masks: &Lanes, deeper: &[u8], taken: &mut usize) -> [__m512i; 4] {
        // The remainder changes no offset that matters, and spares the bounds checks.
        let (deeper, mut offset) = (&deeper[*taken % TILE_BINS..][..256], 0);
        let mut cells = [level; 4];
        for (cells, &mask) in cells.iter_mut().zip(masks.as_chunks().0) {
            let mask = u64::from_le_bytes(mask);
            // SAFETY: `self` proves VBMI2.
            *cells =
                unsafe { _mm512_mask_expand_epi8(level, mask, in_register(self.load(&deeper[offset..], 0))) };
            offset += mask.count_ones() as usize;
        }
        *taken += offset;
        cells
    }

    /// Joins cells `8b + q` and `8b + 4 + q` of `a` into byte `8b + q`, and those of `b` into byte `8b + 4 + q`.
    #[inline(always)]
    fn join_nibbles(self, a: __m512i, b: __m512i) -> __m512i {
        const SELECT: i32 = 0xca;
        // SAFETY: `self` proves VBMI2.
        unsafe {
            let (outer, middle) = (_mm512_mask_blend_epi32(0xaaaa, a, b), _mm512_shrdi_epi64::<32>(a, b));
            _mm512_ternarylogic_epi64::<SELECT>(
                _mm512_set1_epi64(0xf0f0_f0f0_0f0f_0f0f_u64 as i64),
                outer,
                middle,
            )
        }
    }
}

/// Keeps the compiler from folding a load into the next instruction. AMD's byte expansion is slower from memory.
#[inline]
#[target_feature(enable = "avx512f")]
fn in_register(mut vector: __m512i) -> __m512i {
    // SAFETY: the template is a comment.
    unsafe { asm!("/* {} */", inout(zmm_reg) vector, options(pure, nomem, nostack, preserves_flags)) };
    vector
}

/// A count in both nibbles of every byte, so that joining two needs no shift.
const fn doubled(count: usize) -> u32 {
    count as u32 * 0x1111_1111
}

/// Where each byte of a block lies in two results of [`Avx512::join_nibbles`].
const BLOCK_ORDER: [Line; 2] = {
    let (mut order, mut byte) = ([[0; 64]; 2], 0);
    while byte < 128 {
        let (q, b) = (byte / 32, byte % 32);
        order[byte / 64][byte % 64] = (b / 16 * 64 + b % 8 * 8 + b / 8 % 2 * 4 + q) as u8;
        byte += 1;
    }
    order
};

macro_rules! operations {
    ($($name:ident($($argument:ident),*) = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: __m512i),*) -> __m512i {
            // SAFETY: `self` proves AVX-512 with BW and VNNI.
            unsafe { $intrinsic($($argument),*) }
        }
    )*};
}

impl Isa for Avx512 {
    type Vector = __m512i;

    operations!(
        and(a, b) = _mm512_and_si512,
        xor(a, b) = _mm512_xor_si512,
        add16(a, b) = _mm512_add_epi16,
        add32(a, b) = _mm512_add_epi32,
        madd8(a, b) = _mm512_maddubs_epi16,
        madd16(a, b) = _mm512_madd_epi16,
        add_products(sums, a, b) = _mm512_dpwssd_epi32
    );

    #[inline(always)]
    fn shl16<const BITS: i32>(self, a: __m512i) -> __m512i {
        // SAFETY: `self` proves BW.
        unsafe { _mm512_sll_epi16(a, _mm_cvtsi32_si128(BITS)) }
    }

    #[inline(always)]
    fn shr16<const BITS: i32>(self, a: __m512i) -> __m512i {
        // SAFETY: `self` proves BW.
        unsafe { _mm512_srl_epi16(a, _mm_cvtsi32_si128(BITS)) }
    }

    #[inline(always)]
    fn zip16(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
        // SAFETY: `self` proves BW.
        unsafe { [_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)] }
    }

    #[inline(always)]
    fn ones(self, bytes: &[u8], length: usize) -> usize {
        let (whole, rest) = (length / 64, length % 64);
        // SAFETY: `self` proves BW and VPOPCNTDQ.
        unsafe {
            let mut sums =
                _mm512_popcnt_epi64(_mm512_maskz_mov_epi8((1 << rest) - 1, self.load(bytes, whole)));
            for line in &bytes.as_chunks::<64>().0[..whole] {
                sums = _mm512_add_epi64(sums, _mm512_popcnt_epi64(self.load(line, 0)));
            }
            _mm512_reduce_add_epi64(sums) as usize
        }
    }

    /// One instruction undoes 64 bits of a bitmap, at a byte a cell, so there is no need for bit planes.
    #[inline(always)]
    fn unnest(self, nest: Nest<'_>, [deeper, shallower]: &mut Scratch, blocks: &mut [[Lanes; 4]]) {
        let (mut deeper, mut shallower) = (deeper, shallower);
        let masks = |start: usize| nest.body[start..][..TILE_BINS / 8].as_chunks::<32>().0;
        // The innermost bitmap's ones all stand for the same count, so it takes them from the start each time.
        for line in 0..5 {
            self.store(self.splat(doubled(nest.inner.len() + 1)), deeper, line);
        }
        let mut advancing = 0;
        for (index, slice) in nest.inner.iter().enumerate().rev() {
            let (level, mut taken) = (self.splat(doubled(index + 1)), slice.skip);
            let steps = masks(slice.start).iter().zip(shallower.as_chunks_mut::<256>().0);
            for (masks, out) in steps.take(slice.bytes.div_ceil(32)) {
                *out = bytemuck::cast(self.expand(level, masks, deeper, &mut taken));
                taken &= advancing;
            }
            std::mem::swap(&mut deeper, &mut shallower);
            advancing = usize::MAX;
        }
        let mut taken = nest.outer.skip;
        for (index, (masks, block)) in masks(nest.outer.start).iter().zip(blocks).enumerate() {
            self.prefetch(nest.upcoming.wrapping_add(64 * index));
            let cells = self.expand(self.splat(0), masks, deeper, &mut taken);
            taken &= advancing;
            let (low, high) = (self.join_nibbles(cells[0], cells[1]), self.join_nibbles(cells[2], cells[3]));
            for (line, order) in BLOCK_ORDER.iter().enumerate() {
                // SAFETY: `self` proves VBMI.
                let nibbles = unsafe { _mm512_permutex2var_epi8(low, self.load(order, 0), high) };
                self.store(nibbles, block.as_flattened_mut(), line);
            }
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: `self` proves SSE, and a prefetch cannot fault at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }
}
