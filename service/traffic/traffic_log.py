"""All that the store holds of real traffic."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile
from typing import Any, Generic, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from hotroute.model.deferring.records import Entry, Lesson
from hotroute.model.text.keys import text_key
from hotroute.model.text.search import Search
from hotroute.service.errors import StoreCorrupt, StoreError
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.store.streams import NEWEST, STREAMS, Bounds, Stream, StreamBatch, Streams
from hotroute.service.traffic.lineage import Lineage, follow
from hotroute.service.traffic.schema import (
    DAY,
    Label,
    Message,
    ReviewRequest,
    Sample,
    StoredDispute,
    StoredReview,
)

R = TypeVar("R")


@cache
def _list_adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind])


class TypedStream(Generic[R]):
    """One stream, as records of one type. A batch is a JSON list of them, the oldest first."""

    def __init__(self, streams: Streams, name: Stream, kind: type[R]) -> None:
        self._streams, self._name = streams, name
        self._adapter: TypeAdapter[list[R]] = _list_adapter(cast(Any, kind))

    def append(self, records: Sequence[R], bounds: Bounds, erasures: int) -> bool:
        body = self._encode(records)
        return self._streams.append(self._name, body, len(records), bounds, erasures)

    def numbered(self, before: int = NEWEST) -> Iterator[tuple[int, R]]:
        """Newest first, each with a number that `before` takes to go on after it."""
        for batch in self._streams.batches(self._name, before):
            records = self._decode(batch)[: before - batch.id]
            yield from reversed(list(enumerate(records, batch.id)))

    def after(self, number: int) -> list[tuple[int, R]]:
        """The numbered records that were appended after this one, oldest first."""
        batches = reversed(list(self._streams.batches(self._name, after=number)))
        return [each for batch in batches for each in enumerate(self._decode(batch), batch.id)]

    def __iter__(self) -> Iterator[R]:
        return (record for _, record in self.numbered())

    def newest(self) -> R | None:
        return next(iter(self), None)

    def rewrite(self, change: Callable[[R], R | None]) -> int:
        """`change` shortens a record, or gives None to delete it. Returns how many were deleted."""
        deleted, before = 0, NEWEST
        while page := self._streams.page(self._name, before):
            changes = []
            for batch in page:
                records = self._decode(batch)
                if (kept := [new for new in map(change, records) if new is not None]) != records:
                    shorter = replace(batch, count=len(kept), body=self._encode(kept))
                    changes.append((batch, shorter))
            if not changes or self._streams.shorten(self._name, changes):
                deleted += sum(old.count - new.count for old, new in changes)
                before = page[-1].id
        return deleted

    def _encode(self, records: Sequence[R]) -> bytes:
        return self._adapter.dump_json(list(records), exclude_defaults=True)

    def _decode(self, batch: StreamBatch) -> list[R]:
        try:
            return self._adapter.validate_json(batch.body)
        except ValidationError:
            raise StoreCorrupt(
                f"The stored traffic is damaged (in its {self._name}). DELETE /traffic clears it."
            ) from None


class TrafficLog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.streams = streams = store.streams
        self.status = streams.status
        self.messages = TypedStream(streams, "messages", Message)
        self.reviews = TypedStream(streams, "reviews", StoredReview)
        self.requests = TypedStream(streams, "requests", ReviewRequest)
        self.labels = TypedStream(streams, "labels", Label)
        self.samples = TypedStream(streams, "samples", Sample)
        self.turns = TypedStream(streams, "turns", Lineage)
        self.checks = TypedStream(streams, "checks", Entry)
        self.lessons = TypedStream(streams, "lessons", Lesson)
        self.disputes = TypedStream(streams, "disputes", StoredDispute)

    def lineage(self) -> Lineage:
        """The renames and restores that clean-up has noted, and those of later versions."""
        return (self.turns.newest() or Lineage()).caught_up(self.store)

    def samples_as_in(self, version: int | None = None) -> Iterator[Sample]:
        """Newest first, with the names that their domains have in this version or the newest."""
        if self.status().totals["samples"].count:
            lineage = self.lineage()
            names = lineage.toward(version or lineage.through)
            for sample in self.samples:
                moved = names(sample.version)
                yield replace(sample, domain=follow(moved, sample.domain)) if moved else sample

    def recent(self, before: int = NEWEST) -> Iterator[tuple[int, Message]]:
        """The numbered messages, newest first, less any that clean-up is about to remove."""
        oldest = self._oldest()
        return takewhile(lambda each: each[1].at > oldest, self.messages.numbered(before))

    def keep_for(self, days: float) -> None:
        """Set the age limit that the next `expire` applies. Samples hold no text, so they stay."""
        totals = self.status().totals
        for stream in ("messages", "reviews", "labels"):
            if totals[stream].appended and totals[stream].seconds != days * DAY:
                self.streams.keep_for(stream, days * DAY)

    def announced_days(self) -> float:
        """What `announce_days` last noted, or 0 if no replica has had the log on."""
        return self.status().totals["service"].seconds / DAY

    def expire(self) -> None:
        """Remove what is past its age limit, and the quotes of such messages in the review."""
        self.streams.expire()
        oldest = self._oldest()

        def fresh(review: StoredReview) -> StoredReview:
            old = {key for key, at in review.last_seen.items() if at <= oldest}
            return review.without(old) if old else review

        self.reviews.rewrite(fresh)

    def count_matching(self, search: Search | None) -> int:
        """How many messages an erasure would remove."""
        if search is None:
            count = self.status().totals["messages"].count
            with suppress(StoreCorrupt):  # Erasing all is the remedy for damage.
                count += self._only_in_lessons(None)
            return count
        logged = sum(message.holds(search) for message in self.messages)
        return logged + self._only_in_lessons(search)

    def _only_in_lessons(self, search: Search | None) -> int:
        """How many of the messages that wait to be learnt are not in the log as well."""
        texts = (lesson.utterance for lesson in self.lessons)
        keys = [text_key(text) for text in texts if search is None or search(text)]
        logged = {text_key(message.utterance) for message in self.messages} if keys else set()
        return sum(key not in logged for key in keys)

    def erase_all(self) -> int:
        """Erase every stream but the checks, which hold no text. Returns the count of messages."""
        self.streams.mark_erasure()
        count = self.count_matching(None)
        self.streams.clear("messages")
        self.streams.mark_erasure()  # For a review that began to read meanwhile.
        for stream in STREAMS:
            if stream not in ("messages", "checks"):
                self.streams.clear(stream)
        return count

    def erase_matching(self, containing: str) -> int:
        """Erase the messages that hold this text, also in their context, and return how many.

        The messages go last, so that an erasure which was interrupted still finds their keys.
        """
        matches = Search(containing)
        self.streams.mark_erasure()
        keys = {text_key(m.utterance) for m in self.messages if m.holds(matches)}
        keys.add(text_key(containing))

        def cleared(review: StoredReview) -> StoredReview:
            return review.without(keys.union(map(text_key, review.found.holding(matches))))

        waiting = self._only_in_lessons(matches)
        self.lessons.rewrite(lambda lesson: None if matches(lesson.utterance) else lesson)
        self.labels.rewrite(lambda label: None if label.key in keys else label)
        self.reviews.rewrite(cleared)
        count = self.messages.rewrite(lambda m: None if m.holds(matches) else m)
        self.streams.mark_erasure()  # For a review that began to read meanwhile.
        self.reviews.rewrite(cleared)
        return count + waiting

    def _oldest(self) -> float:
        status = self.status()
        return status.now - status.totals["messages"].seconds


def announce_days(store: Store, service: Settings) -> bool:
    """Tell workers the replica's `--traffic-days`, as the age limit of a stream that stays empty.

    0 is not noted: it is the default, so a restart that forgot the flag would erase the log.
    Returns False if it must be tried again.
    """
    try:
        if service.traffic_days:
            store.streams.keep_for("service", service.traffic_days * DAY)
    except StoreError:
        return False
    return True
