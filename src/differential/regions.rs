//! Differential regions, which need no annotation.

use std::ops::Range;

use super::tally::Tester;
use super::{Call, Change};
use crate::error::Result;
use crate::genome::{Bin, Region};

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
    let tested = enriched.iter().zip(tester.test(&tallies)?);
    let mut regions: Vec<_> =
        tested.map(|(bins, change)| RegionChange { region: grid.span(bins.clone()), change }).collect();
    regions.dedup_by(|next, RegionChange { region, change }| {
        let touches = (next.region.contig, next.region.start) == (region.contig, region.end);
        let joins = touches && change.call != Call::None && change.call == next.change.call;
        if joins {
            region.end = next.region.end;
            let Change { statistic, fdr, call, .. } =
                if next.change.fdr < change.fdr { next.change } else { *change };
            *change =
                Change { statistic, fdr, call, ..tester.change(&tester.tally(grid.region_bins(*region))) };
        }
        joins
    });
    Ok(regions)
}
