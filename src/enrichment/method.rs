//! The tests, and which one suits some peaks.

use std::fmt;

use super::Options;
use crate::error::{Error, Result};
use crate::io::peak_file::PeakFile;

/// Lee et al. (2020) advise Broad-Enrich for regions wider than 2 to 3 kb.
const BROAD_WIDTH: f64 = 2500.0;
/// With more peaks than this nearly every gene has one, and ChIP-Enrich loses its power.
const MANY_PEAKS: usize = 100_000;

/// A test of enrichment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Method {
    /// The number of peaks of each gene, given its locus length
    Polyenrich,
    /// Whether each gene has a peak, given its locus length
    Chipenrich,
    /// Twice the smaller p-value of those two
    Hybrid,
    /// The share of each locus that is covered, given its length
    Broadenrich,
    /// Fisher's exact test, which adjusts for nothing
    Fet,
}

impl Method {
    /// The method that was asked for, if it can be used, or else the one that the paper advises.
    pub(super) fn choose(options: &Options, file: &PeakFile, notes: &mut Vec<String>) -> Result<Self> {
        let (count, weighted) = (file.peaks.len(), options.weight.is_some());
        if count == 0 {
            return Err(Error::input(&options.peaks, "no peaks, so there is nothing to test"));
        }
        let width =
            file.peaks.iter().map(|peak| f64::from(peak.end - peak.start)).sum::<f64>() / count as f64;
        let (method, reason) = match options.method {
            Some(method @ (Self::Chipenrich | Self::Broadenrich | Self::Fet)) if weighted => {
                return Err(Error::request(format!("--weight is for polyenrich and hybrid, not {method}")));
            }
            Some(Self::Fet) if options.pack.is_some() || options.mappability.is_some() => {
                notes.push("fet does not adjust for mappability or for controls".into());
                return Ok(Self::Fet);
            }
            Some(method) => return Ok(method),
            None if weighted => (Self::Polyenrich, "the peaks are weighted".to_owned()),
            None if width > BROAD_WIDTH => {
                (Self::Broadenrich, format!("the regions are wide ({width:.0} bp on average)"))
            }
            None if count > MANY_PEAKS => (Self::Polyenrich, format!("there are over {MANY_PEAKS} peaks")),
            None => (Self::Hybrid, format!("the peaks are narrow, and no more than {MANY_PEAKS}")),
        };
        notes.push(format!("Using {method}, since {reason}; --method chooses another test"));
        Ok(method)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["polyenrich", "chipenrich", "hybrid", "broadenrich", "fet"][*self as usize])
    }
}
