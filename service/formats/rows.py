"""The rows of a table as text, and how a CSV file is split into them."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import VALUES, Budget
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.json_text import count_values
from hotroute.service.formats.sources import Source

Row = tuple[str, list[str]]
"""A row's location, for messages, and its cells."""

HEADER_WITHIN = 30
MAX_COLUMNS = 100
"""Of a workbook."""

_SEPARATORS = ",;\t|"


def csv_rows(
    source: Source,
    has_header: Callable[[list[list[str]]], bool],
    no_header: Callable[[list[str]], FileError],
) -> Iterator[Row]:
    """Splits at the first separator with which `has_header` accepts the rows near the top.

    If there is none, it raises what `no_header` makes of the first row.
    """
    lines = source.all_lines()
    top = [line[:10_000] for line in lines[:HEADER_WITHIN] if line.strip()]
    for separator in "\t" + _SEPARATORS if source.suffix == ".tsv" else _SEPARATORS:
        if has_header([_split(line, separator) for line in top]):
            return _rows(source, lines, separator)
    raise no_header(max((_split("".join(top[:1]), each) for each in _SEPARATORS), key=len))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rows(source: Source, lines: list[str], separator: str) -> Iterator[Row]:
    source.budget.spend(VALUES, sum(line.count(separator) for line in lines), source.name)
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield source.line(number), cells
            number = reader.line_num + 1
    except csv.Error as error:
        remedy = 'put the cell in quotes, and write each quote inside it twice ("")'
        raise FileError(source.line(number), f"a cell is malformed ({error}); {remedy}") from None


def check_width(where: str, cells: list[str], width: int) -> None:
    if extra := next((cell for cell in cells[width:] if cell.strip()), None):
        cause = f"{excerpt(extra)} is past the last column; quote text that holds the separator"
        raise FileError(where, cause)


def list_in_cell(where: str, column: str, cell: str, budget: Budget) -> Any:
    """A cell such as `["a", "b"]` or `a, b`. None if it is empty."""
    if not cell.startswith("["):
        names = [name.strip() for name in re.split("[,;|]", cell) if name.strip()]
        budget.spend(VALUES, len(names), where)
        return names or None
    count_values(cell, budget, where)
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise FileError(where, f"the cell under {excerpt(column)} is not a JSON list") from None
