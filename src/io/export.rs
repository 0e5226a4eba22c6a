//! The result of a query as a table, an array or a track.

use std::io::{self, Write};
use std::path::Path;

use super::cell;
use crate::error::{AtPath, Error, Result};
use crate::genome::{Grid, Region};
use crate::pack::{Column, Matrix, Query, Role, Strands, TILE_BINS};

/// About this many values are held at once. Rows are read across columns, so they should stay in the cache.
const PIECE_VALUES: usize = 1 << 18;

/// What the rows of a result are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// One for each run of this many bins, counted from the start of its contig.
    Bins(usize),
    /// One for each region.
    Regions,
}

/// A query of many regions, streamed in bounded memory.
pub struct Export<'a> {
    /// The columns to read.
    pub columns: &'a [Column],
    /// The strands to add up.
    pub strands: Strands,
    /// The regions, in the order wanted.
    pub regions: &'a [Region],
    /// What the rows are.
    pub rows: Rows,
}

/// Some rows: the bases of each, and their values.
struct Piece {
    spans: Vec<Region>,
    values: Vec<f64>,
}

impl Piece {
    fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        self.values[row..].iter().step_by(self.spans.len()).copied()
    }
}

impl<'a> Export<'a> {
    /// Sorts regions and joins those that share a row, since a bigWig gives each base one value.
    pub fn disjoint(grid: &Grid, mut regions: Vec<Region>, rows: Rows) -> Result<Vec<Region>> {
        regions.retain(|region| region.width() > 0);
        regions.sort_unstable();
        let Rows::Bins(factor) = rows else {
            let overlap = regions
                .windows(2)
                .any(|pair| pair[0].contig == pair[1].contig && pair[0].end > pair[1].start);
            return if overlap {
                Err(Error::request("the sums of overlapping regions do not fit a bigWig; use tsv"))
            } else {
                Ok(regions)
            };
        };
        regions.dedup_by(|next, kept| {
            let shared = next.contig == kept.contig
                && widened(grid, *next, factor).start < widened(grid, *kept, factor).end;
            kept.end = if shared { kept.end.max(next.end) } else { kept.end };
            shared
        });
        Ok(regions)
    }

    /// Writes a table headed `#chrom start end ID...`. Errors call it `name`.
    pub fn tsv(&self, out: &mut impl Write, name: &Path) -> Result<()> {
        let pieces = self.pieces()?;
        let ids: Vec<_> = self.columns.iter().map(|column| cell::text(column.id())).collect();
        writeln!(out, "#chrom\tstart\tend\t{}", ids.join("\t")).at(name)?;
        let (contigs, mut text) = (self.columns[0].grid().contigs(), Vec::new());
        for piece in pieces {
            let piece = piece?;
            text.clear();
            let contig =
                piece.spans.first().map(|span| cell::text(&contigs[span.contig].name)).unwrap_or_default();
            for (row, span) in piece.spans.iter().enumerate() {
                text.extend(contig.as_bytes());
                push_field(&mut text, span.start.into());
                push_field(&mut text, span.end.into());
                piece.row(row).for_each(|value| push_field(&mut text, value));
                text.push(b'\n');
            }
            out.write_all(&text).at(name)?;
        }
        out.flush().at(name)
    }

    /// Writes a NumPy array of rows × columns: `int64`, or `float64` if any column is a track.
    pub fn npy(&self, out: &mut impl Write, name: &Path) -> Result<()> {
        let pieces = self.pieces()?;
        let grid = self.columns[0].grid();
        let rows: usize = match self.rows {
            Rows::Bins(factor) => {
                self.regions.iter().map(|&region| widened(grid, region, factor).len().div_ceil(factor)).sum()
            }
            Rows::Regions => self.regions.len(),
        };
        let real = self.has_track();
        write_npy_header(out, if real { "<f8" } else { "<i8" }, rows, self.columns.len()).at(name)?;
        for piece in pieces {
            let piece = piece?;
            let values = (0..piece.spans.len()).flat_map(|row| piece.row(row));
            let words: Vec<[u8; 8]> = values
                .map(|value| if real { value.to_le_bytes() } else { (value as i64).to_le_bytes() })
                .collect();
            out.write_all(words.as_flattened()).at(name)?;
        }
        out.flush().at(name)
    }

    /// The sum of the columns in each row, for a track. Touching bins of equal value are joined.
    pub fn intervals(&self) -> Result<impl Iterator<Item = Result<(Region, f32)>> + 'a> {
        if self.columns.len() > 1 && self.has_track() {
            return Err(Error::request(
                "a bedGraph or bigWig adds up its columns, and a track cannot be added; pick with --columns",
            ));
        }
        let sums = |piece: Piece| {
            let mut sums: Vec<_> = piece
                .spans
                .iter()
                .enumerate()
                .map(|(row, &span)| (span, piece.row(row).sum::<f64>() as f32))
                .collect();
            sums.dedup_by(|next, kept| {
                let same = next.1 == kept.1;
                kept.0.end = if same { next.0.end } else { kept.0.end };
                same
            });
            sums.into_iter().map(Ok).collect()
        };
        Ok(self.pieces()?.flat_map(move |piece| piece.map_or_else(|error| vec![Err(error)], sums)))
    }

    fn has_track(&self) -> bool {
        self.columns.iter().any(|column| column.info().role == Role::Track)
    }

    fn pieces(&self) -> Result<Box<dyn Iterator<Item = Result<Piece>> + 'a>> {
        let mut query = Query::new(self.columns, self.strands)?;
        let grid: &'a Grid = self.columns[0].grid();
        let Rows::Bins(factor) = self.rows else {
            return Ok(Box::new(
                self.regions
                    .iter()
                    .map(move |&region| Ok(Piece { spans: vec![region], values: query.sums(region)? })),
            ));
        };
        // An odd number of rows keeps the columns from falling into the same cache sets.
        let step = factor * ((PIECE_VALUES / self.columns.len()).min(8 * TILE_BINS) | 1);
        let runs = self.regions.iter().flat_map(move |&region| {
            let bins = widened(grid, region, factor);
            bins.clone().step_by(step).map(move |first| first..bins.end.min(first + step))
        });
        Ok(Box::new(runs.map(move |bins| {
            let whole = grid.span(bins.clone());
            let values: Matrix = if factor == 1 { query.bins(bins)? } else { query.coarse(whole, factor)? };
            let width = (factor as u64 * u64::from(grid.bin_size())).min(u32::MAX.into()) as u32;
            let span =
                |start: u32| Region { start, end: start.saturating_add(width).min(whole.end), ..whole };
            Ok(Piece {
                spans: (whole.start..whole.end).step_by(width as usize).map(span).collect(),
                values: values.into_values(),
            })
        })))
    }
}

/// The bins of the coarse bins that overlap a region.
fn widened(grid: &Grid, region: Region, factor: usize) -> std::ops::Range<usize> {
    let (bins, contig) = (grid.region_bins(region), grid.contig_bins(region.contig));
    if bins.is_empty() {
        return bins;
    }
    bins.start - (bins.start - contig.start) % factor
        ..contig.end.min(contig.start + (bins.end - contig.start).next_multiple_of(factor))
}

#[inline]
fn push_field(text: &mut Vec<u8>, value: f64) {
    match value as i64 {
        whole @ 0..=9 if whole as f64 == value => text.extend([b'\t', b'0' + whole as u8]),
        whole if whole as f64 == value => {
            text.push(b'\t');
            text.extend(itoa::Buffer::new().format(whole).as_bytes());
        }
        // Ten digits are all that a cell holds, and hide the binary rounding of a decimal scale. Writing to
        // memory cannot fail.
        _ => drop(write!(text, "\t{}", format!("{value:.9e}").parse().unwrap_or(value))),
    }
}

/// Version 1.0 of the format: a Python dictionary, padded so that the data starts on a multiple of 64.
fn write_npy_header(out: &mut impl Write, dtype: &str, rows: usize, columns: usize) -> io::Result<()> {
    const PREAMBLE: &[u8] = b"\x93NUMPY\x01\x00";
    let fields = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({rows}, {columns}), }}");
    let length = (PREAMBLE.len() + 2 + fields.len() + 1).next_multiple_of(64) - PREAMBLE.len() - 2;
    out.write_all(PREAMBLE)?;
    out.write_all(&(length as u16).to_le_bytes())?;
    writeln!(out, "{fields:0$}", length - 1)
}
