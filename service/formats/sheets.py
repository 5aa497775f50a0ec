"""Spreadsheets of users' messages, written so that every cell stays text, and read back by name."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from hotroute.model.runtime.files import replacing
from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.columns import column_key
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.rows import HEADER_WITHIN, Row, check_width, csv_rows
from hotroute.service.formats.sources import Source

SUFFIXES = (".xlsx", ".csv", ".tsv")

Cell = str | float | None
Record = tuple[str, dict[str, str]]
"""A row's location, and its cells by column."""

_FORMULA_STARTS = tuple("=+-@'\uff1d\uff0b\uff0d\uff20")
_ESCAPE_START = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # A workbook reads _x0041_ as A.
_WIDTH, _WIDEST = 14, 70


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Only its owner can read the file."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise FileError(path, f"a spreadsheet's name ends in {' or '.join(SUFFIXES)}")
    with replacing(path, 0o600) as file:
        file.write(_workbook(header, rows) if suffix == ".xlsx" else _csv(header, rows, suffix))


def read_sheet(source: Source, *needed: Sequence[str]) -> Iterator[Record]:
    """The header is the first row that has one name from each of `needed`."""
    wanted = " and one named ".join(" or ".join(map(repr, names[:3])) for names in needed)
    no_header = FileError(source.name, f"expected a header with a column named {wanted}")
    if source.suffix == ".xlsx":
        from hotroute.service.formats.xlsx import Workbook

        book = Workbook(source)
        tables = [list(book.rows(place, part)) for place, visible, part in book.sheets if visible]
    else:
        split = csv_rows(
            source, lambda top: _header_in(top, needed) is not None, lambda _: no_header
        )
        tables = [list(split)]
    tops = (_header_in((cells for _, cells in rows), needed) for rows in tables)
    found = [(rows, top) for rows, top in zip(tables, tops, strict=True) if top is not None]
    if not found:
        raise no_header
    for rows, top in found:
        yield from _records(rows[top], rows[top + 1 :], is_text=source.suffix != ".xlsx")


def _records(head: Row, rows: Sequence[Row], *, is_text: bool) -> Iterator[Record]:
    where, header = head
    keys = list(map(column_key, header))
    if twice := next((key for key, n in Counter(keys).items() if key.strip("_") and n > 1), None):
        raise FileError(where, f"two columns are named {excerpt(twice)}; rename one")
    for where, cells in rows:
        if is_text:
            check_width(where, cells, len(keys))
        if cells != header and any(cell.strip() for cell in cells):
            texts = map(_unescaped, cells) if is_text else cells
            yield where, dict(zip(keys, (text.strip() for text in texts), strict=False))


def _header_in(rows: Iterable[list[str]], needed: Sequence[Sequence[str]]) -> int | None:
    filled = ((index, cells) for index, cells in enumerate(rows) if any(map(str.strip, cells)))
    for index, cells in islice(filled, HEADER_WITHIN):
        keys = set(map(column_key, cells))
        if all(keys.intersection(names) for names in needed):
            return index
    return None


def _needs_quote(text: str) -> bool:
    """Whether a spreadsheet would read it as a formula, a number or a date."""
    return text.lstrip().startswith(_FORMULA_STARTS) or not any(map(str.isalpha, text))


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:] and _needs_quote(cell[1:]) else cell


def _csv(header: Sequence[str], rows: Iterable[Sequence[Cell]], suffix: str) -> bytes:
    text = io.StringIO()
    # With every text in quotes, a program that expects another separator splits no cell.
    dialect = "excel-tab" if suffix == ".tsv" else "excel"
    writer = csv.writer(text, dialect, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    for row in rows:
        writer.writerow(f"'{c}" if c and isinstance(c, str) and _needs_quote(c) else c for c in row)
    return text.getvalue().encode("utf-8-sig")


def _workbook(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    import openpyxl  # It imports numpy, which client commands otherwise do without.
    from openpyxl.utils import get_column_letter

    book, data = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    for row in (header, *rows):
        sheet.append([_ESCAPE_START.sub("_x005F_", c) if isinstance(c, str) else c for c in row])
    for column in sheet.iter_cols():
        for cell in column:
            if isinstance(cell.value, str):
                cell.data_type, cell.number_format = "s", "@"
        longest = max(len(str(cell.value or "")) for cell in column)
        letter = get_column_letter(column[0].column or 1)
        sheet.column_dimensions[letter].width = min(max(longest + 2, _WIDTH), _WIDEST)
    sheet.freeze_panes = "A2"
    book.save(data)
    return data.getvalue()
