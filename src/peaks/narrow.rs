//! The default test: a window slides over the reads, and each run of improbable windows is a peak.

use std::ops::Range;

use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::blend::Expectation;
use super::calls::{self, Peak, Summit};
use super::footprint::Footprint;
use super::library::{Base, Library, positions, widened};
use super::null::{Law, Null, Sample};
use super::summit::Filter;
use super::terrain::{Field, Terrain};
use super::{Cutoff, Options, k};
use crate::error::Result;
use crate::genome::{Position, Region};
use crate::stats::tail::{self, LogProb};

/// Windows this improbable join up into one peak. Weaker ones stand alone, so that a relaxed cut-off adds
/// peaks and never fuses them.
const JOINING: f64 = 1e-3;
/// The footprint is learned from at most this many sites, each at least this improbable.
const TEACHING_SITES: usize = 1000;
const TEACHING: f64 = 1e-9;
/// A piece is scanned this far past its ends, so that it sees the whole of a peak on its border.
const OVERLAP: Base = 20_000;

pub fn call(library: &Library, field: &Field, options: &Options) -> Result<(Null, Vec<Peak>)> {
    let footprint = learn_footprint(library, field);
    let null = Null::calibrate(library, field, footprint.window())?;
    let tests = independent_tests(library, field, &null);
    let (filter, pieces) = (Filter::new(&footprint), library.pieces());
    let mut limit = if let Cutoff::P(p) = options.cutoff() { p.max(JOINING) } else { JOINING };
    let mut peaks = loop {
        let scan =
            Scan { library, field, null: &null, filter: &filter, limit, all_summits: options.all_summits };
        let peaks: Vec<Peak> = pieces
            .par_iter()
            .flat_map_iter(|&piece| scan.piece(piece, &Terrain::new(library, field, piece, null.window)))
            .collect();
        // So many peaks, or so loose a q-value, can admit p-values that the scan passed over.
        match options.cutoff() {
            Cutoff::Q(q) if limit < q.min(q * peaks.len() as f64 / tests).min(0.5) => {
                limit = (limit * 4.0).min(q)
            }
            _ => break peaks,
        }
    };
    calls::keep_significant(&mut peaks, tests, options.cutoff());
    part_neighbours(&mut peaks);
    Ok((null, peaks))
}

fn learn_footprint(library: &Library, field: &Field) -> Footprint {
    let (flat, null) = (Footprint::flat(library), Null::first(library.flat_window()));
    if k!("FLAT", 0.0) > 0.0 {
        return flat;
    }
    let scan = Scan {
        library,
        field,
        null: &null,
        filter: &Filter::new(&flat),
        limit: TEACHING,
        all_summits: false,
    };
    let sample = Sample::draw(library, field, null.window);
    let mut peaks: Vec<Peak> =
        sample.0.par_iter().flat_map_iter(|(stretch, terrain)| scan.piece(*stretch, terrain)).collect();
    peaks.sort_by(|a, b| b.summit.p_score.total_cmp(&a.summit.p_score));
    let sites: Vec<_> = peaks
        .iter()
        .take(TEACHING_SITES)
        .map(|peak| (peak.region.contig, peak.summit.position.into()))
        .collect();
    Footprint::learn(library, &sites)
}

/// The number by which a p-value is multiplied to give the peaks that chance would put below it.
///
/// A sliding window has more chances than the windows that tile the genome, the more so the deeper the
/// library. This is Aldous's Poisson clumping heuristic, at a threshold typical of a call, and averaged over
/// the steps of a count's tail.
fn independent_tests(library: &Library, field: &Field, null: &Null) -> f64 {
    let width = null.window.width() as f64;
    let mean = field.mean * null.blend.iter().sum::<f64>() * width;
    let count = tail::negative_binomial_quantile(1e-5, mean, 0.0) as f64;
    let decay = mean / count;
    let chances = (count - mean) * (1.0 - decay).powi(2) / -decay.ln();
    if k!("DEBUG", 0.0) > 0.0 {
        eprintln!("chances {chances}");
    }
    library.covered_bases() / width * chances.max(1.0) * k!("TESTS", 1.0)
}

/// Peaks are widened to a fragment's length, which can make neighbours overlap.
fn part_neighbours(peaks: &mut [Peak]) {
    for index in 1..peaks.len() {
        let (before, after) = (&peaks[index - 1], &peaks[index]);
        if before.region.contig == after.region.contig && before.region.end > after.region.start {
            let last = before.summits().map(|summit| summit.position).max().unwrap_or(0);
            let first = after.summits().map(|summit| summit.position).min().unwrap_or(0);
            if last < first {
                let border = after.region.start.midpoint(before.region.end).clamp(last + 1, first);
                (peaks[index - 1].region.end, peaks[index].region.start) = (border, border);
            }
        }
    }
}

/// A run of window centres, and its most improbable window.
#[derive(Clone)]
struct Run {
    centres: Range<Base>,
    best: Base,
    count: usize,
    law: Law,
    p: LogProb,
}

struct Scan<'a> {
    library: &'a Library,
    field: &'a Field,
    null: &'a Null,
    filter: &'a Filter,
    /// The largest p-value of interest.
    limit: f64,
    all_summits: bool,
}

impl Scan<'_> {
    fn piece(&self, piece: Region, terrain: &Terrain) -> Vec<Peak> {
        let expectation = Expectation::new(terrain, self.field, self.null.blend);
        let runs = self.runs(&expectation, widened(piece, OVERLAP));
        let is_own = |run: &Run| {
            (piece.start..piece.end)
                .contains(&(run.best.clamp(terrain.span.start, terrain.span.end - 1) as Position))
        };
        runs.into_iter()
            .filter(is_own)
            .filter_map(|run| self.peak(&expectation, piece.contig, &run))
            .collect()
    }

    /// A count is highest for a window that starts on a read, so only those windows are tried.
    fn runs(&self, expectation: &Expectation<'_>, span: Range<Base>) -> Vec<Run> {
        let (terrain, window, width) = (expectation.terrain, self.null.window, self.null.window.width());
        let (centres, limit) = (&terrain.centres[..], LogProb::of(self.limit));
        let z = Normal::standard().inverse_cdf(1.0 - self.limit.min(0.5));
        let mut runs = Vec::new();
        let (mut cell_end, mut fewest) = (Base::MIN, 0);
        for first in centres.partition_point(|&centre| centre < span.start)
            ..centres.partition_point(|&centre| centre < span.end)
        {
            let start = centres[first];
            if start >= cell_end {
                let cell = terrain.cell_at(start);
                let lowest = 0.7 * expectation.usual_rate(cell) * width as f64;
                cell_end = terrain.span.start + (cell as Base + 1) * terrain.cell_bases;
                fewest = ((lowest + z * lowest.sqrt() + z * z / 6.0) as usize).max(1 + usize::from(z > 0.0));
            }
            if centres.get(first + fewest - 1).is_none_or(|&centre| centre >= start + width)
                || (first > 0 && centres[first - 1] == start)
            {
                continue;
            }
            let count = gallop(&centres[first..], start + width);
            let around = centres[first + count - 1] + 1 - (width - width / 2)..start + width / 2 + 1;
            let best = around.start.midpoint(around.end - 1);
            let law = self.null.law(&expectation.at(best, window));
            if law.may_exceed(count, z) && law.tail(count) <= limit {
                let law = self.with_flanks(expectation, best, law);
                let p = law.tail(count);
                if p <= limit {
                    self.absorb(&mut runs, Run { centres: around, best, count, law, p });
                }
            }
        }
        runs
    }

    /// A site is sharp, while chromatin that no control shares raises a window's flanks too.
    fn with_flanks(&self, expectation: &Expectation<'_>, centre: Base, law: Law) -> Law {
        let d = self.library.d().max(self.null.window.width());
        let (offset, flank) = (
            (d as f64 * k!("FOFF", 1.5)) as Base,
            self.null.window.resized((d as f64 * k!("FW", 1.5)) as Base),
        );
        let [left, right] = [centre - offset, centre + offset].map(|centre| {
            let start = centre - flank.width() / 2;
            (
                expectation.terrain.count(start..start + flank.width()) as f64,
                self.null.law(&expectation.at(centre, flank)).mean,
            )
        });
        let faith = k!("FFAITH", 10.0);
        let both = (left.0 + right.0 + faith) / (left.1 + right.1 + faith);
        let each = [left, right].map(|(observed, expected)| {
            (2.0 * k!("FMIN", 2.0) * observed + faith * k!("FMIN", 2.0)) / (2.0 * expected + faith)
        });
        let raise = both.min(each[0]).min(each[1]).clamp(1.0, k!("FCAP", 3.0));
        Law { mean: law.mean * raise, ..law }
    }

    fn absorb(&self, runs: &mut Vec<Run>, next: Run) {
        let (d, joining) = (self.library.d(), LogProb::of(JOINING));
        let Some(last) = runs.last_mut() else { return runs.push(next) };
        let (gap, apart) = (next.centres.start - last.centres.end, next.best - last.best);
        let both_strong = last.p <= joining && next.p <= joining;
        if both_strong && (gap <= d / 4 || apart < d) {
            let centres = last.centres.start.min(next.centres.start)..last.centres.end.max(next.centres.end);
            *last = Run { centres, ..if next.p < last.p { next } else { last.clone() } };
        } else if both_strong || (gap > d / 2 && apart >= d) {
            runs.push(next);
        } else if next.p < last.p {
            runs.pop();
            self.absorb(runs, next);
        }
    }

    fn peak(&self, expectation: &Expectation<'_>, contig: usize, run: &Run) -> Option<Peak> {
        let (library, window, half) = (self.library, self.null.window, self.library.d() / 2);
        let length = Base::from(library.grid().contigs()[contig].length);
        let on_contig = |span: Range<Base>| span.start.clamp(0, length - 1)..span.end.clamp(1, length);
        let searched = on_contig(
            run.centres.start.min(run.best - half / 2)..run.centres.end.max(run.best + half / 2 + 1),
        );
        let describe = |position: Base, count: usize, law: Law| {
            Summit::new(position as Position, count as f64, law.mean, law.tail(count))
        };
        let measure = |&position: &Base| {
            let start = position - window.width() / 2;
            let law =
                self.with_flanks(expectation, position, self.null.law(&expectation.at(position, window)));
            describe(position, expectation.terrain.count(start..start + window.width()), law)
        };

        let mut positions_found = self.filter.summits(library, contig, searched.clone(), self.all_summits);
        let nearest =
            (0..positions_found.len()).min_by_key(|&index| (positions_found[index] - run.best).abs())?;
        let top = positions_found.remove(nearest);
        let Range { start, end } =
            positions(on_contig(searched.start.min(top - half)..searched.end.max(top + half)));
        let (region, summit) = (Region { contig, start, end }, describe(top, run.count, run.law));
        (!library.touches_blacklist(region)).then(|| Peak {
            region,
            summit,
            other_summits: positions_found.iter().map(measure).collect(),
        })
    }
}

/// How many of the first values are below `bound`, in time that grows with the logarithm of that number.
#[inline]
fn gallop(sorted: &[Base], bound: Base) -> usize {
    let mut reach = 8;
    while sorted.get(reach).is_some_and(|&value| value < bound) {
        reach *= 4;
    }
    sorted[..reach.min(sorted.len())].partition_point(|&value| value < bound)
}
