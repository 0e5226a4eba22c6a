"""Measure CPU time and peak memory with ten times the reads, controls or peaks, and with 300,000 contigs.

Usage: measure_scaling.py SCRATCH_DIRECTORY, with `ctrlpack` on the path. Prints a Markdown table.
"""

import os
import subprocess
import sys
from pathlib import Path

BASE = "--megabases 1000 --contigs 25 --controls 4 --reads-per-mb 1000 --sites-per-mb 5 --enrichment 30"
STUDIES = {
    "Base": {},
    "10 × reads": {"--reads-per-mb": "10000"},
    "10 × controls": {"--controls": "40"},
    "10 × sites": {"--sites-per-mb": "50"},
    "300,000 contigs": {"--contigs": "300000"},
}
COMMANDS = {
    "build": "build ip.bed matched_control.bed --genome genome.sizes -o built.cpk",
    "call": "call -t ip.bed --pack controls.cpk",
    "call --broad": "call -t ip.bed --pack controls.cpk --broad -n broad",
    "bias": "bias -t ip.bed --pack controls.cpk --regions NA_peaks.narrowPeak",
    "diff": "diff -t ip.bed -c matched_control.bed --genome genome.sizes",
    "query --sum": "query controls.cpk --regions NA_peaks.narrowPeak --sum -o sums.tsv",
}


def cost(arguments: str, directory: Path) -> str:
    """Run ctrlpack on one thread, and give its CPU seconds and peak megabytes."""
    process = subprocess.Popen(["ctrlpack", "--quiet", "--threads", "1", *arguments.split()], cwd=directory)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"ctrlpack {arguments} failed in {directory}")
    return f"{usage.ru_utime + usage.ru_stime:.2f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main() -> None:
    print("| Study | Peaks |", " | ".join(f"`{name}`" for name in COMMANDS), "|")
    print("|---" * (len(COMMANDS) + 2) + "|")
    words = BASE.split()
    for number, (name, changes) in enumerate(STUDIES.items()):
        directory = Path(sys.argv[1]) / str(number)
        if not (directory / "controls.cpk").exists():
            directory.mkdir(parents=True, exist_ok=True)
            design = dict(zip(words[::2], words[1::2], strict=True)) | changes
            cost("simulate --bed --outdir . " + " ".join(map(" ".join, design.items())), directory)
        costs = [cost(command, directory) for command in COMMANDS.values()]
        peaks = (directory / "NA_peaks.narrowPeak").read_text().count("\n")
        print(f"| {name} | {peaks:,} |", " | ".join(costs), "|", flush=True)


if __name__ == "__main__":
    main()
