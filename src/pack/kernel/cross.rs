//! Products of every pair of a tile's chunks: YᵀY.

use super::split_nibbles;
use crate::pack::TILE_BINS;
use crate::pack::cells::{Cells, LINES, NIBBLE_MAX};
use crate::pack::simd::{Isa, Kernel, Level, Line};

/// Columns are multiplied three by three, which fills the registers.
const SIDE: usize = 3;
/// This many columns stay in the second-level cache while the others stream past.
const PANEL: usize = 16 * SIDE;

/// Rows with large counts are worked through this many at a time, so that they stay in the cache.
const OVERFLOW_ROWS: usize = 1024;
/// The counts of such a row that fill a cache line.
const LINE_COUNTS: usize = size_of::<Line>() / size_of::<u32>();

/// A tile's even cells, or its odd ones, as bytes.
///
/// One spare cache line keeps the columns of a panel from competing for the same cache sets.
#[derive(Clone)]
#[repr(C, align(64))]
struct Half([Line; LINES + 1]);

/// Multiplies tiles, keeping its buffers between them.
pub struct Cross {
    level: Level,
    halves: Vec<Half>,
}

impl Default for Cross {
    fn default() -> Self {
        Self::at(Level::best())
    }
}

/// Where the product of two columns lies in a lower triangle stored by rows.
#[inline]
pub fn triangle_index(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

impl Cross {
    pub fn at(level: Level) -> Self {
        Self { level, halves: Vec::new() }
    }

    /// Adds the products over even cells and over odd cells to two lower triangles.
    ///
    /// Where `known(j, i)` says that all pairs of columns from `j` to `i` are of no interest, their sums may
    /// be left wrong.
    pub fn add(
        &mut self,
        columns: &[&Cells],
        known: impl Fn(usize, usize) -> bool,
        sums: &mut [Vec<u128>; 2],
    ) {
        let used: Vec<usize> = (0..columns.len()).filter(|&column| !columns[column].is_empty()).collect();
        let padded = used.len().next_multiple_of(SIDE);
        self.halves.resize(self.halves.len().max(padded), Half([[0; 64]; LINES + 1]));
        for (parity, sums) in sums.iter_mut().enumerate() {
            for (half, &column) in self.halves.iter_mut().zip(&used) {
                self.level.run(Unpack { cells: columns[column], parity, half });
            }
            let (triples, _) = self.halves.as_chunks::<SIDE>();
            for panel in (0..padded).step_by(PANEL) {
                for row in (panel..padded).step_by(SIDE) {
                    let rows = &used[row..used.len().min(row + SIDE)];
                    for column in (panel..(panel + PANEL).min(row + 1)).step_by(SIDE) {
                        if known(used[column], rows[rows.len() - 1]) {
                            continue;
                        }
                        let products =
                            self.level.run(Multiply(&triples[row / SIDE], &triples[column / SIDE]));
                        for (&i, products) in rows.iter().zip(products) {
                            for (&j, product) in used[column..].iter().zip(products).filter(|&(&j, _)| j <= i)
                            {
                                sums[triangle_index(i, j)] += u128::from(product);
                            }
                        }
                    }
                }
            }
        }
        add_overflow(self.level, columns, sums);
    }
}

/// Adds what the nibbles left out, for the rows that have a count above them.
fn add_overflow(level: Level, columns: &[&Cells], sums: &mut [Vec<u128>; 2]) {
    let mut overflowing = vec![false; TILE_BINS];
    columns
        .iter()
        .flat_map(|cells| &cells.overflow)
        .for_each(|&(cell, _)| overflowing[usize::from(cell)] = true);
    for (parity, sums) in sums.iter_mut().enumerate() {
        let rows: Vec<usize> = (parity..TILE_BINS).step_by(2).filter(|&cell| overflowing[cell]).collect();
        rows.chunks(OVERFLOW_ROWS).for_each(|rows| level.run(Overflow { columns, rows, sums }));
    }
}

/// With y = n + r, raising one count of a row at a time from n to y adds r times the row as it then stands.
struct Overflow<'a> {
    columns: &'a [&'a Cells],
    rows: &'a [usize],
    sums: &'a mut [u128],
}

impl Kernel for Overflow<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        let width = self.columns.len();
        let mut counts = vec![0u32; self.rows.len() * width];
        for (first, group) in (0..).step_by(LINE_COUNTS).zip(self.columns.chunks(LINE_COUNTS)) {
            for (row, &cell) in counts.chunks_exact_mut(width).zip(self.rows) {
                for (count, cells) in row[first..].iter_mut().zip(group) {
                    *count = cells.nibble(cell);
                }
            }
        }
        let mut row_of_cell = vec![u16::MAX; TILE_BINS];
        self.rows.iter().zip(0..).for_each(|(&cell, row)| row_of_cell[cell] = row);
        let mut raises = vec![(0, 0); self.rows.len() + 1];
        let (mut products, mut highest) = (vec![0u32; width], NIBBLE_MAX);
        for (i, cells) in self.columns.iter().enumerate() {
            let mut add_to_sums = |values: &[u32], factor: u64| {
                for (j, &value) in values.iter().enumerate() {
                    self.sums[triangle_index(i, j)] += u128::from(factor * u64::from(value));
                }
            };
            // Whether a cell is among these rows is a toss-up, so they are picked out with no branch.
            let mut picked = 0;
            for &(cell, rest) in &cells.overflow {
                raises[picked] = (row_of_cell[usize::from(cell)], rest);
                picked += usize::from(raises[picked].0 != u16::MAX);
            }
            let largest = u64::from(highest);
            // The products are at most `rests` times the largest count, which must fit their 32 bits.
            let (mut rests, mut diagonal) = (0, 0);
            for &(row, rest) in &raises[..picked] {
                let row = &mut counts[usize::from(row) * width..][..width];
                if (rests + u64::from(rest)).saturating_mul(largest) > u32::MAX.into() {
                    add_to_sums(row, rest.into());
                } else {
                    products.iter_mut().zip(&*row).for_each(|(product, &count)| {
                        *product = product.wrapping_add(rest.wrapping_mul(count))
                    });
                    rests += u64::from(rest);
                }
                row[i] += rest;
                diagonal += u128::from(u64::from(rest) * u64::from(row[i]));
                highest = highest.max(row[i]);
            }
            if rests > 0 {
                add_to_sums(&products, 1);
                products.fill(0);
            }
            self.sums[triangle_index(i, i)] += diagonal;
        }
    }
}

struct Unpack<'a> {
    cells: &'a Cells,
    parity: usize,
    half: &'a mut Half,
}

impl Kernel for Unpack<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) {
        for (out, block) in self.half.0.as_chunks_mut::<2>().0.iter_mut().zip(&self.cells.nibbles) {
            let both = [block[self.parity % 2], block[2 + self.parity % 2]];
            for part in 0..I::PARTS {
                let [low, high] = split_nibbles(isa, isa.load(both.as_flattened(), part));
                isa.store(low, &mut out[0], part);
                isa.store(high, &mut out[1], part);
            }
        }
    }
}

struct Multiply<'a>(&'a [Half; SIDE], &'a [Half; SIDE]);

impl Kernel for Multiply<'_> {
    type Output = [[u32; SIDE]; SIDE];

    #[inline(always)]
    fn run<I: Isa>(self, isa: I) -> Self::Output {
        let mut sums = [[isa.splat(0); SIDE]; SIDE];
        // A 16-bit lane reaches at most 128 × 2 × 15², which fits.
        for vector in 0..LINES * I::PARTS {
            for j in 0..SIDE {
                let right = isa.load(self.1[j].0.as_flattened(), vector);
                for i in 0..SIDE {
                    let left = isa.load(self.0[i].0.as_flattened(), vector);
                    sums[i][j] = isa.add16(sums[i][j], isa.madd8(left, right));
                }
            }
        }
        let mut products = [[0; SIDE]; SIDE];
        for i in 0..SIDE {
            for j in 0..SIDE {
                for &sum in bytemuck::cast_slice::<_, u16>(&[sums[i][j]]) {
                    products[i][j] += u32::from(sum);
                }
            }
        }
        products
    }
}
