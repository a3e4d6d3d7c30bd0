"""The functions of the Python interface that span several packages."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from lhcreach.config.simulation import Scale
from lhcreach.events.files import Paths
from lhcreach.events.table import Events, concatenate
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.run import open_run
from lhcreach.pipeline.saved_network import scored_batches
from lhcreach.records.points import Point
from lhcreach.records.results import Results

Overrides = Sequence[str] | Mapping[str, object]


def as_texts(overrides: Overrides) -> Sequence[str]:
    """As ``--set`` takes them."""
    if isinstance(overrides, Mapping):
        return [f"{key}={json.dumps(value)}" for key, value in overrides.items()]
    return overrides


def run(
    study: str | Path,
    scale: Scale = "quick",
    out: str | Path | None = None,
    overrides: Overrides = (),
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> Results:
    """Runs a study file or a built-in study, and writes its report into ``out`` (by default ``<name>-results``).

    ``overrides`` change the study's keys, as ``{"luminosity_fb": 3000}`` or ``["luminosity_fb=3000"]``.
    """
    with open_run(study, scale, as_texts(overrides), Executor(workers, cluster, progress)) as opened:
        return opened.finish(opened.out_folder(out))


def score(network: str | Path, paths: Paths, point: Point | None = None) -> Events:
    """New event files through a saved network's selection; its scores are fields of the events' ``objects``.

    A search's `optimal` network can score at any ``point`` within its grid, such as ``{"mass": 1250}``.
    """
    return concatenate(list(scored_batches(Path(network), paths, point)))
