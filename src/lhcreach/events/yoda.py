"""Reads the estimates of a YODA 2 file: Rivet's measurements, and its results."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lhcreach.errors import UserError
from lhcreach.events.text import decoded, pieces
from lhcreach.records.arrays import Floats

_ESTIMATE = re.compile(r"(?ms)^BEGIN YODA_\w*ESTIMATE[12]D\w* (?!/RAW)\S*/(\S+)\s.*?^---\s(.*?)^END")
_EDGES = re.compile(r"Edges\(A1\): \[(.*)\]")
_ROW = re.compile(r"(?m)^(?:-?[\d.]|-?nan).*")


class Estimate(NamedTuple):
    edges: Floats
    """Of the first axis."""
    values: Floats
    """With the underflow and the overflow; NaN where a bin is not set."""
    errors: Floats
    """All sources in quadrature, each as the mean of its two sides."""


def _estimate(body: str) -> Estimate:
    rows = np.array([row.replace("---", "0").split() for row in _ROW.findall(body)], float)
    errors = np.linalg.norm(np.abs(rows[:, 1::2]) + np.abs(rows[:, 2::2]), axis=1) / 2
    return Estimate(np.array(_EDGES.findall(body)[0].split(","), float), rows[:, 0], errors)


def read_estimates(path: Path) -> dict[str, Estimate]:
    """Those with continuous axes, by the last part of their paths."""
    found = _ESTIMATE.findall(decoded(b"".join(pieces(path))))
    if not found:
        raise UserError(f"{path} holds no YODA 2 estimates. Convert an older file with yodacnv.")
    try:
        return {name: _estimate(body) for name, body in found}
    except (ValueError, IndexError) as error:
        raise UserError(f"{path}: a table of this YODA file is damaged.") from error
