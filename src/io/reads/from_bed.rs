//! Reads from BED, tagAlign and BEDPE.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::collect::{Collector, Read};
use super::placement::Target;
use crate::error::Result;
use crate::genome::{Position, Strand, is_mitochondrion};
use crate::io::bed::{self, Record};
use crate::io::input::Input;

/// A read that starts further than this past its contig's end was not just shifted: it is of another assembly.
const MAX_OVERSHOOT: Position = 1000;

/// As many as BEDPE has.
const FIELDS: usize = 10;

pub fn read(input: &Input, collector: &mut Collector<'_, '_>) -> Result<()> {
    let mut known: HashMap<String, Option<Target>> = HashMap::new();
    let (mut last_name, mut target) = (String::new(), None);
    bed::for_each_record::<FIELDS>(input, |record| {
        collector.count_record();
        let Some((name, read)) = parse(&record, collector.options.filters.min_mapq > 0)? else {
            collector.found.totals.unmapped += 1;
            return Ok(());
        };
        if name != last_name {
            name.clone_into(&mut last_name);
            target = match known.get(name) {
                Some(&target) => target,
                None => {
                    let target =
                        collector.target(name, None).map_err(|problem| record.line.error(problem))?;
                    collector.found.skipped_contigs.extend(target.is_none().then(|| name.to_owned()));
                    *known.entry(name.to_owned()).or_insert(target)
                }
            };
        }
        if let Some(length) = target.and_then(|target| target.length)
            && read.start.saturating_sub(length) > MAX_OVERSHOOT
            && !is_mitochondrion(name)
        {
            return Err(record.line.error(format!(
                "a read ends at base {} of {name}, which has {length} bases in the pack or genome; use reads and controls of one assembly",
                read.end
            )));
        }
        collector.add(target, read);
        Ok(())
    })
}

/// A record's contig and read, or `None` if it is unmapped.
#[inline]
fn parse<'a>(record: &Record<'a, FIELDS>, with_mapq: bool) -> Result<Option<(&'a str, Read)>> {
    let &Record { contig, start, end, fields, .. } = record;
    let mapq = |field: &str| {
        if with_mapq { field.parse::<f64>().map_or(u8::MAX, |score| score as u8) } else { u8::MAX }
    };
    let single = |start, end, strand, score| Read {
        start,
        end,
        strand,
        fragment: 0,
        mapq: mapq(score),
        flagged_duplicate: false,
    };
    let (contig, read) = match (strand(fields[5]), fields[5]) {
        (Some(strand), _) => (contig, single(start, end, strand, fields[4])),
        (None, "" | "." | "*") => match strand(fields[3]) {
            Some(strand) if fields[5].is_empty() => (contig, single(start, end, strand, "")),
            _ => (
                contig,
                Read { fragment: (end - start).into(), ..single(start, end, hashed_strand(start, end), "") },
            ),
        },
        (None, "-1") => (contig, single(start, end, strand(fields[8]).unwrap_or(Strand::Forward), fields[7])),
        (None, sixth)
            if sixth.starts_with(|c: char| c.is_ascii_digit()) && fields[4].parse::<f64>().is_ok() =>
        {
            let mate = bed::position(&record.line, fields[4])?..bed::position(&record.line, sixth)?;
            let (left, right) = (start.min(mate.start), end.max(mate.end));
            match (strand(fields[8]), contig == fields[3]) {
                _ if contig == "." => (
                    fields[3],
                    single(mate.start, mate.end, strand(fields[9]).unwrap_or(Strand::Forward), fields[7]),
                ),
                (first, false) => (contig, single(start, end, first.unwrap_or(Strand::Forward), fields[7])),
                (Some(first), true) => {
                    let fragment = if first == Strand::Forward {
                        mate.end.saturating_sub(start)
                    } else {
                        end.saturating_sub(mate.start)
                    };
                    (contig, Read { fragment: fragment.into(), ..single(start, end, first, fields[7]) })
                }
                (None, true) => (
                    contig,
                    Read {
                        fragment: (right - left).into(),
                        ..single(left, right, hashed_strand(left, right), fields[7])
                    },
                ),
            }
        }
        (None, sixth) => {
            return Err(record.line.error(format!("column 6 is \"{sixth:.20}\", not a strand (+ or -)")));
        }
    };
    Ok((contig != ".").then_some((contig, read)))
}

#[inline]
fn strand(field: &str) -> Option<Strand> {
    match field {
        "+" => Some(Strand::Forward),
        "-" => Some(Strand::Reverse),
        _ => None,
    }
}

/// A fragment has no first mate. Hashing its ends picks one evenly, and the same one in any file order.
#[inline]
fn hashed_strand(start: Position, end: Position) -> Strand {
    Strand::BOTH[(xxh3_64(&(u64::from(start) << 32 | u64::from(end)).to_le_bytes()) & 1) as usize]
}
