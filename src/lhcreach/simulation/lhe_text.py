"""Reads and rewrites the few numbers of an LHE file that the chain needs, leaving the rest as it stands."""

import re
from collections.abc import Iterable, Sequence

from lhcreach.events.lhe_split import FOOTER

_NUMBERS = re.compile(rb"(?m)^[ \t]*\d+[ \t]+\S+[ \t]+\S+[ \t]+\S+[ \t]+\S+[ \t]+\S+")
_INIT = re.compile(rb"(?s)^(.*)<init[\s>].*?^\s*(-?\d+(?:[ \t]+\S+){7})[ \t]", re.MULTILINE)
_ASIDES = re.compile(rb"(?ms)^[ \t]*(?:#[^\n]*|<!--.*?-->)?[ \t\r]*\n|\r")
_FORTRAN_EXPONENT = re.compile(rb"[dD](?<=[\d.][dD])(?=[+-]?\d+\s)")
_QCD_VERTICES = re.compile(rb"<(?:rscale|asrwt)>\s*(\d+)")
PROCESS, WEIGHT, ALPHA_QED = 1, 2, 4


def _first_line(event: bytes) -> re.Match[bytes]:
    found = _NUMBERS.search(event)
    assert found is not None
    return found


def event_weight(event: bytes) -> float:
    return float(_first_line(event)[0].split()[WEIGHT])


def qcd_power(event: bytes) -> int:
    """The power of alpha_s in a MadGraph event's weight; zero where the event does not say."""
    return sum(map(int, _QCD_VERTICES.findall(event)))


def _rewritten(event: bytes, weight: float, number: int | None) -> bytes:
    """Pythia reads neither comments and blank lines between particles nor Fortran's exponents."""
    event = _FORTRAN_EXPONENT.sub(b"E", _ASIDES.sub(b"", event))
    line = _first_line(event)
    fields = line[0].split()
    fields[PROCESS], fields[WEIGHT] = b"1", b"%.10e" % weight
    if number is not None:
        fields[ALPHA_QED] = b"%d" % number
    return event[: line.start()] + b" ".join(fields) + event[line.end() :]


def lhe_file(
    header: bytes, events: Sequence[bytes], weights: Iterable[float], numbered: bool = False
) -> bytes:
    """A file whose events, one process with the given weights in pb, Pythia takes as they come.

    If ``numbered``, each event's alpha_QED holds its place from 1. Pythia and Delphes hand that number on
    without using it, so it survives a veto.
    """
    found = _INIT.match(header)
    assert found is not None
    weights = list(weights)
    mean_weights = [weight * len(weights) for weight in weights]
    error = sum(weight**2 for weight in weights) ** 0.5
    process = b"%.10e %.10e %.10e 1" % (sum(weights), error, max(map(abs, mean_weights)))
    init = b"<init>\n%s -4 1\n%s\n</init>\n" % (_FORTRAN_EXPONENT.sub(b"E", found[2]), process)
    numbers = range(1, len(events) + 1) if numbered else [None] * len(events)
    return b"".join((found[1], init, *map(_rewritten, events, mean_weights, numbers), FOOTER))
