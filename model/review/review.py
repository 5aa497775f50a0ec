"""A review: answer the messages, queue some for labelling, and group those that fit no domain."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.encoders.base import BILSTM, EncoderSpec, Progress, is_named, quiet
from hotroute.model.encoders.choice import Languages, encoder_for
from hotroute.model.encoders.loading import Encoders
from hotroute.model.review.groups import find_groups
from hotroute.model.review.messages import Messages, example_domains, model_keys
from hotroute.model.review.queue import most_useful, near_repeats
from hotroute.model.review.result import Item, Reason, Review
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.kept_context import KeptContext
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from hotroute.model.text.keys import text_key

MOST_MESSAGES = 100_000
MOST_ITEMS = 1_000
RANDOM_EVERY = 3
"""One item in this many is drawn at random."""

_MOST_DRAWS = 5_000
_SIMILAR = 5

Draws = dict[int, list[int]]
"""By a sample item's `text_key`: the messages that were drawn to reach it, and last its own.

Those before it have a label already, or are earlier in the queue. They are as much a part of the
random sample as it is: without them, frequent and doubtful messages would count too little.
"""


def review(
    state: State,
    queries: Sequence[Query],
    refusal_rate: float,
    shuffled: Iterable[int] | None = None,
    labelled: Collection[int] = (),
    progress: Progress = quiet,
    followed: Collection[int] = (),
) -> tuple[Review, Draws]:
    """`shuffled` gives the messages that may be drawn, in random order.

    `labelled` holds keys. So does `followed`, of the texts that were answered as follow-ups.
    """
    keys = [text_key(query.utterance) for query in queries]
    examples = example_domains(state, model_keys(state, (query.utterance for query in queries)))
    known = {*labelled, *examples}
    counts = Counter(key for key in keys if key not in known)
    if not (counts and state.domains):
        return Review(), {}
    first = dict(zip(reversed(keys), reversed(queries), strict=True))
    # A text that came both with and without a context is read with one, which shows a follow-up.
    first |= {k: q for k, q in zip(reversed(keys), reversed(queries), strict=True) if q.context}
    different = [first[key] for key in counts]
    messages = Messages.read(state, different, list(counts.values()), refusal_rate, progress)
    messages = replace(messages, follow_up=messages.follow_up | [k in followed for k in counts])
    rng, places = np.random.default_rng(0), {key: place for place, key in enumerate(counts)}
    order = rng.permutation(len(keys)).tolist() if shuffled is None else shuffled
    drawn = ((message, places.get(keys[message])) for message in order)
    picked = _interleave(most_useful(messages, rng), drawn)
    found = Review(_items(state, messages, picked, refusal_rate), find_groups(messages, rng))
    return found, {keys[draws[-1]]: draws for draws in picked.values() if draws}


def review_without_domains(
    encoders: Encoders, setting: str | None, queries: Sequence[Query], progress: Progress = quiet
) -> Review:
    """Only groups, from which the first domains can be made. `setting` may name the encoder."""
    keys = [text_key(query.utterance) for query in queries]
    if not (counts := Counter(keys)):
        return Review()
    first = dict(zip(reversed(keys), reversed(queries), strict=True))
    different = [first[key] for key in counts]
    if not (setting and is_named(setting)) or setting == BILSTM:  # A BiLSTM is not trained yet.
        every = Domain.model_construct(name="", examples=[each.utterance for each in different])
        setting = encoder_for({"": Languages.of(every)})
    encoder = encoders.open(EncoderSpec(setting))
    messages = Messages.unrouted(encoder, different, list(counts.values()), progress)
    return Review(groups=find_groups(messages, np.random.default_rng(0)))


def _interleave(
    useful: Iterator[int], drawn: Iterator[tuple[int, int | None]]
) -> dict[int, list[int]]:
    """The queue's messages in order, each with its draws if it was drawn at random."""
    picked: dict[int, list[int]] = {}

    def at_random() -> Iterator[tuple[int, list[int]]]:
        draws = []
        for message, place in islice(drawn, _MOST_DRAWS):
            draws.append(message)
            if place is not None and place not in picked:
                yield place, draws
                draws = []

    best, random = ((place, list[int]()) for place in useful if place not in picked), at_random()
    for turn in range(1, MOST_ITEMS + 1):
        wanted = chain(best, random) if turn % RANDOM_EVERY else chain(random, best)
        picked.update(islice(wanted, 1))
    return picked


def _items(
    state: State, messages: Messages, picked: dict[int, list[int]], refusal_rate: float
) -> list[Item]:
    places = np.array(list(picked))
    queries = [messages.queries[place] for place in picked]
    answers = [result.answer for result in answer_all(state, queries, refusal_rate)]
    repeats, items = near_repeats(messages, places), []
    for place, query, answer, near in zip(picked, queries, answers, repeats, strict=True):
        reason: Reason = "unknown" if answer.domain is None else "unsure"
        item = Item(
            utterance=query.utterance,
            count=int(messages.counts[[place, *near]].sum()),
            reason="sample" if picked[place] else reason,
            domain=answer.domain,
            confidence=answer.confidence,
            similar=messages.texts(np.array(near[:_SIMILAR])),
            candidates=answer.candidates,
            enabled_domains=query.enabled_domains,
            restrict=query.restrict,
            context=KeptContext.of(query.context) if query.context else None,
            follow_up=bool(answer.follow_up),
        )
        items.append(item)
    return items
