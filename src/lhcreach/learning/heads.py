"""Fine-tuning: a copy of a classifier's dense layers for each grid point, all trained at once."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from lhcreach.config.learning import FineTuning

CHECK_EVERY = 10
VALIDATION_DRAWS = 8
"""Batches in the fixed set that decides which step each point keeps."""
ROWS_AT_ONCE = 16_384
Heads = dict[str, Tensor]
"""Each parameter of the dense layers, with the grid point as a first axis."""


def _log_odds(head: nn.Module, heads: Mapping[str, Tensor], embeddings: Tensor, shared: bool) -> Tensor:
    """(points, events), from embeddings (events, width) that are ``shared`` or else (points, events, width)."""

    def one(parameters: dict[str, Tensor], rows: Tensor) -> Tensor:
        logits: Tensor = torch.func.functional_call(head, parameters, rows)
        return logits[:, 1] - logits[:, 0]

    return torch.vmap(one, in_dims=(0, None if shared else 0))(dict(heads), embeddings)


@torch.inference_mode()
def point_odds(head: nn.Module, heads: Mapping[str, Tensor], embeddings: Tensor) -> Tensor:
    """(events, points)."""
    points = len(next(iter(heads.values())))
    return torch.cat(
        [_log_odds(head, heads, rows, True).T for rows in embeddings.split(ROWS_AT_ONCE // points + 1)]
    )


class _Sampler:
    """Draws each point's signal, and background mostly where the classifier still takes it for signal.

    It draws on the CPU, since a GPU's running sums differ from run to run.
    """

    def __init__(self, head: nn.Module, embeddings: Tensor, weights: Tensor, points: int) -> None:
        self.embeddings, background, signal = embeddings, weights[:, 0], weights[:, 1]
        own = signal * (weights[:, 2] == torch.arange(points)[:, None])
        self.signal = own / own.sum(dim=1, keepdim=True).clamp(min=1e-30)
        self.background = background / background.sum()
        chance = self.background.abs() * head(embeddings).softmax(dim=1)[:, 1].cpu()
        self.chance = chance / chance.sum() + (background != 0) / (background != 0).sum()
        self.totals = self.signal.abs().cumsum(dim=1)

    def draw(self, count: int) -> tuple[Tensor, Tensor]:
        """Embeddings (points, 2 count, width), signal first, and weights that estimate each class's whole."""
        marks = torch.rand(len(self.totals), count) * self.totals[:, -1:]
        own = torch.searchsorted(self.totals, marks).clamp(max=len(self.embeddings) - 1)
        other = torch.multinomial(self.chance, count, replacement=True).expand_as(own)
        weights = (
            self.signal.gather(1, own).sign() * self.totals[:, -1:],
            self.background[other] * self.chance.sum() / self.chance[other],
        )
        drawn = self.embeddings[torch.cat([own, other], dim=1)]
        return drawn, (torch.cat(weights, dim=1) / count).to(drawn.device)


def _losses(head: nn.Module, heads: Heads, embeddings: Tensor, weights: Tensor) -> Tensor:
    """(points,): the cross entropy, with signal and background counting equally."""
    signal, background = _log_odds(head, heads, embeddings, False).chunk(2, dim=1)
    return (weights * nn.functional.softplus(torch.cat([-signal, background], dim=1))).sum(dim=1)


def fine_tune(
    head: nn.Module,
    train: tuple[Tensor, Tensor],
    validate: tuple[Tensor, Tensor],
    points: int,
    settings: FineTuning,
) -> Heads:
    """Each set is embeddings (events, width) and, on the CPU, (events, 3): background weight, signal weight, point.

    Dropout is off, and batch normalisation keeps the statistics of the first training.
    """
    head.eval()
    with torch.no_grad():
        sampler = _Sampler(head, *train, points)
        held_out = _Sampler(head, *validate, points).draw(VALIDATION_DRAWS * settings.batch)
    best = {
        name: value.detach().expand(points, *value.shape).clone() for name, value in head.named_parameters()
    }
    heads = {name: value.clone().requires_grad_() for name, value in best.items()}
    optimiser, least = (
        torch.optim.Adam(heads.values(), settings.learning_rate),
        _losses(head, best, *held_out),
    )
    for step in range(1, settings.steps + 1):
        optimiser.zero_grad()
        _losses(head, heads, *sampler.draw(settings.batch)).sum().backward()
        optimiser.step()
        if step % CHECK_EVERY == 0 or step == settings.steps:
            with torch.no_grad():
                improved = (losses := _losses(head, heads, *held_out)) < least
                least = torch.minimum(losses, least)
                for name, value in heads.items():
                    best[name][improved] = value[improved]
    return best
