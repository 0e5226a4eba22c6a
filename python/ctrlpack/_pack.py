"""An open pack."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._results import Background, Calls, weight_table

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Iterable[Path]
Ids: TypeAlias = str | Iterable[str]
Conditions: TypeAlias = Mapping[str, str | Iterable[str]]
Strand: TypeAlias = Literal["both", "+", "-"]
Region: TypeAlias = str | Sequence[Any]
"""`"chr1"`, `"chr1:1-1000"` (1-based, closed) or `("chr1", 0, 1000)` (0-based, half-open)."""


class Pack:
    """A genome x columns matrix of counts. Threads may share one, and it can be pickled.

    Counts come as `uint32`, or `uint64` if a column has over 2^32 reads. Results with a track are `float64`.
    """

    def __init__(self, path_or_url: Path) -> None:
        self._native = _native.Pack(path_or_url)
        self.location: str = os.fspath(path_or_url)
        self._absolute = os.path.abspath(self.location) if os.path.exists(self.location) else self.location

    @cached_property
    def info(self) -> dict[str, Any]:
        """What `ctrlpack info --json` prints, but for its flags on doubtful columns."""
        return json.loads(self._native.describe())

    @property
    def contigs(self) -> dict[str, int]:
        """Each contig's length, in the pack's order."""
        return {contig["name"]: contig["length"] for contig in self.info["contigs"]}

    @property
    def columns(self) -> list[str]:
        """The ids of all columns, in order."""
        return [column["id"] for column in self.info["columns"]]

    @property
    def controls(self) -> list[str]:
        """The ids of the columns that enter a fit, in order."""
        return [column["id"] for column in self.info["columns"] if column["role"] == "control"]

    @property
    def bin_size(self) -> int:
        """The bases in a bin. A contig's last bin may have fewer."""
        return self.info["bin_size"]

    def select(self, where: Conditions | None = None, exclude: Conditions | None = None) -> list[str]:
        """The ids that `--where` and `--exclude` pick, as in `select({"cell_type": ["K562", "HepG2"]})`."""
        wanted = {key: _listed(values) for key, values in (where or {}).items()}
        if not all(wanted.values()):
            raise ValueError(f"no column can match an empty list of values: {wanted}")
        return self._native.select(_pairs(wanted), _pairs(exclude or {}))

    def query(self, region: Region, columns: Ids | None = None, strand: Strand = "both") -> NDArray[Any]:
        """Bins x columns, for the bins that overlap a region."""
        return self._native.dense([region], _ids(columns), strand)[0]

    def query_many(
        self, regions: Iterable[Region], columns: Ids | None = None, strand: Strand = "both"
    ) -> list[NDArray[Any]]:
        """`query` of each region, read in parallel. The arrays are views of one buffer."""
        values, lengths = self._native.dense(_listed(regions), _ids(columns), strand)
        return [values[start:end] for start, end in pairwise(accumulate(lengths, initial=0))]

    def sums(
        self, regions: Iterable[Region], columns: Ids | None = None, strand: Strand = "both"
    ) -> NDArray[np.float64]:
        """Regions x columns, over the bins that overlap each region: counts summed, tracks averaged."""
        return self._native.sums(_listed(regions), _ids(columns), strand)

    def column(self, id: str, region: Region | None = None, strand: Strand = "both") -> NDArray[Any]:
        """One column, over a region or the whole genome."""
        return self._native.dense(None if region is None else [region], [id], strand)[0].reshape(-1)

    def sparse(
        self, columns: Ids | None = None, region: Region | None = None, strand: Strand = "both"
    ) -> "csc_array":
        """Bins x columns as a SciPy sparse array, over a region or the whole genome."""
        from scipy.sparse import csc_array

        parts, shape = self._native.sparse(None if region is None else [region], _ids(columns), strand)
        return csc_array(parts, shape=shape)

    def rows(self, region: Region) -> slice:
        """Where a region's bins lie in an array of the whole genome."""
        return slice(*self._native.locate(region)[0])

    def edges(self, region: Region) -> NDArray[np.int64]:
        """The 0-based start of each bin that overlaps a region, and the end of the last."""
        start, end = self._native.locate(region)[1]
        return np.append(np.arange(start, end, self.bin_size), end)

    def gram(self, split: bool = False) -> NDArray[np.int64]:
        """The stored YᵀY of `controls`, with the intercept last, summed over both strands.

        With `split`, it has two more axes in front: forward and reverse, then even and odd bins.
        """
        size = len(self.controls) + 1
        parts = self._native.gram().reshape(2, 2, size, size)
        return parts if split else parts.sum(axis=(0, 1))

    def background(
        self,
        reads: Paths,
        columns: Ids | None = None,
        *,
        control: Paths = (),
        blacklist: Path | None = None,
        keep_dup: Literal["auto", "all"] | int = "auto",
        min_mapq: int = 0,
        fasta: Path | None = None,
    ) -> Background:
        """Fit the controls to an IP, as `call` does, and predict every bin."""
        inputs = self._inputs(reads, columns, control, blacklist, (str(keep_dup), min_mapq, fasta))
        forward, reverse, weights = inputs.background()
        return Background(forward, reverse, weight_table(weights))

    def call(
        self,
        reads: Paths,
        columns: Ids | None = None,
        *,
        control: Paths = (),
        model: Literal["narrow", "broad", "aicontrol"] = "narrow",
        q: float | None = None,
        p: float | None = None,
        extsize: int | None = None,
        shift: int = 0,
        call_summits: bool = False,
        blacklist: Path | None = None,
        keep_dup: Literal["auto", "all"] | int = "auto",
        min_mapq: int = 0,
        fasta: Path | None = None,
    ) -> Calls:
        """Call an IP's peaks. Several read files are pooled. The options are those of `ctrlpack call`."""
        inputs = self._inputs(reads, columns, control, blacklist, (str(keep_dup), min_mapq, fasta))
        return Calls(inputs.call(model, (q, p), extsize, shift, call_summits))

    def _inputs(
        self,
        reads: Paths,
        columns: Ids | None,
        control: Paths,
        blacklist: Path | None,
        filters: tuple[str, int, Path | None],
    ) -> _native.Inputs:
        ids = self.controls if columns is None else _listed(columns)
        return _native.Inputs(self._native, ids, _listed(reads), _listed(control), blacklist, filters)

    def __reduce__(self) -> tuple[type["Pack"], tuple[str]]:
        return Pack, (self._absolute,)

    def __repr__(self) -> str:
        return f"<ctrlpack.Pack {self.location!r}: {self.info['bins']} bins x {len(self.columns)} columns>"


def open(path_or_url: Path) -> Pack:
    """Open a pack on disk, or at an http(s) URL. It reads no counts."""
    return Pack(path_or_url)


def _listed(items: Any) -> list[Any]:
    return [items] if isinstance(items, str | os.PathLike) else list(items)


def _ids(columns: Ids | None) -> list[str] | None:
    return None if columns is None else _listed(columns)


def _pairs(conditions: Conditions) -> list[tuple[str, str]]:
    return [(key, value) for key, values in conditions.items() for value in _listed(values)]
