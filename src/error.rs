//! The crate's error type.

use std::fmt::Display;
use std::io;
use std::path::Path;

/// A result whose error is an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or URL could not be read or written.
    #[error("{file}: {source}")]
    Io {
        /// The path or URL.
        file: String,
        /// The system's reason.
        source: io::Error,
    },
    /// An input file does not hold what it should.
    #[error("{file}: {problem}")]
    Input {
        /// The path, followed by the line or record where there is one.
        file: String,
        /// The cause, and the remedy where there is one.
        problem: String,
    },
    /// A pack breaks the format or fails a checksum.
    #[error("{pack}: damaged pack: {place}: {problem}; copy, download or build it again")]
    Damaged {
        /// The path or URL.
        pack: String,
        /// The section, or the tile and column.
        place: String,
        /// What was expected, and what was found.
        problem: String,
    },
    /// The request cannot be met, whatever the files hold: an unknown column, a region off its contig.
    #[error("{0}")]
    Request(String),
}

impl Error {
    /// An error about the contents of a whole file.
    pub(crate) fn input(path: &Path, problem: impl Display) -> Self {
        Self::Input { file: path.display().to_string(), problem: problem.to_string() }
    }

    pub(crate) fn request(problem: impl Display) -> Self {
        Self::Request(problem.to_string())
    }
}

/// Names the file in an I/O error.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { file: path.display().to_string(), source })
    }
}
