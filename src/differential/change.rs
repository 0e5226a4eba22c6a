//! The result for one region or gene.

/// Which way binding moved under the treatment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// A gain.
    Up,
    /// A loss.
    Down,
    /// No change was shown.
    None,
}

impl Call {
    /// `up`, `down` or `none`.
    pub fn name(self) -> &'static str {
        ["up", "down", "none"][self as usize]
    }
}

/// How one region or gene differs between the conditions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// The reads of the treatment samples, and of the control samples.
    pub reads: [u64; 2],
    /// Treatment over control, on the scale of the background or of the scale factors.
    pub log2_fold: f64,
    /// Treatment over control, beyond what the normalisation expects. Only LOESS makes the two folds differ.
    pub normalized_log2_fold: f64,
    /// The signed statistic that was tested.
    pub statistic: f64,
    /// The q-value of a test of counts, or the local fdr under the mixture.
    pub fdr: f64,
    /// The verdict.
    pub call: Call,
}

impl Change {
    /// This change with the result of a test, called if `fdr` is at most `cut_off`.
    pub(super) fn judged(self, statistic: f64, fdr: f64, cut_off: f64) -> Self {
        let call = match statistic {
            _ if fdr > cut_off || statistic == 0.0 => Call::None,
            ..0.0 => Call::Down,
            _ => Call::Up,
        };
        Self { statistic, fdr, call, ..self }
    }
}
