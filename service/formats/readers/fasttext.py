"""fastText's lines: `__label__rain will it pour`."""

import re

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.sources import Source

_SUFFIXES = (".txt", ".ft", ".train", ".test", ".valid", ".val", ".dev", "")
_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_SAMPLE_BYTES = 1 << 16


def _recognises(source: Source) -> bool:
    """By its first lines, so a page that only mentions the format is not taken for it."""
    if source.suffix not in _SUFFIXES:
        return False
    start = source.load()[:_SAMPLE_BYTES]
    lines = [line for line in start.splitlines() if line.strip()][:30]
    return 2 * sum(b"__label__" in line for line in lines) >= max(len(lines), 1)


def _read(source: Source, found: Findings) -> None:
    for number, line in source.lines():
        where, labels = source.line(number), _LABEL.findall(line)
        if not labels:
            found.skip("rows without a label", where)
            continue
        # fastText's own data sets put a comma between the label and the text.
        text = _LABEL.sub("", line).removeprefix(", ")
        found.add_plain(where, labels[0].removesuffix(","), text)
        for label in labels[1:]:
            found.skip("labels after the first of an example", label)


FASTTEXT = Reader("fastText", _recognises, _read)
