"""A Bayesian search over a space of settings, for the lowest loss.

It keeps no state. Its proposals follow from the seed and the earlier losses, so a search resumes by starting again
with the losses that are in the cache.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lhcreach.config.hyperparameters import Choice, Range, Space

if TYPE_CHECKING:
    import optuna

RANDOM_TRIALS = 8
Settings = dict[str, Choice]


class Trial(NamedTuple):
    settings: Settings
    """By their keys in ``tune``."""
    loss: float = math.inf
    failure: str = ""
    """Why there is no loss."""


def _suggested(proposal: "optuna.Trial", key: str, values: Range | tuple[Choice, ...]) -> Choice:
    if not isinstance(values, Range):
        return values[proposal.suggest_categorical(key, range(len(values)))]
    if isinstance(values.low, int) and isinstance(values.high, int):
        return proposal.suggest_int(key, values.low, values.high, log=values.log)
    number = proposal.suggest_float(key, values.low, values.high, log=values.log)
    return min(max(float(f"{number:.3g}"), values.low), values.high)


def _optimiser(seed: int) -> "optuna.Study":
    import optuna

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(
            seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS, constant_liar=True
        )
        return optuna.create_study(sampler=sampler)
    finally:
        optuna.logging.set_verbosity(verbosity)


def search(
    space: Space, attempt: Callable[[list[Settings]], Sequence[Trial]], count: int, together: int, seed: int
) -> list[Trial]:
    """The first trial changes no setting. Trials are proposed and attempted so many ``together``."""
    optimiser, trials = _optimiser(seed), list[Trial]()
    while len(trials) < count:
        stated: list[Settings] = [] if trials else [{}]
        proposals = [optimiser.ask() for _ in range(min(together, count - len(trials)) - len(stated))]
        settings = [{key: _suggested(p, key, values) for key, values in space.items()} for p in proposals]
        trials += (attempted := attempt(stated + settings))
        for proposal, trial in zip(proposals, attempted[len(stated) :], strict=True):
            optimiser.tell(proposal, trial.loss)
    return trials
