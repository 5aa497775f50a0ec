"""What the model is taught from."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

Availability = Literal["open", "always", "enabled_only", "never"]


@dataclass(frozen=True)
class Slot:
    name: str
    start: int
    end: int
    """`start` and `end` count code points, as Python's slices do."""
    canonical: str | None = None


@dataclass(frozen=True)
class Example:
    utterance: str
    enabled_domains: tuple[str, ...] = ()
    intent: str | None = None
    slots: tuple[Slot, ...] | None = None
    """None where nobody looked for slots; empty where the utterance has none."""


@dataclass(frozen=True)
class Domain:
    name: str
    examples: tuple[Example, ...] = ()
    description: str = ""
    availability: Availability = "open"

    def training_examples(self) -> tuple[Example, ...]:
        """What its row learns from: the examples, then the description with the name's words."""
        if not self.description.strip():
            return self.examples
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", self.name).strip()
        return (*self.examples, Example(f"{name}: {self.description}"))


def normalise(text: str) -> str:
    """The form in which two texts count as the same example."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(folded.split()).rstrip(".?!。 ") or folded
