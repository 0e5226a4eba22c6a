//! Reading bedGraph and BED, and telling them apart.

use super::bins::Bins;
use super::{Format, Kind};
use crate::error::Result;
use crate::io::bed::{self, Record};
use crate::io::input::Input;

/// How R, pandas and spreadsheets write a value that they lack.
const MISSING: [&str; 4] = ["na", "nan", "n/a", "null"];

pub fn read(input: &Input, bins: &mut Bins<'_>) -> Result<Format> {
    let name = input.name().to_string_lossy().to_ascii_lowercase();
    let stem = name.trim_end_matches(".gz");
    let declared =
        bins.kind == Kind::Counts || [".bedgraph", ".bdg", ".bg"].iter().any(|e| stem.ends_with(e));
    let mut format = declared.then_some(Format::BedGraph);
    let (mut last_name, mut contig) = (String::new(), None);
    bed::for_each_record::<5>(input, |record| {
        let Record { line, start, end, fields, .. } = record;
        if record.contig != last_name {
            contig = bins.contig(record.contig, None).map_err(|problem| line.error(problem))?;
            record.contig.clone_into(&mut last_name);
        }
        let value = match *format.get_or_insert_with(|| format_of(&fields)) {
            Format::BedGraph if is_missing(fields[3]) => Some(f64::NAN),
            Format::BedGraph if fields[3].is_empty() => {
                return Err(line.error("expected bedGraph: a contig, a start, an end and a value"));
            }
            Format::BedGraph => Some(line.parse(fields[3], "a number such as 12 or 0.5")?),
            _ if format_of(&fields) == Format::BedGraph => {
                return Err(line.error(
                    "this line has a value, as in bedGraph, but the first line has none that is a number",
                ));
            }
            _ => None,
        };
        bins.add(contig, (start, end), value).map_err(|problem| line.error(problem))
    })?;
    Ok(format.unwrap_or(Format::BedGraph))
}

/// A fourth field that is meant as a number is a value, unless BED's score follows it.
fn format_of([.., fourth, fifth]: &[&str; 5]) -> Format {
    let numeric = |field: &str| {
        let meant = field.chars().all(|c| c.is_ascii_digit() || "+-−.,%eE ".contains(c));
        field.parse::<f64>().is_ok() || (meant && field.contains(|c: char| c.is_ascii_digit()))
    };
    let scored = *fifth == "." || numeric(fifth);
    if (numeric(fourth) || is_missing(fourth)) && !scored { Format::BedGraph } else { Format::Bed }
}

fn is_missing(field: &str) -> bool {
    MISSING.iter().any(|word| field.eq_ignore_ascii_case(word))
}
