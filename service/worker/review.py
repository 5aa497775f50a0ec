"""The job that reviews the traffic log. It makes no version, and its payload holds no text."""

from collections.abc import Collection, Sequence
from itertools import islice

from hotroute.model.encoders.base import Progress
from hotroute.model.encoders.loading import Encoders
from hotroute.model.review.messages import example_domains, model_keys
from hotroute.model.review.review import MOST_MESSAGES, review, review_without_domains
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key, text_key
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.reviews import ReviewPayload
from hotroute.service.traffic.schema import DAY, Draw, Message, StoredReview
from hotroute.service.traffic.settling import standing_labels
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker.commit import Attempt


def run_review(attempt: Attempt, state: State, encoders: Encoders, encoder: str | None) -> None:
    """If anything was erased meanwhile, the result is thrown away, and the job starts again."""
    traffic = TrafficLog(attempt.store)
    status = traffic.status()
    asked = attempt.job.read_payload(ReviewPayload)
    version, progress = attempt.parent.version, attempt.progress
    if state.domains:
        result = review_log(traffic, state, version, asked.refusal_rate, progress)
    else:
        result = _group_log(traffic, encoders, encoder, version, progress)
    attempt.progress(1)
    newest, bounds = traffic.reviews.newest(), Bounds(status.totals["messages"].seconds or DAY, 0)
    if newest and asked.keep_numbers:
        result = result.numbered_after(newest)
    overtaken = newest is not None and newest.started_at > result.started_at
    if not (overtaken or traffic.reviews.append([result], bounds, status.erasures)):
        attempt.continue_with(attempt.job)
        return
    found = result.found
    counts = {"messages": result.messages, "items": len(found.items), "groups": len(found.groups)}
    attempt.commit({"domains": [], "warnings": [], "regressions": [], **counts})


def review_log(
    traffic: TrafficLog, state: State, version: int, refusal_rate: float, progress: Progress
) -> StoredReview:
    started_at, lineage = traffic.status().now, traffic.lineage()
    names = lineage.toward(version)
    logged = islice(traffic.recent(), MOST_MESSAGES)
    messages = [message.renamed(names(message.model_version)) for _, message in logged]
    labelled = standing_labels(traffic, lineage, version).keys()
    counted = _counted(traffic, state, messages, labelled)
    uncounted = (place for place, message in enumerate(messages) if message.id not in counted)
    # Ordered by their random ids, so that each review goes on with the same sample.
    shuffled = sorted(uncounted, key=lambda place: messages[place].id)
    queries = [message.query() for message in messages]
    followed = {text_key(message.utterance) for message in messages if message.follow_up}
    found, places = review(state, queries, refusal_rate, shuffled, labelled, progress, followed)
    drawn = {
        key: _judged_by_text([messages[place] for place in each], followed)
        for key, each in places.items()
    }
    draws = {
        key: [Draw(m.id, text_key(m.utterance), m.domain) for m in each]
        for key, each in drawn.items()
    }
    keys = model_keys(state, [*found.texts(), *(m.utterance for ms in drawn.values() for m in ms)])
    # An item shows the newest context of its text, and so must expire with that message.
    quoted = sorted(messages, key=lambda message: (message.context is not None, message.at))
    seen = {key: m.at for m in quoted if (key := text_key(m.utterance)) in keys}
    others = {key: other for key, other in keys.items() if key != other}
    unsent = frozenset(keys.keys() & {text_key(m.utterance) for m in messages if not m.llm})
    return StoredReview(
        started_at, version, len(messages), found, draws, seen, others, len(found.groups), unsent
    )


def _judged_by_text(drawn: Sequence[Message], followed: Collection[int]) -> list[Message]:
    """A label of "yes" says nothing about another "yes", so a follow-up's repeats do not count."""
    return [*(m for m in drawn[:-1] if text_key(m.utterance) not in followed), drawn[-1]]


def _group_log(
    traffic: TrafficLog, encoders: Encoders, encoder: str | None, version: int, progress: Progress
) -> StoredReview:
    """For a router with no domain. `encoder` is the setting that its first model would use."""
    started_at = traffic.status().now
    messages = [message for _, message in islice(traffic.recent(), MOST_MESSAGES)]
    queries = [message.query() for message in messages if not message.follow_up]
    found = review_without_domains(encoders, encoder, queries, progress)
    keys = {text_key(text): masked_key(text) for text in found.texts()}
    seen = {key: m.at for m in reversed(messages) if (key := text_key(m.utterance)) in keys}
    others = {key: other for key, other in keys.items() if key != other}
    unsent = frozenset(keys.keys() & {text_key(m.utterance) for m in messages if not m.llm})
    return StoredReview(
        started_at, version, len(messages), found, {}, seen, others, len(found.groups), unsent
    )


def _counted(
    traffic: TrafficLog, state: State, messages: Sequence[Message], labelled: Collection[int]
) -> set[int]:
    """The messages that count in the live accuracy, less those whose label was lost since."""
    ids = {sample.message for sample in traffic.samples}
    texts = {message.id: message.utterance for message in messages if message.id in ids}
    known = {*labelled, *example_domains(state, model_keys(state, texts.values()))}
    return {each for each, text in texts.items() if text_key(text) in known}
