//! Evening out the samples' fragment lengths.
//!
//! A read counts at its fragment's end, so longer fragments spill more of a site's reads into the bins beside it,
//! which looks like a loss of binding. So a sample's reads move inward, to where those of the shortest fragments
//! lie. Samples of about equal lengths stay as they are.

use std::cmp::Reverse;

use crate::error::Result;
use crate::genome::{Bin, Grid, Position, Region, Strand};
use crate::pack::{Column, Query, Strands};
use crate::stats::median::median;

/// Lengths are compared around this many of the fullest bins, of which this many must have reads on both strands.
const SITES: usize = 1000;
const FEWEST_SITES: usize = 30;
const FEWEST_READS: f64 = 10.0;
/// How far from such a bin the ends of its fragments may lie.
const REACH: Position = 500;
/// A smaller difference does no harm.
const LEAST_EXCESS: f64 = 50.0;
/// Wider stored bins hide the lengths.
const WIDEST_BIN: Position = 200;

/// By how many bases each sample's fragments are longer than the shortest sample's, given each bin's `total`.
///
/// It is a median of differences at the same sites, so artefacts, which are alike in all, can only lessen it.
pub fn excess_lengths(samples: &[Column], wide: &Grid, total: impl Fn(Bin) -> u64) -> Result<Vec<Position>> {
    if samples.iter().any(|sample| !sample.info().stranded || sample.grid().bin_size() > WIDEST_BIN) {
        return Ok(vec![0; samples.len()]);
    }
    let sites = fullest(wide, total);
    let lengths = samples.iter().map(|sample| lengths_at(&sites, sample)).collect::<Result<Vec<_>>>()?;
    let known = |lengths: &&Vec<Option<f64>>| lengths.iter().flatten().count();
    let clearest = lengths.iter().max_by_key(known).unwrap_or(&lengths[0]);
    let over_clearest = |own: &Vec<Option<f64>>| {
        let gaps: Vec<f64> =
            own.iter().zip(clearest).filter_map(|(&own, &other)| Some(own? - other?)).collect();
        if gaps.len() < FEWEST_SITES { None } else { median(gaps) }
    };
    let gaps: Vec<_> = lengths.iter().map(over_clearest).collect();
    let least = gaps.iter().flatten().copied().fold(0.0, f64::min);
    let excess = |gap: &Option<f64>| gap.map(|gap| gap - least).filter(|&excess| excess >= LEAST_EXCESS);
    Ok(gaps.iter().map(|gap| excess(gap).unwrap_or(0.0) as Position).collect())
}

/// The surroundings of the bins that have the most reads, and more than their neighbours, in genome order.
fn fullest(wide: &Grid, total: impl Fn(Bin) -> u64) -> Vec<Region> {
    let is_top = |&bin: &Bin| total(bin) > total(bin - 1) && total(bin) >= total(bin + 1);
    let mut tops: Vec<_> =
        (1..wide.bins() - 1).filter(is_top).map(|bin| (Reverse(total(bin)), bin)).collect();
    if tops.len() > SITES {
        tops.select_nth_unstable(SITES);
        tops.truncate(SITES);
    }
    tops.sort_unstable_by_key(|&(_, bin)| bin);
    let around = |(_, bin)| {
        let Region { contig, start, end } = wide.span(bin..bin + 1);
        let end = end.saturating_add(REACH).min(wide.contigs()[contig].length);
        Region { contig, start: start.saturating_sub(REACH), end }
    };
    tops.into_iter().map(around).collect()
}

/// At each site, how far the reverse reads lie beyond the forward ones, if it stands out on both strands.
fn lengths_at(sites: &[Region], sample: &Column) -> Result<Vec<Option<f64>>> {
    let centres = |strand| -> Result<Vec<_>> {
        let mut query = Query::new(std::slice::from_ref(sample), Strands::Only(strand))?;
        sites.iter().map(|&site| Ok(centre(query.region(site)?.column(0)))).collect()
    };
    let bin_size = f64::from(sample.grid().bin_size());
    let pairs = centres(Strand::Forward)?.into_iter().zip(centres(Strand::Reverse)?);
    Ok(pairs.map(|(forward, reverse)| Some((reverse? - forward?) * bin_size)).collect())
}

/// The mean place of the reads above the background, which is twice the mean count.
fn centre(counts: &[f64]) -> Option<f64> {
    let level = 2.0 * counts.iter().sum::<f64>() / counts.len() as f64;
    let above = || counts.iter().map(|count| (count - level).max(0.0));
    let reads: f64 = above().sum();
    (reads >= FEWEST_READS)
        .then(|| above().zip(0..).map(|(count, bin)| count * f64::from(bin)).sum::<f64>() / reads)
}

/// Changes a sample's `counts`, on the `wide` grid, to those of fragments that are shorter by `excess` bases.
pub fn shorten(sample: &Column, excess: Position, wide: &Grid, counts: &mut [u32]) -> Result<()> {
    if excess == 0 {
        return Ok(());
    }
    let mut gained = vec![0.0f32; counts.len()];
    for (strand, step) in Strand::BOTH.into_iter().zip([1, -1].map(|sign| sign * (excess / 2) as i32)) {
        for cell in sample.non_zero(strand) {
            let (bin, count) = cell?;
            let from = sample.grid().span(bin..bin + 1);
            let last = wide.contigs()[from.contig].length - from.width();
            let start = from.start.saturating_add_signed(step).min(last);
            gained[wide.region_bins(from).start] -= count as f32;
            for (to, bases) in wide.overlaps(Region { start, end: start + from.width(), ..from }) {
                gained[to] += count as f32 * bases as f32 / from.width() as f32;
            }
        }
    }
    let moved =
        |(count, gained): (&mut u32, f32)| *count = count.saturating_add_signed(gained.round() as i32);
    counts.iter_mut().zip(gained).for_each(moved);
    Ok(())
}
