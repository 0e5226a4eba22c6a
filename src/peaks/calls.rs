//! The result of calling one IP.

use std::f64::consts::LN_10;

use super::cross_correlation::{CrossCorrelation, FragmentLength};
use super::field::Field;
use super::library::Library;
use super::null::Null;
use super::{Cutoff, Model, Options};
use crate::background::Fit;
use crate::genome::{Position, Region};
use crate::io::reads::Reads;
use crate::stats::fdr;
use crate::stats::tail::LogProb;

/// The top of a peak, and the evidence there. For a domain it is the middle, and the evidence is the whole's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summit {
    /// Its base.
    pub position: Position,
    /// The reads in the tested window.
    pub observed: f64,
    /// The reads that the background would put there.
    pub expected: f64,
    /// The enrichment, (observed + 1) / (expected + 1).
    pub fold: f64,
    /// −log10 of the p-value.
    pub p_score: f64,
    /// −log10 of the q-value.
    pub q_score: f64,
}

impl Summit {
    pub(super) fn new(position: Position, observed: f64, expected: f64, p: LogProb) -> Self {
        Self {
            position,
            observed,
            expected,
            fold: (observed + 1.0) / (expected + 1.0),
            p_score: p.score(),
            q_score: 0.0,
        }
    }
}

/// An enriched stretch.
#[derive(Clone, Debug, PartialEq)]
pub struct Peak {
    /// Its bases.
    pub region: Region,
    /// Its most significant summit.
    pub summit: Summit,
    /// Its other significant summits, if they were asked for.
    pub other_summits: Vec<Summit>,
}

impl Peak {
    /// All its summits, from left to right.
    pub fn summits(&self) -> impl Iterator<Item = &Summit> {
        let (left, right) = self
            .other_summits
            .split_at(self.other_summits.partition_point(|other| other.position < self.summit.position));
        left.iter().chain([&self.summit]).chain(right)
    }
}

/// Gives each peak its q-value among `tests` tests, and drops the peaks and summits that miss the cut-off.
pub(super) fn keep_significant(peaks: &mut Vec<Peak>, tests: f64, cutoff: Cutoff) {
    let p_values: Vec<LogProb> = peaks.iter().map(|peak| LogProb(-peak.summit.p_score * LN_10)).collect();
    let q_values = fdr::benjamini_hochberg(&p_values, tests);
    peaks.iter_mut().zip(q_values).for_each(|(peak, q)| peak.summit.q_score = q.score());
    let passes = |summit: &Summit| match cutoff {
        Cutoff::P(p) => summit.p_score >= -p.log10(),
        Cutoff::Q(q) => summit.q_score >= -q.log10(),
    };
    if peaks.iter().any(|peak| !peak.other_summits.is_empty()) {
        // A further summit gets the q-value that a peak with its p-value would have.
        let mut scale: Vec<(f64, f64)> =
            peaks.iter().map(|peak| (peak.summit.p_score, peak.summit.q_score)).collect();
        scale.sort_by(|a, b| a.0.total_cmp(&b.0));
        for summit in peaks.iter_mut().flat_map(|peak| &mut peak.other_summits) {
            let weaker = scale.partition_point(|&(p_score, _)| p_score <= summit.p_score);
            let own = summit.p_score - (tests / (scale.len() - weaker + 1) as f64).log10();
            summit.q_score = scale[..weaker].last().map_or(0.0, |&(_, q_score)| q_score).max(own);
        }
    }
    peaks.retain_mut(|peak| {
        peak.other_summits.retain(passes);
        passes(&peak.summit)
    });
}

/// One IP's peaks, with everything that its tracks, quality figures and report are made from.
pub struct Calls {
    pub(super) library: Library,
    pub(super) field: Field,
    pub(super) null: Null,
    fit: Fit,
    peaks: Vec<Peak>,
    model: Model,
    cutoff: Cutoff,
}

impl Calls {
    pub(super) fn new(
        library: Library,
        fit: Fit,
        field: Field,
        null: Null,
        peaks: Vec<Peak>,
        options: &Options,
    ) -> Self {
        Self { library, field, null, fit, peaks, model: options.model, cutoff: options.cutoff() }
    }

    /// The peaks, in the order of the grid.
    pub fn peaks(&self) -> &[Peak] {
        &self.peaks
    }

    /// The IP's reads. Their [`names`](Reads::names) are the contig names to report.
    pub fn reads(&self) -> &Reads {
        &self.library.reads
    }

    /// The weights of the controls.
    pub fn fit(&self) -> &Fit {
        &self.fit
    }

    /// The test that was applied.
    pub fn model(&self) -> Model {
        self.model
    }

    /// The cut-off that was applied.
    pub fn cutoff(&self) -> Cutoff {
        self.cutoff
    }

    /// The fragment length that was used.
    pub fn fragment_length(&self) -> FragmentLength {
        self.library.fragment
    }

    /// The strand cross-correlation.
    pub fn cross_correlation(&self) -> &CrossCorrelation {
        &self.library.cross_correlation
    }

    /// The p-values of windows spread over the genome. Outside peaks they should be uniform.
    pub fn window_p_values(&self) -> &[f32] {
        &self.null.p_values
    }
}
