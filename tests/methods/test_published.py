"""Fits to measured distributions, on a toy sample and a toy measurement."""

import numpy as np
import pytest

from lhcreach import UserError
from lhcreach.events.store import load_events, write_events
from lhcreach.inference import at_luminosity, limits
from lhcreach.learning.folds import result_fold
from lhcreach.methods.binning import is_held_out
from lhcreach.methods.candidates import systematic_shifts
from lhcreach.methods.choosing import HELD_OUT
from lhcreach.methods.templates import expected_counts
from lhcreach.pipeline.fit import make_fits
from tests.studies import PT, STATISTICS_ONLY, falling_spectrum, opened

EDGES = np.array([0.0, 50, 100, 200, 400])
VALUES = np.array([8.0, 5, 2.5, 0.6])
RELATIVE = 0.05**2 + np.diag([0.04, 0.05, 0.06, 0.1]) ** 2
WHOLE = {"on": "pt", "tables": "d01-x01-y01", "covariance": "d02"}
CHI_SQUARE = STATISTICS_ONLY | {"likelihood": "chi-square"}


def estimate(name, edges, values, errors):
    rows = "".join(
        f"{v:e}\t{-0.6 * e:e}\t{0.6 * e:e}\t{-0.8 * e:e}\t{0.8 * e:e}\n"
        for v, e in zip(values, errors, strict=True)
    )
    return (
        f"BEGIN YODA_ESTIMATE1D_V3 /REF/TOY/{name}\nType: Estimate1D\n---\nEdges(A1): {list(map(float, edges))}\n"
        f'ErrorLabels: ["stat", "sys"]\n# value\nnan\t---\t---\t---\t---\n{rows}nan\t---\t---\t---\t---\n'
        "END YODA_ESTIMATE1D_V3\n\n"
    )


def fits(folder, distributions, scenario=CHI_SQUARE, change=None, **method):
    columns = RELATIVE * np.outer(VALUES, VALUES)
    (folder / "toy.yoda").write_text(
        estimate("d01-x01-y01", EDGES, VALUES, np.sqrt(np.diag(columns)))
        + "".join(
            estimate(f"d02-x01-y0{n}", range(5), column, [0] * 4) for n, column in enumerate(columns, 1)
        )
    )
    name = falling_spectrum(folder / "toy.parquet", 20_000)
    if change:
        change(events := load_events(folder / name))
        write_events(events, folder / name)
    published = {"rivet": "toy.yoda", "luminosity_fb": 100, "distributions": distributions}
    study = {
        "coefficients": ["a", "b"],
        "order": "linear",
        "selection": PT,
        "samples": {"toy": {"files": name}},
    }
    with opened(
        folder, **study, methods={"m": {"published": published, **method}}, scenarios={"s": scenario}
    ) as run:
        (table,) = run.select()
        return make_fits(run.study, [table]), table.events


def sums(events):
    """(terms, bins) at 100/fb."""
    return np.array(
        [np.histogram(events.objects.pt.to_numpy(), EDGES, weights=1e5 * w)[0] for w in events.weights.T]
    )


def upper(yields):
    return limits(yields, kinds=["individual"], orders=["linear"], coefficients=["a"])[0].intervals[0][1]


@pytest.mark.parametrize("luminosity_fb", [100, 10_000])
@pytest.mark.parametrize("normalised", [False, True])
def test_the_limit_is_the_chi_squares_with_its_statistical_part_scaled(tmp_path, normalised, luminosity_fb):
    (fit, _), events = fits(tmp_path, {"pt": WHOLE | {"normalised": normalised}})
    sm, linear = sums(events)[:2]
    covariance = RELATIVE + np.diag((100 / luminosity_fb - 1) / sm) + 1e4 * normalised
    expected = 1.96 / np.sqrt(linear / sm @ np.linalg.solve(covariance, linear / sm))
    assert len(fit.binned.channels[0].bins) == 4 - normalised
    assert upper(at_luminosity(fit.yields(), luminosity_fb)) == pytest.approx(expected, rel=2e-3)


def test_a_normalised_distribution_is_the_ratio_to_second_order(tmp_path):
    (fit, _), events = fits(tmp_path, {"pt": WHOLE | {"normalised": True}})
    terms, channel = sums(events), fit.binned.channels[0]
    kept = [label in channel.bins for label in fit.binning.labels()]
    exact = np.array([1, 0.01, 0.01, 1e-4, 1e-4, 1e-4]) @ terms
    found = expected_counts(channel, {"a": 0.01, "b": 0.01})
    np.testing.assert_allclose(found, (exact * terms[0].sum() / exact.sum())[kept], rtol=1e-6)


def test_no_direction_loses_its_systematics_where_few_events_are_expected():
    shifts = systematic_shifts(RELATIVE, np.array([1e6, 50, 3, 0]), normalised=False)
    assert np.linalg.eigvalsh(shifts.T @ shifts - 0.49 * RELATIVE).min() > 0


def only_a_rate(events):
    events.weights[:, 1] = 0.3 * events.weights[:, 0]


def test_a_change_of_rate_is_free_when_normalised_and_takes_the_best_single_bin(tmp_path):
    offered = {"shape": WHOLE | {"normalised": True}}
    assert upper(fits(tmp_path, offered, change=only_a_rate)[0][0].yields()) is None
    offered["rate"] = {"on": "pt", "tables": "d01-x01-y01"}
    fit = fits(tmp_path, offered, change=only_a_rate)[0][0]
    assert fit.binned.channels[0].name == "rate, bin 1"
    assert upper(fit.yields()) == pytest.approx(1.96 * RELATIVE[0, 0] ** 0.5 / 0.3, rel=1e-3)


def test_a_poisson_scenario_takes_the_most_sensitive_bins_as_counts(tmp_path):
    flat = {"on": "eta", "bins": {"edges": [-1, 0, 1], "relative_errors": [0.1, 0.1]}}
    (fit, _), events = fits(tmp_path, {"eta": flat, "pt": WHOLE | {"normalised": True}}, STATISTICS_ONLY)
    rest = events.take(~is_held_out(events.ids, HELD_OUT)).scaled(1 / (1 - HELD_OUT))
    np.testing.assert_allclose(fit.binned.channels[0].processes[0].counts, sums(rest))


def test_the_events_of_the_result_have_no_say_in_the_choice(tmp_path):
    def misleading(events):
        eta, chooses = events.objects.jets.eta[:, 0].to_numpy(), is_held_out(events.ids, HELD_OUT)
        events.weights[:, 1] = events.weights[:, 0] * np.where(chooses, np.sign(eta), 0)
        events.weights[~chooses, 1] = (100 * events.weights[:, 0] * events.objects.jets.pt[:, 0].to_numpy())[
            ~chooses
        ]

    halves = {"on": "eta", "bins": {"edges": [-1, 0, 1], "relative_errors": [0.1, 0.1]}}
    (fit, _), _ = fits(tmp_path, {"pt": WHOLE, "eta": halves}, STATISTICS_ONLY, misleading)
    assert fit.binned.channels[0].name == "eta"


def test_a_threshold_gains_and_is_not_tuned_on_its_own_fold(tmp_path):
    def forward(events, blind=()):
        events.weights[:, 1] *= (events.objects.jets.eta[:, 0].to_numpy() > 1) | np.isin(
            result_fold(events.ids), blind
        )
        events.weights[np.isin(result_fold(events.ids), blind), 1] *= 100

    plain, cut, spoilt = (
        fits(tmp_path, {"pt": WHOLE}, change=change, **method)[0][0]
        for change, method in (
            (forward, {}),
            (forward, {"cut": {"on": "eta"}}),
            (lambda events: forward(events, [0]), {"cut": {"on": "eta"}}),
        )
    )
    assert upper(cut.yields()) < 0.4 * upper(plain.yields())
    np.testing.assert_allclose(cut.binning.cut.edges, 1, atol=0.3)
    assert spoilt.binning.cut.edges[0] == cut.binning.cut.edges[0]
    assert (spoilt.binning.cut.edges[1:] < 0).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tables": "d01-x02-y01"}, "Did you mean 'd01-x01-y01'"),
        ({"covariance": "d01"}, "holds 4 numbers"),
        ({"covariance": None, "normalised": True}, "needs the correlations"),
        ({"ranges": {"on": "eta", "edges": [0, 1, 2]}}, "one for each range"),
        ({"on": "ptt"}, "Did you mean 'pt'"),
    ],
)
def test_mistakes_are_named(tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        fits(tmp_path, {"pt": WHOLE | change})
