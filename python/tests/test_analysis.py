"""Fits and peaks are those of `ctrlpack call`."""

import json
from pathlib import Path

import ctrlpack
import numpy as np
import pytest
from conftest import cli


def rows(path: str) -> list[list[str]]:
    return [line.split("\t") for line in Path(path).read_text().splitlines()]


def written_weights() -> list[tuple]:
    return [(name, *map(float, weights)) for name, *weights in rows("NA_weights.tsv")[1:]]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--broad -q 0.1", {"model": "broad", "q": 0.1}),
        ("--model aicontrol", {"model": "aicontrol"}),
        ("-p 0.001 --call-summits --extsize 150", {"p": 0.001, "call_summits": True, "extsize": 150}),
        ("--keep-dup 2 --blacklist blacklist.bed", {"keep_dup": 2, "blacklist": "blacklist.bed"}),
        (
            "--columns control004 -c matched_control.bam",
            {"columns": "control004", "control": "matched_control.bam"},
        ),
    ],
)
def test_a_call_equals_the_command_lines(study, pack, flags, options):
    cli(study, f"call -t ip.bam --pack controls.cpk {flags}")
    written = "NA_peaks.broadPeak" if "broad" in flags else "NA_peaks.narrowPeak"
    calls = pack.call("ip.bam", **options)
    calls.write_peaks("python.peaks")
    assert len(calls.peaks) > 0
    assert Path("python.peaks").read_bytes() == Path(written).read_bytes()
    fields = calls.peaks[["chrom", "start", "end", "fold", "p_score", "q_score"]].tolist()
    assert [[str(x) if isinstance(x, str | int) else f"{x:.5f}" for x in row] for row in fields] == [
        row[:3] + row[6:9] for row in rows(written)
    ]
    assert calls.weights.tolist() == written_weights()
    assert calls.qc.items() <= json.loads(Path("NA_qc.json").read_text()).items()


def test_the_background_is_the_controls_times_the_other_halfs_weights(study, pack):
    cli(study, "call -t ip.bam --pack controls.cpk")
    background = pack.background("ip.bam")
    assert background.weights.tolist() == written_weights()
    for strand, name in ("+", "forward"), ("-", "reverse"):
        counts = pack.sparse(strand=strand).toarray()
        for parity, other in enumerate(["odd", "even"]):
            *weights, intercept = background.weights[f"{name}_{other}"]
            expected = counts[parity::2] @ weights + intercept
            np.testing.assert_allclose(getattr(background, name)[parity::2], expected, rtol=1e-2, atol=1e-2)


def test_only_controls_enter_a_fit(pack):
    mixed = ctrlpack.open("mixed.cpk")
    assert mixed.call("ip.bam", mixed.columns).peaks.tolist() == pack.call("ip.bam").peaks.tolist()
