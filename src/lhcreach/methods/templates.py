"""Template fits as in section 4.4.2 of arXiv:1807.02130: the fitted yields are the observables.

The fit is linear in the bin counts, with the Poisson errors of the data. So a fitted yield is a polynomial in
the coefficients, as the counts are, and a likelihood can take it as one more bin.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import CONSTANT, chooser, monomials
from lhcreach.records.yields import Channel, Process, Shape


def expected_counts(channel: Channel, point: Mapping[str, float]) -> Floats:
    return np.asarray(sum(monomials(process.terms, point) @ process.counts for process in channel.processes))


def template_shapes(channel: Channel, templates: Mapping[str, Sequence[str]]) -> Floats:
    """(1 + templates, bins), each of unit sum: the SM's, then the others."""
    shapes = [
        sum(chooser(terms, process.terms).sum(axis=0) @ process.counts for process in channel.processes)
        for terms in ([CONSTANT], *templates.values())
    ]
    return np.asarray(shapes / np.sum(shapes, axis=1, keepdims=True))


def template_estimator(shapes: Floats, data: Floats) -> Floats:
    """(templates, bins): the weighted least-squares fit of the yields."""
    if np.linalg.matrix_rank(shapes) < len(shapes):
        raise UserError(
            f"{shapes.shape[1]} bins cannot tell {len(shapes)} templates apart. Simulate more events."
        )
    return np.asarray(np.linalg.solve((shapes / data) @ shapes.T, shapes / data))


def fitted_yields(
    channel: Channel, templates: Mapping[str, Sequence[str]], truth: Mapping[str, float]
) -> Channel:
    """One bin per new-physics template, with the fit's errors for data at ``truth``; the SM's yield floats."""
    data = expected_counts(channel, truth)
    estimator = template_estimator(template_shapes(channel, templates), data)[1:]

    def fitted(process: Process) -> Process:
        noise = process.simulation_covariance
        return replace(
            process,
            counts=process.counts @ estimator.T,
            simulation_covariance=None if noise is None else np.tensordot(estimator**2, noise, axes=1),
            shapes={
                name: Shape(s.up @ estimator.T, s.down @ estimator.T) for name, s in process.shapes.items()
            },
        )

    return replace(
        channel,
        processes=tuple(map(fitted, channel.processes)),
        bins=tuple(f"fitted yield of {name}" for name in templates),
        covariance=(estimator * data) @ estimator.T,
    )
