"""`split`: finding each request in a message.

At each joint, both sides are answered alone. A logistic rule, `_WEIGHTS`, says from those answers
and from the wording whether they are two requests. The likeliest joint is cut, and then each side
is looked at in the same way. A side that borrows its verb is answered with that verb.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hotroute.model.answer.conversation import BARE_CONFIDENCE
from hotroute.model.learning.model import Model
from hotroute.model.routing.decision import Result
from hotroute.model.routing.table import Table
from hotroute.model.schema.answer import Answer, Part, first_of
from hotroute.model.schema.query import Query
from hotroute.model.text.borrowed_verbs import borrowed_verbs
from hotroute.model.text.edits import EditedText, Span
from hotroute.model.text.joints import Joint, joints
from hotroute.model.text.masking import masking
from hotroute.model.text.small_words import COMMANDS, QUESTION_WORDS, word_set

LONGEST_SPLIT = 600
"""A message of more characters is one part."""
MOST_JOINTS = 6

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_POINTING = word_set("it it's its that this they them those these there one so why")
_OPENERS = QUESTION_WORDS | COMMANDS | {"i", "i'd", "i'm", "please", "my"}

Ask = Callable[[Sequence[Query]], list[Result]]


class JointSigns(NamedTuple):
    """The features of one joint. Where each side has a value, the feature is the lower one."""

    constant: float
    adds: float
    has_word: float
    ends_sentence: float
    contrasts: float
    confidence: float
    other_confidence: float
    fit: float
    fit_gain: float
    """How much better the sides fit their domains than the whole does, on average."""
    same_domain: float
    text_likeness: float
    domain_likeness: float
    is_short: float
    opens: float
    """Whether the second side starts as a request does."""
    points_back: float
    """Whether it has a word such as "it"."""
    joins_requests: float
    """Whether a word joins two sides that both start as requests, with no pointing back."""


_WEIGHTS = JointSigns(
    constant=-3.8,
    adds=3.96,
    has_word=1.27,
    ends_sentence=1.58,
    contrasts=-4.93,
    confidence=0.51,
    other_confidence=3.41,
    fit=5.06,
    fit_gain=20.49,
    same_domain=-1.72,
    text_likeness=-1.94,
    domain_likeness=-2.69,
    is_short=-1.04,
    opens=0.96,
    points_back=-0.97,
    joins_requests=1.03,
)
"""From `python -m benchmarks.split DATA --only fit`, on dev rows."""


def with_parts(model: Model, query: Query, whole: Result, ask: Ask) -> Result:
    if model.recipe.masks and (masked := masking(query.utterance)).edits:
        parts = _parts_as_masked(model, query, whole, ask, masked)
    else:
        parts = _parts(Splitter(model, query, whole, ask))
    return whole._replace(answer=replace(whole.answer, parts=parts))


def _parts(message: "Splitter") -> list[Part]:
    return [_part(span, message.results[span]) for span in message.requests(message.span)]


def _parts_as_masked(
    model: Model, query: Query, whole: Result, ask: Ask, masked: EditedText
) -> list[Part]:
    """The masked text is what is cut, so that both get the same parts. Slots are read as sent."""
    hidden = query.replaced(utterance=masked.text, split=False)
    parts = _parts(Splitter(model, hidden, ask([hidden])[0], ask))
    spans = [masked.sent_span(part.start, part.end) for part in parts]
    as_sent = _answered(query, spans, ask) if len(parts) > 1 else [whole]
    return [
        replace(part, start=own.start, end=own.end, slots=own.slots)
        if own.domain == part.domain
        else replace(part, start=own.start, end=own.end, slots=[])
        for part, own in zip(parts, map(_part, spans, as_sent), strict=True)
    ]


def _answered(query: Query, spans: Sequence[Span], ask: Ask) -> list[Result]:
    """Each span alone. The offsets of its slots count from its own start."""
    borrowed = borrowed_verbs(query.utterance)
    verbs = [borrowed.get(start, "") for start, _ in spans]
    results = ask([_side(query, span, verb) for span, verb in zip(spans, verbs, strict=True)])
    return list(map(_without_verb, results, map(len, verbs)))


def _without_verb(result: Result, length: int) -> Result:
    own = (slot for slot in result.answer.slots if slot.start >= length)
    slots = [replace(s, start=s.start - length, end=s.end - length) for s in own]
    return result._replace(answer=replace(result.answer, slots=slots))


def _side(query: Query, span: Span, verb: str) -> Query:
    """Only the start of a message can be a reply or a follow-up."""
    query = query.replaced(expect=None, context=None) if span[0] else query
    return query.replaced(utterance=verb + query.utterance[slice(*span)], split=False)


class Splitter:
    def __init__(self, model: Model, query: Query, whole: Result, ask: Ask) -> None:
        self._model, self._query, self._ask = model, query, ask
        self.span = 0, len(query.utterance)
        self.results = {self.span: whole}
        found = joints(query.utterance) if len(query.utterance) <= LONGEST_SPLIT else []
        # "Trinidad and Tobago" in a list is one value.
        values = [s for s in whole.answer.slots if s.canonical or s.resolved is not None]
        found = [j for j in found if not any(s.start < j.start < s.end for s in values)]
        found.sort(key=lambda joint: (-joint.adds, -joint.ends_sentence, -joint.has_word))
        self._joints = found[:MOST_JOINTS]
        self._borrowing = borrowed_verbs(query.utterance) if found else {}

    def requests(self, span: Span) -> list[Span]:
        odds = {joint: self._odds(span, joint, signs) for joint, signs in self.cuts(span).items()}
        best = max(odds, key=odds.__getitem__, default=None)
        if best is None or odds[best] <= 0:
            return [span]
        return [each for side in _sides(span, best) for each in self.requests(side)]

    def cuts(self, span: Span) -> dict[Joint, JointSigns]:
        inside = [joint for joint in self._joints if span[0] < joint.start and joint.end < span[1]]
        sides = (side for joint in inside for side in _sides(span, joint))
        if new := [side for side in sides if side not in self.results]:
            self.results |= zip(new, _answered(self._query, new, self._ask), strict=True)
        return {joint: self._signs(span, joint) for joint in inside}

    def _odds(self, span: Span, joint: Joint, signs: JointSigns) -> float:
        first = self.results[span[0], joint.start]
        if first.is_reply and self._query.expect:
            is_plain = first.answer.confidence >= BARE_CONFIDENCE or joint.adds
            is_value = is_plain and first.answer.slots
            return 1 if is_value and not signs.same_domain and signs.confidence > 0.5 else -1
        odds = float(np.dot(_WEIGHTS, signs))
        is_answered = first.answer.domain and self.results[joint.end, span[1]].answer.domain
        return max(odds, 1.0) if is_answered and joint.end in self._borrowing else odds

    def _signs(self, span: Span, joint: Joint) -> JointSigns:
        model, sides = self._model, _sides(span, joint)
        first, second = both = [self.results[side] for side in sides]
        texts = [self._query.utterance[slice(*side)] for side in sides]
        words = [_WORD.findall(text.lower().replace("\u2019", "'")) or [""] for text in texts]
        opens, points_back = [own[0] in _OPENERS for own in words], bool(_POINTING & {*words[1]})
        confidences, fits = sorted(map(_confidence, both)), [_fit(model, each) for each in both]
        return JointSigns(
            constant=1,
            adds=joint.adds,
            has_word=joint.has_word,
            ends_sentence=joint.ends_sentence,
            contrasts=joint.contrasts,
            confidence=confidences[0],
            other_confidence=confidences[1],
            fit=min(fits),
            fit_gain=sum(fits) / 2 - _fit(model, self.results[span]),
            same_domain=_are_alike(first.answer, second.answer),
            text_likeness=_text_likeness(model.served, first, second),
            domain_likeness=_domain_likeness(model.served, first.answer, second.answer),
            is_short=min(len(text.split()) for text in texts) < 3,
            opens=opens[1],
            points_back=points_back,
            joins_requests=joint.has_word and all(opens) and not points_back,
        )


def _sides(span: Span, joint: Joint) -> tuple[Span, Span]:
    return (span[0], joint.start), (joint.end, span[1])


def _confidence(result: Result) -> float:
    return result.answer.candidates[0].confidence if result.answer.candidates else 0.0


def _fit(model: Model, result: Result) -> float:
    """The fit less this model's refusal cut, so that it means the same in every model."""
    return min(0.4, max(-0.2, result.familiarity - model.calibration.default_cut))


def _are_alike(first: Answer, second: Answer) -> bool:
    """Two sure intents of one domain count as two domains."""
    sure = {a.intent.name for a in (first, second) if a.intent and a.intent.confidence > 0.7}
    return first_of(first) == first_of(second) and len(sure) < 2


def _text_likeness(table: Table, first: Result, second: Result) -> float:
    vectors = table.base.centred(np.array([first.vector, second.vector]))
    return float(vectors[0] @ vectors[1])


def _domain_likeness(table: Table, first: Answer, second: Answer) -> float:
    """The cosine between the centres of two different domains."""
    if len(names := {first_of(first), first_of(second)} - {None}) < 2:
        return 0.0
    return table.likeness(*filter(None, names))


def _part(span: Span, result: Result) -> Part:
    answer, start = result.answer, span[0]
    slots = [replace(s, start=s.start + start, end=s.end + start) for s in answer.slots]
    return Part(*span, answer.domain, answer.confidence, answer.intent, slots, answer.negated)
