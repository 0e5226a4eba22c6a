//! A fit beside the data, in bins of genes.

use crate::enrichment::Gene;

const BINS: usize = 60;
const FEWEST_GENES: usize = 10;

/// Something that the tests adjust for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covariate {
    /// The mappable length of the locus.
    Length,
    /// The controls' reads for each kilobase of it.
    Control,
}

impl Covariate {
    pub(super) const BOTH: [Self; 2] = [Self::Length, Self::Control];

    /// Its log10 for a gene.
    pub(super) fn of(self, gene: &Gene) -> Option<f64> {
        match self {
            Self::Length => Some(gene.effective_length().log10()),
            Self::Control => gene.control,
        }
    }
}

/// How a response changes with a covariate.
#[derive(Clone, Debug)]
pub struct Trend {
    /// What is modelled, in words.
    pub response: &'static str,
    /// What the genes are binned by.
    pub covariate: Covariate,
    /// For each bin, the covariate's geometric mean, the mean response, and the mean fitted response.
    pub bins: Vec<[f64; 3]>,
}

impl Trend {
    /// `None` if the covariate is unknown.
    pub(super) fn new(
        response: &'static str,
        covariate: Covariate,
        genes: &[&Gene],
        observed: &[f64],
        fitted: &[f64],
    ) -> Option<Self> {
        let point = |gene: usize| Some([covariate.of(genes[gene])?, observed[gene], fitted[gene]]);
        let mut points: Vec<_> = (0..genes.len()).map(point).collect::<Option<_>>()?;
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let means = |bin: &[[f64; 3]]| {
            let [x, observed, fitted] =
                [0, 1, 2].map(|k| bin.iter().map(|p| p[k]).sum::<f64>() / bin.len() as f64);
            [10f64.powf(x), observed, fitted]
        };
        let bins = points.chunks(genes.len().div_ceil(BINS).max(FEWEST_GENES)).map(means).collect();
        Some(Self { response, covariate, bins })
    }
}
