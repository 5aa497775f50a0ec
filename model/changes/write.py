"""Adding, replacing, editing and deleting domains, behind the regression gate."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from hotroute.model.changes.encoder_choice import chosen_encoder, language_warnings, may_choose
from hotroute.model.changes.experts import experts_due
from hotroute.model.changes.kinds import Change, Fit, Patch, Policy, Report, Write, accuracies
from hotroute.model.changes.llm_examples import revise_for_person, without_overruled
from hotroute.model.changes.merge import joined
from hotroute.model.changes.plan import Plan, check_merged, no_such_domain, plan_write
from hotroute.model.changes.rebuild import rebuild_due
from hotroute.model.changes.rename import relisted, renamed
from hotroute.model.changes.training import Trainer
from hotroute.model.encoders.base import EncoderSpec, first_encoder, is_named
from hotroute.model.errors import InputError, Regression, RegressionError
from hotroute.model.experts.examples import check_labels
from hotroute.model.learning.gate import overlaps_within
from hotroute.model.routing.recipe import SERVED
from hotroute.model.schema.fields import excerpt
from hotroute.model.state.state import State

_MOST_OVERLAPS = 50


def write(old: State, change: Write, trainer: Trainer) -> tuple[State, Report]:
    if change.patch and change.patch.new_name:
        return _rename(old, change, change.patch, trainer)
    if change.patch and change.patch.into:
        return _merge(old, change, change.patch.name, change.patch.into, trainer)
    plan, new, losses = plan_write(old, change), old, list[Regression]()
    if plan.train and not old.domains:
        new = first_fit(old, plan, change.policy, trainer)
    elif old.model and (plan.define or plan.delete):
        new, losses = revise_for_person(old, plan, change.policy, trainer)
    names = [domain.name for domain in change.put or plan.define if domain.name in new.domains]
    rejection, allowed = _judge(losses, change, new)
    warnings = [*plan.warnings, *allowed, *language_warnings(old, new, change.policy)]
    warnings += _overlaps(new, plan)
    # Sending an unchanged domain again retries an expert whose training failed or was cancelled.
    due: list[Change] = [*experts_due(new, names), *rebuild_due(old, new, change.policy)]
    named = [change.patch.name] if change.patch else [domain.name for domain in change.put]
    return new, Report(
        accuracies(new, names), warnings, losses, rejection, named=named, follow_ups=due
    )


def _rename(old: State, change: Write, patch: Patch, trainer: Trainer) -> tuple[State, Report]:
    """The rest of the patch then applies under the new name."""
    name = patch.new_name or ""
    rest = patch.model_copy(update={"name": name, "new_name": None})
    change = change.model_copy(update={"patch": rest})
    new, report = write(renamed(old, patch.name, name), change, trainer)
    due = report.follow_ups or experts_due(new, [name])
    moved = {patch.name: name}
    return new, replace(report, domains=accuracies(new, [name]), moved=moved, follow_ups=due)


def _merge(
    old: State, change: Write, name: str, into: str, trainer: Trainer
) -> tuple[State, Report]:
    """A merge is one write, which replaces `into` with both and deletes `name`."""
    if missing := next((each for each in (name, into) if each not in old.domains), None):
        raise no_such_domain(missing)
    if name == into:
        raise InputError("A domain cannot be merged into itself. Name another.", field="into")
    state = relisted(old, name, into)
    target = state.domains[into].read()
    both, warnings = joined(target, state.domains[name].read())
    check_merged(both, target, change.policy)
    fields = {"patch": None, "put": [both], "replace": True, "delete": [name]}
    new, report = write(state, change.model_copy(update=fields), trainer)
    return new, replace(report, warnings=[*warnings, *report.warnings], moved={name: into})


def fit(old: State, change: Fit, trainer: Trainer) -> tuple[State, Report]:
    plan = Plan(define=list(change.domains), train=list(change.domains))
    for domain in plan.train:
        check_labels(domain)
    new = first_fit(old, plan, change.policy, trainer)
    names = list(new.domains)
    due = experts_due(new, names)
    warnings = [*language_warnings(old, new, change.policy), *_overlaps(new, plan)]
    return new, Report(accuracies(new, names), warnings, follow_ups=due)


def first_fit(old: State, plan: Plan, policy: Policy, trainer: Trainer) -> State:
    """A state that has had a model keeps its recipe's name, and an encoder that was named."""
    if old.model:
        spec, recipe = old.model.encoder.spec, old.model.recipe.name
    else:
        spec, recipe = EncoderSpec(first_encoder(policy.encoder)), policy.recipe or "default"
        old = replace(old, encoder_is_named=is_named(policy.encoder))
    if may_choose(old, policy):
        spec = chosen_encoder(old, plan.train)
    return trainer.fit(old, without_overruled(plan, policy), spec, SERVED[recipe])


def _judge(
    losses: Sequence[Regression], change: Write, state: State
) -> tuple[RegressionError | None, list[str]]:
    """The rejection, if a loss was not allowed, and warnings of the losses that were."""
    held, warnings = [], []
    for loss in losses:
        # A domain that must be enabled takes nothing from users who have not asked for it.
        private = state.domains[loss.taken_by].availability == "enabled_only"
        allowed = (*change.overlaps, *change.overlaps_of.get(loss.taken_by, ()))
        if change.force or private or loss.domain in allowed:
            warnings.append(f"{describe_loss(loss)}{', where it is enabled' if private else ''}.")
        else:
            held.append(loss)
    if not held:
        return None, warnings
    example = excerpt(held[0].examples[0])
    return RegressionError(f"{describe_loss(held[0])}. One is {example}.", held), warnings


def describe_loss(loss: Regression) -> str:
    return (
        f"{excerpt(loss.taken_by)} takes examples from {excerpt(loss.domain)}, whose "
        f"accuracy falls from {loss.before:.0%} to {loss.after:.0%}"
    )


def _overlaps(state: State, plan: Plan) -> list[str]:
    names = [domain.name for domain in plan.train if domain.name in state.domains]
    pairs = overlaps_within(state.model, names) if state.model else ()
    return [
        f"{excerpt(name)} overlaps with {excerpt(rival)}, which takes much of its examples. "
        "Merge them, or tell them apart by enabled_domains."
        for name, rival in islice(pairs, _MOST_OVERLAPS)
    ]
