//! The ridge background over the whole genome, in little memory.

use std::ops::Range;

use super::library::Library;
use crate::background::{Background, Fit, Predictor};
use crate::error::Result;
use crate::genome::Bin;
use crate::pack::{TILE_BINS, tile_count, windows};

/// Each strand's values as the upper halves of `f32`s, since 0.2% is precise enough; or none, for zeros.
type Tile = [Vec<u16>; 2];

/// One IP's ridge background.
pub struct Field {
    /// Unlike one long array, these fit into the memory that pass one has freed.
    tiles: Vec<Tile>,
    /// Reads on each base of both strands, in the bins that were fitted.
    pub mean: f64,
    /// The share of that mean that comes from the controls, and not from the intercept.
    pub from_controls: f64,
    /// The variance that the controls' counting noise gives each read of their part.
    pub noise: f64,
}

fn shorten(values: &[f32]) -> Vec<u16> {
    values.iter().map(|value| (value.to_bits().wrapping_add(0x8000) >> 16) as u16).collect()
}

impl Field {
    /// Pass two, over the tiles in which any IP has reads.
    pub fn predict(libraries: &[Library], fits: &[Fit], predictor: &Predictor<'_>) -> Result<Vec<Self>> {
        let tiles = tile_count(libraries[0].grid());
        let wanted = |tile: &usize| libraries.iter().any(|library| library.column.may_hold_counts(*tile));
        let mut places: Vec<_> =
            (0..tiles).filter(wanted).map(|tile| (tile, vec![Tile::default(); fits.len()])).collect();
        predictor.fill(&mut places, |tile, place, fit, strand, values| {
            if libraries[fit].column.may_hold_counts(tile) {
                place[fit][strand as usize] = shorten(values);
            }
        })?;
        let field = |(index, (library, fit)): (usize, _)| {
            let mut own = vec![Tile::default(); tiles];
            places.iter_mut().for_each(|(tile, place)| std::mem::swap(&mut own[*tile], &mut place[index]));
            Self::new(own, library, fit)
        };
        Ok(libraries.iter().zip(fits).enumerate().map(field).collect())
    }

    pub fn from_background([forward, reverse]: Background, library: &Library, fit: &Fit) -> Self {
        let tiles = forward.chunks(TILE_BINS).zip(reverse.chunks(TILE_BINS));
        Self::new(
            tiles.map(|(forward, reverse)| [shorten(forward), shorten(reverse)]).collect(),
            library,
            fit,
        )
    }

    fn new(tiles: Vec<Tile>, library: &Library, fit: &Fit) -> Self {
        let controls: f64 = fit.used().iter().map(|&control| fit.contribution(control)).sum();
        let variance: f64 =
            fit.used().iter().map(|&control| fit.contribution(control) * fit.mean_weight(control)).sum();
        // Too few reads leave nothing to fit, and then the plain mean serves.
        let fitted =
            2.0 * (controls + fit.mean_weight(fit.controls().len())) / f64::from(library.grid().bin_size());
        let plain = library.reads.totals().kept.max(1) as f64 / library.covered_bases();
        let mean = if fitted > plain / 100.0 { fitted } else { plain / 100.0 };
        let from_controls = 2.0 * controls / f64::from(library.grid().bin_size()) / mean;
        Self { tiles, mean, from_controls, noise: if controls > 0.0 { variance / controls } else { 0.0 } }
    }

    /// The forward and the reverse value of each of some bins.
    pub fn values(&self, bins: Range<Bin>) -> Vec<[f32; 2]> {
        let lengthen = |short: u16| f32::from_bits(u32::from(short) << 16);
        let mut values = Vec::with_capacity(bins.len());
        for (tile, window) in windows(bins) {
            match self.tiles[tile].each_ref().map(|strand| strand.get(window.clone())) {
                [Some(forward), Some(reverse)] => {
                    values.extend(forward.iter().zip(reverse).map(|(&a, &b)| [lengthen(a), lengthen(b)]));
                }
                _ => values.resize(values.len() + window.len(), [0.0; 2]),
            }
        }
        values
    }
}
