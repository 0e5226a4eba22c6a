//! `ctrlpack import`

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::console::Console;
use super::options::{self, PackOut};
use crate::error::Result;
use crate::io::aicontrol::{self, Panel, Rows};
use crate::io::genome;
use crate::pack::Provenance;

/// Turn another tool's controls into a pack
#[derive(Debug, Subcommand)]
pub enum Format {
    Aicontrol(Arguments),
}

/// Import AIControl's matrices, such as its published 440 ENCODE controls
#[derive(Debug, Args)]
pub struct Arguments {
    /// The forward strand's matrix: raw, .gz, .bz2 or .tar.bz2
    forward: PathBuf,

    /// The reverse strand's matrix
    reverse: PathBuf,

    /// A table with an id and any metadata for each control, in the matrices' order
    #[arg(long, value_name = "CSV")]
    metadata: Option<PathBuf>,

    /// The contigs that the matrices were binned on, in order: a sizes file, FAI, FASTA or BAM [default: the
    /// published panel's hg38, of which the 25 main chromosomes are imported]
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,

    /// Accept a matrix that stops well before the end of hg38, or of the other strand
    #[arg(long)]
    allow_short: bool,

    #[command(flatten)]
    out: PackOut,
}

impl Format {
    pub fn run(self, console: &Console) -> Result<()> {
        let Self::Aicontrol(Arguments { forward, reverse, metadata, genome, allow_short, out }) = &self;
        let inputs = || [forward, reverse].into_iter().chain(metadata).chain(genome);
        options::require_files(inputs())?;
        out.check(&inputs().map(PathBuf::as_path).collect::<Vec<&Path>>())?;

        let rows = Rows::new(genome.as_deref().map(genome::read_contigs).transpose()?)?;
        if !rows.is_whole() {
            console.note("Importing the 25 main chromosomes of hg38. All 455 contigs need --genome with UCSC's hg38.fa, or a list in its order");
        }
        let provenance = Provenance {
            assembly: if rows.is_hg38() { "hg38" } else { "" }.to_owned(),
            description: "Imported from AIControl's matrices".to_owned(),
            ..Provenance::default()
        };
        let panel =
            Panel { matrices: [forward, reverse], metadata: metadata.as_deref(), allow_short: *allow_short };
        aicontrol::import(panel, &rows, &out.output, out.layout(provenance), console)?;
        console.finish_pack(&out.output);
        Ok(())
    }
}
