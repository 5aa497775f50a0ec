"""Excel workbooks. Every visible sheet that has a header is a table."""

import io
import warnings
from datetime import datetime, time
from itertools import islice

from hotroute.service.formats.columns import no_columns
from hotroute.service.formats.findings import Findings
from hotroute.service.formats.sources import FileError, Source, open_archive
from hotroute.service.formats.tables import Row, read_table

MAX_COLUMNS = 100
MAX_ROWS = 1 << 20
"""Over all sheets; as many as Excel allows one."""


def read_workbook(source: Source, found: Findings) -> None:
    open_archive(source)
    sheets = read_sheets(source, found)
    unread = [title for title, rows in sheets.items() if not read_table(rows, found)]
    if len(unread) == len(sheets):
        where, cells = next((rows[0] for rows in sheets.values()), (source.name, []))
        raise no_columns(where, [cell for cell in cells if cell], found.options)
    for title in unread:
        found.skip("sheets without a text and a label column", f"{source.name}, sheet {title}")


def read_sheets(source: Source, found: Findings) -> dict[str, list[Row]]:
    import openpyxl  # It imports numpy, which client commands otherwise do without.

    sheets: dict[str, list[Row]] = {}
    left = MAX_ROWS
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(source.load()), read_only=True, data_only=True)
            for sheet in book.worksheets:
                place = f"{source.name}, sheet {sheet.title}"
                if sheet.sheet_state != "visible":
                    found.skip("hidden sheets", place)
                    continue
                # Programs other than Excel often record a wrong extent.
                sheet.reset_dimensions()
                rows = sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True)
                for number, values in enumerate(islice(rows, left + 1), 1):
                    left -= 1
                    if values.count(None) < len(values):
                        cells = [_text(value) for value in values]
                        sheets.setdefault(sheet.title, []).append((f"{place}, row {number}", cells))
    except Exception as error:  # openpyxl passes on whatever a damaged part makes it raise.
        raise FileError(source.name, "this is not a whole workbook; save it again") from error
    if left < 0:
        raise FileError(source.name, f"it has more than {MAX_ROWS:,} rows; split it")
    return sheets


def _text(value: object) -> str:
    if value is None or value in ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!"):
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
