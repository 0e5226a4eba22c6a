//! The samples of an analysis, which are read files or stored columns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::reads::{ReadOptions, Reads};
use super::{binning, genome, manifest};
use crate::error::{Error, Result};
use crate::genome::{Contigs, Grid, Position};
use crate::pack::{Column, ColumnInfo, Pack};
use crate::progress::Progress;

/// One sample of an analysis.
#[derive(Clone, Debug)]
pub enum Sample {
    /// A read file, not yet binned.
    Reads(PathBuf),
    /// A column of a pack.
    Stored(Column),
}

impl Sample {
    /// Takes `PACK:ID` as a stored column, and anything else as a read file.
    pub fn parse(text: &Path) -> Result<Self> {
        let spelled = text.to_string_lossy();
        let splits = spelled.match_indices(':').map(|(at, _)| (&spelled[..at], &spelled[at + 1..]));
        match splits.into_iter().find(|(pack, _)| Path::new(pack).is_file()) {
            Some((pack, id)) if !text.exists() => Ok(Self::Stored(Pack::open(pack)?.column(id)?)),
            _ if text.extension().is_some_and(|extension| extension == "cpk") => {
                Err(Error::input(text, format!("name one of the pack's columns, as in {spelled}:ID")))
            }
            _ => Ok(Self::Reads(text.to_owned())),
        }
    }
}

/// What decides the grid of some samples, if no stored one among them does.
#[derive(Clone, Debug)]
pub enum GridChoice {
    /// This grid, which stored samples must be on too.
    Fixed(Arc<Grid>),
    /// Bins of this size over these contigs or, with none, over those that the files name.
    Bins(Position, Option<Contigs>),
}

/// A column for each sample, all on one grid, and the grid's contigs under the names of the first read file.
pub fn load(
    samples: &[Sample],
    choice: GridChoice,
    options: &ReadOptions,
    progress: &dyn Progress,
) -> Result<(Vec<Column>, Contigs)> {
    let (mut stored, mut paths) = (Vec::new(), Vec::new());
    for sample in samples {
        match sample {
            Sample::Stored(column) => stored.push(column.clone()),
            Sample::Reads(path) => paths.push(path.as_path()),
        }
    }
    let choice = match (choice, stored.first()) {
        (GridChoice::Bins(..), Some(column)) => GridChoice::Fixed(Arc::clone(column.grid())),
        (GridChoice::Bins(bin_size, given), None) => {
            match given.map_or_else(|| genome::from_any_header(&paths), |given| Ok(Some(given)))? {
                Some(contigs) => GridChoice::Fixed(Arc::new(Grid::new(contigs, bin_size)?)),
                None => GridChoice::Bins(bin_size, None),
            }
        }
        (fixed, _) => fixed,
    };

    progress.begin("Reading", 0);
    let bin = |reads: Reads, path: &Path| {
        Ok((reads.bin(ColumnInfo::sample(manifest::default_id(path)))?, reads.names().clone()))
    };
    let binned: Vec<(Column, Contigs)> = match &choice {
        GridChoice::Fixed(grid) => {
            if let Some((column, difference)) =
                stored.iter().find_map(|column| Some((column, column.grid().difference(grid)?)))
            {
                return Err(Error::request(format!(
                    "column {} is on another grid: {difference}",
                    column.id()
                )));
            }
            binning::for_each_file(&paths, options, |path, options| {
                bin(Reads::load(&[path], grid, options, progress)?, path)
            })?
        }
        GridChoice::Bins(bin_size, _) => {
            let loaded =
                Reads::load_without_grid(&paths.chunks(1).collect::<Vec<_>>(), *bin_size, options, progress)?;
            loaded.into_iter().zip(&paths).map(|(reads, path)| bin(reads, path)).collect::<Result<_>>()?
        }
    };

    let names = binned.first().map(|(_, names)| names.clone());
    let (mut stored, mut binned) = (stored.into_iter(), binned.into_iter().map(|(column, _)| column));
    let in_order =
        |sample: &Sample| if matches!(sample, Sample::Stored(_)) { stored.next() } else { binned.next() };
    let columns: Vec<Column> = samples.iter().filter_map(in_order).collect();
    let grid = Column::common_grid(&columns)?;
    let names = names.unwrap_or_else(|| grid.contigs().clone());
    Ok((columns, names))
}
