#!/usr/bin/env python3
"""Time queries from Python against Zarr, HDF5 and a bigWig for each control, on one matrix.

The matrix is the forward strand of a pack's first contig. Each peer is written with several chunk shapes and
codecs, and its best time for each query is reported. Needs zarr, h5py, hdf5plugin, pybigtools and ctrlpack.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ctrlpack
import h5py
import hdf5plugin
import numpy as np
import pybigtools
import zarr
from zarr.codecs import BloscCodec

REGIONS = 10_000
REGION_BASES = 1000
SECONDS = 0.25
QUERIES = ["1 kb x all", "one column", f"{REGIONS} regions"]


class Store(NamedTuple):
    """Each reader takes bin numbers. One is None where the layout is far from suiting that query."""

    name: str
    bytes: int
    region: Callable[[int], Any] | None
    column: Callable[[int], Any] | None
    regions: Callable[[np.ndarray], Any] | None


class Study:
    def __init__(self, path: Path) -> None:
        self.path, self.pack = path, ctrlpack.open(path)
        self.contig, self.size = next(iter(self.pack.contigs)), self.pack.bin_size
        self.span = REGION_BASES // self.size
        counts = self.pack.query(self.contig, strand="+")
        self.matrix = counts.astype(np.min_scalar_type(counts.max()))

    def region(self, first: int) -> tuple[str, int, int]:
        return self.contig, first * self.size, (first + self.span) * self.size


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def ours(study: Study) -> Store:
    pack, ids = study.pack, study.pack.columns
    return Store(
        "ctrlpack",
        pack.info["bits_per_cell"] * study.matrix.size / 8,
        lambda first: pack.query(study.region(first), strand="+"),
        lambda index: pack.column(ids[index], study.contig, strand="+"),
        lambda firsts: pack.query_many(map(study.region, firsts.tolist()), strand="+"),
    )


def array_stores(name: str, path: Path, array: Any, study: Study) -> Iterator[Store]:
    span, (rows, columns) = study.span, array.chunks

    def region(first: int) -> Any:
        return array[first : first + span]

    def in_one_pass(firsts: np.ndarray) -> Any:
        return array[:][firsts[:, None] + np.arange(span)]

    def one_by_one(firsts: np.ndarray) -> Any:
        return [region(first) for first in firsts.tolist()]

    name, size = f"{name}, {rows} x {columns}", size_of(path)
    if columns == 1:
        yield Store(name, size, None, lambda index: array[:, index], None)
        return
    yield Store(name, size, region, (lambda index: array[:, index]) if rows > 1024 else None, None)
    if rows >= 1024:
        yield Store(f"{name}, in one pass", size, None, None, in_one_pass)
    elif isinstance(array, h5py.Dataset):
        yield Store(f"{name}, one by one", size, None, None, one_by_one)


def chunked(study: Study, work: Path) -> Iterator[Store]:
    matrix = study.matrix
    for chunks in [(rows, matrix.shape[1]) for rows in (16, 128, 1024, 8192)] + [(len(matrix), 1)]:
        for codec in "zstd", "lz4":
            path = work / f"{codec}-{chunks[0]}.h5"
            if not path.exists():
                blosc = hdf5plugin.Blosc(codec, 3, hdf5plugin.Blosc.BITSHUFFLE)
                with h5py.File(path, "w") as file:
                    file.create_dataset("counts", data=matrix, chunks=chunks, **blosc)
            # With no cache of decoded chunks, repeating a query on a small matrix does not flatter it.
            yield from array_stores(f"HDF5 {codec}", path, h5py.File(path, rdcc_nbytes=0)["counts"], study)
            if chunks[0] < 128:
                continue
            path = path.with_suffix(".zarr")
            if not path.exists():
                compressor = BloscCodec(cname=codec, clevel=3, shuffle="bitshuffle")
                zarr.create_array(path, data=matrix, chunks=chunks, compressors=compressor)
            yield from array_stores(f"Zarr {codec}", path, zarr.open_array(path), study)


def bigwigs(study: Study, work: Path) -> Store:
    paths = {name: work / f"{name}.bw" for name in study.pack.columns}

    def write(name: str) -> None:
        query = ["query", study.path, study.contig, "--strand=+", "--columns", name, "-o", paths[name]]
        subprocess.run([sys.executable, "-m", "ctrlpack", *map(str, query)], check=True)

    with ThreadPoolExecutor(2) as executor:
        list(executor.map(write, [name for name, path in paths.items() if not path.exists()]))
    files = [pybigtools.open(str(path)) for path in paths.values()]

    def region(first: int) -> Any:
        return np.array([file.values(*study.region(first), fillna=0)[:: study.size] for file in files]).T

    def column(index: int) -> Any:
        starts, ends, values = np.array(list(files[index].records(study.contig))).T
        steps = np.zeros(len(study.matrix) + 1)
        steps[(starts // study.size).astype(int)] += values
        steps[np.ceil(ends / study.size).astype(int)] -= values
        return steps.cumsum()[:-1]

    return Store("bigWig", sum(map(size_of, paths.values())), region, column, None)


def median_ms(read: Callable[[Any], Any], draw: Callable[[], Any], expected: Callable[[Any], Any]) -> float:
    """Checks one answer, and then times fresh requests, at least three."""
    request = draw()
    np.testing.assert_array_equal(read(request), expected(request))
    times: list[float] = []
    while len(times) < 3 or sum(times) < SECONDS:
        timed = partial(read, draw())
        start = time.perf_counter()
        timed()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def measure(store: Store, study: Study) -> list[float | None]:
    rng, matrix, span = np.random.default_rng(1), study.matrix, study.span
    last = len(matrix) - span
    queries: list[tuple[Any, Callable[[], Any], Callable[[Any], Any]]] = [
        (store.region, lambda: int(rng.integers(last)), lambda first: matrix[first : first + span]),
        (store.column, lambda: int(rng.integers(matrix.shape[1])), lambda index: matrix[:, index]),
        (
            store.regions,
            lambda: rng.integers(last, size=REGIONS),
            lambda at: matrix[at[:, None] + np.arange(span)],
        ),
    ]
    return [median_ms(read, draw, expected) if read else None for read, draw, expected in queries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("work", type=Path, help="where the peers' copies are written, or found again")
    parser.add_argument("--write-only", action="store_true", help="write the copies, and time nothing")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(4096, hard_limit), hard_limit))

    study = Study(arguments.pack)
    stores = [ours(study), *chunked(study, arguments.work), bigwigs(study, arguments.work)]
    if arguments.write_only:
        return
    print("store", "bits a cell", *(f"{query}, ms" for query in QUERIES), sep="\t")
    for store in stores:
        times = (f"{ms:.3f}" if ms else "" for ms in measure(store, study))
        print(store.name, f"{8 * store.bytes / study.matrix.size:.2f}", *times, sep="\t", flush=True)


if __name__ == "__main__":
    main()
