//! `ctrlpack merge`

use std::path::PathBuf;

use clap::Args;

use super::console::Console;
use super::options::PackOut;
use crate::error::Result;
use crate::pack::{self, Pack};

/// Join packs of one grid into a new one
#[derive(Debug, Args)]
pub struct Arguments {
    /// The packs, whose columns keep this order: paths or http(s) URLs
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,

    #[command(flatten)]
    out: PackOut,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.out.check(&self.packs.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
        let packs: Vec<Pack> = self.packs.iter().map(Pack::open_path_or_url).collect::<Result<_>>()?;
        pack::merge(&packs, &self.out.output, self.out.layout(pack::merged_provenance(&packs)), console)?;
        console.finish_pack(&self.out.output);
        Ok(())
    }
}
