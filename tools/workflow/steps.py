"""The workflow's settings, and what each job runs."""

import csv
import hashlib
import os
import re
import shlex
import subprocess
import tempfile
import urllib.parse
import urllib.request
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from sheets import Control, InputError, Sample, Source

PATIENCE_SECONDS = 120
BLOCK_BYTES = 1 << 20


def fingerprint(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def plain_name(name: str) -> str:
    """The name itself if it is safe in any pattern, path and command, and otherwise a distinct one that is."""
    plain = re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", name)[:100]
    return name if plain == name else f"{plain}-{fingerprint(name)}"


def stamp(source: Source) -> object:
    """What changes when a file does. What a URL holds is taken never to change."""
    if source.is_url:
        return source
    status = os.stat(source.location)
    return source, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Settings:
    manifest: Path
    genome: Path
    samples: Path | None = None
    name: str = ""
    assembly: str = ""
    description: str = ""
    licence: str = ""
    compact: bool = False
    build_options: tuple[str, ...] = ()
    call_options: tuple[str, ...] = ()
    ctrlpack: str = "ctrlpack"

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "Settings":
        known = [field.name for field in fields(cls)]
        values: dict[str, Any] = {}
        for key, value in config.items():
            if key not in known:
                raise InputError(f'there is no setting "{key}"; the settings are {", ".join(known)}')
            if value is None or value == "":
                continue
            if key.endswith("_options"):
                values[key] = tuple(map(str, value) if isinstance(value, list) else shlex.split(str(value)))
            elif key in ("manifest", "genome", "samples"):
                values[key] = Path(str(value)).absolute()
            else:
                values[key] = str(value).lower() in ("true", "yes", "1") if key == "compact" else str(value)
        if not {"manifest", "genome"} <= values.keys():
            raise InputError("set manifest and genome, with --configfile or --config")
        return cls(**values)

    def part_key(self, control: Control) -> str:
        causes = control, stamp(control.source), stamp(Source(str(self.genome))), self.build_options
        return f"{plain_name(control.id)}.{fingerprint(causes)}"

    def call_fingerprint(self, sample: Sample) -> str:
        return fingerprint(sample, list(map(stamp, sample.treatments + sample.controls)), self.call_options)

    def pack_options(self) -> list[str]:
        provenance = [
            f"--{key}={getattr(self, key)}" for key in ("name", "assembly", "description", "licence")
        ]
        return provenance + ["--compact"] * self.compact

    def run(self, arguments: list[str], threads: int, log: str) -> str:
        command = [self.ctrlpack, *arguments, f"--threads={threads}"]
        with open(log, "w") as messages:
            print(shlex.join(command), file=messages, flush=True)
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=messages, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"ctrlpack ended with status {done.returncode}:\n{Path(log).read_text()}")
        return done.stdout


def local_path(source: Source, scratch: str, log: str) -> str:
    """The file itself, or a checked download of it under `scratch`."""
    if not source.is_url:
        return source.location
    path = Path(tempfile.mkdtemp(dir=scratch), source.file_name.strip(". ") or "reads")
    url, md5 = (
        urllib.parse.quote(source.location, safe="%/:?#[]@!$&'()*+,;="),
        hashlib.md5(usedforsecurity=False),
    )
    try:
        with urllib.request.urlopen(url, timeout=PATIENCE_SECONDS) as response, path.open("wb") as file:
            while block := response.read(BLOCK_BYTES):
                file.write(block)
                md5.update(block)
            if file.tell() != int(response.headers.get("Content-Length", file.tell())):
                raise OSError("the download was cut short")
        if source.md5 not in ("", md5.hexdigest()):
            raise OSError(f"expected MD5 {source.md5}, found {md5.hexdigest()}")
    except OSError as problem:
        Path(log).write_text(f"error: {source.location}: {problem}\n")
        raise RuntimeError(Path(log).read_text()) from None
    return str(path.absolute())


def bin_control(settings: Settings, control: Control, part: str, threads: int, tmpdir: str, log: str) -> None:
    with tempfile.TemporaryDirectory(dir=tmpdir) as scratch:
        row = {"path": local_path(control.source, scratch, log), "id": control.id, **control.cells}
        with open(Path(scratch, "manifest.tsv"), "w", encoding="utf-8", newline="") as manifest:
            csv.writer(manifest, delimiter="\t", quoting=csv.QUOTE_ALL).writerows([row.keys(), row.values()])
        files = [f"--manifest={manifest.name}", f"--genome={settings.genome}", f"--output={part}"]
        settings.run(["build", *files, *settings.build_options], threads, log)


def merge(settings: Settings, parts: list[str], pack: str, threads: int, log: str) -> None:
    settings.run(["merge", *parts, f"--output={pack}", *settings.pack_options()], threads, log)


def verify(settings: Settings, pack: str, report: str, threads: int, log: str) -> None:
    description = settings.run(["info", pack], threads, log)
    Path(report).write_text(f"{settings.run(['verify', pack], threads, log)}\n{description}")


def call(
    settings: Settings, sample: Sample, pack: str, outdir: str, threads: int, tmpdir: str, log: str
) -> None:
    with tempfile.TemporaryDirectory(dir=tmpdir) as scratch:
        arguments = ["call", f"--pack={pack}", f"--name={sample.name}", f"--outdir={outdir}"]
        for flag, sources in (("-t", sample.treatments), ("-c", sample.controls)):
            arguments += [flag, *(local_path(source, scratch, log) for source in sources)] if sources else []
        settings.run([*arguments, *settings.call_options], threads, log)
