//! Finding the controls that share reads with an IP: its lanes, or a library that it was drawn from.
//!
//! Take the cells in which one library has a read, and let nₖ of them hold k reads of another. If the two are
//! independent, those counts are a mixture of Poissons, whatever biases they share, and so n₁² ≤ 2 n₀ n₂ by the
//! Cauchy–Schwarz inequality. Shared reads move cells from n₀ to n₁, and break that bound.

use super::Response;
use crate::error::Result;
use crate::genome::{Position, Strand};
use crate::pack::scan::{Cells, Cursor};
use crate::pack::{Column, TILE_BINS};

/// Tiles are sampled until the IP has had reads in this many cells, or there have been this many.
const ENOUGH_CELLS: u32 = 20_000;
const MOST_TILES: usize = 32;
/// Libraries share reads if n₁ passes its bound by this share of the cells, with this many standard errors to spare.
/// Less would do no harm, and would also come from barely mappable cells of deep libraries.
const EXCESS: f64 = 0.05;
const ERRORS: f64 = 3.0;
/// Without duplicates, counts are not Poisson in bins that have fewer bases to fill.
const LEAST_BIN_SIZE: Position = 20;

/// The indices of the allowed controls that share an IP's reads. Libraries too deep to leave cells empty hide it.
pub fn find(response: &Response, controls: &[Column]) -> Result<Vec<usize>> {
    let (ip, allowed): (_, Vec<usize>) = (&response.column, response.allowed(controls).collect());
    if ip.grid().bin_size() < LEAST_BIN_SIZE {
        return Ok(Vec::new());
    }
    let columns: Vec<Column> =
        allowed.iter().map(|&control| &controls[control]).chain([ip]).cloned().collect();
    let (mut cursor, mut cells) = (Cursor::new(&columns), Box::<Cells>::default());
    let mut read = |tile, column, strand, counts: &mut [u32]| {
        cursor.decode(tile, column, strand, &mut cells).map(|()| cells.copy_to(0..TILE_BINS, counts))
    };
    let occupied = ip.occupied_tiles();
    let (mut own, mut other) = (vec![0; TILE_BINS], vec![0; TILE_BINS]);
    let mut tallies = vec![[Tally::default(); 2]; allowed.len()];
    for &tile in occupied.iter().step_by(occupied.len().div_ceil(MOST_TILES).max(1)) {
        for strand in Strand::BOTH {
            read(tile, allowed.len(), strand, &mut own)?;
            for (control, [given_ip, given_control]) in tallies.iter_mut().enumerate() {
                read(tile, control, strand, &mut other)?;
                given_ip.add(&own, &other);
                given_control.add(&other, &own);
            }
        }
        if tallies.first().is_none_or(|[given_ip, _]| given_ip.cells >= ENOUGH_CELLS) {
            break;
        }
    }
    let sharing = allowed.into_iter().zip(tallies).filter(|(_, both)| both.iter().any(Tally::shows_sharing));
    Ok(sharing.map(|(control, _)| control).collect())
}

/// The cells in which one library has reads, and those of them in which another has 0, 1 and 2.
#[derive(Clone, Copy, Default)]
struct Tally {
    cells: u32,
    holding: [u32; 3],
}

impl Tally {
    fn add(&mut self, given: &[u32], counted: &[u32]) {
        for (&given, &count) in given.iter().zip(counted) {
            self.cells += u32::from(given > 0);
            for (cells, reads) in self.holding.iter_mut().zip(0..) {
                *cells += u32::from((given > 0) & (count == reads));
            }
        }
    }

    fn shows_sharing(&self) -> bool {
        let [none, one, two] = self.holding.map(f64::from);
        let moved = |count: f64, errors: f64| (count.sqrt() + errors / 2.0).max(0.0).powi(2);
        let bound = (2.0 * moved(none, ERRORS) * moved(two, ERRORS)).sqrt();
        moved(one, -ERRORS) - bound > EXCESS * f64::from(self.cells)
    }
}
