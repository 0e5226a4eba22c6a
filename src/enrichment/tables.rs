//! chipenrich's tables, under its column names. Positions in them are 1-based and closed.

use std::fmt::{self, Display};
use std::io::{self, Write};

use super::assign::midpoint;
use super::{Assignment, Enrichment, Gene, LocusSource, Method, SetResult, Site};
use crate::genome::Strand;
use crate::io::cell::text;
use crate::stats::tail::LogProb;

/// Writes a tab before each cell.
macro_rules! cells {
    ($out:expr, $($cell:expr),+) => { $( write!($out, "\t{}", $cell)?; )+ };
}

/// Eight significant digits, even below the smallest `f64`.
struct Scientific(LogProb);

impl Display for Scientific {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exponent = if self.0.score() > 300.0 { self.0.score().ceil() } else { 0.0 };
        match 10f64.powf(exponent - self.0.score()) {
            digits if exponent > 0.0 => write!(f, "{digits:.7}e-{exponent}"),
            p => Rounded(p).fmt(f),
        }
    }
}

/// Eight significant digits.
struct Rounded(f64);

impl Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value: f64 = format!("{:.7e}", self.0).parse().map_err(|_| fmt::Error)?;
        if value == 0.0 || (1e-4..1e12).contains(&value.abs()) {
            write!(f, "{value}")
        } else {
            write!(f, "{value:e}")
        }
    }
}

impl Enrichment {
    /// Writes a row for each gene set, by database and rising p-value.
    pub fn write_results(&self, out: &mut impl Write) -> io::Result<()> {
        write!(out, "Geneset.Type\tGeneset.ID\tDescription\tP.value\tFDR\tEffect\tOdds.Ratio\tStatus")?;
        cells!(out, "N.Geneset.Genes", "N.Geneset.Peak.Genes", "Geneset.Avg.Gene.Length");
        match self.method {
            Method::Broadenrich => write!(out, "\tGeneset.Avg.Gene.Coverage")?,
            Method::Hybrid => {
                cells!(out, "P.value.x", "Status.x", "P.value.y", "Status.y", "Effect.y");
                cells!(out, "P.value.Hybrid", "FDR.Hybrid", "Status.Hybrid");
            }
            _ => {}
        }
        writeln!(out, "\tGeneset.Peak.Genes")?;
        let ids: Vec<_> = self.loci.genes.iter().map(|gene| &*gene.id).collect();
        for (database, set) in
            self.databases.iter().flat_map(|one| one.sets.iter().map(move |set| (one, set)))
        {
            let genes = || set.genes.iter().map(|&gene| &self.loci.genes[gene]);
            let mean = |of: fn(&Gene) -> f64| Rounded(genes().map(of).sum::<f64>() / set.genes.len() as f64);
            let bound: Vec<_> = self.genes_with_peaks(set).map(|gene| ids[gene]).collect();
            let (p, fdr, effect) = (Scientific(set.test.p), Scientific(set.fdr), set.test.effect);
            write!(out, "{}", text(&database.name))?;
            cells!(
                out,
                text(&set.id),
                text(&set.description),
                p,
                fdr,
                Rounded(effect),
                Rounded(effect.exp())
            );
            cells!(out, set.test.status(), set.genes.len(), bound.len(), mean(Gene::reported_length));
            if self.method == Method::Broadenrich {
                cells!(out, mean(Gene::coverage));
            } else if self.method == Method::Hybrid {
                if set.parts[0].is_none() {
                    cells!(out, "NA", "NA");
                }
                for part in set.parts.iter().flatten() {
                    cells!(out, Scientific(part.p), part.status());
                }
                cells!(out, Rounded(set.parts[1].unwrap_or(set.test).effect));
                let agree = set.parts.iter().flatten().all(|part| part.status() == set.test.status());
                cells!(out, p, fdr, if agree { set.test.status() } else { "Inconsistent" });
            }
            writeln!(out, "\t{}", text(&bound.join(", ")))?;
        }
        Ok(())
    }

    /// Writes a row for each assignment of a peak to a gene.
    pub fn write_peaks(&self, out: &mut impl Write) -> io::Result<()> {
        let (broad, weighted) = (self.method == Method::Broadenrich, self.options.weight.is_some());
        write!(
            out,
            "peak_id\tchr\tpeak_start\tpeak_end\tgene_id\tgene_symbol\tgene_locus_start\tgene_locus_end"
        )?;
        cells!(
            out,
            "nearest_tss\tdist_to_tss\tnearest_tss_gene_id\tnearest_tss_symbol\tnearest_tss_gene_strand"
        );
        let extra = if broad { "\toverlap_start\toverlap_end\tpeak_overlap" } else { "" };
        writeln!(out, "{extra}{}", if weighted { "\tpeak_weight" } else { "" })?;
        let label = |gene: &Gene| format!("{}\t{}", text(&gene.id), text(&gene.symbol));
        let labels: Vec<_> = self.loci.genes.iter().map(label).collect();
        for assignment in &self.assignments {
            let (peak, piece) = (&self.peaks.peaks[assignment.peak], assignment.piece);
            write!(out, "peak:{}", assignment.peak + 1)?;
            cells!(out, text(&self.peaks.contigs[peak.contig]), u64::from(peak.start) + 1, peak.end);
            cells!(out, labels[piece.gene], piece.region.start + 1, piece.region.end);
            match self.nearest_start(assignment) {
                Some((site, distance)) => {
                    let strand = if site.strand == Strand::Forward { '+' } else { '-' };
                    cells!(out, site.position + 1, distance, labels[site.gene], strand);
                }
                None => write!(out, "\tNA\tNA\tNA\tNA\tNA")?,
            }
            if broad {
                let overlap = assignment.overlap(peak);
                cells!(out, overlap.start + 1, overlap.end, overlap.width());
            } else if weighted {
                cells!(out, Rounded(assignment.weight));
            }
            writeln!(out)?;
        }
        Ok(())
    }

    /// Writes a row for each gene that has a locus, from the most peaks to the fewest.
    pub fn write_peaks_per_gene(&self, out: &mut impl Write) -> io::Result<()> {
        type Column = (&'static str, fn(&Gene) -> Option<f64>);
        let mut genes: Vec<_> = self.loci.located().map(|(_, gene)| gene).collect();
        genes.sort_by_key(|gene| std::cmp::Reverse(gene.peaks));
        let mut columns: Vec<Column> =
            vec![("mappa", |gene| gene.mappability), ("log10_control", |gene| gene.control)];
        columns.retain(|(_, value)| genes.iter().all(|gene| value(gene).is_some()));
        if self.method == Method::Broadenrich {
            columns.push(("peak_overlap", |gene| Some(gene.overlap as f64)));
            columns.push(("ratio", |gene| Some(gene.coverage())));
        } else if self.options.weight.is_some() {
            columns.push(("sum_peak_weight", |gene| Some(gene.weight)));
        }
        let names: String = columns.iter().flat_map(|(name, _)| ["\t", name]).collect();
        writeln!(out, "gene_id\tlength\tlog10_length\tnum_peaks\tpeak{names}\tsymbol")?;
        for gene in genes {
            write!(out, "{}", text(&gene.id))?;
            cells!(
                out,
                gene.reported_length(),
                gene.effective_length().log10(),
                gene.peaks,
                gene.peaks.min(1)
            );
            for value in columns.iter().filter_map(|(_, value)| value(gene)) {
                cells!(out, Rounded(value));
            }
            writeln!(out, "\t{}", text(&gene.symbol))?;
        }
        Ok(())
    }

    /// Writes the settings of the run.
    pub fn write_options(&self, out: &mut impl Write) -> io::Result<()> {
        let options = &self.options;
        let (definition, biotypes) = match &options.loci {
            LocusSource::Annotation { definition, biotypes, .. } => {
                (definition.to_string(), biotypes.join(","))
            }
            LocusSource::Table(_) => ("custom".to_owned(), String::new()),
        };
        let shown = |path: &std::path::Path| path.display().to_string();
        let gene_sets: Vec<_> = options.gene_sets.iter().map(|path| shown(path)).collect();
        writeln!(out, "parameters\tvalues")?;
        for (name, value) in [
            ("peaks", Some(shown(&options.peaks))),
            ("genome", options.genome.as_deref().map(shown)),
            ("genes", Some(shown(options.loci.path()))),
            ("genesets", Some(gene_sets.join(","))),
            ("locusdef", Some(definition)),
            ("biotypes", Some(biotypes).filter(|list| !list.is_empty())),
            ("method", Some(self.method.to_string())),
            ("weighting", options.weight.map(|weight| weight.to_string())),
            ("mappability", options.mappability.as_deref().map(shown)),
            ("pack", options.pack.as_ref().map(|pack| pack.location().to_owned())),
            ("min_geneset_size", Some(options.set_sizes.start().to_string())),
            ("max_geneset_size", Some(options.set_sizes.end().to_string())),
            ("all_genes", Some(options.all_genes.to_string())),
            ("randomization", options.randomize.map(|shuffle| shuffle.to_string())),
            ("seed", options.randomize.map(|_| options.seed.to_string())),
            ("version", Some(env!("CARGO_PKG_VERSION").to_owned())),
        ] {
            writeln!(out, "{name}\t{}", text(value.as_deref().unwrap_or("NA")))?;
        }
        Ok(())
    }

    /// Writes the loci, as a table that [`LocusSource::Table`] reads.
    pub fn write_loci(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "chr\tstart\tend\tgene_id\tsymbol")?;
        self.loci.pieces.iter().try_for_each(|piece| {
            let (region, gene) = (piece.region, &self.loci.genes[piece.gene]);
            write!(out, "{}", text(&self.loci.contigs[region.contig].name))?;
            cells!(out, region.start + 1, region.end, text(&gene.id), text(&gene.symbol));
            writeln!(out)
        })
    }

    /// The members of a set that have a peak, as indexes into the genes.
    pub fn genes_with_peaks(&self, set: &SetResult) -> impl Iterator<Item = usize> {
        set.genes.iter().copied().filter(|&gene| self.loci.genes[gene].peaks > 0)
    }

    /// The start site nearest to an assigned peak's middle, and the bases between them, negative upstream.
    pub fn nearest_start(&self, assignment: &Assignment) -> Option<(Site, i64)> {
        self.loci.nearest_start(assignment.piece.region.contig, midpoint(&self.peaks.peaks[assignment.peak]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_p_value_below_the_smallest_float_is_still_written() {
        let tiny = LogProb(2.5f64.ln() - 2000.0 * std::f64::consts::LN_10);
        let written =
            [LogProb::CERTAIN, LogProb::of(0.05), LogProb::of(3e-9), tiny].map(|p| Scientific(p).to_string());
        assert_eq!(written, ["1", "0.05", "3e-9", "2.5000000e-2000"]);
    }
}
