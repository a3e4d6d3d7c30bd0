"""What a user should look at before trusting a result. The terminal and the report both say it."""

from collections.abc import Iterator

from lhcreach.config.study import Study
from lhcreach.records.results import Results

LARGE_ERROR = 0.15


def precision_advice(results: Results) -> list[str]:
    """What to do where the simulation is too small for the headline's limits."""
    lead, head = f"The Monte Carlo error exceeds {LARGE_ERROR:.0%}", results.headline
    if names := [n for n, limit in results.select().items() if (limit.relative_mc_error or 0) > LARGE_ERROR]:
        return [
            f"{lead} for {', '.join(names)}. Give the samples more events, as a larger --scale does, or, where "
            "the SM leaves an operator's tail empty, a 'mixture' with a component near its limit."
        ]
    rough = [
        (point.result.relative_mc_error or 0) > LARGE_ERROR
        for point in results.signal_points
        if head.gave(point.result)
    ]
    return any(rough) * [
        f"{lead} at {sum(rough)} of {len(rough)} grid points. Few simulated events then decide which bins merge, "
        "so a limit can move by far more than that error. Give the samples more events, as a larger --scale does."
    ]


def energies_gev(results: Results, study: Study) -> dict[str, float]:
    """Each sample's: its files' own, or else the study's. The study's default does not speak for files."""
    found = {}
    for sample in results.samples:
        applies = "energy_gev" in study.model_fields_set or not study.samples[sample.name].files
        if energy := sample.normalisation.energy_gev or study.energy_gev * applies:
            found[sample.name] = energy
    return found


def _doubts(results: Results, study: Study) -> Iterator[str]:
    energies = energies_gev(results, study)
    if len({*energies.values(), *[study.energy_gev] * ("energy_gev" in study.model_fields_set)}) > 1:
        listed = ", ".join(f"{name} at {energy:g}" for name, energy in energies.items())
        yield f"'energy_gev' is {study.energy_gev:g}, but files keep their own energy: {listed} GeV."
    for name, scenario in study.scenarios.items():
        sizes = scenario.normalisation
        largest = max(scenario.uncorrelated, *sizes.values() if isinstance(sizes, dict) else [sizes])
        if largest > 1:
            yield (
                f"The scenario '{name}' has an uncertainty of {largest:.0%}. "
                f"For {largest:g}%, write {largest / 100:g}."
            )


def advice(results: Results, study: Study) -> list[str]:
    return [*_doubts(results, study), *precision_advice(results)]
