//! Telling a non-linear bias from a global change in binding.
//!
//! A global change multiplies every region's reads above the background by one factor. A bias raises each
//! region's enrichment to a power, so it moves strong regions more than weak ones. Real changes lie between
//! the two, so a shift is put down to bias only if a mild power fits plainly better.

use std::ops::Range;

use super::counts::Counts;
use crate::genome::Bin;
use crate::stats::median::median;

/// Fewer regions cannot tell the two shapes apart, and neither can weaker ones.
const LEAST_REGIONS: usize = 200;
const LEAST_ENRICHMENT: f64 = 2.0;
/// A power below this is too strong to be taken for a bias.
const LEAST_POWER: f64 = 0.7;
/// The power's median misfit must be below this share of the factor's.
const PLAINLY_BETTER: f64 = 0.85;

/// One region's enrichment over the background in each condition.
struct Pair {
    weaker: f64,
    stronger: f64,
    /// The counting error of their log ratio.
    error: f64,
}

/// Whether a bias explains the `shift` of the `enriched` regions, given each condition's `background` in a bin.
pub fn explains(shift: f64, counts: &Counts, enriched: &[Range<Bin>], background: [f64; 2]) -> bool {
    let pair = |bins: &Range<Bin>| {
        let reads = counts.pool(&counts.sums(bins.clone())).map(|reads| reads + 0.5);
        let enrichment =
            |of: bool| reads[usize::from(of)] / (background[usize::from(of)] * bins.len() as f64);
        let error = (reads[0].recip() + reads[1].recip()).sqrt();
        Pair { weaker: enrichment(shift > 0.0), stronger: enrichment(shift <= 0.0), error }
    };
    let pairs: Vec<Pair> =
        enriched.iter().map(pair).filter(|pair| pair.stronger > LEAST_ENRICHMENT).collect();
    let typical = |of: &dyn Fn(&Pair) -> f64| median(pairs.iter().map(of)).unwrap_or(0.0);
    let factor = typical(&|pair| (pair.weaker - 1.0) / (pair.stronger - 1.0)).max(0.0);
    let power = typical(&|pair| pair.weaker.log(pair.stronger));
    let misfit = |predict: &dyn Fn(f64) -> f64| {
        typical(&|pair| (pair.weaker / predict(pair.stronger)).ln().abs() / pair.error)
    };
    pairs.len() >= LEAST_REGIONS
        && power >= LEAST_POWER
        && misfit(&|x| x.powf(power)) < PLAINLY_BETTER * misfit(&|x| 1.0 + factor * (x - 1.0))
}
