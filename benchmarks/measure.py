"""One row of the benchmark table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """Two rates in the same unit, measured in the same run; higher is faster."""

    name: str
    unit: str
    ours: float
    peer: float
    peer_name: str

    @property
    def ratio(self) -> float:
        return self.ours / self.peer
