//! `ctrlpack info`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console;
use crate::error::Result;
use crate::io::cell;
use crate::pack::{Column, FORMAT_VERSION, Pack};

/// Describe a pack and its columns
#[derive(Debug, Args)]
pub struct Arguments {
    /// The pack to describe
    pack: PathBuf,

    /// Print everything, as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let pack = Pack::open(&self.pack)?;
        console::print(|out| if self.json { write_json(out, &pack) } else { write_text(out, &pack) })
    }
}

fn bits_per_cell(pack: &Pack) -> f64 {
    let strands: usize = pack.columns().iter().map(|column| column.info().strands().len()).sum();
    8.0 * pack.size() as f64 / (strands as f64 * pack.grid().bins() as f64)
}

fn write_json(out: &mut dyn Write, pack: &Pack) -> io::Result<()> {
    let (grid, columns, provenance) = (pack.grid(), pack.columns(), pack.provenance());
    let contigs = grid.contigs().iter().enumerate();
    let contigs = contigs.map(
        |(index, contig)| json!({"name": contig.name, "length": contig.length, "phase": grid.phase(index)}),
    );
    let description = json!({
        "format_version": FORMAT_VERSION,
        "name": provenance.name,
        "assembly": provenance.assembly,
        "description": provenance.description,
        "licence": provenance.licence,
        "digest": pack.digest(),
        "compact": pack.is_compact(),
        "bytes": pack.size(),
        "bits_per_cell": bits_per_cell(pack),
        "bin_size": grid.bin_size(),
        "anchor": grid.anchor(),
        "bins": grid.bins(),
        "contigs": contigs.collect::<Vec<_>>(),
        "columns": columns.iter().map(Column::info).collect::<Vec<_>>(),
    });
    writeln!(out, "{description:#}")
}

fn write_text(out: &mut dyn Write, pack: &Pack) -> io::Result<()> {
    let (grid, provenance) = (pack.grid(), pack.provenance());
    let form = if pack.is_compact() { "compact" } else { "plain" };
    let facts = [
        ("Name", provenance.name.clone()),
        ("Assembly", provenance.assembly.clone()),
        ("Description", provenance.description.clone()),
        ("Licence", provenance.licence.clone()),
        ("Format", format!("version {FORMAT_VERSION}, {form}")),
        ("Size", format!("{} bytes, {:.3} bits a cell", pack.size(), bits_per_cell(pack))),
        (
            "Genome",
            format!(
                "{} bases in {} contigs ({})",
                grid.contigs().bases(),
                grid.contigs().len(),
                grid.contigs().examples()
            ),
        ),
        ("Bins", format!("{} of {} bases", grid.bins(), grid.bin_size())),
        ("Digest", pack.digest().to_string()),
    ];
    for (label, value) in facts.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "{label:12} {}", cell::text(value))?;
    }
    writeln!(out, "\nid\trole\ttotal\tmetadata")?;
    for column in pack.columns() {
        let info = column.info();
        let metadata: Vec<String> =
            info.metadata.iter().map(|(key, value)| format!("{key}={value}")).collect();
        writeln!(
            out,
            "{}\t{}\t{}\t{}",
            cell::text(&info.id),
            info.role.name(),
            // The sum of a track's cells is not in its units.
            if info.scale.is_some() { "-".to_owned() } else { info.total().to_string() },
            cell::text(&metadata.join("; "))
        )?;
    }
    Ok(())
}
