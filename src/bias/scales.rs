//! The regression at every window size, from one pass over the bins.
//!
//! The genome is cut into stretches that no window crosses. Summing a stretch's windows in pairs gives those
//! of the next scale, so all scales together cost twice the first.

use std::ops::Range;

use rayon::prelude::*;

use super::variables::{Reader, Variables, pieces};
use crate::error::{Error, Result};
use crate::genome::{Bin, Grid, Position};
use crate::pack::TILE_BINS;
use crate::progress::Progress;
use crate::stats::moments::Moments;
use crate::stats::staged::Regression;

/// The last doubling to stay under this is the one nearest to 1 Mb.
const WIDEST: Position = 1_414_213;
/// A scale beyond the first needs this many windows, and two for each coefficient.
const MIN_WINDOWS: usize = 10;
/// The bins that are read and centred together, unless the widest window has more.
const BLOCK_BINS: usize = TILE_BINS;
/// The blocks that a thread takes at a time. It is fixed, so that sums do not depend on the threads.
const BLOCK_RUN: usize = 64;

/// The staged regression in windows of one size.
#[derive(Clone, Debug)]
pub struct Scale {
    /// The width of a window, in bases.
    pub window: Position,
    /// The number of windows that were fitted.
    pub windows: usize,
    /// The model of the IP's count in a window, from each track's mean and each other predictor's sum.
    pub regression: Regression,
}

pub fn fit(variables: &Variables, progress: &dyn Progress) -> Result<Vec<Scale>> {
    let (grid, ip) = (variables.grid(), variables.ip());
    let levels = (WIDEST / grid.bin_size()).max(1).ilog2() as usize + 1;
    let moments = gather(variables, levels, progress)?;
    if moments[0].rows() < ip + 2 {
        return Err(Error::request(format!("{} bins are too few to fit {ip} predictors", moments[0].rows())));
    } else if !moments[0].varies(ip) {
        let count = moments[0].mean(ip);
        return Err(Error::request(format!(
            "the IP has {count} reads in every bin, so there is nothing to explain"
        )));
    }
    let fit_level = |(level, moments): (usize, &Moments)| {
        let mut regression = Regression::fit(moments, &Vec::from_iter(0..ip), ip)?;
        // Tracks were summed like the rest, but a window has their mean.
        for track in (0..ip).filter(|&predictor| variables.is_track(predictor)) {
            regression.stages[track].coefficient *= f64::from(1 << level);
        }
        Ok(Scale { window: grid.bin_size() << level, windows: moments.rows(), regression })
    };
    let enough =
        |&(level, moments): &(usize, &Moments)| level == 0 || moments.rows() >= MIN_WINDOWS.max(2 * (ip + 1));
    moments.iter().enumerate().take_while(enough).map(fit_level).collect()
}

/// A contig's bins, without a short last one.
pub fn whole_bins(grid: &Grid, contig: usize) -> Range<Bin> {
    let (first, bases) = (grid.contig_bins(contig).start, grid.contigs()[contig].length);
    first..first + (bases.saturating_sub(grid.phase(contig)) / grid.bin_size()) as usize
}

fn gather(variables: &Variables, levels: usize, progress: &dyn Progress) -> Result<Vec<Moments>> {
    let (grid, size) = (variables.grid(), BLOCK_BINS.max(1 << (levels - 1)));
    let stretches: Vec<Range<Bin>> =
        (0..grid.contigs().len()).flat_map(|contig| pieces(whole_bins(grid, contig), size)).collect();
    // Short contigs share a block, so that scaffolds cost no more than chromosomes.
    let blocks: Vec<_> = stretches.chunk_by(|a, b| a.start / size == b.start / size).collect();
    let empty = || vec![Moments::empty(variables.ip() + 1); levels];
    progress.begin("Regressing", blocks.len() as u64);
    let gather_run = |run: &[&[Range<Bin>]]| {
        let (mut reader, mut moments) = (variables.reader()?, empty());
        let mut rows = vec![Vec::new(); variables.ip() + 1];
        run.iter().try_for_each(|block| add_block(variables, &mut reader, block, &mut rows, &mut moments))?;
        progress.advance(run.len() as u64);
        Ok(moments)
    };
    let runs: Vec<Vec<Moments>> = blocks.par_chunks(BLOCK_RUN).map(gather_run).collect::<Result<_>>()?;
    let mut total = empty();
    runs.iter().for_each(|run| total.iter_mut().zip(run).for_each(|(total, part)| total.merge(part)));
    Ok(total)
}

/// Adds the windows of some neighbouring stretches to the moments of each scale. `rows` is working space.
fn add_block(
    variables: &Variables,
    reader: &mut Reader<'_>,
    stretches: &[Range<Bin>],
    rows: &mut [Vec<f64>],
    moments: &mut [Moments],
) -> Result<()> {
    let bins = stretches[0].start..stretches[stretches.len() - 1].end;
    let (values, blacklisted) = (reader.read(bins.clone())?, &variables.blacklisted[bins.clone()]);
    // A NaN spreads to every window that holds its bin, and so marks those to leave out.
    let any_blacklisted = blacklisted.any();
    blacklisted.iter_ones().for_each(|bin| values.iter_mut().for_each(|values| values[bin] = f64::NAN));
    let mut windows: Vec<Range<usize>> =
        stretches.iter().map(|stretch| stretch.start - bins.start..stretch.end - bins.start).collect();
    for moments in moments {
        for (values, rows) in values.iter_mut().zip(&mut *rows) {
            rows.clear();
            for windows in &windows {
                let first = rows.len();
                rows.extend_from_slice(&values[windows.clone()]);
                let pairs = rows[first..].as_chunks::<2>().0;
                values[windows.clone()].iter_mut().zip(pairs).for_each(|(sum, [a, b])| *sum = a + b);
            }
            if any_blacklisted {
                rows.retain(|value| !value.is_nan());
            }
        }
        moments.merge(&Moments::of(rows));
        windows.iter_mut().for_each(|windows| windows.end = windows.start + windows.len() / 2);
    }
    Ok(())
}
