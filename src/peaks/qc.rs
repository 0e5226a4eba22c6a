//! The quality figures of one IP.

use rayon::prelude::*;
use serde::Serialize;

use super::library::widened;
use super::{Calls, LengthSource};
use crate::genome::Position;
use crate::pack::ReadTotals;

/// The figures that ENCODE judges a library by, and how well its controls fit. A ratio of nothing is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Qc {
    /// The number of peaks.
    pub peaks: usize,
    /// The records kept, and those dropped by each cause.
    pub reads: ReadTotals,
    /// The median read length.
    pub read_length: Position,
    /// The fragment length that was used.
    pub fragment_length: Position,
    /// Where it came from.
    pub fragment_length_source: LengthSource,
    /// The share of kept fragments whose centre lies in a peak.
    pub frip: f64,
    /// The cross-correlation at the fragment length over its floor.
    pub nsc: Option<f64>,
    /// The same peak over that at the read length, both above the floor.
    pub rsc: Option<f64>,
    /// Distinct positions over all reads.
    pub nrf: Option<f64>,
    /// Positions seen once over distinct ones.
    pub pbc1: Option<f64>,
    /// Positions seen once over those seen twice.
    pub pbc2: Option<f64>,
    /// The number of controls in the fit.
    pub controls: usize,
    /// Controls that were left out because they hold the IP's own reads.
    pub controls_left_out: Vec<String>,
    /// The share of the variance of the IP's fitted bins that the controls explain.
    pub variance_explained: f64,
    /// The same, as a share of the variance that is not counting noise.
    pub variance_explained_beyond_noise: f64,
}

impl Calls {
    /// The quality figures.
    pub fn qc(&self) -> Qc {
        let (library, reads, fit) = (&self.library, self.reads(), self.fit());
        let in_peak = |peak: &super::Peak| {
            let span = widened(peak.region, 0);
            library.ends_around(peak.region.contig, span.clone()).count(span, library.flat_window())
        };
        let [nsc, rsc] = library.cross_correlation.ratios(library.fragment.bases, reads.read_length());
        let (complexity, ratio) = (reads.complexity(), |a: u64, b: u64| (b > 0).then(|| a as f64 / b as f64));
        Qc {
            peaks: self.peaks().len(),
            reads: reads.totals(),
            read_length: reads.read_length(),
            fragment_length: library.fragment.bases,
            fragment_length_source: library.fragment.source,
            frip: self.peaks().par_iter().map(in_peak).sum::<usize>() as f64
                / reads.totals().kept.max(1) as f64,
            nsc,
            rsc,
            nrf: ratio(complexity.distinct, complexity.total),
            pbc1: ratio(complexity.once, complexity.distinct),
            pbc2: ratio(complexity.once, complexity.twice),
            controls: fit.used().len(),
            controls_left_out: fit.same_as_ip().map(|control| control.id().to_owned()).collect(),
            variance_explained: fit.explained(),
            variance_explained_beyond_noise: fit.explained_beyond_noise(),
        }
    }
}
