//! What an IP's windows hold where nothing binds, learned from a sample of them.

use rayon::prelude::*;

use super::blend::{Blend, Expectation, Expected, FIRST_BLEND};
use super::bumps::{Bumps, Reading};
use super::dispersion::{Dispersion, Tally};
use super::ends::{Base, Window};
use super::field::Field;
use super::library::Library;
use super::terrain::{SCALES, Terrain};
use crate::error::Result;
use crate::genome::{Position, Region};
use crate::stats::least_squares::solve_non_negative;
use crate::stats::tail::{self, LogProb};

/// The sample is of stretches this long, spread evenly, that hold up to this many windows in all.
const SAMPLE_STRETCH: Position = 2_000_000;
const SAMPLE_WINDOWS: f64 = 2e5;
/// The windows that a thread takes at a time, since a small genome may have only one stretch.
const WINDOW_RUN: usize = 2048;
const ROUNDS: usize = 2;
/// A window this improbable is enriched, and its neighbours may hold its shoulders.
const ENRICHED: f64 = 1e-4;

pub struct Null {
    pub window: Window,
    pub blend: Blend,
    dispersion: Dispersion,
    pub bumps: Bumps,
    /// For the report: the p-values of the sampled windows, spread evenly over each count's step.
    pub p_values: Vec<f32>,
}

/// The mean and the dispersion of one window's count.
#[derive(Clone, Copy)]
pub struct Law {
    pub mean: f64,
    pub dispersion: f64,
}

impl Law {
    pub fn tail(self, count: usize) -> LogProb {
        tail::negative_binomial(count as u64, self.mean, self.dispersion)
    }

    /// False only if the count's tail is above that of `z` standard deviations. It costs no logarithm.
    #[inline]
    pub fn may_exceed(self, count: usize, z: f64) -> bool {
        let surplus = count as f64 - self.mean;
        surplus > 0.0 && surplus * surplus >= z * z * self.mean * (1.0 + self.dispersion * self.mean)
    }
}

/// One window of the sample.
struct Observation {
    count: usize,
    expected: Expected,
    beside_enriched: bool,
    enriched: bool,
}

/// Stretches of the genome with their terrains, to learn from.
pub struct Sample(pub Vec<(Region, Terrain)>);

impl Sample {
    pub fn draw(library: &Library, field: &Field, window: Window) -> Self {
        let cut = |piece: Region| {
            (piece.start..piece.end).step_by(SAMPLE_STRETCH as usize).map(move |start| Region {
                start,
                end: piece.end.min(start.saturating_add(SAMPLE_STRETCH)),
                ..piece
            })
        };
        let covered =
            |&stretch: &Region| library.coverage.uncovered[library.grid().region_bins(stretch)].not_all();
        let stretches: Vec<Region> =
            library.covered_pieces().into_iter().flat_map(cut).filter(covered).collect();
        let sampled = stretches
            .into_par_iter()
            .step_by((library.covered_bases() / window.width() as f64 / SAMPLE_WINDOWS).ceil() as usize);
        Self(sampled.map(|stretch| (stretch, Terrain::new(library, field, stretch, window))).collect())
    }
}

impl Null {
    pub fn calibrate(library: &Library, field: &Field, window: Window) -> Result<Self> {
        Self::calibrate_on(&Sample::draw(library, field, window), library, field, window)
    }

    /// The null before any window is seen.
    pub fn first(window: Window) -> Self {
        Self {
            window,
            blend: FIRST_BLEND,
            dispersion: Dispersion::default(),
            bumps: Bumps::default(),
            p_values: Vec::new(),
        }
    }

    fn calibrate_on(sample: &Sample, library: &Library, field: &Field, window: Window) -> Result<Self> {
        let mut null = Self::first(window);
        let mut observations = null.observe(sample, library, field);
        for _ in 0..ROUNDS {
            null.blend = fit_blend(&observations, null.blend)?;
            drop(observations);
            observations = null.observe(sample, library, field);
            let tally = |run: &[Observation]| {
                let mut tally = Tally::default();
                for Observation { count, expected, .. } in run.iter().filter(|seen| !seen.beside_enriched) {
                    tally.add(expected.relief(), expected.reads, *count);
                }
                tally
            };
            let runs = observations.par_iter().flat_map(|stretch| stretch.par_chunks(WINDOW_RUN));
            null.dispersion.refit(&runs.map(tally).reduce(Tally::default, Tally::plus));
        }
        let reading = |seen: &Observation| Reading { count: seen.count, mean: null.law(&seen.expected).mean };
        (null.bumps, null.p_values) = rayon::join(
            || Bumps::estimate(&observations.par_iter().flatten().map(reading).collect::<Vec<_>>()),
            || null.spread_p_values(&observations),
        );
        Ok(null)
    }

    #[inline]
    pub fn law(&self, expected: &Expected) -> Law {
        let (own, floor) = (self.dispersion.at(expected.relief()), expected.floor());
        let mean = expected.reads * own.scale;
        // A window held up by the floor is treated as an ordinary one.
        let dispersion =
            if mean < floor { self.dispersion.at(floor / expected.usual).dispersion } else { own.dispersion };
        Law { mean: mean.max(floor).max(1e-6), dispersion }
    }

    /// Tiles each stretch with windows, and passes over those that are uncovered or in a known domain.
    fn observe(&self, sample: &Sample, library: &Library, field: &Field) -> Vec<Vec<Observation>> {
        let of_stretch = |(stretch, terrain): &(Region, Terrain)| {
            let (expectation, width) = (Expectation::new(terrain, field, self.blend), self.window.width());
            let mut centres =
                &terrain.centres[terrain.centres.partition_point(|&centre| centre < stretch.start.into())..];
            let count_window = |start: Base| {
                let count = centres.iter().take_while(|&&centre| centre < start + width).count();
                centres = &centres[count..];
                (start + width / 2, count)
            };
            let is_ordinary = |&(middle, _): &(Base, usize)| {
                library.grid().bin_at(stretch.contig, middle as Position).is_some_and(|bin| {
                    !library.coverage.uncovered[bin] && library.domains.get(bin).is_none_or(|inside| !inside)
                })
            };
            let starts = (stretch.start.into()..=Base::from(stretch.end) - width).step_by(width as usize);
            let windows: Vec<_> = starts.map(count_window).filter(is_ordinary).collect();
            let of_window = |(middle, count): (Base, usize)| {
                let expected = expectation.at(middle, self.window);
                let enriched = count > 2 && count as f64 > expected.reads && {
                    let law = self.law(&expected);
                    law.may_exceed(count, 2.5) && law.tail(count) < LogProb::of(ENRICHED)
                };
                Observation { count, expected, beside_enriched: false, enriched }
            };
            let mut seen: Vec<_> = windows.into_par_iter().with_min_len(WINDOW_RUN).map(of_window).collect();
            for index in 1..seen.len() {
                seen[index].beside_enriched |= seen[index - 1].enriched;
                seen[index - 1].beside_enriched |= seen[index].enriched;
            }
            seen
        };
        sample.0.par_iter().map(of_stretch).collect()
    }

    /// A count's p-value is a step, so a point within the step is taken, by the golden ratio. Under the null
    /// these are uniform.
    fn spread_p_values(&self, observations: &[Vec<Observation>]) -> Vec<f32> {
        let p_value = |(index, seen): (usize, &Observation)| {
            let law = self.law(&seen.expected);
            let [above, from] = [seen.count + 1, seen.count].map(|count| law.tail(count).probability());
            (above + (index as f64 * 0.618_033_988_749_895).fract() * (from - above)) as f32
        };
        let step = observations.iter().map(Vec::len).sum::<usize>().div_ceil(10_000).max(1);
        let shown: Vec<&Observation> = observations.iter().flatten().step_by(step).collect();
        shown.into_par_iter().enumerate().map(p_value).collect()
    }
}

/// Non-negative least squares outside enriched places, each window weighted by the inverse of its variance.
fn fit_blend(observations: &[Vec<Observation>], before: Blend) -> Result<Blend> {
    let (mut gram, mut products) = ([[0.0; SCALES]; SCALES], [0.0; SCALES]);
    for Observation { count, expected, .. } in
        observations.iter().flatten().filter(|seen| !seen.enriched && !seen.beside_enriched)
    {
        let weight = 1.0 / (expected.reads.max(expected.usual) * expected.relief().max(1.0));
        for a in 0..SCALES {
            products[a] += weight * expected.scales[a] * *count as f64;
            (0..SCALES).for_each(|b| gram[a][b] += weight * expected.scales[a] * expected.scales[b]);
        }
    }
    let blend = solve_non_negative(|a, b| gram[a][b], &products)?;
    Ok(if blend.iter().sum::<f64>() > 0.1 { std::array::from_fn(|scale| blend[scale]) } else { before })
}
