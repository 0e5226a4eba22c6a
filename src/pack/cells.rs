//! One decoded chunk, in the form that the kernels work on.

use std::ops::Range;

use super::TILE_BINS;
use super::simd::{Isa, Kernel, Lanes, Level, Line};

/// The cells that four vectors hold, at four bits each.
pub const BLOCK_CELLS: usize = 256;
const BLOCKS: usize = TILE_BINS / BLOCK_CELLS;
pub const LINES: usize = 2 * BLOCKS;
/// The largest count that a nibble holds.
pub const NIBBLE_MAX: u32 = 15;

/// The counts of one column, strand and tile: a nibble for each, and a list for the rest of large ones.
///
/// Within a block, cell `8b + 4h + q` is nibble `h` of byte `b` of vector `q`. That is the order in which
/// bit planes transpose without crossing bytes, and it keeps even and odd cells in separate vectors.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Cells {
    pub(super) nibbles: [[Lanes; 4]; BLOCKS],
    /// Each cell whose count exceeds [`NIBBLE_MAX`], and by how much.
    pub(super) overflow: Vec<(u16, u32)>,
    /// Set only when all cells are zero, so that kernels can pass over them.
    pub(super) empty: bool,
}

impl Default for Cells {
    fn default() -> Self {
        Self { nibbles: [[[0; 32]; 4]; BLOCKS], overflow: Vec::new(), empty: true }
    }
}

/// The byte that holds a cell, and the shift to its nibble.
#[inline(always)]
fn place(cell: usize) -> (usize, usize) {
    const IN_BLOCK: [u8; BLOCK_CELLS] = {
        let (mut bytes, mut cell) = ([0; BLOCK_CELLS], 0);
        while cell < BLOCK_CELLS {
            bytes[cell] = (cell % 4 * 32 + cell / 8) as u8;
            cell += 1;
        }
        bytes
    };
    ((cell / BLOCK_CELLS * 128 + usize::from(IN_BLOCK[cell % BLOCK_CELLS])) % (TILE_BINS / 2), cell & 4)
}

/// Copies from some cells of one tile to cells of another.
pub struct Moves {
    /// The source and the target of each, as its byte and its index.
    steps: Vec<[(u16, u16); 2]>,
    /// For each cell, its target if it has one.
    targets: Vec<Option<u16>>,
}

impl Default for Moves {
    fn default() -> Self {
        Self { steps: Vec::new(), targets: vec![None; TILE_BINS] }
    }
}

impl Moves {
    pub fn clear(&mut self) {
        self.steps.drain(..).for_each(|[(_, from), _]| self.targets[usize::from(from)] = None);
    }

    pub fn push(&mut self, from: usize, to: usize) {
        self.steps.push([from, to].map(|cell| (place(cell).0 as u16, cell as u16)));
        self.targets[from] = Some(to as u16);
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Cells {
    /// The cells that hold `counts`, and zeros after them.
    pub fn from_counts(counts: &[u32]) -> Self {
        let mut cells = Self::default();
        counts.iter().enumerate().for_each(|(cell, &count)| cells.put(cell, count));
        cells
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.empty
    }

    pub fn clear(&mut self) {
        if !self.empty {
            self.nibbles = [[[0; 32]; 4]; BLOCKS];
            self.overflow.clear();
            self.empty = true;
        }
    }

    /// The nibbles as they lie in memory.
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        self.nibbles.as_flattened().as_flattened()
    }

    /// The same, by lines. The first half of each holds even cells, and the second odd ones.
    #[inline]
    pub(super) fn lines(&self) -> &[Line; LINES] {
        bytemuck::cast_ref(&self.nibbles)
    }

    #[inline(always)]
    pub(super) fn nibble(&self, cell: usize) -> u32 {
        let (byte, shift) = place(cell);
        u32::from(self.bytes()[byte] >> shift & 15)
    }

    /// Zeroes a cell's nibble.
    pub(super) fn erase(&mut self, cell: usize) {
        let (byte, shift) = place(cell);
        self.nibbles.as_flattened_mut().as_flattened_mut()[byte] &= !(15 << shift);
    }

    /// One count of a decoded chunk, whose overflow is in order.
    #[inline(always)]
    pub(super) fn count(&self, cell: usize) -> u32 {
        let rest = || self.overflow.binary_search_by_key(&(cell as u16), |&(at, _)| at);
        match self.nibble(cell) {
            NIBBLE_MAX => NIBBLE_MAX + rest().map_or(0, |index| self.overflow[index].1),
            count => count,
        }
    }

    /// Adds to a cell that is not yet in the overflow list. The sum must fit a `u32`.
    #[inline(always)]
    pub fn put(&mut self, cell: usize, count: u32) {
        let (byte, shift) = place(cell);
        let byte = &mut self.nibbles.as_flattened_mut().as_flattened_mut()[byte];
        let room = NIBBLE_MAX - u32::from(*byte >> shift & 15);
        self.empty &= count == 0;
        if count <= room {
            *byte += (count as u8) << shift;
        } else {
            *byte |= 15 << shift;
            self.overflow.push((cell as u16, count - room));
        }
    }

    /// Adds 1 to a cell that is below [`NIBBLE_MAX`], in cells that are not marked as empty.
    #[inline(always)]
    pub(super) fn raise(&mut self, cell: usize) {
        let (byte, shift) = place(cell);
        let byte = &mut self.nibbles.as_flattened_mut().as_flattened_mut()[byte];
        *byte = byte.wrapping_add(1 << shift);
    }

    /// Copies counts from a decoded chunk to cells that are still zero.
    pub fn take_from(&mut self, source: &Self, moves: &Moves) {
        if source.empty || moves.is_empty() {
            return;
        }
        let (sources, targets) = (source.bytes(), self.nibbles.as_flattened_mut().as_flattened_mut());
        for [from, to] in &moves.steps {
            let nibble = sources[usize::from(from.0) % sources.len()] >> (from.1 & 4) & 15;
            targets[usize::from(to.0) % sources.len()] |= nibble << (to.1 & 4);
        }
        for &(cell, rest) in &source.overflow {
            if let Some(target) = moves.targets[usize::from(cell)] {
                self.overflow.push((target, rest));
            }
        }
        self.empty = false;
    }

    /// Copies the counts of the cells in `window` to `out`, which is as long.
    pub fn copy_to(&self, window: Range<usize>, out: &mut [u32]) {
        let whole_blocks = window.start.div_ceil(BLOCK_CELLS)..window.end / BLOCK_CELLS;
        let body = match whole_blocks.is_empty() {
            true => window.end..window.end,
            false => whole_blocks.start * BLOCK_CELLS..whole_blocks.end * BLOCK_CELLS,
        };
        for cell in (window.start..body.start).chain(body.end..window.end) {
            out[cell - window.start] = self.nibble(cell);
        }
        if !whole_blocks.is_empty() {
            let (out, _) = out[body.start - window.start..].as_chunks_mut();
            Level::best().run(Spread { blocks: &self.nibbles[whole_blocks], out });
        }
        for &(cell, rest) in self.overflow.iter().filter(|(cell, _)| window.contains(&usize::from(*cell))) {
            out[usize::from(cell) - window.start] += rest;
        }
    }

    /// The sum of all counts.
    pub fn total(&self) -> u64 {
        let of_block = |block: &[Lanes; 4]| {
            block.as_flattened().iter().map(|&b| u16::from((b & 15) + (b >> 4))).sum::<u16>()
        };
        let nibbles: u64 = self.nibbles.iter().map(|block| u64::from(of_block(block))).sum();
        nibbles + self.overflow.iter().map(|&(_, rest)| u64::from(rest)).sum::<u64>()
    }
}

/// From nibbles to counts in the order of their cells, in steps simple enough for the compiler to vectorise.
struct Spread<'a> {
    blocks: &'a [[Lanes; 4]],
    out: &'a mut [[u32; BLOCK_CELLS]],
}

impl Kernel for Spread<'_> {
    type Output = ();

    #[inline(always)]
    fn run<I: Isa>(self, _: I) {
        for ([a, b, c, d], out) in self.blocks.iter().zip(self.out) {
            let mut eights = [0u64; 32];
            for (byte, eight) in eights.iter_mut().enumerate() {
                let four = u32::from_le_bytes([a[byte], b[byte], c[byte], d[byte]]);
                *eight = u64::from(four & 0x0f0f_0f0f) | u64::from(four >> 4 & 0x0f0f_0f0f) << 32;
            }
            for (out, &count) in out.iter_mut().zip(bytemuck::bytes_of(std::hint::black_box(&eights))) {
                *out = count.into();
            }
        }
    }
}
