"""An entry's list of files with their checksums, by which damage is noticed."""

import json
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path

SEAL = ".seal.json"


@dataclass(frozen=True)
class Seal:
    seconds: float
    """How long the entry took to make."""
    files: dict[str, list[int]]
    """Each one's size and CRC-32."""

    @property
    def size(self) -> int:
        return sum(size for size, _ in self.files.values())


def _summary(path: Path) -> list[int]:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
        return [stream.tell(), checksum]


def write_seal(entry: Path, seconds: float) -> None:
    paths = (path for path in entry.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    files = {str(path.relative_to(entry)): _summary(path) for path in paths}
    (entry / SEAL).write_text(json.dumps(asdict(Seal(round(seconds, 3), files))))


def read_seal(entry: Path) -> Seal | None:
    try:
        return Seal(**json.loads((entry / SEAL).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
        return None


def is_whole(entry: Path) -> bool:
    """Whether every file is as it was written."""
    return (seal := read_seal(entry)) is not None and all(
        (entry / name).is_file() and _summary(entry / name) == stated for name, stated in seal.files.items()
    )
