"""From one study file to SMEFT limits or the mass reach at the LHC.

Each name is imported when it is first used, so that the command line starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lhcreach.analysis import derive as derive
    from lhcreach.analysis.graphs import Graphs as Graphs
    from lhcreach.analysis.neighbours import nearest_neighbours as nearest_neighbours
    from lhcreach.errors import ToolError as ToolError
    from lhcreach.errors import UserError as UserError
    from lhcreach.events import read_events as read_events
    from lhcreach.events.store import load_events as load_events
    from lhcreach.methods.outcome import Outcome as Outcome
    from lhcreach.pipeline.api import run as run
    from lhcreach.pipeline.api import score as score
    from lhcreach.pipeline.tune import tune as tune
    from lhcreach.records.results import read_results as read_results
    from lhcreach.simulation.evaluation import matrix_element as matrix_element
    from lhcreach.theory import write_model as write_model

_HOMES = {
    "Graphs": "analysis.graphs",
    "Outcome": "methods.outcome",
    "ToolError": "errors",
    "UserError": "errors",
    "derive": "analysis",
    "load_events": "events.store",
    "matrix_element": "simulation.evaluation",
    "nearest_neighbours": "analysis.neighbours",
    "read_events": "events",
    "read_results": "records.results",
    "run": "pipeline.api",
    "score": "pipeline.api",
    "tune": "pipeline.tune",
    "write_model": "theory",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lhcreach' has no attribute '{name}'")
    return getattr(import_module(f"lhcreach.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
