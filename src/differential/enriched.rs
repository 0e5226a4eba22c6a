//! Stretches that are enriched in the pooled samples. They are found without looking at the difference.

use std::f64::consts::LN_2;
use std::ops::Range;

use super::counts::Counts;
use crate::genome::Bin;
use crate::stats::median::median;

/// The log-likelihood ratio, of twice the background against the background, that makes a stretch.
const LEAST_EVIDENCE: f64 = 7.0;
/// A stretch ends once it has lost this much of its evidence, so that neighbouring sites stay apart.
const DROP: f64 = 4.0;
/// A stretch of this many bins may be a plateau, such as a gained copy or a gene body, with sites on it.
const PLATEAU_BINS: usize = 10;

/// The enriched stretches, in genome order and without overlaps.
pub fn stretches(counts: &Counts) -> Vec<Range<Bin>> {
    let background = background(counts);
    let contigs = (0..counts.grid.contigs().len()).map(|contig| counts.grid.contig_bins(contig));
    let found = contigs.flat_map(|bins| segments(counts, bins, background));
    found.flat_map(|stretch| cut_at_sites(counts, stretch)).collect()
}

/// The usual total of a bin that has reads: the mean of those that are not far above that mean.
fn background(counts: &Counts) -> f64 {
    let mut bins = vec![0.0; counts.totals.len()];
    counts.occupied().for_each(|bin| bins[counts.level(bin)] += 1.0);
    let mean_up_to = |limit: f64| {
        let kept = counts.totals.iter().zip(&bins).take_while(|(total, _)| **total <= limit);
        let (reads, bins) =
            kept.fold((0.0, 0.0), |sums, (total, bins)| (sums.0 + total * bins, sums.1 + bins));
        reads / bins
    };
    (0..50).fold(f64::INFINITY, |mean, _| mean_up_to(mean + mean.max(3.0 * mean.sqrt())))
}

/// The runs of `bins` whose evidence for twice the `background` is greatest, by one cumulative sum.
fn segments(counts: &Counts, bins: Range<Bin>, background: f64) -> Vec<Range<Bin>> {
    let (mut found, mut start) = (Vec::new(), bins.start);
    while start < bins.end {
        let (mut evidence, mut best, mut end) = (0.0, 0.0, start + 1);
        for bin in start..bins.end {
            evidence += counts.total(bin) * LN_2 - background;
            if evidence > best {
                (best, end) = (evidence, bin + 1);
            } else if evidence <= (best - DROP).max(0.0) {
                break;
            }
        }
        if best >= LEAST_EVIDENCE {
            found.push(start..end);
        }
        start = end;
    }
    found
}

/// Cuts a plateau into the sites that stand out from it and the parts between, so neither dilutes the other.
fn cut_at_sites(counts: &Counts, stretch: Range<Bin>) -> Vec<Range<Bin>> {
    let height =
        median(stretch.clone().map(|bin| counts.total(bin))).filter(|_| stretch.len() >= PLATEAU_BINS);
    let sites = height.map_or_else(Vec::new, |height| segments(counts, stretch.clone(), height.max(1.0)));
    let inner = sites.iter().flat_map(|site| [site.start, site.end]);
    let cuts: Vec<Bin> = [stretch.start].into_iter().chain(inner).chain([stretch.end]).collect();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).filter(|piece| !piece.is_empty()).collect()
}
