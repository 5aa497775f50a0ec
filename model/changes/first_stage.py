"""Giving a model its first stage, over whatever changes while that trains."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.changes.kinds import InstallFirstStage, Report, TrainFirstStage
from hotroute.model.changes.training import Trainer
from hotroute.model.learning.examples import EncodedDomain, encode_domains
from hotroute.model.learning.exits import LEAST_PROBES
from hotroute.model.learning.first_stage import revise_first_stage, train_first_stage
from hotroute.model.learning.model import Model
from hotroute.model.routing.first_stage import FirstStage
from hotroute.model.runtime.blobs import hashes
from hotroute.model.state import parts
from hotroute.model.state.state import State


def train(live: State, _: TrainFirstStage, trainer: Trainer) -> tuple[State, Report]:
    if not live.lacks_first_stage():
        return live, Report()
    return live, Report(next_step=InstallFirstStage(with_first_stage(live, trainer)))


def install(live: State, change: InstallFirstStage, trainer: Trainer) -> tuple[State, Report]:
    """No row of the full stage changes."""
    trained = change.trained
    if not live.lacks_first_stage():
        return live, Report()
    if parts.full_stage(hashes(trained.base)) != hashes(live.base):
        return live, Report(next_step=TrainFirstStage())
    model = live.model
    assert model and trained.model and trained.model.first
    had = {name: domain.definition for name, domain in trained.domains.items()}
    changed = [name for name, domain in live.domains.items() if domain.definition != had.get(name)]
    put, delete = _encoded(live, model, changed), had.keys() - live.domains.keys()
    device = trainer.encoders.runtime.device
    stage = revise_first_stage(
        trained.model.first, model.pieces, put, delete, model.exemplars, device
    )
    ordered = FirstStage(stage.served.only(live.domains), stage.held_out.only(live.domains))
    new = _with(live, model, ordered)
    return new, Report(warnings=_warnings(new))


def with_first_stage(state: State, trainer: Trainer) -> State:
    model, device = state.model, trainer.encoders.runtime.device
    assert model
    domains, bonus = _encoded(state, model, list(state.domains)), model.served.base.bonus
    stage = train_first_stage(model.pieces, bonus, domains, device, trainer.progress)
    return _with(state, model, stage)


def _encoded(state: State, model: Model, names: Sequence[str]) -> list[EncodedDomain]:
    """Leaves out amendments, as the full stage's rows do, so that both have the same probes."""
    return encode_domains([state.domains[name].unamended() for name in names], model.pieces)


def _with(state: State, model: Model, stage: FirstStage) -> State:
    domains = {
        name: replace(domain, parts={**domain.parts, **parts.first_rows(stage, name)})
        for name, domain in state.domains.items()
    }
    base = {**state.base, **parts.first_bases(stage)}
    return replace(state, model=model.with_first(stage), base=base, domains=domains)


def _warnings(state: State) -> list[str]:
    assert state.model and state.model.first
    exits = state.model.first.exits
    if exits.cuts:
        return []
    return [
        f"Nothing exits early yet. {LEAST_PROBES} held-out examples are needed to show that it is "
        f"safe, and there are {exits.probes}. Each domain gives a fifth of its own, up to 32."
    ]
