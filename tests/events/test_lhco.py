import numpy as np
import pytest

from lhcreach.errors import UserError
from lhcreach.events import read_events, read_sample
from tests.events.writers import write

EVENTS = """  #  typ   eta    phi     pt   jmas  ntrk  btag  had/em  dum1  dum2
  0      1   3585
  1   2   0.500  5.000   30.00   0.11  -1.0   2.0   0.10   0.0   0.0
  2   4  -1.000  1.000   45.00   5.00   6.0   0.5   1.50   0.0   0.0
  3   4   2.000  2.000   80.00   9.00   8.0   2.5   1.10   0.0   0.0
  4   3   0.100  3.000   22.00   1.00   3.0   0.0   1.00   0.0   0.0
  5   6   0.000  4.000   17.00   0.00   0.0   0.0   0.00   0.0   0.0
  0      2   3585
  1   6   0.000  1.000    3.00   0.00   0.0   0.0   0.00   0.0   0.0
"""
BANNER = "##  Number of Events        :  2\n##  Integrated weight (pb)  :  12.0\n"


def test_objects(tmp_path):
    objects = read_events(write(tmp_path / "a", EVENTS)).objects
    assert objects.jets.pt.tolist() == [[80, 45], []]
    assert objects.jets.btag.tolist() == [[3, 0], []]
    assert objects.muons[0, 0].tolist() == pytest.approx(
        {"pt": 30, "eta": 0.5, "phi": 5 - 2 * np.pi, "mass": 0.11, "charge": -1}
    )
    assert objects.taus.charge.tolist() == [[1], []]
    assert objects.met.pt.tolist() == [17, 3]


@pytest.mark.parametrize(
    "untidy",
    [
        EVENTS.replace("\n", "\r\n"),
        EVENTS.replace("\n", "\n\n# a note\n"),
        EVENTS.replace("80.00", "8.0D+01").rstrip(),
        EVENTS.replace("  0   ", " BeginEvent 0\n BeginStdhep\n 0\n EndStdhep\n BeginReco\n  0   "),
    ],
    ids=range(4),
)
def test_untidy_file_reads_as_the_clean_one(tmp_path, untidy):
    clean, other = read_events(write(tmp_path / "a", EVENTS)), read_events(write(tmp_path / "b", untidy))
    assert (clean.objects.tolist(), clean.ids.tolist()) == (other.objects.tolist(), other.ids.tolist())


@pytest.mark.parametrize(
    ("banner", "expected"),
    [
        ("", None),
        (BANNER, 12.0),
        (BANNER.replace(":  2", ":  3"), None),
        (f"# 1 = ickkw\n{BANNER}", None),
        (f"# 1 = ickkw\n{BANNER}##  Matched Integrated weight (pb)  :  8.0\n", 8.0),
    ],
)
def test_cross_section(tmp_path, banner, expected):
    assert read_sample(write(tmp_path / "a", banner + EVENTS))[1].cross_section_pb == expected


@pytest.mark.parametrize(("end", "event"), [("80.00", 1), ("  5   6", 1), ("  1   6", 2)])
def test_cut_short(tmp_path, end, event):
    with pytest.raises(UserError, match=rf"a\.lhco: event {event} is cut short"):
        read_events(write(tmp_path / "a.lhco", EVENTS[: EVENTS.index(end)]))
