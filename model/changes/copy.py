"""Taking another router's model, and keeping what this router has learnt from its own users."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from hotroute.model.changes.correct import correct
from hotroute.model.changes.experts import experts_due
from hotroute.model.changes.kinds import Copy, Correct, Correction, Report, Teach
from hotroute.model.changes.plan import check_count
from hotroute.model.changes.teach import teach
from hotroute.model.changes.training import Trainer, same_encoder
from hotroute.model.deferring.records import Lesson
from hotroute.model.learning.sample import extended
from hotroute.model.schema.domain import OUT_OF_SCOPE, Example
from hotroute.model.schema.fields import counted
from hotroute.model.state.state import State


def copy(old: State, change: Copy, trainer: Trainer) -> tuple[State, Report]:
    new, policy, warnings = change.state, change.policy, []
    check_count(len(new.domains), policy.max_domains, "domains")
    largest = max((each.example_count - each.llm_count for each in new.domains.values()), default=0)
    check_count(largest, policy.max_examples, "examples")
    moved = {
        name: now
        for name, now in change.renamed.items()
        if name in old.domains and name not in new.domains and now in new.domains
    }
    if not change.replace:
        new = _with_own_tests(old, new, moved)
        if items := sorted(_own_corrections(old, new, moved), key=_narrowness):
            new, taught = correct(new, Correct.model_construct(policy=policy, items=items), trainer)
            kept = f"The copy keeps {counted(len(items), 'correction')} that the source lacks."
            warnings = [kept, *taught.warnings]
        if lessons := _own_lessons(old, moved):
            on_its_base = policy.model_copy(update={"auto_rebuild": False})
            new = teach(new, Teach(on_its_base, lessons), trainer)[0]
        new = _with_own_sample(old, new)
    return new, Report(warnings=warnings, moved=moved, follow_ups=experts_due(new, new.domains))


def _with_own_tests(old: State, new: State, moved: dict[str, str]) -> State:
    """A domain that has no tests in the source keeps those that the source gives to no other."""
    theirs = {text for domain in new.domains.values() for text in domain.tests}
    kept = defaultdict[str, list[str]](list)
    for name, domain in old.domains.items():
        if (heir := moved.get(name, name)) in new.domains and not new.domains[heir].test_count:
            kept[heir] += [text for text in domain.tests if text not in theirs]
    changed = {name: new.domains[name].with_tests(tests) for name, tests in kept.items() if tests}
    return replace(new, domains={**new.domains, **changed}) if changed else new


def _own_corrections(old: State, new: State, moved: dict[str, str]) -> Iterator[Correction]:
    """The corrections that `new` lacks, where it has a domain to learn them."""
    for name, domain in old.domains.items():
        heir = moved.get(name, name)
        theirs = new.domains.get(heir)
        if theirs is None and (name, domain.availability) != (OUT_OF_SCOPE, "never"):
            continue
        if theirs and theirs.definition == domain.definition and not domain.amendments:
            continue
        learnt = list(filter(Example.is_correction, domain.read(types=False).expanded()))
        held = theirs.read(types=False).expanded() if theirs and learnt else ()
        known = {e.compact_json() for e in held}
        for example in learnt:
            enabled = [moved.get(each, each) for each in example.enabled_domains]
            example = example.replaced(enabled_domains=enabled)
            if example.compact_json() not in known:
                fields = {key: value for key, value in example if key != "source"}
                yield Correction.model_construct(
                    domain=heir if theirs else None, learn=True, **fields
                )


def _own_lessons(old: State, moved: dict[str, str]) -> list[Lesson]:
    """The language model's examples. `teach` passes over those that a state has, or cannot take."""
    answers = [
        (example.utterance, None if domain.availability == "never" else moved.get(name, name))
        for name, domain in old.domains.items()
        if domain.llm_count
        for example in filter(Example.is_from_llm, domain.read(types=False).expanded())
    ]
    return [Lesson(number, 0, *answer) for number, answer in enumerate(answers)]


def _narrowness(told: Correction) -> tuple[bool, bool]:
    """The sort key that teaches restricted requests last, so that they overrule no others."""
    return told.restrict, not told.enabled_domains


def _with_own_sample(old: State, new: State) -> State:
    """The labelled traffic that fitted the confidence, unless the models read text differently."""
    if not (old.model and new.model and old.model.sample):
        return new
    if old.model.recipe != new.model.recipe or not same_encoder(old, new.model.encoder):
        return new
    return replace(new, model=new.model.with_sample(extended(new.model.sample, old.model.sample)))
