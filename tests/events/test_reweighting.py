import numpy as np
import pytest

from lhcreach.errors import UserError
from lhcreach.events import read_events, read_sample
from lhcreach.events.inspection import inspect_files
from tests.events.writers import FULL_BASIS, PARAM_CARD, lhe_text, reweighted, write

BOTH = ["cA", "cB"]


@pytest.fixture
def saved(tmp_path):
    return lambda run: write(tmp_path / "run.lhe", lhe_text(**run))


@pytest.mark.parametrize(
    "spell",
    ["set param_card eft {index} {value} # a comment", "set EFT {index} {value}", "set {name} {value}"],
)
@pytest.mark.parametrize("generated", [(0, 0), (3, -2)])
def test_points_give_the_true_terms(saved, spell, generated):
    run, truth = reweighted([*FULL_BASIS, (-1, 2)], generated, spell=spell)
    events, record = read_sample(saved(run), coefficients=BOTH)
    assert events.terms == ("1", "cA", "cB", "cA*cA", "cA*cB", "cB*cB")
    np.testing.assert_allclose(events.weights, truth, atol=1e-6)
    assert events.weights_at(dict(zip(BOTH, generated, strict=True))).sum() == pytest.approx(
        record.cross_section_pb
    )


def test_unlisted_coefficient_is_zero_though_generated_elsewhere(saved):
    run, truth = reweighted([(0, 0), (1, 2), (2, -1), (-1, 3), (0.5, 1)], generated=(3, -2))
    np.testing.assert_allclose(
        read_events(saved(run), coefficients=["cA"]).weights, truth[:, [0, 1, 3]], atol=1e-5
    )


def test_subset_needs_only_its_own_points(saved):
    run, truth = reweighted([(0, 1), (0, 2), (1, 0)])
    run["further"]["p2"][0] = None
    np.testing.assert_allclose(
        read_events(saved(run), coefficients=["cB"]).weights, truth[:, [0, 2, 5]], atol=1e-6
    )


def test_tiny_coefficients(saved):
    run, truth = reweighted(FULL_BASIS, spell="set {name} {value}e-8")
    weights = read_events(saved(run), coefficients=BOTH).weights
    np.testing.assert_allclose(weights * [1, 1e-8, 1e-8, 1e-16, 1e-16, 1e-16], truth, atol=1e-6)


def test_points_of_another_model_hold_whole_cards(saved):
    points = [(0, 0), *FULL_BASIS]
    run, truth = reweighted(points, generated=(1, 3))
    cards = [f"change model eft\n{PARAM_CARD.format(a=a, b=b)}" for a, b in points]
    run["header"] = "".join(f"<weight id='p{place}'>{card}</weight>\n" for place, card in enumerate(cards))
    np.testing.assert_allclose(read_events(saved(run), coefficients=BOTH).weights, truth, atol=1e-6)


@pytest.mark.parametrize(
    ("points", "terms"),
    [(FULL_BASIS[:4], r"terms cA\*cB\."), ([(1, 0), (0, 1), (0, 2)], r"terms cA, cA\*cA, ")],
)
def test_too_few_points(saved, points, terms):
    with pytest.raises(UserError, match=rf"run\.lhe: the reweight points cannot separate the {terms}"):
        read_events(saved(reweighted(points)[0]), coefficients=BOTH)


def test_a_width_that_follows_the_coefficient_is_named(saved):
    run, _ = reweighted([(1, 0), (2, 0)], spell="set {name} {value}\nset decay 6 1.5{value}")
    with pytest.raises(UserError, match="also change wt"):
        read_events(saved(run), coefficients=["cA"])


def test_spare_points_are_counted(saved):
    assert inspect_files(saved(reweighted(FULL_BASIS)[0])).spare_points == 0
    assert inspect_files(saved(reweighted([*FULL_BASIS, (2, 2), (2, 2), (3, 1)])[0])).spare_points == 2


def test_a_mass_that_the_model_derives_is_no_parameter(saved):
    run, truth = reweighted([(1, 0), (2, 0)], spell="set {name} {value}\nset mass 24 80.{value}")
    run["header"] = run["header"].replace("Block eft", "   24 80.0 # w+ : cmath.sqrt(MZ)\nBlock eft")
    np.testing.assert_allclose(
        read_events(saved(run), coefficients=["cA"]).weights, truth[:, [0, 1, 3]], atol=1e-6
    )


def test_rounding_noise_is_no_effect(saved):
    points = [(1, 2), (2, -1), (-1, 3), (0.5, 1), (3, 0.7)]
    run, _ = reweighted(points)
    run["further"] = reweighted([(a, 0) for a, _ in points])[0]["further"]
    with pytest.raises(UserError, match="changing cB changes the weight of no event"):
        read_events(saved(run), coefficients=BOTH)


def test_spare_point_exposes_a_quartic(saved):
    points = [(1, 0), (2, 0), (3, 0)]
    run, _ = reweighted(points)
    run["further"] = {
        name: np.add(w, 0.01 * a**4) for (name, w), (a, _) in zip(run["further"].items(), points, strict=True)
    }
    with pytest.raises(UserError, match="closure test"):
        read_events(saved(run), coefficients=["cA"])
    assert inspect_files(saved(run)).coefficients == ()


@pytest.mark.parametrize("absent", [None, float("nan")])
def test_missing_weight_is_never_filled(saved, absent):
    run, _ = reweighted(FULL_BASIS)
    run["further"]["p3"][6] = absent
    with pytest.raises(UserError, match=r"run\.lhe: event 7 lacks the weight 'p3' \(1 of 12"):
        read_events(saved(run), coefficients=BOTH)
    found = inspect_files(saved(run))
    assert found.coefficients == ("ca",)
    assert any("first event 7" in warning for warning in found.normalisation.warnings)


def test_failed_reweighting_that_left_a_file(saved):
    run, _ = reweighted(FULL_BASIS)
    with pytest.raises(UserError, match=r"event 1 lacks the weight 'p0' \(12 of 12"):
        read_events(saved(run | {"further": None}), coefficients=BOTH)
    with pytest.raises(UserError, match="defines no reweight points"):
        read_events(saved(run | {"further": None, "header": ""}), coefficients=BOTH)


def test_point_that_changed_nothing(saved):
    path = saved(reweighted([*FULL_BASIS, (0, 0)])[0])
    assert "1 reweight points changed no parameter: p5" in read_sample(path)[1].warnings[0]
    with pytest.raises(UserError, match=r"no reweight point changes 'cIdle'.*changed no parameter"):
        read_events(path, coefficients=["cIdle"])
    with pytest.raises(UserError, match=r"no parameter 'cAA'\. Did you mean 'ca'"):
        read_events(path, coefficients=["cAA"])


def test_coefficient_without_effect(saved):
    run, _ = reweighted([(1, 0), (2, 0)])
    run["further"] = dict.fromkeys(run["further"], run["weights"])
    with pytest.raises(UserError, match="changing cA changes the weight of no event"):
        read_events(saved(run), coefficients=["cA"])


def scale_run(descriptions):
    header = "".join(f"<weight id='{place}' {text}</weight>\n" for place, text in enumerate(descriptions))
    further = {str(place): [2.0 + 0.2 * (place + 1)] * 3 for place in range(len(descriptions))}
    return {"weights": [2.0] * 3, "xsec": 2.0, "header": header, "further": further}


@pytest.mark.parametrize(
    "spell",
    ['MUR="{}" MUF="{}" PDF="247000">', "> dyn= -1 muR={:.5E} muF={:.5E}", "> renscfact={}d0 facscfact={}d0"],
)
def test_scale_weights(saved, spell):
    factors = [(2.0, 2.0), (2.0, 1.0), (0.5, 1.0), (1.0, 2.0), (1.0, 0.5)]
    variations = read_events(saved(scale_run([spell.format(*pair) for pair in factors]))).variations
    assert {name: values[0, 0] for name, values in variations.items()} == pytest.approx(
        {
            "renormalisation_scale:up": 1.2,
            "renormalisation_scale:down": 1.3,
            "factorisation_scale:up": 1.4,
            "factorisation_scale:down": 1.5,
        }
    )


def test_pdf_members_of_one_set_and_no_other_scale_choice(saved):
    run = scale_run(
        ['MUR="2" DYN_SCALE="3">', *(f'PDF="{code}">' for code in (303600, 303601, 303602, 13000))]
    )
    variations = read_events(saved(run)).variations
    assert {name: values[0, 0] for name, values in variations.items()} == pytest.approx(
        {"pdf:1": 1.3 / 1.2, "pdf:2": 1.4 / 1.2}
    )


def test_missing_scale_weight(saved):
    run = scale_run(['MUR="2">'])
    run["further"]["0"][1] = None
    with pytest.raises(UserError, match="event 2 lacks the weight '0'"):
        read_events(saved(run))
    assert read_sample(saved(run), variations=False)[0].variations == {}
