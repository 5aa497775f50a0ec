"""What a router answers. The fields are those of `POST /classify`."""

from dataclasses import dataclass
from typing import Self

from hotroute.model.experts.expert import Parse
from hotroute.model.routing import snapshot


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
class Slot:
    name: str
    value: str
    start: int
    end: int
    canonical: str | None


@dataclass(frozen=True)
class Answer:
    domain: str | None
    """None where the utterance is out of scope."""
    confidence: float
    status: snapshot.Status
    candidates: list[Candidate]
    unknown_domains: list[str]
    intent: Intent | None
    slots: list[Slot]
    truncated: bool

    @classmethod
    def of(cls, utterance: str, routed: snapshot.Answer, parse: Parse | None = None) -> Self:
        slots = parse.slots if parse else []
        return cls(
            routed.domain,
            routed.confidence,
            routed.status,
            [Candidate(c.domain, c.confidence, c.score, c.enabled) for c in routed.candidates],
            list(routed.unknown_domains),
            Intent(*parse.intent) if parse and parse.intent else None,
            [Slot(s.name, utterance[s.start : s.end], s.start, s.end, s.canonical) for s in slots],
            routed.truncated,
        )
