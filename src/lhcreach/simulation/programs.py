"""Runs external programs, and explains their failures."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lhcreach.cache import Cache
from lhcreach.errors import ToolError
from lhcreach.simulation.toolchain import Toolchain

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
TELLING = re.compile(
    r"error|abort|fail|invalid|exception|segmentation|no space|not found|^str :|NoDiagram", re.I
)
HARMLESS = re.compile(
    r"command not executed|Error and Warning Messages|no errors or warnings|from pickle|-Werror"
)


@dataclass(frozen=True)
class Workshop:
    """What every simulation task needs: the programs, and the place for their results."""

    toolchain: Toolchain
    cache: Cache

    @contextmanager
    def job(self, stage: str, key: str, title: str) -> Iterator["Job"]:
        """A scratch folder and a log for building one cache entry."""
        with tempfile.TemporaryDirectory(prefix="lhcreach-") as scratch:
            yield Job(title, Path(scratch), self.cache.log(stage, key), self.toolchain.environment())


@dataclass(frozen=True)
class Job:
    title: str
    folder: Path
    log: Path
    environment: Mapping[str, str]

    def run(self, command: Sequence[str | Path], folder: str | Path = ".", stdin: str = "") -> None:
        """A zero exit code proves little: the caller checks what the program wrote."""
        program = Path(command[0]).name
        with self.log.open("ab") as log:
            try:
                result = subprocess.run(
                    command,
                    cwd=self.folder / folder,
                    env=self.environment,
                    input=stdin.encode(),
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    check=False,
                )
            except OSError as error:
                raise self.failure(f"{program} did not start ({error.strerror})") from error
        if result.returncode:
            raise self.failure(f"{program} ended with status {result.returncode}")

    def output(self) -> str:
        return COLOUR_CODE.sub("", self.log.read_text(errors="replace"))

    def failure(self, problem: str) -> ToolError:
        lines = [line.strip()[:300] for line in self.output().splitlines() if line.strip()]
        hits = [n for n, line in enumerate(lines) if TELLING.search(line) and not HARMLESS.search(line)]
        # A message that ends in a colon goes on in the next line.
        telling = [line for n in hits for line in lines[n : n + 1 + lines[n].endswith(":")]]
        quoted = "".join(f"    {line}\n" for line in list(dict.fromkeys(telling))[:10] or lines[-10:])
        return ToolError(f"{self.title} failed: {problem}.\n{quoted}The whole log is {self.log}")
