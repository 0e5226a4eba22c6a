//! `ctrlpack simulate`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::console::Console;
use super::options::positive;
use crate::error::{AtPath, Result};
use crate::simulate::{Design, ReadFormat, Study};
use crate::staging::Staging;

/// Simulate a study with known sites: a pack, an IP and its matched control
#[derive(Debug, Args)]
pub struct Arguments {
    /// The directory to write to
    #[arg(long, value_name = "DIR")]
    outdir: PathBuf,

    /// The seed of all randomness
    #[arg(long, default_value_t = Design::default().seed)]
    seed: u64,

    /// The genome's length, in megabases
    #[arg(long, default_value_t = Design::default().bases as f64 / 1e6, value_parser = positive)]
    megabases: f64,

    /// The number of contigs
    #[arg(long, default_value_t = Design::default().contigs as u32, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    contigs: u32,

    /// The number of controls in the pack
    #[arg(long, default_value_t = Design::default().controls as u16, value_parser = clap::value_parser!(u16).range(1..=4096))]
    controls: u16,

    /// The number of cell types among the controls
    #[arg(long, default_value_t = Design::default().cell_types as u8)]
    cell_types: u8,

    /// Take the IP from a cell type that no control in the pack has
    #[arg(long)]
    novel_cell_type: bool,

    /// The controls' depth, as a multiple of that of real ENCODE controls
    #[arg(long, default_value_t = Design::default().control_depth, value_parser = positive)]
    control_depth: f64,

    /// Reads in each megabase of the IP and of its matched control
    #[arg(long, default_value_t = Design::default().reads_per_mb, value_parser = positive)]
    reads_per_mb: f64,

    /// Sites, or domains, in each megabase
    #[arg(long, default_value_t = Design::default().sites_per_mb, value_parser = positive)]
    sites_per_mb: f64,

    /// The median site's enrichment
    #[arg(long, default_value_t = Design::default().enrichment, value_parser = positive)]
    enrichment: f64,

    /// Mark domains of 2 to 200 kb, and not points
    #[arg(long)]
    broad: bool,

    /// The mean fragment length
    #[arg(long, default_value_t = Design::default().fragment_length)]
    fragment_length: u32,

    /// Read both ends of each fragment
    #[arg(long)]
    paired: bool,

    /// Write reads as BED, which is quicker than BAM
    #[arg(long)]
    bed: bool,

    /// Write the pack in its compact form
    #[arg(long)]
    compact: bool,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let study = Study::new(Design {
            seed: self.seed,
            bases: (self.megabases * 1e6) as u64,
            contigs: self.contigs as usize,
            controls: self.controls.into(),
            cell_types: self.cell_types.into(),
            novel_cell_type: self.novel_cell_type,
            control_depth: self.control_depth,
            reads_per_mb: self.reads_per_mb,
            sites_per_mb: self.sites_per_mb,
            enrichment: self.enrichment,
            broad: self.broad,
            fragment_length: self.fragment_length,
            paired: self.paired,
            ..Design::default()
        })?;
        write_study(
            &study,
            &self.outdir,
            if self.bed { ReadFormat::Bed } else { ReadFormat::Bam },
            self.compact,
            console,
        )?;
        console.finish();
        Ok(())
    }
}

/// Writes `controls.cpk`, `ip`, `matched_control`, `true_sites.bed` and `genome.sizes`.
pub fn write_study(
    study: &Study,
    dir: &Path,
    format: ReadFormat,
    compact: bool,
    console: &Console,
) -> Result<()> {
    fs::create_dir_all(dir).at(dir)?;
    let reads =
        |name: &str| dir.join(name).with_extension(if format == ReadFormat::Bam { "bam" } else { "bed" });
    let (contigs, sites, mut staging) = (study.grid().contigs(), study.sites(), Staging::default());
    study.write_ip(&mut staging, &reads("ip"), format, console)?;
    study.write_matched_control(&mut staging, &reads("matched_control"), format, console)?;
    staging.write(&dir.join("genome.sizes"), |out| {
        contigs.iter().try_for_each(|contig| writeln!(out, "{}\t{}", contig.name, contig.length))
    })?;
    staging.write(&dir.join("true_sites.bed"), |out| {
        (1..).zip(&sites).try_for_each(|(number, (site, enrichment))| {
            writeln!(
                out,
                "{}\t{}\t{}\tsite_{number}\t{enrichment:.2}",
                contigs[site.contig].name, site.start, site.end
            )
        })
    })?;
    study.write_pack(&dir.join("controls.cpk"), compact, console)?;
    console.note(format!(
        "Simulated {} sites on {:.0} Mb, in {}",
        sites.len(),
        contigs.bases() as f64 / 1e6,
        dir.display()
    ));
    staging.commit()
}
