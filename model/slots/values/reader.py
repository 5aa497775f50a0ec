"""The built-in types of one utterance."""

import re
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from functools import cached_property
from typing import Any

from hotroute.model.schema.locales import Locale
from hotroute.model.schema.slot_types import BuiltIn
from hotroute.model.slots.values import (
    addresses,
    clock,
    datetimes,
    duration_mentions,
    linked_dates,
    moment_edges,
    money,
    numbers,
    periods,
    yes_no,
)
from hotroute.model.slots.values.mentions import Mention, Setting, Strength, longest
from hotroute.model.slots.values.phrase import Phrase
from hotroute.model.slots.values.translation import WITH_OWN_RULES, Translation, translated
from hotroute.model.slots.values.whole import NEGATION, Touch, made_whole
from hotroute.model.text.edits import Span
from hotroute.model.text.words import overlap, stands_alone

_MOMENTS = ("date", "date_range", "time", "datetime")
_FILLING = re.compile(
    r"""(?:[\s,.!?'"()~@]|\b(?:at|on|in|for|by|from|to|until|till?|since|starting|before|after|the
          |of|around|about|approximately|exactly|as|up|s|sharp|between|during|over|within|whole|entire
          |morning|afternoon|evening|night)\b)*""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE_BEFORE, _CODE_AFTER = re.compile(r"[^\W\d][-_/]$"), re.compile(r"[-_/][^\W\d]")
_LONGEST_SPAN = 200


class ValueReader:
    """Reads one window of a text, and each type at most once."""

    def __init__(self, text: str, window: Span, locale: Locale) -> None:
        self.text, self.window, self._locale = text, window, locale
        self._as_read: dict[tuple[BuiltIn, Setting], list[Mention]] = {}
        self._found: dict[tuple[BuiltIn, Setting], list[Mention]] = {}

    @cached_property
    def _phrase(self) -> Phrase:
        return Phrase(self.text, self.window, self._locale)

    @cached_property
    def _english(self) -> Translation | None:
        """The window with its dates and times in English, for a language that has such rules."""
        return translated(self.text, self.window, self._locale)

    @cached_property
    def _english_reader(self) -> "ValueReader":
        assert self._english
        return ValueReader(self._english.text, (0, len(self._english.text)), self._english.locale)

    def find(self, kind: BuiltIn, setting: Setting, *, asked: bool = False) -> list[Mention]:
        """Mentions that do not overlap. The 3 of "3 May" is no number, and no time."""
        if kind in _MOMENTS and self._english:
            return longest(
                self._english.as_sent(self._english_reader.find(kind, setting, asked=asked))
            )
        least = Strength.ASKED if asked else Strength.LIKELY
        found = [each for each in self._all(kind, setting) if each.strength >= least]
        if found and self._locale.language in ("en", *WITH_OWN_RULES):
            rivals = [other for other in _RIVALS.get(kind, ()) if other != kind]
            others = [
                m for o in rivals for m in self._all(o, setting) if m.strength is Strength.SURE
            ]
            spans = [other.span for other in longest(others)]
            read = {other.span for other in others if other.value is not None}
            found = [
                each
                for each in found
                if not any(_is_within(each.span, span) for span in spans)
                and not (each.value is None and each.span in read)
            ]
        return [self._as_shown(kind, each, setting) for each in longest(found)]

    def resolve(self, kind: BuiltIn, setting: Setting, span: Span) -> Mention | None:
        """The mention that gives its value to a span that is known to be of this type.

        A span within a longer mention is never read alone, as "Friday" is in "not Friday".
        It also has no value if, read alone, it gives another day or time than the whole.
        """
        if span[1] - span[0] > _LONGEST_SPAN:
            return None
        if kind in _MOMENTS and self._english:
            read = self._english_reader.resolve(kind, setting, self._english.span_of(span))
            return read and self._english.as_sent([read])[0]
        for outer in longest(each for each in self._all(kind, setting) if each.strength):
            if _is_within(span, outer.span):
                if outer.value is None or outer.strength is Strength.SURE:
                    part = self._covering(kind, setting, span) if kind in _MOMENTS else outer
                    is_same = part is None or part.value in (None, outer.value)
                    whole = outer if is_same else Mention(outer.span, None)
                    return self._as_shown(kind, whole, setting)
            elif overlap(span, outer.span) and outer.value is None:
                return outer
            elif kind == "money" and outer.span[0] < span[1] < outer.span[1]:
                return None  # The sign in "three $" is that of the next amount, "$ 200".
        mention = self._covering(kind, setting, span)
        if mention is None and span != self.window:
            mention = ValueReader(self.text, span, self._locale)._covering(kind, setting, span)
        return mention and self._as_shown(kind, mention, setting)

    def _covering(self, kind: BuiltIn, setting: Setting, span: Span) -> Mention | None:
        """The one mention in the span. The rest may be small words, or the time beside a date."""
        inside = longest(m for m in self._all(kind, setting) if _is_within(m.span, span, same=True))
        if not inside:
            return None
        best = max(inside, key=lambda m: (m.strength > Strength.ASKED, m.span[1] - m.span[0]))
        rest = [best.span]
        if other := _BESIDE.get(kind):
            beside = longest(m for m in self._all(other, setting) if not overlap(m.span, best.span))
            rest += [
                m.span for m in beside if m.strength > Strength.LIKELY and _is_within(m.span, span)
            ]
        edges = [span[0], *(edge for each in sorted(rest) for edge in each), span[1]]
        gaps = zip(edges[::2], edges[1::2], strict=True)
        return best if all(_FILLING.fullmatch(self.text, *gap) for gap in gaps) else None

    def _all(self, kind: BuiltIn, setting: Setting) -> list[Mention]:
        """Every mention. One that touches unread words of its own takes them, and has no value."""
        if (kind, setting) not in self._found:
            found = self._by_rules(kind, setting)
            if found and self._locale.language == "en" and (touches := _TOUCHES.get(kind)):
                plain = [each.span for each in longest(m for m in found if m.strength)]
                around = {at: span for span in plain for at in range(*span)}
                is_part = [_is_within(m.span, around.get(m.span[0], m.span)) for m in found]
                if any(touch.unless_read for touch in touches):
                    rivals = (m for o in _RIVALS.get(kind, ()) for m in self._by_rules(o, setting))
                    plain += [m.span for m in rivals if m.strength is Strength.SURE]
                grown = made_whole(found, touches, self._phrase, plain)
                found = [  # A part keeps its span, or it might outgrow the mention that was read.
                    new._replace(span=old.span) if part else new
                    for old, new, part in zip(found, grown, is_part, strict=True)
                ]
            self._found[kind, setting] = found
        return self._found[kind, setting]

    def _by_rules(self, kind: BuiltIn, setting: Setting) -> list[Mention]:
        if (kind, setting) not in self._as_read:
            found = self._read(kind, setting)
            self._as_read[kind, setting] = [m for m in found if self._stands_alone(kind, m.span)]
        return self._as_read[kind, setting]

    def _read(self, kind: BuiltIn, setting: Setting) -> Iterable[Mention]:
        text, window = self.text, self.window
        if kind in ("email", "url"):
            return (addresses.emails if kind == "email" else addresses.urls)(text, window)
        if kind == "yes_no":
            return yes_no.mentions(text, window, self._locale.language)
        if kind == "phone":
            from hotroute.model.slots.values.phones import phones

            return phones(text, window, self._locale)
        if kind in _MOMENTS:
            return self._moments(kind, setting)
        if kind == "duration":
            return duration_mentions.durations(self._phrase, setting)
        return (numbers.numbers if kind == "number" else money.amounts)(self._phrase, setting)

    def _moments(self, kind: BuiltIn, setting: Setting) -> Iterable[Mention]:
        text, window = self.text, self.window
        if self._english:
            return self._english.as_sent(self._english_reader._all(kind, setting))
        written = [] if kind == "date_range" else datetimes.written_in_full(text, window, setting)
        if self._locale.language != "en":
            return written
        phrase = self._phrase
        if kind == "date_range":
            starts, ends = (
                self._all("date", setting._replace(edge=e, in_range=True)) for e in ("start", "end")
            )
            return periods.periods(phrase, starts, ends, setting)
        if kind in ("date", "time"):
            read = linked_dates.linked_dates if kind == "date" else clock.TIMES.find
            return [*written, *linked_dates.as_bounds(phrase, list(read(phrase, setting)), setting)]
        days, clocks = self._all("date", setting), self._all("time", setting)
        if setting.edge:  # A month's last day is a date, but no moment.
            days = self._all("date", setting._replace(edge=None))
        return [*written, *datetimes.datetimes(phrase, days, clocks, setting)]

    def _as_shown(self, kind: BuiltIn, mention: Mention, setting: Setting) -> Mention:
        if kind == "time" and isinstance(mention.value, time):
            mention = datetimes.in_local_time(self._phrase, mention, setting)
        value, others = _shown(kind, mention.value), [_shown(kind, m) for m in mention.others]
        new = (each for at, each in enumerate(others) if each not in (None, value, *others[:at]))
        return mention._replace(value=value, others=tuple(new))

    def _stands_alone(self, kind: BuiltIn, span: Span) -> bool:
        """The digits of "QP-48213" are no value. A unit may follow a number, as in "5kg"."""
        text, (start, end) = self.text, span
        if kind == "number" and text[end : end + 1].isalpha() and text[end - 1].isdigit():
            unit = re.match(r"[a-z]{1,4}\b", text[end : end + 5])
            end += unit.end() if unit and unit[0] not in ("st", "nd", "rd", "th") else 0
        in_code = kind in ("number", "money", "phone") and (
            _CODE_BEFORE.search(text, max(0, start - 2), start)
            or (text[start] == "-" and text[start - 1 : start].isalnum())
            or (_CODE_AFTER.match(text, end) and text[end + 1].isupper())
        )
        return not in_code and stands_alone(text, start, end)


_TOUCHES: dict[BuiltIn, Sequence[Touch]] = {
    "number": [NEGATION],
    "money": [NEGATION],
    "duration": [NEGATION],
    "date": moment_edges.DATE,
    "date_range": moment_edges.DATE_RANGE,
    "time": moment_edges.TIME,
}
_BESIDE: dict[BuiltIn, BuiltIn] = {"date": "time", "time": "date"}
_RIVALS: dict[BuiltIn, tuple[BuiltIn, ...]] = {
    "number": ("date", "time", "email", "url"),
    "money": ("date", "time", "duration"),
    "time": ("date", "money", "duration"),
    "datetime": ("money",),
    "date": ("money", "time"),
    "date_range": ("money", "time", "date"),
}
"""A mention that lies within a longer and sure mention of one of these is a part of that."""


def _is_within(inner: Span, outer: Span, *, same: bool = False) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1] and (same or inner != outer)


def _shown(kind: BuiltIn, value: Any) -> Any:
    if isinstance(value, periods.Period):
        return {"from": value.first.isoformat(), "to": value.last.isoformat()}
    if isinstance(value, datetime) and kind != "datetime":
        value = value.date() if kind == "date" else value.time().replace(second=0)
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return value.isoformat() if isinstance(value, date) else value
