"""When one example overrules the rows: a correction, or an example of what to refuse."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from hotroute.model.routing.confidence import SUREST, nearest_prototype
from hotroute.model.routing.memory import Neighbour, Pin
from hotroute.model.routing.shortlist import SHORTLIST, RankedQuery, ScoredRow
from hotroute.model.routing.table import Table
from hotroute.model.schema.answer import Candidate
from hotroute.model.schema.domain import Example

# `python -m benchmarks.traffic DATA --split dev --only corrections` measures these.
# These are cosines between centred vectors.
_RELATED = 0.7
_PARAPHRASE = 0.85
_CROWD, _CROWD_NEAR, _CROWD_LEAD = 3, 0.5, 0.05  # Several refused examples need not be as near.
_NEARER = 0.65  # An example must lie within this share of the distance to the winner's own.
_PINNED_CONFIDENCE = 0.99
_PARAPHRASE_CONFIDENCE = 0.85


class Taught(NamedTuple):
    """The domain that a correction gives."""

    row: ScoredRow
    confidence: float
    annotated: Example | None = None

    def put_first(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        name, score, _, enabled = self.row
        others = [each for each in candidates if each.domain != name]
        own = sum(each.confidence for each in candidates if each.domain == name)
        confidence = max(own, self.confidence)
        left = (SUREST - confidence) / max(SUREST - own, 1e-9)
        others = [replace(each, confidence=each.confidence * left) for each in others]
        return [Candidate(name, confidence, score, enabled), *others]


def nearness(table: Table, ranked: RankedQuery, name: str) -> float:
    """The cosine with the domain's nearest example. It is 1 only for an exact match."""
    row, memory = table.rows[name], ranked.memory.domains.get(name)
    if row.holds(ranked.key):
        return 1.0
    # A correction is often unusual for its domain, so it counts only if it is very near.
    taught = memory.nearest(ranked.centred)[0] if memory else -1.0
    near = max(nearest_prototype(row, ranked.centred), taught if taught > _RELATED else -1.0)
    return min(near, SUREST)


def nearest_refused(table: Table, ranked: RankedQuery) -> list[Neighbour]:
    return ranked.memory.neighbours(table.never_names, ranked.centred, _CROWD)


def overrule(
    table: Table, ranked: RankedQuery, near: float, refused: Sequence[Neighbour]
) -> tuple[Taught | None, Neighbour | None]:
    """The correction that decides, or the example that refuses, if there is one.

    `near` is the `nearness` of the best rows, and `refused` holds the nearest refused examples.
    """
    if not ranked.memory.domains:
        return None, None
    if taught := _pinned(table, ranked):
        return taught, None
    if exact := _refused_exactly(table, ranked, near):
        return None, exact
    cosine, taught = _paraphrase(table, ranked, near)
    if refused and refused[0].similarity > cosine and _refuses(refused, near):
        return None, refused[0]
    return taught, None


def _pinned(table: Table, ranked: RankedQuery) -> Taught | None:
    for row in sorted(
        ranked.pinned, key=lambda row: not table.enables(ranked.query.enabled_domains, row.name)
    ):
        pin = ranked.memory.domains[row.name].pin(ranked.pin_keys)
        if pin and _covers(table, ranked, row.name, pin):
            return Taught(row, _PINNED_CONFIDENCE, pin.annotated)
    return None


def _refused_exactly(table: Table, ranked: RankedQuery, near: float) -> Neighbour | None:
    for name in table.never_names:
        if memory := ranked.memory.domains.get(name):
            pin = memory.pin(ranked.pin_keys)
            listed = pin is None and near < 1 and table.rows[name].holds(ranked.key)
            if listed or (pin and _covers(table, ranked, name, pin)):
                return Neighbour(name, ranked.query.utterance, 1.0)
    return None


def _paraphrase(table: Table, ranked: RankedQuery, near: float) -> tuple[float, Taught | None]:
    """The nearest correction that the utterance rewords, with their cosine."""
    nearest, taught = -1.0, None
    for row in ranked.best[:SHORTLIST]:
        if memory := ranked.memory.domains.get(row.name):
            cosine, key = memory.nearest(ranked.centred)
            leads = row is ranked.best[0] or _is_nearer(cosine, near)
            close = leads and cosine > max(nearest, _PARAPHRASE)
            if close and _covers(table, ranked, row.name, memory.pins[key]):
                nearest, taught = cosine, Taught(row, _PARAPHRASE_CONFIDENCE)
    return nearest, taught


def _refuses(refused: Sequence[Neighbour], near: float) -> bool:
    cosines = [each.similarity for each in refused]
    if cosines[0] > _RELATED and _is_nearer(cosines[0], near):
        return True
    return len(cosines) == _CROWD and fmean(cosines) > max(_CROWD_NEAR, near + _CROWD_LEAD)


def _is_nearer(cosine: float, near: float) -> bool:
    return near < 1 and 1 - cosine < _NEARER * (1 - near)


def _covers(table: Table, ranked: RankedQuery, name: str, pin: Pin) -> bool:
    """Whether teaching this domain said that the best row is wrong.

    It said nothing of domains that the taught request could not reach. Nor did it say that a user
    who has enabled the best row, and not this domain, should get this domain.
    """
    winner, enabled = ranked.best[0].name, ranked.query.enabled_domains
    if winner == name or table.enables(pin.enabled_domains, winner):
        return True
    has_winner_alone = table.enables(enabled, winner) and not table.enables(enabled, name)
    other_user = has_winner_alone and table.enables(pin.enabled_domains, name)
    return table.reaches(pin, winner) and not other_user
