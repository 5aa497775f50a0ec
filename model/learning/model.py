"""All that has been learnt. Training is a pure function from one model and a change to the next."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hotroute.model.encoders.base import Encoder, Progress, part_of, quiet
from hotroute.model.encoders.pieces import piece_encoder
from hotroute.model.learning.calibration import calibrate
from hotroute.model.learning.examples import EncodedDomain, Exemplars
from hotroute.model.learning.exits import fit_exits
from hotroute.model.learning.first_stage import remembered_in_pieces, revise_first_stage
from hotroute.model.learning.probes import ProbeScore, assess, reassess
from hotroute.model.learning.sample import Observation
from hotroute.model.learning.tables import Tables
from hotroute.model.routing.confidence import Calibration
from hotroute.model.routing.features import Features
from hotroute.model.routing.first_stage import FirstStage
from hotroute.model.routing.memory import Memory
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats, Ints

_RECALIBRATE = 20  # Once one domain in this many has changed.


@dataclass(frozen=True, eq=False)
class Model:
    encoder: Encoder
    served: Table
    held_out: Table
    """The same rows, trained without their probes."""
    loaders: Mapping[str, Callable[[], Exemplars]]
    """Exemplars are fetched when needed, since an add reads those of its neighbours only."""
    probe_scores: Mapping[str, ProbeScore]
    calibration: Calibration
    memory: Memory
    sample: tuple[Observation, ...] = ()
    drift: int = 0
    """How many examples of existing domains have changed since the base was trained."""
    first: FirstStage | None = None
    """Only where early exit has been asked for."""

    @classmethod
    def fit(
        cls,
        encoder: Encoder,
        recipe: Recipe,
        domains: Sequence[EncodedDomain],
        device: str = "cpu",
        progress: Progress = quiet,
        features: Features | None = None,
    ) -> Self:
        """Train the base and every row together. `features` are fitted too, unless given."""
        features = features or Features.fit(recipe, encoder, [d.inputs.texts for d in domains])
        domains = [domain.with_features(features) for domain in domains]
        served, held_out = Tables.fit(features, domains, device, part_of(progress, 0, 0.95))
        exemplars = {domain.name: domain.exemplars(recipe) for domain in domains}
        probe_scores = dict(assess(held_out, held_out.names, exemplars.__getitem__))
        memory = Memory().changed({domain.name: domain.memory(served.base) for domain in domains})
        calibration = calibrate(held_out, exemplars.__getitem__, memory)
        loaders = {name: _at_hand(each) for name, each in exemplars.items()}
        return cls(encoder, served, held_out, loaders, probe_scores, calibration, memory)

    @property
    def recipe(self) -> Recipe:
        return self.served.base.recipe

    @cached_property
    def features(self) -> Features:
        return Features(self.recipe, self.encoder, self.served.base.vocabulary)

    @cached_property
    def pieces(self) -> Features:
        """The first stage's features."""
        return replace(self.features, encoder=piece_encoder(self.encoder))

    @cached_property
    def remembered_pieces(self) -> tuple[Ints, Floats]:
        """The row and the first stage's centred vector of each example in the memory."""
        assert self.first
        table, memories = self.first.served, self.memory.domains
        each = [remembered_in_pieces(self.pieces, memory) for memory in memories.values()]
        owners = np.repeat([table.places[name] for name in memories], list(map(len, each)))
        return owners, table.base.centred(np.concatenate(each))

    def exemplars(self, name: str) -> Exemplars:
        return self.loaders[name]()

    def revised(
        self,
        put: Sequence[EncodedDomain],
        delete: Collection[str] = (),
        device: str = "cpu",
        progress: Progress = quiet,
    ) -> Self:
        """Add, replace and delete domains. The base and every other row stay bit for bit."""
        changed = {*delete, *(domain.name for domain in put)}
        if put and changed.issuperset(self.served.names):  # Nothing is left to stay frozen.
            return self.fit(self.encoder, self.recipe, put, device, progress)
        put = [domain.with_features(self.features) for domain in put]
        model = self._without(changed.intersection(self.served.places))
        groups, names = Tables.groups(put), [domain.name for domain in put]
        for i, group in enumerate(groups):
            span = part_of(progress, i / len(groups), (i + 1) / len(groups))
            model = model._with(group, device, span)
        served, held_out = model._tables.in_order_of(self._tables, names, delete)
        first = self.first and revise_first_stage(
            self.first, self.pieces, put, delete, model.exemplars, device
        )
        model = replace(model, served=served, held_out=held_out, first=first)
        memory = self.memory.changed({d.name: d.memory(self.served.base) for d in put}, delete)
        drift = self.drift + sum(self._difference(model, domain.name) for domain in put)
        model = replace(model, memory=memory, drift=drift)
        age = self.calibration.age + len(changed)
        if age * _RECALIBRATE < len(model.served.names):
            return replace(model, calibration=replace(self.calibration, age=age))
        return model._calibrated()

    def with_sample(self, sample: tuple[Observation, ...]) -> Self:
        return self if sample == self.sample else replace(self, sample=sample)._calibrated()

    def _calibrated(self) -> Self:
        calibration = calibrate(self.held_out, self.exemplars, self.memory, self.sample)
        model = replace(self, calibration=calibration)
        return model.with_first(self.first) if self.first else model

    def with_first(self, stage: FirstStage) -> Self:
        """Its cuts are fitted here, since they depend on what the full stage answers."""
        full = self.held_out, self.calibration, self.exemplars, self.memory
        exits = fit_exits(stage.held_out, self.pieces, *full)
        return replace(self, first=replace(stage, exits=exits))

    @property
    def _tables(self) -> Tables:
        return Tables(self.served, self.held_out)

    def _difference(self, later: Self, name: str) -> int:
        """How many examples came to a domain that was there already, or left it."""
        old, new = self.served.rows.get(name), later.served.rows[name]
        if not (old and new.gain):
            return 0
        return max(len(old.keys), len(new.keys)) - len(np.intersect1d(old.keys, new.keys))

    def _without(self, names: Collection[str]) -> Self:
        if not names:
            return self
        served, held_out = self._tables.without(names)
        loaders = {name: self.loaders[name] for name in served.names}
        probe_scores = reassess(held_out, self.probe_scores, names, (), self.exemplars)
        return replace(
            self, served=served, held_out=held_out, loaders=loaders, probe_scores=probe_scores
        )

    def _with(self, domains: Sequence[EncodedDomain], device: str, progress: Progress) -> Self:
        (served, held_out), near = self._tables.beside(domains, self.exemplars, device, progress)
        new = {domain.name: _at_hand(domain.exemplars(self.recipe)) for domain in domains}
        model = replace(self, served=served, held_out=held_out, loaders={**self.loaders, **new})
        return replace(
            model, probe_scores=reassess(held_out, self.probe_scores, new, near, model.exemplars)
        )


def _at_hand(exemplars: Exemplars) -> Callable[[], Exemplars]:
    return lambda: exemplars
