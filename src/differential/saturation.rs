//! Evening out the reads that samples lose when their duplicates are removed.
//!
//! With one read for each base and strand, a deep sample's peaks fill up sooner than a shallow one's, which looks
//! like a loss of binding. So a bin of the deeper one gets the count that the shallowest would have kept, scaled
//! back to its own depth. Samples of equal depth stay as they are.

use crate::error::Result;
use crate::genome::{Grid, Position, Strand};
use crate::pack::Column;

/// Larger counts occur only in bins so wide that they say nothing of how full their bases are.
const MAX_COUNT: Position = 1 << 16;
/// As good as a depth of nothing, at which no read is lost.
const LEAST_SHARE: f64 = 1e-6;

/// Adds to the `counts` of one of `all` samples, on the `wide` grid, the reads that only its depth cost it.
pub fn restore(sample: &Column, all: &[Column], wide: &Grid, counts: &mut [u32]) -> Result<()> {
    let filling =
        |column: &Column| if column.info().one_per_base { column.info().total() as f64 } else { 0.0 };
    let least = all.iter().map(filling).fold(f64::INFINITY, f64::min);
    if filling(sample) <= least {
        return Ok(());
    }
    let fine = sample.grid();
    let lost = lost_reads(fine.bin_size(), (least / filling(sample)).max(LEAST_SHARE));
    let mut added = vec![0.0f32; counts.len()];
    for cell in Strand::BOTH.into_iter().flat_map(|strand| sample.non_zero(strand)) {
        if let (bin, count @ 2..) = cell? {
            let span = fine.span(bin..bin + 1);
            added[wide.region_bins(span).start] += lost.get(count as usize).unwrap_or(&0.0);
        }
    }
    counts
        .iter_mut()
        .zip(added)
        .for_each(|(count, added)| *count = count.saturating_add(added.round() as u32));
    Ok(())
}

/// For each number of taken bases in a bin: those that a `share` of the reads would take, over that share, less it.
fn lost_reads(bases: Position, share: f64) -> Vec<f32> {
    let (width, mut free) = (f64::from(bases), 1.0);
    let of_count = |taken: Position| {
        let lost = width * (1.0 - free) / share - f64::from(taken);
        free *= 1.0 - share / f64::from(bases - taken);
        lost as f32
    };
    (0..=bases.min(MAX_COUNT)).map(of_count).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_is_lost_at_equal_depth_and_against_no_depth_it_is_the_coupon_collector_s_wait() {
        assert!(super::lost_reads(100, 1.0).iter().all(|lost| lost.abs() < 1e-6));
        let wait: f32 = (0..60).map(|taken| 100.0 / (100 - taken) as f32).sum();
        assert!((60.0 + super::lost_reads(100, 1e-6)[60] - wait).abs() < 1e-3);
    }
}
