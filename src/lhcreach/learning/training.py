"""Fits a module to weighted events."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lhcreach.config.learning import Network
from lhcreach.errors import UserError
from lhcreach.learning.checkpoint import Checkpoint
from lhcreach.learning.descent import Descent
from lhcreach.learning.device import seeded
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import Scaling
from lhcreach.learning.heads import Heads, fine_tune
from lhcreach.learning.neural import NeuralMember, in_batches, module_for, outputs_of
from lhcreach.learning.objectives import Classes, GridPoints, Objective, Ratios
from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.training import Epoch


def _objective(network: Network, weights: Floats, in_search: bool) -> Objective:
    if network.kind == "classifier":
        return Classes(tuple(network.classes), network.loss == "weighted")
    return GridPoints() if in_search else Ratios.fit(weights, network)


def _heads(module: Any, network: Network, sets: list[list[Tensor]], places: list[Ints], points: int) -> Heads:
    if network.fine_tuning is None:
        return {}
    if not (hasattr(module, "embed") and hasattr(module, "head")):
        raise UserError("'fine_tuning' needs a module with a method 'embed' and a submodule 'head'.")
    train, validate = (
        (
            in_batches(module.eval().embed, inputs).clone(),
            torch.column_stack([targets.cpu(), torch.from_numpy(place).float()]),
        )
        for (*inputs, targets), place in zip(sets, places, strict=True)
    )
    heads = fine_tune(module.head, train, validate, points, network.fine_tuning)
    return {name: value.cpu() for name, value in heads.items()}


def train_member(
    network: Network,
    train: Examples,
    validate: Examples,
    seed: int,
    folder: Path,
    grid: Floats | None = None,
    further: Sequence[Callable[[], Examples]] = (),
    checkpoint: Checkpoint | None = None,
    gpu: bool = True,
) -> tuple[NeuralMember, list[Epoch]]:
    """A GPU is used where there is one. A search's ``grid`` is its coordinates, (points, coordinates).

    ``further`` load more training events, a part at a time. The epochs then take the parts in turn.
    """
    device = torch.device("cuda" if gpu and torch.cuda.is_available() else "cpu")
    scaling, objective = Scaling.fit(train.features), _objective(network, train.weights, grid is not None)

    def tensors(examples: Examples) -> list[Tensor]:
        places = [examples.places] * isinstance(objective, GridPoints)
        targets = objective.targets(np.column_stack([examples.weights, *places])).astype(np.float32)
        return [torch.from_numpy(array).to(device) for array in (*scaling(examples.features), targets)]

    def of_epoch(number: int) -> list[Tensor]:
        return tensors(further[part - 1]()) if (part := number % (1 + len(further))) else sets[0]

    with seeded(device, seed):
        module, sets = (
            module_for(network, scaling, folder, grid).to(device),
            [tensors(train), tensors(validate)],
        )
        if network.kind == "classifier":
            outputs_of(module, [tensor[:2] for tensor in sets[1][:-1]], len(network.classes))
        descent = Descent(module, objective, network.training, len(train.ids))
        history = descent.run(of_epoch, sets[1], checkpoint or Checkpoint())
        heads = (
            {} if grid is None else _heads(module, network, sets, [train.places, validate.places], len(grid))
        )
    return NeuralMember(module.cpu(), scaling, objective, heads), history
