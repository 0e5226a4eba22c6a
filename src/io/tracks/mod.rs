//! Columns that do not come from reads: GC content, signal tracks and ready-made counts.

pub(crate) mod bigwig;
mod bins;
mod fixed_point;
mod gc;
mod text;

use std::path::PathBuf;
use std::sync::Arc;

use self::bins::Bins;
use super::input::Input;
use crate::error::{Error, Result};
use crate::genome::Grid;
use crate::pack::{Column, ColumnInfo};

/// Six decimals are exact at the usual bin sizes, and keep a genome's GC at 21 bits a bin.
const GC_SCALE: f64 = 1e-6;

/// What a file becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A track of the share of G and C among each bin's bases, from FASTA.
    Gc,
    /// A track of each bin's mean value, from bigWig or bedGraph, or of its covered share, from BED.
    Track,
    /// An unstranded sample, from a bedGraph or bigWig whose intervals are bins, or runs of equal bins.
    Counts,
}

/// The format that a file was found to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Sequences.
    Fasta,
    /// Intervals with values, indexed and binary.
    BigWig,
    /// Intervals with values, as text.
    BedGraph,
    /// Intervals without values, which may overlap.
    Bed,
}

/// One file, and the column that it becomes.
#[derive(Clone, Debug)]
pub struct Source {
    /// The column's id.
    pub id: String,
    /// The file. Text may be compressed and in any order.
    pub path: PathBuf,
    /// What to make of it.
    pub kind: Kind,
}

/// A column, and how its file was read.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The column.
    pub column: Column,
    /// The file's format.
    pub format: Format,
    /// The intervals or sequences that lie on the grid's contigs.
    pub kept: u64,
    /// Those that lie on other contigs.
    pub skipped: u64,
    /// The bins whose value is so far below the track's largest that it is stored as 0.
    pub vanished: usize,
}

impl Source {
    /// Bins the file, with eight bytes of memory for each bin. What the file leaves out is zero.
    ///
    /// Contigs are matched by name or alias. One of another length is an error.
    pub fn load(&self, grid: &Arc<Grid>) -> Result<Loaded> {
        let input = Input::open(&self.path)?;
        let mut bins = Bins::new(grid, self.kind);
        let format = match self.kind {
            Kind::Gc => gc::read(&input, &mut bins)?,
            _ if bigwig::recognises(&input)? => bigwig::read(&input, &mut bins)?,
            _ => text::read(&input, &mut bins)?,
        };
        let (kept, skipped) = (bins.kept, bins.skipped);
        let values = bins.finish().map_err(|problem| Error::input(input.name(), problem))?;

        let mut info = match self.kind {
            Kind::Gc => ColumnInfo::track(&self.id, GC_SCALE),
            Kind::Track => ColumnInfo::track(&self.id, fixed_point::scale(&values, format == Format::BigWig)),
            Kind::Counts => ColumnInfo::sample(&self.id),
        };
        info.stranded = false;
        info.sources = vec![input.origin()?];
        let vanished = info.scale.map_or(0, |scale| fixed_point::vanishing(&values, scale));
        let column = Column::from_fn(grid, info.clone(), |_strand, bins, cells| {
            cells.iter_mut().zip(&values[bins]).for_each(|(cell, &value)| *cell = info.cell_of(value));
        })?;
        Ok(Loaded { column, format, kept, skipped, vanished })
    }
}
