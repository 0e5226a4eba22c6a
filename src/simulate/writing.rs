//! A simulated library as a sorted BAM or BED file.

use std::io::{BufWriter, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use rand::{Rng as _, RngExt};
use rust_htslib::bam::header::HeaderRecord;
use rust_htslib::bam::record::{Cigar, CigarString};
use rust_htslib::bam::{self, Header, Record};

use super::library::Library;
use super::reads::{self, Fragment};
use super::{Rng, Study, stream};
use crate::error::{AtPath, Error, Result};
use crate::genome::{Position, Strand};
use crate::io::input::Input;
use crate::pack::{tile_bins, tile_count};
use crate::progress::Progress;
use crate::staging::Staging;

/// No fragment starts this far before the tile that it is drawn for.
const OVERHANG: Position = 2000;

/// The file format of simulated reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadFormat {
    /// BAM with names, random bases and qualities, so that it costs as much to read as a real one.
    Bam,
    /// Six-column BED or, for pairs, a three-column line for each fragment.
    Bed,
}

/// One end of a fragment. Ends sort by position.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct End {
    contig: usize,
    start: Position,
    strand: Strand,
    fragment: Fragment,
}

pub fn write(
    study: &Study,
    library: &Library,
    staging: &mut Staging,
    path: &Path,
    format: ReadFormat,
    progress: &dyn Progress,
) -> Result<()> {
    let (design, contigs, file) = (&study.design, study.grid.contigs(), staging.create(path)?);
    if format == ReadFormat::Bed {
        let mut out = BufWriter::new(file);
        for_each_end(study, library, progress, |End { contig, start, strand, fragment }| {
            let name = &contigs[contig].name;
            match (design.paired, strand) {
                (true, Strand::Forward) => writeln!(out, "{name}\t{start}\t{}", fragment.end),
                (true, Strand::Reverse) => Ok(()),
                _ => writeln!(
                    out,
                    "{name}\t{start}\t{}\t.\t60\t{}",
                    start + design.read_length,
                    ["+", "-"][strand as usize]
                ),
            }
            .at(path)
        })?;
        return out.flush().at(path);
    }

    let mut header = Header::new();
    header.push_record(HeaderRecord::new(b"HD").push_tag(b"VN", "1.6").push_tag(b"SO", "coordinate"));
    for contig in contigs.iter() {
        header.push_record(
            HeaderRecord::new(b"SQ").push_tag(b"SN", &contig.name).push_tag(b"LN", contig.length),
        );
    }
    // htslib opens files by name only.
    let staged = format!("/dev/fd/{}", file.as_raw_fd());
    let failed = |cause| Error::input(path, format!("cannot write it ({cause}); is the disk full?"));
    let mut writer = bam::Writer::from_path(&staged, &header, bam::Format::Bam).map_err(failed)?;
    writer.set_threads(rayon::current_num_threads()).map_err(failed)?;
    let (mut record, mut rng) = (Record::new(), stream(design.seed, "bases", library.bound.into()));
    for_each_end(study, library, progress, |end| {
        fill_record(&mut record, end, design.read_length, design.paired, &mut rng);
        writer.write(&record).map_err(failed)
    })?;
    // Closing reports no error, but opening checks for the end marker.
    drop(writer);
    Input::open(staging.last_temporary().unwrap_or(path))
        .map(drop)
        .map_err(|_| failed(rust_htslib::errors::Error::WriteRecord))
}

fn for_each_end(
    study: &Study,
    library: &Library,
    progress: &dyn Progress,
    mut visit: impl FnMut(End) -> Result<()>,
) -> Result<()> {
    let (design, grid, mut pending) = (&study.design, &study.grid, Vec::new());
    progress.begin("Simulating reads", tile_count(grid) as u64);
    for tile in 0..tile_count(grid) {
        progress.advance(1);
        for fragment in reads::fragments(study, library, tile) {
            let starts = [fragment.start, fragment.end - design.read_length];
            let strands =
                Strand::BOTH.into_iter().filter(|&strand| design.paired || strand == fragment.strand);
            pending.extend(strands.map(|strand| End {
                contig: fragment.contig,
                start: starts[strand as usize],
                strand,
                fragment,
            }));
        }
        pending.sort_unstable();
        let last = tile_bins(grid, tile).end - 1;
        let last = grid.span(last..last + 1);
        let settled = pending.partition_point(|end| {
            (end.contig, end.start.saturating_add(OVERHANG)) < (last.contig, last.end)
        });
        pending.drain(..settled).try_for_each(&mut visit)?;
    }
    pending.into_iter().try_for_each(visit)
}

fn fill_record(record: &mut Record, end: End, read_length: Position, paired: bool, rng: &mut Rng) {
    let Fragment { contig, start, end: stop, strand: first } = end.fragment;
    let spot = xxhash_rust::xxh3::xxh3_64(bytemuck::bytes_of(&[contig as u32, start, stop, first as u32]));
    let name = format!(
        "SIM:1:{}:{}:{}:{}",
        spot % 8 + 1,
        1101 + (spot >> 8) % 96,
        (spot >> 16) % 20_000,
        (spot >> 36) % 100_000
    );
    let (mut bases, mut qualities) = (vec![0; read_length as usize], vec![0; read_length as usize]);
    rng.fill_bytes(&mut bases);
    let best = rng.random_range(38..42);
    for (base, quality) in bases.iter_mut().zip(&mut qualities) {
        *quality = best - (u16::from(*base >> 2).pow(2) / 1500) as u8;
        *base = b"ACGT"[usize::from(*base & 3)];
    }
    record.set(name.as_bytes(), Some(&CigarString(vec![Cigar::Match(read_length)])), &bases, &qualities);
    let (forward, length) = (end.strand == Strand::Forward, i64::from(stop - start));
    let own = if forward { 0 } else { 0x10 };
    let of_pair = 0x3 | if forward { 0x20 } else { 0 } | if end.strand == first { 0x40 } else { 0x80 };
    record.set_flags(own | if paired { of_pair } else { 0 });
    record.set_tid(contig as i32);
    record.set_pos(end.start.into());
    record.set_mapq(60);
    record.set_mtid(if paired { contig as i32 } else { -1 });
    record.set_mpos(if paired { i64::from(if forward { stop - read_length } else { start }) } else { -1 });
    record.set_insert_size(i64::from(paired) * if forward { length } else { -length });
}
