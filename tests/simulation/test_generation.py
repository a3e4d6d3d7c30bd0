"""The real generators, on processes that take seconds."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

from lhcreach import UserError, read_events
from lhcreach.simulation.grid import GridRequest, prepare_grid
from lhcreach.simulation.hard_events import generate_chunk
from lhcreach.simulation.ufo_model import load_ufo
from tests.studies import opened

pytestmark = pytest.mark.toolchain
DIMUONS = {"process": "u u~ > mu+ mu-", "settings": {"mmll": 200, "dynamical_scale_choice": 4}}
MASS = {"observables": {"m": "(muons[0] + muons[1]).mass"}}
TOPS = {"process": "b b~ > t t~", "settings": {"dynamical_scale_choice": 4}}
CONTACT = {
    "model": {"name": "four-heavy", "parameters": {"MB": 0}},
    "coefficients": ["cQb1", "ctb8"],
    "energy_gev": 14000,
}
SQUARE_ROOT = {"coefficients": ["aS"], "model": {"name": "four-heavy", "parameters": {"Gf": 1.166e-5}}}


def parton_sample(events=4000, **madgraph):
    return {"level": "parton", "events": events, "madgraph": madgraph}


def total(table, where=True):
    """Each term's sum and its error."""
    weights = table.events.weights * np.asarray(where).reshape(-1, 1)
    return weights.sum(axis=0), np.sqrt((weights**2).sum(axis=0))


def assert_agree(one, other):
    assert np.all(np.abs(one[0] - other[0]) <= 4 * np.hypot(one[1], other[1]) + 1e-12 * np.abs(one[0]).max())


def test_slices_and_biased_sampling_fill_the_tail_and_keep_every_sum(tmp_path):
    samples = {
        "plain": parton_sample(10_000, **DIMUONS) | {"signal": True},
        "biased": parton_sample(**DIMUONS, bias_power=8),
        "sliced": parton_sample(**DIMUONS, slices={"between": ["mmll", "mmllmax"], "edges_gev": [200, 600]}),
    }
    with opened(tmp_path, samples=samples, selection=MASS, search={"scan": {"MZ": [91.188]}}) as run:
        plain, *others = run.select()
    for table in others:
        for mass in (0, 600, 1500):
            found, expected = (total(t, t.events.objects.m > mass) for t in (table, plain))
            assert_agree(found, expected)
        assert found[1] / found[0] < 0.6 * expected[1] / expected[0]


@pytest.fixture(scope="module")
def contact(tmp_path_factory):
    """Weighted samples from the SM alone and from a mixture."""
    mixture = [{}, {"at": {"cQb1": 3.0, "ctb8": -6.0}, "share": 2}]
    samples = {
        "standard": parton_sample(**TOPS) | {"signal": True},
        "mixed": parton_sample(**TOPS, mixture=mixture) | {"signal": True},
    }
    with opened(tmp_path_factory.mktemp("contact"), **CONTACT, samples=samples) as run:
        return run.select()


def test_a_mixture_gives_the_same_terms_as_the_standard_model_alone(contact):
    standard, mixed = map(total, contact)
    assert_agree(standard, mixed)
    assert mixed[1][-1] < standard[1][-1]


def test_the_scale_variation_follows_each_terms_power_of_alpha_s(contact):
    events = contact[0].events
    up = dict(zip(events.terms, events.variations["renormalisation_scale:up"].T, strict=True))
    assert np.allclose(up["1"], up["ctb8"] ** 2, rtol=1e-5)
    assert np.allclose(up["ctb8*ctb8"], 1) and 0.8 < up["1"].mean() < 0.9


def test_weights_close_against_direct_generation_and_reweight_its_file_back(contact, workshop, tmp_path):
    mixed, point = contact[1], {"cQb1": -4.0, "ctb8": 2.0}
    ufo = load_ufo("four-heavy", Path(), workshop).at({"MB": 0, **point})
    grid = prepare_grid(GridRequest(ufo, (TOPS["process"],), {}, 14000, settings=TOPS["settings"]), workshop)
    lhe = generate_chunk(grid, 4000, 1, workshop)
    direct, weights = read_events(lhe).weights, mixed.events.weights_at(point)
    assert_agree((direct.sum(), np.linalg.norm(direct)), (weights.sum(), np.linalg.norm(weights)))
    assert direct.sum() == pytest.approx(grid.cross_section_pb, rel=0.05)
    with opened(
        tmp_path, **CONTACT, samples={"file": {"files": str(lhe), "reweight": TOPS["process"]}}
    ) as run:
        assert_agree(total(run.select()[0]), total(mixed))


def test_a_scan_recomputes_an_automatic_width(tmp_path):
    model = {"name": "sm", "parameters": {"WT": "auto", "MB": 0, "ymb": 0}}
    samples = {
        "top": parton_sample(process="u u~ > t t~") | {"signal": True},
        "other": parton_sample(**DIMUONS),
    }
    with opened(tmp_path, model=model, search={"scan": {"MT": [200, 400]}}, samples=samples) as run:
        models = [plan.parts[0].grid.ufo for plan in run.plans[:2]]
    for ufo in models:
        mt, mw = ufo.values()["MT"], 80.419
        expected = (
            ufo.values()["Gf"]
            * mt**3
            / (8 * np.pi * 2**0.5)
            * (1 - mw**2 / mt**2) ** 2
            * (1 + 2 * mw**2 / mt**2)
        )
        assert ufo.values()["WT"] == pytest.approx(expected, rel=1e-3)
        assert "24" in ufo.decay_tables


def test_a_python_2_model_in_an_archive_loads_and_its_pickles_do_not(tmp_path, workshop):
    original = load_ufo("four-heavy", Path(), workshop)
    with zipfile.ZipFile(tmp_path / "my model.zip", "w") as archive:
        for path in original.folder.glob("*.py"):
            text = path.read_text().replace("from . import", "import").replace("from .object", "from object")
            old = "\ndef pairs(d):\n    raise UFOError, 'no'\n    return d.iteritems()\n" * (
                path.stem == "object_library"
            )
            archive.writestr(f"Model_UFO/{path.name}", text + old)
        archive.writestr("Model_UFO/py3_model.pkl", "not to be loaded")
    loaded = load_ufo("my model.zip", tmp_path, workshop)
    assert loaded.inputs == original.inputs
    assert not list(loaded.folder.glob("*.pkl"))


@pytest.mark.parametrize(
    ("keys", "madgraph", "message"),
    [
        (
            {"coefficients": ["cQb11"]},
            {},
            r"coefficients: .*no input parameter 'cQb11'. Did you mean 'cQb1'\?",
        ),
        ({}, {"process": "u u~ > t t~"}, "'cQb1', 'ctb8': no effect on the process"),
        (SQUARE_ROOT, {}, "'aS' cannot be a coefficient: the coupling .* is not linear"),
        ({}, {"process": "g g > h"}, "MadGraph refuses this: No amplitudes"),
        ({}, {"process": "b b~ > t t~ QCD=0 QED=0"}, "exists only through the coefficients"),
        ({}, {"settings": {"ptll": 3}}, "'ptll' is not a setting of the run card. Did you mean"),
    ],
)
def test_what_cannot_work_is_refused_by_name_before_any_simulation(tmp_path, cache, keys, madgraph, message):
    before = set(cache.root.glob("hard/*"))
    samples = {"s": parton_sample(**{"process": "b b~ > t t~"} | madgraph)}
    study = CONTACT | keys
    with (
        pytest.raises(UserError, match=rf"study.yaml:\d+: .*{message}"),
        opened(tmp_path, **study, samples=samples) as run,
    ):
        assert run.stored
    assert set(cache.root.glob("hard/*")) == before
