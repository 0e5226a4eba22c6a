//! Contig lengths, from whichever file a user has at hand.

use std::borrow::Cow;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use super::input::Input;
use super::tracks::bigwig;
use super::{alignments, bed, text};
use crate::error::{Error, Result};
use crate::genome::{Contig, Contigs, Grid, MAX_CONTIGS, Position};
use crate::pack::Pack;

/// The bin size that is used where none is asked for.
pub const DEFAULT_BIN_SIZE: Position = 100;

/// Reads contigs from a sizes file, a FASTA file or its `.fai`, a bigWig, a pack, or the header of a BAM, CRAM
/// or SAM file.
pub fn read_contigs(path: &Path) -> Result<Contigs> {
    contigs_of(&Input::open(path)?)
}

/// Bins over the contigs of any such file. A pack gives its own grid, unless another bin size is asked for.
pub fn read_grid(path: &Path, bin_size: Option<Position>) -> Result<Arc<Grid>> {
    let input = Input::open(path)?;
    match stored_grid(&input)? {
        Some(grid) if bin_size.is_none_or(|size| size == grid.bin_size()) => Ok(grid),
        _ => Ok(Arc::new(Grid::new(contigs_of(&input)?, bin_size.unwrap_or(DEFAULT_BIN_SIZE))?)),
    }
}

fn stored_grid(input: &Input) -> Result<Option<Arc<Grid>>> {
    let open = || Ok(Arc::clone(Pack::open(input.path())?.grid()));
    Pack::recognises(&input.peek(16)?).then(open).transpose()
}

fn contigs_of(input: &Input) -> Result<Contigs> {
    if let Some(grid) = stored_grid(input)? {
        return Ok(grid.contigs().clone());
    }
    let list = if alignments::recognises(input)? {
        alignments::header_contigs(input)?
    } else if bigwig::recognises(input)? {
        bigwig::contigs(input)?
    } else if input.peek(1)? == b">" {
        from_fasta(input)?
    } else {
        from_sizes(input)?
    };
    if list.is_empty() {
        return Err(Error::input(
            input.name(),
            "no contigs; expected lines of a name and a length, FASTA, or aligned reads with @SQ lines",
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

/// The first of these files that lists contigs with their lengths: alignments, FASTA or bigWig, and no pipe.
pub fn first_with_lengths<'a>(paths: &[&'a Path]) -> Result<Option<&'a Path>> {
    for &path in paths.iter().filter(|path| path.is_file()) {
        let input = Input::open(path)?;
        if alignments::recognises(&input)? || bigwig::recognises(&input)? || input.peek(1)? == b">" {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

/// Calls `visit` with each sequence of a FASTA file, and its bases.
pub(super) fn for_each_sequence(
    input: &Input,
    mut visit: impl FnMut(Contig, &[u8]) -> Result<()>,
) -> Result<()> {
    if input.peek(1)? != b">" {
        return Err(Error::input(input.name(), "expected FASTA, which begins with >"));
    }
    let mut reader = noodles_fasta::io::Reader::new(BufReader::new(input.decompressed()?));
    reader.records().try_for_each(|record| {
        let record = record.map_err(|source| input.read_error(source))?;
        let name = String::from_utf8_lossy(record.name()).into_owned();
        let too_long =
            |_| Error::input(input.name(), format!("{name} is over the limit of {} bases", Position::MAX));
        let mut bases = Cow::Borrowed(record.sequence().as_ref());
        if memchr::memchr2(b' ', b'\t', &bases).is_some() {
            bases.to_mut().retain(|base: &u8| !base.is_ascii_whitespace());
        }
        let length = bases.len().try_into().map_err(too_long)?;
        visit(Contig { name, length }, &bases)
    })
}

fn from_fasta(input: &Input) -> Result<Vec<Contig>> {
    let mut list = Vec::new();
    for_each_sequence(input, |contig, _| {
        list.push(contig);
        Ok(())
    })?;
    Ok(list)
}

fn from_sizes(input: &Input) -> Result<Vec<Contig>> {
    let (mut list, mut bases) = (Vec::new(), 0);
    text::for_each_line(input, |line| {
        let ([name, length], _) = line.fields();
        let is_heading = list.is_empty()
            && line.number <= 5
            && !length.starts_with(|c: char| c.is_ascii_digit() || c == '-')
            // One word with a digit in it, such as chr1, is a contig whose length is spoilt.
            && (name.contains(' ') || !name.contains(|c: char| c.is_ascii_digit()));
        let is_sum = name.trim_end_matches(':').eq_ignore_ascii_case("total") && length.parse() == Ok(bases);
        if list.len() == MAX_CONTIGS {
            return Err(line.error(format!("over the limit of {MAX_CONTIGS} contigs")));
        } else if !line.is_comment() && !is_heading && !is_sum {
            let length = bed::position(&line, length)?;
            list.push(Contig::new(name, length));
            bases += u64::from(length);
        }
        Ok(())
    })?;
    Ok(list)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::text::tests::file_of;

    #[test]
    fn a_row_that_sums_the_others_is_no_contig() {
        let contigs = |text| read_contigs(file_of(text).path()).unwrap().len();
        assert_eq!(contigs("chr1\t4000000000\nchr2\t1000000000\nTotal\t5000000000\n"), 2);
        assert_eq!(contigs("chr1\t40\ntotal\t50\n"), 2);
    }
}
