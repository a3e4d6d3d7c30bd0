from pathlib import Path
from typing import Annotated, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import Field, model_validator

from lhcreach.config.base import Section
from lhcreach.config.document import DocumentError, parse_yaml
from lhcreach.config.plugins import load_plugin, plugin_digest
from lhcreach.config.selection import Selection
from lhcreach.config.source import load
from lhcreach.errors import SettingError, UserError


class Files(Section):
    kind: Literal["files"]
    files: tuple[Path, ...] = Field(min_length=1)


class Generated(Section):
    kind: Literal["madgraph"]
    process: str
    events: int = Field(default=10, gt=0)


class Factor(Section):
    observable: str
    values: list[float]


class Study(Section):
    name: str = "study"
    order: Literal["linear", "quadratic"] = "linear"
    samples: dict[str, Annotated[Files | Generated, Field(discriminator="kind")]] = Field(
        default_factory=dict
    )
    other: Files | Generated | None = None
    k_factor: float | Factor = 1.0
    bins: Literal["auto"] | list[float] = "auto"
    selection: Selection = Selection()

    @model_validator(mode="after")
    def _reserved(self):
        if "data" in self.samples:
            raise SettingError(("samples", "data"), "This name is reserved.")
        return self


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, *overrides):
        Path("study.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(Path("study.yaml"), Study, overrides)

    return read


def refusal(read, text, *overrides):
    with pytest.raises(UserError) as caught:
        read(text, *overrides)
    return str(caught.value)


def test_yaml_1_2_with_a_byte_order_mark_and_crlf(read, tmp_path):
    study, source = read("\ufeffname: no\r\nsamples:\r\n  a: {kind: madgraph, process: on, events: 1e5}\r\n")
    assert (study.name, study.samples["a"].process, study.samples["a"].events) == ("no", "on", 100_000)
    assert source.folder == tmp_path


SHARED = "samples:\n  a: &base {kind: madgraph, process: x, events: 5}\n"
SHARED += "  b: *base\n  c:\n    <<: *base\n    events: "


def test_anchors_merge_and_an_override_changes_one_alias_only(read):
    study, _ = read(SHARED + "7", "samples.b.events=6")
    assert [sample.events for sample in study.samples.values()] == [5, 6, 7]
    assert refusal(read, SHARED + "0").startswith("study.yaml:6: samples.c.events: 0 is not allowed.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\nordr: linear", "2: ordr: 'ordr' is not a setting. Did you mean 'order'?"),
        ("order: quadratc", "1: order: 'quadratc' is not a choice. Did you mean 'quadratic'?"),
        ("name: 3", "1: name: 3 is not text. Put quotes around it."),
        ("name:", "1: name: An empty value is not text."),
        (
            "1: 2",
            "1: [1]: '1' is not a setting. Choose from: "
            "name, order, samples, other, k_factor, bins, selection.",
        ),
        ("samples:\n  a: {kind: madgraph}", "2: samples.a: 'process' is missing. Add it."),
        ("samples:\n  a: {process: x}", "2: samples.a: 'kind' is missing. Add it."),
        (
            "samples:\n  a:\n    kind: file",
            "3: samples.a.kind: 'file' is not a choice. Did you mean 'files'?",
        ),
        (
            "samples:\n  a:\n    kind: files\n    files:\n      - [1]",
            "5: samples.a.files[0]: [1] is not a path.",
        ),
        (
            "samples:\n  a:\n    kind: madgraph\n    proces: x",
            "4: samples.a.proces: 'proces' is not a setting. Did you mean 'process'?",
        ),
        ("samples:\n  data: {kind: madgraph, process: x}", "2: samples.data: This name is reserved."),
        ("other: {kind: madgraph}", "1: other: 'process' is missing. Add it."),
        (
            "other: {kind: madgraph, process: x, event: 1}",
            "1: other.event: 'event' is not a setting. Did you mean 'events'?",
        ),
        ("k_factor: big", "1: k_factor: 'big' is not a number or 'key: value' settings."),
        ("k_factor: .inf", "1: k_factor: inf is not allowed. It should be a finite number."),
        ("k_factor:\n  observable: m\n  values: [1, x]", "3: k_factor.values[1]: 'x' is not a number."),
        ("bins: autoo", "1: bins: 'autoo' is not a choice. Did you mean 'auto'?"),
        ("bins: 3", "1: bins: 3 is not 'auto' or a list."),
        (
            "selection:\n  objects:\n    a: {form: jets}",
            "3: selection.objects.a.form: 'form' is not a setting. Did you mean 'from'?",
        ),
        (
            "selection:\n  cuts:\n    - a\n    - {requir: b}",
            "4: selection.cuts[1].requir: 'requir' is not a setting. Did you mean 'require'?",
        ),
        (
            "selection:\n  define:\n    a-b: x",
            "3: selection.define.a-b: 'a-b' cannot be used in expressions. "
            "Use letters, digits and _, as in 'm_4b'.",
        ),
        ("name: a\n\nname: b", "3: The key 'name' is already set on line 1. Keep one of them."),
        (SHARED + "1\n    events: 2", "7: The key 'events' is already set on line 6. Keep one of them."),
    ],
)
def test_one_located_sentence_per_mistake(read, text, message):
    assert refusal(read, text) == f"study.yaml:{message}"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}]\n" for i in range(50))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (BOMB, "more than 100,000 values"),
        (TOWER, "more than 32 levels"),
        ("a: " + "[" * 50_000, "more than 32 levels"),
        ("a: &a [*a]", "needs a complete value"),
        ("files: *.lhe", "put quotes around it"),
        ("#" * 1_000_001, "at most 1,000,000 bytes"),
        ("name: a\nother: é".encode("latin-1"), "study.yaml:2: This is not UTF-8"),
        ("name: a\nbins: [1, 2\norder: linear", "from line 2"),
        ("name: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("name: !!int x", "not valid YAML"),
        ("name: a\n---\nname: b", "not valid YAML"),
        ("[a]: b", "A key must be"),
        ("", "has none"),
        ("- a", "has none"),
    ],
    ids=range(14),
)
def test_unacceptable_files(read, text, words):
    assert words in refusal(read, text)


def test_absent_file(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        load(tmp_path / "absent.yaml", Study)


def test_overrides_reach_lists_and_absent_sections(read):
    sets = ("bins[0]=0.5", "bins.-1=3e2", "bins.2=400", "selection.cuts.0=met.pt >= 5", "name='1'")
    study, _ = read("bins: [1, 2]", *sets)
    assert (study.bins, study.selection.cuts[0].require, study.name) == ([0.5, 300, 400], "met.pt >= 5", "1")


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("order=lin", "Did you mean 'linear'?"),
        ("selction.cuts=[]", "Did you mean 'selection'?"),
        ("bins.3=1", "no place in a list of 2"),
        ("bins.0.x=1", "single value"),
        ("bins=[1", "not valid YAML"),
        ("order", "KEY=VALUE"),
    ],
)
def test_an_override_is_named_as_the_place(read, override, words):
    message = refusal(read, "bins: [1, 2]", "name=x", override)
    assert message.startswith(f"--set {override}: ") and words in message


def test_later_errors_are_located(read):
    _, source = read("name: a\nselection:\n  cuts:\n    - a\n    - b\n", "selection.cuts[0]=c")
    with pytest.raises(UserError) as caught, source.locating():
        raise SettingError(("selection", "cuts", 1), "No.")
    assert str(caught.value) == "study.yaml:5: selection.cuts[1]: No."
    assert source.describe(SettingError(("selection", "cuts", 0), "No.")).startswith(
        "--set selection.cuts[0]=c"
    )
    assert source.describe(SettingError(("selection", "absent"), "No.")).startswith("study.yaml:2: ")


PIECES = [
    *"[]{}:,-?|>'\"#\n\t\0 ",
    "a",
    "1",
    ": ",
    "&a ",
    "*a",
    "<<: ",
    "!!set ",
    "!!omap ",
    "!!bool ",
    "!!float ",
]
PIECES += ["%YAML 1.3\n", "---\n", "2020-13-45", "0x_", "=", "!!timestamp ", "!!binary ", "\\U99999999"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_parses_or_is_refused_with_a_line(text):
    try:
        line = parse_yaml(text).line(("a", 0))
    except DocumentError as error:
        line = error.line
    assert 1 <= line <= text.count("\n") + 2


def test_an_edited_plugin_takes_effect_and_changes_its_digest(tmp_path):
    seen = []
    for value in (1, 2):
        (tmp_path / "my code.py").write_text(f"def answer():\n    return {value}\n")
        seen.append(
            (load_plugin("my code.py:answer", tmp_path)(), plugin_digest("my code.py:answer", tmp_path))
        )
    assert [value for value, _ in seen] == [1, 2] and seen[0][1] != seen[1][1]
    assert load_plugin("lhcreach.config.source:load", tmp_path) is load


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        ("good.py", "Write 'file.py:function'"),
        ("god.py:answer", "Did you mean 'good.py'?"),
        ("good.py:anser", "Did you mean 'answer'?"),
        ("good:answer", "write 'good.py'"),
        ("no_such.package:answer", "No module"),
        ("bad.py:answer", "ZeroDivisionError: division by zero (bad.py, line 2)"),
    ],
)
def test_plugin_mistakes(tmp_path, reference, words):
    (tmp_path / "good.py").write_text("def answer():\n    return 1\n")
    (tmp_path / "bad.py").write_text("\n1 / 0\n")
    with pytest.raises(UserError) as caught:
        load_plugin(reference, tmp_path)
    assert words in str(caught.value)
