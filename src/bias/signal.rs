//! The IP's counts against the model's.

use super::scales::whole_bins;
use super::variables::{Variables, pieces};
use super::{Decomposition, Scale};
use crate::error::Result;
use crate::genome::Region;
use crate::pack::TILE_BINS;

/// The IP's reads in a region.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    /// Those that were counted. A partly covered bin gives its share.
    pub observed: f64,
    /// Those that the predictors account for.
    pub background: f64,
}

impl Signal {
    /// What is left. It can be negative.
    pub fn purified(&self) -> f64 {
        self.observed - self.background
    }
}

/// The signal in regions of any width, by the model of one scale.
pub fn of_regions(variables: &Variables, scale: &Scale, regions: &[Region]) -> Result<Vec<Signal>> {
    let bins_in_window = f64::from(scale.window / variables.grid().bin_size());
    let signals = variables.sums(regions)?.into_iter().map(|sums| {
        let terms = sums.values.iter().enumerate();
        let terms = terms.map(|(at, &sum)| if variables.is_track(at) { sum / bins_in_window } else { sum });
        let background = scale.regression.predict(sums.bins / bins_in_window, terms);
        Signal { observed: sums.values[variables.ip()], background }
    });
    Ok(signals.collect())
}

impl Decomposition {
    /// The signal in up to `most` of the windows that a scale was fitted on, evenly spaced.
    pub fn sample(&self, scale: &Scale, most: usize) -> Result<Vec<Signal>> {
        let (grid, size) = (self.grid(), (scale.window / self.grid().bin_size()).max(1) as usize);
        let windows = (0..grid.contigs().len()).flat_map(|contig| pieces(whole_bins(grid, contig), size));
        let fitted =
            windows.filter(|bins| bins.len() == size && self.variables.blacklisted[bins.clone()].not_any());
        let chosen = fitted.step_by(scale.windows.div_ceil(most.max(1)).max(1));
        of_regions(&self.variables, scale, &chosen.map(|bins| grid.span(bins)).collect::<Vec<_>>())
    }

    /// The purified signal of every bin, in genome order. Most neighbours of equal value are joined.
    pub fn track(&self) -> Result<impl Iterator<Item = Result<(Region, f32)>>> {
        let (grid, model, mut reader) = (self.grid(), &self.scales[0], self.variables.reader()?);
        let mut purify = move |bins: std::ops::Range<usize>| {
            let values = reader.read(bins.clone())?;
            let mut track = Vec::with_capacity(bins.len());
            for (row, bin) in bins.enumerate() {
                let region = grid.span(bin..bin + 1);
                let signal = if region.width() < grid.bin_size() {
                    of_regions(&self.variables, model, &[region])?[0]
                } else {
                    let background = model.regression.predict(1.0, values.iter().map(|values| values[row]));
                    Signal { observed: values[self.variables.ip()][row], background }
                };
                track.push((region, signal.purified() as f32));
            }
            track.dedup_by(|next, kept| {
                let same = next.1 == kept.1 && next.0.contig == kept.0.contig;
                kept.0.end = if same { next.0.end } else { kept.0.end };
                same
            });
            Ok(track.into_iter().map(Ok).collect())
        };
        Ok(pieces(0..grid.bins(), TILE_BINS)
            .flat_map(move |bins| purify(bins).unwrap_or_else(|error| vec![Err(error)])))
    }
}
