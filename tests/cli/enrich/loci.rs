//! Locus definitions on three genes, worked out by hand from their rules.

use super::study::{GENES, keyed, study};
use crate::support::{Dir, rows};

/// A runs forward from 3001, B in reverse from 12000 and from 11000, and a small RNA lies between them.
const GTF: &str = r#"c x exon 3001 3500 . + . gene_id "A"; transcript_id "a"; gene_type "protein_coding";
c x exon 4001 5000 . + . gene_id "A"; transcript_id "a"; gene_type "protein_coding";
c x exon 6001 6100 . + . gene_id "R"; transcript_id "r"; gene_type "miRNA";
c x exon 9001 9500 . - . gene_id "B"; transcript_id "b"; gene_type "protein_coding";
c x exon 11501 12000 . - . gene_id "B"; transcript_id "b"; gene_type "protein_coding";
c x exon 9201 11000 . - . gene_id "B"; transcript_id "c"; gene_type "protein_coding";
"#;

fn loci(arguments: &str, sets: &str) -> String {
    let dir = Dir::new();
    dir.write("genes.gtf", GTF)
        .write("sizes", "c\t20000\n")
        .write("sets.gmt", sets)
        .write("peaks.bed", "c 0 20000\n");
    dir.run(&format!("enrich peaks.bed {GENES} --gene-sets sets.gmt --min-size 1 --save-loci {arguments}"));
    let table = dir.read("NA_loci.tab");
    rows(&table)[1..]
        .iter()
        .map(|row| format!("{}:{}-{}", row[3], row[1], row[2]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_definition_gives_the_pieces_that_its_rule_says() {
    for (definition, expected) in [
        ("nearest_tss", "A:1502-7000 B:7001-16000"),
        ("nearest_gene", "A:1502-7000 B:7001-16000"),
        ("1kb", "A:2001-4000 B:10000-12999"),
        ("1kb_outside", "A:1502-2001 A:4000-7000 B:7001-10000 B:12999-16000"),
        ("1kb_outside_upstream", "A:1502-2001 B:12999-16000"),
        ("exon", "A:3001-3500 A:4001-5000 B:9001-11000 B:11501-12000"),
        ("intron", "A:3501-4000 B:9501-11500"),
    ] {
        assert_eq!(loci(&format!("--locus {definition}"), "one\t\tA\n"), expected, "{definition}");
    }
}

#[test]
fn another_biotype_has_a_locus_only_in_a_set_or_on_request() {
    assert_eq!(loci("", "one\t\tR\n"), "A:1502-4501 R:4502-8500 B:8501-16000");
    assert_eq!(
        loci("--biotypes all --locus nearest_gene", "one\t\tA\n"),
        "A:1502-5500 R:5501-7550 B:7551-16000"
    );
    assert_eq!(loci("--biotypes protein_coding", "one\t\tA\tR\n"), "A:1502-7000 B:7001-16000");
}

#[test]
fn saved_loci_give_the_same_results_even_through_a_spreadsheet() {
    let dir = study(1, 10);
    dir.run(&format!("enrich peaks.bed {GENES} --gene-sets sets.gmt --save-loci -n first"));
    dir.write(
        "loci.csv",
        format!("\u{feff}{}", dir.read("first_loci.tab").replace('\t', ";").replace('\n', "\r\n")),
    );
    dir.run("enrich peaks.bed --loci loci.csv --gene-sets sets.gmt");
    assert_eq!(dir.read("NA_results.tab"), dir.read("first_results.tab"));
    assert_eq!(keyed(&dir.read("NA_peaks.tab"), "peak_id")["peak:1"]["nearest_tss"], "NA");
}
