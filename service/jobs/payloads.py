"""What each kind of job is asked to do. Queued jobs outlive a release, so this is stored format."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from hotroute.model.domains import Availability
from hotroute.service.definitions import AnyExample, DomainDefinition
from hotroute.service.jobs.task import NewJob
from hotroute.service.limits import UNLIMITED


class Payload(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1

    def to_bytes(self) -> bytes:
        stamped = self.model_copy(update={"format": self.format})
        return stamped.model_dump_json(exclude_unset=True).encode()

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls.model_validate_json(blob, context=UNLIMITED)


class Patch(BaseModel):
    name: str
    add_examples: list[AnyExample] = Field(default_factory=list)
    remove_examples: list[str] = Field(default_factory=list)
    description: str | None = None
    availability: Availability | None = None
    metadata: dict[str, Any] | None = None
    create: bool = False
    """Whether to make the domain if it is missing."""
    only_new: bool = False
    """Whether an example that is there already stays as it is."""


class Policy(BaseModel):
    """The settings of the replica that took the request. A worker's own fill the gaps."""

    encoder: str | None = None
    recipe: str | None = None
    auto_rebuild: bool = True
    max_examples: int
    max_domains: int


class Write(Payload):
    policy: Policy
    put: list[DomainDefinition] = Field(default_factory=list)
    replace: bool = False
    patch: Patch | None = None
    delete: list[str] = Field(default_factory=list)
    overlaps: list[str] = Field(default_factory=list)
    overlaps_of: dict[str, list[str]] = Field(default_factory=dict)
    """What single domains of a batch may take from."""
    force: bool = False
    dry_run: bool = False

    def job(self, kind: str) -> NewJob:
        put = tuple(definition.name for definition in self.put)
        patched = (self.patch.name,) if self.patch else ()
        return NewJob(
            kind,
            "ordered",
            (*put, *patched, *self.delete),
            self.to_bytes(),
            creates=() if self.replace or self.dry_run else put,
            changes=self._changes(kind),
            frees_space=not (put or patched),
        )

    def _changes(self, kind: str) -> tuple[str, ...]:
        """A batch may delete what is gone already, so that it is safe to repeat."""
        if self.patch and not self.patch.create:
            return (self.patch.name,)
        return tuple(self.delete) if kind == "delete" else ()


class Restore(Payload):
    version: int

    def job(self) -> NewJob:
        return NewJob("restore", "ordered", (), self.to_bytes())


class Rebuild(Payload):
    encoder: str | None = None
    recipe: str | None = None
    tune: bool | None = None
    automatic: bool = False

    def job(self) -> NewJob:
        once = "automatic rebuild" if self.automatic else None
        return NewJob("rebuild", "background", (), self.to_bytes(), once=once)


class Install(Payload):
    """A rebuild's result, waiting for its turn in the ordered lane."""

    rebuild: Rebuild
    started_from: dict[str, str]
    """The base that was live when it began."""
    content: dict[str, Any]
