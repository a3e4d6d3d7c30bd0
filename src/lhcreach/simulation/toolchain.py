"""Where MadGraph, Pythia and Delphes are, and the environment that they run in."""

import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from lhcreach.cache import file_digest
from lhcreach.errors import ToolError, UserError
from lhcreach.simulation.install import install, is_installed


class NotInstalled(ToolError):
    """The toolchain is needed, and must not be installed now."""


@dataclass(frozen=True)
class Toolchain:
    prefix: Path | None
    """The conda prefix; None where the user's own installations supply everything."""
    madgraph: Path
    """The folder that holds ``bin/mg5_aMC``."""
    delphes: Path
    """The folder that holds ``DelphesPythia8``."""
    delphes_cards: Path

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python" if self.prefix else Path(sys.executable)

    def environment(self) -> dict[str, str]:
        """For child processes, which use one core each."""
        inherited = {
            name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")
        }
        inherited |= {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "PYTHONNOUSERSITE": "1"}
        if self.prefix is None:
            return inherited
        command = ["bash", str(Path(__file__).with_name("activate.sh")), str(self.prefix)]
        listing = subprocess.run(command, env=inherited, capture_output=True, check=True).stdout
        return dict(os.fsdecode(entry).split("=", 1) for entry in listing.split(b"\0") if entry)

    def missing(self) -> list[Path]:
        needed = (self.madgraph / "bin" / "mg5_aMC", self.delphes / "DelphesPythia8", self.delphes_cards)
        return [path for path in needed if not path.exists()]

    def versions(self) -> Mapping[str, str]:
        """What goes into cache keys. A Delphes outside conda is known by the digest of its program."""
        stated = re.search(r"version\s*=\s*(\S+)", (self.madgraph / "VERSION").read_text())
        versions = {"madgraph": stated[1] if stated else "unknown"}
        records = self.delphes.parent / "conda-meta"
        for name in ("pythia8", "delphes"):
            record = next(records.glob(f"{name}-[0-9]*.json"), None)
            versions[name] = (
                record.name.split("-")[1] if record else file_digest(self.delphes / "DelphesPythia8")
            )
        return versions


def _folder(variable: str) -> Path | None:
    return Path(value).expanduser().absolute() if (value := os.environ.get(variable)) else None


def locate_toolchain() -> Toolchain:
    """From ``LHCREACH_TOOLCHAIN``, ``LHCREACH_MADGRAPH`` and ``LHCREACH_DELPHES``. Installs nothing."""
    prefix = _folder("LHCREACH_TOOLCHAIN") or user_data_path("lhcreach") / "toolchain"
    madgraph, delphes = _folder("LHCREACH_MADGRAPH"), _folder("LHCREACH_DELPHES")
    programs = delphes if delphes and (delphes / "DelphesPythia8").exists() else (delphes or prefix) / "bin"
    return Toolchain(
        prefix=None if madgraph and delphes else prefix,
        madgraph=madgraph or prefix / "MG5_aMC",
        delphes=programs,
        delphes_cards=(delphes or prefix) / "cards",
    )


def ready_toolchain(installing: bool = True) -> Toolchain:
    """The toolchain, installed if this is its first use."""
    toolchain = locate_toolchain()
    if toolchain.prefix and not is_installed(toolchain.prefix):
        if not installing:
            raise NotInstalled("The toolchain is not installed. Run `lhcreach doctor --install`.")
        install(toolchain.prefix)
    if missing := toolchain.missing():
        raise UserError(f"{missing[0]} is missing. `lhcreach doctor` says what to do.")
    return toolchain
