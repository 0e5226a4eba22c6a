"""Opening, reading and verifying a pack: the three stages of section 8."""

import struct
from zlib import crc32

import zstandard

from . import chunk, derived, sections
from .model import GROUP_MEMBERS, Invalid, Pack, Stream, ceil_div, require, seed


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.compact, self.sections = sections.parse_frame(data)
        self.grid = sections.parse_grid(self.sections[b"GRID"].checked())
        self.columns = sections.parse_columns(self.sections[b"COLS"].checked())
        self.provenance = sections.parse_json(self.sections[b"PROV"].checked(), dict)
        end = min(section.start for section in self.sections.values())
        self.offsets = sections.parse_tile_index(
            self.sections[b"TIDX"].checked(), len(self.grid.tiles()), end
        )

    def digest(self) -> str:
        return derived.pack_digest(self.sections[b"GRID"].data, self.columns)

    def chunks(self, tile: int) -> list[bytes]:
        """The chunk of each slot (section 5)."""
        data, slots = self.data[self.offsets[tile] : self.offsets[tile + 1]], 2 * len(self.columns)
        if not data:
            return [b""] * slots
        stream = Stream(data, "tile-length")
        if not self.compact:
            entries = stream.take(8 * slots)
            return blocks(tile, entries, stream.take(stream.left()), 65_535)

        count = ceil_div(slots, GROUP_MEMBERS)
        entries, ranks = stream.take(8 * count), stream.take(2 * slots)
        require(stream.integer(4) == crc32(entries + ranks, seed(tile, count)), "directory-checksum")
        rank_of = struct.unpack(f"<{slots}H", ranks)
        require(sorted(rank_of) == list(range(slots)), "ranks")
        ranked: list[bytes] = []
        for frame in blocks(tile, entries, stream.take(stream.left()), 2**21):
            ranked += members(frame, min(GROUP_MEMBERS, slots - len(ranked)))
        return [ranked[rank] for rank in rank_of]

    def read(self) -> Pack:
        cells: list[list[int]] = [[] for _ in range(2 * len(self.columns))]
        for tile, bins in enumerate(self.grid.tiles()):
            for slot, data in enumerate(self.chunks(tile)):
                cells[slot] += chunk.decode(data, bins.stop - bins.start)
        return Pack(self.grid, self.columns, cells, self.provenance)

    def gram(self) -> list[list[int]]:
        stream = Stream(self.sections[b"GRAM"].checked("gram-checksum"), "gram-length")
        size = 1 + sum(column["role"] == "control" for column in self.columns)
        triangles = [[stream.varint(14) for _ in range(size * (size + 1) // 2)] for _ in range(4)]
        require(not stream.left(), "gram-length")
        return triangles

    def verify(self) -> None:
        pack, gram = self.read(), self.gram()
        for section in self.sections.values():
            section.checked("ignorable-checksum")
        for tile in range(len(self.offsets) - 1):
            for column, reverse in zip(self.columns, self.chunks(tile)[1::2], strict=True):
                require(column["stranded"] or not reverse, "reverse-chunk")
        for index, column in enumerate(self.columns):
            for rule, value in derived.summary(pack, index).items():
                require(column[rule] == value, rule)
        require(gram == derived.gram(pack), "gram-value")


def blocks(tile: int, entries: bytes, payload: bytes, most_bytes: int) -> list[bytes]:
    directory = list(struct.iter_unpack("<II", entries))
    require(directory[-1][0] == len(payload), "tile-length")
    found, start = [], 0
    for block, (end, checksum) in enumerate(directory):
        require(start <= end <= len(payload) and end - start <= most_bytes, "block-extent")
        require(crc32(payload[start:end], seed(tile, block)) == checksum, "block-checksum")
        found.append(payload[start:end])
        start = end
    return found


def members(frame: bytes, count: int) -> list[bytes]:
    try:
        require(0 <= zstandard.frame_content_size(frame) <= 65_537 * count, "frame")
        group = Stream(zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False), "group")
    except zstandard.ZstdError as error:
        raise Invalid("frame") from error
    lengths = [group.integer(2) for _ in range(count)]
    found = [group.take(length) for length in lengths]
    require(not group.left(), "group")
    return found
