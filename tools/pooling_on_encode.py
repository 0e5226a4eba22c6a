#!/usr/bin/env python3
"""How much of a real control the others explain, whole and pooled, from AIControl's YᵀY of 273 controls."""

import argparse
import csv
from pathlib import Path

import numpy as np


def explained(covariance: np.ndarray, target: int, groups: list[str]) -> float:
    """The share of one control's variance that least squares on the sums of each group's other controls gives."""
    members = np.array([[group == name for name in sorted(set(groups))] for group in groups], dtype=float)
    members[target] = 0
    members = members[:, members.any(axis=0)]
    products = members.T @ covariance[target]
    weights = np.linalg.solve(members.T @ covariance @ members, products)
    return float(products @ weights / covariance[target, target])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gram", type=Path, help="an .npy file, with the intercept last")
    parser.add_argument("columns", type=Path, help="a table of col_reduced, id, celltype and lab")
    arguments = parser.parse_args()
    gram = np.load(arguments.gram).astype(float)
    covariance = gram[:-1, :-1] - np.outer(gram[-1, :-1], gram[-1, :-1]) / gram[-1, -1]
    rows = csv.DictReader(arguments.columns.read_text().splitlines(), delimiter="\t")
    controls = sorted(
        (row for row in rows if row["col_reduced"] != "NA"), key=lambda row: int(row["col_reduced"])
    )
    for key in ("id", "celltype", "lab"):
        groups = [control[key] for control in controls]
        shares = [explained(covariance, target, groups) for target in range(len(groups))]
        print(f"{key}: {len(set(groups))} columns explain a median of {np.median(shares):.1%}")


if __name__ == "__main__":
    main()
