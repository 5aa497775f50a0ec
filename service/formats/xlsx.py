"""The rows of an `.xlsx` file, as text. Time and memory follow the cells that are filled.

The libraries for this either allocate a sheet's whole rectangle, or take seven times as long.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import lru_cache

from hotroute.service.formats.archives import members
from hotroute.service.formats.budget import LINES, LONGEST_TEXT, UNPACKED, VALUES, too_long
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.readers.tables import Row
from hotroute.service.formats.sources import Source
from hotroute.service.formats.xml_text import Element, elements

MAX_COLUMNS = 100

_DATE_STYLES = {*range(14, 23), *range(27, 37), 45, 47, *range(50, 59)}
_BUILT_IN = {"46": "[h]"} | dict.fromkeys(map(str, _DATE_STYLES), "d")
_LITERAL = re.compile(r'"[^"]*"|[\\_].|\[(?![hms]{1,2}\])[^\[\]]*\]')
_LONGEST_FORMAT = 255
_ESCAPE = re.compile(r"_x(00[0-9A-Fa-f]{2})_")


class Workbook:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parts = {str(part.path).lstrip("/").lower(): part for part in members(source)}
        self.sheets: list[tuple[str, bool, str]] = []
        """Each sheet's name for messages, whether it is visible, and its part."""
        self._epoch = datetime(1899, 12, 30)
        with self._damage_explained():
            main = _of_kind(self._links(""), "officeDocument")[0]
            links = self._links(main)
            for name, given, _ in self._elements(main, "sheet", "workbookPr"):
                if name == "sheet":
                    kind, part = links[{k.rpartition(":")[2]: v for k, v in given.items()}["id"]]
                    place = f"{source.name}, sheet {given['name'][:100]}"
                    if kind == "worksheet":
                        self.sheets.append(
                            (place, given.get("state", "visible") == "visible", part)
                        )
                elif given.get("date1904") in ("1", "true"):
                    self._epoch = datetime(1904, 1, 1)
            self._strings = [s for p in _of_kind(links, "sharedStrings") for s in self._shared(p)]
            self._formats = [f for part in _of_kind(links, "styles") for f in self._styles(part)]

    def rows(self, place: str, part: str) -> Iterator[Row]:
        """The rows that hold anything, each up to its last filled cell."""
        cells: list[str] = []
        pieces: list[str] = []
        number = column = 0
        budget = self._source.budget
        with self._damage_explained():
            for name, given, text in self._elements(part, "row", "c", "v", "t", "rPh"):
                if name == "c":
                    column = (
                        _column(given["r"].rstrip("0123456789")) if "r" in given else column + 1
                    )
                    if pieces and column <= MAX_COLUMNS and (cell := self._cell(given, pieces)):
                        cells += [""] * (column - len(cells))
                        cells[column - 1] = cell
                    pieces = []
                elif name == "row":
                    number = int(float(given.get("r", number + 1)))
                    if cells:
                        where = f"{place}, row {number}"
                        budget.spend(VALUES, cells.count(""), where)
                        budget.spend(UNPACKED, size := sum(map(len, cells)), where)
                        if size > LONGEST_TEXT:
                            raise too_long(where)
                        yield where, cells
                    cells, column = [], 0
                else:
                    _collect(pieces, name, text)

    def _cell(self, given: dict[str, str], pieces: list[str]) -> str:
        kind, value = given.get("t", "n"), "".join(pieces)
        if not value or kind == "e":
            return ""
        if kind == "s":
            return self._strings[abs(int(value))]
        if kind == "b":
            return "FALSE" if value in ("0", "false") else "TRUE"
        if kind == "d":
            return value.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
        if kind != "n":
            return _text(value)
        style, number = abs(int(given.get("s", 0))), float(value)
        if style < len(self._formats) and self._formats[style] and 0 <= number < 2_900_000:
            return self._date(number, self._formats[style])
        if value.isdecimal():
            return value
        return str(int(number)) if number.is_integer() else str(number)

    def _date(self, days: float, kind: str) -> str:
        span = timedelta(milliseconds=round(days * 86_400_000))
        if kind == "duration":
            return str(span)
        # Excel takes 1900 for a leap year.
        moment = self._epoch + span + timedelta(days < 60 and self._epoch.year < 1904)
        if not span.days:
            return str(moment.time())
        return str(moment.date() if moment.time() == time() else moment)

    def _shared(self, part: str) -> Iterator[str]:
        pieces: list[str] = []
        for name, _, text in self._elements(part, "si", "t", "rPh"):
            if name == "si":
                yield _text("".join(pieces))
                pieces = []
            else:
                _collect(pieces, name, text)

    def _styles(self, part: str) -> list[str]:
        """For each cell style, whether it shows a "date", a "duration" or neither."""
        codes, styles = dict(_BUILT_IN), list[str]()
        for name, given, _ in self._elements(part, "numFmt", "xf", "cellStyleXfs", "cellXfs"):
            if name == "numFmt":
                codes[given["numFmtId"]] = given["formatCode"][:_LONGEST_FORMAT]
            elif name == "xf":
                styles.append(_shown_as(codes.get(given.get("numFmtId", ""), "")))
            elif name == "cellXfs":
                return styles
            else:
                styles = []
        return []

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the part of each relationship, by its id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        return {
            given["Id"]: (
                given["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, given["Target"])).lstrip("/"),
            )
            for _, given, _ in self._elements(listing, "Relationship")
        }

    def _elements(self, name: str, *wanted: str) -> Iterator[Element]:
        part = self._parts.pop(name.lower())  # No part is read twice, however often it is named.
        data = part.load()
        part.budget.spend(LINES, data.count(b"<row"), self._source.name)
        return elements(part, data, wanted)

    @contextmanager
    def _damage_explained(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, OverflowError):
            cause = "this is not a whole workbook; save it again"
            raise FileError(self._source.name, cause) from None


def _of_kind(links: dict[str, tuple[str, str]], wanted: str) -> list[str]:
    return [part for kind, part in links.values() if kind == wanted]


def _collect(pieces: list[str], name: str, text: str) -> None:
    """The text within `rPh` is a pronunciation guide, which is no part of the cell."""
    if name == "rPh":
        del pieces[-1:]
    else:
        pieces.append(text)


def _text(value: str) -> str:
    if "_x" in value:
        value = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value).replace("\r\n", "\n")
    return value


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(letters)
    return sum((ord(c) - ord("A") + 1) * 26**n for n, c in enumerate(reversed(letters.upper())))


@lru_cache(maxsize=1024)
def _shown_as(code: str) -> str:
    letters = _LITERAL.sub("", code.lower()).partition(";")[0]
    return "duration" if "[" in letters else "date" if set(letters) & set("dmyhs") else ""
