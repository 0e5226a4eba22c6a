//! Genes and their transcripts, from GTF, GFF3 or BED.

mod attributes;
mod gff;

use std::ops::Range;
use std::path::Path;

use indexmap::IndexMap;

use super::bed::{self, Record};
use super::input::Input;
use super::text::Line;
use crate::error::{Error, Result};
use crate::genome::{Position, Strand};

/// Enough of a file to get past its comments and tell its format.
const SNIFF_BYTES: usize = 4 << 20;

/// A gene on one strand of one contig.
///
/// An id that a file uses in several such places (chrX and chrY) gives one `Gene` for each.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Gene {
    /// Its id as written, with any version.
    pub id: String,
    /// Its symbol, or the id again if the file gives none.
    pub symbol: String,
    /// Its NCBI Gene (Entrez) number, which RefSeq's files give.
    pub entrez: Option<String>,
    /// Its type, such as `protein_coding`.
    pub biotype: Option<String>,
    /// Its contig's name, as written.
    pub contig: String,
    /// Its strand, if the file gives one.
    pub strand: Option<Strand>,
    /// At least one. A gene for which the file lists none has one that spans it.
    pub transcripts: Vec<Transcript>,
}

/// One transcript, 0-based and half-open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transcript {
    /// From its leftmost base to its rightmost; never empty.
    pub span: Range<Position>,
    /// From left to right; none if the file lists none.
    pub exons: Vec<Range<Position>>,
}

impl Gene {
    /// From the leftmost base of its transcripts to the rightmost.
    pub fn span(&self) -> Range<Position> {
        self.transcripts.iter().map(|transcript| transcript.span.clone()).reduce(hull).unwrap_or_default()
    }

    /// The first transcribed base of each transcript. A gene without a strand counts as forward.
    pub fn start_sites(&self) -> impl Iterator<Item = Position> {
        let reverse = self.strand == Some(Strand::Reverse);
        self.transcripts.iter().map(move |t| if reverse { t.span.end - 1 } else { t.span.start })
    }
}

/// Reads the genes of a GTF, GFF3 or BED file, in the file's order. A file with none is an error.
///
/// The format is told from the contents. In BED, rows of one name are the transcripts of one gene.
pub fn read(path: &Path) -> Result<Vec<Gene>> {
    let input = Input::open(path)?;
    let genes = if gff::recognises(&input, SNIFF_BYTES)? { gff::read(&input)? } else { from_bed(&input)? };
    if genes.is_empty() {
        return Err(Error::input(input.name(), "no genes, transcripts or exons; expected GTF, GFF3 or BED"));
    }
    Ok(genes)
}

fn from_bed(input: &Input) -> Result<Vec<Gene>> {
    let mut genes = IndexMap::new();
    bed::for_each_record::<12>(input, |record| {
        let Record { line, contig, start, end, fields, .. } = record;
        let id = match fields[3] {
            "" | "." => format!("{contig}:{start}-{end}"),
            name => name.to_owned(),
        };
        let strand = strand(&line, fields[5])?;
        let gene = genes.entry((id.clone(), contig.to_owned(), strand)).or_insert_with(|| Gene {
            symbol: id.clone(),
            id,
            contig: contig.to_owned(),
            strand,
            ..Gene::default()
        });
        let span = start.min(Position::MAX - 1)..end.max(start.saturating_add(1));
        gene.transcripts.push(Transcript { span, exons: blocks(&record).unwrap_or_default() });
        Ok(())
    })?;
    Ok(genes.into_values().collect())
}

/// The blocks of a BED12 record; `None` if its last columns are something else.
fn blocks(record: &Record<'_, 12>) -> Option<Vec<Range<Position>>> {
    let [sizes, offsets] = [10, 11].map(|column| record.fields[column].split_terminator(','));
    let block = |(size, offset): (&str, &str)| {
        let start = record.start.checked_add(offset.parse().ok()?)?;
        Some(start..start.checked_add(size.parse().ok()?).filter(|&end| end <= record.end)?)
    };
    sizes.zip(offsets).map(block).collect()
}

fn strand(line: &Line<'_>, field: &str) -> Result<Option<Strand>> {
    match field {
        "+" | "1" => Ok(Some(Strand::Forward)),
        "-" | "-1" => Ok(Some(Strand::Reverse)),
        "" | "." | "?" | "*" => Ok(None),
        _ => Err(line.error(format!("\"{field:.60}\" is not a strand (+, - or .)"))),
    }
}

fn hull(a: Range<Position>, b: Range<Position>) -> Range<Position> {
    a.start.min(b.start)..a.end.max(b.end)
}

#[cfg(test)]
mod tests;
