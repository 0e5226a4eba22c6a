//! The IP's own level, cell by cell: copy number that no control has, and other slow drift.

use super::terrain::RunningSums;

/// Scales from wide to narrow: the bases on each side, and the reads' worth of faith in the scale before.
const SCALES: [(i64, f64); 3] = [(250_000, 200.0), (25_000, 100.0), (5_000, 200.0)];
/// An average across the edge of a gain is too low inside it. One over these many bases to one side is not.
const SIDES: [i64; 2] = [10_000, 40_000];
/// A side's level counts from this many standard deviations above the average.
const DOUBT: f64 = 2.5;
/// A cell is enriched, and cut back, if it is this many standard deviations above the level on both sides.
const ENRICHED: f64 = 3.0;

/// The ratio of observed to expected reads around each cell, outside enriched places.
///
/// Each cell comes as its observed and its expected reads.
pub fn levels(mut cells: Vec<[f32; 2]>, cell_bases: i64) -> Vec<f32> {
    let reach = |bases: i64| (bases / cell_bases).max(1) as usize;
    // The second round sees the peaks that stood next to larger ones.
    for _ in 0..2 {
        cut_back_enriched(&mut cells, reach(SIDES[0]));
    }
    let sums = RunningSums::of(cells.iter().copied());
    let mut levels = vec![1.0; cells.len()];
    for (bases, faith) in SCALES {
        let reach = reach(bases);
        for (index, level) in levels.iter_mut().enumerate() {
            let [observed, expected] = sums.around(index, reach, reach);
            *level *= (observed + faith) / (expected * *level + faith);
        }
    }
    for (left, right) in SIDES.map(reach).into_iter().flat_map(|side| [(side, 0), (0, side)]) {
        for (index, level) in levels.iter_mut().enumerate() {
            let [observed, expected] = sums.around(index, left, right);
            // Past the doubt, the side's level is taken in full by degrees.
            let surplus = observed - expected * *level;
            if surplus * surplus.abs() > DOUBT * DOUBT * observed && expected > 0.0 {
                *level += surplus * (1.0 - DOUBT * DOUBT * observed / (surplus * surplus)) / expected;
            }
        }
    }
    levels.into_iter().map(|level| level as f32).collect()
}

fn cut_back_enriched(cells: &mut [[f32; 2]], reach: usize) {
    let sums = RunningSums::of(cells.iter().copied());
    for (index, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| cell[0] > cell[1] + 2.0) {
        let [observed, expected] = cell.map(f64::from);
        let beside = |[all_observed, all_expected]: [f64; 2]| {
            (all_observed - observed + 1.0) / (all_expected - expected + 1.0)
        };
        let usual = expected * beside(sums.around(index, reach, 0)).max(beside(sums.around(index, 0, reach)));
        if observed > usual + ENRICHED * (usual + 0.02 * usual * usual).sqrt() + 1.0 {
            cell[0] = usual as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_gain_is_followed_to_its_edges_and_a_peak_is_not() {
        let mut cells = vec![[10.0, 10.0]; 2000];
        cells[500..600].fill([40.0, 10.0]);
        cells[1500] = [900.0, 10.0];
        let levels = super::levels(cells, 1000);
        assert!(levels[500..600].iter().all(|level| (3.7..4.3).contains(level)), "{:?}", &levels[500..600]);
        assert!(levels[1400..1600].iter().all(|level| (level - 1.0).abs() < 0.01));
    }
}
