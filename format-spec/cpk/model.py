"""What a pack holds, and the terms of section 2."""

from dataclasses import dataclass, field
from typing import Any

MAGIC = bytes.fromhex("89 43 50 4b 0d 0a 1a 0a")
END_MARKER = b"CPK-END\n"
TILE_BINS = 8192
GROUP_MEMBERS = 16
MAX_CELL = 2**32 - 1

Json = dict[str, Any]


class Invalid(Exception):
    """A pack breaks the rule of section 8 whose name is the argument."""


def require(condition: object, rule: str) -> None:
    if not condition:
        raise Invalid(rule)


@dataclass
class Contig:
    name: str
    length: int
    phase: int = 0


@dataclass
class Grid:
    contigs: list[Contig]
    bin_size: int = 100
    anchor: int = 0

    def bins(self) -> int:
        return sum(ceil_div(max(contig.length - contig.phase, 0), self.bin_size) for contig in self.contigs)

    def tiles(self) -> list[slice]:
        bins = self.bins()
        return [slice(first, min(first + TILE_BINS, bins)) for first in range(0, bins, TILE_BINS)]


@dataclass
class Pack:
    grid: Grid
    # The objects of COLS. The writer adds `totals` and `digest`.
    columns: list[Json]
    # For each slot, the cell of every bin.
    cells: list[list[int]]
    provenance: Json = field(default_factory=dict)


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def seed(tile: int, block: int) -> int:
    return 65536 * (tile % 65536) + block + 1


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value // 128)


class Stream:
    """Bytes to take from the front of. Running out breaks `rule`."""

    def __init__(self, data: bytes, rule: str) -> None:
        self.data, self.rule, self.at = data, rule, 0

    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, count: int) -> bytes:
        require(count <= self.left(), self.rule)
        self.at += count
        return self.data[self.at - count : self.at]

    def integer(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def varint(self, most_bytes: int) -> int:
        value = 0
        for index in range(most_bytes):
            byte = self.integer(1)
            value += byte % 128 << 7 * index
            if byte < 128:
                return value
        raise Invalid(self.rule)
