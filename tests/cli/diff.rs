//! `ctrlpack diff`

use std::fmt::Write;

use bigtools::BigWigRead;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{Dir, rows, shared};

const GENES: u32 = 300;
const SPACING: u32 = 20_000;

/// Reads over a flat background and in a 3 kb gene every 20 kb. Those in gene 7 and gene 9 can differ.
fn reads(seed: u64, in_gene_7: u32, in_gene_9: u32) -> String {
    let (mut random, mut text) = (Xoshiro256PlusPlus::seed_from_u64(seed), String::new());
    let mut scatter = |start: u32, width: u32, mean: u32| {
        for _ in 0..mean * 10 {
            let at = start + random.random_range(0..width - 50);
            if random.random_bool(0.1) {
                writeln!(text, "chr1\t{at}\t{}\t.\t0\t{}", at + 50, ["+", "-"][at as usize % 2]).unwrap();
            }
        }
    };
    scatter(0, GENES * SPACING, 15_000);
    for gene in 0..GENES {
        let mean = [(7, in_gene_7), (9, in_gene_9)].into_iter().find(|pair| pair.0 == gene);
        scatter(gene * SPACING, 3000, mean.map_or(100 + gene / 3, |pair| pair.1));
    }
    text
}

fn study() -> Dir {
    let gene = |gene: u32| format!("1\t{}\t{}\t=<i>g{gene}\t0\t+\n", gene * SPACING, gene * SPACING + 3000);
    let dir = Dir::new();
    dir.write("drug.bed", reads(1, 500, 10)).write("vehicle.bed", reads(2, 100, 100));
    dir.write("genes.bed", (0..GENES).map(gene).collect::<String>() + "chrUn\t0\t10\tlost\t0\t+\n");
    dir.write("sizes", format!("chr1\t{}\n", GENES * SPACING));
    dir
}

#[test]
fn a_gain_and_a_loss_appear_in_every_output() {
    let dir = study();
    let log = dir.log("diff -t drug.bed -c vehicle.bed --genes genes.bed --bigwig -n x");
    assert!(log.contains("Genes: 1 up and 1 down, of 301 (1 lie off"), "{log}");
    let regions = dir.read("x_regions.bed");
    let regions: Vec<_> = rows(&regions).iter().map(|row| [row[0], row[1], row[3]].join(" ")).collect();
    assert_eq!(regions, ["chr1 140000 up", "chr1 180000 down"]);

    let genes = dir.read("x_genes.tsv");
    let genes = rows(&genes);
    assert_eq!(genes[0][..5], ["gene_id", "score", "log2_fold", "fdr", "call"]);
    assert_eq!([genes[8][0], genes[8][4], genes[10][4], genes[301][4]], ["'=<i>g7", "up", "down", "none"]);
    assert!((genes[8][2].parse::<f64>().unwrap() - 5f64.log2()).abs() < 0.5);
    assert_eq!(rows(&dir.read("x_patterns.tsv")).len(), 3);

    let mut track = BigWigRead::open_file(dir.path("x_difference.bw")).unwrap();
    let [gain, loss] = [141_000, 181_000].map(|at| track.values("chr1", at, at + 1).unwrap()[0]);
    assert!(gain > 5.0 && loss < -3.0, "{gain} {loss}");
    let report = dir.read("x_report.html");
    assert!(
        report.contains("The fitted mixture") && report.contains("&lt;i&gt;g7") && !report.contains("<i>g7")
    );
}

#[test]
fn stored_columns_and_any_number_of_threads_give_the_same_bytes() {
    let dir = study();
    dir.run("build drug.bed vehicle.bed --genome sizes -o p.cpk");
    let common = "--genes genes.bed --genome sizes --bigwig";
    dir.run(&format!("diff -t drug.bed -c vehicle.bed {common} --threads 1 --outdir a"));
    dir.run(&format!("diff -t p.cpk:drug -c p.cpk:vehicle {common} --threads 7 --outdir b"));
    assert_eq!(dir.shell("diff -r a b; ls a | wc -l").trim(), "7");
}

#[test]
fn a_sample_against_itself_gives_no_call_until_it_is_scaled() {
    let dir = study();
    dir.run("diff -t drug.bed -c drug.bed --genes genes.bed");
    assert!(dir.bytes("NA_regions.bed").is_empty() && !dir.read("NA_report.html").contains("NaN"));
    dir.run("diff -t drug.bed -c drug.bed --scale-factors 1,4");
    assert_eq!(dir.json("NA_summary.json")["global_shift_log2"], -2.0);
    let regions = dir.read("NA_regions.bed");
    assert!(rows(&regions).len() > 290 && rows(&regions).iter().all(|row| row[3] == "down"));
}

#[test]
fn one_read_in_each_sample_is_enough_to_finish() {
    let dir = study();
    dir.write("a.bed", "chr1\t5\t55\t.\t0\t+\n").write("b.bed", "chr1\t1500\t1550\t.\t0\t+\n");
    dir.run("diff -t a.bed -c b.bed --genes genes.bed --bigwig");
    assert_eq!(dir.json("NA_summary.json")["genes"], serde_json::json!({ "total": 301, "up": 0, "down": 0 }));
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let dir = study();
    dir.write("other.bed", "scaffold_1\t0\t100\tg\n").write("empty.bed", "");
    for (arguments, words) in [
        ("--scale-factors 1", &["--scale-factors", "2 numbers"][..]),
        ("--scale-factors 1,-2", &["--scale-factors"]),
        ("--scale-factors 1,2 --normalize loess", &["only one"]),
        ("--bin-size 0", &["--bin-size"]),
        ("--fdr 2", &["--fdr"]),
        ("--genes other.bed", &["scaffold_1", "chr1"]),
        ("vehicle.bed", &["vehicle.bed", "twice"]),
        ("missing.bed", &["missing.bed"]),
        ("empty.bed", &["empty", "reads"]),
    ] {
        dir.refuses(&format!("diff -t drug.bed -c vehicle.bed {arguments}"), words);
    }
}

#[test]
#[ignore = "needs the real data"]
fn fulvestrant_removes_er_and_replicates_agree() {
    let dir = Dir::new();
    let summary = |treatment: &[&str], control: &[&str]| {
        let path = |name: &&str| shared(&format!("chr22/ip/ER_MCF7_{name}.bed.gz"));
        let [treatment, control] =
            [treatment, control].map(|names| names.iter().map(path).collect::<Vec<_>>().join(" "));
        dir.run(&format!("diff -t {treatment} -c {control}"));
        let summary = dir.json("NA_summary.json");
        (["up", "down"].map(|call| summary["regions"][call].as_u64().unwrap()), summary)
    };
    let (treated, untreated) =
        (["fulvestrant_rep1", "fulvestrant_rep3"], ["untreated_rep1", "untreated_rep3"]);
    let ([up, down], found) = summary(&treated, &untreated);
    assert!(found["normalization"] == "background" && found["global_shift_log2"].as_f64().unwrap() < -0.5);
    assert!(down >= 24 && down >= 4 * up, "{up} {down}");
    for pair in [treated, untreated] {
        assert!(summary(&pair[..1], &pair[1..]).0.iter().sum::<u64>() <= 3);
    }
}

#[test]
fn depth_alone_is_no_change_though_removing_duplicates_saturates_the_deeper_peaks() {
    let dir = Dir::new();
    for (seed, depth) in [(1, 10), (2, 10), (3, 1), (4, 1)] {
        let (mut random, mut text) = (Xoshiro256PlusPlus::seed_from_u64(seed), String::new());
        for read in 0..16_000 * depth {
            let in_site = random.random_range(0..100) * SPACING + 10_450 + random.random_range(0..200);
            let at = if read % 8 < 3 { in_site } else { random.random_range(0..100 * SPACING) };
            writeln!(text, "chr1\t{at}\t{}\t.\t0\t{}", at + 50, ["+", "-"][random.random_range(0..2)])
                .unwrap();
        }
        dir.write(&format!("{seed}.bed"), text);
    }
    dir.write("sizes", "chr1\t2000100\n").run("build 1.bed 2.bed 3.bed 4.bed --genome sizes -o p.cpk");
    for samples in ["-t 1.bed 2.bed -c 3.bed 4.bed", "-t p.cpk:1 -c p.cpk:3 --normalize background"] {
        let log = dir.log(&format!("diff {samples}"));
        assert!(rows(&dir.read("NA_regions.bed")).len() <= 2, "{log}");
    }
}

/// A flat background and 300 sites, a third of them on chr2, in fragments of one length.
fn fragments(seed: u64, length: u32) -> String {
    let (mut random, mut text) = (Xoshiro256PlusPlus::seed_from_u64(seed), String::new());
    for read in 0..120_000 {
        let site = random.random_range(0..GENES);
        let in_site = 5000 + site * 337 % 1000 + random.random_range(0..120);
        let centre =
            site % 200 * SPACING + if read % 3 > 0 { in_site } else { random.random_range(500..SPACING) };
        let (at, strand) = [(centre - length / 2, '+'), (centre + length / 2 - 50, '-')][read % 2];
        writeln!(text, "chr{}\t{at}\t{}\t.\t0\t{strand}", 1 + site / 200, at + 50).unwrap();
    }
    text
}

#[test]
fn longer_fragments_alone_are_no_change() {
    let dir = Dir::new();
    for (seed, length) in [(1, 360), (2, 360), (3, 120), (4, 120)] {
        dir.write(&format!("{seed}.bed"), fragments(seed, length));
    }
    let log = dir.log("diff -t 1.bed 2.bed -c 3.bed 4.bed");
    assert!(log.contains("2: evened out fragments that are 2") && !log.contains("3: evened"), "{log}");
    assert!(rows(&dir.read("NA_regions.bed")).len() <= 2, "{log}");
}

#[test]
fn a_contig_that_a_sample_was_stripped_of_is_left_out() {
    let dir = Dir::new();
    dir.write("all.bed", fragments(1, 200)).write("whole.bed", fragments(2, 200));
    dir.shell("grep -v chr2 all.bed > part.bed; grep chr2 all.bed > rest.bed");
    let log = dir.log("diff -t part.bed -c whole.bed");
    assert!(log.contains("Left out 1 contigs on which some sample has no read, such as chr2"), "{log}");
    assert!(dir.read("NA_regions.bed").is_empty() && !dir.read("NA_regions.tsv").contains("chr2"));
    dir.refuses("diff -t part.bed -c rest.bed", &["reads on different contigs"]);
}
