//! A library's reads: loaded from any format, filtered, sorted, and binned.

mod alignment;
mod bam;
mod collect;
mod duplicates;
mod from_alignments;
mod from_bed;
pub(super) mod placement;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use self::collect::Collector;
pub use self::duplicates::Complexity;
use self::placement::Placement;
use crate::error::Result;
use crate::genome::{Anchor, Bin, Contigs, Grid, Position, Strand};
use crate::pack::{Column, ColumnInfo, Filters, Origin, ReadTotals};
use crate::progress::Progress;

/// How to load reads.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Which reads count.
    pub filters: Filters,
    /// The FASTA file that CRAM files were compressed against. Only some need it to give their positions.
    pub reference: Option<PathBuf>,
    /// Whether to record each file's checksum, which reads it once more.
    pub checksums: bool,
    /// Threads to decode a CRAM file with. Zero means as many as rayon has.
    pub threads: usize,
}

/// A fragment whose two ends are known. Pairs sort by those ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Pair {
    pub start: Position,
    pub length: u16,
    pub strand: Strand,
    /// How far before the fragment's last base a reverse first mate is counted.
    inset: u8,
}

impl Pair {
    /// The base at which the first mate is counted.
    fn counted(self) -> Position {
        match self.strand {
            Strand::Forward => self.start,
            Strand::Reverse => {
                (self.start + Position::from(self.length) - 1).saturating_sub(self.inset.into())
            }
        }
    }
}

/// The reads of one contig, each list in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct ContigReads {
    /// For each strand, the base at which each single read is counted.
    pub singles: [Vec<Position>; 2],
    pub pairs: Vec<Pair>,
}

impl ContigReads {
    pub fn len(&self) -> usize {
        self.singles[0].len() + self.singles[1].len() + self.pairs.len()
    }

    fn sort(&mut self) {
        // Input is usually sorted but for read lengths, and a merge sort finds such runs.
        self.singles.iter_mut().for_each(|positions| positions.sort());
        self.pairs.sort();
    }
}

/// The reads of one or more files that passed the filters, at four bytes each, or eight for a pair.
#[derive(Clone, Debug)]
pub struct Reads {
    grid: Arc<Grid>,
    contigs: Vec<ContigReads>,
    /// The grid's contigs, under the names that the files gave them.
    names: Contigs,
    filters: Filters,
    totals: ReadTotals,
    complexity: Complexity,
    duplicate_limit: Option<u32>,
    read_length: Position,
    skipped_contigs: Vec<String>,
    sources: Vec<Origin>,
}

impl Reads {
    /// Loads and pools BAM, CRAM, SAM, BED, tagAlign or BEDPE files, in any order. `-` is standard input.
    ///
    /// Contigs are matched to the grid's by name or alias. Reads on others are left out, and a contig of
    /// another length is an error.
    pub fn load(
        paths: &[impl AsRef<Path>],
        grid: &Arc<Grid>,
        options: &ReadOptions,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let collected = Collector::collect(paths, &mut Placement::On(grid), options, progress)?;
        Self::finish(collected, grid, options.filters)
    }

    /// Loads several libraries onto a grid of the contigs that they name.
    ///
    /// A contig that only BED files name ends with its last read.
    pub fn load_without_grid<P: AsRef<Path>>(
        libraries: &[&[P]],
        bin_size: Position,
        options: &ReadOptions,
        progress: &dyn Progress,
    ) -> Result<Vec<Self>> {
        let mut placement = Placement::open();
        let collect = |paths: &&[P]| Collector::collect(paths, &mut placement, options, progress);
        let collected: Vec<_> = libraries.iter().map(collect).collect::<Result<_>>()?;
        let grid = placement.into_grid(bin_size)?;
        collected.into_iter().map(|collected| Self::finish(collected, &grid, options.filters)).collect()
    }

    fn finish(collected: collect::Collected, grid: &Arc<Grid>, filters: Filters) -> Result<Self> {
        let read_length = collected.read_length();
        let collect::Collected {
            mut contigs,
            mut flagged,
            mut totals,
            own_names,
            skipped_contigs,
            sources,
            ..
        } = collected;
        contigs.resize(grid.contigs().len(), ContigReads::default());
        flagged.resize(grid.contigs().len(), ContigReads::default());
        contigs.par_iter_mut().for_each(ContigReads::sort);
        let complexity = Complexity::of(grid.contigs(), &contigs, flagged);
        let limits = duplicates::limits(filters.keep_dup, &contigs);
        if let Some(limits) = limits {
            totals.duplicates = contigs.par_iter_mut().map(|reads| duplicates::remove(reads, limits)).sum();
        }
        totals.kept = contigs.iter().map(|reads| reads.len() as u64).sum();

        let names = grid.contigs().renamed(&own_names)?;
        let (grid, duplicate_limit) = (Arc::clone(grid), limits.map(|limits| limits.singles));
        Ok(Self {
            grid,
            contigs,
            names,
            filters,
            totals,
            complexity,
            duplicate_limit,
            read_length,
            skipped_contigs,
            sources,
        })
    }

    /// Counts the reads in the grid's bins. Their filters, totals and sources are added to `info`.
    pub fn bin(&self, mut info: ColumnInfo) -> Result<Column> {
        (info.filters, info.reads, info.sources) =
            (Some(self.filters), Some(self.totals), self.sources.clone());
        let pairs: usize = self.contigs.iter().map(|reads| reads.pairs.len()).sum();
        // A file with no stack at all may have had its duplicates removed before.
        let unstacked = self.duplicate_limit == Some(1) || self.complexity.once == self.complexity.total;
        info.one_per_base = unstacked && (2 * pairs as u64) < self.totals.kept;
        Column::from_fn(&self.grid, info, |strand, bins, cells| self.count(strand, bins, cells))
    }

    fn count(&self, strand: Strand, bins: Range<Bin>, cells: &mut [u32]) {
        let grid = &*self.grid;
        for contig in grid.contig_of(bins.start)..=grid.contig_of(bins.end - 1) {
            let (own, reads) = (grid.contig_bins(contig), &self.contigs[contig]);
            let shared = own.start.max(bins.start)..own.end.min(bins.end);
            if shared.is_empty() {
                continue;
            } else if shared.end == own.end {
                cells[own.end - 1 - bins.start] = self.straddling(contig, strand);
            }
            let span = grid.span(shared.clone());
            let cells = &mut cells[shared.start - bins.start..];
            let mut add = |position: Position| {
                let cell = &mut cells[((position - span.start) / grid.bin_size()) as usize];
                *cell = cell.saturating_add(1);
            };
            within(&reads.singles[strand as usize], span.start..span.end, |&position| position)
                .iter()
                .copied()
                .for_each(&mut add);
            let near = within(
                &reads.pairs,
                span.start.saturating_sub(u16::MAX.into())..span.end.saturating_add(u8::MAX.into()),
                |pair| pair.start,
            );
            let counted = near.iter().filter(|pair| pair.strand == strand).map(|pair| pair.counted());
            counted.filter(|position| (span.start..span.end).contains(position)).for_each(add);
        }
    }

    /// The reads before the phase of later contigs, if a contig's last bin runs on into them.
    fn straddling(&self, contig: usize, strand: Strand) -> u32 {
        let (grid, mut count) = (&*self.grid, 0);
        let last = grid.contig_bins(contig).end - 1;
        let mut room = grid.bin_size() - grid.span(last..last + 1).width();
        for next in contig + 1..self.contigs.len() {
            if room == 0 || grid.phase(next) != room {
                break;
            }
            count +=
                within(&self.contigs[next].singles[strand as usize], 0..room, |&position| position).len();
            room = room.saturating_sub(grid.contigs()[next].length);
        }
        count as u32
    }

    /// The grid that they were loaded onto.
    pub fn grid(&self) -> &Arc<Grid> {
        &self.grid
    }

    /// The grid's contigs, under the names that the files gave them.
    pub fn names(&self) -> &Contigs {
        &self.names
    }

    /// What became of the files' records.
    pub fn totals(&self) -> ReadTotals {
        self.totals
    }

    /// How often positions were seen before duplicates were removed.
    pub fn complexity(&self) -> Complexity {
        self.complexity
    }

    /// How many single reads were let share a position and strand; `None` for any number.
    pub fn duplicate_limit(&self) -> Option<u32> {
        self.duplicate_limit
    }

    /// The median aligned length of a read.
    pub fn read_length(&self) -> Position {
        self.read_length
    }

    /// The contigs that had reads but are not on the grid.
    pub fn skipped_contigs(&self) -> &[String] {
        &self.skipped_contigs
    }

    pub(crate) fn contig(&self, contig: usize) -> &ContigReads {
        &self.contigs[contig]
    }

    /// How far a reverse read's 5′ base typically lies after the base at which it is counted.
    pub(crate) fn reverse_inset(&self) -> Position {
        if self.grid.anchor() == Anchor::Leftmost { self.read_length.saturating_sub(1) } else { 0 }
    }
}

/// The items of a sorted list whose position lies in `span`.
pub(crate) fn within<T>(sorted: &[T], span: Range<Position>, position: impl Fn(&T) -> Position) -> &[T] {
    // Searching the whole list twice visits the same items, which are then in the cache.
    let [start, end] =
        [span.start, span.end].map(|bound| sorted.partition_point(|item| position(item) < bound));
    &sorted[start..end.max(start)]
}
