"""Intent accuracy, and slot F1 over whole spans as the CoNLL script counts it."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.domain import Example


@dataclass(frozen=True)
class Score:
    """Counts, so that the scores of several domains add up."""

    intent_samples: int = 0
    intents_right: int = 0
    slot_samples: int = 0
    slots_right: int = 0
    slots_given: int = 0
    slots_wanted: int = 0

    @property
    def intent_accuracy(self) -> float | None:
        return self.intents_right / self.intent_samples if self.intent_samples else None

    @property
    def slot_f1(self) -> float | None:
        total = self.slots_given + self.slots_wanted
        return 2 * self.slots_right / total if total else None

    @property
    def merit(self) -> float:
        """One figure by which to compare two models on the same rows."""
        return (self.intent_accuracy or 0.0) + (self.slot_f1 or 0.0)

    def figures(self) -> dict[str, Any]:
        names = ("intent_accuracy", "intent_samples", "slot_f1", "slot_samples")
        return {name: getattr(self, name) for name in names}

    def __str__(self) -> str:
        figures = {"intent accuracy": self.intent_accuracy, "slot F1": self.slot_f1}
        known = [f"{name} {value:.3f}" for name, value in figures.items() if value is not None]
        return " and ".join(known) or "nothing to measure"

    def __add__(self, other: "Score") -> "Score":
        return Score(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def score(
    examples: Sequence[Example], answers: Iterable[tuple[str | None, Sequence[SlotValue]]]
) -> Score:
    """Compare an intent and slots with each example's, where the example has them."""
    intents: list[bool] = []
    counts: list[tuple[int, int, int]] = []
    for example, (intent, slots) in zip(examples, answers, strict=True):
        if example.intent is not None:
            intents.append(intent == example.intent)
        if example.slots is not None:
            given = {(slot.name, slot.start, slot.end) for slot in slots}
            wanted = {(slot.name, slot.start, slot.end) for slot in example.slots}
            counts.append((len(given & wanted), len(given), len(wanted)))
    return Score(len(intents), sum(intents), len(counts), *map(sum, zip(*counts, strict=True)))
