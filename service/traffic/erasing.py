"""Erasing messages from the traffic log, the review and the labels."""

from hotroute.model.text.keys import text_key
from hotroute.model.text.search import Search
from hotroute.service.store.streams import STREAMS
from hotroute.service.traffic.log import TrafficLog
from hotroute.service.traffic.records import StoredReview


def count_matching(traffic: TrafficLog, search: Search | None) -> int:
    """How many messages an erasure would remove."""
    if search is None:
        return traffic.status().totals["messages"].count
    return sum(search(message.utterance) for message in traffic.messages)


def erase_all(traffic: TrafficLog) -> int:
    """Return how many messages there were."""
    streams = traffic.streams
    streams.mark_erasure()
    count = traffic.status().totals["messages"].count
    streams.clear("messages")
    streams.mark_erasure()  # For a review that began to read meanwhile.
    for stream in STREAMS:
        if stream != "messages":
            streams.clear(stream)
    return count


def erase_matching(traffic: TrafficLog, containing: str) -> int:
    """Erase the messages that hold this text, and return how many.

    The log goes last, so that an erasure which was interrupted still finds their keys.
    """
    matches = Search(containing)
    traffic.streams.mark_erasure()
    keys = {text_key(m.utterance) for m in traffic.messages if matches(m.utterance)}
    keys.add(text_key(containing))

    def cleared(review: StoredReview) -> StoredReview:
        return review.without(keys.union(map(text_key, filter(matches, review.found.texts()))))

    traffic.labels.rewrite(lambda label: None if label.key in keys else label)
    traffic.reviews.rewrite(cleared)
    count = traffic.messages.rewrite(lambda m: None if matches(m.utterance) else m)
    traffic.streams.mark_erasure()  # For a review that began to read meanwhile.
    traffic.reviews.rewrite(cleared)
    return count
