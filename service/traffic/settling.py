"""Which labels still hold. That depends on jobs and versions, which are not kept as long."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from hotroute.service.errors import RouterNotFound, StoreError, StoreUnreachable
from hotroute.service.jobs.queue import read_jobs
from hotroute.service.store import Store
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.lineage import Lineage, follow
from hotroute.service.traffic.schema import DAY, Label
from hotroute.service.traffic.traffic_log import TrafficLog

log = logging.getLogger(__name__)

_ONLY_THE_NEWEST = Bounds(3_650 * DAY, 0)


def standing_labels(traffic: TrafficLog, lineage: Lineage, version: int) -> dict[int, str | None]:
    """By key, the right answer of each text whose last label holds, named as in this version.

    A label that this version has learnt is left out: it holds only while its example is there.
    """
    last = {label.key: label for label in reversed(list(traffic.labels))}.values()
    names = lineage.toward(version)

    def stands(label: Label) -> bool:
        is_example = label.learnt and 0 < label.made <= version
        return not (label.failed or is_example or (label.made and lineage.is_undone(label.made)))

    labels = filter(stands, map(_with_outcomes(traffic.store, last), last))
    return {label.key: follow(names(label.version), label.domain) for label in labels}


def settle(store: Store) -> None:
    """Copy what the traffic needs out of ended jobs and versions. Call this before they go.

    A full store or damaged traffic does not raise, since neither may keep old versions from going.
    """
    try:
        _settle(TrafficLog(store))
    except (StoreUnreachable, RouterNotFound):
        raise
    except StoreError as error:
        log.warning("Samples and labels may lose track of renames and jobs. %s", error)


def _settle(traffic: TrafficLog) -> None:
    totals = traffic.status().totals
    if totals["labels"].count:
        traffic.labels.rewrite(_with_outcomes(traffic.store, traffic.labels))
    if any(
        totals[stream].count for stream in ("messages", "reviews", "labels", "samples", "disputes")
    ):
        while (lineage := traffic.lineage()) != (traffic.turns.newest() or Lineage()):
            if traffic.turns.append([lineage], _ONLY_THE_NEWEST, traffic.status().erasures):
                break
    elif totals["turns"].count:
        traffic.streams.clear("turns")


def _with_outcomes(store: Store, labels: Iterable[Label]) -> Callable[[Label], Label]:
    """A function that writes into a label how its job ended. A job that is gone has failed."""
    ids = {label.job for label in labels if label.job}
    jobs = {job.id: job for job in read_jobs(store, list(ids))}

    def with_outcome(label: Label) -> Label:
        job = jobs.get(label.job)
        if label.job not in ids or (job and not job.ended):
            return label
        if job and job.status == "succeeded":
            return replace(label, job="", made=job.model_version or 0)
        return replace(label, job="", failed=True)

    return with_outcome
