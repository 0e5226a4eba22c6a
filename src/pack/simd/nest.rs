//! Nested bitmaps, as the instruction sets take them.

use crate::pack::TILE_BINS;

/// How far past its end a bitmap, or a level's cells, may be read.
pub const SLACK: usize = 256;

/// Two buffers, each with room for a byte for every cell.
pub type Scratch = [[u8; TILE_BINS + SLACK]; 2];

/// The part of one bitmap that a window needs.
#[derive(Clone, Copy, Default)]
pub struct Slice {
    /// Where it starts in the chunk's body, and its length, in bytes.
    pub start: usize,
    pub bytes: usize,
    /// The bit of the next bitmap's slice that belongs to this slice's first one.
    pub skip: usize,
}

/// The bitmaps of one chunk.
#[derive(Clone, Copy)]
pub struct Nest<'a> {
    /// The chunk's body. A whole tile's bitmap and [`SLACK`] can be read from the start of any slice.
    pub body: &'a [u8],
    /// The outermost slice, which starts with a block.
    pub outer: Slice,
    /// The others, from the outside in.
    pub inner: &'a [Slice],
    /// Where a chunk that is soon to be decoded probably lies.
    pub upcoming: *const u8,
}

#[inline(always)]
pub fn word(bytes: &[u8], at: usize) -> u64 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 8])
}
