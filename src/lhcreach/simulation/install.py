"""Installs the generators and their compilers from conda-forge into a private prefix."""

import asyncio
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from lhcreach.errors import ToolError, UserError

PACKAGES = (
    "python 3.11.*",
    "six",
    "numpy",
    "setuptools <70",
    "fortran-compiler",
    "cxx-compiler",
    "make",
    "pythia8 8.312.*",
    "delphes 3.5.1.*",
    "hepmc3",
    "lhapdf",
)
MADGRAPH = "mg5amcnlo 3.5.7.* py311*"
UNFINISHED = "lhcreach-install-unfinished"


def is_installed(prefix: Path) -> bool:
    return (prefix / "conda-meta").is_dir() and not (prefix / UNFINISHED).exists()


async def _solve_and_install(prefix: Path) -> None:
    import rattler

    # The baseline processor, so that the prefix runs on every node of a mixed cluster.
    baseline = rattler.Override.string("x86_64") if str(rattler.Subdir.current()).endswith("-64") else None
    machine = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides(archspec=baseline))
    gateway = rattler.Gateway()
    records = await rattler.solve(["conda-forge"], PACKAGES, gateway=gateway, virtual_packages=machine)
    # MadGraph goes in without its declared dependencies: they serve loop calculations and its own shower driver.
    found = await gateway.query(["conda-forge"], [rattler.Subdir.current()], [MADGRAPH], recursive=False)
    madgraph = max((record for group in found for record in group), key=lambda record: record.build_number)
    await rattler.install([*records, madgraph], prefix, show_progress=True)


def install(prefix: Path) -> None:
    """Does nothing where the prefix is complete, and starts afresh after an interrupted attempt."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_name(f"{prefix.name}.lock")):
        if is_installed(prefix):
            return
        if any(character.isspace() for character in str(prefix)):
            raise UserError(
                f"The compilers cannot run from '{prefix}'. Set LHCREACH_TOOLCHAIN to a path with no spaces."
            )
        prefix.mkdir(exist_ok=True)
        marker = prefix / UNFINISHED
        leftovers = [path for path in prefix.iterdir() if path != marker]
        if leftovers and not marker.exists():
            raise UserError(f"{prefix} holds other files. Set LHCREACH_TOOLCHAIN to a new or empty folder.")
        marker.touch()
        for path in leftovers:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        print(f"Installing MadGraph, Pythia and Delphes into {prefix} (0.7 GB to download).", file=sys.stderr)
        try:
            asyncio.run(_solve_and_install(prefix))
        except Exception as error:
            raise ToolError(
                f"Installing the toolchain failed: {error}\nRun the command again to retry."
            ) from error
        marker.unlink()
