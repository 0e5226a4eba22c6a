//! A comparison as tables.

use std::io::{self, Write};

use serde_json::json;

use super::{Call, Change, Comparison, GeneChange, PROFILE_POINTS, RegionChange};
use crate::genome::{Region, Strand};
use crate::io::cell;

const CHANGE_COLUMNS: &str =
    "log2_fold\tfdr\tcall\tstatistic\tnormalized_log2_fold\ttreatment_reads\tcontrol_reads";

fn change_cells(change: &Change) -> String {
    let Change { reads: [treated, control], log2_fold, normalized_log2_fold, statistic, fdr, call } = change;
    let call = call.name();
    format!(
        "{log2_fold:.4}\t{fdr:.4e}\t{call}\t{statistic:.4}\t{normalized_log2_fold:.4}\t{treated}\t{control}"
    )
}

impl Comparison {
    /// Writes the called regions as BED6, named `up` or `down`, followed by their log2 fold and q-value.
    pub fn write_regions_bed(&self, out: &mut impl Write) -> io::Result<()> {
        self.called_regions().try_for_each(|RegionChange { region, change }| {
            let (Region { contig, start, end }, Change { log2_fold, fdr, call, .. }) = (region, change);
            let (name, score) = (&self.names[*contig].name, (-10.0 * fdr.log10()).min(1000.0) as u32);
            writeln!(out, "{name}\t{start}\t{end}\t{}\t{score}\t.\t{log2_fold:.4}\t{fdr:.4e}", call.name())
        })
    }

    /// Writes a table of every enriched region, called or not.
    pub fn write_regions(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "chrom\tstart\tend\t{CHANGE_COLUMNS}")?;
        self.regions.iter().try_for_each(|RegionChange { region, change }| {
            let name = cell::text(&self.names[region.contig].name);
            writeln!(out, "{name}\t{}\t{}\t{}", region.start, region.end, change_cells(change))
        })
    }

    /// Writes a table of every gene.
    pub fn write_genes(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "gene_id\tscore\t{CHANGE_COLUMNS}\tsymbol\tchrom\tstart\tend\tstrand")?;
        self.genes.changes.iter().try_for_each(|GeneChange { gene, score, change, .. }| {
            let [id, symbol, contig] = [&gene.id, &gene.symbol, &gene.contig].map(|text| cell::text(text));
            let strand = gene.strand.map_or('.', |strand| if strand == Strand::Forward { '+' } else { '-' });
            let (cells, span) = (change_cells(change), gene.span());
            writeln!(
                out,
                "{id}\t{score:.4}\t{cells}\t{symbol}\t{contig}\t{}\t{}\t{strand}",
                span.start, span.end
            )
        })
    }

    /// Writes a table of the called genes' patterns and profiles.
    pub fn write_patterns(&self, out: &mut impl Write) -> io::Result<()> {
        write!(
            out,
            "gene_id\tsymbol\tcall\ttreatment_pattern\tcontrol_pattern\ttreatment_cluster\tcontrol_cluster"
        )?;
        for condition in ["treatment", "control"] {
            (1..=PROFILE_POINTS).try_for_each(|point| write!(out, "\t{condition}_{point}"))?;
        }
        for GeneChange { gene, change, profiles, .. } in &self.genes.changes {
            let Some([treated, control]) = profiles.as_deref() else { continue };
            write!(out, "\n{}\t{}\t{}", cell::text(&gene.id), cell::text(&gene.symbol), change.call.name())?;
            write!(out, "\t{}\t{}", treated.pattern.name(), control.pattern.name())?;
            write!(out, "\t{}\t{}", treated.cluster, control.cluster)?;
            treated.shares.iter().chain(&control.shares).try_for_each(|share| write!(out, "\t{share:.4}"))?;
        }
        writeln!(out)
    }

    /// Writes the normalisation, the global shift, the samples and the numbers of calls as JSON.
    pub fn write_summary(&self, out: &mut impl Write) -> io::Result<()> {
        let tally = |[up, down]: [usize; 2], total| json!({ "total": total, "up": up, "down": down });
        let summary = json!({
            "normalization": self.scaling.normalization.name(),
            "global_shift_log2": self.scaling.global_shift,
            "global_shift_standard_error": self.scaling.shift_error,
            "bin_size": self.grid().bin_size(),
            "samples": self.scaling.samples,
            "regions": tally(self.region_calls(), self.regions.len()),
            "genes": tally(self.gene_calls(), self.genes.changes.len()),
            "genes_changing_pattern": self.genes.changing_pattern(),
            "mixture": self.genes.mixture,
        });
        writeln!(out, "{summary:#}")
    }

    /// The numbers of regions called up, and down.
    pub fn region_calls(&self) -> [usize; 2] {
        [Call::Up, Call::Down]
            .map(|call| self.regions.iter().filter(|region| region.change.call == call).count())
    }

    /// The numbers of genes called up, and down.
    pub fn gene_calls(&self) -> [usize; 2] {
        [Call::Up, Call::Down].map(|call| self.genes.called().filter(|gene| gene.change.call == call).count())
    }
}
