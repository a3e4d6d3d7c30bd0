import os
import random
import time
from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
import vector
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach.analysis import ExpressionError, derive, evaluate
from lhcreach.analysis.functions import FUNCTIONS
from lhcreach.analysis.synthetic import synthetic_events

EVENTS = synthetic_events(400, seed=3)
OBJECTS = EVENTS.objects
JETS, MUONS = vector.Array(OBJECTS.jets), vector.Array(OBJECTS.muons)
J0, J1, J2 = (ak.pad_none(JETS, 3)[:, k] for k in range(3))
MU, MET = ak.firsts(MUONS), vector.Array(OBJECTS.met)
nan = np.nan


def best_pair():
    a, b = ak.unzip(ak.combinations(JETS, 2))
    return ak.firsts(b.pt[ak.argmin(abs((a + b).mass - 125), axis=1, keepdims=True)])


def helicity_cosine():
    return np.cos(J0.boostCM_of_p4(J0 + J1).deltaangle(J0 + J1))


def cross_pairs():
    return ak.unzip(ak.cartesian([JETS, MUONS]))


ORACLES = {
    **{
        f"jets[1].{name}": lambda name=name: getattr(J1, name)
        for name in ("px", "py", "pz", "energy", "p", "theta", "rapidity")
    },
    **{
        f"(jets[0] + jets[2] + muons[0]).{name}": lambda name=name: getattr(J0 + J2 + MU, name)
        for name in ("pt", "eta", "phi", "mass", "rapidity")
    },
    "(jets[0] + jets[1] - jets[1]).pz": lambda: J0.pz + 0 * J1.pz,
    "(muons[0] + met).pt": lambda: (MU.to_xy() + MET).rho,
    "mt(muons[0], met)": lambda: np.sqrt(
        MU.mass**2 + 2 * MET.pt * (MU.mt - MU.pt * np.cos(MU.deltaphi(MET)))
    ),
    "delta_r(jets[0], muons[0])": lambda: J0.deltaR(MU),
    "delta_eta(jets[0], jets[1])": lambda: abs(J0.deltaeta(J1)),
    "min(delta_phi(jets[:3], met))": lambda: ak.min(abs(JETS[:, :3].deltaphi(MET)), axis=1),
    "cos_theta_star(jets[0], jets[0] + jets[1])": helicity_cosine,
    "sum(jets[pt > 50 and -1 < eta <= 2].pt)": lambda: ak.sum(
        JETS.pt[(JETS.pt > 50) & (JETS.eta > -1) & (JETS.eta <= 2)], axis=1
    ),
    "sum(jets[jets.btag].pt * jets[btag].eta)": lambda: ak.sum((JETS.pt * JETS.eta)[JETS.btag > 0], axis=1),
    "sum(jets[1:]).mass": lambda: ak.mask(ak.sum(JETS[:, 1:], axis=1).mass, ak.num(JETS) > 1),
    "sum(jets.pt[-3:-1])": lambda: ak.sum(JETS.pt[:, -3:-1], axis=1),
    "jets[-1].pt": lambda: ak.min(JETS.pt, axis=1),
    "mean(muons.eta)": lambda: ak.mean(MUONS.eta, axis=1),
    "max(met.pt, 80, scale / 2)": lambda: np.maximum(MET.pt, 86.5),
    "count(jets.pt > met.pt or not jets.btag)": lambda: ak.sum((JETS.pt > MET.pt) | (JETS.btag == 0), axis=1),
    "any(muons.charge > 0)": lambda: ak.any(MUONS.charge > 0, axis=1),
    "all(muons.charge > 0)": lambda: ak.all(MUONS.charge > 0, axis=1),
    "sort(jets, eta)[1].eta": lambda: ak.pad_none(ak.sort(JETS.eta), 2)[:, 1],
    "largest(jets, abs(eta)).pt": lambda: ak.firsts(JETS.pt[ak.argmax(abs(JETS.eta), axis=1, keepdims=True)]),
    "smallest(pairs(jets), abs(mass - 125)).second.pt": best_pair,
    "sum(pairs(jets, muons).mass)": lambda: ak.sum(np.add(*cross_pairs()).mass, axis=1),
    "count(pairs(muons)[charge == 0])": lambda: ak.sum(MUONS.charge > 0, 1) * ak.sum(MUONS.charge < 0, 1),
    "sum(triplets(jets).px)": lambda: ak.sum(sum(ak.unzip(ak.combinations(JETS.px, 3))), axis=1),
    "min(min_delta_r(jets, muons))": lambda: ak.min(cross_pairs()[0].deltaR(cross_pairs()[1]), axis=1),
    "sum(without(jets, jets[0], jets[-1]).pt)": lambda: ak.sum(JETS.pt[:, 1:-1], axis=1),
    "merge(jets, muons)[0].pt": lambda: ak.max(ak.concatenate([JETS.pt, MUONS.pt], axis=1), axis=1),
    "partons[pdg == 6][0].pt": lambda: vector.Array(OBJECTS.partons)[:, 2].pt,
    "atan2(sin(met.phi), cos(met.phi)) + log(exp(2)) - sqrt(4) + 7 % 4": lambda: MET.phi + 3,
}


@pytest.mark.parametrize("text", ORACLES)
def test_agrees_with_awkward_and_vector(text):
    expected = ak.to_numpy(ak.fill_none(ak.values_astype(ORACLES[text](), np.float64), nan))
    assert np.isfinite(expected).sum() > 100
    np.testing.assert_allclose(evaluate(text, EVENTS), expected, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("text", ORACLES)
def test_an_event_does_not_depend_on_the_others(text):
    whole = evaluate(text, EVENTS)
    for rows in (np.array([7, 399, 7, 0]), slice(5, 6), slice(0, 0)):
        np.testing.assert_allclose(evaluate(text, EVENTS.take(rows)), whole[rows], rtol=1e-12)


def small(**objects):
    array = ak.Array(objects)
    return replace(synthetic_events(len(array)), objects=array)


def jet(pt, btag=0):
    return {"pt": pt, "eta": 0.0, "phi": pt / 100, "mass": 0.0, "btag": btag}


FEW = small(jets=[[jet(90.0, 2), jet(40.0, 5)], [jet(60.0)], []])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("jets[1].pt", [40, nan, nan]),
        ("jets[1].pt ** 0", [1, nan, nan]),
        ("jets[1].pt != 40", [0, nan, nan]),
        ("not jets[1].pt > 50", [1, nan, nan]),
        ("not jets[1].btag", [0, nan, nan]),
        ("count(jets) < 2 or jets[1].pt > 50", [0, 1, 1]),
        ("not (count(jets) >= 2 and jets[1].pt > 50)", [1, 1, 1]),
        ("count(jets[delta_r(jets, jets[1]) > 1]) == 0", [1, nan, 1]),
        ("not any(jets.pt > jets[1].pt)", [0, nan, 1]),
        ("exists(jets[0] + jets[1])", [1, 0, 0]),
        ("default(jets[1].pt, -1)", [40, -1, -1]),
        ("jets[1].pt if count(jets) > 1 else 0", [40, 0, 0]),
        ("max(jets.pt)", [90, 60, nan]),
        ("1 / count(jets)", [0.5, 1, nan]),
        ("sum(jets.btag)", [2, 0, 0]),
        ("count(jets.btag == 1)", [2, 0, 0]),
        ("sum(jets[bit(btag, 1)].pt)", [90, 0, 0]),
        ("bit(jets.btag[1], 2)", [1, nan, nan]),
        ("pi", [np.pi] * 3),
    ],
)
def test_missing_objects_and_tags(text, expected):
    np.testing.assert_array_equal(evaluate(text, FEW), expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("jets.ptt > 3", "'jets.ptt' is not a field. Did you mean 'jets.pt'?"),
        ("jets[0].m", "Did you mean 'jets[0].mass'?"),
        ("count(jet)", "'jet' is not defined. Did you mean 'jets'?"),
        ("count(jets[etta > 1])", "'etta' is not a field. Did you mean 'eta'?"),
        ("len(jets)", "Did you mean 'count'?"),
        ("jets.pt > 30", "Choose one"),
        ("jets > 3", "count()"),
        ("sum(jets.pt + muons.pt)", "mixes two collections"),
        ("count(jets + muons)", "merge(a, b)"),
        ("(muons[0] + met).mass", "is not a field"),
        ("delta_r(jets[0], met)", "'eta', which met does not have"),
        ("delta_r(jets[0])", "takes 2 arguments"),
        ("(met.pt > 1) & (met.pt < 2)", "Write 'and'"),
        ("met.pt ^ 2", "'**'"),
        ("met.pt = 2", "=="),
        ("not met.pt", "needs a condition"),
        ("count(jets.btag >= 2)", "bit(btag, 1)"),
        ("jets[:, 0].pt", "jets[0]"),
        ("jets[0.5].pt", "whole number"),
        ("jets.__class__", "is not a field"),
        ("open('x')", "not a real, finite number"),
        ("9" * 400, "not a real, finite number"),
        ("-" * 60 + "1", "at most 50 levels"),
        ("-" * 1999 + "1", "at most 50 levels"),
        ("1" + " " * 2000, "at most 2,000 characters"),
        ("count(triplets(triplets(jets)))", "the limit is 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_named(text, words):
    with pytest.raises(ExpressionError) as caught:
        evaluate(text, EVENTS)
    assert words in str(caught.value)


def test_derived_arrays_keep_types_and_mark_what_is_missing():
    arrays = derive(FEW.objects, {"second": "jets[1]", "hard": "second.pt > 9", "pts": "jets.pt"})
    assert arrays["second"].to_list() == [jet(40.0, 5), None, None]
    assert arrays["hard"].to_list() == [True, None, None]
    assert arrays["pts"].to_list() == [[90, 40], [60], []]


def test_padding_is_no_object():
    padded = small(jets=ak.pad_none(FEW.objects.jets, 3))
    np.testing.assert_array_equal(evaluate("sum(merge(jets, jets).pt)", padded), [260, 120, 0])


ATOMS = [
    "jets",
    "muons",
    "met",
    "partons",
    "scale",
    "pt",
    "btag",
    "first",
    "0",
    "1",
    "-1",
    "2.5",
    "True",
    "1e299",
]
SCRAPS = [
    *"()[]{}.,:;*/%+-<>=!&|~^@#'\"\\ \n\0_9ej",
    "**",
    "1e999",
    "9" * 400,
    "__class__",
    "lambda:",
    "None",
    "...",
]
SCRAPS += [" or ", " if ", " for x in ", ":=", "f'{", "[-9**99]", "[::2]", "[2**63]", "/0", "%0", "\ud800"]
FIELDS = ["pt", "eta", "mass", "charge", "btag", "first", "energy"]
FORMS = ["({} + {})", "({} - {})", "({} ** {})", "({} < {})", "({} and {})", "{}[{}]", "{}[{}:]", "(not {})"]
FORMS += ["(-{})", "({} if {} else {})", *(f"({{}}).{name}" for name in FIELDS)]
FORMS += [f"{name}({', '.join(['{}'] * n)})" for name, f in FUNCTIONS.items() for n in {len(f.arguments), 2}]
GRAMMATICAL = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts, parts),
    max_leaves=12,
)


def assert_value_or_clean_error(text, objects):
    try:
        assert len(derive(objects, {"value": text})["value"]) == len(objects)
    except ExpressionError as error:
        assert str(error).endswith((".", "?"))


@settings(max_examples=600, derandomize=True, deadline=None)
@given(GRAMMATICAL | st.text(max_size=20))
def test_any_text_gives_one_value_per_event_or_a_clean_error(text):
    assert_value_or_clean_error(text, OBJECTS[:8])


def fuzzed(rng):
    """A grammatical expression, in which half of the time a few characters are changed."""

    def grown(depth):
        if not depth or rng.random() < 0.25:
            return rng.choice(ATOMS)
        return rng.choice(FORMS).format(*(grown(depth - 1) for _ in range(3)))

    text = grown(rng.randrange(1, 5))
    for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
        start = rng.randrange(len(text) + 1)
        scrap = rng.choice([*SCRAPS, chr(rng.randrange(0x2200)), text[start:], "(" * 300, "-" * 900])
        text = text[:start] + scrap + text[start + rng.randrange(3) :]
    return text


@pytest.mark.filterwarnings("error")
def test_fuzzing_finds_only_clean_errors():
    """LHCREACH_TEST_FUZZ_SECONDS goes on for that long after the first 2,000 texts."""
    rng, end = random.Random(1), time.monotonic() + float(os.environ.get("LHCREACH_TEST_FUZZ_SECONDS", 0))
    samples, count = [OBJECTS[:size] for size in (8, 8, 1, 0)], 0
    while (count := count + 1) <= 2000 or time.monotonic() < end:
        assert_value_or_clean_error(fuzzed(rng), rng.choice(samples))
    print(count - 1, "texts")
