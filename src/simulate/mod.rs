//! Seeded ChIP-seq studies with known sites, for the demo, the tests and the benchmarks.
//!
//! Every library samples one landscape of mappability, GC content, open chromatin, artefact pile-ups and copy
//! number, each with biases of its own. The controls are calibrated to 273 real ENCODE controls;
//! `docs/simulation.md` compares them. Everything is made tile by tile from the seed, so a genome of any size
//! takes little memory and the same seed gives the same bytes.

mod landscape;
mod library;
mod poisson;
mod reads;
mod writing;

use std::path::Path;
use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use self::landscape::Landscape;
use self::library::Library;
pub use self::writing::ReadFormat;
use crate::error::{Error, Result};
use crate::genome::{Contig, Contigs, Grid, Position, Region, Strand};
use crate::pack::{ColumnInfo, Layout, Provenance, TILE_BINS, Writer, tile_count};
use crate::progress::Progress;
use crate::staging::Staging;

const BIN_SIZE: Position = 100;

/// The shape of a study. The default is a small one at the depth of a typical human experiment.
#[derive(Clone, Debug)]
pub struct Design {
    /// The seed of all randomness.
    pub seed: u64,
    /// The genome's length.
    pub bases: u64,
    /// The number of contigs, which get shorter from first to last.
    pub contigs: usize,
    /// The number of controls in the pack.
    pub controls: usize,
    /// The number of cell types that the controls come from. The IP is of the first.
    pub cell_types: usize,
    /// Whether the IP is instead of a cell type that no control in the pack has.
    pub novel_cell_type: bool,
    /// The controls' depth, as a multiple of that of real ENCODE controls.
    pub control_depth: f64,
    /// Reads in each megabase of the IP, and of its matched control.
    pub reads_per_mb: f64,
    /// Binding sites, or domains, in each megabase.
    pub sites_per_mb: f64,
    /// The median site's enrichment over the mean background.
    pub enrichment: f64,
    /// Whether the IP marks domains of 2 to 200 kb, and not points.
    pub broad: bool,
    /// The mean fragment length.
    pub fragment_length: Position,
    /// The read length.
    pub read_length: Position,
    /// Whether both ends of each fragment are read.
    pub paired: bool,
}

impl Default for Design {
    fn default() -> Self {
        Self {
            seed: 1,
            bases: 20_000_000,
            contigs: 3,
            controls: 60,
            cell_types: 8,
            novel_cell_type: false,
            control_depth: 1.0,
            reads_per_mb: 9350.0,
            sites_per_mb: 20.0,
            enrichment: 8.0,
            broad: false,
            fragment_length: 200,
            read_length: 50,
            paired: false,
        }
    }
}

/// A study, ready to be written.
pub struct Study {
    design: Design,
    grid: Arc<Grid>,
    landscape: Landscape,
    controls: Vec<Library>,
}

impl Study {
    /// Lays out the genome and draws the libraries.
    pub fn new(design: Design) -> Result<Self> {
        let weights = (0..design.contigs).map(|contig| 5.0 - 4.0 * contig as f64 / design.contigs as f64);
        let unit = design.bases as f64 / weights.clone().sum::<f64>();
        if design.cell_types == 0 || !(1000.0..f64::from(Position::MAX) / 5.0).contains(&unit) {
            return Err(Error::request("a study needs a cell type, and contigs of 1 kb to 4 Gb"));
        } else if design.read_length == 0
            || design.read_length > design.fragment_length
            || design.fragment_length > 500
        {
            return Err(Error::request(
                "reads need a length from 1 to the fragment length, which is at most 500",
            ));
        }
        let contigs = (1..)
            .zip(weights)
            .map(|(number, weight)| Contig::new(format!("chr{number}"), (weight * unit) as Position));
        let grid = Arc::new(Grid::new(Contigs::new(contigs.collect())?, BIN_SIZE)?);
        let controls = (0..design.controls).map(|index| Library::control(&design, index)).collect();
        Ok(Self { landscape: Landscape::new(&design, &grid), design, grid, controls })
    }

    /// The genome and its bins.
    pub fn grid(&self) -> &Arc<Grid> {
        &self.grid
    }

    /// The true sites, one base each, or the true domains, with the enrichment of each.
    pub fn sites(&self) -> Vec<(Region, f32)> {
        let of_tile =
            |tile| self.landscape.tile(tile).sites.into_iter().map(|site| (site.region, site.enrichment));
        (0..tile_count(&self.grid)).into_par_iter().flat_map_iter(of_tile).collect()
    }

    /// Writes the controls' counts straight to a pack, with `celltype` and `lab` as metadata.
    pub fn write_pack(&self, path: &Path, compact: bool, progress: &dyn Progress) -> Result<()> {
        let info = |(index, control): (usize, &Library)| {
            let mut info = ColumnInfo::control(format!("control{:03}", index + 1));
            info.metadata.insert("celltype".into(), format!("type{}", control.cell_type + 1));
            info.metadata.insert("lab".into(), format!("lab{}", control.lab + 1));
            info
        };
        let description = format!("Simulated controls, seed {}", self.design.seed);
        let provenance = Provenance { name: "simulated".into(), description, ..Provenance::default() };
        let mut writer = Writer::create(
            path,
            &self.grid,
            self.controls.iter().enumerate().map(info).collect(),
            Layout { provenance, compact },
        )?;
        progress.begin("Simulating controls", writer.tiles_left() as u64);
        writer.write_tiles(writer.tiles_left(), |tile| {
            progress.advance(1);
            let scene = self.landscape.tile(tile.index());
            let (mut rates, mut counts) = ([0, 1].map(|_| Vec::with_capacity(TILE_BINS)), Vec::new());
            for (column, control) in self.controls.iter().enumerate() {
                let mut rng = control.rates(&scene, &mut rates);
                for strand in Strand::BOTH {
                    poisson::sample(&rates[strand as usize], &mut rng, &mut counts);
                    tile.set(column, strand, &counts)?;
                }
            }
            Ok(())
        })?;
        writer.finish()
    }

    /// Stages the IP's reads, sorted by position.
    pub fn write_ip(
        &self,
        staging: &mut Staging,
        path: &Path,
        format: ReadFormat,
        progress: &dyn Progress,
    ) -> Result<()> {
        writing::write(self, &Library::ip(&self.design), staging, path, format, progress)
    }

    /// Stages the reads of the IP's matched control, which is not in the pack.
    pub fn write_matched_control(
        &self,
        staging: &mut Staging,
        path: &Path,
        format: ReadFormat,
        progress: &dyn Progress,
    ) -> Result<()> {
        writing::write(self, &Library::matched_control(&self.design), staging, path, format, progress)
    }
}

type Rng = Xoshiro256PlusPlus;

/// An independent stream for each purpose and item, so that nothing depends on the order of work.
fn stream(seed: u64, purpose: &str, item: usize) -> Rng {
    Rng::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(
        &[purpose.as_bytes(), &item.to_le_bytes()].concat(),
        seed,
    ))
}

/// A log-normal factor with median 1.
fn spread(rng: &mut Rng, sigma: f32) -> f32 {
    (sigma * rand::RngExt::sample::<f32, _>(rng, rand_distr::StandardNormal)).exp()
}
