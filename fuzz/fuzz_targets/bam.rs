//! What follows a sound BAM header: records in blocks with valid checksums, or the blocks themselves.

#![no_main]

use ctrlpack::io::reads::{ReadOptions, Reads};
use ctrlpack::pack::ColumnInfo;
use ctrlpack_fuzz::{file, grid};

/// The empty block that ends a BGZF file. Its first 16 bytes start every block.
const END: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0";

/// A BGZF block that stores `content` without compression.
fn block(content: &[u8]) -> Vec<u8> {
    let length = content.len() as u16;
    let stored = [&[1][..], &length.to_le_bytes(), &(!length).to_le_bytes(), content].concat();
    let trailer = [crc32fast::hash(content), length.into()].map(u32::to_le_bytes).concat();
    [&END[..16], &(length + 30).to_le_bytes(), &stored, &trailer].concat()
}

fn header() -> Vec<u8> {
    let grid = grid();
    let mut header = [*b"BAM\x01", [0; 4], (grid.contigs().len() as u32).to_le_bytes()].concat();
    for contig in grid.contigs().iter() {
        header.extend((contig.name.len() as u32 + 1).to_le_bytes());
        header.extend(contig.name.bytes().chain([0]));
        header.extend(contig.length.to_le_bytes());
    }
    header
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&block_size, rest)) = bytes.split_first() else { return };
    let body = match block_size {
        0 => rest.to_vec(),
        _ => rest.chunks(block_size.into()).flat_map(block).collect(),
    };
    let file = file(&[&block(&header()), &body, END].concat());
    if let Ok(reads) = Reads::load(&[file.path()], &grid(), &ReadOptions::default(), &()) {
        assert_eq!(reads.bin(ColumnInfo::sample("a")).unwrap().info().total(), reads.totals().kept);
    }
});
