"""Emoji. Most encoders read each one, together with any word that it touches, as one unknown token.

A language model wrote the meanings for this project.
"""

import re
import unicodedata

from hotroute.model.text.edits import TextEdit, ends_of

PICTURES = "\u2300-\u23ff\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001f3fa\U0001f400-\U0001faff"
"""For a character class. Skin tones are left out: they do not change what an emoji means."""
_MODIFIERS = "\ufe0e\ufe0f\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f"
_RUN = re.compile(f"[{PICTURES}][{PICTURES}{_MODIFIERS}]*|\ufe0f?\u20e3")
_PICTURE = re.compile(f"[{PICTURES}]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_\u2776-\u2793\U0001f100-\U0001f10c]")
_MOST_NAMES = 4

# Where Unicode's name describes the drawing, or is too like the name of its opposite.
_MEANINGS = {
    picture: meaning
    for meaning, pictures in {
        "yes, okay": "👍👌✅✔☑🆗",
        "no, dislike": "👎❌❎✖🚫⛔🙅",
        "hello": "👋",
        "thank you": "🙏",
        "angry": "😡😠🤬😤",
        "sad": "😢😭😞😔☹🙁💔",
        "happy": "😀😃😄😁😊🙂☺",
        "laughing": "😂🤣😆",
        "love": "❤♥😍🥰💕💖",
        "confused": "🤔😕❓❔🤷",
        "sunny": "☀🌞",
        "phone call": "☎📞",
    }.items()
    for picture in pictures
}
_DRAWING = re.compile(r"\b(black|white|heavy|sign|symbol|face|with|slice of) ?\b")


def emoji_edits(text: str) -> list[TextEdit]:
    """Emoji are set apart from words. In a text without words they are replaced by their names."""
    if text.isascii():
        return []
    runs = [run for start, end in ends_of(text) for run in _RUN.finditer(text, start, end)]
    if runs and not _LETTER_OR_DIGIT.search(text):
        return _named(text)
    edits = []
    for run in runs:
        if run[0].endswith("\u20e3"):  # A keycap, which leaves its digit.
            edits.append(TextEdit(*run.span(), " "))
            continue
        for place in run.span():
            if 0 < place < len(text) and not any(map(str.isspace, text[place - 1 : place + 1])):
                edits.append(TextEdit(place, place, " "))
    return edits


def has_emoji(text: str) -> bool:
    return bool(_PICTURE.search(text))


def _named(text: str) -> list[TextEdit]:
    names = dict.fromkeys(map(_name, _PICTURE.findall(text, *ends_of(text)[0])))
    spelt = ", ".join([name for name in names if name][:_MOST_NAMES])
    start = len(text) - len(text.lstrip())
    return [TextEdit(start, len(text.rstrip()), spelt)] if spelt else []


def _name(picture: str) -> str:
    if "\U0001f1e6" <= picture <= "\U0001f1ff":
        return "flag"
    return _MEANINGS.get(picture) or _DRAWING.sub("", unicodedata.name(picture, "").lower()).strip()
