//! `ctrlpack build`

use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Console;
use super::options::{self, PackOut, ReadFilters};
use crate::error::{Error, Result};
use crate::io::manifest::{self, Entry};
use crate::io::reads::ReadOptions;
use crate::io::tracks::{Format, Kind, Loaded, Source};
use crate::io::{binning, genome};
use crate::pack::{ColumnInfo, Provenance, Writer};
use crate::progress::Progress;

/// Bin read files and tracks into a new pack
#[derive(Debug, Args)]
pub struct Arguments {
    /// Controls: BAM, CRAM, SAM, BED, tagAlign or BEDPE, in any order, gzipped or not; - is standard input
    #[arg(value_name = "READS")]
    reads: Vec<PathBuf>,

    /// A table of further files: columns path, and optionally id, role and any metadata
    #[arg(long, value_name = "TSV")]
    manifest: Option<PathBuf>,

    /// Add the track gc: the share of G and C in each bin of this genome
    #[arg(long, value_name = "FASTA")]
    gc: Option<PathBuf>,

    /// Add a track: each bin's mean of a bigWig or bedGraph, or its share that a BED covers; may be repeated
    #[arg(long, value_name = "ID=FILE", value_parser = options::key_value)]
    track: Vec<(String, String)>,

    /// Add ready-made counts of bins as an unstranded sample; may be repeated
    #[arg(long, value_name = "ID=BEDGRAPH", value_parser = options::key_value)]
    counts: Vec<(String, String)>,

    /// Contig lengths: a sizes file, FAI, FASTA, BAM or bigWig; or a pack, to take its very bins [default: the
    /// first input that has them]
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,

    /// The width of a bin, in bases [default: 100, or that of the pack given as --genome]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    bin_size: Option<u32>,

    #[command(flatten)]
    out: PackOut,

    #[command(flatten)]
    filters: ReadFilters,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let (entries, sources) = self.inputs()?;
        let paths: Vec<&Path> = files(&entries, &sources).map(PathBuf::as_path).collect();
        let others = [&self.manifest, &self.genome].into_iter().flatten().map(PathBuf::as_path);
        self.out.check(&paths.iter().copied().chain(others).collect::<Vec<_>>())?;

        let lengths = match &self.genome {
            Some(path) => path,
            None => genome::first_with_lengths(&paths)?.ok_or_else(|| {
                Error::request("BED files, bedGraph files and pipes give no contig lengths; add --genome with a sizes, FAI, FASTA or BAM file, or a pack")
            })?,
        };
        let grid = genome::read_grid(lengths, self.bin_size)?;
        // Tracks are read first, since they take seconds where reads can take hours.
        let mut tracks = Vec::new();
        for source in &sources {
            console.begin(&format!("Reading {}", source.id), 0);
            let loaded = source.load(&grid)?;
            console.note(describe(&loaded));
            tracks.push(loaded.column);
        }
        let options = ReadOptions { checksums: true, ..self.filters.options() };
        let mut columns = binning::bin_for_pack(&entries, &grid, &options, &self.out.output, console)?;
        for column in &columns {
            column.info().reads.into_iter().for_each(|totals| console.note_reads(column.id(), totals));
        }
        columns.extend(tracks);
        Writer::join(&self.out.output, &columns, self.out.layout(Provenance::default()), console)?;
        console.finish_pack(&self.out.output);
        Ok(())
    }

    /// The read files and the others, checked before any time is spent on them.
    fn inputs(&self) -> Result<(Vec<Entry>, Vec<Source>)> {
        let mut entries: Vec<Entry> = self.reads.iter().map(Entry::new).collect();
        entries.extend(self.manifest.as_deref().map(manifest::read).transpose()?.unwrap_or_default());
        manifest::name_unnamed(&mut entries);
        let gc = self.gc.iter().map(|path| Source { id: "gc".into(), path: path.clone(), kind: Kind::Gc });
        let mut sources: Vec<Source> = gc.collect();
        for (named, kind) in [(&self.track, Kind::Track), (&self.counts, Kind::Counts)] {
            sources.extend(named.iter().map(|(id, path)| Source { id: id.clone(), path: path.into(), kind }));
        }
        if entries.is_empty() && sources.is_empty() {
            return Err(Error::request(
                "there is nothing to build from; give read files, --manifest, --gc, --track or --counts",
            ));
        }
        let others = sources.iter().map(|source| ColumnInfo::sample(&source.id));
        let infos: Vec<_> = entries.iter().map(|entry| entry.info.clone()).chain(others).collect();
        ColumnInfo::check_all(&infos).map_err(Error::Request)?;
        options::require_files(files(&entries, &sources))?;
        Ok((entries, sources))
    }
}

fn files<'a>(entries: &'a [Entry], sources: &'a [Source]) -> impl Iterator<Item = &'a PathBuf> {
    entries.iter().map(|entry| &entry.path).chain(sources.iter().map(|source| &source.path))
}

fn describe(Loaded { column, format, kept, skipped, vanished }: &Loaded) -> String {
    let records = match format {
        Format::Fasta => "sequences",
        Format::BigWig => "bigWig intervals",
        Format::BedGraph => "bedGraph intervals",
        Format::Bed => "BED intervals, as the share of each bin that they cover",
    };
    let mut note = format!("{}: read {kept} {records}", column.id());
    if *skipped > 0 {
        note += &format!("; {skipped} skipped as outside the contigs of the genome");
    }
    if *vanished > 0 {
        note += &format!("; {vanished} bins are stored as 0, being some nine orders below the largest");
    } else if column.info().total() == 0 {
        note += "; every bin is 0";
    }
    note
}
