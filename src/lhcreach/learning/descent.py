"""Gradient descent on a module, epoch by epoch. One that resumes from a checkpoint ends as an unbroken one."""

import copy
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from lhcreach.config.learning import Training
from lhcreach.errors import UserError
from lhcreach.learning.checkpoint import Checkpoint, State
from lhcreach.learning.neural import in_batches
from lhcreach.learning.objectives import Objective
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


class Descent:
    """Every list of tensors ends with the objective's targets. ``events`` counts those of an epoch."""

    def __init__(self, module: nn.Module, objective: Objective, training: Training, events: int) -> None:
        self.module, self.objective, self.training = module, objective, training
        self.parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
        self.optimiser, self.vector = _optimiser(self.parameters, training)
        self.batch, self.per_epoch = training.batching(events)
        self.steps, self.rate, self.usual_length = 0, training.learning_rate, math.inf
        self.history: list[Epoch] = []
        self.best = copy.deepcopy(module.state_dict())

    def _step(self, inputs: list[Tensor], targets: Tensor) -> Tensor:
        training, rate = self.training, self.rate / (1 + self.training.decay * self.steps)
        loss = self.objective.loss(outputs := self.module(*inputs), targets)
        slopes = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        self.vector.grad = gradient = torch.cat([slope.flatten() for slope in slopes])
        if training.annealing:
            rate *= _annealed((self.steps + 0.5) / (training.epochs * self.per_epoch))
            if length := float(gradient.norm()):
                usual = self.usual_length
                gradient *= (kept := min(length, CLIP * usual)) / length
                self.usual_length = 0.95 * usual + 0.05 * kept if usual < math.inf else kept
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        self.steps += 1
        return outputs.detach()  # type: ignore[no-any-return]

    def _epoch(self, train: list[Tensor], validate: list[Tensor]) -> Epoch:
        self.module.train()
        order, seen = torch.randperm(len(train[0]))[: self.per_epoch * self.batch].to(train[0].device), []
        for rows in order.split(self.batch):
            *inputs, targets = (tensor.index_select(0, rows) for tensor in train)
            seen.append(self._step(inputs, targets))
        results = (
            (torch.cat(seen), train[-1][order]),
            (in_batches(self.module.eval(), validate[:-1]), validate[-1]),
        )
        measures = (self.objective.loss, self.objective.accuracy)
        return Epoch(*(float(measure(*pair)) for pair in results for measure in measures))

    @property
    def _flat_epochs(self) -> int:
        """Since the best validation loss."""
        losses = [epoch.validation_loss for epoch in self.history]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0

    def _state(self) -> State:
        progress = {"history": self.history, "numbers": (self.steps, self.rate, self.usual_length)}
        gpu = {"gpu": torch.cuda.get_rng_state()} if self.vector.is_cuda else {}
        return {
            "module": self.module.state_dict(),
            "best": self.best,
            "optimiser": self.optimiser.state[self.vector],
            "progress": {
                name: torch.tensor(values, dtype=torch.float64) for name, values in progress.items()
            },
            "random": {"cpu": torch.get_rng_state(), **gpu},
        }

    def _resume(self, state: State) -> None:
        self.module.load_state_dict(state["module"])
        self.best = dict(state["best"])
        self.optimiser.load_state_dict({**self.optimiser.state_dict(), "state": {0: state["optimiser"]}})
        self.history = [Epoch(*row) for row in state["progress"]["history"].tolist()]
        steps, self.rate, self.usual_length = state["progress"]["numbers"].tolist()
        self.steps = int(steps)
        torch.set_rng_state(state["random"]["cpu"])
        if self.vector.is_cuda and "gpu" in state["random"]:
            torch.cuda.set_rng_state(state["random"]["gpu"])

    def run(
        self, train: Callable[[int], list[Tensor]], validate: list[Tensor], checkpoint: Checkpoint
    ) -> list[Epoch]:
        """``train`` gives an epoch's events by its number. The module is left at its best epoch."""
        if state := checkpoint.load():
            self._resume(state)
        training = self.training
        while len(self.history) < training.epochs and self._flat_epochs < (training.patience or math.inf):
            self.history.append(self._epoch(train(len(self.history)), validate))
            if not math.isfinite(self.history[-1].validation_loss):
                raise UserError(
                    f"The training diverged in epoch {len(self.history)}. Lower the learning rate."
                )
            if not ((flat := self._flat_epochs) and training.patience):
                self.best = copy.deepcopy(self.module.state_dict())
            if training.plateau and flat and flat % training.plateau == 0:
                self.rate /= 10
            if checkpoint.is_due:
                checkpoint.save(self._state())
        self.module.load_state_dict(self.best)
        return self.history
