#!/usr/bin/env python3
"""Time `ctrlpack bias` against samtools, on a study that `ctrlpack simulate` wrote."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from benchmark_diff import measure

# Six decimals in every bin make a track as costly to decode as real ones get. Equal neighbours save nothing.
RANDOM_TRACK = r"""
BEGIN { srand(seed) }
{ for (at = 0; at < $2; at += 5000) printf "%s\t%d\t%d\t0.%06d\n", $1, at, at + 5000, rand() * 1e6 }
"""


def build_predictors(ctrlpack: str, study: Path, pack: Path) -> None:
    """Four tracks and the matched control."""
    tracks = []
    with tempfile.TemporaryDirectory(dir=pack.parent) as scratch:
        for seed in range(4):
            path = Path(scratch, f"{seed}.bedgraph")
            with path.open("w") as out:
                awk = ["awk", "-v", f"seed={seed + 1}", RANDOM_TRACK, str(study / "genome.sizes")]
                subprocess.run(awk, stdout=out, check=True)
            tracks.append(f"--track=track{seed}={path}")
        measure(ctrlpack, "build", study / "matched_control.bam", *tracks, "-o", pack)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument(
        "predictors", type=Path, help="a pack to keep the five predictors in, made if missing"
    )
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    arguments = parser.parse_args()
    ip = arguments.study / "ip.bam"
    if not arguments.predictors.exists():
        build_predictors(arguments.ctrlpack, arguments.study, arguments.predictors)

    floor = measure("samtools", "view", "-c", ip).cpu_seconds
    print(f"samtools view -c: {floor:.1f} CPU s")
    for label, pack, predictors in [
        ("five columns", arguments.predictors, "track0,track1,track2,track3,matched_control"),
        ("controls", arguments.study / "controls.cpk", "controls"),
    ]:
        with tempfile.TemporaryDirectory() as outdir:
            options = ["--quiet", "--predictors", predictors, "--outdir", outdir]
            seconds, megabytes = measure(arguments.ctrlpack, "bias", "-t", ip, "--pack", pack, *options)
        print(f"bias, {label}: {seconds:.1f} CPU s ({seconds / floor:.2f} times), {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
