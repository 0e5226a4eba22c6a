//! `ctrlpack info`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;

use super::console;
use crate::error::Result;
use crate::genome::Anchor;
use crate::io::cell;
use crate::pack::{FORMAT_VERSION, Flag, Origin, Pack};

/// Describe a pack and its columns
#[derive(Debug, Args)]
pub struct Arguments {
    /// The pack to describe: a path or an http(s) URL
    pack: PathBuf,

    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let pack = Pack::open_path_or_url(&self.pack)?;
        let flags = pack.audit()?;
        console::print(|out| {
            if self.json {
                return write_json(out, &pack, &flags);
            }
            write_facts(out, &pack)?;
            write_columns(out, &pack, &flags)
        })
    }
}

fn write_json(out: &mut dyn Write, pack: &Pack, flags: &[Vec<Flag>]) -> io::Result<()> {
    let mut description = pack.describe();
    for (column, flags) in flags.iter().enumerate() {
        description["columns"][column]["flags"] = flags.iter().map(Flag::to_string).collect();
    }
    writeln!(out, "{description:#}")
}

fn write_facts(out: &mut dyn Write, pack: &Pack) -> io::Result<()> {
    let (grid, provenance) = (pack.grid(), pack.provenance());
    let form = if pack.is_compact() { "compact" } else { "plain" };
    let anchor = if grid.anchor() == Anchor::Leftmost { "leftmost" } else { "5'" };
    let facts = [
        ("Name", provenance.name.clone()),
        ("Assembly", provenance.assembly.clone()),
        ("Description", provenance.description.clone()),
        ("Licence", provenance.licence.clone()),
        ("Format", format!("version {FORMAT_VERSION}, {form}")),
        ("Size", format!("{} bytes, {:.3} bits a cell", pack.size(), pack.bits_per_cell())),
        (
            "Genome",
            format!(
                "{} bases in {} contigs ({})",
                grid.contigs().bases(),
                grid.contigs().len(),
                grid.contigs().examples()
            ),
        ),
        (
            "Bins",
            format!("{} of {} bases, counting each read at its {anchor} base", grid.bins(), grid.bin_size()),
        ),
        ("Digest", pack.digest().to_string()),
    ];
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "{label:12} {}", cell::text(value))?;
    }
    let columns = pack.columns();
    let sources: IndexSet<&Origin> = columns.iter().flat_map(|column| &column.info().sources).collect();
    sources.iter().try_for_each(|Origin { file, sha256 }| {
        writeln!(out, "{:12} {sha256}  {}", "Source", cell::text(file))
    })
}

fn write_columns(out: &mut dyn Write, pack: &Pack, flags: &[Vec<Flag>]) -> io::Result<()> {
    writeln!(out, "\nid\trole\ttotal\tper_bin\tflags\tmetadata")?;
    for (column, flags) in pack.columns().iter().zip(flags) {
        let info = column.info();
        // A track's cells are not counts, so their sum means nothing.
        let depth = match info.scale {
            None => format!("{}\t{:.3}", info.total(), info.total() as f64 / pack.grid().bins() as f64),
            Some(_) => "-\t-".to_owned(),
        };
        let flags: Vec<String> = flags.iter().map(Flag::to_string).collect();
        let metadata: Vec<String> =
            info.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let (id, role) = (cell::text(&info.id), info.role.name());
        writeln!(out, "{id}\t{role}\t{depth}\t{}\t{}", flags.join("; "), cell::text(&metadata.join("; ")))?;
    }
    Ok(())
}
