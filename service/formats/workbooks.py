"""Excel workbooks. Every visible sheet that has a header is a table."""

from itertools import chain, islice

from hotroute.service.formats.columns import no_columns
from hotroute.service.formats.findings import Findings
from hotroute.service.formats.reader import Reader
from hotroute.service.formats.readers.tables import Row, read_table
from hotroute.service.formats.sources import Source
from hotroute.service.formats.splits import held_out, holding, split_called
from hotroute.service.formats.xlsx import MAX_COLUMNS, Workbook


def read_workbook(source: Source, found: Findings) -> None:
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
        where, cells = unread[0][1] if unread else (source.name, [])
        raise no_columns(where, [cell for cell in cells if cell], found.options)
    for place, _ in unread:
        found.skip("sheets without a text and a label column", place)


WORKBOOK = Reader("Excel", lambda source: source.suffix == ".xlsx", read_workbook)
