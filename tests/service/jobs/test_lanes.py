import threading
import time

import pytest

from hotroute.model.errors import ModelError
from hotroute.model.state.content import Content
from hotroute.service.errors import Conflict, Invalid
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import open_store
from hotroute.service.store.base import JobWrite, Transaction
from hotroute.service.worker.lane import MAX_TRIES
from hotroute.service.worker.scheduler import run_worker
from tests.redis_server import RedisServer
from tests.stores import (
    apply_texts,
    background,
    ended,
    eventually,
    put,
    stage_texts,
    texts_job,
    texts_of,
    working,
    write,
)


@pytest.fixture
def jobs(store):
    return Jobs(store)


class Gate:
    """A handler that reports progress until it is let through."""

    def __init__(self, then=apply_texts):
        self.open = threading.Event()
        self.entered = 0
        self._then = then

    def __call__(self, attempt):
        self.entered += 1
        while not self.open.wait(0.005):
            attempt.progress(0.5)
        return self._then(attempt)


def test_a_write_that_changes_nothing_makes_no_version(store, jobs):
    write(store, weather="rain")
    with working(store):
        job = ended(jobs, jobs.submit(put(weather="rain"), EMPTY))
    assert (job.status, job.model_version, job.progress, job.device) == ("succeeded", 1, 1, "cpu")
    assert store.head().version == 1


def test_a_rejection_keeps_its_report_and_leaves_no_other_trace(store, jobs):
    def reject(attempt):
        stage_texts(attempt, cab="ride")
        attempt.follow_ups = [background()]
        attempt.reject(
            Conflict("It takes from taxi.", code="regression"), {"texts": {"cab": "ride"}}
        )

    with working(store, reject):
        job = ended(jobs, jobs.submit(put(cab="ride"), EMPTY))
    assert (job.status, job.report) == ("rejected", {"texts": {"cab": "ride"}})
    assert job.error.model_dump() == {"code": "regression", "message": "It takes from taxi."}
    assert (store.head().version, jobs.recent()) == (0, [job])
    assert len(store.blobs_before(store.queue().now + 1)) == 1


@pytest.mark.parametrize(
    ("result", "code"),
    [
        (Invalid("Say more.", code="too_short"), "too_short"),
        (ModelError("No such encoder."), "model_error"),
        (MemoryError("a secret utterance"), "internal_error"),
        (lambda attempt: attempt.commit({"not json": object()}), "internal_error"),
        (
            lambda attempt: attempt.stage(Content(base={"hidden": "never written"}), [], {}),
            "store_corrupt",
        ),
    ],
)
def test_a_failing_job_ends_with_its_cause_and_the_next_one_runs(store, jobs, result, code):
    def handler(attempt):
        if b"bad" in attempt.job.payload:
            if isinstance(result, Exception):
                raise result
            result(attempt)
            attempt.commit()
        else:
            apply_texts(attempt)

    bad, good = jobs.submit(put(bad="text"), EMPTY), jobs.submit(put(good="text"), EMPTY)
    with working(store, handler):
        assert ended(jobs, good).model_version == 1
    bad = jobs.get(bad.id)
    assert (bad.status, bad.error.code) == ("failed", code)
    assert "secret" not in bad.error.message


def test_the_background_lane_cannot_commit(store, jobs):
    with working(store):
        job = ended(jobs, jobs.submit(texts_job("put", "background", {"weather": "rain"}), EMPTY))
    assert (job.status, store.head().version) == ("failed", 0)


def test_a_rebuild_trains_beside_the_queue_then_installs_as_the_same_job(store, jobs):
    install = texts_job("install", "ordered", {"rebuilt": "rows"})
    training = Gate(lambda attempt: attempt.continue_with(install))
    installing = Gate()
    handlers = {"rebuild": training, "install": installing, "put": apply_texts}
    with working(store, lambda attempt: handlers[attempt.job.step.kind](attempt)):
        rebuild = jobs.submit(background(), EMPTY)
        eventually(lambda: training.entered)
        assert ended(jobs, jobs.submit(put(weather="rain"), EMPTY)).model_version == 1
        training.open.set()
        eventually(lambda: installing.entered)
        assert jobs.get(rebuild.id).status == "running"
        installing.open.set()
        rebuild = ended(jobs, rebuild)
    assert (rebuild.kind, rebuild.status, rebuild.model_version) == ("rebuild", "succeeded", 2)
    assert jobs.stats().counts == {("rebuild", "succeeded"): 1, ("put", "succeeded"): 1}


def test_adds_start_only_one_rebuild_between_them(store, jobs):
    def handler(attempt):
        if attempt.job.step.kind == "rebuild":
            Gate()(attempt)
        attempt.follow_ups = [background(once="auto") for _ in range(2)]
        apply_texts(attempt)

    with working(store, handler):
        for job in [jobs.submit(put(weather=str(number)), EMPTY) for number in range(10)]:
            assert ended(jobs, job).status == "succeeded"
    assert jobs.stats().depth == {"ordered": 0, "background": 1}


def test_cancelling_stops_a_running_job(store, jobs):
    gate = Gate()
    with working(store, gate, lease_seconds=0.1):
        job = jobs.submit(put(weather="rain"), EMPTY)
        eventually(lambda: jobs.get(job.id).progress == 0.5)
        following = jobs.submit(put(taxi="ride"), EMPTY)
        jobs.cancel(job.id)
        eventually(lambda: gate.entered == 2)
        gate.open.set()
        ended(jobs, following)
    assert texts_of(store) == {"taxi": "ride"}


def test_a_worker_that_lost_its_lease_cannot_publish(store, jobs):
    def stall(attempt):
        # As another worker's lease would, this leaves the job queued and the token void.
        (stored,) = store.jobs([attempt.job.id])
        store.apply(Transaction(jobs=[JobWrite(attempt.job.id, "ordered", stored.body)]))
        stage_texts(attempt, stale="result")
        attempt.commit()

    handlers = iter([stall, apply_texts])
    with working(store, lambda attempt: next(handlers)(attempt)):
        ended(jobs, jobs.submit(put(weather="rain"), EMPTY))
    assert texts_of(store) == {"weather": "rain"}


def test_shutdowns_hand_the_job_back_and_spend_no_try(store, jobs):
    job = jobs.submit(put(weather="rain"), EMPTY)
    for _ in range(MAX_TRIES + 1):
        with working(store, Gate(), lease_seconds=600):
            eventually(lambda: jobs.get(job.id).status == "running")
        assert jobs.get(job.id).status == "queued"
    assert store.jobs([job.id])[0].tries == 0


def test_outages_spend_no_try_and_the_job_takes_effect_once(tmp_path):
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:
        jobs, gate = Jobs(store), Gate()
        job = jobs.submit(put(weather="rain"), EMPTY)
        with working(store, gate, lease_seconds=0.2), working(store, gate, lease_seconds=0.2):
            for _ in range(MAX_TRIES + 1):
                eventually(lambda: jobs.get(job.id).status == "running")
                server.kill()
                time.sleep(0.25)
                server.start()
            server.kill()
            gate.open.set()
            server.start()
            assert ended(jobs, job).status == "succeeded"
        assert store.head().version == 1


def test_a_worker_builds_on_what_the_store_holds_after_a_flush(shared_redis, tmp_path):
    shared_redis.flush()
    with open_store(shared_redis.url, tmp_path) as store, working(store):
        jobs = Jobs(store)
        for text in ("rain", "snow"):
            ended(jobs, jobs.submit(put(weather=text), EMPTY))
        shared_redis.flush()
        ended(jobs, jobs.submit(put(taxi="ride"), EMPTY))
        assert texts_of(store) == {"taxi": "ride"}


def test_a_lane_that_cannot_start_stops_the_worker_with_its_error(store):
    def no_handler(lane, store):
        raise ModelError("No GPU.")

    with pytest.raises(ModelError):
        run_worker(store, no_handler, "cuda", threading.Event())
