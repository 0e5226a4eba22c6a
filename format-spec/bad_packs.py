"""The bad golden packs: the example, each time with one fault."""

import struct
from dataclasses import replace

import zstandard

from cpk import write
from cpk.model import MAX_CELL, TILE_BINS, Contig, Grid, Pack, varint
from good_packs import EXAMPLE, EXAMPLE_CHUNKS, EXAMPLE_TILES

GOOD = write.write(EXAMPLE)
SECTIONS = write.sections_of(EXAMPLE, EXAMPLE_TILES)
GRAM, GRID, COLS = (data for _, data in SECTIONS[:3])
[COLUMN] = write.summarised_columns(EXAMPLE)
[TILE] = EXAMPLE_TILES
END = 16 + len(TILE)
BODY, TABLE = GOOD[: -16 - 24 * len(SECTIONS)], GOOD[-16 - 24 * len(SECTIONS) : -16]
GROUP = write.group(EXAMPLE_CHUNKS)
FRAME = zstandard.compress(GROUP)


def patched(data: bytes, at: int, new: bytes) -> bytes:
    return data[:at] + new + data[at:][len(new) :]


def flipped(data: bytes, at: int) -> bytes:
    return patched(data, at, bytes([data[at] ^ 1]))


def u32(value: int) -> bytes:
    return struct.pack("<I", value)


def with_sections(sections: write.Sections) -> bytes:
    return write.frame(EXAMPLE_TILES, sections)


def with_section(**changed: bytes) -> bytes:
    return with_sections([(tag, changed.get(tag.decode(), data)) for tag, data in SECTIONS])


def with_contigs(*contigs: Contig, bin_size: int = 100) -> bytes:
    return with_section(GRID=write.grid_section(Grid(list(contigs), bin_size)))


def with_column(**changed: object) -> bytes:
    column = {name: value for name, value in (COLUMN | changed).items() if value is not None}
    return with_section(COLS=write.json_section([column]))


def with_tiles(*tiles: bytes, flags: int = 0, pack: Pack = EXAMPLE) -> bytes:
    return write.frame(list(tiles), write.sections_of(pack, list(tiles)), flags)


def with_chunk(digits: str) -> bytes:
    return with_tiles(write.plain_tile(0, [bytes.fromhex(digits), EXAMPLE_CHUNKS[1]]))


def with_frame(frame: bytes, ranks: tuple[int, int] = (0, 1)) -> bytes:
    return with_tiles(write.framed_tile(0, [frame], list(ranks)), flags=1)


def at_opening() -> dict[str, bytes]:
    two_tiles = write.grid_section(Grid([Contig("chr1", TILE_BINS + 1)], 1))
    return {
        "magic": write.seal(flipped(BODY, 0), TABLE),
        "magic.empty": b"",
        "version": write.frame(EXAMPLE_TILES, SECTIONS, version=2),
        "flags": write.frame(EXAMPLE_TILES, SECTIONS, flags=2),
        "end-marker": GOOD[:-1],
        "end-marker.appended": GOOD + b"\n",
        "section-count": patched(GOOD, len(GOOD) - 16, u32(200)),
        "section-count.limit": with_sections(SECTIONS + [(b"x%03d" % i, b"") for i in range(252)]),
        "footer-checksum": flipped(GOOD, len(GOOD) - 12),
        "section-extent": write.seal(BODY, flipped(TABLE, 16)),
        "section-extent.gap": write.seal(BODY + b"\0", TABLE),
        "section-extent.huge": write.seal(BODY, patched(TABLE, 16, b"\xff" * 8)),
        "section-twice": with_sections([*SECTIONS, SECTIONS[1]]),
        "section-unknown": with_sections([*SECTIONS, (b"Note", b"")]),
        "section-missing": with_sections(SECTIONS[1:]),
        "section-checksum": GOOD.replace(b"chr1", b"chr2"),
        "grid-length": with_section(GRID=GRID + b"\0"),
        "grid-length.cut": with_section(GRID=patched(GRID, 8, u32(10_000_000))),
        "bin-size": with_section(GRID=patched(GRID, 0, u32(0))),
        "anchor": with_section(GRID=patched(GRID, 4, u32(2))),
        "contig-count": with_section(GRID=patched(GRID, 8, u32(10_000_001))),
        "contig-name": with_contigs(Contig("chr 1", 1950)),
        "contig-name.long": with_contigs(Contig("c" * 1001, 1950)),
        "contig-name.bytes": with_section(GRID=GRID[:-1] + b"\xff"),
        "contig-twice": with_contigs(Contig("chr1", 1000), Contig("chr1", 950)),
        "contig-length": with_contigs(Contig("chr1", 1950), Contig("chr2", 0)),
        "phase": with_contigs(Contig("chr1", 2050, 100)),
        "bin-count": with_contigs(Contig("chr1", 4_000_000_001), bin_size=1),
        "bin-count.none": with_contigs(Contig("chr1", 50, 50)),
        "json": with_section(COLS=COLS[:-1]),
        "json.member": with_column(totals=None),
        "json.role": with_column(role="input"),
        "json.provenance": with_section(PROV=b""),
        "column-count": with_section(COLS=b"[]"),
        "column-id": with_column(id="in\tput"),
        "column-id.empty": with_column(id=""),
        "column-twice": with_section(COLS=write.json_section([COLUMN, COLUMN])),
        "column-metadata": with_column(metadata={"k": "v" * 65_536}),
        "column-scale": with_column(role="track", stranded=False, scale=0.0),
        "column-scale.control": with_column(scale=1.0),
        "column-strands": with_column(stranded=False),
        "tile-index": with_section(TIDX=write.tile_index([16, END, END])),
        "tile-index.start": with_section(TIDX=write.tile_index([17, END])),
        "tile-index.order": with_section(GRID=two_tiles, TIDX=write.tile_index([16, END + 1, END])),
    }


def at_reading() -> dict[str, bytes]:
    unsized = zstandard.ZstdCompressor(write_content_size=False).compress(GROUP)
    odd_bins = replace(EXAMPLE, grid=Grid([Contig("chr1", 300)]), cells=[[1, 0, 1], [0, 0, 0]])
    return {
        "tile-length": with_tiles(TILE[:15]),
        "tile-length.payload": with_tiles(TILE + b"\0"),
        "block-extent": with_tiles(patched(TILE, 0, u32(MAX_CELL))),
        "block-checksum": with_tiles(flipped(TILE, 17)),
        "block-checksum.moved": with_tiles(write.plain_tile(1, EXAMPLE_CHUNKS)),
        "block-checksum.zeroed": with_tiles(bytes(16)),
        "directory-checksum": with_tiles(flipped(write.compact_tile(0, EXAMPLE_CHUNKS), 12), flags=1),
        "ranks": with_frame(FRAME, (1, 1)),
        "ranks.range": with_frame(FRAME, (0, 2)),
        "frame": with_frame(FRAME[:-1]),
        "frame.unsized": with_frame(unsized),
        "frame.large": with_frame(zstandard.compress(bytes(2 * 65_537 + 1))),
        "frame.second": with_frame(FRAME + zstandard.compress(b"")),
        "group": with_frame(zstandard.compress(GROUP + b"\0")),
        "group.cut": with_frame(zstandard.compress(GROUP[:-1])),
        "chunk-tag": with_chunk("10"),
        "chunk-tag.narrow": with_chunk("80"),
        "chunk-tag.wide": with_chunk("a1" + "00" * 83),
        "bitmap-length": with_chunk("02 ff ff 0f ff ff"),
        "bitmap-padding": with_chunk("01 00 00 10"),
        "list-number": with_chunk("00 01"),
        "list-number.long": with_chunk("00 80 80 00"),
        "list-cell": with_chunk("00 28"),
        "list-count": with_chunk("01 01 00 00 01" + varint(MAX_CELL - 2).hex()),
        "packed-length": with_chunk("81 00 00 00 00"),
        "packed-padding": with_tiles(write.plain_tile(0, [bytes.fromhex("81 0d"), b""]), pack=odd_bins),
        "gram-checksum": flipped(GOOD, END),
        "gram-length": with_section(GRAM=GRAM[:-1]),
        "gram-length.extra": with_section(GRAM=GRAM + b"\0"),
    }


def at_verifying() -> dict[str, bytes]:
    unstranded = replace(EXAMPLE, columns=[COLUMN | {"role": "sample", "stranded": False}])
    one_strand = replace(unstranded, cells=[EXAMPLE.cells[0], [0] * 20])
    return {
        "ignorable-checksum": with_sections([*SECTIONS, (b"note", b"before")]).replace(b"before", b"after!"),
        "reverse-chunk": write.write(unstranded),
        "reverse-chunk.zeros": with_tiles(write.plain_tile(0, [EXAMPLE_CHUNKS[0], b"\0"]), pack=one_strand),
        "totals": with_column(totals=COLUMN["totals"][::-1]),
        "digest": with_column(digest="0" * 64),
        "gram-value": with_section(GRAM=flipped(GRAM, 0)),
    }


def all_packs() -> dict[str, dict[str, bytes]]:
    """By stage and name, each pack's bytes."""
    return {"open": at_opening(), "read": at_reading(), "verify": at_verifying()}
