import pytest

from lhcreach import read_events
from lhcreach.events.lhe_split import split_lhe
from lhcreach.simulation.lhe_text import lhe_file
from tests.events.writers import lhe_text


def for_pythia(path, text, weights):
    path.write_bytes(text.encode())
    header, events = split_lhe(path)
    return lhe_file(header, list(events), weights, numbered=True)


def test_pythia_gets_the_same_events_from_an_untidy_file_and_the_weights_that_we_give(tmp_path):
    clean, weights = lhe_text([1.0, 1.0, 1.0], 5.0, strategy=3), [0.5, -0.25, 2.0]
    head, body = clean.split("</init>")
    body = body.replace("e+0", "D+0").replace("E+0", "D+0").replace("<event>\n", "<event>\n\n# a remark\n")
    assert "D+0" in body
    tidy = for_pythia(tmp_path / "clean.lhe", clean, weights)
    untidy = for_pythia(tmp_path / "untidy.lhe", f"{head}</init>{body}".replace("\n", "\r\n"), weights)
    assert untidy.partition(b"<init>")[2].upper() == tidy.partition(b"<init>")[2].upper()
    (tmp_path / "out.lhe").write_bytes(tidy)
    assert read_events(tmp_path / "out.lhe").weights[:, 0] == pytest.approx(weights)
