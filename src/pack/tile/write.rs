//! Putting a tile together from its chunks.

use std::io;

use zstd::zstd_safe::CParameter;

use super::{GROUP_CHUNKS, checksum};

/// The bytes of a tile with one chunk for each slot: none at all if every chunk is empty.
pub fn assemble(tile: usize, chunks: &[Vec<u8>], compact: bool) -> io::Result<Vec<u8>> {
    if chunks.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }
    if !compact {
        return Ok([&[entries(tile, chunks)], chunks].concat().concat());
    }
    // Chunks of like size have like density, and so suit one Huffman code.
    let mut order: Vec<usize> = (0..chunks.len()).collect();
    order.sort_by_key(|&slot| chunks[slot].len());
    let mut ranks = vec![[0; 2]; chunks.len()];
    order.iter().enumerate().for_each(|(rank, &slot)| ranks[slot] = (rank as u16).to_le_bytes());

    let mut compressor = zstd::bulk::Compressor::new(1)?;
    // Bitmaps are noise to a match finder: short matches are chance, and cost both space and time.
    compressor.set_parameter(CParameter::MinMatch(7))?;
    let compress = |slots: &[usize]| {
        let lengths = slots.iter().flat_map(|&slot| (chunks[slot].len() as u16).to_le_bytes());
        let mut group: Vec<u8> = lengths.collect();
        slots.iter().for_each(|&slot| group.extend(&chunks[slot]));
        compressor.compress(&group)
    };
    let groups = order.chunks(GROUP_CHUNKS).map(compress).collect::<io::Result<Vec<_>>>()?;

    let mut directory = [entries(tile, &groups), ranks.concat()].concat();
    directory.extend(checksum(tile, groups.len(), &directory).to_le_bytes());
    Ok([directory, groups.concat()].concat())
}

fn entries(tile: usize, blocks: &[Vec<u8>]) -> Vec<u8> {
    let (mut out, mut end) = (Vec::new(), 0);
    for (index, block) in blocks.iter().enumerate() {
        end += block.len() as u32;
        out.extend(end.to_le_bytes());
        out.extend(checksum(tile, index, block).to_le_bytes());
    }
    out
}
