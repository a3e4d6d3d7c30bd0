"""One trained network with its scaling, and its file: arrays in an .npz, so that loading runs no code."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from lhcreach.config.learning import Network
from lhcreach.errors import UserError
from lhcreach.learning.features import Features, Scaling
from lhcreach.learning.modules import build_module
from lhcreach.records.arrays import Floats

SCORING_BATCH = 1024
WEIGHTS = "weights/"


@torch.inference_mode()
def logits_of(module: nn.Module, inputs: list[Tensor], classes: int) -> Tensor:
    """(events, classes), in batches."""
    module.eval()
    batches = zip(*(tensor.split(SCORING_BATCH) for tensor in inputs), strict=True)
    logits = (
        torch.cat([module(*batch) for batch in batches])
        if len(inputs[0])
        else inputs[0].new_zeros(0, classes)
    )
    if logits.shape != (len(inputs[0]), classes):
        raise UserError(
            f"The module must return {classes} logits for each event, and gave {tuple(logits.shape[1:])}."
        )
    return logits


@dataclass(frozen=True)
class Classifier:
    module: nn.Module
    scaling: Scaling
    classes: int

    def probabilities(self, features: Features) -> Floats:
        """(events, classes)."""
        inputs = [torch.from_numpy(array) for array in self.scaling(features)]
        return np.asarray(logits_of(self.module, inputs, self.classes).double().softmax(dim=1).numpy())

    def save(self, path: Path) -> None:
        weights = {WEIGHTS + name: tensor.cpu().numpy() for name, tensor in self.module.state_dict().items()}
        np.savez(path, allow_pickle=False, **asdict(self.scaling), **weights)


def load_classifier(path: Path, network: Network, folder: Path) -> Classifier:
    with np.load(path) as stored:
        scaling = Scaling(*(stored[field.name] for field in fields(Scaling) if field.name in stored))
        weights = {
            name.removeprefix(WEIGHTS): torch.from_numpy(stored[name])
            for name in stored
            if name.startswith(WEIGHTS)
        }
    module = build_module(network, scaling.inputs, len(network.classes), folder)
    module.load_state_dict(weights)
    return Classifier(module, scaling, len(network.classes))
