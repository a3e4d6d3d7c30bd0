import csv
import subprocess
import sys

import numpy as np
import pytest

from lhcreach.errors import UserError
from lhcreach.records import document as d
from lhcreach.report import render
from lhcreach.report.plots import compose

pytestmark = pytest.mark.filterwarnings("error")
AWKWARD = '<script>"a"</script>\n5% a_b $\\bad{$ $ \x00漢'


def every_layer(values, text=""):
    x, edges, z = np.arange(len(values)), np.arange(len(values) + 1), np.outer(values, values)
    names = [f"{text}{index}" for index in x]
    curves = [d.Line(x, values, text), d.Points(x, values, values), d.Band(x, values, values)]
    curves += [d.Histogram(edges, values, values, filled=True), d.Rule("y", 0), d.Span("x", None, 0)]
    grids = [d.Heatmap(names, edges, z, text, True, True), d.Contours(x, x, z, 2), d.Boxes(edges, edges, z)]
    grids += [d.Contours(x, x, z, 2, filled=True), d.Heatmap(names, edges, z, annotate=True, log=True)]
    rows = [d.Bars(names, values), d.Intervals(names, [[(None, value)] for value in values])]
    return [d.Panel(layers, text, text, text, True, True) for layers in (curves, grids, rows)]


def report(*blocks):
    return d.Document("Title", "", [d.Section("Answer", blocks)])


def test_a_document_survives_json(tmp_path):
    document = report(d.Figure("a", "", every_layer([1, np.nan, np.inf])), d.Paragraph("b"))
    d.write_document(document, tmp_path / "a.json")
    assert d.read_document(tmp_path / "a.json") == document
    with pytest.raises(UserError, match="Run the study"):
        d.read_document(tmp_path / "missing.json")


@pytest.mark.parametrize("values", [[], [np.nan, np.nan], [0, -1]])
def test_nothing_to_show_on_log_axes_is_quiet(tmp_path, values):
    render(report(d.Figure("a", "", every_layer(values))), tmp_path)
    assert (tmp_path / "figures/a.pdf").read_bytes().startswith(b"%PDF")


def test_text_stays_text_and_output_repeats(tmp_path):
    table = d.Table("../t", AWKWARD, ["a", "b", "c"], [["=1+1", "-2.5", "5% fb⁻¹"]])
    document = report(d.Figure("../f", AWKWARD, every_layer([1, 2], AWKWARD)), table, table)
    first, second = (render(document, tmp_path / name) for name in "ab")
    assert "<script" not in first.read_text()
    for name in ("report.html", "figures/f.pdf"):
        assert (first.parent / name).read_bytes() == (second.parent / name).read_bytes()
    rows = list(csv.reader((tmp_path / "a/tables/t-2.csv").read_text().splitlines()))
    assert rows[1][:2] == ["'=1+1", "-2.5"]
    assert r"5\% fb$^{-1}$" in (tmp_path / "a/tables/t.tex").read_text()


def test_identical_legends_are_drawn_once():
    canvas = compose(d.Figure("a", "", [d.Panel([d.Line([0, 1], [0, 1], "SM")])] * 2))
    assert len(canvas.legends) == 1
    assert not any(axes.get_legend() for axes in canvas.axes)


def test_exports_do_not_import_matplotlib():
    code = "import sys, lhcreach.report.exports; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
