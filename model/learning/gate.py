"""The regression gate: which old domains would a change take examples from?"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from hotroute.model.errors import Regression
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.model import Model
from hotroute.model.learning.rows import neighbours
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats

# `python -m benchmarks.accuracy DATA --split dev` measures these.
_SHARE = 0.2
_LEAST = 3
_MUTUAL_SHARE = 0.25
_SUSPECTS = 8
_SHOWN = 5


def is_large(taken: int, total: int) -> bool:
    return taken > 0 and taken >= max(_SHARE * total, min(_LEAST, total))


def regressions(
    before: Model,
    after: Model,
    put: Sequence[EncodedDomain],
    *,
    copies: bool = True,
    judged: Callable[[str], Inputs | None] = lambda _: None,
) -> list[Regression]:
    """The domains that lose a large share of their exemplars to those that were `put`.

    With `copies`, an exemplar is lost as soon as one of them has it too. `judged` may give a domain
    other inputs to be judged on than its exemplars.
    """
    new = [domain.name for domain in put]
    if not put or after.served.base is not before.served.base:
        return []
    near = neighbours(before.served, put, _SUSPECTS + 1)
    old = [name for name in near if name not in set(new) and name in after.served.rows]
    # One table of the rows before, and then the new ones, so that each exemplar is scored once.
    rows = [*(before.served.rows[name] for name in near), *(after.served.rows[n] for n in new)]
    both = Table.of(after.served.base, {str(place): row for place, row in enumerate(rows)})
    later = [*map(near.index, old), *range(len(near), len(rows))]
    # Examples that a changed domain already shared with an old one are not counted again.
    settled = set(_owners(before.served, new))
    copiers = _owners(after.served, new)
    if not copies:
        settled.update(copiers)

    def taken_from(name: str, inputs: Inputs) -> Regression | None:
        logits = _logits(both, inputs)
        held = logits[:, : len(near)].argmax(1) == near.index(name)
        winners = [new[i] if i >= 0 else None for i in logits[:, later].argmax(1) - len(old)]
        keys = map(after.recipe.key, inputs.texts)
        takers = [
            None if key in settled else copiers.get(key) or (winner if was else None)
            for key, was, winner in zip(keys, held, winners, strict=True)
        ]
        lost = np.array([taker is not None for taker in takers])
        if not is_large(int(lost.sum()), len(inputs)):
            return None
        ((taker, _),) = Counter(filter(None, takers)).most_common(1)
        shown = [inputs.texts[place] for place in np.flatnonzero(lost)[:_SHOWN]]
        return Regression(name, taker, float(held.mean()), float((held & ~lost).mean()), shown)

    found, given = [], {name: inputs for name in old if (inputs := judged(name)) is not None}
    pools = [given[name] if name in given else before.exemplars(name).inputs for name in old]
    own = np.repeat(later[: len(old)], list(map(len, pools)))
    at_risk = own[both.may_lose(Inputs.join(pools), own, len(new))] if len(own) else own
    for name, inputs, place in zip(old, pools, later, strict=False):
        shares = not copiers.keys().isdisjoint(before.served.rows[name].keys.tolist())
        suspect = shares or is_large(int((at_risk == place).sum()), len(inputs))
        loss = taken_from(name, inputs) if suspect and len(inputs) else None
        if not (loss or name in given):  # `_twin` reads the probes, which `judged` has replaced.
            loss = _twin(name, before, after, new, settled)
        if loss:
            found.append(loss)
    return found


def _twin(
    name: str, before: Model, after: Model, new: Collection[str], settled: Collection[int]
) -> Regression | None:
    """Finds a new domain that nearly duplicates an old one, by the probes that it takes.

    They are few, so the twin's own probes that go to the old domain are counted as evidence too.
    """
    was, now = before.probe_scores[name], after.probe_scores[name]
    texts, missed = before.exemplars(name).inputs.texts, dict(was.misses)
    taken = defaultdict(list)
    for place, rival in now.misses:
        if rival in new and place not in missed and after.recipe.key(texts[place]) not in settled:
            taken[rival].append(texts[place])
    for rival, lost in taken.items():
        theirs = after.probe_scores[rival]
        both = len(lost) + dict(theirs.confusions()).get(name, 0)
        mutual = both >= max(_MUTUAL_SHARE * (now.samples + theirs.samples), _LEAST)
        if mutual and len(lost) >= max(_SHARE * now.samples, 2):
            return Regression(name, rival, was.accuracy or 0, now.accuracy or 0, lost[:_SHOWN])
    return None


def _logits(table: Table, inputs: Inputs) -> Floats:
    """For a user who may reach every domain, and prefers none."""
    logits = table.scores(inputs.without_lists()) * table.scales
    logits[:, table.always] += table.base.bonus
    logits[:, table.untrained] = -np.inf
    return logits


def _owners(table: Table, names: Sequence[str]) -> dict[int, str]:
    """From the key of each example of these domains to its domain."""
    rows = ((name, table.rows[name]) for name in names if name in table.rows)
    return {key: name for name, row in rows for key in row.keys.tolist()}


def overlaps_within(model: Model, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs of these domains where the second takes or shares much of the first's examples."""
    together, owners = set(names), dict[int, str]()
    for name in names:
        keys, score = model.served.rows[name].keys.tolist(), model.probe_scores[name]
        shared = Counter(owners.setdefault(key, name) for key in keys)
        rivals = {rival for rival, count in shared.items() if is_large(count, len(keys))}
        rivals |= {
            rival
            for rival, count in score.confusions()
            if count >= _LEAST and is_large(count, score.samples)
        }
        yield from ((name, rival) for rival in sorted(rivals & together) if rival != name)
