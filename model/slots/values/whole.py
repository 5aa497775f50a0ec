"""A mention has no value if words beside it change its meaning and no rule has read them.

A rule reads "April 2" in "3 fortnights or so from April 2". The mention then grows over the words
before it, and has no value. Each type lists such words as `Touch`es.
"""

import re
from collections.abc import Iterable, Sequence
from re import Pattern
from typing import Literal, NamedTuple

from hotroute.model.slots.values.mentions import Mention
from hotroute.model.slots.values.phrase import Phrase, rule
from hotroute.model.text.edits import Span
from hotroute.model.text.words import overlap

_MOST_STEPS = 4  # How often one mention grows.


class Touch(NamedTuple):
    side: Literal["before", "after"]
    words: Pattern[str]
    mention: Pattern[str] | None
    unless_read: bool


def before(words: str, *, mention: str = "", unless_read: bool = False) -> Touch:
    """Tokens of a `Phrase` that change the meaning of a mention that follows them.

    With `mention`, only of a mention whose tokens match that. With `unless_read`, not where they
    are a part of another mention, as the 9 of "9 May 10 am" is.
    """
    return Touch(
        "before", rule(words), re.compile(f" (?:{mention}) ") if mention else None, unless_read
    )


def after(words: str, *, mention: str = "", unless_read: bool = False) -> Touch:
    """As `before`, for tokens that follow a mention."""
    return before(words, mention=mention, unless_read=unless_read)._replace(side="after")


NEGATION = before(
    r"(?:not|never|except|excluding|(?:other|rather) than|apart from|instead of"
    r"|(?:anything|any (?:day|time)|anytime) but)(?: (?:on|at|for|in))?(?: the)?"
)


def made_whole(
    mentions: Iterable[Mention], touches: Sequence[Touch], phrase: Phrase, read: Sequence[Span]
) -> list[Mention]:
    """`read` are the spans of the text's plain mentions, of this type and of its rivals."""
    if not (mentions := list(mentions)):
        return []
    found = []
    for touch in touches:
        spans = [match.span for match in phrase.matches(touch.words)]
        if touch.unless_read:
            spans = [span for span in spans if not any(overlap(span, other) for other in read)]
        found += [(touch, spans)] if spans else []
    return [_grown(mention, found, phrase) for mention in mentions]


def _grown(mention: Mention, found: Sequence[tuple[Touch, list[Span]]], phrase: Phrase) -> Mention:
    text, tokens = phrase.sent, phrase.tokens_of(mention.span)
    fitting = [
        (t.side, spans) for t, spans in found if not t.mention or t.mention.fullmatch(tokens)
    ]
    left = [span for side, spans in fitting if side == "before" for span in spans]
    right = [span for side, spans in fitting if side == "after" for span in spans]
    start, end = mention.span
    for _ in range(_MOST_STEPS):
        wider = (
            min((a for a, b in left if a < start and leads_to(text, b, start)), default=start),
            max((b for a, b in right if b > end and leads_to(text, end, a)), default=end),
        )
        if wider == (start, end):
            break
        start, end = wider
    is_same = (start, end) == mention.span
    return mention if is_same else Mention((start, end), None, mention.strength)


def leads_to(text: str, end: int, start: int) -> bool:
    """Whether two spans touch. They may share "the", as in "not the coming Friday"."""
    if start < end:
        return end - start == 3 and text[start:end].lower() == "the"
    return start - end < 20 and not text[end:start].strip()
