//! Gene-set enrichment of peaks: Poly-Enrich, ChIP-Enrich, Broad-Enrich and their hybrid.
//!
//! ```no_run
//! use ctrlpack::enrichment::{LocusSource, Options, enrich};
//!
//! let options = Options::new("peaks.narrowPeak", LocusSource::genes("genes.gtf"), "pathways.gmt");
//! for set in &enrich(&options, &())?.databases[0].sets {
//!     println!("{} is {}, FDR {:.1e}", set.id, set.test.status(), set.fdr.probability());
//! }
//! # Ok::<(), ctrlpack::Error>(())
//! ```

mod assign;
mod covariates;
mod database;
mod gene;
mod loci;
mod method;
mod models;
mod options;
mod scope;
mod signal;
mod tables;

pub use assign::Assignment;
pub use database::{Database, SetResult};
pub use gene::Gene;
pub use loci::{Definition, Loci, Piece, Site};
pub use method::Method;
pub use models::{Covariate, Test, Trend};
pub use options::{LocusSource, Options, Shuffle, Weight};

use crate::error::Result;
use crate::io::gmt;
use crate::io::peak_file::PeakFile;
use crate::progress::Progress;

/// The results of [`enrich`], and everything that they were drawn from.
#[derive(Clone, Debug)]
pub struct Enrichment {
    /// What was asked for.
    pub options: Options,
    /// The test that was used.
    pub method: Method,
    /// One for each GMT file.
    pub databases: Vec<Database>,
    /// The genes, with their loci and their peak counts.
    pub loci: Loci,
    /// All the peaks, along the genome.
    pub peaks: PeakFile,
    /// Which of them went to which gene, in the same order.
    pub assignments: Vec<Assignment>,
    /// What a user should know of the choices that were made and the input that was left out.
    pub notes: Vec<String>,
}

/// Tests each gene set for more or fewer peaks than genes with such loci usually have.
pub fn enrich(options: &Options, progress: &dyn Progress) -> Result<Enrichment> {
    let mut notes = Vec::new();
    let mut peaks = PeakFile::read(&options.peaks, options.weight.map(Weight::column))?;
    let method = Method::choose(options, &peaks, &mut notes)?;
    let files = options.gene_sets.iter().map(|path| gmt::read(path)).collect::<Result<Vec<_>>>()?;

    let mut loci = Loci::load(options, &files, &mut notes)?;
    let assignments = assign::assign(&mut peaks, &mut loci, method, options, &mut notes)?;
    scope::narrow(&mut loci, &assignments, options, &mut notes);
    covariates::add(&mut loci, options, progress, &mut notes)?;

    let mut databases = Vec::new();
    for (path, file) in options.gene_sets.iter().zip(files) {
        databases.push(Database::test((path, file), &loci, method, options, progress, &mut notes)?);
    }
    Ok(Enrichment { options: options.clone(), method, databases, loci, peaks, assignments, notes })
}
