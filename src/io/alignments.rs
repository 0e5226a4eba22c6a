//! BAM, CRAM and SAM, through htslib.

use std::sync::Once;

use rust_htslib::bam::{self, Read};
use rust_htslib::htslib;

use super::input::Input;
use crate::error::{AtPath, Error, Result};
use crate::genome::{Contig, Position};

const SIGNATURES: [&[u8]; 7] = [b"BAM\x01", b"CRAM", b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t"];
/// The last bytes of the container that ends a CRAM 3 file (CRAM specification, section 9).
const CRAM_END: &[u8] = b"\x01\x00\xee\x63\x01\x4b";

/// Whether an input is BAM, CRAM, or SAM with a header.
pub fn recognises(input: &Input) -> Result<bool> {
    Ok(SIGNATURES.contains(&input.peek(4)?.as_slice()))
}

/// The contigs of the header, in its order.
pub fn header_contigs(input: &Input) -> Result<Vec<Contig>> {
    contigs(&open(input)?, input)
}

pub(super) fn open(input: &Input) -> Result<bam::Reader> {
    silence_htslib();
    let head = input.peek(5)?;
    if head.starts_with(b"CRAM") && head[4..] >= [3][..] && !input.ends_with(CRAM_END)? {
        return Err(Error::input(input.name(), "the file is cut short: its CRAM end marker is missing"));
    }
    // An absolute path cannot be mistaken for one of htslib's URLs.
    let path = std::path::absolute(input.path()).at(input.name())?;
    bam::Reader::from_path(path).map_err(|_| Error::input(input.name(), "the header is cut short or damaged"))
}

#[allow(unsafe_code)]
fn silence_htslib() {
    static SILENCED: Once = Once::new();
    // SAFETY: this stores one integer, once, before this crate's first other call into htslib.
    SILENCED.call_once(|| unsafe { htslib::hts_set_log_level(htslib::htsLogLevel_HTS_LOG_OFF) });
}

pub(super) fn contigs(reader: &bam::Reader, input: &Input) -> Result<Vec<Contig>> {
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
