//! A chunk's bytes: the counts of one column, strand and tile. `format-spec/` defines them.
//!
//! After its tag, a chunk is either bit-packed, or nested bitmaps followed by a run-length list. Bitmap `k`
//! has one bit for each cell whose count is at least `k − 1`, set if it is at least `k`: its runs of zeros
//! are in unary. The list holds what the bitmaps leave, with its runs as numbers. Thin data has only the
//! list.

mod decode;
mod encode;
pub mod varint;

pub use decode::{Decoder, Fault};
pub use encode::Encoder;

/// Tags up to this are the number of bitmaps.
const MAX_LEVELS: usize = 15;
/// Added to the width, 1 to 32, in the tag of a bit-packed chunk.
const PACKED: u8 = 0x80;

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::encode::Encoding;
    use super::*;
    use crate::pack::TILE_BINS;
    use crate::pack::cells::Cells;
    use crate::pack::simd::Level;

    pub fn seeded(cases: u32) -> Config {
        Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
    }

    /// Counts of any density and depth, with the extremes well represented.
    pub fn counts(cells: usize) -> impl Strategy<Value = Vec<u32>> {
        let depth = prop::sample::select(vec![0, 1, 2, 4, 8, 16, 17, 200, 70_000, u32::MAX]);
        (depth, prop::sample::select(vec![0, 1, 30, 100, 250, 256]), any::<u64>()).prop_map(
            move |(depth, density, seed)| {
                let count = |cell: usize| {
                    let random = xxhash_rust::xxh3::xxh3_64_with_seed(&cell.to_le_bytes(), seed);
                    let count = if random >> 8 & 7 == 0 {
                        depth
                    } else {
                        ((random >> 16) % (u64::from(depth) + 1)) as u32
                    };
                    if random & 255 < density { count.max(depth.min(1)) } else { 0 }
                };
                (0..cells).map(count).collect()
            },
        )
    }

    fn any_tile() -> impl Strategy<Value = Vec<u32>> {
        let edges = prop::sample::select(vec![1, 7, 8, 56, 57, 255, 256, 257, TILE_BINS - 1, TILE_BINS]);
        prop_oneof![edges, 1..=TILE_BINS].prop_flat_map(counts)
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn every_encoding_round_trips_in_any_window_on_every_instruction_set(
            counts in any_tile(),
            ends in any::<[prop::sample::Index; 2]>(),
        ) {
            let [a, b] = ends.map(|end| end.index(counts.len()));
            let mut encoder = Encoder::default();
            let mut cells = Cells::from_counts(&[99; TILE_BINS]);
            for encoding in (0..=MAX_LEVELS).map(Encoding::Nested).chain([Encoding::Packed]).map(Some).chain([None]) {
                let mut chunk = Vec::new();
                encoder.encode_as(encoding, &counts, &mut chunk);
                for level in Level::available() {
                    for window in [a.min(b)..a.max(b) + 1, 0..counts.len()] {
                        Decoder::at(level).decode(&chunk, counts.len(), window.clone(), &mut cells).unwrap();
                        let mut found = vec![7; window.len()];
                        cells.copy_to(window.clone(), &mut found);
                        prop_assert!(found == counts[window.clone()], "{encoding:?} {level:?} {window:?}");
                    }
                    prop_assert_eq!(cells.total(), counts.iter().map(|&count| u64::from(count)).sum::<u64>());
                }
            }
        }

        #[test]
        fn a_changed_chunk_is_refused_or_decodes_alike_on_every_instruction_set(
            counts in any_tile(),
            at in any::<prop::sample::Index>(),
            byte in any::<u8>(),
        ) {
            let mut chunk = Vec::new();
            Encoder::default().encode(&counts, &mut chunk);
            chunk.push(byte);
            let (at, last) = (at.index(chunk.len()), chunk.len() - 1);
            chunk.swap(at, last);
            chunk.truncate(last + usize::from(byte & 1));
            let decode = |level| {
                let mut cells = Cells::default();
                let result = Decoder::at(level).decode(&chunk, counts.len(), 0..counts.len(), &mut cells);
                result.map(|()| (cells.nibbles, cells.overflow))
            };
            prop_assert!(decode(Level::best()) == decode(Level::Plain));
        }
    }
}
