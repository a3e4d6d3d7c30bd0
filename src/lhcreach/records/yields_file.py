"""Yields as a JSON file, format 1."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lhcreach.errors import SettingError, UserError, suggestion
from lhcreach.records.arrays import Floats
from lhcreach.records.yields import Channel, Process, Yields
from lhcreach.records.yields_entries import require_unique, to_yields
from lhcreach.records.yields_schema import LEVELS, FileEntry


def read_yields(path: str | Path) -> Yields:
    """Read and check a yields file. An error names the place in it."""
    try:
        document = json.loads(Path(path).read_bytes(), object_pairs_hook=_without_repeats)
        return to_yields(FileEntry.model_validate(document))
    except OSError as error:
        raise UserError(f"{path}: cannot be read: {error.strerror}.") from error
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}:{error.colno}: not valid JSON: {error.msg}.") from error
    except ValidationError as error:
        raise UserError(f"{path}: {str(_explain(error)).removeprefix(': ')}") from error
    except SettingError as error:
        raise UserError(f"{path}: {str(error).removeprefix(': ')}") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not a JSON text ({error}). Save it as UTF-8 JSON.") from error


def write_yields(yields: Yields, path: str | Path) -> None:
    """Write a file that ``read_yields`` turns back into the same yields."""
    document = {
        "format": 1,
        "coefficients": yields.coefficients,
        "signal_strength": yields.signal_strength,
        "method": yields.method,
        "scenario": yields.scenario,
        "luminosity_fb": yields.luminosity_fb,
        "channels": [_channel(channel) for channel in yields.channels],
    }
    Path(path).write_text(json.dumps(_stated(document), allow_nan=False) + "\n", encoding="utf-8")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    require_unique((key for key, _ in pairs), ())
    return dict(pairs)


def _explain(error: ValidationError) -> SettingError:
    """The first mistake. A misspelt key comes before the missing one that it causes."""
    first = min(
        error.errors(), key=lambda found: (found["loc"] != ("format",), found["type"] != "extra_forbidden")
    )
    path, value = first["loc"], json.dumps(first["input"])
    if first["type"] == "extra_forbidden":
        level = LEVELS[path[-3]] if len(path) > 1 else FileEntry
        return SettingError(path, f"is not a key here. {suggestion(str(path[-1]), level.model_fields)}")
    if first["type"] == "missing":
        return SettingError(path, "is missing. Add it.")
    expected = "Input should be an object" if first["type"] == "model_type" else first["msg"]
    is_count = (
        len(path) > 1 and isinstance(path[-1], int) and first["type"] in ("finite_number", "float_type")
    )
    where = f"bin {path[-1]} " if is_count else ""
    return SettingError(path, f"{where}holds {value[:40]}{'...' if len(value) > 40 else ''}. {expected}.")


def _stated(entries: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value is not None}


def _channel(channel: Channel) -> dict[str, Any]:
    return _stated(
        {
            "name": channel.name,
            "likelihood": channel.likelihood,
            "bins": channel.bins,
            "observed": None if channel.observed is None else channel.observed.tolist(),
            "uncorrelated": channel.uncorrelated,
            "simulation_statistics": channel.simulation_statistics,
            "covariance": None if channel.covariance is None else channel.covariance.tolist(),
            "processes": [_process(process) for process in channel.processes],
        }
    )


def _process(process: Process) -> dict[str, Any]:
    def by_term(rows: Floats, first: int = 0) -> dict[str, list[float]]:
        return dict(zip(process.terms[first:], rows[first:].tolist(), strict=True))

    covariance = process.simulation_covariance
    return _stated(
        {
            "name": process.name,
            "terms": by_term(process.counts),
            "normalisations": dict(process.normalisations),
            "shapes": {
                name: {"up": by_term(s.up), "down": by_term(s.down)} for name, s in process.shapes.items()
            },
            "simulation_covariance": None
            if covariance is None
            else {term: by_term(covariance[:, index].T, index) for index, term in enumerate(process.terms)},
        }
    )
