from dataclasses import replace

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lhcreach.errors import UserError
from lhcreach.events import parquet, read_events
from lhcreach.events.ids import event_ids
from lhcreach.events.inspection import inspect_files
from lhcreach.events.store import DamagedFileError, load_events, read_metadata, write_events
from lhcreach.events.table import Events, concatenate
from lhcreach.records.terms import quadratic_terms


def heavy_events(count=400):
    """66 terms, two variations of each, 14 partons and about 8 jets, all incompressible."""
    rng = np.random.default_rng(1)

    def lists(sizes, floats, integers):
        columns = {name: rng.normal(0, 100, sizes.sum()) for name in floats}
        columns |= {name: rng.integers(-20, 20, sizes.sum()) for name in integers}
        return ak.unflatten(ak.Array(columns), sizes)

    objects = {
        "jets": lists(rng.poisson(8, count), ["pt", "eta", "phi", "mass"], ["btag", "tautag", "flavor"]),
        "partons": lists(np.full(count, 14), ["px", "py", "pz", "energy"], ["pdg", "status", "mother"]),
        "met": ak.Array({"pt": rng.random(count), "phi": rng.random(count)}),
    }
    weights = rng.normal(size=(count, 66)) * np.logspace(-60, 45, 66)
    variations = {f"scale:{way}": rng.normal(1, 0.1, (count, 66)) for way in ("up", "down")}
    terms = quadratic_terms(list("abcdefghij"))
    return Events("detector", event_ids("test", count), ak.Array(objects), terms, weights, variations)


EVENTS = heavy_events()


@pytest.fixture
def stored(tmp_path):
    write_events(EVENTS, tmp_path / "events.parquet", {"seed": 7, "cards": ["a"]})
    return tmp_path / "events.parquet"


def test_round_trip_is_compact_and_never_underflows(stored):
    loaded = load_events(stored)
    assert (loaded.level, loaded.terms, loaded.ids.tolist()) == (
        "detector",
        EVENTS.terms,
        EVENTS.ids.tolist(),
    )
    np.testing.assert_allclose(loaded.weights, EVENTS.weights, rtol=1e-7)
    np.testing.assert_allclose(loaded.variations["scale:up"], EVENTS.variations["scale:up"], rtol=1e-7)
    assert ak.almost_equal(loaded.objects, EVENTS.objects, rtol=1e-7, dtype_exact=False)
    assert read_metadata(stored) == {"seed": 7, "cards": ["a"]}
    assert stored.stat().st_size < 2000 * len(EVENTS)
    assert list(stored.parent.iterdir()) == [stored]


@pytest.mark.parametrize("rows", [slice(0, 0), slice(5, 9), np.array([7, 2])])
def test_exact_round_trip_of_any_selection(tmp_path, rows):
    chosen = EVENTS.take(rows)
    write_events(chosen, tmp_path / "a", exact=True)
    loaded = load_events(tmp_path / "a")
    assert np.array_equal(loaded.weights, chosen.weights)
    assert (loaded.objects.tolist(), loaded.objects.type) == (chosen.objects.tolist(), chosen.objects.type)


def test_damage_is_noticed(stored):
    content = stored.read_bytes()
    flipped = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in (900, len(content) // 2)]
    for damaged in (b"", content[:-1], content[:1000], content.replace(b'"seed": 7', b'"seed": 8'), *flipped):
        stored.write_bytes(damaged)
        with pytest.raises(DamagedFileError, match=r"events\.parquet"):
            load_events(stored)


def test_failed_write_leaves_the_old_file(stored, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(pq.ParquetWriter, "write_table", full_disk)
    with pytest.raises(OSError, match="no space"):
        write_events(EVENTS.take(slice(3)), stored)
    assert (len(load_events(stored)), list(stored.parent.iterdir())) == (len(EVENTS), [stored])


def test_newer_and_foreign_files_are_not_called_damaged(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "FORMAT", 2)
        write_events(EVENTS, tmp_path / "newer")
    pq.write_table(pa.table({"pt": [1.0]}), tmp_path / "foreign")
    for name, words in {"newer": "Upgrade", "foreign": "did not write"}.items():
        with pytest.raises(UserError, match=words) as caught:
            load_events(tmp_path / name)
        assert not isinstance(caught.value, DamagedFileError)


def test_stored_files_are_samples(stored):
    whole, subset = read_events(stored), read_events(stored, coefficients=["c", "a"])
    assert (whole.terms, whole.ids.tolist()) == (EVENTS.terms, EVENTS.ids.tolist())
    assert subset.terms == ("1", "c", "a", "c*c", "c*a", "a*a")
    np.testing.assert_allclose(
        subset.weights_at({"a": 2, "c": 3}), EVENTS.weights_at({"a": 2, "c": 3}), rtol=1e-5
    )
    write_events(EVENTS.take(slice(9)), stored.with_name("part"))
    with pytest.raises(UserError, match="share some of their events"):
        read_events([stored, stored.with_name("part")])


def test_concatenate_undoes_take():
    first, rest = EVENTS.take(slice(3)), EVENTS.take(slice(3, None))
    shared = replace(first, variations={name: np.full((3, 1), 2.0) for name in first.variations})
    joined = concatenate([shared, rest])
    assert np.array_equal(joined.weights, EVENTS.weights)
    assert ak.array_equal(joined.objects, EVENTS.objects)
    assert np.all(joined.variations["scale:up"][:3] == 2.0)
    with pytest.raises(UserError, match="variations scale:down, scale:up"):
        concatenate([replace(first, variations={}), rest])


def test_scaled_per_event_even_if_there_are_as_many_terms():
    square, factors = EVENTS.take(slice(66)), np.arange(66.0)
    np.testing.assert_allclose(
        square.scaled(factors).weights_at({"a": 1}), factors * square.weights_at({"a": 1})
    )
    assert np.array_equal(square.scaled(2.0).weights, 2 * square.weights)


def test_stored_jets_need_no_b_tag(tmp_path):
    write_events(replace(EVENTS, objects=ak.without_field(EVENTS.objects, ("jets", "btag"))), tmp_path / "a")
    assert read_events(tmp_path / "a").ids.tolist() == EVENTS.ids.tolist()
    found = inspect_files(tmp_path / "a")
    assert (found.objects["jets"], found.b_tagged_jets) == (ak.count(EVENTS.objects.jets.pt), {})
