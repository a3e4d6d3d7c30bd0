"""Which of a file's weights is the nominal one."""

from dataclasses import replace

import numpy as np

from lhcreach.errors import UserError, suggestion
from lhcreach.events.polynomials import complete_weights
from lhcreach.events.source import EventFile


def with_nominal(file: EventFile, name: str | None) -> EventFile:
    """The file with the named weight as its nominal one, or with its own unless that is in doubt."""
    if name is None:
        if doubts := doubt_about_nominal(file):
            raise UserError(doubts[0])
        return file
    if file.format == "lhe":
        raise UserError("the nominal weight of an LHE event is on its first line. Remove 'nominal_weight'.")
    if name not in file.further:
        raise UserError(f"there is no weight '{name}'. {suggestion(name, file.further)}")
    return replace(file, nominal=complete_weights(file, name))


def doubt_about_nominal(file: EventFile) -> list[str]:
    """Delphes takes the first weight as nominal, but in a Sherpa HepMC 2 file that is a matrix element.

    It shows by bearing no relation to the others: far from them in size, by a factor that varies widely.
    """
    if file.format != "delphes" or len(file.further) < 3 or file.meanings.points:
        return []
    typical = np.median(np.abs([weights[:1000] for weights in file.further.values()]), axis=0)
    usable = (typical > 0) & (file.nominal[:1000] != 0)
    decades = np.log10(np.abs(file.nominal[:1000][usable]) / typical[usable])
    if not usable.any() or abs(np.median(decades)) < 4 or np.std(decades) < 1:
        return []
    return [
        "Event.Weight is the first of the generator's weights, and bears no relation to the others. Inspect "
        "the HepMC file to find the nominal weight, and give its place, counted from 0, as 'nominal_weight'."
    ]
