"""A trained network as a folder that scores new files: weights, scaling, selection and plug-ins."""

import shutil
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lhcreach.analysis import select, smear
from lhcreach.config.base import Section
from lhcreach.config.learning import Network
from lhcreach.config.selection import Selection
from lhcreach.config.study import Study
from lhcreach.errors import UserError
from lhcreach.events.table import Events
from lhcreach.learning.folds import FOLDS
from lhcreach.learning.trained import TrainedNetwork, fold_file
from lhcreach.pipeline.select import with_observables

DESCRIPTION = "network.json"


class SavedNetwork(Section):
    format: Literal[1] = 1
    name: str
    seed: int
    selection: Selection
    collections: dict[str, str]
    network: Network


def _copied(reference: str | None, role: str, source: Path, folder: Path) -> str | None:
    """A plug-in file travels with the network; an installed module does not."""
    place, _, function = (reference or "").rpartition(":")
    if not place.endswith(".py"):
        return reference
    shutil.copyfile(source / Path(place).expanduser(), folder / f"{role}.py")
    return f"{role}.py:{function}"


def save_network(trained: TrainedNetwork, study: Study, folder: Path) -> None:
    folder.mkdir(parents=True)
    for file in trained.files:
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
    )
    (folder / DESCRIPTION).write_text(saved.model_dump_json(indent=1), encoding="utf-8")


def read_network(folder: Path) -> SavedNetwork:
    try:
        return SavedNetwork.model_validate_json((folder / DESCRIPTION).read_bytes())
    except (OSError, ValidationError) as error:
        raise UserError(
            f"{folder} is no network of format 1. Give a folder from a run's 'networks'."
        ) from error


def score_events(folder: Path, events: Events) -> Events:
    """The events that pass the network's selection, with its observables and scores."""
    saved = read_network(folder)
    events = smear(events, saved.selection.smearing, saved.seed) if saved.selection.smearing else events
    files = tuple(folder / fold_file(fold) for fold in range(FOLDS))
    selected = with_observables(select(events, saved.selection, folder))
    return TrainedNetwork(saved.name, saved.network, files, folder).with_scores(selected)
