"""Writing a pack, in layers that check nothing, so that the bad golden packs can break any one of them."""

import json
import struct
from collections.abc import Callable, Iterable
from itertools import accumulate
from zlib import crc32

import zstandard

from . import chunk, derived
from .model import END_MARKER, GROUP_MEMBERS, MAGIC, Grid, Json, Pack, seed, varint

Sections = list[tuple[bytes, bytes]]


def entries(tile: int, blocks: list[bytes]) -> bytes:
    ends = accumulate(map(len, blocks))
    checksums = (crc32(data, seed(tile, block)) for block, data in enumerate(blocks))
    return b"".join(struct.pack("<II", *entry) for entry in zip(ends, checksums, strict=True))


def plain_tile(tile: int, chunks: list[bytes]) -> bytes:
    return entries(tile, chunks) + b"".join(chunks)


def group(members: list[bytes]) -> bytes:
    return struct.pack(f"<{len(members)}H", *map(len, members)) + b"".join(members)


def framed_tile(tile: int, frames: list[bytes], ranks: list[int]) -> bytes:
    directory = entries(tile, frames) + struct.pack(f"<{len(ranks)}H", *ranks)
    return directory + struct.pack("<I", crc32(directory, seed(tile, len(frames)))) + b"".join(frames)


def compact_tile(tile: int, chunks: list[bytes]) -> bytes:
    order = sorted(range(len(chunks)), key=lambda slot: len(chunks[slot]))
    ranked = [chunks[slot] for slot in order]
    groups = [group(ranked[at : at + GROUP_MEMBERS]) for at in range(0, len(ranked), GROUP_MEMBERS)]
    frames = [zstandard.compress(data, 1) for data in groups]
    return framed_tile(tile, frames, [order.index(slot) for slot in range(len(chunks))])


def grid_section(grid: Grid) -> bytes:
    data = struct.pack("<III", grid.bin_size, grid.anchor, len(grid.contigs))
    for contig in grid.contigs:
        name = contig.name.encode()
        data += struct.pack("<IIH", contig.length, contig.phase, len(name)) + name
    return data


def json_section(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def tile_index(offsets: Iterable[int]) -> bytes:
    return b"".join(struct.pack("<Q", offset) for offset in offsets)


def summarised_columns(pack: Pack) -> list[Json]:
    return [column | derived.summary(pack, index) for index, column in enumerate(pack.columns)]


def sections_of(pack: Pack, tiles: list[bytes]) -> Sections:
    return [
        (b"GRAM", b"".join(varint(entry) for triangle in derived.gram(pack) for entry in triangle)),
        (b"GRID", grid_section(pack.grid)),
        (b"COLS", json_section(summarised_columns(pack))),
        (b"PROV", json_section(pack.provenance)),
        (b"TIDX", tile_index(accumulate(map(len, tiles), initial=16))),
    ]


def seal(body: bytes, table: bytes) -> bytes:
    """Adds the section table and the footer to a header, tiles and sections."""
    counted = table + struct.pack("<I", len(table) // 24)
    return body + counted + struct.pack("<I", crc32(body[:16] + counted)) + END_MARKER


def frame(tiles: list[bytes], sections: Sections, flags: int = 0, version: int = 1) -> bytes:
    body, table = MAGIC + struct.pack("<II", version, flags) + b"".join(tiles), b""
    for tag, data in sections:
        table += struct.pack("<4sIQQ", tag, crc32(data), len(body), len(data))
        body += data
    return seal(body, table)


def write(
    pack: Pack,
    compact: bool = False,
    encode: Callable[[int, list[int]], bytes] = lambda _slot, cells: chunk.encode(cells),
) -> bytes:
    tiles = []
    for tile, bins in enumerate(pack.grid.tiles()):
        chunks = [encode(slot, cells[bins]) for slot, cells in enumerate(pack.cells)]
        tiles.append((compact_tile if compact else plain_tile)(tile, chunks) if any(chunks) else b"")
    return frame(tiles, sections_of(pack, tiles), flags=int(compact))
