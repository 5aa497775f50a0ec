"""The network's weights as plain arrays: one frozen base, and a row for each domain.

`network.py` is the same network in torch, for training. A CPU replica needs only this one.
"""

import math
from bisect import bisect_left
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.layers import DenseLayer, LowRankLayer
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.stacks import Stack
from hotroute.model.routing.tool_names import ToolNames
from hotroute.model.routing.vocabulary import NO_VOCABULARY, Vocabulary
from hotroute.model.routing.words import WordIndex
from hotroute.model.runtime.arrays import Array, Bools, Floats, Ints, unit
from hotroute.model.schema.domain import Availability

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
_CELLS_AT_ONCE = 1 << 20
_ROUNDING = 1e-3


class RequestScope(Protocol):
    @property
    def enabled_domains(self) -> Sequence[str]: ...
    @property
    def restrict(self) -> bool: ...


def reaches(
    request: RequestScope, name: str, availability: Availability, known: Container[str]
) -> bool:
    """Whether such a domain may answer the request. `known` are the names of all domains."""
    public = availability == "always" or (availability == "open" and not request.restrict)
    return public or (availability != "never" and enables(request.enabled_domains, name, known))


def enables(entries: Sequence[str], name: str, known: Container[str]) -> bool:
    return name in entries or any(map(name.startswith, _prefixes(entries, known)))


def _prefixes(entries: Iterable[str], known: Container[str]) -> set[str]:
    """`github/*` enables every domain under `github/`, unless a domain has that very name."""
    return {each[:-1] for each in entries if each.endswith("/*") and each not in known}


@dataclass(frozen=True, eq=False)
class Base:
    """What joint training fixes, and no add changes."""

    recipe: Recipe
    layer: DenseLayer | LowRankLayer
    summary_weight: Floats | None
    """The hidden layer's weights on the attention summary. None until lists have trained them."""
    bonus: float
    origin: Floats
    """Where the encoder puts ordinary text. Likeness to a prototype is measured from here."""
    noise: Floats
    """Prototypes of gibberish."""
    domains: int
    """How many domains the base was trained with."""
    vocabulary: Vocabulary = NO_VOCABULARY

    @property
    def dense_share(self) -> float:
        """What makes a unit hidden vector and the word features one unit vector together."""
        return 1 / math.hypot(1, self.recipe.word_weight)

    @property
    def word_share(self) -> float:
        return self.recipe.word_weight * self.dense_share

    def hidden(self, vectors: Floats, summaries: Floats | None = None) -> Floats:
        hidden = self.layer(vectors)
        if summaries is not None and self.summary_weight is not None:
            hidden += summaries @ self.summary_weight
        if self.recipe.hidden == "selu":
            below = _SELU_ALPHA * np.expm1(np.minimum(hidden, 0))
            hidden = (_SELU_SCALE * (np.maximum(hidden, 0) + below)).astype(np.float32)
        return unit(hidden) * self.dense_share if self.recipe.cosine else hidden

    def centred(self, vectors: Floats) -> Floats:
        return unit(vectors - self.origin)


@dataclass(frozen=True, eq=False)
class Row:
    """All that serving needs of one domain."""

    dense: Floats
    word_ids: Array
    word_weights: Floats
    """With `dense`, one unit vector."""
    embedding: Floats
    """What attention compares with an utterance, and sums, where the domain is enabled."""
    mean: Floats
    """Of its examples' vectors (Eq. 4)."""
    prototypes: Array
    """A few centred vectors that cover its examples, in int8."""
    keys: Ints
    """The sorted `Recipe.key` of each example."""
    gain: float
    """What its logit is multiplied by. Zero for a row that has no weights."""
    availability: Availability
    is_tool: bool = False

    def holds(self, key: int) -> bool:
        return self.keys.item(self.keys.searchsorted(key) % len(self.keys)) == key

    def nearest(self, centred: Floats) -> Floats:
        """For each of these vectors, the cosine with the nearest prototype."""
        cosines: Floats = (centred @ self.prototypes.astype(np.float32).T * self._shrinks).max(1)
        return cosines

    @cached_property
    def centre(self) -> Floats:
        """The unit mean of its prototypes."""
        return unit(self.prototypes.astype(np.float32).sum(0))

    @cached_property
    def _shrinks(self) -> Floats:
        """What makes each prototype a unit vector."""
        prototypes = self.prototypes.astype(np.float32)
        shrinks: Floats = (np.vecdot(prototypes, prototypes) + 1e-9) ** -0.5
        return shrinks


@dataclass(frozen=True, eq=False)
class Table:
    """Rows stacked for scoring. A change gives a new table, and leaves this one as it is."""

    base: Base
    rows: Mapping[str, Row]
    names: Sequence[str]
    places: Mapping[str, int]
    _dense: Stack
    _embeddings: Stack
    words: WordIndex
    scales: Floats
    """From a row's score to its logit."""
    sizes: Array
    """How many different examples each row has."""
    always: Ints
    enabled_only: Ints
    never: Ints

    @classmethod
    def of(cls, base: Base, rows: Mapping[str, Row]) -> Self:
        width = 0 if base.summary_weight is None else len(base.origin)
        stacks = Stack.empty(len(base.layer.bias)), Stack.empty(width)
        none, words = np.empty(0, np.int64), WordIndex.of([], [], np.empty(0, np.int32))
        scales, sizes = np.empty(0, np.float32), np.empty(0, np.float64)
        return cls(base, {}, (), {}, *stacks, words, scales, sizes, none, none, none).changed(rows)

    def changed(self, put: Mapping[str, Row], delete: Collection[str] = ()) -> Self:
        """A row that replaces another takes its place. New ones go last."""
        rows = dict(self.rows)
        for name in delete:
            del rows[name]
        rows |= put
        if delete or not self.rows.keys().isdisjoint(put):
            places = {name: place for place, name in enumerate(rows)}
            moves = np.array([-1 if n in put else places.get(n, -1) for n in self.names], np.int32)
        else:  # An add, which takes no step for each old row.
            places, moves = dict(self.places), None
            places.update(zip(put, range(len(self.names), len(rows)), strict=True))
        arrivals, new = np.array([places[name] for name in put], np.int32), put.values()

        def column(old: Array, added: Sequence[float]) -> Array:
            values = np.empty(len(rows) + 1, old.dtype)
            values[slice(len(old)) if moves is None else moves] = old  # Leavers land last.
            values[arrivals] = added
            return values[:-1]

        def those(old: Ints, availability: Availability) -> Ints:
            marks = np.zeros(len(self.names), np.bool_)
            marks[old] = True
            return np.flatnonzero(column(marks, [r.availability == availability for r in new]))

        words = WordIndex.of([r.word_ids for r in new], [r.word_weights for r in new], arrivals)
        where, width = (len(rows), moves, arrivals), self.embeddings.shape[1]
        return type(self)(
            self.base,
            rows,
            tuple(rows),
            places,
            self._dense.changed(*where, [row.dense for row in new]),
            self._embeddings.changed(*where, [row.embedding[:width] for row in new]),
            (self.words if moves is None else self.words.moved(moves)).merged(words),
            column(self.scales, [self.base.recipe.scale * row.gain for row in new]),
            column(self.sizes, [len(row.keys) for row in new]),
            those(self.always, "always"),
            those(self.enabled_only, "enabled_only"),
            those(self.never, "never"),
        )

    def for_answering(self, new: Iterable[str]) -> Self:
        """These rows lose what the table holds stacked, and what only training reads.

        The table can still be `changed`, but no longer be made again from its rows.
        """
        none = np.empty(0, np.float32)
        parts = ("dense", "word_ids", "word_weights", "embedding", "mean")
        unread: dict[str, Any] = dict.fromkeys(parts, none)
        rows = {**self.rows, **{name: replace(self.rows[name], **unread) for name in new}}
        return replace(self, rows=rows)

    @property
    def dense(self) -> Floats:
        return self._dense.array

    @property
    def embeddings(self) -> Floats:
        """They have no width where the base does not attend."""
        return self._embeddings.array

    @cached_property
    def tool_names(self) -> ToolNames:
        return ToolNames(name for name, row in self.rows.items() if row.is_tool)

    @cached_property
    def never_names(self) -> list[str]:
        return [self.names[place] for place in self.never]

    @cached_property
    def untrained(self) -> Ints:
        """The `never` domains, which refuse by their nearest examples, and have no weights."""
        return np.flatnonzero(self.scales == 0)

    @cached_property
    def refusing(self) -> Ints:
        """The `never` domains that were stored in format 1, and refuse where their row wins."""
        return self.never[self.scales[self.never] > 0]

    @cached_property
    def public_offsets(self) -> Floats:
        """What a request without a list adds to each row's logit."""
        offsets = np.zeros(len(self.names), np.float32)
        offsets[self.always] = self.base.bonus
        offsets[self.enabled_only] = offsets[self.never] = -np.inf
        return offsets

    def reaches(self, request: RequestScope, name: str) -> bool:
        availability = self.rows[name].availability if name in self.rows else "never"
        return reaches(request, name, availability, self.places)

    def likeness(self, first: str, second: str) -> float:
        """The cosine between the centres of two domains."""
        return float(self.rows[first].centre @ self.rows[second].centre)

    def enables(self, entries: Sequence[str], name: str) -> bool:
        return enables(entries, name, self.places)

    def find(self, entries: Sequence[str]) -> Ints:
        """The places of the domains that these enable, sorted and without repeats."""
        found = set(map(self.places.get, entries))
        if None in found:
            found.remove(None)
            for prefix in _prefixes(entries, self.places):
                found.update(map(self.places.get, self._under(prefix)))
        return np.sort(np.fromiter(found, np.int64, len(found)))

    def unknown(self, entries: Sequence[str]) -> list[str]:
        """Those that enable no domain."""
        others = set(entries).difference(self.places)
        return sorted(others - {f"{each}*" for each in _prefixes(others, ()) if self._under(each)})

    @cached_property
    def _sorted_names(self) -> list[str]:
        return sorted(self.names)

    def _under(self, prefix: str) -> list[str]:
        names, after = self._sorted_names, prefix[:-1] + chr(ord("/") + 1)
        return names[bisect_left(names, prefix) : bisect_left(names, after)]

    def attention(self, vector: Floats, enabled: Ints) -> Floats:
        """The weight of each enabled domain in the summary."""
        products = self.embeddings[enabled] @ vector
        weights: Floats = np.exp(products - products.max(initial=-np.inf))
        weights /= weights.sum()
        return weights

    def hidden(self, vectors: Floats, enabled: Sequence[Ints]) -> Floats:
        if self.base.summary_weight is None:
            return self.base.hidden(vectors)
        summaries = np.zeros_like(vectors)
        for summary, vector, places in zip(summaries, vectors, enabled, strict=True):
            summary += self.attention(vector, places) @ self.embeddings[places]
        return self.base.hidden(vectors, summaries)

    def word_scores(self, inputs: Inputs) -> Floats:
        return self.words.products(inputs.words, len(self.names)) * self.base.word_share

    def hidden_of(self, inputs: Inputs) -> Floats:
        attends = self.base.summary_weight is not None
        return self.hidden(inputs.vectors, [self.find(names) for names in inputs.lists if attends])

    def scores(self, inputs: Inputs, hidden: Floats | None = None) -> Floats:
        """Each utterance's cosine with each row. `hidden` is `hidden_of` them, if at hand."""
        scores = np.empty((len(inputs), len(self.names)), np.float32)
        step = max(1, _CELLS_AT_ONCE // max(256, len(self.names)))
        for start in range(0, len(inputs), step):
            part = inputs.between(start, start + step)
            own = self.hidden_of(part) if hidden is None else hidden[start : start + step]
            scores[start : start + step] = own @ self.dense.T + self.word_scores(part)
        return scores

    def public_logits(self, inputs: Inputs, own: Ints) -> Floats:
        """Logits for a user without a list, who may still reach each input's `own` row."""
        logits = self.scores(inputs.without_lists()) * self.scales
        logits[:, self.always] += self.base.bonus
        mine = logits[np.arange(len(own)), own]
        logits[:, self.enabled_only] = logits[:, self.untrained] = -np.inf
        logits[np.arange(len(own)), own] = mine
        return logits

    def may_lose(self, inputs: Inputs, own: Ints, rivals: int) -> Bools:
        """Which inputs one of the last `rivals` rows might take from their `own`, without lists.

        A whitening is linear, so it can go on the few rows and not on the many inputs. That leaves
        the hidden vector's length unknown, but a rival that trails in both parts cannot win.
        """
        base = self.base
        if base.recipe.hidden != "whitening":
            return np.ones(len(inputs), np.bool_)
        dense = inputs.vectors @ base.layer.folded_into(self.dense).T + self.dense @ base.layer.bias
        words = self.word_scores(inputs) * self.scales
        words[:, self.always] += base.bonus
        own_cells, last = (np.arange(len(own)), own), slice(-rivals, None)
        dense_lead, word_lead = (
            part[:, last].max(1) - part[own_cells] for part in (dense * self.scales, words)
        )
        might: Bools = (dense_lead > -_ROUNDING) | (word_lead > 0)
        return might

    def only(self, names: Iterable[str]) -> Self:
        return self.of(self.base, {name: self.rows[name] for name in names})
