//! Reading bigWig.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::panic::{self, AssertUnwindSafe};

use bigtools::BigWigRead;

use super::Format;
use super::bins::Bins;
use crate::error::{Error, Result};
use crate::genome::Contig;
use crate::io::input::Input;

const MAGIC: u32 = 0x888F_FC26;

type Reader = BigWigRead<BufReader<File>>;

thread_local! {
    static READING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread would now come back as an error, so that it need not be printed.
#[cfg(feature = "cli")]
pub fn catches_panics() -> bool {
    READING.get()
}

pub fn recognises(input: &Input) -> Result<bool> {
    let head = input.peek(4)?;
    Ok(head == MAGIC.to_le_bytes() || head == MAGIC.to_be_bytes())
}

pub fn contigs(input: &Input) -> Result<Vec<Contig>> {
    with_reader(input, |reader| Ok(listed(reader)))
}

pub(super) fn read(input: &Input, bins: &mut Bins<'_>) -> Result<Format> {
    with_reader(input, |reader| {
        for Contig { name, length } in listed(reader) {
            let contig =
                bins.contig(&name, Some(length)).map_err(|problem| Error::input(input.name(), problem))?;
            for interval in reader.get_interval(&name, 0, length).map_err(|cause| damaged(input, cause))? {
                let interval = interval.map_err(|cause| damaged(input, cause))?;
                bins.add(contig, (interval.start, interval.end), Some(interval.value.into()))
                    .map_err(|problem| Error::input(input.name(), format!("on {name}, {problem}")))?;
            }
        }
        Ok(Format::BigWig)
    })
}

fn listed(reader: &Reader) -> Vec<Contig> {
    reader.chroms().iter().map(|chrom| Contig::new(&chrom.name, chrom.length)).collect()
}

/// bigtools panics on a block that does not decompress, which must come back as an error.
fn with_reader<T>(input: &Input, work: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
    let file = BufReader::new(input.raw()?);
    let read = || work(&mut BigWigRead::open(file).map_err(|cause| damaged(input, cause))?);
    READING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    READING.set(false);
    outcome.unwrap_or_else(|_| Err(damaged(input, "a block is unreadable")))
}

fn damaged(input: &Input, cause: impl Display) -> Error {
    Error::input(input.name(), format!("the bigWig is cut short, gzipped or damaged ({cause})"))
}
