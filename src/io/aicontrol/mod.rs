//! AIControl's control matrices (Hiranuma, Lundberg and Lee, 2019), turned into a pack.
//!
//! Each strand's matrix is a stream of rows, one for each 100 bp of the contigs joined end to end. The import
//! reads a few tiles' worth of rows from both, turns them into columns, and hands them to the writer.

mod hg38;
mod matrix;
mod rows;

use std::path::Path;

use self::matrix::Matrix;
pub use self::rows::Rows;
use super::input::Input;
use super::table::Table;
use crate::error::{Error, Result};
use crate::genome::Strand;
use crate::pack::{ColumnInfo, Layout, TILE_BINS, Tile, Writer};
use crate::progress::Progress;

/// The cells of one strand that are held at once, at two bytes each.
const BATCH_CELLS: usize = 1 << 26;
/// Rows become columns in blocks of this shape, which fit the first-level cache.
const BLOCK_ROWS: usize = 256;
const BLOCK_COLUMNS: usize = 32;

/// The files of one panel of controls.
#[derive(Clone, Copy, Debug)]
pub struct Panel<'a> {
    /// The forward and the reverse matrix: raw, gzipped or bzipped, alone or in a tar archive.
    pub matrices: [&'a Path; 2],
    /// A table with an `id` and any metadata for each control, in the order of the matrices' columns.
    pub metadata: Option<&'a Path>,
    /// Accept a matrix that stops well before hg38's end or the other strand's, as a file that was cut short does.
    pub allow_short: bool,
}

/// Writes a panel as a pack, with exact counts, in memory that does not grow with the genome.
pub fn import(
    panel: Panel<'_>,
    rows: &Rows,
    output: &Path,
    layout: Layout,
    progress: &dyn Progress,
) -> Result<()> {
    let inputs = [Input::open(panel.matrices[0])?, Input::open(panel.matrices[1])?];
    let least_rows = if panel.allow_short { 0 } else { rows.least() };
    let open = |input| Matrix::open(input, least_rows..=rows.total());
    let (mut forward, mut reverse) = (open(&inputs[0])?, open(&inputs[1])?);
    forward.check_pairs_with(&reverse)?;
    let width = forward.columns();

    let mut columns = describe_columns(panel.metadata, width)?;
    progress.begin("Taking checksums", 0);
    let origins = rayon::join(|| inputs[0].origin(), || inputs[1].origin());
    let sources = vec![origins.0?, origins.1?];
    columns.iter_mut().for_each(|column| column.sources.clone_from(&sources));

    let mut writer = Writer::create(output, rows.grid(), columns, layout)?;
    progress.begin("Importing", writer.tiles_left() as u64);
    let (bins, batch_tiles) = (rows.grid().bins(), (BATCH_CELLS / (width * TILE_BINS)).max(1));
    let (mut forward_cells, mut reverse_cells) = (Vec::new(), Vec::new());
    for first in (0..bins).step_by(batch_tiles * TILE_BINS) {
        let runs = rows.of_bins(first..bins.min(first + batch_tiles * TILE_BINS));
        let read = rayon::join(
            || forward.read_rows(&runs, &mut forward_cells),
            || reverse.read_rows(&runs, &mut reverse_cells),
        );
        read.0.and(read.1)?;
        writer.write_tiles(batch_tiles, |tile| {
            progress.advance(1);
            let own = (tile.bins().start - first) * width..(tile.bins().end - first) * width;
            set_from_rows(tile, Strand::Forward, &forward_cells[own.clone()], width)?;
            set_from_rows(tile, Strand::Reverse, &reverse_cells[own], width)
        })?;
    }
    let ends = rayon::join(|| forward.finish(), || reverse.finish());
    ends.0.and(ends.1)?;
    if !panel.allow_short {
        forward.check_reaches(&reverse).and(reverse.check_reaches(&forward))?;
    }
    writer.finish()
}

fn describe_columns(metadata: Option<&Path>, count: usize) -> Result<Vec<ColumnInfo>> {
    let Some(path) = metadata else {
        return Ok((1..=count).map(|number| ColumnInfo::control(format!("control{number:03}"))).collect());
    };
    let table = Table::read(path, &["id"])?;
    let id = table.require(&["id"])?;
    if table.rows.len() != count {
        let found = table.rows.len();
        return Err(Error::input(
            path,
            format!("{found} rows for {count} controls; use the table of these matrices, or none"),
        ));
    }
    let describe = |row| ColumnInfo {
        metadata: table.other_cells(row, &[Some(id)]).collect(),
        ..ColumnInfo::control(&row.cells[id])
    };
    let columns: Vec<_> = table.rows.iter().map(describe).collect();
    ColumnInfo::check_all(&columns).map_err(|problem| Error::input(path, problem))?;
    Ok(columns)
}

/// Sets one strand of every column from cells that lie row after row.
fn set_from_rows(tile: &mut Tile<'_>, strand: Strand, cells: &[u16], width: usize) -> Result<()> {
    let mut columns = vec![Vec::new(); BLOCK_COLUMNS.min(width)];
    for first in (0..width).step_by(BLOCK_COLUMNS) {
        for block in cells.chunks(BLOCK_ROWS * width) {
            for (column, counts) in (first..width).zip(&mut columns) {
                counts.extend(block.chunks_exact(width).map(|row| u32::from(row[column])));
            }
        }
        for (column, counts) in (first..width).zip(&mut columns) {
            tile.set(column, strand, counts)?;
            counts.clear();
        }
    }
    Ok(())
}
