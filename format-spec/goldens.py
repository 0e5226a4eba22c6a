"""Checks the golden packs with the Python reader. With --write, makes them anew first."""

import argparse
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import bad_packs
import good_packs
from cpk import derived, write
from cpk.model import Invalid, Json, Pack
from cpk.read import Reader

GOLDEN = Path(__file__).parent / "golden"


def counts(pack: Pack, digest: str, gram: list[list[int]]) -> Json:
    non_zero = [[[index, cell] for index, cell in enumerate(cells) if cell] for cells in pack.cells]
    return {
        "digest": digest,
        "grid": asdict(pack.grid),
        "cells": [non_zero[slot : slot + 2] for slot in range(0, len(non_zero), 2)],
        "gram": [[str(entry) for entry in triangle] for triangle in gram],
    }


def expected_contents(pack: Pack) -> str:
    """JSON with a line for each member, or for each item of an array."""
    columns = write.summarised_columns(pack)
    digest = derived.pack_digest(write.grid_section(pack.grid), columns)
    contents = {"provenance": pack.provenance, "columns": columns} | counts(pack, digest, derived.gram(pack))

    def lines(value: object) -> str:
        if isinstance(value, list):
            return "[\n" + ",\n".join(f"    {line(item)}" for item in value) + "\n  ]"
        return line(value)

    def line(value: object) -> str:
        return write.json_section(value).decode()

    return "{\n" + ",\n".join(f'  "{name}": {lines(value)}' for name, value in contents.items()) + "\n}\n"


def write_all() -> None:
    files = {}
    for name, (pack, forms) in good_packs.all_packs().items():
        files[f"good/{name}.json"] = expected_contents(pack).encode()
        files |= {f"good/{name}{suffix}.cpk": data for suffix, data in forms.items()}
    for stage, packs in bad_packs.all_packs().items():
        files |= {f"bad/{stage}/{name}.cpk": data for name, data in packs.items()}
    shutil.rmtree(GOLDEN, ignore_errors=True)
    for name, data in files.items():
        (GOLDEN / name).parent.mkdir(parents=True, exist_ok=True)
        (GOLDEN / name).write_bytes(data)


def first_fault(data: bytes) -> tuple[str, str] | None:
    """The stage at which a pack is refused, and the rule."""
    stage = "open"
    try:
        reader = Reader(data)
        stage = "read"
        reader.read()
        reader.gram()
        stage = "verify"
        reader.verify()
    except Invalid as rule:
        return stage, str(rule)
    return None


def problem(path: Path) -> str | None:
    name, good = path.name.split(".")[0], path.parent.name == "good"
    fault = first_fault(path.read_bytes())
    if fault != (None if good else (path.parent.name, name)):
        return f"its first fault is {fault}"
    if good:
        reader = Reader(path.read_bytes())
        expected = json.loads(path.with_name(f"{name}.json").read_bytes())
        for member, found in counts(reader.read(), reader.digest(), reader.gram()).items():
            if found != expected[member]:
                return f"`{member}` is not as expected"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    if parser.parse_args().write:
        write_all()
    paths = sorted(GOLDEN.rglob("*.cpk"))
    failures = [f"{path}: {found}" for path in paths if (found := problem(path))]
    print(*failures, f"{len(paths) - len(failures)} passed, {len(failures)} failed", sep="\n")
    sys.exit(bool(failures) or not paths)


if __name__ == "__main__":
    main()
