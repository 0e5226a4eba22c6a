//! Kinds of input that have broken other tools.

use std::fs;

use crate::support::{Dir, rows, shared};

/// A site of 60 reads at `centre`, over one read in every 200 bases of the 100 kb around it.
pub fn site_on_background(contig: &str, centre: u32) -> String {
    let site = (0..60).map(|read| centre - 90 + 3 * read);
    let centres = site.chain((0..500).map(|read| centre - 50_000 + 199 * read));
    let line = |(read, centre): (usize, u32)| {
        let (start, strand) = if read % 2 == 0 { (centre - 100, '+') } else { (centre + 50, '-') };
        format!("{contig}\t{start}\t{}\t.\t60\t{strand}\n", start + 50)
    };
    centres.enumerate().map(line).collect()
}

/// Calls `ip.bed`, which must give just these summits, to within 50 bases. Returns the log.
#[track_caller]
fn has_summits(dir: &Dir, flags: &str, expected: &[(&str, u32)]) -> String {
    let log = dir.log(&format!("call -t ip.bed --extsize 200 {flags}"));
    let text = dir.read("NA_summits.bed");
    let mut found: Vec<(&str, u32)> =
        rows(&text).iter().map(|row| (row[0], row[1].parse().unwrap())).collect();
    found.sort();
    let near = found.iter().zip(expected).all(|(a, b)| a.0 == b.0 && a.1.abs_diff(b.1) <= 50);
    assert!(near && found.len() == expected.len(), "{found:?}");
    log
}

#[test]
fn peaks_keep_the_reads_own_contig_names_and_contigs_that_the_pack_lacks_are_counted() {
    let dir = Dir::new();
    let sites = [("1", 70_000), ("HLA-A*01:01=x", 80_000), ("MT", 60_000)];
    let reads = sites.map(|(contig, centre)| site_on_background(contig, centre)).concat();
    let control = reads.lines().enumerate().filter(|(line, _)| line % 560 >= 60);
    dir.write("c.bed", control.map(|(_, line)| format!("{line}\n")).collect::<String>());
    dir.write("g", "chrM 150000\nHLA-A*01:01=x 150000\nchr1 150000\n").run("build c.bed --genome g -o p.cpk");
    dir.write("ip.bed", reads + &site_on_background("chrEBV", 60_000));
    assert!(has_summits(&dir, "--pack p.cpk", &sites).contains("560 skipped"));
}

#[test]
fn reads_of_another_assembly_are_refused_by_every_command() {
    let dir = Dir::new();
    dir.write("c.bed", site_on_background("chr1", 60_000)).write("g", "chr1 150000\n");
    dir.run("build c.bed --genome g -o p.cpk");
    dir.write("ip.sam", "@SQ\tSN:1\tLN:160000\nr\t0\t1\t5\t60\t50M\t*\t0\t0\t*\t*\n");
    dir.write("ip.bed", "chr1 159950 160000 r 0 +\n");
    for command in ["call --pack p.cpk -t", "bias --pack p.cpk -t", "diff -c p.cpk:c -t"] {
        for file in ["ip.sam", "ip.bed"] {
            dir.refuses(&format!("{command} {file}"), &[file, "160000", "150000"]);
        }
    }
}

#[test]
fn a_peak_beyond_two_billion_bases_has_the_right_coordinates() {
    let dir = Dir::new();
    dir.write("ip.bed", site_on_background("big", 2_200_000_000)).write("g", "big 2200050100\n");
    has_summits(&dir, "--genome g", &[("big", 2_200_000_000)]);
}

#[test]
fn a_peak_on_the_last_of_300_000_scaffolds_is_found_and_a_bigwig_of_them_is_refused() {
    let dir = Dir::new();
    let scaffolds: String = (1..300_000).map(|number| format!("s{number} 250\n")).collect();
    dir.write("g", scaffolds + "last 150000\n").write("ip.bed", site_on_background("last", 60_000));
    has_summits(&dir, "--genome g", &[("last", 60_000)]);
    dir.refuses("call -t ip.bed --genome g --bigwig", &["65535", "300000"]);
}

#[test]
fn a_file_of_another_kind_is_named_for_what_it_is() {
    let dir = Dir::new();
    dir.write("ip.bed", site_on_background("1", 60_000)).write("g", "1 150000\n");
    dir.run("build ip.bed --genome g -o p.cpk");
    for (contents, kind) in [
        (&b"@r\nACGT\n+\nIIII\n"[..], "FASTQ"),
        (b"r\t0\t1\t500\t60\t50M\t*\t0\t0\t*\t*\n", "samtools view -h"),
        (b"PK\x03\x04\x14", "Excel"),
        (b"\xfd7zXZ\0", "xz"),
        (b"BAI\x01", "index"),
        (&[0; 100], "binary"),
    ] {
        dir.write("odd", contents);
        for command in
            ["call -t", "query p.cpk --regions", "build -o q.cpk --manifest", "call -t ip.bed --genome"]
        {
            dir.refuses(&format!("{command} odd"), &["odd: this is", kind]);
        }
    }
    dir.refuses("call -t p.cpk", &["a pack"]);
    dir.refuses("call -t .", &["a directory"]);
}

#[test]
fn a_cell_that_a_spreadsheet_spoilt_is_refused_with_its_line() {
    let dir = Dir::new();
    dir.write("ip.bed", "chr2 1 51 r 0 +\n").write("g", "Contig\tLength\nchr2\t900\n");
    for (command, text, cause) in [
        ("build ip.bed --genome", "chr1\t#REF!\nchr2\t900\n", "line 1: \"#REF!\""),
        ("build ip.bed --genome", "chr2\t1,900\n", "no separators"),
        ("build --genome g", "chr2\t1.23E+08\t1.24E+08\n", "no separators"),
        ("build --genome g", "chr2\t1\t51\n\t1\t51\n", "line 2"),
        ("build --genome g --manifest", "id,path\na,ip.bed\nTotal,\n", "line 3: this row names no file"),
    ] {
        dir.write("saved", text).refuses(&format!("{command} saved -o p.cpk"), &[cause]);
    }
}

#[test]
fn names_stay_text_in_every_report_and_table() {
    let dir = Dir::new();
    dir.write("=<i>.bed", site_on_background("=<i>", 60_000)).write("g", "=<i> 150000\n");
    dir.write("c.bed", site_on_background("=<i>", 90_000)).write("genes", "=<i> 55000 65000 =<i> 0 +\n");
    dir.write("m", "id,path,cell\n=<i>,c.bed,=<i>\n")
        .run("build --manifest m --genome g --name =<i> -o p.cpk");
    dir.run("call -t =<i>.bed --pack p.cpk -n =<i>call");
    dir.run("bias -t =<i>.bed --pack p.cpk --regions genes -n =<i>bias");
    dir.run("diff -t =<i>.bed -c c.bed --genes genes -n =<i>diff");
    dir.run("query p.cpk -o query.tsv");
    let ending = |ends: &[&str]| -> Vec<String> {
        let named = dir.files().into_iter().filter(|name| ends.iter().any(|end| name.ends_with(end)));
        named.map(|name| dir.read(&name)).collect()
    };
    let (pages, tables) = (ending(&[".html"]), ending(&[".tsv", ".xls"]).concat());
    assert!(
        pages.len() == 3 && pages.iter().all(|page| page.contains("&lt;i&gt;") && !page.contains("=<i>"))
    );
    assert!(tables.contains("'=<i>") && !tables.split(['\t', '\n']).any(|cell| cell.starts_with('=')));
    dir.refuses("call -t c.bed -n ../up", &["--name", "slash"]);
}

#[test]
#[ignore = "needs pyBigWig"]
fn another_reader_opens_a_bigwig_of_a_tiny_genome_or_without_signal() {
    let dir = Dir::new();
    dir.write("one.bed", "c 2 5 r 0 +\n").write("none.bed", "").write("g", "c 7\n");
    dir.run("build one.bed none.bed --genome g -o p.cpk");
    for (column, value) in [("one", "1.0"), ("none", "0.0")] {
        dir.run(&format!("query p.cpk --columns {column} -o t.bw"));
        let read = dir.shell("python3 -c 'import pyBigWig; print(pyBigWig.open(\"t.bw\").intervals(\"c\"))'");
        assert_eq!(read.trim(), format!("((0, 7, {value}),)"));
    }
}

#[test]
#[ignore = "needs ../shared and samtools"]
fn the_valid_sam_files_of_hts_specs_give_the_counts_of_samtools() {
    let dir = Dir::new();
    let (mut files, mut reads) = (0, 0);
    for entry in fs::read_dir(shared("formats/hts-specs/sam_passed")).unwrap() {
        let path = entry.unwrap().path();
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        fs::copy(&path, dir.path("a.sam")).unwrap();
        if !text.contains("@SQ\t") {
            dir.refuses("build a.sam -o p.cpk", &["contig"]);
            continue;
        } else if path.ends_with("rnext.pass.sam") {
            dir.refuses("build a.sam -o p.cpk", &["name of over 1000 bytes"]);
            continue;
        }
        for mapq in [0, 30] {
            dir.run(&format!("build a.sam --keep-dup all --min-mapq {mapq} -o p.cpk"));
            let sums = dir.run("query p.cpk --sum");
            let ours: u64 = rows(&sums).iter().map(|row| row[3].parse::<u64>().unwrap()).sum();
            // samtools also counts reads that start beyond their contig's end, where there is no bin.
            let theirs = dir.shell(&format!(
                "samtools view -h -F 0xB04 -q {mapq} -e '!flag.paired || flag.munmap || flag.read1 || !flag.read2' a.sam |
                 awk -F '\\t' '/^@SQ/ {{ for (i = 2; i <= NF; i++) tag[substr($i, 1, 2)] = substr($i, 4); size[tag[\"SN\"]] = tag[\"LN\"] + 0 }}
                     !/^@/ && $4 <= size[$3] {{ n++ }} END {{ print n + 0 }}'"
            ));
            assert_eq!(ours.to_string(), theirs.trim(), "{path:?} at quality {mapq}");
            reads += ours;
        }
        files += 1;
    }
    println!("{files} files, {reads} reads");
    assert!(files > 0 && reads > files);
}
