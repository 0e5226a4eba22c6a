//! Fetching and checking the chunks that are wanted of one tile after another.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use byteorder::{ByteOrder, LE};

use super::{ENTRY_BYTES, GROUP_CHUNKS, MAX_CHUNK_BYTES, checksum};
use crate::error::{Error, Result};
use crate::genome::Strand;
use crate::pack::reader::Store;
use crate::pack::source::HUGE_PAGE;
use crate::pack::{format, tile_bins};

/// Wanted blocks this close together are fetched as one range, since a request costs more than these bytes.
const MAX_GAP_BYTES: usize = 32 << 10;

#[derive(Clone, Default)]
struct Block {
    /// Within the tile's payload.
    bytes: Range<usize>,
    /// Which fetched run holds it.
    run: usize,
    checked: bool,
}

pub struct TileReader<'a> {
    store: &'a Store,
    wanted: Vec<usize>,
    /// How many bytes of used tiles may stay mapped.
    allowance: u64,
    used: Option<Range<u64>>,
    /// Whether the allowance was ever passed.
    scanning: bool,
    tile: usize,
    /// Empty if the tile is.
    directory: Cow<'a, [u8]>,
    /// Each run's offset in the payload, and its bytes.
    runs: Vec<(usize, Cow<'a, [u8]>)>,
    blocks: Vec<Block>,
    needed: Vec<usize>,
    /// In a compact pack, each block decompressed.
    groups: Vec<Vec<u8>>,
    decompressor: Option<zstd::bulk::Decompressor<'static>>,
}

impl<'a> TileReader<'a> {
    /// A reader of the `wanted` slots.
    pub fn new(store: &'a Store, wanted: Vec<usize>, allowance: u64) -> Self {
        let slots = 2 * store.columns.len();
        let blocks = if store.compact { slots.div_ceil(GROUP_CHUNKS) } else { slots };
        Self {
            store,
            wanted,
            allowance,
            used: None,
            scanning: false,
            tile: 0,
            directory: Cow::default(),
            runs: Vec::new(),
            blocks: vec![Block::default(); blocks],
            needed: Vec::new(),
            groups: vec![Vec::new(); if store.compact { blocks } else { 0 }],
            decompressor: None,
        }
    }

    /// Whether the loaded tile holds no count in any column.
    pub fn is_empty(&self) -> bool {
        self.directory.is_empty()
    }

    pub fn load(&mut self, tile: usize) -> Result<()> {
        let store = self.store;
        let span = store.offsets[tile]..store.offsets[tile + 1];
        (self.tile, self.directory) = (tile, Cow::default());
        self.runs.clear();
        if span.is_empty() {
            return Ok(());
        }
        self.release_before(&span);
        let payload = self.read_directory(span)?;

        self.needed.clear();
        for index in 0..self.wanted.len() {
            self.needed.push(self.locate(self.wanted[index]).0);
        }
        self.needed.sort_unstable();
        self.needed.dedup();
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for &block in &self.needed {
            let bytes = block.checked_sub(1).map_or(0, |before| self.end_of(before))..self.end_of(block);
            let in_order =
                ranges.last().map_or(0, |last| last.end) <= bytes.start && bytes.start <= bytes.end;
            if !in_order
                || bytes.end as u64 > payload.end - payload.start
                || bytes.len() > self.max_block_bytes()
            {
                return Err(self.damaged(None, format_args!("block {block} has an impossible extent")));
            }
            match ranges.last_mut() {
                Some(last) if bytes.start - last.end <= MAX_GAP_BYTES => last.end = bytes.end,
                _ => ranges.push(bytes.clone()),
            }
            self.blocks[block] = Block { bytes, run: ranges.len() - 1, checked: false };
        }
        for Range { start, end } in ranges {
            self.runs
                .push((start, store.bytes.read(payload.start + start as u64..payload.start + end as u64)?));
        }
        Ok(())
    }

    /// Reads and checks the directory, and returns where the payload lies in the file.
    fn read_directory(&mut self, span: Range<u64>) -> Result<Range<u64>> {
        let (entries, slots) = (self.blocks.len() * ENTRY_BYTES, 2 * self.store.columns.len());
        let payload =
            span.start + (entries + if self.store.compact { 2 * slots + 4 } else { 0 }) as u64..span.end;
        if payload.start > payload.end {
            return Err(self.damaged(None, "it is shorter than its directory"));
        }
        self.directory = self.store.bytes.read(span.start..payload.start)?;
        if self.end_of(self.blocks.len() - 1) as u64 != payload.end - payload.start {
            return Err(self.damaged(None, "its last block does not end where it does"));
        }
        if self.store.compact {
            let (covered, stored) = self.directory.split_at(self.directory.len() - 4);
            format::check(LE::read_u32(stored), checksum(self.tile, self.blocks.len(), covered))
                .map_err(|problem| self.damaged(None, problem))?;
            let mut seen = bitvec::bitvec![0; slots];
            let mut ranks = covered[entries..].chunks(2).map(|rank| usize::from(LE::read_u16(rank)));
            if ranks.any(|rank| rank >= slots || seen.replace(rank, true)) {
                return Err(self.damaged(None, "its ranks are not a permutation"));
            }
        }
        Ok(payload)
    }

    /// The checked bytes of a wanted slot of the loaded tile.
    pub fn chunk(&mut self, slot: usize) -> Result<&[u8]> {
        if self.is_empty() {
            return Ok(&[]);
        }
        let (block, member) = self.locate(slot);
        let Block { ref bytes, run, checked } = self.blocks[block];
        let (run_start, run) = &self.runs[run];
        let bytes = &run[bytes.start - run_start..bytes.end - run_start];
        let members = (2 * self.store.columns.len() - block * GROUP_CHUNKS * usize::from(self.store.compact))
            .min(GROUP_CHUNKS);
        if !checked {
            let stored = LE::read_u32(&self.directory[block * ENTRY_BYTES + 4..]);
            let mut outcome = format::check(stored, checksum(self.tile, block, bytes));
            if self.store.compact && outcome.is_ok() {
                outcome = expand(
                    self.decompressor.get_or_insert_default(),
                    bytes,
                    members,
                    &mut self.groups[block],
                );
            }
            outcome.map_err(|problem| self.damaged(Some(slot), problem))?;
            self.blocks[block].checked = true;
        }
        if !self.store.compact {
            return Ok(bytes);
        }
        let group = &self.groups[block];
        Ok(&group[member_start(group, members, member)..member_start(group, members, member + 1)])
    }

    /// An error that names the loaded tile, and the column and strand of a slot.
    pub fn damaged(&self, slot: Option<usize>, problem: impl Display) -> Error {
        let grid = &self.store.grid;
        let first = tile_bins(grid, self.tile).start;
        let first = grid.span(first..first + 1);
        let mut place =
            format!("tile {} (from {}:{})", self.tile, grid.contigs()[first.contig].name, first.start + 1);
        if let Some(slot) = slot {
            place += &format!(
                ", column {}, {} strand",
                self.store.columns[slot / 2].id,
                Strand::BOTH[slot % 2].name()
            );
        }
        self.store.bytes.damaged(place, problem)
    }

    /// A slot's block, and its place among that block's chunks.
    fn locate(&self, slot: usize) -> (usize, usize) {
        if !self.store.compact {
            return (slot, 0);
        }
        let rank = usize::from(LE::read_u16(&self.directory[self.blocks.len() * ENTRY_BYTES + 2 * slot..]));
        (rank / GROUP_CHUNKS, rank % GROUP_CHUNKS)
    }

    fn end_of(&self, block: usize) -> usize {
        LE::read_u32(&self.directory[block * ENTRY_BYTES..]) as usize
    }

    fn max_block_bytes(&self) -> usize {
        if self.store.compact { 2 << 20 } else { MAX_CHUNK_BYTES }
    }

    /// Keeps resident memory flat over a scan, while a small query leaves its pages mapped for the next.
    fn release_before(&mut self, next: &Range<u64>) {
        let Some(used) = self.used.replace(next.clone()) else { return };
        let joined = used.start.min(next.start)..used.end.max(next.end);
        if joined.end - joined.start <= self.allowance {
            self.used = Some(joined);
            return;
        }
        self.scanning = true;
        let (start, end) = (used.start / HUGE_PAGE * HUGE_PAGE, used.end.next_multiple_of(HUGE_PAGE));
        let shared_page = next.start / HUGE_PAGE * HUGE_PAGE;
        self.store
            .bytes
            .source
            .release(start..if next.start >= used.end { end.min(shared_page) } else { end });
    }
}

impl Drop for TileReader<'_> {
    fn drop(&mut self) {
        if self.scanning {
            self.allowance = 0;
            self.release_before(&(u64::MAX..u64::MAX));
        }
    }
}

fn member_start(group: &[u8], members: usize, member: usize) -> usize {
    2 * members + group[..2 * member].chunks(2).map(|length| usize::from(LE::read_u16(length))).sum::<usize>()
}

/// Decompresses a group of `members` chunks, and checks that their lengths fill it.
fn expand(
    decompressor: &mut zstd::bulk::Decompressor,
    frame: &[u8],
    members: usize,
    group: &mut Vec<u8>,
) -> Result<(), String> {
    let size = zstd::zstd_safe::get_frame_content_size(frame).ok().flatten().unwrap_or(0) as usize;
    if !(2 * members..=members * (2 + MAX_CHUNK_BYTES)).contains(&size) {
        return Err("its zstd frame states no possible size".into());
    } else if zstd::zstd_safe::find_frame_compressed_size(frame) != Ok(frame.len()) {
        return Err("it is not exactly one zstd frame".into());
    }
    group.clear();
    group.reserve(size);
    decompressor.decompress_to_buffer(frame, group).map_err(|error| format!("zstd: {error}"))?;
    if group.len() != size || member_start(group, members, members) != size {
        return Err("its group's lengths do not add up".into());
    }
    Ok(())
}
