"""Accuracy without a test set.

Beside the served rows a model keeps shadow rows, trained in the same way but without each domain's
probes. A probe is right while its own shadow row beats every other.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.learning.lessons import Exemplars
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Table

_DOMAINS_AT_ONCE = 64


@dataclass(frozen=True)
class Standing:
    samples: int
    misses: tuple[tuple[int, str], ...] = ()
    """Each wrong probe's place, and the domain that took it."""

    @property
    def accuracy(self) -> float | None:
        return 1 - len(self.misses) / self.samples if self.samples else None

    def confusions(self) -> list[tuple[str, int]]:
        return Counter(rival for _, rival in self.misses).most_common()


def assess(
    shadow: Table, names: Sequence[str], exemplars: Callable[[str], Exemplars]
) -> Iterator[tuple[str, Standing]]:
    """Score these domains' probes against every row."""
    for start in range(0, len(names), _DOMAINS_AT_ONCE):
        group = names[start : start + _DOMAINS_AT_ONCE]
        probes = [exemplars(name).held_out() for name in group]
        sizes = [len(each) for each in probes]
        own = np.repeat([shadow.places[name] for name in group], sizes)
        winners = shadow.public_logits(Inputs.join(probes), own).argmax(1)
        for name, won in zip(group, np.split(winners, np.cumsum(sizes)[:-1]), strict=True):
            rivals = enumerate(shadow.names[place] for place in won)
            yield name, Standing(len(won), tuple(miss for miss in rivals if miss[1] != name))


def reassess(
    shadow: Table,
    standings: Mapping[str, Standing],
    changed: Collection[str],
    near: Collection[str],
    exemplars: Callable[[str], Exemplars],
) -> dict[str, Standing]:
    """After rows were put or deleted, score again only the domains that this can have touched."""
    new = [name for name in changed if name in shadow.rows]
    gone = {name for name in changed if name in standings}
    kept = {name: standing for name, standing in standings.items() if name not in gone}
    touched = {n for n, old in kept.items() if gone and any(r in gone for _, r in old.misses)}
    if near := [name for name in near if name in kept]:
        probes = [exemplars(name).held_out() for name in near]
        own = np.repeat(np.arange(len(near)), [len(each) for each in probes])
        logits = shadow.only([*near, *new]).public_logits(Inputs.join(probes), own)
        contested = logits[:, len(near) :].max(1) >= logits[np.arange(len(own)), own]
        touched.update(near[place] for place in own[contested])
    return kept | dict(assess(shadow, [*sorted(touched), *new], exemplars))
