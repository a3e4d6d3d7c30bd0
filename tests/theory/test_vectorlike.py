from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import dblquad

from lhcreach.errors import UserError
from lhcreach.simulation.amplitudes.matrix_element import ElementRequest, compile_matrix_element
from lhcreach.simulation.ufo_model import load_ufo
from lhcreach.simulation.widths import _partial_width, _phase_space
from lhcreach.theory.vectorlike import (
    Constants,
    Vectorlike,
    b_widths,
    branching_ratios,
    mass_margin,
    model_parameters,
    phi_widths,
    two_photon_margin,
)
from lhcreach.theory.vectorlike.loops import massive_triangle, massless_triangle

SM = Constants()
MIXED = Vectorlike("doublet", 1200, 500, 300, 0.7 + 0.2j, 0.3 - 0.4j, top_mu_gev=200)
"""Complex couplings give every vertex both chiralities and both parities."""
DECAYS = {
    "bp > t w-": ("tW", 1200, SM.top_mass_gev, SM.w_mass_gev),
    "bp~ > t~ w+": ("tW", 1200, SM.top_mass_gev, SM.w_mass_gev),
    "bp > b z": ("bZ", 1200, SM.bottom_mass_gev, SM.z_mass_gev),
    "bp > b h": ("bh", 1200, SM.bottom_mass_gev, SM.higgs_mass_gev),
    "bp > b phi": ("bPhi", 1200, SM.bottom_mass_gev, 500),
    "bp~ > b~ phi": ("bPhi", 1200, SM.bottom_mass_gev, 500),
    "phi > b b~": ("bb", 500, SM.bottom_mass_gev, SM.bottom_mass_gev),
    "phi > t t~": ("tt", 500, SM.top_mass_gev, SM.top_mass_gev),
    "phi > g g": ("gg", 500, 0, 0),
}


@st.composite
def models(draw):
    multiplet, heavy = draw(st.sampled_from(["singlet", "doublet"])), draw(st.floats(500, 5000))
    mixing, coupling = st.floats(0.01, 0.8).map(lambda x: x * heavy), st.floats(0.01, 2)
    return Vectorlike(
        multiplet, heavy, heavy * draw(st.floats(0.05, 1)), draw(mixing), draw(coupling), draw(coupling),
        top_mu_gev=draw(mixing) * (multiplet == "doublet"), pseudoscalar=draw(st.booleans()),
    )  # fmt: skip


def test_widths_equal_those_of_the_authors_notebook():
    constants = Constants(173.2, 4.2, 80.385, alpha=1 / 127.9, alpha_s=0.1184, sin2_weak=0.2312)
    model = Vectorlike("singlet", 1200, 400, 3.660069, 0.848120, 0.100024, constants=constants)
    widths = b_widths(model) | phi_widths(model)
    quoted = {"tW": 4.94e-3, "bZ": 2.66e-3, "bh": 2.57e-3, "bPhi": 9.44e-2, "gg": 2.04e-4, "bb": 4.44e-6}
    assert {name: float(f"{widths[name]:.3g}") for name in quoted} == quoted


@pytest.fixture(scope="module")
def element(workshop):
    ufo = load_ufo("vlq", Path(), workshop).at(model_parameters(MIXED))
    element = compile_matrix_element(ElementRequest(ufo, (*DECAYS, "phi > g g g"), {}), workshop)
    by_size = sorted(element.subprocesses, key=lambda sub: len(sub.flavours[0].outgoing))
    return replace(element, subprocesses=by_size)


@pytest.mark.toolchain
def test_widths_equal_those_from_madgraphs_matrix_elements(element):
    widths = b_widths(MIXED) | phi_widths(MIXED)
    *subprocesses, _ = element.subprocesses
    for sub, (name, *masses) in zip(subprocesses, DECAYS.values(), strict=True):
        assert _partial_width(element, sub, masses)[0] == pytest.approx(widths[name], rel=1e-6), name


@pytest.mark.toolchain
def test_both_gluon_operators_are_gauge_invariant(element):
    momenta, _ = _phase_space([500, 0, 0, 0], np.random.default_rng(0).random((5, 2)))
    s, t, u = (500**2 - 2 * 500 * momenta[:, 1:, 0]).T
    squared = element.evaluate(element.subprocesses[-1], momenta, np.full((1, 5), SM.alpha_s))[0, :, 0]
    inputs = model_parameters(MIXED)
    strength = 4 * np.pi * SM.alpha_s * (inputs["kG"] ** 2 + inputs["kGdual"] ** 2)
    np.testing.assert_allclose(squared, 4 * strength * (500**8 + s**4 + t**4 + u**4) / (s * t * u), rtol=1e-6)


@settings(max_examples=40, deadline=None)
@given(models())
def test_branching_ratios_sum_to_one(model):
    for widths in (b_widths(model), phi_widths(model)):
        ratios = np.array(list(branching_ratios(widths).values()))
        assert (ratios >= 0).all() and ratios.sum() == pytest.approx(1)


@settings(max_examples=40, deadline=None)
@given(models())
def test_the_rotations_undo_a_mass_matrix_of_the_papers_form(model):
    for sector, mu in ((model.bottom, model.mu_gev), (model.top, model.top_mu_gev)):
        matrix = sector.rotation.left @ np.diag(sector.masses) @ sector.rotation.right.T
        off_diagonal = [mu, 0] if model.multiplet == "singlet" else [0, mu]
        assert [matrix[0, 1], matrix[1, 0]] == pytest.approx(off_diagonal, abs=1e-7)
    assert model.bottom.masses == pytest.approx((SM.bottom_mass_gev, model.b_mass_gev))


@pytest.mark.parametrize(
    ("multiplet", "mu", "top_mu", "shares"),
    [
        ("singlet", 5, 0, (2, 1, 1)),
        ("doublet", 5, 5, (2, 1, 1)),
        ("doublet", 5, 0, (0, 2, 2)),
        ("doublet", 0, 5, (4, 0, 0)),
    ],
)
def test_a_heavy_b_decays_into_goldstone_bosons(multiplet, mu, top_mu, shares):
    ratios = branching_ratios(b_widths(Vectorlike(multiplet, 1e5, 400, mu, 0, 0, top_mu)))
    assert [4 * ratios[name] for name in ("tW", "bZ", "bh")] == pytest.approx(shares, abs=1e-3)


@pytest.mark.parametrize(("pseudoscalar", "factor"), [(False, 1), (True, 9 / 4)])
@pytest.mark.parametrize(
    ("multiplet", "quarks"), [("singlet", [(-1 / 3, 0)]), ("doublet", [(-1 / 3, -0.5), (2 / 3, 0.5)])]
)
def test_heavy_loops_follow_the_low_energy_theorem(multiplet, quarks, pseudoscalar, factor):
    widths = phi_widths(Vectorlike(multiplet, 1e4, 300, 0, 0.5, 0.1, pseudoscalar=pseudoscalar))
    charge, isospin = np.array(quarks).T
    z_charge = (isospin - charge * SM.sin2_weak) / np.sqrt(SM.sin2_weak * (1 - SM.sin2_weak))
    unit = factor * (0.5 / 1e4) ** 2 * 300**3 / np.pi**3
    expected = {
        "gg": (SM.alpha_s * len(quarks)) ** 2 / 72,
        "aa": (SM.alpha * charge @ charge) ** 2 / 16,
        "Za": (SM.alpha * charge @ z_charge) ** 2 / 8 * (1 - (SM.z_mass_gev / 300) ** 2) ** 3,
    }
    assert {name: widths[name] / unit for name in expected} == pytest.approx(expected, rel=1e-3)


def test_the_triangle_equals_its_feynman_parameter_integral():
    def integral(numerator):
        def integrand(y, x):
            return numerator(x, y) / (1 - (x * y * (300**2 - 91**2) + x * (1 - x) * 91**2) / 170**2)

        return 3 * dblquad(integrand, 0, 1, 0, lambda x: 1 - x)[0]

    expected = integral(lambda x, y: 1 - 4 * x * y), integral(lambda x, y: 1)
    assert massive_triangle(np.array(170.0), np.array(300.0), 91.0) == pytest.approx(expected)


def test_a_light_z_is_a_photon_on_both_sides_of_the_threshold():
    quarks, mass = np.array([4.7, 100, 199, 201, 1000]), np.array(400.0)
    np.testing.assert_allclose(
        massive_triangle(quarks, mass, 0.1), massless_triangle(quarks, mass), rtol=1e-4
    )


def test_arrays_give_what_single_points_do():
    mu, coupling = np.array([[2.0], [40.0]]), np.array([0.1, 0.5, 0.9])
    grid = Vectorlike("doublet", 1200, 400, mu, coupling, 0.2, top_mu_gev=mu)
    point = replace(grid, mu_gev=40, top_mu_gev=40, lambda_a=0.5)
    for widths in (b_widths, phi_widths):
        found = {name: np.broadcast_to(width, (2, 3))[1, 1] for name, width in widths(grid).items()}
        assert found == pytest.approx({name: float(width) for name, width in widths(point).items()})


def test_the_exotic_decay_frees_a_light_b_and_a_strong_loop_is_seen_in_photons():
    model = Vectorlike("singlet", 1200, 400, 3, 1, np.array([0.0, 0.1]))
    assert mass_margin(replace(model, lambda_a=0)) == pytest.approx([1200 / 1460, 1200 / 1000])
    weak, strong = two_photon_margin(replace(model, lambda_a=np.array([0.1, 1]), lambda_b=0), 1e6)
    widths = phi_widths(replace(model, lambda_b=0))
    assert strong == pytest.approx(1.08 / (1e6 * 0.7 * widths["aa"]), rel=1e-3)
    assert weak == pytest.approx(100 * strong)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"multiplet": "triplet"}, "'singlet' or 'doublet'"),
        ({"multiplet": "singlet"}, "no top partner"),
        ({"phi_mass_gev": 1300}, "at most that of B"),
        ({"mu_gev": 1200}, "must exceed"),
        ({"lambda_a": [1, 2]}, "one point"),
        ({"phi_mass_gev": 200}, "from 300 to 1000"),
    ],
)
def test_a_point_outside_the_model_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        model = replace(MIXED, **change)
        model_parameters(model), two_photon_margin(model, 1e6)
