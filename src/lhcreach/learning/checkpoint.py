"""The state of an unfinished training, as arrays in one file."""

import time
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

State = Mapping[str, Mapping[str, Tensor]]
EVERY_SECONDS = 15.0


class Checkpoint:
    """Without a path, nothing is kept."""

    def __init__(self, path: Path | None = None, every_seconds: float = EVERY_SECONDS) -> None:
        self.path, self.every_seconds, self._saved = path, every_seconds, time.monotonic()

    @property
    def is_due(self) -> bool:
        return self.path is not None and time.monotonic() >= self._saved + self.every_seconds

    def save(self, state: State) -> None:
        assert self.path is not None
        arrays = {f"{g}/{name}": t.numpy(force=True) for g, own in state.items() for name, t in own.items()}
        partial = self.path.with_name(f"{self.path.name}.partial")
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        partial.replace(self.path)
        self._saved = time.monotonic()

    def load(self) -> State:
        """Empty where there is none, or a damaged one."""
        if self.path is None:
            return {}
        state: dict[str, dict[str, Tensor]] = {}
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                for key, array in stored.items():
                    group, _, name = key.partition("/")
                    state.setdefault(group, {})[name] = torch.from_numpy(array)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return {}
        return state
