import gzip
import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest

from lhcreach.errors import UserError
from lhcreach.events import lhe, read_events, read_sample
from tests.events.writers import FULL_BASIS, lhe_text, reweighted, write, write_delphes

AVERAGE, SUM = "average = event_norm", "sum = event_norm"


@pytest.mark.parametrize(
    ("weight", "strategy", "card", "rule"),
    [
        (8.0, -4, AVERAGE, "mean weight"),
        (0.4, 3, SUM, "sum of weights"),
        (0.4, -4, SUM, "sum of weights"),
        (1.0, 3, "unity = event_norm", "only relative"),
        (1.0, 3, "", "only relative"),
        (0.4, -4, "", "sum of weights"),
        (0.08, 3, f"{SUM}\n100 = nevents", "scaled to the 100 events"),
    ],
)
def test_every_convention_gives_the_same_weights(tmp_path, weight, strategy, card, rule):
    events, record = read_sample(
        write(tmp_path / "a", lhe_text([weight] * 20, 8.0, strategy=strategy, card=card))
    )
    np.testing.assert_allclose(events.weights, 0.4)
    assert rule in record.cross_section_source
    assert (record.sum_of_squares, record.effective_events) == pytest.approx((3.2, 20))
    assert json.loads(json.dumps(asdict(record)))["cross_section_pb"] == 8.0


def test_header_and_weights_overrule_the_card(tmp_path):
    _, record = read_sample(write(tmp_path / "a", lhe_text([0.4] * 20, 8.0, card=AVERAGE)))
    assert record.cross_section_pb == 8.0
    assert "overruled" in record.warnings[0]


def test_irreconcilable_file_needs_a_given_cross_section(tmp_path):
    path = write(tmp_path / "odd.lhe", lhe_text([3.0] * 20, 8.0, card=AVERAGE))
    with pytest.raises(UserError, match=r"odd\.lhe: the init block states 8 pb, .* average 3 and sum to 60"):
        read_sample(path)
    assert read_events(path, cross_section_pb=5.0).weights.sum() == pytest.approx(5.0)


def test_biased_run_ignores_the_header(tmp_path):
    path = write(tmp_path / "a", lhe_text([1.0, 2.0, 6.0], 900.0, card="bias = event_norm"))
    assert read_sample(path)[1].cross_section_pb == pytest.approx(3.0)


@pytest.mark.parametrize("header", [0.0, 1e-9, -0.02])
@pytest.mark.parametrize("surplus", [0, 2])
@pytest.mark.parametrize(("card", "size"), [(AVERAGE, 5.0), (SUM, 0.125), (AVERAGE, 1.0)])
def test_interference_keeps_the_size_of_its_weights(tmp_path, header, surplus, card, size):
    signs = np.array([1.0] * (20 + surplus) + [-1.0] * (20 - surplus))
    path = write(tmp_path / "a", lhe_text(size * signs, header, card=card))
    events, record = read_sample(path)
    np.testing.assert_allclose(events.weights[:, 0], signs * size / (40 if card == AVERAGE else 1))
    assert record.negative_weights == 20 - surplus
    with pytest.raises(UserError, match="cancel"):
        read_sample(path, cross_section_pb=1.0)


@pytest.mark.parametrize(
    ("card", "unvetoed"), [("1 = ickkw", True), ("30 = ktdurham", True), ("-1 = ktdurham", False)]
)
def test_events_that_await_a_veto_are_marked(tmp_path, card, unvetoed):
    _, record = read_sample(write(tmp_path / "a", lhe_text([2.0], 2.0, card=card)))
    assert record.before_matching == bool(record.warnings) == unvetoed


def test_negative_cross_section(tmp_path):
    events = read_events(write(tmp_path / "a", lhe_text([-2.0] * 4, -2.0)))
    np.testing.assert_allclose(events.weights, -0.5)


def test_unknown_cross_section_is_visible(tmp_path):
    path = write(tmp_path / "a", lhe_text([1.0] * 4, 1.0, strategy=3, error=1.0))
    events, record = read_sample(path)
    assert (record.cross_section_pb, events.normalised, events.weights.sum()) == (None, False, 1.0)
    events, record = read_sample(path, cross_section_pb=7.0)
    assert (record.cross_section_pb, events.normalised, record.warnings) == (7.0, True, ())


@pytest.mark.parametrize("value", [0.0, -1.0, float("nan"), float("inf")])
def test_impossible_cross_section(tmp_path, value):
    with pytest.raises(UserError, match="impossible"):
        read_events(write(tmp_path / "a", lhe_text([2.0], 2.0)), cross_section_pb=value)


@pytest.fixture
def runs(tmp_path):
    return [
        write(tmp_path / "run1.lhe", lhe_text([10.0] * 10, 10.0, card=AVERAGE, seed=1)),
        write(tmp_path / "run2.lhe", lhe_text([11.0 / 30] * 30, 11.0, card=SUM, seed=2)),
    ]


def test_runs_average_whatever_their_convention(tmp_path, runs):
    events, record = read_sample(tmp_path / "run*.lhe")
    assert record.cross_section_pb == pytest.approx(10.75)
    np.testing.assert_allclose(events.weights[:, 0], [10 / 40] * 10 + [11 / 40] * 30)
    assert len(set(events.ids)) == 40


def test_ids_survive_renaming_and_reordering(tmp_path, runs):
    before = read_events(runs)
    after = read_events([runs[1].rename(tmp_path / "a"), runs[0].rename(tmp_path / "b")])
    assert dict(zip(before.ids, before.objects.met.pt, strict=True)) == dict(
        zip(after.ids, after.objects.met.pt, strict=True)
    )


def test_repeats_and_copies_count_once(tmp_path, runs):
    (tmp_path / "copy.gz").write_bytes(gzip.compress(runs[0].read_bytes()))
    _, record = read_sample([runs[0], runs[0], tmp_path / "copy.gz"])
    assert record.events == 10
    assert ["counted once" in warning for warning in record.warnings] == [True, True]


def test_different_processes_are_not_averaged(tmp_path, runs):
    _, record = read_sample([runs[0], write(tmp_path / "other", lhe_text([500.0] * 5, 500.0))])
    assert record.cross_section_pb is None
    assert "not runs of one process" in record.cross_section_source


def test_levels_do_not_mix(tmp_path, runs):
    with pytest.raises(UserError, match="level detector, parton"):
        read_events([runs[0], write_delphes(tmp_path / "a.root")])


def test_names_that_match_nothing(tmp_path, runs):
    with pytest.raises(UserError, match=r"rnu\*\.lhe: no file"):
        read_events([runs[0], tmp_path / "rnu*.lhe"])
    with pytest.raises(UserError, match="folder"):
        read_events(tmp_path)


def test_cache_parses_each_content_once(tmp_path, monkeypatch):
    path = write(tmp_path / "a", lhe_text(**reweighted(FULL_BASIS)[0]))
    parsed, parse = [], lhe.read_lhe
    monkeypatch.setattr(lhe, "read_lhe", lambda path: parsed.append(path.name) or parse(path))
    cache = tmp_path / "cache"
    fresh = read_events(path, coefficients=["cA"], cache=cache)
    cached = read_events(shutil.copy(path, tmp_path / "b"), coefficients=["cA"], cache=cache)
    assert parsed == ["a"]
    assert np.array_equal(fresh.weights, cached.weights)
    assert fresh.objects.tolist() == cached.objects.tolist()

    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    assert np.array_equal(read_events(path, cache=cache).ids, fresh.ids)
    assert len(read_events(write(path, lhe_text([2.0], 2.0)), cache=cache)) == 1
    assert parsed == ["a", "a", "a"]
