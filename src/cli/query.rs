//! `ctrlpack query`

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use flate2::Compression;
use flate2::write::GzEncoder;

use super::console::{Console, STDOUT};
use super::options::{self, Select};
use crate::error::{AtPath, Error, Result};
use crate::genome::{Grid, Region};
use crate::io::export::{Export, Rows};
use crate::io::track_writer;
use crate::pack::{Pack, Strands};
use crate::staging::Staging;

/// Print the counts of regions and columns
#[derive(Debug, Args)]
pub struct Arguments {
    /// The pack to read: a path or an http(s) URL
    pack: PathBuf,

    /// A contig, or chr1:1,001-2,000 (1-based, closed) [default: the whole genome]
    #[arg(value_name = "REGION")]
    region: Vec<String>,

    /// A BED file of further regions
    #[arg(long, value_name = "BED")]
    regions: Option<PathBuf>,

    /// The strands to add up
    #[arg(long, default_value = "both", value_name = "both|+|-", value_parser = str::parse::<Strands>)]
    strand: Strands,

    /// One row for each region, over all bins that it overlaps: counts summed, tracks averaged
    #[arg(long)]
    sum: bool,

    /// Coarser rows: a multiple of the pack's bin size
    #[arg(long, value_name = "N", conflicts_with = "sum", allow_negative_numbers = true)]
    bin_size: Option<u32>,

    /// bedgraph and bigwig add the columns up [default: by the output's extension, or tsv]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// The file to write, gzipped if it ends in .gz [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    select: Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Tsv,
    #[value(alias = "bdg", alias = "bg")]
    Bedgraph,
    #[value(alias = "bw")]
    Bigwig,
    Npy,
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let pack = Pack::open_path_or_url(&self.pack)?;
        let (grid, columns) = (pack.grid(), self.select.columns(&pack, console)?);
        let output = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        let gzipped = output.is_some_and(|path| has_extension(path, "gz"));
        let format =
            self.format(output.map(|path| path.file_stem().filter(|_| gzipped).map_or(path, Path::new)))?;
        if gzipped && format == Format::Bigwig {
            return Err(Error::request("a bigWig is compressed already; name the output without .gz"));
        }
        let rows = self.rows(grid)?;
        let mut regions = self.regions(grid, console)?;
        if format == Format::Bigwig {
            regions = Export::disjoint(grid, regions, rows)?;
        }
        if matches!(format, Format::Bedgraph | Format::Bigwig) && columns.len() > 1 {
            console.note(format!("Adding up {} columns; pick one with --columns", columns.len()));
        }
        let export = Export { columns: &columns, strands: self.strand, regions: &regions, rows };
        let write = |mut out: &mut dyn Write, name: &Path| match format {
            Format::Tsv => export.tsv(&mut out, name),
            Format::Npy => export.npy(&mut out, name),
            Format::Bedgraph => track_writer::bedgraph(&mut out, name, grid.contigs(), export.intervals()?),
            Format::Bigwig => Err(Error::request("a bigWig cannot go to standard output; add -o FILE")),
        };

        let Some(path) = output else {
            return write(&mut BufWriter::new(io::stdout().lock()), Path::new(STDOUT));
        };
        options::refuse_to_replace(path, &[&self.pack, self.regions.as_ref().unwrap_or(&self.pack)])?;
        let mut staging = Staging::default();
        let is_whole =
            regions.iter().map(|region| u64::from(region.width())).sum::<u64>() == grid.contigs().bases();
        match format {
            Format::Bigwig if is_whole => {
                track_writer::bigwig(&mut staging, path, grid.contigs(), export.intervals()?)?;
            }
            Format::Bigwig if regions.is_empty() => {
                return Err(Error::request("no region holds a base, and a bigWig cannot be empty"));
            }
            Format::Bigwig => {
                track_writer::partial_bigwig(&mut staging, path, grid.contigs(), export.intervals()?)?
            }
            _ if gzipped => {
                let mut encoder = GzEncoder::new(staging.create(path)?, Compression::default());
                write(&mut BufWriter::new(&mut encoder), path)?;
                encoder.finish().at(path)?;
            }
            _ => write(&mut BufWriter::new(staging.create(path)?), path)?,
        }
        staging.commit()
    }

    /// The format that was asked for, or else the one that the output's `name` implies.
    fn format(&self, name: Option<&Path>) -> Result<Format> {
        let by_extension = || Format::from_str(name?.extension()?.to_str()?, true).ok();
        match (self.format.or_else(by_extension), name) {
            (None, Some(name)) if has_extension(name, "csv") => {
                Err(Error::input(name, "the table is separated by tabs; name it .tsv, or add --format tsv"))
            }
            (format, _) => Ok(format.unwrap_or(Format::Tsv)),
        }
    }

    fn rows(&self, grid: &Grid) -> Result<Rows> {
        match self.bin_size.unwrap_or(grid.bin_size()) {
            _ if self.sum => Ok(Rows::Regions),
            size if size > 0 && size.is_multiple_of(grid.bin_size()) => {
                Ok(Rows::Bins((size / grid.bin_size()) as usize))
            }
            size => Err(Error::request(format!(
                "--bin-size {size} is no multiple of the pack's, {}",
                grid.bin_size()
            ))),
        }
    }

    fn regions(&self, grid: &Grid, console: &Console) -> Result<Vec<Region>> {
        let contigs = grid.contigs();
        let mut regions: Vec<Region> =
            self.region.iter().map(|text| Region::parse(text, contigs)).collect::<Result<_>>()?;
        if let Some(path) = &self.regions {
            regions.extend(options::regions(path, contigs, console)?);
        } else if regions.is_empty() {
            regions.extend((0..contigs.len()).map(|contig| Region::whole(contigs, contig)));
        }
        Ok(regions)
    }
}
