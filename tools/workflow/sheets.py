"""The workflow's tables: a manifest of controls, or ENCODE's metadata.tsv, and a sheet of IPs."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit

MAX_HEADER_ROW = 20
EXTENSIONS = re.compile(
    r"(?<=.)(\.(gz|bgz|bz2|bam|cram|sam|bed|bedpe|tagalign|txt|tsv|csv))+$", re.IGNORECASE
)
TREATMENT = "treatment", "path", "ip", "reads", "bam", "file"
CONTROL = "control", "input"
BLANK = "", "NA", "-"
ENCODE_URL = "File download URL"
ENCODE_ASSEMBLIES = {"hg38": "GRCh38", "GRCh37": "hg19", "GRCm38": "mm10"}
ENCODE_METADATA = {
    "celltype": "Biosample term name",
    "biosampletype": "Biosample type",
    "lab": "Lab",
    "experiment": "Experiment accession",
}


class InputError(Exception):
    """A sheet or a setting that the user must put right."""


@dataclass(frozen=True)
class Source:
    """A read file: an absolute path, or a URL and perhaps the checksum of what it holds."""

    location: str
    md5: str = ""

    @property
    def is_url(self) -> bool:
        return re.match(r"(https?|ftp)://", self.location, re.IGNORECASE) is not None

    @property
    def file_name(self) -> str:
        return Path(unquote(urlsplit(self.location).path) if self.is_url else self.location).name

    @property
    def default_id(self) -> str:
        return EXTENSIONS.sub("", self.file_name)


@dataclass(frozen=True)
class Control:
    id: str
    source: Source
    # Its role and its metadata, which `ctrlpack build` interprets.
    cells: dict[str, str]


@dataclass(frozen=True)
class Sample:
    name: str
    treatments: list[Source] = field(default_factory=list)
    controls: list[Source] = field(default_factory=list)


@dataclass(frozen=True)
class Row:
    table: Path
    line: int
    cells: dict[str, str]

    def get(self, *names: str) -> str:
        """The first filled cell under any of these names, whatever their case and punctuation."""
        cells = {simplified(key): cell for key, cell in self.cells.items()}
        return next(filter(None, (cells.get(simplified(name)) for name in names)), "")

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.table}, line {self.line}: {problem}")

    def source(self, *names: str) -> Source:
        """A URL, or a file beside the table or else in the working directory."""
        cell = self.get(*names)
        if Source(cell).is_url:
            return Source(cell, self.get("md5sum").lower())
        for path in (self.table.parent / cell, Path(cell)):
            if path.is_file():
                return Source(str(path.absolute()))
        raise self.error(f'there is no file "{cell}"')


def simplified(name: str) -> str:
    return re.sub(r"[ _.#-]", "", name).lower()


def records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    stripped = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return ((line, cells) for line, cells in stripped if any(cells))


def read_table(path: Path, *keys: str) -> list[Row]:
    """The rows under a header that names one of the keys, by the same rules as ctrlpack's own tables."""
    data, wanted = path.read_bytes(), set(map(simplified, keys))
    try:
        text = data.decode(
            "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        )
    except UnicodeError:
        raise InputError(f'{path}: this is not UTF-8 text; save it as "CSV UTF-8"') from None
    headers = [
        (len(cells), -line, separator, cells)
        for separator in ";,\t"
        for line, cells in islice(records(text, separator), MAX_HEADER_ROW)
        if wanted.intersection(map(simplified, cells))
    ]
    if not headers:
        raise InputError(f'{path}: no header row names a "{keys[0]}" column')
    _, above, separator, header = max(headers)
    header[0] = header[0].lstrip("# ")
    for name, count in Counter(map(simplified, header)).items():
        if name and count > 1:
            raise InputError(f'{path}: two columns are named "{name}"')
    rows = []
    for line, cells in records(text, separator):
        if line > -above and not cells[0].startswith("#"):
            rows.append(Row(path, line, {key: cell for key, cell in zip(header, cells) if key and cell}))
            if any(cells[len(header) :]):
                raise rows[-1].error("more cells than columns; quote any cell that holds the separator")
    return rows


def read_controls(path: Path, assembly: str, note: Callable[[str], None]) -> list[Control]:
    rows = read_table(path, "path", "url", ENCODE_URL)
    if any(row.get(ENCODE_URL) for row in rows):
        found = [(row, encode_control(row)) for row in pick_encode_rows(rows, assembly, note)]
    else:
        found = [(row, listed_control(row)) for row in rows]
    controls: dict[str, Control] = {}
    for row, control in found:
        if controls.setdefault(control.id, control) is not control:
            raise row.error(
                f'the id "{control.id}" is taken by an earlier row; give each its own in an id column'
            )
    if not controls:
        raise InputError(f"{path}: the manifest lists no controls")
    return list(controls.values())


def listed_control(row: Row) -> Control:
    source = row.source("path", "url")
    cells = {
        key: cell for key, cell in row.cells.items() if simplified(key) not in ("path", "url", "id", "md5sum")
    }
    return Control(row.get("id") or source.default_id, source, cells)


def encode_control(row: Row) -> Control:
    cells = {key: row.get(column) for key, column in ENCODE_METADATA.items()}
    return Control(row.get("File accession"), row.source(ENCODE_URL), cells)


def pick_encode_rows(rows: list[Row], assembly: str, note: Callable[[str], None]) -> list[Row]:
    """The current, filtered alignments of control experiments, on one assembly."""

    def assembly_of(row: Row) -> str:
        return row.get("File assembly", "Assembly")

    def objection(row: Row) -> str:
        if (row.get("File format"), row.get("Output type")) != ("bam", "alignments"):
            return "not filtered alignments"
        if {row.get("File status"), row.get("File analysis status")} - {"released", ""}:
            return "archived or revoked"
        if "control" not in (row.get("Assay") + row.get("Experiment target")).lower():
            return "not controls"
        if assembly and assembly_of(row) not in (assembly, ENCODE_ASSEMBLIES.get(assembly)):
            return f"not on {assembly}"
        return ""

    for cause, count in Counter(filter(None, map(objection, rows))).items():
        note(f"{rows[0].table}: left out {count} files as {cause}")
    picked = [row for row in rows if not objection(row)]
    if len(assemblies := sorted(set(map(assembly_of, picked)))) > 1:
        raise InputError(f"{rows[0].table}: the files are on {' and '.join(assemblies)}; set assembly to one")
    return picked


def read_samples(path: Path) -> list[Sample]:
    """The sheet of `ctrlpack call --samples`, with URLs too. Rows of one name are pooled."""
    samples: dict[str, Sample] = {}
    for row in read_table(path, *TREATMENT):
        treatment, given = row.source(*TREATMENT), row.get("name", "sample", "id")
        name = treatment.default_id if given in BLANK else given
        if not 0 < len(name.encode()) <= 200 or re.search(r"[/\x00-\x1f\x7f]", name):
            raise row.error("a name has 1 to 200 bytes, and no slash, tab or line break")
        sample = samples.setdefault(name.lower(), Sample(name))
        if sample.name != name or (given in BLANK and sample.treatments):
            raise row.error(
                f'the outputs of "{name}" would replace those of an earlier row; give each a name'
            )
        if treatment not in sample.treatments:
            sample.treatments.append(treatment)
        # The row's md5sum, if any, is the treatment's.
        if (
            row.get(*CONTROL) not in BLANK
            and (control := Source(row.source(*CONTROL).location)) not in sample.controls
        ):
            sample.controls.append(control)
    return list(samples.values())
