//! `ctrlpack call`

mod files;
mod inputs;
mod macs;

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use self::files::Tracks;
use self::inputs::Inputs;
use super::console::Console;
use super::options::{Out, probability};
use crate::error::Result;
use crate::peaks::{self, Calls, Cutoff, LengthSource, Model, Options};
use crate::staging::Staging;

/// Call peaks against a pack, your own controls, both, or neither
#[derive(Debug, Args)]
#[command(visible_alias = "callpeak", allow_negative_numbers = true)]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    test: Test,

    #[command(flatten)]
    out: Out,

    #[command(flatten)]
    tracks: Tracks,

    #[command(flatten)]
    macs: macs::Flags,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "The test")]
struct Test {
    /// Report peaks with at most this q-value [default: 0.05]
    #[arg(short, long, value_name = "Q", value_parser = probability)]
    qvalue: Option<f64>,

    /// Report peaks with at most this p-value instead
    #[arg(short, long, value_name = "P", value_parser = probability, conflicts_with = "qvalue")]
    pvalue: Option<f64>,

    /// Call domains, as of histone marks
    #[arg(long, conflicts_with_all = ["model", "call_summits"])]
    broad: bool,

    /// The cut-off for domains, in place of the value of -q or -p
    #[arg(long, value_name = "Q", value_parser = probability, requires = "broad")]
    broad_cutoff: Option<f64>,

    /// Report every summit of a peak, to split nearby sites
    #[arg(long)]
    call_summits: bool,

    /// The test to apply
    #[arg(long, value_enum, ignore_case = true)]
    model: Option<ModelName>,

    /// With --model aicontrol: raise the background to its mean over this many bins on each side
    #[arg(long, value_name = "BINS", requires = "model")]
    smooth: Option<u32>,

    /// The fragment length [default: from the pairs, or the strand cross-correlation]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(10..=5000))]
    extsize: Option<u32>,

    /// Move single reads this far in their 3' direction before extending them
    #[arg(long, default_value_t = 0, value_name = "N", value_parser = clap::value_parser!(i32).range(-5000..=5000))]
    shift: i32,

    /// Regions to leave out of the fit, and to call no peak in
    #[arg(long, value_name = "BED")]
    blacklist: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ModelName {
    /// Fragment-level, with q-values over peaks and base-pair summits
    Default,
    /// The test of the AIControl paper, on whole bins
    Aicontrol,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.call(console, |_| ())?;
        console.finish();
        Ok(())
    }

    /// Calls each experiment, shows it to `inspect`, and writes the files of all or of none.
    pub fn call(&self, console: &Console, mut inspect: impl FnMut(&Calls)) -> Result<()> {
        self.macs.explain(console);
        self.out.check()?;
        let session = self.inputs.open(&self.out.name, console)?;
        let mut read = session.paths();
        read.extend(self.test.blacklist.as_deref());
        super::options::require_files(&self.test.blacklist)?;

        let mut staging = Staging::default();
        for experiments in session.batches() {
            let ips = session.load(experiments, console)?;
            let contigs = ips[0].reads.grid().contigs();
            self.tracks.check(contigs)?;
            let blacklist =
                self.test.blacklist.as_deref().map(|path| super::options::regions(path, contigs, console));
            let options =
                Options { blacklist: blacklist.transpose()?.unwrap_or_default(), ..self.options()? };
            for (experiment, calls) in
                experiments.iter().zip(peaks::call(&session.controls, ips, &options, console)?)
            {
                let out = Out { name: experiment.name.clone(), outdir: self.out.outdir.clone() };
                files::stage(
                    &calls,
                    session.pack.as_ref(),
                    &self.tracks,
                    &out,
                    &read,
                    &mut staging,
                    console,
                )?;
                summarise(&out.name, &calls, console);
                inspect(&calls);
            }
        }
        staging.commit()
    }

    fn options(&self) -> Result<Options> {
        let test = &self.test;
        let model = match (test.model, test.broad) {
            (Some(ModelName::Aicontrol), _) => Model::AiControl { smooth: test.smooth.unwrap_or(0) as usize },
            _ if test.smooth.is_some() => {
                return Err(crate::Error::request("--smooth belongs to --model aicontrol"));
            }
            (_, true) => Model::Broad,
            (_, false) => Model::Narrow,
        };
        let cutoff = match test.pvalue {
            Some(p) => Some(Cutoff::P(test.broad_cutoff.unwrap_or(p))),
            None => test.broad_cutoff.or(test.qvalue).map(Cutoff::Q),
        };
        let fragment_length = test.extsize.or(self.macs.fragment_length());
        Ok(Options {
            model,
            cutoff,
            fragment_length,
            shift: test.shift,
            all_summits: test.call_summits,
            blacklist: Vec::new(),
        })
    }
}

fn summarise(name: &str, calls: &Calls, console: &Console) {
    for control in calls.fit().same_as_ip() {
        console.note(format!("{name}: left out control {}, which holds the IP's own reads", control.id()));
    }
    let source = match calls.fragment_length().source {
        LengthSource::Given => "as given",
        LengthSource::Pairs => "the median of the pairs",
        LengthSource::CrossCorrelation => "from the strand cross-correlation",
        LengthSource::FallBack => {
            "a fall-back, since the strands show no shift up to 1,000; set it with --extsize"
        }
    };
    console.note(format!("{name}: fragment length {}, {source}", calls.fragment_length().bases));
    let fit = calls.fit();
    let controls = fit.used().iter().filter(|&&control| fit.controls()[control].info().total() > 0).count();
    console.note(format!("{name}: {} peaks, against {controls} controls", calls.peaks().len()));
    if controls == 0 {
        console
            .note(format!("{name}: with no control reads from --pack or -c, artefacts will pass as peaks"));
    }
}
