"""A rebuild: train everything again, then install it over whatever changed meanwhile."""

from dataclasses import replace

from hotroute.model.changes import encoder_choice
from hotroute.model.changes.experts import experts_due, with_trained_experts
from hotroute.model.changes.first_stage import with_first_stage
from hotroute.model.changes.kinds import Install, Policy, Rebuild, Report, accuracies
from hotroute.model.changes.plan import Plan
from hotroute.model.changes.training import Trainer, same_encoder, with_sample_of
from hotroute.model.encoders.base import is_named, part_of
from hotroute.model.errors import InputError, RegressionError
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import SERVED
from hotroute.model.runtime.blobs import hashes
from hotroute.model.state.parts import full_stage
from hotroute.model.state.state import State

_TOLERANCE = 0.01  # Of the probes. Two trainings on the same data differ by about this much.
# `python -m benchmarks.accuracy DATA from_zero --split dev` measures these.
_GROWTH, _LEAST_GROWTH = 0.25, 4
_LEAST_DRIFT = 20
_DRIFT_SHARE = 0.25  # Of the examples that have not changed.


def rebuild_due(old: State, new: State, policy: Policy) -> list[Rebuild]:
    if not (policy.auto_rebuild and new.model):
        return []
    if outgrown(len(old.domains), new.model) or _drifted(old, new):
        return [Rebuild(policy=policy, automatic=True)]
    for_language = encoder_choice.rebuild_for_language(new, policy)
    return [for_language] if for_language else []


def _drifted(old: State, new: State) -> bool:
    """True when the count of changed examples passes a threshold, and each time it doubles."""
    before, now = (state.model.drift if state.model else 0 for state in (old, new))
    if now <= before:
        return False
    total = sum(d.example_count or 1 for d in new.domains.values() if d.availability != "never")
    enough = max(_LEAST_DRIFT, int((total - now) * _DRIFT_SHARE))
    return (now // enough).bit_length() > (before // enough).bit_length()


def outgrown(count_before: int, model: Model) -> bool:
    """True each time that the count of domains grows by a quarter, as at 16, 20, 25 and 31.

    A small router is rebuilt at 2, 4, 8 and 12. A rejected rebuild waits for the next count.
    """
    due = _next_count(model.served.base.domains)
    while due <= count_before:
        due = _next_count(due)
    return len(model.served.names) >= due


def _next_count(count: int) -> int:
    return count + max(int(count * _GROWTH), min(count, _LEAST_GROWTH), 1)


def rebuild(live: State, change: Rebuild, trainer: Trainer) -> tuple[State, Report]:
    if not (live.domains and live.model):
        raise InputError("There is nothing to rebuild. Add a domain first.", code="no_domains")
    policy = change.policy or Policy()
    if change.for_language and not encoder_choice.rebuild_for_language(live, policy):
        return live, Report(warnings=["The encoder need not be changed any more."])
    plan = Plan(train=[domain.read() for domain in live.domains.values()])
    spec = encoder_choice.encoder_of_rebuild(live, change, plan.train)
    recipe = SERVED[change.recipe or live.model.recipe.name]
    rebuilt = trainer.fit(live, plan, spec, recipe, tune=bool(change.tune))
    if change.encoder:
        rebuilt = replace(rebuilt, encoder_is_named=is_named(change.encoder))
    if live.model.first and not change.drop_first_stage:
        rebuilt = with_first_stage(
            rebuilt, replace(trainer, progress=part_of(trainer.progress, 1, 1))
        )
    return live, Report(next_step=Install(change, full_stage(hashes(live.base)), rebuilt))


def install(live: State, change: Install, trainer: Trainer) -> tuple[State, Report]:
    automatic, new = change.rebuild.automatic, change.rebuilt
    if change.needs_experts:
        new, _ = with_trained_experts(new, new.outdated_experts(new.domains), trainer)
        return live, Report(next_step=replace(change, rebuilt=new, needs_experts=False))
    # Another rebuild or a restore may have come first.
    if full_stage(hashes(live.base)) != change.started_from:
        if automatic:
            return live, Report(warnings=["The base was replaced meanwhile."])
        return live, Report(next_step=change.rebuild)
    new = _caught_up(new, live, trainer)
    assert live.model and new.model
    before, after = live.model, with_sample_of(live, new.model)
    new = replace(new, model=after)
    if same_encoder(live, after.encoder):
        new = new.with_experts(live.experts)
    elif live.experts.keys() - new.experts.keys():
        return live, Report(next_step=replace(change, rebuilt=new, needs_experts=True))
    names = list(new.domains)
    fall, policy = _accuracy_warnings(before, after), change.rebuild.policy or Policy()
    # Held-out accuracy does not show the refusals that an unread language causes.
    if fall and automatic and not (live.unread_domains and not new.unread_domains):
        rejection = RegressionError(f"{fall[0]} So this rebuild was not installed.")
        return live, Report(accuracies(new, names), fall, rejection=rejection)
    warnings = [*encoder_choice.reason_for_encoder(live, new), *fall]
    due = [*experts_due(new, names), *(rebuild_due(State(), new, policy) if automatic else ())]
    return new, Report(accuracies(new, names), warnings, follow_ups=due)


def _caught_up(rebuilt: State, live: State, trainer: Trainer) -> State:
    """The domains that changed while the rebuild trained are learnt again on its base."""
    had = {name: domain.definition for name, domain in rebuilt.domains.items()}
    others = [n for n, d in live.domains.items() if d.amendments or d.definition != had.get(n)]
    read = (live.domains[name].read() for name in others)
    changed = [d for d in read if d.name not in had or d != rebuilt.domains[d.name].read()]
    deleted = [name for name in had if name not in live.domains]
    return trainer.revise(rebuilt, Plan(deleted, changed, changed), live)[0]


def _accuracy_warnings(before: Model, after: Model) -> list[str]:
    total = sum(score.samples for score in before.probe_scores.values())
    old, new = (sum(s.right for s in model.probe_scores.values()) for model in (before, after))
    if new >= old - max(1, _TOLERANCE * total):
        return []
    return [f"Held-out accuracy falls from {old / total:.1%} to {new / total:.1%}."]
