"""Bold, script and full-width letters. Most encoders read a word of them as an unknown token."""

import re
import unicodedata

from hotroute.model.text.edits import TextEdit, ends_of

_STYLED = re.compile(
    "[\U0001d400-\U0001d6a3\uff21-\uff3a\uff41-\uff5a\u2102\u210a-\u2112\u2115\u2119-\u211d"
    "\u2124\u2128\u212c\u212d\u212f-\u2131\u2133\u2134]+|[\U0001d7ce-\U0001d7ff]+"
)


def styled_edits(text: str) -> list[TextEdit]:
    """Each run of styled letters or digits becomes plain ones."""
    if text.isascii():
        return []
    runs = (run for start, end in ends_of(text) for run in _STYLED.finditer(text, start, end))
    return [TextEdit(*run.span(), unicodedata.normalize("NFKC", run[0])) for run in runs]
