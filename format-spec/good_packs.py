"""The good golden packs."""

import json
from hashlib import sha256

from cpk import chunk, write
from cpk.model import MAX_CELL, TILE_BINS, Contig, Grid, Json, Pack


def noise(*key: object) -> int:
    """64 bits that depend on the key alone, in any version of Python."""
    return int.from_bytes(sha256(repr(key).encode()).digest()[:8], "little")


def column(name: str, role: str, stranded: bool = True, **members: object) -> Json:
    return {"id": name, "role": role, "stranded": stranded, "metadata": {}} | members


def provenance(name: str, assembly: str = "", description: str = "", licence: str = "") -> Json:
    return {"name": name, "assembly": assembly, "description": description, "licence": licence}


def sparse(bins: int, cells: dict[int, int]) -> list[int]:
    return [cells.get(index, 0) for index in range(bins)]


EXAMPLE = Pack(
    Grid([Contig("chr1", 1950)]),
    [column("input", "control")],
    [[1, 0, 2, 1, 0, 0, 2, 0, 1, 2, 0, 0, 300, 2, 0, 1, 0, 2, 0, 1], sparse(20, {3: 1, 17: 4})],
    provenance("example"),
)
EXAMPLE_CHUNKS = [chunk.encode(cells) for cells in EXAMPLE.cells]
EXAMPLE_TILES = [write.plain_tile(0, EXAMPLE_CHUNKS)]


def example() -> tuple[Pack, dict[str, bytes]]:
    sections = dict(write.sections_of(EXAMPLE, EXAMPLE_TILES))
    [info] = write.summarised_columns(EXAMPLE)
    del info["metadata"]
    sections[b"COLS"] = json.dumps([info | {"later": [1, {"a": None}]}], indent=1, sort_keys=True).encode()
    sections[b"PROV"] = b' {"doi": 7, "name": "\\u0065xample"}\n'
    extended = [(b"note", b"a reader ignores this"), *reversed(sections.items()), (b"z\x00\xffZ", b"")]
    return EXAMPLE, {"": write.write(EXAMPLE), ".extended": write.frame(EXAMPLE_TILES, extended)}


def encodings() -> tuple[Pack, dict[str, bytes]]:
    """Slots 0 to 15 have that many bitmaps, the next 32 have each width, and the last two are empty."""
    bins = 13
    cells = [[noise(k, i) % (k + 4) for i in range(bins - 1)] + [k + 200] for k in range(16)]
    cells += [
        [2**width - 1] + [noise(width, i) % 2**width for i in range(bins - 1)] for width in range(1, 33)
    ]
    cells += [[0] * bins] * 2
    columns = [column(f"s{index}", "sample") for index in range(len(cells) // 2)]
    pack = Pack(Grid([Contig("c", bins)], bin_size=1), columns, cells, provenance("encodings"))

    def encode(slot: int, cells: list[int]) -> bytes:
        if not any(cells):
            return b""
        return chunk.nested(cells, slot) if slot < 16 else chunk.packed(cells, slot - 15)

    return pack, {"": write.write(pack, False, encode), ".compact": write.write(pack, True, encode)}


def study() -> tuple[Pack, dict[str, bytes]]:
    contigs = [
        Contig("chr1", 200_030, 7),
        Contig("tiny", 20, 49),
        Contig("HLA-A*01:01", 624_321),
        Contig("é", 51, 1),
    ]
    grid = Grid(contigs, bin_size=50, anchor=1)
    bins, third = grid.bins(), 2 * TILE_BINS
    edges = [0, 4000, 4001, TILE_BINS - 1, third, bins - 1]
    # Long enough to cross every boundary of the fingerprint's image, and dense enough for bitmaps.
    dense = {
        i: 1 + noise(i) % 19 for i in range(TILE_BINS) if noise("present", i) % (2 if i < 600 else 60) == 0
    }
    fates = "kept unmapped secondary qc_failed second_mates low_mapq flagged_duplicates duplicates off_grid"
    reads = {fate: count for count, fate in enumerate(fates.split(), 1)}
    described = column(
        "K562 input",
        "control",
        metadata={"lab": 'the "β" lab\t2', "celltype": "K562"},
        filters={"keep_dup": "3", "min_mapq": 30, "ignore_flags": True},
        reads={"records": sum(reads.values())} | reads,
        one_per_base=True,
        sources=[{"file": "input.bam", "sha256": sha256(b"input").hexdigest()}],
    )
    contents: list[tuple[Json, dict[int, int], dict[int, int]]] = [
        (described, dense, dict.fromkeys(edges, 1)),
        (
            column("gc", "track", False, scale=0.25),
            {0: 1, 1: 2, 2: 3, third: MAX_CELL, bins - 1: MAX_CELL - 1},
            {},
        ),
        (column("tall", "control"), dict.fromkeys(edges, MAX_CELL), {TILE_BINS - 1: 16, third + 1: 15}),
        (column("counts", "sample", False), {5: 7, third + 5: 70_000}, {}),
        (column("empty", "control"), {}, {}),
    ]
    cells = [sparse(bins, strand) for _, *strands in contents for strand in strands]
    about = provenance("study", "toy1", "Most of what a pack can hold", "CC0-1.0")
    pack = Pack(grid, [info for info, _, _ in contents], cells, about)

    def encode(slot: int, cells: list[int]) -> bytes:
        return chunk.nested(cells, 5) if slot == 0 and any(cells) else chunk.encode(cells)

    return pack, {"": write.write(pack, False, encode), ".compact": write.write(pack, True, encode)}


def wasteful() -> tuple[Pack, dict[str, bytes]]:
    """The first tile has a directory and only empty chunks. The second has 9 bins."""
    chunks_and_cells = [
        ("00", {}),
        ("0f 00 00", {}),
        ("83 00 00 00 00", {}),
        # Padded varints.
        ("00 83 00 81 80 80 80 00", {1: 3}),
        # The list adds to cells that the bitmaps left at 1 and at 0.
        ("02 03 00 02 00 03 01", {0: 2, 1: 2, 2: 3}),
        ("88 01 00 00 00 00 00 00 00 01", {0: 1, 8: 1}),
    ]
    chunks = [bytes.fromhex(data) for data, _ in chunks_and_cells]
    cells = [[0] * TILE_BINS + sparse(9, cells) for _, cells in chunks_and_cells]
    columns = [column(name, "control") for name in "abc"]
    pack = Pack(Grid([Contig("c", TILE_BINS + 9)], bin_size=1), columns, cells, provenance("wasteful"))
    files = {}
    for suffix, flags, assemble in [("", 0, write.plain_tile), (".compact", 1, write.compact_tile)]:
        tiles = [assemble(0, [b""] * len(chunks)), assemble(1, chunks)]
        files[suffix] = write.frame(tiles, write.sections_of(pack, tiles), flags)
    return pack, files


def all_packs() -> dict[str, tuple[Pack, dict[str, bytes]]]:
    """By name, the contents and the bytes of each file that holds them, by its suffix."""
    return {make.__name__: make() for make in (example, encodings, study, wasteful)}
