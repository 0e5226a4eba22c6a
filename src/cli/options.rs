//! Options and value parsers that several commands share.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Console;
use crate::error::{AtPath, Error, Result};
use crate::genome::{Contigs, Region};
use crate::io::reads::ReadOptions;
use crate::io::{bed, sample_sheet};
use crate::pack::{Column, Filters, KeepDup, Layout, Pack, Provenance, Selection};
use crate::staging::Staging;

/// Which reads count.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Reads")]
pub struct ReadFilters {
    /// How many reads may share a position: auto (one, unless the library is very deep), all, or a number
    #[arg(long, default_value = "auto", value_name = "auto|all|N", value_parser = str::parse::<KeepDup>, allow_negative_numbers = true)]
    keep_dup: KeepDup,

    /// The lowest mapping quality to count
    #[arg(long, default_value_t = 0, value_name = "N", allow_negative_numbers = true)]
    min_mapq: u8,

    /// The reference of CRAM files, for those that need it
    #[arg(long, value_name = "FASTA")]
    fasta: Option<PathBuf>,
}

impl ReadFilters {
    pub fn options(&self) -> ReadOptions {
        let filters = Filters { keep_dup: self.keep_dup, min_mapq: self.min_mapq, ..Filters::default() };
        ReadOptions { filters, reference: self.fasta.clone(), ..ReadOptions::default() }
    }
}

/// Which columns of a pack to use.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Columns")]
pub struct Select {
    /// Use only these ids, in this order
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    columns: Vec<String>,

    /// Use only columns with this metadata; repeat a key to allow several values
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = key_value)]
    keep: Vec<(String, String)>,

    /// Leave out columns with this metadata, or with id=ID
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    exclude: Vec<(String, String)>,
}

impl Select {
    pub fn is_given(&self) -> bool {
        !(self.columns.is_empty() && self.keep.is_empty() && self.exclude.is_empty())
    }

    pub fn selection(&self, pack: &Pack, console: &Console) -> Selection {
        let Self { columns, keep, exclude } = self.clone();
        let selection = Selection { columns, keep, exclude };
        for (key, value) in selection.idle_exclusions(pack) {
            console.note(format!("--exclude {key}={value} matches no column"));
        }
        selection
    }

    pub fn columns(&self, pack: &Pack, console: &Console) -> Result<Vec<Column>> {
        pack.select(&self.selection(pack, console))
    }
}

/// A pack to write.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "The new pack")]
pub struct PackOut {
    /// The pack to write
    #[arg(short, long, value_name = "PACK")]
    pub output: PathBuf,

    /// Compress it further, for download; every command still reads it
    #[arg(long)]
    compact: bool,

    /// Its name
    #[arg(long, value_name = "TEXT")]
    name: Option<String>,

    /// Its genome assembly, such as hg38
    #[arg(long, value_name = "TEXT")]
    assembly: Option<String>,

    /// What it holds
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,

    /// The terms of its use
    #[arg(long, alias = "license", value_name = "TEXT")]
    licence: Option<String>,
}

impl PackOut {
    /// Fails at once if the pack cannot be written, or would destroy one of the `inputs` or any other data.
    pub fn check(&self, inputs: &[&Path]) -> Result<()> {
        let path = self.output.as_path();
        refuse_to_replace(path, inputs)?;
        // `-o *.bam` would take the first of the files for the output.
        let named_as_pack = path.extension().is_some_and(|extension| extension == "cpk");
        let problem = match fs::metadata(path) {
            _ if path == Path::new("-") => "a pack cannot go to standard output; name a file",
            Ok(found) if found.is_dir() => "this is a directory; name the pack's file",
            Ok(found) if !found.is_file() => return Ok(()),
            Ok(found) if found.len() > 0 && !named_as_pack && Pack::open(path).is_err() => {
                "this file exists and is not a pack; choose another name for the output, or delete it"
            }
            _ => return Staging::default().create(path).map(drop),
        };
        Err(Error::input(path, problem))
    }

    /// The layout, with `inherited` for whatever was not given.
    pub fn layout(&self, inherited: Provenance) -> Layout {
        let provenance = Provenance {
            name: self.name.clone().unwrap_or(inherited.name),
            assembly: self.assembly.clone().unwrap_or(inherited.assembly),
            description: self.description.clone().unwrap_or(inherited.description),
            licence: self.licence.clone().unwrap_or(inherited.licence),
        };
        Layout { provenance, compact: self.compact }
    }
}

/// Where a command writes its files.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct Out {
    /// The start of every output file's name
    #[arg(short, long, default_value = "NA", value_parser = file_stem)]
    pub name: String,

    /// The directory to write to, made if it is missing
    #[arg(long, default_value = ".", value_name = "DIR")]
    pub outdir: PathBuf,
}

impl Out {
    /// Fails at once if the directory cannot be made or written to.
    pub fn check(&self) -> Result<()> {
        let existing = self.outdir.ancestors().find(|directory| directory.exists());
        tempfile::tempfile_in(existing.unwrap_or(Path::new("."))).map(drop).map_err(|cause| {
            Error::input(
                &self.outdir,
                format!("cannot write here ({}); choose another --outdir", cause.kind()),
            )
        })
    }

    /// Makes the directory, and gives the path of `NAME_suffix` in it, unless that is one of the `inputs`.
    pub fn path(&self, suffix: &str, inputs: &[&Path]) -> Result<PathBuf> {
        fs::create_dir_all(&self.outdir).at(&self.outdir)?;
        let path = self.outdir.join(format!("{}_{suffix}", self.name));
        refuse_to_replace(&path, inputs)?;
        Ok(path)
    }
}

/// Fails if writing `output` would destroy one of the `inputs`.
pub fn refuse_to_replace(output: &Path, inputs: &[&Path]) -> Result<()> {
    let Ok(target) = fs::canonicalize(output) else { return Ok(()) };
    if target.is_file()
        && inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == target))
    {
        return Err(Error::input(output, "this is also an input; choose another name for the output"));
    }
    Ok(())
}

/// Reads a BED file, and says how many of its regions lie off the contigs.
pub fn regions(path: &Path, contigs: &Contigs, console: &Console) -> Result<Vec<Region>> {
    let listed = bed::read_regions(path, contigs)?;
    console.note_skipped(path, listed.skipped);
    Ok(listed.regions)
}

/// A name that stays inside the output directory and inside one cell of a table.
pub fn file_stem(text: &str) -> Result<String, String> {
    sample_sheet::check_name(text)?;
    Ok(text.to_owned())
}

/// A number above 0 and at most 1.
pub fn probability(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&p| p > 0.0 && p <= 1.0)
        .ok_or_else(|| "expected a number above 0 and at most 1".into())
}

/// A finite number above 0.
pub fn positive(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|&x: &f64| x > 0.0 && x.is_finite())
        .ok_or_else(|| "expected a number above 0".into())
}

/// `KEY=VALUE`, cut at the first equals sign.
pub fn key_value(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((key.trim().to_owned(), value.trim().to_owned())),
        _ => Err("expected a name, an equals sign and a value".into()),
    }
}

/// Fails at once if a file is missing, or if standard input is named twice.
pub fn require_files<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    let (piped, files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.as_os_str() == "-");
    if piped.len() > 1 {
        return Err(Error::request("standard input (-) can be read only once"));
    }
    files.into_iter().try_for_each(|path| fs::metadata(path).map(drop).at(path))
}
