//! Reading peaks: BED, narrowPeak, broadPeak, or any table that begins like them.

use std::path::Path;

use indexmap::IndexSet;

use super::bed::{self, Record};
use super::input::Input;
use crate::error::{Error, Result};
use crate::genome::{Contigs, Position, Region};

/// The column of narrowPeak and broadPeak, counted from 1, that holds the signal.
pub const SIGNAL_COLUMN: usize = 7;

/// The last column that can be asked for.
pub const MAX_COLUMN: usize = 32;

/// One row of a peak file, 0-based and half-open.
#[derive(Clone, Debug, PartialEq)]
pub struct Peak {
    /// An index into [`PeakFile::contigs`].
    pub contig: usize,
    /// The first base.
    pub start: Position,
    /// One past the last base.
    pub end: Position,
    /// Column 4, unless it is missing or `.`.
    pub name: Option<Box<str>>,
    /// The base of the summit, if the row is narrowPeak and gives one.
    pub summit: Option<Position>,
    /// The finite number in the column that was asked for, or 1 if none was.
    pub value: f64,
}

/// The rows of a peak file. It needs no genome, so nothing is dropped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PeakFile {
    /// The contigs' names as written, in order of first use.
    pub contigs: Vec<String>,
    /// The peaks, in the file's order.
    pub peaks: Vec<Peak>,
}

impl PeakFile {
    /// Reads every row, taking each [`Peak::value`] from `value_column` (counted from 1) if there is one.
    pub fn read(path: &Path, value_column: Option<usize>) -> Result<Self> {
        if let Some(column) = value_column.filter(|column| !(4..=MAX_COLUMN).contains(column)) {
            return Err(Error::request(format!("values come from columns 4 to {MAX_COLUMN}, not {column}")));
        }
        let (mut contigs, mut peaks) = (IndexSet::<String>::new(), Vec::new());
        bed::for_each_record::<MAX_COLUMN>(&Input::open(path)?, |record| {
            let Record { contig, start, end, fields, one_based, .. } = record;
            let is_narrow = fields[10].is_empty() && !one_based;
            let offset = fields[9].parse().ok().filter(|&offset| is_narrow && offset < end - start);
            peaks.push(Peak {
                contig: contigs.get_index_of(contig).unwrap_or_else(|| contigs.insert_full(contig.into()).0),
                start,
                end,
                name: Some(fields[3]).filter(|name| !one_based && !matches!(*name, "" | ".")).map(Into::into),
                summit: offset.map(|offset: Position| start + offset),
                value: value_column.map_or(Ok(1.0), |column| value(&record, column))?,
            });
            Ok(())
        })?;
        Ok(Self { contigs: contigs.into_iter().collect(), peaks })
    }

    /// Each peak's place on a genome, cut back to its contig's end; `None` if it lies off the genome.
    pub fn regions<'a>(&'a self, genome: &'a Contigs) -> impl Iterator<Item = Option<Region>> + 'a {
        let known: Vec<_> = self.contigs.iter().map(|name| genome.find(name)).collect();
        self.peaks.iter().map(move |peak| {
            let contig = known[peak.contig].filter(|&contig| peak.start < genome[contig].length)?;
            Some(Region { contig, start: peak.start, end: peak.end.min(genome[contig].length) })
        })
    }
}

fn value(record: &Record<'_, MAX_COLUMN>, column: usize) -> Result<f64> {
    if record.one_based && column == SIGNAL_COLUMN {
        let problem = "column 7 of this table is not a peak's signal; give the narrowPeak or broadPeak file";
        return Err(record.line.error(problem));
    }
    let field = record.fields[column - 1];
    field.parse().ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| {
        record.line.error(match field {
            "" => format!("there is no column {column} to take a value from"),
            _ => format!("\"{field:.60}\" in column {column} is not a number"),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::genome::Contig;
    use crate::io::text::tests::file_of;

    const ROWS: &str = "track name=x\r\n1 10 200 a 0 . 2.5 -1 -1 30\r\nchr9 5 6 . 0 . 4 -1 -1 -1\r\n";

    #[test]
    fn narrow_peaks_give_their_names_signals_and_summits() {
        let file = PeakFile::read(file_of(ROWS).path(), Some(SIGNAL_COLUMN)).unwrap();
        let found: Vec<_> = file.peaks.iter().map(|p| (p.name.as_deref(), p.value, p.summit)).collect();
        assert_eq!(found, [(Some("a"), 2.5, Some(40)), (None, 4.0, None)]);
        let genome = Contigs::new(vec![Contig::new("chr1", 100)]).unwrap();
        let regions: Vec<_> = file.regions(&genome).collect();
        assert_eq!(regions, [Some(Region { contig: 0, start: 10, end: 100 }), None]);
    }

    #[test]
    fn a_column_without_numbers_is_refused() {
        for (column, cause) in [(4, "line 2: \"a\" in column 4"), (11, "no column 11"), (0, "columns 4 to")] {
            let message = PeakFile::read(file_of(ROWS).path(), Some(column)).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn the_table_of_macs_gives_its_regions_but_not_its_p_value_as_a_signal() {
        let table = file_of("chr\tstart\tend\tlength\tabs_summit\n1\t11\t200\t190\t41\t9\t7.5\t3\t5\ta\n");
        let peak = Peak { contig: 0, start: 10, end: 200, name: None, summit: None, value: 3.0 };
        assert_eq!(PeakFile::read(table.path(), Some(8)).unwrap().peaks, [peak]);
        let message = PeakFile::read(table.path(), Some(SIGNAL_COLUMN)).unwrap_err().to_string();
        assert!(message.contains("give the narrowPeak"), "{message}");
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn real_peak_files_have_the_rows_and_signal_that_awk_sums() {
        for (name, rows, signal) in
            [("sample.narrowPeak.gz", 570, 7871.0), ("sample.broadPeak.gz", 1181, 16036.0)]
        {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/formats").join(name);
            let peaks = PeakFile::read(&path, Some(SIGNAL_COLUMN)).unwrap().peaks;
            assert_eq!((peaks.len(), peaks.iter().map(|p| p.value).sum::<f64>().round()), (rows, signal));
        }
    }
}
