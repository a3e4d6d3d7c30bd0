"""One trained network with its scaling, and its file: arrays in an .npz, so that loading runs no code."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from lhcreach.config.learning import Network
from lhcreach.errors import UserError
from lhcreach.learning.features import Features, Scaling
from lhcreach.learning.grid import RANK, Parametrised
from lhcreach.learning.heads import Heads, point_odds
from lhcreach.learning.modules import build_module
from lhcreach.learning.objectives import Classes, GridPoints, Objective, Ratios
from lhcreach.records.arrays import Floats

SCORING_BATCH = 1024


@torch.inference_mode()
def in_batches(function: Callable[..., Tensor], inputs: list[Tensor]) -> Tensor:
    return torch.cat(
        [function(*batch) for batch in zip(*(t.split(SCORING_BATCH) for t in inputs), strict=True)]
    )


def module_for(network: Network, scaling: Scaling, folder: Path, grid: Floats | None) -> nn.Module:
    """``grid`` is a search's coordinates, (points, coordinates)."""
    if network.kind == "ratios" and grid is not None:
        return Parametrised(build_module(network, scaling.inputs, 1 + RANK, folder), grid)
    return build_module(network, scaling.inputs, len(network.classes) - (network.kind == "ratios"), folder)


def outputs_of(module: nn.Module, inputs: list[Tensor], width: int) -> Tensor:
    """(events, width)."""
    outputs = in_batches(module.eval(), inputs)
    if outputs.shape != (len(inputs[0]), width):
        raise UserError(
            f"The module must return {width} logits for each event, and gave {tuple(outputs.shape[1:])}."
        )
    return outputs


@dataclass(frozen=True)
class NeuralMember:
    module: Any
    """A `torch.nn.Module`. With ``heads`` it has an ``embed`` and a ``head``."""
    scaling: Scaling
    objective: Objective
    heads: Heads = field(default_factory=dict)

    @torch.inference_mode()
    def scores(self, features: Features) -> Floats:
        """(events, scores): the objective's, then any fine-tuned heads'. There must be events."""
        inputs = [torch.from_numpy(array) for array in self.scaling(features)]
        if not self.heads:
            return np.asarray(self.objective.scores(in_batches(self.module.eval(), inputs)))
        embeddings = in_batches(self.module.eval().embed, inputs)
        shared = self.objective.scores(self.module.head(embeddings))
        return np.hstack([shared, point_odds(self.module.head, self.heads, embeddings)])

    def save(self, path: Path) -> None:
        groups = {
            "scaling": asdict(self.scaling),
            "ratios": asdict(self.objective) if isinstance(self.objective, Ratios) else {},
            "weights": self.module.state_dict(),
            "heads": self.heads,
        }
        arrays = {
            f"{group}/{name}": value for group, named in groups.items() for name, value in named.items()
        }
        np.savez(path, allow_pickle=False, **arrays)


def _group(stored: Mapping[str, NDArray[Any]], group: str) -> dict[str, Any]:
    return {name.removeprefix(f"{group}/"): stored[name] for name in stored if name.startswith(f"{group}/")}


def load_member(path: Path, network: Network, folder: Path, grid: Floats | None = None) -> NeuralMember:
    with np.load(path) as stored:
        scaling, ratios = Scaling(**_group(stored, "scaling")), _group(stored, "ratios")
        weights, heads = (
            {name: torch.from_numpy(array) for name, array in _group(stored, group).items()}
            for group in ("weights", "heads")
        )
    module = module_for(network, scaling, folder, grid)
    module.load_state_dict(weights)
    if network.kind == "classifier":
        return NeuralMember(module, scaling, Classes(tuple(network.classes)), heads)
    return NeuralMember(module, scaling, Ratios(**ratios) if ratios else GridPoints())
