"""Learning a language model's answers. They train rows as examples do, and are never pinned."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from hotroute.model.changes.domain_tests import failed_tests
from hotroute.model.changes.kinds import Dispute, Report, Teach
from hotroute.model.changes.plan import Plan
from hotroute.model.changes.rebuild import rebuild_due
from hotroute.model.changes.training import Trainer
from hotroute.model.deferring.pacing import MOST_TAUGHT
from hotroute.model.deferring.records import Lesson
from hotroute.model.encoders.base import BILSTM
from hotroute.model.routing.recipe import SERVED
from hotroute.model.schema.domain import OUT_OF_SCOPE, Domain, Example, as_example
from hotroute.model.schema.fields import counted
from hotroute.model.state.state import State
from hotroute.model.text.prohibitions import prohibition

_MOST_TRAINED_TOGETHER = 20_000  # Examples.
_LEAST_TRAINED_TOGETHER = 8  # Domains.


def teach(old: State, change: Teach, trainer: Trainer) -> tuple[State, Report]:
    """If a test breaks, the rest is learnt without the lessons of the two domains concerned.

    Otherwise one wrong lesson that keeps coming back would have every batch rejected.
    """
    if not (old.model and old.domains):
        return old, Report()
    new, report = _teach(old, change, trainer)
    failed = failed_tests(old, new, trainer.refusal_rate, {}) if new is not old else []
    broken = [each for each in failed if not each.failed_before]
    names = {name or OUT_OF_SCOPE for each in broken for name in (each.domain, each.answered)}
    rest = [each for each in change.lessons if (each.domain or OUT_OF_SCOPE) not in names]
    if not 0 < (count := len(change.lessons) - len(rest)) < len(change.lessons):
        return new, report
    new, second = _teach(old, replace(change, lessons=rest), trainer)
    warning = f"To keep the tests passing, this leaves out {counted(count, 'answer')}."
    return new, replace(second, warnings=[warning], disputes=report.disputes)


def _teach(old: State, change: Teach, trainer: Trainer) -> tuple[State, Report]:
    """Where two lessons give one text, the later wins. A person's label always does."""
    lessons = {old.key(each.utterance): each for each in _usable(old, change.lessons)}
    for text in (text for domain in old.domains.values() for text in domain.tests):
        lessons.pop(old.key(text), None)  # A test is never trained on.
    holders, domains = old.holders(lessons.keys()), _Domains(old)
    arriving, leaving, disputes = defaultdict(list), defaultdict(set), []
    for key, lesson in lessons.items():
        name = lesson.domain or OUT_OF_SCOPE
        if labelled := sorted(each for each in holders[key] if key in domains.labelled(each)):
            given = [None if old.domains[n].availability == "never" else n for n in labelled]
            if lesson.domain not in given:
                disputes.append(Dispute(lesson.utterance, given[0], lesson.domain))
        elif name not in holders[key]:
            arriving[name].append(Example.model_construct(utterance=lesson.utterance, source="llm"))
            for holder in holders[key]:
                leaving[holder].add(key)
    plan = Plan(keeps_types=True)
    for name in {**arriving, **leaving}:
        domain = domains.changed(name, arriving[name], leaving[name], change.policy.max_examples)
        if domain.is_empty():
            plan.delete += [name] if name == OUT_OF_SCOPE and name in old.domains else []
        elif name in old.domains or len(old.domains) < change.policy.max_domains:
            plan.define.append(domain)
            plan.train.append(domain)
    new = _trained(old, plan, change, trainer) if plan.define or plan.delete else old
    return new, Report(disputes=disputes, follow_ups=rebuild_due(old, new, change.policy))


def _usable(state: State, lessons: Iterable[Lesson]) -> Iterable[Lesson]:
    """A ticket teaches once, and a domain may have gone since it was named.

    "Do not cancel it" is no example of cancelling: as one, it would no longer count as negated.
    """
    firsts = dict[int, Lesson]()
    for lesson in (each for each in lessons if firsts.setdefault(each.id, each) is each):
        domain = state.domains.get(lesson.domain or OUT_OF_SCOPE)
        refuses = domain is None or domain.availability == "never"
        if refuses == (lesson.domain is None) and (refuses or not prohibition(lesson.utterance)):
            yield lesson


class _Domains:
    """Reads each definition once."""

    def __init__(self, state: State) -> None:
        self._state, self._read = state, dict[str, Domain]()
        self._labelled = dict[str, set[int]]()

    def read(self, name: str) -> Domain:
        if name not in self._read:
            stored = self._state.domains.get(name)
            blank = Domain.model_construct(name=name, availability="never")
            self._read[name] = stored.read(types=False) if stored else blank
        return self._read[name]

    def labelled(self, name: str) -> set[int]:
        """The keys of the texts that a person gave it."""
        if name not in self._labelled:
            texts = (e.utterance for e in self.read(name).training_examples() if e.source != "llm")
            self._labelled[name] = set(map(self._state.key, texts))
        return self._labelled[name]

    def changed(self, name: str, new: list[Example], gone: set[int], most: int) -> Domain:
        """Past a limit, the oldest of the language model's examples go."""
        domain = self.read(name)
        own = [each for each in domain.examples if as_example(each).source != "llm"]
        taught = [each for each in domain.expanded() if each.source == "llm"]
        taught = [e for e in taught if not gone or self._state.key(e.utterance) not in gone] + new
        room = max(0, min(MOST_TAUGHT, most - len(own)))
        return domain.replaced(examples=[*own, *taught[max(0, len(taught) - room) :]]).canonical()


def _trained(old: State, plan: Plan, change: Teach, trainer: Trainer) -> State:
    """Where many domains change, training all together is both quicker and better."""
    assert old.model
    spec, count = old.model.encoder.spec, sum(d.example_count for d in old.domains.values())
    is_wide = len(plan.train) >= max(_LEAST_TRAINED_TOGETHER, len(old.domains) / 4)
    may_rebuild = change.policy.auto_rebuild and spec.name != BILSTM and not old.model.first
    if not (is_wide and may_rebuild and count <= _MOST_TRAINED_TOGETHER):
        return trainer.revise(old, plan, old)[0]
    changed = {domain.name: domain for domain in plan.train}
    kept = (name for name in {**old.domains, **changed} if name not in plan.delete)
    every = [changed.get(name) or old.domains[name].read(types=False) for name in kept]
    return trainer.fit(old, replace(plan, train=every), spec, SERVED[old.model.recipe.name])
