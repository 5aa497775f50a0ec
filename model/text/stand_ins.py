"""What a model reads in place of a masked value."""

import zlib

from hotroute.model.text.edits import Edit
from hotroute.model.text.masking import EMAIL, NUMBER, PLACEHOLDER, SECRET

# Each is as long as its placeholder, so offsets hold.
_SHAPES = {EMAIL: "a@b.com", NUMBER: "555-0100", SECRET: "x7Kq2mP9"}
# An encoder would read the word in `[email]` as a topic. These signs mean little to it.
SIGNS = {EMAIL: "@", NUMBER: "#", SECRET: "*"}
_MADE_UP = {
    EMAIL: ("jane.doe@example.com", "sam82@mail.example.org", "kofi@example.net"),
    NUMBER: ("5550173942", "84620917", "+44 20 7946 0958", "202-555-0164", "913057"),
    SECRET: ("x7Kq2mP9", "sk-4fT9bQ1zLw83Hd6R", "maple42!"),
}


def with_shapes(masked: str) -> str:
    """For rules that know a value by its shape, as that a phone number is part of a signature."""
    return PLACEHOLDER.sub(lambda found: _SHAPES[found[0]], masked)


def sign_edits(masked: str) -> list[Edit]:
    return [Edit(*found.span(), SIGNS[found[0]]) for found in PLACEHOLDER.finditer(masked)]


def made_up_edits(masked: str) -> list[Edit]:
    """Values for an expert, which must find real ones as slots. They depend on this text alone."""
    lot = zlib.crc32(masked.encode())
    places = enumerate(PLACEHOLDER.finditer(masked), lot)
    return [Edit(*at.span(), _MADE_UP[at[0]][i % len(_MADE_UP[at[0]])]) for i, at in places]
