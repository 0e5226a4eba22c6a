//! The test of the AIControl paper (Hiranuma, Lundberg and Lee, 2019): Poisson, on each strand's bins.

use rayon::prelude::*;

use super::calls::{self, Peak, Summit};
use super::field::Field;
use super::library::Library;
use super::terrain::RunningSums;
use super::{Cutoff, Options};
use crate::background::{Background, Fit, Predictor};
use crate::error::Result;
use crate::genome::{Grid, Strand};
use crate::pack::{Query, Strands};
use crate::stats::tail::{self, LogProb};

/// The most bins by which the strands are taken to be apart.
const MAX_SHIFT: usize = 4;
/// The paper's threshold for a bin to be part of a peak.
const SCORE: f64 = 1.5;

/// Each IP's peaks, and its background for the tracks and the report.
pub fn call(
    libraries: &[Library],
    fits: &[Fit],
    predictor: &Predictor<'_>,
    smooth: usize,
    options: &Options,
) -> Result<(Vec<Field>, Vec<Vec<Peak>>)> {
    let grid = libraries[0].grid();
    let limit = LogProb::of(if let Cutoff::P(p) = options.cutoff() { p } else { 10f64.powf(-SCORE) });
    let of_ip = |((library, fit), background): ((&Library, &Fit), Background)| {
        let contigs: Vec<usize> =
            (0..grid.contigs().len()).filter(|&contig| library.reads.contig(contig).len() > 0).collect();
        let distances = contigs.par_iter().map(|&contig| Ok(strand_distances(&counts(library, contig)?)));
        let distances = distances.try_reduce(
            || [0; MAX_SHIFT + 1],
            |a, b| Ok::<_, crate::Error>(std::array::from_fn(|shift| a[shift] + b[shift])),
        )?;
        let shift = (0..=MAX_SHIFT).min_by_key(|&shift| distances[shift]).unwrap_or(0);

        let of_contig = |&contig: &usize| {
            let means = background.each_ref().map(|strand| raised(&strand[grid.contig_bins(contig)], smooth));
            Ok(peaks(grid, contig, &counts(library, contig)?, &means, shift, limit))
        };
        let mut peaks = contigs.par_iter().map(of_contig).collect::<Result<Vec<_>>>()?.concat();
        peaks.retain(|peak| !library.touches_blacklist(peak.region));
        calls::keep_significant(&mut peaks, grid.bins() as f64, options.cutoff());
        Ok((Field::from_background(background, library, fit), peaks))
    };
    libraries.iter().zip(fits).zip(predictor.predict(0..grid.bins())?).map(of_ip).collect()
}

fn counts(library: &Library, contig: usize) -> Result<[Vec<u32>; 2]> {
    let bins = library.grid().contig_bins(contig);
    let mut counts = [0, 1].map(|_| vec![0; bins.len()]);
    for (strand, counts) in Strand::BOTH.into_iter().zip(&mut counts) {
        Query::new(std::slice::from_ref(&library.column), Strands::Only(strand))?.read_into(
            bins.clone(),
            counts,
            |count| count as u32,
        )?;
    }
    Ok(counts)
}

/// For each shift d, the sum of |forward[i − d] − reverse[i]|, with zeros past the ends.
fn strand_distances([forward, reverse]: &[Vec<u32>; 2]) -> [u64; MAX_SHIFT + 1] {
    std::array::from_fn(|shift| {
        let shift = shift.min(forward.len());
        let overlapping = forward.iter().zip(&reverse[shift..]).map(|(a, b)| a.abs_diff(*b));
        overlapping
            .chain(reverse[..shift].iter().chain(&forward[forward.len() - shift..]).copied())
            .map(u64::from)
            .sum()
    })
}

/// The background, raised to its mean over `reach` bins on each side, and to 1.
fn raised(background: &[f32], reach: usize) -> Vec<f32> {
    if reach == 0 {
        return background.iter().map(|value| value.max(1.0)).collect();
    }
    let sums = RunningSums::of(background.iter().map(|&value| [value, 1.0]));
    let mean = |[sum, bins]: [f64; 2]| (sum / bins) as f32;
    background
        .iter()
        .enumerate()
        .map(|(bin, value)| value.max(mean(sums.around(bin, reach, reach))).max(1.0))
        .collect()
}

fn peaks(
    grid: &Grid,
    contig: usize,
    counts: &[Vec<u32>; 2],
    means: &[Vec<f32>; 2],
    shift: usize,
    limit: LogProb,
) -> Vec<Peak> {
    let (first, mut peaks) = (grid.contig_bins(contig).start, Vec::<Peak>::new());
    for bin in shift.div_ceil(2)..counts[0].len().saturating_sub(shift / 2) {
        let strands = [(0, bin - shift.div_ceil(2)), (1, bin + shift / 2)]
            .map(|(strand, bin)| (counts[strand][bin], f64::from(means[strand][bin])));
        if strands.iter().any(|&(count, mean)| f64::from(count) <= mean) {
            continue;
        }
        let [forward, reverse] = strands.map(|(count, mean)| tail::poisson(count.into(), mean));
        let p = if forward > reverse { forward } else { reverse };
        if p > limit {
            continue;
        }
        let region = grid.span(first + bin..first + bin + 1);
        let mut summit = Summit::new(
            region.start.midpoint(region.end),
            f64::from(strands[0].0) + f64::from(strands[1].0),
            strands[0].1 + strands[1].1,
            p,
        );
        summit.fold =
            strands.map(|(count, mean)| f64::from(count) / mean).into_iter().fold(f64::INFINITY, f64::min);
        match peaks.last_mut().filter(|peak| peak.region.end == region.start) {
            Some(peak) => {
                let fold = peak.summit.fold.max(summit.fold);
                peak.region.end = region.end;
                peak.summit = Summit {
                    fold,
                    ..if summit.p_score > peak.summit.p_score { summit } else { peak.summit }
                };
            }
            None => peaks.push(Peak { region, summit, other_summits: Vec::new() }),
        }
    }
    peaks
}
