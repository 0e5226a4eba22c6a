//! One chunk or zstd group in a sound frame. Unlike in a whole pack, its length is free to change.

#![no_main]

use ctrlpack::pack::TILE_BINS;
use ctrlpack_fuzz::pack;

fn u32s(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

/// A pack of one tile and one control. Its totals, digest and YᵀY are wrong, which `verify` finds last.
fn framed(bins: usize, compact: bool, content: &[u8]) -> Vec<u8> {
    let tile = if compact {
        let frame = zstd::bulk::compress(content, 1).unwrap();
        [u32s(&[frame.len(), 0, 1 << 16, 0]), frame].concat()
    } else {
        [&u32s(&[content.len(), 0, content.len(), 0]), content].concat()
    };
    let columns =
        format!(r#"[{{"id":"a","role":"control","stranded":true,"totals":[0,0],"digest":"{:064}"}}]"#, 0);
    let sections = [
        (b"GRAM", vec![0; 12]),
        (b"GRID", [&u32s(&[1, 0, 1, bins, 0]), &b"\x01\0c"[..]].concat()),
        (b"COLS", columns.into_bytes()),
        (b"PROV", b"{}".to_vec()),
        (b"TIDX", u32s(&[16, 0, 16 + tile.len(), 0])),
    ];
    let (mut bytes, mut table) =
        ([b"\x89CPK\r\n\x1a\n".to_vec(), u32s(&[1, compact.into()]), tile].concat(), Vec::new());
    for (tag, section) in sections {
        table.extend([tag.to_vec(), u32s(&[0, bytes.len(), 0, section.len(), 0])].concat());
        bytes.extend(section);
    }
    bytes.extend([table, u32s(&[5, 0]), b"CPK-END\n".to_vec()].concat());
    pack::seal(&mut bytes).expect("the frame is sound");
    bytes
}

libfuzzer_sys::fuzz_target!(|input: (bool, [u16; 3], &[u8])| {
    let (compact, [bins, start, width], content) = input;
    let bins = usize::from(bins) % TILE_BINS + 1;
    let start = usize::from(start) % bins;
    pack::read(framed(bins, compact, content), start..start + usize::from(width));
});
