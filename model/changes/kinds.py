"""The kinds of change, and the report of one. The pydantic ones are stored in queued jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict

from hotroute.model.changes.differences import Difference
from hotroute.model.deferring.records import Lesson
from hotroute.model.errors import ModelError, Regression
from hotroute.model.schema.domain import AnyExample, Availability, Domain, Merge
from hotroute.model.schema.limits import STORED
from hotroute.model.schema.query import Feedback
from hotroute.model.schema.slot_types import SlotTypes
from hotroute.model.state.state import State

Findings = dict[str, dict[str, Any]]
"""By domain, what the training of its expert found."""


class Storable(BaseModel):
    """A field from a newer release is an error, so that it is never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Policy(Storable):
    encoder: str | None = None
    recipe: str | None = None
    """The first model uses these two. A named encoder is never changed automatically."""
    auto_rebuild: bool = True
    max_examples: int = STORED.max_examples
    max_domains: int = STORED.max_domains


class Patch(Storable):
    name: str
    add_examples: list[AnyExample] = []
    remove_examples: list[str] = []
    description: str | None = None
    availability: Availability | None = None
    metadata: dict[str, Any] | None = None
    slot_types: SlotTypes | None = None
    tests: list[str] | None = None
    new_name: str | None = None
    into: str | None = None
    """The domain that takes all that this one holds. No other field goes with it."""


class Write(Storable):
    """Add, replace, edit and delete domains. All other rows stay as they are."""

    policy: Policy
    put: list[Domain] = []
    replace: bool = False
    merge: Merge | None = None
    """Makes it an import: `put` holds only the given fields, and is merged with what is stored."""
    former: list[Domain] = []
    """For an import, deleted domains in the order of their deletes. A worker fills it in."""
    patch: Patch | None = None
    delete: list[str] = []
    overlaps: list[str] = []
    overlaps_of: dict[str, list[str]] = {}
    """What single domains of a batch may take examples from."""
    force: bool = False
    dry_run: bool = False


class Correction(Feedback):
    learn: bool = False
    """Whether the utterance becomes an example."""
    sample: bool = False
    """Whether it was drawn at random from real traffic, and so may fit the confidence."""

    @classmethod
    def of(cls, told: Feedback, *, learn: bool, sample: bool) -> "Correction":
        """What the user was answered is left out: a job asks the model that it changes.

        So is the context, since only a whole request is learnt or fitted.
        """
        left_out = {"predicted", "ticket", "context"}
        names = told.model_fields_set & Feedback.model_fields.keys() - left_out
        fields = {name: getattr(told, name) for name in sorted(names)}
        return cls.model_construct(**fields, learn=learn, sample=sample)


class Correct(Storable):
    """Learn feedback, in this order. Where two items disagree, the later wins."""

    policy: Policy
    items: list[Correction]
    dry_run: bool = False


@dataclass(frozen=True)
class Teach:
    """Learn a language model's answers, oldest first."""

    policy: Policy
    lessons: Sequence[Lesson]


class Rebuild(Storable):
    """Train the base and every row again. Its next step is an `Install`."""

    encoder: str | None = None
    recipe: str | None = None
    tune: bool | None = None
    policy: Policy | None = None
    """Without one, the examples do not choose the encoder."""
    automatic: bool = False
    for_language: bool = False
    """Whether it is needed only while some domains are in a language that is not read."""
    drop_first_stage: bool = False
    dry_run: bool = False


class Erase(Storable):
    """Remove the learnt examples that hold a text, and rebuild."""

    containing: str
    learnt_earlier: bool = False
    """Whether an older version had learnt it. That calls for the rebuild too."""
    dry_run: bool = False


class ForgetLlm(Storable):
    """Remove all the examples that a language model taught, and rebuild."""

    dry_run: bool = False


class TrainFirstStage(Storable):
    """Its next step is an `InstallFirstStage`."""


@dataclass(frozen=True)
class InstallFirstStage:
    trained: State


@dataclass(frozen=True)
class Fit:
    """Train these domains together, in place of all others."""

    policy: Policy
    domains: Sequence[Domain]


@dataclass(frozen=True)
class Restore:
    state: State
    dry_run: bool = False


@dataclass(frozen=True)
class Copy:
    """Take another router's state. Learnt examples stay, unless it is a plain `replace`."""

    state: State
    policy: Policy
    renamed: Mapping[str, str] = field(default_factory=dict)
    """From each former name in that router to the domain's present one."""
    replace: bool = False
    dry_run: bool = False


@dataclass(frozen=True)
class Install:
    """Put a rebuilt state in place of the live one, which may have changed meanwhile."""

    rebuild: Rebuild
    started_from: Mapping[str, str]
    """The hashes of the base that was live when the rebuild began."""
    rebuilt: State
    needs_experts: bool = False
    """Whether this step only trains the experts that a new encoder needs."""

    @property
    def dry_run(self) -> bool:
        return self.rebuild.dry_run


@dataclass(frozen=True)
class TrainExperts:
    """Its next step is an `InstallExperts`."""

    domains: list[str]
    findings: Findings = field(default_factory=dict)


@dataclass(frozen=True)
class InstallExperts:
    domains: list[str]
    findings: Findings
    encoder: str
    """The hash of the encoder whose token states the experts read."""
    trained: State
    """Holds only the domains that have a new expert."""


Change = (
    Write
    | Correct
    | Teach
    | Fit
    | Restore
    | Copy
    | Erase
    | ForgetLlm
    | Rebuild
    | Install
    | TrainExperts
    | InstallExperts
    | TrainFirstStage
    | InstallFirstStage
)


@dataclass(frozen=True)
class Dispute:
    """A text for which the language model gave another answer than a person. None is a refusal."""

    utterance: str
    label: str | None
    llm: str | None


@dataclass(frozen=True)
class FailedTest:
    domain: str
    utterance: str
    answered: str | None
    failed_before: bool


@dataclass(frozen=True)
class Report:
    domains: Sequence[dict[str, Any]] = ()
    """The held-out figures of each domain that was asked about."""
    warnings: Sequence[str] = ()
    regressions: Sequence[Regression] = ()
    rejection: ModelError | None = None
    """Why the state was left as it was."""
    changed: Sequence[str] = ()
    """The domains that got an expert. No difference shows that."""
    named: Sequence[str] = ()
    """The domains that a write gave. Each has a difference, even if it is unchanged."""
    moved: Mapping[str, str] = field(default_factory=dict)
    """From each domain that was renamed or merged to the one that now holds its examples."""
    disputes: Sequence[Dispute] = ()
    next_step: Change | None = None
    """How this change goes on. Slow steps leave the state alone, so others can pass them."""
    follow_ups: Sequence[Change] = ()
    """Further changes that this one calls for."""
    differences: Sequence[Difference] = ()
    """`apply` fills these in. For a rejection or a dry run, they are what would have changed."""
    failed_tests: Sequence[FailedTest] = ()
    tried: State | None = None
    """For a rejection or a dry run, the state that it would have made."""


def accuracies(state: State, names: Sequence[str]) -> list[dict[str, Any]]:
    scores = ((name, state.model.probe_scores[name]) for name in names if state.model)
    return [{"name": name, **score.figures()} for name, score in scores]
