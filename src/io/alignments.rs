//! BAM, CRAM and SAM, through htslib.

use rust_htslib::bam::{self, Read};

use super::input::Input;
use crate::error::{Error, Result};
use crate::genome::{Contig, Position};

const SIGNATURES: [&[u8]; 7] = [b"BAM\x01", b"CRAM", b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t"];

/// Whether an input is BAM, CRAM, or SAM with a header.
pub fn recognises(input: &Input) -> Result<bool> {
    Ok(SIGNATURES.contains(&input.peek(4)?.as_slice()))
}

/// The contigs of the header, in its order.
pub fn header_contigs(input: &Input) -> Result<Vec<Contig>> {
    contigs(&open(input)?, input)
}

fn open(input: &Input) -> Result<bam::Reader> {
    bam::Reader::from_path(input.path())
        .map_err(|_| Error::input(input.name(), "the header is cut short or damaged"))
}

fn contigs(reader: &bam::Reader, input: &Input) -> Result<Vec<Contig>> {
    let header = reader.header();
    let contig = |id| {
        let name = String::from_utf8_lossy(header.tid2name(id)).into_owned();
        match header.target_len(id).map(Position::try_from) {
            Some(Ok(length)) => Ok(Contig { name, length }),
            _ => Err(Error::input(
                input.name(),
                format!("{name} is over the limit of {} bases", Position::MAX),
            )),
        }
    };
    (0..header.target_count()).map(contig).collect()
}
