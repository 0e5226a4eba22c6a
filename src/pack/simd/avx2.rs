//! x86-64 with AVX2 and BMI2.

use std::arch::x86_64::*;

use super::{Isa, Kernel, plain};

/// Proof of AVX2, BMI1, BMI2 and POPCNT. `PDEP` says whether to use that instruction.
#[derive(Clone, Copy, Debug)]
pub struct Avx2<const PDEP: bool>(());

impl<const PDEP: bool> Avx2<PDEP> {
    pub fn detect() -> Option<Self> {
        let present = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt");
        (present && !(PDEP && pdep_is_microcoded())).then_some(Self(()))
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        // SAFETY: `self` comes only from `detect`, which found these features.
        unsafe { self.run_with_features(kernel) }
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn run_with_features<K: Kernel>(self, kernel: K) -> K::Output {
        kernel.run(self)
    }
}

/// AMD processors before Zen 3 (family 0x19) take hundreds of cycles for PDEP.
fn pdep_is_microcoded() -> bool {
    let vendor = __cpuid(0).ebx.to_le_bytes();
    let signature = __cpuid(1).eax;
    [*b"Auth", *b"Hygo"].contains(&vendor) && (signature >> 8 & 0xf) + (signature >> 20 & 0xff) < 0x19
}

macro_rules! binary {
    ($($name:ident = $intrinsic:ident),*) => {$(
        #[inline(always)]
        fn $name(self, a: __m256i, b: __m256i) -> __m256i {
            // SAFETY: `self` proves AVX2.
            unsafe { $intrinsic(a, b) }
        }
    )*};
}

impl<const PDEP: bool> Isa for Avx2<PDEP> {
    type Vector = __m256i;

    binary!(
        and = _mm256_and_si256,
        xor = _mm256_xor_si256,
        add16 = _mm256_add_epi16,
        add32 = _mm256_add_epi32,
        madd8 = _mm256_maddubs_epi16,
        madd16 = _mm256_madd_epi16
    );

    #[inline(always)]
    fn shl16<const BITS: i32>(self, a: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_slli_epi16::<BITS>(a) }
    }

    #[inline(always)]
    fn shr16<const BITS: i32>(self, a: __m256i) -> __m256i {
        // SAFETY: `self` proves AVX2.
        unsafe { _mm256_srli_epi16::<BITS>(a) }
    }

    #[inline(always)]
    fn zip16(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves AVX2.
        unsafe { [_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)] }
    }

    /// Looks each nibble's ones up in a table.
    #[inline(always)]
    fn ones(self, bytes: &[u8], length: usize) -> usize {
        const ONES: [[u8; 16]; 2] = [[0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2];
        const FIRST: [[u8; 32]; 2] = [[15; 32], [0; 32]];
        let (whole, rest) = (length / 32, length % 32);
        // SAFETY: `self` proves AVX2.
        unsafe {
            let (table, zero) = (self.load(ONES.as_flattened(), 0), _mm256_setzero_si256());
            let count = |vector, low| {
                let low_ones = _mm256_shuffle_epi8(table, self.and(vector, low));
                let high_ones = _mm256_shuffle_epi8(table, self.and(self.shr16::<4>(vector), low));
                _mm256_sad_epu8(_mm256_add_epi8(low_ones, high_ones), zero)
            };
            let mut sums = count(self.load(bytes, whole), self.load(&FIRST.as_flattened()[32 - rest..], 0));
            for lanes in &bytes.as_chunks::<32>().0[..whole] {
                sums = _mm256_add_epi64(sums, count(self.load(lanes, 0), self.splat(0x0f0f_0f0f)));
            }
            bytemuck::cast::<_, [u64; 4]>(sums).iter().sum::<u64>() as usize
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const u8) {
        // SAFETY: `self` proves SSE, and a prefetch cannot fault at any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    #[inline(always)]
    fn deposit(self, bits: u64, mask: u64) -> u64 {
        if !PDEP {
            return plain::deposit(bits, mask);
        }
        // SAFETY: `self` proves BMI2.
        unsafe { _pdep_u64(bits, mask) }
    }
}
