//! The strand cross-correlation, and the fragment length that it shows.

use rayon::prelude::*;
use serde::Serialize;

use super::library::MAX_FRAGMENT;
use crate::background::Coverage;
use crate::genome::{Position, is_mitochondrion};
use crate::io::reads::{Reads, within};

const MIN_SHIFT: i64 = -500;
const MAX_SHIFT: i64 = 1500;
/// The longest fragment that is looked for.
const MAX_LENGTH: i64 = 1000;
/// The length that is assumed where the reads show none.
const FALL_BACK: Position = 200;
/// Stretches of this many bases are sampled evenly, until they hold about this many pairs of nearby reads.
const STRETCH: Position = 500_000;
const SAMPLED_PAIRS: f64 = 3e7;
/// The half-width of the running median that removes the spike at the read length, and of the mean after it.
const SMOOTHING: i64 = 15;
/// How many standard errors the peak must stand above its mirror image.
const EVIDENCE: f64 = 4.0;

/// The correlation of forward 5′ ends with reverse ones, by the length of the fragment between them.
///
/// It is not centred, so that its floor is the chance rate of coincidence, and ratios to that floor are stable.
/// Each position counts once. The mitochondrion, the blacklist and the controls' pile-ups are left out.
#[derive(Clone, Debug)]
pub struct CrossCorrelation {
    /// The pairs of ends at each shift from [`MIN_SHIFT`].
    pairs: Vec<f64>,
    ends: [f64; 2],
}

impl CrossCorrelation {
    pub(super) fn measure(reads: &Reads, coverage: &Coverage) -> Self {
        let (grid, total) = (reads.grid(), reads.totals().kept as f64);
        let nuclear = (0..grid.contigs().len()).filter(|&contig| {
            reads.contig(contig).len() > 0 && !is_mitochondrion(&grid.contigs()[contig].name)
        });
        let stretches: Vec<_> = nuclear
            .flat_map(|contig| {
                (0..grid.contigs()[contig].length).step_by(STRETCH as usize).map(move |start| (contig, start))
            })
            .collect();
        let covered = (coverage.uncovered.count_zeros() as f64 * f64::from(grid.bin_size())).max(1.0);
        let nearby_pairs = (total / 2.0).min(covered).powi(2) / covered * (MAX_SHIFT - MIN_SHIFT) as f64;

        let of_stretch = |mut sum: Self, &(contig, start): &(usize, Position)| {
            let (own, span) = (reads.contig(contig), start..start.saturating_add(STRETCH));
            let mut ends = own
                .singles
                .each_ref()
                .map(|singles| within(singles, span.clone(), |&position| position).to_vec());
            ends[1].iter_mut().for_each(|end| *end = end.saturating_add(reads.reverse_inset()));
            for pair in within(&own.pairs, span.clone(), |pair| pair.start) {
                ends[pair.strand as usize]
                    .push(pair.start + pair.strand as Position * (Position::from(pair.length) - 1));
            }
            for ends in &mut ends {
                ends.sort();
                ends.dedup();
                ends.retain(|&end| {
                    grid.bin_at(contig, end)
                        .is_some_and(|bin| !coverage.pile_ups[bin] && !coverage.uncovered[bin])
                });
            }
            sum.add(&ends);
            sum
        };
        let empty = || Self { pairs: vec![0.0; (MAX_SHIFT - MIN_SHIFT + 1) as usize], ends: [0.0; 2] };
        let sampled = stretches.par_iter().step_by((nearby_pairs / SAMPLED_PAIRS).ceil().max(1.0) as usize);
        // The reads may all lie in a few neighbouring stretches, which one thread would otherwise get.
        let sampled = sampled.with_max_len(2);
        // All sums are of whole numbers, so their order does not matter.
        sampled.fold(empty, of_stretch).reduce(empty, |mut a, b| {
            a.pairs.iter_mut().zip(b.pairs).for_each(|(a, b)| *a += b);
            Self { pairs: a.pairs, ends: [a.ends[0] + b.ends[0], a.ends[1] + b.ends[1]] }
        })
    }

    fn add(&mut self, [forward, reverse]: &[Vec<Position>; 2]) {
        let mut first = 0;
        for &start in forward {
            let index = |&end: &Position| i64::from(end) + 1 - i64::from(start) - MIN_SHIFT;
            first += reverse[first..].iter().take_while(|end| index(end) < 0).count();
            for index in
                reverse[first..].iter().map(index).take_while(|&index| index <= MAX_SHIFT - MIN_SHIFT)
            {
                self.pairs[index as usize] += 1.0;
            }
        }
        self.ends = [self.ends[0] + forward.len() as f64, self.ends[1] + reverse.len() as f64];
    }

    /// Each shift, and the correlation there, averaged over 11 bases. It is not a number without reads.
    pub fn curve(&self) -> impl Iterator<Item = (f64, f64)> {
        (MIN_SHIFT..=MAX_SHIFT).map(|shift| (shift as f64, self.at(shift)))
    }

    fn at(&self, shift: i64) -> f64 {
        mean(around(&self.pairs, shift, 5)) / (self.ends[0] * self.ends[1]).sqrt()
    }

    /// ENCODE's NSC and RSC, where they are defined. The curve's floor is its mean over the last 200 shifts.
    pub(super) fn ratios(&self, fragment: Position, read: Position) -> [Option<f64>; 2] {
        let floor = mean(&(MAX_SHIFT - 200..MAX_SHIFT).map(|shift| self.at(shift)).collect::<Vec<_>>());
        let [peak, phantom] = [fragment, read].map(|length| self.at(i64::from(length).min(MAX_SHIFT)));
        [(floor > 0.0).then(|| peak / floor), (phantom > floor).then(|| (peak - floor) / (phantom - floor))]
    }

    /// Uneven mappability raises the curve evenly on both sides of the read length, and binding only above it.
    /// So the fragment length is the highest local top that stands clearly above its mirror image.
    fn peak(&self, read_length: i64) -> Option<Position> {
        let median = |shift| {
            let mut near = around(&self.pairs, shift, SMOOTHING).to_vec();
            near.sort_by(f64::total_cmp);
            near[near.len() / 2]
        };
        // Only the spike needs the median, which would flatten sparse counts elsewhere.
        let despiked = |shift: i64| {
            if (shift - read_length).abs() <= SMOOTHING / 2 {
                median(shift)
            } else {
                self.pairs[(shift - MIN_SHIFT) as usize]
            }
        };
        let despiked: Vec<f64> = (MIN_SHIFT..=MAX_SHIFT).map(despiked).collect();
        let height = |shift: i64| mean(around(&despiked, shift, SMOOTHING.max(shift.abs() / 8)));
        let mirror = |shift: i64| {
            mean(around(
                &despiked,
                (2 * read_length - shift).clamp(MIN_SHIFT, MAX_SHIFT),
                SMOOTHING.max(shift / 8),
            ))
        };
        let is_clear = |&shift: &i64| {
            let variance = (height(shift) + mirror(shift) + 1.0) / (2 * SMOOTHING.max(shift / 8) + 1) as f64;
            height(shift) - mirror(shift) > EVIDENCE * variance.sqrt()
        };
        let heights: Vec<f64> = (0..=MAX_LENGTH * 5 / 4).map(height).collect();
        let is_top = |&shift: &i64| {
            heights[(shift * 4 / 5) as usize..=(shift * 5 / 4) as usize]
                .iter()
                .all(|&other| other <= heights[shift as usize])
        };
        let tops = (read_length..=MAX_LENGTH).filter(is_top).filter(is_clear);
        tops.max_by(|&a, &b| heights[a as usize].total_cmp(&heights[b as usize]))
            .map(|shift| shift.max(10) as Position)
    }
}

fn around(values: &[f64], shift: i64, reach: i64) -> &[f64] {
    &values
        [(shift - reach - MIN_SHIFT).max(0) as usize..=((shift + reach).min(MAX_SHIFT) - MIN_SHIFT) as usize]
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Where a fragment length came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LengthSource {
    /// The user gave it.
    Given,
    /// It is the median of the pairs.
    Pairs,
    /// It is the peak of the strand cross-correlation.
    CrossCorrelation,
    /// The reads show no shift between the strands, so it is a typical length.
    FallBack,
}

/// The length of an IP's fragments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FragmentLength {
    /// The length.
    pub bases: Position,
    /// Where it came from.
    pub source: LengthSource,
}

impl FragmentLength {
    pub(super) fn choose(given: Option<Position>, reads: &Reads, curve: &CrossCorrelation) -> Self {
        let from = |source| move |bases| Self { bases, source };
        given
            .map(from(LengthSource::Given))
            .or_else(|| median_pair(reads).map(from(LengthSource::Pairs)))
            .or_else(|| curve.peak(reads.read_length().into()).map(from(LengthSource::CrossCorrelation)))
            .unwrap_or(Self { bases: FALL_BACK, source: LengthSource::FallBack })
    }
}

/// `None` unless pairs are a fair part of the library.
fn median_pair(reads: &Reads) -> Option<Position> {
    let pairs = (0..reads.grid().contigs().len()).flat_map(|contig| &reads.contig(contig).pairs);
    let mut lengths: Vec<u16> =
        pairs.map(|pair| pair.length).filter(|&length| length <= MAX_FRAGMENT).collect();
    let middle = lengths.len() / 2;
    (lengths.len() as u64 * 10 > reads.totals().kept)
        .then(|| Position::from(*lengths.select_nth_unstable(middle).1).max(10))
}
