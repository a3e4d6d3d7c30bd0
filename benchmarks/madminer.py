"""From a Delphes file to observables against MadMiner, which needs an old numpy and so an environment of its own."""

import subprocess
import sys
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks.measure import Comparison
from benchmarks.observables import EVENTS, FEW, assert_same, compared, ours, write_delphes

PACKAGES = ("madminer==0.9.6", "numpy<1.24", "vector<1.2", f"torch=={version('torch').partition('+')[0]}")
SCRIPT = Path(__file__).parent / "peers" / "madminer_observables.py"


def run() -> list[Comparison]:
    """MadMiner's time is proportional to the events, so it gets the small file."""
    with tempfile.TemporaryDirectory() as name:
        venv.create(folder := Path(name), with_pip=True)
        python, path = folder / "bin" / "python", folder / "few.root"
        install = [python, "-m", "pip", "install", "-q", "--no-compile", "--only-binary", "numpy", *PACKAGES]
        if subprocess.run(install, stdout=sys.stderr, check=False).returncode:
            print("MadMiner's row is left out: it installs only up to Python 3.11.")
            return []
        write_delphes(path, FEW)
        seconds = float(
            subprocess.run([python, "-P", SCRIPT, path], stdout=subprocess.PIPE, check=True).stdout
        )
        assert_same(ours(path), dict(np.load(path.with_suffix(".npz"))))
        rate = compared("large", EVENTS, folder).ours
    return [Comparison("observables-madminer", "events/s", rate, FEW / seconds, "MadMiner 0.9.6")]
