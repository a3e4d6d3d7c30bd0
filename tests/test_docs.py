"""The code in the manual works as it is written. docs/architecture.md says how each kind of block is tested."""

import gzip
import json
import re
import runpy
import shlex
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from lhcreach.analysis.synthetic import synthetic_events
from lhcreach.cli.main import application
from lhcreach.config.document import parse_yaml
from lhcreach.events.store import write_events
from lhcreach.pipeline.batch_cluster import batch_settings
from lhcreach.pipeline.catalogue import load_study
from lhcreach.pipeline.executor import Executor
from lhcreach.pipeline.preflight import preflight
from lhcreach.records.results import read_results
from tests.events.writers import FULL_BASIS, lhe_text, reweighted, write_delphes
from tests.studies import entries, opened, write_study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
CHEAP_VERBS = ("init", "inspect", "fit", "cache")
SIMULATED = ("amplitudes", "grids", "hard", "events")
SMALL_STUDY = {
    "coefficients": ["a", "b"],
    "samples": {"new": {"signal": True, "files": "new.lhe"}, "old": {"files": "old.lhe"}},
    "selection": {
        "observables": dict.fromkeys(("m_ll", "m_tt", "pt_th", "y_tt", "score"), "met.pt"),
        "regions": {"high": "met.pt > 100", "low": "met.pt <= 100"},
    },
    "networks": {"nn": {}},
}
"""It has the names that the manual's fragments use without defining them."""


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    @property
    def place(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def file(self):
        """The name in a first line like ``# graph.py``."""
        return (named := re.match(r"# (\w+\.\w+)\n", self.text)) and named[1]

    @property
    def commands(self):
        prompt = {"sh": "", "console": r"\$ "}.get(self.language)
        return [] if prompt is None else re.findall(rf"(?m)^{prompt}(lhcreach .*)", self.text)


def blocks(*languages, pages=PAGES):
    return [
        Block(page, text.count("\n", 0, match.start()) + 1, *match.groups())
        for page in pages
        for text in [page.read_text("utf-8")]
        for match in re.finditer(r"(?ms)^```(\w*)\n(.*?)^```$", text)
        if match[1] in languages or not languages
    ]


def in_sentences(page):
    return re.findall(r"`(lhcreach [a-z][^`]*)`", page.read_text("utf-8"))


def each(found):
    return pytest.mark.parametrize("block", found, ids=lambda block: block.place)


def needs_tutorial(block):
    return block.page == TUTORIAL or "tops.yaml" in block.text


def has_plugin(block):
    return block.language == "yaml" and bool(re.search(r"\b(graph|module): ", block.text))


def words(command):
    """The arguments. A synopsis gets all of its options, each with its first choice."""
    if " [--" in command:
        command = re.sub(r"[\[\]]|\|\w+", "", command).replace(" N", " 2").replace("WHERE", "slurm")
    return shlex.split(command.replace("...", ""), comments=True)[1:]


def parsed(command):
    """The values that the real command line hands to the verb, which does not run."""
    calls, root = [], get_command(application())
    verbs = [*root.commands.values(), *root.commands["cache"].commands.values()]
    for verb in verbs:
        verb.callback = lambda **values: calls.append(values)
    root.main(words(command), standalone_mode=False)
    return calls[-1]


def check_settings(values):
    """Names in capitals stand for the reader's own, and the examples' files have a test of their own."""
    Executor(cluster=values.get("cluster"))
    if (study := values.get("study")) and not (study.isupper() or study.endswith(".yaml")):
        load_study(study, values["overrides"] or ())


def intervals(text):
    return np.array(re.findall(r"\[(-?[\d.]+), (-?[\d.]+)\]", text), float)


def run_python(block):
    (path := Path(block.file or "block.py")).write_text(block.text)
    runpy.run_path(str(path))


def small_study(block):
    fragment = parse_yaml(block.text).data
    keys = {**SMALL_STUDY, **fragment}
    keys["samples"] = {**SMALL_STUDY["samples"], **fragment.get("samples", {})}
    keys["selection"] = {**SMALL_STUDY["selection"], **fragment.get("selection", {})}
    return keys | ({"coefficients": None} if "search" in fragment else {})


@pytest.fixture
def folder(block, tmp_path, monkeypatch):
    """The working folder, with the page's named files and made-up ones of the reader's. It has its own cache."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LHCREACH_CACHE", str(tmp_path / "cache"))
    for named in (other for other in blocks(pages=[block.page]) if other.file):
        Path(named.file).write_text(named.text)
    Path("yields.json").write_text(blocks("json", pages=[ROOT / "docs/yields-file.md"])[0].text)
    if ".root" in block.text:
        write_delphes(Path("events.root"))
    for seed in (1, 2) if "Events/" in block.text else ():
        text = lhe_text(**reweighted(FULL_BASIS, seed=seed)[0]).replace("cA", "cHW").replace("cB", "cHB")
        (run := Path(f"Events/run_{seed:02}")).mkdir(parents=True)
        (run / "unweighted_events.lhe.gz").write_bytes(gzip.compress(text.encode()))
    return tmp_path


def test_no_block_escapes_by_its_language():
    assert {block.language for block in blocks()} == {"sh", "console", "python", "yaml", "json"}


@each([block for block in blocks("sh", "console") if block.commands and not needs_tutorial(block)])
def test_commands_parse_and_the_cheap_ones_run(block, folder):
    for command in block.commands:
        check_settings(values := parsed(command))
        has_files = all(list(folder.glob(str(pattern))) for pattern in values.get("files", ()))
        if words(command)[0] in CHEAP_VERBS and has_files:
            result = CliRunner().invoke(application(), words(command), catch_exceptions=False)
            assert result.exit_code == 0, result.output
            assert intervals(result.output) == pytest.approx(intervals(block.text), rel=0.01)


@pytest.mark.parametrize("command", sorted({command for page in PAGES for command in in_sentences(page)}))
def test_commands_in_sentences_parse(command):
    """Two words only name a verb."""
    assert words(command)[0] in get_command(application()).commands
    if len(words(command)) > 1:
        check_settings(parsed(command))


@each([block for block in blocks("python") if not needs_tutorial(block)])
def test_python_runs_without_a_warning(block, folder, recwarn):
    run_python(block)
    assert not [warning for warning in recwarn if warning.category in (UserWarning, RuntimeWarning)]


@each(blocks("yaml"))
def test_yaml_is_valid(block, folder):
    if block.file == "cluster.yaml":
        assert batch_settings(block.file)[1]
        return
    study, source = load_study(block.file or write_study(folder, **small_study(block)))
    preflight(study, source.folder)
    assert parse_yaml(block.text).data.keys() <= study.model_fields_set


@each([block for block in blocks("yaml") if has_plugin(block)])
def test_plugins_train_their_networks(block, folder):
    for seed, name in enumerate(("signal", "background")):
        write_events(synthetic_events(200, seed), folder / f"{name}.parquet")
    ((name, network),) = parse_yaml(block.text).data["networks"].items()
    with opened(
        folder,
        search={"scan": {"mass": [1]}},
        samples={"new": {"signal": True, "files": "signal.parquet"}, "old": {"files": "background.parquet"}},
        networks={name: {**network, "training": {"epochs": 1}}},
    ) as run:
        tables, _ = run.train()
    assert np.isfinite(np.asarray(tables[0].events.objects[f"{name}_signal"])).all()


@each(blocks("json"))
def test_yields_are_fitted(block, folder):
    Path("block.json").write_text(block.text)
    result = CliRunner().invoke(application(), ["fit", "block.json", "--json"], catch_exceptions=False)
    found = json.loads(result.stdout)
    assert found["limits"] or found["searches"]


@pytest.mark.toolchain
def test_the_tutorial_runs_as_written(tmp_path, cache):
    later = [block for block in blocks("python") if needs_tutorial(block) and block.page != TUTORIAL]
    simulated = []
    with chdir(tmp_path):
        for block in [*blocks(pages=[TUTORIAL]), *later]:
            if block.language == "python":
                run_python(block)
            elif block.language == "yaml":
                Path(block.file).write_text(block.text)
            else:
                (command,) = block.commands
                done = subprocess.run(
                    [sys.executable, "-m", "lhcreach", *words(command)], capture_output=True, text=True
                )
                assert done.returncode == 0, done.stderr
                # Another processor or compiler gives other events.
                assert intervals(done.stdout) == pytest.approx(intervals(block.text), rel=0.3), block.place
                simulated.append({key: made for key, made in entries(cache).items() if key[0] in SIMULATED})
    assert simulated[-1] == simulated[-2] != {}
    one, two = (read_results(tmp_path / name / "results.json") for name in ("tops-results", "two-tags"))
    assert two.samples[0].selected_events < one.samples[0].selected_events
    text = TUTORIAL.read_text("utf-8")
    assert all((tmp_path / path).exists() for path in re.findall(r"`((?:tops-results|top_UFO)/[^`]*)`", text))
