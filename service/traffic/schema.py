"""What the traffic log holds. This is a stored format."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from hotroute.model.review.result import Review
from hotroute.model.schema.answer import Status
from hotroute.model.schema.kept_context import KeptContext
from hotroute.model.schema.query import Query
from hotroute.service.traffic.lineage import Names, follow

DAY = 86_400


@dataclass(frozen=True, slots=True)
class Message:
    id: int
    """Random, so the messages with the lowest ids are a random sample."""
    at: float
    utterance: str
    domain: str | None
    confidence: float
    status: Status
    model_version: int
    enabled_domains: tuple[str, ...] = ()
    restrict: bool = False
    llm: bool = True
    """Whether it may be sent to the language model."""
    context: KeptContext | None = None
    follow_up: bool = False

    def holds(self, matches: Callable[[str], bool]) -> bool:
        """Whether its text matches, or one in its context."""
        return matches(self.utterance) or bool(
            self.context and any(map(matches, self.context.texts()))
        )

    def renamed(self, names: Names) -> "Message":
        if not names:
            return self
        enabled = filter(None, (follow(names, name) for name in self.enabled_domains))
        return replace(
            self,
            domain=follow(names, self.domain),
            enabled_domains=tuple(dict.fromkeys(enabled)),
            context=self.context and self.context.renamed(follow(names, self.context.domain)),
        )

    def query(self) -> Query:
        return _PLAIN.replaced(
            utterance=self.utterance,
            enabled_domains=list(self.enabled_domains),
            restrict=self.restrict,
            context=self.context and self.context.for_query(),
        )


_PLAIN = Query(utterance="-")


@dataclass(frozen=True, slots=True)
class Label:
    """That a text has been labelled. It holds the text's hash, and not the text."""

    key: int
    domain: str | None
    version: int = 0
    """The version in which the domain had that name."""
    job: str = ""
    """The job that learns or fits it, until `made` or `failed` says how that ended."""
    learnt: bool = False
    made: int = 0
    """The version that the job made."""
    failed: bool = False


@dataclass(frozen=True, slots=True)
class Sample:
    """Whether a message that was drawn at random got the right answer. It holds no text."""

    at: float
    domain: str | None
    """The right answer."""
    correct: bool
    message: int | None = None
    version: int = 0
    """The version in which the domain had that name."""
    sent: int | None = None
    """A hash of the `sample` batch and of its place there, by which a retry is known."""


@dataclass(frozen=True, slots=True)
class StoredDispute:
    """That the language model differs from a person's example. It holds the text's hash only."""

    key: int
    llm: str | None = None
    version: int = 0
    """The version in which the model's domain had that name."""
    settled: bool = False
    """Whether this record says that a label has settled it."""


@dataclass(frozen=True, slots=True)
class Draw:
    message: int
    key: int
    answered: str | None


@dataclass(frozen=True)
class StoredReview:
    started_at: float
    model_version: int
    messages: int
    found: Review
    draws: dict[int, list[Draw]] = field(default_factory=dict)
    """By a sample item's key. The last is its own."""
    last_seen: dict[int, float] = field(default_factory=dict)
    """By key, for each text that it quotes or drew."""
    model_keys: dict[int, int] = field(default_factory=dict)
    """By key, where the model knows the text by another: it masks what the log may not have."""
    last_number: int = 0
    """The highest that a group has had since they were last numbered from 1."""
    unsent: frozenset[int] = frozenset()
    """The keys of its texts that must never be sent to the language model."""

    def renamed(self, names: Names) -> "StoredReview":
        if not names:
            return self
        draws = {
            key: [replace(draw, answered=follow(names, draw.answered)) for draw in each]
            for key, each in self.draws.items()
        }
        return replace(self, found=self.found.renamed(names), draws=draws)

    def numbered_after(self, earlier: "StoredReview") -> "StoredReview":
        found = self.found.numbered_after(earlier.found, earlier.last_number)
        numbers = (group.number for group in (*earlier.found.groups, *found.groups))
        return replace(self, found=found, last_number=max([earlier.last_number, *numbers]))

    def without(self, keys: set[int]) -> "StoredReview":
        draws = {key: each for key, each in self.draws.items() if key not in keys}
        return replace(
            self,
            found=self.found.without(keys),
            draws={key: [d for d in each if d.key not in keys] for key, each in draws.items()},
            unsent=self.unsent - keys,
            last_seen={key: at for key, at in self.last_seen.items() if key not in keys},
            model_keys={key: other for key, other in self.model_keys.items() if key not in keys},
        )


@dataclass(frozen=True)
class ReviewRequest:
    """The review that was last asked for."""

    job: str
    appended: int
    """How many messages had ever been logged by then."""
