"""A domain as its user sends it, and as it is stored and given back."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from hotroute.model.domains import Availability, Domain, Example, Slot
from hotroute.service.fields import (
    EnabledDomains,
    Label,
    Metadata,
    Name,
    Strict,
    Text,
    Utterance,
    at_most,
    excerpt,
)
from hotroute.service.limits import UNLIMITED


class SlotDefinition(Strict):
    name: Label
    start: int
    end: int
    canonical: Text | None = None


class ExampleDefinition(Strict):
    utterance: Utterance
    enabled_domains: EnabledDomains = Field(default_factory=list)
    intent: Label | None = None
    slots: Annotated[list[SlotDefinition], Field(fail_fast=True)] | None = Field(
        default=None, description="Leave it out if not annotated; [] says that there are none."
    )
    source: Literal["feedback"] | None = None

    @model_validator(mode="after")
    def _check_spans(self) -> Self:
        slots, text = sorted(self.slots or (), key=lambda slot: slot.start), self.utterance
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
        return self

    def to_example(self) -> Example:
        slots = tuple(Slot(s.name, s.start, s.end, s.canonical) for s in self.slots or ())
        spans = None if self.slots is None else slots
        return Example(self.utterance, tuple(self.enabled_domains), self.intent, spans)


def _shape(value: object) -> str | None:
    if isinstance(value, str):
        return "(text)"
    return "(object)" if isinstance(value, dict | ExampleDefinition) else None


AnyExample = Annotated[
    Annotated[Utterance, Tag("(text)")] | Annotated[ExampleDefinition, Tag("(object)")],
    Discriminator(
        _shape,
        custom_error_type="example_type",
        custom_error_message='An example must be text, or an object with an "utterance"',
    ),
]
Examples = Annotated[list[AnyExample], Field(fail_fast=True), at_most("max_examples", "examples")]


def utterance_of(example: str | ExampleDefinition) -> str:
    return example if isinstance(example, str) else example.utterance


class DomainDefinition(Strict):
    name: Name
    description: Text | None = None
    examples: Examples = Field(default_factory=list)
    availability: Availability = "open"
    metadata: Metadata | None = None

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if not self.examples and not (self.description or "").strip():
            raise ValueError(
                f"{excerpt(self.name)} has no examples and no description. Give it at least one"
            )
        return self

    def to_domain(self) -> Domain:
        examples = (Example(e) if isinstance(e, str) else e.to_example() for e in self.examples)
        return Domain(self.name, tuple(examples), self.description or "", self.availability)

    def canonical(self) -> "DomainDefinition":
        """Without a request's own fields, and the same however its defaults were spelt."""
        return DomainDefinition.model_construct(
            name=self.name,
            description=self.description or "",
            examples=self.examples,
            availability=self.availability,
            metadata=self.metadata or {},
        )

    def to_bytes(self) -> bytes:
        return self.canonical().model_dump_json(exclude_unset=True).encode()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls.model_validate_json(blob, context=UNLIMITED)
