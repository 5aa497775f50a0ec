"""A domain and its examples. Every caller of the engine validates with these."""

import json
import re
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from hotroute.model.schema.fields import (
    EnabledDomains,
    Label,
    Metadata,
    Name,
    Source,
    Strict,
    Text,
    Utterance,
    at_most,
    excerpt,
)
from hotroute.model.schema.limits import STORED
from hotroute.model.schema.slot_types import SlotTypes, canonical_types
from hotroute.model.schema.tools import TOOL, parameters
from hotroute.model.text.edits import EditedText
from hotroute.model.text.masking import mask, masking

Availability = Literal["open", "always", "enabled_only", "never"]
Merge = Literal["update", "append"]

OUT_OF_SCOPE = "out_of_scope"
"""The `never` domain that holds what it has been taught to refuse."""
_PARAMETER_CHARACTERS = 1_000
_FEW_EXAMPLES = 10
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")


class Slot(Strict):
    """`start` and `end` count code points, as Python's slices do."""

    name: Label
    start: int
    end: int
    canonical: Text | None = None


Slots = Annotated[list[Slot], Field(fail_fast=True), at_most("max_utterance_characters", "slots")]


class Example(Strict):
    utterance: Utterance
    enabled_domains: EnabledDomains = []
    intent: Label | None = None
    slots: Slots | None = Field(
        default=None, description="Leave it out if not annotated; [] says that there are none."
    )
    source: Source = None
    restrict: bool = Field(default=False, description="Whether it was learnt under `restrict`.")

    def is_annotated(self) -> bool:
        return self.intent is not None or self.slots is not None

    def is_learnt(self) -> bool:
        """Whether it is a user's message, and not one of the owner's own examples."""
        return self.source in ("feedback", "llm")

    def is_correction(self) -> bool:
        """Whether a person taught it. Only such an example decides alone."""
        return self.source == "feedback"

    def is_from_llm(self) -> bool:
        """Whether a language model labelled it. Such an example gives way to any person's."""
        return self.source == "llm"

    def compact_json(self) -> str:
        """The same for two examples that differ only in whether their defaults are written out."""
        return self.model_dump_json(exclude_defaults=True, warnings=False)

    def masked(self) -> Self:
        return self.replaced(**masked_fields(self.utterance, self.slots))

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        check_spans(self.utterance, self.slots or [])
        return self


def check_spans(text: str, slots: list[Slot]) -> None:
    slots = sorted(slots, key=lambda slot: slot.start)
    for slot in slots:
        if not 0 <= slot.start < slot.end <= len(text) or text[slot.start : slot.end].isspace():
            raise ValueError(
                f"the slot {excerpt(slot.name)} must span some text within the {len(text)} "
                f"code points of {excerpt(text)}. Check its start and end"
            )
    for first, second in pairwise(slots):
        if second.start < first.end:
            raise ValueError(
                f"the slots {excerpt(first.name)} and {excerpt(second.name)} overlap in "
                f"{excerpt(text)}. Give each character to one slot at most"
            )


def masked_fields(utterance: str, slots: list[Slot] | None) -> dict[str, Any]:
    """A slot that touches a masked value covers all of it. If two then overlap, all are dropped."""
    masked = masking(utterance)
    if not slots:
        return {"utterance": masked.text}
    moved = [_masked_slot(slot, masked) for slot in slots]
    spans = sorted((slot.start, slot.end) for slot in moved)
    overlap = any(start < end for (_, end), (start, _) in pairwise(spans))
    return {"utterance": masked.text, "slots": None if overlap else moved}


def _masked_slot(slot: Slot, masked: EditedText) -> Slot:
    start, end = masked.edited_span(slot.start, slot.end)
    moved, canonical = slot.replaced(start=start, end=end), slot.canonical
    if canonical is None:
        return moved
    is_hidden = masked.text[start:end] != masked.sent[slot.start : slot.end]
    repeats = any(masked.sent[edit.start : edit.end] in canonical for edit in masked.edits)
    keeps = not (is_hidden or repeats) and mask(canonical) == canonical
    return moved if keeps else moved.replaced(canonical=None)


def _shape(value: object) -> str | None:
    if isinstance(value, str):
        return "(text)"
    return "(object)" if isinstance(value, dict | Example) else None


AnyExample = Annotated[
    Annotated[Utterance, Tag("(text)")] | Annotated[Example, Tag("(object)")],
    Discriminator(
        _shape,
        custom_error_type="example_type",
        custom_error_message='An example must be text, or an object with an "utterance"',
    ),
]
Examples = Annotated[list[AnyExample], Field(fail_fast=True), at_most("max_examples", "examples")]
Tests = Annotated[list[Utterance], Field(fail_fast=True), at_most("max_tests", "tests")]


def utterance_of(example: str | Example) -> str:
    return example if isinstance(example, str) else example.utterance


def as_example(example: str | Example) -> Example:
    return Example.model_construct(utterance=example) if isinstance(example, str) else example


def is_from_llm(example: str | Example) -> bool:
    return isinstance(example, Example) and example.is_from_llm()


def words_of(name: str) -> str:
    """`faq/openingHours` becomes `faq opening Hours`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip()


class Domain(Strict):
    name: Name
    description: Text | None = None
    examples: Examples = []
    availability: Availability = "open"
    metadata: Metadata | None = None
    tests: Tests | None = Field(
        default=None, description="Utterances that must route to it. They are never trained on."
    )
    slot_types: SlotTypes | None = Field(
        default=None, description="By slot name: a pattern, a list of values or a built-in type."
    )

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if self.is_empty():
            raise ValueError(
                f"{excerpt(self.name)} has no examples and no description. Give it at least one"
            )
        return self

    def is_empty(self) -> bool:
        return not self.examples and not (self.description or "").strip()

    def is_tool(self) -> bool:
        return isinstance((self.metadata or {}).get(TOOL), dict)

    def labelled_part(self) -> Self:
        """Without the examples of a language model."""
        return self.replaced(examples=[each for each in self.examples if not is_from_llm(each)])

    def labelled_count(self) -> int:
        """How many examples people gave it. Only these count toward a limit."""
        return sum(not is_from_llm(example) for example in self.examples)

    def expanded(self) -> list[Example]:
        """The examples, with each plain text as an `Example`."""
        return list(map(as_example, self.examples))

    def training_examples(self) -> list[Example]:
        """What its row learns from: the examples, then texts made from the description.

        A description is not worded as a request is, so with few examples it is also put as one.
        A tool's name, first sentence and parameters are texts of their own, so none is drowned.
        """
        if not (self.description or "").strip():
            return self.expanded()
        texts = [f"{words_of(self.name)}: {self.description}"]
        if len(self.examples) < _FEW_EXAMPLES and self.availability != "never":
            texts.append(f"Can you help me with this? {self.description}")
        first, *rest = _SENTENCE_END.split((self.description or "").strip(), maxsplit=1)
        if rest and self.is_tool():
            texts += filter(None, (words_of(self.name), first))
        if taken := "; ".join(f"{words_of(n)}, {text}" for n, text in parameters(self.metadata)):
            texts.append(f"{words_of(self.name)}: {taken[:_PARAMETER_CHARACTERS]}")
        return [*self.expanded(), *map(as_example, texts)]

    def canonical(self) -> "Domain":
        """The domain as it is stored: only a domain's fields, with every default written out."""
        tests: dict[str, Any] = {"tests": list(dict.fromkeys(self.tests))} if self.tests else {}
        return Domain.model_construct(
            name=self.name,
            description=self.description or "",
            examples=self.examples,
            availability=self.availability,
            metadata=self.metadata or {},
            **tests,
            **canonical_types(self.slot_types),
        )

    def to_bytes(self) -> bytes:
        unused = set() if self.slot_types else {"slot_types"}  # `with_types` appends that field.
        return self.model_dump_json(exclude_unset=True, exclude=unused, warnings=False).encode()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls.model_validate(json.loads(blob), context=STORED)
