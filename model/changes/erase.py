"""Removing the learnt examples that hold a text, and training again without them."""

from hotroute.model.changes import rebuild
from hotroute.model.changes.experts import experts_due
from hotroute.model.changes.kinds import Change, Erase, Install, Rebuild, Report
from hotroute.model.changes.plan import Plan
from hotroute.model.changes.training import Trainer
from hotroute.model.schema.domain import Example
from hotroute.model.state.migrate import without_plain_words
from hotroute.model.state.state import State
from hotroute.model.text.search import Search


def erase(old: State, change: Erase, trainer: Trainer) -> tuple[State, Report]:
    """The owner's own examples stay. A domain that is left with nothing is deleted."""
    search, plan = Search(change.containing), Plan()
    for name, stored in old.domains.items():
        domain = stored.read()
        kept = [
            given
            for given, example in zip(domain.examples, domain.expanded(), strict=True)
            if not (example.is_learnt() and _holds(search, example))
        ]
        if (left := domain.replaced(examples=kept)).is_empty():
            plan.delete.append(name)
        elif len(kept) < len(domain.examples):
            plan.define.append(left)
            plan.train.append(left)
    new = trainer.revise(old, plan, old)[0] if plan.define or plan.delete else old
    # Of a dry run's report, only the tests depend on the rebuild.
    rebuilds = not change.dry_run or any(domain.test_count for domain in new.domains.values())
    if new.domains and (new is not old or change.learnt_earlier) and rebuilds:
        new = rebuilt(new, trainer)
    return without_plain_words(new), Report(follow_ups=experts_due(new, new.domains))


def _holds(search: Search, example: Example) -> bool:
    values = (slot.canonical or "" for slot in example.slots or ())
    return search(example.utterance) or any(map(search, values))


def rebuilt(state: State, trainer: Trainer) -> State:
    """Rebuild within this change, so that no version keeps a base trained on the erased text."""
    step: Change | None = rebuild.rebuild(state, Rebuild(), trainer)[1].next_step
    while isinstance(step, Install):
        state, report = rebuild.install(state, step, trainer)
        step = report.next_step
    return state
