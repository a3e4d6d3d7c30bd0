"""A changed model or card changes the keys that depend on it, and no others. Nothing is compiled or simulated."""

from pathlib import Path

import pytest

from lhcreach.pipeline.select import selection_requests
from lhcreach.pipeline.simulate import Prepared, element_tasks, grid_tasks, stored_sample
from lhcreach.simulation.amplitudes.matrix_element import MatrixElement
from lhcreach.simulation.chunks import FromMadGraph
from lhcreach.simulation.grid import Channel, Grid
from lhcreach.theory import BUILT_IN_MODELS, ufo_files
from tests.studies import opened

pytestmark = pytest.mark.toolchain
OWN_DETECTOR = {"detector": {"card": "detector.tcl"}}
STUDY = {
    "model": "ufo",
    "coefficients": ["cQb1"],
    "samples": {
        "tt": {"madgraph": {"process": "b b~ > t t~"}, "shower": {"card": "shower.cmnd"}, "signal": True},
        "bb": {"madgraph": {"process": "g g > b b~", "card": "run_card.dat"}, **OWN_DETECTOR},
        "jets": {"pythia": {"card": "jets.cmnd"}, **OWN_DETECTOR},
    },
}
DETECTOR = """set ExecutionPath {Finder Writer}
module FastJetFinder Finder {
  set OutputArray jets
}
module TreeWriter Writer {
  add Branch Finder/jets Jet Jet
}
"""
FILES = {
    "detector.tcl": DETECTOR,
    "shower.cmnd": "PartonLevel:MPI = off\n",
    "jets.cmnd": "HardQCD:all = on\n",
    "run_card.dat": "20 = ptb\n",
}
FROM_EVENTS = {"events", "selected"}
FROM_GRIDS = {"grids", "hard", *FROM_EVENTS}


def planned_keys(folder):
    """The run's key, and the others by sample and stage. Stand-ins carry the keys of what would be compiled."""
    keys = {}
    with opened(folder, **STUDY) as run:
        for plan in run.plans:
            elements = {
                key: MatrixElement(Path(key, "shim.so"), (), 0.1, ())
                for key in element_tasks([plan], run.workshop)
            }
            grids = {
                key: Grid(Path(key, "process"), (Channel("G1", 1.0, 1.0, 1),), 0, 13_000, 0)
                for key in grid_tasks([plan], run.workshop)
            }
            stored = stored_sample(
                plan, Prepared(run.study, "quick", run.workshop, elements, grids), run.cache
            )
            generated = (chunk for chunk in stored.chunks.values() if isinstance(chunk.source, FromMadGraph))
            keys |= {
                (plan.name, "amplitudes"): set(elements),
                (plan.name, "grids"): set(grids),
                (plan.name, "hard"): {(c.source.grid.key, c.source.count, c.seed) for c in generated},
                (plan.name, "events"): set(stored.chunks),
                (plan.name, "selected"): set(*selection_requests([stored], run.study, folder)),
            }
        return run.key, keys


@pytest.mark.parametrize(
    ("file", "line", "anew"),
    [
        (
            "ufo/couplings.py",
            "GC_1.value += '*2'",
            {"tt": {"amplitudes", *FROM_GRIDS}, "bb": FROM_GRIDS},
        ),
        ("run_card.dat", "2.5 = etab", {"bb": FROM_GRIDS}),
        ("shower.cmnd", "PartonLevel:ISR = off", {"tt": FROM_EVENTS}),
        ("jets.cmnd", "PhaseSpace:pTHatMin = 50", {"jets": FROM_EVENTS}),
        ("detector.tcl", "set Finder::ParameterR 0.4", {"bb": FROM_EVENTS, "jets": FROM_EVENTS}),
        ("detector.tcl", "# A remark.", {}),
        ("ufo/notes.txt", "A remark.", {}),
    ],
)
def test_a_further_line_in_a_model_or_a_card(tmp_path, file, line, anew):
    (tmp_path / "ufo").mkdir()
    model = {f"ufo/{name}": text for name, text in ufo_files(BUILT_IN_MODELS["four-heavy"]()).items()}
    for name, text in (FILES | model).items():
        (tmp_path / name).write_text(text)
    first_run, before = planned_keys(tmp_path)
    with (tmp_path / file).open("a") as stream:
        print(line, file=stream)
    second_run, after = planned_keys(tmp_path)
    changed = {place for place in before if before[place] != after[place]}
    assert changed == {(sample, stage) for sample, stages in anew.items() for stage in stages}
    assert not any(before[place] & after[place] for place in changed)
    assert (first_run != second_run) == bool(anew)
