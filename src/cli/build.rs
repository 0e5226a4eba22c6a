//! `ctrlpack build`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::console::Console;
use super::options::{self, PackOut, ReadFilters};
use crate::error::{Error, Result};
use crate::genome::Grid;
use crate::io::manifest::{self, Entry};
use crate::io::reads::ReadOptions;
use crate::io::{binning, genome};
use crate::pack::{ColumnInfo, Provenance, Writer};

/// Bin read files into a new pack
#[derive(Debug, Args)]
pub struct Arguments {
    /// Controls: BAM, CRAM, SAM, BED, tagAlign or BEDPE, in any order, gzipped or not; - is standard input
    #[arg(value_name = "READS")]
    reads: Vec<PathBuf>,

    /// A table of further files: columns path, and optionally id, role and any metadata
    #[arg(long, value_name = "TSV")]
    manifest: Option<PathBuf>,

    /// Contig lengths: a sizes file, FAI, FASTA or BAM [default: the first header among the reads]
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,

    /// The width of a bin, in bases
    #[arg(long, default_value_t = 100, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    bin_size: u32,

    #[command(flatten)]
    out: PackOut,

    #[command(flatten)]
    filters: ReadFilters,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let entries = self.entries()?;
        let paths: Vec<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
        let others = [&self.manifest, &self.genome].into_iter().flatten().map(PathBuf::as_path);
        options::refuse_to_replace(
            &self.out.output,
            &paths.iter().copied().chain(others).collect::<Vec<_>>(),
        )?;

        let contigs = match &self.genome {
            Some(path) => genome::read_contigs(path)?,
            None => genome::from_any_header(&paths)?.ok_or_else(|| {
                Error::request("BED files and pipes give no contig lengths; add --genome with a sizes, FAI, FASTA or BAM file")
            })?,
        };
        let grid = Arc::new(Grid::new(contigs, self.bin_size)?);
        let options = ReadOptions { checksums: true, ..self.filters.options() };
        let columns = binning::bin_for_pack(&entries, &grid, &options, &self.out.output, console)?;
        for column in &columns {
            column.info().reads.into_iter().for_each(|totals| console.note_reads(column.id(), totals));
        }
        Writer::join(&self.out.output, &columns, self.out.layout(Provenance::default()), console)?;
        console.note(format!(
            "Wrote {}: {} columns of {} bins",
            self.out.output.display(),
            columns.len(),
            grid.bins()
        ));
        console.finish();
        Ok(())
    }

    /// The files to bin, checked before any time is spent on them.
    fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = self.reads.iter().map(Entry::new).collect();
        entries.extend(self.manifest.as_deref().map(manifest::read).transpose()?.unwrap_or_default());
        if entries.is_empty() {
            return Err(Error::request("there is nothing to build from; give read files or --manifest"));
        }
        manifest::name_unnamed(&mut entries);
        ColumnInfo::check_all(&entries.iter().map(|entry| entry.info.clone()).collect::<Vec<_>>())
            .map_err(Error::Request)?;
        options::require_files(entries.iter().map(|entry| &entry.path))?;
        Ok(entries)
    }
}
