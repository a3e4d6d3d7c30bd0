"""``lhcreach.matrix_element``: the terms of |M|^2 at given momenta."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from pydantic import TypeAdapter, ValidationError

from lhcreach.cache import Cache
from lhcreach.config.simulation import Model, ProcessLine
from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.simulation.amplitudes.couplings import ALPHA_S, model_alpha_s
from lhcreach.simulation.amplitudes.matrix_element import ElementRequest, compile_matrix_element
from lhcreach.simulation.model_setup import set_up_model
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.toolchain import ready_toolchain
from lhcreach.theory import BUILT_IN_MODELS


def matrix_element(
    model: str | Path,
    process: str,
    momenta: ArrayLike,
    parameters: Mapping[str, float] | None = None,
    *,
    coefficients: Sequence[str] | None = None,
    restriction: str | None = None,
) -> dict[str, Floats]:
    """Each term of |M|^2 at one insertion, summed and averaged over helicities and colours.

    ``momenta`` are (events, particles, 4) as (E, px, py, pz) in GeV, in the order of the process, whose
    particles must be single flavours. ``coefficients`` are by default all those of a built-in model.
    """
    try:
        TypeAdapter(ProcessLine).validate_python(process)
    except ValidationError as error:
        raise UserError(error.errors()[0]["msg"].removeprefix("Value error, ")) from error
    if coefficients is None:
        inputs = BUILT_IN_MODELS[str(model)]().inputs if model in BUILT_IN_MODELS else ()
        coefficients = [entry.name for entry in inputs if entry.block == "SMEFT"]
    workshop, directions = (
        Workshop(ready_toolchain(), Cache.default()),
        {name: {name: 1.0} for name in coefficients},
    )
    stated = Model(name=str(model), restriction=restriction, parameters=dict(parameters or {}))
    ufo = set_up_model(stated, directions, {}, Path.cwd(), workshop)
    # One compiled process serves every value of alpha_s.
    element = compile_matrix_element(
        ElementRequest(ufo.with_card({ALPHA_S: 0.118}), (process,), {}, directions), workshop
    )
    if len(element.subprocesses) > 1:
        raise UserError(f"'{process}' has several subprocesses. Name single particles, as in 'g g > t t~'.")
    sub, array = element.subprocesses[0], np.asarray(momenta, dtype=float)
    particles = len(sub.flavours[0].incoming) + len(sub.flavours[0].outgoing)
    if array.ndim != 3 or array.shape[1:] != (particles, 4) or not np.isfinite(array).all():
        raise UserError(
            f"The momenta must be finite and of shape (events, {particles}, 4), and have {array.shape}."
        )
    terms = element.evaluate(sub, array, np.full((1, len(array)), model_alpha_s(ufo)))[0]
    return dict(zip(element.terms, terms.T.copy(), strict=True))
