#!/usr/bin/env python3
"""Times ctrlpack beside its peers on the simulated full study, and prints the table of docs/benchmarks.md.

The first run installs MACS3 and deepTools, for which it needs Python 3.12 or later, and simulates the study,
which takes 12 GB of the work directory. samtools, bedtools and gzip must be on the path.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

PEERS = ["macs3==3.1.0", "deeptools"]
FULL_STUDY = "--controls 440 --cell-types 40 --megabases 3209.286 --contigs 24"
# deepTools is compared on a tenth of the genome, to keep the run short.
SMALL_STUDY = "--controls 1 --megabases 300"
# Shapes that nothing was tuned on: how each is simulated, MACS3's genome size, and the flags that both get.
SHAPES = {
    "Deep yeast, 3 controls": (
        "--megabases 12 --contigs 16 --reads-per-mb 400000 --controls 3",
        "1.2e7",
        "--nomodel --extsize 200",
    ),
    "Thin human, 3 controls": ("--megabases 3209 --contigs 24 --reads-per-mb 1000 --controls 3", "hs", ""),
    "Paired reads, 60 controls, 300 Mb": ("--megabases 300 --paired", "3e8", "-f BAMPE"),
    "`--broad`, 60 controls, 300 Mb": ("--megabases 300 --broad --sites-per-mb 3", "3e8", "--broad"),
    "`-B --SPMR`, 60 controls, 300 Mb": ("--megabases 300", "3e8", "-B --SPMR"),
}

Row = tuple[str, str, str, bool]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


@dataclass
class Bench:
    ctrlpack: str
    peers: Path
    work: Path
    fly: Path
    repeats: int

    def once(self, *commands: str) -> Cost:
        """Runs some commands side by side in the work directory."""
        started = time.perf_counter()
        quiet = subprocess.DEVNULL
        children = [
            subprocess.Popen(shlex.split(line), cwd=self.work, stdout=quiet, stderr=quiet)
            for line in commands
        ]
        ends = [os.wait4(child.pid, 0) for child in children]
        wall = time.perf_counter() - started
        if any(status for _, status, _ in ends):
            sys.exit(f"failed in {self.work}: {commands}")
        cpu = sum(usage.ru_utime + usage.ru_stime for _, _, usage in ends)
        return Cost(wall, cpu, max(usage.ru_maxrss for _, _, usage in ends) * 1024 / 1e6)

    def race(self, *commands: str, repeats: int = 0) -> list[Cost]:
        """The quickest run of each command, with its inputs in the page cache.

        The commands take turns, so that a machine that slows down for a while slows them all.
        """
        inputs = {word for line in commands for word in shlex.split(line) if word.endswith((".bam", ".cpk"))}
        self.once(shlex.join(["cat", *(word for word in inputs if (self.work / word).exists()), os.devnull]))
        rounds = [[self.once(line) for line in commands] for _ in range(repeats or self.repeats)]
        return [min(runs, key=lambda cost: cost.wall) for runs in zip(*rounds, strict=True)]

    def time(self, command: str, repeats: int = 0) -> Cost:
        return self.race(command, repeats=repeats)[0]

    def ours(self, arguments: str, repeats: int = 0) -> Cost:
        return self.time(f"{self.ctrlpack} {arguments}", repeats=repeats)

    def make(self, product: str, command: str) -> None:
        if not (self.work / product).exists():
            self.once(command)

    def prepare(self) -> None:
        if not (self.peers / "bin/macs3").exists():
            self.once(f"{sys.executable} -m venv {self.peers}")
            self.once(f"{self.peers}/bin/pip install {' '.join(PEERS)}")
        self.make("full/true_sites.bed", f"{self.ctrlpack} simulate --outdir full {FULL_STUDY}")
        self.make("compact.cpk", f"{self.ctrlpack} subset full/controls.cpk --compact -o compact.cpk")
        self.make("small/true_sites.bed", f"{self.ctrlpack} simulate --outdir small {SMALL_STUDY}")
        for name in ("ip", "matched_control"):
            self.make(f"small/{name}.bam.bai", f"samtools index small/{name}.bam")
        rows = "".join(f"{name}\tfull/ip.bam\n" for name in "abc")
        (self.work / "sheet.tsv").write_text(f"name\ttreatment\n{rows}")

    @cached_property
    def full(self) -> dict[str, Cost]:
        """The runs on the full study that several rows share."""
        call, macs = (
            f"{self.ctrlpack} call -t full/ip.bam --outdir out",
            f"{self.macs} -t full/ip.bam --outdir out",
        )
        lines = {
            "call": f"{call} --pack full/controls.cpk",
            "macs": f"{macs} -c full/matched_control.bam",
            "compact": f"{call} --pack compact.cpk",
            "macs alone": macs,
            "one control": f"{call} --pack full/controls.cpk --columns control001",
            "three IPs": f"{self.ctrlpack} call --samples sheet.tsv --pack full/controls.cpk --outdir out",
            "build": f"{self.ctrlpack} build full/ip.bam full/matched_control.bam -o two.cpk",
            "samtools": "samtools view -c full/ip.bam",
        }
        return dict(zip(lines, self.race(*lines.values()), strict=True))

    @property
    def macs(self) -> str:
        return f"{self.peers}/bin/macs3 callpeak"

    def against_samtools(self, work: str, cpu: float, most: float) -> Row:
        samtools = self.full["samtools"].cpu
        figure = f"{cpu:.1f} CPU s, {cpu / samtools:.2f} times samtools' {samtools:.1f}"
        return work, figure, f"at most {most:g}", cpu <= most * samtools


def faster(work: str, ours: float, theirs: float, least: float) -> Row:
    figure = f"{ours:.3g} s against {theirs:.3g}: {theirs / ours:.2f} times as fast"
    return work, figure, f"at least {least:g}", theirs >= least * ours


def calling(bench: Bench) -> Iterator[Row]:
    call, macs, alone, one = (bench.full[run] for run in ("call", "macs", "macs alone", "one control"))
    yield faster("`call`, 440 controls, against MACS3 with one", call.wall, macs.wall, 2.5)
    yield faster("The same, against MACS3 with none", call.wall, alone.wall, 1)
    figure = f"{call.megabytes:.0f} MB; MACS3 takes {macs.megabytes:.0f}"
    yield "Its memory, mapped pages included", figure, "at most 350", call.megabytes <= 350
    yield bench.against_samtools(
        "Both ridge passes: `call` with 440 controls less with 1", call.cpu - one.cpu, 0.5
    )


def compact(bench: Bench) -> Iterator[Row]:
    call, macs = bench.full["compact"], bench.full["macs"]
    yield faster("`call` on the compact pack, against MACS3 with one control", call.wall, macs.wall, 1)
    for form, pack, most in (("Plain", "full/controls.cpk", 1.40), ("Compact", "compact.cpk", 1.16)):
        info = json.loads(subprocess.check_output([bench.ctrlpack, "info", "--json", bench.work / pack]))
        figure = f"{info['bits_per_cell']:.3f} bits a cell, {info['bytes'] / 1e9:.2f} GB"
        yield f"{form} size", figure, f"at most {most:.2f}", info["bits_per_cell"] <= most


def batch(bench: Bench) -> Iterator[Row]:
    further = (bench.full["three IPs"].cpu - bench.full["call"].cpu) / 2
    yield bench.against_samtools("Each further IP in a batch", further, 1.5)


def building(bench: Bench) -> Iterator[Row]:
    yield bench.against_samtools("`build`, for each BAM", bench.full["build"].cpu / 2, 1.25)
    bams = "small/ip.bam small/matched_control.bam"
    ours, summary = bench.race(
        f"{bench.ctrlpack} build {bams} -o two.cpk",
        f"{bench.peers}/bin/multiBamSummary bins -b {bams} -bs 100 -p max -o out/x.npz",
    )
    yield faster("`build` of 300 Mb, against `multiBamSummary`", ours.wall, summary.wall, 10)


def gram(bench: Bench) -> Iterator[Row]:
    verify = bench.ours("verify full/controls.cpk", repeats=1)
    yield bench.against_samtools("YᵀY, as part of `verify`, which is timed whole", verify.cpu, 10)


def queries(bench: Bench) -> Iterator[Row]:
    query = bench.ours("query full/controls.cpk chr2:5,000,001-5,001,000", repeats=100).wall
    empty = bench.time("true", repeats=100).wall
    figure = f"{query * 1000:.1f} ms, {query / empty:.1f} times an empty process"
    yield "`query` of 1 kb, 440 controls", figure, "under 20", query < 20 * empty
    region = "query full/controls.cpk chr2:1-20,000,000"
    bench.make("text.tsv.gz", f"sh -c '{bench.ctrlpack} {region} | gzip -1 > text.tsv.gz'")
    ours, gzip = bench.race(f"{bench.ctrlpack} {region}", "gzip -dc text.tsv.gz")
    yield faster("`query` of 20 Mb as text, against `gzip -d`", ours.wall, gzip.wall, 1)


def fly(bench: Bench) -> Iterator[Row]:
    bench.once(
        f"{bench.ctrlpack} build {' '.join(map(str, sorted(bench.fly.glob('input_?.bam'))))} -o fly.cpk"
    )
    call = f"{bench.ctrlpack} call -t {bench.fly}/ip_2.bam --pack fly.cpk --outdir out"
    reads = f"-t {bench.fly}/ip_2.bam -c {bench.fly}/input_2.bam -f BAM --tsize 50 -g dm --nomodel"
    ours, macs = bench.race(call, f"{bench.macs} {reads} --outdir out", repeats=20)
    yield faster("`call` on real fly reads, against MACS3", ours.wall, macs.wall, 5)


def threads(bench: Bench) -> Iterator[Row]:
    line = f"{bench.ctrlpack} call -t full/ip.bam --pack full/controls.cpk --threads"
    one, two = (
        run.wall for run in bench.race(*(f"{line} {count} --outdir out" for count in (1, 2)), repeats=1)
    )
    copies = bench.once(f"{line} 1 --outdir out", f"{line} 1 --outdir out/copy").wall
    figure = f"a gain of {one / two:.2f}; two copies gain {2 * one / copies:.2f}"
    yield "Two threads", figure, "within 10%", one / two >= 0.9 * 2 * one / copies


def shapes(bench: Bench) -> Iterator[Row]:
    for index, (name, (study, size, flags)) in enumerate(SHAPES.items()):
        at = f"shape{index}"
        bench.make(f"{at}/true_sites.bed", f"{bench.ctrlpack} simulate --outdir {at} --seed 9 {study}")
        shared = f"-t {at}/ip.bam {flags} -g {size} --outdir out"
        ours, macs = bench.race(
            f"{bench.ctrlpack} call {shared} --pack {at}/controls.cpk",
            f"{bench.macs} {shared} -c {at}/matched_control.bam",
        )
        yield faster(name, ours.wall, macs.wall, 2)


def formats(bench: Bench) -> Iterator[Row]:
    for name in ("ip", "matched_control"):
        bam = f"small/{name}.bam"
        bench.make(f"small/{name}.bed.gz", f"sh -c 'bedtools bamtobed -i {bam} | gzip > small/{name}.bed.gz'")
    reads = "-t small/ip.bed.gz -c small/matched_control.bed.gz -f BED -g 3e8 --outdir out"
    ours, macs = bench.race(f"{bench.ctrlpack} call {reads}", f"{bench.macs} {reads}")
    yield faster("Gzipped BED, the matched control for both, 300 Mb", ours.wall, macs.wall, 2)
    bench.make("small/ip.cram", "samtools view -O cram,no_ref -o small/ip.cram small/ip.bam")
    ours, count = bench.race(
        f"{bench.ctrlpack} build small/ip.cram -o two.cpk", "samtools view -c small/ip.cram"
    )
    figure = f"{ours.cpu:.2f} CPU s, {ours.cpu / count.cpu:.2f} times samtools' {count.cpu:.2f}"
    yield "`build` from CRAM, 300 Mb", figure, "at most 1.25", ours.cpu <= 1.25 * count.cpu


def cold(bench: Bench) -> Iterator[Row]:
    def from_disk(command: str) -> float:
        for path in (bench.work / "full").iterdir():
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return bench.once(f"{command} -t full/ip.bam --outdir out").wall

    ours = from_disk(f"{bench.ctrlpack} call --pack full/controls.cpk")
    macs = from_disk(f"{bench.macs} -c full/matched_control.bam")
    yield faster("`call`, 440 controls, from a cold cache", ours, macs, 2)


def main() -> None:
    all_parts: list[Callable[[Bench], Iterator[Row]]] = [
        calling,
        compact,
        batch,
        building,
        gram,
        queries,
        fly,
        threads,
        shapes,
        formats,
        cold,
    ]
    parts = {part.__name__: part for part in all_parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--work", type=Path, required=True, help="a directory outside the checkout")
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    parser.add_argument("--peers", type=Path, help="an environment that has the peers [default: WORK/peers]")
    parser.add_argument("--fly", type=Path, default=Path("../shared/data/fly"), help="the real fly BAMs")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    (work / "out").mkdir(parents=True, exist_ok=True)
    ctrlpack = os.path.abspath(shutil.which(arguments.ctrlpack) or sys.exit("run `make build` first"))
    bench = Bench(
        ctrlpack,
        (arguments.peers or work / "peers").resolve(),
        work,
        arguments.fly.resolve(),
        arguments.repeats,
    )
    bench.prepare()
    print("| Work | Measured | Target | |\n|---|---|---|---|")
    for part in arguments.parts:
        for name, figure, target, met in parts[part](bench):
            print(f"| {name} | {figure} | {target} | {'met' if met else '**missed**'} |", flush=True)


if __name__ == "__main__":
    main()
