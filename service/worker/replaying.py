"""A dry run that replays traffic. It makes no version, so it need not hold up other writes."""

from typing import Any

from hotroute.model.changes.kinds import Report
from hotroute.model.encoders.base import part_of
from hotroute.model.state.state import State
from hotroute.service.jobs.payloads import CopyPayload
from hotroute.service.tracing import span
from hotroute.service.traffic.replays import replay
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker.commit import Attempt
from hotroute.service.worker.copying import version_to_copy


def is_too_slow_for_its_lane(attempt: Attempt) -> bool:
    if not (attempt.job.replay and attempt.job.step.lane == "ordered"):
        return False
    return TrafficLog(attempt.store).status().totals["messages"].count > 0


def continue_in_background(attempt: Attempt) -> None:
    """It has had its turn in the ordered lane, so it will see every write accepted before it."""
    job = attempt.job
    if job.step.kind == "copy":  # Waiting in the background could block what it waits for.
        version_to_copy(attempt.store, job.read_payload(CopyPayload))
    attempt.continue_with(job.but(step=job.step.model_copy(update={"lane": "background"})))


def replay_of(attempt: Attempt, old: State, report: Report) -> dict[str, Any]:
    """The report's field `replay`, if this is the last step of a job that asked for it."""
    job = attempt.job
    if not (job.replay and report.tried) or report.next_step:
        return {}
    traffic = TrafficLog(attempt.store)
    version, progress = attempt.parent.version, part_of(attempt.progress, 0.5, 1)
    with span("replay"):
        return {"replay": replay(traffic, old, report.tried, version, job.refusal_rate, progress)}
