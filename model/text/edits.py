"""Changes to a text, kept so that a span of the result can be traced to the text as sent."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

Span = tuple[int, int]

_MARGIN = 1024  # Characters. An encoder reads about this much of each end of a long text.


class TextEdit(NamedTuple):
    start: int
    end: int
    replacement: str = ""


class EditedText(NamedTuple):
    sent: str
    text: str
    edits: Sequence[TextEdit] = ()
    """In order, and without overlaps."""
    places: Sequence[int] = ()
    """Where each edit's replacement starts in `text`."""
    unmasked: str | None = None
    """Where cleaning began with masking: the text before that. `sent` then has stand-ins."""

    @classmethod
    def of(cls, sent: str, edits: Iterable[TextEdit] = ()) -> Self:
        """An edit that starts inside an earlier one is left out."""
        if not edits:
            return cls(sent, sent, [], [])
        applied, places, parts, cursor, length = [], [], [], 0, 0
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if edit.start >= cursor:
                applied.append(edit)
                places.append(length + edit.start - cursor)
                parts += [sent[cursor : edit.start], edit.replacement]
                cursor, length = edit.end, places[-1] + len(edit.replacement)
        return cls(sent, "".join(parts) + sent[cursor:], applied, places)

    def sent_span(self, start: int, end: int) -> Span:
        """Any part of a replacement stands for all that it replaced."""
        first, last = bisect_right(self.places, start) - 1, bisect_left(self.places, end) - 1
        if first >= 0:
            past = self._past(first, start)
            start = self.edits[first].start if past < 0 else self.edits[first].end + past
        if last >= 0:
            end = self.edits[last].end + max(0, self._past(last, end))
        return start, max(start, end)

    def edited_span(self, start: int, end: int) -> Span:
        """The reverse of `sent_span`."""
        first = bisect_right(self.edits, start, key=lambda edit: edit.start) - 1
        last = bisect_left(self.edits, end, key=lambda edit: edit.start) - 1
        if first >= 0:
            inside = start < self.edits[first].end
            start = self.places[first] if inside else self._after(first, start)
        return start, self._after(last, end) if last >= 0 else end

    def _after(self, edit: int, offset: int) -> int:
        _, end, replacement = self.edits[edit]
        return self.places[edit] + len(replacement) + max(0, offset - end)

    def _past(self, edit: int, offset: int) -> int:
        return offset - self.places[edit] - len(self.edits[edit].replacement)


def ends_of(text: str) -> list[Span]:
    """The parts of a text that are worth cleaning: all of it, or both ends of a long one."""
    if len(text) <= 2 * _MARGIN:
        return [(0, len(text))]
    return [(0, _MARGIN), (len(text) - _MARGIN, len(text))]
