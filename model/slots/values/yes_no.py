"""The type `yes_no`."""

from hotroute.model.slots.values.mentions import Mention, Strength
from hotroute.model.text.edits import Span
from hotroute.model.text.yes_no import ENDS_CLAUSE, yes_or_no


def mentions(text: str, window: Span, language: str) -> list[Mention]:
    """Unless the bot asked, only a whole message or a plain word before a comma counts."""
    if not (found := yes_or_no(text[slice(*window)], language)):
        return []
    start, end = window[0] + found.span[0], window[0] + found.span[1]
    is_plain = found.value is not None and (found.is_all or ENDS_CLAUSE.match(text, end))
    return [Mention((start, end), found.value, Strength.SURE if is_plain else Strength.ASKED)]
