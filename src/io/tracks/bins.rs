//! Adding intervals up in bins, whichever format they come from.

use std::sync::Arc;

use super::Kind;
use crate::genome::{Grid, Position, Region, is_mitochondrion};
use crate::io::reads::placement::Placement;

/// Pile-up tools let a contig's last interval run over its end by up to a fragment or a bin.
const OVERHANG: Position = 10_000;

/// One value for each bin, in the making. Errors are problems, which the caller places in its file.
pub struct Bins<'a> {
    pub grid: &'a Arc<Grid>,
    pub kind: Kind,
    /// For a track, the sum over each bin's bases. For counts, the count.
    pub sums: Vec<f64>,
    pub kept: u64,
    pub skipped: u64,
    /// The stretches that were given values, to find overlaps in a file of any order.
    valued: Vec<Region>,
    /// The stretches that were given without values.
    covered: Vec<Region>,
    first_unknown: Option<String>,
}

impl<'a> Bins<'a> {
    pub fn new(grid: &'a Arc<Grid>, kind: Kind) -> Self {
        let (sums, valued, covered) = (vec![0.0; grid.bins()], Vec::new(), Vec::new());
        Self { grid, kind, sums, kept: 0, skipped: 0, valued, covered, first_unknown: None }
    }

    /// The grid's contig that a file calls `name`, and whose length it may give.
    pub fn contig(&mut self, name: &str, length: Option<Position>) -> Result<Option<usize>, String> {
        let target = Placement::On(self.grid).find(name, length)?;
        if target.is_none() {
            self.first_unknown.get_or_insert_with(|| name.to_owned());
        }
        Ok(target.map(|target| target.contig))
    }

    /// Adds an interval. One without a value only covers its bases, and one whose value is NaN is left out.
    pub fn add(
        &mut self,
        contig: Option<usize>,
        (start, end): (Position, Position),
        value: Option<f64>,
    ) -> Result<(), String> {
        let Some(contig) = contig else {
            self.skipped += 1;
            return Ok(());
        };
        let known = &self.grid.contigs()[contig];
        if end.saturating_sub(known.length) > OVERHANG.max(self.grid.bin_size())
            && !is_mitochondrion(&known.name)
        {
            return Err(format!(
                "an interval ends at {end}, but contig {} has {} bases; use files of one assembly",
                known.name, known.length
            ));
        }
        self.kept += 1;
        let region = Region { contig, start, end: end.min(known.length) };
        match value {
            _ if region.width() == 0 => {}
            None => extend(&mut self.covered, region),
            Some(value) if value.is_nan() => {}
            Some(value) if (value as f32).is_infinite() => {
                return Err(format!("the value {value:e} is too large; the limit is {:e}", f32::MAX));
            }
            Some(value) => {
                extend(&mut self.valued, region);
                match self.kind {
                    Kind::Counts => self.set_counts(region, value)?,
                    _ => self.spread(region, value),
                }
            }
        }
        Ok(())
    }

    fn spread(&mut self, region: Region, value: f64) {
        for (bin, bases) in self.grid.overlaps(region) {
            self.sums[bin] += value * f64::from(bases);
        }
    }

    fn set_counts(&mut self, region: Region, count: f64) -> Result<(), String> {
        let bins = self.grid.region_bins(region);
        if f64::from(count as u32) != count {
            return Err(format!("{count} is not a count of reads; give such values with --track"));
        } else if count > 0.0 && !bins.is_empty() && self.grid.span(bins.clone()) != region {
            return Err(format!(
                "{}-{} does not start and end with the bins of {} bp; set --bin-size to that of the counts",
                region.start,
                region.end,
                self.grid.bin_size()
            ));
        }
        self.sums[bins].iter_mut().for_each(|sum| *sum += count);
        Ok(())
    }

    /// Each bin's count, or its mean over its bases.
    pub fn finish(mut self) -> Result<Vec<f64>, String> {
        let contigs = self.grid.contigs();
        if let (0, Some(name)) = (self.kept, &self.first_unknown) {
            let known = contigs.examples();
            return Err(format!("neither \"{name:.60}\" nor any other contig is in the genome ({known})"));
        }
        self.valued.sort_unstable();
        let overlap = |pair: &&[Region]| pair[0].contig == pair[1].contig && pair[0].end > pair[1].start;
        if let Some(pair) = self.valued.windows(2).find(overlap) {
            let (name, base) = (&contigs[pair[1].contig].name, pair[1].start);
            return Err(format!("intervals overlap at position {base} of {name}; give each base one value"));
        }
        let mut covered = std::mem::take(&mut self.covered);
        covered.sort_unstable();
        covered.dedup_by(|next, kept| join(kept, *next, next.start <= kept.end));
        covered.into_iter().for_each(|region| self.spread(region, 1.0));

        if self.kind != Kind::Counts {
            let all =
                (0..contigs.len()).flat_map(|contig| self.grid.overlaps(Region::whole(contigs, contig)));
            all.for_each(|(bin, bases)| self.sums[bin] /= f64::from(bases));
        }
        Ok(self.sums)
    }
}

/// Sorted files without gaps thus take one entry for each contig.
fn extend(stretches: &mut Vec<Region>, next: Region) {
    if !stretches.last_mut().is_some_and(|last| join(last, next, last.end == next.start)) {
        stretches.push(next);
    }
}

fn join(kept: &mut Region, next: Region, touching: bool) -> bool {
    let joined = touching && kept.contig == next.contig;
    kept.end = if joined { kept.end.max(next.end) } else { kept.end };
    joined
}
