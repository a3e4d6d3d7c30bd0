"""Particle-level objects as unfolded measurements define them, made beside Pythia and without Delphes."""

from pathlib import Path

import awkward as ak
import numpy as np

from lhcreach.config.simulation import Truth
from lhcreach.events.delphes import Delphes
from lhcreach.events.particles import NEUTRINOS, Particles, collection, parton_collections, records
from lhcreach.simulation.programs import Job

PROGRAM = Path(__file__).with_name("truth_objects.cc")
ROW = 6


def run_truth(job: Job, program: Path, truth: Truth, keep_hepmc: bool) -> Delphes:
    """Showers by the job's ``shower.cmnd``, and gives what Delphes would: objects, weights and alpha_QED."""
    definitions = map(str, (truth.jet_radius, truth.lepton_pt_gev, truth.lepton_eta))
    job.run([program, "shower.cmnd", *definitions, *["events.hepmc"] * keep_hepmc])
    rows = np.fromfile(job.folder / "objects.bin").reshape(-1, ROW)
    opens = rows[:, 0] == 0
    particles = Particles(int(opens.sum()), opens.cumsum() - 1, rows[:, 0].astype(np.int32), rows[:, 1:])
    found = parton_collections(particles.where(~opens), NEUTRINOS)
    objects = {
        "jets": ak.with_field(found["jets"], 5 * found["jets"]["btag"], "flavor"),
        "neutrinos": collection(particles.where(particles.are(NEUTRINOS))),
        **{name: found[name] for name in ("electrons", "muons", "met")},
    }
    return Delphes(records(objects, particles.events), {"AlphaQED": rows[opens, 1], "Weight": rows[opens, 2]})
