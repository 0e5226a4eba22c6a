//! The bins laid over a genome.

use std::ops::Range;

use serde::Serialize;

use super::{Bin, Contigs, Position, Region};
use crate::error::{Error, Result};

/// The most bins that a grid may have: a 400 Gb genome at 100 bp, or a human one at 1 bp.
pub const MAX_BINS: usize = 4_000_000_000;

/// Which base of a read decides its bin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchor {
    /// The 5′ base: the leftmost of a forward read, the rightmost of a reverse read.
    #[default]
    FivePrime,
    /// The leftmost base on both strands, as in AIControl's published files.
    Leftmost,
}

/// Contigs cut into bins, which are numbered through the whole genome.
///
/// A contig's last bin may be short. Its first starts at its *phase*, which is usually 0; the bases before
/// that have no bin.
///
/// ```
/// use ctrlpack::genome::{Contig, Contigs, Grid};
///
/// let grid = Grid::new(Contigs::new(vec![Contig::new("a", 250), Contig::new("b", 100)])?, 100)?;
/// assert_eq!(grid.bins(), 4);
/// assert_eq!(grid.bin_at(1, 99), Some(3));
/// # Ok::<(), ctrlpack::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid {
    contigs: Contigs,
    bin_size: Position,
    anchor: Anchor,
    phases: Vec<Position>,
    /// Each contig's first bin, and then the number of bins.
    firsts: Vec<Bin>,
}

impl Grid {
    /// Bins that start at each contig's base 0 and count 5′ ends.
    pub fn new(contigs: Contigs, bin_size: Position) -> Result<Self> {
        let phases = vec![0; contigs.len()];
        Self::with_phases(contigs, bin_size, Anchor::FivePrime, phases)
    }

    /// A grid with one phase for each contig, each below `bin_size`.
    pub fn with_phases(
        contigs: Contigs,
        bin_size: Position,
        anchor: Anchor,
        phases: Vec<Position>,
    ) -> Result<Self> {
        if bin_size == 0 {
            return Err(Error::request("the bin size must be at least 1"));
        }
        if phases.len() != contigs.len() || phases.iter().any(|&phase| phase >= bin_size) {
            return Err(Error::request("each contig needs one phase, below the bin size"));
        }
        let mut firsts = vec![0];
        let mut bins = 0;
        for (contig, &phase) in contigs.iter().zip(&phases) {
            bins += contig.length.saturating_sub(phase).div_ceil(bin_size) as usize;
            firsts.push(bins);
        }
        if !(1..=MAX_BINS).contains(&bins) {
            return Err(Error::request(format!(
                "the genome has {bins} bins; it must have 1 to {MAX_BINS}; choose another bin size"
            )));
        }
        Ok(Self { contigs, bin_size, anchor, phases, firsts })
    }

    /// The contigs, in the order of their bins.
    pub fn contigs(&self) -> &Contigs {
        &self.contigs
    }

    /// The width of a whole bin, in bases.
    pub fn bin_size(&self) -> Position {
        self.bin_size
    }

    /// Which base of a read is counted.
    pub fn anchor(&self) -> Anchor {
        self.anchor
    }

    /// The base at which a contig's first bin starts.
    pub fn phase(&self, contig: usize) -> Position {
        self.phases[contig]
    }

    /// The number of bins in the genome.
    pub fn bins(&self) -> usize {
        self.firsts[self.contigs.len()]
    }

    /// The bins of one contig.
    pub fn contig_bins(&self, contig: usize) -> Range<Bin> {
        self.firsts[contig]..self.firsts[contig + 1]
    }

    /// The bin that holds a base, if one does.
    #[inline]
    pub fn bin_at(&self, contig: usize, position: Position) -> Option<Bin> {
        let offset = position.checked_sub(self.phases[contig])?;
        (position < self.contigs[contig].length)
            .then(|| self.firsts[contig] + (offset / self.bin_size) as usize)
    }

    /// The bins that overlap a region.
    pub fn region_bins(&self, region: Region) -> Range<Bin> {
        let (first, phase) = (self.firsts[region.contig], self.phases[region.contig]);
        let end = region.end.min(self.contigs[region.contig].length).saturating_sub(phase);
        let start = region.start.saturating_sub(phase);
        if start >= end {
            return first..first;
        }
        first + (start / self.bin_size) as usize..first + end.div_ceil(self.bin_size) as usize
    }

    /// The bins that overlap a region, each with the number of bases that it shares with the region.
    pub fn overlaps(&self, region: Region) -> impl Iterator<Item = (Bin, Position)> + use<> {
        let (first, size) = (self.firsts[region.contig], u64::from(self.bin_size));
        let (phase, end) = (self.phases[region.contig], region.end.min(self.contigs[region.contig].length));
        self.region_bins(region).map(move |bin| {
            let start = u64::from(phase) + (bin - first) as u64 * size;
            (bin, ((start + size).min(end.into()) - start.max(region.start.into())) as Position)
        })
    }

    /// The contig of a bin below [`bins`](Self::bins).
    pub fn contig_of(&self, bin: Bin) -> usize {
        self.firsts.partition_point(|&first| first <= bin) - 1
    }

    /// The bases of a run of bins, all in one contig.
    pub fn span(&self, bins: Range<Bin>) -> Region {
        let contig = self.contig_of(bins.start);
        let base = |bin: Bin| {
            let offset = (bin - self.firsts[contig]) as u64 * u64::from(self.bin_size);
            (offset + u64::from(self.phases[contig])).min(u64::from(self.contigs[contig].length)) as Position
        };
        Region { contig, start: base(bins.start), end: base(bins.end) }
    }

    /// The first way in which another grid differs from this one, in words; `None` if they are equal.
    pub fn difference(&self, other: &Self) -> Option<String> {
        if self.bin_size != other.bin_size {
            return Some(format!("the bin sizes are {} and {}", self.bin_size, other.bin_size));
        }
        if self.anchor != other.anchor {
            return Some("one counts the 5' base of a read and the other its leftmost base".to_owned());
        }
        for (index, (ours, theirs)) in self.contigs.iter().zip(other.contigs.iter()).enumerate() {
            let (name, phases) = (&ours.name, (self.phases[index], other.phases[index]));
            if *name != theirs.name {
                return Some(format!(
                    "contig {} is {name} in one and {} in the other",
                    index + 1,
                    theirs.name
                ));
            } else if ours.length != theirs.length {
                return Some(format!("the lengths of {name} are {} and {}", ours.length, theirs.length));
            } else if phases.0 != phases.1 {
                return Some(format!("the bins of {name} start at bases {} and {}", phases.0, phases.1));
            }
        }
        let counts = (self.contigs.len(), other.contigs.len());
        (counts.0 != counts.1).then(|| format!("they have {} and {} contigs", counts.0, counts.1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Contig;

    #[test]
    fn every_base_from_the_phase_on_lies_in_the_span_of_its_bin() {
        let contigs = [("a", 250), ("tiny", 20), ("b", 130)].map(|(name, length)| Contig::new(name, length));
        let grid = Grid::with_phases(
            Contigs::new(contigs.to_vec()).unwrap(),
            100,
            Anchor::Leftmost,
            vec![0, 50, 30],
        );
        let grid = grid.unwrap();
        assert_eq!(grid.bins(), 4);
        for (contig, Contig { length, .. }) in contigs.iter().enumerate() {
            for start in 0..length + 5 {
                let bin = grid.bin_at(contig, start);
                assert_eq!(bin.is_some(), (grid.phase(contig)..*length).contains(&start));
                assert_eq!(grid.region_bins(Region { contig, start, end: start + 1 }).next(), bin);
                if let Some(span) = bin.map(|bin| grid.span(bin..bin + 1)) {
                    assert!(span.contig == contig && (span.start..span.end).contains(&start));
                }
            }
        }
    }
}
