//! Which genes the data speak of. The others would pass for genes without peaks.

use super::assign::peak_count;
use super::{Assignment, Loci, Options};

/// With this many peaks, it is no accident that most genes are on contigs without one.
const ENOUGH_PEAKS: usize = 20;

/// Leaves out the genes on contigs that the pack lacks, and on those that the peaks were not called on.
pub(super) fn narrow(
    loci: &mut Loci,
    assignments: &[Assignment],
    options: &Options,
    notes: &mut Vec<String>,
) {
    let mut has_peak = vec![false; loci.contigs.len()];
    assignments.iter().for_each(|one| has_peak[one.piece.region.contig] = true);
    let bare = genes_off(loci, &has_peak);
    if peak_count(assignments) >= ENOUGH_PEAKS && 2 * bare.len() > loci.located().count() {
        leave_out(loci, &bare, "that have no peak, since the peaks cover only part of the genome", notes);
    }
    if let Some(pack) = &options.pack {
        let in_pack = |contig: usize| pack.grid().contigs().find(&loci.contigs[contig].name).is_some();
        let lacking = genes_off(loci, &(0..loci.contigs.len()).map(in_pack).collect::<Vec<_>>());
        leave_out(loci, &lacking, "that the pack lacks", notes);
    }
}

/// The genes with no piece on the `kept` contigs.
fn genes_off(loci: &Loci, kept: &[bool]) -> Vec<usize> {
    let mut on = vec![false; loci.genes.len()];
    loci.pieces.iter().for_each(|piece| on[piece.gene] |= kept[piece.region.contig]);
    loci.located().map(|(gene, _)| gene).filter(|&gene| !on[gene]).collect()
}

fn leave_out(loci: &mut Loci, genes: &[usize], reason: &str, notes: &mut Vec<String>) {
    genes.iter().for_each(|&gene| loci.genes[gene].left_out = true);
    if !genes.is_empty() {
        notes.push(format!("Left out {} genes on contigs {reason}", genes.len()));
    }
}
