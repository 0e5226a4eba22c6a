//! BED and the formats that begin like it: tagAlign, BEDPE, bedGraph, narrowPeak.

use std::path::Path;

use super::input::Input;
use super::text::{self, Line};
use crate::error::Result;
use crate::genome::{Contigs, Position, Region};

/// A title and a row of column names may stand above the first record.
const MAX_HEADING_LINES: usize = 3;

/// One record, with its first `N` fields.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a, const N: usize> {
    /// The line, for error messages.
    pub line: Line<'a>,
    /// Field 1.
    pub contig: &'a str,
    /// Field 2, counted from 0.
    pub start: Position,
    /// Field 3, which is not below field 2.
    pub end: Position,
    /// The first `N` fields, the three above included. Missing ones are empty.
    pub fields: [&'a str; N],
    /// Whether the row is from a table that counts from 1, whose later fields are not BED's.
    pub one_based: bool,
}

/// Calls `visit` on each record, passing over comments and a heading. `N` is at least 3.
///
/// BEDPE's `. -1 -1` for an unmapped mate comes as contig `.` from 0 to 0. MACS's `.xls` and R's tables of
/// ranges count from 1, which their fourth column, headed `length` or `width`, gives away.
pub fn for_each_record<const N: usize>(
    input: &Input,
    mut visit: impl FnMut(Record<'_, N>) -> Result<()>,
) -> Result<()> {
    let (mut headings, mut started, mut unexplained, mut has_widths) = (0, false, None, false);
    text::for_each_line(input, |line| {
        if line.is_comment() {
            return Ok(());
        }
        match parse(line) {
            Ok(record) => {
                started = true;
                visit(if has_widths { counted_from_zero(record) } else { record })
            }
            Err(error) if started => Err(error),
            Err(error) => {
                let ([_, second, third, fourth], _) = line.fields();
                has_widths = ["length", "width"].iter().any(|name| fourth.eq_ignore_ascii_case(name));
                let numeric = |field: &str| field.parse::<f64>().is_ok();
                let first_error = unexplained.take().unwrap_or(error);
                headings += 1;
                if headings > MAX_HEADING_LINES || numeric(second) || numeric(third) {
                    return Err(first_error);
                }
                // Column names above no records are an empty table; anything else is not BED at all.
                unexplained = (!second.to_ascii_lowercase().contains("start")).then_some(first_error);
                Ok(())
            }
        }
    })?;
    unexplained.filter(|_| !started).map_or(Ok(()), Err)
}

/// Moves the start of a row whose width shows that it includes both of its ends.
fn counted_from_zero<const N: usize>(record: Record<'_, N>) -> Record<'_, N> {
    let ([.., width], _) = record.line.fields::<4>();
    match record.start.checked_sub(1).filter(|start| exact_position(width) == Some(record.end - start)) {
        Some(start) => Record { start, one_based: true, ..record },
        None => record,
    }
}

#[inline]
fn parse<const N: usize>(line: Line<'_>) -> Result<Record<'_, N>> {
    let (fields, count) = line.fields::<N>();
    if count < 3 || fields[0].is_empty() {
        return Err(line.error("expected BED: a contig, a start and an end"));
    }
    if fields[..3] == [".", "-1", "-1"] {
        return Ok(Record { line, contig: ".", start: 0, end: 0, fields, one_based: false });
    }
    let (start, end) = (position(&line, fields[1])?, position(&line, fields[2])?);
    if end < start {
        return Err(line.error(format!("the end, {end}, lies before the start, {start}")));
    }
    Ok(Record { line, contig: fields[0], start, end, fields, one_based: false })
}

/// Parses a coordinate, or says on which line it is none.
#[inline]
pub fn position(line: &Line<'_>, field: &str) -> Result<Position> {
    const WHAT: &str = "a position (a whole number from 0 to 4294967295)";
    const FORMATTED: &str = "a position in plain digits; format the column as a number with no separators";
    exact_position(field)
        .map_or_else(|| line.parse(field, if is_formatted(field) { FORMATTED } else { WHAT }), Ok)
}

/// Whether a spreadsheet wrote this number, as 1,234, 1.234 or 1.23E+08.
fn is_formatted(field: &str) -> bool {
    field.starts_with(|c: char| c.is_ascii_digit()) && field.contains([',', '.', 'E', ' ', '\u{a0}'])
}

/// Parses a coordinate. R writes 100000 as `1e+05` and pandas as `100000.0`, and both are exact.
#[inline]
pub(crate) fn exact_position(field: &str) -> Option<Position> {
    field.parse().ok().or_else(|| {
        // 1.000 may be a thousand, and a spreadsheet's 1.23E+08 has lost digits.
        let doubtful = field.contains('E') || field.split_once('.').is_some_and(|(_, rest)| rest.len() == 3);
        let value: f64 = field.parse().ok()?;
        (!doubtful && f64::from(value as Position) == value).then_some(value as Position)
    })
}

/// The regions of a BED file that lie on a genome.
#[derive(Clone, Debug, Default)]
pub struct Regions {
    /// In the file's order, cut back to their contigs' ends.
    pub regions: Vec<Region>,
    /// How many records lay on other contigs or past a contig's end.
    pub skipped: usize,
}

/// Reads the first three columns of a BED file. A file with records but none on the genome is an error.
pub fn read_regions(path: &Path, contigs: &Contigs) -> Result<Regions> {
    let (regions, skipped) = read_placed::<3, _>(path, contigs, |_, region| Ok(region))?;
    Ok(Regions { regions, skipped })
}

/// As [`read_regions`], but gives what `make` makes of each record and its region, and the number skipped.
pub(super) fn read_placed<const N: usize, T>(
    path: &Path,
    contigs: &Contigs,
    mut make: impl FnMut(Record<'_, N>, Region) -> Result<T>,
) -> Result<(Vec<T>, usize)> {
    let (mut made, mut skipped, mut first_miss) = (Vec::new(), 0, None);
    for_each_record(&Input::open(path)?, |record| {
        let Record { line, contig: name, start, end, .. } = record;
        match contigs.find(name).filter(|&contig| start < contigs[contig].length) {
            Some(contig) => {
                made.push(make(record, Region { contig, start, end: end.min(contigs[contig].length) })?)
            }
            None => {
                skipped += 1;
                first_miss.get_or_insert_with(|| {
                    let known = contigs.examples();
                    line.error(format!(
                        "neither {name}:{start}-{end} nor any other region is on the genome ({known})"
                    ))
                });
            }
        }
        Ok(())
    })?;
    first_miss.filter(|_| made.is_empty()).map_or(Ok((made, skipped)), Err)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Contig;
    use crate::io::text::tests::file_of;

    fn read(text: &str) -> Result<Vec<(Position, Position)>> {
        let contigs = Contigs::new(vec![Contig::new("chr1", 200_000)])?;
        Ok(read_regions(file_of(text).path(), &contigs)?.regions.iter().map(|r| (r.start, r.end)).collect())
    }

    #[test]
    fn headings_and_exact_floats_are_read() {
        let text = "My regions\ntrack name=x\nchrom,start,end\n1,5.0,1e+05\nchr1,7,999999\nchr9,1,2\n";
        assert_eq!(read(text).unwrap(), [(5, 100_000), (7, 200_000)]);
        assert_eq!(read("chrom\tstart\tend\n").unwrap(), []);
    }

    #[test]
    fn a_table_whose_widths_include_both_ends_counts_from_one() {
        assert_eq!(read("# MACS\nchr\tstart\tend\tlength\nchr1\t101\t200\t100\n").unwrap(), [(100, 200)]);
        assert_eq!(read("seqnames,start,end,Width\nchr1,1,1,1\n").unwrap(), [(0, 1)]);
        assert_eq!(read("chr\tstart\tend\tlength\nchr1\t100\t200\t100\n").unwrap(), [(100, 200)]);
        assert_eq!(read("chr1\t101\t200\t100\n").unwrap(), [(101, 200)]);
    }

    #[test]
    fn a_bad_record_is_an_error_that_names_its_line() {
        for (text, expected) in [
            ("chr1\t1\t2\nchr1\tx\ty\n", "line 2: \"x\" is not a position"),
            ("chr1\t-5\t2\nchr1\t1\t2\n", "line 1: \"-5\" is not a position"),
            ("chr1\t1.000\t2.000\n", "\"1.000\" is not a position"),
            ("chr1\t9\t2\n", "lies before the start"),
            ("hello\n", "line 1: expected BED"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
