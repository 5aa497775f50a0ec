"""Tables with a header: CSV, TSV and the sheets of an Excel workbook."""

import re
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import Any

from hotroute.service.formats.columns import (
    LABEL_NAMES,
    Columns,
    column_key,
    find_columns,
    no_columns,
)
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.phrases import nfc
from hotroute.service.formats.readers.records import read_row
from hotroute.service.formats.rows import (
    HEADER_WITHIN,
    MAX_COLUMNS,
    Row,
    check_width,
    csv_rows,
    list_in_cell,
)
from hotroute.service.formats.sources import Source
from hotroute.service.formats.splits import held_out, holding, split_called


def _read_csv(source: Source, found: Findings) -> None:
    has_header = partial(_has_header, found.options)
    no_header = partial(no_columns, source.line(1), options=found.options)
    if not read_table(csv_rows(source, has_header, no_header), found):
        _read_if_names(csv_rows(source, has_header, no_header), found)


def _has_header(options: ReadOptions, rows: list[list[str]]) -> bool:
    if columns := numbered_columns(options):
        return bool(rows) and all(len(row) > max(columns.text, columns.label) for row in rows[:3])
    try:
        return any(find_columns("", row, options) for row in rows) or _lists_names(rows)
    except FileError:
        return True  # The header is ambiguous. `read_table` reports that, with its line.


def _lists_names(rows: list[list[str]]) -> bool:
    """Whether it is one column, headed as labels are."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    is_one_column = len(filled) > 1 and all(len(row) == 1 for row in filled)
    return is_one_column and column_key(filled[0][0]) in (*LABEL_NAMES, "name")


def _read_if_names(rows: Iterable[Row], found: Findings) -> bool:
    """Returns False, and reads nothing, unless the table is a list of domains' names."""
    filled = (row for row in rows if any(cell.strip() for cell in row[1]))
    top = list(islice(filled, HEADER_WITHIN))
    if not _lists_names([cells for _, cells in top]):
        return False
    for where, cells in chain(top[1:], filled):
        name, *others = (cell for cell in cells if cell.strip())
        check_width(where, others, 0)
        found.names.setdefault(nfc(name).strip(), where)
        found.check(where, len(found.names), "domains", "max_domains")
    return True


def _read_workbook(source: Source, found: Findings) -> None:
    """Every visible sheet that has a header is a table."""
    from hotroute.service.formats.xlsx import Workbook

    book, read = Workbook(source), False
    unread: list[tuple[str, Row]] = []
    for place, visible, part in book.sheets:
        if not visible:
            found.skip("hidden sheets", place)
            continue
        rows = book.rows(place, part)
        if first := list(islice(rows, 1)):
            with holding(found, held_out(split_called(place.rpartition(", sheet ")[2]), place)):
                has_header = read_table(chain(first, rows), found, MAX_COLUMNS)
            if has_header:
                read = True
            else:
                unread.append((place, first[0]))
    if not read:
        for place, visible, part in book.sheets:
            if visible and _read_if_names(book.rows(place, part), found):
                return
        where, cells = unread[0][1] if unread else (source.name, [])
        raise no_columns(where, [cell for cell in cells if cell], found.options)
    for place, _ in unread:
        found.skip("sheets without a text and a label column", place)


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
    is_plain, last = len(used) == 2 and not columns.is_answer, max(used)
    for where, cells in rows:
        if cells == header:
            found.skip("repeats of the header", where)
            continue
        if is_plain and last < len(cells) <= width and (label := cells[columns.label].strip()):
            # Most rows of most tables, at half the cost of `read_row`.
            found.add_plain(where, label, cells[columns.text], is_row=True)
            continue
        check_width(where, cells, width)
        values: dict[int, Any] = {i: cells[i] if i < len(cells) else "" for i in used}
        for index in (columns.slots, columns.enabled_domains):
            if index is not None:
                cell = values[index].strip()
                values[index] = list_in_cell(where, header[index], cell, found.budget)
        read_row(where, {i: Node.at(where, value) for i, value in values.items()}, columns, found)


CSV = Reader("CSV", lambda source: source.suffix in (".csv", ".tsv"), _read_csv)
WORKBOOK = Reader("Excel", lambda source: source.suffix == ".xlsx", _read_workbook)
