//! Contig lengths, from whichever file a user has at hand.

use std::io::BufReader;
use std::path::Path;

use super::input::Input;
use super::{alignments, bed, text};
use crate::error::{Error, Result};
use crate::genome::{Contig, Contigs, MAX_CONTIGS, Position};

/// Reads contigs from a sizes file, a FASTA file or its `.fai`, or the header of a BAM, CRAM or SAM file.
pub fn read_contigs(path: &Path) -> Result<Contigs> {
    let input = Input::open(path)?;
    let list = if alignments::recognises(&input)? {
        alignments::header_contigs(&input)?
    } else if input.peek(1)? == b">" {
        from_fasta(&input)?
    } else {
        from_sizes(&input)?
    };
    if list.is_empty() {
        return Err(Error::input(
            input.name(),
            "no contigs; expected lines of a name and a length, FASTA or BAM",
        ));
    }
    Contigs::new(list).map_err(|problem| Error::input(input.name(), problem))
}

/// The contigs in the header of the first of these read files that has one. Pipes are left unread.
pub fn from_any_header(paths: &[impl AsRef<Path>]) -> Result<Option<Contigs>> {
    for path in paths.iter().map(AsRef::as_ref).filter(|path| path.is_file()) {
        if alignments::recognises(&Input::open(path)?)? {
            return read_contigs(path).map(Some);
        }
    }
    Ok(None)
}

fn from_fasta(input: &Input) -> Result<Vec<Contig>> {
    let mut reader = noodles_fasta::io::Reader::new(BufReader::new(input.decompressed()?));
    let contig = |record: noodles_fasta::Record| {
        let name = String::from_utf8_lossy(record.name()).into_owned();
        let too_long =
            |_| Error::input(input.name(), format!("{name} is over the limit of {} bases", Position::MAX));
        let length = record.sequence().len().try_into().map_err(too_long)?;
        Ok(Contig { name, length })
    };
    reader.records().map(|record| contig(record.map_err(|source| input.read_error(source))?)).collect()
}

fn from_sizes(input: &Input) -> Result<Vec<Contig>> {
    let mut list = Vec::new();
    text::for_each_line(input, |line| {
        let ([name, length], _) = line.fields();
        let is_heading = list.is_empty()
            && line.number <= 5
            && !length.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        if list.len() == MAX_CONTIGS {
            return Err(line.error(format!("over the limit of {MAX_CONTIGS} contigs")));
        } else if !line.is_comment() && !is_heading {
            list.push(Contig::new(name, bed::position(&line, length)?));
        }
        Ok(())
    })?;
    Ok(list)
}
