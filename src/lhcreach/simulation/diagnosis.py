"""Checks that each part of the toolchain is there and starts."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lhcreach.simulation.install import UNFINISHED, is_installed
from lhcreach.simulation.toolchain import Toolchain


class Finding(NamedTuple):
    subject: str
    text: str
    broken: bool = False


def _starts(command: Sequence[str | Path], sign: str, environment: Mapping[str, str]) -> bool:
    try:
        return (
            sign
            in subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stdout
        )
    except OSError:
        return False


def diagnose(toolchain: Toolchain) -> list[Finding]:
    """A toolchain that is merely not installed yet is not broken."""
    if (prefix := toolchain.prefix) and not is_installed(prefix):
        state = "its installation was interrupted" if (prefix / UNFINISHED).exists() else "not installed"
        text = f"{prefix}: {state}. The first simulation installs it, as does `lhcreach doctor --install`"
        return [Finding("toolchain", f"{text} (0.7 GB to download, 2.6 GB on disk). Event files need none.")]
    remedy = "Check LHCREACH_MADGRAPH and LHCREACH_DELPHES" + (
        f", or delete {prefix} to install it again." if prefix else "."
    )
    if missing := toolchain.missing():
        return [Finding("toolchain", f"{path} is missing. {remedy}", broken=True) for path in missing]
    versions, environment = toolchain.versions(), toolchain.environment()
    fortran, delphes = environment.get("FC", "gfortran"), toolchain.delphes / "DelphesPythia8"
    checks: dict[str, tuple[list[str | Path], str, str]] = {
        "MadGraph": (
            [toolchain.python, toolchain.madgraph / "bin/mg5_aMC", "--help"],
            "sage",
            f"{versions['madgraph']} in {toolchain.madgraph}",
        ),
        "Delphes": (
            [delphes],
            "Usage",
            f"{versions['delphes']} with Pythia {versions['pythia8']}: {delphes}",
        ),
        "Fortran": ([fortran, "--version"], "Fortran", fortran),
        "make": (["make", "--version"], "Make", "found"),
    }
    return [
        Finding(subject, text)
        if _starts(command, sign, environment)
        else Finding(subject, f"{command[0]} does not start. {remedy}", True)
        for subject, (command, sign, text) in checks.items()
    ]
