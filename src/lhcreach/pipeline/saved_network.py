"""A trained network as a folder that scores new files: weights, scaling, selection and plug-ins."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lhcreach.analysis import select, with_effects
from lhcreach.config.base import Section
from lhcreach.config.learning import Network
from lhcreach.config.selection import Selection
from lhcreach.config.study import Study
from lhcreach.errors import UserError
from lhcreach.events.files import Paths, expand
from lhcreach.events.pooling import pool
from lhcreach.events.sample import Reader
from lhcreach.events.source import Options
from lhcreach.events.store import batch_size
from lhcreach.events.table import Events, batches_of
from lhcreach.learning.folds import FOLDS
from lhcreach.learning.trained import TrainedNetwork, member_file
from lhcreach.pipeline.packing import pack, unpack
from lhcreach.pipeline.select import with_observables
from lhcreach.records.points import Point

DESCRIPTION = "network.json"


class SavedNetwork(Section):
    format: Literal[1] = 1
    name: str
    seed: int
    selection: Selection
    collections: dict[str, str]
    network: Network
    points: tuple[dict[str, float | str], ...] = ()


def _copied(reference: str | None, role: str, source: Path, folder: Path) -> str | None:
    """A plug-in file travels with the network; an installed module does not."""
    place, _, function = (reference or "").rpartition(":")
    if not place.endswith(".py"):
        return reference
    shutil.copyfile(source / Path(place).expanduser(), folder / f"{role}.py")
    return f"{role}.py:{function}"


def save_network(trained: TrainedNetwork, study: Study, folder: Path) -> None:
    folder.mkdir(parents=True)
    for file in (file for files in trained.files for file in files):
        shutil.copyfile(file, folder / file.name)
    plugins = {
        role: _copied(getattr(trained.network, role), role, trained.folder, folder)
        for role in ("graph", "module")
    }
    reconstruct = _copied(study.selection.reconstruct, "reconstruct", trained.folder, folder)
    saved = SavedNetwork(
        name=trained.name,
        seed=study.seed,
        selection=study.selection.model_copy(update={"reconstruct": reconstruct}),
        collections={
            name: branch for sample in study.samples.values() for name, branch in sample.collections.items()
        },
        network=trained.network.model_copy(update=plugins),
        points=tuple(map(dict, trained.points)),
    )
    (folder / DESCRIPTION).write_text(saved.model_dump_json(indent=1), encoding="utf-8")


def read_network(folder: Path) -> SavedNetwork:
    try:
        return SavedNetwork.model_validate_json((folder / DESCRIPTION).read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError(
            f"{folder} is no network of format 1. Give a folder from a run's 'networks'."
        ) from error


def _check_point(saved: SavedNetwork, point: Point) -> None:
    if not (saved.points and saved.network.kind == "ratios"):
        raise UserError(
            f"'{saved.name}' is not parametrised. Only a search's network of ratios takes a point."
        )
    if not isinstance(point, Mapping) or point.keys() != saved.points[0].keys():
        raise UserError(f"A point has a value for each scanned name, as {saved.points[0]} does.")
    for name, value in point.items():
        known = [other[name] for other in saved.points]
        numbers = [other for other in known if isinstance(other, float)]
        is_between = numbers and isinstance(value, int | float) and min(numbers) <= value <= max(numbers)
        if not (is_between or value in known):
            span = (
                f"{min(numbers):g} to {max(numbers):g}"
                if numbers
                else ", ".join(dict.fromkeys(map(str, known)))
            )
            raise UserError(f"{name} = {value} is not within the grid, which has {span}.")


def scored_batches(folder: Path, paths: Paths, point: Point | None = None) -> Iterator[Events]:
    """The events that pass the network's selection, with its observables and scores.

    They wait on disk until all files are read, and their weights are known.
    """
    saved = read_network(folder)
    if point:
        _check_point(saved, point)
    members = [
        [folder / member_file(fold, n) for n in range(saved.network.ensemble)] for fold in range(FOLDS)
    ]
    trained = TrainedNetwork(
        saved.name, saved.network, members, folder, saved.points, at=[point] if point else ()
    )

    def keep(path: Path, scratch: Path, stems: list[Path], events: Events) -> None:
        for batch in batches_of(events, batch_size(len(events.terms))):
            try:
                selected = select(
                    with_effects(batch, saved.selection, saved.seed, copies=1), saved.selection, folder
                )
            except UserError as error:
                raise UserError(
                    f"{path} lacks something that the network's study selects on. {error}"
                ) from error
            stems.append(scratch / uuid.uuid4().hex)
            pack(stems[-1], trained.with_scores(with_observables(selected)))

    reader, files = Reader((), Options(saved.collections), (), None), expand(paths)
    with tempfile.TemporaryDirectory(prefix="lhcreach-") as scratch:
        stems = [list[Path]() for _ in files]
        parts = [
            reader.part(path, partial(keep, path, Path(scratch), own))
            for path, own in zip(files, stems, strict=True)
        ]
        yield from pool(parts).weighted([(unpack(stem, Events) for stem in own) for own in stems])
