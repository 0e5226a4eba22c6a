//! The ridge background over one piece of the genome, as running sums.

use std::ops::Range;

use bitvec::slice::BitSlice;

use super::ends::{Base, Ends, Window, between};
use super::field::Field;
use super::library::{Library, positions, widened};
use crate::genome::Region;

/// Coarse scales and copy number are worked out on cells of about this many bases.
const CELL: u32 = 1000;
/// How far around a piece its widest averages reach.
const MARGIN: Base = 260_000;

/// The scales of the background: the tested window itself, 1 kb, 10 kb, 100 kb, and a constant.
pub const SCALES: usize = 5;

/// About a kilobase of a [`Terrain`].
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The bases of its ordinary bins: those that are covered, and in no pile-up or known domain.
    pub bases: f32,
    /// The IP's reads in those bins, and the background there.
    pub observed: f32,
    pub background: f32,
    /// The background on each base of ordinary bins, over 10 kb and over 100 kb.
    pub coarse: [f32; 2],
}

/// The background of one piece and its margins.
pub struct Terrain {
    /// The first base, and the last one's successor.
    pub span: Range<Base>,
    pub bin_size: Base,
    bins_per_base: f64,
    /// Each strand's background before each bin.
    sums: Vec<[f64; 2]>,
    reverse_inset: Base,
    pub cell_bases: Base,
    pub cells: Vec<Cell>,
    /// The IP's reads over the span, and their [`centres`](Ends::centres).
    pub ends: Ends,
    pub centres: Vec<Base>,
}

impl Terrain {
    pub fn new(library: &Library, field: &Field, piece: Region, window: Window) -> Self {
        let (grid, coverage) = (library.grid(), &library.coverage);
        let cell_bins = (CELL / grid.bin_size()).max(1) as usize;
        let Range { start, end } = positions(widened(piece, MARGIN));
        // Cells are counted from the contig's start, so that neighbouring pieces agree on them.
        let (first, bins) =
            (grid.contig_bins(piece.contig).start, grid.region_bins(Region { start, end, ..piece }));
        let bins = bins.start - (bins.start - first) % cell_bins..bins.end;
        let span = widened(grid.span(bins.clone()), 0);
        let bin_size = Base::from(grid.bin_size());

        let mut values = field.values(bins.clone());
        // The fit did not see the pile-ups, and may not reach them.
        for &(bin, due) in coverage.pile_ups_within(bins.clone()) {
            values[bin - bins.start].iter_mut().for_each(|value| *value = value.max(due / 2.0));
        }
        let mut ordinary = vec![1.0f32; bins.len()];
        for mask in [&coverage.uncovered, &coverage.pile_ups, &library.domains] {
            mask.get(bins.clone())
                .into_iter()
                .flat_map(BitSlice::iter_ones)
                .for_each(|bin| ordinary[bin] = 0.0);
        }

        let ends = library.ends_around(piece.contig, span.clone());
        let centres = ends.centres(span.clone(), window);
        let mut observed = vec![0i32; bins.len()];
        centres
            .iter()
            .for_each(|centre| observed[((centre - span.start) as u32 / grid.bin_size()) as usize] += 1);
        let by_cell =
            values.chunks(cell_bins).zip(ordinary.chunks(cell_bins)).zip(observed.chunks(cell_bins));
        let mut cells: Vec<Cell> = by_cell
            .map(|((values, ordinary), observed)| {
                let mut cell = Cell::default();
                for (([forward, reverse], ordinary), observed) in values.iter().zip(ordinary).zip(observed) {
                    cell.bases += ordinary * bin_size as f32;
                    cell.observed += ordinary * *observed as f32;
                    cell.background += ordinary * (forward + reverse);
                }
                cell
            })
            .collect();
        let cell_bases = cell_bins as Base * bin_size;
        let running = RunningSums::of(cells.iter().map(|cell| [cell.background, cell.bases]));
        let reaches = [5_000, 50_000].map(|reach| (reach / cell_bases) as usize);
        for (index, cell) in cells.iter_mut().enumerate() {
            let average = |[background, bases]: [f64; 2]| {
                if bases > 0.0 { (background / bases).max(0.0) } else { field.mean }
            };
            cell.coarse = reaches.map(|reach| average(running.around(index, reach, reach)) as f32);
        }
        let (sums, reverse_inset) =
            (RunningSums::of(values.into_iter()).0, library.reads.reverse_inset().into());
        Self {
            span,
            bin_size,
            bins_per_base: 1.0 / bin_size as f64,
            sums,
            reverse_inset,
            cell_bases,
            cells,
            ends,
            centres,
        }
    }

    /// The index of the cell that holds a base, or of the nearest.
    #[inline]
    pub fn cell_at(&self, base: Base) -> usize {
        (((base - self.span.start).max(0) as u32 / self.cell_bases as u32) as usize).min(self.cells.len() - 1)
    }

    /// One strand's background up to a base. Past the contig's ends it goes on at the level of the last bin.
    #[inline]
    fn before(&self, strand: usize, base: Base) -> f64 {
        let bins = (base - self.span.start) as f64 * self.bins_per_base;
        // Signed numbers convert in one instruction.
        let bin = (bins as i32).min(self.sums.len() as i32 - 2).max(0);
        let (low, high) = (self.sums[bin as usize][strand], self.sums[bin as usize + 1][strand]);
        low + (bins - f64::from(bin)) * (high - low)
    }

    /// The background on each base of a window at `centre`, over both strands.
    #[inline]
    pub fn rate(&self, centre: Base, window: Window) -> f64 {
        let (upstream, downstream) = (centre + 1, centre - self.reverse_inset);
        let forward = self.before(0, upstream - window.near) - self.before(0, upstream - window.far);
        let reverse = self.before(1, downstream + window.far) - self.before(1, downstream + window.near);
        (forward + reverse).max(0.0) / window.width() as f64
    }

    /// How many of the IP's centres lie in a span.
    pub fn count(&self, span: Range<Base>) -> usize {
        between(&self.centres, span).len()
    }
}

/// Sums of pairs of numbers over any run of a list.
pub struct RunningSums(Vec<[f64; 2]>);

impl RunningSums {
    pub fn of(values: impl ExactSizeIterator<Item = [f32; 2]>) -> Self {
        let mut sums = vec![[0.0; 2]; values.len() + 1];
        let mut sum = [0.0; 2];
        for (after, [a, b]) in sums[1..].iter_mut().zip(values) {
            sum = [sum[0] + f64::from(a), sum[1] + f64::from(b)];
            *after = sum;
        }
        Self(sums)
    }

    /// The sums over an item and as many of its neighbours on each side as there are.
    #[inline]
    pub fn around(&self, index: usize, left: usize, right: usize) -> [f64; 2] {
        let (low, high) =
            (self.0[index.saturating_sub(left)], self.0[(index + right + 1).min(self.0.len() - 1)]);
        [high[0] - low[0], high[1] - low[1]]
    }
}
