"""How a network's training went."""

from typing import NamedTuple


class Epoch(NamedTuple):
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
