"""The header and the init block of a Les Houches file."""

import math
import re
from typing import NamedTuple

import numpy as np

from lhcreach.events.banner import merging_scheme, reported, section, setting
from lhcreach.events.source import Meanings
from lhcreach.events.text import NUMBER, number

_DECLARATION = re.compile(
    r"<weightgroup(?P<group>[^>]*)>|</weightgroup>"
    r"|<weight(?:info)?\s(?P<attributes>[^>]*?)(?:/>|>(?P<text>.*?)</weight(?:info)?\s*>)",
    re.DOTALL,
)
_NAME = re.compile(r"""\b(?:id|name)\s*=\s*(["'])(.*?)\1""")
_POINT = re.compile(r"^\s*(set|change)\s", re.MULTILINE)


class Init(NamedTuple):
    """What the header says about the weights and the cross section."""

    strategy: int | None
    """The magnitude of IDWTUP, or None where the init block is a dummy."""
    cross_section_pb: float | None
    """XSECUP summed over the processes, or None where it is a placeholder."""
    error_pb: float
    event_norm: str | None
    announced_events: int | None
    merging: str | None
    energy_gev: float | None
    """Of the beams, in their centre of mass."""


def parse_init(header: str) -> Init:
    """Read the last init block, and the banner before it."""
    lines = [line.partition("#")[0].split() for line in _init_text(header).splitlines()]
    numbers = [number(word) for line in lines for word in line if re.fullmatch(NUMBER, word)]
    valid = len(numbers) >= 10 and abs(numbers[8]) in (1, 2, 3, 4)
    count = int(numbers[9]) if valid else 0
    complete = count > 0 and len(numbers) >= 10 + 4 * count
    processes = np.reshape(numbers[10 : 10 + 4 * count] if complete else [], (-1, 4))
    values, errors = processes[:, 0], processes[:, 1]
    placeholder = (values == 0) | ((np.abs(values) == 1) & (errors == values)) | (values == -1)
    return Init(
        strategy=int(abs(numbers[8])) if valid else None,
        cross_section_pb=None if placeholder.all() else float(values.sum()),
        error_pb=0.0 if placeholder.all() else float(np.linalg.norm(errors)),
        event_norm=setting(header, "event_norm"),
        announced_events=_announced(header),
        merging=merging_scheme(header),
        energy_gev=2 * math.sqrt(numbers[2] * numbers[3]) if valid and min(numbers[2:4]) > 0 else None,
    )


def parse_meanings(header: str) -> tuple[list[str], Meanings]:
    """The ids of the declared weights in order, and what they mean."""
    names: list[str] = []
    descriptions, points, group = {}, {}, ""
    for found in _DECLARATION.finditer(header):
        if found["attributes"] is None:
            group = found["group"] or ""
        elif named := _NAME.search(found["attributes"]):
            name, text = named[2].strip(), found["text"] or ""
            names.append(name)
            if "mg_reweighting" in group or _POINT.search(text):
                points[name] = text
            else:
                descriptions[name] = f"{found['attributes']} {text}"
    return list(dict.fromkeys(names)), Meanings(descriptions, points, section(header, "slha"))


def _init_text(header: str) -> str:
    after_tag = re.split(r"<init(?:\s[^>]*)?>", header)[-1]
    return re.sub(r"<!--.*?-->", "", after_tag, flags=re.DOTALL).partition("<")[0]


def _announced(header: str) -> int | None:
    requested = setting(header, "nevents") or ""
    count = reported(header, "Number of Events") or (int(requested) if requested.isdigit() else None)
    return int(count) if count else None
