//! The vectorised inner loops over decoded chunks. Each is exact in integers.

// Counted loops unroll into registers, and iterator closures would be compiled without the target's features.
#![allow(clippy::needless_range_loop)]

pub mod cross;
pub mod dot;
pub mod weigh;

use super::simd::Isa;

const LOW_NIBBLES: u32 = 0x0f0f_0f0f;
/// A 1 in each 16-bit lane.
const ONES16: u32 = 0x0001_0001;

/// The low and the high nibbles of a vector, each as bytes.
#[inline(always)]
fn split_nibbles<I: Isa>(isa: I, both: I::Vector) -> [I::Vector; 2] {
    let low = isa.splat(LOW_NIBBLES);
    [isa.and(both, low), isa.and(isa.shr16::<4>(both), low)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::cross::Cross;
    use super::dot::Operand;
    use super::weigh::{WeightedSum, Weights};
    use crate::pack::TILE_BINS;
    use crate::pack::cells::Cells;
    use crate::pack::codec::tests::{counts, seeded};
    use crate::pack::simd::Level;

    fn dense_products(a: &[u32], b: &[u32]) -> [u128; 2] {
        [0, 1].map(|parity| (parity..a.len()).step_by(2).map(|i| u128::from(a[i]) * u128::from(b[i])).sum())
    }

    proptest! {
        #![proptest_config(seeded(60))]

        #[test]
        fn products_equal_dense_ones_on_every_instruction_set(columns in prop::collection::vec(counts(TILE_BINS), 1..8)) {
            let cells: Vec<Cells> = columns.iter().map(|counts| Cells::from_counts(counts)).collect();
            for level in Level::available() {
                let mut sums = [0, 1].map(|_| vec![0; cells.len() * (cells.len() + 1) / 2]);
                Cross::at(level).add(&cells.iter().collect::<Vec<_>>(), |_, _| false, &mut sums);
                let mut operand = Operand::at(level);
                for (i, a) in columns.iter().enumerate() {
                    operand.set(&cells[i]);
                    for (j, b) in columns[..=i].iter().enumerate() {
                        prop_assert_eq!(operand.dot(&cells[j]), dense_products(a, b));
                        prop_assert_eq!([0, 1].map(|parity| sums[parity][i * (i + 1) / 2 + j]), dense_products(a, b));
                    }
                }
            }
        }

        #[test]
        fn a_weighted_sum_equals_the_dense_one_and_is_the_same_on_every_instruction_set(
            columns in prop::collection::vec((counts(TILE_BINS), [-3.0..3.0f64, -0.1..0.1f64]), 1..45),
        ) {
            let cells: Vec<Cells> = columns.iter().map(|(counts, _)| Cells::from_counts(counts)).collect();
            let weights = Weights::new(columns.iter().map(|(_, weights)| *weights).collect(), [0.5, -2.0]);
            let run = |level| {
                let (mut sum, mut out) = (WeightedSum::at(level), vec![0.0; TILE_BINS]);
                cells.chunks(7).enumerate().for_each(|(group, cells)| sum.add(&weights, group * 7, cells));
                sum.finish(&weights, &mut out);
                out
            };
            let found = run(Level::Plain);
            prop_assert!(Level::available().into_iter().all(|level| run(level) == found));
            for (bin, &found) in found.iter().enumerate() {
                let terms = || columns.iter().map(|(counts, weights)| f64::from(counts[bin]) * weights[bin % 2]);
                let error = f64::from(found) - terms().sum::<f64>() - [0.5, -2.0][bin % 2];
                // A weight is off by at most half a unit, and only the nibble of a count meets that error.
                let half_unit = 1.5 / if columns.len() > 32 { 32767.0 } else { 32767.0 * 32767.0 };
                let rounding = half_unit * columns.iter().map(|(counts, _)| f64::from(counts[bin].min(15))).sum::<f64>();
                prop_assert!(error.abs() < rounding + 2e-7 * (2.0 + terms().map(f64::abs).sum::<f64>()), "{}", error);
            }
        }
    }
}
