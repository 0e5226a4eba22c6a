//! The reads of one library in one tile.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::library::Library;
use super::{BIN_SIZE, Rng, Study, poisson};
use crate::genome::{Position, Strand};

/// The standard deviation of fragment lengths, as a share of their mean.
const LENGTH_SPREAD: f32 = 0.15;

/// A fragment, and the strand of its first read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fragment {
    pub contig: usize,
    pub start: Position,
    pub end: Position,
    pub strand: Strand,
}

pub fn fragments(study: &Study, library: &Library, tile: usize) -> Vec<Fragment> {
    let (design, grid, scene) = (&study.design, &study.grid, study.landscape.tile(tile));
    let (mut rates, mut counts, mut fragments) = ([Vec::new(), Vec::new()], Vec::new(), Vec::new());
    let mut rng = library.rates(&scene, &mut rates);
    let length = |rng: &mut Rng| {
        let length =
            design.fragment_length as f32 * (1.0 + LENGTH_SPREAD * rng.sample::<f32, _>(StandardNormal));
        i64::from((length as Position).clamp(design.read_length, 2 * design.fragment_length))
    };
    let mut add = |contig: usize, start: i64, length: i64, strand| {
        if start >= 0 && start + length <= grid.contigs()[contig].length.into() {
            fragments.push(Fragment {
                contig,
                start: start as Position,
                end: (start + length) as Position,
                strand,
            });
        }
    };

    for strand in Strand::BOTH {
        poisson::sample(&rates[strand as usize], &mut rng, &mut counts);
        for (bin, &count) in scene.bins.clone().zip(&counts).filter(|&(_, &count)| count > 0) {
            let span = grid.span(bin..bin + 1);
            for _ in 0..count {
                let (five_prime, length) =
                    (i64::from(rng.random_range(span.start..span.end)), length(&mut rng));
                add(
                    span.contig,
                    if strand == Strand::Forward { five_prime } else { five_prime + 1 - length },
                    length,
                    strand,
                );
            }
        }
    }
    for site in scene.sites.iter().filter(|site| library.bound && site.cells.len() == 1) {
        let copies = scene
            .copy_number(library.cell_type)
            .find(|(run, _)| run.contains(&site.cells.start))
            .map_or(1.0, |(_, ratio)| ratio);
        let background = 2.0 * library.depth * design.fragment_length as f32 / BIN_SIZE as f32;
        for _ in 0..poisson::one(site.enrichment * background * copies, &mut rng) {
            // Shearing cuts anywhere but under the protein, so the site is seldom at a fragment's very end.
            let (length, place) = (length(&mut rng), 0.75 * rng.random::<f64>() + 0.25 * rng.random::<f64>());
            let strand = Strand::BOTH[usize::from(rng.random_bool(0.5))];
            add(
                site.region.contig,
                i64::from(site.region.start) - (place * length as f64) as i64,
                length,
                strand,
            );
        }
    }
    fragments
}
