//! Reads that share a position: how many there are, and how many to keep.

use rayon::prelude::*;

use super::{ContigReads, Pair};
use crate::genome::{Contigs, Position, is_mitochondrion};
use crate::pack::KeepDup;
use crate::stats::tail;

/// Depth is measured over the windows of this width that hold a read, so that empty contigs do not thin it.
const WINDOW: Position = 10_000;
/// Below this many reads for each base and strand, keeping one loses under 2.5% of reads to chance.
const STACKING_DEPTH: f64 = 0.05;
/// A deep library keeps the stacks that chance makes where it is enriched by this much,
const ENRICHMENT: f64 = 20.0;
/// with at least this probability.
const CHANCE: f64 = 1e-3;
/// Roughly how many lengths a library's fragments spread over. Pairs collide that much less often.
const FRAGMENT_LENGTHS: f64 = 100.0;

/// A library's complexity in ENCODE's terms: before duplicates are removed, and without the mitochondrion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Complexity {
    /// Reads and pairs.
    pub total: u64,
    /// Positions that were seen.
    pub distinct: u64,
    /// Positions that were seen once.
    pub once: u64,
    /// Positions that were seen twice.
    pub twice: u64,
}

impl Complexity {
    pub(super) fn of(contigs: &Contigs, kept: &[ContigReads], flagged: Vec<ContigReads>) -> Self {
        let nuclear = flagged
            .into_par_iter()
            .zip(kept)
            .enumerate()
            .filter(|(contig, _)| !is_mitochondrion(&contigs[*contig].name));
        let of_contig = |(_, (mut all, kept)): (usize, (ContigReads, &ContigReads))| {
            if all.len() == 0 {
                return Self::of_sorted(kept);
            }
            all.singles.iter_mut().zip(&kept.singles).for_each(|(all, kept)| all.extend(kept));
            all.pairs.extend(&kept.pairs);
            all.sort();
            Self::of_sorted(&all)
        };
        nuclear.map(of_contig).reduce(Self::default, Self::plus)
    }

    fn of_sorted(reads: &ContigReads) -> Self {
        let singles =
            reads.singles.iter().flat_map(|positions| positions.chunk_by(|a, b| a == b).map(<[_]>::len));
        let stacks = singles.chain(reads.pairs.chunk_by(same_ends).map(<[_]>::len));
        let of_stack = |reads: usize| Self {
            total: reads as u64,
            distinct: 1,
            once: (reads == 1).into(),
            twice: (reads == 2).into(),
        };
        stacks.map(of_stack).fold(Self::default(), Self::plus)
    }

    fn plus(self, other: Self) -> Self {
        Self {
            total: self.total + other.total,
            distinct: self.distinct + other.distinct,
            once: self.once + other.once,
            twice: self.twice + other.twice,
        }
    }
}

/// How many single reads may share a position and strand, and how many pairs both ends.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub singles: u32,
    pub pairs: u32,
}

/// The limits that a rule sets for these sorted reads, if it sets any.
pub fn limits(rule: KeepDup, contigs: &[ContigReads]) -> Option<Limits> {
    match rule {
        KeepDup::All => None,
        KeepDup::AtMost(limit) => Some(Limits { singles: limit, pairs: limit }),
        KeepDup::Auto => {
            let singles = contigs.par_iter().flat_map_iter(|reads| &reads.singles);
            let singles = singles.map(|positions| occupancy(positions, |a, b| a == b, |&position| position));
            let pairs = contigs.par_iter().map(|reads| occupancy(&reads.pairs, same_ends, |pair| pair.start));
            let sum = |a: [u64; 2], b: [u64; 2]| [a[0] + b[0], a[1] + b[1]];
            Some(Limits {
                singles: chance_limit(singles.reduce(|| [0; 2], sum), 1.0),
                pairs: chance_limit(pairs.reduce(|| [0; 2], sum), FRAGMENT_LENGTHS),
            })
        }
    }
}

/// The distinct items of a sorted list, and the windows that hold any.
fn occupancy<T>(sorted: &[T], same: impl Fn(&T, &T) -> bool, position: impl Fn(&T) -> Position) -> [u64; 2] {
    let first = u64::from(!sorted.is_empty());
    sorted.windows(2).fold([first; 2], |[distinct, windows], pair| {
        let new_window = position(&pair[0]) / WINDOW != position(&pair[1]) / WINDOW;
        [distinct + u64::from(!same(&pair[0], &pair[1])), windows + u64::from(new_window)]
    })
}

/// Depth comes from the share of places that are taken, which PCR copies do not raise.
fn chance_limit([distinct, windows]: [u64; 2], places_per_base: f64) -> u32 {
    let places = windows.max(1) as f64 * f64::from(WINDOW) * places_per_base;
    let depth = -(1.0 - (distinct as f64 / places).min(0.999)).ln();
    if depth < STACKING_DEPTH {
        1
    } else {
        tail::negative_binomial_quantile(CHANCE, depth * ENRICHMENT, 0.0) as u32 - 1
    }
}

/// Thins the stacks of sorted reads, and returns how many reads that removed.
pub fn remove(reads: &mut ContigReads, limits: Limits) -> u64 {
    let before = reads.len();
    reads.singles.iter_mut().for_each(|positions| thin(positions, limits.singles, |a, b| a == b));
    thin(&mut reads.pairs, limits.pairs, same_ends);
    (before - reads.len()) as u64
}

fn thin<T>(sorted: &mut Vec<T>, limit: u32, same: impl Fn(&T, &T) -> bool) {
    let mut stack = 1u32;
    sorted.dedup_by(|next, kept| {
        stack = if same(next, kept) { stack.saturating_add(1) } else { 1 };
        stack > limit
    });
    sorted.shrink_to_fit();
}

fn same_ends(a: &Pair, b: &Pair) -> bool {
    (a.start, a.length) == (b.start, b.length)
}
