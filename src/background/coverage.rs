//! Which bins an IP could have covered, and which should not steer its fit.
//!
//! Pipelines strip blacklisted regions or whole contigs from an IP while the controls keep their reads
//! there, and least squares would answer by shrinking every weight. Pile-ups and the IP's own peaks would
//! outweigh the ordinary bins. The deepest few controls, pooled, are enough to find all three.

use std::ops::Range;

use bitvec::prelude::*;
use rayon::prelude::*;

use crate::error::Result;
use crate::genome::{Bin, Grid, Region, Strand};
use crate::pack::scan::{Cells, Cursor, Pool, TILE_RUN, WeightedSum, Weights};
use crate::pack::{Column, TILE_BINS, tile_bins};

const POOLED_CONTROLS: usize = 8;
/// The depths of the IP and of the pool are measured on at most this many tiles.
const SAMPLED_TILES: usize = 64;
/// A stretch without reads where this many were due is no accident.
const MISSING_READS: f32 = 20.0;
/// Covered stretches of fewer bases, on average, are islands.
const ISLAND: usize = 20_000;
/// A bin of the pool is a pile-up at this many times its mean, plus this many reads.
const PILE_UP: (f32, f32) = (12.0, 10.0);
/// Bins wider than a pile-up dilute it, so the fold falls with their width, but only this far.
const PILE_UP_BASES: f32 = 200.0;
const LEAST_FOLD: f32 = 3.0;
/// A bin of the IP is a clear peak at this many times its expectation, plus this many reads.
const PEAK: (f32, f32) = (5.0, 5.0);
/// Taking a bin out of YᵀY costs the square of the number of controls. Above this many, bins where the
/// controls are as empty as the IP stay in: they tell only on the intercept, which is then near zero anyway.
const FEW_CONTROLS: usize = 32;

const GROUP: usize = 64;

/// Masks over the bins of one IP.
#[derive(Clone, Debug)]
pub struct Coverage {
    /// Blacklisted bins, contigs without reads, and stretches too long to be empty by chance.
    pub uncovered: BitVec,
    /// The controls' pile-ups.
    pub pile_ups: BitVec,
    /// What to leave out of the fit: those two, and the IP's clear peaks.
    pub excluded: BitVec,
    /// Each pile-up's bin, and the reads that the IP would have there if it followed the controls.
    pile_up_heights: Vec<(Bin, f32)>,
}

/// Reads in an average covered bin, over both strands.
#[derive(Clone, Copy)]
struct Depths {
    ip: f32,
    pool: f32,
}

#[derive(Clone, Copy)]
struct Rules {
    depths: Depths,
    /// Whether a long stretch without reads is uncovered.
    gaps_count: bool,
    few_controls: bool,
}

impl Coverage {
    /// Surveys an IP against its controls, which are on its grid.
    pub fn survey(ip: &Column, controls: &[Column], blacklist: &[Region]) -> Result<Self> {
        let mut columns = Self::deepest(ip, controls);
        columns.push(ip.clone());
        let grid = &**Column::common_grid(&columns)?;
        let readers = Pool::new(|| Reader::new(&columns));
        let occupied = ip.occupied_tiles();
        let survey_all = |gaps_count: bool| {
            let depths = Depths::measure(&occupied, &readers, gaps_count)?;
            let rules = Rules { depths, gaps_count, few_controls: controls.len() <= FEW_CONTROLS };
            let survey = |reader: &mut Reader, tile| Ok(TileSurvey::of(tile, reader.load(tile)?, rules));
            let survey_run = |run: &[usize]| -> Result<Vec<_>> {
                readers.with(|reader| run.iter().map(|&tile| survey(reader, tile)).collect())
            };
            occupied.par_chunks(TILE_RUN).with_max_len(1).map(survey_run).collect::<Result<Vec<_>>>()
        };
        let mut surveys = survey_all(true)?;
        if are_islands(surveys.iter().flatten(), grid) {
            surveys = survey_all(false)?;
        }

        let mut coverage = Self {
            uncovered: bitvec![1; grid.bins()],
            pile_ups: bitvec![0; grid.bins()],
            excluded: bitvec![1; grid.bins()],
            pile_up_heights: Vec::new(),
        };
        for survey in surveys.iter().flatten() {
            let bins = tile_bins(grid, survey.tile);
            coverage.pile_up_heights.extend(&survey.pile_up_heights);
            let masks = [&mut coverage.uncovered, &mut coverage.pile_ups, &mut coverage.excluded];
            for (mask, part) in masks.into_iter().zip(&survey.masks) {
                // A tile starts on a word, and copying words is many times as fast as copying bits.
                let words = bins.start / usize::BITS as usize..bins.end.div_ceil(usize::BITS as usize);
                mask.as_raw_mut_slice()[words].copy_from_slice(part.as_raw_slice());
            }
        }
        let unread = contigs_without_reads(
            grid,
            surveys.iter().flatten().flat_map(|survey| &survey.contigs_with_reads),
        );
        for bins in unread.chain(blacklist.iter().map(|&region| grid.region_bins(region))) {
            coverage.uncovered[bins.clone()].fill(true);
            coverage.excluded[bins].fill(true);
        }
        Ok(coverage)
    }

    /// The few deepest controls, other than the IP itself.
    pub(crate) fn deepest(ip: &Column, controls: &[Column]) -> Vec<Column> {
        let mut deepest: Vec<Column> =
            controls.iter().filter(|control| control.info().digest != ip.info().digest).cloned().collect();
        deepest.sort_by_key(|control| std::cmp::Reverse(control.info().total()));
        deepest.truncate(POOLED_CONTROLS);
        deepest
    }

    /// The pile-ups among some bins, each with the reads that the IP would have there if it followed the controls.
    pub(crate) fn pile_ups_within(&self, bins: Range<Bin>) -> &[(Bin, f32)] {
        let before = |end: Bin| self.pile_up_heights.partition_point(|&(bin, _)| bin < end);
        &self.pile_up_heights[before(bins.start)..before(bins.end)]
    }
}

/// Whether only small islands are covered. They are then the peaks of an IP that has next to no background.
fn are_islands<'a>(surveys: impl Iterator<Item = &'a TileSurvey>, grid: &Grid) -> bool {
    let (mut bins, mut covered, mut gaps) = (0, 0, 0);
    for TileSurvey { masks: [uncovered, ..], gaps: own, .. } in surveys {
        (bins, covered, gaps) = (bins + uncovered.len(), covered + uncovered.count_zeros(), gaps + own);
    }
    2 * covered < bins && covered < gaps * ISLAND.div_ceil(grid.bin_size() as usize).max(2)
}

fn contigs_without_reads<'a>(
    grid: &Grid,
    with_reads: impl Iterator<Item = &'a usize>,
) -> impl Iterator<Item = Range<Bin>> {
    let mut unread = bitvec![1; grid.contigs().len()];
    with_reads.for_each(|&contig| unread.set(contig, false));
    (0..unread.len()).filter(move |&contig| unread[contig]).map(|contig| grid.contig_bins(contig))
}

impl Depths {
    /// If `gaps_count`, the depths are taken between reads at most 10 kb apart, so that gaps do not thin them.
    fn measure(occupied: &[usize], readers: &Pool<'_, Reader<'_>>, gaps_count: bool) -> Result<Self> {
        let (mut bins, mut ip, mut pool) = (0.0f64, 0.0f64, 0.0f64);
        for &tile in occupied.iter().step_by(occupied.len().div_ceil(SAMPLED_TILES).max(1)) {
            readers.with(|reader| {
                let counts = reader.load(tile)?;
                let window = (10_000 / counts.grid.bin_size() as usize).clamp(1, TILE_BINS);
                for (own, pooled) in counts.ip.chunks(window).zip(counts.pool.chunks(window)) {
                    if !gaps_count || own.iter().any(|&count| count > 0.0) {
                        bins += own.len() as f64;
                        ip += f64::from(own.iter().sum::<f32>());
                        pool += f64::from(pooled.iter().sum::<f32>());
                    }
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        Ok(Self { ip: (ip / bins.max(1.0)) as f32, pool: (pool / bins.max(1.0)) as f32 })
    }
}

struct TileSurvey {
    tile: usize,
    /// Uncovered, pile-ups, excluded.
    masks: [BitVec; 3],
    /// The number of uncovered stretches.
    gaps: usize,
    pile_up_heights: Vec<(Bin, f32)>,
    contigs_with_reads: Vec<usize>,
}

impl TileSurvey {
    fn of(tile: usize, Counts { grid, ip, pool }: Counts<'_>, rules: Rules) -> Self {
        let Rules { depths, gaps_count, few_controls } = rules;
        let [mut uncovered, mut pile_ups, mut excluded] = [0, 1, 2].map(|_| bitvec![0; ip.len()]);
        let to_ip = if depths.pool > 0.0 { depths.ip / depths.pool } else { 0.0 };
        let piled_fold = (PILE_UP.0 * PILE_UP_BASES / grid.bin_size() as f32).clamp(LEAST_FOLD, PILE_UP.0);
        let is_piled = |pooled: f32| pooled > piled_fold * depths.pool + PILE_UP.1;
        let is_peak = |own: f32, pooled: f32| {
            (own > PEAK.0 * depths.ip + PEAK.1) & (own > PEAK.0 * pooled * to_ip + PEAK.1)
        };
        // Both are rare, so groups of bins are first tested together, which vectorises.
        for (first, (ip, pool)) in (0..).step_by(GROUP).zip(ip.chunks(GROUP).zip(pool.chunks(GROUP))) {
            let cells = || ip.iter().zip(pool).map(|(&own, &pooled)| is_piled(pooled) | is_peak(own, pooled));
            if cells().fold(false, |any, unusual| any | unusual) {
                for (cell, _) in cells().enumerate().filter(|&(_, unusual)| unusual) {
                    pile_ups.set(first + cell, is_piled(pool[cell]));
                    excluded.set(first + cell, true);
                }
            }
        }
        let mut uncovered_gaps = 0;
        for gap in gaps(if gaps_count { ip } else { &[] }) {
            // It is uncovered if its length, or the controls' reads in it, make it improbable.
            let due = pool[gap.clone()].iter().sum::<f32>() * to_ip;
            if due.max(gap.len() as f32 * depths.ip) >= MISSING_READS {
                uncovered[gap.clone()].fill(true);
                uncovered_gaps += 1;
                if few_controls || due >= MISSING_READS {
                    excluded[gap].fill(true);
                }
            }
        }

        let bins = tile_bins(grid, tile);
        let has_reads = |&contig: &usize| {
            let own = grid.contig_bins(contig);
            ip[own.start.max(bins.start) - bins.start..own.end.min(bins.end) - bins.start]
                .iter()
                .any(|&count| count > 0.0)
        };
        let contigs_with_reads =
            (grid.contig_of(bins.start)..=grid.contig_of(bins.end - 1)).filter(has_reads).collect();
        let pile_up_heights =
            pile_ups.iter_ones().map(|cell| (bins.start + cell, pool[cell] * to_ip)).collect();
        Self {
            tile,
            masks: [uncovered, pile_ups, excluded],
            gaps: uncovered_gaps,
            pile_up_heights,
            contigs_with_reads,
        }
    }
}

/// The runs of zeros that hold a whole aligned group of four. Shorter ones are too many to be worth a look.
fn gaps(counts: &[f32]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0usize;
    std::iter::from_fn(move || {
        let (from, is_zero) = (end.div_ceil(4), |count: &&f32| **count == 0.0);
        let groups = counts.as_chunks::<4>().0.get(from..)?;
        let inside = 4 * (from + groups.iter().position(|group| group.iter().sum::<f32>() == 0.0)?);
        end = inside + counts[inside..].iter().take_while(is_zero).count();
        Some(inside - counts[..inside].iter().rev().take_while(is_zero).count()..end)
    })
}

/// One tile's counts over both strands.
struct Counts<'a> {
    grid: &'a Grid,
    ip: &'a [f32],
    pool: &'a [f32],
}

/// Reads the pooled controls and, as the last column, the IP.
struct Reader<'a> {
    columns: &'a [Column],
    cursor: Cursor<'a>,
    chunks: Vec<Cells>,
    ones: Weights,
    sum: WeightedSum,
    counts: [Vec<f32>; 2],
}

impl<'a> Reader<'a> {
    fn new(columns: &'a [Column]) -> Self {
        let (chunks, counts) =
            (vec![Cells::default(); 2 * columns.len()], [0, 1].map(|_| vec![0.0; TILE_BINS]));
        let ones = Weights::new(vec![[1.0; 2]; chunks.len()], [0.0; 2]);
        Self { columns, cursor: Cursor::new(columns), chunks, ones, sum: WeightedSum::default(), counts }
    }

    fn load(&mut self, tile: usize) -> Result<Counts<'_>> {
        for (slot, cells) in self.chunks.iter_mut().enumerate() {
            self.cursor.decode(tile, slot / 2, Strand::BOTH[slot % 2], cells)?;
        }
        let (pool, ip) = self.chunks.split_at(self.chunks.len() - 2);
        for (chunks, counts) in [pool, ip].into_iter().zip(&mut self.counts) {
            self.sum.clear();
            self.sum.add(&self.ones, 0, chunks);
            self.sum.finish(&self.ones, counts);
        }
        let grid = self.columns[0].grid();
        let cells = tile_bins(grid, tile).len();
        Ok(Counts { grid, ip: &self.counts[1][..cells], pool: &self.counts[0][..cells] })
    }
}
