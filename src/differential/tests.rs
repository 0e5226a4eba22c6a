//! Whole comparisons of simulated genes, whose truth is known.

use std::ops::Range;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};

use super::*;
use crate::genome::{Contig, Contigs, Strand};
use crate::io::annotation::Transcript;
use crate::pack::ColumnInfo;

const GENES: usize = 4000;
const BIN: u32 = 1000;

/// How one sample is drawn.
#[derive(Clone, Copy)]
struct Draw {
    depth: f64,
    /// The power to which each bin's rate is raised: a non-linear bias.
    bias: f64,
    /// The standard deviation of the logarithm of each gene's level.
    noise: f64,
    /// What the level of the gene with this index is multiplied by.
    fold: fn(usize) -> f64,
}

const CONTROL: Draw = Draw { depth: 1.0, bias: 1.0, noise: 0.0, fold: |_| 1.0 };
const BIASED: Draw = Draw { depth: 1.7, bias: 1.15, ..CONTROL };

/// One gene in twenty changes threefold, half of them each way.
fn threefold(gene: usize) -> f64 {
    match gene % 40 {
        0 => 3.0,
        20 => 1.0 / 3.0,
        _ => 1.0,
    }
}

struct Study {
    random: Xoshiro256PlusPlus,
    grid: Arc<Grid>,
    /// Each gene's bins, and its reads in each over a background of 2.
    genes: Vec<(Range<usize>, f64)>,
}

impl Study {
    /// Genes of about 2 to 100 kb, at levels that `level` makes from a standard normal.
    fn new(seed: u64, level: fn(f64) -> f64) -> Self {
        let (mut random, mut end) = (Xoshiro256PlusPlus::seed_from_u64(seed), 0);
        let gene = |_| {
            let start = end + random.random_range(5..40);
            end = start + random.random_range(0.7..4.6f64).exp() as usize;
            (start..end, level(random.sample(StandardNormal)))
        };
        let genes = (0..GENES).map(gene).collect();
        let contigs = Contigs::new(vec![Contig::new("chr1", (end as u32 + 5) * BIN)]).unwrap();
        Self { random, grid: Arc::new(Grid::new(contigs, BIN).unwrap()), genes }
    }

    fn usual(seed: u64) -> Self {
        Self::new(seed, |z| 15.0 * (0.8 * z).exp())
    }

    fn column(&mut self, draw: &Draw) -> Column {
        let mut rates = vec![2.0; self.grid.bins()];
        for (index, (bins, level)) in self.genes.iter().enumerate() {
            let noise = (draw.noise * self.random.sample::<f64, _>(StandardNormal)).exp();
            rates[bins.clone()].fill(2.0 + level * noise * (draw.fold)(index));
        }
        let count =
            |rate: f64| self.random.sample(Poisson::new(draw.depth * rate.powf(draw.bias)).unwrap()) as u32;
        let counts: Vec<u32> = rates.into_iter().map(count).collect();
        let info = ColumnInfo { stranded: false, ..ColumnInfo::sample("sample") };
        Column::from_fn(&self.grid, info, |_, bins, cells| cells.copy_from_slice(&counts[bins])).unwrap()
    }

    fn compare(&mut self, treatment: &[Draw], control: &[Draw], normalization: Normalization) -> Comparison {
        let [treatment, control] =
            [treatment, control].map(|draws| draws.iter().map(|d| self.column(d)).collect::<Vec<_>>());
        let genes: Vec<Gene> =
            self.genes.iter().map(|(bins, _)| gene(self.grid.span(bins.clone()))).collect();
        compare(&treatment, &control, &genes, &Options { normalization, ..Options::default() }).unwrap()
    }
}

fn gene(region: Region) -> Gene {
    let transcripts = vec![Transcript { span: region.start..region.end, exons: Vec::new() }];
    Gene { contig: "1".into(), transcripts, ..Gene::default() }
}

/// The share of the `threefold` genes that are called the right way, and the share of calls that are not.
fn power_and_false_share(found: &Comparison) -> (f64, f64) {
    let calls = found.genes.changes.iter().map(|gene| gene.change.call).enumerate();
    let right =
        calls.filter(|&(gene, call)| matches!((gene % 40, call), (0, Call::Up) | (20, Call::Down))).count();
    (right as f64 / (GENES / 20) as f64, 1.0 - right as f64 / found.genes.called().count().max(1) as f64)
}

#[test]
fn changed_genes_are_found_through_unequal_depth_and_a_non_linear_bias() {
    for seed in 0..5 {
        let found = Study::usual(seed).compare(
            &[Draw { fold: threefold, ..BIASED }],
            &[CONTROL],
            Normalization::Auto,
        );
        let (power, false_share) = power_and_false_share(&found);
        println!("seed {seed}: found {power:.3}, false {false_share:.3}");
        assert!(found.genes.mixture.is_some() && power >= 0.8 && false_share <= 0.1);
    }
}

#[test]
fn gains_that_are_alone_at_the_highest_counts_do_not_bend_the_trend() {
    let mut study = Study::new(1, |z| 30.0 + z);
    let (power, false_share) = power_and_false_share(&study.compare(
        &[Draw { fold: threefold, ..BIASED }],
        &[CONTROL],
        Normalization::Loess,
    ));
    assert!(power >= 0.95 && false_share <= 0.1, "{power} {false_share}");
}

#[test]
fn unchanged_genes_are_not_called_and_long_ones_score_no_higher() {
    for (seed, noise) in (0..10).zip([0.0, 0.1].into_iter().cycle()) {
        let mut study = Study::usual(seed);
        let found =
            study.compare(&[Draw { noise, ..BIASED }], &[Draw { noise, ..CONTROL }], Normalization::Auto);
        let beyond_two = |long: bool| {
            let genes = found.genes.changes.iter().filter(|gene| (gene.gene.span().len() > 14_000) == long);
            genes.clone().filter(|gene| gene.change.statistic.abs() > 2.0).count() as f64
                / genes.count() as f64
        };
        let (calls, long, short) = (found.genes.called().count(), beyond_two(true), beyond_two(false));
        println!(
            "seed {seed}, noise {noise}: {calls} calls; |z| > 2 in {long:.3} of long and {short:.3} of short genes"
        );
        assert!(calls <= GENES / 200 && long < short + 0.025 && found.called_regions().count() <= 20);
    }
}

#[test]
fn one_odd_replicate_makes_no_call_where_two_that_agree_do() {
    let (plain, changed) =
        (Draw { noise: 0.05, ..CONTROL }, Draw { noise: 0.05, fold: threefold, ..CONTROL });
    for normalization in [Normalization::Auto, Normalization::Background] {
        let odd = Study::usual(1).compare(&[changed, plain], &[plain; 2], normalization.clone());
        assert!(
            odd.genes.called().count() <= 5 && odd.called_regions().count() <= 5,
            "{:?}",
            odd.gene_calls()
        );
        let (power, false_share) =
            power_and_false_share(&Study::usual(1).compare(&[changed; 2], &[plain; 2], normalization));
        assert!(power >= 0.9 && false_share <= 0.1, "{power} {false_share}");
    }
}

#[test]
fn a_global_loss_is_kept_when_replicates_or_scale_factors_show_it_and_stated_when_not() {
    let (mut study, halved) = (Study::usual(1), Draw { depth: 3.0, fold: |_| 0.5, ..CONTROL });
    let replicated = study.compare(&[halved; 2], &[CONTROL; 2], Normalization::Auto);
    assert_eq!(replicated.scaling.normalization, Normalization::Background);
    assert!((replicated.scaling.global_shift + 1.0).abs() < 0.1);
    let spiked = study.compare(&[halved], &[CONTROL], Normalization::ScaleFactors(vec![1.0, 3.0]));
    for [up, down] in [replicated.gene_calls(), spiked.gene_calls()] {
        assert!(up <= 5 && down > GENES * 3 / 4, "{up} {down}");
    }
    let pair = study.compare(&[halved], &[CONTROL], Normalization::Auto);
    assert!(pair.scaling.warning().is_some() && pair.genes.called().count() <= GENES / 200);
}

#[test]
fn a_bias_that_replicates_share_is_not_taken_for_a_global_change() {
    for (seed, (bias, noise)) in (0..).zip([(1.15, 0.0), (1.15, 0.05), (1.3, 0.1), (0.8, 0.05)]) {
        let (biased, plain) = (Draw { bias, noise, fold: threefold, ..BIASED }, Draw { noise, ..CONTROL });
        let found = Study::usual(seed).compare(&[biased; 2], &[plain; 2], Normalization::Auto);
        let (power, false_share) = power_and_false_share(&found);
        println!("power {bias}, noise {noise}: found {power:.3}, false {false_share:.3}");
        assert!(found.scaling.warning().is_some() && power >= 0.8 && false_share <= 0.1);
    }
}

#[test]
fn sparse_counts_give_finite_results_and_empty_genes_stay_out() {
    let thin = Draw { depth: 0.005, ..CONTROL };
    let found = Study::usual(1).compare(&[thin], &[thin], Normalization::Loess);
    assert!(found.track().all(|(_, value)| value.is_finite()));
    let empty: Vec<_> = found.genes.changes.iter().filter(|gene| gene.change.reads == [0, 0]).collect();
    assert!(empty.len() > 100 && empty.iter().all(|gene| gene.score == 0.0 && gene.change.fdr == 1.0));
    assert!(found.genes.called().count() <= GENES / 200);
}

#[test]
fn patterns_follow_the_strand_and_skip_introns() {
    let grid = Arc::new(Grid::new(Contigs::new(vec![Contig::new("chr1", 1_000_000)]).unwrap(), 100).unwrap());
    // Every 10 kb holds a gene with exons at 0–2 and 6–8 kb. A tall pile lies in its intron.
    let column = |site: Range<usize>| {
        let height = |bin: usize| 1 + 20 * u32::from(site.contains(&bin)) + 500 * u32::from(bin == 40);
        let fill = |_, bins: Range<usize>, cells: &mut [u32]| {
            bins.zip(cells).for_each(|(bin, cell)| *cell = height(bin % 100))
        };
        [Column::from_fn(&grid, ColumnInfo::sample("sample"), fill).unwrap()]
    };
    let spliced = |index: u32| {
        let start = index * 10_000;
        let mut gene = gene(Region { contig: 0, start, end: start + 8000 });
        gene.transcripts[0].exons = vec![start..start + 2000, start + 6000..start + 8000];
        Gene { strand: Some(Strand::BOTH[index as usize % 2]), ..gene }
    };
    let options =
        Options { normalization: Normalization::ScaleFactors(vec![3.0, 1.0]), ..Options::default() };
    let found =
        compare(&column(0..5), &column(0..0), &(0..20).map(spliced).collect::<Vec<_>>(), &options).unwrap();
    for (gene, end) in
        found.genes.changes.iter().zip([Pattern::FivePrime, Pattern::ThreePrime].iter().cycle())
    {
        assert_eq!(
            gene.profiles.as_deref().unwrap().each_ref().map(|profile| profile.pattern),
            [*end, Pattern::Body]
        );
    }
    assert_eq!(found.genes.changing_pattern(), 20);
}
