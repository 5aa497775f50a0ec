"""A domain's intents and BIO tags, and the way between tags and slots."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.runtime.arrays import Bools, Floats, Ints
from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.domain import Example
from hotroute.model.text.edits import Span

UNLABELLED = -100


@dataclass(frozen=True)
class Labels:
    """Tag 0 is O. Slot `i` begins with tag `2i + 1` and goes on with `2i + 2`."""

    intents: tuple[str, ...]
    slots: tuple[str, ...]

    @classmethod
    def of(cls, examples: Iterable[Example]) -> "Labels":
        rows = list(examples)
        intents = {row.intent for row in rows if row.intent is not None}
        slots = {slot.name for row in rows for slot in row.slots or ()}
        return cls(tuple(sorted(intents)), tuple(sorted(slots)))

    @property
    def tag_count(self) -> int:
        return 2 * len(self.slots) + 1

    def intent_of(self, example: Example) -> int:
        return UNLABELLED if example.intent is None else self.intents.index(example.intent)

    def tags_of(self, example: Example, words: Sequence[Span]) -> Ints:
        """A slot takes every word that it touches, unless an earlier slot has it."""
        tags = np.full(len(words), UNLABELLED if example.slots is None else 0)
        for slot in sorted(example.slots or (), key=lambda slot: slot.start):
            touched = [i for i, (a, b) in enumerate(words) if a < slot.end and b > slot.start]
            if free := [i for i in touched if not tags[i]]:
                tags[free] = 2 * self.slots.index(slot.name) + 2
                tags[free[0]] -= 1
        return tags

    def slots_of(
        self, tags: Sequence[int], words: Sequence[Span], text: str, gap: int = -1
    ) -> list[SlotValue]:
        """`gap` is the word before which the encoder skipped text: no slot reaches over it."""
        slots: list[SlotValue] = []
        for i, (tag, (start, end)) in enumerate(zip(tags, words, strict=True)):
            if not tag:
                continue
            if tag % 2 == 0 and i not in (0, gap) and tags[i - 1] in (tag - 1, tag):
                start = slots.pop().start
            slots.append(SlotValue(self.slots[(tag - 1) // 2], text[start:end], start, end))
        return slots


def possible_steps(tag_count: int) -> Bools:
    """Whether the column's tag may follow the row's. An utterance starts as if after an O."""
    before, after = np.indices((tag_count, tag_count))
    possible: Bools = (after == 0) | (after % 2 == 1) | (before == after) | (before == after - 1)
    return possible


def best_tags(scores: Floats, steps: Floats) -> list[int]:
    """Viterbi's path through a score for each word and tag, and one for each pair of tags."""
    arriving = np.ascontiguousarray(steps.T)
    totals = [steps[0] + scores[0]]
    for row in scores[1:]:
        totals.append((arriving + totals[-1]).max(1) + row)
    tags = [int(totals.pop().argmax())]
    while totals:
        tags.append(int((arriving[tags[-1]] + totals.pop()).argmax()))
    return tags[::-1]
