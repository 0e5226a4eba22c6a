from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Region: TypeAlias = str | Sequence[Any]
_Weights: TypeAlias = list[tuple[str, list[float]]]

__all__ = ["VERSION", "Calls", "DamagedPackError", "Inputs", "Pack", "run", "set_threads"]

VERSION: str

class DamagedPackError(OSError): ...

def run(arguments: list[str]) -> int: ...
def set_threads(threads: int) -> None: ...

@final
class Pack:
    def __new__(cls, location: _Path) -> Pack: ...
    def describe(self) -> str: ...
    def select(self, keep: list[tuple[str, str]], exclude: list[tuple[str, str]]) -> list[str]: ...
    def locate(self, region: _Region) -> tuple[tuple[int, int], tuple[int, int]]: ...
    def dense(
        self, regions: list[_Region] | None, columns: list[str] | None, strand: str
    ) -> tuple[NDArray[Any], list[int]]: ...
    def sparse(
        self, regions: list[_Region] | None, columns: list[str] | None, strand: str
    ) -> tuple[tuple[NDArray[Any], NDArray[np.int64], NDArray[np.int64]], tuple[int, int]]: ...
    def sums(self, regions: list[_Region], columns: list[str] | None, strand: str) -> NDArray[np.float64]: ...
    def gram(self) -> NDArray[np.int64]: ...

@final
class Inputs:
    def __new__(
        cls,
        pack: Pack,
        ids: list[str],
        reads: list[_Path],
        own_controls: list[_Path],
        blacklist: _Path | None,
        filters: tuple[str, int, _Path | None],
    ) -> Inputs: ...
    def background(self) -> tuple[NDArray[np.float32], NDArray[np.float32], _Weights]: ...
    def call(
        self,
        model: str,
        cutoffs: tuple[float | None, float | None],
        fragment_length: int | None,
        shift: int,
        all_summits: bool,
    ) -> Calls: ...

@final
class Calls:
    def peaks(self) -> list[tuple[str, int, int, int, float, float, float, float, float]]: ...
    def weights(self) -> _Weights: ...
    def qc(self) -> str: ...
    def write_peaks(self, path: _Path, name: str) -> None: ...
