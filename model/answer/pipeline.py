"""Answering: clean and encode a batch, then rank, decide, parse and split."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate, pairwise

from hotroute.model.answer.early_exit import answer_early, going_on, with_the_rest
from hotroute.model.answer.expect import expected
from hotroute.model.answer.parsing import parse, taught_marks, taught_slots
from hotroute.model.answer.split import with_parts
from hotroute.model.encoders.base import Encoded
from hotroute.model.experts.features import EncodedWords, encode_words
from hotroute.model.learning.model import Model
from hotroute.model.routing.confidence import REFUSAL_RATE, SUREST
from hotroute.model.routing.decision import Result, decide, refusal
from hotroute.model.routing.shortlist import RankedQuery, rank
from hotroute.model.schema.answer import Answer, Intent, Part
from hotroute.model.schema.query import Query
from hotroute.model.slots.replies import Reply
from hotroute.model.state.state import State
from hotroute.model.text.edits import EditedText
from hotroute.model.text.masking import mask
from hotroute.model.text.stand_ins import made_up_edits

_BATCH = 256


def answer(
    state: State,
    queries: Sequence[Query],
    refusal_rate: float = REFUSAL_RATE,
    encoded: Encoded | None = None,
    texts: Sequence[EditedText] = (),
) -> list[Result]:
    """Encoding depends on the encoder alone, so a caller may pass in a share of a larger batch.

    It must have encoded each utterance as `model.features.clean` leaves it, in `texts`.
    """
    if (model := state.model) is None or not model.served.names:
        return [_unanswered(query) for query in queries]
    texts = texts or [model.features.clean(query.utterance) for query in queries]
    encoded = encoded or model.encoder.encode([t.text for t in texts], states=bool(state.experts))
    ranked = _rank(state, queries, texts, encoded)
    decided = [decide(model.served, model.calibration, each, refusal_rate) for each in ranked]
    replies: list[tuple[Result, Reply | None]] = [(result, None) for result in decided]
    if any(query.expect for query in queries):
        replies = _as_replies(state, queries, texts, encoded, decided)
    parsed = [_parse(state, *replies[i], q, texts[i], encoded, i) for i, q in enumerate(queries)]
    results = [_as_taught(state, *each) for each in zip(parsed, queries, strict=True)]
    ask = partial(answer, state, refusal_rate=refusal_rate)
    return [
        with_parts(model, query, result, ask) if query.split else result
        for query, result in zip(queries, results, strict=True)
    ]


def answer_together(shares: Sequence[tuple[State, Sequence[Query], float]]) -> list[list[Result]]:
    """Each state's queries at its refusal rate, from one pass of the encoder that they share."""
    models = [state.model for state, _, _ in shares if state.model]
    cleaned = [
        [model.features.clean(query.utterance) for query in queries]
        for model, (_, queries, _) in zip(models, shares, strict=True)
    ]
    states = any(state.experts for state, _, _ in shares)
    encoded = models[0].encoder.encode([t.text for texts in cleaned for t in texts], states=states)
    bounds = pairwise(accumulate(map(len, cleaned), initial=0))
    return [
        answer(*share, encoded.part(slice(*own)), texts)
        for share, texts, own in zip(shares, cleaned, bounds, strict=True)
    ]


def answer_in_stages(state: State, queries: Sequence[Query], refusal_rate: float) -> list[Result]:
    early = answer_early(state, queries, refusal_rate)
    rest = going_on(queries, early)
    return with_the_rest(early, answer(state, rest, refusal_rate) if rest else ())


def answer_all(
    state: State,
    queries: Sequence[Query],
    refusal_rate: float = REFUSAL_RATE,
    early_exit: bool = False,
) -> list[Result]:
    """Any number of queries, in bounded memory."""
    batches = (queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH))
    ask = answer_in_stages if early_exit else answer
    return [result for batch in batches for result in ask(state, batch, refusal_rate)]


def decide_at_rates(
    state: State, queries: Sequence[Query], rates: Sequence[float]
) -> list[list[Answer]]:
    """For each refusal rate, the answers without intents and slots. A query is ranked once."""
    model = state.model
    assert model
    answers: list[list[Answer]] = [[] for _ in rates]
    for start in range(0, len(queries), _BATCH):
        batch = queries[start : start + _BATCH]
        texts = [model.features.clean(query.utterance) for query in batch]
        ranked = _rank(state, batch, texts, model.encoder.encode([t.text for t in texts]))
        for own, rate in zip(answers, rates, strict=True):
            own += (decide(model.served, model.calibration, each, rate).answer for each in ranked)
    return answers


def try_out(state: State) -> Answer:
    """Raises if the state cannot answer, and leaves nothing for the first request to set up."""
    queries, model = [Query(utterance="hello")], state.model
    if model and model.first and model.memory.domains:
        _ = model.remembered_pieces
    answer_early(state, queries, REFUSAL_RATE)
    return answer(state, queries)[0].answer


def _unanswered(query: Query) -> Result:
    """With no model, every name is unknown."""
    names = {*query.enabled_domains, *([query.expect.domain] if query.expect else ())}
    parts = [Part(0, len(query.utterance), None, 0.0, None, [])] if query.split else None
    return Result(replace(refusal([], sorted(names)), parts=parts))


def _rank(
    state: State, queries: Sequence[Query], texts: Sequence[EditedText], encoded: Encoded
) -> list[RankedQuery]:
    model = state.model
    assert model
    inputs = model.features.inputs(texts, model.features.vectors(encoded))
    sharpness, cut = model.calibration.sharpness, encoded.truncated
    return rank(model.served, model.memory, state.ranker, sharpness, queries, inputs, cut)


def _as_replies(
    state: State,
    queries: Sequence[Query],
    texts: Sequence[EditedText],
    encoded: Encoded,
    decided: Sequence[Result],
) -> list[tuple[Result, Reply | None]]:
    """Where a query is the reply that it expects, the expected domain is put first."""
    names = [[query.expect.domain] if query.expect else [] for query in queries]
    only = [
        query.replaced(enabled_domains=own, restrict=True)
        for query, own in zip(queries, names, strict=True)
    ]
    rows = (ranked.best for ranked in _rank(state, only, texts, encoded))
    return list(map(partial(expected, state), queries, decided, rows))


def _parse(
    state: State,
    result: Result,
    reply: Reply | None,
    query: Query,
    text: EditedText,
    encoded: Encoded,
    place: int,
) -> Result:
    """Add the intent and the slots, where the winning domain has an expert or slot types."""
    domain, words = state.domains.get(result.answer.domain or ""), None
    if not (domain and (domain.expert or domain.slot_types or reply)):
        return result
    model, anonymous = state.model, None
    if domain.expert and model and text.unmasked:
        words, anonymous = _words_with_values(model, query.utterance)
    elif domain.expert and model and encoded.tokens:
        words = encode_words(text, model.encoder, encoded.tokens[place], encoded.truncated[place])
    parsed = parse(domain, query, words, reply)
    if domain.expert and anonymous:
        parsed = replace(parsed, intent=domain.expert.network.intent(anonymous))
    answer = replace(result.answer, intent=parsed.intent, slots=parsed.slots)
    return result._replace(answer=answer, attended=parsed.attended if words else None)


def _words_with_values(model: Model, utterance: str) -> list[EncodedWords]:
    """The router's encoding has no masked value, so an expert needs two of its own.

    Slots are read from the text as sent. The intent is read with made-up values, so that it is the
    same for the masked form.
    """
    masked = mask(utterance)
    both = utterance, EditedText.of(masked, made_up_edits(masked)).text
    texts = [model.features.tidy(text) for text in both]
    encoded = model.encoder.encode([each.text for each in texts], states=True)
    each = zip(texts, encoded.tokens or (), encoded.truncated, strict=True)
    return [encode_words(text, model.encoder, tokens, cut) for text, tokens, cut in each]


def _as_taught(state: State, result: Result, query: Query) -> Result:
    """A correction's own intent and slots hold at once, whatever the expert says."""
    if (example := result.taught) is None:
        return result
    answer = result.answer
    if example.intent is not None:
        answer = replace(answer, intent=Intent(example.intent, SUREST))
    if answer.domain and (marks := taught_marks(example, query.utterance)) is not None:
        answer = replace(answer, slots=taught_slots(state.domains[answer.domain], query, marks))
    return result._replace(answer=answer)
