//! `ctrlpack subset`

use std::path::PathBuf;

use clap::Args;

use super::console::Console;
use super::options::{PackOut, Select};
use crate::error::Result;
use crate::pack::{Pack, Subset};

/// Copy some columns or contigs of a pack, pool its controls, or convert it to or from compact
#[derive(Debug, Args)]
pub struct Arguments {
    /// The pack to read: a path or an http(s) URL
    pack: PathBuf,

    /// Keep only these contigs
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    contigs: Vec<String>,

    /// Sum the controls that share a value of this metadata key, such as celltype
    #[arg(long, value_name = "KEY")]
    pool_by: Option<String>,

    #[command(flatten)]
    select: Select,

    #[command(flatten)]
    out: PackOut,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.out.check(&[&self.pack])?;
        let pack = Pack::open_path_or_url(&self.pack)?;
        let columns = self.select.columns(&pack, console)?;
        let subset = Subset { columns: &columns, contigs: &self.contigs, pool_by: self.pool_by.as_deref() };
        subset.write(&self.out.output, self.out.layout(pack.provenance().clone()), console)?;
        console.finish_pack(&self.out.output);
        Ok(())
    }
}
