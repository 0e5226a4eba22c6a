//! Reads from BAM, CRAM and SAM.

use rust_htslib::bam::ext::BamRecordExtensions;
use rust_htslib::bam::{Read as _, Reader, Record};
use rust_htslib::htslib as hts;

use super::ReadOptions;
use super::collect::{Collector, Read};
use crate::error::{AtPath, Error, Result};
use crate::genome::{Position, Strand};
use crate::io::alignments;
use crate::io::input::Input;

/// Without the bases, a CRAM file decodes several times as fast, and needs its reference only for slices that
/// span contigs.
const CRAM_FIELDS: hts::sam_fields = hts::sam_fields_SAM_FLAG
    | hts::sam_fields_SAM_RNAME
    | hts::sam_fields_SAM_POS
    | hts::sam_fields_SAM_MAPQ
    | hts::sam_fields_SAM_CIGAR
    | hts::sam_fields_SAM_RNEXT
    | hts::sam_fields_SAM_PNEXT
    | hts::sam_fields_SAM_TLEN;

/// rust-htslib passes one of htslib's errors as success and leaves the record as it was. This position shows it.
const UNREAD: i64 = i64::MIN;
const DAMAGED: &str = "the file is cut short or damaged here, or the record is not valid";

pub fn read(input: &Input, collector: &mut Collector<'_, '_>) -> Result<()> {
    let refuse = |problem: &dyn std::fmt::Display| Error::input(input.name(), problem);
    let mut reader = alignments::open(input)?;
    let contigs = alignments::contigs(&reader, input)?;
    let targets = contigs.iter().map(|contig| collector.target(&contig.name, Some(contig.length)));
    let targets: Vec<_> = targets.collect::<Result<_, _>>().map_err(|problem| refuse(&problem))?;
    let failure = if input.peek(4)? == b"CRAM" {
        prepare_cram(&mut reader, input, collector.options)?
    } else {
        DAMAGED.to_owned()
    };
    let threads =
        if collector.options.threads == 0 { rayon::current_num_threads() } else { collector.options.threads };
    // Threads would parse SAM in batches, and so could not name the record at fault.
    if threads > 1 && !input.peek(1)?.starts_with(b"@") {
        reader.set_threads(threads).map_err(|cause| refuse(&cause))?;
    }

    let by_flags = !collector.options.filters.ignore_flags;
    let mut skipped = vec![false; contigs.len()];
    let (mut record, mut number) = (Record::new(), 0u64);
    record.set_pos(UNREAD);
    while let Some(outcome) = reader.read(&mut record) {
        number += 1;
        if outcome.is_err() || record.pos() == UNREAD {
            return Err(Error::Input {
                file: format!("{}, record {number}", input.name().display()),
                problem: failure,
            });
        }
        collector.count_record();
        let totals = &mut collector.found.totals;
        let place = usize::try_from(record.tid())
            .ok()
            .filter(|&id| id < targets.len())
            .zip(Position::try_from(record.pos()).ok());
        match place.filter(|_| !(by_flags && record.is_unmapped())) {
            None => totals.unmapped += 1,
            Some(_) if by_flags && (record.is_secondary() || record.is_supplementary()) => {
                totals.secondary += 1
            }
            Some(_) if by_flags && record.is_quality_check_failed() => totals.qc_failed += 1,
            Some(_) if by_flags && has_mapped_mate(&record) && !record.is_first_in_template() => {
                totals.second_mates += 1
            }
            Some((id, start)) => {
                skipped[id] |= targets[id].is_none();
                let end = Position::try_from(record.reference_end()).unwrap_or(Position::MAX);
                let strand = Strand::BOTH[usize::from(record.is_reverse())];
                let fragment = if by_flags { fragment_length(&record, end.into()) } else { 0 };
                let flagged_duplicate = by_flags && record.is_duplicate();
                collector.add(
                    targets[id],
                    Read { start, end, strand, fragment, mapq: record.mapq(), flagged_duplicate },
                );
            }
        }
        record.set_pos(UNREAD);
    }
    collector.found.skipped_contigs.extend(
        contigs.into_iter().zip(skipped).filter(|(_, skipped)| *skipped).map(|(contig, _)| contig.name),
    );
    Ok(())
}

/// Sets a CRAM reader up, and returns what to say if a record then fails.
fn prepare_cram(reader: &mut Reader, input: &Input, options: &ReadOptions) -> Result<String> {
    let required = reader.set_cram_options(hts::hts_fmt_option_CRAM_OPT_REQUIRED_FIELDS, CRAM_FIELDS);
    required.map_err(|cause| Error::input(input.name(), cause))?;
    let Some(fasta) = &options.reference else {
        return Ok(
            "this CRAM file needs its reference, or is damaged; give the reference with --fasta".to_owned()
        );
    };
    let absolute = std::fs::metadata(fasta).and_then(|_| std::path::absolute(fasta)).at(fasta)?;
    Ok(match reader.set_reference(absolute) {
        Ok(()) => {
            format!("{} (--fasta) is not this file's reference, or the file is damaged", fasta.display())
        }
        Err(_) => {
            format!("{} (--fasta) is needed but has no index; run `samtools faidx` on it", fasta.display())
        }
    })
}

/// A record that is flagged as neither first nor last has no mate to stand for it.
#[inline]
fn has_mapped_mate(record: &Record) -> bool {
    record.is_paired()
        && !record.is_mate_unmapped()
        && (record.is_first_in_template() || record.is_last_in_template())
}

/// The template length, or what the mate's position implies where that is left at 0.
#[inline]
fn fragment_length(record: &Record, end: i64) -> u64 {
    if !has_mapped_mate(record) || record.mtid() != record.tid() {
        return 0;
    }
    // Both mates are taken to be equally long.
    let implied =
        if record.is_reverse() { end - record.mpos() } else { record.mpos() + end - 2 * record.pos() };
    match record.insert_size() {
        0 => implied.try_into().unwrap_or(0),
        stated => stated.unsigned_abs(),
    }
}
