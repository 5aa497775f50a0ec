"""Tables with a header: CSV and TSV here, and the sheets of a workbook."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import VALUES, Budget
from hotroute.service.formats.columns import Columns, find_columns, no_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings
from hotroute.service.formats.json_text import count_values
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.reader import Reader
from hotroute.service.formats.readers.records import read_row
from hotroute.service.formats.sources import Source

Row = tuple[str, list[str]]
"""A row's location, for messages, and its cells."""

HEADER_WITHIN = 30
SEPARATORS = ",;\t|"


def read_csv(source: Source, found: Findings) -> None:
    """Uses the first separator with which a line near the top is a valid header."""
    data = source.load_lines()
    top = top_lines(source, data)
    for separator in "\t" + SEPARATORS if source.suffix == ".tsv" else SEPARATORS:
        rows = [(source.name, split_line(line, separator)) for line in top]
        if _has_header(rows, found.options):
            read_table(csv_rows(source, data, separator), found)
            return
    first = max((split_line("".join(top[:1]), separator) for separator in SEPARATORS), key=len)
    raise no_columns(source.line(1), first, found.options)


def top_lines(source: Source, data: bytes) -> list[str]:
    """Where the header may be."""
    top = islice(source.all_lines(data), HEADER_WITHIN)
    return [line[:10_000] for line in top if line.strip()]


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _has_header(rows: Sequence[Row], options: ReadOptions) -> bool:
    if columns := numbered_columns(options):
        return bool(rows) and all(len(c) > max(columns.text, columns.label) for _, c in rows[:3])
    try:
        return any(find_columns(where, cells, options) for where, cells in rows)
    except FileError:
        return True  # The header is ambiguous. `read_table` reports that, with its line.


def csv_rows(source: Source, data: bytes, separator: str) -> Iterator[Row]:
    source.budget.spend(VALUES, data.count(separator.encode()), source.name)
    lines = source.all_lines(data)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield source.line(line), cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'put the cell in quotes, and write each quote inside it twice ("")'
        raise FileError(source.line(line), f"a cell is malformed ({error}); {remedy}") from None


def numbered_columns(options: ReadOptions) -> Columns | None:
    """Columns given by number belong to a table without a header."""
    numbers = [options.text_column or "", options.label_column or ""]
    if all(re.fullmatch(r"[1-9][0-9]?", number) for number in numbers):
        return Columns(int(numbers[0]) - 1, int(numbers[1]) - 1)
    return None


def read_table(rows: Iterable[Row], found: Findings, width: int = 0) -> bool:
    """Returns False, and reads nothing, if there is no header. A row may have `width` cells."""
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if columns := numbered_columns(found.options):
        width = max(width, columns.text + 1, columns.label + 1, len(top[0][1]) if top else 0)
        _read_body(chain(top, filled), [], columns, found, width)
        return True
    for index, (where, header) in enumerate(top):
        if columns := find_columns(where, header, found.options):
            for above, _ in top[:index]:
                found.skip("rows above the header", above)
            _read_body(chain(top[index + 1 :], filled), header, columns, found, width)
            return True
    return False


def _read_body(
    rows: Iterable[Row], header: list[str], columns: Columns, found: Findings, width: int
) -> None:
    width, used = max(width, len(header)), columns.used()
    is_plain, last = len(used) == 2, max(used)
    for where, cells in rows:
        if cells == header:
            found.skip("repeats of the header", where)
            continue
        if is_plain and last < len(cells) <= width and (label := cells[columns.label].strip()):
            # Most rows of most tables, at half the cost of `read_row`.
            found.add_plain(where, label, cells[columns.text])
            continue
        if extra := next((cell for cell in cells[width:] if cell.strip()), None):
            cause = f"{excerpt(extra)} is past the last column; quote text that holds the separator"
            raise FileError(where, cause)
        values: dict[int, Any] = {i: cells[i] if i < len(cells) else "" for i in used}
        for index in (columns.slots, columns.enabled_domains):
            if index is not None:
                cell = values[index].strip()
                values[index] = list_in_cell(where, header[index], cell, found.budget)
        read_row(where, _nodes(where, values), columns, found)


def _nodes(where: str, values: dict[int, Any]) -> dict[int, Node]:
    return {index: Node(value, lambda _: where) for index, value in values.items()}


def list_in_cell(where: str, column: str, cell: str, budget: Budget) -> Any:
    if not cell.startswith("["):
        names = [name.strip() for name in re.split("[,;|]", cell) if name.strip()]
        budget.spend(VALUES, len(names), where)
        return names or None
    count_values(cell, budget, where)
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        raise FileError(where, f"the cell under {excerpt(column)} is not a JSON list") from None


CSV = Reader("CSV", lambda source: source.suffix in (".csv", ".tsv"), read_csv)
