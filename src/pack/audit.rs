//! Controls that add little to a pack, told from its totals and its stored YᵀY alone.

use std::fmt::{self, Display};

use super::{Gram, Pack, Role};
use crate::error::Result;

/// A control is shallow if the median one has this many times its reads.
const SHALLOW_RATIO: u64 = 10;
/// Two controls are near-duplicates below this [`distance`], which is when they share over half their reads.
const DUPLICATE_DISTANCE: f64 = 0.5;

/// Why a control deserves a second look. None of these stops a fit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// It has no reads.
    Empty,
    /// It has under a tenth of the reads of the median control.
    Shallow,
    /// It is closer to the control with this id than two independent libraries can be.
    NearDuplicate(String),
}

impl Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("empty"),
            Self::Shallow => f.write_str("shallow"),
            Self::NearDuplicate(id) => write!(f, "near-duplicate of {id}"),
        }
    }
}

impl Pack {
    /// The flags of each column, in order. Only controls get any. It reads no counts.
    pub fn audit(&self) -> Result<Vec<Vec<Flag>>> {
        let (gram, columns) = (self.gram()?, &self.0.columns);
        let controls: Vec<usize> =
            (0..columns.len()).filter(|&index| columns[index].role == Role::Control).collect();
        let totals: Vec<u64> = controls.iter().map(|&index| columns[index].total()).collect();
        let mut filled: Vec<usize> = (0..controls.len()).filter(|&control| totals[control] > 0).collect();
        filled.sort_by_key(|&control| totals[control]);

        let mut flags = vec![Vec::new(); columns.len()];
        for (control, &index) in controls.iter().enumerate() {
            if totals[control] == 0 {
                flags[index].push(Flag::Empty);
                continue;
            }
            if totals[control].saturating_mul(SHALLOW_RATIO) < totals[filled[filled.len() / 2]] {
                flags[index].push(Flag::Shallow);
            }
            let others = filled.iter().filter(|&&other| other != control);
            let nearest = others
                .map(|&other| (distance(&gram, &totals, control, other), other))
                .min_by(|a, b| a.0.total_cmp(&b.0));
            if let Some((..DUPLICATE_DISTANCE, other)) = nearest {
                flags[index].push(Flag::NearDuplicate(columns[controls[other]].id.clone()));
            }
        }
        Ok(flags)
    }
}

/// The squared difference of two controls, each scaled to sum to 1, over what counting noise alone gives.
///
/// Independent libraries have 1 or more, and each shared read lowers it. A correlation would not do: pile-ups
/// that all libraries have can raise it to nearly 1.
fn distance(gram: &Gram, totals: &[u64], a: usize, b: usize) -> f64 {
    let product = |a: usize, b: usize| gram.total(a, b) as f64 / (totals[a] as f64 * totals[b] as f64);
    (product(a, a) - 2.0 * product(a, b) + product(b, b)) / (1.0 / totals[a] as f64 + 1.0 / totals[b] as f64)
}
