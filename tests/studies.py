"""Study files and toy samples for tests."""

import json
from contextlib import contextmanager
from dataclasses import replace

import awkward as ak
import numpy as np

from lhcreach.cache.seal import SEAL
from lhcreach.events.ids import event_ids
from lhcreach.events.store import write_events
from lhcreach.events.table import Events
from lhcreach.pipeline.executor import InProcess
from lhcreach.pipeline.run import open_run


def write_study(folder, **keys):
    """A key that is None is left out."""
    path, keys = folder / "study.yaml", {"luminosity_fb": 100, **keys}
    keys.setdefault("methods", {"rate": {}})
    path.write_text(json.dumps({key: value for key, value in keys.items() if value is not None}, indent=1))
    return path


@contextmanager
def opened(folder, scale="quick", **keys):
    with open_run(write_study(folder, **keys), scale, (), InProcess()) as run:
        yield run


def one_jet_events(name, pt, weights, terms=("1",)):
    """Detector-level events with one b jet each, whose pT and pseudorapidity tell them apart."""
    count, rng = len(pt), np.random.default_rng(len(pt))
    fields = {
        "pt": pt,
        "eta": rng.normal(size=count),
        "phi": rng.uniform(-3, 3, count),
        "mass": np.zeros(count),
    }
    tags = {"btag": (rng.random(count) < 0.7).astype(np.int32), "flavor": np.full(count, 5, np.int32)}
    jets = ak.unflatten(ak.Array({**fields, **tags, "tautag": np.zeros(count, np.int32)}), 1)
    return Events(
        "detector", event_ids(name, count), ak.Array({"jets": jets}), terms, np.reshape(weights, (count, -1))
    )


def falling_spectrum(path, count=6000, pb=0.1, seed=0):
    """pT falls as exp(-pT / 100). The amplitude is 1 + a pT / 1000 + i b (pT / 300)^2."""
    pt = np.random.default_rng(seed).exponential(150, count)
    sm = pb / count * 1.5 * np.exp(pt / 150 - pt / 100)
    a, b = pt / 1000, (pt / 300) ** 2
    weights = sm[:, None] * np.column_stack([np.ones(count), 2 * a, 0 * b, a**2, 0 * b, b**2])
    events = one_jet_events(f"{path.name} {seed}", pt, weights, ("1", "a", "b", "a*a", "a*b", "b*b"))
    running = {"up": 1 - pt / 1e4, "down": 1 + pt / 1e4}
    write_events(
        replace(events, variations={f"renormalisation_scale:{k}": v[:, None] for k, v in running.items()}),
        path,
    )
    return path.name


def peak(path, mass, pb, count=1000):
    pt = np.random.default_rng(int(mass)).normal(mass / 2, mass / 20, count)
    write_events(one_jet_events(path.name, pt, np.full(count, pb / count)), path)


PT = {"observables": {"pt": {"value": "jets[0].pt", "unit": "GeV"}, "eta": "jets[0].eta"}}
STATISTICS_ONLY = {
    "normalisation": 0,
    "uncorrelated": 0,
    "jet_energy_scale": 0,
    "b_tagging": 0,
    "scale_and_pdf": False,
    "simulation_statistics": False,
}


def entries(cache):
    """Every finished entry by its stage and key, with a number that changes if it is made again."""
    seals = cache.root.glob(f"*/*/{SEAL}")
    return {seal.parts[-3:-1]: seal.parent.stat().st_mtime_ns for seal in seals if not seal.parent.suffix}
