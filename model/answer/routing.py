"""The steps from texts to a first answer for each: clean, encode, rank and decide."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.routing.corrections import SHORTLIST
from hotroute.model.routing.decision import Result, judge, refusal
from hotroute.model.routing.familiarity import JUDGES
from hotroute.model.routing.ranking import eligible_rows
from hotroute.model.schema.answer import Answer, Candidate, Part, Status
from hotroute.model.schema.query import Query

_CLOSE = math.log(0.5)  # A runner-up this likely, relative to the best, makes an answer ambiguous.


def refuse_without_domains(batch: Batch) -> None:
    if not (batch.state.model and batch.state.model.served.names):
        batch.results, batch.queries = list(map(_unanswered, batch.queries)), ()


def _unanswered(query: Query) -> Result:
    """With no model, every name is unknown."""
    names = {
        *query.enabled_domains,
        *(each.domain for each in (query.expect, query.context) if each),
    }
    parts = [Part(0, len(query.utterance), None, 0.0, None, [])] if query.split else None
    follows = False if query.context else None
    return Result(replace(refusal([], sorted(names)), parts=parts, follow_up=follows))


def clean(batch: Batch) -> None:
    if like := batch.reads_like:
        batch.texts, batch.keys = like.texts, like.keys
        return
    features = batch.model.features
    batch.texts = [features.clean(query.utterance) for query in batch.queries]
    batch.keys = list(map(features.key, batch.texts))


def encode(batches: Sequence[Batch]) -> None:
    """Encoding depends on the encoder alone, so one pass serves all the batches.

    A text that several of them have is encoded once.
    """
    if not batches:
        return
    encoder, states = batches[0].model.encoder, any(batch.state.experts for batch in batches)
    texts = [text.text for batch in batches for text in batch.texts]
    if len(batches) == 1:
        batches[0].encoded = encoder.encode(texts, states=states)
        return
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    encoded = encoder.encode(list(places), states=states)
    for batch in batches:
        batch.encoded = encoded.part([places[text.text] for text in batch.texts])


def rank(batch: Batch) -> None:
    model, queries = batch.model, batch.queries
    table, features, like = model.served, model.features, batch.reads_like
    inputs = like.inputs if like else features.inputs(batch.texts, features.vectors(batch.encoded))
    batch.inputs = inputs
    batch.eligible = eligible = eligible_rows(table, queries)
    batch.hidden = table.hidden(inputs.vectors, [each.listed for each in eligible])
    wanted = max(
        SHORTLIST if model.memory.domains or batch.rule else JUDGES, *[q.top_k for q in queries]
    )
    count, sharpness = min(len(table.names), wanted), model.calibration.sharpness
    batch.ranking = batch.state.ranker(inputs, batch.hidden, eligible, sharpness, count)


def decide(batch: Batch) -> None:
    """Answer with the best row, unless the cut refuses it. The arrays become objects here."""
    model, ranking, vectors = batch.model, batch.ranking, batch.inputs.vectors
    table, calibration, names = model.served, model.calibration, model.served.names
    batch.centred = centred = table.base.centred(vectors)
    batch.judgement = judged = judge(
        table, model.memory, calibration, ranking, batch.eligible, centred, batch.keys
    )
    refused, fits = judged.refusals(calibration, batch.refusal_rate).tolist(), judged.fit.tolist()
    rows, scores, logits = ranking.rows.tolist(), ranking.scores.tolist(), ranking.logits.tolist()
    confidences = (judged.in_scope[:, None] * judged.shares).tolist()
    evidence = list(zip(*[part.tolist() for part in judged.evidence], strict=True))
    for i, query in enumerate(batch.queries):
        own, enabled, cut = (
            logits[i],
            batch.eligible[i].enabled.tolist(),
            batch.encoded.truncated[i],
        )
        candidates = [
            Candidate(names[row], confidence, score, row in enabled)
            for row, confidence, score, logit in zip(
                rows[i][: query.top_k], confidences[i], scores[i], own, strict=False
            )
            if logit > -math.inf
        ]
        unknown = table.unknown(query.enabled_domains) if query.enabled_domains else []
        if refused[i]:
            answer = refusal(candidates, unknown, cut)
        else:
            first, is_close = candidates[0], len(own) > 1 and own[1] - own[0] > _CLOSE
            status: Status = "ambiguous" if is_close else "matched"
            answer = Answer(
                first.domain, first.confidence, status, candidates, unknown, truncated=cut
            )
        batch.results.append(
            Result(answer, vectors[i], fits[i], evidence[i] if candidates else None)
        )
