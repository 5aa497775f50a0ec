"""Parquet, with the class names that the Hugging Face hub keeps in its metadata."""

import json
from collections.abc import Iterator
from typing import Any

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import LINES, LONGEST_TEXT, MIB, UNPACKED, too_long
from hotroute.service.formats.columns import find_columns, no_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.readers.tables import read_table
from hotroute.service.formats.rows import Row
from hotroute.service.formats.sources import Source

_BATCH_BYTES = 256 * MIB
_BATCH_ROWS = 1024


def _read(source: Source, found: Findings) -> None:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        cause = "reading Parquet needs an extra: pip install 'hotroute[parquet]'"
        raise FileError(source.name, cause) from None
    found.fallbacks.add("oos")
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.load()))
        read_table(_rows(source, file, _wanted(source, file, found), found), found)
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError):
        cause = "this is not a whole Parquet file; download or save it again"
        raise FileError(source.name, cause) from None


def _wanted(source: Source, file: Any, found: Findings) -> list[str]:
    """The columns that are read. The others are never unpacked."""
    schema = file.schema_arrow
    columns = find_columns(source.name, schema.names, found.options)
    if columns is None:
        raise no_columns(source.name, schema.names, found.options)
    wanted = []
    for index in columns.used():
        name = schema.names[index]
        if not schema.types[index].num_fields:
            wanted.append(name)
        elif index in (columns.text, columns.label):
            remedy = "choose another with --text-column or --label-column"
            raise FileError(
                source.name, f"each row of {excerpt(name)} has several values; {remedy}"
            )
        else:
            found.skip("columns that hold lists", name)
    label, kind = schema.names[columns.label], str(schema.types[columns.label])
    if "int" in kind and not kind.startswith("dictionary") and not _class_names(file, label):
        found.warnings.append(
            f"{source.name} has no names for its labels, so numbers name the domains."
        )
    return wanted


def _rows(source: Source, file: Any, wanted: list[str], found: Findings) -> Iterator[Row]:
    groups = [file.metadata.row_group(n) for n in range(file.metadata.num_row_groups)]
    source.budget.spend(LINES, sum(max(0, group.num_rows) for group in groups), source.name)
    chunks = (group.column(n) for group in groups for n in range(group.num_columns))
    sizes = [max(0, c.total_uncompressed_size) for c in chunks if c.path_in_schema in wanted]
    source.budget.spend(UNPACKED, sum(sizes), source.name)
    # One value may be as large as its column, and may be repeated in every row.
    rows_at_once = min(_BATCH_BYTES // max([1, *sizes]), _BATCH_ROWS)
    names, number = [_class_names(file, name) for name in wanted], 0
    yield source.name, wanted
    for batch in file.iter_batches(rows_at_once, columns=wanted, use_threads=False):
        source.budget.spend(UNPACKED, batch.nbytes, source.name)
        for values in zip(*(batch[name].to_pylist() for name in wanted), strict=True):
            where = f"{source.name}, row {(number := number + 1)}"
            yield where, [_text(where, *each) for each in zip(values, names, strict=True)]


def _class_names(file: Any, column: str) -> list[str]:
    try:
        features = json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        return list(map(str, features[column]["names"]))
    except (LookupError, TypeError):
        return []


def _text(where: str, value: object, names: list[str]) -> str:
    if isinstance(value, float) and (value.is_integer() or value != value):
        value = int(value) if value == value else None  # pandas keeps a gap among numbers as NaN.
    if names and isinstance(value, int):
        if value >= len(names):
            raise FileError(where, f"the class {value} has no name in the file's metadata")
        return names[value] if value >= 0 else ""  # The hub hides a label as -1.
    text = value.decode() if isinstance(value, bytes) else "" if value is None else str(value)
    if len(text) > LONGEST_TEXT:
        raise too_long(where)
    return text


PARQUET = Reader("Parquet", lambda source: source.suffix == ".parquet", _read)
