"""Sums a sample's weights per bin, with the shapes of its systematic uncertainties."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lhcreach.config.statistics import Scenario
from lhcreach.methods.binning import Binning
from lhcreach.methods.simulation_errors import by_generated_event, occupancy, unseen_variances
from lhcreach.methods.tables import FB_PER_PB, Table
from lhcreach.records.arrays import Floats, Ints
from lhcreach.records.yields import Process, Shape

PDF = "pdf:"
PDF_COMPONENTS = 3
FEWEST_REPLICAS = 100


def object_shifts(scenario: Scenario) -> dict[str, float]:
    """The size of each object variation that the scenario uses."""
    sizes = {"jet_energy_scale": scenario.jet_energy_scale, "b_tagging": scenario.b_tagging}
    return {name: size for name, size in sizes.items() if size}


def per_bin(weights: Floats, bins: Ints, size: int) -> Floats:
    """(terms, bins) from weights (events, terms)."""
    if weights.shape[1] == 1:
        return np.bincount(bins + 1, weights[:, 0], size + 1)[None, 1:].astype(float)
    members = sparse.csc_array(
        (np.ones(len(bins)), bins + 1, np.arange(len(bins) + 1)), (size + 1, len(bins))
    )
    return np.asarray(members @ weights)[1:].T


def two_sided(variations: Collection[str]) -> list[str]:
    """The weight variations that have an up and a down."""
    names = (name.removesuffix(":up") for name in variations if name.endswith(":up"))
    return [name for name in names if f"{name}:down" in variations]


@dataclass(frozen=True)
class Sums:
    """In pb. Those of a sample's pieces add up."""

    nominal: Floats
    """(terms, 1 + bins), with the events outside every bin first."""
    covariance: Floats
    """(bins, terms, terms)."""
    occupancy: Ints
    varied: Mapping[str, Floats]
    """As ``nominal``, by weight variation."""
    shifted: Mapping[str, Floats]
    """(2, terms, bins): up and down, by object variation."""

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.nominal + other.nominal,
            self.covariance + other.covariance,
            self.occupancy + other.occupancy,
            {name: sums + other.varied[name] for name, sums in self.varied.items()},
            {name: sums + other.shifted[name] for name, sums in self.shifted.items()},
        )

    def shape_only(self, variation: str) -> Floats:
        """The varied sums, scaled so that the first term's total over all selected events stays as it is."""
        total = self.varied[variation][0].sum()
        return np.asarray(self.varied[variation][:, 1:] * (self.nominal[0].sum() / total if total else 1.0))


def sums_of(table: Table, binning: Binning, scenario: Scenario, bins: Ints) -> Sums:
    """``bins`` are those of the table's events. For a share of a sample, they estimate the whole sample's."""
    events, size, shifted = table.events, binning.size, {}
    weights, own_bins = by_generated_event(events.weights, bins, events.ids)
    for name, shift in object_shifts(scenario).items():
        if (name, shift) in table.shifted:
            sides = (table.shifted[name, sign * shift] for sign in (1, -1))
            shifted[name] = np.array([per_bin(side.weights, binning.bins(side), size) for side in sides])
    variations = events.variations if scenario.scale_and_pdf else {}
    return Sums(
        per_bin(events.weights, bins + 1, size + 1),
        table.share * np.array([(rows := weights[own_bins == number]).T @ rows for number in range(size)]),
        occupancy(table, bins, size),
        {name: per_bin(events.weights * factors, bins + 1, size + 1) for name, factors in variations.items()},
        shifted,
    )


def _weight_shapes(sums: Sums, sample: str, scenario: Scenario) -> Iterator[tuple[str, Shape]]:
    """Theory uncertainties are independent between samples. PDF members are reduced to their main directions."""
    nominal = sums.nominal[:, 1:]
    for name in two_sided(sums.varied):
        yield f"{name} ({sample})", Shape(*(sums.shape_only(f"{name}:{side}") for side in ("up", "down")))
    if members := [name for name in sums.varied if name.startswith(PDF)]:
        deviations = np.array([sums.shape_only(name) - nominal for name in members])
        if scenario.pdf_members == "replicas" or (
            not scenario.pdf_members and len(members) >= FEWEST_REPLICAS
        ):
            deviations /= np.sqrt(len(members))
        relative = np.divide(
            deviations[:, 0], nominal[0], out=np.zeros_like(deviations[:, 0]), where=nominal[0] != 0
        )
        for number, mixing in enumerate(
            np.linalg.svd(relative, full_matrices=False).U.T[:PDF_COMPONENTS], start=1
        ):
            shift = np.tensordot(mixing, deviations, axes=1)
            yield f"pdf {number} ({sample})", Shape(nominal + shift, nominal - shift)


def sum_process(
    table: Table, binning: Binning, scenario: Scenario, luminosity_fb: float, sums: Sums | None = None
) -> Process:
    """``sums`` are those of the whole sample, where the table holds only a share of it."""
    bins, events_per_pb = binning.bins(table.events), luminosity_fb * FB_PER_PB
    sums = sums or sums_of(table, binning, scenario, bins)
    nominal, covariance = sums.nominal[:, 1:], sums.covariance.copy()
    covariance[:, 0, 0] += unseen_variances(table, binning, bins, sums.occupancy).sum(axis=0)
    shapes = dict(_weight_shapes(sums, table.name, scenario))
    shapes |= {name: Shape(*sides) for name, sides in sums.shifted.items()}
    normalisation = normalisation_of(table, scenario)
    return Process(
        name=table.name,
        terms=table.events.terms,
        counts=nominal * events_per_pb,
        simulation_covariance=covariance * events_per_pb**2,
        normalisations={f"normalisation ({table.name})": normalisation} if normalisation else {},
        shapes={
            name: Shape(shape.up * events_per_pb, shape.down * events_per_pb)
            for name, shape in shapes.items()
            if not (np.allclose(shape.up, nominal, 1e-9, 0) and np.allclose(shape.down, nominal, 1e-9, 0))
        },
    )


def normalisation_of(table: Table, scenario: Scenario) -> float:
    sizes = scenario.normalisation
    return sizes[table.name] if isinstance(sizes, dict) else sizes


def total_normalisation(tables: Sequence[Table], scenario: Scenario) -> float:
    """The relative uncertainty of all samples' sum."""
    totals = np.array([table.events.weights_at({}).sum() for table in tables])
    sizes = [normalisation_of(table, scenario) for table in tables]
    return float(np.linalg.norm(totals * sizes) / (abs(totals.sum()) or 1))
