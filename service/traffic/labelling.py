"""What is left of a review to label, and what labels add to the live accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from hotroute.model.review.messages import example_domains
from hotroute.model.review.result import Review
from hotroute.model.routing.inputs import text_key
from hotroute.model.state import State
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic import accuracy
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.records import Label, Sample

_MOST_SKIPPED = 50
_LABEL_BYTES = 4 << 20


@dataclass(frozen=True)
class Verdict:
    utterance: str
    domain: str | None
    """The right answer."""
    correct: bool


class Labelling:
    """The stored review and labels, as one request sees them."""

    def __init__(self, recorder: Recorder, state: State) -> None:
        self._recorder, self._traffic, self._state = recorder, recorder.traffic, state
        self._status = self._traffic.status()
        self.review = self._traffic.reviews.newest()

    @cached_property
    def _known(self) -> dict[int, str | None]:
        """The right answer, by key, of texts that are labelled or have become examples."""
        if self.review is None:
            return {}
        labels = {label.key: label.domain for label in reversed(list(self._traffic.labels))}
        return labels | example_domains(self._state, self.review.last_seen)

    def remaining(self) -> Review:
        return self.review.found.without(self._known) if self.review else Review()

    def drawn(self, utterances: Sequence[str]) -> list[bool]:
        """Whether each is a part of the random sample. Of repeats, only the first is.

        One from far down the queue is not: whoever labels it has chosen it, perhaps as a mistake.
        """
        keys = [self._key(text) for text in utterances]
        sent, reached, skipped = set(keys), set(), 0
        for key in self.review.draws if self.review else ():
            if key not in self._known:
                if key in sent:
                    reached.add(key)
                elif (skipped := skipped + 1) > _MOST_SKIPPED:
                    break
        first = {key: place for place, key in reversed(list(enumerate(keys)))}
        return [key in reached and first[key] == place for place, key in enumerate(keys)]

    def record(self, verdicts: Sequence[Verdict], all_random: bool) -> None:
        """Take these out of the review, and count the random ones."""
        now, erasures = self._status.now, self._status.erasures
        told = {self._key(verdict.utterance): verdict.domain for verdict in verdicts}
        known, samples = self._known | told, []
        for verdict, drawn in zip(
            verdicts, self.drawn([v.utterance for v in verdicts]), strict=True
        ):
            if drawn and self.review and not all_random:
                *passed, own = self.review.draws[self._key(verdict.utterance)]
                samples.append(Sample(now, verdict.domain, verdict.correct, own.message))
                samples += [
                    Sample(now, known[draw.key], draw.answered == known[draw.key], draw.message)
                    for draw in passed
                    if draw.key in known
                ]
            elif all_random:
                samples.append(Sample(now, verdict.domain, verdict.correct))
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
