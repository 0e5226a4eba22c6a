"""Prints the bits a cell that each chunk encoding takes, as the tables of docs/format-choices.md.

With no argument it draws seeded counts at depths from thin to deep. With a pack, it measures each column.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cpk import chunk, write
from cpk.model import TILE_BINS, varint
from cpk.read import Reader

MEANS = [0.001, 0.005, 0.02, 0.05, 0.1, 0.38, 1, 2, 5, 10, 30, 100, 1000]
# A negative binomial of this shape has a variance of 1.5 times its mean at 0.38, as ENCODE controls do.
SHAPE = 0.76
CHUNKS = 16

Chunks = list[list[int]]


def drawn() -> Iterator[tuple[str, Chunks]]:
    rng = random.Random(1)
    for mean in MEANS:
        counts, ratio = range(int(30 * mean) + 30), mean / (mean + SHAPE)
        weights = [math.exp(math.lgamma(k + SHAPE) - math.lgamma(k + 1)) * ratio**k for k in counts]
        yield "drawn", [rng.choices(counts, weights, k=TILE_BINS) for _ in range(CHUNKS)]


def stored(path: Path) -> Iterator[tuple[str, Chunks]]:
    """The chunks of each column that hold a count. The others take no bytes in any encoding."""
    pack = Reader(path.read_bytes()).read()
    for index, column in enumerate(pack.columns):
        chunks = [
            cells[bins] for cells in pack.cells[2 * index : 2 * index + 2] for bins in pack.grid.tiles()
        ]
        yield column["id"], [cells for cells in chunks if any(cells)]


def run_lengths(cells: list[int]) -> bytes:
    """The obvious encoding: for each count above zero, the zeros before it and the count, as varints."""
    places = [index for index, cell in enumerate(cells) if cell]
    runs = (index - before - 1 for before, index in zip([-1, *places], places, strict=False))
    return b"".join(varint(run) + varint(cells[index]) for run, index in zip(runs, places, strict=True))


def entropy_bytes(chunks: Chunks) -> float:
    tally = Counter(cell for cells in chunks for cell in cells)
    return sum(count * math.log2(tally.total() / count) for count in tally.values()) / 8


def row(name: str, chunks: Chunks) -> list[str]:
    chosen = [chunk.encode(cells) for cells in chunks]
    sizes = [
        entropy_bytes(chunks),
        sum(len(run_lengths(cells)) for cells in chunks),
        sum(len(chunk.nested(cells, 0)) for cells in chunks),
        sum(min(len(chunk.nested(cells, k + 1)) for k in range(chunk.MAX_BITMAPS)) for cells in chunks),
        sum(len(chunk.packed(cells, max(cells).bit_length())) for cells in chunks),
        sum(map(len, chosen)),
        len(write.compact_tile(0, chosen)),
    ]
    [(tag, _)] = Counter(data[0] for data in chosen if data).most_common(1)
    cells = sum(map(len, chunks))
    mean = sum(map(sum, chunks)) / cells
    return [name, f"{mean:.4g}", *(f"{8 * size / cells:.3f}" for size in sizes), f"0x{tag:02x}"]


def main() -> None:
    heads = [
        "Counts",
        "Mean",
        "Entropy",
        "Run lengths",
        "List",
        "Bitmaps",
        "Packed",
        "Chosen",
        "Compact",
        "Tag",
    ]
    print("|", " | ".join(heads), "|\n|---|" + "--:|" * (len(heads) - 1))
    for name, chunks in stored(Path(sys.argv[1])) if sys.argv[1:] else drawn():
        if chunks:
            print("|", " | ".join(row(name, chunks)), "|")


if __name__ == "__main__":
    main()
