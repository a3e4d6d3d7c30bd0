"""The built-in ttbb study, opened in this process so that its processor time can be counted."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from lhcreach.config.simulation import Scale
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.run import Run, open_run
from lhcreach.pipeline.simulate import prepare
from lhcreach.simulation.amplitudes.couplings import along
from lhcreach.simulation.chunks import Chunk
from lhcreach.simulation.grid import GridRequest
from lhcreach.simulation.programs import Workshop


def open_ttbb(scale: Scale = "quick") -> AbstractContextManager[Run]:
    return open_run("ttbb", scale, (), InProcess())


def workshop_of(study: Run) -> Workshop:
    assert study.workshop is not None
    return study.workshop


def process_at(study: Run, point: Mapping[str, float]) -> GridRequest:
    """The study's whole process, with its cuts and scales, at one point in the coefficients."""
    standard_model = study.plans[0].parts[0].grid
    assert standard_model is not None
    return replace(standard_model, ufo=along(standard_model.ufo, study.study.coefficients, point))


def first_chunks(study: Run) -> list[Chunk]:
    """One of each mixture component, with its grid and matrix elements ready."""
    (plan,) = study.plans
    prepared = prepare(study.plans, study.study, study.scale, workshop_of(study), study.executor)
    return [prepared.chunks(plan, number)[0][0] for number in range(len(plan.parts))]
