//! `ctrlpack verify`

use std::path::PathBuf;

use clap::Args;

use super::console::{self, Console};
use crate::error::Result;
use crate::pack::Pack;

/// Check every byte of a pack, and recompute its totals, digests and YᵀY
#[derive(Debug, Args)]
pub struct Arguments {
    /// The pack to check: a path or an http(s) URL
    pack: PathBuf,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let pack = Pack::open_path_or_url(&self.pack)?;
        pack.verify(console)?;
        console.finish();
        console::print(|out| writeln!(out, "{}: OK, digest {}", pack.location(), pack.digest()))
    }
}
