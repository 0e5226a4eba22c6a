//! The few vector operations that the kernels need, for each instruction set, chosen at run time.
//!
//! A kernel is written once against [`Isa`]. All operations are on integers, so every instruction set gives
//! the same bits.

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod nest;
mod plain;
mod planes;

use std::sync::LazyLock;

use bytemuck::Pod;

pub use self::nest::{Nest, SLACK, Scratch, Slice, word};

/// Half of a [`Line`].
pub type Lanes = [u8; 32];
/// A cache line, which is one vector or two. Lanes wider than a byte are little-endian.
pub type Line = [u8; 64];

/// An instruction set. Holding a value of it proves that the processor has it.
pub trait Isa: Copy {
    /// 256 or 512 bits in registers.
    type Vector: Pod;
    /// The bytes in a vector.
    const WIDTH: usize = size_of::<Self::Vector>();
    /// The vectors in a [`Line`].
    const PARTS: usize = size_of::<Line>() / Self::WIDTH;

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
    /// Alternates the 16-bit lanes of `a` and `b`: the first four of each eight, and then the rest.
    fn zip16(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// Adds the result of [`madd16`](Self::madd16) to `sums`.
    #[inline(always)]
    fn add_products(self, sums: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.add32(sums, self.madd16(a, b))
    }

    /// The ones in the first `length` bytes. [`SLACK`] more must be readable.
    #[inline(always)]
    fn ones(self, bytes: &[u8], length: usize) -> usize {
        plain::ones(bytes, length)
    }

    /// Gives each cell of `blocks` the number of nested bitmaps that have its bit set.
    #[inline(always)]
    fn unnest(self, nest: Nest<'_>, scratch: &mut Scratch, blocks: &mut [[Lanes; 4]]) {
        planes::unnest(self, nest, scratch, blocks);
    }

    /// Moves the low bits of `bits`, in order, to the places of the ones in `mask`.
    #[inline(always)]
    fn deposit(self, bits: u64, mask: u64) -> u64 {
        plain::deposit(bits, mask)
    }

    /// Hints that the cache line at any address will soon be read.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// The `index`th vector of some bytes.
    #[inline(always)]
    fn load(self, bytes: &[u8], index: usize) -> Self::Vector {
        bytemuck::pod_read_unaligned(&bytes[index * Self::WIDTH..][..Self::WIDTH])
    }

    /// Replaces the `index`th vector of some bytes.
    #[inline(always)]
    fn store(self, vector: Self::Vector, bytes: &mut [u8], index: usize) {
        bytes[index * Self::WIDTH..][..Self::WIDTH].copy_from_slice(bytemuck::bytes_of(&vector));
    }

    /// The same 32 bits in every 32-bit lane.
    #[inline(always)]
    fn splat(self, word: u32) -> Self::Vector {
        self.load(bytemuck::bytes_of(&[word; 16]), 0)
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
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

impl Level {
    /// The fastest level. `CTRLPACK_SIMD=plain` or `avx2` sets a ceiling.
    pub fn best() -> Self {
        static BEST: LazyLock<Level> = LazyLock::new(|| {
            let ceiling = std::env::var("CTRLPACK_SIMD").unwrap_or_default();
            let allowed = |level: &Level| match level {
                #[cfg(target_arch = "x86_64")]
                Level::Avx512(_) if ceiling == "avx2" => false,
                _ => ceiling != "plain",
            };
            Level::available().into_iter().rfind(allowed).unwrap_or(Level::Plain)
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
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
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
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(isa) => isa.run(kernel),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(isa) => kernel.run(isa),
        }
    }
}
