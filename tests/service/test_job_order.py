"""Jobs that are run one step at a time, so that each order of events is made on purpose."""

import json

import pytest

from hotroute.model.changes.kinds import Patch, Policy, Rebuild, Write
from hotroute.model.changes.plan import check_limits
from hotroute.model.errors import InputError
from hotroute.model.schema.domain import Domain, Example
from hotroute.model.state.state import DomainState, State
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import rebuild_job, write_job
from hotroute.service.store.base import JobWrite, Transaction
from hotroute.service.worker import run as handler
from tests.service.stepping import POLICY, Service
from tests.stores import ended, working
from tests.utterances import LAUNDRY, RIDES


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(handler, "_TURN_SECONDS", 0)
    with Service.on(tmp_path) as service:
        service.write(Domain(name="rides", examples=RIDES), Domain(name="wash", examples=LAUNDRY))
        yield service


@pytest.mark.parametrize("lanes", [("ordered", "background"), ("background", "ordered")])
def test_queued_rebuilds_end_on_the_last_one_requested(service, lanes):
    names = ("paper", "default", "paper")
    jobs = [service.submit(rebuild_job(Rebuild(recipe=name))) for name in names]
    assert service.submit(rebuild_job(Rebuild(recipe="paper"))) == jobs[2] != jobs[0]
    while sum(service.step(lane) for lane in (lanes[0], *lanes)):
        pass
    assert [service.jobs.get(job).model_version for job in jobs] == [2, 3, 4]
    assert service.served().state.model.recipe.name == "paper"


@pytest.mark.parametrize(
    ("kind", "newer", "cause"),
    [
        ("add", {"shiny": True}, "'shiny'"),
        ("add", {"policy": {"shiny": 1}}, "'policy.shiny'"),
        ("add", {"put": [{"name": "a", "examples": ["b"], "shiny": 1}]}, "'put.0.shiny'"),
        ("add", {"format": 9}, "format 9"),
        ("shine", {}, "'shine'"),
        ("add", None, "'shiny'"),
    ],
)
def test_a_job_from_a_newer_release_fails_by_name_and_changes_nothing(service, kind, newer, cause):
    job = write_job(kind, Write(policy=POLICY, delete=["wash"]))
    payload = json.dumps(json.loads(job.payload) | (newer or {})).encode()
    job = JobRecord.new(kind, "ordered", payload)
    record = json.loads(job.write().body)
    service.store.put_blobs([job.payload])
    body = json.dumps(record | ({"shiny": 1} if newer is None else {}))
    service.store.apply(Transaction(jobs=[JobWrite(job.id, "ordered", body)]))
    with working(service.store, service.run):
        error = ended(service.jobs, job).error
    assert error.code == "newer_format" and cause in error.message and "Upgrade" in error.message
    assert service.store.head().version == 1


def test_an_import_keeps_an_example_that_is_learnt_while_it_waits(service):
    lesson = Example(utterance="fetch me a minicab", source="feedback")
    patch = Write(policy=POLICY, patch=Patch(name="rides", add_examples=[lesson]))
    merge = Write(policy=POLICY, put=[Domain(name="rides", examples=RIDES[1:])], merge="update")
    jobs = [write_job("patch", patch), write_job("batch", merge)]
    for job in jobs:
        service.submit(job)
    service.settle()
    assert service.served().state.domains["rides"].read().examples == [*RIDES[1:], lesson]


def test_examples_that_a_patch_only_annotates_again_do_not_count_twice():
    texts = [f"text {number}" for number in range(30)]
    state = State(domains={"big": DomainState.of(Domain(name="big", examples=texts))})

    def patch(utterances):
        examples = [Example(utterance=text, intent="ask") for text in utterances]
        return Write(policy=Policy(max_examples=50), patch=Patch(name="big", add_examples=examples))

    check_limits(state, patch(texts))
    with pytest.raises(InputError, match="60 examples"):
        check_limits(state, patch(f"other {text}" for text in texts))
