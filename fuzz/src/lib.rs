//! What the fuzz targets share.

pub mod pack;

use std::io::Write;
use std::sync::Arc;

use ctrlpack::genome::{Contig, Contigs, Grid};
use ctrlpack::io::alignments;
use ctrlpack::io::input::Input;
use tempfile::NamedTempFile;

/// A temporary file that holds `bytes`.
pub fn file(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Whether a file would go to htslib, which has fuzzers of its own.
pub fn is_for_htslib(file: &NamedTempFile) -> bool {
    Input::open(file.path()).and_then(|input| alignments::recognises(&input)).unwrap_or(false)
}

/// The genome that the seeds lie on.
pub fn grid() -> Arc<Grid> {
    let contigs =
        [("chr1", 5050), ("chr2", 300), ("chrM", 99)].map(|(name, length)| Contig::new(name, length));
    Arc::new(Grid::new(Contigs::new(contigs.to_vec()).unwrap(), 100).unwrap())
}
