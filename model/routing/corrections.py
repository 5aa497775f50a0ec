"""When one example overrules the rows: a correction, or an example of what to refuse."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from hotroute.model.routing.confidence import SUREST
from hotroute.model.routing.memory import RELATED, Memory, Neighbour, Pin
from hotroute.model.routing.ranking import ScoredRow
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats
from hotroute.model.schema.answer import Candidate
from hotroute.model.schema.domain import Example
from hotroute.model.schema.query import Query

SHORTLIST = 8
"""The corrections of so many of the best rows are compared with an utterance."""
# `python -m benchmarks.traffic DATA --split dev --only corrections` measures these,
# and `RELATED`.
# These are cosines between centred vectors.
_PARAPHRASE = 0.85
_CROWD, _CROWD_NEAR, _CROWD_LEAD = 3, 0.5, 0.05  # Several refused examples need not be as near.
_NEARER = 0.65  # An example must lie within this share of the distance to the winner's own.
_PINNED_CONFIDENCE = 0.99
_PARAPHRASE_CONFIDENCE = 0.85


class Case(NamedTuple):
    """One query, as the corrections see it."""

    query: Query
    key: int
    pin_keys: Sequence[int]
    best: Sequence[ScoredRow]
    pinned: Sequence[ScoredRow]
    """The domains that it may reach, and that this very utterance was taught to."""
    centred: Floats
    memory: Memory


class Taught(NamedTuple):
    """The domain that a correction gives."""

    row: ScoredRow
    confidence: float
    annotated: Example | None = None

    def put_first(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        name, score, enabled = self.row
        others = [each for each in candidates if each.domain != name]
        own = sum(each.confidence for each in candidates if each.domain == name)
        confidence = max(own, self.confidence)
        left = (SUREST - confidence) / max(SUREST - own, 1e-9)
        others = [replace(each, confidence=each.confidence * left) for each in others]
        return [Candidate(name, confidence, score, enabled), *others]


def overrule(
    table: Table, case: Case, near: float, refused_near: float
) -> tuple[Taught | None, Neighbour | None]:
    """The correction that decides, or the example that refuses, if there is one.

    `near` and `refused_near` are the cosines with the nearest example of the best rows, and with
    the nearest refused one.
    """
    if taught := _pinned(table, case):
        return taught, None
    if exact := _refused_exactly(table, case, near):
        return None, exact
    cosine, taught = _paraphrase(table, case, near)
    if refused_near > max(cosine, _CROWD_NEAR):
        refused = case.memory.neighbours(table.never_names, case.centred, _CROWD)
        if _refuses(refused, near):
            return None, refused[0]
    return taught, None


def _pinned(table: Table, case: Case) -> Taught | None:
    listed = case.query.enabled_domains
    for row in sorted(case.pinned, key=lambda r: (not table.enables(listed, r.name), -r.score)):
        pin = case.memory.domains[row.name].pin(case.pin_keys)
        if pin and _covers(table, case, row.name, pin):
            return Taught(row, _PINNED_CONFIDENCE, pin.annotated)
    return None


def _refused_exactly(table: Table, case: Case, near: float) -> Neighbour | None:
    for name in table.never_names:
        if memory := case.memory.domains.get(name):
            pin = memory.pin(case.pin_keys)
            listed = pin is None and near < 1 and table.rows[name].holds(case.key)
            if listed or (pin and _covers(table, case, name, pin)):
                return Neighbour(name, case.query.utterance, 1.0)
    return None


def _paraphrase(table: Table, case: Case, near: float) -> tuple[float, Taught | None]:
    """The nearest correction that the utterance rewords, with their cosine."""
    nearest, taught = -1.0, None
    for row in case.best[:SHORTLIST]:
        if memory := case.memory.domains.get(row.name):
            cosine, key = memory.nearest(case.centred)
            leads = row is case.best[0] or _is_nearer(cosine, near)
            close = leads and cosine > max(nearest, _PARAPHRASE)
            if close and _covers(table, case, row.name, memory.pins[key]):
                nearest, taught = cosine, Taught(row, _PARAPHRASE_CONFIDENCE)
    return nearest, taught


def _refuses(refused: Sequence[Neighbour], near: float) -> bool:
    cosines = [each.similarity for each in refused]
    if cosines[0] > RELATED and _is_nearer(cosines[0], near):
        return True
    return len(cosines) == _CROWD and fmean(cosines) > max(_CROWD_NEAR, near + _CROWD_LEAD)


def _is_nearer(cosine: float, near: float) -> bool:
    return near < 1 and 1 - cosine < _NEARER * (1 - near)


def _covers(table: Table, case: Case, name: str, pin: Pin) -> bool:
    """Whether teaching this domain said that the best row is wrong.

    It said nothing of domains that the taught request could not reach. Nor did it say that a user
    who has enabled the best row, and not this domain, should get this domain.
    """
    winner, enabled = case.best[0].name, case.query.enabled_domains
    if winner == name or table.enables(pin.enabled_domains, winner):
        return True
    has_winner_alone = table.enables(enabled, winner) and not table.enables(enabled, name)
    other_user = has_winner_alone and table.enables(pin.enabled_domains, name)
    return table.reaches(pin, winner) and not other_user
