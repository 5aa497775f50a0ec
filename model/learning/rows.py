"""The two ways to get rows: all together with the base, or new ones beside frozen ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hotroute.model.encoders.base import Progress, part_of
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.initial import start_base, start_row, training_inputs, untrained_row
from hotroute.model.learning.problem import Problem
from hotroute.model.routing.features import Features
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Base, Row, Table
from hotroute.model.runtime.arrays import Floats, Ints

_NEIGHBOURS = 32
_SHORTLIST = 1024  # The rows nearest to a new domain's mean, among which its neighbours are sought.
_NEGATIVES = 384
# `python -m benchmarks.accuracy DATA thousands --split dev` measures this.
_MOST_TOGETHER = 1000
_HALVING_ROUNDS = 10
_LEAST_CALLS = 10  # `python -m benchmarks.agents DATA --split dev` measures none and five.

ExemplarsOf = Callable[[str], Inputs]


def train_together(
    features: Features,
    domains: Sequence[EncodedDomain],
    device: str,
    progress: Progress,
) -> Table:
    answered = _answered(domains)
    base = replace(start_base(features, answered or domains), domains=len(domains))
    taught = {domain.name: training_inputs(base, domain) for domain in answered}
    rows = {domain.name: start_row(base, domain, taught[domain.name]) for domain in answered}
    base_learns = base.recipe.hidden == "selu" or base.summary_weight is not None
    groups = [list(rows)] if base_learns else _alike_groups(rows)
    for i, names in enumerate(filter(None, groups)):
        table = Table.of(base, {name: rows[name] for name in names})
        stacked = _also_unlisted(base, *_stack([taught[name] for name in names]))
        problem = Problem(table, table.only(()), *stacked, None, joint=True, share=1 / len(groups))
        span = part_of(progress, i / len(groups), (i + 1) / len(groups))
        base, trained = _solve(problem, device, span)
        rows |= trained
    return Table.of(base, _rows_of(base, rows, domains))


def _alike_groups(rows: Mapping[str, Row]) -> list[list[str]]:
    """Halves of like rows, halved again until they are small enough to train together.

    A step scores its examples against every row of the group. Far rows would teach it little.
    """
    if len(rows) <= _MOST_TOGETHER:
        return [list(rows)]
    names, dense = list(rows), np.array([row.dense for row in rows.values()])
    dense -= dense.mean(0)
    direction = dense[0]
    for _ in range(_HALVING_ROUNDS):  # Two-means, with halves of equal size.
        halves = np.array_split(np.argsort(dense @ direction, kind="stable"), 2)
        direction = dense[halves[1]].mean(0)
    parts = ({names[place]: rows[names[place]] for place in np.sort(half)} for half in halves)
    return [group for part in parts for group in _alike_groups(part)]


def _answered(domains: Sequence[EncodedDomain]) -> list[EncodedDomain]:
    return [domain for domain in domains if domain.availability != "never"]


def _rows_of(
    base: Base, trained: Mapping[str, Row], domains: Sequence[EncodedDomain]
) -> dict[str, Row]:
    return {
        d.name: _near_its_mean(base, d, trained[d.name])
        if _is_little_used_tool(base, d)
        else trained.get(d.name) or untrained_row(base, d)
        for d in domains
    }


def _near_its_mean(base: Base, domain: EncodedDomain, trained: Row) -> Row:
    """Trained on a few texts, a tool's row learns their incidental words, which requests lack.

    So it is the mean of its texts, and from its first call halfway to the trained row.
    """
    mean = start_row(base, domain, training_inputs(base, domain))
    if len(domain.inputs) == domain.described:
        return mean
    dense, words = mean.dense + trained.dense, mean.word_weights + trained.word_weights
    length = np.linalg.norm(np.concatenate([dense, words]))
    return replace(mean, dense=dense / length, word_weights=words / length)


def _is_little_used_tool(base: Base, domain: EncodedDomain) -> bool:
    has_few = len(domain.inputs) - domain.described < _LEAST_CALLS
    is_whitened = base.recipe.hidden == "whitening"
    return domain.is_tool and has_few and is_whitened and domain.availability != "never"


def neighbours(
    table: Table, domains: Sequence[EncodedDomain], count: int = _NEIGHBOURS
) -> list[str]:
    """The old domains that the new ones come nearest to. An add looks at no others."""
    near: set[int] = set()
    for domain in domains if table.names else ():
        hidden = table.base.hidden(domain.inputs.vectors[:128])
        means = table.dense @ hidden.mean(0)
        means[table.untrained] = -np.inf
        likely = np.sort(means.argpartition(-min(_SHORTLIST, len(means)))[-_SHORTLIST:])
        closeness = means[likely] + (hidden @ table.dense[likely].T).max(0)
        near.update(likely[np.argsort(-closeness)[:count]].tolist())
    return [table.names[place] for place in sorted(near.difference(table.untrained.tolist()))]


def train_beside(
    table: Table,
    domains: Sequence[EncodedDomain],
    near: Sequence[str],
    exemplars: ExemplarsOf,
    device: str,
    progress: Progress,
) -> Table:
    """Give each new domain a row and an embedding. All else stays as it is."""
    base, recipe = table.base, table.base.recipe
    answered = _answered(domains)
    if not answered:
        return table.changed(_rows_of(base, {}, domains))
    taught = {domain.name: training_inputs(base, domain) for domain in answered}
    new = Table.of(base, {d.name: start_row(base, d, taught[d.name]) for d in answered})
    own = _stack(list(taught.values()))
    if not recipe.freeze:
        problem = Problem(new.changed(table.rows), table.only(()), *own, None, joint=True)
        return Table.of(*_solve(problem, device, progress))
    if len(table.untrained) == len(table.names):
        problem = Problem(new, table.only(()), *own, None, joint=False)
    elif recipe.negatives == "threatened":
        problem = _against_threatened(table, new, own, near, exemplars)
    else:
        problem = _against_sample(table, new, own, exemplars)
    return table.changed(_rows_of(*_solve(problem, device, progress), domains))


def _solve(problem: Problem, device: str, progress: Progress) -> tuple[Base, Mapping[str, Row]]:
    from hotroute.model.learning.training import train  # A process that only answers has no torch.

    network = train(problem, device, progress)
    base = network.trained_base() if problem.joint else problem.new.base
    return base, network.trained_rows()


def _stack(parts: Sequence[Inputs]) -> tuple[Inputs, Ints, Floats]:
    """Inputs, their labels, and weights under which every part counts the same."""
    return Inputs.join(parts), *_labels(parts)


def _labels(parts: Sequence[Inputs]) -> tuple[Ints, Floats]:
    sizes = np.array([len(part) for part in parts])
    weights = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
    return np.repeat(np.arange(len(parts)), sizes), weights


def _also_unlisted(
    base: Base, inputs: Inputs, labels: Ints, weights: Floats
) -> tuple[Inputs, Ints, Floats]:
    """Also train each listed example without its list, so that rows do not depend on lists."""
    if base.summary_weight is None or base.recipe.loss != "softmax":
        return inputs, labels, weights
    listed = np.flatnonzero([bool(names) for names in inputs.lists])
    weights = weights.copy()
    weights[listed] /= 2
    return (
        Inputs.join([inputs.without_lists(), inputs.take(listed)]),
        np.concatenate([labels, labels[listed]]),
        np.concatenate([weights, weights[listed]]),
    )


def _against_threatened(
    table: Table,
    new: Table,
    own: tuple[Inputs, Ints, Floats],
    near: Sequence[str],
    exemplars: ExemplarsOf,
) -> Problem:
    """The negatives are the neighbours' exemplars that the new rows come closest to taking."""
    pool = [exemplars(name) for name in near]
    labels, weights = _labels(pool)
    base, count = table.base, len(new.names)
    threats = _threats(new, [table.rows[name] for name in near], pool)
    chosen = np.sort(np.argsort(-threats, kind="stable")[: _NEGATIVES * count])
    starts = labels.searchsorted(np.arange(len(pool)))
    negatives = [
        pool[i].take(chosen[labels[chosen] == i] - starts[i]) for i in np.unique(labels[chosen])
    ]
    emphasis = (new.scales / base.recipe.scale) ** 2  # Small domains get more weight.
    inputs, labels, weights = _also_unlisted(
        base,
        Inputs.join([own[0], *negatives]),
        np.concatenate([own[1], count + labels[chosen]]),
        np.concatenate([own[2] * emphasis[own[1]], weights[chosen]]),
    )
    listed = {name for names in inputs.lists for name in names if name in table.rows}
    attends = base.summary_weight is not None
    frozen = table.only([*near, *sorted(listed.difference(near))] if attends else near)
    both = frozen.changed(new.rows)
    hidden = both.hidden_of(inputs)
    logits = both.scores(inputs, hidden)[:, : len(frozen.names)] * base.recipe.scale
    if attends:
        for row, names in zip(logits, inputs.lists, strict=True):
            row[frozen.find(names)] += base.bonus
    peak = logits.max(1)
    rest = peak + np.log(np.exp(logits - peak[:, None]).sum(1))
    return Problem(new, frozen, inputs, labels, weights, rest, joint=False, hidden=hidden)


def _threats(new: Table, holders: Sequence[Row], pool: Sequence[Inputs]) -> Floats:
    """By about how much the best new row leads. A whitening is linear, so it can go on the rows."""
    rows, count = np.vstack([new.dense, *(row.dense for row in holders)]), len(new.dense)
    weights, biases = new.base.layer.folded_into(rows), rows @ new.base.layer.bias
    leads = (
        part.vectors @ (weights[:count] - weights[i]).T + (biases[:count] - biases[i])
        for i, part in enumerate(pool, count)
    )
    return np.concatenate([lead.max(1) for lead in leads])


def _against_sample(
    table: Table, new: Table, own: tuple[Inputs, Ints, Floats], exemplars: ExemplarsOf
) -> Problem:
    """The paper's negatives: every domain's exemplars, down-sampled to the new examples' count."""
    recipe = table.base.recipe
    inputs, labels, _ = own
    if recipe.negatives != "none":
        pool, owners, _ = _stack([exemplars(name) for name in table.names])
        drawn = np.random.default_rng([recipe.seed, len(table.names)]).permutation(len(pool))
        drawn = drawn[: len(inputs)] if recipe.negatives == "sampled" else drawn
        inputs = Inputs.join([inputs, pool.take(drawn)])
        labels = np.concatenate([labels, len(new.names) + owners[drawn]])
    return Problem(new, table, inputs, labels, np.ones(len(labels), np.float32), None, joint=False)
