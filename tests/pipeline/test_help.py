import subprocess
import sys

import pytest
from typer.testing import CliRunner

from lhcreach.cli.main import application


def test_help_loads_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "lhcreach", "--help"]
    imported = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "typer" in imported and not imported & {"numpy", "rich"}


@pytest.mark.parametrize("verb", ["", "run", "fit", "tune", "cache", "cache prune"])
def test_help_cuts_no_summary_short_and_gives_flags_no_value(verb):
    text = CliRunner().invoke(application(), [*verb.split(), "--help"], terminal_width=78).stdout
    assert "Options" in text and "bool" not in text
    assert "..." not in text.partition("Commands")[2]
