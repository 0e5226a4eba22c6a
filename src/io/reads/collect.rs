//! Gathering reads from files, whatever their format.

use std::collections::HashMap;
use std::path::Path;

use super::placement::{Placement, Target};
use super::{ContigReads, Pair, ReadOptions, from_alignments, from_bed};
use crate::error::{Error, Result};
use crate::genome::{Anchor, Position, Strand};
use crate::io::alignments;
use crate::io::input::Input;
use crate::pack::{KeepDup, Origin, ReadTotals};
use crate::progress::Progress;

/// Longer reads count as this long in the median.
const MAX_READ_LENGTH: usize = 1023;
const PROGRESS_RECORDS: u64 = 1 << 16;

/// One aligned read, which stands for its pair if it has one.
#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub start: Position,
    pub end: Position,
    pub strand: Strand,
    /// The length of its fragment, or 0 if that is not known.
    pub fragment: u64,
    pub mapq: u8,
    pub flagged_duplicate: bool,
}

/// Reads in the order in which they came, duplicates included.
#[derive(Default)]
pub struct Collected {
    pub contigs: Vec<ContigReads>,
    /// Reads dropped as flagged duplicates, which still tell of the library's complexity.
    pub flagged: Vec<ContigReads>,
    pub totals: ReadTotals,
    pub own_names: HashMap<usize, String>,
    pub skipped_contigs: Vec<String>,
    pub sources: Vec<Origin>,
    lengths: Vec<u64>,
}

impl Collected {
    pub fn read_length(&self) -> Position {
        let mut below_median = self.lengths.iter().sum::<u64>().div_ceil(2);
        let reached = |&count: &u64| {
            below_median = below_median.saturating_sub(count);
            below_median == 0
        };
        self.lengths.iter().position(reached).unwrap_or(0) as Position
    }
}

/// What the format readers hand their records to.
pub struct Collector<'a, 'g> {
    pub options: &'a ReadOptions,
    pub found: Collected,
    placement: &'a mut Placement<'g>,
    anchor: Anchor,
    progress: &'a dyn Progress,
}

impl<'a, 'g> Collector<'a, 'g> {
    pub fn collect(
        paths: &[impl AsRef<Path>],
        placement: &'a mut Placement<'g>,
        options: &'a ReadOptions,
        progress: &'a dyn Progress,
    ) -> Result<Collected> {
        let found = Collected { lengths: vec![0; MAX_READ_LENGTH + 1], ..Collected::default() };
        let mut collector = Self { options, found, anchor: placement.anchor(), placement, progress };
        paths.iter().try_for_each(|path| collector.read_file(path.as_ref()))?;
        Ok(collector.found)
    }

    fn read_file(&mut self, path: &Path) -> Result<()> {
        let input = Input::open(path)?;
        let placed = |found: &Collected| found.lengths.iter().sum::<u64>();
        let (placed_before, skipped_before) = (placed(&self.found), self.found.skipped_contigs.len());
        if alignments::recognises(&input)? {
            from_alignments::read(&input, self)?;
        } else {
            from_bed::read(&input, self)?;
        }
        if let (true, Some(name)) =
            (placed(&self.found) == placed_before, self.found.skipped_contigs.get(skipped_before))
        {
            let problem = format!(
                "no read is on a contig of the pack or genome: the reads have {name}, and that has {}",
                self.placement.examples()
            );
            return Err(Error::input(input.name(), problem));
        }
        if self.options.checksums {
            self.found.sources.push(input.origin()?);
        }
        Ok(())
    }

    /// Where the reads of a file's contig go, if anywhere.
    pub fn target(&mut self, name: &str, length: Option<Position>) -> Result<Option<Target>, String> {
        let target = self.placement.find(name, length)?;
        if let Some(Target { contig, .. }) = target {
            let slots = self.found.contigs.len().max(contig + 1);
            self.found.contigs.resize(slots, ContigReads::default());
            self.found.flagged.resize(slots, ContigReads::default());
            self.found.own_names.entry(contig).or_insert_with(|| name.to_owned());
        }
        Ok(target)
    }

    #[inline]
    pub fn count_record(&mut self) {
        self.found.totals.records += 1;
        if self.found.totals.records.is_multiple_of(PROGRESS_RECORDS) {
            self.progress.advance(PROGRESS_RECORDS);
        }
    }

    /// Filters a read and keeps it. One that hangs over its contig's end is cut back to it.
    #[inline(always)]
    pub fn add(&mut self, target: Option<Target>, read: Read) {
        let (totals, filters) = (&mut self.found.totals, self.options.filters);
        let dropped_by_flag = read.flagged_duplicate && filters.keep_dup != KeepDup::All;
        if read.mapq < filters.min_mapq {
            totals.low_mapq += 1;
            return;
        }
        let Some(target) = target.filter(|target| read.start < target.length.unwrap_or(Position::MAX)) else {
            totals.off_grid += 1;
            return;
        };
        let end = read.end.max(read.start + 1).min(target.length.unwrap_or(Position::MAX));
        let at_end = (read.strand == Strand::Reverse) & (self.anchor == Anchor::FivePrime);
        let counted = std::hint::select_unpredictable(at_end, end - 1, read.start);
        // AIControl counts these too, in the last bin of the contig before.
        if counted < target.phase && !filters.ignore_flags {
            totals.off_grid += 1;
            return;
        }
        if target.length.is_none() {
            self.placement.extend(target.contig, end);
        }
        self.found.lengths[((end - read.start) as usize).min(MAX_READ_LENGTH)] += 1;
        totals.flagged_duplicates += u64::from(dropped_by_flag);
        let reads = &mut if dropped_by_flag { &mut self.found.flagged } else { &mut self.found.contigs }
            [target.contig];
        match pair(&read, end, counted) {
            Some(pair) => reads.pairs.push(pair),
            None => reads.singles[read.strand as usize].push(counted),
        }
    }
}

/// The fragment of a read that ends at `end`, unless it is unknown or too long to be one.
#[inline]
fn pair(read: &Read, end: Position, counted: Position) -> Option<Pair> {
    let length = u16::try_from(read.fragment).ok().filter(|&length| length > 0)?;
    let (start, inset) = match read.strand {
        Strand::Forward => (read.start.checked_add(length.into()).map(|_| read.start)?, 0),
        Strand::Reverse => (end.checked_sub(length.into())?, u8::try_from(end - 1 - counted).ok()?),
    };
    Some(Pair { start, length, strand: read.strand, inset })
}
