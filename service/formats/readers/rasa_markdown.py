"""The Markdown training data of Rasa 1 and 2."""

import re
from collections.abc import Iterator

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.readers.rasa import SECTIONS, Item, read_section
from hotroute.service.formats.sources import Source

_HEADING = re.compile(rf"#{{1,6}}\s*({'|'.join(SECTIONS)})\s*:(.*)", re.IGNORECASE)
_ANY_HEADING = re.compile(rf"#[ \t]{{0,9}}(?:{'|'.join(SECTIONS)}) ?:".encode(), re.IGNORECASE)
_COMMENT_EDGE = re.compile("(<!--|-->)")


def _recognises(source: Source) -> bool:
    """A page that only shows the format has its first heading in a code fence."""
    if source.suffix not in (".md", ".markdown"):
        return False
    data = source.load().replace(b"\0", b"")  # So that UTF-16 is refused as that.
    heading = _ANY_HEADING.search(data)
    if heading is None or data.count(b"```", 0, heading.start()) % 2:
        return False
    line = data[max(data.rfind(end, 0, heading.start()) for end in b"\r\n") + 1 : heading.start()]
    return b"`" not in line


def _read(source: Source, found: Findings) -> None:
    section: tuple[str, str, list[Item]] | None = None
    for where, line in _without_comments(source):
        if line.startswith("##") or _HEADING.match(line):
            if section:
                read_section(*section, found)
            heading = _HEADING.match(line)
            section = (heading[1].lower(), heading[2].strip(), []) if heading else None
        elif line[0] in "-*+" and line.strip("-*"):
            if section is None:
                remedy = "start its section with '## intent:', 'synonym:', 'regex:' or 'lookup:'"
                raise FileError(where, f"{excerpt(line)} is in no section; {remedy}")
            section[2].append((where, line[1:].strip()))
        elif section and section[0] == "lookup":
            found.skip("lookup tables in other files", line)
        else:
            found.skip("lines among examples that do not start with '-'", where)
    if section:
        read_section(*section, found)


def _without_comments(source: Source) -> Iterator[Item]:
    opened = None
    for number, line in source.lines():
        kept = []
        for piece in _COMMENT_EDGE.split(line):
            if opened:
                opened = None if piece == "-->" else opened
            elif piece == "<!--":
                opened = number
            else:
                kept.append(piece)
        if text := "".join(kept).strip():
            yield source.line(number), text
    if opened:
        raise FileError(source.line(opened), "this comment is never closed; end it with -->")


RASA_MARKDOWN = Reader("Rasa", _recognises, _read)
