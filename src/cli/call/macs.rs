//! Flags that are accepted so that command lines written for MACS run as they are.

use clap::Args;

use crate::cli::console::Console;
use crate::cli::options::positive;
use crate::genome::Position;

const FORMATS: [&str; 7] = ["AUTO", "BAM", "BAMPE", "SAM", "BED", "BEDPE", "FRAG"];

#[derive(Debug, Args)]
#[command(next_help_heading = "For MACS command lines")]
pub struct Flags {
    /// Not needed: the covered genome is measured
    #[arg(short, long, value_name = "SIZE", value_parser = genome_size)]
    gsize: Option<String>,

    /// Not needed: the format, and pairing, are recognised
    #[arg(short, long, value_parser = FORMATS, ignore_case = true, hide_possible_values = true)]
    format: Option<String>,

    /// Do not estimate the fragment length: take --extsize, or 200
    #[arg(long)]
    nomodel: bool,

    #[arg(short = 's', long, hide = true)]
    tsize: Option<u32>,

    #[arg(long, hide = true)]
    bw: Option<u32>,

    #[arg(short, long, num_args = 2, hide = true)]
    mfold: Vec<u32>,

    #[arg(long, hide = true)]
    fix_bimodal: bool,

    #[arg(long, hide = true, value_parser = ["large", "small"])]
    scale_to: Option<String>,

    #[arg(long, hide = true)]
    seed: Option<i64>,

    #[arg(long, hide = true)]
    tempdir: Option<String>,

    #[arg(long, hide = true)]
    buffer_size: Option<u64>,

    #[arg(long, hide = true)]
    verbose: Option<u8>,
}

impl Flags {
    /// What MACS extends single reads to under `--nomodel` alone. It ignores that flag for pairs.
    pub fn fragment_length(&self) -> Option<Position> {
        let paired = self.format.as_ref().is_some_and(|format| format.to_ascii_uppercase().ends_with("PE"));
        (self.nomodel && !paired).then_some(200)
    }

    /// Says why each flag that does nothing here is not needed.
    pub fn explain(&self, console: &Console) {
        const ESTIMATED: &str = "the fragment length comes from the strand cross-correlation";
        let idle = [
            (self.gsize.is_some(), "--gsize", "the covered genome is measured from the reads"),
            (
                self.format.is_some(),
                "--format",
                "the format is recognised, and pairs are always counted as fragments",
            ),
            (self.tsize.is_some(), "--tsize", "the read length is measured"),
            (self.bw.is_some(), "--bw", ESTIMATED),
            (!self.mfold.is_empty(), "--mfold", ESTIMATED),
            (
                self.fix_bimodal,
                "--fix-bimodal",
                "a run that finds no fragment length goes on with a typical one",
            ),
            (self.scale_to.is_some(), "--scale-to", "the fit scales the controls to the IP"),
            (self.seed.is_some(), "--seed", "nothing is random"),
            (
                self.tempdir.is_some(),
                "--tempdir",
                "only piped input is put in a temporary file, under TMPDIR",
            ),
            (self.buffer_size.is_some(), "--buffer-size", "memory follows the number of reads"),
            (self.verbose.is_some(), "--verbose", "the log is short, and --quiet turns it off"),
        ];
        for (_, flag, reason) in idle.into_iter().filter(|(given, ..)| *given) {
            console.note(format!("{flag} is not needed: {reason}"));
        }
    }
}

fn genome_size(text: &str) -> Result<String, String> {
    if ["hs", "mm", "ce", "dm"].contains(&text) || positive(text).is_ok() {
        return Ok(text.to_owned());
    }
    Err("expected a number above 0, or hs, mm, ce or dm".to_owned())
}
