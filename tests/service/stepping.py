"""A queue and a worker in this process, which runs one step of a job when it is told to."""

import threading
from contextlib import contextmanager

from hotroute.model.answer.explain import explain
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.kinds import Policy, Write
from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.devices import Runtime
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY
from hotroute.service.http.routes.classify import reply_fields
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.payloads import write_job
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.batcher import LiveVersion
from hotroute.service.settings import Settings
from hotroute.service.store import open_store
from hotroute.service.store.base import Lease
from hotroute.service.worker.commit import Attempt
from hotroute.service.worker.run import Workspace, dispatch
from tests.model.building import a_query

POLICY = Policy(auto_rebuild=False, max_examples=1000, max_domains=100)
FLIGHT = "cancel my flight to Lima"
ENCODERS = Encoders(Runtime())


class Service:
    def __init__(self, store):
        self.store, self.jobs = store, Jobs(store)
        self.workspace = Workspace(store, ENCODERS, Settings())

    @classmethod
    @contextmanager
    def on(cls, folder):
        with open_store(None, folder / "store") as store:
            yield cls(store)

    def submit(self, job):
        return self.jobs.submit(job, EMPTY).id

    def write(self, *put, **fields):
        write = Write(policy=POLICY, put=list(put), replace=True, force=True, **fields)
        job = self.submit(write_job("batch", write))
        while not self.jobs.get(job).ended:
            self.step("ordered")
        return self.jobs.get(job)

    def lease(self, lane, token="token"):
        if (stored := self.store.lease(lane, token, 600, "cpu")) is None:
            return None
        job = JobRecord.read(stored).with_payload(self.store)
        attempt = Attempt(self.store, job, Lease(job.id, token), "cpu", threading.Event())
        attempt.parent = History(self.store).latest()
        return attempt

    def run(self, attempt):
        dispatch(attempt, self.workspace)

    def step(self, lane):
        if attempt := self.lease(lane):
            self.run(attempt)
        return attempt is not None

    def settle(self):
        while self.step("ordered") or self.step("background"):
            pass

    def served(self):
        latest = History(self.store).latest()
        return LiveVersion.load(latest, Codec(self.store.get_blobs, ENCODERS))

    def ask(self, text=FLIGHT):
        (result,) = answer_all(self.served().state, [a_query(text)])
        return {key: reply_fields(result.answer, 0)[key] for key in ("domain", "intent", "slots")}

    def attended(self, *enabled):
        served, query = self.served(), a_query(FLIGHT, enabled)
        return explain(served.state, query, *answer_all(served.state, [query]))["experts"]
