"""What the rules of every type produce, and what they are told."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from hotroute.model.schema.slot_types import Prefer
from hotroute.model.slots.values.phrase import Match, Phrase, rule
from hotroute.model.text.edits import Span


class Strength(IntEnum):
    """How plainly a mention is of its type."""

    ASKED = 0
    """Only if an expert marks it or the bot asked for it, as "7" is a time."""
    LIKELY = 1
    SURE = 2


class Mention(NamedTuple):
    span: Span
    value: Any
    """None where it cannot be read, as in "30 February" and "every Friday"."""
    strength: Strength = Strength.SURE
    others: tuple[Any, ...] = ()
    """Less likely readings, as 01:00 is for "lunch at 1". They become the slot's `alternatives`."""
    is_doubtful: bool = False
    """Whether the value may be wrong. With this or `others`, the confidence is at most 0.5."""


class Setting(NamedTuple):
    now: datetime
    prefer: Prefer | None = None
    edge: Literal["start", "end"] | None = None
    """Which day of a month or a week the slot's name asks for."""
    in_range: bool = False
    """Whether dates are read as the ends of a `date_range`."""


class RuleSet:
    """Expressions over the tokens of a `Phrase`, each with the function that reads its matches."""

    def __init__(self, *rules: tuple[str, Callable[[Match, Setting], Mention | None]]) -> None:
        self._rules = [(rule(pattern), read) for pattern, read in rules]

    def find(self, phrase: Phrase, setting: Setting) -> Iterator[Mention]:
        """A function raises for a value that does not exist, and the mention then has none."""
        for pattern, read in self._rules:
            for match in phrase.matches(pattern):
                try:
                    mention = read(match, setting)
                except (ValueError, OverflowError):
                    mention = Mention(match.span, None)
                if mention:
                    yield mention


def longest(mentions: Iterable[Mention]) -> list[Mention]:
    """In the order of the text, without those that overlap a longer or an earlier one."""
    taken: set[int] = set()
    kept = []
    ranked = sorted(mentions, key=lambda m: (m.span[0] - m.span[1], -m.strength, m.value is None))
    for each in ranked:
        if taken.isdisjoint(places := range(*each.span)):
            taken.update(places)
            kept.append(each)
    return sorted(kept, key=lambda mention: mention.span)
