"""Training the first stage. It is the same learner as the full stage's, on cheaper vectors."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from hotroute.model.encoders.base import Progress
from hotroute.model.learning.examples import EncodedDomain, Exemplars
from hotroute.model.learning.tables import Tables
from hotroute.model.routing.features import Features
from hotroute.model.routing.first_stage import FirstStage
from hotroute.model.routing.memory import DomainMemory
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.runtime.arrays import Floats

# They are not stored: making them again from their texts takes a few milliseconds a domain.
_in_pieces = WeakKeyDictionary[Exemplars, Exemplars]()
_remembered = WeakKeyDictionary[DomainMemory, Floats]()


def train_first_stage(
    pieces: Features, bonus: float, domains: Sequence[EncodedDomain], device: str, told: Progress
) -> FirstStage:
    """`pieces` are the full stage's features with a `PieceEncoder`, and `bonus` is its bonus."""
    learner = Features(replace(DEFAULT, bonus=bonus, masks=pieces.recipe.masks), pieces.encoder)
    return FirstStage(*Tables.fit(learner, _read(pieces, domains), device, told))


def revise_first_stage(
    stage: FirstStage,
    pieces: Features,
    put: Sequence[EncodedDomain],
    delete: Collection[str],
    exemplars: Callable[[str], Exemplars],
    device: str,
) -> FirstStage:
    """`exemplars` are the full stage's, of the domains as they are afterwards."""
    before, names = Tables(stage.served, stage.held_out), [domain.name for domain in put]
    tables = before.without({*delete, *names}.intersection(stage.served.places))
    for group in Tables.groups(_read(pieces, put)):
        tables, _ = tables.beside(group, lambda name: in_pieces(pieces, exemplars(name)), device)
    return FirstStage(*tables.in_order_of(before, names, delete), stage.exits)


def in_pieces(pieces: Features, exemplars: Exemplars) -> Exemplars:
    if (found := _in_pieces.get(exemplars)) is None:
        inputs = exemplars.inputs.without_lists()
        vectors = _vectors(pieces, inputs.texts)
        found = _in_pieces[exemplars] = replace(exemplars, inputs=replace(inputs, vectors=vectors))
    return found


def remembered_in_pieces(pieces: Features, memory: DomainMemory) -> Floats:
    if (found := _remembered.get(memory)) is None:
        found = _remembered[memory] = _vectors(pieces, memory.texts)
    return found


def _vectors(pieces: Features, texts: Sequence[str]) -> Floats:
    return pieces.encoder.encode([pieces.clean(text).text for text in texts]).vectors


def _read(pieces: Features, domains: Sequence[EncodedDomain]) -> list[EncodedDomain]:
    """Without lists, so the first stage has no attention."""
    read = (domain.with_features(pieces) for domain in domains)
    return [replace(domain, inputs=domain.inputs.without_lists()) for domain in read]
