"""The ``networks`` section of a study."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from lhcreach.config.base import Name, Section, Texts, shorthand
from lhcreach.config.hyperparameters import Space, check_space
from lhcreach.config.selection import Observable

Width = Annotated[int, Field(gt=0, le=4096)]


class Training(Section):
    """How a network's weights are fitted."""

    optimiser: Literal["adam", "sgd"] = "adam"
    """`sgd` uses Nesterov momentum."""
    weight_decay: float = Field(default=0.0, ge=0)
    """With `adam` it is decoupled from the gradient, which makes AdamW."""
    learning_rate: PositiveFloat = 0.002
    """At the first step."""
    momentum: float = Field(default=0.9, gt=0, lt=1)
    """For `sgd`."""
    decay: float = Field(default=0.0, ge=0)
    """The learning rate is divided by 1 + decay * steps."""
    plateau: int | None = Field(default=3, gt=0)
    """Divide the learning rate by ten after this many epochs without a better validation loss."""
    patience: int | None = Field(default=7, gt=0)
    """Stop after this many such epochs, and go back to the best one."""
    epochs: int = Field(default=60, gt=0, le=10_000)
    """The most passes over the training events."""
    batch: int = Field(default=256, gt=0)
    """Events per step."""
    fewest_steps: int = Field(default=1, gt=0)
    """Per epoch. Batches shrink to give that many."""
    most_steps: int | None = Field(default=None, gt=0)
    """Per epoch, which then sees a random part of the events. This bounds the time."""
    annealing: bool = False
    """Warm the learning rate up, lower it to zero by the last epoch, and clip gradients."""

    def batching(self, events: int) -> tuple[int, int]:
        """The size of a batch, and the steps of an epoch."""
        batch = max(1, min(self.batch, math.ceil(events / self.fewest_steps)))
        return batch, min(math.ceil(events / batch), self.most_steps or events)


class FineTuning(Section):
    """How the dense layers are trained again for each point of a search's grid."""

    steps: int = Field(default=100, gt=0, le=100_000)
    """Of Adam. Each point keeps the best of every tenth step."""
    learning_rate: PositiveFloat = 0.002
    """At every step."""
    batch: int = Field(default=128, gt=0, le=10_000)
    """Signal events per step, and as many of the background."""


class Slots(Section):
    """What a network sees of one collection."""

    count: int = Field(gt=0, le=32)
    """How many of the leading objects."""
    fields: Texts[str] = ()
    """Their fields beyond the momentum."""


class Network(Section):
    """Learns scores from the events. Each becomes an observable, `<network>_<class>`."""

    kind: Literal["classifier", "ratios", "trees"] = "classifier"
    """A `classifier` gives each class's probability; `ratios`, each weight term's ratio to the SM; boosted `trees`,
    each class's log odds against the first. In a search the last two give `<network>_at_point`."""
    objects: Literal["all"] | dict[Name, Annotated[Slots, shorthand(Slots, "count", int)]] = Field(
        default_factory=dict
    )
    """Collections whose leading objects, and the invariants of their pairs, join the `inputs`: `{jets: 6, met: 1}`.
    `all` takes those that the selection makes."""
    ensemble: int = Field(default=1, gt=0, le=32)
    """How many are trained in each fold, from different seeds. Their scores are averaged."""
    seed: int | None = Field(default=None, gt=0)
    """For the training alone; by default, the study's."""
    inputs: Texts[str] = ()
    """Observables or expressions; by default, all of the selection's observables."""
    graph: str | None = None
    """A plug-in that maps the selected objects to `lhcreach.Graphs`, which then replace `inputs`."""
    graph_options: dict[Name, bool | int | float | str] = Field(default_factory=dict)
    """Keyword arguments for the `graph`."""
    module: str | None = None
    """A plug-in that takes the numbers of features and classes, and returns a `torch.nn.Module`."""
    hidden: tuple[Width, ...] = Field(default=(64, 64), max_length=20)
    """The widths of the dense layers."""
    convolutions: tuple[Width, ...] = Field(default=(60, 60), min_length=1, max_length=20)
    """With a `graph`: the widths of the graph layers before the dense layers."""
    layer: Literal["edgeconv", "gatv2", "gcn", "sage"] = "edgeconv"
    """With a `graph`: the kind of its layers."""
    residual: bool = False
    """With a `graph`: a layer that keeps the width adds its result to a node's state, and does not replace it."""
    batch_norm: bool = False
    """Normalise each dense layer over the batch."""
    dropout: float = Field(default=0.0, ge=0, lt=1)
    """The share of each dense layer's units that is dropped in training."""
    classes: dict[Name, Texts[str]] = Field(default_factory=dict)
    """Each class as the weight terms whose magnitudes add up to it: `{SM: "1", left: [a*a, b*b]}`.
    By default `SM` and one class per coefficient or, in a search, `background` and `signal`."""
    loss: Literal["weighted", "plain"] = "weighted"
    """`weighted` follows the cross sections, and counts all classes and all grid points equally.
    `plain` counts every simulated event once."""
    fine_tuning: FineTuning | None = None
    """For a graph classifier in a search: then train the dense layers again for each grid point, with the graph
    layers frozen. Their log odds are `<network>_at_point`."""
    fixed_widths: bool = False
    """Take the classes' terms before the widths in `model.decays` change."""
    outputs: dict[Name, Annotated[Observable, shorthand(Observable, "value")]] = Field(default_factory=dict)
    """Further observables, made of the probabilities: `ratio: nn_left / (nn_left + nn_SM)`."""
    training: Training = Training()
    """The optimiser and its schedule."""
    tune: Space = Field(default_factory=dict)
    """What `lhcreach tune` varies: a range or a list of choices for each key, such as `training.batch`."""

    @model_validator(mode="after")
    def _searchable(self) -> Self:
        check_space(self, self.tune)
        return self
