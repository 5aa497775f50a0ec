"""The step that puts first the tools that a request names exactly."""

from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.routing.confidence import SUREST
from hotroute.model.schema.answer import Candidate

_NAMED_CONFIDENCE = 0.99


def put_named_first(batch: Batch) -> None:
    """They come in the order named, and share the confidence. A person's correction still wins."""
    table, pinned = batch.model.served, batch.model.memory.pinned
    for i, query in enumerate(batch.queries):
        if not (names := _named(batch, i)) or (i in batch.corrected and batch.keys[i] in pinned):
            continue
        result, share = batch.results[i], _NAMED_CONFIDENCE / len(names)
        rows = [batch.scored(i, name) for name in names[: query.top_k]]
        candidates = [Candidate(row.name, share, row.score, row.enabled) for row in rows]
        candidates += [
            replace(each, confidence=each.confidence * (SUREST - _NAMED_CONFIDENCE))
            for each in result.answer.candidates
            if each.domain not in names and table.reaches(query, each.domain)
        ]
        answer = result.answer.matched(candidates[: query.top_k])
        answer = replace(answer, status="ambiguous") if len(names) > 1 else answer
        batch.results[i] = result._replace(answer=answer, taught=None, refused_by=None)
        batch.corrected.add(i)


def _named(batch: Batch, place: int) -> list[str]:
    """Where servers share a name, each name's best tool comes before any second one."""
    table, query = batch.model.served, batch.queries[place]
    ranks: dict[str, int] = {}
    for tools in table.tool_names.named_in(query.utterance):
        reached = [name for name in tools if table.reaches(query, name)]
        if len(reached) > 1:
            rows = [batch.scored(place, name) for name in reached]
            rows.sort(key=lambda row: (not row.enabled, -row.score, row.name))
            reached = [row.name for row in rows]
        for rank, name in enumerate(reached):
            ranks[name] = min(rank, ranks.get(name, rank))
    return sorted(ranks, key=ranks.__getitem__)
