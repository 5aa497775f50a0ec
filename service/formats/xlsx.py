"""The rows of an `.xlsx` file as text, read with openpyxl. Importing this also imports numpy.

It calls openpyxl's parsers directly. `load_workbook` would pad every gap between two cells,
refuse a file for a font or a fill that it does not know, and drop `x005F_` from texts.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring, iterparse

from openpyxl.packaging.relationship import get_dependents
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from hotroute.service.formats.archives import members
from hotroute.service.formats.budget import LINES, LONGEST_TEXT, UNPACKED, VALUES, too_long
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.rows import MAX_COLUMNS, Row
from hotroute.service.formats.sources import Source

_STRICT_NAMESPACES = {
    "http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS,
    "http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS,
}
"""Those of Excel's "Strict Open XML", each with the usual one, which is all that openpyxl knows."""
_MAIN = f"{{{SHEET_MAIN_NS}}}"
_TRUTH = {"1": "TRUE", "true": "TRUE", "0": "FALSE", "false": "FALSE"}
_EAST_ASIAN_DATES = dict.fromkeys((*range(27, 37), *range(50, 59)), "d")
_LONGEST_FORMAT = 255
_LAST_DAY = 2_900_000
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


class Workbook:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parts = {str(part.path).lstrip("/").lower(): part for part in members(source)}
        archive: Any = self  # Of an archive, openpyxl calls only `read`.
        with self._damage_explained():
            [main] = get_dependents(archive, "_rels/.rels").find(f"{REL_NS}/officeDocument")
            book: Any = WorkbookParser(archive, main.target, keep_links=False)
            book.parse()
            self.sheets = [
                (f"{source.name}, sheet {sheet.name[:100]}", sheet.state == "visible", link.target)
                for sheet in book.sheets
                if (link := book.rels[sheet.id]).Type == f"{REL_NS}/worksheet"
            ]
            """Each sheet's name for messages, whether it is visible, and its part."""
            self._epoch = book.wb.epoch
            parts = {link.Type.rpartition("/")[2]: link.target for link in book.rels.values()}
            strings = self._each(parts["sharedStrings"], "si") if "sharedStrings" in parts else ()
            self._strings = list(map(_plain_text, strings))
            self._dates = _date_styles(self.read(parts["styles"])) if "styles" in parts else {}

    def rows(self, place: str, part: str) -> Iterator[Row]:
        """The rows that hold anything, each up to its last filled cell."""
        parser = WorkSheetParser(io.BytesIO(), self._strings, data_only=True)
        with self._damage_explained():
            for element in self._each(part, "row"):
                number, cells = parser.parse_row(_simplified(element))
                texts = {c["column"]: self._text(c) for c in cells if c["column"] <= MAX_COLUMNS}
                if width := max((column for column in texts if texts[column]), default=0):
                    where, size = f"{place}, row {number}", sum(map(len, texts.values()))
                    row = [texts.get(column, "") for column in range(1, width + 1)]
                    self._source.budget.spend(VALUES, row.count(""), where)
                    self._source.budget.spend(UNPACKED, size, where)
                    if size > LONGEST_TEXT:
                        raise too_long(where)
                    yield where, row

    def read(self, part: str) -> bytes:
        """The XML of one file in the zip. None can be read twice, however often it is named."""
        data = self._parts.pop(part.lower()).load()
        markup = data.replace(b"\0", b"")  # XML may be UTF-16.
        if b"<!DOCTYPE" in markup:
            raise ValueError("its entities could expand past any limit")
        self._source.budget.spend(LINES, markup.count(b"<row"), self._source.name)
        elements = markup.count(b"<") - markup.count(b"</")
        self._source.budget.spend(VALUES, elements, self._source.name)
        for strict, usual in _STRICT_NAMESPACES.items():
            data = data.replace(strict.encode(), usual.encode())
        return data

    def _each(self, part: str, tag: str) -> Iterator[Element]:
        for _, element in iterparse(io.BytesIO(self.read(part))):
            if element.tag == f"{_MAIN}{tag}":
                yield element
                element.clear()

    def _text(self, cell: dict[str, Any]) -> str:
        """An error such as `#N/A` is an empty cell."""
        value, style = cell["value"], cell["style_id"]
        if value is None or cell["data_type"] == "e":
            return ""
        if isinstance(value, str):
            return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value).replace("\r\n", "\n")
        if cell["data_type"] == "n" and style in self._dates and 0 <= value < _LAST_DAY:
            value = from_excel(value, self._epoch, timedelta=self._dates[style])
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    @contextmanager
    def _damage_explained(self) -> Iterator[None]:
        try:
            yield
        except (ParseError, LookupError, ValueError, TypeError, AttributeError, OverflowError):
            cause = "this is not a whole workbook; save it again"
            raise FileError(self._source.name, cause) from None


def _simplified(row: Element) -> Any:
    """With inline strings and truth values as plain text: openpyxl refuses some valid ones."""
    for cell in row:
        if (kind := cell.get("t")) in ("inlineStr", "b"):
            text = "".join(map(_plain_text, cell.findall(f"{_MAIN}is")))
            text = text or cell.findtext(f"{_MAIN}v", "")
            cell[:], cell.attrib["t"] = [Element(f"{_MAIN}v")], "str"
            cell[0].text = _TRUTH.get(text) if kind == "b" else text
    return row


def _plain_text(string: Element) -> str:
    """A string's text, plain or in runs. Its other texts are a guide to saying it."""
    runs = (string, *string.findall(f"{_MAIN}r"))
    return "".join(run.findtext(f"{_MAIN}t", "") for run in runs)


def _date_styles(xml: bytes) -> dict[int, bool]:
    """The cell styles that show a date or a time, each with whether it is a duration."""
    root, codes = fromstring(xml), BUILTIN_FORMATS | _EAST_ASIAN_DATES
    for own in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[int(own.attrib["numFmtId"])] = own.attrib["formatCode"][:_LONGEST_FORMAT]
    used = (codes.get(int(xf.get("numFmtId", 0)), "") for xf in root.iterfind("{*}cellXfs/{*}xf"))
    return {n: is_timedelta_format(code) for n, code in enumerate(used) if is_date_format(code)}
