//! Broad mode: domains are the stretches that are more probable enriched than not.
//!
//! A mark can cover a third of the genome, which would steer the fit and pass for copy number. So domains
//! are first guessed against a few controls, the fit leaves them out, and finding them and calibrating
//! outside them then alternate.

use std::ops::Range;

use bitvec::prelude::*;
use rayon::prelude::*;

use super::Options;
use super::blend::Expectation;
use super::bumps::Bumps;
use super::calls::{self, Peak, Summit};
use super::ends::{Base, Window};
use super::field::Field;
use super::library::{Library, positions, widened};
use super::null::{Law, Null};
use super::terrain::Terrain;
use crate::background::{self, Coverage, Predictor, Response};
use crate::error::Result;
use crate::genome::Region;
use crate::pack::{Column, TILE_BINS};

/// The grain of a domain's borders.
const STEP: Base = 200;
const ROUNDS: usize = 2;
/// The range of the enrichment that a domain is taken to have.
const ENRICHMENTS: (f64, f64) = (2.0, 4.0);
/// The log-odds that a domain must gather to be worth its two borders.
const PENALTY: f64 = 7.0;
/// How many neighbouring steps share their biases, and how uncertain the level of a whole domain is.
const SHARED_STEPS: f64 = 5.0;
const LEVEL_DISPERSION: f64 = 0.01;
/// A piece is followed this far past its ends, so that it agrees with its neighbour at the border.
const OVERLAP: Base = 20_000;
/// The first guess takes the level that this share of the blocks in a wide window stay below. A gain must
/// fill most of such a window, and must not pass the ceiling, to be told from a domain.
const BLOCK: Base = 10_000;
const WIDE_BLOCKS: usize = 50;
const LOW_SHARE: f64 = 0.35;
const CEILING: f32 = 3.0;
/// The fit needs no more bins than this. Each costs the square of the number of controls.
const FIT_BINS: usize = 1 << 20;

/// The bins that seem to lie in domains, against the deepest controls.
pub fn first_guess(library: &Library, controls: &[Column]) -> Result<BitVec> {
    let response =
        Response { excluded: Some(library.coverage.excluded.clone()), ..library.column.clone().into() };
    let fits = background::fit(&Coverage::deepest(&library.column, controls), &[response], &())?;
    let field = Field::predict(std::slice::from_ref(library), &fits, &Predictor::new(library.grid(), &fits))?
        .remove(0);
    Ok(mask(library, &find(library, &field, &Null::first(window(library)), ENRICHMENTS.0, true)))
}

pub fn excluded_from_fit(library: &Library) -> BitVec {
    let mut excluded = library.coverage.excluded.clone() | &library.domains;
    let every = excluded.count_zeros().div_ceil(FIT_BINS).max(1);
    excluded
        .chunks_mut(TILE_BINS)
        .enumerate()
        .filter(|(tile, _)| tile % every != 0)
        .for_each(|(_, bins)| bins.fill(true));
    excluded
}

pub fn call(library: &mut Library, field: &Field, options: &Options) -> Result<(Null, Vec<Peak>)> {
    let (mut null, mut domains) = (Null::first(window(library)), Vec::new());
    for _ in 0..ROUNDS {
        null = Null::calibrate(library, field, null.window)?;
        domains = find(library, field, &null, typical_enrichment(&domains), false);
        library.domains = mask(library, &domains);
    }
    let mut peaks: Vec<Peak> = domains.iter().map(|domain| domain.peak(null.bumps)).collect();
    calls::keep_significant(&mut peaks, library.covered_bases() / STEP as f64, options.cutoff());
    Ok((null, peaks))
}

fn window(library: &Library) -> Window {
    library.flat_window().resized(STEP)
}

#[derive(Clone, Copy)]
struct Domain {
    region: Region,
    observed: f64,
    expected: f64,
    /// The variance of the expected reads, beyond counting noise, if steps were independent.
    variance: f64,
}

impl Domain {
    fn peak(&self, bumps: Bumps) -> Peak {
        let steps = (f64::from(self.region.width()) / STEP as f64).max(1.0);
        let dispersion = self.variance * steps.min(SHARED_STEPS) / self.expected.powi(2) + LEVEL_DISPERSION;
        let p = bumps.judge_domain(
            self.observed as usize,
            Law { mean: self.expected, dispersion },
            self.region.width().into(),
        );
        let mut summit =
            Summit::new(self.region.start.midpoint(self.region.end), self.observed, self.expected, p);
        (summit.observed, summit.expected) = (self.observed / steps, self.expected / steps);
        Peak { region: self.region, summit, other_summits: Vec::new() }
    }

    fn join(&mut self, next: &Self) {
        self.region.end = next.region.end;
        (self.observed, self.expected, self.variance) =
            (self.observed + next.observed, self.expected + next.expected, self.variance + next.variance);
    }
}

/// A little below the domains' geometric mean, so that the weaker ones are found too.
fn typical_enrichment(domains: &[Domain]) -> f64 {
    let (logs, reads) = domains.iter().fold((0.0, 1.0), |(logs, reads), domain| {
        (logs + domain.expected * (domain.observed / domain.expected).max(1.0).ln(), reads + domain.expected)
    });
    (0.85 * f64::exp(logs / reads)).clamp(ENRICHMENTS.0, ENRICHMENTS.1)
}

fn mask(library: &Library, domains: &[Domain]) -> BitVec {
    let mut mask = bitvec![0; library.grid().bins()];
    for domain in domains {
        let Range { start, end } = positions(widened(domain.region, STEP));
        mask[library.grid().region_bins(Region { start, end, ..domain.region })].fill(true);
    }
    mask
}

fn find(library: &Library, field: &Field, null: &Null, enrichment: f64, guessing: bool) -> Vec<Domain> {
    let of_piece = |piece: Region| {
        let terrain = Terrain::new(library, field, piece, null.window);
        let expectation = if guessing {
            by_low_quantile(&terrain, field, null)
        } else {
            Expectation::new(&terrain, field, null.blend)
        };
        let span = widened(piece, OVERLAP);
        let span = span.start.max(terrain.span.start)..span.end.min(terrain.span.end);
        let mut centres = &terrain.centres[terrain.centres.partition_point(|&centre| centre < span.start)..];
        let step = |start: Base| {
            let end = (start + STEP).min(span.end);
            let count = centres.iter().take_while(|&&centre| centre < end).count();
            centres = &centres[count..];
            let expected = expectation.at(start + STEP / 2, null.window);
            let Law { mean, dispersion } = null.law(&expected);
            // An empty step counts against a domain only as far as the controls have reads there.
            let due = if count == 0 { mean.min(expected.reads) } else { mean };
            let odds = (count as f64 * enrichment.ln() - (enrichment - 1.0) * due)
                / (1.0 + dispersion * mean * enrichment);
            let Range { start, end } = positions(start..end);
            let region = Region { start, end, ..piece };
            let odds = if library.touches_blacklist(region) { f64::NEG_INFINITY } else { odds };
            (
                odds,
                Domain { region, observed: count as f64, expected: mean, variance: dispersion * mean * mean },
            )
        };
        let (odds, steps): (Vec<f64>, Vec<Domain>) = span.clone().step_by(STEP as usize).map(step).unzip();
        let inside = steps
            .into_iter()
            .zip(best_path(&odds, PENALTY))
            .filter(|(step, inside)| *inside && (piece.start..piece.end).contains(&step.region.start));
        joined(inside.map(|(step, _)| step).collect())
    };
    joined(library.covered_pieces().into_par_iter().flat_map_iter(of_piece).collect())
}

fn joined(mut parts: Vec<Domain>) -> Vec<Domain> {
    parts.dedup_by(|next, kept| {
        let touches = next.region.contig == kept.region.contig && next.region.start <= kept.region.end;
        touches.then(|| kept.join(next)).is_some()
    });
    parts
}

/// Which steps lie in domains, for the highest sum of their log-odds less a `penalty` for each domain (Viterbi).
fn best_path(odds: &[f64], penalty: f64) -> Vec<bool> {
    // How much better it is to be inside than outside after each step.
    let lead = |lead: &mut f64, odds: &f64| {
        *lead = lead.clamp(-penalty, 0.0) + odds;
        Some(*lead)
    };
    let leads: Vec<f64> = odds.iter().scan(-penalty, lead).collect();
    let mut path = vec![false; odds.len()];
    let mut inside = false;
    for (step, &lead) in path.iter_mut().zip(&leads).rev() {
        inside = lead > if inside { -penalty } else { 0.0 };
        *step = inside;
    }
    path
}

/// The IP's level when it is not yet known where the domains are.
fn by_low_quantile<'a>(terrain: &'a Terrain, field: &'a Field, null: &Null) -> Expectation<'a> {
    let mut expectation = Expectation::level_with_the_controls(terrain, field, null.blend);
    let (cells, block_cells) = (expectation.cells(), (BLOCK / terrain.cell_bases).max(1) as usize);
    let ratio = |block: &[[f32; 2]]| {
        let [observed, expected] =
            block.iter().fold([0.0; 2], |sum, cell| [sum[0] + cell[0], sum[1] + cell[1]]);
        (expected > 0.0).then_some((observed + 1.0) / (expected + 1.0))
    };
    let ratios: Vec<Option<f32>> = cells.chunks(block_cells).map(ratio).collect();
    let low = |ratios: &[Option<f32>]| {
        let mut known: Vec<f32> = ratios.iter().flatten().copied().collect();
        let rank = (known.len() as f64 * LOW_SHARE) as usize;
        (known.len() * 2 > ratios.len()).then(|| *known.select_nth_unstable_by(rank, f32::total_cmp).1)
    };
    let overall = low(&ratios.iter().copied().filter(Option::is_some).collect::<Vec<_>>()).unwrap_or(1.0);
    let lows: Vec<Option<f32>> = ratios.windows(WIDE_BLOCKS).map(low).collect();
    let level = |block: usize| {
        let holding = lows.iter().take(block + 1).skip((block + 1).saturating_sub(WIDE_BLOCKS));
        let level = holding.flatten().copied().reduce(f32::max).unwrap_or(overall);
        if level > CEILING * overall { overall } else { level }
    };
    let levels: Vec<f32> = (0..ratios.len()).map(level).collect();
    expectation.set_levels((0..cells.len()).map(|cell| levels[cell / block_cells]).collect());
    expectation
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_path_is_the_best_of_all() {
        let odds = [-1.0, 3.0, -2.0, 4.0, -9.0, 2.0, -1.0, -5.0, 6.0, -0.5];
        let score = |path: &[bool]| {
            let opened = (0..path.len()).filter(|&step| path[step] && (step == 0 || !path[step - 1])).count();
            odds.iter().zip(path).filter(|(_, inside)| **inside).map(|(odds, _)| odds).sum::<f64>()
                - 3.0 * opened as f64
        };
        let all = (0..1 << odds.len())
            .map(|bits| score(&(0..odds.len()).map(|step| bits >> step & 1 == 1).collect::<Vec<_>>()));
        assert_eq!(score(&super::best_path(&odds, 3.0)), all.fold(0.0, f64::max));
    }
}
