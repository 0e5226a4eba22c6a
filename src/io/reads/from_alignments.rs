//! Reads from BAM, CRAM and SAM.

use std::io;

use rust_htslib::bam::ext::BamRecordExtensions;
use rust_htslib::bam::{Read as _, Reader, Record};
use rust_htslib::htslib as hts;

use super::alignment::Alignment;
use super::collect::Collector;
use super::placement::Target;
use super::{ReadOptions, bam};
use crate::error::{AtPath, Error, Result};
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
const DAMAGED: &str = "the file is cut short or damaged from about here, or the record is not valid";

pub fn read(input: &Input, collector: &mut Collector<'_, '_>) -> Result<()> {
    let mut reader = alignments::open(input)?;
    let contigs = alignments::contigs(&reader, input)?;
    let targets = contigs.iter().map(|contig| collector.target(&contig.name, Some(contig.length)));
    let targets: Vec<_> =
        targets.collect::<Result<_, _>>().map_err(|problem| Error::input(input.name(), problem))?;
    let (options, format) = (collector.options, input.peek(4)?);
    let failure =
        if format == b"CRAM" { prepare_cram(&mut reader, input, options)? } else { DAMAGED.to_owned() };

    let mut records = Records { skipped: vec![false; contigs.len()], seen: 0, targets, collector };
    let outcome = if format == b"BAM\x01" && bam::is_usual_block(&input.head(32)?) {
        bam::for_each_alignment(
            input,
            #[inline(always)]
            |alignment| records.add(alignment),
        )
    } else {
        through_htslib(reader, |alignment| records.add(alignment))
    };
    let Records { skipped, seen, .. } = records;
    match outcome {
        Err(source) if source.raw_os_error().is_some() => return Err(input.read_error(source)),
        Err(_) => {
            return Err(Error::Input {
                file: format!("{}, record {}", input.name().display(), seen + 1),
                problem: failure,
            });
        }
        Ok(()) => {}
    }
    let skipped = contigs.into_iter().zip(skipped).filter(|(_, skipped)| *skipped);
    collector.found.skipped_contigs.extend(skipped.map(|(contig, _)| contig.name));
    Ok(())
}

/// The records of one file on their way to the collector.
struct Records<'a, 'c, 'g> {
    collector: &'a mut Collector<'c, 'g>,
    /// For each contig of the header, where its reads go, and whether any had nowhere to go.
    targets: Vec<Option<Target>>,
    skipped: Vec<bool>,
    seen: u64,
}

impl Records<'_, '_, '_> {
    #[inline(always)]
    fn add(&mut self, alignment: Alignment) {
        let collector = &mut *self.collector;
        self.seen += 1;
        collector.count_record();
        let ignore_flags = collector.options.filters.ignore_flags;
        if let Some((contig, read)) =
            alignment.read(self.targets.len(), ignore_flags, &mut collector.found.totals)
        {
            if self.targets[contig].is_none() {
                self.skipped[contig] = true;
            }
            collector.add(self.targets[contig], read);
        }
    }
}

fn through_htslib(mut reader: Reader, mut visit: impl FnMut(Alignment)) -> io::Result<()> {
    let mut record = Record::new();
    record.set_pos(UNREAD);
    while let Some(outcome) = reader.read(&mut record) {
        if outcome.is_err() || record.pos() == UNREAD {
            return Err(io::ErrorKind::InvalidData.into());
        }
        visit(Alignment {
            contig: record.tid(),
            start: record.pos(),
            end: record.reference_end(),
            mapq: record.mapq(),
            flags: record.flags().into(),
            mate_contig: record.mtid(),
            mate_start: record.mpos(),
            template_length: record.insert_size(),
        });
        record.set_pos(UNREAD);
    }
    Ok(())
}

/// Sets a CRAM reader up, and returns what to say if a record then fails.
fn prepare_cram(reader: &mut Reader, input: &Input, options: &ReadOptions) -> Result<String> {
    let required = reader.set_cram_options(hts::hts_fmt_option_CRAM_OPT_REQUIRED_FIELDS, CRAM_FIELDS);
    let threads = if options.threads == 0 { rayon::current_num_threads() } else { options.threads };
    required
        .and_then(|()| if threads > 1 { reader.set_threads(threads) } else { Ok(()) })
        .map_err(|cause| Error::input(input.name(), cause))?;
    let Some(fasta) = &options.reference else {
        return Ok(
            "this CRAM file needs its reference, or is cut short or damaged; give the reference with --fasta"
                .to_owned(),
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
