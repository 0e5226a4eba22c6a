//! The expected reads in a window: the background at several scales, times the IP's own level.

use super::copy_number;
use super::ends::{Base, Window};
use super::field::Field;
use super::terrain::{SCALES, Terrain};

/// The width of the second scale.
const KILOBASE: Base = 1000;
/// Bins up to this wide show the shape of a pile-up well enough.
const FINE_BIN: Base = 200;
/// A cell tells of the IP's level only if the controls have this share of their usual reads in it.
const INFORMATIVE: f64 = 0.3;

/// How far below the usual level the controls can bring a window's expectation.
const FLOOR_DIP: f64 = 0.25;
/// The controls' height counts from this many standard deviations above nothing, in full by degrees, and this share
/// of it is taken to show in the IP.
const DOUBT: f64 = 2.25;
const CERTAIN_SHARE: f64 = 0.75;
/// Undoing more shrinkage than this would blow up weights that are mere noise.
const LEAST_SHARE: f64 = 0.1;

/// The weight of each scale. Many controls put it on the fine scales, and few or shallow ones on the coarse.
pub type Blend = [f64; SCALES];

/// Where a search for the blend starts.
pub const FIRST_BLEND: Blend = [0.5, 0.3, 0.1, 0.1, 0.0];

/// What is expected in one window.
#[derive(Clone, Copy)]
pub struct Expected {
    /// The reads that each scale would give, at the IP's own level.
    pub scales: [f64; SCALES],
    /// Their blend, raised where the controls clearly pile up.
    pub reads: f64,
    /// What an ordinary window nearby expects.
    pub usual: f64,
    /// What a pile-up could give that bins are too wide to place.
    hidden: f64,
}

impl Expected {
    /// How far the controls raise or lower this window.
    pub fn relief(&self) -> f64 {
        self.reads / self.usual
    }

    /// Controls that are empty may only have had shorter reads, so emptiness is no promise of a low mean.
    pub fn floor(&self) -> f64 {
        self.hidden.max(self.usual * (1.0 - FLOOR_DIP * self.relief().min(1.0)))
    }
}

/// The expectation over one piece.
pub struct Expectation<'a> {
    pub terrain: &'a Terrain,
    field: &'a Field,
    blend: Blend,
    /// The IP's own level in each cell.
    levels: Vec<f32>,
}

impl<'a> Expectation<'a> {
    pub fn new(terrain: &'a Terrain, field: &'a Field, blend: Blend) -> Self {
        let mut expectation = Self::level_with_the_controls(terrain, field, blend);
        expectation.levels = copy_number::levels(expectation.cells(), terrain.cell_bases);
        expectation
    }

    /// The expectation if the IP had no level of its own.
    pub fn level_with_the_controls(terrain: &'a Terrain, field: &'a Field, blend: Blend) -> Self {
        Self { terrain, field, blend, levels: vec![1.0; terrain.cells.len()] }
    }

    /// The observed and the expected reads of each cell's ordinary bins, or zeros if they tell nothing.
    pub fn cells(&self) -> Vec<[f32; 2]> {
        let [fine, kilobase, near, far, constant] = self.blend;
        let (least, constant) =
            (INFORMATIVE * self.field.mean * self.blend.iter().sum::<f64>(), constant * self.field.mean);
        let of_cell = |cell: &super::terrain::Cell| {
            let coarse = near * f64::from(cell.coarse[0]) + far * f64::from(cell.coarse[1]) + constant;
            let expected = (fine + kilobase) * f64::from(cell.background) + coarse * f64::from(cell.bases);
            if expected > least * f64::from(cell.bases) { [cell.observed, expected as f32] } else { [0.0; 2] }
        };
        self.terrain.cells.iter().map(of_cell).collect()
    }

    pub fn set_levels(&mut self, levels: Vec<f32>) {
        self.levels = levels;
    }

    /// The reads on each base of an ordinary window in a cell.
    #[inline]
    pub fn usual_rate(&self, cell: usize) -> f64 {
        let wide = f64::from(self.terrain.cells[cell].coarse[1]);
        let wide = if wide > INFORMATIVE * self.field.mean { wide } else { self.field.mean };
        let (from_controls, constant) =
            (self.blend[..SCALES - 1].iter().sum::<f64>(), self.blend[SCALES - 1]);
        (from_controls * wide + constant * self.field.mean) * f64::from(self.levels[cell])
    }

    #[inline]
    pub fn at(&self, centre: Base, window: Window) -> Expected {
        let (terrain, field, width) = (self.terrain, self.field, window.width() as f64);
        let cell = terrain.cell_at(centre);
        let [near, far] = terrain.cells[cell].coarse.map(f64::from);
        let rates = [
            terrain.rate(centre, window),
            terrain.rate(centre, window.resized(KILOBASE)),
            near,
            far,
            field.mean,
        ];
        let to_reads = width * f64::from(self.levels[cell]);
        let scales = rates.map(|rate| rate * to_reads);
        let blended: f64 = scales.iter().zip(self.blend).map(|(reads, weight)| reads * weight).sum();

        // Least squares shrinks noisy controls toward the mean, tall pile-ups too. Where the controls leave no
        // doubt, their full height counts.
        let share = field.from_controls.clamp(LEAST_SHARE, 1.0);
        let of_controls = |rate: f64, bases: f64| (rate - (1.0 - share) * field.mean).max(0.0) * bases;
        let in_ip = |reads: f64| {
            let certain = (reads - DOUBT * DOUBT * field.noise) / share;
            certain / width * to_reads * self.blend.iter().sum::<f64>() * CERTAIN_SHARE
        };
        // A wide bin hides where its reads lie, so all that the bins around have in excess may be in the window.
        let hidden = (terrain.bin_size > FINE_BIN).then(|| {
            let around = window.resized(window.width() + 2 * terrain.bin_size);
            let bases = around.width() as f64;
            let (reads, usual) = (of_controls(terrain.rate(centre, around), bases), of_controls(far, bases));
            in_ip(reads - usual - DOUBT * (field.noise * usual).sqrt() + of_controls(far, width))
        });
        let (reads, usual) =
            (blended.max(in_ip(of_controls(rates[0], width))), self.usual_rate(cell) * width);
        Expected { scales, reads, usual, hidden: hidden.unwrap_or(0.0) }
    }
}
