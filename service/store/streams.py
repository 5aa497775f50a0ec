"""The part of a store that holds traffic: short-lived batches, apart from blobs and versions.

No version names a batch, so a backup holds none, and erasing one leaves no copy in the history.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Stream = Literal[
    "messages",
    "reviews",
    "requests",
    "labels",
    "samples",
    "turns",
    "service",
    "checks",
    "lessons",
    "disputes",
]
STREAMS: tuple[Stream, ...] = get_args(Stream)

PAGE_BATCHES = 500
PAGE_BYTES = 1 << 20
NEWEST = 1 << 53
"""Above every batch's id."""


@dataclass(frozen=True)
class StreamBatch:
    id: int
    """One more than the number of records that were appended before it."""
    at: float
    """When it was appended, on the store's clock."""
    count: int
    body: bytes


@dataclass(frozen=True)
class Bounds:
    seconds: float
    size: int
    """In bytes. The newest batch stays even if it is larger, so 0 keeps only that one."""


@dataclass(frozen=True)
class Totals:
    appended: int = 0
    """Records, since the store began."""
    count: int = 0
    size: int = 0
    seconds: float = 0
    """How long a batch stays, as the last `append` or `keep_for` set it."""


@dataclass(frozen=True)
class StreamStatus:
    now: float
    erasures: int
    erased_at: float
    totals: Mapping[Stream, Totals]


class Streams(ABC):
    @abstractmethod
    def status(self) -> StreamStatus: ...

    @abstractmethod
    def append(
        self, stream: Stream, body: bytes, count: int, bounds: Bounds, erasures: int
    ) -> bool:
        """Add a batch of one or more records, and drop the oldest batches that are out of bounds.

        False, with nothing written, unless `erasures` is the store's count. A full store refuses
        it. Unlike the store's other calls, it writes twice if it is repeated.
        """

    @abstractmethod
    def keep_for(self, stream: Stream, seconds: float) -> None:
        """Set how long its batches stay. The next `expire` applies it. A full store takes it."""

    @abstractmethod
    def page(self, stream: Stream, before: int, after: int = 0) -> list[StreamBatch]:
        """Some batches with an id between these, newest first. Empty only if there are none."""

    @abstractmethod
    def shorten(self, stream: Stream, changes: Sequence[tuple[StreamBatch, StreamBatch]]) -> bool:
        """Replace each batch with a shorter one, or delete it if that holds no records.

        False, with nothing written, if one of them has changed or gone since it was read.
        """

    @abstractmethod
    def mark_erasure(self) -> None:
        """Raise `erasures`, so that nothing which was read or gathered earlier can be appended."""

    @abstractmethod
    def clear(self, stream: Stream) -> None: ...

    @abstractmethod
    def expire(self) -> None:
        """Drop the batches that are too old, in every stream."""

    def batches(
        self, stream: Stream, before: int = NEWEST, after: int = 0
    ) -> Iterator[StreamBatch]:
        """Newest first, in bounded memory."""
        while page := self.page(stream, before, after):
            yield from page
            before = page[-1].id
