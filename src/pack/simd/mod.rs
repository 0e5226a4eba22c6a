//! The few vector operations that the kernels need, for each instruction set, chosen at run time.
//!
//! A kernel is written once against [`Isa`]. All operations are on integers, so every instruction set gives
//! the same bits.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod plain;

use std::sync::LazyLock;

/// The 32 bytes of one vector, as they lie in memory. Wider lanes are little-endian.
pub type Lanes = [u8; 32];

/// An instruction set. Holding a value of it proves that the processor has it.
pub trait Isa: Copy {
    /// 256 bits in registers.
    type Vector: Copy;

    fn load(self, lanes: &Lanes) -> Self::Vector;
    fn store(self, vector: Self::Vector) -> Lanes;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Shifts each 16-bit lane left.
    fn shl16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector;
    /// Shifts each 16-bit lane right, filling with zeros.
    fn shr16<const BITS: i32>(self, a: Self::Vector) -> Self::Vector;
    /// Adds 16-bit lanes, wrapping.
    fn add16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Adds 32-bit lanes, wrapping.
    fn add32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Multiplies bytes below 128, and adds neighbouring products into 16-bit lanes.
    fn madd8(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Multiplies signed 16-bit lanes, and adds neighbouring products into 32-bit lanes.
    fn madd16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Alternates the 16-bit lanes of `a` and `b`: lanes 0–3 and 8–11 in one result, the rest in the other.
    fn zip16(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// Moves the low bits of `bits`, in order, to the places of the ones in `mask`.
    #[inline(always)]
    fn deposit(self, bits: u64, mask: u64) -> u64 {
        plain::deposit(bits, mask)
    }

    /// Hints that the cache line at any address will soon be read.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// The same 32 bits in every 32-bit lane.
    #[inline(always)]
    fn splat(self, word: u32) -> Self::Vector {
        self.load(&bytemuck::cast([word; 8]))
    }

    /// The wrapping sum of the 32-bit lanes.
    #[inline(always)]
    fn sum32(self, vector: Self::Vector) -> u32 {
        bytemuck::cast::<Lanes, [u32; 8]>(self.store(vector)).into_iter().fold(0, u32::wrapping_add)
    }
}

/// Work that is generic over the instruction set.
pub trait Kernel {
    type Output;

    /// Implementations are `#[inline(always)]`, so that they are compiled with the set's features on.
    fn run<I: Isa>(self, isa: I) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Plain,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2<true>),
    #[cfg(target_arch = "x86_64")]
    Avx2WithoutPdep(avx2::Avx2<false>),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Level {
    /// The fastest level, or the plain one if `CTRLPACK_SIMD` is `plain`.
    pub fn best() -> Self {
        static BEST: LazyLock<Level> = LazyLock::new(|| {
            let plain = std::env::var_os("CTRLPACK_SIMD").is_some_and(|value| value == "plain");
            Level::available().pop().filter(|_| !plain).unwrap_or(Level::Plain)
        });
        *BEST
    }

    /// From the slowest to the fastest.
    pub fn available() -> Vec<Self> {
        let levels = [
            Some(Self::Plain),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2WithoutPdep),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Self::Neon),
        ];
        levels.into_iter().flatten().collect()
    }

    pub fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Plain => plain::run(kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(isa) => isa.run(kernel),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2WithoutPdep(isa) => isa.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(isa) => kernel.run(isa),
        }
    }
}
