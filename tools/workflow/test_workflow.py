"""Runs the workflow on a small simulated study. SNAKEMAKE_OPTIONS can send its jobs to a scheduler."""

import csv
import functools
import hashlib
import http.server
import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
import sheets

HERE = Path(__file__).parent
CTRLPACK = os.environ.get("CTRLPACK", str(HERE.parents[1] / "target/release/ctrlpack"))
AWKWARD = '-it\'s a "{name}" $(touch RAN) `touch RAN`; é*'


def ctrlpack(*arguments: str | Path) -> str:
    return subprocess.check_output([CTRLPACK, "--quiet", *arguments], text=True)


def write_table(path: Path, *rows: list[str]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)


def snakemake(directory: Path) -> subprocess.CompletedProcess[str]:
    options = ["--cores", "2", "--keep-going", "--retries", "0", "--configfile", "config.json"]
    options += shlex.split(os.environ.get("SNAKEMAKE_OPTIONS", ""))
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(HERE / "Snakefile"), *options]
    return subprocess.run(
        command, cwd=directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def parts(directory: Path) -> set[tuple[str, int]]:
    return {(path.name, path.stat().st_mtime_ns) for path in directory.glob("parts/*.cpk")}


@pytest.fixture
def url(tmp_path: Path) -> Iterator[str]:
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_it_resumes_bins_only_what_is_new_and_gives_the_peaks_of_a_pack_built_whole(
    tmp_path: Path, url: str
) -> None:
    here = tmp_path
    for seed in "123":
        ctrlpack(
            "simulate", "--outdir", here / seed, "--seed", seed, "--megabases=2", "--controls=1", "--bed"
        )
    first, second, third = (here / seed / "matched_control.bed" for seed in "123")
    first = first.rename(here / f"{AWKWARD}.bed")
    ip = (here / "1/ip.bed").rename(here / f"{AWKWARD} ip.bed")
    md5 = hashlib.md5(second.read_bytes()).hexdigest()
    rows = [
        ["path", "id", "celltype", "md5sum"],
        [first.name, "", AWKWARD],
        [f"{url}/served.bed", "web", "", md5],
    ]
    write_table(here / "controls.csv", *rows)
    write_table(here / "ips.csv", ["name", "treatment"], [AWKWARD, ip.name])
    settings = {"manifest": "controls.csv", "samples": "ips.csv", "genome": "1/genome.sizes", "name": AWKWARD}
    (here / "config.json").write_text(json.dumps({**settings, "ctrlpack": CTRLPACK}))

    shutil.copy(third, here / "served.bed")
    failed = snakemake(here)
    assert failed.returncode != 0
    assert "expected MD5" in next(here.glob("logs/bin/web.*")).read_text()
    before = parts(here)
    assert len(before) == 1 and not (here / "results/controls.cpk").exists()

    shutil.copy(second, here / "served.bed")
    for count, extra in ((2, []), (3, [[str(third), "late"]])):
        write_table(here / "controls.csv", *rows, *extra)
        done = snakemake(here)
        assert done.returncode == 0, done.stdout
        assert before < parts(here) and len(parts(here)) == count
        before = parts(here)
    assert "Nothing to be done" in snakemake(here).stdout

    ctrlpack("build", first, second, third, "--genome", here / "1/genome.sizes", "-o", here / "whole.cpk")
    ctrlpack("call", "-t", ip, "--pack", here / "whole.cpk", f"--name={AWKWARD}", "--outdir", here)
    merged, whole = (
        json.loads(ctrlpack("info", here / pack, "--json")) for pack in ("results/controls.cpk", "whole.cpk")
    )
    assert (
        merged["digest"] == whole["digest"]
        and merged["digest"] in (here / "results/verified.txt").read_text()
    )
    assert (
        merged["name"]
        == merged["columns"][0]["id"]
        == merged["columns"][0]["metadata"]["celltype"]
        == AWKWARD
    )
    [peaks] = here.glob("results/peaks/*/*.narrowPeak")
    assert peaks.read_text() == (here / f"{AWKWARD}_peaks.narrowPeak").read_text() != ""
    assert not list(here.rglob("RAN"))


def test_encode_metadata_gives_the_current_control_alignments_of_one_assembly(tmp_path: Path) -> None:
    header = ["File accession", "File format", "Output type", "File assembly", "Assay", "File Status"]
    files = [
        ["keep", "bam", "alignments", "GRCh38", "Control ChIP-seq", "released"],
        ["old", "bam", "alignments", "hg19", "Control ChIP-seq", "released"],
        ["raw", "bam", "unfiltered alignments", "GRCh38", "Control ChIP-seq", "released"],
        ["reads", "fastq", "reads", "", "Control ChIP-seq", "released"],
        ["gone", "bam", "alignments", "GRCh38", "Control ChIP-seq", "revoked"],
        ["ip", "bam", "alignments", "GRCh38", "TF ChIP-seq", "released"],
    ]
    rows = [[*header, "Biosample term name", "md5sum", "File download URL"]]
    rows += [[*file, "K562", "abc", f"http://127.0.0.1/{file[0]}.bam"] for file in files]
    path = tmp_path / "metadata.tsv"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))

    [control] = sheets.read_controls(path, "hg38", print)
    assert (control.id, control.cells["celltype"]) == ("keep", "K562")
    assert control.source == sheets.Source("http://127.0.0.1/keep.bam", "abc")
    with pytest.raises(sheets.InputError, match="GRCh38 and hg19"):
        sheets.read_controls(path, "", print)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("path\nmissing.bam\n", 'line 2: there is no file "missing.bam"'),
        ("My controls;\r\n\r\nPath;Lab\r\na.bam;X\r\na.bam;Y\r\n", 'line 5: the id "a" is taken'),
        ("path,lab\na.bam,X, Y\n", "line 2: more cells"),
        ("file\na.bam\n", "no header"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_line(tmp_path: Path, text: str, cause: str) -> None:
    (tmp_path / "a.bam").touch()
    (tmp_path / "controls.csv").write_text(text)
    with pytest.raises(sheets.InputError, match=cause):
        sheets.read_controls(tmp_path / "controls.csv", "", print)
