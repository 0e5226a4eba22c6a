//! Binding patterns: where along its exons each called gene is bound, in each condition.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::{Call, GeneChange};
use crate::error::Result;
use crate::genome::{Grid, Position, Region, Strand};
use crate::io::annotation::Gene;
use crate::pack::{Column, Query, Strands};
use crate::stats::cluster::{squared_distance, ward};

/// The number of equal parts into which a gene's exons are cut.
pub const PROFILE_POINTS: usize = 20;

/// The points that make up each end of a gene.
const END_POINTS: usize = PROFILE_POINTS / 5;
/// An end is bound when it has this many times the density of the middle.
const END_RATIO: f64 = 1.75;
const CLUSTERS: usize = 8;
/// The tree costs the square of its size, so it is grown on at most this many genes, evenly chosen.
const MOST_CLUSTERED: usize = 4000;

type Points = [f64; PROFILE_POINTS];

/// Where the signal of a cluster of genes lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pattern {
    /// At the 5′ end.
    FivePrime,
    /// At both ends.
    Both,
    /// At the 3′ end.
    ThreePrime,
    /// In the middle, or all along.
    Body,
    /// The exons have no reads.
    Empty,
}

impl Pattern {
    /// Every pattern, in order.
    pub const ALL: [Self; 5] = [Self::FivePrime, Self::Both, Self::ThreePrime, Self::Body, Self::Empty];

    /// `5prime`, `both`, `3prime`, `body` or `empty`.
    pub fn name(self) -> &'static str {
        ["5prime", "both", "3prime", "body", "empty"][self as usize]
    }

    fn of(profile: &Points) -> Self {
        let mean = |points: &[f64]| points.iter().sum::<f64>() / points.len() as f64;
        let (start, end) = (mean(&profile[..END_POINTS]), mean(&profile[PROFILE_POINTS - END_POINTS..]));
        let middle = mean(&profile[END_POINTS..PROFILE_POINTS - END_POINTS]);
        match [start, end].map(|height| height > END_RATIO * middle) {
            [true, true] => Self::Both,
            [true, false] => Self::FivePrime,
            [false, true] => Self::ThreePrime,
            [false, false] => Self::Body,
        }
    }
}

/// One gene's exons in one condition.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The share of the exons' reads in each part, from 5′ to 3′.
    pub shares: Points,
    /// The gene's cluster, counted from 1 within the condition; 0 if it has no reads.
    pub cluster: usize,
    /// The cluster's pattern.
    pub pattern: Pattern,
}

/// Gives each called gene its profiles, and clusters those of each condition.
pub(super) fn describe(genes: &mut [GeneChange], columns: &[Column], treatments: usize) -> Result<()> {
    let mut called: Vec<_> = genes.iter_mut().filter(|gene| gene.change.call != Call::None).collect();
    called.sort_by_key(|gene| gene.region);
    let profile_all = |columns: &[Column]| -> Result<Vec<Profile>> {
        let mut query = Query::new(columns, Strands::Both)?;
        let placed = called.iter().filter_map(|gene| Some((&gene.gene, gene.region?)));
        let shares = placed.map(|(gene, region)| shares(&mut query, columns[0].grid(), gene, region));
        Ok(cluster(&shares.collect::<Result<Vec<_>>>()?))
    };
    let (treated, control) =
        rayon::join(|| profile_all(&columns[..treatments]), || profile_all(&columns[treatments..]));
    for (gene, profiles) in called.into_iter().zip(treated?.into_iter().zip(control?)) {
        gene.profiles = Some(Box::new(profiles.into()));
    }
    Ok(())
}

/// The union of a gene's exons within its region, or all of the region if it lists none.
fn exons(gene: &Gene, region: Region) -> Vec<Range<Position>> {
    let listed = gene.transcripts.iter().flat_map(|transcript| &transcript.exons);
    let mut exons: Vec<_> =
        listed.map(|exon| exon.start..exon.end.min(region.end)).filter(|e| !e.is_empty()).collect();
    exons.sort_by_key(|exon| exon.start);
    exons.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    if exons.is_empty() {
        exons.push(region.start..region.end);
    }
    exons
}

/// Spreads each bin's reads evenly over its bases, and sums them in equal parts of the spliced exons.
fn shares(query: &mut Query, grid: &Grid, gene: &Gene, region: Region) -> Result<Points> {
    let exons = exons(gene, region);
    let part = exons.iter().map(Range::len).sum::<usize>() as f64 / PROFILE_POINTS as f64;
    let (mut points, mut spliced) = ([0.0; PROFILE_POINTS], 0.0);
    for Range { start, end } in exons {
        let bins = grid.region_bins(Region { start, end, ..region });
        let values = query.bins(bins.clone())?.into_values();
        for (row, bin) in bins.clone().enumerate() {
            let span = grid.span(bin..bin + 1);
            let density = values[row..].iter().step_by(bins.len()).sum::<f64>() / f64::from(span.width());
            let [from, to] =
                [span.start.max(start), span.end.min(end)].map(|at| (spliced + f64::from(at - start)) / part);
            for (index, point) in points.iter_mut().enumerate().take(to.ceil() as usize).skip(from as usize) {
                *point += density * (to.min(index as f64 + 1.0) - from.max(index as f64));
            }
        }
        spliced += f64::from(end - start);
    }
    if gene.strand == Some(Strand::Reverse) {
        points.reverse();
    }
    let total = points.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok(points.map(|point| point / total))
}

/// A profile centred and of length 1, so that squared distances are 2(1 − r). A flat one is all zeros.
fn shape(shares: &Points) -> Points {
    let centred = shares.map(|share| share - 1.0 / PROFILE_POINTS as f64);
    let length = squared_distance(&centred, &[0.0; PROFILE_POINTS]).sqrt();
    centred.map(|value| if length > 1e-9 { value / length } else { 0.0 })
}

/// Finds clusters by Ward's tree, and gives each profile the one whose centre is nearest.
fn cluster(profiles: &[Points]) -> Vec<Profile> {
    let has_reads = |shares: &Points| shares.iter().any(|&share| share > 0.0);
    let bound: Vec<&Points> = profiles.iter().filter(|shares| has_reads(shares)).collect();
    let chosen: Vec<&Points> =
        bound.iter().copied().step_by(bound.len().div_ceil(MOST_CLUSTERED).max(1)).collect();
    let labels = ward(&chosen.iter().map(|shares| shape(shares)).collect::<Vec<_>>(), CLUSTERS);
    let mut members = BTreeMap::<usize, Vec<&Points>>::new();
    labels.into_iter().zip(chosen).for_each(|(label, shares)| members.entry(label).or_default().push(shares));

    let mean = |points: Vec<Points>| {
        std::array::from_fn(|i| points.iter().map(|p| p[i]).sum::<f64>() / points.len() as f64)
    };
    let summarise = |members: Vec<&Points>| -> (Pattern, Points) {
        (
            Pattern::of(&mean(members.iter().map(|&&shares| shares).collect())),
            mean(members.into_iter().map(shape).collect()),
        )
    };
    let mut clusters: Vec<_> = members.into_values().map(summarise).collect();
    clusters.sort_by_key(|cluster| cluster.0);
    let assign = |&shares: &Points| {
        let shape = shape(&shares);
        let distances = clusters.iter().map(|(_, centre)| squared_distance(&shape, centre)).enumerate();
        match distances.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| has_reads(&shares)) {
            Some((nearest, _)) => Profile { shares, cluster: nearest + 1, pattern: clusters[nearest].0 },
            None => Profile { shares, cluster: 0, pattern: Pattern::Empty },
        }
    };
    profiles.par_iter().map(assign).collect()
}
