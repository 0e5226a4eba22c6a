//! One library's view of the landscape.

use rand::RngExt;
use statrs::distribution::{ContinuousCDF, Normal};

use super::landscape::Scene;
use super::{BIN_SIZE, Design, Rng, spread, stream};

const LABS: usize = 6;
/// Real controls have a mean of 0.38 reads in a bin of one strand, from 0.02 to 2.
const MEAN_DEPTH: f64 = 0.38;
const DEPTH_SIGMA: f64 = 0.62;
/// The landscape's mean, by which a library's rates are divided to give it the depth asked for.
const MEAN_HEIGHT: f32 = 1.07;
/// Each library has noise of its own, constant over this many bins.
const NOISE_BINS: usize = 64;

pub struct Library {
    pub cell_type: usize,
    pub lab: usize,
    /// Whether it has the study's sites.
    pub bound: bool,
    /// Reads in an average bin of one strand.
    pub depth: f32,
    gc_bias: f32,
    open_bias: f32,
    artefact_bias: f32,
    /// How many bins a read's 5′ end lies from its fragment's centre.
    shift: usize,
    seed: u64,
}

/// Controls take the cell types below `cell_types`, which leaves that one for a novel IP.
pub fn ip_cell_type(design: &Design) -> usize {
    if design.novel_cell_type { design.cell_types } else { 0 }
}

impl Library {
    /// Depths are even quantiles of a log-normal, in scrambled order, so that few controls are typical too.
    pub fn control(design: &Design, index: usize) -> Self {
        let key = |control| stream(design.seed, "depth", control).random::<u64>();
        let rank = (0..design.controls).filter(|&other| key(other) < key(index)).count();
        let normal = Normal::standard().inverse_cdf((rank as f64 + 0.5) / design.controls as f64);
        let depth = (MEAN_DEPTH * (DEPTH_SIGMA * (normal - DEPTH_SIGMA / 2.0)).exp()).clamp(0.02, 2.0);
        let lab = stream(design.seed, "lab of", index).random_range(0..LABS);
        Self::new(
            design,
            stream(design.seed, "control", index),
            index % design.cell_types,
            lab,
            depth * design.control_depth,
        )
    }

    pub fn matched_control(design: &Design) -> Self {
        let depth = design.reads_per_mb * f64::from(BIN_SIZE) / 2e6;
        Self::new(design, stream(design.seed, "matched", 0), ip_cell_type(design), 0, depth)
    }

    /// Its background is thinned by the share of reads that the sites take.
    pub fn ip(design: &Design) -> Self {
        let width = if design.broad { 25_000.0 } else { 1.38 * f64::from(design.fragment_length) };
        let in_sites =
            design.sites_per_mb * width / 1e6 * (design.enrichment - f64::from(design.broad)).max(0.0);
        let depth = design.reads_per_mb * f64::from(BIN_SIZE) / 2e6 / (1.0 + in_sites);
        Self {
            bound: true,
            ..Self::new(design, stream(design.seed, "ip", 0), ip_cell_type(design), 0, depth)
        }
    }

    fn new(design: &Design, mut rng: Rng, cell_type: usize, lab: usize, depth: f64) -> Self {
        let mut of_lab = stream(design.seed, "lab", lab);
        Self {
            cell_type,
            lab,
            bound: false,
            depth: depth as f32,
            gc_bias: 0.15 + of_lab.random_range(-0.12..0.12) + rng.random_range(-0.06..0.06),
            open_bias: spread(&mut of_lab, 0.3) * spread(&mut rng, 0.25),
            artefact_bias: spread(&mut rng, 0.3),
            shift: ((design.fragment_length + BIN_SIZE) / (2 * BIN_SIZE)) as usize,
            seed: rng.random(),
        }
    }

    /// Sets the expected reads in each bin of each strand, and returns the stream to sample them from.
    ///
    /// Chromatin acts on fragments, so it shows upstream on the forward strand and downstream on the reverse.
    /// Mappability and artefacts act on reads. Point sites are not included.
    pub fn rates(&self, scene: &Scene<'_>, rates: &mut [Vec<f32>; 2]) -> Rng {
        let mut rng = stream(self.seed, "tile", scene.tile);
        let cells = scene.bins.len();
        let mut fragments = vec![1.0f32; cells];
        for open in &scene.open {
            let height = open.heights[self.cell_type] * self.open_bias;
            let reach = (open.centre - open.half_width) as usize
                ..cells.min((open.centre + open.half_width) as usize + 1);
            for cell in reach.filter(|_| height > 0.0) {
                fragments[cell] +=
                    height * (1.0 - ((cell as f32 + 0.5 - open.centre) / open.half_width).powi(2)).max(0.0);
            }
        }
        for site in scene.sites.iter().filter(|site| self.bound && site.cells.len() > 1) {
            fragments[site.cells.clone()].iter_mut().for_each(|rate| *rate *= site.enrichment);
        }
        for (run, ratio) in scene.copy_number(self.cell_type).filter(|&(_, ratio)| ratio != 1.0) {
            fragments[run].iter_mut().for_each(|rate| *rate *= ratio);
        }
        for (rates, gc) in fragments.chunks_mut(NOISE_BINS).zip(scene.gc.chunks(NOISE_BINS)) {
            let level = self.depth / MEAN_HEIGHT * spread(&mut rng, 0.05);
            // A square stands in for the exponential, and vectorises.
            rates
                .iter_mut()
                .zip(gc)
                .for_each(|(rate, gc)| *rate *= level * (1.0 + 0.5 * self.gc_bias * gc).powi(2));
        }

        let shift = self.shift.min(cells - 1);
        let [forward, reverse] = rates;
        forward.clear();
        forward.extend(&fragments[shift..]);
        forward.resize(cells, fragments[cells - 1]);
        reverse.clear();
        reverse.resize(shift, fragments[0]);
        reverse.extend(&fragments[..cells - shift]);
        for artefact in &scene.artefacts {
            let height = self.depth * self.artefact_bias * artefact.height * spread(&mut rng, 0.2);
            rates
                .iter_mut()
                .flat_map(|rates| &mut rates[artefact.cells.clone()])
                .for_each(|rate| *rate += height);
        }
        for rates in rates {
            rates.iter_mut().zip(&scene.mappability).for_each(|(rate, share)| *rate *= share);
        }
        rng
    }
}
