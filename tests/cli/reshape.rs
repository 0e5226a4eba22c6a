//! `merge`, `subset` and `info`: the same controls make the same pack by any route.

use ctrlpack::pack::Pack;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::{Dir, rows};

/// Odd numbers of bins, so that dropping a contig swaps the even and odd bins after it.
const GENOME: [(&str, u64); 3] = [("chr1", 900_050), ("chr2", 500_100), ("chr3", 1_200_001)];

fn reads(seed: u64, count: u64) -> String {
    let read = |index: u64| {
        let random = xxh3_64_with_seed(&index.to_le_bytes(), seed);
        let ((name, length), strand) = (GENOME[index as usize % 3], ["+", "-"][random as usize & 1]);
        let start = (random >> 1) % (length - 36);
        format!("{name}\t{start}\t{}\t.\t0\t{strand}\n", start + 36)
    };
    (0..count).map(read).collect()
}

/// Controls `a` to `d`, and `whole.cpk` of them all.
fn study() -> Dir {
    let dir = Dir::new();
    dir.write("g.sizes", GENOME.map(|(name, length)| format!("{name}\t{length}\n")).concat());
    for (seed, name) in (1..).zip(["a.bed", "b.bed", "c.bed", "d.bed"]) {
        dir.write(name, reads(seed, 20_000));
    }
    dir.run("build a.bed b.bed c.bed d.bed --genome g.sizes -o whole.cpk");
    dir
}

#[test]
fn merged_picked_and_converted_packs_have_the_bytes_of_one_built_whole() {
    let dir = study();
    dir.run("build a.bed b.bed --genome g.sizes -o ab.cpk");
    dir.run("build c.bed --genome g.sizes --compact -o c.cpk");
    dir.run("subset whole.cpk --columns d -o d.cpk");
    dir.run("merge ab.cpk c.cpk d.cpk -o merged.cpk");
    assert!(dir.bytes("merged.cpk") == dir.bytes("whole.cpk"));

    dir.run("subset whole.cpk --compact -o compact.cpk");
    assert!(Pack::open(dir.path("compact.cpk")).unwrap().is_compact());
    dir.run("subset compact.cpk --exclude id=c --exclude id=d -o picked.cpk");
    assert!(dir.bytes("picked.cpk") == dir.bytes("ab.cpk"));
}

#[test]
fn cutting_contigs_gives_the_counts_and_products_of_a_pack_built_on_them() {
    let dir = study();
    dir.write("some.sizes", "chr1\t900050\nchr3\t1200001\n");
    dir.run("build d.bed a.bed --genome some.sizes -o built.cpk");
    dir.run("subset whole.cpk --contigs 3,chr1 --columns d,a --threads 1 -o cut.cpk");
    let [built, cut] = ["built.cpk", "cut.cpk"].map(|name| Pack::open(dir.path(name)).unwrap());
    assert_eq!((built.digest(), built.gram().unwrap()), (cut.digest(), cut.gram().unwrap()));

    dir.run("subset whole.cpk --contigs 3,chr1 --columns d,a --threads 7 -o again.cpk");
    assert!(dir.bytes("again.cpk") == dir.bytes("cut.cpk"));
    dir.refuses("subset whole.cpk --contigs chr9 -o x.cpk", &["chr9", "chr1, chr2"]);
    dir.refuses("subset whole.cpk -o whole.cpk", &["also an input"]);
}

#[test]
fn a_pool_is_the_sum_of_its_controls_and_other_columns_stay_as_they_are() {
    let dir = study();
    dir.write(
        "m.csv",
        "path,id,role,celltype,lab\na.bed,,,K562,X\nb.bed,,,,X\nc.bed,,,k562,Y\nd.bed,ip,sample,K562,X\n",
    );
    dir.run("build --manifest m.csv --genome g.sizes -o typed.cpk");
    dir.run("subset typed.cpk --pool-by celltype --contigs chr2 -o pooled.cpk");
    dir.run("verify pooled.cpk");
    for strand in ["+", "-"] {
        let [before, after] =
            ["typed", "pooled"].map(|name| dir.run(&format!("query {name}.cpk chr2 --strand {strand}")));
        assert!(after.starts_with("#chrom\tstart\tend\tK562\tb\tip\n"));
        let counts =
            |row: &Vec<&str>| row[3..].iter().map(|cell| cell.parse().unwrap()).collect::<Vec<u32>>();
        let sums = rows(&before)
            .iter()
            .map(counts)
            .map(|row| vec![row[0] + row[2], row[1], row[3]])
            .collect::<Vec<_>>();
        assert!(rows(&after).iter().map(counts).eq(sums));
    }
    let pool = Pack::open(dir.path("pooled.cpk")).unwrap().columns()[0].info().clone();
    assert_eq!((pool.attribute("pooled"), pool.attribute("lab"), pool.sources.len()), (Some("2"), None, 2));
    dir.refuses("subset typed.cpk --pool-by tissue -o x.cpk", &["tissue"]);
}

#[test]
fn merge_names_what_differs_and_keeps_every_licence() {
    let dir = study();
    dir.write("e.bed", reads(5, 9)).write("other.sizes", dir.read("g.sizes").replace("500100", "500200"));
    dir.run("build e.bed --genome other.sizes -o other.cpk");
    dir.refuses(
        "merge whole.cpk other.cpk -o x.cpk",
        &["whole.cpk and other.cpk", "chr2 are 500100 and 500200"],
    );
    dir.run("build e.bed --genome g.sizes --bin-size 50 -o fine.cpk");
    dir.refuses("merge whole.cpk fine.cpk -o x.cpk", &["100 and 50"]);

    dir.run("subset whole.cpk --columns a --assembly toy --licence CC0 -o a.cpk");
    dir.refuses("merge whole.cpk a.cpk -o x.cpk", &["whole.cpk and a.cpk", "\"a\""]);
    dir.run("build e.bed --genome g.sizes --assembly toy --licence MIT -o e.cpk");
    dir.run("merge a.cpk e.cpk --name both -o both.cpk");
    let (info, source) =
        (dir.run("info both.cpk"), dir.shell("shasum -a 256 e.bed 2> /dev/null || sha256sum e.bed"));
    for line in ["Name         both\n", "Assembly     toy\n", "Licence      CC0; MIT\n", &source] {
        assert!(info.contains(line), "no {line} in\n{info}");
    }
}

#[test]
fn info_flags_empty_shallow_and_overlapping_controls_but_not_those_that_share_a_pile_up() {
    let dir = study();
    let pile_up = "chr1\t500\t536\t.\t0\t+\n".repeat(3000);
    dir.write("most_of_a.bed", reads(1, 15_000))
        .write("thin.bed", reads(6, 900))
        .write("none.sam", "@SQ\tSN:chr1\tLN:900050\n");
    dir.write("b.bed", dir.read("b.bed") + &pile_up).write("c.bed", dir.read("c.bed") + &pile_up);
    dir.run(
        "build a.bed b.bed c.bed most_of_a.bed thin.bed none.sam --keep-dup all --genome g.sizes -o p.cpk",
    );
    let info = dir.run("info p.cpk");
    let flags: Vec<&str> = rows(info.split_once("metadata\n").unwrap().1).iter().map(|row| row[4]).collect();
    assert_eq!(flags, ["near-duplicate of most_of_a", "", "", "near-duplicate of a", "shallow", "empty"]);
    dir.write("info.json", dir.run("info p.cpk --json"));
    assert_eq!(dir.json("info.json")["columns"][5]["flags"][0], "empty");
}

#[test]
fn a_pack_merged_from_cut_parts_gives_the_same_peaks() {
    let dir = Dir::new();
    dir.run("simulate --outdir . --megabases 3 --controls 4 --bed");
    dir.run("subset controls.cpk --columns control001 --compact -o one.cpk");
    dir.run("subset controls.cpk --exclude id=control001 -o rest.cpk");
    dir.run("merge one.cpk rest.cpk -o merged.cpk");
    let [whole, merged] = ["controls", "merged"].map(|pack| {
        dir.run(&format!("call -t ip.bed --pack {pack}.cpk -n x"));
        (dir.read("x_peaks.narrowPeak"), dir.json("x_qc.json")["pack"]["digest"].clone())
    });
    assert!(whole == merged && rows(&whole.0).len() > 10);
    assert_eq!(whole.1, Pack::open(dir.path("merged.cpk")).unwrap().digest().to_string());
}
