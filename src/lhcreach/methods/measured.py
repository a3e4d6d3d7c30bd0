"""A measured fiducial cross section as yields with observed data."""

from collections.abc import Sequence

import numpy as np

from lhcreach.config.statistics import Scenario
from lhcreach.config.study import Study
from lhcreach.methods.tables import FB_PER_PB, Table, valid
from lhcreach.records.yields import Channel, Process, Yields


def measured_yields(
    study: Study, method: str, name: str, scenario: Scenario, tables: Sequence[Table]
) -> Yields:
    """One Gaussian bin in fb, with the measurement's errors alone.

    The measurement has no validity cut, so the cut removes the coefficients' terms and leaves the SM whole.
    """
    measurement, processes = study.methods[method].measurement, []
    assert measurement is not None
    for table in (table.at_widths(scenario.fixed_widths) for table in tables):
        if table.fiducial is not None and table.name not in scenario.without:
            weights = FB_PER_PB * valid(table.fiducial, scenario.validity).weights
            counts = weights.sum(axis=0)
            counts[0] = FB_PER_PB * table.fiducial.weights[:, 0].sum()
            processes.append(
                Process(table.name, table.fiducial.terms, counts[:, None], (weights.T @ weights)[None])
            )
    channel = Channel(
        name="measurement",
        processes=tuple(processes),
        likelihood="gaussian",
        bins=("fiducial cross section in fb",),
        observed=np.array([measurement.cross_section_fb]),
        simulation_statistics=scenario.simulation_statistics,
        covariance=np.array([[np.sum(np.square(measurement.errors_fb))]]),
    )
    return Yields(study.parameters, (channel,), None, method, name, measurement.luminosity_fb)
