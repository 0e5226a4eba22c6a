#!/usr/bin/env python3
"""Compare ranking by raw and by purified signal: on simulated sites, and by the motifs of real peaks."""

import argparse
import csv
import sys
import tempfile
from pathlib import Path

from benchmark_diff import output
from evaluate import REAL_IPS

RANKINGS = ("observed", "purified")


class Evaluation:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.ctrlpack, self.shared = arguments.ctrlpack, arguments.shared
        self.scratch, self.pack = scratch, scratch / "predictors.cpk"

    def purify(self, ip: Path, pack: Path, regions: Path, *options: str | Path) -> list[dict[str, str]]:
        inputs: list[str | Path] = ["-t", ip, "--pack", pack, "--regions", regions]
        output(self.ctrlpack, "bias", "--quiet", *inputs, *options, "--outdir", self.scratch)
        with (self.scratch / "NA_purified.tsv").open() as table:
            return list(csv.DictReader(table, delimiter="\t"))

    def compare(self, ip: Path, peaks: Path, fasta: Path, motif: str, *options: str | Path) -> None:
        rows = self.purify(ip, self.pack, peaks, *options)
        ranked = self.scratch / "ranked.narrowPeak"
        for ranking in RANKINGS:
            # The scorer ranks by column 8.
            lines = (f"{r['chrom']} {r['start']} {r['end']} . 0 . 0 {r[ranking]} 0 64\n" for r in rows)
            ranked.write_text("".join(lines))
            rates = output(sys.executable, self.shared / "tools/motif_rate.py", ranked, fasta, motif)
            print(f"{ip.name:32}{len(rows):6} peaks  {ranking:10}{rates}", end="")

    def chr22(self) -> None:
        data = self.shared / "data/chr22"
        fasta, controls = data / "chr22.partial.fa.gz", sorted((data / "controls").iterdir())
        output(self.ctrlpack, "build", "--quiet", *controls, "--gc", fasta, "-o", self.pack)
        for name, (motif, _) in REAL_IPS.items():
            self.compare(
                data / f"ip/{name}.bed.gz", data / f"macs3/{name}.matched.narrowPeak.gz", fasta, motif
            )

    def fly(self) -> None:
        data = self.shared / "data/fly"
        fasta, controls = data / "dm6.padded.fa.gz", sorted(data.glob("input_*.bam"))
        output(self.ctrlpack, "build", "--quiet", *controls, "--gc", fasta, "-o", self.pack)
        # Only the first megabase of each contig has reads.
        rest = self.scratch / "rest.bed"
        rest.write_text("".join(f"{contig}\t1000000\t30000000\n" for contig in ("chr2L", "chr2R")))
        for ip in sorted(data.glob("ip_*.bam")):
            settings = ["--quiet", "-p", "0.05", "--outdir", str(self.scratch)]
            output(self.ctrlpack, "call", "-t", ip, "--pack", self.pack, *settings)
            self.compare(ip, self.scratch / "NA_peaks.narrowPeak", fasta, "Trl", "--blacklist", rest)

    def simulated(self, seed: int) -> None:
        """Ranks all windows of 500 bp, and counts the sites among as many of the best as there are sites."""
        study, windows = self.scratch / "study", self.scratch / "windows.bed"
        output(self.ctrlpack, "simulate", "--quiet", "--bed", f"--seed={seed}", "--outdir", study)
        sizes = [line.split() for line in (study / "genome.sizes").read_text().splitlines()]
        windows.write_text(
            "".join(f"{n} {at} {at + 500}\n" for n, size in sizes for at in range(0, int(size), 500))
        )
        listed = [line.split() for line in (study / "true_sites.bed").read_text().splitlines()]
        sites = {(site[0], int(site[1]) // 500) for site in listed}
        rows = self.purify(study / "ip.bed", study / "controls.cpk", windows)
        for ranking in RANKINGS:
            best = sorted(rows, key=lambda row: -float(row[ranking]))[: len(sites)]
            found = sum((row["chrom"], int(row["start"]) // 500) in sites for row in best)
            print(f"simulated, seed {seed}: {ranking:10}{found} of {len(sites)} sites")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default="../shared", help="the real data and the motif scorer")
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    with tempfile.TemporaryDirectory() as scratch:
        evaluation = Evaluation(parser.parse_args(), Path(scratch))
        for seed in range(1, 4):
            evaluation.simulated(seed)
        evaluation.fly()
        evaluation.chr22()


if __name__ == "__main__":
    main()
