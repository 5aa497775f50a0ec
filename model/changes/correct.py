"""Learning feedback: corrections become examples, and a random sample fits the confidence."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes import feedback
from hotroute.model.changes.encoder_choice import language_warnings
from hotroute.model.changes.experts import experts_due
from hotroute.model.changes.kinds import Correct, Correction, Policy, Report, accuracies
from hotroute.model.changes.llm_examples import described_by_name, revise_for_person
from hotroute.model.changes.plan import Plan, check_count, check_domain_count
from hotroute.model.changes.rebuild import rebuild_due
from hotroute.model.changes.training import Trainer
from hotroute.model.changes.write import describe_loss, first_fit
from hotroute.model.errors import InputError, Regression
from hotroute.model.experts.examples import check_labels
from hotroute.model.learning.sample import CANDIDATES, Observation, extended
from hotroute.model.routing.decision import Result
from hotroute.model.schema.answer import first_of
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import excerpt
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.state import State
from hotroute.model.text.masking import has_values

# A domain of over 128 examples is trained again only when its waiting corrections are an eighth
# of its size. Until then they act from its memory, so the cost of one does not grow with it.
_LARGE_DOMAIN = 128
_EXAMPLES_A_CORRECTION = 8


def correct(old: State, change: Correct, trainer: Trainer) -> tuple[State, Report]:
    """Learn feedback. The regression gate only warns here, and never rejects a correction."""
    for told in (each for item in change.items for each in item.for_each_domain()):
        feedback.right_answer(old, told)
    queries = [told.query().replaced(top_k=CANDIDATES) for told in change.items]
    results = answer_all(old.without_slot_types(), queries)
    pairs = zip(change.items, results, strict=True)
    learnt = [(each, said) for told, said in pairs if told.learn for each in told.for_each_domain()]
    items, new, plan = [told for told, _ in learnt], old, Plan()
    losses: list[Regression] = []
    overrules = feedback.overrules_llm(old, items)
    if overrules or not feedback.is_known(old, items, [said for _, said in learnt]):
        amendments = feedback.amendments(old, items)
        plan, deferred = _plan(old, amendments, change.policy, may_wait=not overrules)
        new, losses = _learn(old, plan, deferred, change.policy, trainer)
    if new.model and (observed := _observations(old, change.items, results)):
        model = new.model.with_sample(extended(new.model.sample, observed))
        new = new if model is new.model else replace(new, model=model)
    either = {**old.domains, **new.domains}
    changed = [name for name in either if new.domains.get(name) is not old.domains.get(name)]
    names = list(dict.fromkeys(feedback.learner(old, told) for told in items))
    warnings = [*plan.warnings, *_unreached(new, items), *(f"{describe_loss(x)}." for x in losses)]
    kept = [name for name in names if name in new.domains]
    warnings += language_warnings(old, new, change.policy)
    due = experts_due(new, dict.fromkeys([*kept, *changed]))
    rebuilds = rebuild_due(old, new, change.policy)
    return new, Report(accuracies(new, kept), warnings, losses, follow_ups=[*due, *rebuilds])


def _plan(
    state: State, changes: Mapping[str, Amendments], policy: Policy, *, may_wait: bool
) -> tuple[Plan, dict[str, Amendments]]:
    """What to train now, and the amendments that large domains only note."""
    plan, deferred = Plan(keeps_types=True), {}
    for name, new in changes.items():
        old = state.domains.get(name)
        count = old.example_count if old else 0
        if old and _LARGE_DOMAIN < count <= policy.max_examples - len(new):
            few = (len(old.pending()) + len(new)) * _EXAMPLES_A_CORRECTION < count
            if few and may_wait and _can_wait(state, name, new):
                deferred[name] = new
                continue
        blank = Domain.model_construct(name=name, availability="never")
        before = old.read(types=False) if old else blank
        domain = new.applied_to(before).canonical()
        check_count(
            domain.labelled_count(), max(policy.max_examples, before.labelled_count()), "examples"
        )
        check_labels(domain)
        if domain.is_empty() and domain.availability == "never":
            plan.delete += [name] if old else []
            continue
        if domain.is_empty() and not before.labelled_count():
            domain = described_by_name(domain)
        elif domain.is_empty():
            plan.warnings.append(
                f"Every example of {excerpt(name)} was taught to another domain. It keeps them "
                "until it gets others, but no longer answers them. Give it examples, or delete it."
            )
            labelled = (each for each in before.expanded() if not each.is_from_llm())
            own = [e.replaced(source=None) if e.is_correction() else e for e in labelled]
            domain = before.replaced(examples=own)
        plan.define.append(domain)
        plan.train.append(domain)
    check_domain_count(state, (domain.name for domain in plan.define), (), policy)
    return plan, deferred


def _can_wait(state: State, name: str, new: Amendments) -> bool:
    """Whether training can be put off. It cannot if an example is removed or is annotated."""
    learnt = new.learnt()
    if len(learnt) < len(new) or any(each.is_annotated() for each in learnt):
        return False
    # Keys cannot tell whether a masked text replaces an example or joins one with another number.
    keys = [state.key(each.utterance) for each in learnt if has_values(each.utterance)]
    return len(set(keys)) == len(keys) and not any(name in n for n in state.holders(keys).values())


def _learn(
    old: State, plan: Plan, deferred: Mapping[str, Amendments], policy: Policy, trainer: Trainer
) -> tuple[State, list[Regression]]:
    if not (old.model and old.domains):
        return first_fit(old, plan, policy, trainer), []
    new, losses = revise_for_person(old, plan, policy, trainer, copies=False)
    return trainer.amend(new, deferred), losses


def _observations(
    state: State, items: Sequence[Correction], results: Sequence[Result]
) -> list[Observation]:
    """Exact matches and gibberish are left out, since the cut does not decide them."""
    if not any(told.sample for told in items):
        return []
    if not (state.model and state.domains):
        raise InputError("There is no model to fit. Add a domain first.", code="no_domains")
    model, observed = state.model, []
    keys = np.array([state.key(told.utterance) for told in items])
    rights = [feedback.right_answer(state, told) for told in items]
    centred = model.served.base.centred(np.array([result.vector for result in results]))
    strays = np.array(
        [t.learn and not (r or t.restrict) for t, r in zip(items, rights, strict=True)]
    )
    stray_keys, stray_vectors = keys[strays], centred[strays]
    for i, (key, result) in enumerate(zip(keys.tolist(), results, strict=True)):
        is_open = result.evidence and abs(result.evidence[0]) != 1
        if items[i].sample and is_open and key not in model.memory.pinned:
            others, sharpness = stray_vectors[stray_keys != key], model.calibration.sharpness
            first = first_of(result.answer)
            right = first if first in items[i].domains[1:] else rights[i]
            observed.append(Observation.of(key, result, others @ centred[i], right, sharpness))
    return observed


def _unreached(state: State, items: Sequence[Correction]) -> list[str]:
    table = state.model and state.model.served
    names = (
        name
        for told in items
        if table and (name := told.domain) in table.rows and not table.reaches(told, name or "")
    )
    return [
        f"{excerpt(name)} learnt an utterance from a request that cannot reach it. It answers "
        "where it is in enabled_domains."
        for name in dict.fromkeys(names)
        if name and state.domains[name].availability != "never"
    ]
