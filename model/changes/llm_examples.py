"""The language model's examples give way to what a person says, and can all be forgotten."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.erase import rebuilt
from hotroute.model.changes.experts import experts_due
from hotroute.model.changes.kinds import ForgetLlm, Policy, Report
from hotroute.model.changes.plan import Plan
from hotroute.model.changes.training import Trainer
from hotroute.model.errors import Regression
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.gate import regressions
from hotroute.model.learning.rows import neighbours
from hotroute.model.routing.inputs import Inputs
from hotroute.model.schema.domain import (
    OUT_OF_SCOPE,
    Domain,
    as_example,
    is_from_llm,
    utterance_of,
    words_of,
)
from hotroute.model.schema.fields import counted
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State

_NEIGHBOURS = 8
_RELATED = 0.4  # An example with no such cosine to any of a new domain's is left where it is.
_COMPARED = 1_000  # Of the examples of each new domain.


def revise_for_person(
    old: State, plan: Plan, policy: Policy, trainer: Trainer, *, copies: bool = True
) -> tuple[State, list[Regression]]:
    """Train a person's change. The gate reads only the examples that people gave."""
    assert old.model
    edits = _overruled(old, plan, policy)
    planned = {domain.name for domain in plan.define}
    own = _edited(plan, {name: edits[name] for name in planned & edits.keys()})
    new, encoded = trainer.revise(old, own, old)
    assert new.model

    def judged(name: str) -> Inputs | None:
        return _labelled_exemplars(old, name, trainer) if old.domains[name].llm_count else None

    losses = regressions(old.model, new.model, encoded, copies=copies, judged=judged)
    edits |= _taken(old, _edited(plan, edits), new, encoded, trainer)
    if others := edits.keys() - planned:
        new = trainer.revise(old, _edited(plan, edits), new)[0]
        gone = sum(old.domains[name].example_count - len(edits[name].examples) for name in others)
        plan.warnings.append(
            f"This removes {counted(gone, 'example')} that the language model had given to "
            f"{counted(len(others), 'other domain')}."
        )
    return new, losses


def without_overruled(plan: Plan, policy: Policy) -> Plan:
    """For the first domains. An imported file may hold examples of the language model."""
    return _edited(plan, _overruled(State(), plan, policy))


def forget(old: State, _: ForgetLlm, trainer: Trainer) -> tuple[State, Report]:
    """The base was trained on them too, so it is rebuilt."""
    taught = (domain.read() for domain in old.domains.values() if domain.llm_count)
    plan = _edited(Plan(), {domain.name: domain.labelled_part() for domain in taught})
    if not (plan.define or plan.delete):
        return old, Report()
    new = trainer.revise(old, plan, old)[0]
    if new.domains:
        new = rebuilt(new, trainer)
    return new, Report(follow_ups=experts_due(new, new.domains))


def described_by_name(domain: Domain) -> Domain:
    """For a domain that has lost its last example, since none may be empty."""
    return domain.replaced(description=words_of(domain.name) or domain.name)


def _overruled(state: State, plan: Plan, policy: Policy) -> dict[str, Domain]:
    """The domains that lose examples of the model to a person's same text, or to the limit."""
    domains = {domain.name: domain for domain in plan.define}
    given = [example for domain in plan.define for example in domain.examples]
    if not (any(map(is_from_llm, given)) or any(d.llm_count for d in state.domains.values())):
        return {}
    holders = state.holders({state.key(utterance_of(example)) for example in given})
    for name in sorted(set[str]().union(*holders.values()) - {*domains, *plan.delete}):
        domains[name] = state.domains[name].read(types=not plan.keeps_types)
    settled = {name: _annotated_as_corrections(domain) for name, domain in domains.items()}
    texts = (utterance_of(e) for d in settled.values() for e in d.examples if not is_from_llm(e))
    labelled, edits = set(map(state.key, texts)), {}
    for name, domain in settled.items():
        taught = [utterance_of(each) for each in domain.examples if is_from_llm(each)]
        kept = [text for text in taught if state.key(text) not in labelled]
        room = max(0, policy.max_examples - domain.labelled_count())
        left = _without(domain, set(taught).difference(kept[max(0, len(kept) - room) :]))
        if left.examples != domains[name].examples:
            edits[name] = left
    return edits


def _annotated_as_corrections(domain: Domain) -> Domain:
    """Only a person gives an intent or slots, so an example that has them is a person's."""
    examples = [
        example.replaced(source="feedback")
        if is_from_llm(each) and (example := as_example(each)).is_annotated()
        else each
        for each in domain.examples
    ]
    return domain.replaced(examples=examples)


def _taken(
    old: State, plan: Plan, new: State, encoded: Sequence[EncodedDomain], trainer: Trainer
) -> dict[str, Domain]:
    """Other domains, less the examples that the model gave them before a better domain existed.

    Trained against those examples, a new domain would leave them alone. So a trial leaves out all
    that resemble it, and then asks for each of them.
    """
    assert old.model and new.model
    added = [d for d in encoded if d.name not in old.domains and d.availability != "never"]
    if not (added and any(domain.llm_count for domain in old.domains.values())):
        return {}
    base, planned = new.model.served.base, {domain.name: domain for domain in plan.define}
    theirs = [base.centred(domain.inputs.vectors[:_COMPARED]) for domain in added]
    domains, suspects = {}, {}
    for name in dict.fromkeys([*neighbours(old.model.served, added, _NEIGHBOURS), OUT_OF_SCOPE]):
        if name in old.domains and old.domains[name].llm_count and name not in plan.delete:
            domain = planned.get(name) or old.domains[name].read(types=not plan.keeps_types)
            if not (taught := list(filter(is_from_llm, domain.examples))):
                continue
            only = domain.replaced(examples=taught, description="")
            inputs = trainer.encode([only], new.model.features, old)[0].inputs
            cosines = ((base.centred(inputs.vectors) @ each.T).max(1) for each in theirs)
            nearest = map(max, zip(*cosines, strict=True))
            pairs = zip(inputs.texts, nearest, strict=True)
            if texts := [text for text, cosine in pairs if cosine >= _RELATED]:
                domains[name], suspects[name] = domain, texts
    if not suspects:
        return {}
    without = {name: _without(domains[name], set(texts)) for name, texts in suspects.items()}
    trial = trainer.revise(old, _edited(plan, without), new)[0].without_slot_types()
    names, edits = {domain.name for domain in added}, {}
    for name, texts in suspects.items():
        results = answer_all(trial, [Query.model_construct(utterance=text) for text in texts])
        if lost := {t for t, r in zip(texts, results, strict=True) if r.answer.domain in names}:
            edits[name] = _without(domains[name], lost)
    return edits


def _labelled_exemplars(state: State, name: str, trainer: Trainer) -> Inputs:
    """The exemplars that a domain would have without the model's examples. There may be none."""
    assert state.model
    if (domain := state.domains[name].read(types=False).labelled_part()).is_empty():
        return state.model.exemplars(name).inputs.between(0, 0)
    (encoded,) = trainer.encode([domain], state.model.features, state)
    return encoded.exemplars(state.model.recipe).inputs


def _without(domain: Domain, texts: Collection[str]) -> Domain:
    kept = [e for e in domain.examples if not (is_from_llm(e) and utterance_of(e) in texts)]
    return domain.replaced(examples=kept)


def _edited(plan: Plan, edits: Mapping[str, Domain]) -> Plan:
    """With these domains too, in place of any of their names. Empty learnt refusals are deleted."""
    gone = [n for n, d in edits.items() if d.is_empty() and d.availability == "never"]
    kept = {n: described_by_name(d) if d.is_empty() else d for n, d in edits.items()}

    def merged(domains: Sequence[Domain]) -> list[Domain]:
        every = {domain.name: domain for domain in domains} | kept
        return [domain for name, domain in every.items() if name not in gone]

    delete = [*plan.delete, *gone]
    return replace(plan, delete=delete, define=merged(plan.define), train=merged(plan.train))
