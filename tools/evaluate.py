#!/usr/bin/env python3
"""Scores ctrlpack's peaks beside those of MACS3, and prints the tables of docs/accuracy.md.

MACS3 gets each IP's matched control, and ctrlpack never does. Studies and MACS3's peaks are kept in the work
directory, so a second run repeats only ctrlpack's calls.
"""

import argparse
import bisect
import csv
import importlib
import json
import os
import runpy
import statistics
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

SEEDS = (31, 32, 33)
MEGABASES = 40
# A peak finds a site if it covers it, give or take this many bases.
SLACK = 50
NARROW_STUDIES = {
    "60 controls": "",
    "Cell type not in the pack": "--novel-cell-type",
    "5 controls": "--controls 5",
    "Weak sites": "--enrichment 5 --sites-per-mb 40",
    "Shallow IP, short fragments": "--reads-per-mb 4000 --fragment-length 130 --enrichment 16",
    "Pairs": "--paired --fragment-length 280",
    "Yeast depth, 3 controls": "--megabases 6 --controls 3 --control-depth 30 --reads-per-mb 300000 --enrichment 2",
}
BROAD_STUDIES = {
    "Threefold, a tenth of the genome": "--broad --enrichment 3 --sites-per-mb 4",
    "Threefold, a third of the genome": "--broad --enrichment 3 --sites-per-mb 20",
    "Sixfold, cell type not in the pack": "--broad --enrichment 6 --sites-per-mb 8 --novel-cell-type",
}
# Each real IP's motif and matched control.
REAL_IPS = {
    "CTCF_GM12878": ("CTCF", "GM12878_macs_input"),
    "REST_Jurkat_FC1592": ("REST", "Jurkat_mock_FC1592"),
    "REST_Jurkat_FC1862": ("REST", "Jurkat_mock_FC1862"),
    "REST_Jurkat_FC2002": ("REST", "Jurkat_mock_FC2002"),
    "ER_MCF7_untreated_rep1": ("ESR1", "MCF7_input"),
    "ER_MCF7_untreated_rep3": ("ESR1", "MCF7_input"),
}

Rows = list[list[str]]


def run(*words: object) -> None:
    subprocess.run([str(word) for word in words], check=True, capture_output=True)


def rows(path: Path) -> Rows:
    return [line.split("\t") for line in path.read_text().splitlines()]


def print_table(headings: str, lines: list[list[object]]) -> None:
    print(f"\n| {headings} |\n" + "|---" * (headings.count("|") + 1) + "|")
    for line in lines:
        print("| " + " | ".join(map(str, line)) + " |", flush=True)


@dataclass
class Bench:
    ctrlpack: str
    macs3: str
    work: Path

    def study(self, flags: str, seed: int) -> Path:
        folder = self.work / f"{flags.replace(' ', '')}-{seed}".strip("-")
        if not (folder / "true_sites.bed").exists():
            size = [] if "--megabases" in flags else ["--megabases", MEGABASES]
            run(self.ctrlpack, "simulate", "--bed", "--outdir", folder, "--seed", seed, *size, *flags.split())
        return folder

    def call(self, reads: Path, pack: Path, *flags: object) -> Path:
        run(self.ctrlpack, "call", "-t", reads, "--pack", pack, "-n", "ours", "--outdir", self.work, *flags)
        return self.work / ("ours_peaks.broadPeak" if "--broad" in flags else "ours_peaks.narrowPeak")

    def call_macs(self, study: Path, flags: str) -> Path:
        broad = ["--broad"] if "--broad" in flags else []
        peaks = study / ("macs_peaks.broadPeak" if broad else "macs_peaks.narrowPeak")
        if not peaks.exists():
            bases = sum(int(length) for _, length in rows(study / "genome.sizes"))
            words = flags.split()
            # MACS3 is told the true fragment length, and to allow for depth in removing duplicates.
            length = words[words.index("--fragment-length") + 1] if "--fragment-length" in words else 200
            reads = (
                ["-f", "BEDPE"] if "--paired" in words else ["-f", "BED", "--nomodel", "--extsize", length]
            )
            duplicates = ["--keep-dup", "all"] if "--control-depth" in words else []
            files = ["-t", study / "ip.bed", "-c", study / "matched_control.bed", "--outdir", study]
            run(
                self.macs3,
                "callpeak",
                *files,
                *reads,
                *duplicates,
                *broad,
                "-g",
                int(0.9 * bases),
                "-n",
                "macs",
            )
        return peaks


@dataclass
class Score:
    sites: int = 0
    found: int = 0
    calls: int = 0
    false: int = 0

    def add(self, peaks: Rows, sites: Rows) -> dict[tuple[str, int], int]:
        """Counts one study, and returns each found site's distance from its peak's summit."""
        positions: dict[str, list[int]] = defaultdict(list)
        for contig, position, *_ in sites:
            positions[contig].append(int(position))
        distances = {}
        for peak in peaks:
            own, start, end = positions[peak[0]], int(peak[1]), int(peak[2])
            held = own[bisect.bisect_left(own, start - SLACK) : bisect.bisect_left(own, end + SLACK)]
            distances.update({(peak[0], site): abs(start + int(peak[9]) - site) for site in held})
            self.false += not held
        self.sites += len(sites)
        self.found += len(distances)
        self.calls += len(peaks)
        return distances

    def cells(self) -> list[str]:
        return [f"{1 - self.found / self.sites:.1%}", f"{self.false / max(self.calls, 1):.1%}"]


def narrow(bench: Bench) -> None:
    lines: list[list[object]] = []
    for name, flags in NARROW_STUDIES.items():
        ours, theirs = Score(), Score()
        errors: list[tuple[int, int]] = []
        for study in (bench.study(flags, seed) for seed in SEEDS):
            sites = rows(study / "true_sites.bed")
            by_us = ours.add(rows(bench.call(study / "ip.bed", study / "controls.cpk")), sites)
            by_them = theirs.add(rows(bench.call_macs(study, flags)), sites)
            errors += [(by_us[site], by_them[site]) for site in by_us.keys() & by_them.keys()]
        summits = [f"{statistics.median(side):g}" for side in zip(*errors, strict=True)]
        lines.append(
            [
                name,
                *(
                    f"{a} / {b}"
                    for a, b in zip([*ours.cells(), summits[0]], [*theirs.cells(), summits[1]], strict=True)
                ),
            ]
        )
    print_table(
        "Study (ctrlpack / MACS3) | Sites missed | Calls that are false | Median summit error, bp", lines
    )


def null(bench: Bench) -> None:
    lines: list[list[object]] = []
    for name in ("60 controls", "Cell type not in the pack", "5 controls"):
        studies = [bench.study(NARROW_STUDIES[name], seed) for seed in SEEDS]
        counts = [
            ", ".join(
                str(len(rows(bench.call(study / "matched_control.bed", study / "controls.cpk", *mode))))
                for study in studies
            )
            for mode in ([], ["--broad"])
        ]
        lines.append([name, *counts])
    print_table("A control as the IP | Narrow peaks, by seed | Broad peaks, by seed", lines)


def jaccard(called: Rows, truth: Rows) -> float:
    """Bases in both over bases in either."""
    changes = sorted((row[0], int(row[end]), 3 - 2 * end) for row in called + truth for end in (1, 2))
    bases, depth, before = [0, 0, 0], 0, 0
    for _, position, step in changes:
        bases[depth] += position - before
        depth, before = depth + step, position
    return bases[2] / (bases[1] + bases[2])


def broad(bench: Bench) -> None:
    lines: list[list[object]] = []
    for name, flags in BROAD_STUDIES.items():
        scores = []
        for study in (bench.study(flags, seed) for seed in SEEDS):
            both = (
                bench.call(study / "ip.bed", study / "controls.cpk", "--broad"),
                bench.call_macs(study, flags),
            )
            scores.append([jaccard(rows(peaks), rows(study / "true_sites.bed")) for peaks in both])
        lines.append([name, *(f"{statistics.mean(side):.3f}" for side in zip(*scores, strict=True))])
    print_table("Domains | ctrlpack, Jaccard index | MACS3", lines)


def real(bench: Bench, shared: Path) -> None:
    data, pack = shared / "data/chr22", bench.work / "chr22.cpk"
    controls = sorted((data / "controls").iterdir())
    run(bench.ctrlpack, "build", *controls, "--genome", data / "chr22.chrom.sizes", "-o", pack)
    rates = runpy.run_path(str(shared / "tools/motif_rate.py"))["rates"]
    scores = {}
    for name, (motif, control) in REAL_IPS.items():
        reads, macs = data / f"ip/{name}.bed.gz", bench.work / f"{name}_peaks.narrowPeak"
        ours = bench.call(reads, pack, "--exclude", f"id={control}", "-p", 0.05)
        if not macs.exists():
            length = json.loads((bench.work / "ours_qc.json").read_text())["fragment_length"]
            files = [
                "-t",
                reads,
                "-c",
                data / f"controls/{control}.bed.gz",
                "--outdir",
                bench.work,
                "-n",
                name,
            ]
            run(
                bench.macs3,
                "callpeak",
                *files,
                "-f",
                "BED",
                "-g",
                "3.49e7",
                "-p",
                0.05,
                "--nomodel",
                "--extsize",
                length,
            )
        all_peaks = ours, macs, data / f"macs3/{name}.matched.narrowPeak.gz"
        scores[name] = [
            statistics.mean(rates(peaks, data / "chr22.partial.fa.gz", motif).values()) for peaks in all_peaks
        ]
    scores["Mean"] = [statistics.mean(side) for side in zip(*scores.values(), strict=True)]
    print_table(
        "IP | ctrlpack, motif rate | MACS3 3.1.0 | MACS3 3.0.4",
        [[name, *(f"{rate:.3f}" for rate in rates)] for name, rates in scores.items()],
    )

    counts = {}
    for reads in controls:
        name = reads.name.removesuffix(".bed.gz")
        counts[name] = len(rows(bench.call(reads, pack, "--exclude", f"id={name}")))
    print_table("Real control as the IP | Peaks", [*map(list, counts.items()), ["All", sum(counts.values())]])


def readers(bench: Bench) -> None:
    """Hands one call's files to other tools, which must be on the path or importable."""
    study, work = bench.study("", SEEDS[0]), bench.work
    peaks = bench.call(study / "ip.bed", study / "controls.cpk", "--bigwig")
    run(
        "multiqc",
        "--force",
        "--no-version-check",
        "--module",
        "macs2",
        "--outdir",
        work,
        work / "ours_peaks.xls",
    )
    general = next(csv.DictReader((work / "multiqc_data/multiqc_macs.txt").open(), delimiter="\t"))
    merged = subprocess.check_output(["bedtools", "merge", "-d", "-1", "-i", peaks]).count(b"\n")
    contig, start, *_, offset = rows(peaks)[0]
    summit, open_bigwig = int(start) + int(offset), importlib.import_module("pyBigWig").open
    tracks = {
        name: open_bigwig(str(work / f"ours_{name}.bw"))
        for name in ("pileup", "background", "fold_change", "pvalue")
    }
    values = {name: round(track.values(contig, summit, summit + 1)[0], 2) for name, track in tracks.items()}
    browser = [
        "chromium",
        "--headless",
        "--disable-background-networking",
        f"--user-data-dir={work}/chromium",
    ]
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
    page = subprocess.run(
        [*browser, *sandbox, "--dump-dom", work / "ours_report.html"], check=True, capture_output=True
    )
    lines: list[list[object]] = [
        ["MultiQC", general],
        ["bedtools", f"{merged} of {len(rows(peaks))} peaks"],
        ["pyBigWig, at the first summit", values],
        ["Chromium", f"{page.stdout.count(b'<svg')} figures"],
    ]
    print_table("Reader | What it read", lines)


def main() -> None:
    simulated = {"narrow": narrow, "null": null, "broad": broad, "readers": readers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=[*simulated, "real"], help="narrow, null, broad, readers, real"
    )
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    parser.add_argument("--macs3", default="macs3")
    parser.add_argument("--work", type=Path, required=True, help="a directory outside the checkout")
    parser.add_argument(
        "--shared", type=Path, default=Path("../shared"), help="the real data and motif_rate.py"
    )
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(arguments.ctrlpack, arguments.macs3, arguments.work)
    for part in arguments.parts:
        real(bench, arguments.shared) if part == "real" else simulated[part](bench)


if __name__ == "__main__":
    main()
