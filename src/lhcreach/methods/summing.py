"""Sums a sample's weights per bin, with the shapes of its systematic uncertainties."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from lhcreach.config.statistics import Scenario
from lhcreach.events.table import Events
from lhcreach.methods.binning import Binning
from lhcreach.methods.simulation_errors import by_generated_event, unseen_variances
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


def _shape_only(events: Events, variation: str, bins: Ints, size: int) -> Floats:
    """The varied sums, scaled so that the first term's total over all selected events stays as it is."""
    varied = events.weights * events.variations[variation]
    total = varied[:, 0].sum()
    return per_bin(varied, bins, size) * (events.weights[:, 0].sum() / total if total else 1.0)


def two_sided(events: Events) -> list[str]:
    """The weight variations that have an up and a down."""
    names = (name.removesuffix(":up") for name in events.variations if name.endswith(":up"))
    return [name for name in names if f"{name}:down" in events.variations]


def _weight_shapes(
    table: Table, bins: Ints, nominal: Floats, scenario: Scenario
) -> Iterator[tuple[str, Shape]]:
    """Theory uncertainties are independent between samples. PDF members are reduced to their main directions."""
    events, size = table.events, nominal.shape[1]
    for name in two_sided(events):
        sides = (_shape_only(events, f"{name}:{side}", bins, size) for side in ("up", "down"))
        yield f"{name} ({table.name})", Shape(*sides)
    if members := [name for name in events.variations if name.startswith(PDF)]:
        deviations = np.array([_shape_only(events, name, bins, size) - nominal for name in members])
        if scenario.pdf_members == "replicas" or (
            not scenario.pdf_members and len(members) >= FEWEST_REPLICAS
        ):
            deviations /= np.sqrt(len(members))
        relative = np.divide(
            deviations[:, 0], nominal[0], out=np.zeros((len(members), size)), where=nominal[0] != 0
        )
        for number, mixing in enumerate(
            np.linalg.svd(relative, full_matrices=False).U.T[:PDF_COMPONENTS], start=1
        ):
            shift = np.tensordot(mixing, deviations, axes=1)
            yield f"pdf {number} ({table.name})", Shape(nominal + shift, nominal - shift)


def sum_process(table: Table, binning: Binning, scenario: Scenario, luminosity_fb: float) -> Process:
    events, size, events_per_pb = table.events, binning.size, luminosity_fb * FB_PER_PB
    bins = binning.bins(events)
    nominal = per_bin(events.weights, bins, size)
    weights, own_bins = by_generated_event(events.weights, bins, events.ids)
    covariance = np.array([(rows := weights[own_bins == number]).T @ rows for number in range(size)])
    covariance[:, 0, 0] += unseen_variances(table, binning, bins).sum(axis=0)
    shapes = dict(_weight_shapes(table, bins, nominal, scenario)) if scenario.scale_and_pdf else {}
    for name, shift in object_shifts(scenario).items():
        if (name, shift) in table.shifted:
            sides = (table.shifted[name, sign * shift] for sign in (1, -1))
            shapes[name] = Shape(*(per_bin(side.weights, binning.bins(side), size) for side in sides))
    normalisation = normalisation_of(table, scenario)
    return Process(
        name=table.name,
        terms=events.terms,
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
