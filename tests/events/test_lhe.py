import gzip
import re

import awkward as ak
import numpy as np
import pylhe
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lhcreach.errors import UserError
from lhcreach.events import lhe_split, read_events, read_sample, text
from lhcreach.events.lhe_scan import scan_events
from lhcreach.events.lhe_split import FOOTER, split_lhe
from tests.events.writers import FULL_BASIS, lhe_text, reweighted, write

CLEAN = lhe_text(**reweighted(FULL_BASIS)[0], card="average = event_norm")


def read(tmp_path, content, name="events.lhe"):
    return read_events(write(tmp_path / name, content), coefficients=["cA", "cB"])


def assert_same(one, other):
    assert np.array_equal(one.ids, other.ids)
    assert np.array_equal(one.weights, other.weights)
    assert one.objects.tolist() == other.objects.tolist()


def test_record_agrees_with_pylhe(tmp_path):
    partons = read(tmp_path, CLEAN).objects.partons
    theirs = pylhe.LHEFile.fromfile(tmp_path / "events.lhe").events
    expected = [
        [(p.px, p.py, p.pz, p.e, p.id, p.status, p.mother1 - 1) for p in event.particles] for event in theirs
    ]
    assert [[tuple(parton.values()) for parton in event] for event in partons.tolist()] == expected


def test_collections_balance_and_are_ordered(tmp_path):
    objects = read(tmp_path, CLEAN).objects
    visible = sum(ak.sum(c.pt * np.cos(c.phi), axis=1) for c in (objects.jets, objects.muons))
    np.testing.assert_allclose(visible, -objects.met.pt * np.cos(objects.met.phi), atol=1e-6)
    assert ak.all(objects.jets.pt[:, 0] >= objects.jets.pt[:, 1])
    assert ak.all((objects.jets.btag == 1) == (objects.jets.flavor == 5))
    assert objects.muons.charge.tolist() == [[-1]] * 12
    assert ak.count(objects.electrons.pt) == ak.count(objects.particles.pt) == 0


@pytest.mark.parametrize(("width", "seen"), [(0.0, False), (2.0, True)])
def test_a_new_particle_is_missing_only_if_stable_and_neutral(tmp_path, width, seen):
    card = f"<slha>\nDECAY 9000001 {width}\nBlock QNUMBERS 9000001\n 1 0\n 2 2\n 3 1\n</slha>\n"
    content = lhe_text([2.0], 2.0, header=card).replace("\n -14 ", "\n 9000001 ")
    objects = read_events(write(tmp_path / "a", content)).objects
    assert objects.particles.pdg.tolist() == [[9000001] * seen]
    assert (objects.met.pt[0] == 0) == seen


UNTIDY = {
    "colour codes": lambda s: s.replace("average", "\x1b[1;34maverage\x1b[0m").replace(
        "<slha>", "<slha>\x1b[0m"
    ),
    "blank lines": lambda s: s.replace("\n", "\n\n"),
    "comment lines": lambda s: s.replace("\n 5 1", "\n# a < b 1 2\n 5 1").replace(
        "<event>", "<event>\n  # 7"
    ),
    "xml comments": lambda s: s.replace("<event>", "<!-- <event> 1 </event> -->\n<event>\n<!-- 2 -->"),
    "fortran exponents": lambda s: re.sub(r"(\d)e([-+]\d)", r"\1D\2", s),
    "crlf": lambda s: s.replace("\n", "\r\n"),
    "tabs": lambda s: s.replace(" +", "\t+"),
    "byte order mark": lambda s: "\ufeff" + s,
    "double quotes": lambda s: s.replace("'", '"'),
    "attributes": lambda s: s.replace("<event>", "<event npLO=' -1 '>"),
    "text after the end": lambda s: s + "#Random number generator exit values: 1 2\n",
    "weights in another order": lambda s: re.sub(r"(<wgt id='p0'.*\n)(.*\n)", r"\2\1", s, count=3),
}


@pytest.mark.parametrize("change", UNTIDY.values(), ids=UNTIDY)
def test_untidy_file_reads_as_the_clean_one(tmp_path, change):
    assert change(CLEAN) != CLEAN
    assert_same(read(tmp_path, change(CLEAN), "untidy"), read(tmp_path, CLEAN))


def test_the_weights_refuse_a_coefficient_that_they_lack(tmp_path):
    events = read(tmp_path, CLEAN)
    assert np.array_equal(events.weights_at({"cC": 0}), events.weights[:, 0])
    with pytest.raises(UserError, match="Did you mean 'cA'"):
        events.weights_at({"ca": 1})
    with pytest.raises(UserError, match="constant"):
        read_events(tmp_path / "events.lhe").weights_at({"cA": 1})


def test_files_of_two_energies_are_not_one_sample(tmp_path):
    first = write(tmp_path / "first.lhe", lhe_text([1.0] * 5, 1.0))
    other = write(tmp_path / "other.lhe", lhe_text([1.0] * 5, 1.0, seed=1).replace("6.5e+03", "6.8e+03"))
    assert read_sample(other)[1].energy_gev == 13600
    with pytest.raises(UserError, match=r"first.lhe at 13000 GeV.*other.lhe at 13600 GeV"):
        read_sample([first, other])


def test_gzip_is_recognised_by_content(tmp_path):
    (tmp_path / "packed.root").write_bytes(gzip.compress(CLEAN.encode()))
    assert_same(read_events(tmp_path / "packed.root", coefficients=["cA", "cB"]), read(tmp_path, CLEAN))


@pytest.mark.parametrize("size", [7, 333, 2000])
def test_result_does_not_depend_on_the_size_of_the_pieces(tmp_path, monkeypatch, size):
    content = UNTIDY["xml comments"](CLEAN)
    whole = read(tmp_path, content)
    monkeypatch.setattr(lhe_split, "pieces", lambda path: text.pieces(path, size))
    assert_same(read(tmp_path, content), whole)


def test_split_pieces_join_to_valid_files(tmp_path):
    whole = read(tmp_path, CLEAN)
    header, blocks = split_lhe(tmp_path / "events.lhe")
    blocks = list(blocks)
    assert header + b"".join(blocks) + FOOTER == CLEAN.encode()
    (tmp_path / "chunk").write_bytes(header + b"".join(blocks[4:9]) + FOOTER)
    assert read_events(tmp_path / "chunk").objects.tolist() == whole.objects[4:9].tolist()


@pytest.mark.parametrize("extra", [0, 30, 400])
def test_file_cut_short_names_the_event(tmp_path, extra):
    fourth = [found.start() for found in re.finditer("<event>", CLEAN)][3]
    with pytest.raises(UserError, match=r"short\.lhe: the file is cut short or damaged at event 4,"):
        read(tmp_path, CLEAN[: fourth + extra], "short.lhe")


def test_gzip_cut_short_names_the_event(tmp_path):
    packed = gzip.compress(CLEAN.encode())
    (tmp_path / "short.gz").write_bytes(packed[: len(packed) // 2])
    with pytest.raises(UserError, match=r"short\.gz: the file is cut short or damaged at event [4-7],"):
        read_events(tmp_path / "short.gz")


def test_fewer_events_than_requested(tmp_path):
    path = write(tmp_path / "few.lhe", lhe_text([2.0] * 5, 2.0, card="100 = nevents"))
    assert "announces 100 events" in read_sample(path)[1].warnings[0]
    with pytest.raises(UserError, match=r"few\.lhe: the sample ends after event 5, but 100"):
        read_sample(path, min_events=100)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" 6 1 ", " 7 1 "),
        (" 6 1 ", " 5 1 "),
        (" 0. 9.", " 0."),
        ("0.0e+00 0.", "NaN 0."),
        ("0.0e+00", "0,0e+00"),
    ],
)
def test_broken_event_is_named(tmp_path, old, new):
    second = [found.start() for found in re.finditer("<event>", CLEAN)][1]
    with pytest.raises(UserError, match="event 2 cannot be read"):
        read(tmp_path, CLEAN[:second] + CLEAN[second:].replace(old, new, 1))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN + CLEAN, "several files were joined"),
        (CLEAN.replace("<event>", "<eventgroup>\n<event>", 1), "counter-events"),
        (lhe_text([], 1.5), "holds no events"),
        (lhe_text([0.0, 0.0], 0.0), "weight zero"),
        (CLEAN[:200], "no </init>"),
        ("", "is empty"),
        ("pt,eta\n1,2\n", "no event file"),
    ],
    ids=range(7),
)
def test_unusable_file(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        read(tmp_path, content)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.floats(1e-120, 1e120) | st.floats(-1e4, -1e-4),
    st.sampled_from(["{:.7e}", "{:+.16E}", "{:.25e}", "{:.3f}", "{!r}"]),
)
def test_numbers_are_read_as_python_reads_them(value, style):
    word = style.format(value)
    event = f"<event>\n0 1 {word} 1 1 1\n</event>".encode()
    assert scan_events(event, [(0, len(event))]).events[0, 2] == pytest.approx(float(word), rel=1e-15, abs=0)


def test_fortran_drops_the_letter_of_a_long_exponent():
    event = b"<event>\n0 1 -.25-101 1 1 1\n</event>"
    assert scan_events(event, [(0, len(event))]).events[0, 2] == pytest.approx(-0.25e-101, abs=0)
