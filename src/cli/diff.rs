//! `ctrlpack diff`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::console::Console;
use super::options::{self, Out, ReadFilters};
use crate::differential::{self, Comparison, GeneScore, Normalization, Options};
use crate::error::{Error, Result};
use crate::io::sample::{self, GridChoice, Sample};
use crate::io::{annotation, genome, track_writer};
use crate::report;
use crate::staging::Staging;

/// Reads are counted in bins this fine, where they can be, so that the profiles of exons have detail.
const FINE_BIN: u32 = 100;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Normalize {
    /// background if replicates show a global change, and otherwise loess
    Auto,
    /// Two-step LOESS: removes non-linear bias, and with it any global change
    Loess,
    /// By the reads outside enriched regions: keeps a global change
    Background,
}

/// Find the regions and genes whose binding differs between two conditions
#[derive(Debug, Args)]
pub struct Arguments {
    /// The treated condition's replicates: read files, or PACK:ID for stored columns
    #[arg(short, long, required = true, num_args = 1.., value_name = "SAMPLE")]
    treatment: Vec<PathBuf>,

    /// The replicates of the condition to compare with (ChIP samples too, not input)
    #[arg(short, long, required = true, num_args = 1.., value_name = "SAMPLE")]
    control: Vec<PathBuf>,

    /// Genes to score: GTF, GFF3 or BED
    #[arg(long, value_name = "FILE")]
    genes: Option<PathBuf>,

    /// How to put the samples on one scale
    #[arg(long, alias = "normalise", default_value = "auto", value_name = "METHOD")]
    normalize: Normalize,

    /// What to multiply each sample's counts by, as from spike-ins: the -t samples, then the -c samples
    #[arg(long, num_args = 1.., value_delimiter = ',', value_name = "X,Y", value_parser = options::positive, allow_negative_numbers = true)]
    scale_factors: Vec<f64>,

    /// The width of the compared bins, in bases
    #[arg(long, default_value_t = Options::default().bin_size, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), allow_negative_numbers = true)]
    bin_size: u32,

    /// How the normalised differences of a gene's bins become its score
    #[arg(long, default_value = "scaled", value_name = "SCORE")]
    gene_score: GeneScore,

    /// The largest local fdr at which the mixture calls a gene
    #[arg(long, default_value_t = Options::default().local_fdr, value_name = "P", value_parser = options::probability, allow_negative_numbers = true)]
    fdr: f64,

    /// The largest q-value at which a region is called, or a gene when there is no mixture
    #[arg(short, long, default_value_t = Options::default().q_value, value_name = "Q", value_parser = options::probability, allow_negative_numbers = true)]
    qvalue: f64,

    /// The seed of the mixture's starting points
    #[arg(long, default_value_t = Options::default().seed, value_name = "N")]
    seed: u64,

    /// Contig lengths: a sizes file, FAI, FASTA or BAM [default: from the samples]
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,

    /// Also write the normalised difference as NAME_difference.bw
    #[arg(long)]
    bigwig: bool,

    #[command(flatten)]
    out: Out,

    #[command(flatten)]
    filters: ReadFilters,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.out.check()?;
        let options = self.options()?;
        let samples: Vec<Sample> = self.samples().map(|text| Sample::parse(text)).collect::<Result<_>>()?;
        let files = self.samples().zip(&samples).filter(|(_, sample)| matches!(sample, Sample::Reads(_)));
        options::require_files(files.map(|(path, _)| path).chain(&self.genes))?;
        let genes = self.genes.as_deref().map(annotation::read).transpose()?.unwrap_or_default();
        let contigs = self.genome.as_deref().map(genome::read_contigs).transpose()?;
        let fine = if self.bin_size.is_multiple_of(FINE_BIN) { FINE_BIN } else { self.bin_size };
        let (columns, names) =
            sample::load(&samples, GridChoice::Bins(fine, contigs), &self.filters.options(), console)?;
        for column in &columns {
            column.info().reads.into_iter().for_each(|totals| console.note_reads(column.id(), totals));
        }

        if self.bigwig {
            track_writer::check_bigwig(&names)?;
        }
        let (treatment, control) = columns.split_at(self.treatment.len());
        let mut found = differential::compare(treatment, control, &genes, &options)?;
        found.names = names;
        self.write(&found)?;
        self.tell(&found, console);
        console.finish();
        Ok(())
    }

    fn samples(&self) -> impl Iterator<Item = &PathBuf> {
        self.treatment.iter().chain(&self.control)
    }

    fn options(&self) -> Result<Options> {
        let normalization = match (self.normalize, self.scale_factors.is_empty()) {
            (Normalize::Auto, true) => Normalization::Auto,
            (Normalize::Loess, true) => Normalization::Loess,
            (Normalize::Background, true) => Normalization::Background,
            (Normalize::Loess, false) => {
                return Err(Error::request("--normalize loess would undo --scale-factors; give only one"));
            }
            (_, false) => Normalization::ScaleFactors(self.scale_factors.clone()),
        };
        for replicates in [&self.treatment, &self.control] {
            if let Some(at) = (1..replicates.len()).find(|&at| replicates[..at].contains(&replicates[at])) {
                return Err(Error::input(
                    &replicates[at],
                    "given twice, but a copy is no replicate; give it once",
                ));
            }
        }
        let Self { bin_size, gene_score, fdr, qvalue, seed, .. } = *self;
        let options = Options { bin_size, normalization, gene_score, local_fdr: fdr, q_value: qvalue, seed };
        options.check(self.treatment.len(), self.control.len())?;
        Ok(options)
    }

    fn write(&self, found: &Comparison) -> Result<()> {
        let inputs: Vec<&Path> =
            self.samples().chain(&self.genes).chain(&self.genome).map(PathBuf::as_path).collect();
        let path = |suffix| self.out.path(suffix, &inputs);
        let mut staging = Staging::default();
        staging.write(&path("regions.bed")?, |out| found.write_regions_bed(out))?;
        staging.write(&path("regions.tsv")?, |out| found.write_regions(out))?;
        staging.write(&path("summary.json")?, |out| found.write_summary(out))?;
        if self.genes.is_some() {
            staging.write(&path("genes.tsv")?, |out| found.write_genes(out))?;
            staging.write(&path("patterns.tsv")?, |out| found.write_patterns(out))?;
        }
        if self.bigwig {
            track_writer::bigwig(&mut staging, &path("difference.bw")?, &found.names, found.track().map(Ok))?;
        }
        report::differential::page(&self.out.name, found).write(&mut staging, &path("report.html")?)?;
        staging.commit()
    }

    fn tell(&self, found: &Comparison, console: &Console) {
        if found.grid().bin_size() != self.bin_size {
            console.note(format!("Bins are {} bp, a multiple of the pack's", found.grid().bin_size()));
        }
        if let stripped @ [first, ..] = &found.stripped_contigs()[..] {
            let count = stripped.len();
            console
                .note(format!("Left out {count} contigs on which some sample has no read, such as {first}"));
        }
        for (sample, excess) in found.scaling.samples.iter().zip(found.excess_lengths()) {
            if *excess > 0 {
                console.note(format!("{}: evened out fragments that are {excess} bp longer", sample.id));
            }
        }
        console.note(found.scaling.explanation());
        found.scaling.warning().into_iter().for_each(|warning| console.note(warning));
        let [up, down] = found.region_calls();
        console.note(format!("Regions: {up} up and {down} down, of {} enriched", found.regions.len()));
        if self.genes.is_some() {
            let ([up, down], genes) = (found.gene_calls(), &found.genes.changes);
            let unplaced = genes.iter().filter(|gene| gene.region.is_none()).count();
            let off = if unplaced > 0 {
                format!(" ({unplaced} lie off the samples' contigs)")
            } else {
                String::new()
            };
            console.note(format!("Genes: {up} up and {down} down, of {}{off}", genes.len()));
        }
    }
}
