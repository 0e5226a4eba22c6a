//! The two-pass ridge estimate of an IP's background from many controls (Hiranuma, Lundberg and Lee, 2019).
//!
//! For each strand, pass one multiplies the IP with every control, over even bins and over odd bins. Each
//! half's weights then come from its stored YᵀY. Pass two sums the weighted controls, each half with the
//! other half's weights, so that no bin's background has seen that bin's reads.
//!
//! With g bins and m controls, each pass takes O(gm) and the solution O(m³).

mod coverage;
mod gather;
mod predict;
mod products;
mod shared_reads;
mod solve;

use bitvec::vec::BitVec;
pub(crate) use coverage::Coverage;
pub use predict::{Background, Predictor};
pub use solve::Fit;

use crate::error::{Error, Result};
use crate::genome::Region;
use crate::pack::{Column, MAX_CONTROLS, Role};
use crate::progress::Progress;

/// One IP to fit.
#[derive(Clone, Debug)]
pub struct Response {
    /// Its counts.
    pub column: Column,
    /// The bins to leave out of its fit, if any.
    pub excluded: Option<BitVec>,
    /// Indices of controls that it may not use.
    pub withheld: Vec<usize>,
}

impl Response {
    /// The indices of the controls that it may use.
    fn allowed(&self, controls: &[Column]) -> impl Iterator<Item = usize> + use<'_> {
        (0..controls.len()).filter(|control| !self.withheld.contains(control))
    }
}

impl From<Column> for Response {
    fn from(column: Column) -> Self {
        Self { column, excluded: None, withheld: Vec::new() }
    }
}

/// Pass one: fits the weights of any number of IPs, decoding the controls once for all of them.
///
/// The controls may come from a pack, be freshly binned, or both. With none, each fit is a constant.
pub fn fit(controls: &[Column], responses: &[Response], progress: &dyn Progress) -> Result<Vec<Fit>> {
    let all: Vec<Column> =
        controls.iter().chain(responses.iter().map(|response| &response.column)).cloned().collect();
    let bins = Column::common_grid(&all)?.bins();
    if let Some(column) =
        all.iter().find(|column| column.info().role == Role::Track || !column.info().stranded)
    {
        return Err(Error::request(format!(
            "column {} has no strands, so it cannot enter the ridge",
            column.id()
        )));
    } else if controls.len() > MAX_CONTROLS {
        return Err(Error::request(format!("{} controls; the limit is {MAX_CONTROLS}", controls.len())));
    } else if responses.iter().flat_map(|response| &response.excluded).any(|mask| mask.len() != bins) {
        return Err(Error::request("a mask of excluded bins needs one bit for each bin"));
    }
    let find_sharing = |response| shared_reads::find(response, controls);
    let (products, sharing) = rayon::join(
        || products::Products::compute(&all, responses, progress),
        || responses.iter().map(find_sharing).collect::<Result<Vec<_>>>(),
    );
    let (products, sharing) = (products?, sharing?);
    let solve = |index: usize| Fit::solve(controls, &responses[index], &sharing[index], &products.of(index));
    (0..responses.len()).map(solve).collect()
}

/// Both passes for one IP: its fit, and its background over the whole grid.
///
/// It leaves out of the fit the bins that narrow peak calling does, among them the `blacklist`.
pub fn estimate(
    ip: &Column,
    controls: &[Column],
    blacklist: &[Region],
    progress: &dyn Progress,
) -> Result<(Fit, Background)> {
    let excluded = Some(Coverage::survey(ip, controls, blacklist)?.excluded);
    let mut fits = fit(controls, &[Response { excluded, ..ip.clone().into() }], progress)?;
    let mut backgrounds = Predictor::new(ip.grid(), &fits).predict(0..ip.grid().bins())?;
    Ok((fits.remove(0), backgrounds.remove(0)))
}

#[cfg(test)]
mod tests;
