"""The study file as a whole."""

import pytest

from lhcreach.config.source import load
from lhcreach.config.study import Study
from lhcreach.errors import UserError

STUDY = """\
luminosity_fb: 300  # The first run.
coefficients: [a, b]
samples:
  tops:
    madgraph: {process: p p > t t~}
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "study.yaml").write_text(text, encoding="utf-8")
        return load(tmp_path / "study.yaml", Study)[0]

    return read


@pytest.mark.parametrize("term", ["a*a*b", "1*a"])
@pytest.mark.parametrize(
    "place", ["networks: {nn: {classes: {x: %s}}}", "methods: {m: {templates: {x: %s}}}"]
)
def test_a_term_that_no_weight_has_is_refused(read, place, term):
    assert read(STUDY + place % "b*a")
    with pytest.raises(UserError, match=r"study\.yaml:6: .* is not a term"):
        read(STUDY + place % term)


@pytest.mark.parametrize("space", ["\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}", "\N{FIGURE SPACE}"])
def test_a_non_breaking_space_is_a_space_unless_it_is_escaped(read, space):
    assert read(STUDY.replace(" ", space)) == read(STUDY)
    assert read(STUDY + f'title: "13\\u{ord(space):04x}TeV"').title == f"13{space}TeV"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ('"1"', "'1' is text, and a number is needed. Remove the quotes."),
        ("2", "2 is not a choice. Write 1."),
    ],
)
def test_a_wrong_format_is_explained(read, value, message):
    with pytest.raises(UserError) as caught:
        read(f"format: {value}\n{STUDY}")
    assert str(caught.value).endswith(f"study.yaml:1: format: {message}")
