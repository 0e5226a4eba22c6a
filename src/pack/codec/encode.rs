//! Choosing a chunk's encoding, and writing it.

use super::{MAX_LEVELS, PACKED, varint};

/// What a bitmap and a list entry are charged on top of their size, in bits, for the time that they take to
/// decode. Near-ties then go to the faster encoding.
const LEVEL_CHARGE: usize = 32;
const ENTRY_CHARGE: usize = 4;

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    /// This many bitmaps, then a list.
    Nested(usize),
    Packed,
}

/// The cells whose count is above some level, in order.
#[derive(Default)]
struct Survivors {
    cells: Vec<u32>,
    counts: Vec<u32>,
}

impl Survivors {
    fn keep(&mut self, above: u32, from: impl ExactSizeIterator<Item = (u32, u32)>) {
        self.cells.resize(from.len(), 0);
        self.counts.resize(from.len(), 0);
        // Writing every cell and advancing past only some avoids a branch that no processor can predict.
        let mut kept = 0;
        for (cell, count) in from {
            (self.cells[kept], self.counts[kept]) = (cell, count);
            kept += usize::from(count > above);
        }
        self.cells.truncate(kept);
        self.counts.truncate(kept);
    }

    /// For each cell, the run of cells passed over before it, and its count above `level`.
    fn entries(&self, level: usize) -> impl Iterator<Item = (u32, u32)> {
        let runs = self.cells.iter().zip(self.cells.iter().skip(1)).map(|(before, cell)| cell - before - 1);
        self.cells
            .first()
            .copied()
            .into_iter()
            .chain(runs)
            .zip(self.counts.iter().map(move |count| count - level as u32))
    }

    fn list_bytes(&self, level: usize) -> usize {
        let runs = self.cells.windows(2).map(|pair| pair[1] - pair[0] - 1).chain(self.cells.first().copied());
        let rest = |&count: &u32| (count - level as u32).checked_sub(2).map_or(0, varint::size);
        (runs.map(|run| varint::size(run << 1)).sum::<u32>() + self.counts.iter().map(rest).sum::<u32>())
            as usize
    }
}

/// Encodes chunks, keeping its buffers between them.
#[derive(Default)]
pub struct Encoder {
    /// Entry `k` holds the cells with counts above `k`.
    above: [Survivors; MAX_LEVELS + 1],
}

impl Encoder {
    /// Appends the cheapest encoding of a tile's `counts`, which is nothing if they are all zero.
    pub fn encode(&mut self, counts: &[u32], out: &mut Vec<u8>) {
        self.encode_as(None, counts, out);
    }

    pub(super) fn encode_as(&mut self, encoding: Option<Encoding>, counts: &[u32], out: &mut Vec<u8>) {
        let width = (u32::BITS - counts.iter().fold(0, |bits, count| bits | count).leading_zeros()) as usize;
        if width == 0 {
            return;
        }
        self.above[0].keep(0, (0..counts.len() as u32).zip(counts.iter().copied()));
        for level in 1..=MAX_LEVELS {
            let (lower, upper) = self.above.split_at_mut(level);
            let Survivors { cells, counts } = &lower[level - 1];
            upper[0].keep(level as u32, cells.iter().copied().zip(counts.iter().copied()));
        }
        match encoding.unwrap_or_else(|| self.cheapest(counts.len(), width)) {
            Encoding::Nested(levels) => self.write_nested(counts, levels, out),
            Encoding::Packed => write_packed(counts, width, out),
        }
    }

    fn cheapest(&self, cells: usize, width: usize) -> Encoding {
        let mut best = (cells * (width + ENTRY_CHARGE), Encoding::Packed);
        let (mut bitmaps, mut next_bitmap) = (0, cells);
        for (levels, listed) in self.above.iter().enumerate() {
            let least = bitmaps + listed.cells.len() * (8 + ENTRY_CHARGE);
            // A list of over a quarter of the cells never beats one more bitmap or packing, so skip sizing it.
            if least < best.0 && (listed.cells.len() * 4 <= cells || levels == MAX_LEVELS) {
                let cost = bitmaps + listed.list_bytes(levels) * 8 + listed.cells.len() * ENTRY_CHARGE;
                best = if cost < best.0 { (cost, Encoding::Nested(levels)) } else { best };
            }
            bitmaps += next_bitmap.next_multiple_of(8) + LEVEL_CHARGE;
            next_bitmap = listed.cells.len();
        }
        best.1
    }

    fn write_nested(&self, counts: &[u32], levels: usize, out: &mut Vec<u8>) {
        out.push(levels as u8);
        let reaching = [counts].into_iter().chain(self.above.iter().map(|survivors| &survivors.counts[..]));
        for (level, counts) in (0..levels as u32).zip(reaching) {
            let byte = |eight: &[u32]| {
                eight.iter().enumerate().fold(0, |byte, (bit, &count)| byte | u8::from(count > level) << bit)
            };
            let (whole, rest) = counts.as_chunks::<8>();
            out.extend(whole.iter().map(|eight| byte(eight)));
            out.extend((!rest.is_empty()).then(|| byte(rest)));
        }
        for (run, rest) in self.above[levels].entries(levels) {
            varint::write((run << 1 | u32::from(rest > 1)).into(), out);
            if rest > 1 {
                varint::write((rest - 2).into(), out);
            }
        }
    }
}

fn write_packed(counts: &[u32], width: usize, out: &mut Vec<u8>) {
    out.push(PACKED + width as u8);
    let (mut pending, mut bits) = (0u64, 0);
    for &count in counts {
        pending |= u64::from(count) << bits;
        bits += width;
        if bits >= 32 {
            out.extend((pending as u32).to_le_bytes());
            (pending, bits) = (pending >> 32, bits - 32);
        }
    }
    out.extend(&pending.to_le_bytes()[..bits.div_ceil(8)]);
}
