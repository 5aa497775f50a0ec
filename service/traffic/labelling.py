"""What is left of a review to label, and what labels add to the live accuracy."""

from collections.abc import Sequence
from functools import cached_property

from hotroute.model.changes.feedback import right_answer
from hotroute.model.review.messages import example_domains
from hotroute.model.review.result import Review
from hotroute.model.routing.inputs import text_key
from hotroute.model.schema import Feedback, Verdict
from hotroute.model.state import State
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic import accuracy
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.records import Label, Sample

_MOST_SKIPPED = 50
_LABEL_BYTES = 4 << 20


class Labelling:
    """The stored review and labels, as one request sees them."""

    def __init__(self, recorder: Recorder, state: State) -> None:
        self._recorder, self._traffic, self._state = recorder, recorder.traffic, state
        self._status = self._traffic.status()
        self.review = self._traffic.reviews.newest()
        self.kept = self._status.totals["messages"].count

    @cached_property
    def _known(self) -> dict[int, str | None]:
        """The right answer, by key, of texts that are labelled or have become examples."""
        if self.review is None:
            return {}
        labels = {label.key: label.domain for label in reversed(list(self._traffic.labels))}
        return labels | example_domains(self._state, self.review.last_seen)

    def remaining(self) -> Review:
        return self.review.found.without(self._known) if self.review else Review()

    def drawn(self, items: Sequence[Feedback]) -> list[bool]:
        """Whether each is a part of the random sample. Of repeats, only the first is.

        One from far down the queue is not: whoever labels it has chosen it, perhaps as a mistake.
        """
        keys = [self._key(item.utterance) for item in items]
        sent, reached, skipped = set(keys), set(), 0
        for key in self.review.draws if self.review else ():
            if key not in self._known:
                if key in sent:
                    reached.add(key)
                elif (skipped := skipped + 1) > _MOST_SKIPPED:
                    break
        first = {key: place for place, key in reversed(list(enumerate(keys)))}
        return [key in reached and first[key] == place for place, key in enumerate(keys)]

    def record(self, items: Sequence[Feedback], verdicts: Sequence[Verdict], sample: bool) -> None:
        """Take these out of the review, and count those that it drew, or all of a `sample`."""
        now, erasures = self._status.now, self._status.erasures
        keys = [self._key(item.utterance) for item in items]
        rights = [right_answer(self._state, item) for item in items]
        told = dict(zip(keys, rights, strict=True))
        known, samples = self._known | told, []
        for key, right, verdict, drawn in zip(
            keys, rights, verdicts, self.drawn(items), strict=True
        ):
            if drawn and self.review:
                *passed, own = self.review.draws[key]
                samples.append(Sample(now, right, verdict.correct, own.message))
                samples += [
                    Sample(now, known[draw.key], draw.answered == known[draw.key], draw.message)
                    for draw in passed
                    if draw.key in known
                ]
            elif sample:
                samples.append(Sample(now, right, verdict.correct))
        if samples:
            self._traffic.samples.append(samples, accuracy.BOUNDS, erasures)
        if told and (kept := self._status.totals["messages"]).count:
            labels = [Label(*each) for each in told.items()]
            self._traffic.labels.append(labels, Bounds(kept.seconds, _LABEL_BYTES), erasures)

    def _key(self, utterance: str) -> int:
        """A label may come with the text as it was logged, or as it was typed."""
        if self.review and (key := text_key(utterance)) in self.review.last_seen:
            return key
        return text_key(self._recorder.stored_form(utterance))
