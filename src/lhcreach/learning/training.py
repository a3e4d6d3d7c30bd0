"""Fits a classifier to events that belong to every class at once, each with its own weight."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network, Training
from lhcreach.errors import UserError
from lhcreach.learning.classifier import Classifier, logits_of
from lhcreach.learning.features import Features, Scaling
from lhcreach.learning.modules import build_module
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.training import Epoch


def _measures(logits: Tensor, weights: Tensor) -> Tensor:
    """The summed cross entropy, and the summed weight of the most probable class. Both are (events, classes)."""
    loss = -(logits.log_softmax(dim=1) * weights).sum()
    return torch.stack([loss, weights.gather(1, logits.argmax(dim=1, keepdim=True)).sum()])


def _optimiser(parameters: list[nn.Parameter], training: Training) -> tuple[torch.optim.Optimizer, Tensor]:
    """It steps one vector, of which the parameters become views: a step's cost is mostly per tensor."""
    vector = nn.utils.parameters_to_vector(parameters).detach()
    nn.utils.vector_to_parameters(vector, parameters)
    shared = {"lr": training.learning_rate, "weight_decay": training.weight_decay, "fused": True}
    if training.optimiser == "sgd":
        return torch.optim.SGD([vector], momentum=training.momentum, nesterov=True, **shared), vector
    return torch.optim.AdamW([vector], **shared), vector


def _epochs(
    module: nn.Module, train: list[Tensor], validate: list[Tensor], training: Training
) -> Iterator[Epoch]:
    """Each list ends with the class weights, whose mean sum per event is 1."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    (optimiser, vector), steps, rate = _optimiser(parameters, training), 0, training.learning_rate
    best, flat = math.inf, 0
    for _ in range(training.epochs):
        module.train()
        order, seen = torch.randperm(len(train[0])).to(train[0].device), []
        for *inputs, weights in zip(*(tensor[order].split(training.batch) for tensor in train), strict=True):
            optimiser.param_groups[0]["lr"] = rate / (1 + training.decay * steps)
            logits = module(*inputs)
            loss = nn.functional.cross_entropy(logits, weights)
            slopes = torch.autograd.grad(loss, parameters, materialize_grads=True)
            vector.grad = torch.cat([slope.flatten() for slope in slopes])
            optimiser.step()
            seen.append(logits.detach())
            steps += 1
        held_out = logits_of(module, validate[:-1], validate[-1].shape[1])
        measures = (
            _measures(torch.cat(seen), train[-1][order]) / len(order),
            _measures(held_out, validate[-1]) / len(held_out),
        )
        yield (epoch := Epoch(*torch.cat(measures).tolist()))
        best, flat = min(best, epoch.validation_loss), 0 if epoch.validation_loss < best else flat + 1
        if training.patience and flat >= training.patience:
            return
        if training.plateau and flat and flat % training.plateau == 0:
            rate /= 10


def _balanced(class_weights: Floats, names: list[str]) -> Floats:
    totals = class_weights.sum(axis=0)
    if len(empty := np.flatnonzero(~(totals > 0))):
        raise UserError(
            f"The class '{names[empty[0]]}' has no weight among the selected events. Simulate more, or remove it."
        )
    return np.asarray(class_weights / totals * len(class_weights) / len(totals))


def train_classifier(
    network: Network,
    features: Features,
    class_weights: Floats,
    train: Mask,
    validate: Mask,
    seed: int,
    folder: Path,
) -> tuple[Classifier, list[Epoch]]:
    """Classes count equally, whatever their cross sections. A GPU is used where there is one."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    scaling = Scaling.fit(tuple(array[train] for array in features))

    def tensors(rows: Mask) -> list[Tensor]:
        weights = _balanced(class_weights[rows], list(network.classes)).astype(np.float32)
        arrays = (*scaling(tuple(array[rows] for array in features)), weights)
        return [torch.from_numpy(array).to(device) for array in arrays]

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        module = build_module(network, scaling.inputs, len(network.classes), folder).to(device)
        history: list[Epoch] = []
        validation = tensors(validate)
        logits_of(module, [tensor[:2] for tensor in validation[:-1]], len(network.classes))
        for epoch in _epochs(module, tensors(train), validation, network.training):
            if not math.isfinite(epoch.validation_loss):
                raise UserError(
                    f"The training diverged in epoch {len(history) + 1}. Lower the learning rate."
                )
            if not network.training.patience or all(
                epoch.validation_loss < e.validation_loss for e in history
            ):
                best = copy.deepcopy(module.state_dict())
            history.append(epoch)
    module.load_state_dict(best)
    return Classifier(module.cpu(), scaling, len(network.classes)), history
