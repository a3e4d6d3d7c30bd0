"""Gives a study's model its parameter values: restriction, stated values, zero coefficients and widths."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lhcreach.config.files import read_text
from lhcreach.config.simulation import Model
from lhcreach.errors import SettingError, UserError, located, suggestion
from lhcreach.events.banner import parse_param_card
from lhcreach.simulation.amplitudes.couplings import Directions, along, not_linear
from lhcreach.simulation.madgraph_bridge import ask_madgraph
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.ufo_model import Ufo, load_ufo

SCALE_NAME = re.compile(r"(?i)lam(bda)?(smeft|eft|\d|_\w+)?")


def _restricted(ufo: Ufo, restriction: str | None, folder: Path) -> Ufo:
    """Restrictions give coefficients a placeholder to keep their vertices. Those go back to zero."""
    shipped = {
        path.stem.removeprefix("restrict_"): path for path in sorted(ufo.folder.glob("restrict_*.dat"))
    }
    if restriction and restriction not in shipped:
        if not (folder / restriction).is_file():
            hint = suggestion(Path(restriction).stem.removeprefix("restrict_"), shipped)
            raise UserError(f"There is no restriction '{restriction}'. {hint}")
        return ufo.with_card(parse_param_card(read_text(restriction, folder)).values)
    if (restriction or "default") not in shipped:
        return ufo
    zero_by_default = {entry.name: 0.0 for entry in ufo.inputs if not entry.value}
    return ufo.with_card(parse_param_card(shipped[restriction or "default"].read_text()).values).at(
        zero_by_default
    )


def _refuse_stray_coefficients(ufo: Ufo, model: Model, listed: set[str]) -> None:
    """A model whose coefficients are non-zero by default would put them into the Standard Model term."""
    blocks = {ufo.require(name).block for name in listed}
    stray = [
        entry.name
        for entry in ufo.inputs
        if entry.value
        and entry.block in blocks
        and entry.name not in model.parameters
        and not SCALE_NAME.fullmatch(entry.name)
    ]
    if stray:
        raise SettingError(
            ("model",),
            f"{', '.join(stray)} stand in the same block as the coefficients and are not zero. State their values "
            "under 'parameters' (0 for the Standard Model), or give a parameter card as the 'restriction'.",
        )


def _with_computed_widths(ufo: Ufo, names: list[str], workshop: Workshop) -> Ufo:
    particles = [ufo.require(name).code[0] for name in names]
    provisional = ufo.at({name: 1.01 + place / 100 for place, name in enumerate(names)})
    key = f"{provisional.key}-{'-'.join(map(str, particles))}"

    def fill(entry: Path) -> None:
        with workshop.job("widths", key, "Computing widths") as job:
            model = provisional.place(job)
            card = ask_madgraph(job, workshop.toolchain, "compute_widths", model=model, particles=particles)
            (entry / "card.dat").write_text(card)

    card = (workshop.cache.build("widths", key, fill) / "card.dat").read_text()
    tables = [re.findall(rf"(?im)^decay +{pdg} .*\n(?:[ #].*\n)*", card)[0] for pdg in particles]
    return replace(ufo.with_card(parse_param_card("".join(tables)).values), decay_tables="".join(tables))


def set_up_model(
    model: Model, directions: Directions, scanned: Mapping[str, float], folder: Path, workshop: Workshop
) -> Ufo:
    """The model with every coefficient at zero, at one point of a scan."""
    with located("model", "name"):
        ufo = load_ufo(model.name, folder, workshop)
    with located("model", "restriction"):
        ufo = _restricted(ufo, model.restriction, folder)
    listed = {name for direction in directions.values() for name in direction}
    for name, value in model.parameters.items():
        with located("model", "parameters", name):
            if name in listed:
                raise UserError(
                    f"'{name}' is a coefficient, which the weights vary around zero. Remove it here."
                )
            if value == "auto" and ufo.require(name).block != "decay":
                raise UserError(f"Only a width can be 'auto', and '{name}' is none.")
            ufo = ufo if value == "auto" else ufo.at({name: value})
    with located("coefficients"):
        if masses := sorted(name for name in listed if ufo.require(name).block in ("mass", "decay")):
            raise not_linear(masses, "it is a mass or a width")
        ufo = along(ufo, directions, {})
    if not (model.restriction and (folder / model.restriction).is_file()):
        _refuse_stray_coefficients(ufo, model, listed)
    with located("search", "scan"):
        ufo = ufo.at(scanned)
    automatic = [name for name, value in model.parameters.items() if value == "auto"]
    return _with_computed_widths(ufo, automatic, workshop) if automatic else ufo
