"""What follows from the cells: totals, YᵀY (section 4.5) and digests (section 7)."""

import struct
from hashlib import sha256

from xxhash import xxh3_64_intdigest as xxh3

from .model import Json, Pack


def fingerprint(cells: list[int]) -> int:
    image, overflow = bytearray(4096), bytearray()
    for i, cell in enumerate(cells):
        image[128 * (i // 256) + 32 * (i % 4) + i // 8 % 32] |= min(cell, 15) << (0 if i % 8 < 4 else 4)
        if cell > 15:
            overflow += struct.pack("<HI", i, cell - 15)
    return xxh3(bytes(overflow), xxh3(bytes(image), 0))


def summary(pack: Pack, column: int) -> Json:
    """The `totals` and the `digest` of a column."""
    strands, digest = pack.cells[2 * column : 2 * column + 2], sha256()
    for tile, bins in enumerate(pack.grid.tiles()):
        for strand, cells in enumerate(strands):
            if any(cells[bins]):
                digest.update(struct.pack("<IQ", 2 * tile + strand, fingerprint(cells[bins])))
    return {"totals": [sum(cells) for cells in strands], "digest": digest.hexdigest()}


def pack_digest(grid_section: bytes, columns: list[Json]) -> str:
    return sha256(grid_section + b"".join(bytes.fromhex(column["digest"]) for column in columns)).hexdigest()


def gram(pack: Pack) -> list[list[int]]:
    controls = [index for index, column in enumerate(pack.columns) if column["role"] == "control"]
    triangles = []
    for strand in (0, 1):
        whole = [pack.cells[2 * control + strand] for control in controls] + [[1] * pack.grid.bins()]
        for parity in (0, 1):
            y = [cells[parity::2] for cells in whole]
            pairs = [(y[a], y[b]) for a in range(len(y)) for b in range(a + 1)]
            triangles.append([sum(p * q for p, q in zip(*pair, strict=True)) for pair in pairs])
    return triangles
