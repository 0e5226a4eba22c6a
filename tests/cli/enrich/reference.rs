//! Against the answers of chipenrich 2.17, on hg19.

use std::collections::BTreeSet;

use super::study::{Row, keyed, number, results, share_below};
use crate::support::{Dir, rows, shared};

/// A directory with the reference files, unzipped, and a GTF of chipenrich's start sites.
fn reference() -> Dir {
    let dir = Dir::new();
    dir.shell(&format!("cp {}/* .; gunzip *.gz", shared("enrichment")));
    let sites = dir.read("tss.hg19.tsv");
    let row = |(index, site): (usize, &Vec<&str>)| {
        let [chr, at, strand, id, symbol] = site[..] else { panic!("{site:?}") };
        let names = format!("gene_id \"{id}\"; transcript_id \"{index}\"; gene_name \"{symbol}\";");
        format!("{chr}\tx\ttranscript\t{at}\t{at}\t.\t{strand}\t.\t{names}\n")
    };
    dir.write("genes.gtf", rows(&sites).iter().enumerate().skip(1).map(row).collect::<String>());
    dir
}

/// Each of R's rows for `peaks.locus.method`, with ours.
fn pairs(dir: &Dir, run: &str, arguments: &str) -> Vec<(Row, Row)> {
    let mut ours = results(dir, &format!("{arguments} --gene-sets GOBP.hsa.gmt"));
    let theirs = keyed(&dir.read(&format!("result.{run}.tsv")), "Geneset.ID");
    theirs.into_iter().map(|(id, row)| (row, ours.remove(&id).unwrap())).collect()
}

#[test]
#[ignore = "needs ../shared"]
fn locus_tables_and_assignments_are_rebuilt_exactly() {
    let dir = reference();
    let lines = |name: &str| {
        dir.read(name).replace("\t-0\t", "\t0\t").lines().map(str::to_owned).collect::<BTreeSet<_>>()
    };
    for locus in ["1kb", "5kb", "5kb_outside", "5kb_outside_upstream", "nearest_tss"] {
        let genes = format!("--genes genes.gtf --genome hg19.chrom.sizes --locus {locus} --save-loci");
        dir.run(&format!("enrich peaks.E2F4.bed {genes} --gene-sets GOBP.hsa.gmt --method fet"));
        assert!(lines("NA_loci.tab") == lines(&format!("locusdef.hg19.{locus}.tsv")), "{locus}");
    }
    assert!(lines("NA_peaks.tab") == lines("assign.E2F4.nearest_tss.tsv"));
}

#[test]
#[ignore = "needs ../shared"]
fn unweighted_p_values_agree_with_r() {
    let dir = reference();
    dir.shell("awk 'NR == FNR { known[$1]; next } $4 in known' mappa.hg19.5kb.24mer.tsv locusdef.hg19.5kb.tsv > locusdef.hg19.5kb.mappa24.tsv");
    for (peaks, locus, method) in [
        ("E2F4", "nearest_tss", "polyenrich"),
        ("E2F4", "nearest_tss", "chipenrich"),
        ("E2F4", "nearest_tss", "hybrid"),
        ("E2F4", "5kb", "fet"),
        ("E2F4", "5kb.mappa24", "polyenrich"),
        ("E2F4", "5kb.mappa24", "chipenrich"),
        ("H3K4me3", "nearest_tss", "broadenrich"),
    ] {
        let extra = if locus.contains("mappa") { "--mappability mappa.hg19.5kb.24mer.tsv" } else { "" };
        let arguments =
            format!("peaks.{peaks}.bed --loci locusdef.hg19.{locus}.tsv --method {method} {extra}");
        for (theirs, ours) in pairs(&dir, &format!("{peaks}.{locus}.{method}"), &arguments) {
            let column = if method == "hybrid" { "P.value.Hybrid" } else { "P.value" };
            let [expected, found] = [&theirs, &ours].map(|row| -number(row, column).log10());
            assert!((found - expected).abs() < 0.02 * expected.max(1.0), "{theirs:?}\n{ours:?}");
            let tallies = theirs.keys().filter(|column| column.starts_with("N.") || column.contains(".Avg."));
            // R counts genes without mappability in a set's size, though not in its test.
            for column in tallies.filter(|_| extra.is_empty()) {
                assert!(
                    (number(&ours, column) - number(&theirs, column)).abs() <= 1e-6 * number(&theirs, column)
                );
            }
        }
    }
}

/// These sets hold genes of extreme length, which lie outside the condensed universe.
#[test]
#[ignore = "needs ../shared"]
fn broadenrich_stays_finite_on_small_sets_with_odd_loci() {
    let sets = shared("annotation/GO_Biological_Process_2021.enrichr.gmt.gz");
    let loci = "--loci locusdef.hg19.5kb.tsv --method broadenrich";
    let found = results(&reference(), &format!("peaks.H3K4me3.bed {loci} --gene-sets {sets}"));
    assert!(found.values().all(|row| number(row, "Effect").abs() < 50.0));
    let odd = found.iter().find(|(id, _)| id.contains("GO:0071875")).unwrap().1;
    assert!(number(odd, "P.value") > 0.01);
}

#[test]
#[ignore = "needs ../shared"]
fn weighted_effects_agree_with_r_and_the_sets_rank_alike() {
    let arguments = "peaks.NRSF.narrowPeak --loci locusdef.hg19.nearest_tss.tsv --weight signal";
    let pairs = pairs(&reference(), "NRSF.nearest_tss.polyenrich_weighted", arguments);
    assert!(
        pairs.iter().all(|(theirs, ours)| (number(theirs, "Effect") - number(ours, "Effect")).abs() < 0.01)
    );
    let p: Vec<_> =
        pairs.iter().map(|(theirs, ours)| [theirs, ours].map(|row| number(row, "P.value"))).collect();
    let rank = |set: &[f64; 2], side: usize| p.iter().filter(|other| other[side] < set[side]).count() as f64;
    let squares: f64 = p.iter().map(|set| (rank(set, 0) - rank(set, 1)).powi(2)).sum();
    let spearman = 1.0 - 6.0 * squares / (p.len().pow(3) - p.len()) as f64;
    assert!(spearman > 0.95, "{spearman}");
}

/// Shuffled GO terms overlap, so one shuffle says little; these sets have their sizes and are independent.
#[test]
#[ignore = "needs ../shared"]
fn random_sets_of_real_genes_pass_at_the_stated_rate() {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;

    let dir = reference();
    let universe: Vec<_> = keyed(&dir.read("spline.E2F4.nearest_tss.polyenrich.tsv"), "gene_id")
        .into_keys()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
    let set = |term: &Vec<&str>| {
        let genes: Vec<_> = universe.sample(&mut random, term.len() - 2).cloned().collect();
        format!("{}\t\t{}\n", term[0], genes.join("\t"))
    };
    dir.write("random.gmt", rows(&dir.read("GOBP.hsa.gmt")).iter().map(set).collect::<String>());
    for (peaks, method) in [
        ("E2F4.bed", "polyenrich"),
        ("E2F4.bed", "chipenrich"),
        ("E2F4.bed", "hybrid"),
        ("E2F4.bed", "fet"),
        ("H3K4me3.bed", "broadenrich"),
        ("NRSF.narrowPeak", "polyenrich --weight signal"),
    ] {
        let loci = "--loci locusdef.hg19.nearest_tss.tsv";
        let sets = results(&dir, &format!("peaks.{peaks} {loci} --gene-sets random.gmt --method {method}"));
        let [share, rare] = [0.05, 0.001].map(|level| share_below(sets.values(), level));
        println!("{method}: {share:.4} of {} sets below 0.05, {rare:.4} below 0.001", sets.len());
        assert!(share <= 0.065 && (share >= 0.03 || method == "fet"), "{method}: {share}");
    }
}
