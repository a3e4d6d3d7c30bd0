"""Gradient-boosted trees, the usual baseline: one forest for each class or signal mass, against the first class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import lightgbm
import numpy as np
from scipy.special import expit

from lhcreach.config.learning import Network
from lhcreach.learning.examples import Examples
from lhcreach.learning.features import Features
from lhcreach.learning.objectives import balanced
from lhcreach.records.arrays import Floats, Ints, Mask
from lhcreach.records.points import Point

SETTINGS = {
    "num_leaves": 15,
    "learning_rate": 0.15,
    "max_bin": 63,
    "min_data_in_leaf": 20,
    "lambda_l2": 5.0,
    "max_delta_step": 2.0,
    "metric": "none",
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}
MOST_TREES = 300
PATIENCE = 15


@dataclass(frozen=True)
class Forests:
    boosters: Sequence[lightgbm.Booster]
    columns: Ints
    """(scores,): the forest that gives each."""

    def scores(self, features: Features) -> Floats:
        """(events, scores), as log odds."""
        odds = [booster.predict(features[0], raw_score=True) for booster in self.boosters]
        return np.array(odds).T[:, self.columns]

    def save(self, path: Path) -> None:
        np.savez(path, columns=self.columns, texts=[b.model_to_string().encode() for b in self.boosters])

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as stored:
            return cls(
                [lightgbm.Booster(model_str=text.decode()) for text in stored["texts"]], stored["columns"]
            )


def _slopes(weights: Floats, odds: Floats, _: object) -> tuple[Floats, Floats]:
    """Of the cross entropy for weights (events, 2), which may be negative."""
    chance, total = expit(odds), weights[:, 0] + weights[:, 1]
    return total * chance - weights[:, 1], np.abs(total) * chance * (1 - chance)


def _loss(weights: Floats, odds: Floats, _: object) -> tuple[str, float, bool]:
    return (
        "loss",
        float(weights[:, 0] @ np.logaddexp(0, odds) + weights[:, 1] @ np.logaddexp(0, -odds)),
        False,
    )


def _grow(
    features: Floats, weights: Floats, train: Mask, validate: Mask, names: Sequence[str]
) -> lightgbm.Booster:
    train, validate = (rows & weights.any(axis=1) for rows in (train, validate))
    events = lightgbm.Dataset(features[train], params=SETTINGS)
    held_out = weights[validate] / weights[train].sum(axis=0)
    return lightgbm.train(
        {**SETTINGS, "objective": partial(_slopes, balanced(weights[train], names))},
        events,
        MOST_TREES,
        valid_sets=[events.create_valid(features[validate])],
        feval=partial(_loss, held_out),
        callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
    )


def grow_forests(
    network: Network, examples: Examples, train: Mask, validate: Mask, points: Sequence[Point]
) -> Forests:
    """Grid points of one mass share a forest. A class without weight gets that of the first against itself."""
    first, *others = network.classes
    signals, columns = examples.weights[:, 1:], np.arange(len(others))
    if points:
        masses, columns = np.unique([next(iter(point.values())) for point in points], return_inverse=True)
        signals = signals * (columns[examples.places, None] == np.arange(len(masses)))
    sm = examples.weights[:, 0]
    pairs = (np.c_[sm, signal if signal[train].sum() > 0 else sm] for signal in signals.T)
    return Forests(
        [_grow(examples.features[0], pair, train, validate, [first] * 2) for pair in pairs], columns
    )
