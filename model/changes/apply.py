"""The one way to change a state. It imports torch."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hotroute.model.changes import (
    copy,
    correct,
    erase,
    experts,
    first_stage,
    kinds,
    llm_examples,
    rebuild,
    teach,
    write,
)
from hotroute.model.changes.differences import differences
from hotroute.model.changes.domain_tests import with_tests
from hotroute.model.changes.kinds import Change, Report
from hotroute.model.changes.losses import with_losses
from hotroute.model.changes.training import Trainer
from hotroute.model.encoders.base import Progress, quiet
from hotroute.model.encoders.loading import Encoders
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.state.migrate import without_plain_words
from hotroute.model.state.state import State


def _restore(_: State, change: kinds.Restore, __: Trainer) -> tuple[State, Report]:
    return change.state, Report(follow_ups=experts.experts_due(change.state, change.state.domains))


_STEPS: dict[type, Callable[[State, Any, Trainer], tuple[State, Report]]] = {
    kinds.Write: write.write,
    kinds.Correct: correct.correct,
    kinds.Teach: teach.teach,
    kinds.Fit: write.fit,
    kinds.Restore: _restore,
    kinds.Copy: copy.copy,
    kinds.Erase: erase.erase,
    kinds.ForgetLlm: llm_examples.forget,
    kinds.Rebuild: rebuild.rebuild,
    kinds.Install: rebuild.install,
    kinds.TrainExperts: experts.train_experts,
    kinds.InstallExperts: experts.install_experts,
    kinds.TrainFirstStage: first_stage.train,
    kinds.InstallFirstStage: first_stage.install,
}


def apply(
    state: State,
    change: Change,
    encoders: Encoders,
    progress: Progress = quiet,
    refusal_rate: float = REFUSAL_RATE,
) -> tuple[State, Report]:
    """A pure function. A rejection or a dry run gives back the very same state."""
    new, report = _STEPS[type(change)](state, change, Trainer(encoders, progress, refusal_rate))
    found = differences(state, new, report.named, report.moved)
    report = with_losses(state, change, replace(report, differences=found))
    report = with_tests(state, new, change, report, refusal_rate)
    if report.rejection or getattr(change, "dry_run", False):
        return state, replace(report, follow_ups=(), tried=new)
    return state if new is state else without_plain_words(new), report


def apply_fully(
    state: State,
    change: Change,
    encoders: Encoders,
    progress: Progress = quiet,
    *,
    with_experts: bool = True,
    refusal_rate: float = REFUSAL_RATE,
) -> tuple[State, list[Report]]:
    """Also its next steps and follow-ups, which a service queues as jobs."""
    waiting, reports = deque([change]), []
    while waiting:
        state, report = apply(state, waiting.popleft(), encoders, progress, refusal_rate)
        waiting.extendleft([report.next_step] if report.next_step else [])
        due = report.follow_ups
        waiting.extend(c for c in due if with_experts or not isinstance(c, kinds.TrainExperts))
        reports.append(report)
    return state, reports
