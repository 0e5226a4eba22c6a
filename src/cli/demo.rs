//! `ctrlpack demo`

use std::path::PathBuf;

use clap::{Args, Parser};

use super::console::{self, Console};
use super::{call, simulate};
use crate::error::{Error, Result};
use crate::genome::Region;
use crate::simulate::{Design, ReadFormat, Study};

/// Simulate a small study, call its peaks against its pack, and count the true sites found
#[derive(Debug, Args)]
pub struct Arguments {
    /// The directory to write to
    #[arg(long, default_value = "demo", value_name = "DIR")]
    outdir: PathBuf,
}

#[derive(Parser)]
struct CallLine {
    #[command(flatten)]
    arguments: call::Arguments,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        let study = Study::new(Design::default())?;
        simulate::write_study(&study, &self.outdir, ReadFormat::Bam, false, console)?;

        let dir = std::path::absolute(&self.outdir).unwrap_or_default();
        let line = [
            "call".into(),
            "-t".into(),
            dir.join("ip.bam"),
            "--pack".into(),
            dir.join("controls.cpk"),
            "-n".into(),
            "demo".into(),
            "--outdir".into(),
            dir,
        ];
        let mut peaks: Vec<Region> = Vec::new();
        CallLine::try_parse_from(line)
            .map_err(Error::request)?
            .arguments
            .call(console, |calls| peaks.extend(calls.peaks().iter().map(|peak| peak.region)))?;
        console.finish();

        let sites: Vec<Region> = study.sites().into_iter().map(|(site, _)| site).collect();
        let holds = |peak: &Region, site: &Region| {
            peak.contig == site.contig && (peak.start..peak.end).contains(&site.start)
        };
        let found = sites.iter().filter(|site| peaks.iter().any(|peak| holds(peak, site))).count();
        let false_peaks = peaks.iter().filter(|peak| !sites.iter().any(|site| holds(peak, site))).count();
        let dir = self.outdir.display();
        console::print(|out| {
            writeln!(
                out,
                "Found {found} of {} true sites in a simulated IP, with no matched control.",
                sites.len()
            )?;
            writeln!(out, "{false_peaks} of the {} peaks at q <= 0.05 are false.", peaks.len())?;
            writeln!(out, "The report is {dir}/demo_report.html. To call the peaks again:")?;
            writeln!(out, "  ctrlpack call -t {dir}/ip.bam --pack {dir}/controls.cpk -n demo --outdir {dir}")
        })
    }
}
