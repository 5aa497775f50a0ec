"""The regression gate: which old domains would a change take examples from?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.arrays import Floats
from hotroute.model.learning.lessons import Lessons
from hotroute.model.learning.model import Model
from hotroute.model.learning.rows import neighbours
from hotroute.model.routing.inputs import Inputs, text_key
from hotroute.model.routing.table import Table

_SHARE = 0.2
_LEAST = 3
_SUSPECTS = 8


@dataclass(frozen=True)
class Regression:
    domain: str
    taken_by: str
    before: float
    after: float
    """The share of its exemplars that the domain wins."""
    examples: Sequence[str]


def is_large(taken: int, total: int) -> bool:
    return taken > 0 and taken >= max(_SHARE * total, min(_LEAST, total))


def regressions(before: Model, after: Model, put: Sequence[Lessons]) -> list[Regression]:
    """The domains that lose a large share of their exemplars to those that were `put`."""
    new = [domain.name for domain in put]
    if not put or after.served.base is not before.served.base:
        return []
    near = neighbours(before.served, put, _SUSPECTS + 1)
    old = [name for name in near if name not in set(new) and name in after.served.rows]
    earlier, later = before.served.only(near), after.served.only([*old, *new])
    copiers = _copiers(before.served, after.served, new)
    found = []
    for name in old:
        inputs = before.exemplars(name).inputs
        held = _logits(earlier, inputs).argmax(1) == earlier.places[name]
        winners = _logits(later, inputs).argmax(1)
        takers = [
            copiers.get(text_key(text)) or (later.names[won] if was and won >= len(old) else None)
            for text, was, won in zip(inputs.texts, held, winners, strict=True)
        ]
        lost = np.array([taker is not None for taker in takers])
        if is_large(int(lost.sum()), len(inputs)):
            ((taker, _),) = Counter(filter(None, takers)).most_common(1)
            shown = [inputs.texts[place] for place in np.flatnonzero(lost)[:5]]
            shares = float(held.mean()), float((held & ~lost).mean())
            found.append(Regression(name, taker, *shares, shown))
    return found


def _logits(table: Table, inputs: Inputs) -> Floats:
    """For a user who may reach every domain, and prefers none."""
    logits = table.scores(inputs.without_lists()) * table.scales
    logits[:, table.always] += table.base.bonus
    return logits


def _copiers(before: Table, after: Table, names: Sequence[str]) -> dict[int, str]:
    """For each example that a changed domain did not have before, that domain."""
    copiers = {}
    for name in names:
        had = before.rows[name].keys if name in before.rows else []
        copiers |= dict.fromkeys(np.setdiff1d(after.rows[name].keys, had).tolist(), name)
    return copiers


def overlaps_within(model: Model, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs of these domains where the second takes or shares much of the first's examples."""
    together, owners = set(names), dict[int, str]()
    for name in names:
        keys, standing = model.served.rows[name].keys.tolist(), model.standings[name]
        shared = Counter(owners.setdefault(key, name) for key in keys)
        rivals = {rival for rival, count in shared.items() if is_large(count, len(keys))}
        rivals |= {
            rival
            for rival, count in standing.confusions()
            if count >= _LEAST and is_large(count, standing.samples)
        }
        yield from ((name, rival) for rival in sorted(rivals & together) if rival != name)
