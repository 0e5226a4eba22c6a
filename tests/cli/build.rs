//! `build`: which reads count, and where.

use crate::support::{Dir, rows, shared};

const HEADER: &str = "@HD\tVN:1.6\n@SQ\tSN:chr1\tLN:1050\n@SQ\tSN:tiny\tLN:30\n";

/// SAM text from `flag position cigar mate_position template_length` records on chr1.
fn sam(records: &[&str]) -> String {
    let line = |record: &&str| {
        let [flag, position, cigar, mate, length] = record.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{record}")
        };
        format!(
            "r\t{flag}\tchr1\t{position}\t30\t{cigar}\t{}\t{mate}\t{length}\t*\t*\n",
            if mate == "0" { "*" } else { "=" }
        )
    };
    HEADER.to_owned() + &records.iter().map(line).collect::<String>()
}

/// `contig:start+count` or `contig:start-count` for each cell of a one-column pack that is not zero.
fn cells(dir: &Dir, pack: &str) -> Vec<String> {
    let of_strand = |strand| {
        let table = dir.run(&format!("query {pack} --strand {strand}"));
        let filled = rows(&table).into_iter().filter(|row| row[3] != "0");
        filled.map(|row| format!("{}:{}{strand}{}", row[0], row[1], row[3])).collect::<Vec<_>>()
    };
    ["+", "-"].into_iter().flat_map(of_strand).collect()
}

#[test]
fn a_read_counts_once_at_its_five_prime_base_unless_a_flag_drops_it() {
    let dir = Dir::new();
    let kept = ["0 100 50M 0 0", "16 91 5S10M100D10M 0 0", "16 1001 50M 0 0", "0 100 40M 0 0"];
    let dropped = ["4 1 * 0 0", "256 1 9M 0 0", "2048 1 9M 0 0", "512 1 9M 0 0", "1024 301 9M 0 0"];
    let log = dir.write("a.sam", sam(&[&kept[..], &dropped].concat())).log("build a.sam -o a.cpk");
    assert_eq!(cells(&dir, "a.cpk"), ["chr1:0+1", "chr1:200-1", "chr1:1000-1"]);
    assert!(log.contains("kept 3 of 9 records; 1 unmapped; 2 secondary or supplementary; 1 QC-failed; 1 flagged duplicates; 1 duplicates"), "{log}");
    dir.run("build a.sam --keep-dup all -o all.cpk");
    assert_eq!(cells(&dir, "all.cpk"), ["chr1:0+2", "chr1:300+1", "chr1:200-1", "chr1:1000-1"]);
    dir.run("build a.sam --min-mapq 31 -o none.cpk");
    assert!(cells(&dir, "none.cpk").is_empty());
}

#[test]
fn each_fragment_counts_once_however_its_pair_is_flagged() {
    let dir = Dir::new();
    let proper = ["99 1 50M 151 200", "147 151 50M 1 -200"];
    let same_start_other_end = ["97 1 50M 21 70", "145 21 50M 1 -70"];
    let duplicate_with_length_zero = ["97 1 50M 151 0", "145 151 50M 1 0"];
    let reverse_first = ["163 401 50M 551 200", "83 551 50M 401 -200"];
    let orphan_and_single = ["69 701 * 701 0", "137 701 50M 701 0", "0 801 50M 0 0"];
    let records =
        [&proper[..], &same_start_other_end, &duplicate_with_length_zero, &reverse_first, &orphan_and_single];
    dir.write("a.sam", sam(&records.concat())).run("build a.sam -o a.cpk");
    assert_eq!(cells(&dir, "a.cpk"), ["chr1:0+2", "chr1:700+1", "chr1:800+1", "chr1:500-1"]);

    dir.write(
        "b.bedpe",
        "chr1 0 50 chr1 150 200 r 30 + -\nchr1 550 600 chr1 400 450 r 30 - +\n. -1 -1 chr1 700 750 r 0 . +\n",
    );
    dir.run("build b.bedpe --genome a.sam -o b.cpk");
    assert_eq!(cells(&dir, "b.cpk"), ["chr1:0+1", "chr1:700+1", "chr1:500-1"]);
}

#[test]
fn short_last_bins_aliases_and_unknown_contigs_are_handled() {
    let dir = Dir::new();
    dir.write("g.sizes", "chr1\t1050\ntiny\t30\nchrM\t100\n");
    dir.write(
        "a.bed",
        "track name=x\r\n1 1049 1099 r 0 +\r\ntiny 0 50 r 0 -\r\nEBV 1 9 r 0 +\r\nMT 5000 5050 r 0 +\r\n",
    );
    assert!(dir.log("build a.bed --genome g.sizes -o a.cpk").contains("2 skipped"));
    assert_eq!(cells(&dir, "a.cpk"), ["chr1:1000+1", "tiny:0-1"]);
    assert!(dir.run("query a.cpk chr1:1001").ends_with("chr1\t1000\t1050\t1\n"));
}

#[test]
fn a_deep_library_keeps_chance_stacks_but_not_pcr_towers() {
    let dir = Dir::new();
    let background = (0..100_000u64).map(|read| xxhash_rust::xxh3::xxh3_64(&read.to_le_bytes()) % 200_000);
    let reads: String =
        background.chain([7; 5000]).map(|start| format!("c\t{start}\t{}\t.\t0\t+\n", start + 30)).collect();
    dir.write("a.bed", reads).write("g", "c 200100").run("build a.bed --genome g -o a.cpk");
    let total: u64 = rows(&dir.run("query a.cpk --sum"))[0][3].parse().unwrap();
    assert!((100_000..100_050).contains(&total), "{total}");
}

#[test]
fn a_manifest_gives_ids_roles_and_metadata() {
    let dir = Dir::new();
    dir.write("a.sam", sam(&["0 1 9M 0 0"]));
    dir.write("m.csv", "\u{feff}Path;ID;Role;Cell type\r\na.sam;x;;K562\r\n;;;\r\na.sam;;Sample;\r\n")
        .run("build --manifest m.csv -o a.cpk");
    let info: serde_json::Value = serde_json::from_str(&dir.run("info a.cpk --json")).unwrap();
    let columns = &info["columns"];
    assert_eq!(
        [&columns[0]["id"], &columns[0]["metadata"]["Cell type"], &columns[1]["id"], &columns[1]["role"]],
        ["x", "K562", "a", "sample"]
    );
    assert_eq!(columns[0]["sources"][0]["sha256"], dir.shell("sha256sum a.sam || shasum -a 256 a.sam")[..64]);
}

#[test]
fn bad_input_is_refused_with_its_place_and_leaves_nothing() {
    let dir = Dir::new();
    dir.write("a.sam", sam(&["0 1 9M 0 0"]))
        .write("bad.sam", sam(&["0 1 9M 0 0", "0 x 9M 0 0"]))
        .write("other", "chr1\t2000\n");
    dir.write("far.bed", "chr1\t9000\t9050\t.\t0\t+\n")
        .write("strand.bed", "chr1\t1\t5\t.\t0\tx\n")
        .write("alien.bed", "I\t1\t5\n");
    dir.write("m.tsv", "path\na.sam\nmissing.bam\n");
    dir.refuses("build a.sam bad.sam -o p.cpk", &["bad.sam, record 2"]);
    dir.refuses("build a.sam --genome other -o p.cpk", &["a.sam", "chr1", "1050", "2000"]);
    dir.refuses("build a.sam far.bed -o p.cpk", &["far.bed, line 1", "9050", "1050"]);
    dir.refuses("build a.sam strand.bed -o p.cpk", &["strand.bed, line 1", "strand"]);
    dir.refuses("build a.sam alien.bed -o p.cpk", &["alien.bed", "have I", "chr1"]);
    dir.refuses("build far.bed -o p.cpk", &["--genome"]);
    dir.refuses("build --manifest m.tsv -o p.cpk", &["m.tsv, line 3", "missing.bam"]);
    dir.refuses("build a.sam --bin-size 0 -o p.cpk", &["--bin-size"]);
    dir.refuses("build a.sam -o a.sam", &["also an input"]);
}

/// Counts BED6 on standard input by bin and strand, one read for each position, as `cells` prints them.
const COUNT: &str = r#"awk '{ p = $6 == "+" ? $2 : $3 - 1; if (!seen[$1, p, $6]++) n[$1 ":" int(p / 100) * 100 $6]++ }
    END { for (k in n) print k n[k] }'"#;

fn assert_counts(dir: &Dir, arguments: &str, bed6: &str) {
    dir.run(&format!("build {arguments} -o p.cpk"));
    let independent = dir.shell(&format!("{bed6} | {COUNT}"));
    let (mut expected, mut found) = (independent.lines().collect::<Vec<_>>(), cells(dir, "p.cpk"));
    expected.sort_unstable();
    found.sort_unstable();
    assert!(
        expected.len() > 1000 && found == expected,
        "{arguments}: {} and {} cells",
        found.len(),
        expected.len()
    );
}

#[test]
#[ignore = "needs the shared data, samtools and bedtools"]
fn counts_equal_those_of_samtools_and_bedtools() {
    let dir = Dir::new();
    for name in ["ip_1", "ip_2", "ip_3", "input_1", "input_2", "input_3"] {
        let bam = shared(&format!("fly/{name}.bam"));
        assert_counts(&dir, &bam, &format!("samtools view -u -F 0xF04 {bam} | bedtools bamtobed"));
    }
    for bed in dir.shell(&format!("ls {}/*/*.bed.gz | grep -v fragments", shared("chr22"))).lines() {
        assert_counts(
            &dir,
            &format!("{bed} --genome {}", shared("chr22/chr22.chrom.sizes")),
            &format!("gzip -dc {bed}"),
        );
    }
}

#[test]
#[ignore = "needs the shared data and samtools"]
fn format_order_and_pipes_do_not_change_the_counts() {
    let dir = Dir::new();
    let digest = |script: &str| dir.shell(&format!("{script} -o p.cpk && ctrlpack verify p.cpk"));
    let [pairs, by_name] =
        ["encode_pe.bam", "encode_pe.namesorted.bam"].map(|name| shared(&format!("formats/{name}")));
    let expected = digest(&format!("ctrlpack build {pairs}"));
    assert_eq!(digest(&format!("ctrlpack build {by_name}")), expected);
    assert_eq!(
        digest(&format!("samtools view -h {by_name} | gzip | ctrlpack build - --genome {pairs}")),
        expected
    );
    let [bam, cram] = ["bam", "cram"].map(|format| shared(&format!("formats/cram/range.{format}")));
    dir.refuses(&format!("build {cram} -o q.cpk"), &["range.cram", "--fasta"]);
    let reference = shared("formats/cram/ce.fa");
    assert_eq!(
        digest(&format!("ctrlpack build {cram} --fasta {reference}")),
        digest(&format!("ctrlpack build {bam}"))
    );
    for version in ["3.0", "3.1"] {
        let (cram, reference) =
            (shared(&format!("formats/cram/GAF_ip_1.v{version}.cram")), shared("fly/dm6.small.fa.gz"));
        assert_counts(
            &dir,
            &cram,
            &format!("samtools view -u -F 0xF04 -T {reference} {cram} | bedtools bamtobed"),
        );
    }
}

#[test]
#[ignore = "needs the shared data"]
fn a_file_cut_short_is_an_error() {
    let dir = Dir::new();
    let sizes = shared("chr22/chr22.chrom.sizes");
    for (path, genome) in [
        ("fly/ip_1.bam", ""),
        ("formats/cram/range.cram", ""),
        ("chr22/ip/CTCF_GM12878.bed.gz", &format!("--genome {sizes}")),
    ] {
        let bytes = std::fs::read(shared(path)).unwrap();
        for length in [bytes.len() / 2, bytes.len() - 28, bytes.len() - 38] {
            dir.write("cut", &bytes[..length])
                .refuses(&format!("build cut {genome} -o p.cpk"), &["cut short"]);
        }
    }
}
