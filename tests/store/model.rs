//! A pack's contents as dense arrays, and seeded ones that lie on every kind of boundary.

use std::fmt::{self, Debug};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ctrlpack::Result;
use ctrlpack::genome::{Anchor, Bin, Contig, Contigs, Grid, Strand};
use ctrlpack::pack::{ColumnInfo, Gram, Layout, Pack, Parity, Role, TILE_BINS, Writer};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const SCALE: f64 = 0.25;

pub struct Model {
    pub grid: Arc<Grid>,
    pub columns: Vec<ColumnInfo>,
    /// By column, strand and bin.
    pub cells: Vec<[Vec<u32>; 2]>,
}

impl Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} columns on {:?}", self.columns.len(), self.grid)
    }
}

impl Model {
    /// Each letter of `kinds` is a column: a control, a sample, an unstranded sample or a track.
    pub fn new(grid: Arc<Grid>, kinds: &str, seed: u64) -> Self {
        let columns: Vec<_> = kinds.chars().enumerate().map(|(index, kind)| info(index, kind)).collect();
        let strand_cells = |column: usize, strand: usize| {
            let held = columns[column].stranded || strand == 0;
            let slot = 2 * column + strand;
            (0..grid.bins()).map(|bin| if held { cell(seed, slot, bin, grid.bins()) } else { 0 }).collect()
        };
        let cells =
            (0..columns.len()).map(|column| [0, 1].map(|strand| strand_cells(column, strand))).collect();
        Self { grid, columns, cells }
    }

    pub fn write(&self, path: &Path, compact: bool) -> Result<()> {
        let layout = Layout { compact, ..Layout::default() };
        let mut writer = Writer::create(path, &self.grid, self.columns.clone(), layout)?;
        // In two calls, as a streaming caller would make them.
        for count in [1, usize::MAX] {
            writer.write_tiles(count, |tile| {
                for (column, cells) in self.cells.iter().enumerate() {
                    for strand in Strand::BOTH {
                        tile.set(column, strand, &cells[strand as usize][tile.bins()])?;
                    }
                }
                Ok(())
            })?;
        }
        writer.finish()
    }

    pub fn bytes(&self, compact: bool) -> Vec<u8> {
        written(|path| self.write(path, compact))
    }

    pub fn pack(&self, compact: bool) -> Pack {
        Pack::from_bytes(self.bytes(compact)).unwrap()
    }

    /// What a query gives for one column: the sum of some strands, or a track's values.
    pub fn values(&self, column: usize, strands: &[Strand], bins: Range<Bin>) -> Vec<f64> {
        let cell = |strand: Strand, bin: Bin| f64::from(self.cells[column][strand as usize][bin]);
        let value = |bin| match (self.columns[column].role, cell(Strand::Forward, bin)) {
            (Role::Track, stored) if stored % 2.0 == 0.0 => SCALE * stored / 2.0,
            (Role::Track, stored) => -SCALE * (stored + 1.0) / 2.0,
            _ => strands.iter().map(|&strand| cell(strand, bin)).sum(),
        };
        bins.map(value).collect()
    }

    /// The cells of each control.
    pub fn controls(&self) -> Vec<&[Vec<u32>; 2]> {
        let all = self.columns.iter().zip(&self.cells);
        all.filter(|(info, _)| info.role == Role::Control).map(|(_, cells)| cells).collect()
    }

    /// Panics unless `gram` is the dense product of these controls and a column of ones.
    pub fn assert_gram(&self, gram: &Gram, controls: &[&[Vec<u32>; 2]]) {
        assert_eq!(gram.size(), controls.len() + 1);
        for (a, b) in (0..gram.size()).flat_map(|a| (0..gram.size()).map(move |b| (a, b))) {
            let mut total = 0;
            for strand in Strand::BOTH {
                let y = |bin: Bin, column| {
                    controls.get(column).map_or(1, |cells: &&[Vec<u32>; 2]| cells[strand as usize][bin])
                };
                for parity in Parity::BOTH {
                    let bins = (parity as usize..self.grid.bins()).step_by(2);
                    let sum: u128 = bins.map(|bin| u128::from(y(bin, a)) * u128::from(y(bin, b))).sum();
                    assert_eq!(gram.get(strand, parity, a, b), sum, "{strand:?} {parity:?} ({a}, {b})");
                    total += sum;
                }
            }
            assert_eq!(gram.total(a, b), total);
        }
    }
}

/// The bytes that `write` leaves at the path that it is given.
pub fn written(write: impl FnOnce(&Path) -> Result<()>) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.path()).unwrap();
    std::fs::read(file.path()).unwrap()
}

fn info(index: usize, kind: char) -> ColumnInfo {
    let id = format!("{kind}{index}");
    let mut info = match kind {
        'c' => ColumnInfo::control(id),
        't' => ColumnInfo::track(id, SCALE),
        _ => ColumnInfo::sample(id),
    };
    info.stranded &= kind != 'u';
    info
}

/// Each chunk has a shape of its own, and one tile in five is empty.
fn cell(seed: u64, slot: usize, bin: Bin, bins: usize) -> u32 {
    let hash = |key: [usize; 3]| xxh3_64_with_seed(bytemuck::bytes_of(&key), seed);
    let (tile, random) = (bin / TILE_BINS, hash([0, slot, bin]));
    let on_edge = [0, TILE_BINS - 1].contains(&(bin % TILE_BINS)) || bin == bins - 1;
    match hash([1, slot, tile]) % 10 {
        _ if hash([2, 0, tile]) % 5 == 0 => 0,
        0 => 0,
        1 => u32::MAX,
        2 => 1,
        3 => u32::from(on_edge) * u32::MAX,
        4 => u32::from(random % 200 == 0),
        5 => (random & random >> 32).trailing_ones(),
        6 => random.trailing_zeros() + u32::from(random % 499 == 1) * 70_000,
        7 => 13 + (random % 5) as u32,
        8 => (random % 300) as u32,
        _ => random as u32,
    }
}

/// Contigs named by their index, each with a length and a phase.
pub fn grid(bin_size: u32, contigs: &[(u32, u32)]) -> Result<Arc<Grid>> {
    let list =
        contigs.iter().enumerate().map(|(index, &(length, _))| Contig::new(format!("c{index}"), length));
    let phases = contigs.iter().map(|&(_, phase)| phase).collect();
    Ok(Arc::new(Grid::with_phases(Contigs::new(list.collect())?, bin_size, Anchor::Leftmost, phases)?))
}

/// Grids whose contigs end on, before and after tile borders, with short last bins or with no bin at all.
fn grids() -> impl Strategy<Value = Arc<Grid>> {
    const TILE: u32 = TILE_BINS as u32;
    let bins =
        prop_oneof![3 => select(vec![0, 1, 2, 255, 257, TILE - 1, TILE, TILE + 1, 2 * TILE]), 1 => 1..TILE];
    let contigs = prop::collection::vec((bins, any::<[u32; 2]>()), 1..4);
    (select(vec![1, 7, 100]), contigs).prop_filter_map("a grid needs a bin", |(bin_size, contigs)| {
        let sized = |&(bins, [phase, short]): &(u32, [u32; 2])| {
            let phase = phase % bin_size;
            ((phase + bins * bin_size).saturating_sub(short % bin_size).max(1), phase)
        };
        grid(bin_size, &contigs.iter().map(sized).collect::<Vec<_>>()).ok()
    })
}

/// Up to ten columns, which is over one zstd group.
pub fn models() -> impl Strategy<Value = Model> {
    let kinds = prop::collection::vec(select(vec!["c", "c", "c", "s", "u", "t"]), 1..=10);
    (grids(), kinds, any::<u64>()).prop_map(|(grid, kinds, seed)| Model::new(grid, &kinds.concat(), seed))
}

/// A place in `0..=end`, which half of the time is at or beside a multiple of `period`, or the end.
pub fn place((index, nudge): (Index, u8), end: usize, period: usize) -> usize {
    let anywhere = index.index(end + 1);
    match usize::from(nudge % 6) {
        step @ 0..3 => ((anywhere + period / 2) / period * period + step).saturating_sub(1).min(end),
        _ => anywhere,
    }
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    }
}
