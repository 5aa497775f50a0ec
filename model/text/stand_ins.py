"""What a model reads in place of a masked value."""

import zlib
from collections.abc import Sequence

from hotroute.model.text.edits import EditedText, TextEdit
from hotroute.model.text.masking import EMAIL, NUMBER, PLACEHOLDER, SECRET

# Each is as long as its placeholder, so offsets hold.
_SHAPES = {EMAIL: "a@b.com", NUMBER: "555-0100", SECRET: "x7Kq2mP9"}
PLACEHOLDER_OF = {shape: placeholder for placeholder, shape in _SHAPES.items()}
_SIGNS = {EMAIL: "@", NUMBER: "#", SECRET: "*"}
_MADE_UP = {
    EMAIL: ("jane.doe@example.com", "sam82@mail.example.org", "kofi@example.net"),
    NUMBER: ("5550173942", "84620917", "+44 20 7946 0958", "202-555-0164", "913057"),
    SECRET: ("x7Kq2mP9", "sk-4fT9bQ1zLw83Hd6R", "maple42!"),
}


def with_shapes(masked: str) -> str:
    """Puts a look-alike value for each mask, so that rules can still spot, say, a phone number."""
    return PLACEHOLDER.sub(lambda found: _SHAPES[found[0]], masked)


def without_values(masked: str, edits: Sequence[TextEdit]) -> EditedText:
    """As an encoder reads it, with these other edits. A text of values alone has a sign for each.

    An encoder takes the word in `[number]` for a topic that all such texts share, so a correction
    to one would spread to the others. `python -m benchmarks.masking --only spread` measures that.
    """
    shaped, values = with_shapes(masked), list(PLACEHOLDER.finditer(masked))
    text = EditedText.of(shaped, [*edits, *(TextEdit(*each.span(), " ") for each in values)])
    if any(map(str.isalnum, text.text)):
        return text
    return EditedText.of(shaped, [*edits, *(TextEdit(*at.span(), _SIGNS[at[0]]) for at in values)])


def made_up_edits(masked: str) -> list[TextEdit]:
    """Values for an expert, which must find real ones as slots. They depend on this text alone."""
    lot = zlib.crc32(masked.encode())
    places = enumerate(PLACEHOLDER.finditer(masked), lot)
    return [TextEdit(*at.span(), _MADE_UP[at[0]][i % len(_MADE_UP[at[0]])]) for i, at in places]
