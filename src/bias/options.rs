//! What can be asked of a decomposition.

use super::expression::MIN_WINDOWS;
use crate::error::{Error, Result};
use crate::genome::Region;
use crate::pack::{Pack, Selection};

/// The most predictors that can be named. Any number of controls can enter as one, through `controls`.
pub const MAX_PREDICTORS: usize = 64;

/// The settings of [`decompose`](super::decompose). Regions are on the pack's contigs.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Ids of the pack's columns in order of entry, where `controls` stands for the ridge of its controls.
    ///
    /// With none: its tracks in the paper's order (mappability, GC, open chromatin, input, IgG, any others),
    /// and then `controls`.
    pub predictors: Vec<String>,
    /// Which of the pack's controls enter `controls`.
    pub controls: Selection,
    /// Windows that touch these regions are left out of every fit.
    pub blacklist: Vec<Region>,
    /// The regions to purify, of any widths.
    pub regions: Vec<Region>,
    /// Windows and the expression of each, to be predicted.
    pub expression: Option<Vec<(Region, f64)>>,
}

impl Options {
    /// Fails if they cannot be met with this pack. It reads no counts, so it can precede the loading of an IP.
    pub fn check(&self, pack: &Pack) -> Result<()> {
        super::predictor::choose(pack, self)?;
        let windows = self.expression.iter().flatten();
        let mut regions = self.blacklist.iter().chain(&self.regions).chain(windows.map(|(region, _)| region));
        if let Some(region) = regions.find(|region| region.contig >= pack.grid().contigs().len()) {
            return Err(Error::request(format!("there is no contig with index {}", region.contig)));
        }
        Err(Error::request(match self.expression.as_deref() {
            Some(windows) if windows.len() < MIN_WINDOWS => {
                format!("expression needs {MIN_WINDOWS} windows to cross-validate, and has {}", windows.len())
            }
            Some(windows) if windows.iter().any(|(_, value)| !(*value as f32).is_finite()) => {
                "an expression value is not a number, or is too large".to_owned()
            }
            Some(windows) if windows.iter().all(|(_, value)| *value == windows[0].1) => {
                format!("every expression value is {}; it belongs in column 4 of 4, or else 5", windows[0].1)
            }
            _ => return Ok(()),
        }))
    }
}
