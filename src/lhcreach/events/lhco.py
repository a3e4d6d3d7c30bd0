"""The reader of LHC Olympics files, from PGS or from Delphes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from lhcreach.errors import UserError
from lhcreach.events.banner import merging_scheme, reported
from lhcreach.events.cross_section import CrossSection
from lhcreach.events.particles import by_pt, jagged
from lhcreach.events.source import EventFile, fingerprint
from lhcreach.events.text import BrokenStreamError, cut_short, decoded, whole_lines
from lhcreach.records.arrays import Floats, Ints

_PHOTON, _ELECTRON, _MUON, _TAU, _JET, _MET = 0, 1, 2, 3, 4, 6
_TYPE, _ETA, _PHI, _PT, _MASS, _TRACKS, _BTAG = range(1, 8)
_COLUMNS = 9
_EVENT_LINE = re.compile(r"^[ \t]*0[ \t]+\d+[ \t]+\S+[^\n]*", re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*#([^\n]*)", re.MULTILINE)
# PGS can wrap the objects in lines such as BeginReco, and put generator particles before them.
_WRAPPER = re.compile(r"^[ \t]*(?:Begin|End)[A-Z]\w+[^\n]*", re.MULTILINE)
_GENERATOR_BLOCK = re.compile(r"BeginStdhep.*?EndStdhep", re.DOTALL)


def read_lhco(path: Path) -> EventFile:
    """Read one file, plain or gzipped, at detector level."""
    comments, tables, events = [], [], 0
    try:
        for text in _whole_blocks(path):
            comments += _COMMENT.findall(text)
            tables.append(_table(text, path, events))
            events += int(np.count_nonzero(tables[-1][:, 0] == 0))
    except BrokenStreamError as error:
        raise cut_short(path, max(events - 1, 0)) from error
    table = np.concatenate(tables)
    event = np.cumsum(table[:, 0] == 0) - 1
    _require_complete(table, event, path)
    rows = table[:, 0] > 0
    cross_section = _cross_section("\n".join(comments), events)
    objects = _objects(table[rows], event[rows], events)
    return EventFile("lhco", "detector", fingerprint(table), objects, np.ones(events), cross_section)


def _whole_blocks(path: Path) -> Iterator[str]:
    """The text without the generator's particles."""
    rest = ""
    for piece in whole_lines(path):
        text, opening, rest = _GENERATOR_BLOCK.sub("", rest + decoded(piece)).partition("BeginStdhep")
        rest = opening + rest
        yield text
    yield rest and "cut short"


def _table(text: str, path: Path, before: int) -> Floats:
    """(lines, 9). The line that starts an event is a row of zeros."""
    content = _EVENT_LINE.sub("0 " * _COLUMNS, _WRAPPER.sub("", _COMMENT.sub("", text)))
    lines = [line for line in content.lower().replace("d", "e").split("\n") if line.strip()]
    if (table := _numbers(lines)) is not None:
        return table
    bad = next(row for row, line in enumerate(lines) if _numbers([line]) is None)
    event = before + sum(line.split()[0] == "0" for line in lines[: bad + 1])
    raise UserError(
        f"{path}: event {max(event, 1)} is cut short or damaged: an object needs {_COLUMNS} numbers or "
        f"more, not '{lines[bad].strip()[:80]}'. Copy or generate the file again."
    )


def _numbers(lines: list[str]) -> Floats | None:
    try:
        table = np.loadtxt(lines, usecols=range(_COLUMNS), ndmin=2) if lines else np.empty((0, _COLUMNS))
    except ValueError:
        return None
    return table if np.isfinite(table).all() else None


def _require_complete(table: Floats, event: Ints, path: Path) -> None:
    """Objects are numbered from 1 within an event, and the missing momentum is one of them."""
    if not len(table) or event[0] < 0:
        raise cut_short(path, 0)
    starts = np.flatnonzero(table[:, 0] == 0)
    misnumbered = np.bincount(event, table[:, 0] != np.arange(len(table)) - starts[event]) > 0
    missing_momenta = np.bincount(event, table[:, _TYPE] == _MET)
    if len(broken := np.flatnonzero(misnumbered | (missing_momenta != 1))):
        raise UserError(
            f"{path}: event {broken[0] + 1} is cut short or damaged: it needs objects numbered from 1, one "
            "of them the missing momentum (type 6). Copy or generate the file again."
        )


def _objects(table: Floats, event: Ints, events: int) -> ak.Array:
    kind, phi = table[:, _TYPE], (table[:, _PHI] + np.pi) % (2 * np.pi) - np.pi
    momentum = {"pt": table[:, _PT], "eta": table[:, _ETA], "phi": phi, "mass": table[:, _MASS]}
    charge = {"charge": np.sign(table[:, _TRACKS]).astype(np.int32)}
    level = table[:, _BTAG].astype(np.int32)
    tags = {"btag": level | (level > 0), "tautag": 0 * level, "flavor": 0 * level}

    def select(wanted: int, fields: dict[str, NDArray[Any]]) -> ak.Array:
        rows = kind == wanted
        columns = {name: values[rows] for name, values in (momentum | fields).items()}
        return by_pt(jagged(columns, event[rows], events))

    return ak.Array(
        {
            "jets": select(_JET, tags),
            "electrons": select(_ELECTRON, charge),
            "muons": select(_MUON, charge),
            "taus": select(_TAU, charge),
            "photons": select(_PHOTON, {}),
            "met": ak.Array({"pt": table[kind == _MET, _PT], "phi": phi[kind == _MET]}),
        }
    )


def _cross_section(banner: str, events: int) -> CrossSection:
    generated = reported(banner, "Integrated weight (pb)")
    announced = reported(banner, "Number of Events") or reported(banner, "Number of Event") or 0
    if matched := reported(banner, "Matched Integrated weight (pb)"):
        efficiency = matched / generated if generated else None
        return CrossSection(matched, "the banner's value after matching", matching_efficiency=efficiency)
    if not generated:
        return CrossSection(None, "the file has no banner that states it")
    if merging_scheme(banner):
        return CrossSection(None, f"the banner's {generated:.6g} pb is the value before the matching veto")
    if events < announced:
        return CrossSection(
            None,
            f"the banner's {generated:.6g} pb is for {announced:.0f} events, but the file ends after event "
            f"{events}, so it was either filtered or cut short",
        )
    return CrossSection(generated, "the banner's integrated weight")
