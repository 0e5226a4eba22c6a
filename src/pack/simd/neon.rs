//! AArch64 with NEON. A vector is two 128-bit registers.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::Isa;

/// Proof of NEON.
#[derive(Clone, Copy, Debug)]
pub struct Neon(());

impl Neon {
    pub fn detect() -> Option<Self> {
        std::arch::is_aarch64_feature_detected!("neon").then_some(Self(()))
    }
}

/// Applies an expression of `x` and `y` to both halves of two vectors.
macro_rules! by_halves {
    ($a:ident, $b:ident, |$x:ident, $y:ident| $body:expr) => {{
        let half = |i: usize| -> uint16x8_t {
            let ($x, $y) = (cast($a[i]), cast($b[i]));
            // SAFETY: only methods of `Neon` expand this, and `self` proves NEON.
            cast(unsafe { $body })
        };
        [half(0), half(1)]
    }};
}

impl Isa for Neon {
    type Vector = [uint16x8_t; 2];

    #[inline(always)]
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| vandq_u16(x, y))
    }

    #[inline(always)]
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| veorq_u16(x, y))
    }

    #[inline(always)]
    fn shl16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector {
        // SAFETY: `self` proves NEON.
        unsafe { [vshlq_n_u16::<BITS>(a[0]), vshlq_n_u16::<BITS>(a[1])] }
    }

    #[inline(always)]
    fn shr16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector {
        // SAFETY: `self` proves NEON.
        unsafe { [vshrq_n_u16::<BITS>(a[0]), vshrq_n_u16::<BITS>(a[1])] }
    }

    #[inline(always)]
    fn add16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| vaddq_u16(x, y))
    }

    #[inline(always)]
    fn add32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| vaddq_u32(x, y))
    }

    #[inline(always)]
    fn madd8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| vpaddq_u16(vmull_u8(vget_low_u8(x), vget_low_u8(y)), vmull_high_u8(x, y)))
    }

    #[inline(always)]
    fn madd16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        by_halves!(a, b, |x, y| vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)))
    }

    #[inline(always)]
    fn zip16(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        [by_halves!(a, b, |x, y| vzip1q_u16(x, y)), by_halves!(a, b, |x, y| vzip2q_u16(x, y))]
    }
}
