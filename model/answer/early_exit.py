"""Early exit: the first stage answers where it is sure, and no transformer runs."""

import numpy as np

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.reversal import may_be_reversed
from hotroute.model.learning.model import Model
from hotroute.model.routing.decision import Result
from hotroute.model.routing.first_stage import FirstStage, Leaders, leaders
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.answer import Answer, Candidate
from hotroute.model.schema.query import Query
from hotroute.model.text.directions import has_two_ends
from hotroute.model.text.prohibitions import prohibition

_REMEMBERED_MARGIN = 0.1


def exit_early(batch: Batch) -> None:
    """Settle the queries of which the first stage is sure. It never refuses one."""
    state, queries, model = batch.state, batch.queries, batch.state.model
    if not (batch.early_exit and model and model.first) or batch.tried_first_stage:
        return
    if not (cut := model.first.exits.cut(batch.refusal_rate)):
        return
    if not (places := [i for i, query in enumerate(queries) if _may_exit(model, query)]):
        return
    asked, pieces, table = [queries[i] for i in places], model.pieces, model.first.served
    texts = [pieces.clean(query.utterance) for query in asked]
    vectors, truncated, *_ = pieces.encoder.encode([each.text for each in texts])
    found, early = leaders(table, asked, pieces.inputs(texts, vectors)), {}
    for i, (row, lead) in enumerate(zip(found.rows, found.leads, strict=True)):
        name = table.names[row]
        is_sure = lead > cut.lead and found.scores[i, row] > cut.score and not truncated[i]
        has_slots = state.domains[name].expert or state.domains[name].slot_types
        is_sure = is_sure and not has_slots and not _may_be_reversed(model, asked[i], found, i)
        if is_sure and not _may_be_taught(model, name, asked[i], vectors[i]):
            early[places[i]] = Result(_answer(model.first, asked[i], found, i))
    batch.settle(early)


def _may_exit(model: Model, query: Query) -> bool:
    """The first stage has no attention, and no rows for the `never` domains of format 1."""
    attends = query.enabled_domains and model.served.base.summary_weight is not None
    needs_more = query.needs_encoder() or prohibition(query.utterance)
    names = model.served.tool_names.named_in(query.utterance)
    return not (needs_more or names or attends or len(model.served.refusing))


def _may_be_reversed(model: Model, query: Query, found: Leaders, place: int) -> bool:
    """Whether it names two ends, and its two best domains may differ only in their direction."""
    assert model.first
    if not has_two_ends(query.utterance) or len(logits := found.logits[place]) < 2:
        return False
    second, first = (model.first.served.names[row] for row in logits.argpartition(-2)[-2:])
    return bool(may_be_reversed(model.served, query.utterance, first, second))


def _may_be_taught(model: Model, name: str, query: Query, vector: Floats) -> bool:
    """Whether a correction or a refused example might decide, which only the full stage can say."""
    if not model.memory.domains:
        return False
    assert model.first
    key, table = model.recipe.key(query.utterance), model.first.served
    taught = model.memory.pin_keys(model.recipe, query.utterance, key)
    is_pinned = any(each in model.memory.pinned for each in taught)
    if is_pinned or any(table.rows[n].holds(key) for n in table.never_names):
        return True
    centred = table.base.centred(vector)
    owners, remembered = model.remembered_pieces
    nearest = (remembered @ centred)[owners != table.places[name]].max(initial=-1)
    return bool(nearest > table.rows[name].nearest(centred[None])[0] - _REMEMBERED_MARGIN)


def _answer(stage: FirstStage, query: Query, found: Leaders, place: int) -> Answer:
    table, logits = stage.served, found.logits[place]
    weights = np.exp((logits - logits[found.rows[place]]) * stage.exits.sharpness)
    scale, count = stage.exits.reliability / float(weights.sum()), min(query.top_k, len(logits))
    best = sorted(logits.argpartition(-count)[-count:].tolist(), key=logits.item, reverse=True)
    enabled, scores = found.eligible[place].enabled.tolist(), found.scores[place]
    candidates = [
        Candidate(table.names[row], scale * weights.item(row), scores.item(row), row in enabled)
        for row in best
        if logits.item(row) > -np.inf
    ]
    unknown = table.unknown(query.enabled_domains) if query.enabled_domains else []
    first = candidates[0]
    return Answer(first.domain, first.confidence, "matched", candidates, unknown, stage="fast")
