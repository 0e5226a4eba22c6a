//! Each sample's scale and enrichment, the global shift, and the choice of normalisation.

use std::ops::Range;

use serde::Serialize;

use super::counts::Counts;
use super::{Normalization, bias};
use crate::error::{Error, Result};
use crate::genome::Bin;
use crate::pack::Column;

/// A shift of less than this, in log2, is not worth the protection from bias that LOESS gives.
const LEAST_SHIFT: f64 = 0.5;
/// A shift is clear when it is this many standard errors of the replicates.
const CLEAR_ERRORS: f64 = 3.0;

/// One sample of a comparison.
#[derive(Clone, Debug, Serialize)]
pub struct Sample {
    /// Its column's id.
    pub id: String,
    /// `treatment` or `control`.
    pub condition: &'static str,
    /// Its counted reads.
    pub reads: u64,
    /// Those in enriched regions.
    pub enriched_reads: u64,
    /// What its counts are multiplied by: the given factor, or one that evens out the background.
    pub scale_factor: f64,
    /// Its scaled reads in enriched regions, less those that its background accounts for.
    pub signal: f64,
}

/// How the samples compare as wholes.
#[derive(Clone, Debug)]
pub struct Scaling {
    /// The treatments, then the controls.
    pub samples: Vec<Sample>,
    /// The log2 of the treatments' signal over the controls'. It is 0 when nothing is enriched.
    pub global_shift: f64,
    /// The standard error of the shift, if there are replicates.
    pub shift_error: Option<f64>,
    /// The normalisation that was used, which is never [`Normalization::Auto`].
    pub normalization: Normalization,
}

impl Scaling {
    pub(super) fn new(
        columns: &[Column],
        counts: &Counts,
        enriched: &[Range<Bin>],
        asked: &Normalization,
    ) -> Result<Self> {
        let (samples, background) = measure(columns, counts, enriched, asked)?;
        let signals: Vec<f64> =
            samples.iter().map(|sample| sample.signal.max(f64::MIN_POSITIVE).log2()).collect();
        let conditions = counts.conditions(&signals);
        let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
        let squares = |values: &[f64]| values.iter().map(|value| (value - mean(values)).powi(2)).sum::<f64>();
        let global_shift = mean(conditions[0]) - mean(conditions[1]);
        let shift_error = (counts.replication() > 0).then(|| {
            let variance = conditions.map(squares).iter().sum::<f64>() / counts.replication() as f64;
            conditions.iter().map(|values| variance / values.len() as f64).sum::<f64>().sqrt()
        });
        let clear =
            shift_error.is_some_and(|error| global_shift.abs() > LEAST_SHIFT.max(CLEAR_ERRORS * error));
        let normalization = match asked {
            Normalization::Auto if clear && !bias::explains(global_shift, counts, enriched, background) => {
                Normalization::Background
            }
            Normalization::Auto => Normalization::Loess,
            chosen => chosen.clone(),
        };
        Ok(Self { samples, global_shift, shift_error, normalization })
    }

    /// The global shift and the normalisation, in words.
    pub fn explanation(&self) -> String {
        let shift = self.global_shift;
        let error = self.shift_error.map_or_else(String::new, |error| format!(" ± {error:.2}"));
        let method = match self.normalization {
            Normalization::Auto | Normalization::Loess => "LOESS, which removes that shift",
            Normalization::Background => "the background, which keeps that shift",
            Normalization::ScaleFactors(_) => "the scale factors, which keep that shift",
        };
        let percent = 100.0 * shift.exp2();
        format!(
            "The treatment has {percent:.0}% of the control's signal (global shift: log2 {shift:.2}{error}). \
             Normalised by {method}."
        )
    }

    /// What the user must judge, if the shift is large and no scale factors vouch for it.
    pub fn warning(&self) -> Option<&'static str> {
        match self.normalization {
            _ if self.global_shift.abs() <= LEAST_SHIFT => None,
            Normalization::ScaleFactors(_) => None,
            Normalization::Background => Some(
                "The shift is taken as a change in binding. If the conditions' IPs were done in separate \
                 batches it may be technical; then use --normalize loess or --scale-factors.",
            ),
            Normalization::Auto | Normalization::Loess => Some(
                "The shift may be a global change in binding, or only a difference between the IPs. If it is \
                 real, use --normalize background or --scale-factors.",
            ),
        }
    }

    /// Each sample's share of the reads wherever nothing changed.
    pub(super) fn shares(&self) -> Vec<f64> {
        let depths = || self.samples.iter().map(|sample| sample.scale_factor.recip());
        depths().map(|depth| depth / depths().sum::<f64>()).collect()
    }
}

/// The samples, and each condition's background reads in one bin.
fn measure(
    columns: &[Column],
    counts: &Counts,
    enriched: &[Range<Bin>],
    asked: &Normalization,
) -> Result<(Vec<Sample>, [f64; 2])> {
    let reads = counts.sums(0..counts.grid.bins());
    let mut inside = vec![0.0; reads.len()];
    for stretch in enriched {
        inside.iter_mut().zip(counts.sums(stretch.clone())).for_each(|(sum, reads)| *sum += reads);
    }
    let outside: Vec<f64> = reads.iter().zip(&inside).map(|(reads, inside)| reads - inside).collect();
    let mean_outside = outside.iter().sum::<f64>() / outside.len() as f64;
    let enriched_bins: usize = enriched.iter().map(Range::len).sum();
    let other_bins = counts.occupied().count().saturating_sub(enriched_bins).max(1);
    let sample = |(index, column): (usize, &Column)| {
        let scale_factor = match asked {
            Normalization::ScaleFactors(factors) => factors[index],
            _ if outside[index] > 0.0 => mean_outside / outside[index],
            _ => {
                let problem = "has no reads outside enriched regions to scale by; give --scale-factors";
                return Err(Error::request(format!("{} {problem}", column.id())));
            }
        };
        let background = outside[index] * enriched_bins as f64 / other_bins as f64;
        Ok(Sample {
            id: column.id().to_owned(),
            condition: if index < counts.treatments { "treatment" } else { "control" },
            reads: reads[index] as u64,
            enriched_reads: inside[index] as u64,
            scale_factor,
            // A signal within the counting noise is not known to be smaller than that noise.
            signal: scale_factor * (inside[index] - background).max(background.sqrt()),
        })
    };
    let samples = columns.iter().enumerate().map(sample).collect::<Result<_>>()?;
    Ok((samples, counts.pool(&outside).map(|reads| reads / other_bins as f64)))
}
