"""Fits a module to weighted events."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network, Training
from lhcreach.errors import UserError
from lhcreach.learning.classifier import Classifier, in_batches, module_for, outputs_of
from lhcreach.learning.features import Features, Scaling
from lhcreach.learning.heads import Heads, fine_tune
from lhcreach.learning.objectives import Classes, GridPoints, Objective, Ratios
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.training import Epoch

WARM_UP = 0.05
"""The share of the steps in which an annealed learning rate rises."""
CLIP = 3.0
"""With annealing, a gradient may be this much longer than the recent ones."""


def _optimiser(parameters: list[nn.Parameter], training: Training) -> tuple[torch.optim.Optimizer, Tensor]:
    """It steps one vector, of which the parameters become views: a step's cost is mostly per tensor."""
    vector = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(vector, parameters)
    shared: dict[str, Any] = {
        "lr": training.learning_rate,
        "weight_decay": training.weight_decay,
        "fused": True,
    }
    if training.optimiser == "sgd":
        return torch.optim.SGD([vector], momentum=training.momentum, nesterov=True, **shared), vector
    return torch.optim.AdamW([vector], **shared), vector


def _annealed(progress: float) -> float:
    return min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))


def _epochs(
    module: nn.Module, objective: Objective, train: list[Tensor], validate: list[Tensor], training: Training
) -> Iterator[Epoch]:
    """Each list ends with the objective's targets."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    (optimiser, vector), steps, rate = _optimiser(parameters, training), 0, training.learning_rate
    batch = min(training.batch, math.ceil(len(train[0]) / training.fewest_steps))
    per_epoch = min(math.ceil(len(train[0]) / batch), training.most_steps or len(train[0]))
    best, flat, usual, last = math.inf, 0, math.inf, training.epochs * per_epoch
    for _ in range(training.epochs):
        module.train()
        order, seen = torch.randperm(len(train[0]))[: per_epoch * batch].to(train[0].device), []
        for rows in order.split(batch):
            *inputs, targets = (tensor.index_select(0, rows) for tensor in train)
            optimiser.param_groups[0]["lr"] = rate / (1 + training.decay * steps)
            outputs = module(*inputs)
            slopes = torch.autograd.grad(objective.loss(outputs, targets), parameters, materialize_grads=True)
            vector.grad = torch.cat([slope.flatten() for slope in slopes])
            if training.annealing:
                optimiser.param_groups[0]["lr"] *= _annealed((steps + 0.5) / last)
                if length := float(vector.grad.norm()):
                    vector.grad *= (kept := min(length, CLIP * usual)) / length
                    usual = 0.95 * usual + 0.05 * kept if usual < math.inf else kept
            optimiser.step()
            seen.append(outputs.detach())
            steps += 1
        results = (
            (torch.cat(seen), train[-1][order]),
            (in_batches(module.eval(), validate[:-1]), validate[-1]),
        )
        epoch = Epoch(*(float(f(*pair)) for pair in results for f in (objective.loss, objective.accuracy)))
        yield epoch
        best, flat = min(best, epoch.validation_loss), 0 if epoch.validation_loss < best else flat + 1
        if training.patience and flat >= training.patience:
            return
        if training.plateau and flat and flat % training.plateau == 0:
            rate /= 10


def _fit(
    module: nn.Module, objective: Objective, train: list[Tensor], validate: list[Tensor], training: Training
) -> list[Epoch]:
    history: list[Epoch] = []
    for epoch in _epochs(module, objective, train, validate, training):
        if not math.isfinite(epoch.validation_loss):
            raise UserError(f"The training diverged in epoch {len(history) + 1}. Lower the learning rate.")
        if not training.patience or all(epoch.validation_loss < other.validation_loss for other in history):
            best = copy.deepcopy(module.state_dict())
        history.append(epoch)
    module.load_state_dict(best)
    return history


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
            torch.column_stack([targets, targets.new_tensor(place)]),
        )
        for (*inputs, targets), place in zip(sets, places, strict=True)
    )
    heads = fine_tune(module.head, train, validate, points, network.fine_tuning)
    return {name: value.cpu() for name, value in heads.items()}


def train_classifier(
    network: Network,
    features: Features,
    weights: Floats,
    train: Mask,
    validate: Mask,
    seed: int,
    folder: Path,
    grid: tuple[Floats, Ints] | None = None,
) -> tuple[Classifier, list[Epoch]]:
    """Weights are (events, classes). A GPU is used where there is one.

    A search's ``grid`` is its coordinates (points, coordinates), and each signal event's place among them.
    """
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    scaling = Scaling.fit(tuple(array[train] for array in features))
    objective = _objective(network, weights[train], grid is not None)
    weights = np.c_[weights, grid[1]] if grid and network.kind == "ratios" else weights

    def tensors(rows: Mask) -> list[Tensor]:
        targets = objective.targets(weights[rows]).astype(np.float32)
        arrays = (*scaling(tuple(array[rows] for array in features)), targets)
        return [torch.from_numpy(array).to(device) for array in arrays]

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        module, sets = (
            module_for(network, scaling, folder, grid and grid[0]).to(device),
            [tensors(train), tensors(validate)],
        )
        if network.kind == "classifier":
            outputs_of(module, [tensor[:2] for tensor in sets[1][:-1]], len(network.classes))
        history = _fit(module, objective, sets[0], sets[1], network.training)
        heads = (
            _heads(module, network, sets, [grid[1][train], grid[1][validate]], len(grid[0])) if grid else {}
        )
    return Classifier(module.cpu(), scaling, objective, heads), history
