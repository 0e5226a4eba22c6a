//! Differential regions, which need no annotation.

use std::ops::Range;

use super::tally::Tester;
use super::{Call, Change};
use crate::error::Result;
use crate::genome::{Bin, Region};
use crate::stats::tail::LogProb;

/// An enriched region, and how it differs.
#[derive(Clone, Copy, Debug)]
pub struct RegionChange {
    /// Where it lies on the comparison's grid.
    pub region: Region,
    /// How it differs.
    pub change: Change,
}

/// Tests each enriched stretch. Stretches that touch and share a call are joined, under their best q-value.
pub(super) fn test(tester: &Tester, enriched: &[Range<Bin>]) -> Result<Vec<RegionChange>> {
    let grid = &tester.counts.grid;
    let tallies: Vec<_> = enriched.iter().map(|bins| tester.tally(bins.clone())).collect();
    let spans: Vec<Region> = enriched.iter().map(|bins| grid.span(bins.clone())).collect();
    let (statistics, p_values) = tester.test(&tallies)?;
    let joins =
        |left: usize| touch(spans[left], spans[left + 1]) && statistics[left] * statistics[left + 1] > 0.0;
    let judge = |(at, q)| RegionChange {
        region: spans[at],
        change: tester.change(&tallies[at]).judged(statistics[at], q, tester.options.q_value),
    };
    let mut regions: Vec<_> = q_values(&p_values, joins).into_iter().enumerate().map(judge).collect();
    regions.dedup_by(|next, RegionChange { region, change }| {
        let joins =
            touch(*region, next.region) && change.call != Call::None && change.call == next.change.call;
        if joins {
            region.end = next.region.end;
            let stronger = next.change.statistic.abs() > change.statistic.abs();
            let statistic = if stronger { next.change.statistic } else { change.statistic };
            let whole = tester.change(&tester.tally(grid.region_bins(*region)));
            *change = whole.judged(statistic, change.fdr.min(next.change.fdr), tester.options.q_value);
        }
        joins
    });
    Ok(regions)
}

fn touch(left: Region, right: Region) -> bool {
    (left.contig, left.end) == (right.contig, right.start)
}

/// Benjamini–Hochberg q-values in which stretches that would be joined count as one discovery.
///
/// True calls come in runs and false ones alone, so counting stretches would understate the false share of
/// the regions. `joins(i)` tells whether stretches `i` and `i + 1` would be joined if both were called.
fn q_values(p_values: &[LogProb], joins: impl Fn(usize) -> bool) -> Vec<f64> {
    let tests = p_values.len();
    let mut order: Vec<usize> = (0..tests).collect();
    order.sort_by(|&a, &b| p_values[a].0.total_cmp(&p_values[b].0));
    let (mut called, mut q_values, mut discoveries) = (vec![false; tests + 1], vec![1.0; tests], 0);
    for &at in &order {
        let neighbours = [at > 0 && called[at - 1] && joins(at - 1), called[at + 1] && joins(at)];
        discoveries = discoveries + 1 - neighbours.into_iter().filter(|&joined| joined).count();
        called[at] = true;
        q_values[at] = p_values[at].probability() * tests as f64 / discoveries as f64;
    }
    let mut least = 1.0;
    for &at in order.iter().rev() {
        least = q_values[at].min(least);
        q_values[at] = least;
    }
    q_values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_joined_run_is_one_discovery() {
        // Of four tests, the first three make one region, so the last is the second discovery.
        let q = q_values(&[1e-9, 1e-3, 1e-9, 0.1].map(LogProb::of), |left| left < 2);
        assert!((q[1] - 0.004).abs() < 1e-12 && (q[3] - 0.2).abs() < 1e-12, "{q:?}");
    }
}
