//! Options and value parsers that several commands share.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::error::{AtPath, Error, Result};

/// Where a command writes its files.
#[derive(Clone, Debug, Args)]
pub struct Out {
    /// The start of every output file's name
    #[arg(short, long, default_value = "NA", value_parser = file_stem)]
    pub name: String,

    /// The directory to write to, made if it is missing
    #[arg(long, default_value = ".", value_name = "DIR")]
    pub outdir: PathBuf,
}

impl Out {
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

/// A name that stays inside the output directory and inside one cell of a table.
pub fn file_stem(text: &str) -> Result<String, String> {
    if text.is_empty() || text.len() > 200 || text.contains(|c: char| c == '/' || c.is_control()) {
        return Err(
            "a name has 1 to 200 bytes, and no slash, tab or line break; use --outdir for a directory".into(),
        );
    }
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
