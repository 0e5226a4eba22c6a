//! The tests of one universe of genes. Everything that the sets share is fitted once.

mod coverage;
mod regression;
mod trend;

use std::f64::consts::LN_2;

pub use trend::{Covariate, Trend};

use self::coverage::Coverage;
use self::regression::Regression;
use super::{Gene, Method};
use crate::error::{Error, Result};
use crate::stats::fisher;
use crate::stats::glm::Family;
use crate::stats::saddlepoint::Population;
use crate::stats::tail::LogProb;

/// A gene with this many standard deviations more peaks than the model expects would carry any set that holds it.
const MOST_MISFIT: f64 = 6.0;
/// The counts of the top gene in so many are then cut down to the next one's.
const CAPPED_ONE_IN: usize = 200;

/// The outcome of one test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// The two-sided p-value.
    pub p: LogProb,
    /// The log odds ratio or, for Poly-Enrich, the log ratio of peak counts. The hybrid's is ChIP-Enrich's.
    pub effect: f64,
    /// Whether the effect is above 0 or, for the hybrid, that of its more significant part.
    pub enriched: bool,
}

impl Test {
    fn new(p: LogProb, effect: f64) -> Self {
        Self { p, effect, enriched: effect > 0.0 }
    }

    /// `"enriched"` or `"depleted"`.
    pub fn status(&self) -> &'static str {
        if self.enriched { "enriched" } else { "depleted" }
    }
}

pub(super) enum Models {
    Poly(Counts),
    Chip(Regression),
    /// ChIP-Enrich is undefined when every gene has a peak.
    Hybrid(Option<Regression>, Counts),
    Broad(Coverage),
    Fisher(Regression),
}

/// Poly-Enrich's regression and, for weighted or clustered peaks, its residuals.
pub(super) struct Counts(Regression, Option<(Vec<f64>, Population)>);

impl Models {
    pub fn fit(
        genes: &[&Gene],
        method: Method,
        weighted: bool,
        note: &mut dyn FnMut(String),
    ) -> Result<Self> {
        if genes.iter().all(|gene| gene.weight == 0.0) {
            return Err(Error::request("no gene in its sets has a peak, so there is nothing to test"));
        }
        let saturated = genes.iter().all(|gene| gene.peaks > 0);
        Ok(match method {
            Method::Polyenrich => Self::Poly(Counts::fit(genes, weighted, note)?),
            Method::Chipenrich if saturated => {
                return Err(Error::request(
                    "every gene has a peak, so chipenrich is undefined; use polyenrich",
                ));
            }
            Method::Chipenrich => Self::Chip(Regression::of_presence(genes)?),
            Method::Hybrid if saturated => {
                note("every gene has a peak, so the hybrid test is polyenrich alone".into());
                Self::Hybrid(None, Counts::fit(genes, weighted, note)?)
            }
            Method::Hybrid => {
                Self::Hybrid(Some(Regression::of_presence(genes)?), Counts::fit(genes, weighted, note)?)
            }
            Method::Broadenrich => Self::Broad(Coverage::fit(genes)?),
            Method::Fet => Self::Fisher(Regression::of_presence(genes)?),
        })
    }

    /// Tests the genes at these places in the universe. The hybrid gives its two parts as well.
    pub fn test(&self, members: &[usize]) -> Result<(Test, [Option<Test>; 2])> {
        let test = match self {
            Self::Poly(counts) => counts.test(members)?,
            Self::Chip(presence) => presence.test(members)?,
            Self::Broad(coverage) => coverage.test(members)?,
            Self::Fisher(presence) => {
                let [hits, draws, marked, size] = presence.tally(members).map(|count| count as u64);
                let (p, effect) = fisher::exact_test(hits, draws, marked, size);
                Test::new(p, effect)
            }
            Self::Hybrid(presence, counts) => {
                let chip = presence.as_ref().map(|presence| presence.test(members)).transpose()?;
                let poly = counts.test(members)?;
                let test = chip.map_or(poly, |chip| {
                    let best = if chip.p <= poly.p { chip } else { poly };
                    Test { p: LogProb((best.p.0 + LN_2).min(0.0)), enriched: best.enriched, ..chip }
                });
                return Ok((test, [chip, Some(poly)]));
            }
        };
        Ok((test, [None; 2]))
    }

    /// The fits that involve no set, for plotting.
    pub fn trends(&self, genes: &[&Gene]) -> Vec<Trend> {
        let presence = |model: &Regression| model.trends("Share of genes with a peak", genes);
        let counts = |model: &Counts| model.0.trends("Peaks for each gene", genes);
        match self {
            Self::Poly(model) | Self::Hybrid(None, model) => counts(model),
            Self::Chip(model) | Self::Fisher(model) => presence(model),
            Self::Hybrid(Some(chip), poly) => [presence(chip), counts(poly)].concat(),
            Self::Broad(coverage) => coverage.shares.trends("Share of the locus covered", genes),
        }
    }
}

impl Counts {
    fn fit(genes: &[&Gene], weighted: bool, note: &mut dyn FnMut(String)) -> Result<Self> {
        let up_to = |most: f64| {
            let responses: Vec<_> = genes.iter().map(|gene| gene.weight.min(most)).collect();
            Regression::fit(genes, Family::count(responses.iter().copied()), responses)
        };
        let mut regression = up_to(f64::INFINITY)?;
        let clustered = !weighted && regression.worst_misfit() > MOST_MISFIT;
        if clustered {
            let mut peaks: Vec<u32> = genes.iter().map(|gene| gene.peaks).collect();
            let most = (*peaks.select_nth_unstable(genes.len() - 1 - genes.len() / CAPPED_ONE_IN).1).max(1);
            note(format!(
                "some genes have far too many peaks for polyenrich's model, so at most {most} count"
            ));
            regression = up_to(most.into())?;
        }
        let residuals = (weighted || clustered).then(|| regression.residuals());
        Ok(Self(regression, residuals.map(|residuals| (residuals.clone(), Population::new(&residuals)))))
    }

    /// Summed weights and clustered peaks are not negative binomial, and a likelihood ratio finds too many sets.
    /// So their p-value compares the set's residuals with those of random genes.
    fn test(&self, members: &[usize]) -> Result<Test> {
        let test = self.0.test(members)?;
        let Some((residuals, population)) = &self.1 else { return Ok(test) };
        Ok(Test {
            p: population.test(members.len(), members.iter().map(|&gene| residuals[gene]).sum())?,
            ..test
        })
    }
}
