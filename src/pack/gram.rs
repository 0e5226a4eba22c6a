//! YᵀY, exact in integers, for each strand and for even and odd bins.

use std::sync::Arc;

use super::cells::Cells;
use super::codec::varint;
use super::kernel::cross::{Cross, triangle_index};
use super::{Column, TILE_BINS};
use crate::error::Result;
use crate::genome::Strand;

/// Whether a bin's index along the whole grid is even or odd.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parity {
    /// Bins 0, 2, 4, …
    Even,
    /// Bins 1, 3, 5, …
    Odd,
}

impl Parity {
    /// Even, then odd.
    pub const BOTH: [Self; 2] = [Self::Even, Self::Odd];
}

/// The sums of products of every two controls, with a column of ones, the intercept, after the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gram {
    size: usize,
    /// Lower triangles, by strand and parity.
    triangles: [[Vec<u128>; 2]; 2],
}

impl Gram {
    pub(crate) fn zeros(controls: usize) -> Self {
        let entries = triangle_index(controls, controls) + 1;
        Self { size: controls + 1, triangles: [0, 1].map(|_| [0, 1].map(|_| vec![0; entries])) }
    }

    /// The number of rows and of columns, which is one more than the number of controls.
    pub fn size(&self) -> usize {
        self.size
    }

    /// One entry, for indices below [`size`](Self::size).
    pub fn get(&self, strand: Strand, parity: Parity, a: usize, b: usize) -> u128 {
        self.triangles[strand as usize][parity as usize][triangle_index(a, b)]
    }

    /// One entry summed over both strands and all bins.
    pub fn total(&self, a: usize, b: usize) -> u128 {
        self.triangles
            .as_flattened()
            .iter()
            .map(|triangle| triangle[triangle_index(a, b)])
            .fold(0, u128::saturating_add)
    }

    /// The matrix of some controls, given by their indices here, and the intercept.
    pub fn subset(&self, controls: &[usize]) -> Self {
        let mut subset = Self::zeros(controls.len());
        subset.copy_from(self, &controls.iter().copied().enumerate().collect::<Vec<_>>());
        subset
    }

    /// Adds to one entry, by strand and parity.
    #[cfg(feature = "analysis")]
    pub(crate) fn add_to_entry(&mut self, a: usize, b: usize, sums: [[u128; 2]; 2]) {
        for (triangle, sum) in self.triangles.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            triangle[triangle_index(a, b)] += sum;
        }
    }

    /// Copies the entries among some controls and the intercept. Each pair is an index here and one there.
    fn copy_from(&mut self, other: &Self, places: &[(usize, usize)]) {
        let places = [places, &[(self.size - 1, other.size - 1)]].concat();
        for (ours, theirs) in self.triangles.as_flattened_mut().iter_mut().zip(other.triangles.as_flattened())
        {
            for (row, &(a, other_a)) in places.iter().enumerate() {
                for &(b, other_b) in &places[..=row] {
                    ours[triangle_index(a, b)] = theirs[triangle_index(other_a, other_b)];
                }
            }
        }
    }

    /// Changes each entry by the matching one of a matrix of the same size.
    pub(crate) fn combine(&mut self, other: &Self, operation: fn(u128, u128) -> u128) {
        for (ours, theirs) in self.triangles.as_flattened_mut().iter_mut().zip(other.triangles.as_flattened())
        {
            ours.iter_mut().zip(theirs).for_each(|(ours, &theirs)| *ours = operation(*ours, theirs));
        }
    }

    /// For each column, a number that it shares with just those columns whose products with it are stored.
    pub(crate) fn stored_groups(columns: &[Column]) -> Vec<Option<usize>> {
        let group = |column: &Column| column.gram_place().map(|(pack, _)| Arc::as_ptr(&pack.0) as usize);
        columns.iter().map(group).collect()
    }

    /// Fills in every entry that the packs of these columns, one for each control, have stored.
    pub(crate) fn fill_stored(&mut self, columns: &[Column]) -> Result<()> {
        let mut packs = indexmap::IndexMap::new();
        for (index, column) in columns.iter().enumerate() {
            if let Some((pack, place)) = column.gram_place() {
                packs.entry(Arc::as_ptr(&pack.0)).or_insert((pack, Vec::new())).1.push((index, place));
            }
        }
        packs
            .values()
            .try_for_each(|(pack, places)| pack.gram().map(|stored| self.copy_from(&stored, places)))
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.triangles.as_flattened().iter().flatten().for_each(|&entry| varint::write(entry, &mut out));
        out
    }

    pub(super) fn parse(mut bytes: &[u8], controls: usize) -> Result<Self, &'static str> {
        const CUT: &str = "it does not hold one number for each entry";
        if bytes.len() < 4 * triangle_index(controls, controls) {
            return Err(CUT);
        }
        let mut gram = Self::zeros(controls);
        for entry in gram.triangles.as_flattened_mut().iter_mut().flatten() {
            *entry = varint::read::<14>(&mut bytes).ok_or(CUT)?;
        }
        if bytes.is_empty() { Ok(gram) } else { Err(CUT) }
    }
}

/// A [`Gram`] in the making.
pub struct GramSums {
    gram: Gram,
    cross: Cross,
    /// For each control, the first control from which on all up to it have their products stored.
    known_from: Vec<usize>,
    ones: Box<Cells>,
    ones_for: [usize; 2],
}

impl GramSums {
    /// Sums that leave out work on pairs in the same one of [`Gram::stored_groups`].
    pub fn new(groups: &[Option<usize>]) -> Self {
        let mut known_from = Vec::new();
        for run in groups.chunk_by(|a, b| a == b) {
            let first = if run[0].is_some() { known_from.len() } else { usize::MAX };
            known_from.extend(run.iter().map(|_| first));
        }
        known_from.push(usize::MAX);
        Self {
            gram: Gram::zeros(groups.len()),
            cross: Cross::default(),
            known_from,
            ones: Box::default(),
            ones_for: [0; 2],
        }
    }

    /// Adds one strand of a tile, whose first `rows[0]` even cells and first `rows[1]` odd cells are bins.
    pub fn add<'a>(&mut self, strand: Strand, controls: impl Iterator<Item = &'a Cells>, rows: [usize; 2]) {
        if self.ones_for != rows {
            let ones: Vec<u32> = (0..TILE_BINS).map(|cell| u32::from(cell / 2 < rows[cell % 2])).collect();
            (*self.ones, self.ones_for) = (Cells::from_counts(&ones), rows);
        }
        let mut columns: Vec<&Cells> = controls.collect();
        columns.push(&self.ones);
        self.cross.add(
            &columns,
            |first, last| self.known_from[last] <= first,
            &mut self.gram.triangles[strand as usize],
        );
    }

    /// The sum of what several threads have added, for this many controls.
    pub fn join(controls: usize, parts: impl IntoIterator<Item = Self>) -> Gram {
        let mut parts = parts.into_iter().map(|part| part.gram);
        let mut gram = parts.next().unwrap_or_else(|| Gram::zeros(controls));
        parts.for_each(|part| gram.combine(&part, u128::wrapping_add));
        gram
    }
}
