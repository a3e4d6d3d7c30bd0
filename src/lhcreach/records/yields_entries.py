"""From the entries of a yields file to ``Yields``, checking that they fit together."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lhcreach.errors import KeyPath, SettingError, suggestion
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import CONSTANT, factors
from lhcreach.records.yields import Channel, Process, Shape, Yields
from lhcreach.records.yields_schema import ChannelEntry, FileEntry, ProcessEntry, Terms


@dataclass(frozen=True)
class _Layout:
    coefficients: tuple[str, ...]
    bins: int

    def row(self, values: Sequence[float], path: KeyPath) -> Floats:
        if len(values) != self.bins:
            raise SettingError(
                path,
                f"has {len(values)} values, but the channel's first term has {self.bins}. Give one per bin.",
            )
        return np.array(values, float)

    def term(self, spelling: str, path: KeyPath) -> str:
        """The program's spelling of a term: its factors in the order of the coefficients."""
        names = [name.strip() for name in factors(spelling.strip())]
        if len(names) > 2 or "" in names:
            raise SettingError(path, f"'{spelling}' is not a term. Write '1', 'a', 'a*a' or 'a*b'.")
        for name in names:
            if name not in self.coefficients:
                hint = "Write a square as 'a*a'." if "^" in name else suggestion(name, self.coefficients)
                raise SettingError(path, f"'{name}' is not a coefficient. {hint}")
        return "*".join(sorted(names, key=self.coefficients.index)) or CONSTANT

    def rows(self, entries: Terms, path: KeyPath) -> dict[str, Floats]:
        terms = [self.term(spelling, path) for spelling in entries]
        require_unique(terms, path)
        return {term: self.row(entries[key], (*path, key)) for term, key in zip(terms, entries, strict=True)}


def require_unique(names: Iterable[str], path: KeyPath) -> None:
    """No name comes twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise SettingError(path, f"'{name}' is given twice. Keep one.")


def to_yields(entry: FileEntry) -> Yields:
    """The yields that a file's entries describe."""
    coefficients = tuple(entry.coefficients)
    require_unique(coefficients, ("coefficients",))
    for index, name in enumerate(coefficients):
        if name in ("", CONSTANT) or "*" in name or name != name.strip():
            message = (
                f"'{name}' cannot name a coefficient. Use a name without '*' or outer spaces, and not '1'."
            )
            raise SettingError(("coefficients", index), message)
    if entry.signal_strength is not None and entry.signal_strength not in coefficients:
        hint = suggestion(entry.signal_strength, coefficients)
        raise SettingError(("signal_strength",), f"'{entry.signal_strength}' is not a coefficient. {hint}")
    if entry.channels and (stray := sorted(entry.model_fields_set & set(ChannelEntry.model_fields))):
        raise SettingError((stray[0],), "cannot stand beside 'channels'. Move it into a channel.")
    channels = tuple(
        _channel(channel, f"channel{index + 1}", coefficients, ("channels", index) if entry.channels else ())
        for index, channel in enumerate(entry.channels or [entry])
    )
    require_unique((channel.name for channel in channels), ("channels",))
    if len({channel.observed is None for channel in channels}) > 1:
        index = [channel.observed is None for channel in channels].index(True)
        raise SettingError(
            ("channels", index), "has no 'observed', unlike others. Give it in all or in none."
        )
    return Yields(
        coefficients, channels, entry.signal_strength, entry.method, entry.scenario, entry.luminosity_fb
    )


def _channel(entry: ChannelEntry, name: str, coefficients: tuple[str, ...], path: KeyPath) -> Channel:
    if not entry.processes:
        raise SettingError((*path, "processes"), "is missing or empty. List at least one process.")
    layout = _Layout(coefficients, len(next(iter(entry.processes[0].terms.values()))))
    if entry.bins and len(entry.bins) != layout.bins:
        raise SettingError(
            (*path, "bins"), f"has {len(entry.bins)} labels for {layout.bins} bins. Give one each."
        )
    if entry.covariance is not None and entry.likelihood == "poisson":
        raise SettingError((*path, "covariance"), "needs a Gaussian likelihood. Remove it or 'likelihood'.")
    return Channel(
        name=entry.name or name,
        processes=tuple(_process(p, layout, (*path, "processes", i)) for i, p in enumerate(entry.processes)),
        likelihood=entry.likelihood or ("poisson" if entry.covariance is None else "gaussian"),
        bins=tuple(entry.bins),
        observed=None if entry.observed is None else layout.row(entry.observed, (*path, "observed")),
        uncorrelated=entry.uncorrelated,
        simulation_statistics=entry.simulation_statistics,
        covariance=None
        if entry.covariance is None
        else _matrix(entry.covariance, layout, (*path, "covariance")),
    )


def _matrix(rows: list[list[float]], layout: _Layout, path: KeyPath) -> Floats:
    if len(rows) != layout.bins:
        raise SettingError(path, f"has {len(rows)} rows for {layout.bins} bins. Give one per bin.")
    matrix = np.array([layout.row(row, (*path, index)) for index, row in enumerate(rows)])
    errors = np.sqrt(np.abs(np.diag(matrix)))
    if len(uneven := np.argwhere(np.abs(matrix - matrix.T) > 1e-6 * np.outer(errors, errors))):
        i, j = uneven[0].tolist()
        message = f"is {matrix[i, j]:g}, but [{j}][{i}] is {matrix[j, i]:g}. Give the whole symmetric matrix."
        raise SettingError((*path, i, j), message)
    return (matrix + matrix.T) / 2


def _process(entry: ProcessEntry, layout: _Layout, path: KeyPath) -> Process:
    nominal = layout.rows(entry.terms, (*path, "terms"))

    def varied(entries: Terms, *place: str) -> Floats:
        rows = _known(layout.rows(entries, (*path, *place)), nominal, (*path, *place))
        return np.array(list((nominal | rows).values()))

    return Process(
        name=entry.name,
        terms=tuple(nominal),
        counts=np.array(list(nominal.values())),
        simulation_covariance=_simulation(entry, list(nominal), layout, path),
        normalisations=entry.normalisations,
        shapes={
            name: Shape(varied(shape.up, "shapes", name, "up"), varied(shape.down, "shapes", name, "down"))
            for name, shape in entry.shapes.items()
        },
    )


def _known(rows: dict[str, Floats], terms: Iterable[str], path: KeyPath) -> dict[str, Floats]:
    if unknown := sorted(set(rows) - set(terms)):
        raise SettingError(
            path, f"'{unknown[0]}' is not among the process's terms. Add it there, or remove it."
        )
    return rows


def _simulation(entry: ProcessEntry, terms: list[str], layout: _Layout, path: KeyPath) -> Floats | None:
    """(bins, terms, terms), from either key. A pair of terms that is left out is zero."""
    if entry.simulation_variances is not None and entry.simulation_covariance is not None:
        raise SettingError(path, "has both 'simulation_variances' and 'simulation_covariance'. Keep one.")
    path = (*path, "simulation_variances" if entry.simulation_variances else "simulation_covariance")
    nested = entry.simulation_covariance or {
        t: {t: row} for t, row in (entry.simulation_variances or {}).items()
    }
    if not nested:
        return None
    covariance = np.full((layout.bins, len(terms), len(terms)), np.nan)
    for spelling, entries in nested.items():
        place = (*path, spelling) if entry.simulation_covariance else path
        first = layout.term(spelling, path)
        rows = layout.rows(entries, place)
        _known({first: np.zeros(0)} | rows, terms, place)
        for second, row in rows.items():
            i, j = terms.index(first), terms.index(second)
            if not np.isnan(covariance[0, i, j]) and not np.allclose(covariance[:, i, j], row, atol=0):
                raise SettingError(
                    place, f"gives '{first}' with '{second}' a second, different value. Keep one."
                )
            covariance[:, i, j] = covariance[:, j, i] = row
    return _positive(np.nan_to_num(covariance), terms, path)


def _positive(covariance: Floats, terms: list[str], path: KeyPath) -> Floats:
    errors = np.sqrt(np.abs(np.einsum("btt->bt", covariance)))
    errors[errors == 0] = 1
    eigenvalues, vectors = np.linalg.eigh(covariance / errors[:, None] / errors[:, :, None])
    if len(bad := np.flatnonzero(eigenvalues[:, 0] < -1e-3)):
        term = terms[np.abs(vectors[bad[0], :, 0]).argmax()]
        message = f"gives '{term}' a negative variance in bin {bad[0]}. Give sums of weight products."
        raise SettingError(path, message)
    return covariance
