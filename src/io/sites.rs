//! Places at which to measure a signal: the rows of a BED file, or the summits of a narrowPeak file.

use std::path::Path;

use super::bed::{self, Record};
use crate::error::Result;
use crate::genome::{Contigs, Position, Region};

/// A summit or a single base stands for the window that reaches this far to each side of it.
pub const FLANK: Position = 64;

/// One row of a file of regions.
#[derive(Clone, Debug)]
pub struct Site {
    /// The row's region or, for narrowPeak, the window around its summit, or its middle if it has none.
    pub region: Region,
    /// The contig's name as written.
    pub contig: String,
    /// For narrowPeak, the row's ten fields.
    pub peak: Option<Box<[String; 10]>>,
}

/// The rows that lie on a genome, in the file's order, and how many do not.
pub fn read(path: &Path, contigs: &Contigs) -> Result<(Vec<Site>, usize)> {
    let mut narrow = None;
    bed::read_placed::<11, _>(path, contigs, |record, region| {
        let Record { line, start, end, fields, .. } = record;
        let summit = fields[9].parse::<f64>().ok().filter(|offset| offset.fract() == 0.0);
        let is_peak = summit.is_some() && fields[10].is_empty() && matches!(fields[5], "." | "+" | "-" | "*");
        if !*narrow.get_or_insert(is_peak) {
            return Ok(Site { region, contig: record.contig.into(), peak: None });
        }
        let offset = match summit {
            Some(-1.0) => (end - start) / 2,
            Some(offset) if (0.0..=f64::from(end - start)).contains(&offset) => offset as Position,
            _ => {
                return Err(
                    line.error("expected narrowPeak, whose column 10 is a summit within the peak, or -1")
                );
            }
        };
        let mut row: [String; 10] = std::array::from_fn(|field| fields[field].to_owned());
        [row[1], row[2], row[9]] =
            [start.into(), end.into(), summit.unwrap_or(-1.0)].map(|at| at.to_string());
        let region = around(contigs, region.contig, start + offset);
        Ok(Site { region, contig: record.contig.into(), peak: Some(Box::new(row)) })
    })
}

/// Windows with a value each, and how many lie off the genome. A single base, such as a TSS, is widened.
///
/// The value is BED's score, in column 5, unless the first row has a number only in column 4.
pub fn read_values(path: &Path, contigs: &Contigs) -> Result<(Vec<(Region, f64)>, usize)> {
    let (mut column, has_digit) = (None, |field: &str| field.contains(|c: char| c.is_ascii_digit()));
    bed::read_placed::<5, _>(path, contigs, |Record { line, fields, .. }, region| {
        let scored = !fields[4].is_empty() && (has_digit(fields[4]) || fields[3].parse::<f64>().is_err());
        let field = fields[*column.get_or_insert(if scored { 4 } else { 3 })];
        let value = field.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
            line.error(format!(
                "\"{field:.60}\" is not a number; the value belongs in column 4 of 4, or else 5"
            ))
        })?;
        Ok((if region.width() > 1 { region } else { around(contigs, region.contig, region.start) }, value))
    })
}

fn around(contigs: &Contigs, contig: usize, base: Position) -> Region {
    let end = base.saturating_add(FLANK + 1).min(contigs[contig].length);
    Region { contig, start: base.saturating_sub(FLANK).min(end), end }
}
