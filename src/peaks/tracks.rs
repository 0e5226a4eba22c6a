//! The signal along the genome.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::Calls;
use super::blend::Expectation;
use super::ends::Base;
use super::library::{MAX_FRAGMENT, positions, widened};
use super::null::Law;
use super::terrain::Terrain;
use crate::genome::{Position, Region};
use crate::io::reads::within;

/// A quantity that has a value at each base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Track {
    /// The fragments that cover the base.
    PileUp,
    /// The pile-up that the background would give, constant over each bin and rounded to 1%.
    Background,
    /// (pile-up + 1) / (background + 1).
    FoldChange,
    /// −log10 of the chance that the background gives such a pile-up.
    PValue,
}

impl Calls {
    /// A track over every contig that has reads, as runs of equal value with no gaps.
    pub fn track(&self, track: Track) -> impl Iterator<Item = (Region, f32)> {
        let batches: Vec<Vec<Region>> =
            self.library.pieces().chunks(rayon::current_num_threads()).map(<[_]>::to_vec).collect();
        let of_piece = move |piece: Region| {
            let is_first = piece.start == self.library.grid().phase(piece.contig);
            self.track_over(track, Region { start: if is_first { 0 } else { piece.start }, ..piece })
        };
        batches
            .into_iter()
            .flat_map(move |batch| batch.into_par_iter().map(of_piece).collect::<Vec<_>>())
            .flatten()
    }

    /// A track over one region, which lies on the grid's bins.
    pub fn track_over(&self, track: Track, region: Region) -> Vec<(Region, f32)> {
        let depths = if track == Track::Background { vec![(region.end, 0)] } else { self.pile_up(region) };
        let unused = Law { mean: 0.0, dispersion: 0.0 };
        let laws = if track == Track::PileUp { vec![(region.end, unused)] } else { self.laws(region) };
        let mut scores = HashMap::new();
        let mut runs: Vec<(Region, f32)> = Vec::new();
        let (mut depths, mut laws, mut start) = (&depths[..], &laws[..], region.start);
        while let ([(depth_end, depth), ..], [(law_end, law), ..]) = (depths, laws) {
            let value = match track {
                Track::PileUp => *depth as f32,
                Track::Background => law.mean as f32,
                Track::FoldChange => ((*depth as f64 + 1.0) / (law.mean + 1.0)) as f32,
                Track::PValue if *depth == 0 => 0.0,
                Track::PValue => *scores
                    .entry((*depth, law.mean.to_bits(), law.dispersion.to_bits()))
                    .or_insert_with(|| law.tail(*depth).score() as f32),
            };
            let end = *depth_end.min(law_end);
            match runs.last_mut() {
                Some((last, same)) if *same == value => last.end = end,
                _ => runs.push((Region { start, end, ..region }, value)),
            }
            (depths, laws, start) =
                (&depths[usize::from(*depth_end == end)..], &laws[usize::from(*law_end == end)..], end);
        }
        runs
    }

    /// The end of each run of equal depth, and that depth.
    fn pile_up(&self, region: Region) -> Vec<(Position, usize)> {
        let (library, d) = (&self.library, self.library.d());
        let (reads, reach) = (library.reads.contig(region.contig), Base::from(u16::MAX));
        let near = positions(widened(region, reach));
        let extend = |strand: usize, five_prime: Base| {
            let start =
                if strand == 0 { five_prime + library.shift } else { five_prime + 1 - library.shift - d };
            start..start + d
        };
        let insets = [0, library.reads.reverse_inset().into()];
        let singles = (0..2).flat_map(|strand| {
            within(&reads.singles[strand], near.clone(), |&end| end)
                .iter()
                .map(move |&end| extend(strand, Base::from(end) + insets[strand]))
        });
        let pairs = within(&reads.pairs, near.clone(), |pair| pair.start).iter().map(|pair| {
            let whole = Base::from(pair.start)..Base::from(pair.start) + Base::from(pair.length);
            if pair.length <= MAX_FRAGMENT {
                whole
            } else {
                extend(pair.strand as usize, [whole.start, whole.end - 1][pair.strand as usize])
            }
        });
        let clip = |base: Base| base.clamp(region.start.into(), region.end.into()) as Position;
        let (mut starts, mut ends): (Vec<_>, Vec<_>) =
            singles.chain(pairs).map(|Range { start, end }| (clip(start), clip(end))).unzip();
        starts.sort();
        ends.sort();

        let (mut runs, mut begun, mut ended, mut at) = (Vec::new(), 0, 0, region.start);
        while at < region.end {
            begun += starts[begun..].iter().take_while(|&&start| start <= at).count();
            ended += ends[ended..].iter().take_while(|&&end| end <= at).count();
            at = starts.get(begun).into_iter().chain(ends.get(ended)).copied().min().unwrap_or(region.end);
            runs.push((at, begun - ended));
        }
        runs
    }

    /// The end of each bin, and the law of the pile-up in it.
    fn laws(&self, region: Region) -> Vec<(Position, Law)> {
        let (library, null) = (&self.library, &self.null);
        let terrain = Terrain::new(library, &self.field, region, null.window);
        let expectation = Expectation::new(&terrain, &self.field, null.blend);
        // Keeping few bits lets neighbours share a run, and tails be looked up.
        let rounded = |value: f64, bits: u32| {
            f64::from_bits((value.to_bits() + (1 << (51 - bits))) >> (52 - bits) << (52 - bits))
        };
        let of_bin = |bin| {
            let span = library.grid().span(bin..bin + 1);
            let law = null.law(&expectation.at(span.start.midpoint(span.end).into(), library.flat_window()));
            (
                span.end.min(region.end),
                Law { mean: rounded(law.mean, 6), dispersion: rounded(law.dispersion, 1) },
            )
        };
        library.grid().region_bins(region).map(of_bin).collect()
    }
}
