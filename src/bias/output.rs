//! A decomposition as tables.

use std::io::{self, Write};

use super::{Decomposition, Estimate, Expression, Scale};
use crate::io::cell;
use crate::io::peak_file::SIGNAL_COLUMN;
use crate::io::sites::Site;

impl Decomposition {
    /// Writes the percentage of variance of each predictor at each scale.
    pub fn write_variance(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "window\tpredictor\tpov")?;
        for Scale { window, regression, .. } in &self.scales {
            for (name, stage) in self.predictors.iter().zip(&regression.stages) {
                writeln!(out, "{window}\t{}\t{:.6}", cell::text(name), stage.pov)?;
            }
        }
        Ok(())
    }

    /// Writes the full model of each scale, its intercept first.
    pub fn write_coefficients(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "window\tpredictor\tcoefficient")?;
        for Scale { window, regression, .. } in &self.scales {
            writeln!(out, "{window}\tintercept\t{}", regression.intercept)?;
            for (name, stage) in self.predictors.iter().zip(&regression.stages) {
                writeln!(out, "{window}\t{}\t{}", cell::text(name), stage.coefficient)?;
            }
        }
        Ok(())
    }

    /// Writes the signal of the `sites` whose regions were purified.
    pub fn write_purified(&self, sites: &[Site], out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "chrom\tstart\tend\tobserved\tbackground\tpurified")?;
        sites.iter().zip(&self.purified).try_for_each(|(Site { region, contig, .. }, signal)| {
            write!(out, "{}\t{}\t{}", cell::text(contig), region.start, region.end)?;
            writeln!(out, "\t{:.6}\t{:.6}\t{:.6}", signal.observed, signal.background, signal.purified())
        })
    }

    /// Writes those `sites` that are peaks as narrowPeak, by falling purified signal, which becomes column 7.
    pub fn write_peaks(&self, sites: &[Site], out: &mut impl Write) -> io::Result<()> {
        let rows = sites.iter().zip(&self.purified);
        let mut peaks: Vec<_> =
            rows.filter_map(|(site, signal)| Some((site.peak.as_deref()?, signal.purified()))).collect();
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        peaks.into_iter().try_for_each(|(fields, purified)| {
            let is_number = |field: &str| field.parse::<f64>().is_ok();
            let mut cells = fields
                .each_ref()
                .map(|field| if is_number(field) { field.into() } else { cell::text(field) });
            cells[SIGNAL_COLUMN - 1] = format!("{purified:.6}").into();
            writeln!(out, "{}", cells.join("\t"))
        })
    }
}

impl Expression {
    /// Writes the correlations and the gain, with their intervals.
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "model\tcorrelation\tlow\thigh")?;
        self.named().into_iter().try_for_each(|(model, Estimate { value, low, high })| {
            writeln!(out, "{model}\t{value:.6}\t{low:.6}\t{high:.6}")
        })
    }
}
