"""What Python's prompt and a notebook show."""

from dataclasses import replace
from html import escape
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from lhcreach.records.results import MOST_REACHES_SHOWN, read_results
from lhcreach.records.wording import interval_text
from tests.studies import one_jet_events

RESULTS = Path(__file__).parents[1] / "results"
MARKUP = '<script>"a" & $b$</script>'


def cells(results):
    page = ElementTree.fromstring(results._repr_html_().replace("<br>", "<br/>"))
    return [[cell.text or "" for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("study", ["ttbb", "ttbar"])
def test_results_show_the_headline_s_limits(study):
    results = read_results(RESULTS / f"{study}.json")
    header, *rows = cells(results)
    assert [row[0] for row in rows] == list(results.select())
    for column, kind in enumerate(header[1:], 1):
        for row, limit in zip(rows, results.select(kind=kind).values(), strict=True):
            assert row[column].startswith(interval_text(limit.intervals))
            assert row[column] in repr(results) and limit.note in repr(results)
    assert results.headline.method in repr(results).splitlines()[0]
    assert len(repr(results).splitlines()) < 30


def test_a_search_shows_its_first_reaches_and_counts_the_rest():
    results = read_results(RESULTS / "vlq.json")
    head = results.headline
    own = [
        reach
        for reach in results.reach
        if (reach.method, reach.scenario, reach.luminosity_fb) == (head.method, head.scenario, 3000)
    ]
    header, *rows = cells(results)
    assert header[:-1] == [*own[0].signal, "discovery", "exclusion"]
    assert [row[-2] for row in rows] == [
        "none" if reach.exclusion_gev is None else str(round(reach.exclusion_gev))
        for reach in own[:MOST_REACHES_SHOWN]
    ]
    assert repr(results).splitlines()[-1].startswith(f"{len(own) - len(rows)} more")


def test_a_user_s_text_is_not_markup():
    fit, search = (read_results(RESULTS / name) for name in ("ttbb.json", "vlq.json"))
    limits = tuple(replace(limit, coefficient=MARKUP, note=MARKUP) for limit in fit.limits)
    reach = tuple(replace(reach, signal={MARKUP: MARKUP}, note=MARKUP) for reach in search.reach)
    for results in replace(fit, study=MARKUP, limits=limits), replace(search, study=MARKUP, reach=reach):
        assert "<script" not in results._repr_html_()
        assert results._repr_html_().count(escape(MARKUP)) >= 3
        assert cells(results)[1][0] == MARKUP


def test_events_show_what_they_hold_and_no_arrays():
    events = one_jet_events("a", np.full(1200, 50.0), np.ones((1200, 3)), ("1", "a", "a*a"))
    assert repr(events) == "<Events: 1,200 at detector level; weights in a; objects jets>"
    assert "constant weights" in repr(one_jet_events("b", np.ones(2), np.ones(2)))
