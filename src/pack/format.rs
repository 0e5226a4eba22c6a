//! The file's frame: header, sections, section table and footer.

use std::io::{self, Read};
use std::ops::Range;

use byteorder::{ByteOrder, LE, ReadBytesExt};

use crate::genome::{Anchor, Contig, Contigs, Grid, MAX_CONTIGS};

/// The version of the `.cpk` format that this release writes.
pub const VERSION: u32 = 1;

pub const MAGIC: &[u8; 8] = b"\x89CPK\r\n\x1a\n";
const END_MARKER: &[u8; 8] = b"CPK-END\n";
const COMPACT_FLAG: u32 = 1;

pub const HEADER_BYTES: u64 = 16;
pub const FOOTER_BYTES: u64 = 16;
const ENTRY_BYTES: usize = 24;
const MAX_SECTIONS: usize = 256;
pub const MAX_SECTION_BYTES: u64 = 1 << 30;

pub type Tag = [u8; 4];
pub const GRID: Tag = *b"GRID";
pub const COLUMNS: Tag = *b"COLS";
pub const PROVENANCE: Tag = *b"PROV";
pub const TILE_INDEX: Tag = *b"TIDX";
pub const GRAM: Tag = *b"GRAM";
const REQUIRED: [Tag; 5] = [GRAM, GRID, COLUMNS, PROVENANCE, TILE_INDEX];

/// One entry of the section table.
#[derive(Clone, Debug)]
pub struct Section {
    pub tag: Tag,
    pub checksum: u32,
    pub bytes: Range<u64>,
}

pub fn header(compact: bool) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &(u32::from(compact) * COMPACT_FLAG).to_le_bytes()].concat()
}

pub fn version_of(header: &[u8]) -> u32 {
    LE::read_u32(&header[8..])
}

pub fn is_compact(header: &[u8]) -> Result<bool, String> {
    match LE::read_u32(&header[12..]) {
        flags if flags & !COMPACT_FLAG == 0 => Ok(flags == COMPACT_FLAG),
        flags => Err(format!("unknown flags {flags:#x}")),
    }
}

/// The section table and the footer.
pub fn trailer(header: &[u8], sections: &[Section]) -> Vec<u8> {
    let mut out = Vec::new();
    for Section { tag, checksum, bytes } in sections {
        out.extend(tag);
        out.extend(checksum.to_le_bytes());
        out.extend(bytes.start.to_le_bytes());
        out.extend((bytes.end - bytes.start).to_le_bytes());
    }
    out.extend((sections.len() as u32).to_le_bytes());
    out.extend(libdeflater::crc32(&[header, &out].concat()).to_le_bytes());
    out.extend(END_MARKER);
    out
}

/// The most bytes that [`trailer`] can take.
pub const MAX_TRAILER_BYTES: u64 = (MAX_SECTIONS * ENTRY_BYTES) as u64 + FOOTER_BYTES;

/// Reads the section table from `tail`, the last bytes of a file of `size` bytes.
pub fn parse_trailer(header: &[u8], tail: &[u8], size: u64) -> Result<Vec<Section>, String> {
    let (before, footer) = tail.split_at(tail.len() - FOOTER_BYTES as usize);
    if !footer.ends_with(END_MARKER) {
        return Err("the end marker is missing, so the file is probably cut short".into());
    }
    let count = LE::read_u32(footer) as usize;
    let start = before.len().checked_sub(count * ENTRY_BYTES).filter(|_| count <= MAX_SECTIONS);
    let table = &before[start.ok_or_else(|| format!("{count} sections do not fit"))?..];
    check(LE::read_u32(&footer[4..]), libdeflater::crc32(&[header, table, &footer[..4]].concat()))?;

    let mut sections: Vec<Section> = Vec::new();
    for entry in table.as_chunks::<ENTRY_BYTES>().0 {
        let tag = [entry[0], entry[1], entry[2], entry[3]];
        let (start, length) = (LE::read_u64(&entry[8..]), LE::read_u64(&entry[16..]));
        let problem = if length > MAX_SECTION_BYTES || !(HEADER_BYTES..=size).contains(&start) {
            "is too long, or lies outside the file"
        } else if sections.last().is_some_and(|last| last.bytes.end != start) {
            "does not start where the one before it ends"
        } else if sections.iter().any(|section| section.tag == tag) {
            "appears twice"
        } else if !REQUIRED.contains(&tag) && !tag[0].is_ascii_lowercase() {
            "is unknown and may not be ignored; a newer ctrlpack may read it"
        } else {
            sections.push(Section { tag, checksum: LE::read_u32(&entry[4..]), bytes: start..start + length });
            continue;
        };
        return Err(format!("section {} {problem}", tag.escape_ascii()));
    }
    if let Some(tag) = REQUIRED.iter().find(|tag| sections.iter().all(|section| section.tag != **tag)) {
        return Err(format!("section {} is missing", tag.escape_ascii()));
    }
    match sections.last() {
        Some(last) if last.bytes.end + table.len() as u64 + FOOTER_BYTES == size => Ok(sections),
        _ => Err("the last section does not end where the table starts".into()),
    }
}

/// Compares a stored checksum with the one computed.
#[inline]
pub fn check(stored: u32, computed: u32) -> Result<(), String> {
    if stored == computed {
        Ok(())
    } else {
        Err(format!("expected checksum {stored:08x}, found {computed:08x}"))
    }
}

pub fn encode_grid(grid: &Grid) -> Vec<u8> {
    let mut out =
        [grid.bin_size(), grid.anchor() as u32, grid.contigs().len() as u32].map(u32::to_le_bytes).concat();
    for (index, contig) in grid.contigs().iter().enumerate() {
        out.extend(contig.length.to_le_bytes());
        out.extend(grid.phase(index).to_le_bytes());
        out.extend((contig.name.len() as u16).to_le_bytes());
        out.extend(contig.name.as_bytes());
    }
    out
}

pub fn parse_grid(mut bytes: &[u8]) -> Result<Grid, Box<dyn std::error::Error>> {
    let (bin_size, anchor, count) =
        (bytes.read_u32::<LE>()?, bytes.read_u32::<LE>()?, bytes.read_u32::<LE>()?);
    let &anchor = [Anchor::FivePrime, Anchor::Leftmost].get(anchor as usize).ok_or("unknown anchor")?;
    if count as usize > MAX_CONTIGS {
        return Err(format!("{count} contigs; the limit is {MAX_CONTIGS}").into());
    }
    let (mut contigs, mut phases) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let (length, phase) = (bytes.read_u32::<LE>()?, bytes.read_u32::<LE>()?);
        let mut name = vec![0; bytes.read_u16::<LE>()?.into()];
        bytes.read_exact(&mut name)?;
        contigs.push(Contig { name: String::from_utf8(name)?, length });
        phases.push(phase);
    }
    if !bytes.is_empty() {
        return Err(io::Error::other("bytes follow the last contig").into());
    }
    Ok(Grid::with_phases(Contigs::new(contigs)?, bin_size, anchor, phases)?)
}

/// Reads the offsets of `tiles` tiles and of their end, which must fill `span`.
pub fn parse_tile_index(bytes: &[u8], tiles: usize, span: Range<u64>) -> Result<Vec<u64>, String> {
    if bytes.len() != 8 * (tiles + 1) {
        return Err(format!("expected {} bytes, found {}", 8 * (tiles + 1), bytes.len()));
    }
    let offsets: Vec<u64> = bytes.as_chunks().0.iter().map(|&offset| u64::from_le_bytes(offset)).collect();
    if (offsets[0]..offsets[tiles]) != span || !offsets.is_sorted() {
        return Err("the tiles do not fill the space between the header and the sections".into());
    }
    Ok(offsets)
}
