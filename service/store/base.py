"""The interface of a store, which Redis and SQLite both implement."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import Literal

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import NewerFormat, StoreCorrupt, StoreError
from hotroute.service.store.catalog import Catalog
from hotroute.service.store.streams import Streams
from hotroute.service.store.wakeup import Wakeup

CHUNK_BYTES = 1 << 20

Lane = Literal["ordered", "background"]
LANES: tuple[Lane, ...] = ("ordered", "background")


def blob_hash(blob: bytes) -> str:
    return hashlib.sha256(blob).hexdigest()


def newer_format(subject: str, found: object, newest: int = FORMAT) -> NewerFormat:
    return NewerFormat(
        f"{subject} has format {found}, and this release reads up to {newest}. "
        "It was left untouched: upgrade hotroute."
    )


def missing_blob(name: str) -> StoreCorrupt:
    return StoreCorrupt(
        f"Blob {name[:12]} is missing from the store or fails its checksum. "
        "Restore an earlier version, or a backup."
    )


@dataclass(frozen=True)
class Head:
    """The log's oldest and newest versions. All fields are zero or empty in an empty log."""

    first: int
    version: int
    digest: str


@dataclass(frozen=True)
class LogEntry:
    version: int
    digest: str
    record: str
    checkpoint: str = ""
    """The hash of a blob that holds the complete manifest of this version."""


@dataclass(frozen=True)
class Queue:
    """The unfinished jobs at one moment."""

    revision: int
    """Rises with every `Transaction`."""
    now: float
    """The store's clock, which all processes share."""
    lanes: Mapping[Lane, Sequence[str]]


@dataclass(frozen=True)
class JobWrite:
    """Appends a job to a lane, or ends it if `lane` is None. Its lease and tries are reset.

    Ending a job that has ended replaces only its body: it keeps its key and its place.
    """

    id: str
    lane: Lane | None
    body: str
    key: str = ""
    """`find_job` gives the job that was last written with this key."""


@dataclass(frozen=True)
class StoredJob:
    id: str
    body: str
    leased: bool
    tries: int
    """How many leases were taken and not handed back."""
    device: str
    progress: float


@dataclass(frozen=True)
class Lease:
    job: str
    token: str


@dataclass(frozen=True)
class Transaction:
    """Conditions, then writes. All take effect together, or none."""

    if_revision: int | None = None
    if_digest: str | None = None
    if_lease: Lease | None = None
    needs: Sequence[str] = ()
    """Blobs that must exist. Their write time is renewed, so a running sweep keeps them."""
    entries: Sequence[LogEntry] = ()
    jobs: Sequence[JobWrite] = ()
    counts: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class RouterOf:
    root: "Store"
    """The store that was opened, which is that of `default`."""
    name: str
    id: str


class Store(AbstractContextManager["Store"]):
    """One router's data. Thread-safe.

    A call that meets an outage raises `StoreUnreachable`, and is safe to repeat. One on a router
    that was not created, or was sealed, raises `RouterNotFound` and writes nothing.
    """

    kind: str
    streams: Streams
    catalog: Catalog

    def __init__(self, disconnect: Callable[[], None], router: RouterOf | None = None) -> None:
        self._disconnect, self._router = disconnect, router
        self._wakeup: Wakeup = router.root._wakeup if router else Wakeup(self._watch)

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._router:
            self._wakeup.close()
        self._disconnect()

    def warnings(self) -> list[str]:
        """Signs that the store has lost what it accepted, and settings under which it can."""
        return []

    def require_durable(self, *, is_new: bool = False) -> None:
        """Raise if the store shows that it would lose what it accepts, with the remedy.

        Each call that adds data does this itself, except `catalog.swap`. Calls that erase do not.
        """
        return

    def require_safe_start(self) -> None:
        """Refuse to begin a new store in a Redis that may lose data. An existing one is served."""
        if not (self.head().version or self.catalog.names()):
            self.require_durable(is_new=True)

    @abstractmethod
    def format(self) -> int:
        """The router's stamp. It is 0 in a Redis that nothing has written to."""

    @abstractmethod
    def raise_format(self, to: int, bodies: Mapping[str, str]) -> None:
        """For `migrate`. In one step, set the stamp, add missing tables and replace jobs' bodies.

        Each job keeps its place and its tries. Nothing changes if the stamp is `to` or more.
        """

    def wait(self, timeout: float, since: int | None = None) -> int:
        """Sleep until something may have changed, and return a mark. Never raises.

        Pass the last mark as `since` to return at once if the store changed after that call.
        Notifications can be lost, so read the store after a timeout too.
        """
        return self._wakeup.wait(timeout, since)

    def wake(self) -> None:
        """End every `wait` in this process, so that its caller can see that it should stop."""
        self._wakeup.notify()

    @abstractmethod
    def _watch(self) -> Iterator[bool]:
        """Yield at short intervals: True if the store changed since the previous yield."""

    # Routers

    def of_router(self, name: str, router_id: str) -> "Store":
        """Another router's store, which shares this one's connections. An empty id is `default`."""
        return self._open(RouterOf(self._router.root if self._router else self, name, router_id))

    @abstractmethod
    def _open(self, router: RouterOf) -> "Store": ...

    @abstractmethod
    def create(self) -> None:
        """Make a new router's store. `default` is never created, sealed or erased."""

    @abstractmethod
    def seal(self) -> None:
        """Refuse every later call, from any process."""

    @abstractmethod
    def erase(self) -> None:
        """Seal it, and delete all that it holds, also from the store's files."""

    @abstractmethod
    def blob_bytes(self) -> int: ...

    # Blobs

    def get_blobs(self, hashes: Iterable[str]) -> list[bytes]:
        names = list(hashes)
        blobs = self._read_blobs(names) if names else []
        for name, blob in zip(names, blobs, strict=True):
            if blob_hash(blob) != name:
                raise missing_blob(name)
        return blobs

    def put_blobs(self, blobs: Iterable[bytes], *, use_reserve: bool = False) -> list[str]:
        """Return the hashes. A store that is full, or that may lose data, refuses this.

        `use_reserve` lets in the writes that delete or erase something.
        """
        named = [(blob_hash(blob), blob) for blob in blobs]
        if named:
            self._write_blobs(dict(named), use_reserve)
        return [name for name, _ in named]

    @abstractmethod
    def _read_blobs(self, names: Sequence[str]) -> list[bytes]:
        """A blob that is missing reads as empty."""

    @abstractmethod
    def _write_blobs(self, blobs: Mapping[str, bytes], use_reserve: bool) -> None: ...

    # The log

    @abstractmethod
    def head(self) -> Head: ...

    @abstractmethod
    def entries(self, first: int, last: int) -> list[LogEntry]:
        """The retained entries in this inclusive range, oldest first."""

    @abstractmethod
    def checkpoints(self) -> dict[int, str]: ...

    def apply(self, transaction: Transaction) -> bool:
        """False if a condition does not hold. A blob that is needed and missing is an error."""
        queues = any(job.lane for job in transaction.jobs)
        if not (self._router and self._router.id):
            return self._apply(transaction, mark_work=queues)
        # The catalog may be on another shard, so it is marked in a separate step. "work" is marked
        # first, so that clean-up still announces the write if this process dies just after it.
        names = [self._router.name]
        if transaction.if_lease is None:
            self.catalog.mark(["work"], names)
        if applied := self._apply(transaction):
            with suppress(StoreError):
                self.catalog.mark(["changed", "work"] if queues else ["changed"], names)
        return applied

    @abstractmethod
    def _apply(self, transaction: Transaction, *, mark_work: bool = False) -> bool:
        """With `mark_work`, the same step marks `default` in the catalog, which is beside it."""

    # Jobs

    @abstractmethod
    def queue(self) -> Queue: ...

    @abstractmethod
    def ended(self) -> list[str]:
        """Ids, in the order that the jobs ended."""

    @abstractmethod
    def jobs(self, ids: Sequence[str]) -> list[StoredJob]:
        """The jobs with these ids, in the same order. Unknown ids are skipped."""

    @abstractmethod
    def find_job(self, key: str) -> str | None: ...

    @abstractmethod
    def counts(self) -> dict[str, float]: ...

    @abstractmethod
    def lease(self, lane: Lane, token: str, seconds: float, device: str) -> StoredJob | None:
        """Take the first job with no live lease; in the ordered lane, only the head."""

    @abstractmethod
    def renew(self, lease: Lease, seconds: float, progress: float) -> bool:
        """False once the job has ended, moved or been leased by another worker."""

    @abstractmethod
    def release(self, lease: Lease) -> None:
        """Give up the lease. It does not count as a try, even if the job was leased again since."""

    # Clean-up

    @abstractmethod
    def hold(self, name: str, seconds: float) -> None:
        """Make `cut` and `sweep` do nothing for this long. Zero ends the hold."""

    @abstractmethod
    def cut(self, first: LogEntry) -> bool:
        """Drop the versions before this one, and give it its checkpoint.

        False during a hold, or if the log has no such entry.
        """

    @abstractmethod
    def blobs_before(self, moment: float) -> list[str]:
        """Hashes of the blobs last written or needed before this moment."""

    @abstractmethod
    def sweep(self, hashes: Sequence[str], moment: float) -> int:
        """Delete these blobs unless they were written or needed since. Return how many."""

    @abstractmethod
    def forget(self, ids: Sequence[str]) -> None:
        """Delete these jobs, if they have ended."""

    @abstractmethod
    def scrub(self) -> list[str]:
        """Make what was deleted before this call leave the store's own files.

        Gives a sentence for each place where it may remain, with the remedy. It rewrites whole
        files, so call it once at the end of an erasure.
        """


def chunks(blob: bytes) -> list[memoryview]:
    """Always at least one chunk, so that an empty blob is stored too."""
    view = memoryview(blob)
    return [view[start : start + CHUNK_BYTES] for start in range(0, len(blob) or 1, CHUNK_BYTES)]
