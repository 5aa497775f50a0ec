"""What the store holds for deferring: the checks that all replicas share, and waiting lessons."""

import time
import uuid

from hotroute.model.changes.kinds import Policy, Storable
from hotroute.model.deferring.ledger import DAYS
from hotroute.model.deferring.records import Entry
from hotroute.service.jobs.job import JobRecord, dump_payload
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.schema import DAY
from hotroute.service.traffic.traffic_log import TrafficLog

TEACH = "llm"
"""The kind of the job that learns the lessons."""
FORGET = "forget_llm"
CHECKS = Bounds(DAYS * DAY, 8 << 20)
LESSONS = Bounds(7 * DAY, 1 << 20)


class TeachPayload(Storable):
    """It holds no text: the job reads the lessons that wait when it starts."""

    policy: Policy
    request: str


def teach_job(policy: Policy) -> JobRecord:
    payload = dump_payload(TeachPayload(policy=policy, request=uuid.uuid4().hex))
    return JobRecord.new(TEACH, "ordered", payload, once=TEACH)


class ForgetPayload(Storable):
    dry_run: bool
    request: str
    """Random, so that it never counts as a repeat: more may have been learnt since the last."""


def forget_job(*, dry_run: bool) -> JobRecord:
    payload = dump_payload(ForgetPayload(dry_run=dry_run, request=uuid.uuid4().hex))
    return JobRecord.new(FORGET, "ordered", payload, frees_space=True)


def forget_answers(traffic: TrafficLog) -> None:
    """Drop the lessons that wait, also those still in replicas, and the disputes."""
    traffic.streams.mark_erasure()
    traffic.streams.clear("lessons")
    traffic.disputes.rewrite(lambda each: each if each.settled else None)
    start_checks_again(traffic)


def start_checks_again(traffic: TrafficLog) -> None:
    """Make every replica trust nothing until it has checked the model that takes over."""
    while (status := traffic.status()).totals["checks"].count:
        if traffic.checks.append([Entry(time.time(), reset=True)], CHECKS, status.erasures):
            return
