//! Writes a pack's controls as AIControl's two matrices, to measure the importer at full size.
//!
//! `cargo run --release --example write_aicontrol PACK FORWARD REVERSE`

use std::error::Error;
use std::fs::File;
use std::io::Write;

use ctrlpack::genome::Strand;
use ctrlpack::pack::{Pack, Query, Strands, TILE_BINS};

const CAP: u8 = 100;
/// Not a power of two, so that the columns of a row fall into different cache sets.
const ROWS_AT_ONCE: usize = TILE_BINS + 64;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [pack, forward, reverse] = &arguments[..] else {
        return Err("usage: write_aicontrol PACK FORWARD REVERSE".into());
    };
    let pack = Pack::open(pack)?;
    write(&pack, Strand::Forward, File::create(forward)?)?;
    write(&pack, Strand::Reverse, File::create(reverse)?)
}

fn write(pack: &Pack, strand: Strand, mut out: File) -> Result<(), Box<dyn Error>> {
    let (controls, bins) = (pack.controls(), pack.grid().bins());
    out.write_all([controls.len() as u16, CAP.into(), 0].map(u16::to_le_bytes).as_flattened())?;
    let mut query = Query::new(&controls, Strands::Only(strand))?;
    let (mut cells, mut tokens) = (Vec::new(), vec![0; ROWS_AT_ONCE * controls.len() + 2]);
    for first in (0..bins).step_by(ROWS_AT_ONCE) {
        let rows = ROWS_AT_ONCE.min(bins - first);
        cells.resize(rows * controls.len(), 0);
        query.read_into(first..first + rows, &mut cells, |count| (count as u8).min(CAP))?;
        // Both tokens are always written, and kept only where they are due, which avoids branching on counts.
        let (mut used, mut zeros) = (0, 0);
        for row in 0..rows {
            for &count in cells[row..].iter().step_by(rows) {
                zeros += u8::from(count == 0);
                let run_ends = (count > 0) | (zeros == u8::MAX - CAP);
                tokens[used] = CAP + zeros;
                used += usize::from(run_ends & (zeros > 0));
                tokens[used] = count;
                used += usize::from(count > 0);
                zeros *= u8::from(!run_ends);
            }
        }
        tokens[used] = CAP + zeros;
        out.write_all(&tokens[..used + usize::from(zeros > 0)])?;
    }
    Ok(())
}
