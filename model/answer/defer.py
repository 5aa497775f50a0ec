"""The step that says which answers to trust, and which to ask a language model for."""

import math
from dataclasses import replace

import numpy as np

from hotroute.model.answer.batch import Batch
from hotroute.model.deferring.records import Doubt, name_hash
from hotroute.model.deferring.risk import Signs
from hotroute.model.routing.decision import Result, refusal
from hotroute.model.runtime.arrays import Array
from hotroute.model.schema.answer import Answer, first_of
from hotroute.model.schema.query import Decided

_GREATEST_LEAD = 15.0


def defer(batch: Batch) -> None:
    """A local answer is whichever the language model is likelier to give: a domain or a refusal."""
    if (rule := batch.rule) is None:
        return
    signs, table = _signs(batch), batch.model.served
    firsts = [name_hash(first_of(result.answer)) for result in batch.results]
    of_answering, of_refusing = rule.model.risks(signs, firsts)
    of_refusing[_follow_ups(batch)] = 1  # Only the language model may refuse these.
    risks = np.minimum(of_answering, of_refusing)
    chances = np.where(risks < rule.cut, rule.chances(risks), 0).tolist()
    for i, (query, result) in enumerate(zip(batch.queries, batch.results, strict=True)):
        if isinstance(query, Decided):
            batch.results[i] = _as_decided(batch, i, query.domain)
        elif _is_open(batch, i):
            answer, chance = result.answer, chances[i]
            if rule.is_fitted:
                answer = _refused(answer) if of_refusing[i] < of_answering[i] else _answered(answer)
            refused = answer.domain is None
            risk = float((of_refusing if refused else of_answering)[i])
            is_deferred = not chance or (query.llm and batch.draw() < chance)
            listed = batch.eligible[i].listed
            reaches_all = not query.restrict and bool(np.isin(table.enabled_only, listed).all())
            own = firsts[i], refused, risk, chance * query.llm, reaches_all
            before = name_hash(query.context.domain) if query.context else 0
            doubt = Doubt(signs[i].tolist(), *own, before)
            answer = replace(answer, defer=is_deferred)
            batch.results[i] = result._replace(answer=answer, doubt=doubt)


def _is_open(batch: Batch, place: int) -> bool:
    """A person's correction, a reply to `expect`, and a request that reaches nothing are not."""
    result, memory = batch.results[place], batch.model.memory
    keys = memory.pin_keys(batch.model.recipe, batch.queries[place].utterance, batch.keys[place])
    is_taught = any(key in memory.pinned for key in keys)
    is_expected = result.is_reply and batch.queries[place].expect
    return bool(result.answer.candidates) and not (is_expected or is_taught)


def _follow_ups(batch: Batch) -> list[int]:
    pairs = enumerate(zip(batch.queries, batch.results, strict=True))
    return [i for i, (q, r) in pairs if q.context and q.context.domain == r.answer.domain]


def _refused(answer: Answer) -> Answer:
    return refusal(answer.candidates, answer.unknown_domains, answer.truncated)


def _answered(answer: Answer) -> Answer:
    return answer if answer.domain else answer.matched(answer.candidates)


def _as_decided(batch: Batch, place: int, name: str | None) -> Result:
    """The language model's domain, with hotroute's own candidates and confidences."""
    result = batch.results[place]
    answer = _refused(result.answer)
    if name is not None:
        listed = [*answer.candidates, *batch.candidates(place, batch.ranking.rows.shape[1])]
        confidence = next((each.confidence for each in listed if each.domain == name), 0.0)
        answer = replace(answer, domain=name, confidence=confidence, status="matched")
    return result._replace(answer=replace(answer, stage="llm"), taught=None, refused_by=None)


def _signs(batch: Batch) -> Array:
    """Leads are taken at a sharpness of 1, so that they mean the same after a rebuild."""
    model, ranking, judged = batch.model, batch.ranking, batch.judgement
    names, rows = model.served.names, ranking.rows
    logits = np.full((len(rows), 3), -1e9)
    logits[:, : rows.shape[1]] = np.maximum(ranking.logits[:, :3], -1e9)
    leads = np.minimum((logits[:, :1] - logits) / model.calibration.sharpness, _GREATEST_LEAD)
    answers = [result.answer for result in batch.results]
    # Where a correction has put another domain first, that one has no lead.
    leads[[first_of(a) != names[row] for a, row in zip(answers, rows[:, 0], strict=True)]] = 0
    near, second_near = judged.near[:, 0], np.maximum(judged.near[:, -1], 0)
    few = 4 / np.sqrt(model.served.sizes[rows[:, :2]]) - 1
    signs = Signs(
        constant=np.ones(len(rows)),
        lead=leads[:, 1] / 3 - 1,
        log_lead=1.5 * np.log1p(leads[:, 1]) - 2,
        log_lead_over_third=2 * np.log1p(leads[:, 2]) - 3.5,
        score=7 * ranking.scores[:, 0] - 3.5,
        near=6 * near - 4,
        nearer=7 * (near - second_near) - 1,
        refusal_nearer=5 * np.maximum(judged.refused_near - near, -0.4) + 2,
        few=few[:, 0],
        second_few=few[:, -1],
        is_example=judged.near[:, 0] == 1,
        is_refused=np.array([answer.domain is None for answer in answers]),
        is_follow_up=np.zeros(len(rows)),
    )
    stacked = np.column_stack(signs)
    for i in _follow_ups(batch):
        stacked[i] = _follow_up_signs(answers[i].confidence)
    return stacked


def _follow_up_signs(confidence: float) -> list[float]:
    """Its text alone says little, so its lead is the log odds that the conversation goes on."""
    lead = min(math.log(max(confidence, 1e-6) / max(1 - confidence, 1e-6)), _GREATEST_LEAD)
    known = {"constant": 1, "lead": lead / 3 - 1, "is_follow_up": 1}
    return [known.get(name, 0) for name in Signs._fields]
