"""Accuracy without a test set.

Beside the served rows a model keeps held-out rows, trained in the same way but without each
domain's probes. A probe is right while its own held-out row beats every other.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hotroute.model.learning.examples import Exemplars
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Table

_DOMAINS_AT_ONCE = 64


@dataclass(frozen=True)
class ProbeScore:
    samples: int
    misses: tuple[tuple[int, str], ...] = ()
    """Each wrong probe's place, and the domain that took it."""

    @property
    def right(self) -> int:
        return self.samples - len(self.misses)

    @property
    def accuracy(self) -> float | None:
        return 1 - len(self.misses) / self.samples if self.samples else None

    def figures(self) -> dict[str, float | None]:
        return {"accuracy": self.accuracy, "accuracy_samples": self.samples}

    def confusions(self) -> list[tuple[str, int]]:
        return Counter(rival for _, rival in self.misses).most_common()


def assess(
    held_out: Table, names: Sequence[str], exemplars: Callable[[str], Exemplars]
) -> Iterator[tuple[str, ProbeScore]]:
    """Score these domains' probes against every row."""
    for start in range(0, len(names), _DOMAINS_AT_ONCE):
        group = names[start : start + _DOMAINS_AT_ONCE]
        probes = [exemplars(name).probe_inputs() for name in group]
        sizes = [len(each) for each in probes]
        own = np.repeat([held_out.places[name] for name in group], sizes)
        winners = held_out.public_logits(Inputs.join(probes), own).argmax(1)
        for name, won in zip(group, np.split(winners, np.cumsum(sizes)[:-1]), strict=True):
            rivals = enumerate(held_out.names[place] for place in won)
            yield name, ProbeScore(len(won), tuple(miss for miss in rivals if miss[1] != name))


def reassess(
    held_out: Table,
    probe_scores: Mapping[str, ProbeScore],
    changed: Collection[str],
    near: Collection[str],
    exemplars: Callable[[str], Exemplars],
) -> dict[str, ProbeScore]:
    """After rows were put or deleted, score again only the domains that this can have touched."""
    new = [name for name in changed if name in held_out.rows]
    gone = {name for name in changed if name in probe_scores}
    kept, touched = dict(probe_scores), set[str]()
    if gone:
        kept = {name: score for name, score in kept.items() if name not in gone}
        touched = {name for name, old in kept.items() if any(r in gone for _, r in old.misses)}
    if near := [name for name in near if name in kept]:
        probes = [exemplars(name).probe_inputs() for name in near]
        own = np.repeat(np.arange(len(near)), [len(each) for each in probes])
        few, inputs = held_out.only([*near, *new]), Inputs.join(probes)
        at_risk = np.flatnonzero(few.may_lose(inputs, own, len(new)))
        own = own[at_risk]
        logits = few.public_logits(inputs.take(at_risk), own)
        contested = logits[:, len(near) :].max(1) >= logits[np.arange(len(own)), own]
        touched.update(near[place] for place in own[contested])
    return kept | dict(assess(held_out, [*sorted(touched), *new], exemplars))
