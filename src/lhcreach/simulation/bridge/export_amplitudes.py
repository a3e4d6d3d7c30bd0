"""Gives the HELAS calls and colour flows of each subprocess, and the couplings at some parameter points."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from madgraph import MadGraph5Error
from madgraph.iolibs.helas_call_writers import FortranUFOHelasCallWriter

from .session import open_session, serve


def _legs(process: Any, ancestors: tuple[int, ...] = ()) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each outgoing particle with those that it came from, in the order of the matrix element."""
    decays = list(process["decay_chains"])
    for leg in process["legs"]:
        if leg["state"]:
            decay = next((d for d in decays if d["legs"][0]["id"] == leg["id"]), None)
            if decay is None:
                yield leg["id"], ancestors
            else:
                decays.remove(decay)
                yield from _legs(decay, (leg["id"], *ancestors))


def _call(vertex: Any, write: Callable[[Any], str]) -> dict[str, Any]:
    """The call as MadGraph writes it, and one call for each of its Lorentz structures."""
    singles = []
    if vertex["mothers"]:
        for lorentz, coupling in zip(vertex["lorentz"], vertex["coupling"], strict=True):
            single = copy.copy(vertex)
            single["lorentz"], single["coupling"] = [lorentz], [coupling]
            singles.append(write(single))
    return {"text": write(vertex), "singles": singles}


def _subprocess(element: Any, writer: Any) -> dict[str, Any]:
    element.reuse_outdated_wavefunctions(element["diagrams"])
    calls = []
    for diagram in element["diagrams"]:
        calls += [_call(wave, writer.get_wavefunction_call) for wave in diagram["wavefunctions"]]
        calls += [_call(amplitude, writer.get_amplitude_call) for amplitude in diagram["amplitudes"]]
    flows = [
        [
            [number, float(sign * fraction) * 3**power, imaginary]
            for (sign, fraction, imaginary, power), number in flow
        ]
        for flow in element.get_color_amplitudes()
    ]
    size = range(len(flows))
    matrix = element["color_matrix"].col_matrix_fixed_Nc if element["color_matrix"] else {(0, 0): (1, 0)}
    return {
        "flavours": [
            {"incoming": p.get_initial_ids(), "outgoing": list(_legs(p))} for p in element["processes"]
        ],
        "calls": calls,
        "flows": flows,
        "color_matrix": [[float(matrix[i, j][0]) for j in size] for i in size],
        "helicities": [list(row) for row in element.get_helicity_matrix()],
        "denominator": element.get_denominator_factor(),
    }


def _values(model: Any, point: list[dict[str, Any]]) -> dict[str, list[float]] | None:
    """Every parameter and coupling, or None where the model cannot be evaluated."""
    given = {(entry["block"], *entry["code"]): entry["value"] for entry in point}
    for parameter in model["parameters"]["external",]:
        parameter.value = given[parameter.lhablock.lower(), *parameter.lhacode]
    try:
        model.set_parameters_and_couplings()
    except (ArithmeticError, MadGraph5Error):
        return None
    values = {**model["parameter_dict"], **model["coupling_dict"]}
    return {name.upper(): [complex(value).real, complex(value).imag] for name, value in values.items()}


def export(model: str, commands: list[str], points: list[list[dict[str, Any]]]) -> dict[str, Any]:
    session = open_session(model, [*commands, "output standalone process -nojpeg"])
    writer = FortranUFOHelasCallWriter(session._curr_model)
    return {
        "subprocesses": [
            _subprocess(me, writer) for me in session._curr_matrix_elements.get_matrix_elements()
        ],
        "values": [_values(session._curr_model, point) for point in points],
    }


if __name__ == "__main__":
    serve(export)
