"""Texts about nothing in particular, which show where an encoder puts ordinary input and noise.

A language model wrote them for this project.
"""

from functools import cache
from importlib import resources
from weakref import WeakKeyDictionary

from hotroute.model.encoders.base import Encoded, Encoder

NOISE = (
    "asdf ghjk", "zxcv bnm", "qqqq wwww", "jkjk lkjh", "xzq vbn plk", "fjdksl", "sdfsdf sdfsd",
    "wrtz kkpq", "aaaaaa", "hgf dsz", "mnbv cxz lkj", "xxyyzz", "pqzx wvk", "uiop qwer",
    "???", "!!!!", "...", "-----", "*** ###", ",,, ;;", "@#$%", "()[]", ". . . . . .", "////",
    "0", "987654", "4711", "1111111", "20394857", "123", "31 77 905", "1234567890", "0000", "86",
)  # fmt: skip


@cache
def background_texts() -> tuple[str, ...]:
    file = resources.files(__package__).joinpath("background.txt")
    return tuple(file.read_text("utf-8").splitlines())


_ENCODED = WeakKeyDictionary[Encoder, tuple[Encoded, Encoded]]()


def background_and_noise(encoder: Encoder) -> tuple[Encoded, Encoded]:
    """Encoded once for each encoder, since that is most of the work of a small base."""
    if encoder not in _ENCODED:
        _ENCODED[encoder] = encoder.encode(background_texts()), encoder.encode(NOISE)
    return _ENCODED[encoder]
