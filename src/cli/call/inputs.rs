//! What `call` reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use indexmap::IndexMap;

use crate::cli::console::Console;
use crate::cli::options::{self, ReadFilters, Select};
use crate::error::{Error, Result};
use crate::genome::{Grid, Position};
use crate::io::manifest::{self, Entry};
use crate::io::reads::{ReadOptions, Reads};
use crate::io::sample_sheet::{self, Experiment};
use crate::io::{binning, genome};
use crate::pack::{Column, Pack, Role};
use crate::peaks::Ip;

/// The bin size when there is no pack to take it from.
const BIN_SIZE: Position = 100;

#[derive(Debug, Args)]
pub struct Inputs {
    /// The IP: BAM, CRAM, SAM, BED, tagAlign or BEDPE; several files are pooled; - is standard input
    #[arg(short, long, num_args = 1.., value_name = "READS", required_unless_present = "samples")]
    treatment: Vec<PathBuf>,

    /// The pack of controls
    #[arg(long, env = "CTRLPACK_PACK", value_name = "PACK", value_parser = clap::builder::OsStringValueParser::new())]
    pack: Option<std::ffi::OsString>,

    /// Controls of your own, which join those of the pack
    #[arg(short, long, num_args = 1.., value_name = "READS")]
    control: Vec<PathBuf>,

    /// Call many IPs at once: a table with the columns name, treatment and optionally control
    #[arg(long, value_name = "SHEET", conflicts_with_all = ["treatment", "name"])]
    samples: Option<PathBuf>,

    /// How many IPs of the sheet share each pass over the pack; a human one takes about 300 MB
    #[arg(long, default_value_t = 24, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    batch_size: u16,

    /// Without a pack, contig lengths: a sizes file, FAI, FASTA or BAM [default: from the reads]
    #[arg(long, value_name = "FILE")]
    genome: Option<PathBuf>,

    #[command(flatten)]
    select: Select,

    #[command(flatten)]
    filters: ReadFilters,
}

/// The inputs, checked and opened.
pub struct Session<'a> {
    inputs: &'a Inputs,
    experiments: Vec<Experiment>,
    grid: Option<Arc<Grid>>,
    pub pack: Option<Pack>,
    /// The selected controls of the pack.
    pub controls: Vec<Column>,
}

impl Inputs {
    fn pack_path(&self) -> Option<&Path> {
        self.pack.as_deref().filter(|path| !path.is_empty()).map(Path::new)
    }

    pub fn open(&self, name: &str, console: &Console) -> Result<Session<'_>> {
        options::require_files(self.treatment.iter().chain(&self.control))?;
        let mut experiments = match &self.samples {
            Some(sheet) => sample_sheet::read(sheet)?,
            None => vec![Experiment {
                name: name.to_owned(),
                treatments: self.treatment.clone(),
                controls: Vec::new(),
            }],
        };
        experiments
            .iter_mut()
            .for_each(|experiment| experiment.controls.extend(self.control.iter().cloned()));

        let pack = self.pack_path().map(Pack::open).transpose()?;
        let (grid, controls) = match &pack {
            Some(pack) => {
                let mut controls = self.select.columns(pack, console)?;
                controls.retain(|column| column.info().role == Role::Control);
                if controls.is_empty() {
                    return Err(Error::input(
                        Path::new(pack.location()),
                        "no selected column has the role of control",
                    ));
                }
                (Some(Arc::clone(pack.grid())), controls)
            }
            None if self.select.is_given() => {
                return Err(Error::request("--columns, --where and --exclude need --pack"));
            }
            None => {
                let contigs = self.genome.as_deref().map(genome::read_contigs).transpose()?;
                (contigs.map(|contigs| Grid::new(contigs, BIN_SIZE)).transpose()?.map(Arc::new), Vec::new())
            }
        };
        Ok(Session { inputs: self, experiments, grid, pack, controls })
    }
}

impl Session<'_> {
    /// Every file that is read.
    pub fn paths(&self) -> Vec<&Path> {
        let reads = self
            .experiments
            .iter()
            .flat_map(|experiment| experiment.treatments.iter().chain(&experiment.controls));
        reads
            .chain(&self.inputs.samples)
            .chain(&self.inputs.genome)
            .map(PathBuf::as_path)
            .chain(self.inputs.pack_path())
            .collect()
    }

    /// Without a grid there is no pack to share, and each experiment has the contigs of its own files.
    pub fn batches(&self) -> impl Iterator<Item = &[Experiment]> {
        self.experiments.chunks(if self.grid.is_some() { self.inputs.batch_size.into() } else { 1 })
    }

    pub fn load(&self, experiments: &[Experiment], console: &Console) -> Result<Vec<Ip>> {
        let options = self.inputs.filters.options();
        let paths: indexmap::IndexSet<&PathBuf> =
            experiments.iter().flat_map(|experiment| &experiment.controls).collect();
        let mut entries: Vec<Entry> = self
            .controls
            .iter()
            .map(|control| Entry { path: PathBuf::new(), info: control.info().clone() })
            .collect();
        entries.extend(paths.into_iter().map(Entry::new));
        manifest::name_unnamed(&mut entries);
        let entries = &entries[self.controls.len()..];

        crate::Progress::begin(console, "Reading", 0);
        let read = || self.read(experiments, entries, &options, console);
        let (treatments, controls) =
            self.pack.as_ref().map_or_else(read, |pack| pack.read_ahead_during(read))?;
        for column in &controls {
            column.info().reads.into_iter().for_each(|totals| console.note_reads(column.id(), totals));
        }
        let by_path: IndexMap<&PathBuf, Column> =
            entries.iter().map(|entry| &entry.path).zip(controls).collect();
        let ip = |(experiment, reads): (&Experiment, Reads)| {
            console.note_reads(&experiment.name, reads.totals());
            if reads.totals().kept == 0 {
                return Err(Error::input(&experiment.treatments[0], "no read is left to call peaks from"));
            }
            let own: indexmap::IndexSet<&PathBuf> = experiment.controls.iter().collect();
            Ok(Ip { reads, controls: own.into_iter().map(|path| by_path[path].clone()).collect() })
        };
        experiments.iter().zip(treatments).map(ip).collect()
    }

    fn read(
        &self,
        experiments: &[Experiment],
        controls: &[Entry],
        options: &ReadOptions,
        console: &Console,
    ) -> Result<(Vec<Reads>, Vec<Column>)> {
        let Some(grid) = &self.grid else {
            let treatments = experiments.iter().map(|experiment| &experiment.treatments[..]);
            let libraries: Vec<&[PathBuf]> =
                treatments.chain(controls.iter().map(|entry| std::slice::from_ref(&entry.path))).collect();
            let mut loaded = Reads::load_without_grid(&libraries, BIN_SIZE, options, console)?;
            let binned = loaded
                .drain(experiments.len()..)
                .zip(controls)
                .map(|(reads, entry)| reads.bin(entry.info.clone()))
                .collect::<Result<_>>()?;
            return Ok((loaded, binned));
        };
        // Controls come first, since only their bins are kept.
        let binned = binning::for_each_file(controls, options, |entry, options| {
            Reads::load(&[&entry.path], grid, options, console)?.bin(entry.info.clone())
        })?;
        Ok((
            binning::for_each_file(experiments, options, |experiment, options| {
                Reads::load(&experiment.treatments, grid, options, console)
            })?,
            binned,
        ))
    }
}
