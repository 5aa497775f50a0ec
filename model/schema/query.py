"""What a caller asks, and what it says that the right answer was."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field, model_validator

from hotroute.model.schema.domain import Example, Slots, check_spans, masked_fields
from hotroute.model.schema.fields import (
    EnabledDomains,
    Label,
    SlotReading,
    Strict,
    Text,
    TopK,
    Utterance,
)
from hotroute.model.schema.locales import LocaleTag, Moment

MOST_OPTIONS, MOST_EARLIER_SLOTS = 100, 100


class Expectation(Strict):
    domain: Label
    slot: Label | None = None
    options: list[Annotated[Utterance, Field(max_length=256)]] = Field(
        default=[],
        max_length=MOST_OPTIONS,
        fail_fast=True,
        description="What the bot offered, in order. A reply may choose by place or by words.",
    )


class EarlierSlot(Strict):
    """A slot of an earlier answer, as it came."""

    name: Label
    value: Text
    start: int = Field(default=0, ge=0)
    end: int = Field(default=0, ge=0)
    canonical: Text | None = None
    confidence: float | None = Field(default=None, ge=0, le=1)
    resolved: SlotReading = None
    alternatives: list[SlotReading] | None = Field(default=None, max_length=20, fail_fast=True)


class Context(Strict):
    domain: Label = Field(description="The domain that answered last.")
    utterance: Text | None = Field(default=None, description="The user's message before this one.")
    bot: Text | None = Field(default=None, description="What the bot said last.")
    slots: list[EarlierSlot] = Field(
        default=[],
        max_length=MOST_EARLIER_SLOTS,
        fail_fast=True,
        description="The slots so far, as earlier answers gave them.",
    )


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
    context: Context | None = Field(
        default=None, description="What came before. A follow-up stays with its domain."
    )
    split: bool = Field(default=False, description="Also answer each request in the message.")
    llm: bool = Field(default=True, description="False never sends it to the language model.")

    def needs_encoder(self) -> bool:
        """Whether it asks for something that the first stage cannot give."""
        return self.split or self.expect is not None or self.context is not None


class Decided(Query):
    """A query that the language model has answered. The engine still finds its slots."""

    domain: str | None

    @classmethod
    def of(cls, query: Query, domain: str | None) -> "Decided":
        fields = {name: getattr(query, name) for name in Query.model_fields}
        return cls.model_construct(**fields, domain=domain)


def _domain_is_optional(schema: dict[str, Any]) -> None:
    schema["required"].remove("domain")


class Feedback(Strict):
    model_config = ConfigDict(json_schema_extra=_domain_is_optional)

    utterance: Utterance
    domain: Label | None = Field(description="The right answer. null is out of scope.")
    domains: list[Label] = Field(
        default=[], max_length=20, description="In place of `domain`, where several were right."
    )
    predicted: Label | None = Field(
        default=None, description="What the user was answered. Left out, the live model is asked."
    )
    enabled_domains: EnabledDomains = []
    restrict: bool = False
    context: Context | None = Field(default=None, description="As it was sent to be classified.")
    intent: Label | None = Field(default=None, description="The right intent.")
    slots: Slots | None = Field(
        default=None, description="The right slots. [] says that there are none."
    )
    ticket: str | None = Field(
        default=None,
        max_length=300,
        description="From a deferred answer. `domain` is then the language model's answer.",
    )

    @model_validator(mode="before")
    @classmethod
    def _first_of_domains(cls, given: object) -> object:
        if isinstance(given, dict) and isinstance(names := given.get("domains"), list) and names:
            return {"domain": names[0], **given}
        return given

    @model_validator(mode="after")
    def _check_annotations(self) -> Self:
        if self.domains and self.domain != self.domains[0]:
            raise ValueError("has both domain and domains. Send one of them")
        if len(self.domains) > 1 and (self.ticket or self.intent or self.slots):
            raise ValueError("has several domains, so it takes no ticket, intent or slots")
        if self.domain is None and (self.intent is not None or self.slots):
            raise ValueError("has an intent or slots, but no domain. Name it, or leave them out")
        if self.ticket is not None and (self.intent is not None or self.slots is not None):
            raise ValueError("has a ticket, and an intent or slots. Send those without the ticket")
        check_spans(self.utterance, self.slots or [])
        return self

    def for_each_domain(self) -> list[Self]:
        """A copy for each right answer, with that one as its `domain`."""
        return [self.replaced(domain=name) for name in dict.fromkeys(self.domains)] or [self]

    def example(self) -> Example:
        fields = {"enabled_domains": self.enabled_domains, "restrict": self.restrict}
        given: dict[str, Any] = {key: value for key, value in fields.items() if value}
        if self.domain is not None:
            annotations = {"intent": self.intent, "slots": self.slots}
            given |= {key: value for key, value in annotations.items() if value is not None}
        return Example.model_construct(utterance=self.utterance, source="feedback", **given)

    def masked(self) -> Self:
        """As it is stored: without the addresses, numbers and secrets in its utterance."""
        return self.replaced(**masked_fields(self.utterance, self.slots))

    def query(self) -> Query:
        return Query.model_construct(
            utterance=self.utterance,
            enabled_domains=self.enabled_domains,
            restrict=self.restrict,
            context=self.context,
        )


class Defaults(NamedTuple):
    """A router's `locale` and `timezone`, which apply where a query has none."""

    locale: str | None = None
    timezone: str | None = None

    def now(self, given: datetime | None) -> datetime | None:
        """A given `now` keeps its offset. If that is the zone's, other days get the zone's too."""
        if self.timezone is None:
            return given
        zone = ZoneInfo(self.timezone)
        if given is None:
            return datetime.now(zone)
        local = given.astimezone(zone)
        return local if local.utcoffset() == given.utcoffset() else given

    def applied_to(self, queries: Sequence[Query]) -> Sequence[Query]:
        if not (self.locale or self.timezone):
            return queries
        return [q.replaced(now=self.now(q.now), locale=q.locale or self.locale) for q in queries]
