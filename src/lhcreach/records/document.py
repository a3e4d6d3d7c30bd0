"""A report as plain data: sections of paragraphs, tables and figures, and the layers that figures show.

Number sequences may be NumPy arrays. ``None``, NaN and infinities are gaps, and are all kept as ``None``.
A ``colour`` indexes one palette, where 0 is black; without it, the layers of a panel take turns.
"""

from collections.abc import Sequence, Sized
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from lhcreach.errors import UserError


def _with_gaps(numbers: Any) -> Any:
    values = np.asarray(numbers, dtype=float)
    return np.where(np.isfinite(values), values.astype(object), np.array(None)).tolist()


def _listed(values: Any) -> Any:
    return values.tolist() if isinstance(values, np.ndarray) else values


if TYPE_CHECKING:  # what may be passed; what is kept follows
    Number: TypeAlias = float | None
    Numbers: TypeAlias = Sequence[Number] | NDArray[Any]
    Matrix: TypeAlias = Sequence[Numbers] | NDArray[Any]
    Axis: TypeAlias = Numbers | Sequence[str]
    Many = Sequence
else:
    Number = Annotated[float | None, BeforeValidator(_with_gaps)]
    Numbers = Annotated[tuple[float | None, ...], BeforeValidator(_with_gaps)]
    Matrix = tuple[Numbers, ...]
    Axis = Annotated[tuple[str, ...] | Numbers, Field(union_mode="left_to_right"), BeforeValidator(_listed)]

    class Many:
        def __class_getitem__(cls, item):
            return tuple[item, ...]


Range: TypeAlias = tuple[Number, Number]
STRICT = ConfigDict(extra="forbid")


def _check_length(count: int, **sequences: Sized | None) -> None:
    for name, sequence in sequences.items():
        if sequence is not None and len(sequence) != count:
            raise ValueError(f"'{name}' has {len(sequence)} entries where {count} are needed")


def _check_grid(z: Matrix, rows: int, columns: int) -> None:
    _check_length(rows, z=z)
    for row in z:
        _check_length(columns, row_of_z=row)


def names_categories(axis: Axis) -> bool:
    """Whether an axis holds the names of its cells rather than their edges."""
    return any(isinstance(entry, str) for entry in axis)


def _cells(axis: Axis) -> int:
    return len(axis) if names_categories(axis) else max(len(axis) - 1, 0)


@dataclass(frozen=True, config=STRICT)
class Line:
    x: Numbers
    y: Numbers
    label: str = ""
    colour: int | None = None
    dashed: bool = False
    kind: Literal["line"] = "line"

    def __post_init__(self) -> None:
        _check_length(len(self.x), y=self.y)


@dataclass(frozen=True, config=STRICT)
class Points:
    x: Numbers
    y: Numbers
    errors: Numbers | None = None
    label: str = ""
    colour: int | None = None
    kind: Literal["points"] = "points"

    def __post_init__(self) -> None:
        _check_length(len(self.x), y=self.y, errors=self.errors)


@dataclass(frozen=True, config=STRICT)
class Band:
    """The area between two curves."""

    x: Numbers
    low: Numbers
    high: Numbers
    label: str = ""
    colour: int | None = None
    kind: Literal["band"] = "band"

    def __post_init__(self) -> None:
        _check_length(len(self.x), low=self.low, high=self.high)


@dataclass(frozen=True, config=STRICT)
class Histogram:
    edges: Numbers
    values: Numbers
    errors: Numbers | None = None
    label: str = ""
    colour: int | None = None
    filled: bool = False
    dashed: bool = False
    kind: Literal["histogram"] = "histogram"

    def __post_init__(self) -> None:
        _check_length(_cells(self.edges), values=self.values, errors=self.errors)


@dataclass(frozen=True, config=STRICT)
class Rule:
    """A dashed line where the coordinate ``axis`` equals ``value``."""

    axis: Literal["x", "y"]
    value: Number
    label: str = ""
    colour: int | None = None
    kind: Literal["rule"] = "rule"


@dataclass(frozen=True, config=STRICT)
class Span:
    """A shaded strip. An edge of ``None`` reaches the panel's border."""

    axis: Literal["x", "y"]
    low: Number
    high: Number
    label: str = ""
    colour: int | None = None
    kind: Literal["span"] = "span"


@dataclass(frozen=True, config=STRICT)
class Bars:
    """Horizontal bars. Several in a panel are grouped by category."""

    categories: Many[str]
    values: Numbers
    label: str = ""
    colour: int | None = None
    kind: Literal["bars"] = "bars"

    def __post_init__(self) -> None:
        _check_length(len(self.categories), values=self.values)


@dataclass(frozen=True, config=STRICT)
class Intervals:
    """One series of a forest plot: for each category, its intervals. ``None`` is an unbounded edge."""

    categories: Many[str]
    intervals: Many[Many[Range]]
    label: str = ""
    colour: int | None = None
    dashed: bool = False
    kind: Literal["intervals"] = "intervals"

    def __post_init__(self) -> None:
        _check_length(len(self.categories), intervals=self.intervals)


@dataclass(frozen=True, config=STRICT)
class Contours:
    """The line on which ``z``, of shape (y, x), equals ``level``. If ``filled``, where it is higher is shaded."""

    x: Numbers
    y: Numbers
    z: Matrix
    level: float
    label: str = ""
    colour: int | None = None
    dashed: bool = False
    filled: bool = False
    kind: Literal["contours"] = "contours"

    def __post_init__(self) -> None:
        _check_grid(self.z, len(self.y), len(self.x))


@dataclass(frozen=True, config=STRICT)
class Heatmap:
    """Cells coloured by ``z``, of shape (y, x). Each axis is bin edges or category names."""

    x: Axis
    y: Axis
    z: Matrix
    label: str = ""
    diverging: bool = False
    annotate: bool = False
    log: bool = False
    """Whether the colours follow the logarithm. Cells that are not positive then stay white."""
    kind: Literal["heatmap"] = "heatmap"

    def __post_init__(self) -> None:
        _check_grid(self.z, _cells(self.y), _cells(self.x))


@dataclass(frozen=True, config=STRICT)
class Boxes:
    """One box per cell, with an area proportional to ``z``, of shape (y, x)."""

    x_edges: Numbers
    y_edges: Numbers
    z: Matrix
    label: str = ""
    colour: int | None = None
    kind: Literal["boxes"] = "boxes"

    def __post_init__(self) -> None:
        _check_grid(self.z, _cells(self.y_edges), _cells(self.x_edges))


Layer: TypeAlias = Annotated[
    Line | Points | Band | Histogram | Rule | Span | Bars | Intervals | Contours | Heatmap | Boxes,
    Field(discriminator="kind"),
]


@dataclass(frozen=True, config=STRICT)
class Panel:
    """One pair of axes. Its labels may hold ``$...$`` mathematics."""

    layers: Many[Layer]
    x_label: str = ""
    y_label: str = ""
    title: str = ""
    log_x: bool = False
    log_y: bool = False
    x_range: Range | None = None
    y_range: Range | None = None


@dataclass(frozen=True, config=STRICT)
class Figure:
    """Panels, filled in row by row. With ``share_x``, later rows hang under the first like ratio panels."""

    name: str
    caption: str
    panels: Many[Panel]
    columns: Annotated[int, Field(ge=1)] = 2
    share_x: bool = False
    kind: Literal["figure"] = "figure"


@dataclass(frozen=True, config=STRICT)
class Table:
    name: str
    caption: str
    header: Many[str]
    rows: Many[Many[str]]
    kind: Literal["table"] = "table"

    def __post_init__(self) -> None:
        for row in self.rows:
            _check_length(len(self.header), row=row)


@dataclass(frozen=True, config=STRICT)
class Paragraph:
    text: str
    kind: Literal["paragraph"] = "paragraph"


Block: TypeAlias = Annotated[Paragraph | Table | Figure, Field(discriminator="kind")]


@dataclass(frozen=True, config=STRICT)
class Section:
    title: str
    blocks: Many[Block]


@dataclass(frozen=True, config=STRICT)
class Document:
    """A whole report. Its first section is the answer."""

    title: str
    subtitle: str
    sections: Many[Section]
    format: Literal[1] = 1


def write_document(document: Document, path: Path) -> None:
    path.write_bytes(TypeAdapter(Document).dump_json(document))


def read_document(path: Path) -> Document:
    try:
        return TypeAdapter(Document).validate_json(path.read_bytes())
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Run the study to write it.") from error
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise UserError(f"{path}: not a report of format 1 ({reason}). Run the study again.") from error
