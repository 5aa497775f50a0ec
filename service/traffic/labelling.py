"""What is left of a review to label, and what labels add to the live accuracy."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from hotroute.model.changes.feedback import right_answer
from hotroute.model.changes.kinds import Correction
from hotroute.model.review.messages import example_domains
from hotroute.model.review.result import Review
from hotroute.model.schema.answer import Verdict
from hotroute.model.schema.query import Feedback
from hotroute.model.state.state import State
from hotroute.model.text.keys import text_key
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic import accuracy
from hotroute.service.traffic.lineage import Lineage, Names, follow
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.schema import Label, Sample, StoredReview
from hotroute.service.traffic.settling import standing_labels

_MOST_SKIPPED = 50
_LABEL_BYTES = 4 << 20


class Labelling:
    """The stored review and labels as one request sees them, with the names of its version."""

    def __init__(self, recorder: Recorder, state: State, version: int) -> None:
        self._recorder, self._traffic = recorder, recorder.traffic
        self._state, self._version = state, version
        self.status = self._traffic.status()
        stored = self._traffic.reviews.newest()
        self.review: StoredReview | None = stored and stored.renamed(
            self.names_since(stored.model_version)
        )

    def names_since(self, version: int) -> Names:
        return self._lineage.names(version, self._version)

    @cached_property
    def _lineage(self) -> Lineage:
        return self._traffic.lineage()

    @cached_property
    def _known(self) -> dict[int, str | None]:
        """The right answer, by key, of texts that are labelled or have become examples."""
        if self.review is None:
            return {}
        labels = standing_labels(self._traffic, self._lineage, self._version)
        keys = {key: self.review.model_keys.get(key, key) for key in self.review.last_seen}
        return labels | example_domains(self._state, keys)

    def remaining(self) -> Review:
        return self.review.found.without(self._known) if self.review else Review()

    def drawn(self, items: Sequence[Feedback]) -> list[bool]:
        """Whether each item counts as drawn at random. Of equal items, only the first does.

        After more than 50 skipped sample items, later ones do not count: whoever labels them has
        picked them, perhaps because they were answered wrongly.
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

    def record(
        self,
        items: Sequence[Feedback],
        verdicts: Sequence[Verdict],
        corrections: Sequence[Correction],
        sample: bool,
        job: str = "",
    ) -> list[bool]:
        """Take these out of the review, and count those that it drew, or all of a `sample`.

        `corrections` are the same items, as the job has them. Returns whether each is new: an item
        of a `sample` that is sent again is not.
        """
        keys = [self._key(item.utterance) for item in items]
        rights = [right_answer(self._state, item) for item in items]
        now, version = self.status.now, self._version
        known = self._known | dict(zip(keys, rights, strict=True))
        ids = self._ids_in_batch(items) if sample else [None] * len(items)
        earlier = self._counted(set(ids)) if sample else {}
        new = [each not in earlier or earlier[each] != rights[i] for i, each in enumerate(ids)]
        samples = []
        for i, drawn in enumerate(self.drawn(items)):
            draws = self.review.draws[keys[i]] if drawn and self.review else []
            if new[i] and (draws or sample):
                own = draws[-1].message if draws else None
                samples.append(Sample(now, rights[i], verdicts[i].correct, own, version, ids[i]))
                samples += [
                    Sample(now, known[d.key], d.answered == known[d.key], d.message, version)
                    for d in draws[:-1]
                    if d.key in known and not sample  # A `sample` lists its own repeats.
                ]
        if samples:
            self._traffic.samples.append(samples, accuracy.BOUNDS, self.status.erasures)
        self._label(zip(keys, rights, corrections, strict=True), job)
        return new

    def _label(self, answers: Iterable[tuple[int, str | None, Correction]], job: str) -> None:
        labels = {}
        for key, right, stored in answers:
            learnt = stored.learn and key == text_key(stored.utterance)  # The log cuts long texts.
            own = job if stored.learn or stored.sample else ""
            labels[key] = Label(key, right, self._version, own, learnt)
        if labels and (kept := self.status.totals["messages"]).count:
            bounds = Bounds(kept.seconds, _LABEL_BYTES)
            self._traffic.labels.append(list(labels.values()), bounds, self.status.erasures)

    def _key(self, utterance: str) -> int:
        """A label may come with the text as it was logged, or as it was typed."""
        if self.review and (key := text_key(utterance)) in self.review.last_seen:
            return key
        return text_key(self._recorder.stored_form(utterance))

    def _ids_in_batch(self, items: Sequence[Feedback]) -> list[int | None]:
        """The same requests get the same ids, in any order and with any labels."""
        keys = (text_key(self._recorder.stored_form(item.utterance)) for item in items)
        requests = [
            json.dumps([key, item.predicted, sorted(item.enabled_domains), item.restrict])
            for key, item in zip(keys, items, strict=True)
        ]
        batch, seen, ids = _hash(*sorted(requests)), Counter[str](), list[int | None]()
        for request in requests:
            seen[request] += 1
            ids.append(_hash(batch, request, seen[request]))
        return ids

    def _counted(self, ids: set[int | None]) -> dict[int | None, str | None]:
        """The last label of each of these that the live accuracy has."""
        found = [each for each in self._traffic.samples if each.sent in ids]
        names = self._lineage.toward(self._version)
        return {each.sent: follow(names(each.version), each.domain) for each in reversed(found)}


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.blake2b(json.dumps(parts).encode(), digest_size=7).digest())
