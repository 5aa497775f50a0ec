"""Asking for a text to be erased, and finding it in the records and payloads of other jobs."""

import json
import uuid
from typing import Any

from hotroute.model.text.search import Search
from hotroute.service.history.holding import strings_in
from hotroute.service.jobs.job import JobRecord, dump_payload
from hotroute.service.jobs.payloads import ErasePayload
from hotroute.service.jobs.queue import Unfinished, read_jobs
from hotroute.service.store.base import Store, Transaction

KIND = "erase"

_ERASED = "[erased]"


def erasure_job(containing: str, *, dry_run: bool) -> JobRecord:
    asked = ErasePayload(containing=containing, dry_run=dry_run, request=uuid.uuid4().hex)
    return JobRecord.new(KIND, "ordered", dump_payload(asked), frees_space=True)


def erase_from_ended_jobs(store: Store, search: Search | None) -> None:
    """Remove the text from ended jobs' reports, and delete the payloads of ended feedback jobs."""
    queue, waiting = Unfinished(store).read()
    requests = set()
    for record in read_jobs(store, store.ended()):
        requests |= {record.step.payload} if record.kind == "feedback" else set()
        if search and (cleared := _without(record, search)) != record:
            store.apply(Transaction(jobs=[cleared.write()]))
    store.sweep(sorted(requests - {record.step.payload for record in waiting}), queue.now)


def queued_jobs_holding(store: Store, search: Search) -> list[str]:
    """The ids of the unfinished writes whose request holds the text."""
    _, waiting = Unfinished(store).read()
    asked = [r for r in waiting if r.request and r.step.lane == "ordered" and r.kind != KIND]
    payloads = (json.loads(record.with_payload(store).payload) for record in asked)
    return [r.id for r, p in zip(asked, payloads, strict=True) if any(map(search, strings_in(p)))]


def _without(record: JobRecord, search: Search) -> JobRecord:
    def cleared(value: Any, quotes: bool = False) -> Any:
        if isinstance(value, dict):
            keys = ("removed", "examples", "utterance", "warnings")
            return {key: cleared(each, key in keys) for key, each in value.items()}
        if isinstance(value, list):
            return [cleared(each, quotes) for each in value]
        return _ERASED if quotes and isinstance(value, str) and search(value) else value

    error = record.error
    if error and search(error.message):
        error = error.model_copy(update={"message": _ERASED})
    message = cleared(record.message, quotes=True)
    return record.but(report=cleared(record.report), error=error, message=message)
