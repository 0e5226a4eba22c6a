//! Signals, full disks, closed pipes, and outputs that would destroy data.

use crate::field_cases::site_on_background;
use crate::support::Dir;

fn study() -> Dir {
    let dir = Dir::new();
    dir.write("ip.bed", site_on_background("c", 60_000)).write("g", "c 20000000\n");
    dir.run("build ip.bed --genome g -o p.cpk");
    dir
}

/// Starts a build that waits on a pipe, sends it `signal`, then lets it finish. Returns its exit status.
fn signalled(dir: &Dir, signal: &str) -> String {
    dir.shell(&format!(
        "mkfifo pipe; TMPDIR=. ctrlpack build pipe --genome g -o p.cpk & exec 3> pipe
         until compgen -G 'ctrlpack-*' > /dev/null; do sleep 0.01; done
         kill -{signal} $!; [ {signal} != HUP ] || {{ cat ip.bed >&3; exec 3>&-; }}
         status=0; wait $! || status=$?; rm pipe; printf $status"
    ))
}

#[test]
fn a_signal_leaves_the_old_output_and_only_kill_9_leaves_a_temporary_file() {
    let dir = study();
    let (files, pack) = (dir.files(), dir.bytes("p.cpk"));
    for signal in ["INT", "TERM"] {
        assert_eq!((signalled(&dir, signal), dir.files()), ("130".into(), files.clone()));
    }
    assert_eq!((signalled(&dir, "KILL"), dir.bytes("p.cpk")), ("137".into(), pack));
}

#[test]
fn a_run_that_is_off_the_terminal_outlives_a_hangup() {
    let dir = study();
    assert_eq!(signalled(&dir, "HUP"), "0");
    assert!(dir.run("query p.cpk --sum").starts_with("#chrom\tstart\tend\tpipe\n"));
}

#[test]
fn a_write_that_fails_leaves_every_old_output_and_no_other_file() {
    let dir = study();
    let contents = || dir.files().iter().map(|name| (name.clone(), dir.bytes(name))).collect::<Vec<_>>();
    for command in [
        "build ip.bed --genome g --bin-size 5 -o q.cpk",
        "query p.cpk -o q.tsv",
        "query p.cpk -o q.bw",
        "call -t ip.bed",
        "diff -t ip.bed -c ip.bed",
    ] {
        dir.run(command);
        let before = contents();
        let said = dir.shell(&format!("ulimit -f 1; ctrlpack {command} 2>&1 || echo status $?"));
        assert!(said.contains("File too large") && said.ends_with("status 1\n"), "{command}: {said}");
        assert!(contents() == before, "{command}");
    }
}

#[test]
fn closed_pipes_end_quietly_and_cost_no_file() {
    let dir = study();
    assert_eq!(dir.shell("(ctrlpack query p.cpk | head -c 6) 2>&1"), "#chrom");
    dir.shell("ctrlpack call -t ip.bed 2>&1 | true");
    assert!(dir.read("NA_peaks.narrowPeak").starts_with("c\t"));
}

#[test]
fn an_output_never_replaces_an_input_and_a_pack_replaces_no_other_kind_of_file() {
    let dir = study();
    dir.write("NA_summits.bed", dir.bytes("ip.bed"));
    for command in ["subset p.cpk -o ./p.cpk", "query p.cpk -o p.cpk", "call -t NA_summits.bed"] {
        dir.refuses(command, &["also an input"]);
    }
    dir.refuses("build -o NA_summits.bed ip.bed --genome g", &["not a pack"]);
    assert_eq!(dir.bytes("NA_summits.bed"), dir.bytes("ip.bed"));
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_reads_are_read() {
    let dir = study();
    dir.write("bad.bed", "c 9 1\n");
    for (command, cause) in [
        ("call -t bad.bed --outdir g/out", "--outdir"),
        ("diff -t bad.bed -c bad.bed --outdir g", "--outdir"),
        ("bias -t bad.bed --pack p.cpk --outdir g", "--outdir"),
        ("build bad.bed --genome g -o .", "directory"),
        ("build bad.bed --genome g -o -", "standard output"),
        ("build bad.bed --genome g -o none/p.cpk", "none/p.cpk"),
    ] {
        dir.refuses(command, &[cause]);
    }
}

#[test]
fn input_past_a_limit_is_refused_with_that_limit() {
    let dir = study();
    for (flags, text, limit) in [
        ("--genome g --manifest", format!("path\n{}", "ip.bed\n".repeat(30_001)), "30000"),
        ("--genome g --manifest", format!("path\n{}", "ip.bed\n".repeat(4097)), "4096"),
        ("--genome g --manifest", format!("path,note\nip.bed,{}\n", "x".repeat(70_000)), "65536"),
        ("--genome g", "x".repeat(17 << 20), "16777216"),
        ("ip.bed --genome", "c 4294967296\n".into(), "4294967295"),
        ("ip.bed --bin-size 1 --genome", "c 4000000001\n".into(), "4000000000"),
    ] {
        dir.write("large", text).refuses(&format!("build -o q.cpk {flags} large"), &[limit]);
    }
}

#[test]
fn a_damaged_bigwig_gives_one_error_and_no_panic() {
    let dir = study();
    dir.run("query p.cpk -o t.bw");
    let mut bytes = dir.bytes("t.bw");
    let data = u64::from_le_bytes(bytes[16..24].try_into().unwrap()) as usize;
    bytes[data + 8..data + 40].fill(0xff);
    let said = dir.write("t.bw", bytes).shell("! ctrlpack build --track t=t.bw -o q.cpk 2>&1");
    assert!(said.starts_with("error: t.bw") && said.lines().count() == 1, "{said}");
}
