"""What a fit and a call return."""

import json
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

PEAK = np.dtype(
    [("chrom", object)]
    + [(name, np.int64) for name in ("start", "end", "summit")]
    + [(name, np.float64) for name in ("observed", "expected", "fold", "p_score", "q_score")]
)
WEIGHTS = np.dtype(
    [("id", object)]
    + [(name, np.float64) for name in ("forward_even", "forward_odd", "reverse_even", "reverse_odd")]
)


def weight_table(rows: list[tuple[str, list[float]]]) -> NDArray[np.void]:
    return np.array([(name, *weights) for name, weights in rows], dtype=WEIGHTS)


@dataclass(frozen=True, eq=False)
class Background:
    """The reads that the controls predict in each bin of the genome. A prediction can be negative."""

    forward: NDArray[np.float32]
    reverse: NDArray[np.float32]
    weights: NDArray[np.void]
    """The rows of `NAME_weights.tsv`, as a structured array."""


class Calls:
    """One IP's peaks."""

    def __init__(self, native: _native.Calls) -> None:
        self._native = native
        self.peaks: NDArray[np.void] = np.array(native.peaks(), dtype=PEAK)
        """A structured array with a row for each summit. Positions are 0-based, and scores are -log10."""
        self.weights: NDArray[np.void] = weight_table(native.weights())
        """The rows of `NAME_weights.tsv`, as a structured array."""
        self.qc: dict[str, Any] = json.loads(native.qc())
        """The figures of `NAME_qc.json`."""

    def write_peaks(self, path: str | PathLike[str], name: str = "NA") -> None:
        """Write narrowPeak or, for domains, broadPeak. Each peak's name starts with `name`."""
        self._native.write_peaks(path, name)

    def __repr__(self) -> str:
        return f"<ctrlpack.Calls: {self.qc['peaks']} peaks>"
