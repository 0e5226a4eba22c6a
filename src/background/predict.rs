//! Pass two: the weighted sum of the controls.

use std::ops::Range;

use rayon::prelude::*;

use super::Fit;
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Strand};
use crate::pack::scan::{Cells, Cursor, Pool, TILE_RUN, WeightedSum, Weights};
use crate::pack::{Column, Parity, TILE_BINS, tile_bins};

/// Controls that are decoded before they are summed. More would fall out of the cache.
const GROUP: usize = 16;

/// The expected counts of a run of bins, for the forward and the reverse strand. They can be negative.
pub type Background = [Vec<f32>; 2];

/// Computes the backgrounds of some fits, decoding their controls once for all of them.
pub struct Predictor<'a> {
    grid: &'a Grid,
    controls: &'a [Column],
    /// For each fit and strand.
    weights: Vec<[Weights; 2]>,
    workers: Pool<'a, Worker<'a>>,
}

struct Worker<'a> {
    cursor: Cursor<'a>,
    /// For each strand.
    groups: [Vec<Cells>; 2],
    /// For each fit and strand.
    sums: Vec<[WeightedSum; 2]>,
    values: Vec<f32>,
}

impl<'a> Predictor<'a> {
    /// The fits must come from one call of [`fit`](super::fit), on `grid`.
    pub fn new(grid: &'a Grid, fits: &'a [Fit]) -> Self {
        let controls = fits.first().map_or(&[][..], Fit::controls);
        let rounded = |fit: &Fit, strand| {
            let (for_even, for_odd) = (fit.weights(strand, Parity::Odd), fit.weights(strand, Parity::Even));
            let mut pairs: Vec<[f64; 2]> =
                for_even.iter().zip(for_odd).map(|(&even, &odd)| [even, odd]).collect();
            let intercept = pairs.pop().unwrap_or_default();
            Weights::new(pairs, intercept)
        };
        let weights = fits.iter().map(|fit| Strand::BOTH.map(|strand| rounded(fit, strand))).collect();
        Self::with_weights(grid, controls, weights)
    }

    /// Gives the plain sum of the `controls`, as if it were one fit.
    pub(crate) fn pooling(grid: &'a Grid, controls: &'a [Column]) -> Self {
        let ones = Strand::BOTH.map(|_| Weights::new(vec![[1.0; 2]; controls.len()], [0.0; 2]));
        Self::with_weights(grid, controls, vec![ones])
    }

    fn with_weights(grid: &'a Grid, controls: &'a [Column], weights: Vec<[Weights; 2]>) -> Self {
        let fits = weights.len();
        let workers = Pool::new(move || Worker {
            cursor: Cursor::new(controls),
            groups: Strand::BOTH.map(|_| vec![Cells::default(); GROUP.min(controls.len())]),
            sums: (0..fits).map(|_| Default::default()).collect(),
            values: vec![0.0; TILE_BINS],
        });
        Self { grid, controls, weights, workers }
    }

    /// Each fit's background over a run of bins, computed in parallel.
    pub fn predict(&self, bins: Range<Bin>) -> Result<Vec<Background>> {
        if bins.end > self.grid.bins() {
            return Err(Error::request(format!("bins {bins:?} run past the last of {}", self.grid.bins())));
        }
        let tiles = bins.start / TILE_BINS..bins.end.div_ceil(TILE_BINS);
        let mut backgrounds: Vec<Background> =
            self.weights.iter().map(|_| [0, 1].map(|_| vec![0.0; tiles.len() * TILE_BINS])).collect();
        let mut cutters: Vec<_> =
            backgrounds.as_flattened_mut().iter_mut().map(|values| values.chunks_mut(TILE_BINS)).collect();
        let mut shares: Vec<(usize, Vec<&mut [f32]>)> =
            tiles.map(|tile| (tile, cutters.iter_mut().flat_map(Iterator::next).collect())).collect();
        self.fill(&mut shares, |_, out, fit, strand, values| {
            out[2 * fit + strand as usize][..values.len()].copy_from_slice(values);
        })?;
        for values in backgrounds.as_flattened_mut() {
            values.drain(..bins.start % TILE_BINS);
            values.truncate(bins.len());
        }
        Ok(backgrounds)
    }

    /// Sums some tiles in parallel, and has `keep` put each fit's values for each strand in that tile's place.
    pub(crate) fn fill<T: Send>(
        &self,
        places: &mut [(usize, T)],
        keep: impl Fn(usize, &mut T, usize, Strand, &[f32]) + Sync,
    ) -> Result<()> {
        places.par_chunks_mut(TILE_RUN).with_max_len(1).try_for_each(|run| {
            self.workers.with(|worker| {
                run.iter_mut().try_for_each(|(tile, place)| {
                    self.sum_tile(worker, *tile, |fit, strand, values| {
                        keep(*tile, place, fit, strand, values)
                    })
                })
            })
        })
    }

    fn sum_tile(
        &self,
        worker: &mut Worker<'_>,
        tile: usize,
        mut emit: impl FnMut(usize, Strand, &[f32]),
    ) -> Result<()> {
        let Worker { cursor, groups, sums, values } = worker;
        sums.as_flattened_mut().iter_mut().for_each(WeightedSum::clear);
        for first in (0..self.controls.len()).step_by(GROUP) {
            let members = GROUP.min(self.controls.len() - first);
            // This is the order in which the chunks are stored.
            for member in 0..members {
                for (strand, group) in Strand::BOTH.into_iter().zip(&mut *groups) {
                    cursor.decode(tile, first + member, strand, &mut group[member])?;
                }
            }
            for (strand, group) in groups.iter().enumerate() {
                for (sums, weights) in sums.iter_mut().zip(&self.weights) {
                    sums[strand].add(&weights[strand], first, &group[..members]);
                }
            }
        }
        let values = &mut values[..tile_bins(self.grid, tile).len()];
        for (fit, (sums, weights)) in sums.iter().zip(&self.weights).enumerate() {
            for strand in Strand::BOTH {
                sums[strand as usize].finish(&weights[strand as usize], values);
                emit(fit, strand, values);
            }
        }
        Ok(())
    }
}
