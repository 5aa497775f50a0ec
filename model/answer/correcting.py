"""The step in which a correction, or an example of what to refuse, overrules the rows."""

from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.routing.corrections import Case, Taught, overrule
from hotroute.model.routing.decision import Result, refusal
from hotroute.model.routing.memory import Neighbour

_REFUSED_SHARE = 0.2  # Of their confidence, what candidates keep beside a refused example.


def apply_corrections(batch: Batch) -> None:
    table, memory = batch.model.served, batch.model.memory
    if not memory.domains:
        return
    near, refused_near = batch.judgement.near.max(1).tolist(), batch.judgement.refused_near.tolist()
    for i, (query, key) in enumerate(zip(batch.queries, batch.keys, strict=True)):
        if not (best := batch.best(i)):
            continue
        keys = memory.pin_keys(table.base.recipe, query.utterance, key)
        taught_to = sorted({name for each in keys for name in memory.pinned.get(each, ())})
        pinned = [batch.scored(i, name) for name in taught_to if table.reaches(query, name)]
        case = Case(query, key, keys, best, pinned, batch.centred[i], memory)
        taught, refused_by = overrule(table, case, near[i], refused_near[i])
        if taught or refused_by:
            batch.corrected.add(i)
        if taught:
            batch.results[i] = _as_taught(batch, i, taught)
        elif refused_by:
            batch.results[i] = _as_refused(batch.results[i], refused_by)


def _as_taught(batch: Batch, place: int, taught: Taught) -> Result:
    result, count = batch.results[place], batch.queries[place].top_k
    candidates = taught.put_first(batch.candidates(place, count + 1))[:count]
    return result._replace(answer=result.answer.matched(candidates), taught=taught.annotated)


def _as_refused(result: Result, example: Neighbour) -> Result:
    old = result.answer
    lowered = [replace(c, confidence=c.confidence * _REFUSED_SHARE) for c in old.candidates]
    answer = refusal(lowered, old.unknown_domains, old.truncated)
    return result._replace(answer=answer, refused_by=example)
