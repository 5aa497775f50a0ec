"""Two faults of tagging word by word: half of an identifier, and several codes as one slot."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hotroute.model.schema.answer import SlotValue

_IDENTIFIER = re.compile(r"[A-Za-z0-9_]{1,64}")
_CODE = r"#?[A-Za-z]{0,8}[-_]?\d{3}[\dA-Z_-]{0,32}"
_CODES = re.compile(rf"{_CODE}(?:(?:, (?:and |or )?| and | or | & ){_CODE})+(?: and| or|,)?")


def mended(slots: Sequence[SlotValue], text: str) -> list[SlotValue]:
    if "_" in text:
        slots = _whole_identifiers(slots, text)
    return [each for slot in slots for each in _separate_codes(slot)]


def _whole_identifiers(slots: Sequence[SlotValue], text: str) -> list[SlotValue]:
    """A slot that has a part of `lamp_2` takes all of it, unless another slot has a part too."""
    whole: list[SlotValue] = []
    for i, slot in enumerate(slots):
        start, end = slot.start, slot.end
        for word in _IDENTIFIER.finditer(text, max(0, start - 64), end + 64):
            if "_" in word[0].strip("_") and word.start() < slot.end and word.end() > slot.start:
                start, end = min(start, word.start()), max(end, word.end())
        if i + 1 < len(slots) and slots[i + 1].start < end and slots[i + 1].name != slot.name:
            end = slot.end
        if whole and start < whole[-1].end:
            start = whole.pop().start if whole[-1].name == slot.name else slot.start
        whole.append(replace(slot, value=text[start:end], start=start, end=end))
    return whole


def _separate_codes(slot: SlotValue) -> Iterator[SlotValue]:
    """`TY-55555 and TY-55556` are two. `100 and 200` may be one range, and is left alone."""
    if not (_CODES.fullmatch(slot.value) and re.search(r"[A-Za-z#][-_]?\d|\d{5}", slot.value)):
        yield slot
        return
    for code in re.finditer(_CODE, slot.value):
        start, end = slot.start + code.start(), slot.start + code.end()
        yield replace(slot, value=code[0], start=start, end=end)
