//! Gene scores, and their calls by the mixture or by a test of counts.

use std::ops::Range;

use super::tally::{Tally, Tester, variances_if_mostly_unchanged};
use super::{Call, Change, GeneScore, Normalization, Profile};
use crate::error::{Error, Result};
use crate::genome::{Bin, Contigs, Region};
use crate::io::annotation::Gene;
use crate::stats::fdr::benjamini_hochberg;
use crate::stats::mixture::{self, Mixture, Null};

/// With fewer genes that have reads, the mixture cannot tell its null, and their counts are tested.
const LEAST_GENES: usize = 200;

/// A gene, and how it differs.
#[derive(Clone, Debug)]
pub struct GeneChange {
    /// The gene, as it was given.
    pub gene: Gene,
    /// Its place on the grid; `None` if it lies off the samples' contigs.
    pub region: Option<Region>,
    /// The [`GeneScore`] of its bins' normalised differences.
    pub score: f64,
    /// How it differs. A gene without reads has an fdr of 1.
    pub change: Change,
    /// Its exons under the treatment and under the control, if it was called.
    pub profiles: Option<Box<[Profile; 2]>>,
}

/// The genes of a comparison.
#[derive(Clone, Debug)]
pub struct Genes {
    /// In the order in which they were given.
    pub changes: Vec<GeneChange>,
    /// The mixture over their statistics; `None` if their counts were tested instead.
    pub mixture: Option<Mixture>,
}

impl Genes {
    /// The genes that gained or lost binding.
    pub fn called(&self) -> impl Iterator<Item = &GeneChange> {
        self.changes.iter().filter(|gene| gene.change.call != Call::None)
    }

    /// The number of called genes whose pattern differs between the conditions.
    pub fn changing_pattern(&self) -> usize {
        let profiles = self.changes.iter().filter_map(|gene| gene.profiles.as_deref());
        profiles.filter(|[treated, control]| treated.pattern != control.pattern).count()
    }
}

pub(super) fn test(tester: &Tester, genes: &[Gene]) -> Result<Genes> {
    let grid = &tester.counts.grid;
    let (mut changes, mut tested, mut tallies, mut scores) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for gene in genes {
        let region = locate(gene, grid.contigs());
        let bins = region.map_or(0..0, |region| grid.region_bins(region));
        let (tally, score) = (tester.tally(bins.clone()), Score::of(tester, bins));
        let change = tester.change(&tally);
        // Genes without reads would all score zero, and a normal would collapse onto them.
        if tally.total() > 0.0 {
            tested.push(changes.len());
            tallies.push(tally);
            scores.push(score);
        }
        changes.push(GeneChange { gene: gene.clone(), region, score: score.value, change, profiles: None });
    }
    if let Some(Gene { id, contig, .. }) = genes.first()
        && changes.iter().all(|gene| gene.region.is_none())
    {
        return Err(Error::request(format!(
            "no gene lies on the samples' contigs ({}); the first, {id}, is at {contig}:{}. \
             Give genes of the same assembly",
            grid.contigs().examples(),
            genes[0].span().start + 1
        )));
    }
    let (mixture, results) = match by_mixture(tester, &tallies, &scores)? {
        Some((mixture, results)) => (Some(mixture), results),
        None => (None, by_counts(tester, &tallies)?),
    };
    tested.into_iter().zip(results).for_each(|(gene, change)| changes[gene].change = change);
    Ok(Genes { changes, mixture })
}

fn locate(gene: &Gene, contigs: &Contigs) -> Option<Region> {
    let (contig, Range { start, end }) = (contigs.find(&gene.contig)?, gene.span());
    let end = end.min(contigs[contig].length);
    (start < end).then_some(Region { contig, start, end })
}

#[derive(Clone, Copy)]
struct Score {
    value: f64,
    /// How fast the value moves with the logarithm of a fold along the whole gene.
    slope: f64,
}

impl Score {
    fn of(Tester { counts, expectation, options, .. }: &Tester, bins: Range<Bin>) -> Self {
        let (mut value, mut slope, mut occupied) = (0.0, 0.0, 0.0);
        for bin in bins.filter(|&bin| counts.total(bin) > 0.0) {
            let level = &expectation.levels[counts.level(bin)];
            value += expectation.difference(counts, bin).normalised;
            slope += counts.pool(&level.reads).iter().product::<f64>() / counts.total(bin) / level.spread;
            occupied += 1.0;
        }
        let divisor =
            if options.gene_score == GeneScore::Scaled { f64::max(occupied, 1.0).sqrt() } else { 1.0 };
        Self { value: value / divisor, slope: slope / divisor }
    }
}

fn by_counts(tester: &Tester, tallies: &[Tally]) -> Result<Vec<Change>> {
    let (statistics, p_values) = tester.test(tallies)?;
    let q_values = benjamini_hochberg(&p_values, p_values.len() as f64);
    let judge = |at: usize| {
        tester.change(&tallies[at]).judged(statistics[at], q_values[at].probability(), tester.options.q_value)
    };
    Ok((0..tallies.len()).map(judge).collect())
}

/// The mixture and its calls. It takes most genes to be unchanged, so it serves only where LOESS does.
fn by_mixture(
    tester: &Tester,
    tallies: &[Tally],
    scores: &[Score],
) -> Result<Option<(Mixture, Vec<Change>)>> {
    if tester.scaling.normalization != Normalization::Loess || tallies.len() < LEAST_GENES {
        return Ok(None);
    }
    let (mut scores, sensitivities): (Vec<f64>, Vec<f64>) =
        scores.iter().map(|score| (score.value, score.slope.powi(2))).unzip();
    let mut null = Null::Free;
    if tester.options.gene_score == GeneScore::Scaled {
        // Noise that is shared along a gene does not average out, and would favour long, strong genes.
        let variances = variances_if_mostly_unchanged(&sensitivities, &scores)?;
        scores.iter_mut().zip(variances).for_each(|(score, variance)| *score /= variance.sqrt());
        null = Null::Central;
    }
    for (score, noise) in scores.iter_mut().zip(tester.replicate_noise(tallies)?) {
        *score /= (noise.own / noise.trend).sqrt();
    }
    Ok(mixture::fit(&scores, null, tester.options.seed).map(|mixture| {
        let judge = |(tally, score)| {
            tester.change(tally).judged(score, mixture.local_fdr(score), tester.options.local_fdr)
        };
        let changes = tallies.iter().zip(scores).map(judge).collect();
        (mixture, changes)
    }))
}
