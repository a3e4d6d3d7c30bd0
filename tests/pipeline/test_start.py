"""What a command loads before it answers. Each runs in a Python of its own."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lhcreach.cli.main import application


def imported(*words, folder=None):
    command = [sys.executable, "-X", "importtime", "-m", "lhcreach", *words]
    finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}


def test_help_loads_no_large_library():
    found = imported("--help")
    assert "typer" in found and not found & {"numpy", "pydantic", "rich"}


@pytest.mark.parametrize("verb", ["", "run", "fit", "tune", "cache", "cache prune"])
def test_help_cuts_no_summary_short_and_gives_flags_no_value(verb):
    text = CliRunner().invoke(application(), [*verb.split(), "--help"], terminal_width=78).stdout
    assert "Options" in text and "bool" not in text
    assert not any(line.endswith("...") for line in text.splitlines()[1:])
