"""A domain, a query and an answer. Every caller of the engine validates with these."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from hotroute.model.fields import (
    EnabledDomains,
    Label,
    Metadata,
    Name,
    Source,
    Strict,
    Text,
    TopK,
    Utterance,
    at_most,
    excerpt,
)
from hotroute.model.limits import STORED
from hotroute.model.slots.declared import SlotTypes, canonical_types
from hotroute.model.slots.locales import LocaleTag, Moment
from hotroute.model.text.edits import EditedText
from hotroute.model.text.masking import mask, masking
from hotroute.model.tools import parameters

Availability = Literal["open", "always", "enabled_only", "never"]
Merge = Literal["update", "append"]
Status = Literal["matched", "ambiguous", "out_of_scope"]
Stage = Literal["fast", "full"]

OUT_OF_SCOPE = "out_of_scope"
"""The `never` domain that holds what feedback has taught it to refuse."""
_PARAMETER_CHARACTERS = 1_000
_FEW_EXAMPLES = 10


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
        return self.source == "feedback"

    def masked(self) -> Self:
        return self.replaced(**_masked_fields(self.utterance, self.slots))

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        _check_spans(self.utterance, self.slots or [])
        return self


def _check_spans(text: str, slots: list[Slot]) -> None:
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


def _masked_fields(utterance: str, slots: list[Slot] | None) -> dict[str, Any]:
    """A slot takes all of a value that it touches. Where two share one, none can be marked."""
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


def utterance_of(example: str | Example) -> str:
    return example if isinstance(example, str) else example.utterance


def words_of(name: str) -> str:
    """`faq/openingHours` becomes `faq opening Hours`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).strip()


class Domain(Strict):
    name: Name
    description: Text | None = None
    examples: Examples = []
    availability: Availability = "open"
    metadata: Metadata | None = None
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

    def expanded(self) -> list[Example]:
        """The examples, with each plain text as an `Example`."""
        plain = Example.model_construct
        return [plain(utterance=e) if isinstance(e, str) else e for e in self.examples]

    def training_examples(self) -> list[Example]:
        """What its row learns from: the examples, then texts made from the description.

        A description is not worded as a request is, so with few examples it is also put as one.
        A tool's parameters are a text of their own, so that they do not drown its description.
        """
        if not (self.description or "").strip():
            return self.expanded()
        texts = [f"{words_of(self.name)}: {self.description}"]
        if len(self.examples) < _FEW_EXAMPLES and self.availability != "never":
            texts.append(f"Can you help me with this? {self.description}")
        if taken := "; ".join(f"{words_of(n)}, {text}" for n, text in parameters(self.metadata)):
            texts.append(f"{words_of(self.name)}: {taken[:_PARAMETER_CHARACTERS]}")
        return [*self.expanded(), *(Example.model_construct(utterance=text) for text in texts)]

    def canonical(self) -> "Domain":
        """Without a request's own fields, and the same however its defaults were spelt."""
        return Domain.model_construct(
            name=self.name,
            description=self.description or "",
            examples=self.examples,
            availability=self.availability,
            metadata=self.metadata or {},
            **canonical_types(self.slot_types),
        )

    def to_bytes(self) -> bytes:
        unused = set() if self.slot_types else {"slot_types"}  # Older releases refuse the field.
        return self.model_dump_json(exclude_unset=True, exclude=unused, warnings=False).encode()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls.model_validate(json.loads(blob), context=STORED)


class Expectation(Strict):
    domain: Label
    slot: Label | None = None


class Query(Strict):
    utterance: Utterance
    enabled_domains: EnabledDomains = Field(
        default=[], description="This user's domains, or prefix/*. They are preferred."
    )
    restrict: bool = Field(default=False, description="Answer with enabled domains only.")
    top_k: TopK = Field(default=3, description="How many candidates to list.")
    now: Moment | None = Field(
        default=None,
        description="Relative dates count from it. The default is now, in the router's zone.",
    )
    locale: LocaleTag | None = Field(
        default=None, description='As "en-GB". It decides how dates and numbers are read.'
    )
    expect: Expectation | None = Field(
        default=None, description="What the bot has just asked for. A bare reply goes there."
    )
    split: bool = Field(default=False, description="Also answer each request in the message.")

    def needs_encoder(self) -> bool:
        """Whether it asks for something that the first stage cannot give."""
        return self.split or self.expect is not None


class Feedback(Strict):
    utterance: Utterance
    domain: Label | None = Field(description="The right answer. null is out of scope.")
    predicted: Label | None = Field(
        default=None, description="What the user was answered. Left out, the live model is asked."
    )
    enabled_domains: EnabledDomains = []
    restrict: bool = False
    intent: Label | None = Field(default=None, description="The right intent.")
    slots: Slots | None = Field(
        default=None, description="The right slots. [] says that there are none."
    )

    @model_validator(mode="after")
    def _check_annotations(self) -> Self:
        if self.domain is None and (self.intent is not None or self.slots):
            raise ValueError("has an intent or slots, but no domain. Name it, or leave them out")
        _check_spans(self.utterance, self.slots or [])
        return self

    def example(self) -> Example:
        fields = {"enabled_domains": self.enabled_domains, "restrict": self.restrict}
        given: dict[str, Any] = {key: value for key, value in fields.items() if value}
        if self.domain is not None:
            annotations = {"intent": self.intent, "slots": self.slots}
            given |= {key: value for key, value in annotations.items() if value is not None}
        return Example.model_construct(utterance=self.utterance, source="feedback", **given)

    def masked(self) -> Self:
        """As it is stored: without the addresses, numbers and secrets in its utterance."""
        return self.replaced(**_masked_fields(self.utterance, self.slots))

    def query(self) -> Query:
        return Query.model_construct(
            utterance=self.utterance, enabled_domains=self.enabled_domains, restrict=self.restrict
        )


# Answers are never validated, and `Router` gives them to programs that expect dataclasses.


@dataclass(frozen=True)
class Candidate:
    domain: str
    confidence: float
    score: float
    enabled: bool


@dataclass(frozen=True)
class Intent:
    name: str
    confidence: float


@dataclass(frozen=True)
class SlotValue:
    name: str
    value: str
    start: int
    end: int
    canonical: str | None = None
    confidence: float = field(default=1.0, compare=False)
    """Its last digits depend on the batch, so slots that differ only here are equal."""
    resolved: Any = field(default=None, hash=False)
    """The value of a built-in type. None if the slot has no type, or cannot be read."""
    alternatives: list[Any] | None = field(default=None, hash=False)
    """Less likely readings than `resolved`. The confidence is then at most 0.5."""


@dataclass(frozen=True)
class Part:
    """One of the requests in a message. Its slots' offsets count from the message's start."""

    start: int
    end: int
    domain: str | None
    confidence: float
    intent: Intent | None
    slots: list[SlotValue]


@dataclass(frozen=True)
class Answer:
    domain: str | None
    """None where the utterance is out of scope."""
    confidence: float
    status: Status
    candidates: list[Candidate]
    unknown_domains: list[str]
    intent: Intent | None = None
    slots: list[SlotValue] = field(default_factory=list)
    truncated: bool = False
    parts: list[Part] | None = None
    """None unless the query asked to split."""
    stage: Stage | None = None
    """None unless early exit is on."""


@dataclass(frozen=True)
class Verdict:
    predicted: str | None
    correct: bool
