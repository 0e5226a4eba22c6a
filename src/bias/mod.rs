//! How much of a ChIP signal is bias, and the signal without it (Ramachandran, Palidwor and Perkins, 2015).
//!
//! The IP's counts are regressed on predictors in stages, so that each is credited with the variance that
//! those before it leave. [`decompose`] is the whole method.

mod expression;
mod options;
mod output;
mod predictor;
mod scales;
mod signal;
mod variables;

pub use expression::{Estimate, Expression};
pub use options::{MAX_PREDICTORS, Options};
pub use scales::Scale;
pub use signal::Signal;

use self::variables::Variables;
use crate::error::Result;
use crate::genome::Grid;
use crate::pack::{Column, Pack};
use crate::progress::Progress;

/// An IP's signal, taken apart.
pub struct Decomposition {
    /// The predictors' names, in the order of the stages.
    pub predictors: Vec<String>,
    /// The regression at each window size, from one bin up. The first is the model that purifies.
    pub scales: Vec<Scale>,
    /// The signal in each of [`Options::regions`], in their order.
    pub purified: Vec<Signal>,
    /// How well the IP and the predictors predict [`Options::expression`], if that was given.
    pub expression: Option<Expression>,
    /// What the reader of these results should know, in sentences.
    pub warnings: Vec<String>,
    variables: Variables,
}

/// Regresses the counts of `ip`, which is on the grid of `pack`, on columns of that pack.
///
/// With g bins and p predictors, one pass of O(gp²) serves all scales. The `controls` stage adds the two
/// passes of the [ridge](crate::background), and four bytes of memory for each bin.
///
/// ```
/// use std::sync::Arc;
/// use ctrlpack::bias::{Options, decompose};
/// use ctrlpack::genome::{Contig, Contigs, Grid, Region};
/// use ctrlpack::pack::{Column, ColumnInfo, Layout, Pack, Writer};
///
/// // On each strand the IP has twice the input's reads, and 20 more in one bin.
/// let grid = Arc::new(Grid::new(Contigs::new(vec![Contig::new("chr1", 500_000)])?, 100)?);
/// let library = |id, depth: u32, site| {
///     Column::from_fn(&grid, ColumnInfo::sample(id), |_strand, bins, cells| {
///         bins.zip(&mut *cells).for_each(|(bin, cell)| *cell = depth * (bin % 5) as u32);
///         cells[7] += site;
///     })
/// };
/// # let dir = tempfile::tempdir().unwrap();
/// # let path = dir.path().join("input.cpk");
/// Writer::join(&path, &[library("input", 1, 0)?], Layout::default(), &())?;
///
/// let regions = vec![Region { contig: 0, start: 700, end: 800 }];
/// let options = Options { predictors: vec!["input".into()], regions, ..Options::default() };
/// let found = decompose(&library("ip", 2, 20)?, &Pack::open(&path)?, &options, &())?;
/// assert!(found.scales[0].regression.pov() > 95.0);
/// assert_eq!(found.purified[0].purified().round(), 40.0);
/// # Ok::<(), ctrlpack::Error>(())
/// ```
pub fn decompose(
    ip: &Column,
    pack: &Pack,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Decomposition> {
    options.check(pack)?;
    let predictors = predictor::choose(pack, options)?;
    let (variables, mut warnings) = Variables::new(ip, &predictors, &options.blacklist, progress)?;
    let scales = scales::fit(&variables, progress)?;
    let purified = signal::of_regions(&variables, &scales[0], &options.regions)?;
    let expression = options.expression.as_deref().map(|windows| expression::validate(&variables, windows));

    let predictors: Vec<String> = predictors.iter().map(|predictor| predictor.name().to_owned()).collect();
    for (name, _) in predictors.iter().zip(&scales[0].regression.stages).filter(|(_, stage)| stage.redundant)
    {
        warnings.push(format!("{name} is constant or repeats earlier predictors, so it explains nothing"));
    }
    Ok(Decomposition {
        predictors,
        scales,
        purified,
        expression: expression.transpose()?,
        warnings,
        variables,
    })
}

impl Decomposition {
    /// The bins that were fitted.
    pub fn grid(&self) -> &Grid {
        self.variables.grid()
    }
}
