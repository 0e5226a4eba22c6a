use std::sync::Arc;

use bitvec::bitvec;
use faer::Mat;
use faer::linalg::solvers::SolveLstsq;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;

use super::*;
use crate::genome::{Contig, Contigs, Grid, Strand};
use crate::pack::{ColumnInfo, Layout, Pack, Parity, TILE_BINS, Writer};

const BINS: usize = 2 * TILE_BINS + 1001;

/// Counts by library, strand and bin, around one shared profile with a few tall pile-ups.
fn libraries(depths: &[f64]) -> Vec<[Vec<u32>; 2]> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let profile: Vec<f64> =
        (0..BINS).map(|bin| if bin % 997 == 0 { 300.0 } else { rng.random_range(0.1..2.0) }).collect();
    let mut strand = |depth: f64| {
        profile
            .iter()
            .map(|height| Poisson::new(depth * height).map_or(0.0, |counts| rng.sample(counts)) as u32)
            .collect()
    };
    depths.iter().map(|&depth| [strand(depth), strand(depth)]).collect()
}

fn columns(libraries: &[[Vec<u32>; 2]]) -> Vec<Column> {
    let grid =
        Arc::new(Grid::new(Contigs::new(vec![Contig::new("c", BINS as u32 * 100)]).unwrap(), 100).unwrap());
    let column = |(index, counts): (usize, &[Vec<u32>; 2])| {
        Column::from_fn(&grid, ColumnInfo::control(format!("c{index}")), |strand, bins, cells| {
            cells.copy_from_slice(&counts[strand as usize][bins])
        })
    };
    libraries.iter().enumerate().map(column).collect::<Result<_>>().unwrap()
}

fn stored(columns: &[Column]) -> Vec<Column> {
    let file = tempfile::NamedTempFile::new().unwrap();
    Writer::join(file.path(), columns, Layout::default(), &()).unwrap();
    Pack::open(file.path()).unwrap().columns()
}

/// The ridge by QR on the dense matrix, with the penalty as extra rows.
fn dense_weights(controls: &[&[u32]], ip: &[u32], rows: &[usize]) -> Vec<f64> {
    let size = controls.len() + 1;
    let design = Mat::from_fn(rows.len() + size, size, |row, column| match rows.get(row) {
        Some(&bin) => controls.get(column).map_or(1.0, |counts| counts[bin].into()),
        None => f64::from(row - rows.len() == column) * 1e-5f64.sqrt(),
    });
    let response =
        Mat::from_fn(rows.len() + size, 1, |row, _| rows.get(row).map_or(0.0, |&bin| ip[bin].into()));
    design.qr().solve_lstsq(&response).col(0).iter().copied().collect()
}

#[test]
fn weights_and_background_equal_a_dense_computation() {
    // An empty control, a deep one, a duplicate, and two that are not in the pack.
    let mut depths: Vec<f64> = (0..38).map(|control| 0.02 * f64::from(control)).collect();
    depths.extend([30.0, 0.4, 0.5, 0.6, 0.5]);
    let mut counts = libraries(&depths);
    counts[39] = counts[20].clone();
    let all = columns(&counts);
    let controls = [stored(&all[..40]), all[40..42].to_vec()].concat();

    let masks: [fn(usize) -> bool; 3] =
        [|_| false, |bin| bin % 7 == 0 || bin < TILE_BINS / 2, |bin| bin % 5 != 0];
    let responses = masks
        .map(|mask| Response { excluded: Some((0..BINS).map(mask).collect()), ..all[42].clone().into() });
    let fits = fit(&controls, &responses, &()).unwrap();
    assert!(fits.iter().all(|fit| fit.used().len() == 42));
    let backgrounds = Predictor::new(all[0].grid(), &fits).predict(5..BINS).unwrap();
    for ((fit, background), mask) in fits.iter().zip(&backgrounds).zip(masks) {
        for (strand, parity) in
            Strand::BOTH.into_iter().flat_map(|strand| Parity::BOTH.map(|parity| (strand, parity)))
        {
            let matrix: Vec<&[u32]> =
                counts[..42].iter().map(|library| &library[strand as usize][..]).collect();
            let rows: Vec<usize> = (parity as usize..BINS).step_by(2).filter(|&bin| !mask(bin)).collect();
            // QR cannot split a weight between two equal columns precisely. The penalty splits it evenly.
            let distinct = [&matrix[..39], &matrix[40..]].concat();
            let mut expected = dense_weights(&distinct, &counts[42][strand as usize], &rows);
            expected[20] /= 2.0;
            expected.insert(39, expected[20]);
            let found = fit.weights(strand, parity);
            assert!((found[20] + found[39] - 2.0 * expected[20]).abs() < 1e-7);
            for (control, (found, expected)) in found.iter().zip(&expected).enumerate() {
                // Only the penalty decides the duplicates' split, and it is 1e-11 of their sums of squares.
                let tolerance = if [20, 39].contains(&control) { 1e-4 } else { 1e-7 };
                assert!((found - expected).abs() < tolerance, "weight {control}: {found}, not {expected}");
            }
            for bin in (7 - parity as usize..BINS).step_by(2) {
                let dense = expected[42]
                    + matrix
                        .iter()
                        .zip(&expected)
                        .map(|(counts, weight)| f64::from(counts[bin]) * weight)
                        .sum::<f64>();
                // Pass two rounds the weights, here to about 1e-6 each.
                assert!(
                    (f64::from(background[strand as usize][bin - 5]) - dense).abs() < 2e-5 * dense.max(1.0),
                    "bin {bin}"
                );
            }
        }
    }
}

#[test]
fn the_ip_itself_is_left_out_even_under_other_filters() {
    let mut counts = libraries(&[0.5, 0.5, 0.5, 0.5]);
    counts[1] = counts[3].clone();
    counts[2] = counts[3].clone().map(|cells| {
        cells.iter().enumerate().map(|(bin, &count)| count + u32::from(bin % 50 == 1)).collect()
    });
    let all = columns(&counts);
    let fit = fit(&stored(&all[..3]), &[all[3].clone().into()], &()).unwrap().remove(0);
    assert_eq!(
        (fit.used(), fit.same_as_ip().map(Column::id).collect::<Vec<_>>()),
        (&[0][..], vec!["c1", "c2"])
    );
}

#[test]
fn a_small_lane_a_larger_pool_and_a_half_shared_library_are_left_out() {
    let parts = libraries(&[0.03, 0.17, 0.2, 1.0, 0.2, 0.03, 0.4, 3.0]);
    let pooled = |members: &[usize]| {
        let cell = |strand: usize, bin: usize| members.iter().map(|&part| parts[part][strand][bin]).sum();
        [0, 1].map(|strand| (0..BINS).map(|bin| cell(strand, bin)).collect())
    };
    let ip = &columns(&[pooled(&[0, 1, 2])])[0];
    let independent = [&[5][..], &[6], &[7]];
    for shared in [&[0][..], &[0, 1, 2, 3], &[0, 1, 4]] {
        let controls = columns(&independent.into_iter().chain([shared]).map(pooled).collect::<Vec<_>>());
        assert_eq!(shared_reads::find(&ip.clone().into(), &controls).unwrap(), [3], "{shared:?}");
    }
}

#[test]
fn stripped_stretches_and_pile_ups_are_found() {
    let mut counts = libraries(&[1.0, 0.5]);
    counts[1].iter_mut().for_each(|cells| cells[3000..3500].fill(0));
    let all = columns(&counts);
    let coverage = Coverage::survey(&all[1], &all[..1], &[]).unwrap();
    assert!(coverage.uncovered[3000..3500].all() && coverage.uncovered.count_ones() < 520);
    let mut piles = bitvec![0; BINS];
    (0..BINS).step_by(997).for_each(|bin| piles.set(bin, true));
    assert!(coverage.pile_ups == piles);
    assert!((piles | coverage.uncovered).iter_ones().all(|bin| coverage.excluded[bin]));
}
