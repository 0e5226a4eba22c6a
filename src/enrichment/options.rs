//! What to test, and how.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use super::{Definition, Method};
use crate::io::peak_file::{MAX_COLUMN, SIGNAL_COLUMN};
use crate::pack::Pack;

/// The inputs and settings of [`enrich`](super::enrich).
#[derive(Clone, Debug)]
pub struct Options {
    /// The peaks: BED, narrowPeak or broadPeak.
    pub peaks: PathBuf,
    /// Which bases belong to which gene.
    pub loci: LocusSource,
    /// GMT files. Each is a database, with its own universe of genes and its own FDR.
    pub gene_sets: Vec<PathBuf>,
    /// A file of contig lengths. Without one they are the pack's, or else guessed from the genes.
    pub genome: Option<PathBuf>,
    /// The test; `None` chooses one from the number and width of the peaks.
    pub method: Option<Method>,
    /// What each peak counts for in Poly-Enrich; `None` counts each once.
    pub weight: Option<Weight>,
    /// A pack whose controls, and whose `mappability` track, the tests adjust for.
    pub pack: Option<Pack>,
    /// A table of `gene_id` and `mappa`, used in place of the pack's track.
    pub mappability: Option<PathBuf>,
    /// How many genes with a locus a set must have to be tested.
    pub set_sizes: RangeInclusive<usize>,
    /// Compares a set with all genes that have a locus, not only with those in its database.
    pub all_genes: bool,
    /// Shuffles the genes first, so that no set is truly enriched.
    pub randomize: Option<Shuffle>,
    /// The seed of that shuffle.
    pub seed: u64,
}

impl Options {
    /// The default for [`set_sizes`](Self::set_sizes).
    pub const SET_SIZES: RangeInclusive<usize> = 15..=2000;

    /// The defaults, for these peaks, loci and one GMT file.
    pub fn new(peaks: impl Into<PathBuf>, loci: LocusSource, gene_sets: impl Into<PathBuf>) -> Self {
        Self {
            peaks: peaks.into(),
            loci,
            gene_sets: vec![gene_sets.into()],
            genome: None,
            method: None,
            weight: None,
            pack: None,
            mappability: None,
            set_sizes: Self::SET_SIZES,
            all_genes: false,
            randomize: None,
            seed: 1,
        }
    }
}

/// Where the genes' loci come from.
#[derive(Clone, Debug)]
pub enum LocusSource {
    /// They are drawn around the genes of an annotation.
    Annotation {
        /// GTF, GFF3 or BED.
        path: PathBuf,
        /// How they are drawn.
        definition: Definition,
        /// The types of gene to keep, or `all`. None keeps protein-coding genes and members of the sets.
        biotypes: Vec<String>,
    },
    /// A table of `chr`, `start`, `end`, `gene_id` and perhaps `symbol`; 1-based and closed.
    Table(PathBuf),
}

impl LocusSource {
    /// The `nearest_tss` loci of an annotation's protein-coding genes and set members.
    pub fn genes(path: impl Into<PathBuf>) -> Self {
        Self::Annotation { path: path.into(), definition: Definition::NearestTss, biotypes: Vec::new() }
    }

    /// The file that is read.
    pub fn path(&self) -> &std::path::Path {
        let (Self::Annotation { path, .. } | Self::Table(path)) = self;
        path
    }
}

/// Which genes may trade places in a shuffle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Shuffle {
    /// Any two
    Complete,
    /// Those in one bin of 100 by locus length
    Length,
    /// Those in one bin of 100 along the genome
    Location,
}

impl fmt::Display for Shuffle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["complete", "length", "location"][*self as usize])
    }
}

/// The strength of a peak. It parses from `signal`, `log-signal` or a column's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    /// The signal value of narrowPeak and broadPeak.
    Signal,
    /// Its logarithm.
    LogSignal,
    /// Any column of the peak file, counted from 1.
    Column(usize),
}

impl Weight {
    pub(super) fn column(self) -> usize {
        if let Self::Column(column) = self { column } else { SIGNAL_COLUMN }
    }

    /// The weight of a peak with `value` in that column, which may be negative.
    pub(super) fn of(self, value: f64) -> f64 {
        if self == Self::LogSignal { value.max(0.0).ln() } else { value }
    }
}

impl FromStr for Weight {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.parse()) {
            ("signal" | "signalValue", _) => Ok(Self::Signal),
            ("log-signal" | "logsignalValue", _) => Ok(Self::LogSignal),
            (_, Ok(column @ 4..=MAX_COLUMN)) => Ok(Self::Column(column)),
            _ => Err(format!("expected signal, log-signal or a column from 4 to {MAX_COLUMN}")),
        }
    }
}

impl fmt::Display for Weight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal => f.write_str("signal"),
            Self::LogSignal => f.write_str("log-signal"),
            Self::Column(column) => write!(f, "{column}"),
        }
    }
}
