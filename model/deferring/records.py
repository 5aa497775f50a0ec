"""What deferring notes about requests. `Entry` and `Lesson` are stored format."""

import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

RISK_BINS = 48


class Doubt(NamedTuple):
    """What the `defer` step found for one request."""

    signs: list[float]
    """What its risk was estimated from."""
    first: int
    """The `name_hash` of the first candidate."""
    refused: bool
    risk: float
    """The estimated chance that the language model would answer otherwise."""
    chance: float
    """The chance of an audit that it had. 0 for an answer that is not trusted, or never sent."""
    teaches_refusal: bool
    """Whether it could reach every domain, so that a `null` for it holds for every user."""
    context: int = 0
    """The `name_hash` of its context's domain. 0 where it had no context."""

    def teaches(self, domain: str | None) -> bool:
        """Whether this answer holds for the text alone. With a context, only a switch does."""
        if self.context:
            return domain is not None and name_hash(domain) != self.context
        return domain is not None or self.teaches_refusal


class Check(NamedTuple):
    """A local answer, compared with the language model's. It holds no text."""

    id: int
    at: float
    """When its ticket was issued."""
    first: int
    risk: float
    chance: float
    is_stray: bool
    """Whether the language model refused."""
    first_is_right: bool
    differs: bool
    signs: list[float]


@dataclass
class Entry:
    """What one process gathered in a short time. It holds no text."""

    at: float = 0
    requests: int = 0
    deferred: int = 0
    bounded: int = 0
    """The local answers that had a chance of an audit. The bound is on these."""
    expected: float = 0
    """The sum of their risks."""
    variance: float = 0
    """What they add to the variance of the estimated errors, if their risks are right."""
    risks: dict[int, int] = field(default_factory=dict)
    """How many requests fell in each of the `RISK_BINS`."""
    audits: list[tuple[int, float, float]] = field(default_factory=list)
    """The id, the time and the chance of each audit that was issued."""
    checks: list[Check] = field(default_factory=list)
    reset: bool = False
    """Whether another model took over, so that earlier checks say nothing of its risks."""


@dataclass(frozen=True)
class Lesson:
    """The language model's answer to a masked message."""

    id: int
    at: float
    utterance: str
    domain: str | None


def name_hash(name: str | None) -> int:
    return zlib.crc32((name or "").encode())
