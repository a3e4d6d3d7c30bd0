import json
from pathlib import Path

import numpy as np
import pytest

import lhcreach

pytestmark = pytest.mark.toolchain
REFERENCE = Path(__file__).parents[2] / ".." / "shared" / "reference" / "matrix_elements.json"
PROCESSES = ["g g > t t~", "u u~ > t t~", "d d~ > t t~", "t > b e+ ve", "t > b u d~"]


@pytest.mark.skipif(
    not REFERENCE.exists(), reason="the reference matrix elements are not beside the checkout"
)
@pytest.mark.parametrize("process", PROCESSES)
def test_terms_agree_with_smeftsim(process):
    cases = json.loads(REFERENCE.read_text())["cases"]
    case = next(case for case in cases if (case["model"], case["process"]) == ("top", process))
    momenta = [point["momenta"] for point in case["points"]]
    terms = lhcreach.matrix_element("top", process, momenta, case["parameters"])
    for row, point in enumerate(case["points"]):
        ratios = {"1": 1.0, **point["ratios"]}
        assert set(ratios) <= set(terms)
        expected = point["sm"] * np.array([ratios.get(term, 0.0) for term in terms])
        found = [values[row] for values in terms.values()]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6 * np.abs(expected).max())


def test_an_extra_gluon_keeps_gauge_invariance():
    """Polarisation vectors are chosen frame by frame, so a missing or wrong vertex breaks boost invariance."""
    three = np.array([[120.0, 30, 40], [-20, -110, 65], [-100, 80, -105]])
    outgoing = np.c_[np.sqrt((three**2).sum(axis=1) + np.array([172.5, 172.5, 0]) ** 2), three]
    beam = outgoing[:, 0].sum() / 2
    momenta = np.r_[[[beam, 0, 0, beam], [beam, 0, 0, -beam]], outgoing]
    boost = np.eye(4)
    boost[:2, :2] = [[1.25, 0.75], [0.75, 1.25]]
    terms = lhcreach.matrix_element(
        "top", "g g > t t~ g", [momenta, momenta @ boost], {"WT": 0}, coefficients=["cG", "ctG"]
    )
    at_rest, boosted = np.array(list(terms.values())).T
    assert at_rest.all()
    np.testing.assert_allclose(boosted, at_rest, rtol=1e-9)
