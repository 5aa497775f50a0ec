"""What the service answers. Fields that a newer service adds are kept."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from hotroute.model.schema.domain import Availability

Tag = Annotated[SkipJsonSchema[str | None], Field(exclude=True)]
"""The reply's `ETag` header, to pass as a write's `if_match`."""


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class Candidate(Reply):
    domain: str
    confidence: float
    score: float
    enabled: bool
    description: str | None = None
    """Sent only if the request's `include` names it, as is `metadata`."""
    metadata: dict[str, Any] | None = None


class Intent(Reply):
    name: str
    confidence: float


class Slot(Reply):
    name: str
    value: str
    start: int
    end: int
    canonical: str | None = None
    confidence: float | None = None
    resolved: Any = None
    alternatives: list[Any] | None = None
    """Less likely readings than `resolved`, as "01:00" is for "lunch at 1"."""


class Part(Reply):
    start: int
    end: int
    domain: str | None
    confidence: float
    intent: Intent | None = None
    slots: list[Slot] = []
    negated: bool = False


class Answer(Reply):
    domain: str | None
    confidence: float
    status: Literal["matched", "ambiguous", "out_of_scope"]
    candidates: list[Candidate]
    unknown_domains: list[str]
    model_version: int
    intent: Intent | None = None
    slots: list[Slot] = []
    truncated: bool = False
    parts: list[Part] | None = None
    explanation: dict[str, Any] | None = None
    stage: Literal["fast", "full", "llm"] | None = None
    """Only where early exit is on, or the service's language model gave the domain."""
    defer: bool = False
    """Whether to ask your language model, and send its answer back with the `ticket`."""
    ticket: str | None = None
    follow_up: bool = False
    """Whether it continues with the context's domain. Sent only if the request has a context."""
    carried_slots: list[Slot] = []
    """For a follow-up, the context's slots that this message did not replace."""
    negated: bool = False
    """Whether the message tells the domain not to act. Sent only if true."""


class DomainSummary(Reply):
    name: str
    description: str | None = None
    availability: Availability = "open"
    example_count: int
    accuracy: float | None = None
    accuracy_samples: int | None = None


class DomainDetail(DomainSummary):
    examples: list[str | dict[str, Any]]
    metadata: dict[str, Any] | None = None
    slot_types: dict[str, dict[str, Any]] | None = None
    tests: list[str] = []
    etag: Tag = None

    def definition(self) -> dict[str, Any]:
        """The body of a `POST /domains` that would create this domain."""
        optional = {"tests": self.tests, "slot_types": self.slot_types}
        return {
            "name": self.name,
            "description": self.description or "",
            "availability": self.availability,
            "metadata": self.metadata or {},
            "examples": self.examples,
        } | {key: value for key, value in optional.items() if value}


class Regression(Reply):
    domain: str
    before: float
    after: float
    examples: list[str] = []


class DomainChange(Reply):
    name: str
    change: Literal["added", "updated", "unchanged", "deleted"]
    fields: list[str] = []
    examples_added: int = 0
    examples_removed: int = 0
    examples_changed: int = 0
    learnt_removed: int = 0
    removed: list[str] = []
    was: dict[str, str] = {}
    now: dict[str, str] = {}
    moved_to: str | None = None


class FailedTest(Reply):
    domain: str
    utterance: str
    answered: str | None
    failed_before: bool


class Move(Reply):
    """Messages that would get another domain. None is a refusal."""

    model_config = ConfigDict(serialize_by_alias=True)

    from_: str | None = Field(alias="from")
    to: str | None
    count: int
    utterances: list[str]


class Replay(Reply):
    messages: int
    changed: int
    moves: list[Move]


class Report(Reply):
    domains: list[dict[str, Any]] = []
    warnings: list[Any] = []
    regressions: list[Regression] = []
    changes: list[DomainChange] = []
    failed_tests: list[FailedTest] = []
    replay: Replay | None = None
    remains: list[str] = []
    """For an erasure: the store's own files that may still hold the text."""


class Job(Reply):
    id: str
    kind: str
    domains: list[str]
    created_at: str
    status: Literal["queued", "running", "succeeded", "rejected", "failed", "cancelled"]
    progress: float
    model_version: int | None = None
    expert_job: str | None = None
    error: Any = None
    report: Report | None = None
    message: str | None = None
    author: str | None = None
    written_examples: dict[str, list[str]] | None = None
    """By domain, in the reply to a write with `write_examples`."""

    @property
    def ended(self) -> bool:
        return self.status not in ("queued", "running")

    @property
    def problem(self) -> str | None:
        """Why it did not succeed."""
        message = self.error.get("message") if isinstance(self.error, dict) else self.error
        return None if message is None else str(message)


class Version(Reply):
    version: int
    created_at: str
    change: dict[str, Any]
    message: str | None = None
    author: str | None = None


class VersionDiff(Reply):
    """The domains that were added, changed and deleted from `version` to `newest`."""

    version: int
    newest: int
    added: list[str]
    changed: list[str]
    deleted: list[str]
    changes: list[DomainChange] = []


class Verdict(Reply):
    predicted: str | None
    correct: bool
    follow_up: bool = False
    """Whether it needs its context to get its right domain. It is then never learnt."""


class Feedback(Verdict):
    warning: str | None = None
    """Why it was not learnt."""
    job: Job | None = None


class FeedbackBatch(Reply):
    results: list[Verdict]
    warning: str | None = None
    job: Job | None = None


class Answers(Reply):
    results: list[Answer]


class Domains(Reply):
    domains: list[DomainSummary]
    total: int
    model_version: int


class Jobs(Reply):
    jobs: list[Job]


class Versions(Reply):
    versions: list[Version]
    etag: Tag = None


class KeptContext(Reply):
    """What came before a logged message. Its texts are masked, and it has no slots."""

    domain: str
    utterance: str | None = None
    bot: str | None = None


class Message(Reply):
    """A logged utterance, with the answer that it got."""

    created_at: str
    utterance: str
    domain: str | None
    confidence: float
    status: Literal["matched", "ambiguous", "out_of_scope"]
    model_version: int
    enabled_domains: list[str] = []
    restrict: bool = False
    context: KeptContext | None = None
    follow_up: bool = False


class Traffic(Reply):
    items: list[Message]
    next: int | None
    kept: int
    erasures: int = 0
    """A number that changes with every erasure."""


class Uploaded(Reply):
    added: int


class HeldExample(Reply):
    domain: str
    utterance: str
    learnt: bool


class Erased(Reply):
    erased: int
    """How many messages that were logged, or waited to be learnt from a language model."""
    learnt: int = 0
    """How many learnt examples hold the text."""
    examples: list[HeldExample] = []
    remains: list[str] = []
    """What is left, and how to remove it."""


class ErasureJob(Erased, Job):
    pass


class ReviewItem(Reply):
    utterance: str
    count: int
    reason: str
    domain: str | None
    confidence: float
    similar: list[str]
    candidates: list[Candidate]
    enabled_domains: list[str]
    restrict: bool
    llm_domain: str | None = None
    """For a `disputed` item, the language model's answer. `domain` is then a person's label."""
    context: KeptContext | None = None
    follow_up: bool = False


class ReviewGroup(Reply):
    number: int = 0
    """From 1. It holds until the next review."""
    name: str | None = None
    """What the language model suggests, where there is one."""
    size: int
    words: list[str]
    nearest_domain: str | None
    utterances: list[str]


class Review(Reply):
    items: list[ReviewItem]
    groups: list[ReviewGroup]
    created_at: str | None
    """None before the first review."""
    model_version: int | None
    messages: int
    job: Job | None
    traffic_days: float
    kept: int = 0
    """How many messages the log holds now, also while it is off."""
    traffic_days_of: str = "service"
    """Whose setting applies: "router" or "service"."""
    live_version: int = 0
    """The version whose names of domains this reply uses."""
    erasures: int = 0
    """It changes with every erasure."""
    moved: dict[str, str | None] = {}
    """By a name in the version `since`, its name now. None if another domain has taken it."""


class Share(Reply):
    accuracy: float | None
    samples: int
    interval: tuple[float, float] | None


class DomainAccuracy(Share):
    name: str


class DailyAccuracy(Share):
    date: str


class Accuracy(Share):
    days: float
    domains: list[DomainAccuracy]
    history: list[DailyAccuracy]


class Savings(Reply):
    """Over the requests since `since`. A share is None where there is nothing to divide by."""

    since: str | None
    requests: int
    deferred: int
    """Audits included."""
    audits: int
    """Those whose answer came back."""
    saved: float | None
    """The share of the requests that were answered with no call and no `defer`."""
    error: float | None
    """The estimated share of local answers that differ from the language model's."""
    interval: tuple[float, float] | None
    """Of the error, at 95%."""


class Window(Reply):
    """The figures cover at most so many of the newest requests, and so many days."""

    requests: int
    days: float


class LlmFigures(Savings):
    max_error: float
    window: Window
    audits_missing: bool
    """Whether so many tickets have not come back that nothing is answered locally."""
    history: list[Savings]
    """Consecutive parts of the window, oldest first."""


class RouterInfo(Reply):
    """A setting that is None is the service's own."""

    name: str
    created_at: str | None
    last_used_at: str | None
    encoder: str | None
    recipe: str | None
    refusal_rate: float | None
    traffic_days: float | None
    limits: dict[str, int | float]
    keys: int
    early_exit: bool | None = None
    max_error: float | Literal["off"] | None = None
    llm: bool = False
    """Whether it may use the service's language model."""
    locale: str | None = None
    timezone: str | None = None
    model_version: int | None = None
    domains: int | None = None
    examples: int | None = None
    queued_jobs: int | None = None
    bytes: int | None = None
    job: Job | None = None
    """The rebuild that a new encoder or recipe has started."""


class RouterList(Reply):
    routers: list[RouterInfo]
    total: int


class Key(Reply):
    id: str
    role: Literal["api", "teach", "admin"]
    created_at: str


class NewKey(Key):
    key: str


class Keys(Reply):
    keys: list[Key]
