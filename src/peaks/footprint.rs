//! Where the 5′ ends of a site's reads fall, and the window that best collects them.

use std::ops::Range;

use super::ends::{Base, Window};
use super::library::Library;

/// The reads' worth of faith in a flat footprint as long as a fragment.
const PRIOR_READS: f64 = 300.0;
/// The density is smoothed over this share of a fragment on each side, twice.
const SMOOTHING: f64 = 0.025;
/// No one site counts for more than this many reads.
const SITE_READS: f64 = 100.0;

/// The density of 5′ ends at each distance upstream of a site.
pub struct Footprint {
    /// The distance of the first density.
    pub first: Base,
    pub density: Vec<f64>,
}

impl Footprint {
    /// What a site gives if fragments are cut anywhere around it.
    pub fn flat(library: &Library) -> Self {
        Self::learn(library, &[])
    }

    /// Averages the reads around strong sites, each given as its contig and summit.
    pub fn learn(library: &Library, sites: &[(usize, Base)]) -> Self {
        let (d, flat) = (library.d(), library.flat_window());
        let distances = flat.near - d / 2..flat.far + d / 2;
        let prior =
            |distance| if (flat.near..flat.far).contains(&distance) { PRIOR_READS / d as f64 } else { 0.0 };
        let mut density: Vec<f64> = distances.clone().map(prior).collect();
        for &(contig, summit) in sites {
            let ends = library.ends_around(contig, summit..summit + 1);
            let [forward, reverse] = ends.upstream(summit..summit + 1, distances.clone());
            let near: Vec<Base> = forward
                .iter()
                .map(|end| summit - end)
                .chain(reverse.iter().map(|end| end - summit))
                .collect();
            let weight = (SITE_READS / near.len() as f64).min(1.0);
            near.iter().for_each(|distance| density[(distance - distances.start) as usize] += weight);
        }
        for _ in 0..2 {
            density = smoothed(&density, (d as f64 * SMOOTHING) as usize);
        }
        let ground = density.iter().copied().fold(f64::INFINITY, f64::min);
        let total: f64 = density.iter().map(|value| value - ground).sum();
        Self {
            first: distances.start,
            density: density.iter().map(|value| (value - ground) / total).collect(),
        }
    }

    /// The window with the most signal for its noise: the largest share of reads over the root of its width.
    pub fn window(&self) -> Window {
        let mut before = vec![0.0];
        self.density.iter().for_each(|value| before.push(before[before.len() - 1] + value));
        let edges = || (0..before.len()).step_by(before.len() / 100 + 1);
        let merit =
            |span: &Range<usize>| (before[span.end] - before[span.start]) / (span.len() as f64).sqrt();
        let spans = edges()
            .flat_map(|start| edges().filter(move |&end| end >= start + 10).map(move |end| start..end));
        let best = spans
            .map(|span| (merit(&span), span))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0..self.density.len(), |(_, span)| span);
        Window { near: self.first + best.start as Base, far: self.first + best.end as Base }
    }
}

/// The mean of each value and its neighbours within `reach`.
fn smoothed(values: &[f64], reach: usize) -> Vec<f64> {
    let mean = |index: usize| {
        let near = &values[index.saturating_sub(reach)..values.len().min(index + reach + 1)];
        near.iter().sum::<f64>() / near.len() as f64
    };
    (0..values.len()).map(mean).collect()
}
