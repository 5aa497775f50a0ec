"""Answering: the one list of steps that every query goes through."""

import random
import time
from collections.abc import Callable, Sequence
from functools import partial

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.conversation import carry_slots, follow_conversation, mark_fragments
from hotroute.model.answer.correcting import apply_corrections
from hotroute.model.answer.defer import defer
from hotroute.model.answer.early_exit import exit_early
from hotroute.model.answer.naming import put_named_first
from hotroute.model.answer.negation import mark_negated
from hotroute.model.answer.parsing import find_slots
from hotroute.model.answer.reversal import doubt_direction
from hotroute.model.answer.routing import clean, decide, encode, rank, refuse_without_domains
from hotroute.model.answer.split import with_parts
from hotroute.model.deferring.rule import Rule
from hotroute.model.following.fragments import direction_of
from hotroute.model.following.rule import weights
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Result
from hotroute.model.schema.answer import Answer
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State

_BATCH = 256


def answer(batches: Sequence[Batch]) -> list[list[Result]]:
    """Each step fills in a batch for its open queries. All batches must have the same encoder."""
    for batch in batches:
        _run(batch, "clean", refuse_without_domains, exit_early, clean)
    _encode([batch for batch in batches if batch.queries])
    for batch in batches:
        _run(batch, "route", rank, decide, apply_corrections, put_named_first, follow_conversation)
        _run(batch, "doubt", defer, mark_negated, doubt_direction)
        _run(batch, "parse", find_slots, carry_slots, mark_fragments, _split)
    return [batch.all_results() for batch in batches]


def _run(batch: Batch, stage: str, *steps: Callable[[Batch], None]) -> None:
    start = time.time_ns()
    for step in steps:
        if batch.queries:
            step(batch)
    batch.times[stage] = start, time.time_ns()


def _encode(batches: Sequence[Batch]) -> None:
    start = time.time_ns()
    encode(batches)
    for batch in batches:
        batch.times["encode"] = start, time.time_ns()


def answer_all(
    state: State,
    queries: Sequence[Query],
    refusal_rate: float = REFUSAL_RATE,
    early_exit: bool = False,
    rule: Rule | None = None,
    draw: Callable[[], float] = random.random,
) -> list[Result]:
    """Any number of queries for one state, in bounded memory."""
    parts = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
    batches = (Batch(state, part, refusal_rate, early_exit, rule=rule, draw=draw) for part in parts)
    return [result for batch in batches for result in answer([batch])[0]]


def try_out(state: State) -> Answer:
    """Raises if the state cannot answer, and leaves nothing for the first request to set up."""
    queries, model = [Query(utterance="hello")], state.model
    if model and model.first and model.memory.domains:
        _ = model.remembered_pieces
    if model:
        direction_of(model.encoder)
        weights()
    exit_early(Batch(state, queries, early_exit=True))
    return answer_all(state, queries)[0].answer


def _split(batch: Batch) -> None:
    """The pieces of a message are new queries, so this step answers a batch of its own."""
    for i, query in enumerate(batch.queries):
        if query.split:
            ask = partial(answer_all, batch.state, refusal_rate=batch.refusal_rate)
            batch.results[i] = with_parts(batch.model, query, batch.results[i], ask)
