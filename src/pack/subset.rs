//! A smaller pack from a larger one: some columns, some contigs, or sums of controls.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::cells::Cells;
use super::cursor::Cursor;
use super::pool::Pool;
use super::{Column, ColumnInfo, Layout, Role, TILE_BINS, Tile, Writer, tile, windows};
use crate::error::{Error, Result};
use crate::genome::{Bin, Contigs, Grid, Strand};
use crate::progress::Progress;

/// The new columns whose counts one thread holds at once, at 64 kB each.
const COLUMNS_AT_ONCE: usize = 512;
/// The metadata key that says how many controls a pool sums.
const POOLED: &str = "pooled";

/// What to make a new pack of.
#[derive(Clone, Copy, Debug)]
pub struct Subset<'a> {
    /// The columns, all on one grid.
    pub columns: &'a [Column],
    /// The names or aliases of the contigs to keep, which stay in the grid's order. Empty keeps them all.
    pub contigs: &'a [String],
    /// Sum the controls that share a value of this metadata key. Other columns stay as they are.
    pub pool_by: Option<&'a str>,
}

/// A new column, and the old ones that it sums.
struct Group {
    info: ColumnInfo,
    members: Vec<usize>,
}

impl Subset<'_> {
    /// Writes the pack. If only columns are picked, their chunks and their stored YᵀY are copied.
    pub fn write(&self, path: impl AsRef<Path>, layout: Layout, progress: &dyn Progress) -> Result<()> {
        let cut = Cut::new(Column::common_grid(self.columns)?, self.contigs)?;
        if self.pool_by.is_none() && cut.kept.len() == cut.old.contigs().len() {
            return Writer::join(path, self.columns, layout, progress);
        }
        let groups = self.groups()?;
        let infos = groups.iter().map(|group| group.info.clone()).collect();
        let mut writer = Writer::create(path, &cut.new, infos, layout)?;
        let summers = Pool::new(|| Summer::new(self.columns, groups.len()));
        progress.begin("Writing the pack", writer.tiles_left() as u64);
        writer.write_tiles(writer.tiles_left(), |tile| {
            progress.advance(1);
            summers.with(|summer| summer.fill(tile, &groups, &cut.old_bins(tile.bins())))
        })?;
        writer.finish()
    }

    fn groups(&self) -> Result<Vec<Group>> {
        // A pool is keyed by its value, in any letter case, and a column that stays alone by its index.
        let mut groups: IndexMap<Result<String, usize>, Vec<usize>> = IndexMap::new();
        let value = |index: usize| {
            let info = self.columns[index].info();
            info.attribute(self.pool_by?).filter(|_| info.role == Role::Control)
        };
        for index in 0..self.columns.len() {
            groups.entry(value(index).map(str::to_ascii_lowercase).ok_or(index)).or_default().push(index);
        }
        if let Some(key) = self.pool_by.filter(|_| groups.keys().all(Result::is_err)) {
            return Err(Error::request(format!(
                "no control has the metadata key \"{key}\"; `ctrlpack info` lists the keys"
            )));
        }
        let describe = |members: Vec<usize>| {
            let infos: Vec<_> = members.iter().map(|&member| self.columns[member].info()).collect();
            Group {
                info: value(members[0]).map_or_else(|| infos[0].clone(), |id| pooled(id, &infos)),
                members,
            }
        };
        Ok(groups.into_values().map(describe).collect())
    }
}

/// A pool has all its members' sources, and whatever else they agree on.
fn pooled(id: &str, members: &[&ColumnInfo]) -> ColumnInfo {
    let mut pool = ColumnInfo::control(id.replace(char::is_control, " "));
    pool.metadata.clone_from(&members[0].metadata);
    pool.metadata.retain(|key, value| {
        members.iter().all(|member| member.attribute(key).is_some_and(|own| own.eq_ignore_ascii_case(value)))
    });
    let sizes = members
        .iter()
        .map(|member| member.attribute(POOLED).and_then(|size| size.parse().ok()).unwrap_or(1u32));
    pool.metadata.insert(POOLED.to_owned(), sizes.map(u64::from).sum::<u64>().to_string());
    pool.filters =
        members[0].filters.filter(|&first| members.iter().all(|member| member.filters == Some(first)));
    let sources: IndexSet<_> = members.iter().flat_map(|member| &member.sources).collect();
    pool.sources = sources.into_iter().cloned().collect();
    pool
}

/// A grid of some of another's contigs.
struct Cut<'a> {
    old: &'a Grid,
    new: Arc<Grid>,
    /// The old index of each new contig.
    kept: Vec<usize>,
}

impl<'a> Cut<'a> {
    fn new(old: &'a Grid, names: &[String]) -> Result<Self> {
        let mut kept: Vec<usize> = match names {
            [] => (0..old.contigs().len()).collect(),
            _ => names.iter().map(|name| old.contigs().require(name)).collect::<Result<_>>()?,
        };
        kept.sort_unstable();
        kept.dedup();
        let contigs = Contigs::new(kept.iter().map(|&contig| old.contigs()[contig].clone()).collect())?;
        let phases = kept.iter().map(|&contig| old.phase(contig)).collect();
        Ok(Self {
            old,
            new: Arc::new(Grid::with_phases(contigs, old.bin_size(), old.anchor(), phases)?),
            kept,
        })
    }

    /// The runs of old bins that some new ones come from, with neighbours joined.
    fn old_bins(&self, bins: Range<Bin>) -> Vec<Range<Bin>> {
        let mut runs: Vec<Range<Bin>> = Vec::new();
        for contig in self.new.contig_of(bins.start)..=self.new.contig_of(bins.end - 1) {
            let own = self.new.contig_bins(contig);
            let shift = self.old.contig_bins(self.kept[contig]).start - own.start;
            let run = own.start.max(bins.start) + shift..own.end.min(bins.end) + shift;
            match runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => runs.push(run),
            }
        }
        runs
    }
}

/// One thread's buffers for adding old columns up into new ones.
struct Summer<'a> {
    cursor: Cursor<'a>,
    cells: Box<Cells>,
    counts: Vec<u32>,
    /// For each slot of the new columns in hand.
    sums: Vec<Vec<u32>>,
}

impl<'a> Summer<'a> {
    fn new(columns: &'a [Column], groups: usize) -> Self {
        let sums = vec![Vec::with_capacity(TILE_BINS); 2 * groups.min(COLUMNS_AT_ONCE)];
        Self { cursor: Cursor::new(columns), cells: Box::default(), counts: vec![0; TILE_BINS], sums }
    }

    fn fill(&mut self, tile: &mut Tile<'_>, groups: &[Group], runs: &[Range<Bin>]) -> Result<()> {
        for (first, batch) in (0..).step_by(COLUMNS_AT_ONCE).zip(groups.chunks(COLUMNS_AT_ONCE)) {
            let chunks = || (0..batch.len()).flat_map(|column| Strand::BOTH.map(|strand| (column, strand)));
            self.sums.iter_mut().for_each(Vec::clear);
            // Old tiles are the outer loop, so that each is fetched once.
            for (old_tile, window) in runs.iter().cloned().flat_map(windows) {
                for (column, strand) in chunks() {
                    self.append(tile::slot(column, strand), &batch[column], strand, old_tile, &window)?;
                }
            }
            for (column, strand) in chunks() {
                tile.set(first + column, strand, &self.sums[tile::slot(column, strand)])?;
            }
        }
        Ok(())
    }

    /// Appends to one slot the sum of a group's members over a window of an old tile.
    fn append(
        &mut self,
        slot: usize,
        group: &Group,
        strand: Strand,
        tile: usize,
        window: &Range<usize>,
    ) -> Result<()> {
        let (sums, counts) = (&mut self.sums[slot], &mut self.counts[..window.len()]);
        let start = sums.len();
        sums.resize(start + window.len(), 0);
        let mut overflowed = false;
        for &member in &group.members {
            self.cursor.decode_window(tile, member, strand, window.clone(), &mut self.cells)?;
            self.cells.copy_to(window.clone(), counts);
            for (sum, &count) in sums[start..].iter_mut().zip(&*counts) {
                *sum = sum.wrapping_add(count);
                overflowed |= *sum < count;
            }
        }
        if overflowed {
            return Err(Error::request(format!(
                "a bin of the pool \"{}\" would count over {}; pool by a finer key",
                group.info.id,
                u32::MAX
            )));
        }
        Ok(())
    }
}
