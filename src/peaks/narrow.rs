//! The default test: a window slides over the reads, and each run of improbable windows is a peak.

use std::ops::Range;

use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};

use super::blend::Expectation;
use super::bumps::{Bumps, Reading};
use super::calls::{self, Peak, Summit};
use super::ends::{Base, count_below};
use super::field::Field;
use super::footprint::Footprint;
use super::library::{Library, positions, widened};
use super::null::{Law, Null, Sample};
use super::summit::Filter;
use super::terrain::Terrain;
use super::towers::Towers;
use super::{Cutoff, Options};
use crate::error::Result;
use crate::genome::{Position, Region};
use crate::stats::tail::{self, LogProb};

/// Windows this improbable join up into one peak. Weaker ones stand alone, so that a relaxed cut-off adds
/// peaks and never fuses them.
const JOINING: f64 = 1e-3;
/// The footprint is learned from at most this many sites, each at least this improbable.
const TEACHING_SITES: usize = 1000;
const FEWEST_TEACHING_SITES: usize = 8;
const MANY_SITES: usize = 30;
const TEACHING: f64 = 1e-9;
/// The floor, the flanks and the IP's own level all err toward a higher mean. In simulations, that leaves
/// about this share of the chance peaks that theory expects.
const CAUTION_ALREADY_TAKEN: f64 = 0.65;
/// Private open chromatin seldom has this enrichment, and then holds less than this share of the reads.
const MARKS: (f64, f64) = (5.0, 0.005);
/// Flanks are at least this wide, and so this far out, since sites cluster within a nucleosome-free gap.
const MIN_FLANK: Base = 200;
/// A piece is scanned this far past its ends, so that it sees the whole of a peak on its border.
const OVERLAP: Base = 20_000;

pub fn call(library: &Library, field: &Field, options: &Options) -> Result<(Null, Vec<Peak>)> {
    let (teachers, sampled) = strongest_peaks(library, field);
    let sites: Vec<_> =
        teachers.iter().map(|peak| (peak.region.contig, peak.summit.position.into())).collect();
    let footprint = Footprint::learn(library, &sites);
    let mut null = Null::calibrate(library, field, footprint.window())?;
    if are_wide_marks(&teachers, sampled, library) {
        null.bumps = Bumps::default();
    }
    let tests = independent_tests(library, field, &null);
    // A few sharp peaks may well be towers, while many show that this IP's sites are that sharp.
    let for_towers = if teachers.len() < MANY_SITES { &Footprint::flat(library) } else { &footprint };
    let (filter, towers, pieces) =
        (Filter::new(&footprint), Towers::new(for_towers, library), library.covered_pieces());
    let mut limit = if let Cutoff::P(p) = options.cutoff() { p.max(JOINING) } else { JOINING };
    let mut peaks = loop {
        let scan = Scan {
            library,
            field,
            null: &null,
            filter: &filter,
            towers,
            limit,
            all_summits: options.all_summits,
        };
        let peaks: Vec<Peak> = pieces
            .par_iter()
            .with_max_len(1)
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

/// The clearest peaks of a sample of the genome, by a first rough test, if there are enough to learn from;
/// and the reads in that sample.
fn strongest_peaks(library: &Library, field: &Field) -> (Vec<Peak>, usize) {
    let (flat, null) = (Footprint::flat(library), Null::first(library.flat_window()));
    let scan = Scan {
        library,
        field,
        null: &null,
        filter: &Filter::new(&flat),
        towers: None,
        limit: TEACHING,
        all_summits: false,
    };
    let sample = Sample::draw(library, field, null.window);
    let mut peaks: Vec<Peak> =
        sample.0.par_iter().flat_map_iter(|(stretch, terrain)| scan.piece(*stretch, terrain)).collect();
    peaks.sort_by(|a, b| b.summit.p_score.total_cmp(&a.summit.p_score));
    peaks.truncate(if peaks.len() < FEWEST_TEACHING_SITES { 0 } else { TEACHING_SITES });
    (peaks, sample.0.iter().map(|(stretch, terrain)| terrain.count(widened(*stretch, 0))).sum())
}

/// Whether most of these peaks are tall and wide, and hold a fair share of the `sampled` reads, as those of
/// H3K4me3 do. Then width is no sign of bias.
fn are_wide_marks(peaks: &[Peak], sampled: usize, library: &Library) -> bool {
    let reads_if_wide = |peak: &Peak| {
        let (summit, d) = (Base::from(peak.summit.position), library.d().max(MIN_FLANK));
        let ends = library.ends_around(peak.region.contig, summit - 2 * d..summit + 2 * d);
        let reads = |from: Base, to: Base| ends.count(summit + from..summit + to, library.flat_window());
        let is_wide = 3 * (reads(-2 * d, -d) + reads(d, 2 * d)) > 2 * reads(-d / 2, d / 2);
        (is_wide && peak.summit.observed > MARKS.0 * peak.summit.expected).then(|| reads(-2 * d, 2 * d))
    };
    let wide: Vec<usize> = peaks.iter().filter_map(reads_if_wide).collect();
    2 * wide.len() > peaks.len() && wide.iter().sum::<usize>() as f64 > MARKS.1 * sampled as f64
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
    library.covered_bases() / width * chances.max(1.0) * CAUTION_ALREADY_TAKEN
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
    /// Before its flanks are taken into account, which can only raise it.
    p: LogProb,
}

struct Scan<'a> {
    library: &'a Library,
    field: &'a Field,
    null: &'a Null,
    filter: &'a Filter,
    towers: Option<Towers>,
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
                fewest = ((lowest + z * lowest.sqrt() + (z * z + 2.0) / 6.0) as usize)
                    .max(1 + usize::from(z > 0.0));
            }
            if centres.get(first + fewest - 1).is_none_or(|&centre| centre >= start + width)
                || (first > 0 && centres[first - 1] == start)
            {
                continue;
            }
            let count = count_below(&centres[first..], start + width);
            let around = centres[first + count - 1] + 1 - (width - width / 2)..start + width / 2 + 1;
            let best = around.start.midpoint(around.end - 1);
            let expected = expectation.at(best, window);
            // Most windows fail against a Poisson law with a mean that is surely too low.
            if !(Law { mean: expected.floor().max(0.7 * expected.reads), dispersion: 0.0 })
                .may_exceed(count, z)
            {
                continue;
            }
            let law = self.null.law(&expected);
            if let Some(p) = law.may_exceed(count, z).then(|| law.tail(count)).filter(|&p| p <= limit) {
                self.absorb(&mut runs, Run { centres: around, best, count, p });
            }
        }
        runs
    }

    /// The p-value of a window's count, and its expected count, in the light of its flanks.
    fn judge(&self, expectation: &Expectation<'_>, centre: Base, count: usize, law: Law) -> (LogProb, f64) {
        let flank = self.null.window.resized(self.library.d().max(self.null.window.width()).max(MIN_FLANK));
        let flanks = [-1, 1].map(|side| {
            let centre = centre + side * flank.width() * 5 / 4;
            let start = centre - flank.width() / 2;
            Reading {
                count: expectation.terrain.count(start..start + flank.width()),
                mean: self.null.law(&expectation.at(centre, flank)).mean,
            }
        });
        self.null.bumps.judge(count, law, flanks)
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
        let judge = |position: Base, count: usize| {
            self.judge(expectation, position, count, self.null.law(&expectation.at(position, window)))
        };
        let of_interest = |count: usize| {
            Some((count, judge(run.best, count))).filter(|(_, (p, _))| *p <= LogProb::of(self.limit))
        };
        let (whole, ends) = (of_interest(run.count)?, &expectation.terrain.ends);
        let (count, (p, expected)) = self
            .towers
            .and_then(|towers| towers.discount(ends, run.best, window))
            .map_or(Some(whole), of_interest)?;
        let length = Base::from(library.grid().contigs()[contig].length);
        let on_contig = |span: Range<Base>| span.start.clamp(0, length - 1)..span.end.clamp(1, length);
        let searched = on_contig(
            run.centres.start.min(run.best - half / 2)..run.centres.end.max(run.best + half / 2 + 1),
        );
        let measure = |&position: &Base| {
            let start = position - window.width() / 2;
            let count = expectation.terrain.count(start..start + window.width());
            let (p, expected) = judge(position, count);
            Summit::new(position as Position, count as f64, expected, p)
        };

        let mut positions_found = self.filter.summits(ends, searched.clone(), self.all_summits);
        let nearest =
            (0..positions_found.len()).min_by_key(|&index| (positions_found[index] - run.best).abs())?;
        let top = positions_found.remove(nearest);
        let Range { start, end } =
            positions(on_contig(searched.start.min(top - half)..searched.end.max(top + half)));
        let (region, summit) =
            (Region { contig, start, end }, Summit::new(top as Position, count as f64, expected, p));
        (!library.touches_blacklist(region)).then(|| Peak {
            region,
            summit,
            other_summits: positions_found.iter().map(measure).collect(),
        })
    }
}
