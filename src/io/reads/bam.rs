//! The positions in a BAM file, read in place from blocks that are inflated in parallel.
//!
//! htslib copies each record twice on one thread, which costs a third as much again as inflating it. Only 24
//! fixed bytes and the CIGAR are needed here (SAM specification, sections 4.1 and 4.2).

use std::fs::File;
use std::io::{self, Read};

use byteorder::{ByteOrder, LE, ReadBytesExt};
use libdeflater::Decompressor;
use rayon::prelude::*;

use super::alignment::Alignment;
use crate::io::input::Input;

/// The compressed bytes that are inflated while the records before them are visited.
const BATCH_BYTES: u64 = 2 << 20;
const BLOCK_HEADER_BYTES: usize = 18;
const MAX_BLOCK_BYTES: usize = 1 << 16;
/// A record's fixed fields, after its size.
const FIXED_BYTES: usize = 32;
/// Bit `op` is set for each CIGAR operation that moves along the reference: M, D, N, = and X.
const ON_REFERENCE: u32 = 0b1_1000_1101;

/// Whether some bytes start as nearly every writer starts a BGZF block. Other files are left to htslib.
pub fn is_usual_block(bytes: &[u8]) -> bool {
    bytes.len() >= BLOCK_HEADER_BYTES
        && bytes.starts_with(b"\x1f\x8b\x08\x04")
        && bytes[10..16] == *b"\x06\0BC\x02\0"
}

/// Calls `visit` on each record in order. A damaged file gives [`io::ErrorKind::InvalidData`].
pub fn for_each_alignment(input: &Input, mut visit: impl FnMut(Alignment) + Send) -> io::Result<()> {
    let mut header_left = header_bytes(input.decompressed().map_err(io::Error::other)?)?;
    let mut blocks = Blocks { file: input.raw().map_err(io::Error::other)?, compressed: Vec::new() };
    let (mut ready, mut next, mut partial) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let skipped = header_left.min(ready.len());
        header_left -= skipped;
        let (visited, more) = rayon::join(
            || visit_records(&ready[skipped..], &mut partial, &mut visit),
            || blocks.inflate_batch(&mut next),
        );
        visited?;
        if !more? {
            return if partial.is_empty() { Ok(()) } else { Err(damaged()) };
        }
        std::mem::swap(&mut ready, &mut next);
    }
}

fn damaged() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

fn header_bytes(mut bam: impl Read) -> io::Result<usize> {
    let skip_string = |bam: &mut dyn Read, and_then: u64| {
        let length = u64::from(bam.read_u32::<LE>()?) + and_then;
        io::copy(&mut bam.take(length), &mut io::sink()).map(|skipped| 4 + skipped as usize)
    };
    let _magic = bam.read_u32::<LE>()?;
    let text = skip_string(&mut bam, 0)?;
    (0..bam.read_u32::<LE>()?).try_fold(8 + text, |bytes, _| Ok(bytes + skip_string(&mut bam, 4)?))
}

struct Blocks {
    file: File,
    /// Bytes that are read but not yet inflated.
    compressed: Vec<u8>,
}

impl Blocks {
    /// Replaces `out` with the next blocks' contents, and says whether there were any blocks.
    fn inflate_batch(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let mut ended = false;
        if self.compressed.len() < MAX_BLOCK_BYTES {
            ended = (&mut self.file).take(BATCH_BYTES).read_to_end(&mut self.compressed)? == 0;
        }
        let (mut rest, mut blocks, mut total) = (&self.compressed[..], Vec::new(), 0);
        // Runs of one base compress a thousandfold, so the output needs a bound of its own.
        while rest.len() >= BLOCK_HEADER_BYTES && total < 4 * BATCH_BYTES as usize {
            let length = usize::from(LE::read_u16(&rest[16..])) + 1;
            if !is_usual_block(rest) || length < BLOCK_HEADER_BYTES + 8 {
                return Err(damaged());
            }
            let Some(block) = rest.split_off(..length) else { break };
            let size = (LE::read_u32(&block[length - 4..]) as usize).min(MAX_BLOCK_BYTES);
            blocks.push((block, size));
            total += size;
        }
        if blocks.is_empty() && ended {
            return if rest.is_empty() { Ok(false) } else { Err(damaged()) };
        }
        if out.is_empty() {
            // Unlike resizing, this leaves the first touch of each page to the threads that inflate.
            *out = vec![0; total];
        }
        out.resize(total, 0);
        let mut room = &mut out[..];
        let jobs: Vec<_> = blocks
            .into_iter()
            .filter_map(|(block, size)| Some((block, room.split_off_mut(..size)?)))
            .collect();
        // libdeflate checks each block's CRC and size.
        let inflate = |inflater: &mut Decompressor, (block, out)| {
            inflater.gzip_decompress(block, out).map(drop).map_err(|_| damaged())
        };
        jobs.into_par_iter().with_max_len(2).try_for_each_init(Decompressor::new, inflate)?;
        self.compressed.drain(..self.compressed.len() - rest.len());
        Ok(true)
    }
}

/// Visits the records that end in `bytes`. `partial` carries one that does not over to the next call.
fn visit_records(
    mut bytes: &[u8],
    partial: &mut Vec<u8>,
    visit: &mut impl FnMut(Alignment),
) -> io::Result<()> {
    let whole_length =
        |start: &[u8]| start.first_chunk().map_or(4, |&size| 4 + u32::from_le_bytes(size) as usize);
    while !partial.is_empty() && !bytes.is_empty() {
        let (taken, rest) = bytes.split_at((whole_length(partial) - partial.len()).min(bytes.len()));
        partial.extend(taken);
        bytes = rest;
        if partial.len() == whole_length(partial) {
            visit(parse(&partial[4..]).ok_or_else(damaged)?);
            partial.clear();
        }
    }
    while let Some(record) = bytes.split_off(..whole_length(bytes)) {
        visit(parse(&record[4..]).ok_or_else(damaged)?);
    }
    partial.extend(bytes);
    Ok(())
}

#[inline(always)]
fn parse(record: &[u8]) -> Option<Alignment> {
    let (fixed, rest) = record.split_first_chunk::<FIXED_BYTES>()?;
    let cigar = rest.get(usize::from(fixed[8])..)?.get(..4 * usize::from(LE::read_u16(&fixed[12..])))?;
    let operations = cigar.as_chunks().0.iter().map(|&operation| u32::from_le_bytes(operation));
    let span: i64 = operations
        .map(|operation| i64::from((operation >> 4) * (ON_REFERENCE >> (operation & 15) & 1)))
        .sum();
    let start = i64::from(LE::read_i32(&fixed[4..]));
    Some(Alignment {
        contig: LE::read_i32(fixed),
        start,
        end: start + span.max(1),
        mapq: fixed[9],
        flags: LE::read_u16(&fixed[14..]).into(),
        mate_contig: LE::read_i32(&fixed[20..]),
        mate_start: LE::read_i32(&fixed[24..]).into(),
        template_length: LE::read_i32(&fixed[28..]).into(),
    })
}
