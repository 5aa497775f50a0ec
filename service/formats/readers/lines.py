"""Text files with one example a line."""

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.sources import Source


def _read(source: Source, found: Findings) -> None:
    """The file names the domain, or its subfolder does if it is in one."""
    label = str(source.path.parent) if source.path.parent.name else source.path.stem
    found.declared.append(label)
    for number, line in source.lines():
        found.add_plain(source.line(number), label, line)


PLAIN_TEXT = Reader("one example a line", lambda source: source.suffix == ".txt", _read)
