"""A model and its data, ready to be fitted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lhcreach.errors import UserError
from lhcreach.inference.checks import check_names
from lhcreach.inference.data import Data, asimov, observed
from lhcreach.inference.model import Model, map_terms, predict
from lhcreach.inference.noise import Resolved, natural_scale, resolve
from lhcreach.inference.polynomials import substitution, term_table
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.limits import DataKind, Order


@dataclass(frozen=True)
class Source:
    """Which data to fit."""

    kind: DataKind
    injected: Mapping[str, float]


def data_source(model: Model, injected: Mapping[str, float] | None, use_observed: bool) -> Source:
    """Observed counts, or else Asimov data at the injected point or at zero."""
    if use_observed and injected:
        raise UserError("A signal cannot be injected into observed counts. Ask for one or the other.")
    check_names(injected or {}, model.coefficients)
    for name, value in (injected or {}).items():
        if not abs(value) < 1e15:
            raise UserError(f"The injected value of '{name}' is {value}. Give a finite number below 1e15.")
    return Source("observed" if use_observed else "injected" if injected else "expected", injected or {})


@dataclass(frozen=True)
class Problem:
    """Coefficients that are not ``free`` only serve to make injected data, and are zero in every fit."""

    resolved: Resolved
    data: Data
    free: Mask
    truth: Floats | None
    """The coefficients behind Asimov data."""

    @property
    def model(self) -> Model:
        return self.resolved.model

    @property
    def is_quartic(self) -> bool:
        """Whether the deviance can have several minima in the coefficients."""
        return bool(self.model.nominal[len(self.free) + 1 :].any())

    @cached_property
    def sketch(self) -> tuple[Model, Data]:
        """The Gaussian approximation around the data, with the nuisances absorbed in the covariance.

        Its bins are independent with unit errors. It is quick to fit, and supplies starting points.
        """
        whitening = _total_whitening(self.model, self.data)
        bins, none = len(whitening), np.zeros((0, 1))
        model = Model(
            coefficients=self.model.coefficients,
            layers=(self.model.nominal @ whitening.T)[None],
            log_factors=none,
            odd=none,
            even=none,
            bins=("",) * bins,
            poisson_bins=0,
            uncorrelated=np.zeros(bins),
            covariance=np.eye(bins),
            counted=np.zeros(bins, bool),
            simulated=np.zeros(bins, bool),
            signal_strength=self.model.signal_strength,
        )
        return model, Data(self.data.counts @ whitening.T, none.T, np.zeros((1, bins)), np.eye(bins))

    @cached_property
    def scale(self) -> Floats:
        """About the standard deviation of each coefficient alone."""
        return natural_scale(self.sketch[0].nominal, len(self.free))

    @cached_property
    def horizon(self) -> Floats:
        """A coefficient that is allowed this far beyond all of its scales is unbounded."""
        count = len(self.free)
        if not self.is_quartic:
            return 1e8 * self.scale
        sizes = np.linalg.norm(self.sketch[0].nominal, axis=1)
        linear, square = sizes[1 : count + 1], sizes[np.diag(term_table(count))[1:]]
        with np.errstate(divide="ignore", invalid="ignore"):
            turning = np.fmax(linear / square, square**-0.5)
        return np.asarray(np.minimum(1e4 * turning, 1e8 * self.scale))

    def padded(self, coefficients: Floats) -> Floats:
        """Points (..., parameters) with these coefficients, (..., K), and the nuisances at zero."""
        nuisances = np.zeros((*coefficients.shape[:-1], self.model.size - len(self.free)))
        return np.concatenate([coefficients, nuisances], axis=-1)

    def on(self, data: Data) -> "Problem":
        """The same model on other data."""
        return replace(self, data=data)


def pose(model: Model, names: Sequence[str], order: Order, source: Source, jointly: bool = True) -> Problem:
    """The fit of the named coefficients, which come first in the problem, with all others at zero."""
    kept = tuple(dict.fromkeys([*names, *source.injected]))
    matrix = substitution(np.array([[old == new for new in kept] for old in model.coefficients], float))
    resolved = resolve(
        map_terms(model, matrix[: len(kept) + 1] if order == "linear" else matrix, kept), jointly
    )
    free = np.arange(len(kept)) < len(names)
    if source.kind == "observed":
        asimov(model, np.zeros(0))  # A negative prediction is a mistake whatever is observed.
        return Problem(resolved, observed(model), free, None)
    truth = np.array([source.injected.get(name, 0.0) for name in kept], float)
    return Problem(resolved, asimov(resolved.model, truth), free, truth)


def pose_joint(model: Model, names: Sequence[str], order: Order, source: Source) -> list[Problem]:
    """A fit of several coefficients excludes only what all of these problems exclude.

    Linear terms that differ by noise must not resolve a direction, so the first problem makes them equal. But
    that moves them by their noise, which beside a quadratic term can exclude too much. The second leaves them.
    """
    choices = (
        (True, False) if order == "quadratic" and model.simulation is not None and len(names) > 1 else (True,)
    )
    return [pose(model, names, order, source, jointly) for jointly in choices]


def _total_whitening(model: Model, data: Data) -> Floats:
    """Turns residuals into unit normals under all uncertainties together, (rank, bins)."""
    split, counts = model.poisson_bins, data.counts[0]
    variance = (counts + (model.uncorrelated * counts) ** 2)[:split]
    whitening = np.zeros((split + len(data.whitening), len(counts)))
    whitening[:split, :split] = np.diag(np.where(variance > 0, variance, 1) ** -0.5)
    whitening[split:, split:] = data.whitening
    nominal = predict(model, np.zeros((1, model.size)))
    shifts = np.concatenate(
        [nominal.slopes[0, len(model.coefficients) :], np.diag(np.sqrt(nominal.variance[0]))]
    )
    vectors, sizes, _ = np.linalg.svd(whitening @ shifts.T, full_matrices=False)
    return np.asarray((vectors / np.sqrt(1 + sizes**2)).T @ whitening)
