//! Packs with valid checksums, so that a fuzzer reaches the code behind them.

use std::ops::Range;

use byteorder::{ByteOrder, LE};
use ctrlpack::genome::Strand;
use ctrlpack::pack::{Pack, Query, Strands, TILE_BINS};

/// Makes every checksum valid, as far as the bytes still say where it is.
pub fn seal(bytes: &mut [u8]) -> Option<()> {
    let footer = bytes.len().checked_sub(16).filter(|&footer| footer >= 16)?;
    let table = footer.checked_sub(24 * LE::read_u32(&bytes[footer..]) as usize)?;
    let mut index = 0..0;
    for entry in (table..footer).step_by(24) {
        let start = LE::read_u64(&bytes[entry + 8..]) as usize;
        let section = start..start.checked_add(LE::read_u64(&bytes[entry + 16..]) as usize)?;
        let checksum = crc32fast::hash(bytes.get(section.clone())?);
        LE::write_u32(&mut bytes[entry + 4..], checksum);
        if bytes[entry..].starts_with(b"TIDX") {
            index = section;
        }
    }
    let checksum = crc32fast::hash(&[&bytes[..16], &bytes[table..footer + 4]].concat());
    LE::write_u32(&mut bytes[footer + 4..], checksum);

    let pack = Pack::from_bytes(bytes.to_vec()).ok()?;
    let offsets: Vec<usize> = bytes[index].chunks(8).map(|offset| LE::read_u64(offset) as usize).collect();
    for (tile, span) in offsets.windows(2).enumerate() {
        seal_tile(&mut bytes[span[0]..span[1]], tile, 2 * pack.columns().len(), pack.is_compact());
    }
    Some(())
}

fn seal_tile(bytes: &mut [u8], tile: usize, slots: usize, compact: bool) -> Option<()> {
    let checksum = |block: usize, bytes: &[u8]| {
        let mut hasher = crc32fast::Hasher::new_with_initial((tile << 16) as u32 + block as u32 + 1);
        hasher.update(bytes);
        hasher.finalize()
    };
    let (blocks, after_entries) = if compact { (slots.div_ceil(16), 2 * slots + 4) } else { (slots, 0) };
    let (directory, payload) = bytes.split_at_mut_checked(8 * blocks + after_entries)?;
    let mut start = 0;
    for (block, entry) in directory.chunks_mut(8).take(blocks).enumerate() {
        let end = LE::read_u32(entry) as usize;
        LE::write_u32(&mut entry[4..], checksum(block, payload.get(start..end).unwrap_or_default()));
        start = end;
    }
    if compact {
        let (covered, stored) = directory.split_last_chunk_mut()?;
        *stored = checksum(blocks, covered).to_le_bytes();
    }
    Some(())
}

/// Reads a pack every way. Panics if two ways disagree, or if one fails though the pack verifies.
pub fn read(bytes: Vec<u8>, window: Range<usize>) {
    let Ok(pack) = Pack::from_bytes(bytes) else { return };
    let valid = pack.verify(&()).is_ok();
    assert!(pack.gram().is_ok() || !valid);
    let bins = pack.grid().bins().min(3 * TILE_BINS);
    let window = window.start.min(bins)..window.end.min(bins);
    for column in pack.columns() {
        let columns = std::slice::from_ref(&column);
        let found = Query::new(columns, Strands::Both).and_then(|mut query| query.bins(window.clone()));
        let [forward, reverse] =
            Strand::BOTH.map(|strand| column.dense(strand).take(bins).collect::<Result<Vec<_>, _>>());
        let (Ok(forward), Ok(reverse)) = (forward, reverse) else {
            assert!(!valid);
            continue;
        };
        let info = column.info();
        let value =
            |bin: usize| info.value_of(forward[bin]) + if info.stranded { reverse[bin].into() } else { 0.0 };
        assert_eq!(found.unwrap().column(0), window.clone().map(value).collect::<Vec<_>>());
    }
}
