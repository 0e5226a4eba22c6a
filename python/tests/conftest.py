"""A small simulated study, and the command line to compare with."""

import subprocess
import sys
from pathlib import Path

import ctrlpack
import pytest


def cli(directory: Path, line: str) -> bytes:
    """Run the command that the wheel installs."""
    program = Path(sys.executable).with_name("ctrlpack")
    return subprocess.run([program, *line.split()], cwd=directory, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="session")
def study(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """`controls.cpk` has 20 controls. `mixed.cpk` has those, a track `open` and unstranded counts `rna`."""
    directory = tmp_path_factory.mktemp("study")
    cli(directory, "simulate --outdir . --megabases 4 --controls 20")
    (directory / "open.bdg").write_text("chr1\t0\t250\t-1.5\nchr2\t900\t5000\t0.25\n")
    (directory / "rna.bdg").write_text("chr1\t0\t100\t4000000000\nchr1\t100\t200\t4000000000\n")
    (directory / "blacklist.bed").write_text("chr1\t0\t300000\n")
    cli(directory, "build --genome controls.cpk --track open=open.bdg --counts rna=rna.bdg -o extra.cpk")
    cli(directory, "merge controls.cpk extra.cpk --compact -o mixed.cpk")
    return directory


@pytest.fixture
def pack(study: Path, monkeypatch: pytest.MonkeyPatch) -> ctrlpack.Pack:
    monkeypatch.chdir(study)
    return ctrlpack.open("controls.cpk")
