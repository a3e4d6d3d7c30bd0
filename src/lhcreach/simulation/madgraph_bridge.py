"""Calls the scripts of ``bridge`` in MadGraph's own Python."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lhcreach.errors import UserError
from lhcreach.simulation.programs import Job
from lhcreach.simulation.toolchain import Toolchain


def process_commands(process: Sequence[str], define: Mapping[str, str]) -> list[str]:
    """
    >>> process_commands(["p p > z", "p p > z j"], {"j": "g u"})
    ['define j = g u', 'generate p p > z', 'add process p p > z j']
    """
    definitions = (f"define {label} = {particles}" for label, particles in define.items())
    return [*definitions, f"generate {process[0]}", *(f"add process {line}" for line in process[1:])]


def ask_madgraph(job: Job, toolchain: Toolchain, script: str, **request: object) -> Any:
    """The script's answer. What MadGraph refuses as an invalid command is the user's mistake."""
    (job.folder / "request.json").write_text(json.dumps(request))
    search_path = os.pathsep.join(map(str, (toolchain.madgraph, Path(__file__).parent)))
    bridged = replace(job, environment={**job.environment, "PYTHONPATH": search_path})
    bridged.run([toolchain.python, "-O", "-m", f"bridge.{script}"])
    if (refusal := job.folder / "refusal.txt").exists():
        raise UserError(f"MadGraph refuses this: {' '.join(refusal.read_text().split())}")
    if not (answer := job.folder / "answer.json").exists():
        raise job.failure("MadGraph gave no answer")
    return json.loads(answer.read_text())
