//! Giving peaks to genes.

use rayon::prelude::*;

use super::loci::{Loci, Piece};
use super::{Method, Options};
use crate::error::{Error, Result};
use crate::genome::{Position, Region};
use crate::io::peak_file::{Peak, PeakFile};

/// A peak in one piece of a gene's locus. A peak has several of these where loci overlap, or if it is broad.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    /// An index into the peaks.
    pub peak: usize,
    /// The piece, and its gene.
    pub piece: Piece,
    /// What the peak counts for.
    pub weight: f64,
}

impl Assignment {
    /// The bases that a peak shares with the piece.
    pub(super) fn overlap(&self, peak: &Peak) -> Region {
        let region = self.piece.region;
        Region { start: region.start.max(peak.start), end: region.end.min(peak.end), ..region }
    }
}

/// The base at the middle of a peak, or the left one of two.
pub(super) fn midpoint(peak: &Peak) -> Position {
    peak.start.midpoint(peak.end.saturating_sub(1))
}

/// Sorts the peaks along the genome, finds the loci that hold each, and adds them to those genes.
pub(super) fn assign(
    file: &mut PeakFile,
    loci: &mut Loci,
    method: Method,
    options: &Options,
    notes: &mut Vec<String>,
) -> Result<Vec<Assignment>> {
    let known: Vec<_> = file.contigs.iter().map(|name| loci.contigs.find(name)).collect();
    file.peaks.par_sort_by_key(|peak| (known[peak.contig].unwrap_or(usize::MAX), peak.start, peak.end));
    let probe = |(index, peak): (usize, &Peak)| {
        let (start, end) = match method {
            Method::Broadenrich if peak.start < peak.end => (peak.start, peak.end),
            _ => (midpoint(peak), midpoint(peak).saturating_add(1)),
        };
        Some((Region { contig: known[peak.contig]?, start, end }, index))
    };
    let mut assignments = overlaps(file.peaks.iter().enumerate().filter_map(probe).collect(), &loci.pieces);
    if assignments.is_empty() {
        let (theirs, ours) = (&file.contigs[0], loci.contigs.examples());
        let problem =
            format!("no peak lies in a gene's locus; the peaks start on {theirs}, the loci on {ours}");
        return Err(Error::input(&options.peaks, problem));
    }
    let (assigned, all) = (peak_count(&assignments), file.peaks.len());
    notes.push(format!("{assigned} of {all} peaks lie in a gene's locus; {} are unassigned", all - assigned));
    if let Some(weight) = options.weight {
        assignments.iter_mut().for_each(|one| one.weight = weight.of(file.peaks[one.peak].value));
        normalise(&mut assignments, notes).map_err(|problem| Error::input(&options.peaks, problem))?;
    }
    for assignment in &assignments {
        let gene = &mut loci.genes[assignment.piece.gene];
        gene.peaks += 1;
        gene.weight += assignment.weight;
        gene.overlap += u64::from(assignment.overlap(&file.peaks[assignment.peak]).width());
    }
    Ok(assignments)
}

/// How many peaks have at least one of these assignments, which are in the peaks' order.
pub(super) fn peak_count(assignments: &[Assignment]) -> usize {
    assignments.chunk_by(|a, b| a.peak == b.peak).count()
}

/// Sweeps along the genome, holding the pieces that span the current probe's start.
fn overlaps(mut probes: Vec<(Region, usize)>, pieces: &[Piece]) -> Vec<Assignment> {
    probes.par_sort();
    let (mut ahead, mut open, mut found) = (pieces, Vec::new(), Vec::new());
    let starts_before =
        |piece: &Piece, contig, base| (piece.region.contig, piece.region.start) < (contig, base);
    for (Region { contig, start, end }, peak) in probes {
        let reached = ahead.iter().take_while(|piece| starts_before(piece, contig, start)).count();
        open.extend_from_slice(&ahead[..reached]);
        open.retain(|piece| piece.region.contig == contig && piece.region.end > start);
        ahead = &ahead[reached..];
        let inside = ahead.iter().take_while(|piece| starts_before(piece, contig, end));
        found.extend(open.iter().chain(inside).map(|&piece| Assignment { peak, piece, weight: 1.0 }));
    }
    found.par_sort_by_key(|assignment| assignment.peak);
    found
}

/// Raises negative weights to 0, and scales all to a mean of 1.
fn normalise(assignments: &mut [Assignment], notes: &mut Vec<String>) -> Result<(), &'static str> {
    let negative = assignments.iter().filter(|one| one.weight < 0.0).count();
    if negative > 0 {
        notes.push(format!("{negative} peaks have a negative weight, and count for nothing"));
    }
    let mean: f64 = assignments.iter().map(|one| one.weight.max(0.0) / assignments.len() as f64).sum();
    if mean == 0.0 {
        return Err("no assigned peak has a weight above 0; choose another --weight");
    }
    assignments.iter_mut().for_each(|one| one.weight = one.weight.max(0.0) / mean);
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn regions() -> impl Strategy<Value = Vec<Region>> {
        let region = |(contig, start, width)| Region { contig, start, end: start + width };
        prop::collection::vec((0..3usize, 0..40u32, 1..20u32).prop_map(region), 0..30)
    }

    proptest! {
        #[test]
        fn the_sweep_finds_what_trying_all_pairs_does(probes in regions(), mut loci in regions()) {
            loci.sort();
            let pieces: Vec<_> = loci.iter().zip(0..).map(|(&region, gene)| Piece { region, gene }).collect();
            let meet = |a: Region, b: Region| a.contig == b.contig && a.start < b.end && b.start < a.end;
            let pairs = (0..probes.len()).flat_map(|peak| (0..loci.len()).map(move |gene| (peak, gene)));
            let expected: Vec<_> = pairs.filter(|&(peak, gene)| meet(probes[peak], loci[gene])).collect();
            let found = overlaps(probes.into_iter().zip(0..).collect(), &pieces);
            prop_assert_eq!(found.iter().map(|one| (one.peak, one.piece.gene)).collect::<Vec<_>>(), expected);
        }
    }
}
