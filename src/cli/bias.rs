//! `ctrlpack bias`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::console::Console;
use super::options::{self, Out, ReadFilters, Select};
use crate::bias::{self, Decomposition, Estimate, Options};
use crate::error::Result;
use crate::genome::Contigs;
use crate::io::sample::{self, GridChoice, Sample};
use crate::io::sites::{self, Site};
use crate::io::track_writer;
use crate::pack::{Pack, Role};
use crate::progress::Progress;
use crate::report;
use crate::staging::Staging;

/// Measure how much of a ChIP signal is bias, and give the signal without it
#[derive(Debug, Args)]
pub struct Arguments {
    /// The IP: a read file, or PACK:ID for a stored column
    #[arg(short, long, value_name = "SAMPLE")]
    treatment: PathBuf,

    /// The pack that holds the predictors
    #[arg(long, env = "CTRLPACK_PACK", value_name = "PACK")]
    pack: PathBuf,

    /// Columns in order of entry; `controls` is the ridge of all controls, or of those picked under Columns
    /// [default: the tracks, from mappability, GC and open chromatin on, and then controls]
    #[arg(long, value_delimiter = ',', value_name = "A,B,C")]
    predictors: Vec<String>,

    /// Regions to purify; narrowPeak is measured at its summits ± 64 bp, and also written re-ranked
    #[arg(long, value_name = "BED")]
    regions: Option<PathBuf>,

    /// Windows with their expression, in column 4 of 4 or else 5, to find what the IP adds to predicting it
    #[arg(long, value_name = "BED")]
    expression: Option<PathBuf>,

    /// Leave windows that touch these regions out of the fit
    #[arg(long, value_name = "BED")]
    blacklist: Option<PathBuf>,

    /// Also write every bin's purified signal as NAME_purified.bw
    #[arg(long)]
    bigwig: bool,

    #[command(flatten)]
    out: Out,

    #[command(flatten)]
    select: Select,

    #[command(flatten)]
    filters: ReadFilters,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.out.check()?;
        let (pack, ip) = (Pack::open(&self.pack)?, Sample::parse(&self.treatment)?);
        let reads = matches!(ip, Sample::Reads(_)).then_some(&self.treatment);
        options::require_files(self.lists().chain(reads))?;
        let (options, sites) = self.options(&pack, console)?;
        options.check(&pack)?;
        if self.bigwig {
            track_writer::check_bigwig(pack.grid().contigs())?;
        }
        let grid = GridChoice::Fixed(Arc::clone(pack.grid()));
        let (columns, names) = sample::load(&[ip], grid, &self.filters.options(), console)?;
        let ip = &columns[0];
        ip.info().reads.into_iter().for_each(|totals| console.note_reads(ip.id(), totals));

        let found = bias::decompose(ip, &pack, &options, console)?;
        self.write(&found, &sites, &names, console)?;
        let mut samples = pack.columns();
        samples
            .retain(|column| column.info().role == Role::Sample && column.info().digest != ip.info().digest);
        if let (true, Some(sample)) = (self.predictors.is_empty(), samples.first()) {
            console.note(format!("Samples such as {} enter only if --predictors names them", sample.id()));
        }
        tell(&found, console);
        console.finish();
        Ok(())
    }

    fn lists(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.regions, &self.expression, &self.blacklist].into_iter().flatten()
    }

    fn options(&self, pack: &Pack, console: &Console) -> Result<(Options, Vec<Site>)> {
        let (contigs, mut sites) = (pack.grid().contigs(), Vec::new());
        let predictors = self.predictors.iter().map(|name| name.trim().to_owned()).collect();
        let mut options =
            Options { predictors, controls: self.select.selection(pack, console), ..Options::default() };
        if let Some(path) = &self.regions {
            let (read, skipped) = sites::read(path, contigs)?;
            console.note_skipped(path, skipped);
            options.regions = read.iter().map(|site| site.region).collect();
            sites = read;
        }
        if let Some(path) = &self.expression {
            let (windows, skipped) = sites::read_values(path, contigs)?;
            console.note_skipped(path, skipped);
            options.expression = Some(windows);
        }
        if let Some(path) = &self.blacklist {
            options.blacklist = options::regions(path, contigs, console)?;
        }
        Ok((options, sites))
    }

    fn write(&self, found: &Decomposition, sites: &[Site], names: &Contigs, console: &Console) -> Result<()> {
        let inputs: Vec<&Path> =
            self.lists().chain([&self.treatment, &self.pack]).map(PathBuf::as_path).collect();
        let path = |suffix| self.out.path(suffix, &inputs);
        let mut staging = Staging::default();
        staging.write(&path("variance.tsv")?, |out| found.write_variance(out))?;
        staging.write(&path("coefficients.tsv")?, |out| found.write_coefficients(out))?;
        if let Some(regions) = &self.regions {
            staging.write(&path("purified.tsv")?, |out| found.write_purified(sites, out))?;
            // An empty file has only its name to show what it is.
            let named_peaks = regions.to_string_lossy().to_ascii_lowercase().contains(".narrowpeak");
            if sites.first().map_or(named_peaks, |site| site.peak.is_some()) {
                staging.write(&path("purified.narrowPeak")?, |out| found.write_peaks(sites, out))?;
            }
        }
        if let Some(expression) = &found.expression {
            staging.write(&path("expression.tsv")?, |out| expression.write(out))?;
        }
        if self.bigwig {
            console.begin("Writing the bigWig", 0);
            track_writer::bigwig(&mut staging, &path("purified.bw")?, names, found.track()?)?;
        }
        report::bias::page(&self.out.name, found, sites)?.write(&mut staging, &path("report.html")?)?;
        staging.commit()
    }
}

fn tell(found: &Decomposition, console: &Console) {
    found.warnings.iter().for_each(|warning| console.note(warning));
    let (window, regression) = (found.scales[0].window, &found.scales[0].regression);
    let stages = found.predictors.iter().zip(&regression.stages);
    let shares: Vec<String> = stages.map(|(name, stage)| format!("{name} {:.2}%", stage.pov)).collect();
    console.note(format!(
        "Variance explained at {window} bp: {:.2}% ({})",
        regression.pov(),
        shares.join(", ")
    ));
    if let Some(Estimate { value, low, high }) = found.expression.map(|expression| expression.gain) {
        console.note(format!(
            "The IP adds {value:.3} ({low:.3} to {high:.3}) to the correlation with expression"
        ));
    }
}
