//! Genomes and packs past the reach of 16-bit and 32-bit numbers.

use std::sync::Arc;

use ctrlpack::Result;
use ctrlpack::genome::{Bin, Grid, Region, Strand};
use ctrlpack::pack::{ColumnInfo, Layout, MAX_COLUMNS, Pack, Parity, Query, Strands, TILE_BINS, Writer};

use crate::model::{grid, written};

/// A verified pack whose last column has these few cells on the reverse strand.
fn sparse(grid: &Arc<Grid>, columns: Vec<ColumnInfo>, cells: &[(Bin, u32)], compact: bool) -> Result<Pack> {
    let last = columns.len() - 1;
    let pack = Pack::from_bytes(written(|path| {
        let mut writer = Writer::create(path, grid, columns, Layout { compact, ..Layout::default() })?;
        writer.write_tiles(usize::MAX, |tile| {
            let bins = tile.bins();
            if cells.iter().all(|(bin, _)| !bins.contains(bin)) {
                return Ok(());
            }
            let cell = |bin| cells.iter().find(|cell| cell.0 == bin).map_or(0, |cell| cell.1);
            tile.set(last, Strand::Reverse, &bins.map(cell).collect::<Vec<_>>())
        })?;
        writer.finish()
    }))?;
    pack.verify(&())?;
    Ok(pack)
}

/// Stores a count at each `(contig, base, bin)`, and finds it by its base and by its bin.
fn round_trip(grid: &Arc<Grid>, bins: usize, places: &[(usize, u32, Bin)]) -> Result<()> {
    let cells: Vec<(Bin, u32)> = places.iter().map(|place| place.2).zip(1..).collect();
    let pack = sparse(grid, vec![ColumnInfo::control("a")], &cells, false)?;
    assert_eq!(pack.grid().bins(), bins);
    assert_eq!(pack.gram()?.get(Strand::Forward, Parity::Odd, 1, 1), bins as u128 / 2);
    let columns = pack.columns();
    let (mut query, mut non_zero) =
        (Query::new(&columns, Strands::Both)?, columns[0].non_zero(Strand::Reverse));
    for (&(contig, start, bin), &(_, count)) in places.iter().zip(&cells) {
        assert_eq!(query.sums(Region { contig, start, end: start + 1 })?, [f64::from(count)]);
        non_zero.seek(bin.saturating_sub(1));
        assert_eq!(non_zero.next().transpose()?, Some((bin, count)));
    }
    Ok(())
}

#[test]
fn contigs_of_over_two_billion_bases_keep_their_last_bases() -> Result<()> {
    let grid = grid(100, &[(2_150_000_000, 0), (u32::MAX, 99)])?;
    let places = [(0, 1 << 31, 21_474_836), (0, 2_149_999_999, 21_499_999), (1, u32::MAX - 1, 64_449_671)];
    round_trip(&grid, 64_449_672, &places)
}

#[test]
fn a_genome_of_thirty_billion_bases_round_trips_with_more_tiles_than_16_bits_count() -> Result<()> {
    let grid = grid(50, &[(2_000_000_000, 0); 15])?;
    let places = [(0, 0, 0), (13, 843_545_600, TILE_BINS << 16), (14, 1_999_999_999, 599_999_999)];
    round_trip(&grid, 600_000_000, &places)
}

#[test]
fn three_hundred_thousand_scaffolds_round_trip() -> Result<()> {
    let grid = grid(100, &vec![(150, 0); 300_000])?;
    round_trip(&grid, 600_000, &[(0, 0, 0), (65_536, 100, 131_073), (299_999, 149, 599_999)])
}

#[test]
fn the_last_of_the_most_columns_round_trips_in_both_forms() -> Result<()> {
    let columns: Vec<_> = (0..MAX_COLUMNS).map(|index| ColumnInfo::sample(index.to_string())).collect();
    for compact in [false, true] {
        let pack = sparse(&grid(1, &[(3, 0)])?, columns.clone(), &[(2, 7)], compact)?;
        let last = &pack.columns()[MAX_COLUMNS - 1];
        assert_eq!(last.dense(Strand::Reverse).collect::<Result<Vec<_>>>()?, [0, 0, 7]);
    }
    Ok(())
}
