"""The step that doubts an answer which may have the direction wrong.

An encoder hardly tells "from monthly to yearly" from its reverse. Where the two best domains are
nearly the same and the message names both ends, each end is scored alone.
"""

from dataclasses import replace

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.probes import probed
from hotroute.model.routing.table import Table
from hotroute.model.schema.domain import words_of
from hotroute.model.text.directions import Direction, between, direction, has_two_ends

# `python -m benchmarks.wordings DATA` measures these.
_TWINS = 0.75  # The cosine between the centres of two domains.
_SAME = 0.9  # From this one, their examples are the same words in another order.


def doubt_direction(batch: Batch) -> None:
    table, rows = batch.model.served, batch.ranking.rows
    found: dict[int, tuple[str, str, Direction]] = {}
    for i, query in enumerate(batch.queries if rows.shape[1] > 1 else ()):
        if not has_two_ends(query.utterance):
            continue
        first, second = table.names[rows.item(i, 0)], table.names[rows.item(i, 1)]
        if (said := may_be_reversed(table, query.utterance, first, second)) and _is_open(batch, i):
            found[i] = first, second, said
    if not found:
        return
    probes = probed(batch, [(i, text) for i, (*_, said) in found.items() for text in said])
    for row, (i, (first, second, _)) in enumerate(found.items()):
        wanted, opposite = (
            probes.scored(at, first).score > probes.scored(at, second).score
            for at in (2 * row, 2 * row + 1)
        )
        is_blind = opposite and (
            _are_named_alike(first, second) or table.likeness(first, second) > _SAME
        )
        if is_blind or not wanted:
            result = batch.results[i]
            batch.results[i] = result._replace(answer=replace(result.answer, status="ambiguous"))


def may_be_reversed(table: Table, text: str, first: str, second: str) -> Direction | None:
    """`first` and `second` are its two best domains."""
    said = direction(text)
    if not said and "to " in text and "to" in first.lower():
        said = between(text, {*_words(first), *_words(second)})
    is_pair = said and (_are_named_alike(first, second) or table.likeness(first, second) > _TWINS)
    return said if is_pair else None


def _words(name: str) -> list[str]:
    return words_of(name).lower().split()


def _are_named_alike(first: str, second: str) -> bool:
    """As `to_monthly` and `to_yearly` are, and `usd_to_eur` and `eur_to_usd`."""
    one, other = _words(first), _words(second)
    return sorted(one) == sorted(other) or ("to" in one[-2:-1] and one[:-1] == other[:-1])


def _is_open(batch: Batch, place: int) -> bool:
    """An example, a correction, a reply to the bot and the language model's answer are not."""
    result, best = batch.results[place], batch.best(place)
    answer, model, key = result.answer, batch.model, batch.keys[place]
    if (
        answer.status != "matched"
        or answer.stage == "llm"
        or place in batch.replies
        or len(best) < 2
    ):
        return False
    keys = model.memory.pin_keys(model.recipe, batch.queries[place].utterance, key)
    is_taught = any(each in model.memory.pinned for each in keys)
    return answer.domain == best[0].name and not (
        is_taught or model.served.rows[best[0].name].holds(key)
    )
