"""Reads the event records that ``run_pythia.cc`` writes, as particle-level objects."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.config.simulation import Truth
from lhcreach.events.delphes import Delphes
from lhcreach.events.particle_level import BATCH, Record, particle_objects
from lhcreach.events.particles import Particles, records

ROW = np.dtype([("pdg", "i4"), ("status", "i4"), ("mother", "i4"), ("values", "f4", 5)])
"""A stable or decayed particle, with px, py, pz, energy and mass. A row of status 0 opens each event, and holds
its alpha_QED and its weight. ``mother`` counts from that row, which stands for no mother."""


def _record(rows: NDArray[Any]) -> Record:
    starts, event = np.flatnonzero(opens := rows["status"] == 0), opens.cumsum() - 1
    particles = Particles(len(starts), event, rows["pdg"], rows["values"].astype(float))
    return Record(particles, rows["status"], np.where(rows["mother"], starts[event] + rows["mother"], -1))


def read_record(path: Path, truth: Truth) -> Delphes:
    """What Delphes would give: the objects, and each event's weight and alpha_QED."""
    rows = np.asarray(np.memmap(path, ROW, "r")) if path.stat().st_size else np.zeros(0, ROW)
    starts = np.flatnonzero(rows["status"] == 0)
    batches = pairwise([*starts[::BATCH], len(rows)])
    objects = [particle_objects(_record(rows[start:end]), truth) for start, end in batches]
    alpha_qed, weight = rows["values"][starts, :2].T
    return Delphes(ak.concatenate(objects or [records({}, 0)]), {"AlphaQED": alpha_qed, "Weight": weight})
