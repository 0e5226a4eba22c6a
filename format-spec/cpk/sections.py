"""Reading the frame (section 3) and the sections that opening needs (section 4)."""

import json
import math
import re
import struct
from typing import Any, NamedTuple
from zlib import crc32

from .model import END_MARKER, MAGIC, Contig, Grid, Invalid, Json, Stream, require

KNOWN = {b"GRID", b"COLS", b"PROV", b"TIDX", b"GRAM"}


class Section(NamedTuple):
    start: int
    data: bytes
    checksum: int

    def checked(self, rule: str = "section-checksum") -> bytes:
        require(crc32(self.data) == self.checksum, rule)
        return self.data


def parse_frame(data: bytes) -> tuple[bool, dict[bytes, Section]]:
    """Whether the pack is compact, and its sections in order."""
    require(data.startswith(MAGIC), "magic")
    require(len(data) >= 32 and data.endswith(END_MARKER), "end-marker")
    version, flags = struct.unpack("<II", data[8:16])
    require(version == 1, "version")
    require(flags <= 1, "flags")
    count, checksum = struct.unpack("<II", data[-16:-8])
    table = len(data) - 16 - 24 * count
    require(count <= 256 and table >= 16, "section-count")
    require(crc32(data[:16] + data[table:-12]) == checksum, "footer-checksum")

    sections: dict[bytes, Section] = {}
    end = None
    for tag, checksum, start, length in struct.iter_unpack("<4sIQQ", data[table:-16]):
        require(length <= 2**30 and start >= 16 and end in (None, start), "section-extent")
        require(tag not in sections, "section-twice")
        require(tag in KNOWN or tag[:1].islower(), "section-unknown")
        end = start + length
        sections[tag] = Section(start, data[start:end], checksum)
    require(KNOWN <= sections.keys(), "section-missing")
    require(end == table, "section-extent")
    return flags == 1, sections


def text(data: bytes, rule: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise Invalid(rule) from error


def parse_grid(data: bytes) -> Grid:
    stream = Stream(data, "grid-length")
    bin_size, anchor, count = (stream.integer(4) for _ in range(3))
    require(bin_size > 0, "bin-size")
    require(anchor <= 1, "anchor")
    require(count <= 10_000_000, "contig-count")
    grid = Grid([], bin_size, anchor)
    for _ in range(count):
        length, phase = stream.integer(4), stream.integer(4)
        name = stream.take(stream.integer(2))
        require(1 <= len(name) <= 1000 and min(name) >= 0x21, "contig-name")
        require(length > 0, "contig-length")
        require(phase < bin_size, "phase")
        grid.contigs.append(Contig(text(name, "contig-name"), length, phase))
    require(not stream.left(), "grid-length")
    require(len({contig.name for contig in grid.contigs}) == count, "contig-twice")
    require(1 <= grid.bins() <= 4_000_000_000, "bin-count")
    return grid


def parse_json(data: bytes, kind: type) -> Any:
    try:
        value = json.loads(text(data, "json"))
    except json.JSONDecodeError as error:
        raise Invalid("json") from error
    require(isinstance(value, kind), "json")
    return value


def parse_columns(data: bytes) -> list[Json]:
    columns = parse_json(data, list)
    for column in columns:
        check_column(column)
    controls = sum(column["role"] == "control" for column in columns)
    require(1 <= len(columns) <= 30_000 and controls <= 4096, "column-count")
    require(len({column["id"] for column in columns}) == len(columns), "column-twice")
    return columns


def check_column(column: Any) -> None:
    required = {"id": str, "role": str, "stranded": bool, "totals": list, "digest": str}
    require(isinstance(column, dict), "json")
    require(all(isinstance(column.get(name), kind) for name, kind in required.items()), "json")
    name, role, stranded, totals, digest = (column[name] for name in required)
    require(role in ("control", "sample", "track") and re.fullmatch("[0-9a-f]{64}", digest), "json")
    require(len(totals) == 2 and all(type(total) is int and 0 <= total < 2**64 for total in totals), "json")

    require(1 <= len(name.encode()) <= 1000 and not re.search("[\x00-\x1f\x7f-\x9f]", name), "column-id")
    metadata = "".join(key + value for key, value in column.get("metadata", {}).items())
    require(len(metadata.encode()) <= 65_536, "column-metadata")
    require(
        0 < column.get("scale", 0) < math.inf if role == "track" else "scale" not in column, "column-scale"
    )
    require(role == "sample" or stranded == (role == "control"), "column-strands")


def parse_tile_index(data: bytes, tiles: int, end: int) -> list[int]:
    require(len(data) == 8 * (tiles + 1), "tile-index")
    offsets = [offset for (offset,) in struct.iter_unpack("<Q", data)]
    require(offsets[0] == 16 and offsets[-1] == end and offsets == sorted(offsets), "tile-index")
    return offsets
