"""The peer of `cls-limit`. As a program, it takes a workspace's file."""

import json
import sys
from pathlib import Path

import pyhf
from pyhf.infer.intervals.upper_limits import toms748_scan

BRACKET = (0.1, 3.0)
"""pyhf's own starts at a NaN."""


def upper_limits(workspace: pyhf.Workspace) -> list[float]:
    """The observed one, and then the five expected ones."""
    observed, band = toms748_scan(workspace.data(pdf := workspace.model()), pdf, *BRACKET)
    return [float(limit) for limit in (observed, *band)]


if __name__ == "__main__":
    print(json.dumps(upper_limits(pyhf.Workspace(json.loads(Path(sys.argv[1]).read_text())))))
