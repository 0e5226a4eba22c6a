//! What all libraries of a study share: the genome's biases, and its true sites.

use std::ops::Range;
use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::{BIN_SIZE, Design, Rng, poisson, spread, stream};
use crate::genome::{Bin, Grid, Region};
use crate::pack::tile_bins;

// Features in each megabase.
const UNMAPPABLE_PER_MB: f32 = 45.0;
const OPEN_PER_MB: f32 = 60.0;
const ARTEFACTS_PER_MB: f32 = 1.6;

/// The share of open regions that every cell type has. Each other one is open in a quarter of them.
const CONSTITUTIVE: f64 = 0.4;
/// The share of sites that lie in the IP's open chromatin.
const SITES_IN_OPEN: f64 = 0.4;
/// Copy number is constant over stretches of this many bins, on average.
const COPY_BINS: usize = 15_000;
/// Sites keep this far from each other and from the ends of tiles and contigs.
const MARGIN_BINS: usize = 12;

/// A bump of open chromatin, with its height in each cell type.
pub struct Open {
    pub centre: f32,
    pub half_width: f32,
    pub heights: Vec<f32>,
}

/// A few bins that attract reads on both strands, as a collapsed repeat does.
pub struct Artefact {
    pub cells: Range<usize>,
    pub height: f32,
}

pub struct Site {
    pub region: Region,
    pub cells: Range<usize>,
    pub enrichment: f32,
}

/// One tile of the landscape. Positions are cells of the tile.
pub struct Scene<'a> {
    pub tile: usize,
    pub bins: Range<Bin>,
    /// The share of each bin that reads can be placed in.
    pub mappability: Vec<f32>,
    /// Standard normal, and smooth over about a kilobase.
    pub gc: Vec<f32>,
    pub open: Vec<Open>,
    pub artefacts: Vec<Artefact>,
    pub sites: Vec<Site>,
    landscape: &'a Landscape,
}

pub struct Landscape {
    design: Design,
    grid: Arc<Grid>,
    /// For each cell type, the bins at which its copy number changes, and the new ratio to normal.
    copy_number: Vec<Vec<(Bin, f32)>>,
    /// Assembly gaps.
    gaps: Vec<Range<Bin>>,
}

impl Landscape {
    pub fn new(design: &Design, grid: &Arc<Grid>) -> Self {
        let changes = |cell_type| {
            let mut rng = stream(design.seed, "copy number", cell_type);
            let (mut changes, mut bin) = (Vec::new(), 0);
            while bin < grid.bins() {
                changes
                    .push((bin, [0.5, 1.5, 1.5, 2.0].get(rng.random_range(0..25)).copied().unwrap_or(1.0)));
                bin += rng.random_range(COPY_BINS / 5..COPY_BINS * 9 / 5);
            }
            changes
        };
        // A centromere in each contig.
        let gap = |contig| {
            let bins = grid.contig_bins(contig);
            let start = bins.start + bins.len() * 2 / 5;
            start..start + bins.len() / 25
        };
        let (copy_number, gaps) =
            ((0..=design.cell_types).map(changes).collect(), (0..grid.contigs().len()).map(gap).collect());
        Self { design: design.clone(), grid: Arc::clone(grid), copy_number, gaps }
    }

    pub fn tile(&self, tile: usize) -> Scene<'_> {
        let (bins, mut rng) = (tile_bins(&self.grid, tile), stream(self.design.seed, "landscape", tile));
        let cells = bins.len();
        let number =
            |per_mb: f32, rng: &mut Rng| poisson::one(per_mb * (cells * BIN_SIZE as usize) as f32 / 1e6, rng);
        let stretch = |length: f32, rng: &mut Rng| {
            let start = rng.random_range(0..cells);
            start..cells.min(start + length.ceil() as usize)
        };

        let mut mappability = vec![1.0; cells];
        for _ in 0..number(UNMAPPABLE_PER_MB, &mut rng) {
            let repeat = stretch(8.0 * spread(&mut rng, 1.0), &mut rng);
            mappability[repeat].fill([0.0, 0.0, 0.2, 0.5][rng.random_range(0..4)]);
        }
        let first_gap = self.gaps.partition_point(|gap| gap.end <= bins.start);
        for gap in self.gaps[first_gap..].iter().take_while(|gap| gap.start < bins.end) {
            mappability[gap.start.saturating_sub(bins.start)..cells.min(gap.end - bins.start)].fill(0.0);
        }
        let mut level: f32 = rng.sample(StandardNormal);
        let mut drift = |_| {
            level = 0.9 * level + 0.19f32.sqrt() * rng.sample::<f32, _>(StandardNormal);
            level
        };
        let gc = (0..cells).map(&mut drift).collect();

        let open = (0..number(OPEN_PER_MB, &mut rng)).map(|_| self.open_region(cells, &mut rng)).collect();
        let artefact = |rng: &mut Rng| Artefact {
            cells: stretch(rng.random_range(1.0..5.0), rng),
            height: 29.0 * spread(rng, 0.55),
        };
        let artefacts = (0..number(ARTEFACTS_PER_MB, &mut rng)).map(|_| artefact(&mut rng)).collect();
        let mut scene =
            Scene { tile, bins, mappability, gc, open, artefacts, sites: Vec::new(), landscape: self };
        let mut rng = stream(self.design.seed, "sites", tile);
        for _ in 0..number(self.design.sites_per_mb as f32, &mut rng) {
            // A site that finds no room in a few tries is left out.
            let site = (0..8).find_map(|_| self.site(&scene, &mut rng));
            scene.sites.extend(site);
        }
        scene.sites.sort_by_key(|site| site.region);
        scene
    }

    fn open_region(&self, cells: usize, rng: &mut Rng) -> Open {
        let (height, everywhere) = (2.0 * spread(rng, 0.6), rng.random_bool(CONSTITUTIVE));
        let in_cell_type = |_| f32::from(everywhere || rng.random_bool(0.25)) * height * spread(rng, 0.2);
        let heights = (0..=self.design.cell_types).map(in_cell_type).collect();
        Open { centre: rng.random_range(0.0..cells as f32), half_width: 5.0 * spread(rng, 0.4), heights }
    }

    fn site(&self, scene: &Scene<'_>, rng: &mut Rng) -> Option<Site> {
        let design = &self.design;
        let open = scene
            .open
            .get(rng.random_range(0..scene.open.len().max(1)))
            .filter(|_| !design.broad && rng.random_bool(SITES_IN_OPEN));
        let start = match open {
            Some(open) if open.heights[super::library::ip_cell_type(design)] == 0.0 => return None,
            Some(open) => (open.centre + open.half_width * rng.random_range(-0.5..0.5)) as usize,
            None => rng.random_range(0..scene.bins.len()),
        };
        let cells = start
            ..start + if design.broad { (150.0 * spread(rng, 1.0)).clamp(20.0, 2000.0) as usize } else { 1 };
        let room = start.checked_sub(MARGIN_BINS)?..cells.end + MARGIN_BINS;
        let mappable = scene.mappability.get(room.clone())?.iter().sum::<f32>() / room.len() as f32;
        let contig = self.grid.contig_of(scene.bins.start + room.start);
        let crowded =
            scene.sites.iter().any(|site| site.cells.start < room.end && room.start < site.cells.end);
        if crowded
            || mappable < if design.broad { 0.8 } else { 0.99 }
            || contig != self.grid.contig_of(scene.bins.start + room.end - 1)
        {
            return None;
        }
        let mut region = self.grid.span(scene.bins.start + cells.start..scene.bins.start + cells.end);
        if !design.broad {
            region.start += rng.random_range(0..BIN_SIZE);
            region.end = region.start + 1;
        }
        Some(Site {
            region,
            cells,
            enrichment: design.enrichment as f32 * spread(rng, if design.broad { 0.3 } else { 0.8 }),
        })
    }
}

impl Scene<'_> {
    /// Each run of cells with one copy number in a cell type, and its ratio to normal.
    pub fn copy_number(&self, cell_type: usize) -> impl Iterator<Item = (Range<usize>, f32)> {
        let changes = &self.landscape.copy_number[cell_type];
        let changes = &changes[changes.partition_point(|&(bin, _)| bin <= self.bins.start) - 1..];
        let ends = changes.iter().skip(1).map(|&(bin, _)| bin).chain([Bin::MAX]);
        let within = changes.iter().zip(ends).take_while(|&(&(start, _), _)| start < self.bins.end);
        within.map(|(&(start, ratio), end)| {
            (start.saturating_sub(self.bins.start)..end.min(self.bins.end) - self.bins.start, ratio)
        })
    }
}
