"""The bodies and query strings that the routes take."""

from collections import Counter
from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from hotroute.model.answer.details import Detail
from hotroute.model.routing.recipe import RecipeName
from hotroute.model.schema import answer as schema
from hotroute.model.schema.domain import Availability, Domain, Examples, Merge, Tests
from hotroute.model.schema.fields import (
    EnabledDomains,
    Metadata,
    Name,
    Names,
    Strict,
    Text,
    Utterance,
    at_most,
    excerpt,
)
from hotroute.model.schema.query import Context, Feedback, Query
from hotroute.model.schema.slot_types import SlotTypes
from hotroute.service.jobs.job import Status
from hotroute.service.routers.record import EncoderName, KeyRole

LARGEST_NUMBER = 2**53
Count = Annotated[int, Field(ge=0, le=LARGEST_NUMBER)]
Searched = Annotated[Utterance, Field(max_length=1_000)]
_Why = Annotated[
    Text | None,
    Field(max_length=2_000, description="Why. It is kept with the job and the version."),
]
_Replays = Annotated[
    bool, Field(description="In a dry run, show which logged messages would move.")
]
_EACH = Field(fail_fast=True)


class Classification(Query):
    explain: bool = False
    include: list[Detail] = Field(default=[], max_length=2, description="Added to each candidate.")
    log: bool = Field(default=True, description="False keeps it out of the traffic log.")
    min_version: Count | None = Field(default=None, description="Wait briefly for this version.")

    def needs_encoder(self) -> bool:
        return self.explain or super().needs_encoder()


class ToolSearch(Strict):
    query: Utterance = Field(description="The task, or the user's request, in plain words.")
    top_k: int = Field(default=5, ge=1, le=100, description="How many tools to give.")


class Classifications(Strict):
    items: Annotated[list[Classification], _EACH, at_most("max_batch_items", "items")]


class Previewable(Strict):
    dry_run: bool = Field(default=False, description="Give the report, and change nothing.")
    replay: _Replays = False
    message: _Why = None


class Gated(Previewable):
    """What every write of examples may add."""

    overlaps: Names = Field(default=[], description="The domains from which it may take examples.")
    force: bool = Field(default=False, description="Let it take from any domain.")
    write_examples: int = Field(
        default=0,
        ge=0,
        le=50,
        description="The language model writes so many more for each domain.",
    )


class NewDomain(Gated, Domain):
    pass


class Replacement(NewDomain):
    name: Name = Field(default="", description="If it is given, it must be the URL's.")


class BatchDomain(Domain):
    overlaps: Names = []


class DomainBatch(Gated):
    domains: Annotated[list[BatchDomain], _EACH, at_most("max_domains", "domains")] = []
    replace: bool = Field(default=False, description="Let it overwrite the domains that it names.")
    merge: Merge | None = Field(
        default=None,
        description="Import: fields that are not given, and learnt examples, are kept. `update` "
        "replaces the other examples, and `append` only adds.",
    )
    delete: Names = []

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.replace and self.merge:
            raise ValueError('has both "replace" and "merge". Keep one')
        names = Counter([*(domain.name for domain in self.domains), *set(self.delete)])
        if not names:
            raise ValueError('names no domain. Give it "domains" or "delete"')
        ((name, count),) = names.most_common(1)
        if count > 1:
            raise ValueError(f'names {excerpt(name)} twice in "domains" and "delete". Keep one')
        return self


class DomainPatch(Gated):
    name: Name | None = Field(default=None, description="A new one. It keeps what it has learnt.")
    add_examples: Examples = []
    remove_examples: Annotated[Examples, Field(description="Each is found by its utterance.")] = []
    description: Text | None = None
    availability: Availability | None = None
    metadata: Metadata | None = None
    slot_types: SlotTypes | None = Field(default=None, description="They replace the stored ones.")
    tests: Tests | None = Field(default=None, description="They replace the stored ones.")


class Merging(Previewable):
    into: Name = Field(description="The domain that takes all that this one holds.")
    force: bool = Field(default=False, description="Let it take from any other domain.")


class Rebuilding(Previewable):
    encoder: EncoderName | None = None
    recipe: RecipeName | None = None
    tune: bool | None = Field(
        default=None,
        description="True tunes the encoder on the stored examples; false drops an earlier tuning.",
    )


class FeedbackItem(Feedback):
    learn: bool = Field(default=False, description="Keep the utterance as an example.")


class OneFeedback(Previewable, FeedbackItem):
    pass


class LoggedMessage(Strict):
    utterance: Utterance
    enabled_domains: EnabledDomains = []
    restrict: bool = False
    context: Context | None = None

    def query(self) -> Query:
        return Query.model_construct(**vars(self))


class TrafficUpload(Strict):
    items: Annotated[list[LoggedMessage], _EACH, at_most("max_traffic_items", "items")]


class FeedbackBatch(Previewable):
    items: Annotated[list[FeedbackItem], _EACH, at_most("max_batch_items", "items")]
    learn: bool = Field(default=False, description="Keep every utterance as an example.")
    sample: bool = Field(
        default=False,
        description="The items are a random draw of real traffic, and fit the confidence.",
    )


class KeyWanted(Strict):
    role: KeyRole = Field(
        description="`api` classifies. `teach` also sends feedback that is learnt. `admin` also "
        "reads and changes the router."
    )


class Copying(Previewable):
    to: str = Field(max_length=1_000, description="The router that gets the model.")
    version: int | None = Field(
        default=None, ge=1, le=LARGEST_NUMBER, description="Left out, the newest."
    )
    replace: bool = Field(default=False, description="Drop what the other router has learnt, too.")


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Waiting(Parameters):
    wait: float | None = Field(
        default=None, ge=0, le=600, description="Hold the reply for up to this many seconds."
    )


class Writing(Waiting):
    dry_run: bool = Field(default=False, description="Give the report, and change nothing.")
    replay: _Replays = False
    message: _Why = None


class Page(Parameters):
    limit: Count = 1000
    offset: Count = 0


class NamePage(Page):
    limit: int = Field(default=1000, ge=0, le=1000)
    prefix: str = Field(default="", description="Only the names that start with this.")
    counts: bool = Field(
        default=True, description="False leaves out counts and sizes, and is quicker."
    )


class AsOf(Parameters):
    version: Count | None = None


class Recent(Parameters):
    limit: int = Field(default=100, ge=1, le=10_000)


class JobFilter(Recent):
    domain: str | None = None
    status: Status | None = None


class TrafficFilter(Recent):
    offset: Count = 0
    before: Count = Field(
        default=LARGEST_NUMBER,
        description="An earlier reply's `next`. Unlike an offset, new messages do not move it.",
    )
    status: schema.Status | None = None
    domain: str | None = None
    containing: Searched | None = None
    since: datetime | None = Field(default=None, description="In UTC, unless it has an offset.")


class Erasure(Writing):
    containing: Searched | None = None
    learnt: bool = Field(
        default=False,
        description="Also remove the learnt examples that hold the text, and older versions.",
    )

    @model_validator(mode="after")
    def _check_learnt(self) -> Self:
        if self.learnt and not self.containing:
            raise ValueError('has "learnt" without "containing". Name the text to erase')
        return self
