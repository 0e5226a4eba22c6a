//! `query` and `info`.

use crate::support::Dir;

fn small_pack() -> Dir {
    let dir = Dir::new();
    dir.write("g", "chr1\t450\nHLA-A*01:01\t100\n");
    dir.write("a.bed", "chr1 0 9 . 0 +\nchr1 5 19 . 0 -\nchr1 210 250 . 0 +\nHLA-A*01:01 1 9 . 0 +\n")
        .write("b.bed", "chr1 400 440 . 0 -\n");
    dir.write("m.tsv", "path\tid\tcell\na.bed\ta\tK562\nb.bed\t=b\tHeLa\n")
        .run("build --manifest m.tsv --genome g -o p.cpk");
    dir
}

#[test]
fn rows_are_bins_sums_or_coarser_bins() {
    let dir = small_pack();
    assert_eq!(
        dir.run("query p.cpk 1:100-101"),
        "#chrom\tstart\tend\ta\t'=b\nchr1\t0\t100\t2\t0\nchr1\t100\t200\t0\t0\n"
    );
    assert!(
        dir.run("query p.cpk HLA-A*01:01 chr1:51-450 --sum")
            .ends_with("\nHLA-A*01:01\t0\t100\t1\t0\nchr1\t50\t450\t3\t1\n")
    );
    assert!(
        dir.run("query p.cpk chr1:201-450 --bin-size 300")
            .ends_with("\nchr1\t0\t300\t3\t0\nchr1\t300\t450\t0\t1\n")
    );
    dir.write("r.bed", "chr1,0,100\nchrUn,0,5\n");
    assert!(
        dir.run("query p.cpk --regions r.bed --strand - --where CELL=k562")
            .ends_with("end\ta\nchr1\t0\t100\t1\n")
    );
}

#[test]
fn other_formats_hold_the_same_numbers() {
    let dir = small_pack();
    assert_eq!(
        dir.run("query p.cpk chr1:201 --exclude id=a --format bedgraph"),
        "chr1\t200\t400\t0\nchr1\t400\t450\t1\n"
    );
    dir.run("query p.cpk chr1:201 -o x.npy");
    let npy = dir.bytes("x.npy");
    assert!(String::from_utf8_lossy(&npy[..128]).contains("'<i8', 'fortran_order': False, 'shape': (3, 2)"));
    assert_eq!(npy[128..], [1i64, 0, 0, 0, 0, 1].map(i64::to_le_bytes).concat());
    dir.run("query p.cpk chr1:201-450 chr1:1-220 -o x.bw");
    let values = bigtools::BigWigRead::open_file(dir.path("x.bw")).unwrap().values("chr1", 0, 450).unwrap();
    assert_eq!([0, 100, 200, 449].map(|base| values[base]), [2.0, 0.0, 1.0, 1.0]);
    dir.run("query p.cpk chr1:1-100 -o x.bw");
    let values = bigtools::BigWigRead::open_file(dir.path("x.bw")).unwrap().values("chr1", 0, 450).unwrap();
    assert!(values[99] == 2.0 && values[100..].iter().all(|value| value.is_nan()));
    dir.shell("ctrlpack query p.cpk -o x.bedGraph.gz; gunzip x.bedGraph.gz");
    assert_eq!(dir.read("x.bedGraph"), dir.run("query p.cpk --format bedgraph"));
}

#[test]
fn a_request_that_cannot_be_met_says_why() {
    let dir = small_pack();
    dir.refuses("query p.cpk chr9 -o out", &["chr9", "chr1"]);
    dir.refuses("query p.cpk --columns z", &["\"z\"", "a, =b"]);
    dir.refuses("query p.cpk --exclude celltype=K562", &["celltype", "cell"]);
    dir.refuses("query p.cpk --bin-size 150", &["--bin-size", "100"]);
    dir.refuses("query p.cpk -o p.cpk", &["also an input"]);
    dir.refuses("query p.cpk -o x.csv", &["x.csv", "tabs"]);
    dir.refuses("info a.bed", &["a.bed", "not a control pack"]);
}
