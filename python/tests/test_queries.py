"""Queries give what `ctrlpack query` gives."""

import io
import json
import random
from pathlib import Path

import ctrlpack
import numpy as np
import pytest
from conftest import cli
from numpy.testing import assert_array_equal


def queried(study: Path, line: str) -> np.ndarray:
    return np.load(io.BytesIO(cli(study, f"query --format npy {line}")))


def test_the_description_is_that_of_info(study):
    pack, info = ctrlpack.open(study / "mixed.cpk"), json.loads(cli(study, "info mixed.cpk --json"))
    sizes = [line.split() for line in (study / "genome.sizes").read_text().splitlines()]
    for column in info["columns"]:
        del column["flags"]
    assert pack.info == info
    assert list(pack.contigs.items()) == [(name, int(length)) for name, length in sizes]
    assert pack.columns == [*pack.controls, "open", "rna"]
    assert pack.bin_size == 100


@pytest.mark.parametrize("strand", ["both", "+", "-"])
@pytest.mark.parametrize("region", ["chr1:1-1000", "chr1:819,101-819,301", "2:150-70000", "chr3"])
def test_a_region_equals_the_command_lines(study, pack, region, strand):
    found = pack.query(region, strand=strand)
    assert found.dtype == np.uint32
    assert_array_equal(found, queried(study, f"controls.cpk {region} --strand={strand}"))


@pytest.mark.parametrize(
    ("columns", "dtype"), [("rna,control002", np.uint64), ("control007,open", np.float64)]
)
def test_large_counts_and_tracks_widen_the_type(study, columns, dtype):
    pack, expected = ctrlpack.open(study / "mixed.cpk"), queried(study, f"mixed.cpk chr1 --columns {columns}")
    for found in pack.query("chr1", columns.split(",")), pack.sparse(columns.split(","), "chr1").toarray():
        assert found.dtype == dtype
        assert_array_equal(found, expected)


def test_many_regions_keep_their_order_and_may_overlap(study, pack):
    rng, regions = random.Random(1), []
    for name, length in rng.choices(list(pack.contigs.items()), k=300):
        start = rng.randrange(length)
        regions.append((name, start, start + rng.choice([1, 1000, 60_000])))
    Path("regions.bed").write_text("".join(f"{name}\t{start}\t{end}\n" for name, start, end in regions))
    found = pack.query_many(regions)
    assert_array_equal(np.concatenate(found), queried(study, "controls.cpk --regions regions.bed"))
    assert [len(rows) for rows in found] == [len(pack.edges(region)) - 1 for region in regions]
    assert_array_equal(pack.sums(regions), queried(study, "controls.cpk --regions regions.bed --sum"))


def test_no_regions_and_empty_regions_give_no_rows(pack):
    assert pack.query_many([]) == []
    assert pack.sums([]).shape == pack.query(("chr1", 5, 5)).shape == (0, 20)


def test_whole_columns_are_the_same_dense_and_sparse(study, pack):
    expected = queried(study, "controls.cpk")
    assert_array_equal(pack.column("control003"), expected[:, 2])
    assert_array_equal(pack.column("control003", "chr2"), expected[pack.rows("chr2"), 2])
    assert_array_equal(pack.sparse().toarray(), expected)
    assert pack.sparse().nnz == np.count_nonzero(expected)


def test_edges_and_selections_are_the_command_lines(study, pack):
    region = f"chr2:{pack.contigs['chr2'] - 250}"
    table = cli(
        study, f"query controls.cpk {region} --where lab=lab1 --where lab=lab2 --exclude id=control001"
    )
    header, *rows = (line.split("\t") for line in table.decode().splitlines())
    assert pack.select({"lab": ["lab1", "lab2"]}, exclude={"id": "control001"}) == header[3:]
    assert pack.edges(region).tolist() == [int(row[1]) for row in rows] + [int(rows[-1][2])]


def test_an_empty_list_of_values_selects_nothing_and_excludes_nothing(pack):
    with pytest.raises(ValueError, match="empty list"):
        pack.select({"lab": []})
    assert pack.select(exclude={"lab": []}) == pack.columns


def test_the_gram_matrix_is_the_product_of_the_counts(study, pack):
    parts = pack.gram(split=True)
    for index, strand in enumerate("+-"):
        counts = queried(study, f"controls.cpk --strand={strand}")
        design = np.column_stack([counts, np.ones(len(counts), dtype=np.int64)])
        for parity in 0, 1:
            assert_array_equal(parts[index, parity], design[parity::2].T @ design[parity::2])
    assert_array_equal(pack.gram(), parts.sum(axis=(0, 1)))
