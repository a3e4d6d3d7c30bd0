"""Runs a study's ``reconstruct`` plug-in, and reads what it returns."""

from collections.abc import Mapping
from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.analysis.conversion import read_value
from lhcreach.analysis.values import Value
from lhcreach.config.plugins import describe_failure, load_plugin, plugin_file
from lhcreach.errors import SettingError, UserError, located

_PATH = ("selection", "reconstruct")
_VECTOR_NAMES = {"pt": "rho", "eta": "eta", "phi": "phi", "mass": "tau"}
_VECTOR_COORDINATES = {*"xyzt", "rho", "theta", "tau", "px", "py", "pz", "E", "e", "energy", "M", "m"}


class PluginFailure(SettingError):
    """The plug-in raised an exception, which is this one's cause."""


def reconstruct(reference: str, folder: Path, objects: ak.Array) -> dict[str, Value]:
    """The values that the plug-in makes of the events' objects."""
    with located(*_PATH):
        plugin = load_plugin(reference, folder)
    try:
        result = plugin(objects)
    except Exception as error:
        failure = describe_failure(error, plugin_file(reference, folder))
        raise PluginFailure(_PATH, f"'{reference}' failed on {len(objects):,} events: {failure}") from error
    if not isinstance(result, Mapping):
        kind = type(result).__name__
        raise SettingError(_PATH, f"'{reference}' returned {kind}. Return a dict such as {{'top': array}}.")
    return {name: _value(name, array, len(objects)) for name, array in result.items()}


def _value(name: object, array: object, size: int) -> Value:
    if not (isinstance(name, str) and name.isidentifier()):
        raise SettingError(_PATH, f"The plug-in returned the name {name!r}. Use letters, digits and _.")
    if not (
        isinstance(array, ak.Array)
        or (isinstance(array, np.ndarray) and array.ndim and array.dtype != object)
    ):
        raise SettingError(_PATH, f"'{name}' is {type(array).__name__}. Return an awkward or numpy array.")
    if len(array) != size:
        raise SettingError(
            _PATH,
            f"'{name}' has {len(array):,} entries for {size:,} events. Return one per event, with None "
            "or NaN where there is no answer, and drop events in 'final_cuts'.",
        )
    value = read_value(name, ak.to_layout(_in_our_coordinates(array)), np.arange(size))
    if isinstance(value, UserError):
        raise SettingError(_PATH, f"'{name}' cannot be used: {value}")
    return value


def _in_our_coordinates(array: ak.Array) -> ak.Array:
    """The `vector` library stores a result in whichever coordinates suited the calculation."""
    import vector  # Slow to load, with sympy.

    if not isinstance(array, vector.Vector):
        return array
    coordinates = {
        name: getattr(array, theirs) for name, theirs in _VECTOR_NAMES.items() if hasattr(array, theirs)
    }
    others = {name: array[name] for name in ak.fields(array) if name not in _VECTOR_COORDINATES}
    return ak.zip({**others, **coordinates}, optiontype_outside_record=True)
