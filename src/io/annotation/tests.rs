use super::*;
use crate::io::text::tests::file_of;

const GTF: &str = r#"#!genome-build test
c x gene 101 900 . - . gene_id "G1.2"; gene_name "PIP1;2"; gene_biotype "protein_coding";
c x transcript 101 900 . - . gene_id "G1.2"; transcript_id "T1"; gene_name "PIP1;2";
c x exon 801 900 . - . gene_id "G1.2"; transcript_id "T1"; gene_name "PIP1;2";
c x CDS 801 850 . - 0 gene_id "G1.2"; transcript_id "T1"; gene_name "PIP1;2";
c x exon 101 200 . - . gene_id "G1.2"; transcript_id "T1"; gene_name "PIP1;2";
c x transcript 101 500 . - . gene_id "G1.2"; transcript_id "T2"; gene_name "PIP1;2";
c x exon 101 500 . - . gene_id "G1.2"; transcript_id "T2"; gene_name "PIP1;2";
"#;

const GFF3: &str = "##gff-version 3
c x region 1 5000 . + . ID=c
c x exon 801 900 . - . Parent=T1
c x exon 101 200 . - . Parent=T1
c x mRNA 101 900 . - . ID=T1;Parent=gene:G1.2;Name=other
c x gene 101 900 . - . ID=gene:G1.2;Name=PIP1%3B2;biotype=protein_coding
c x mRNA 101 500 . - . ID=T2;Parent=gene:G1.2
c x exon 101 500 . - . ID=E;Parent=T2
##FASTA
>c
ACGT
";

fn genes_of(text: &str) -> Result<Vec<Gene>> {
    read(file_of(text).path())
}

fn rows_of(kind: &str) -> String {
    GTF.lines().filter(|row| row.contains(kind)).flat_map(|row| [row, "\n"]).collect()
}

#[test]
fn gtf_gff3_and_bed12_give_the_same_transcripts() {
    let genes = genes_of(GTF).unwrap();
    let [gene] = &genes[..] else { panic!("{genes:?}") };
    assert_eq!((&*gene.id, &*gene.symbol), ("G1.2", "PIP1;2"));
    assert_eq!(gene.biotype.as_deref(), Some("protein_coding"));
    assert_eq!(gene.transcripts[0].exons, [100..200, 800..900]);
    assert_eq!(gene.start_sites().collect::<Vec<_>>(), [899, 499]);
    assert_eq!(genes_of(&GFF3.replace(' ', "\t")).unwrap(), genes);
    let bed = "c 100 900 G1.2 0 - 100 900 0 2 100,100, 0,700,\nc 100 500 G1.2 0 - 100 500 0 1 400 0\n";
    for text in [bed, &rows_of(" exon ")] {
        assert_eq!(genes_of(text).unwrap()[0].transcripts, gene.transcripts);
    }
}

#[test]
fn any_one_level_of_rows_is_enough() {
    for (kind, span) in [(" gene ", 100..900), (" transcript ", 100..900), (" CDS ", 800..850)] {
        assert_eq!(genes_of(&rows_of(kind)).unwrap()[0].span(), span, "{kind}");
    }
}

#[test]
fn an_id_on_two_contigs_is_two_genes() {
    let genes = genes_of(&format!("{GTF}{}", GTF.replace("c x", "d x"))).unwrap();
    assert_eq!(genes.iter().map(|gene| &*gene.contig).collect::<Vec<_>>(), ["c", "d"]);
}

#[test]
fn refseq_gives_entrez_numbers() {
    let row = "c x gene 1 9 . + . ID=gene-TP53;Dbxref=GeneID:7157,HGNC:HGNC:11998;Name=TP53\n";
    let gene = &genes_of(row).unwrap()[0];
    assert_eq!((&*gene.id, gene.entrez.as_deref()), ("TP53", Some("7157")));
}

#[test]
fn a_bad_row_is_an_error_that_names_its_line() {
    for (row, cause) in [
        ("c x exon 5 9", "line 9: expected the nine columns"),
        ("c x exon 9 5 . + . gene_id \"a\";", "line 9: 9 to 5"),
        ("c x exon 5 9 . + . note \"a\";", "line 9: the row has no gene_id"),
    ] {
        let message = genes_of(&format!("{GTF}{row}")).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_annotations_have_the_rows_that_awk_counts() {
    for (file, expected) in [
        ("formats/hg19.gencode.gtf.gz", [8, 53, 253]),
        ("formats/gff_file.gff", [1, 4, 23]),
        ("chr22/gencode.v19.chr22.genes_transcripts.gtf.gz", [1263, 4459, 0]),
        ("fly/dm6.small.gtf.gz", [167, 356, 1760]),
    ] {
        let genes = read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(file)).unwrap();
        let transcripts = || genes.iter().flat_map(|gene| &gene.transcripts);
        let exons = transcripts().map(|transcript| transcript.exons.len()).sum();
        assert_eq!([genes.len(), transcripts().count(), exons], expected, "{file}");
    }
}
