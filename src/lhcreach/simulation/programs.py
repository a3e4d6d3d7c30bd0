"""Runs external programs, and explains their failures."""

import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lhcreach.cache import Cache
from lhcreach.errors import Interruption, ToolError
from lhcreach.simulation.toolchain import Toolchain
from lhcreach.simulation.watchdog import IDLE_SECONDS, idle_seconds, watched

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
    ticket: Path | None = None
    """A file that goes when the run ends. Its programs then stop, on whichever machine they are."""
    idle_seconds: float = field(default_factory=idle_seconds)

    @contextmanager
    def job(self, stage: str, key: str, title: str) -> Iterator["Job"]:
        """A scratch folder and a log for building one cache entry."""
        with tempfile.TemporaryDirectory(prefix="lhcreach-") as scratch:
            log = self.cache.log(stage, key)
            yield Job(title, Path(scratch), log, self.toolchain.environment(), self.ticket, self.idle_seconds)


@dataclass(frozen=True)
class Job:
    title: str
    folder: Path
    log: Path
    environment: Mapping[str, str]
    ticket: Path | None = None
    idle_seconds: float = IDLE_SECONDS

    def run(self, command: Sequence[str | Path], folder: str | Path = ".", stdin: str = "") -> None:
        """A zero exit code proves little: the caller checks what the program wrote."""
        program = Path(command[0]).name
        with self.log.open("ab") as log:
            try:
                process = subprocess.Popen(
                    command,
                    cwd=self.folder / folder,
                    env=self.environment,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                )
            except OSError as error:
                raise self.failure(f"{program} did not start ({error.strerror})") from error
        try:
            with process, watched(process, self.idle_seconds, (self.folder, self.log.parent), self.ticket):
                process.communicate(stdin.encode())
        except ToolError as reason:
            raise self.failure(f"{program} was stopped, as {reason}", type(reason)) from reason
        if process.returncode in (-signal.SIGKILL, -signal.SIGTERM):
            raise self.failure(f"{program} was killed, perhaps for lack of memory", Interruption)
        if process.returncode:
            raise self.failure(f"{program} ended with status {process.returncode}")

    def output(self) -> str:
        return COLOUR_CODE.sub("", self.log.read_text(errors="replace"))

    def failure(self, problem: str, kind: type[ToolError] = ToolError) -> ToolError:
        lines = [line.strip()[:300] for line in self.output().splitlines() if line.strip()]
        hits = [n for n, line in enumerate(lines) if TELLING.search(line) and not HARMLESS.search(line)]
        # A message that ends in a colon goes on in the next line.
        telling = [line for n in hits for line in lines[n : n + 1 + lines[n].endswith(":")]]
        quoted = "".join(f"    {line}\n" for line in list(dict.fromkeys(telling))[:10] or lines[-10:])
        return kind(f"{self.title} failed: {problem}.\n{quoted}The whole log is {self.log}")
