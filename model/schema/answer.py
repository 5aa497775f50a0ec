"""What the engine answers. These are plain dataclasses, since an answer is never validated."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

Status = Literal["matched", "ambiguous", "out_of_scope"]
Stage = Literal["fast", "full", "llm"]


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
    negated: bool = False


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
    """None unless early exit is on, or the language model gave the domain."""
    defer: bool = False
    """Whether to ask the language model: this answer is doubtful, or was drawn for an audit."""
    ticket: str | None = None
    """To send back with the language model's answer."""
    follow_up: bool | None = None
    """Whether it continues with the context's domain. None unless the query has a context."""
    carried_slots: list[SlotValue] = field(default_factory=list)
    """For a follow-up, the context's slots that it did not replace, with their old offsets."""
    negated: bool = False
    """Whether the message tells the domain not to act. The status is then ambiguous."""

    def matched(self, candidates: list[Candidate]) -> "Answer":
        """A copy that is answered with the first of these candidates."""
        domain, confidence = candidates[0].domain, candidates[0].confidence
        return replace(
            self, domain=domain, confidence=confidence, status="matched", candidates=candidates
        )


@dataclass(frozen=True)
class Verdict:
    predicted: str | None
    correct: bool
    follow_up: bool = False
    """Whether it needs its context to get its right domain. It is then never learnt."""


def first_of(answer: Answer) -> str | None:
    """The first candidate's domain, also where the utterance is refused."""
    return answer.candidates[0].domain if answer.candidates else None


def written_forms(resolved: Any, canonical: str | None) -> list[str]:
    """The ways to write a slot's value. Money is "41.55 GBP", and a range "from/to"."""
    if isinstance(resolved, dict) and "from" in resolved:
        return ["{from}/{to}".format(**resolved)]
    if isinstance(resolved, dict):
        amount, currency = resolved["amount"], resolved["currency"] or ""
        return [f"{amount:.15g} {currency}", f"{amount:.2f} {currency}"]
    if isinstance(resolved, bool):
        return [str(resolved).lower(), "yes" if resolved else "no"]
    value = canonical if resolved is None else resolved
    return [] if value is None else [str(value)]
