#!/usr/bin/env python3
"""Measure the import, a remote query and pooling, on studies from `ctrlpack simulate`."""

import argparse
import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmark_diff import measure, output
from evaluate import SEEDS, Bench, Score, print_table, rows, run

# Controls and their cell types. The first is the shape of the published panel.
PANELS = (440, 107), (60, 8)
HEADER_BYTES = 6

NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{ log_format sent $bytes_sent; access_log sent.log sent; server {{ listen 127.0.0.1:{port}; root .; }} }}"""


def info(ctrlpack: str, pack: Path) -> Any:
    return json.loads(output(ctrlpack, "info", pack, "--json"))


def measure_import(arguments: argparse.Namespace, scratch: Path) -> None:
    """Imports matrices of the study's size, which repeat its last contig: writing all of it doubles the time."""
    ctrlpack, piece, pack = arguments.ctrlpack, scratch / "piece.cpk", scratch / "pack.cpk"
    whole = info(ctrlpack, arguments.study / "controls.cpk")
    run(
        ctrlpack,
        "subset",
        arguments.study / "controls.cpk",
        "--contigs",
        whole["contigs"][-1]["name"],
        "-o",
        piece,
    )
    matrices, before = [scratch / "forward", scratch / "reverse"], info(ctrlpack, piece)
    run(Path(ctrlpack).parent / "examples/write_aicontrol", piece, *matrices)
    copies = -(-whole["bins"] // before["bins"])
    for matrix in matrices:
        tokens = matrix.read_bytes()[HEADER_BYTES:]
        with matrix.open("ab") as file:
            file.writelines([tokens] * (copies - 1))
    (scratch / "sizes").write_text("".join(f"copy{copy}\t{before['bins'] * 100}\n" for copy in range(copies)))

    cost = measure(ctrlpack, "import", "aicontrol", *matrices, "--genome", scratch / "sizes", "-o", pack)
    floor = measure("samtools", "view", "-c", arguments.study / "ip.bam").cpu_seconds
    gigabytes = sum(path.stat().st_size for path in matrices) / 1e9
    print(
        f"{copies * before['bins']} bins: {gigabytes:.1f} GB of matrices, {pack.stat().st_size / 1e9:.1f} GB of pack"
    )
    print(f"samtools view -c: {floor:.1f} CPU s")
    print(
        f"import: {cost.cpu_seconds:.0f} CPU s ({cost.cpu_seconds / floor:.1f} times), {cost.megabytes:.0f} MB"
    )


def measure_remote(arguments: argparse.Namespace, scratch: Path) -> None:
    """Counts what nginx sends, headers included."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (scratch / "nginx.conf").write_text(NGINX.format(port=port))
    (scratch / "pack").symlink_to((arguments.study / "controls.cpk").absolute())
    commands = [["info"], ["query", "chr1:50,000,001-50,001,000"], ["query", "chr1:818,701-819,700"]]
    commands.append([*commands[1], "--columns", "control001"])
    with subprocess.Popen(["nginx", "-e", "error.log", "-c", "nginx.conf", "-p", scratch]) as nginx:
        try:
            time.sleep(1)
            for command, *rest in commands:
                (scratch / "sent.log").write_text("")
                measure(arguments.ctrlpack, command, f"http://127.0.0.1:{port}/pack", *rest)
                time.sleep(0.2)
                sent = list(map(int, (scratch / "sent.log").read_text().split()))
                print(f"{' '.join([command, *rest])}: {sum(sent) / 1e6:.2f} MB in {len(sent)} requests")
        finally:
            nginx.terminate()


def measure_pooling(arguments: argparse.Namespace, scratch: Path) -> None:
    """Calls the same IPs against whole and pooled packs."""
    ctrlpack, pack, bench = arguments.ctrlpack, scratch / "subset.cpk", Bench(arguments.ctrlpack, "", scratch)
    lines: list[list[object]] = []
    for controls, cell_types in PANELS:
        studies = [bench.study(f"--controls {controls} --cell-types {cell_types}", seed) for seed in SEEDS]
        for key in ("", "celltype", "lab"):
            score, size = Score(), 0
            for study in studies:
                run(ctrlpack, "subset", study / "controls.cpk", *["--pool-by", key] * bool(key), "-o", pack)
                score.add(rows(bench.call(study / "ip.bed", pack)), rows(study / "true_sites.bed"))
                size += pack.stat().st_size
            columns, megabytes = len(info(ctrlpack, pack)["columns"]), f"{size / len(studies) / 1e6:.1f}"
            lines.append(
                [
                    f"{controls} of {cell_types} cell types",
                    key or "nothing",
                    columns,
                    megabytes,
                    *score.cells(),
                ]
            )
    print_table("Controls | Pooled by | Columns | MB | Sites missed | False peaks", lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ctrlpack", default="target/release/ctrlpack")
    parser.add_argument("--scratch", help="where to put temporary files; the import needs 20 GB")
    commands = parser.add_subparsers(required=True)
    for name, function in (("import", measure_import), ("remote", measure_remote)):
        command = commands.add_parser(name, help=function.__doc__)
        command.add_argument("study", type=Path, help="a directory with controls.cpk and ip.bam")
        command.set_defaults(run=function)
    commands.add_parser("pooling", help=measure_pooling.__doc__).set_defaults(run=measure_pooling)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        arguments.run(arguments, Path(scratch).absolute())


if __name__ == "__main__":
    main()
