"""Answering: clean and encode a batch, then rank, decide and parse."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.encoders.base import Encoded
from hotroute.model.experts.features import encode_words
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Result, decide, rank, refusal
from hotroute.model.schema import Answer, Query
from hotroute.model.state import State
from hotroute.model.text.edits import EditedText

_BATCH = 256


def answer(
    state: State,
    queries: Sequence[Query],
    refusal_rate: float = REFUSAL_RATE,
    encoded: Encoded | None = None,
) -> list[Result]:
    """Encoding depends on the encoder alone, so a caller may pass in a share of a larger batch.

    It must have encoded each utterance as `model.features.clean` leaves it.
    """
    if (model := state.model) is None or not model.served.names:
        return [Result(refusal([], sorted(set(query.enabled_domains)))) for query in queries]
    texts = [model.features.clean(query.utterance) for query in queries]
    encoded = encoded or model.encoder.encode([t.text for t in texts], states=bool(state.experts))
    inputs = model.features.inputs(texts, model.features.vectors(encoded))
    ranked = rank(model.served, state.ranker, model.calibration, queries, inputs, encoded.truncated)
    decided = [decide(model.served, model.calibration, each, refusal_rate) for each in ranked]
    return [_parse(state, result, texts[i], encoded, i) for i, result in enumerate(decided)]


def answer_all(
    state: State, queries: Sequence[Query], refusal_rate: float = REFUSAL_RATE
) -> list[Result]:
    """Any number of queries, in bounded memory."""
    batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
    return [result for batch in batches for result in answer(state, batch, refusal_rate)]


def try_out(state: State) -> Answer:
    """Raises if the state cannot answer, and leaves nothing for the first request to set up."""
    return answer(state, [Query(utterance="hello")])[0].answer


def _parse(state: State, result: Result, text: EditedText, encoded: Encoded, place: int) -> Result:
    """Add the intent and the slots, where the winning domain has an expert."""
    expert = state.experts.get(result.answer.domain or "")
    if not (expert and encoded.tokens and state.model):
        return result
    words = encode_words(text, state.model.encoder, encoded.tokens[place], encoded.truncated[place])
    parse = expert.network.parse(words)
    parsed = replace(result.answer, intent=parse.intent, slots=parse.slots)
    return result._replace(answer=parsed, attended=parse.attended)
