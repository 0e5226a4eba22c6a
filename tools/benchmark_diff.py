#!/usr/bin/env python3
"""Time `ctrlpack diff` on two BAM files against samtools, and its LOESS against R's."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

GENES = 20_000

R_LOESS = """
bins <- read.delim(commandArgs(TRUE)[1])
a <- (bins[[4]] + bins[[5]]) / 2
m <- bins[[4]] / mean(bins[[4]]) * mean(a) - bins[[5]] / mean(bins[[5]]) * mean(a)
control <- loess.control(trace.hat = "approximate")
took <- system.time(suppressWarnings({
  d <- m - fitted(loess(m ~ a, span = 0.6, control = control))
  d <- d / fitted(loess(abs(d) ~ a, span = 0.1, control = control))
}))
cat(nrow(bins), took[[1]] + took[[2]])
"""


class Cost(NamedTuple):
    cpu_seconds: float
    megabytes: float


def measure(*command: str | Path) -> Cost:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {command}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def contigs(bam: Path) -> dict[str, int]:
    lines = [line.split("\t") for line in output("samtools", "view", "-H", bam).splitlines()]
    tags = [{tag[:2]: tag[3:] for tag in line[1:]} for line in lines if line[0] == "@SQ"]
    return {tag["SN"]: int(tag["LN"]) for tag in tags}


def against_samtools(ctrlpack: str, bams: list[Path], scratch: Path) -> None:
    """The whole command, with genes at random places."""
    lengths, draw = contigs(bams[0]), random.Random(1)
    with (scratch / "genes.bed").open("w") as genes:
        for name in draw.choices(list(lengths), list(lengths.values()), k=GENES):
            start = draw.randrange(lengths[name])
            print(name, start, start + int(draw.lognormvariate(10, 1)), sep="\t", file=genes)
    floor = sum(measure("samtools", "view", "-c", bam).cpu_seconds for bam in bams)
    options: list[str | Path] = ["--quiet", "--genes", scratch / "genes.bed", "--outdir", scratch]
    ours = measure(ctrlpack, "diff", "-t", bams[0], "-c", bams[1], *options)
    print(f"samtools view -c on both: {floor:.1f} CPU s")
    print(
        f"diff: {ours.cpu_seconds:.1f} CPU s ({ours.cpu_seconds / floor:.2f} times), {ours.megabytes:.0f} MB"
    )


def against_r(ctrlpack: str, bams: list[Path], scratch: Path) -> None:
    """R's two fits alone against all of `diff`, on stored 1 kb bins of the longest contig.

    R's time grows with the square of the number of tied bins, so a whole genome is out of its reach.
    """
    name, length = max(contigs(bams[0]).items(), key=lambda contig: contig[1])
    sizes, pack, table = scratch / "sizes", scratch / "two.cpk", scratch / "bins.tsv"
    sizes.write_text(f"{name}\t{length}\n")
    measure(ctrlpack, "build", "--quiet", *bams, "--genome", sizes, "--bin-size", "1000", "-o", pack)
    table.write_text(output(ctrlpack, "query", pack, name))
    treatment, control = (f"{pack}:{column}" for column in table.read_text().split(maxsplit=5)[3:5])
    ours = measure(ctrlpack, "diff", "--quiet", "-t", treatment, "-c", control, "--outdir", scratch)
    bins, seconds = output("Rscript", "-e", R_LOESS, table).split()
    print(f"R's LOESS on {bins} bins: {float(seconds):.1f} CPU s")
    print(
        f"diff on them: {ours.cpu_seconds:.3f} CPU s ({float(seconds) / ours.cpu_seconds:.0f} times as fast)"
    )


def main() -> None:
    peers = {"samtools": against_samtools, "r": against_r}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("bams", nargs=2, type=Path, metavar="BAM")
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        peers[arguments.peer](arguments.ctrlpack, arguments.bams, Path(scratch))


if __name__ == "__main__":
    main()
