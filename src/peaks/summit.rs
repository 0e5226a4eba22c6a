//! The base at which a site most probably lies.

use std::ops::Range;

use super::ends::{Base, Ends};
use super::footprint::Footprint;

/// A second summit needs a dip before it of this many times the root of its height, which is about its noise.
const DIP: f32 = 3.0;

/// The enrichment of the site that the filter is matched to.
const ENRICHMENT: f64 = 4.0;

/// The footprint as a matched filter: what each 5′ end adds to the log-likelihood of a site at each base.
pub struct Filter {
    /// For a forward and for a reverse end: the first base that it adds to, relative to itself, and the terms.
    strands: [(Base, Vec<f32>); 2],
}

impl Filter {
    pub fn new(footprint: &Footprint) -> Self {
        let top = footprint.density.iter().copied().fold(0.0, f64::max);
        let terms: Vec<f32> =
            footprint.density.iter().map(|density| (ENRICHMENT * density / top).ln_1p() as f32).collect();
        let (last, mirrored) =
            (footprint.first + terms.len() as Base - 1, terms.iter().rev().copied().collect());
        Self { strands: [(footprint.first, terms), (-last, mirrored)] }
    }

    /// The summits within a span, which is not empty: the highest or, with `all`, each distinct one, in order.
    pub fn summits(&self, ends: &Ends, span: Range<Base>, all: bool) -> Vec<Base> {
        let profile = self.profile(ends, span.clone());
        let highest =
            (0..profile.len()).rev().max_by(|&a, &b| profile[a].total_cmp(&profile[b])).unwrap_or(0);
        let tops = if all { distinct_tops(&profile) } else { vec![highest] };
        let reach = self.strands[0].1.len() / 4;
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

    fn profile(&self, ends: &Ends, span: Range<Base>) -> Vec<f32> {
        let (nearest, terms) = &self.strands[0];
        let mut profile = vec![0.0; (span.end - span.start) as usize];
        for ((first, terms), ends) in
            self.strands.iter().zip(ends.upstream(span.clone(), *nearest..nearest + terms.len() as Base))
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
    let is_dip = |top: f32, low: f32| top - low > DIP * top.sqrt();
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
