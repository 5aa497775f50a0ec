"""All that the store holds of real traffic."""

from collections.abc import Iterator
from itertools import takewhile

from hotroute.service.store import Store
from hotroute.service.store.streams import NEWEST
from hotroute.service.traffic import records
from hotroute.service.traffic.records import Message, Records, StoredReview


class TrafficLog:
    def __init__(self, store: Store) -> None:
        self.streams = streams = store.streams
        self.status = streams.status
        self.messages = Records(streams, "messages", records.MESSAGES)
        self.reviews = Records(streams, "reviews", records.REVIEWS)
        self.requests = Records(streams, "requests", records.REQUESTS)
        self.labels = Records(streams, "labels", records.LABELS)
        self.samples = Records(streams, "samples", records.SAMPLES)

    def recent(self, before: int = NEWEST) -> Iterator[tuple[int, Message]]:
        """The numbered messages, newest first, less any that clean-up is about to remove."""
        oldest = self._oldest()
        return takewhile(lambda each: each[1].at > oldest, self.messages.numbered(before))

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
