"""Finding a person's words in stored text, however either was typed."""

import re
from dataclasses import dataclass
from functools import cached_property

from hotroute.model.text.masking import mask
from hotroute.model.text.normal import normal_form

_ALIKE = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201b\u02bc\u02bb\u2032\u00b4`", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u201f", '"')
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff", "")
)
_WORD_OUTSIDE_A_MASK = re.compile(r"\[\w+\]|(\w)")


@dataclass(frozen=True)
class Search:
    """It ignores case, spacing, and the kind of apostrophe, quotation mark or dash."""

    text: str

    def __call__(self, stored: str) -> bool:
        """A whole message is also found in its masked form."""
        folded = _folded(stored)
        return bool(self._typed) and (self._typed in folded or folded == self._masked)

    def is_masked(self) -> bool:
        """Whether masking changes the text, so that it is not stored as it was typed."""
        return mask(self.text) != self.text

    @cached_property
    def _typed(self) -> str:
        return _folded(self.text)

    @cached_property
    def _masked(self) -> str | None:
        """The masked text. None for a bare number or address, whose mask would match everyone's."""
        masked = _folded(mask(self.text))
        return masked if any(_WORD_OUTSIDE_A_MASK.findall(masked)) else None


def _folded(text: str) -> str:
    return " ".join(normal_form("NFKC", text.translate(_ALIKE)).casefold().split())
