"""All that the store holds of real traffic."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from hotroute.service.store import Store
from hotroute.service.store.streams import NEWEST
from hotroute.service.traffic import records
from hotroute.service.traffic.lineage import Lineage, follow
from hotroute.service.traffic.records import DAY, Message, Records, Sample, StoredReview


class TrafficLog:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.streams = streams = store.streams
        self.status = streams.status
        self.messages = Records(streams, "messages", records.MESSAGES)
        self.reviews = Records(streams, "reviews", records.REVIEWS)
        self.requests = Records(streams, "requests", records.REQUESTS)
        self.labels = Records(streams, "labels", records.LABELS)
        self.samples = Records(streams, "samples", records.SAMPLES)
        self.turns = Records(streams, "turns", records.TURNS)

    def lineage(self) -> Lineage:
        """What clean-up has copied out of the versions, and what has happened since."""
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
        """The next `expire` applies it, with no new message. Samples hold no text, and stay."""
        totals = self.status().totals
        for stream in ("messages", "reviews", "labels"):
            if totals[stream].appended and totals[stream].seconds != days * DAY:
                self.streams.keep_for(stream, days * DAY)

    def expire(self) -> None:
        """A review quotes no message for longer than the log keeps it."""
        self.streams.expire()
        oldest = self._oldest()

        def fresh(review: StoredReview) -> StoredReview:
            old = {key for key, at in review.last_seen.items() if at <= oldest}
            return review.without(old) if old else review

        self.reviews.rewrite(fresh)

    def _oldest(self) -> float:
        status = self.status()
        return status.now - status.totals["messages"].seconds
