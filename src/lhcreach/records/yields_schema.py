"""The keys of a yields file, and their types."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Row = Annotated[list[float], Field(min_length=1)]
Terms = dict[str, Row]


class Entry(BaseModel):
    """An object with no unknown keys, whose numbers are finite and not text."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class ShapeEntry(Entry):
    up: Terms
    down: Terms


class ProcessEntry(Entry):
    name: str
    terms: Annotated[Terms, Field(min_length=1)]
    simulation_variances: Terms | None = None
    simulation_covariance: dict[str, Terms] | None = None
    normalisations: dict[str, float] = {}
    shapes: dict[str, ShapeEntry] = {}


class ChannelEntry(Entry):
    name: str | None = None
    processes: list[ProcessEntry] = []
    likelihood: Literal["poisson", "gaussian"] | None = None
    bins: list[str] = []
    observed: Row | None = None
    uncorrelated: Annotated[float, Field(ge=0, le=10)] = 0.0
    simulation_statistics: bool = True
    covariance: list[Row] | None = None


class FileEntry(ChannelEntry):
    """A file with one channel may give that channel's keys at the top."""

    format: Literal[1]
    coefficients: Annotated[list[str], Field(min_length=1)]
    channels: list[ChannelEntry] = []
    signal_strength: str | None = None
    method: str = "yields"
    scenario: str = "default"
    luminosity_fb: Annotated[float, Field(gt=0)] | None = None


LEVELS: dict[str | int, type[Entry]] = {
    "channels": ChannelEntry,
    "processes": ProcessEntry,
    "shapes": ShapeEntry,
}
"""The entries that each list or mapping holds."""
