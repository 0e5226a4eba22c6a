//! The base at which a site most probably lies.

use std::ops::Range;

use super::footprint::{Footprint, Window};
use super::library::{Base, Library};

/// A second summit needs a dip of this many log-likelihood units before it, and of this share of its height.
const DIP: (f32, f32) = (6.0, 0.15);

/// The enrichment of the site that the filter is matched to.
const ENRICHMENT: f64 = 4.0;
/// A tower is this share of a window's reads, starting within this many bases.
const TOWER_SHARE: f64 = 0.7;
const TOWER: Base = 30;

/// The footprint as a matched filter: what each 5′ end adds to the log-likelihood of a site at each base.
pub struct Filter {
    /// For a forward and for a reverse end: the first base that it adds to, relative to itself, and the terms.
    strands: [(Base, Vec<f32>); 2],
    /// The largest share of a true site's reads that would be taken for a tower.
    tower_share: f64,
}

impl Filter {
    pub fn new(footprint: &Footprint, library: &Library) -> Self {
        let top = footprint.density.iter().copied().fold(0.0, f64::max);
        let terms: Vec<f32> =
            footprint.density.iter().map(|density| (ENRICHMENT * density / top).ln_1p() as f32).collect();
        let (last, mirrored) =
            (footprint.first + terms.len() as Base - 1, terms.iter().rev().copied().collect());
        // Forward reads at one distance lie on the same bases as reverse reads at the read length less that.
        let mass = |from: Base| {
            (from..from + TOWER)
                .filter_map(|distance| {
                    footprint.density.get(usize::try_from(distance - footprint.first).ok()?)
                })
                .sum::<f64>()
        };
        let read = Base::from(library.reads.read_length());
        let tower_share = (footprint.first..=last)
            .map(|from| (mass(from) + mass(read - from - TOWER)) / 2.0)
            .fold(0.0, f64::max);
        Self { strands: [(footprint.first, terms), (-last, mirrored)], tower_share }
    }

    /// The same filter, for when it is not yet known how narrow true sites are.
    pub fn sparing_towers(self) -> Self {
        Self { tower_share: 1.0, ..self }
    }

    /// The count that a window's other reads imply, if most of its reads lie on nearly the same bases.
    ///
    /// Such a tower is made by PCR, or by mapping to a repeat that the assembly has once. Fragments that are
    /// sheared around a site spread their reads.
    pub fn without_tower(
        &self,
        library: &Library,
        contig: usize,
        centre: Base,
        window: Window,
    ) -> Option<usize> {
        if self.tower_share > TOWER_SHARE / 2.0 + 0.1 {
            return None;
        }
        let reach = window.near.abs().max(window.far.abs()) + 1;
        let [forward, reverse] = library.ends(contig, centre - reach..centre + reach);
        let (counted, read) = (window.near..window.far, Base::from(library.reads.read_length()));
        let forward = forward.into_iter().filter(|end| counted.contains(&(centre - end)));
        let mut starts: Vec<Base> = forward
            .chain(
                reverse.into_iter().filter(|end| counted.contains(&(end - centre))).map(|end| end + 1 - read),
            )
            .collect();
        starts.sort_unstable();
        let tower = (0..starts.len())
            .map(|first| starts[first..].partition_point(|&start| start < starts[first] + TOWER))
            .max()?;
        let (all, rest) = (starts.len() as f64, (starts.len() - tower) as f64);
        let usual = all * self.tower_share;
        let is_tower = tower as f64 > TOWER_SHARE * all
            && tower as f64 > usual + 4.0 * (usual * (1.0 - self.tower_share)).sqrt();
        is_tower.then(|| (rest / (1.0 - self.tower_share)).ceil() as usize)
    }

    /// The summits within a span, which is not empty: the highest or, with `all`, each distinct one, in order.
    pub fn summits(&self, library: &Library, contig: usize, span: Range<Base>, all: bool) -> Vec<Base> {
        let profile = self.profile(library, contig, span.clone());
        let highest =
            (0..profile.len()).rev().max_by(|&a, &b| profile[a].total_cmp(&profile[b])).unwrap_or(0);
        let tops = if all { distinct_tops(&profile) } else { vec![highest] };
        let reach = (library.d() / 2) as usize;
        let refine = |(index, &top): (usize, &usize)| {
            let from = index
                .checked_sub(1)
                .map_or(0, |before| tops[before].midpoint(top) + 1)
                .max(top.saturating_sub(reach));
            let to = tops
                .get(index + 1)
                .map_or(profile.len(), |after| after.midpoint(top) + 1)
                .min(top + reach + 1);
            span.start + posterior_mean(&profile, from..to, top)
        };
        tops.iter().enumerate().map(refine).collect()
    }

    fn profile(&self, library: &Library, contig: usize, span: Range<Base>) -> Vec<f32> {
        let reach = self.strands[0].0.abs().max(self.strands[1].0.abs());
        let mut profile = vec![0.0; (span.end - span.start) as usize];
        for ((first, terms), ends) in
            self.strands.iter().zip(library.ends(contig, span.start - reach..span.end + reach))
        {
            for stack in ends.chunk_by(|a, b| a == b) {
                let offset = stack[0] + first - span.start;
                if let (Some(sums), Some(terms)) =
                    (profile.get_mut(offset.max(0) as usize..), terms.get((-offset).max(0) as usize..))
                {
                    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += stack.len() as f32 * term);
                }
            }
        }
        profile
    }
}

/// With few reads the likelihood is a plateau, whose middle is a better guess than its highest point.
fn posterior_mean(profile: &[f32], near: Range<usize>, top: usize) -> Base {
    let (mut mass, mut moment) = (0.0, 0.0);
    for index in near.filter(|&index| profile[index] > profile[top] - 8.0) {
        let weight = f64::from((profile[index] - profile[top]).exp());
        (mass, moment) = (mass + weight, moment + weight * index as f64);
    }
    (moment / mass).round() as Base
}

/// The maxima that a deep enough dip parts from each neighbour. There is always one.
fn distinct_tops(profile: &[f32]) -> Vec<usize> {
    let is_dip = |top: f32, low: f32| top - low > DIP.0.max(DIP.1 * top);
    let (mut tops, mut valley) = (vec![0], 0);
    for (index, &height) in profile.iter().enumerate() {
        let last = tops.len() - 1;
        if is_dip(height.min(profile[tops[last]]), profile[valley]) {
            tops.push(index);
            valley = index;
        } else if height > profile[tops[last]] {
            (tops[last], valley) = (index, index);
        } else if height < profile[valley] {
            valley = index;
        }
    }
    tops
}
