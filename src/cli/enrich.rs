//! `ctrlpack enrich`

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::console::Console;
use super::options::Out;
use crate::enrichment::{self, Definition, LocusSource, Method, Options, Shuffle, Weight};
use crate::error::{Error, Result};
use crate::pack::Pack;
use crate::report;
use crate::staging::Staging;

/// Test gene sets for more or fewer peaks than their genes' loci would predict
#[derive(Debug, Args)]
#[command(group = ArgGroup::new("source").required(true).args(["genes", "loci"]))]
pub struct Arguments {
    /// Peaks or other regions: BED, narrowPeak or broadPeak
    peaks: PathBuf,

    /// Genes to draw loci around: GTF, GFF3 or BED
    #[arg(long, value_name = "GTF")]
    genes: Option<PathBuf>,

    /// What a gene owns: nearest_tss, nearest_gene, exon, intron, or 1kb, 5kb or 10kb, each also with _outside
    /// or _outside_upstream
    #[arg(long, default_value = "nearest_tss", conflicts_with = "loci", value_name = "NAME")]
    locus: Definition,

    /// Types of gene to keep, or all [default: protein-coding genes and members of the sets]
    #[arg(long, value_delimiter = ',', conflicts_with = "loci", value_name = "A,B")]
    biotypes: Vec<String>,

    /// Contig lengths for --genes: a sizes file, FAI, FASTA or BAM [default: the pack's]
    #[arg(long, value_name = "SIZES")]
    genome: Option<PathBuf>,

    /// Your own loci: a table of chr, start, end and gene_id, 1-based and closed
    #[arg(long, value_name = "TSV")]
    loci: Option<PathBuf>,

    /// Gene sets, by id or symbol; each file has its own universe and FDR
    #[arg(long, required = true, num_args = 1.., value_name = "GMT")]
    gene_sets: Vec<PathBuf>,

    /// The test [default: broadenrich for wide regions, polyenrich for over 100,000 peaks, else hybrid]
    #[arg(long)]
    method: Option<Method>,

    /// Weight each peak by its signal, its log-signal, or the column with this number
    #[arg(long, value_name = "signal|log-signal|N")]
    weight: Option<Weight>,

    /// Adjust for mappability: a table of gene_id and mappa
    #[arg(long, value_name = "TSV")]
    mappability: Option<PathBuf>,

    /// Adjust for this pack's controls, and for its mappability track
    #[arg(long)]
    pack: Option<PathBuf>,

    /// The fewest genes with a locus that a set may have
    #[arg(long, default_value_t = *Options::SET_SIZES.start(), value_name = "N")]
    min_size: usize,

    /// The most
    #[arg(long, default_value_t = *Options::SET_SIZES.end(), value_name = "N")]
    max_size: usize,

    /// Compare a set with all genes that have a locus, not only with those in its file's sets
    #[arg(long)]
    all_genes: bool,

    /// Shuffle the genes first, to check that few sets are found by chance
    #[arg(long, value_name = "HOW")]
    randomize: Option<Shuffle>,

    /// The seed of that shuffle
    #[arg(long, default_value_t = 1, value_name = "N")]
    seed: u64,

    /// Also write the loci, as NAME_loci.tab
    #[arg(long)]
    save_loci: bool,

    #[command(flatten)]
    out: Out,
}

impl Arguments {
    pub fn run(self, console: &Console) -> Result<()> {
        self.out.check()?;
        if self.min_size > self.max_size {
            return Err(Error::request("--min-size is above --max-size"));
        }
        let (definition, biotypes) = (self.locus, self.biotypes);
        let options = Options {
            peaks: self.peaks,
            loci: match self.genes {
                Some(path) => LocusSource::Annotation { path, definition, biotypes },
                None => LocusSource::Table(self.loci.unwrap_or_default()),
            },
            gene_sets: self.gene_sets,
            genome: self.genome,
            method: self.method,
            weight: self.weight,
            pack: self.pack.as_ref().map(Pack::open).transpose()?,
            mappability: self.mappability,
            set_sizes: self.min_size..=self.max_size,
            all_genes: self.all_genes,
            randomize: self.randomize,
            seed: self.seed,
        };
        let found = enrichment::enrich(&options, console)?;
        found.notes.iter().for_each(|note| console.note(note));

        let mut inputs: Vec<&Path> = vec![&options.peaks, options.loci.path()];
        let optional = [&options.genome, &options.mappability, &self.pack].into_iter().flatten();
        inputs.extend(options.gene_sets.iter().chain(optional).map(PathBuf::as_path));
        let path = |suffix| self.out.path(suffix, &inputs);
        let (mut staging, results) = (Staging::default(), path("results.tab")?);
        staging.write(&results, |out| found.write_results(out))?;
        staging.write(&path("peaks.tab")?, |out| found.write_peaks(out))?;
        staging.write(&path("peaks-per-gene.tab")?, |out| found.write_peaks_per_gene(out))?;
        staging.write(&path("opts.tab")?, |out| found.write_options(out))?;
        if self.save_loci {
            staging.write(&path("loci.tab")?, |out| found.write_loci(out))?;
        }
        report::enrichment::page(&self.out.name, &found).write(&mut staging, &path("report.html")?)?;
        staging.commit()?;
        console.note(format!("Wrote {}", results.display()));
        console.finish();
        Ok(())
    }
}
