//! The settings of a comparison.

use crate::error::{Error, Result};
use crate::genome::Position;

/// How the samples are put on one scale.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Normalization {
    /// [`Background`](Self::Background) if replicates show a global change, and otherwise [`Loess`](Self::Loess).
    #[default]
    Auto,
    /// The two-step LOESS. It takes most binding to be unchanged, so it removes a global change.
    Loess,
    /// By the reads outside enriched regions, which keeps a global change.
    Background,
    /// What to multiply each sample's counts by, as from spike-ins: the treatments' first.
    ScaleFactors(Vec<f64>),
}

impl Normalization {
    /// `auto`, `loess`, `background` or `scale-factors`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Loess => "loess",
            Self::Background => "background",
            Self::ScaleFactors(_) => "scale-factors",
        }
    }
}

/// How the normalised differences of a gene's bins become its score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum GeneScore {
    /// Their sum over the root of their number, which treats long and short genes alike
    #[default]
    Scaled,
    /// Their sum, as in the paper, which favours long genes
    Sum,
}

/// The settings of [`compare`](super::compare).
#[derive(Clone, Debug)]
pub struct Options {
    /// The width of the compared bins, which is rounded up to a multiple of the columns' own.
    pub bin_size: Position,
    /// How the samples are put on one scale.
    pub normalization: Normalization,
    /// How genes are scored.
    pub gene_score: GeneScore,
    /// The largest local fdr at which the mixture calls a gene.
    pub local_fdr: f64,
    /// The largest q-value at which a test of counts calls a region or a gene.
    pub q_value: f64,
    /// The seed of the mixture's starts.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            bin_size: 1000,
            normalization: Normalization::Auto,
            gene_score: GeneScore::Scaled,
            local_fdr: 0.1,
            q_value: 0.05,
            seed: 1,
        }
    }
}

impl Options {
    /// Fails if the settings do not suit this many treatment and control samples.
    pub fn check(&self, treatments: usize, controls: usize) -> Result<()> {
        let samples = treatments + controls;
        let problem = match &self.normalization {
            _ if treatments == 0 || controls == 0 => "each condition needs a sample".to_owned(),
            Normalization::ScaleFactors(factors) if factors.len() != samples => format!(
                "--scale-factors needs {samples} numbers, not {}: one for each sample, the treatments' first",
                factors.len()
            ),
            Normalization::ScaleFactors(factors) if !factors.iter().all(|f| (1e-12..=1e12).contains(f)) => {
                "each of the --scale-factors must lie between 1e-12 and 1e12".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Error::Request(problem))
    }
}
