//! What to call, and how.

use crate::error::{Error, Result};
use crate::genome::{Position, Region};
use crate::io::reads::Reads;
use crate::pack::Column;

/// The longest fragment that reads may be extended to, and the furthest that they may be shifted.
const MAX_EXTENSION: Position = 5000;

/// One IP to call.
#[derive(Clone, Debug)]
pub struct Ip {
    /// Its reads.
    pub reads: Reads,
    /// Controls for this IP alone, on top of those that all share.
    pub controls: Vec<Column>,
}

impl From<Reads> for Ip {
    fn from(reads: Reads) -> Self {
        Self { reads, controls: Vec::new() }
    }
}

/// The test to apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Model {
    /// Fragment-level peaks with base-pair summits.
    #[default]
    Narrow,
    /// Domains, as of histone marks.
    Broad,
    /// The test of the AIControl paper, on whole bins.
    AiControl {
        /// The background is raised to its mean over this many bins on each side, where that is larger.
        smooth: usize,
    },
}

/// Which peaks to report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cutoff {
    /// Those with at most this q-value.
    Q(f64),
    /// Those with at most this p-value.
    P(f64),
}

/// The settings of [`call`](super::call).
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The test.
    pub model: Model,
    /// By default a q-value of 0.05 or, for AIControl's test, its score of 1.5.
    pub cutoff: Option<Cutoff>,
    /// The fragment length, if it is not to be estimated.
    pub fragment_length: Option<Position>,
    /// How far to move single reads in their 3′ direction before extending them.
    pub shift: i32,
    /// Whether to report every summit of a peak, and not only its highest.
    pub all_summits: bool,
    /// Regions to leave out of the fit, and to call no peak in.
    pub blacklist: Vec<Region>,
}

impl Options {
    /// The cut-off in force.
    pub fn cutoff(&self) -> Cutoff {
        let of_the_paper = matches!(self.model, Model::AiControl { .. });
        self.cutoff.unwrap_or(if of_the_paper { Cutoff::P(10f64.powf(-1.5)) } else { Cutoff::Q(0.05) })
    }

    pub(super) fn check(&self) -> Result<()> {
        let (Cutoff::P(level) | Cutoff::Q(level)) = self.cutoff();
        if !(level > 0.0 && level <= 1.0) {
            Err(Error::request(format!("a cut-off lies above 0 and is at most 1, which {level} is not")))
        } else if self.fragment_length.is_some_and(|length| !(10..=MAX_EXTENSION).contains(&length)) {
            Err(Error::request(format!("the fragment length (--extsize) must be 10 to {MAX_EXTENSION}")))
        } else if self.shift.unsigned_abs() > MAX_EXTENSION {
            Err(Error::request(format!("the shift (--shift) must be within {MAX_EXTENSION} bases")))
        } else {
            Ok(())
        }
    }
}
