"""A Parquet file that is written whole or not at all, and that notices damage."""

import json
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import pyarrow.parquet as pq

from lhcreach.errors import UserError

FORMAT = 1
_HEADER = b"lhcreach"
_CHECKSUM = b"lhcreach.crc32"


class DamagedFileError(UserError):
    """A stored file is cut short or corrupt. Whoever made it can make it again."""


def write_columns(batches: Iterable[ak.Array], path: Path, header: Mapping[str, Any]) -> None:
    """Write one record per row, with a JSON header. The header is read after the last batch."""
    tables = (
        ak.to_arrow_table(columns, extensionarray=False, list_to32=True).replace_schema_metadata()
        for columns in batches
    )
    first = next(tables)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        options = {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True}
        with pq.ParquetWriter(partial, first.schema, **options) as writer:
            for table in chain([first], tables):
                writer.write_table(table.cast(first.schema))
            text = json.dumps({"format": FORMAT, **header}).encode()
            writer.add_key_value_metadata({_HEADER: text, _CHECKSUM: _checksum(text)})
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_header(path: Path) -> dict[str, Any]:
    """The JSON header, without reading any row."""
    with _opened(path) as file:
        return _header(file, path)


def read_columns(path: Path) -> tuple[ak.Array, dict[str, Any]]:
    """The rows and the header."""
    with _opened(path) as file:
        header = _header(file, path)
        table = file.read(use_threads=False)
        if table.num_rows != file.metadata.num_rows:
            raise ValueError("rows are missing")
        return ak.from_arrow(table.replace_schema_metadata()), header


def read_batches(path: Path, rows: int) -> Iterator[ak.Array]:
    """At most so many rows at a time."""
    with _opened(path) as file:
        missing = file.metadata.num_rows
        for batch in file.iter_batches(rows, use_threads=False):
            missing -= batch.num_rows
            yield ak.from_arrow(pa.table(batch).replace_schema_metadata())
        if missing:
            raise ValueError("rows are missing")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    with path.open("rb") as stream:
        try:
            yield pq.ParquetFile(
                stream, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
            )
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, ValueError) as error:
            raise DamagedFileError(
                f"{path}: the file is damaged or cut short ({str(error).strip()}). Copy or make it again."
            ) from error


def _header(file: Any, path: Path) -> dict[str, Any]:
    metadata = file.metadata.metadata or {}
    if _HEADER not in metadata and _CHECKSUM not in metadata:
        raise UserError(f"{path}: lhcreach did not write this Parquet file. Give the original event file.")
    if _checksum(metadata.get(_HEADER, b"")) != metadata.get(_CHECKSUM):
        raise ValueError("its header fails the checksum")
    header: dict[str, Any] = json.loads(metadata[_HEADER])
    if header["format"] > FORMAT:
        raise UserError(
            f"{path}: the file has format {header['format']}, and this lhcreach reads up to format {FORMAT}. "
            "Upgrade lhcreach."
        )
    return header


def _checksum(text: bytes) -> bytes:
    return str(zlib.crc32(text)).encode()
