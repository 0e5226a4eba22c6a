//! A weighted sum of many chunks: the second pass of the ridge.
//!
//! Weights are fixed-point, in 16-bit limbs, which doubles the cells in each multiplication and makes the
//! sum independent of its order. The largest weights get two limbs and the rest one.

use crate::pack::TILE_BINS;
use crate::pack::cells::{BLOCK_CELLS, Cells, LINES};
use crate::pack::simd::{Isa, Kernel, Level, Line};

/// How many columns get a second limb. With no more columns than this, weights have 30 bits.
const WIDE_COLUMNS: usize = 32;
const LIMB: f64 = 32768.0;
const LIMB_MAX: f64 = LIMB - 1.0;

/// A weight for each column and an intercept, for even cells and for odd cells.
#[derive(Clone, Debug)]
pub struct Weights {
    exact: Vec<[f64; 2]>,
    intercept: [f64; 2],
    /// The value of 1 in the low limb.
    unit: f64,
    /// By column, limb and parity.
    limbs: Vec<[[i16; 2]; 2]>,
}

impl Weights {
    /// Rounds the weights of at most 4,369 columns; more could overflow the 32-bit sums.
    pub fn new(exact: Vec<[f64; 2]>, intercept: [f64; 2]) -> Self {
        let mut sizes: Vec<f64> = exact.iter().map(|[even, odd]| even.abs().max(odd.abs())).collect();
        sizes.sort_unstable_by(|a, b| b.total_cmp(a));
        let size = |rank: usize| sizes.get(rank).copied().unwrap_or(0.0);
        let unit = (size(WIDE_COLUMNS).max(size(0) / LIMB_MAX) / LIMB_MAX).max(f64::MIN_POSITIVE);
        let split = |pair: &[f64; 2]| {
            let units = pair.map(|weight| (weight / unit).round());
            [units.map(|units| (units % LIMB) as i16), units.map(|units| (units / LIMB) as i16)]
        };
        Self { limbs: exact.iter().map(split).collect(), exact, intercept, unit }
    }
}

/// For each line of nibbles, the 32-bit sums of its 128 cells. See [`SUM_OF_CELL`] for their order.
#[repr(C, align(64))]
struct Sums([[Line; 8]; LINES]);

/// For each cell of a block, the index of its sum among those of the block's two lines.
const SUM_OF_CELL: [u8; BLOCK_CELLS] = {
    let (mut sums, mut cell) = ([0; BLOCK_CELLS], 0);
    while cell < BLOCK_CELLS {
        // The cell is one of four nibbles in a 16-bit lane, and zipping parts those lanes by fours into two halves.
        let (line, parity, nibble, lane) = (cell / 2 % 2, cell % 2, cell / 4 % 4, cell / 16);
        let row = 4 * (lane / 4 % 2) + nibble;
        sums[cell] = (128 * line + 16 * row + 8 * parity + 4 * (lane / 8) + lane % 4) as u8;
        cell += 1;
    }
    sums
};

/// A sum over columns, in the making, for one tile and strand.
pub struct WeightedSum {
    level: Level,
    limbs: [Box<Sums>; 2],
    /// The weighted part of counts that no nibble holds.
    overflow: Vec<f64>,
}

impl Default for WeightedSum {
    fn default() -> Self {
        Self::at(Level::best())
    }
}

impl WeightedSum {
    pub fn at(level: Level) -> Self {
        let limbs = [0, 1].map(|_| Box::new(Sums([[[0; 64]; 8]; LINES])));
        Self { level, limbs, overflow: vec![0.0; TILE_BINS] }
    }

    /// Adds the columns from `first` on. About 16 at a time is fastest.
    pub fn add(&mut self, weights: &Weights, first: usize, group: &[Cells]) {
        for (limb, sums) in self.limbs.iter_mut().enumerate() {
            let all = group.iter().zip(&weights.limbs[first..]).map(|(cells, limbs)| (cells, limbs[limb]));
            let mut terms = all.filter(|(cells, weight)| !cells.is_empty() && *weight != [0; 2]);
            let mut pairs = Vec::with_capacity(group.len().div_ceil(2));
            while let Some((a, for_a)) = terms.next() {
                let (b, for_b) = terms.next().unwrap_or((a, [0; 2]));
                let weights = bytemuck::cast([0, 1].map(|parity| [[for_a[parity], for_b[parity]]; 8]));
                pairs.push(Pair { a: a.lines(), b: b.lines(), weights });
            }
            if !pairs.is_empty() {
                self.level.run(Weigh { pairs: &pairs, sums });
            }
        }
        for (cells, weight) in group.iter().zip(&weights.exact[first..]) {
            for &(cell, rest) in &cells.overflow {
                self.overflow[usize::from(cell)] += weight[usize::from(cell % 2)] * f64::from(rest);
            }
        }
    }

    /// Writes the sum for the first `out.len()` cells.
    pub fn finish(&self, weights: &Weights, out: &mut [f32]) {
        self.level.run(Finish { sum: self, weights, out });
    }

    /// Starts a new sum.
    pub fn clear(&mut self) {
        self.limbs.iter_mut().for_each(|sums| sums.0.fill([[0; 64]; 8]));
        self.overflow.fill(0.0);
    }
}

struct Finish<'a> {
    sum: &'a WeightedSum,
    weights: &'a Weights,
    out: &'a mut [f32],
}

impl Kernel for Finish<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        let Self { sum, weights, out } = self;
        let blocks = out.chunks_mut(BLOCK_CELLS).zip(sum.overflow.as_chunks::<BLOCK_CELLS>().0);
        for (block, (out, overflow)) in blocks.enumerate() {
            let mut values = [[[0.0; 16]; 8]; 2];
            for line in 0..2 {
                let (low, high) = (&sum.limbs[0].0[2 * block + line], &sum.limbs[1].0[2 * block + line]);
                for row in 0..8 {
                    let (low, high) = (separate(low, row), separate(high, row));
                    for lane in 0..16 {
                        let units = f64::from(low[lane]) + f64::from(high[lane]) * LIMB;
                        values[line][row][lane] = units * weights.unit + weights.intercept[lane / 8];
                    }
                }
            }
            for ((out, &place), rest) in out.iter_mut().zip(&SUM_OF_CELL).zip(overflow) {
                *out = (values.as_flattened().as_flattened()[usize::from(place)] + rest) as f32;
            }
        }
    }
}

/// The kernel shifts without masking, so the sums for nibbles 1 and 2 also hold 16 times the next one's.
#[inline(always)]
fn separate(rows: &[Line; 8], row: usize) -> [i32; 16] {
    let mut sums: [i32; 16] = bytemuck::cast(rows[row]);
    if let 1 | 2 = row % 4 {
        let next: [i32; 16] = bytemuck::cast(rows[row + 1]);
        for lane in 0..16 {
            sums[lane] = sums[lane].wrapping_sub(next[lane].wrapping_mul(16));
        }
    }
    sums
}

/// Two columns, and their two weights side by side for each parity.
struct Pair<'a> {
    a: &'a [Line; LINES],
    b: &'a [Line; LINES],
    weights: Line,
}

struct Weigh<'a> {
    pairs: &'a [Pair<'a>],
    sums: &'a mut Sums,
}

impl Kernel for Weigh<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        for (line, stored) in self.sums.0.iter_mut().enumerate() {
            for part in 0..I::PARTS {
                let mut sums = [isa.splat(0); 8];
                for row in 0..8 {
                    sums[row] = isa.load(&stored[row], part);
                }
                for Pair { a, b, weights } in self.pairs {
                    let weights = isa.load(weights, part);
                    let zipped = isa.zip16(isa.load(&a[line], part), isa.load(&b[line], part));
                    for half in 0..2 {
                        let four = zipped[half];
                        let lowest = isa.and(four, isa.splat(0x000f_000f));
                        let shifted =
                            [lowest, isa.shr16::<4>(four), isa.shr16::<8>(four), isa.shr16::<12>(four)];
                        for nibble in 0..4 {
                            let row = 4 * half + nibble;
                            sums[row] = isa.add_products(sums[row], shifted[nibble], weights);
                        }
                    }
                }
                for row in 0..8 {
                    isa.store(sums[row], &mut stored[row], part);
                }
            }
        }
    }
}
