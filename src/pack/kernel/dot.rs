//! Products of many chunks with one: the first pass of the ridge.

use super::{ONES16, split_nibbles};
use crate::pack::TILE_BINS;
use crate::pack::cells::{BLOCK_CELLS, Cells, LINES};
use crate::pack::simd::{Isa, Kernel, Level, Line};

/// The largest count that the byte multiplication takes.
const BYTE_MAX: u32 = 127;

#[repr(C, align(64))]
struct Bytes([[Line; 2]; LINES]);

/// One chunk, laid out for multiplying with others.
pub struct Operand {
    level: Level,
    /// Counts up to [`BYTE_MAX`], where [`split_nibbles`] puts the same cell.
    bytes: Box<Bytes>,
    /// Each cell whose count exceeds that, and by how much.
    overflow: Vec<(u16, u32)>,
    counts: Vec<u32>,
}

impl Default for Operand {
    fn default() -> Self {
        Self::at(Level::best())
    }
}

impl Operand {
    pub fn at(level: Level) -> Self {
        let bytes = Box::new(Bytes([[[0; 64]; 2]; LINES]));
        Self { level, bytes, overflow: Vec::new(), counts: vec![0; TILE_BINS] }
    }

    /// Takes the counts of `cells`.
    pub fn set(&mut self, cells: &Cells) {
        cells.copy_to(0..TILE_BINS, &mut self.counts);
        for (halves, both) in self.bytes.0.iter_mut().zip(cells.lines()) {
            *halves = [both.map(|byte| byte & 15), both.map(|byte| byte >> 4)];
        }
        self.overflow.clear();
        for &(cell, _) in &cells.overflow {
            let (at, count) = (usize::from(cell), self.counts[usize::from(cell)]);
            self.bytes.0[at / BLOCK_CELLS * 2 + at / 2 % 2][at / 4 % 2][at % 2 * 32 + at / 8 % 32] =
                count.min(BYTE_MAX) as u8;
            self.overflow.extend((count > BYTE_MAX).then(|| (cell, count - BYTE_MAX)));
        }
    }

    /// The sum of products with `cells`, over even cells and over odd cells.
    pub fn dot(&self, cells: &Cells) -> [u128; 2] {
        if cells.is_empty() {
            return [0; 2];
        }
        let mut sums = self.level.run(Dot { nibbles: cells.lines(), bytes: &self.bytes }).map(u128::from);
        let mut add = |cell: u16, a: u32, b: u32| {
            sums[usize::from(cell % 2)] += u128::from(u64::from(a) * u64::from(b))
        };
        self.overflow.iter().for_each(|&(cell, rest)| add(cell, rest, cells.nibble(cell.into())));
        cells.overflow.iter().for_each(|&(cell, rest)| add(cell, rest, self.counts[usize::from(cell)]));
        sums
    }
}

struct Dot<'a> {
    nibbles: &'a [Line; LINES],
    bytes: &'a Bytes,
}

impl Kernel for Dot<'_> {
    type Output = [u32; 2];

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> [u32; 2] {
        let mut sums = [[0u32; 8]; 2];
        for part in 0..I::PARTS {
            let mut wide = isa.splat(0);
            // Over four lines a 16-bit lane reaches at most 16 × 15 × 127, which still fits.
            for (nibbles, bytes) in
                self.nibbles.as_chunks::<4>().0.iter().zip(self.bytes.0.as_chunks::<4>().0)
            {
                let mut narrow = isa.splat(0);
                for line in 0..4 {
                    let halves = split_nibbles(isa, isa.load(&nibbles[line], part));
                    for half in 0..2 {
                        narrow =
                            isa.add16(narrow, isa.madd8(halves[half], isa.load(&bytes[line][half], part)));
                    }
                }
                wide = isa.add_products(wide, narrow, isa.splat(ONES16));
            }
            isa.store(wide, bytemuck::bytes_of_mut(&mut sums), part);
        }
        [sums[0].iter().sum(), sums[1].iter().sum()]
    }
}
