"""A chi-square with a measurement's covariance, as in section 2 of arXiv:2111.01838.

The systematic part becomes nuisances and the statistical part a counting error, so each follows the luminosity.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lhcreach.events.widths import ROUNDING
from lhcreach.inference.polynomials import term_positions
from lhcreach.methods.binning import Binning
from lhcreach.methods.candidates import Candidate, sm_cross_sections
from lhcreach.methods.tables import Table
from lhcreach.records.arrays import Floats, Mask
from lhcreach.records.terms import as_forms, as_terms, quadratic_terms
from lhcreach.records.yields import Channel, Process, Shape

EQUALLY_STABLE = 1.01
"""The ratio of condition numbers up to which two covariance matrices count as equally stable."""


def dropped_bin(covariance: Floats) -> int:
    """That which leaves the best-conditioned matrix; among equals, that with the largest uncertainty.

    >>> dropped_bin(np.diag([1.0, 2.0, 9.0, 9.001, 1.0]))
    3
    """
    rests = (np.delete(np.delete(covariance, n, axis=0), n, axis=1) for n in range(len(covariance)))
    conditions = np.array([np.linalg.cond(rest) for rest in rests])
    return int(np.argmax(np.diag(covariance) * (conditions <= EQUALLY_STABLE * conditions.min())))


def _division(counts: Floats) -> Floats:
    """The map of terms, (terms, terms), that divides counts (terms, bins) by their total over the SM's."""
    basis, total = as_forms(np.eye(len(counts))), as_forms(counts.sum(axis=1) / counts[0].sum())
    slopes, constant = np.r_[0, 2 * total[0, 1:]], basis[:, :1, :1]
    first_order = np.c_[constant[:, 0], 2 * basis[:, 0, 1:]][:, :, None] * slopes
    second_order = constant * (np.outer(slopes, slopes) - np.pad(total[1:, 1:], (1, 0)))
    matrix = as_terms(basis - (first_order + first_order.swapaxes(1, 2)) / 2 + second_order).T
    survives = (np.abs(matrix @ counts) > ROUNDING * np.abs(matrix) @ np.abs(counts)).any(
        axis=1, keepdims=True
    )
    return np.asarray(matrix * survives)


def _summed(processes: Sequence[Process], coefficients: Sequence[str]) -> tuple[Floats, Floats]:
    """All processes' counts (terms, bins) and their simulation covariance (bins, terms, terms)."""
    size, bins = len(quadratic_terms(coefficients)), processes[0].counts.shape[1]
    counts, noise = np.zeros((size, bins)), np.zeros((bins, size, size))
    for process in processes:
        places = term_positions(process.terms, coefficients)
        counts[places] += process.counts
        assert process.simulation_covariance is not None
        noise[:, places[:, None], places] += process.simulation_covariance
    return counts, noise


def _merged_shifts(candidate: Candidate, binning: Binning, tables: Sequence[Table]) -> Floats:
    """(sources, bins), relative: a merged bin moves as its cells do on average."""
    assert candidate.systematics is not None
    members = np.eye(binning.size)[list(binning.merged or range(binning.size))]
    cells = sm_cross_sections(replace(binning, merged=None), tables)
    return np.asarray((candidate.systematics * cells) @ members / (cells @ members))


def with_measured_errors(
    channel: Channel,
    candidate: Candidate,
    binning: Binning,
    tables: Sequence[Table],
    coefficients: Sequence[str],
) -> Channel:
    """They replace the scenario's. A normalised distribution is scaled to the SM's total, and loses one bin."""
    counts, noise = _summed(channel.processes, coefficients)
    sm, statistical = counts[0], np.diag(counts[0])
    shifts = sm * _merged_shifts(candidate, binning, tables)
    kept: Mask = np.ones(len(sm), bool)
    if candidate.normalised:
        matrix = _division(counts)
        counts, noise = matrix @ counts, matrix @ noise @ matrix.T
    if candidate.normalised and len(sm) > 1:
        shifts -= np.outer(shifts.sum(axis=1), sm / sm.sum())
        statistical -= np.outer(sm, sm / sm.sum())
        kept[dropped_bin(statistical + shifts.T @ shifts)] = False
    moved = np.eye(len(counts), 1) * shifts[:, None, kept]
    shapes = {
        f"{candidate.name}: systematic {number}": Shape(counts[:, kept] + shift, counts[:, kept] - shift)
        for number, shift in enumerate(moved, start=1)
    }
    name = " + ".join(process.name for process in channel.processes)
    return replace(
        channel,
        processes=(
            Process(name, quadratic_terms(coefficients), counts[:, kept], noise[kept], shapes=shapes),
        ),
        bins=tuple(label for label, stays in zip(channel.bins, kept, strict=True) if stays),
        uncorrelated=0.0,
        covariance=statistical[np.ix_(kept, kept)],
    )
