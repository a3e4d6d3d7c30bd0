import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import lhcreach
from lhcreach.simulation.amplitudes.matrix_element import ElementRequest, compile_matrix_element
from lhcreach.simulation.ufo_model import load_ufo
from lhcreach.theory.four_heavy import COEFFICIENTS

pytestmark = pytest.mark.toolchain
REFERENCE = Path(__file__).parents[3] / "shared" / "reference" / "matrix_elements.json"
MT, MB = 172.5, 4.7


def boosted(momenta, velocity):
    gamma, along = (1 - velocity @ velocity) ** -0.5, momenta[..., 1:] @ velocity
    space = (
        momenta[..., 1:] + (gamma**2 / (1 + gamma) * along + gamma * momenta[..., 0])[..., None] * velocity
    )
    return np.concatenate([(gamma * (momenta[..., 0] + along))[..., None], space], axis=-1)


def collision(incoming_mass, masses, seed):
    """(1, particles, 4): random outgoing particles in their rest frame, and the two that make them."""
    space = np.random.default_rng(seed).normal(0, 150, (len(masses), 3))
    space -= space.mean(axis=0)
    outgoing = np.column_stack([np.sqrt((space**2).sum(axis=1) + np.square(masses)), space])
    energy = outgoing[:, 0].sum() / 2
    along = np.sqrt(energy**2 - incoming_mass**2)
    return np.vstack([[energy, 0, 0, along], [energy, 0, 0, -along], outgoing])[None]


def dot(p, q):
    return p[..., 0] * q[..., 0] - (p[..., 1:] * q[..., 1:]).sum(axis=-1)


@pytest.mark.parametrize("process", ["g g > t t~ b b~", "u u~ > t t~ b b~"])
def test_four_heavy_agrees_with_the_public_model(process):
    if not REFERENCE.exists():
        pytest.skip("the reference matrix elements are not beside the checkout")
    (case,) = (case for case in json.loads(REFERENCE.read_text())["cases"] if case["process"] == process)
    terms = lhcreach.matrix_element(
        "four-heavy", process, [p["momenta"] for p in case["points"]], case["parameters"]
    )
    assert len(terms) == 66
    for number, point in enumerate(case["points"]):
        expected = np.array([point["sm"] * {"1": 1, **point["ratios"]}.get(term, 0) for term in terms])
        found = np.array([values[number] for values in terms.values()])
        assert np.abs(found - expected).max() < 1e-8 * np.abs(expected).max()


def test_a_contact_interaction_has_its_closed_form_and_terms_scale_with_alpha_s():
    momenta = collision(MB, [MT, MT], seed=1)
    terms, stronger = (
        lhcreach.matrix_element("four-heavy", "b b~ > t t~", momenta, {"aS": a}) for a in (0.1, 0.2)
    )
    quark, antiquark, top, antitop = momenta[0]
    singlet = 4 * dot(quark, antitop) * dot(antiquark, top) / 1000**4
    assert terms["ctb1*ctb1"] == pytest.approx(singlet, rel=1e-10)
    assert terms["ctb8*ctb8"] == pytest.approx(2 / 9 * singlet, rel=1e-10)
    assert abs(terms["ctb1"]) < 1e-12 * terms["1"]
    assert [stronger[t] / terms[t] for t in ("1", "ctb8", "ctb8*ctb8")] == pytest.approx([4, 2, 1])


def test_four_tops_see_one_combination_of_the_left_handed_operators():
    momenta, pair = collision(0, [MT] * 4, seed=2), ["cQQ1", "cQQ8"]
    terms = lhcreach.matrix_element("four-heavy", "u u~ > t t~ t t~", momenta, coefficients=pair)
    ratios = [
        terms["cQQ8"] / terms["cQQ1"],
        *(terms[t] / terms["cQQ1*cQQ1"] for t in ("cQQ1*cQQ8", "cQQ8*cQQ8")),
    ]
    assert ratios == pytest.approx([1 / 3, 2 / 3, 1 / 9], rel=1e-9)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_terms_are_lorentz_invariant_and_their_sum_is_never_negative(seed):
    rng, momenta = np.random.default_rng(seed), collision(0, [MT, MT, MB, MB], seed)
    moved = boosted(momenta, rng.uniform(-0.5, 0.5, 3))
    moved[0, :, 1:] = Rotation.random(rng=rng).apply(moved[0, :, 1:])
    parameters = {"MT": MT, "MB": MB, "WT": 0.0, "aS": 0.118}
    terms = lhcreach.matrix_element("four-heavy", "g g > t t~ b b~", np.vstack([momenta, moved]), parameters)
    values = np.array(list(terms.values()))
    assert np.abs(values[:, 0] - values[:, 1]).max() < 1e-9 * np.abs(values).max()
    point = {"1": 1.0, **dict(zip(COEFFICIENTS, rng.normal(0, 20, 10), strict=True))}
    assert sum(v[0] * np.prod([point[name] for name in term.split("*")]) for term, v in terms.items()) > 0


def test_the_built_in_standard_model_equals_madgraphs(workshop):
    ours = load_ufo("four-heavy", Path(), workshop).at({"MB": 0, "WT": 0, "WW": 0, "WZ": 0, "WH": 0})
    values = ours.values()
    mw, mz, mh = values["MW"], values["MZ"], values["MH"]
    inverse_alpha = np.pi / (np.sqrt(2) * values["Gf"] * mw**2 * (1 - mw**2 / mz**2))
    theirs = load_ufo("sm", Path(), workshop)
    shared = {name: values[name] for name in values.keys() & theirs.values().keys()}
    theirs = theirs.at(dict.fromkeys(theirs.values(), 0) | shared | {"aEWM1": inverse_alpha, "ymt": MT})
    processes = {
        "e+ e- > w+ w- z": (0, [mw, mw, mz]),
        "u d~ > w+ a a": (0, [mw, 0, 0]),
        "w+ w- > w+ w- h": (mw, [mw, mw, mh]),
        "z z > h h h": (mz, [mh] * 3),
        "u u~ > t t~ h QCD=2 QED=3": (0, [MT, MT, mh]),
        "g g > g g g": (0, [0, 0, 0]),
    }
    elements = [
        compile_matrix_element(ElementRequest(ufo, tuple(processes), {}), workshop) for ufo in (ours, theirs)
    ]
    for number, (process, masses) in enumerate(processes.items()):
        momenta = collision(*masses, seed=number)
        one, other = (
            e.evaluate(e.subprocesses[number], momenta, np.full((1, 1), 0.118)).item() for e in elements
        )
        assert one / other == pytest.approx(1, rel=1e-7), process


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"process": "g g > t t~; !ls"}, "not a leading-order process"),
        ({"process": "g g > t tbar"}, "No particle tbar"),
        ({"parameters": {"Mtop": 170}}, "no input parameter 'Mtop'"),
        ({"coefficients": ["MT"]}, "cannot be a coefficient"),
        ({"momenta": np.zeros((3, 4))}, r"shape \(events, 4, 4\)"),
    ],
)
def test_mistakes_are_named(arguments, message):
    call = {"model": "four-heavy", "process": "b b~ > t t~", "momenta": collision(MB, [MT, MT], 0)}
    with pytest.raises(lhcreach.UserError, match=message):
        lhcreach.matrix_element(**call | arguments)
