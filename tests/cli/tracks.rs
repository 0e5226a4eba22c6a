//! `ctrlpack build --gc`, `--track` and `--counts`

use std::sync::Arc;

use ctrlpack::genome::{Anchor, Contig, Contigs, Grid};
use ctrlpack::pack::{ColumnInfo, Layout, Pack, Writer};

use crate::support::{Dir, rows};

fn genome() -> Dir {
    let dir = Dir::new();
    dir.write("sizes", "chr1\t25\nchr2\t10\n");
    dir.write("genome.fa", ">chr1 first\nGGGGGcccat \r\nATATANNNNG\nGCAAT\n>chr2\nAAAAAAAAAA\n");
    dir
}

/// The values that `query` prints for a pack of one column, built in bins of 10.
fn built(dir: &Dir, arguments: &str) -> String {
    dir.run(&format!("build --bin-size 10 -o out.cpk {arguments}"));
    rows(&dir.run("query out.cpk")).iter().map(|row| row[3]).collect::<Vec<_>>().join(" ")
}

#[test]
fn gc_is_a_share_of_all_of_a_bins_bases_and_the_fasta_gives_the_lengths() {
    assert_eq!(built(&genome(), "--gc genome.fa"), "0.8 0.1 0.4 0");
}

#[test]
fn a_bedgraph_in_any_order_gives_means_with_zero_for_what_it_leaves_out() {
    let dir = genome();
    dir.write("t", "track type=bedGraph\n2 0 4 NA\n1 20 30 7\nchrUn 0 5 9\n1 5 12 -2\n1 0 5 0.5\n");
    assert_eq!(built(&dir, "--genome sizes --track t=t"), "-0.75 -0.4 7 0");
}

#[test]
fn a_bed_gives_the_covered_share_and_overlaps_count_once() {
    let dir = genome();
    dir.write("t", "chr1\t4\t13\tk24\t1\t+\nchr2\t9\t10\tk24\t1\t+\nchr1\t2\t6\tk24\t1\t+\n");
    assert_eq!(built(&dir, "--genome sizes --track t=t"), "0.8 0.3 0 0.1");
}

#[test]
fn values_of_any_magnitude_come_back_as_they_were_written() {
    let dir = genome();
    for values in ["0.00000000012 -0.0000000345678 0", "1234567.89 0.01 -3", "98700000000000 5000000 0"] {
        let lines =
            values.split(' ').zip([0, 10, 20]).map(|(v, at)| format!("chr1\t{at}\t{}\t{v}\n", at + 10));
        dir.write("t", lines.collect::<String>());
        assert_eq!(built(&dir, "--genome sizes --track t=t"), format!("{values} 0"));
    }
    dir.write("t", "chr1\t0\t10\t1e9\nchr1\t10\t20\t0.01\n");
    assert!(
        dir.log("build --bin-size 10 --genome sizes --track t=t -o x").contains("1 bins are stored as 0")
    );
}

#[test]
fn tracks_and_counts_survive_a_round_trip_through_bigwig_and_bedgraph() {
    let dir = genome();
    dir.write("counts", "chr1\t0\t20\t3\nchr1\t20\t25\t4000000\n");
    for (flags, again, expected) in [
        ("--gc genome.fa", "--track t=out.bw", "0.8 0.1 0.4 0"),
        ("--genome sizes --counts c=counts", "--counts c=out.bw", "3 3 4000000 0"),
    ] {
        assert_eq!(built(&dir, flags), expected);
        dir.run("query out.cpk -o out.bw");
        dir.run("query out.cpk -o out.bedgraph");
        assert_eq!(built(&dir, again), expected);
        assert_eq!(built(&dir, &(again.replace(".bw", ".bedgraph") + " --genome out.bw")), expected);
    }
}

#[test]
fn a_pack_lends_its_very_grid_phases_included() {
    let dir = genome();
    let contigs = Contigs::new(vec![Contig::new("2", 10), Contig::new("1", 25)]).unwrap();
    let grid = Arc::new(Grid::with_phases(contigs, 10, Anchor::Leftmost, vec![0, 5]).unwrap());
    let writer =
        Writer::create(dir.path("old.cpk"), &grid, vec![ColumnInfo::control("c")], Layout::default());
    writer.unwrap().finish().unwrap();
    dir.write("t.bed", "chr1\t0\t17\n");
    dir.run("build --genome old.cpk --gc genome.fa --track t=t.bed -o new.cpk");
    assert_eq!(*Pack::open(dir.path("new.cpk")).unwrap().grid(), grid);
    assert_eq!(
        rows(&dir.run("query new.cpk 1")),
        [["1", "5", "15", "0.3", "1"], ["1", "15", "25", "0.3", "0.2"]]
    );
}

#[test]
fn bad_tracks_are_refused_with_their_place() {
    let dir = genome();
    for (flag, text, words) in [
        (
            "--track t=t",
            "chr1\t10\t20\t1\nchr2\t0\t5\t1\nchr1\t0\t11\t2\n",
            &["overlap at position 10 of chr1"][..],
        ),
        ("--track t=t", "chr1\t0\t10\t0,5\n", &["line 1", "\"0,5\" is not a number"]),
        ("--track t=t", "chr1\t0\t10\nchr1\t10\t20\t3\n", &["line 2", "the first line has none"]),
        ("--track t=t", "chr1\t0\t10\tinf\n", &["line 1", "too large"]),
        ("--track t=t", "chr1\t0\t90000\t1\n", &["chr1 has 25 bases", "one assembly"]),
        ("--track t=t", "scaffold\t0\t10\t1\n", &["\"scaffold\"", "chr1, chr2"]),
        ("--counts c=t", "chr1\t0\t10\t1.5\n", &["1.5 is not a count", "--track"]),
        ("--counts c=t", "chr1\t0\t5\t1\n", &["line 1", "--bin-size"]),
        ("--gc t", ">chr1\nACGT\n", &["has 4 bases here but 25"]),
        ("--gc t", "chr1\t25\n", &["expected FASTA"]),
        ("--gc genome.fa --track gc=t", "", &["\"gc\" appears twice"]),
    ] {
        dir.write("t", text).refuses(&format!("build --genome sizes --bin-size 10 {flag} -o out.cpk"), words);
    }
    dir.refuses("build --track t=t -o out.cpk", &["--genome"]);

    built(&dir, "--gc genome.fa");
    dir.run("query out.cpk -o out.bw");
    let whole = dir.bytes("out.bw");
    dir.write("t", &whole[..whole.len() / 2]).refuses("build --track t=t -o cut.cpk", &["cut short"]);
}
